//! Rewrites the intrinsics that rearrange an array as `hlfir.elemental`s, which can be inlined.

use super::optional::{is_absent, may_be_absent};
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Is, Op, Type, Value, arith, fir, hlfir};
use crate::passes::build::{element_at, value_of};
use crate::passes::import::view::Views;

/// Replaces an op that gives an array by an elemental of those extents.
pub(super) fn replace(
    op: Op,
    extents: &[Poly],
    source: Value,
    element: impl FnOnce(Builder, &[Poly]) -> Value,
) -> Value {
    let b = Builder::before(op);
    let ty = op.result().ty();
    let extents = Vec::from_iter(extents.iter().map(|extent| extent.maximum(0).build(b)));
    let shape = b.shape(&extents);
    let length = ty.element().as_character().map(|_| b.length(source));
    answer_for_descriptor(op, &extents, length);
    let elemental = (b.op::<hlfir::Elemental>())
        .shape(shape)
        .typeparams(length.as_slice())
        .unordered(true)
        .result(ty);
    let region = elemental.def().expect("it was just built").region();
    let body = region.add_block(&vec![Type::index(); extents.len()]);
    let b = Builder::at_end(body, op.location());
    let positions = Poly::each(&body.arguments());
    let mut value = value_of(b, element(b, &positions));
    if value.ty().is_trivial() {
        value = b.convert(value, ty.element());
    }
    b.op::<hlfir::YieldElement>().element_value(value).build();
    op.replace_with(&[elemental]);
    elemental
}

/// The op after which an array expression is no longer read, if there is just one.
pub(super) fn end_of(op: Op) -> Option<Op> {
    let mut ends = op.result().users().only(|user| user.is(hlfir::Destroy));
    ends.next().filter(|_| ends.is_empty())
}

/// Answers the inquiries about the descriptor in which the runtime would have returned `op`'s array.
fn answer_for_descriptor(op: Op, extents: &[Value], length: Option<Value>) {
    let origin = op
        .cast::<hlfir::AsExpr>()
        .map(|op| memory::origin(op.var()));
    let Some(descriptor) = origin.filter(|origin| origin.is_from(fir::Alloca)) else {
        return;
    };
    for (inquiry, _) in memory::terminal_uses(descriptor) {
        let (asked, answer) = match inquiry.view() {
            Is::FirBoxDims(inquiry) => (
                inquiry.extent(),
                inquiry.dim().constant().map(|d| extents[d as usize]),
            ),
            Is::FirBoxElesize(_) => (inquiry.result(), length),
            _ => continue,
        };
        for at in asked.uses() {
            if let Some(answer) = answer.filter(|answer| answer.dominates(at.op)) {
                at.set(answer);
            }
        }
    }
}

/// The type of an entity's elements, with the length of a character if that is a constant.
pub(in crate::passes::import) fn sized_type(b: Builder, entity: Value) -> Type {
    match entity.ty().element().as_character() {
        Some((kind, None)) => Type::character(
            kind,
            Poly::of(b.length(entity)).constant().map(|n| n.max(0)),
        ),
        _ => entity.ty().element(),
    }
}

/// Replaces an inquiry about an elemental by what the elemental was given.
pub(in crate::passes::import) fn fold_inquiry(op: Op) -> Option<Value> {
    let [entity, ..] = op.operands()[..] else {
        return None;
    };
    let source = entity.def()?;
    let answer = match (op.view(), source.view()) {
        (Is::HlfirShapeOf(_), Is::HlfirElemental(source)) => Some(source.shape()),
        (Is::HlfirShapeOf(_), Is::HlfirAsExpr(copy)) => {
            copy.var().def_as::<hlfir::Associate>()?.shape()
        }
        (Is::HlfirGetLength(_), Is::HlfirElemental(source)) => source.typeparams().first().copied(),
        (Is::HlfirGetExtent(op), Is::FirShape(shape)) => Some(shape.extents()[op.dim() as usize]),
        _ => None,
    };
    let answer = Builder::before(op).convert(answer?, op.result().ty());
    op.replace_with(&[answer]);
    Some(answer)
}

