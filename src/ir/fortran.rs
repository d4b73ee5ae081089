//! Fortran variables and values, through flang's own HLFIR helpers.

use super::{Builder, Op, Value, ffi, shim, string_ref};
use mlir_sys::MlirValue;

/// One dimension of an array.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub lower: Value,
    pub length: Value,
}

/// An attribute of a declared variable, by its bit in `fir.var_attrs`.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    Allocatable = 0,
    Asynchronous = 1,
    IntentIn = 4,
    Optional = 7,
    Parameter = 8,
    Pointer = 9,
    Target = 10,
    Volatile = 12,
    HostAssociated = 13,
    InternalAssociated = 14,
    CrayPointer = 15,
    CrayPointee = 16,
}

const NO_VALUE: MlirValue = MlirValue {
    ptr: std::ptr::null(),
};

impl Op {
    /// Whether an `hlfir.declare` has that attribute.
    pub(crate) fn has_flag(self, flag: Flag) -> bool {
        ffi!(shim::ccoptVariableFlags(self.0)) >> flag as u32 & 1 != 0
    }
}

impl Value {
    /// Whether a variable is known to have no gaps.
    pub(crate) fn is_contiguous(self) -> bool {
        ffi!(shim::ccoptVariableIsContiguous(self.0))
    }

    /// Whether a variable may be an OPTIONAL argument that is not present.
    pub(crate) fn may_be_absent(self) -> bool {
        ffi!(shim::ccoptVariableMayBeAbsent(self.0))
    }
}

impl Builder {
    /// The dimensions of a variable or an expression.
    pub(crate) fn extents(self, entity: Value) -> Vec<Extent> {
        let mut raw = vec![NO_VALUE; 2 * entity.ty().rank()];
        ffi!(shim::ccoptBuildBounds(
            self.place(),
            entity.0,
            raw.as_mut_ptr()
        ));
        raw.chunks(2)
            .map(|pair| Extent {
                lower: Value(pair[0]),
                length: Value(pair[1]),
            })
            .collect()
    }

    /// The length of a character variable or expression.
    pub(crate) fn length(self, entity: Value) -> Value {
        Value(ffi!(shim::ccoptBuildLength(self.place(), entity.0)))
    }

    /// The element of an array at indices that count from 1.
    pub(crate) fn element_at(self, entity: Value, indices: &[Value]) -> Value {
        Value(ffi!(shim::ccoptBuildElementAt(
            self.place(),
            entity.0,
            indices.as_ptr().cast(),
            indices.len()
        )))
    }

    /// The address of a variable's first element.
    pub(crate) fn address(self, variable: Value) -> Value {
        Value(ffi!(shim::ccoptBuildAddress(self.place(), variable.0)))
    }

    /// A descriptor of a variable.
    pub(crate) fn boxed(self, variable: Value) -> Value {
        Value(ffi!(shim::ccoptBuildBox(self.place(), variable.0)))
    }

    /// Declares the memory at `address` as a variable.
    pub(crate) fn declare(
        self,
        address: Value,
        name: &str,
        extents: &[Extent],
        length: Option<Value>,
    ) -> Value {
        let lowers = extents.iter().map(|extent| extent.lower.0);
        let bounds: Vec<_> = lowers
            .chain(extents.iter().map(|extent| extent.length.0))
            .collect();
        Value(ffi!(shim::ccoptBuildDeclare(
            self.place(),
            address.0,
            string_ref(name),
            bounds.as_ptr(),
            extents.len(),
            length.map_or(NO_VALUE, |length| length.0)
        )))
    }

    /// Gives a value storage, until [`Builder::end_associate`].
    pub(crate) fn associate(self, value: Value) -> Op {
        Op(ffi!(shim::ccoptBuildAssociate(self.place(), value.0)))
    }

    pub(crate) fn end_associate(self, associate: Op) {
        let results = associate.results();
        self.op("hlfir.end_associate")
            .operands(&results[1..])
            .build();
    }

    /// A copy of a variable's value, as an `!hlfir.expr`.
    pub(crate) fn as_expression(self, variable: Value) -> Value {
        Value(ffi!(shim::ccoptBuildAsExpression(self.place(), variable.0)))
    }

    /// A `fir.shape_shift` of each dimension's lower bound and extent.
    pub(crate) fn shape_shift(self, pairs: &[Value]) -> Value {
        Value(ffi!(shim::ccoptBuildShapeShift(
            self.place(),
            pairs.as_ptr().cast(),
            pairs.len()
        )))
    }

    /// Has flang's runtime print a message with this place's line, and abort.
    pub(crate) fn fatal_error(self, message: &str) {
        ffi!(shim::ccoptBuildFatalError(
            self.place(),
            string_ref(message)
        ));
    }

    /// Fortran's intrinsic assignment.
    pub(crate) fn assign(self, value: Value, variable: Value) -> Op {
        self.op("hlfir.assign").operands(&[value, variable]).build()
    }
}
