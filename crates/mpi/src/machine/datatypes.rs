//! The sizes of datatypes.

use super::Machine;
use super::communicators::Handle;
use super::mpi::{Invocation, Outputs, integers};
use super::path::Path;
use crate::operator::{Operator, Type};
use crate::value::Value;

/// The predefined datatypes without `MPI_`, by size, on 64-bit Linux. Those with a type are
/// reduced here.
const DATATYPES: [(i64, Option<Type>, &str); 11] = [
    (
        4,
        Some(Type::Integer(32)),
        "INT INTEGER INTEGER4 INT32_T LOGICAL",
    ),
    (
        8,
        Some(Type::Integer(64)),
        "LONG LONG_LONG INTEGER8 INT64_T AINT OFFSET",
    ),
    (4, Some(Type::Single), "FLOAT REAL REAL4"),
    (8, Some(Type::Double), "DOUBLE DOUBLE_PRECISION REAL8"),
    (
        1,
        None,
        "BYTE PACKED CHAR SIGNED_CHAR UNSIGNED_CHAR CHARACTER INTEGER1 INT8_T UINT8_T C_BOOL",
    ),
    (2, None, "SHORT UNSIGNED_SHORT INTEGER2 INT16_T UINT16_T"),
    (4, None, "UNSIGNED UINT32_T WCHAR"),
    (
        8,
        None,
        "UNSIGNED_LONG UNSIGNED_LONG_LONG UINT64_T COMPLEX COMPLEX8 C_FLOAT_COMPLEX",
    ),
    (8, None, "2INT 2INTEGER 2REAL FLOAT_INT"),
    (12, None, "DOUBLE_INT LONG_INT"),
    (
        16,
        None,
        "LONG_DOUBLE DOUBLE_COMPLEX COMPLEX16 C_DOUBLE_COMPLEX 2DOUBLE_PRECISION",
    ),
];

/// Each with its name, its size and its type.
pub(crate) fn predefined() -> impl Iterator<Item = (String, i64, Option<Type>)> {
    let each = |(bytes, ty, names): (_, _, &'static str)| {
        names
            .split(' ')
            .map(move |name| (format!("MPI_{name}"), bytes, ty))
    };
    DATATYPES.into_iter().flat_map(each)
}

impl Machine<'_> {
    /// The size of a datatype, whether it has no gaps, and the type of a predefined number.
    pub(super) fn layout(
        &self,
        at: &Invocation,
        datatype: Value,
    ) -> Option<(Value, bool, Option<Type>)> {
        if let Some(&Handle::Datatype(size, is_dense)) = self.shared.handles.borrow().get(datatype)
        {
            return Some((size, is_dense, None));
        }
        let &(bytes, ty) = self
            .shared
            .datatypes
            .get(&(at.language as usize, datatype))?;
        // A pair with an `int` after a wider number is padded.
        Some((Value::number(bytes), bytes != 12, ty))
    }

    pub(super) fn size(&self, at: &Invocation, datatype: Value) -> Value {
        let layout = self.layout(at, datatype);
        layout.map_or_else(
            || self.values().because(&[datatype], at.line),
            |layout| layout.0,
        )
    }

    pub(super) fn datatype(&mut self, at: &Invocation, path: &Path) -> Option<Outputs> {
        let old = at.any(&["oldtype", "datatype"]);
        if at.call.name == "type_size" {
            return Some(vec![("size", integers([self.size(at, old)]))]);
        }
        let mut size = self.size(at, old);
        if at.call.has("array_of_blocklengths") {
            let lengths = self.elements(at, "array_of_blocklengths", at.get("count"), path)?;
            let types = self.elements(at, "array_of_types", at.get("count"), path);
            size = Value::number(0);
            for (block, length) in lengths.into_iter().enumerate() {
                let each = self.size(at, types.as_ref().map_or(old, |types| types[block]));
                let operands = [size, self.product(at, length, each)];
                size = self
                    .values()
                    .apply(Operator::Add, Type::Integer(64), operands, at.line);
            }
        } else {
            let factors = match at.call.has("ndims") {
                true => self.elements(at, "array_of_subsizes", at.get("ndims"), path)?,
                false => ["count", "blocklength"]
                    .iter()
                    .filter(|own| at.call.has(own))
                    .map(|own| at.get(own))
                    .collect(),
            };
            size = factors
                .into_iter()
                .fold(size, |size, factor| self.product(at, size, factor));
        }
        let is_dense = matches!(&*at.call.name, "type_contiguous" | "type_dup")
            && self.layout(at, old).is_some_and(|layout| layout.1);
        let handle = self
            .shared
            .handles
            .borrow_mut()
            .add(Handle::Datatype(size, is_dense));
        Some(vec![("newtype", self.handle_cell(at, handle))])
    }
}