/// A DIM argument, which may be known only at run time.
pub(super) struct Dimension(Poly);

impl Dimension {
    pub(super) fn of(b: Builder, dim: Option<&Value>) -> Self {
        Self(dim.map_or(1.into(), |&dim| Poly::of(value_of(b, dim))))
    }

    /// The dimension, counting from 0, if it is a constant.
    pub(super) fn constant(&self) -> Option<usize> {
        usize::try_from(self.0.constant()? - 1).ok()
    }

    /// 1 if it compares so with dimension `other`, which counts from 0; else 0.
    pub(super) fn is(&self, b: Builder, predicate: Compare, other: usize) -> Poly {
        let holds = b.compare(predicate, self.0.build(b), b.index(other as i64 + 1));
        Poly::of(b.select(holds, b.index(1), b.index(0)))
    }

    /// A function that leaves this dimension out of a list with one entry for each of `rank`.
    pub(super) fn remover(&self, b: Builder, rank: usize) -> impl Fn(&[Poly]) -> Vec<Poly> + use<> {
        let later: Vec<_> = (0..rank - 1).map(|d| self.is(b, Compare::Gt, d)).collect();
        move |items| {
            let pick =
                |(d, before): (usize, &Poly)| before * (&items[d] - &items[d + 1]) + &items[d + 1];
            later.iter().enumerate().map(pick).collect()
        }
    }

    /// A function that puts an entry for this dimension into a list that lacks it.
    pub(super) fn inserter(
        &self,
        b: Builder,
        rank: usize,
    ) -> impl Fn(&[Poly], &Poly) -> Vec<Poly> + use<> {
        let tests = |d| [Compare::Gt, Compare::Eq, Compare::Lt].map(|p| self.is(b, p, d));
        let cases: Vec<_> = (0..rank).map(tests).collect();
        move |items, new| {
            let item = |d: usize| items.get(d).cloned().unwrap_or_default();
            let pick = |(d, [before, at, after]): (usize, &[Poly; 3])| {
                before * item(d) + at * new + after * item(d.wrapping_sub(1))
            };
            cases.iter().enumerate().map(pick).collect()
        }
    }
}

/// Expands CSHIFT or EOSHIFT.
pub(super) fn expand_shift(op: Op, views: &Views) {
    let b = Builder::before(op);
    let call = op.to::<hlfir::AnyShift>();
    let (array, shift, boundary, dim) = (call.array(), call.shift(), call.boundary(), call.dim());
    let (ty, dim) = (sized_type(b, array), dim.filter(|_| array.ty().rank() > 1));
    let [boundary, dim] =
        [boundary, dim].map(|argument| argument.filter(|&value| !is_absent(value)));
    if ty.holds_addresses()
        || op.result().ty().to_string().ends_with("?>")
        || (op.is(hlfir::Eoshift) && ty.bytes(op.module()).is_none())
        || boundary.into_iter().chain(dim).any(may_be_absent)
    {
        return;
    }
    let settled = |value: Value| {
        if value.ty().rank() == 0 {
            value_of(b, value)
        } else {
            value
        }
    };
    let (shift, boundary) = (settled(shift), boundary.map(settled));
    let extents = views.extents(b, array);
    let dim = Dimension::of(b, dim.as_ref());
    let chosen = Vec::from_iter((0..extents.len()).map(|d| dim.is(b, Compare::Eq, d)));
    let across = dim.remover(b, extents.len());
    replace(op, &extents, array, |b, positions| {
        let shift = Poly::of(value_of(b, element_at(b, shift, &across(positions))));
        let mut positions = positions.to_vec();
        let moved = (0..extents.len()).filter(|&d| !chosen[d].is(0));
        if op.is(hlfir::Cshift) {
            for d in moved {
                let offset = &positions[d] - 1 + &shift * &chosen[d];
                positions[d] = offset.modulo(extents[d].maximum(1)) + 1;
            }
            return element_at(b, array, &positions);
        }
        let edge = across(&positions);
        let mut inside = b.boolean(true);
        for d in moved {
            positions[d] = &positions[d] + &shift * &chosen[d];
            for (low, high) in [
                (&Poly::from(1), &positions[d]),
                (&positions[d], &extents[d]),
            ] {
                let holds = b.compare(Compare::Le, low.build(b), high.build(b));
                inside = b.binary(arith::Andi, inside, holds);
            }
        }
        let fill = |b| match boundary {
            Some(boundary) => element_at(b, boundary, &edge),
            None => blank(b, ty),
        };
        choose(b, inside, ty, |b| element_at(b, array, &positions), fill)
    });
}

