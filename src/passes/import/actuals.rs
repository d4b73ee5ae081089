//! Makes the elements of an ordinary dummy, in a procedure that was copied into a loop, elements of
//! its actual. Subscripts under the two names can then be compared.

use super::splice::DUMMY;
use crate::analysis::dependence::{element_of, indices};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Form, Op, Value};
use crate::passes::build;

pub(super) fn name_actuals(function: Op) {
    for mut element in function.find("hlfir.designate") {
        while let Some(new) = in_actual(element) {
            element.replace_with(&[new.result()]);
            element = new;
        }
    }
}

/// The same element, under the name of the variable that was passed.
fn in_actual(element: Op) -> Option<Op> {
    let (dummy, ty) = (element.operand(0), element.result().ty());
    let declare = dummy.def_named("hlfir.declare")?;
    let is_wanted = declare.has(DUMMY)
        && declare.enclosing("fir.do_loop").is_some()
        && element_of(element.result()) == Some(element)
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
    let assumes_shape = declare.operand(0).ty().form() == Form::Box;
    (assumes_shape || leading(&own) == leading(&outer)).then_some(())?;
    let skipped = start.map_or_else(Poly::default, |start| start - &outer[0].lower);
    let position = |(index, range): (Value, Range)| Poly::of(index) - range.lower + &skipped + 1;
    let positions: Vec<_> = indices(element)
        .into_iter()
        .zip(own)
        .map(position)
        .collect();
    build::element_at(b, actual, &positions).def()
}

/// The variable that a dummy stands for. If an element of a vector was passed, also its index.
fn passed(declare: Op) -> Option<(Value, Option<Poly>)> {
    let is_cast = |op: &Op| {
        matches!(op.name(), "fir.convert" | "fir.box_addr" | "fir.embox")
            && op.operand(0).ty().is_address()
    };
    let uncast = |value: &Value| Some(value.def().filter(is_cast)?.operand(0));
    let mut op = (std::iter::successors(Some(declare.operand(0)), uncast).last()?).def()?;
    let mut start = None;
    if op.is("hlfir.designate") && element_of(op.result()) == Some(op) {
        let [index] = indices(op)[..] else {
            return None;
        };
        (op, start) = (op.operand(0).def()?, Some(Poly::of(index)));
    }
    let is_array = op.is("hlfir.declare") || op.is("fir.load");
    is_array.then(|| (op.result(), start))
}
