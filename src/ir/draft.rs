//! An op that is being put together, by the names of its operands and attributes.

use super::key::{Codec, Key};
use super::view::{Arity, SEGMENTS, Single, Typed};
use super::{Attr, Builder, Code, Op, Type, Value, context::current, ffi, string_ref};
use mlir_sys::*;
use std::marker::PhantomData;

pub(crate) struct Draft<T> {
    builder: Builder,
    code: Code,
    /// The values of each operand in the op's definition.
    operands: Vec<Vec<Value>>,
    attributes: Vec<(&'static str, Attr)>,
    results: Vec<Type>,
    view: PhantomData<T>,
}

impl Builder {
    pub(crate) fn op<T: Single>(self) -> Draft<T> {
        self.member(T::CODE)
    }

    /// Starts one of the ops of a family.
    pub(crate) fn member<T: Typed>(self, code: Code) -> Draft<T> {
        Draft {
            builder: self,
            code,
            operands: vec![Vec::new(); code.layout().operands.len()],
            attributes: Vec::new(),
            results: Vec::new(),
            view: PhantomData,
        }
    }

    /// Starts an op with the operands, attributes and result types of another, and empty regions.
    pub(crate) fn like<T: Typed>(self, model: T) -> Draft<T> {
        let op: Op = model.into();
        let mut draft = self.member(op.code());
        for (at, values) in draft.operands.iter_mut().enumerate() {
            values.extend(op.many(Some(at)).iter().map(|operand| operand.value()));
        }
        draft.attributes = op.attrs();
        draft.results = op.result_types();
        draft
    }
}

impl<T: Typed> Draft<T> {
    pub(super) fn fill(mut self, names: &[&str], values: &[Value]) -> Self {
        match self.code.position(names) {
            Some(at) => self.operands[at] = values.to_vec(),
            None => assert!(values.is_empty(), "this op has no `{}`", names[0]),
        }
        self
    }

    /// Gives the op an attribute or a mark, or with `None` leaves it out.
    pub(crate) fn with<C: Codec>(self, key: Key<C>, value: Option<C::Written<'_>>) -> Self {
        self.attr(key.0, value.map(C::write))
    }

    pub(super) fn attr(mut self, name: &'static str, value: Option<Attr>) -> Self {
        self.attributes.retain(|(other, _)| *other != name);
        self.attributes.extend(value.map(|value| (name, value)));
        self
    }

    pub(crate) fn results(mut self, types: &[Type]) -> Self {
        self.results = types.to_vec();
        self
    }

    /// Builds the op with one result.
    pub(crate) fn result(self, ty: Type) -> Value {
        self.results(&[ty]).build().into().result()
    }

    pub(crate) fn build(mut self) -> T {
        let layout = self.code.layout();
        for ((name, arity), values) in layout.operands.iter().zip(&self.operands) {
            let is_missing = *arity == Arity::One && values.is_empty();
            assert!(!is_missing, "{} lacks its `{name}`", layout.name);
        }
        let operands = self.operands.concat();
        if layout.has_segments {
            let sizes: Vec<_> = self.operands.iter().map(Vec::len).collect();
            self = self.attr(SEGMENTS, Some(Attr::segments(&sizes)));
        }
        let named = |&(name, value): &(&str, Attr)| {
            let name = ffi!(mlirIdentifierGet(current(), string_ref(name)));
            ffi!(mlirNamedAttributeGet(name, value.0))
        };
        let attributes: Vec<_> = self.attributes.iter().map(named).collect();
        let regions = (0..layout.regions).map(|_| ffi!(mlirRegionCreate()));
        let (regions, results): (Vec<_>, _) = (regions.collect(), &self.results);
        let location = self.builder.location().0;
        let op = ffi!({
            let state = &mut mlirOperationStateGet(string_ref(layout.name), location);
            mlirOperationStateAddOperands(state, operands.len() as _, operands.as_ptr().cast());
            mlirOperationStateAddResults(state, results.len() as _, results.as_ptr().cast());
            mlirOperationStateAddAttributes(state, attributes.len() as _, attributes.as_ptr());
            mlirOperationStateAddOwnedRegions(state, regions.len() as _, regions.as_ptr());
            mlirOperationCreate(state)
        });
        T::of(self.builder.insert(Op(op))).expect("the op is of the family")
    }
}
