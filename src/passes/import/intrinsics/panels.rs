//! Rewrites MATMUL of two large real matrices as a sum of the products of their panels, as in van de Geijn
//! and Watts, *SUMMA: Scalable Universal Matrix Multiplication Algorithm*.

use super::elementals;
use crate::analysis::mapping::{Format, Mapping};
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, Value, arith, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, value_of};
use crate::passes::import::view::Views;

/// The columns of the left factor in one panel.
const PANEL: i64 = 256;
/// With an extent of at most this, plain loops are as quick.
const SMALL: i64 = 16;

pub(super) fn expand(op: hlfir::Matmul, views: &Views) -> Option<()> {
    let (b, ty, end) = (
        Builder::before(op),
        op.result().ty().element(),
        elementals::end_of(*op)?,
    );
    let is_alike = |side: Value| side.ty().rank() == 2 && side.ty().element() == ty;
    (matches!(ty.real_bits(), Some(32 | 64)) && is_alike(op.lhs()) && is_alike(op.rhs()))
        .then_some(())?;
    let [left, right] = [op.lhs(), op.rhs()].map(|side| views.extents(b, side));
    let (extents, terms) = ([left[0].clone(), right[1].clone()], &right[0]);
    let is_small = |extent: &Poly| extent.constant().is_some_and(|own| own <= SMALL);
    (!extents.iter().chain([terms]).any(is_small)).then_some(())?;

    let assignment = assignment(op, views);
    let [left, right] = [op.lhs(), op.rhs()].map(|side| elementals::computed(*op, side));
    let product = assignment.map_or_else(|| temporary(op, views, &extents, end), |own| own.lhs());
    let element = |b, at: &[Poly]| match product.is_mapped() {
        true => build::element(b, product, at),
        false => element_at(b, product, at),
    };
    let Loops { body, indices, .. } = Loops::new(b, &from_one(&extents)).independent();
    body.store(body.zero(ty), element(body, &indices));

    let (panels, first, b) = b.do_loop(b.index(1), terms.build(b), b.index(PANEL));
    panels.mark(hpf::PANELS);
    let panel = Range::new(
        Poly::of(first),
        (Poly::of(first) + (PANEL - 1)).minimum(terms),
    );
    let Loops {
        body: b, indices, ..
    } = Loops::new(
        b,
        &[
            Range::new(1, &extents[0]),
            panel,
            Range::new(1, &extents[1]),
        ],
    );
    let target = element(b, &[indices[0].clone(), indices[2].clone()]);
    let factors = [(left, &indices[..2]), (right, &indices[1..])]
        .map(|(side, at)| value_of(b, element_at(b, side, at)));
    let term = b.binary(arith::Mulf, factors[0], factors[1]);
    let store = b.store(b.binary(arith::Addf, b.load(target), term), target);
    // The kernel's order is its own, and not every mapping lets it run.
    store.put(
        hpf::PRODUCT,
        (!op.module().has(hpf::REPRODUCIBLE)).then_some(()),
    );
    match assignment {
        Some(assignment) => [*assignment, end, *op].into_iter().for_each(Op::erase),
        None => _ = elementals::replace(*op, &extents, left, element),
    }
    Some(())
}

pub(super) fn layout(views: &Views, array: Value) -> Option<Mapping> {
    let is_mapped = array.ty().is_address() && views.is_distributed(array);
    Mapping::of_array(is_mapped.then(|| views.view(array))?.base).filter(|own| !own.is_opaque)
}

/// The statement that assigns the product, if that can be added up in its variable.
fn assignment(op: hlfir::Matmul, views: &Views) -> Option<hlfir::Assign> {
    let assign = op.next()?.cast::<hlfir::Assign>()?;
    let target = assign.lhs();
    let is_apart = |side: Value| {
        let is_other = |own: Value| {
            views.is_distributed(own).then(|| views.view(own).base) != Some(views.view(target).base)
        };
        let roots = [side, target].map(memory::root);
        side.ty().is_address() && is_other(side) && !Memory::default().may_alias(roots[0], roots[1])
    };
    let is_plain = assign.rhs() == op.result()
        && op.result().users().len() == 2
        && !assign.realloc()
        && !assign.has(hpf::RESHAPES)
        && target.ty().element() == op.result().ty().element()
        && layout(views, target)?
            .axes
            .iter()
            .all(|axis| !axis.cyclic && axis.cell.is_some());
    (is_plain && is_apart(op.lhs()) && is_apart(op.rhs())).then_some(assign)
}

/// An array for the product, in blocks along the dimensions in which a factor is distributed.
fn temporary(op: hlfir::Matmul, views: &Views, extents: &[Poly], end: Op) -> Value {
    const NAME: &str = "a temporary";
    let (b, bounds) = (Builder::before(op), from_one(extents));
    if !views.is_used_in(*op) {
        let array = build::plain_array(b, op.result().ty().element(), &bounds, None);
        build::release(Builder::after(end), array);
        return array;
    }
    let model = [op.lhs(), op.rhs()]
        .into_iter()
        .find_map(|side| layout(views, side));
    let model = model.filter(|own| {
        own.bounds.len() == 2
            && (0..2).filter(|&d| own.axis_of(d).is_some()).count() == own.axes.len()
            && !own.axes.is_empty()
    });
    let mapping = match model {
        None => build::spread_evenly(b, NAME, &bounds),
        Some(model) => {
            let axes = [0, 1].map(|dimension| model.axis_of(dimension));
            let formats = axes.map(|axis| {
                (
                    axis.map_or(Format::Collapsed, |_| Format::Block),
                    Poly::from(1),
                )
            });
            let grid = Vec::from_iter(
                axes.into_iter()
                    .flatten()
                    .map(|axis| axis.processors.clone()),
            );
            build::distribute(b, NAME, &bounds, &formats, &grid)
        }
    };
    let array = build::allocate(b, mapping, op.result().ty().element().mapped(2));
    build::free(Builder::after(end), array);
    array
}
