//! SSA values and their uses.

use super::{Block, Op, Type, ffi, handle, printed_by, shim};
use mlir_sys::*;

handle!(Value, MlirValue);
printed_by!(Value, mlirValuePrint);

impl Value {
    pub(crate) fn ty(self) -> Type {
        Type(ffi!(mlirValueGetType(self.0)))
    }

    /// The op whose result this is.
    pub(crate) fn def(self) -> Option<Op> {
        ffi!(mlirValueIsAOpResult(self.0)).then(|| Op(ffi!(mlirOpResultGetOwner(self.0))))
    }

    /// The op whose result this is, if it has that name.
    pub(crate) fn def_named(self, name: &str) -> Option<Op> {
        self.def().filter(|op| op.is(name))
    }

    /// The block that defines this value.
    pub(crate) fn block(self) -> Block {
        match self.def() {
            Some(op) => op.block(),
            None => Block(ffi!(mlirBlockArgumentGetOwner(self.0))),
        }
    }

    /// Whether `op` or something in its regions defines this value.
    pub(crate) fn is_defined_in(self, op: Op) -> bool {
        op.contains(self.def().unwrap_or_else(|| self.block().parent()))
    }

    /// Whether `op` may use this value.
    pub(crate) fn dominates(self, op: Op) -> bool {
        ffi!(shim::ccoptValueDominates(self.0, op.0))
    }

    /// The value of an integer `arith.constant`.
    pub(crate) fn constant(self) -> Option<i64> {
        self.def_named("arith.constant")?
            .attr("value")?
            .as_integer()
    }

    /// Each op that uses this value, with the operand's position.
    pub(crate) fn uses(self) -> Vec<(Op, usize)> {
        let mut uses = Vec::new();
        let mut next = ffi!(mlirValueGetFirstUse(self.0));
        while !next.ptr.is_null() {
            let position = ffi!(mlirOpOperandGetOperandNumber(next)) as usize;
            uses.push((Op(ffi!(mlirOpOperandGetOwner(next))), position));
            next = ffi!(mlirOpOperandGetNextUse(next));
        }
        uses
    }

    /// One op for each use.
    pub(crate) fn users(self) -> Vec<Op> {
        self.uses().into_iter().map(|(op, _)| op).collect()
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
        for (user, position) in self.uses() {
            if scope.contains(user) {
                user.set_operand(position, other);
            }
        }
    }
}
