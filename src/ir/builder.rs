//! Builds ops at a place: any op, and those of `arith` and FIR that passes use most.

use super::{Attr, Block, Location, Op, Type, Value, context::current, ffi, shim, string_ref};
use mlir_sys::*;

/// A place in a block, and the source location of what is built there.
#[derive(Clone, Copy)]
pub(crate) struct Builder {
    block: Block,
    before: Option<Op>,
    location: Location,
}

/// An op that is being put together.
pub(crate) struct Draft {
    builder: Builder,
    state: MlirOperationState,
}

/// The predicates of `arith.cmpi`, signed, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Compare {
    /// The predicate of a signed `arith.cmpi`.
    pub(crate) fn of(op: Op) -> Option<Self> {
        use Compare::*;
        let predicate = op.integer("predicate").filter(|_| op.is("arith.cmpi"))?;
        [Eq, Ne, Lt, Le, Gt, Ge].get(predicate as usize).copied()
    }
}

impl Draft {
    pub(crate) fn operands(mut self, values: &[Value]) -> Self {
        let length = values.len() as isize;
        ffi!(mlirOperationStateAddOperands(
            &mut self.state,
            length,
            values.as_ptr().cast()
        ));
        self
    }

    /// Adds several lists of operands, with their `operandSegmentSizes`.
    pub(crate) fn segments(self, lists: &[&[Value]]) -> Self {
        let sizes: Vec<_> = lists.iter().map(|list| list.len()).collect();
        self.operands(&lists.concat())
            .attr("operandSegmentSizes", Attr::segments(&sizes))
    }

    pub(crate) fn results(mut self, types: &[Type]) -> Self {
        let length = types.len() as isize;
        ffi!(mlirOperationStateAddResults(
            &mut self.state,
            length,
            types.as_ptr().cast()
        ));
        self
    }

    pub(crate) fn attr(mut self, name: &str, value: Attr) -> Self {
        let name = ffi!(mlirIdentifierGet(current(), string_ref(name)));
        let named = ffi!(mlirNamedAttributeGet(name, value.0));
        ffi!(mlirOperationStateAddAttributes(&mut self.state, 1, &named));
        self
    }

    /// Adds a unit attribute if `set`.
    pub(crate) fn flag(self, name: &str, set: bool) -> Self {
        if set {
            self.attr(name, Attr::unit())
        } else {
            self
        }
    }

    /// Adds empty regions.
    pub(crate) fn regions(mut self, count: usize) -> Self {
        for _ in 0..count {
            let region = ffi!(mlirRegionCreate());
            ffi!(mlirOperationStateAddOwnedRegions(
                &mut self.state,
                1,
                &region
            ));
        }
        self
    }

    pub(crate) fn build(mut self) -> Op {
        self.builder
            .insert(Op(ffi!(mlirOperationCreate(&mut self.state))))
    }

    /// Builds the op with one result.
    pub(crate) fn value(self, ty: Type) -> Value {
        self.results(&[ty]).build().result()
    }
}

impl Builder {
    pub(crate) fn before(op: Op) -> Self {
        Self {
            block: op.block(),
            before: Some(op),
            location: op.location(),
        }
    }

    pub(crate) fn after(op: Op) -> Self {
        Self {
            before: op.next(),
            ..Self::before(op)
        }
    }

    pub(crate) fn at_start(block: Block, location: Location) -> Self {
        Self {
            block,
            before: block.first(),
            location,
        }
    }

    /// Builds before the block's terminator, if it has one.
    pub(crate) fn at_end(block: Block, location: Location) -> Self {
        Self {
            block,
            before: block.terminator(),
            location,
        }
    }

    /// Builds at the start of the function that this place is in.
    pub(crate) fn at_entry(self) -> Self {
        let parent = self.block.parent();
        let function = parent.enclosing("func.func").unwrap_or(parent);
        Self::at_start(function.body(), self.location)
    }

    pub(crate) fn located(self, location: Location) -> Self {
        Self { location, ..self }
    }

    pub(crate) fn location(self) -> Location {
        self.location
    }

    pub(crate) fn block(self) -> Block {
        self.block
    }

    pub(crate) fn module(self) -> Op {
        self.block.parent().module()
    }

    pub(super) fn place(self) -> shim::Place {
        let null = MlirOperation {
            ptr: std::ptr::null_mut(),
        };
        shim::Place {
            block: self.block.0,
            before: self.before.map_or(null, |op| op.0),
            location: self.location.0,
        }
    }

    fn insert(self, op: Op) -> Op {
        assert!(self.before.is_none_or(|next| next.block() == self.block));
        ffi!(mlirBlockInsertOwnedOperationBefore(
            self.block.0,
            self.place().before,
            op.0
        ));
        op
    }

    /// Moves an op here.
    pub(crate) fn take(self, op: Op) -> Op {
        if self.before == Some(op) {
            return op;
        }
        ffi!(mlirOperationRemoveFromParent(op.0));
        self.insert(op)
    }

    /// Moves the ops of a block here, except its terminator.
    pub(crate) fn take_body(self, block: Block) {
        for op in block.ops().into_iter().filter(|op| !op.is_terminator()) {
            self.take(op);
        }
    }

    /// Builds a deep copy of an op, with the same operands.
    pub(crate) fn copy(self, op: Op) -> Op {
        self.insert(Op(ffi!(mlirOperationClone(op.0))))
    }

    pub(crate) fn op(self, name: &'static str) -> Draft {
        Draft {
            builder: self,
            state: ffi!(mlirOperationStateGet(string_ref(name), self.location.0)),
        }
    }

