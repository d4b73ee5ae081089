//! Tests the subscripts that come from data, where no inspector and no shared memory does.

use super::elements::unless_outside;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Value, hpf};
use crate::passes::build;

pub(super) fn check(access: hpf::Access) {
    let (array, region) = (access.array(), access.block().parent());
    let Some(layout) = Mapping::of_array(array) else {
        return;
    };
    let is_data = |value: &Value| value.def().is_some_and(|op| region.contains(op));
    for element in access.result().users_as::<hpf::Element>() {
        for (at, range) in element.indices_use().into_iter().zip(&layout.bounds) {
            let (b, index) = (Builder::before(element), at.value());
            let poly = Poly::of(index);
            if poly.values().iter().any(is_data) {
                let is_outside = build::is_outside(b, &poly, range);
                at.set(unless_outside(element, array, is_outside, index, true));
            }
        }
    }
}
