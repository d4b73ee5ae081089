//! Builtin types, FIR's, and ours.

use super::{Form, Op, Trait, context::current, ffi, handle, printed_by, shim};
use mlir_sys::*;

handle!(Type, MlirType);
printed_by!(Type, mlirTypePrint);

impl Type {
    pub(crate) fn index() -> Self {
        Self(ffi!(mlirIndexTypeGet(current())))
    }

    pub(crate) fn integer(bits: u32) -> Self {
        Self(ffi!(mlirIntegerTypeGet(current(), bits)))
    }

    pub(crate) fn double() -> Self {
        Self(ffi!(mlirF64TypeGet(current())))
    }

    /// The complex type whose parts have this one.
    pub(crate) fn complex(self) -> Self {
        Self(ffi!(mlirComplexTypeGet(self.0)))
    }

    pub(crate) fn logical(kind: u32) -> Self {
        Self(ffi!(shim::ccoptLogicalType(current(), kind)))
    }

    pub(crate) fn character(kind: u32, length: Option<i64>) -> Self {
        Self(ffi!(shim::ccoptCharacterType(
            current(),
            kind,
            length.unwrap_or(-1)
        )))
    }

    /// `!fir.boxchar`
    pub(crate) fn boxed_character(kind: u32) -> Self {
        Self(ffi!(shim::ccoptBoxCharType(current(), kind)))
    }

    pub(crate) fn shape(rank: usize) -> Self {
        Self(ffi!(shim::ccoptShapeType(current(), rank as u32)))
    }

    pub(crate) fn function(inputs: &[Type], results: &[Type]) -> Self {
        Self(ffi!(mlirFunctionTypeGet(
            current(),
            inputs.len() as isize,
            inputs.as_ptr().cast(),
            results.len() as isize,
            results.as_ptr().cast()
        )))
    }

    /// The argument types of a function type.
    pub(crate) fn inputs(self) -> Vec<Type> {
        assert!(ffi!(mlirTypeIsAFunction(self.0)));
        (0..ffi!(mlirFunctionTypeGetNumInputs(self.0)))
            .map(|i| Self(ffi!(mlirFunctionTypeGetInput(self.0, i))))
            .collect()
    }

    pub(crate) fn dummy_scope() -> Self {
        Self(ffi!(mlirTypeParseGet(
            current(),
            super::string_ref("!fir.dscope")
        )))
    }

    /// The address of the runtime's description of a derived type, or of any.
    pub(crate) fn description(of: Option<Type>) -> Self {
        let none = || ffi!(mlirNoneTypeGet(current()));
        Self(ffi!(shim::ccoptDescriptionType(
            of.map_or_else(none, |ty| ty.0)
        )))
    }

    /// `!llvm.ptr`
    pub(crate) fn raw_pointer() -> Self {
        Self(ffi!(mlirLLVMPointerTypeGet(current(), 0)))
    }

    pub(crate) fn processors() -> Self {
        Self(ffi!(shim::ccoptProcessorsType(current())))
    }

    pub(crate) fn mapping() -> Self {
        Self(ffi!(shim::ccoptMappingType(current())))
    }

    pub(crate) fn scd() -> Self {
        Self(ffi!(shim::ccoptScdType(current())))
    }

    /// `!hpf.array<rank x self>`
    pub(crate) fn mapped(self, rank: usize) -> Self {
        Self(ffi!(shim::ccoptMappedType(rank as u32, self.0)))
    }

    /// The rank and element type of an `!hpf.array`.
    pub(crate) fn as_mapped(self) -> Option<(usize, Type)> {
        let mut rank = 0;
        let element = Self::nullable(ffi!(shim::ccoptMappedTypeParts(self.0, &mut rank)))?;
        Some((rank as usize, element))
    }

    pub(crate) fn reference(self) -> Self {
        Self(ffi!(shim::ccoptReferenceType(self.0)))
    }

    pub(crate) fn heap(self) -> Self {
        Self(ffi!(shim::ccoptHeapType(self.0)))
    }

    pub(crate) fn boxed(self) -> Self {
        Self(ffi!(shim::ccoptBoxType(self.0)))
    }

    /// `!fir.array<… x self>`
    pub(crate) fn sequence(self, extents: &[Option<i64>]) -> Self {
        let extents: Vec<_> = extents.iter().map(|extent| extent.unwrap_or(-1)).collect();
        Self(ffi!(shim::ccoptSequenceType(
            self.0,
            extents.as_ptr(),
            extents.len()
        )))
    }

    pub(crate) fn form(self) -> Form {
        ffi!(shim::ccoptTypeForm(self.0))
    }

    /// Whether a value of this type denotes memory.
    pub(crate) fn is_address(self) -> bool {
        use Form::*;
        matches!(self.form(), Reference | Heap | Pointer | Box | BoxChar)
    }

