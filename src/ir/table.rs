//! The attributes of our dialects that are tables of integers.

use super::{Attr, context::current, ffi};
use mlir_sys::{MlirAttribute, MlirContext};

/// A kind of table, with the numbers of one row.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum Table {
    /// `#comm.pattern`: source, destination, bytes.
    Pattern,
    /// `#phase.slots`: slot, the length of the path, its nodes.
    Slots,
    /// `#phase.timetable`: source, destination, bytes, plane, start, end.
    Timetable,
    /// `#phase.crosspoints`: source, destination, plane.
    Crosspoints,
}

unsafe extern "C" {
    fn ccoptTableGet(
        context: MlirContext,
        table: Table,
        numbers: *const i64,
        length: usize,
    ) -> MlirAttribute;
    fn ccoptTableNumbers(
        attribute: MlirAttribute,
        table: Table,
        numbers: *mut *const i64,
        length: *mut usize,
    ) -> bool;
}

impl Attr {
    /// A table of whole rows.
    pub(crate) fn table(table: Table, numbers: &[i64]) -> Self {
        let (first, length) = (numbers.as_ptr(), numbers.len());
        Self(ffi!(ccoptTableGet(current(), table, first, length)))
    }

    pub(crate) fn as_table(self, table: Table) -> Option<&'static [i64]> {
        let (mut first, mut length) = (std::ptr::null(), 0);
        let found = ffi!(ccoptTableNumbers(self.0, table, &mut first, &mut length));
        found.then(|| match length {
            0 => &[],
            _ => ffi!(std::slice::from_raw_parts(first, length)),
        })
    }
}