/// What EOSHIFT fills with by default.
fn blank(b: Builder, ty: Type) -> Value {
    match ty.as_character() {
        // Assigning an empty string pads with blanks.
        Some((kind, _)) => {
            let empty = b.local(Type::character(kind, Some(0)));
            b.declare(empty, ".tmp.ccopt", &[], Some(b.index(0)))
        }
        None => b.zero(ty),
    }
}

/// One of two Fortran scalars, evaluating only that one.
pub(super) fn choose(
    b: Builder,
    condition: Value,
    ty: Type,
    then: impl FnOnce(Builder) -> Value,
    otherwise: impl FnOnce(Builder) -> Value,
) -> Value {
    if ty.is_trivial() {
        let (op, yes, no) = b.branch(condition, &[ty]);
        yes.give(&[yes.convert(value_of(yes, then(yes)), ty)]);
        no.give(&[no.convert(value_of(no, otherwise(no)), ty)]);
        return op.result();
    }
    let length = ty.as_character().and_then(|(_, n)| n).map(|n| b.index(n));
    let chosen = b.declare(b.local(ty), ".tmp.ccopt", &[], length);
    let (_, yes, no) = b.branch(condition, &[]);
    yes.assign(then(yes), chosen);
    no.assign(otherwise(no), chosen);
    chosen
}

pub(super) fn expand_transpose(op: Op, views: &Views) {
    let matrix = op.to::<hlfir::Transpose>().array();
    let swapped = |pair: &[Poly]| [pair[1].clone(), pair[0].clone()];
    let extents = swapped(&views.extents(Builder::before(op), matrix));
    replace(op, &extents, matrix, |b, at| {
        element_at(b, matrix, &swapped(at))
    });
}

/// An operand of `op` whose elements will each be read many times, and so are computed first.
pub(super) fn computed(op: Op, operand: Value) -> Value {
    let ends = Vec::from_iter(op.result().users().filter(|u| u.is(hlfir::Destroy)));
    if operand.ty().is_address() || operand.ty().rank() == 0 || ends.is_empty() {
        return operand;
    }
    let associate = Builder::before(op).associate(operand);
    ends.into_iter()
        .for_each(|end| Builder::after(end).end_associate(associate));
    associate.result()
}

/// Builds the body of an `hlfir.elemental` or `hlfir.elemental_addr`, and returns what it yields.
pub(in crate::passes::import) fn inline(b: Builder, elemental: Op, indices: &[Value]) -> Value {
    let copy = b.copy(elemental);
    for (argument, &index) in copy.body().arguments().into_iter().zip(indices) {
        argument.replace_with(index);
    }
    let end = copy.body().terminator().expect("an elemental yields");
    let element = match end.cast::<hlfir::YieldElement>() {
        Some(end) => end.element_value(),
        None => end.to::<hlfir::Yield>().entity(),
    };
    b.take_body(copy.body());
    copy.erase();
    // Its calls now run here, so nothing is lost when it goes.
    elemental.mark(hlfir::Elemental::UNORDERED);
    element
}

/// Builds the indices of an element.
pub(in crate::passes::import) fn build_all(b: Builder, positions: &[Poly]) -> Vec<Value> {
    positions.iter().map(|position| position.build(b)).collect()
}
