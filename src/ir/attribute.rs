//! Builtin attributes, and those of our dialects that are tables of integers.

use super::{
    Table, Type, bytes, context::current, ffi, handle, name, printed_by, shim, string_ref,
};
use mlir_sys::*;

handle!(Attr, MlirAttribute);
printed_by!(Attr, mlirAttributePrint);

impl Attr {
    pub(crate) fn unit() -> Self {
        Self(ffi!(mlirUnitAttrGet(current())))
    }

    pub(crate) fn integer(ty: Type, value: i64) -> Self {
        Self(ffi!(mlirIntegerAttrGet(ty.0, value)))
    }

    pub(crate) fn i64(value: i64) -> Self {
        Self::integer(Type::integer(64), value)
    }

    pub(crate) fn real(ty: Type, value: f64) -> Self {
        Self(ffi!(mlirFloatAttrDoubleGet(current(), ty.0, value)))
    }

    pub(crate) fn string(text: &str) -> Self {
        Self(ffi!(mlirStringAttrGet(current(), string_ref(text))))
    }

    /// An attribute of any dialect, as the IR spells it.
    pub(crate) fn parse(text: &str) -> Self {
        Self(ffi!(mlirAttributeParseGet(current(), string_ref(text))))
    }

    pub(super) fn symbol(name: &str) -> Self {
        Self(ffi!(mlirFlatSymbolRefAttrGet(current(), string_ref(name))))
    }

    pub(super) fn of_type(ty: Type) -> Self {
        Self(ffi!(mlirTypeAttrGet(ty.0)))
    }

    /// `array<i64: …>`
    pub(super) fn i64s(values: &[i64]) -> Self {
        let length = values.len() as isize;
        Self(ffi!(mlirDenseI64ArrayGet(
            current(),
            length,
            values.as_ptr()
        )))
    }

    /// `dense<…> : tensor<Nxi64>`
    pub(crate) fn words(values: &[i64]) -> Self {
        let (length, none) = (values.len() as i64, ffi!(mlirAttributeGetNull()));
        let ty = ffi!(mlirRankedTensorTypeGet(
            1,
            &length,
            Type::integer(64).0,
            none
        ));
        Self(ffi!(mlirDenseElementsAttrInt64Get(
            ty,
            length as isize,
            values.as_ptr()
        )))
    }

    /// `array<i1: …>`
    pub(super) fn booleans(values: &[bool]) -> Self {
        let values: Vec<_> = values.iter().map(|&value| value.into()).collect();
        Self(ffi!(mlirDenseBoolArrayGet(
            current(),
            values.len() as isize,
            values.as_ptr()
        )))
    }

    /// The `operandSegmentSizes` of an op with several lists of operands.
    pub(super) fn segments(sizes: &[usize]) -> Self {
        let sizes: Vec<_> = sizes.iter().map(|&size| size as i32).collect();
        let length = sizes.len() as isize;
        Self(ffi!(mlirDenseI32ArrayGet(
            current(),
            length,
            sizes.as_ptr()
        )))
    }

    /// An integer of at most 64 bits. `true` is -1.
    pub(crate) fn as_integer(self) -> Option<i64> {
        if !ffi!(mlirAttributeIsAInteger(self.0)) {
            return None;
        }
        let bits = Type(ffi!(mlirAttributeGetType(self.0))).integer_bits()?;
        (bits <= 64).then(|| ffi!(mlirIntegerAttrGetValueInt(self.0)))
    }

    /// An element of a `dense<…>` of integers, in the order of memory.
    pub(crate) fn integer_at(self, position: i64) -> Option<i64> {
        ffi!(mlirAttributeIsADenseIntElements(self.0)).then_some(())?;
        let ty = Type(ffi!(mlirShapedTypeGetElementType(mlirAttributeGetType(
            self.0
        ))));
        let (raw, at) = (self.0, position as isize);
        (0..ffi!(mlirElementsAttrGetNumElements(raw)))
            .contains(&position)
            .then_some(())?;
        Some(match ty.integer_bits()? {
            8 => ffi!(mlirDenseElementsAttrGetInt8Value(raw, at)).into(),
            16 => ffi!(mlirDenseElementsAttrGetInt16Value(raw, at)).into(),
            32 => ffi!(mlirDenseElementsAttrGetInt32Value(raw, at)).into(),
            64 => ffi!(mlirDenseElementsAttrGetInt64Value(raw, at)),
            _ => return None,
        })
    }

    pub(crate) fn as_bytes(self) -> Option<&'static [u8]> {
        ffi!(mlirAttributeIsAString(self.0)).then(|| bytes(ffi!(mlirStringAttrGetValue(self.0))))
    }

    pub(super) fn as_str(self) -> Option<&'static str> {
        std::str::from_utf8(self.as_bytes()?).ok()
    }

    /// The name in a symbol reference.
    pub(super) fn as_symbol(self) -> Option<&'static str> {
        ffi!(mlirAttributeIsASymbolRef(self.0))
            .then(|| name(ffi!(mlirSymbolRefAttrGetLeafReference(self.0))))
    }

    pub(super) fn as_type(self) -> Option<Type> {
        ffi!(mlirAttributeIsAType(self.0)).then(|| Type(ffi!(mlirTypeAttrGetValue(self.0))))
    }

    /// A table of whole rows.
    pub(crate) fn table(table: Table, numbers: &[i64]) -> Self {
        let (first, length) = (numbers.as_ptr(), numbers.len());
        Self(ffi!(shim::ccoptTableGet(current(), table, first, length)))
    }

    pub(crate) fn as_table(self, table: Table) -> Option<&'static [i64]> {
        let (mut at, mut length) = (std::ptr::null(), 0);
        let found = ffi!(shim::ccoptTableNumbers(self.0, table, &mut at, &mut length));
        found.then(|| match length {
            0 => &[],
            _ => ffi!(std::slice::from_raw_parts(at, length)),
        })
    }

    /// A dense array of `i64`, `i32` or `i1`.
    pub(super) fn as_integers(self) -> Option<Vec<i64>> {
        let raw = self.0;
        let element: fn(MlirAttribute, isize) -> i64 = if ffi!(mlirAttributeIsADenseI64Array(raw)) {
            |raw, i| ffi!(mlirDenseI64ArrayGetElement(raw, i))
        } else if ffi!(mlirAttributeIsADenseI32Array(raw)) {
            |raw, i| ffi!(mlirDenseI32ArrayGetElement(raw, i)).into()
        } else if ffi!(mlirAttributeIsADenseBoolArray(raw)) {
            |raw, i| ffi!(mlirDenseBoolArrayGetElement(raw, i)).into()
        } else {
            return None;
        };
        let length = ffi!(mlirDenseArrayGetNumElements(raw));
        Some((0..length).map(|i| element(raw, i)).collect())
    }
}
