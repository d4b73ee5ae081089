//! The lists of affine expressions that hold bounds and subscripts.

use super::{Attr, Key, Op, Type, Value, context::current, ffi, key::Codec};
use mlir_sys::*;
use std::marker::PhantomData;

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
}

/// A list of subscripts or of ranges that an op of our dialects has.
#[derive(Clone, Copy)]
pub(crate) struct Expressions<C>(Op, Attr, PhantomData<C>);

impl Op {
    pub(super) fn expressions<C: Codec<Read = Attr>>(self, key: Key<C>) -> Expressions<C> {
        Expressions(self, self.required(key), PhantomData)
    }
}

impl<C> Expressions<C> {
    pub(crate) fn items(&self) -> Vec<Affine> {
        let map = ffi!(mlirAffineMapAttrGetValue(self.1.0));
        (0..ffi!(mlirAffineMapGetNumResults(map)))
            .map(|i| Affine::read(ffi!(mlirAffineMapGetResult(map, i))))
            .collect()
    }

    /// The values of the symbols, which are the op's only operands of type `index`.
    pub(crate) fn symbols(&self) -> Vec<Value> {
        let mut symbols = self.0.operands();
        symbols.retain(|operand| operand.ty() == Type::index());
        symbols
    }
}
