//! The loops of a MATMUL, as a call of the runtime's kernel on this rank's panels.

use super::ownership::{Owned, hold};
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Type, Value, arith, comm, fir, hpf};
use crate::passes::build;
use crate::passes::runtime::{Runtime, Word, list, words};
use ccopt_runtime::abi;

/// Leaves the loops as they are unless each matrix lies in memory with two fixed strides.
pub(super) fn replace(
    runtime: &Runtime,
    region: Op,
    store: fir::Store,
    axes: &[Owned],
) -> Option<()> {
    let around = store.ancestors().take_while(|&op| op != region);
    let loops @ [_, _, outermost]: [Op; 3] = Vec::from_iter(around).try_into().ok()?;
    let sum = store.value().def_as::<arith::Addf>()?;
    let product = sum.rhs().def_as::<arith::Mulf>()?;
    let [left, right] = [product.lhs(), product.rhs()].map(Value::def_as::<fir::Load>);
    let addresses = [store.memref(), left?.memref(), right?.memref()];
    let is_plain = |op: Op| {
        loops.contains(&op)
            || op == *store
            || op.is(fir::Load)
            || op.is_terminator()
            || op.regions().is_empty() && op.is_effect_free()
    };
    (outermost.walk().all(is_plain) && addresses.iter().all(|&own| is_linear(own, outermost)))
        .then_some(())?;
    let range = |each: Op| {
        matches!(each.code(), hpf::For | fir::DoLoop).then_some(())?;
        let [first, last, step] = each.loop_bounds().map(Poly::of);
        (step.is(1) && first.is_invariant_in(outermost) && last.is_invariant_in(outermost))
            .then_some(())?;
        let Some(owned) = each.cast::<hpf::For>().map(|op| &axes[op.axis() as usize]) else {
            return Some(Range::new(first, last));
        };
        let is_one_run = owned.blocks.is_none()
            && owned.step.is(1)
            && owned.dealt.is_none()
            && !owned.is_tested();
        is_one_run.then(|| owned.range.intersection(&Range::new(first, last)))
    };
    // Rows, the terms of a sum, and columns.
    let ranges: Vec<_> = loops.into_iter().map(range).collect::<Option<_>>()?;
    let b = Builder::before(outermost);
    let lengths = Vec::from_iter(ranges.iter().map(|range| hold(b, range.length())));
    let least = lengths.iter().cloned().reduce(|a, b| a.minimum(b))?;
    let b = b.when(b.compare(Compare::Gt, least.build(b), b.index(0)));
    let place = |address: Value, moved: Option<usize>| {
        let index = |(at, range): (usize, &Range)| {
            let index = &range.lower + i64::from(Some(at) == moved);
            (loops[at].loop_index(), index.build(b))
        };
        let indices = Vec::from_iter(ranges.iter().enumerate().map(index));
        b.convert(
            build::recompute(b, address, outermost, &indices),
            Type::integer(64),
        )
    };
    let matrix = |(address, along): (Value, [usize; 2])| {
        [None, Some(along[0]), Some(along[1])].map(|moved| Word::from(place(address, moved)))
    };
    let matrices = addresses
        .into_iter()
        .zip([[0, 2], [0, 1], [1, 2]])
        .flat_map(matrix);
    super::computing::tell(
        runtime,
        b,
        loops[0],
        lengths.iter().fold(Poly::from(1), |size, own| size * own),
    );
    let bytes = store.value().ty().bytes(region.module())?;
    runtime.call(
        b,
        abi::MULTIPLY,
        &words![bytes, list(b, lengths), list(b, matrices)],
    );
    outermost.erase();
    Some(())
}

fn is_linear(address: Value, nest: Op) -> bool {
    let is_linear = |index: Value| {
        let is_index = |atom: &Atom| matches!(atom, Atom::Value(value) if value.def().is_none());
        let mut atoms = Poly::of(index).atoms().into_iter();
        atoms.all(|atom| is_index(&atom) || Poly::from(atom).is_invariant_in(nest))
    };
    let array = memory::root(address);
    let is_dense = |layout: Mapping| layout.axes.iter().all(|axis| !axis.cyclic);
    let mut picks = memory::steps(address).filter_map(Op::cast::<hpf::Pick>);
    picks.all(|op| !op.has(hpf::Element::MARKS) && op.indices().into_iter().all(is_linear))
        && !array.is_from(comm::Share)
        && (!array.is_mapped()
            || array.is_from(comm::Buffer)
            || Mapping::of_array(array).is_some_and(is_dense))
}
