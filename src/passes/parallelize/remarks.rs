//! Tells the user which loops keep their serial order, and why.

use super::{Parallelizer, has_elements};
use crate::analysis::cfg::Graph;
use crate::analysis::concrete::Bindings;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::analysis::memory::calls::io_step;
use crate::analysis::poly::Poly;
use crate::analysis::symbol::FOR_OUTPUT;
use crate::analysis::trips;
use crate::ir::{Block, Is, Op, Type, Value, arith, fir, func, hpf};
use crate::remark;
use indexmap::IndexSet;

/// The loops of a function: counted ones, and those that branches make.
pub(super) struct Loops(Vec<IndexSet<Block>>);

fn blocks_around(block: Block) -> impl Iterator<Item = Block> {
    let outer = |block: &Block| {
        Some(block.parent())
            .filter(|op| !op.is(func::Func))
            .map(Op::block)
    };
    std::iter::successors(Some(block), outer)
}

/// Whether an integer operand of `op` may change in a loop.
fn varies(op: Op, body: &IndexSet<Block>) -> bool {
    let integers = op
        .operands()
        .into_iter()
        .filter(|value| value.ty() == Type::index());
    let mut leaves = integers.flat_map(|value| Poly::of(value).values());
    leaves.any(|leaf| blocks_around(leaf.block()).any(|block| body.contains(&block)))
}

impl Loops {
    pub(super) fn of(function: Op) -> Self {
        let mut loops = Vec::new();
        for op in function.walk() {
            if matches!(op.code(), fir::DoLoop | fir::IterateWhile) {
                loops.push(IndexSet::from([op.body()]));
            }
            let branching = op.regions().filter(|region| region.blocks().len() > 1);
            loops.extend(branching.flat_map(|region| Graph::of(region).loops()));
        }
        loops.sort_by_key(IndexSet::len);
        Self(loops)
    }

    /// The loops around an op, innermost first.
    fn around(&self, op: Op) -> impl Iterator<Item = &IndexSet<Block>> {
        blocks_around(op.block())
            .flat_map(|block| self.0.iter().filter(move |body| body.contains(&block)))
    }

    /// Whether the subscripts of an element change in any loop around it.
    pub(super) fn any_varies(&self, element: Op) -> bool {
        self.around(element).any(|body| varies(element, body))
    }
}

pub(super) fn on_serial_loops(pass: &Parallelizer, function: Op) {
    if function.module().has(hpf::AUTO) {
        on_outer_loops(pass, function);
    }
    let loops = Loops::of(function);
    let regions_in = |body: &IndexSet<Block>| -> Vec<_> {
        body.iter()
            .flat_map(|block| block.ops())
            .flat_map(|op| op.all::<hpf::Parallel>())
            .collect()
    };
    for op in function.walk() {
        let is_element = op.is(hpf::Element) && op.enclosing::<hpf::Parallel>().is_none();
        if !(op.is(hpf::Parallel)
            || is_element && is_distributed(pass, op) && !is_transferred(op.result()))
        {
            continue;
        }
        let mut around = loops
            .around(op)
            .take(if is_element { 1 } else { usize::MAX });
        let Some(body) = around.find(|body| varies(op, body)) else {
            continue;
        };
        let reason = pass.reasons.get(&body[0].parent()).map_or(
            "its number of iterations is not known when it starts",
            String::as_str,
        );
        let writes = || {
            body.iter()
                .flat_map(|block| block.all::<fir::Write>())
                .chain(op.all::<fir::Write>())
        };
        let reason = match function.module().has(hpf::REPRODUCIBLE) && writes().any(accumulates) {
            true => "--reproducible keeps the order in which it accumulates reals",
            false => reason,
        };
        // Beside an inner loop, one element more costs little. So does reading one beside a whole array.
        let is_bulk = |other: Op| match other.view() {
            Is::FirDoLoop(_) => has_elements(other),
            Is::HlfirAssign(other) => other.lhs().ty().rank() > 0 && !is_set(pass, op),
            _ => matches!(other.code(), hpf::Stream | hpf::Pack),
        };
        let mut inside = body.iter().flat_map(|block| block.ops()).flat_map(Op::walk);
        if is_element && inside.any(is_bulk) {
            continue;
        }
        let regions = regions_in(body);
        if regions.is_empty() {
            let message =
                format!("this loop runs in serial order, one element at a time, because {reason}");
            remark::tell(op, remark::Kind::Fallback, &message);
        } else if !is_element
            && regions
                .iter()
                .all(|region| is_brief(*region, body[0].parent()))
            && !regions.iter().all(is_for_output)
        {
            let message =
                format!("ranks take turns in the loop around this statement, because {reason}");
            remark::tell(op, remark::Kind::Serial, &message);
        }
    }
}

