//! Leaves the copy of a time loop nothing but regions, swaps of whole arrays and scalar code, and
//! at its end the *interludes*: branches, such as for output, that end a batch when they are taken.

use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::calls::Callee;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::analysis::site;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Is, Op, Type, Value, fir, hpf};
use crate::passes::{build, simplify};
use indexmap::{IndexMap, IndexSet};

/// A loop over colours or stages is unrolled if it has at most so many trips.
const MOST_STAGES: i64 = 4;

/// An `hpf.move` of whole arrays, and the regions before it that keep their rims where they belong.
pub(super) struct Swap {
    pub op: hpf::Move,
    pub rims: Vec<hpf::Parallel>,
    /// The part of the source that the program's own move left undefined.
    pub section: Vec<Range>,
    /// Whether nothing else reads the source.
    pub is_only_reader: bool,
}

/// Whether an op may run again for each tile, once the scalars have their earlier values.
pub(super) fn is_repeatable(op: Op) -> bool {
    match op.view() {
        Is::FirLoad(_) | Is::FirStore(_) | Is::FirIf(_) | Is::FirResult(_) => true,
        Is::FirAlloca(op) => op.operands().is_empty(),
        Is::HlfirDeclare(_) | Is::HlfirNoReassoc(_) | Is::FirDummyScope(_) => true,
        Is::HlfirAssign(op) => op.rhs().ty().is_trivial() && op.lhs().ty().rank() == 0,
        Is::FirCall(_) => {
            let takes_values = op.operands().iter().all(|own| own.ty().is_trivial());
            Callee::of(op) == Some(Callee::Pure) && takes_values && !op.results().is_empty()
        }
        Is::HpfElement(_) | Is::HpfBind(_) | Is::HpfHandle(_) => false,
        _ => op.regions().is_empty() && op.is_effect_free(),
    }
}

/// The ops in `scope` that are in no region.
pub(super) fn outside_regions(scope: Op) -> impl Iterator<Item = Op> {
    scope
        .walk()
        .filter(|op| op.enclosing::<hpf::Parallel>().is_none())
}

fn is_step_work(op: Op) -> bool {
    let is_plain = |op: Op| match op.view() {
        Is::HpfParallel(_) => {
            op.all::<hpf::Reduction>().is_empty() && op.all::<hpf::LastValue>().is_empty()
        }
        Is::HpfMove(_) | Is::HpfAllocate(_) | Is::HpfFree(_) | Is::HpfElement(_) => true,
        Is::FirDoLoop(op) => is_stage_loop(op),
        _ => is_repeatable(op),
    };
    outside_regions(op).all(is_plain)
}

fn is_stage_loop(op: fir::DoLoop) -> bool {
    !op.has(hpf::PANELS) && simplify::trips(op).is_some_and(|trips| trips <= MOST_STAGES)
}

/// The branches at the end of a step that are no part of it.
pub(super) fn interludes(each: fir::DoLoop) -> Vec<Op> {
    let ops = each.body().ops().skip_while(|&op| is_step_work(op));
    ops.filter(|op| !op.is_terminator() && !op.is_effect_free() && !op.is(fir::Load))
        .collect()
}

/// The ops of a loop that compute a value, if they need no more than the number of the step.
pub(super) fn is_foreseeable(memory: &Memory, each: fir::DoLoop, value: Value) -> bool {
    let Some(op) = value.def().filter(|&op| each.contains(op)) else {
        return true;
    };
    let is_steady = match op.view() {
        Is::FirLoad(op) => {
            !memory
                .footprint(*each)
                .touch(memory, memory::root(op.memref()))
                .writes
        }
        Is::FirIf(_) | Is::FirAlloca(_) => false,
        _ => is_repeatable(op),
    };
    is_steady
        && op
            .operands()
            .into_iter()
            .all(|own| is_foreseeable(memory, each, own))
}

