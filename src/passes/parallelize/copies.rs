//! Lets a long serial loop work on whole copies of its arrays.
//!
//! Gathering an array costs a few nanoseconds for each element, and broadcasting one element about a
//! microsecond. A run-time test compares the loop's length with the size of its arrays.

use super::remarks::Loops as Repeats;
use super::survey::Survey;
use super::{Parallelizer, has_elements};
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::analysis::memory::calls::{io_step, is_only_printed};
use crate::analysis::nest::Nest;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::symbol::FOR_OUTPUT;
use crate::analysis::usage::Usage;
use crate::ir::scf;
use crate::ir::{Builder, Compare, Op, Type, Value, fir, hpf};
use crate::passes::build::{self, Loops};
use crate::passes::import::transfers;
use crate::remark;
use indexmap::IndexMap;

/// The most that the copies for one loop take on each rank.
const MOST_BYTES: i64 = 1 << 28;
/// The fewest uses of elements that are worth the copies, and the elements that one use pays for.
const FEWEST_USES: i64 = 1 << 10;
const ELEMENTS_PER_USE: i64 = 16;
/// The trips of a loop whose bounds depend on data.
const LIKELY_TRIPS: i64 = 64;

/// The bounds of each distributed array in a nest.
type Arrays = IndexMap<Value, Vec<Range>>;

/// Goes through the loops in `op` that hold no parallel region.
pub(super) fn make(pass: &mut Parallelizer, repeats: &Repeats, op: Op) {
    for inner in op.blocks().flat_map(|block| block.ops()) {
        if inner.is(hpf::Parallel) || inner.location().is_unlikely() || !has_elements(inner) {
            continue;
        }
        match arrays(pass, inner) {
            Some(arrays) => version(pass, repeats, inner, &arrays),
            None => make(pass, repeats, inner),
        }
    }
}

/// Puts a nest on whole copies of its arrays, however large they are. Tells whether it can.
pub(super) fn use_throughout(pass: &mut Parallelizer, root: Op) -> bool {
    let arrays = arrays(pass, root);
    arrays
        .inspect(|arrays| replace(pass, root, arrays))
        .is_some()
}

/// Whether a nest searches an array that it changes, as an insertion does, and data decides all its
/// subscripts. Its inner loops are then too short to share out.
pub(super) fn is_tangled(pass: &Parallelizer, root: Op) -> bool {
    let elements = root.all::<hpf::Element>();
    let is_searched = |op: &hpf::Element| {
        op.parent().is_some_and(|op| op.is(scf::ExecuteRegion))
            && Usage::default().may_write(root, op.array())
    };
    let is_indirect = || {
        let survey = Survey::of(&pass.memory, pass.ranks, root);
        survey.is_ok_and(|own| own.uses.iter().all(|used| used.is_indirect(&own.nest)))
    };
    elements.iter().any(is_searched) && arrays(pass, root).is_some() && is_indirect()
}

/// `None` unless the op is a loop that needs other ranks for nothing but elements.
fn arrays(pass: &Parallelizer, root: Op) -> Option<Arrays> {
    let is_streamed = |op: Op| {
        let uses = memory::terminal_uses(op.result());
        let is_staged = Mapping::of_array(op.to::<hpf::Element>().array())
            .is_some_and(|own| own.name == FOR_OUTPUT);
        is_staged
            || uses
                .iter()
                .any(|&(user, _)| io_step(user).is_some() || is_only_printed(user))
    };
    let is_collective = |op: Op| {
        memory::involves_ranks(op) && !op.is(hpf::Element)
            || memory::enters_program(op) && pass.memory.summary(op).collective.is_some()
            // Input and output have their own ways to move elements in bulk.
            || op.is(hpf::Element) &&  is_streamed(op)
    };
    (root.is(fir::DoLoop) && root.results().is_empty() && !root.walk().any(is_collective))
        .then_some(())?;
    let used = Vec::from_iter(root.all::<hpf::Element>().map(|op| op.array()));
    let mut arrays = Arrays::new();
    for &array in &used {
        let layout = Mapping::of_array(array)?;
        if !arrays.contains_key(&array) && !layout.owners(&[]).is_everyone(pass.ranks) {
            let is_alone = used
                .iter()
                .all(|&other| other == array || !memory::may_be_same(array, other));
            (is_alone && element(array).is_trivial()).then_some(())?;
            arrays.insert(array, layout.bounds);
        }
    }
    Some(arrays)
}

