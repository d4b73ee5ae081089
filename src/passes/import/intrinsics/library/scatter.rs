//! Scatter functions. The elements are accumulated, through their indices, into a temporary of the
//! shape of BASE.

use super::temporary::Temporary;
use super::{Function, equals, number_of, positions_of};
use crate::analysis::memory::variable_behind;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Op, Type, Value, fir, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, value_of};
use crate::passes::import::intrinsics::elementals;
use crate::passes::import::intrinsics::optional::{self, is_absent};
use crate::passes::import::intrinsics::reductions::{Kind, add_to, identity};
use crate::passes::import::view::Views;

/// One element on its way: where its code goes, its value, its number, and its place in BASE.
type Visit<'a> = &'a dyn Fn(Builder, Value, Value, &[Poly]);

pub(super) fn expand(function: Function, call: Op, views: &Views) -> Option<()> {
    let holder = call.parent().filter(|op| op.is(hlfir::EvalInMem))?;
    let (b, end) = (Builder::before(holder), elementals::end_of(holder)?);
    let earlier: Vec<_> = call.block().ops().take_while(|&op| op != call).collect();
    earlier.into_iter().for_each(|op| _ = b.take(op));
    let [array, base] = call.arguments().map(variable_behind);
    let (ty, rank) = (base.ty().element(), base.ty().rank());
    let [_array, _base, ref rest @ ..] = call.operands()[..] else {
        return None;
    };
    let mut rest = rest.iter().copied();
    let indices: Vec<_> = rest.by_ref().take(rank).map(variable_behind).collect();
    let mask = rest.next().filter(|&mask| !is_absent(mask));
    let conforms = |other: Value| [0, array.ty().rank()].contains(&other.ty().rank());
    let mut others = indices.iter().copied().chain(mask.map(variable_behind));
    (array.ty().rank() > 0 && others.all(conforms)).then_some(())?;
    let (extents, shape) = (views.extents(b, array), views.extents(b, base));

    let is_mapped = call
        .operands()
        .iter()
        .any(|&v| views.is_distributed(variable_behind(v)));
    let filled = |value: Value| {
        let array = Temporary::new(b, is_mapped, value.ty(), &shape, end);
        let loops = Loops::new(b, &from_one(&shape)).independent();
        loops
            .body
            .store(value, array.at(loops.body, &loops.indices));
        array
    };
    let for_each = |visit: Visit| {
        let loops = Loops::new(b, &from_one(&extents));
        let (mut b, at) = (loops.body, &loops.indices);
        // Read first, so that it is the home.
        let value = value_of(b, element_at(b, array, at));
        if let Some(mask) = mask {
            b = b.when(optional::flag(b, variable_behind(mask), at, true));
        }
        let index = |&index: &Value| Poly::of(value_of(b, element_at(b, index, at)));
        let place: Vec<_> = indices.iter().map(index).collect();
        if !is_mapped {
            let room = place.iter().zip(&shape);
            let room = room.map(|(index, extent)| (index - 1).minimum(extent - index));
            let room = room
                .reduce(|a, b| a.minimum(b))
                .unwrap_or_default()
                .build(b);
            let message = "an index of this scatter function is outside BASE";
            build::require(b, b.compare(Compare::Ge, room, b.index(0)), message);
        }
        visit(b, value, number_of(b, at, &extents), &place);
        // An index may be the same for all elements, and the loop is still a reduction.
        let stores = loops.ops[0].all::<fir::Store>();
        stores.for_each(|store| store.set(hpf::REDUCTION, ""));
    };
    // Of the elements that COPY_SCATTER sends to one place, the last wins.
    let totals = filled(function.kind.map_or_else(
        || b.integer(Type::integer(64), 0),
        |kind| identity(b, kind, ty),
    ));
    for_each(&|b, value, number, at| match function.kind {
        Some(kind) => add_to(b, kind, totals.at(b, at), value),
        None => add_to(b, Kind::Max, totals.at(b, at), number),
    });

    let anchor = Builder::after(holder).anchor();
    let result = elementals::replace(holder, &shape, base, |b, at| {
        let (own, total) = (|b| element_at(b, base, at), b.load(totals.at(b, at)));
        let Some(kind) = function.on_results() else {
            let winner = |b| element_at(b, array, &positions_of(total, &extents));
            let (is_untouched, ty) = (equals(b, total, 0), elementals::sized_type(b, base));
            return elementals::choose(b, is_untouched, ty, own, winner);
        };
        let result = b.local(ty);
        b.store(value_of(b, own(b)), result);
        add_to(b, kind, result, total);
        b.load(result)
    });
    // The arguments end with the call, so the result is computed now.
    let (b, users) = (Builder::before(anchor), result.uses());
    let kept = b.associate(result);
    let value = b
        .op::<hlfir::AsExpr>()
        .var(kept.result())
        .result(result.ty());
    users.into_iter().for_each(|at| at.set(value));
    let after = Builder::after(end);
    after.end_associate(kept);
    after.op::<hlfir::Destroy>().expr(result).build();
    Some(())
}