    /// The width of an integer or index type.
    pub(crate) fn integer_bits(self) -> Option<u32> {
        if ffi!(mlirTypeIsAIndex(self.0)) {
            return Some(64);
        }
        ffi!(mlirTypeIsAInteger(self.0)).then(|| ffi!(mlirIntegerTypeGetWidth(self.0)))
    }

    pub(crate) fn is_tuple(self) -> bool {
        ffi!(mlirTypeIsATuple(self.0))
    }

    /// The width of a floating-point type.
    pub(crate) fn real_bits(self) -> Option<u32> {
        ffi!(mlirTypeIsAFloat(self.0)).then(|| ffi!(mlirFloatTypeGetWidth(self.0)))
    }

    pub(crate) fn is_bfloat(self) -> bool {
        ffi!(mlirTypeIsABF16(self.0))
    }

    /// The type of the parts of a complex type.
    pub(crate) fn complex_part(self) -> Option<Type> {
        ffi!(mlirTypeIsAComplex(self.0)).then(|| Self(ffi!(mlirComplexTypeGetElementType(self.0))))
    }

    /// Whether values of this type are numbers or logicals, which live in registers.
    pub(crate) fn is_trivial(self) -> bool {
        self.integer_bits().is_some()
            || self.real_bits().is_some()
            || self.complex_part().is_some()
            || self.form() == Form::Logical
    }

    /// What a reference or a box refers to.
    pub(crate) fn pointee(self) -> Option<Type> {
        Self::nullable(ffi!(shim::ccoptTypePointee(self.0)))
    }

    /// What loading through a reference gives.
    pub(crate) fn loaded(self) -> Option<Type> {
        Self::nullable(ffi!(shim::ccoptTypeDirectPointee(self.0)))
    }

    /// The scalar type of a Fortran variable or value.
    pub(crate) fn element(self) -> Type {
        Self(ffi!(shim::ccoptTypeElement(self.0)))
    }

    /// The extents of a Fortran variable or value, where they are constants. A scalar has none.
    pub(crate) fn extents(self) -> Vec<Option<i64>> {
        let mut extents = [0; 32];
        let rank = ffi!(shim::ccoptTypeShape(self.0, extents.as_mut_ptr())) as usize;
        extents[..rank].iter().copied().map(known).collect()
    }

    pub(crate) fn rank(self) -> usize {
        self.extents().len()
    }

    /// The size in an array, under the data layout of `module`, if it is a constant.
    pub(crate) fn bytes(self, module: Op) -> Option<i64> {
        known(ffi!(shim::ccoptTypeBytes(self.0, module.0)))
    }

    /// Whether this is a derived type with pointer or allocatable components.
    pub(crate) fn holds_addresses(self) -> bool {
        ffi!(shim::ccoptTypeHoldsAddresses(self.0))
    }

    pub(crate) fn has(self, property: Trait) -> bool {
        ffi!(shim::ccoptTypeTraits(self.0)) >> property as u32 & 1 != 0
    }

    /// Whether this is the address of the descriptor of an allocatable or a pointer.
    pub(crate) fn is_descriptor(self) -> bool {
        self.loaded().is_some_and(|ty| ty.form() == Form::Box)
    }

    /// The mangled name of a derived type.
    pub(crate) fn record_name(self) -> Option<&'static str> {
        (self.form() == Form::Record).then(|| super::name(ffi!(shim::ccoptRecordName(self.0))))
    }

    /// The names and the types of a derived type's components.
    pub(crate) fn components(self) -> Vec<(&'static str, Type)> {
        let component = |at| {
            let ty = Self::nullable(ffi!(shim::ccoptRecordComponent(self.0, at)))?;
            Some((
                super::name(ffi!(shim::ccoptRecordComponentName(self.0, at))),
                ty,
            ))
        };
        (0..).map_while(component).collect()
    }

    /// The type of this entity, and those of its components at any depth.
    pub(crate) fn with_components(self) -> indexmap::IndexSet<Type> {
        let (mut found, mut next) = (indexmap::IndexSet::from([self]), 0);
        while let Some(ty) = found.get_index(next).map(|ty| ty.element()) {
            let component = |at| Self::nullable(ffi!(shim::ccoptRecordComponent(ty.0, at)));
            if ty.form() == Form::Record {
                found.extend((0..).map_while(component));
            }
            next += 1;
        }
        found
    }

    /// The kind of a character type, and its length if that is a constant.
    pub(crate) fn as_character(self) -> Option<(u32, Option<i64>)> {
        (self.form() == Form::Character).then(|| {
            let length = known(ffi!(shim::ccoptCharacterLength(self.0)));
            (ffi!(shim::ccoptCharacterKind(self.0)), length)
        })
    }
}

fn known(size: i64) -> Option<i64> {
    (size >= 0).then_some(size)
}