fn element(array: Value) -> Type {
    array.ty().as_mapped().expect("the array is mapped").1
}

fn version(pass: &mut Parallelizer, repeats: &Repeats, root: Op, arrays: &Arrays) {
    let elements = root
        .all::<hpf::Element>()
        .only(|op| arrays.contains_key(&op.array()));
    let nest = Nest::new(root);
    let moving = elements.iter().filter(|&&op| repeats.any_varies(*op));
    let Some(&deepest) = moving.max_by_key(|&&op| nest.loops_around(*op).len()) else {
        return;
    };
    let trips = |number: usize| match &nest.levels[number].hull {
        Some(hull) => hull.length().maximum(0).minimum(MOST_BYTES),
        None => LIKELY_TRIPS.into(),
    };
    let times = |all: Poly, factor: Poly| (all * factor).minimum(MOST_BYTES);
    let uses = (nest.loops_around(*deepest).into_iter().map(trips)).fold(1.into(), times);
    let (mut size, mut bytes) = (Poly::default(), Poly::default());
    for (&array, bounds) in arrays {
        let own = bounds.iter().fold(Poly::from(1), |size, range| {
            size * range.length().maximum(0)
        });
        bytes = bytes + &own * element(array).bytes(root.module()).unwrap_or(1);
        size = size + own;
    }
    let room = (&uses - FEWEST_USES)
        .minimum(uses * ELEMENTS_PER_USE - size)
        .minimum(-bytes + MOST_BYTES);
    let how = match room.constant() {
        Some(..0) => return,
        Some(_) => "on whole copies of its arrays",
        None => "one element at a time or, if it is long, on whole copies of its arrays",
    };
    let mut around = deepest.ancestors();
    if let Some(reason) = around.find_map(|op| pass.reasons.get(&op)) {
        let message = format!("this loop runs in serial order, {how}, because {reason}");
        remark::tell(*deepest, remark::Kind::Fallback, &message);
    }
    let b = Builder::before(root);
    let (_, long, short) = b.branch(b.compare(Compare::Ge, room.build(b), b.index(0)), &[]);
    if room.constant().is_none() {
        short.copy(root).mark_unlikely();
    }
    long.take(root);
    replace(pass, root, arrays);
}

fn replace(pass: &mut Parallelizer, root: Op, arrays: &Arrays) {
    let (elements, after) = (root.all::<hpf::Element>(), Builder::after(root));
    let usage = Usage::default();
    let written = Vec::from_iter(arrays.keys().map(|&array| usage.may_write(root, array)));
    let mut moves = Vec::new();
    for ((&array, bounds), is_written) in arrays.iter().zip(written) {
        let plain = build::plain_array(Builder::before(root), element(array), bounds, None);
        let copied = |b: Builder, indices: &[Poly]| {
            let position = |(index, range): (&Poly, &Range)| index - &range.lower + 1;
            build::element_at(
                b,
                plain,
                &Vec::from_iter(indices.iter().zip(bounds).map(position)),
            )
        };
        for &op in elements
            .iter()
            .filter(|op| !op.is_erased() && op.array() == array)
        {
            op.replace_with(&[copied(Builder::before(op), &Poly::each(&op.indices()))]);
        }
        for (b, is_out) in [(Builder::before(root), false), (after, true)] {
            // Code that hardly ever runs should be short, and needs no schedule of its own.
            if root.location().is_unlikely() && (is_written || !is_out) {
                let transfer = if is_out {
                    transfers::scatter
                } else {
                    transfers::gather
                };
                transfer(b, build::handle(b, array), array.ty(), plain);
            } else if is_written || !is_out {
                let Loops { ops, indices, body } = Loops::new(b, bounds).independent();
                let mut ends = [
                    build::element(body, array, &indices),
                    copied(body, &indices),
                ];
                ends.rotate_left(usize::from(is_out));
                body.assign(build::value_of(body, ends[0]), ends[1]);
                moves.push(ops[0]);
            }
        }
        build::release(after, plain);
    }
    moves.into_iter().for_each(|each| pass.nest(each));
}
