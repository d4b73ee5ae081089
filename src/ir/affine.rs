//! The lists of affine expressions that hold bounds and subscripts.

use super::{Attr, context::current, ffi};
use mlir_sys::*;

/// An affine expression. Products may have a symbol on one side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Affine {
    Constant(i64),
    Variable(usize),
    Symbol(usize),
    Add(Box<[Affine; 2]>),
    Multiply(Box<[Affine; 2]>),
    /// The remainder that is never negative.
    Modulo(Box<[Affine; 2]>),
    FloorDivide(Box<[Affine; 2]>),
    CeilDivide(Box<[Affine; 2]>),
}

/// Expressions over so many variables and symbols.
pub(crate) struct AffineList {
    pub variables: usize,
    pub symbols: usize,
    pub expressions: Vec<Affine>,
}

impl Affine {
    fn raw(&self) -> MlirAffineExpr {
        let (combine, sides): (unsafe extern "C" fn(_, _) -> _, _) = match self {
            Self::Constant(value) => return ffi!(mlirAffineConstantExprGet(current(), *value)),
            Self::Variable(at) => return ffi!(mlirAffineDimExprGet(current(), *at as isize)),
            Self::Symbol(at) => return ffi!(mlirAffineSymbolExprGet(current(), *at as isize)),
            Self::Add(sides) => (mlirAffineAddExprGet, sides),
            Self::Multiply(sides) => (mlirAffineMulExprGet, sides),
            Self::Modulo(sides) => (mlirAffineModExprGet, sides),
            Self::FloorDivide(sides) => (mlirAffineFloorDivExprGet, sides),
            Self::CeilDivide(sides) => (mlirAffineCeilDivExprGet, sides),
        };
        ffi!(combine(sides[0].raw(), sides[1].raw()))
    }

    fn read(raw: MlirAffineExpr) -> Self {
        if ffi!(mlirAffineExprIsAConstant(raw)) {
            return Self::Constant(ffi!(mlirAffineConstantExprGetValue(raw)));
        } else if ffi!(mlirAffineExprIsADim(raw)) {
            return Self::Variable(ffi!(mlirAffineDimExprGetPosition(raw)) as usize);
        } else if ffi!(mlirAffineExprIsASymbol(raw)) {
            return Self::Symbol(ffi!(mlirAffineSymbolExprGetPosition(raw)) as usize);
        }
        let sides = Box::new([
            Self::read(ffi!(mlirAffineBinaryOpExprGetLHS(raw))),
            Self::read(ffi!(mlirAffineBinaryOpExprGetRHS(raw))),
        ]);
        if ffi!(mlirAffineExprIsAAdd(raw)) {
            Self::Add(sides)
        } else if ffi!(mlirAffineExprIsAMul(raw)) {
            Self::Multiply(sides)
        } else if ffi!(mlirAffineExprIsAMod(raw)) {
            Self::Modulo(sides)
        } else if ffi!(mlirAffineExprIsAFloorDiv(raw)) {
            Self::FloorDivide(sides)
        } else {
            Self::CeilDivide(sides)
        }
    }
}

impl Attr {
    pub(crate) fn affine(list: &AffineList) -> Self {
        let mut results: Vec<_> = list.expressions.iter().map(Affine::raw).collect();
        Self(ffi!(mlirAffineMapAttrGet(mlirAffineMapGet(
            current(),
            list.variables as isize,
            list.symbols as isize,
            results.len() as isize,
            results.as_mut_ptr()
        ))))
    }

    pub(crate) fn as_affine(self) -> Option<Vec<Affine>> {
        ffi!(mlirAttributeIsAAffineMap(self.0)).then(|| {
            let map = ffi!(mlirAffineMapAttrGetValue(self.0));
            (0..ffi!(mlirAffineMapGetNumResults(map)))
                .map(|i| Affine::read(ffi!(mlirAffineMapGetResult(map, i))))
                .collect()
        })
    }
}