    pub(crate) fn integer(self, ty: Type, value: i64) -> Value {
        if ty.integer_bits() > Some(64) {
            return self.convert(self.integer(Type::integer(64), value), ty);
        }
        let value = Attr::integer(ty, value);
        self.op("arith.constant").attr("value", value).value(ty)
    }

    pub(crate) fn index(self, value: i64) -> Value {
        self.integer(Type::index(), value)
    }

    /// An op that does nothing but mark this place, until dead code is removed.
    pub(crate) fn anchor(self) -> Op {
        let draft = self.op("fir.undefined").results(&[Type::index()]);
        draft.build()
    }

    pub(crate) fn boolean(self, value: bool) -> Value {
        self.integer(Type::integer(1), value.into())
    }

    /// An op such as `arith.addi`, whose result has the type of its operands.
    pub(crate) fn binary(self, name: &'static str, left: Value, right: Value) -> Value {
        self.op(name).operands(&[left, right]).value(left.ty())
    }

    pub(crate) fn compare(self, predicate: Compare, left: Value, right: Value) -> Value {
        self.op("arith.cmpi")
            .attr("predicate", Attr::i64(predicate as i64))
            .operands(&[left, right])
            .value(Type::integer(1))
    }

    /// Whether a position is negative, or not below an extent that is not negative.
    pub(crate) fn is_beyond(self, position: Value, extent: Value) -> Value {
        const UNSIGNED_GE: i64 = 9;
        self.op("arith.cmpi")
            .attr("predicate", Attr::i64(UNSIGNED_GE))
            .operands(&[position, extent])
            .value(Type::integer(1))
    }

    pub(crate) fn select(self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op("arith.select")
            .operands(&[condition, then, otherwise])
            .value(then.ty())
    }

    pub(crate) fn convert(self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        self.op("fir.convert").operands(&[value]).value(ty)
    }

    pub(crate) fn load(self, address: Value) -> Value {
        let ty = address.ty().loaded().expect("a load needs a reference");
        self.op("fir.load").operands(&[address]).value(ty)
    }

    pub(crate) fn store(self, value: Value, address: Value) -> Op {
        self.op("fir.store").operands(&[value, address]).build()
    }

    /// A stack variable of constant size, allocated once for each call of the function.
    pub(crate) fn local(self, ty: Type) -> Value {
        self.at_entry()
            .op("fir.alloca")
            .attr("in_type", Attr::of_type(ty))
            .segments(&[&[], &[]])
            .value(ty.reference())
    }

    /// The address of an element of an array in memory, counting from 0.
    pub(crate) fn coordinate(self, array: Value, position: Value) -> Value {
        let base = array.ty();
        self.op("fir.coordinate_of")
            .operands(&[array, position])
            .attr("baseType", Attr::of_type(base))
            .value(base.element().reference())
    }

    /// A `fir.do_loop` with inclusive bounds. Returns it, its index, and the place of its body.
    pub(crate) fn do_loop(self, lower: Value, upper: Value, step: Value) -> (Op, Value, Builder) {
        let op = self
            .op("fir.do_loop")
            .segments(&[&[lower], &[upper], &[step], &[], &[]])
            .regions(1)
            .build();
        let body = op.regions()[0].add_block(&[Type::index()]);
        (op, body.arguments()[0], self.ended(body))
    }

    /// A `fir.if` with no results and no else. Returns the place of its body.
    pub(crate) fn when(self, condition: Value) -> Builder {
        let op = self.op("fir.if").operands(&[condition]).regions(2).build();
        self.ended(op.regions()[0].add_block(&[]))
    }

    /// A `fir.if` with both branches. Returns it and their places; see [`Builder::give`].
    pub(crate) fn branch(self, condition: Value, results: &[Type]) -> (Op, Builder, Builder) {
        let draft = self.op("fir.if").operands(&[condition]).regions(2);
        let op = draft.results(results).build();
        let [then, otherwise] = [0, 1].map(|side| self.ended(op.regions()[side].add_block(&[])));
        (op, then, otherwise)
    }

    /// Sets what this block gives to the op around it.
    pub(crate) fn give(self, values: &[Value]) {
        let end = self.block.terminator().expect("the block has an end");
        let length = values.len() as isize;
        ffi!(mlirOperationSetOperands(
            end.0,
            length,
            values.as_ptr().cast()
        ));
    }

    fn ended(self, block: Block) -> Builder {
        let end = Self::at_end(block, self.location).op("fir.result").build();
        Self::before(end)
    }
}

impl Builder {
    /// Moves here all ops of a block that has no terminator.
    pub(crate) fn take_all(self, block: Block) {
        for op in block.ops() {
            self.take(op);
        }
    }

    /// A loop that runs what `body` builds until the value that it returns is false.
    pub(crate) fn repeat(self, body: impl FnOnce(Builder) -> Value) {
        let (one, flag) = (self.index(1), Type::integer(1));
        let op = (self.op("fir.iterate_while"))
            .operands(&[one, self.index(i64::MAX - 1), one, self.boolean(true)])
            .results(&[flag])
            .regions(1)
            .build();
        let inside = self.ended(op.regions()[0].add_block(&[Type::index(), flag]));
        inside.give(&[body(inside)]);
    }

    /// The `fir.dummy_scope` of the function that this place is in, which is built if need be.
    pub(crate) fn dummy_scope(self) -> Value {
        let entry = self.at_entry();
        let mut ops = std::iter::successors(entry.before, |op| op.next());
        let Some(scope) = ops.find(|op| op.is("fir.dummy_scope")) else {
            return entry.op("fir.dummy_scope").value(Type::dummy_scope());
        };
        scope.result()
    }
}