/// A quick test, before the loop is copied.
pub(super) fn may_suit(memory: &Memory, each: fir::DoLoop) -> bool {
    let interludes = interludes(each);
    let is_interlude = |op: &Op| {
        let is_passed = |value: Value| {
            value.is_defined_in(*op)
                || value.ty().is_trivial()
                    && interludes[0].earlier().any(|op| value.def() == Some(op))
                || is_foreseeable(memory, each, value)
        };
        op.cast::<fir::If>().is_some_and(|branch| {
            let otherwise = branch.regions().skip(1).flat_map(|arm| arm.ops());
            branch.results().is_empty()
                && otherwise.into_iter().all(Op::is_terminator)
                && is_foreseeable(memory, each, branch.condition())
                && op.walk().flat_map(Op::operands).all(is_passed)
        })
    };
    each.results().is_empty()
        && Poly::of(each.step()).constant() > Some(0)
        && interludes.iter().all(is_interlude)
}

/// `each` is a copy of `original`.
pub(super) fn prepare(usage: &Usage, each: fir::DoLoop, original: Op) -> Option<Vec<Swap>> {
    let interludes = interludes(each);
    let own = || {
        let ops = each.body().ops().filter(|op| !interludes.contains(op));
        Vec::from_iter(ops.flat_map(outside_regions))
    };
    let stages = own().into_iter().filter_map(Op::cast::<fir::DoLoop>);
    stages.rev().for_each(simplify::unroll);
    for op in own().into_iter().filter(|op| op.is(hpf::Allocate)) {
        keep_temporary(each, op.to())?;
    }
    for store in own().into_iter().filter_map(Op::cast::<fir::Write>) {
        if let Some(element) = store.target().def_as() {
            enclose(store, element)?;
        }
    }
    (!own()
        .iter()
        .any(|op| op.is(hpf::Free) || op.is(hpf::Element)))
    .then_some(())?;
    let moves = own().into_iter().filter_map(Op::cast::<hpf::Move>);
    let swap = |op: hpf::Move| {
        let is_fixed = |own: &Range| {
            [&own.lower, &own.upper]
                .iter()
                .all(|end| end.is_invariant_in(*each))
        };
        (op.parent() == Some(*each) && op.ranges().read().iter().all(is_fixed)).then_some(())?;
        let from = op.from();
        let reads = |user: Op| {
            let reads = match user.cast::<hpf::Access>() {
                Some(access) => access.mode() != hpf::Mode::Write,
                None => user.is(hpf::Handle) || usage.touch(user, from).reads,
            };
            reads && user != *op && !(user.is(hpf::Move) && original.contains(user))
        };
        let is_only_reader =
            !from.users().any(reads) && usage.hidden_readers(op.function()?, from).is_empty();
        make_whole(op, is_only_reader)
    };
    moves.map(swap).collect()
}

/// Makes a region of a single assignment, such as that of a point source.
fn enclose(store: fir::Write, target: hpf::Element) -> Option<()> {
    let mut ops = IndexSet::from([*store]);
    for op in store
        .earlier()
        .take_while(|op| op.is_effect_free() || op.is(fir::Load) || op.is(fir::Call))
    {
        let is_own = |user: &Op| ops.contains(user);
        if needs_element(op) && op.result_users().iter().all(is_own) {
            ops.insert(op);
        }
    }
    let (b, home) = (Builder::before(store), mapping_of(target.array())?);
    let region = build::parallel(b, home, &Poly::each(&target.indices()), &[]);
    let inside = Builder::at_end(region.body(), store.location());
    ops.into_iter().rev().for_each(|op| _ = inside.take(op));
    Some(())
}

fn needs_element(op: Op) -> bool {
    let mut sources = op.operands().into_iter().filter_map(Value::def);
    op.is(hpf::Element) || sources.any(|own| own.block() == op.block() && needs_element(own))
}

