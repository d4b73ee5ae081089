//! Makes the elements of an ordinary dummy, in a procedure that was copied into a loop, elements of
//! its actual. Subscripts under the two names can then be compared.

use crate::analysis::dependence::element_of;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Form, Op, Value, fir, hlfir, hpf};
use crate::passes::build;

pub(super) fn name_actuals(function: Op) {
    for mut element in function.all::<hlfir::Designate>() {
        while let Some(new) = in_actual(element) {
            element.replace_with(&[new.result()]);
            element = new;
        }
    }
}

/// The same element, under the name of the variable that was passed.
fn in_actual(element: hlfir::Designate) -> Option<hlfir::Designate> {
    let (dummy, ty) = (element.memref(), element.result().ty());
    let declare = dummy.def_as::<hlfir::Declare>()?;
    let is_wanted = declare.has(hpf::DUMMY)
        && declare.enclosing::<fir::DoLoop>().is_some()
        && element_of(element.result()) == element.cast()
        && ty.element().is_trivial()
        && ty.element() == dummy.ty().element();
    is_wanted.then_some(())?;
    let (actual, start) = passed(declare)?;
    (actual.ty().rank() == dummy.ty().rank() && actual.ty().element() == ty.element())
        .then_some(())?;
    let b = Builder::before(element);
    let [own, outer] = [dummy, actual].map(|array| build::bounds(b, array));
    let leading = |bounds: &[Range]| -> Vec<_> {
        let leading = &bounds[..bounds.len() - 1];
        leading.iter().map(Range::length).collect()
    };
    let assumes_shape = declare.memref().ty().form() == Form::Box;
    (assumes_shape || leading(&own) == leading(&outer)).then_some(())?;
    let skipped = start.map_or_else(Poly::default, |start| start - &outer[0].lower);
    let position = |(index, range): (Value, Range)| Poly::of(index) - range.lower + &skipped + 1;
    let positions = Vec::from_iter(element.indices().into_iter().zip(own).map(position));
    build::element_at(b, actual, &positions).def_as()
}

/// The variable that a dummy stands for. If an element of a vector was passed, also its index.
fn passed(declare: hlfir::Declare) -> Option<(Value, Option<Poly>)> {
    let is_cast = |op: &fir::Derivation| {
        matches!(op.code(), fir::Convert | fir::BoxAddr | fir::Embox)
            && op.source().ty().is_address()
    };
    let uncast = |value: &Value| Some(value.def_as().filter(is_cast)?.source());
    let mut op = (std::iter::successors(Some(declare.memref()), uncast).last()?).def()?;
    let mut start = None;
    if let Some(element) = op.cast::<hlfir::Designate>()
        && element_of(op.result()) == op.cast()
    {
        let [index] = element.indices()[..] else {
            return None;
        };
        (op, start) = (element.memref().def()?, Some(Poly::of(index)));
    }
    let is_array = op.is(hlfir::Declare) || op.is(fir::Load);
    is_array.then(|| (op.result(), start))
}