/// Whether a region leaves nothing to share in one iteration of the loop around it.
fn is_brief(region: hpf::Parallel, around: Op) -> bool {
    const MANY_TRIPS: i64 = 1024;
    region.all::<hpf::For>().is_empty()
        || around.is(fir::DoLoop)
            && trips::has_few_points(region)
            && trips::count(&Bindings::default(), around).1 > MANY_TRIPS
}

/// Whether a store adds a real to what was there, or multiplies it in.
fn accumulates(store: fir::Write) -> bool {
    let combines = |op: &Op| {
        matches!(
            op.code(),
            arith::Addf | arith::Subf | arith::Mulf | fir::Addc | fir::Subc | fir::Mulc
        )
    };
    let variable = memory::root(store.target());
    let loads = |op: Op| {
        op.operands()
            .into_iter()
            .filter_map(Value::def_as::<fir::Load>)
    };
    let is_old = |load: fir::Load| {
        let indices = |address: Value| address.def_as::<hpf::Pick>().map(|op| op.indices().len());
        memory::root(load.memref()) == variable && indices(load.memref()) == indices(store.target())
    };
    (store.value().def().filter(combines)).is_some_and(|op| loads(op).any(is_old))
}

/// Tells of a nest that is dealt out although it sets an array through one subscript of several indices.
pub(super) fn on_flat_subscripts(survey: &super::survey::Survey) {
    for used in survey
        .uses
        .iter()
        .filter(|used| used.reference.touch.writes)
    {
        let mut cells = used
            .owners
            .axes
            .iter()
            .filter_map(|axis| axis.cell.as_ref());
        if cells.any(|cell| cell.variables().len() > 1) {
            let name = used.layout.name;
            let message = format!(
                "this loop works on copies of its elements, which is slow, because '{name}' is flattened or reshaped: a distributed subscript has several loop indices"
            );
            remark::tell(survey.nest.root, remark::Kind::Buffered, &message);
        }
    }
}

/// Gives its reason to each loop that stays serial around parallel ones.
fn on_outer_loops(pass: &Parallelizer, function: Op) {
    for op in function.all::<fir::DoLoop>() {
        if let Some(reason) = pass
            .reasons
            .get(&*op)
            .filter(|_| !op.all::<hpf::Parallel>().is_empty())
        {
            let message = format!("this loop keeps its order, because {reason}");
            remark::tell(op, remark::Kind::Ordered, &message);
        }
    }
}

fn is_distributed(pass: &Parallelizer, element: Op) -> bool {
    let layout = Mapping::of_array(element.to::<hpf::Element>().array());
    layout.is_none_or(|layout| !layout.owners(&[]).is_everyone(pass.ranks))
}

fn is_set(pass: &Parallelizer, element: Op) -> bool {
    let sets = |(user, address): (Op, Value)| {
        let mut accesses = pass.memory.accesses(user).into_iter();
        accesses.any(|access| access.address == address && access.touch.writes)
    };
    memory::terminal_uses(element.result())
        .into_iter()
        .any(sets)
}

/// Whether an element only goes into, or comes from, the items of I/O statements.
fn is_transferred(value: Value) -> bool {
    memory::terminal_uses(value)
        .into_iter()
        .all(|(user, _)| match user.callee() {
            Some(_) => io_step(user).is_some(),
            None => {
                !user.results().is_empty()
                    && user.regions().is_empty()
                    && user.results().into_iter().all(is_transferred)
            }
        })
}

/// Whether a region fills a copy that a loop then writes out.
fn is_for_output(region: &hpf::Parallel) -> bool {
    Mapping::of(region.home()).is_some_and(|home| home.name == FOR_OUTPUT)
}