/// Gives all steps one copy of an array that each allocates and frees.
fn keep_temporary(each: fir::DoLoop, op: hpf::Allocate) -> Option<()> {
    let frees = op.result().users().only(|op| op.is(hpf::Free));
    let inputs = site::inputs(&[op.mapping()]);
    let is_alike = !inputs.iter().any(|input| input.is_defined_in(each));
    (is_alike && !op.may_fail() && op.parent() == Some(*each) && frees.len() == 1).then_some(())?;
    let mapping = build::available(op.mapping(), *each, &mut IndexMap::new());
    Builder::before(each).take(op);
    op.mapping_use().set(mapping);
    frees.for_each(|free| _ = Builder::after(each).take(free));
    Some(())
}

fn make_whole(op: hpf::Move, is_only_reader: bool) -> Option<Swap> {
    let (b, section, [from, to]) = (
        Builder::before(op),
        op.ranges().read(),
        [op.from(), op.to_()],
    );
    let layout = Mapping::of_array(to)?;
    let (mut slab, mut rims) = (layout.bounds.clone(), Vec::new());
    for (dimension, (inner, whole)) in section.iter().zip(&layout.bounds).enumerate().rev() {
        for side in [
            Range::new(&whole.lower, &inner.lower - 1),
            Range::new(&inner.upper + 1, &whole.upper),
        ] {
            // In an array that is smaller than its rims, they would overlap.
            slab[dimension] = match side.lower == whole.lower {
                true => side.intersection(whole),
                false => side.intersection(&Range::new(&inner.lower, &whole.upper)),
            };
            if side.length().constant()? > 0 {
                let (region, b, at) = region_over(b, mapping_of(to)?, &layout, &slab);
                let [own, other] = [to, from].map(|array| build::element(b, array, &at));
                let values = [own, other].map(|element| b.load(element));
                if !op.all_() {
                    b.store(values[0], other);
                }
                if op.all_() || !is_only_reader {
                    b.store(values[1], own);
                }
                values
                    .into_iter()
                    .filter(|own| !own.is_used())
                    .filter_map(Value::def)
                    .for_each(Op::erase);
                rims.push(region);
            }
        }
        slab[dimension] = inner.clone();
    }
    let mut symbols = Symbols::default();
    let draft = b.op::<hpf::Move>().ranges(symbols.ranges(&layout.bounds));
    let whole = draft.from(from).to_(to).symbols(&symbols.build(b)).build();
    op.erase();
    Some(Swap {
        op: whole,
        rims,
        section,
        is_only_reader,
    })
}

/// A region with loops over a box of a mapping. Also gives their body, and their indices.
fn region_over(
    b: Builder,
    mapping: Value,
    layout: &Mapping,
    slab: &[Range],
) -> (hpf::Parallel, Builder, Vec<Poly>) {
    let spread = Vec::from_iter((0..slab.len()).rev().filter(|&own| layout.is_spread(own)));
    let axis = |dimension| spread.iter().position(|&own| own == dimension);
    let subscript = |(dimension, range): (usize, &Range)| {
        axis(dimension).map_or(range.lower.clone(), Poly::variable)
    };
    let subscripts = Vec::from_iter(layout.bounds.iter().enumerate().map(subscript));
    let ranges = Vec::from_iter(spread.iter().map(|&own| slab[own].clone()));
    let region = build::parallel(b, mapping, &subscripts, &ranges);
    let (mut b, mut indices) = (Builder::at_end(region.body(), b.location()), Vec::new());
    for (dimension, range) in slab.iter().enumerate().rev() {
        let (lower, upper, one, index);
        (lower, upper, one) = (range.lower.build(b), range.upper.build(b), b.index(1));
        (index, b) = match axis(dimension) {
            Some(axis) => {
                let draft = b
                    .op::<hpf::For>()
                    .axis(axis as i64)
                    .lower_bound(lower)
                    .upper_bound(upper);
                let body = draft.step(one).build().region().add_block(&[Type::index()]);
                (body.argument(), Builder::at_end(body, b.location()))
            }
            None => {
                let (_, index, body) = b.do_loop(lower, upper, one);
                (index, body)
            }
        };
        indices.insert(0, Poly::of(index));
    }
    (region, b, indices)
}
