//! SSA values and their uses.

use super::{Block, List, Op, Type, arith, ffi, handle, printed_by, shim};
use mlir_sys::*;

handle!(Value, MlirValue);
printed_by!(Value, mlirValuePrint);

/// One operand of one op.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Use {
    pub op: Op,
    position: isize,
}

impl Use {
    pub(super) fn new(op: Op, position: usize) -> Self {
        assert!(position < op.operand_count());
        let position = position as isize;
        Self { op, position }
    }

    /// Its place among all the operands of its op, such as the arguments of a call.
    pub(crate) fn position(self) -> usize {
        self.position as usize
    }

    pub(crate) fn value(self) -> Value {
        Value(ffi!(mlirOperationGetOperand(self.op.0, self.position)))
    }

    pub(crate) fn set(self, value: Value) {
        ffi!(mlirOperationSetOperand(self.op.0, self.position, value.0));
    }
}

impl Value {
    pub(crate) fn ty(self) -> Type {
        Type(ffi!(mlirValueGetType(self.0)))
    }

    /// Whether it is an `!hpf.array`.
    pub(crate) fn is_mapped(self) -> bool {
        self.ty().as_mapped().is_some()
    }

    /// The op whose result this is.
    pub(crate) fn def(self) -> Option<Op> {
        ffi!(mlirValueIsAOpResult(self.0)).then(|| Op(ffi!(mlirOpResultGetOwner(self.0))))
    }

    /// The block that defines this value.
    pub(crate) fn block(self) -> Block {
        match self.def() {
            Some(op) => op.block(),
            None => Block(ffi!(mlirBlockArgumentGetOwner(self.0))),
        }
    }

    /// Whether `op` or something in its regions defines this value.
    pub(crate) fn is_defined_in(self, op: impl Into<Op>) -> bool {
        op.into()
            .contains(self.def().unwrap_or_else(|| self.block().parent()))
    }

    /// Whether `op` may use this value.
    pub(crate) fn dominates(self, op: impl Into<Op>) -> bool {
        ffi!(shim::ccoptValueDominates(self.0, op.into().0))
    }

    /// The value of an integer `arith.constant`.
    pub(crate) fn constant(self) -> Option<i64> {
        self.def_as::<arith::Constant>()?.value().as_integer()
    }

    pub(crate) fn uses(self) -> Vec<Use> {
        let mut uses = Vec::new();
        let mut next = ffi!(mlirValueGetFirstUse(self.0));
        while !next.ptr.is_null() {
            let position = ffi!(mlirOpOperandGetOperandNumber(next)) as usize;
            uses.push(Use::new(Op(ffi!(mlirOpOperandGetOwner(next))), position));
            next = ffi!(mlirOpOperandGetNextUse(next));
        }
        uses
    }

    /// One op for each use.
    pub(crate) fn users(self) -> List<Op> {
        self.uses().into_iter().map(|operand| operand.op).collect()
    }

    pub(crate) fn is_used(self) -> bool {
        !ffi!(mlirValueGetFirstUse(self.0)).ptr.is_null()
    }

    /// Makes every user use `other`.
    pub(crate) fn replace_with(self, other: Value) {
        if self != other {
            ffi!(mlirValueReplaceAllUsesOfWith(self.0, other.0));
        }
    }

    /// Makes the users inside `scope` use `other`.
    pub(crate) fn replace_in(self, scope: Op, other: Value) {
        let inside = self.uses().into_iter().filter(|at| scope.contains(at.op));
        inside.for_each(|at| at.set(other));
    }
}
