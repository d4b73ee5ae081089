//! Fortran variables and values, through flang's own HLFIR helpers.

use super::{
    Attr, Builder, Flag, Key, Op, Type, Use, Value, context::current, ffi, fir, func, hlfir, key,
    shim, string_ref,
};
use mlir_sys::{MlirValue, mlirArrayAttrGet, mlirArrayAttrGetElement, mlirBlockAddArgument};

/// One dimension of an array.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub lower: Value,
    pub length: Value,
}

const NO_VALUE: MlirValue = MlirValue {
    ptr: std::ptr::null(),
};

impl Op {
    /// Whether an `hlfir.declare` has that attribute.
    pub(crate) fn has_flag(self, flag: Flag) -> bool {
        ffi!(shim::ccoptVariableFlags(self.0)) & flag as u32 != 0
    }

    /// Gives a function one more argument, in the place of its result.
    pub(crate) fn trade_result(self, ty: Type) -> Value {
        let entry = self.body();
        let argument = Value(ffi!(mlirBlockAddArgument(entry.0, ty.0, self.location().0)));
        let inputs = Vec::from_iter(entry.arguments().into_iter().map(Value::ty));
        self.set(func::Func::FUNCTION_TYPE, Type::function(&inputs, &[]));
        if let Some(old) = self.attr("arg_attrs") {
            let own = |at| ffi!(mlirArrayAttrGetElement(old.0, at));
            let all = (0..inputs.len() as isize - 1)
                .map(own)
                .chain([Attr::parse("{}").0]);
            let all = Vec::from_iter(all);
            let all = ffi!(mlirArrayAttrGet(
                current(),
                all.len() as isize,
                all.as_ptr()
            ));
            self.set_attr("arg_attrs", Attr(all));
        }
        argument
    }

    /// The first index, the limit and the step of a counted loop.
    pub(crate) fn loop_bounds(self) -> [Value; 3] {
        self.loop_uses().map(Use::value)
    }

    pub(crate) fn loop_uses(self) -> [Use; 3] {
        let each = self.to::<fir::Loop>();
        [
            each.lower_bound_use(),
            each.upper_bound_use(),
            each.step_use(),
        ]
    }

    pub(crate) fn loop_index(self) -> Value {
        self.body().arguments()[0]
    }

    /// The first arguments of a direct call, to be named by a pattern.
    pub(crate) fn arguments<const N: usize>(self) -> [Value; N] {
        self.argument_uses().map(Use::value)
    }

    pub(crate) fn argument_uses<const N: usize>(self) -> [Use; N] {
        let all = self.to::<fir::Call>().args_use();
        std::array::from_fn(|position| all[position])
    }

    /// Whether a call, or a procedure, is declared PURE.
    pub(crate) fn is_pure(self) -> bool {
        let flags = (self.get(fir::Call::PROCEDURE_ATTRS)).or(self.get(fir::PROC_ATTRS));
        flags.is_some_and(|flags| flags.to_string().contains("pure"))
    }
}

impl fir::DoLoop {
    /// Has LLVM neither vectorise nor unroll the loop.
    pub(crate) fn keep_small(self) {
        let annotation =
            "#llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>";
        self.set_loop_annotation(Attr::parse(annotation));
    }
}

impl hlfir::Declare {
    /// The variable without the lower bounds that its first result has.
    pub(crate) fn original_base(self) -> Value {
        self.results()[1]
    }
}

impl hlfir::Associate {
    pub(crate) fn original_base(self) -> Value {
        self.results()[1]
    }
}

impl hlfir::CopyIn {
    pub(crate) fn was_copied(self) -> Value {
        self.results()[1]
    }
}

impl fir::BoxDims {
    pub(crate) fn extent(self) -> Value {
        self.results()[1]
    }

    pub(crate) fn byte_stride(self) -> Value {
        self.results()[2]
    }
}

impl fir::StringLit {
    /// FIROps.td leaves this attribute to its C++.
    pub(crate) const VALUE: Key<key::Text> = Key::new("value");
}

impl hlfir::Designate {
    /// Whether it picks a component, a complex part or a substring.
    pub(crate) fn picks_part(self) -> bool {
        self.component().is_some() || self.complex_part().is_some() || !self.substring().is_empty()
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
        let bounds = Vec::from_iter(lowers.chain(extents.iter().map(|extent| extent.length.0)));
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
        let draft = self.op::<hlfir::EndAssociate>();
        draft.var(results[1]).must_free(results[2]).build();
    }

    /// The length, if the entity is of a character type.
    pub(crate) fn any_length(self, entity: Value) -> Option<Value> {
        entity.ty().element().as_character()?;
        Some(self.length(entity))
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
        *self.op::<hlfir::Assign>().rhs(value).lhs(variable).build()
    }
}
