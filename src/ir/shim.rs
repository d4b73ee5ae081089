//! The functions of `dialects/Shim/`.

use mlir_sys::*;
use std::ffi::{c_char, c_int, c_uint};

/// Where to build: before `before` or, if that is null, at the end of `block`.
#[repr(C)]
pub(super) struct Place {
    pub block: MlirBlock,
    pub before: MlirOperation,
    pub location: MlirLocation,
}

/// `CcoptPass` in `Opt.cpp`.
#[repr(C)]
pub(super) struct Pass {
    pub name: MlirStringRef,
    pub summary: MlirStringRef,
    pub options: *const MlirStringRef,
    pub length: usize,
}

pub(super) type Runner =
    extern "C" fn(MlirStringRef, MlirOperation, *const MlirStringRef, usize) -> bool;

unsafe extern "C" {
    pub(super) fn ccoptLoadDialects(context: MlirContext);
    pub(super) fn ccoptOptMain(
        argc: c_int,
        argv: *const *const c_char,
        passes: *const Pass,
        count: usize,
        run: Runner,
        read: extern "C" fn(MlirStringRef) -> MlirStringRef,
    ) -> c_int;
    pub(super) fn ccoptParseModule(
        context: MlirContext,
        text: MlirStringRef,
        name: MlirStringRef,
    ) -> MlirOperation;

    pub(super) fn ccoptOperationRetire(op: MlirOperation);
    pub(super) fn ccoptOperationIsMemoryEffectFree(op: MlirOperation) -> bool;
    pub(super) fn ccoptOperationIsTerminator(op: MlirOperation) -> bool;
    pub(super) fn ccoptOperationIsTriviallyDead(op: MlirOperation) -> bool;
    pub(super) fn ccoptOperationGetPrevious(op: MlirOperation) -> MlirOperation;
    pub(super) fn ccoptOperandEffects(op: MlirOperation, operand: MlirValue) -> c_int;
    pub(super) fn ccoptValueDominates(value: MlirValue, op: MlirOperation) -> bool;

    pub(super) fn ccoptReplaceOurTypes(op: MlirOperation, ty: MlirType);
    pub(super) fn ccoptProcessorsType(context: MlirContext) -> MlirType;
    pub(super) fn ccoptMappingType(context: MlirContext) -> MlirType;
    pub(super) fn ccoptScdType(context: MlirContext) -> MlirType;
    pub(super) fn ccoptMappedType(rank: c_uint, element: MlirType) -> MlirType;
    pub(super) fn ccoptMappedTypeParts(ty: MlirType, rank: *mut c_uint) -> MlirType;

    pub(super) fn ccoptTypeForm(ty: MlirType) -> c_int;
    pub(super) fn ccoptTypePointee(ty: MlirType) -> MlirType;
    pub(super) fn ccoptTypeDirectPointee(ty: MlirType) -> MlirType;
    pub(super) fn ccoptTypeElement(ty: MlirType) -> MlirType;
    pub(super) fn ccoptTypeShape(ty: MlirType, extents: *mut i64) -> c_uint;
    pub(super) fn ccoptTypeBytes(ty: MlirType, module: MlirOperation) -> i64;
    pub(super) fn ccoptTypeHoldsAddresses(ty: MlirType) -> bool;
    pub(super) fn ccoptTypeTraits(ty: MlirType) -> c_uint;
    pub(super) fn ccoptRecordName(ty: MlirType) -> MlirStringRef;
    pub(super) fn ccoptRecordComponent(ty: MlirType, position: c_uint) -> MlirType;
    pub(super) fn ccoptCharacterLength(ty: MlirType) -> i64;
    pub(super) fn ccoptCharacterKind(ty: MlirType) -> c_uint;
    pub(super) fn ccoptReferenceType(ty: MlirType) -> MlirType;
    pub(super) fn ccoptHeapType(ty: MlirType) -> MlirType;
    pub(super) fn ccoptBoxType(ty: MlirType) -> MlirType;
    pub(super) fn ccoptShapeType(context: MlirContext, rank: c_uint) -> MlirType;
    pub(super) fn ccoptBoxCharType(context: MlirContext, kind: c_uint) -> MlirType;
    pub(super) fn ccoptLogicalType(context: MlirContext, kind: c_uint) -> MlirType;
    pub(super) fn ccoptCharacterType(context: MlirContext, kind: c_uint, length: i64) -> MlirType;
    pub(super) fn ccoptSequenceType(
        element: MlirType,
        extents: *const i64,
        rank: usize,
    ) -> MlirType;

    pub(super) fn ccoptVariableFlags(op: MlirOperation) -> c_uint;
    pub(super) fn ccoptVariableIsContiguous(variable: MlirValue) -> bool;
    pub(super) fn ccoptVariableMayBeAbsent(variable: MlirValue) -> bool;
    pub(super) fn ccoptBuildBounds(place: Place, value: MlirValue, out: *mut MlirValue);
    pub(super) fn ccoptBuildLength(place: Place, value: MlirValue) -> MlirValue;
    pub(super) fn ccoptBuildElementAt(
        place: Place,
        value: MlirValue,
        indices: *const MlirValue,
        rank: usize,
    ) -> MlirValue;
    pub(super) fn ccoptBuildAddress(place: Place, variable: MlirValue) -> MlirValue;
    pub(super) fn ccoptBuildBox(place: Place, variable: MlirValue) -> MlirValue;
    pub(super) fn ccoptBuildDeclare(
        place: Place,
        address: MlirValue,
        name: MlirStringRef,
        bounds: *const MlirValue,
        rank: usize,
        length: MlirValue,
    ) -> MlirValue;
    pub(super) fn ccoptBuildShapeShift(
        place: Place,
        pairs: *const MlirValue,
        length: usize,
    ) -> MlirValue;
    pub(super) fn ccoptBuildFatalError(place: Place, message: MlirStringRef);
    pub(super) fn ccoptBuildAssociate(place: Place, value: MlirValue) -> MlirOperation;
    pub(super) fn ccoptBuildAsExpression(place: Place, variable: MlirValue) -> MlirValue;
}
