//! Tests the subscripts that come from data, where no inspector and no shared memory does.

use super::inspector::unless_outside;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Value};
use crate::passes::build;

pub(super) fn check(access: Op) {
    let (array, region) = (access.operand(0), access.block().parent());
    let Some(layout) = mapping_of(array).and_then(Mapping::of) else {
        return;
    };
    let is_data = |value: &Value| value.def().is_some_and(|op| region.contains(op));
    for element in access.result().users() {
        for (position, range) in (1..).zip(&layout.bounds) {
            let (b, index) = (Builder::before(element), element.operand(position));
            let poly = Poly::of(index);
            if poly.values().iter().any(is_data) {
                let is_outside = build::is_outside(b, &poly, range);
                element.set_operand(
                    position,
                    unless_outside(element, array, is_outside, index, true),
                );
            }
        }
    }
}
