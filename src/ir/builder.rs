//! Builds ops at a place: any op, and those of `arith` and FIR that passes use most.

use super::arith::{self, CmpFPredicate, CmpIPredicate};
use super::{Attr, Block, Code, Location, Op, Type, Typed, Value, complex, ffi, fir, shim};
use mlir_sys::*;

/// A place in a block, and the source location of what is built there.
#[derive(Clone, Copy)]
pub(crate) struct Builder {
    block: Block,
    before: Option<Op>,
    location: Location,
}

/// The signed predicates of `arith.cmpi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compare {
    Eq = CmpIPredicate::Eq as isize,
    Ne = CmpIPredicate::Ne as isize,
    Lt = CmpIPredicate::Slt as isize,
    Le = CmpIPredicate::Sle as isize,
    Gt = CmpIPredicate::Sgt as isize,
    Ge = CmpIPredicate::Sge as isize,
}

impl Compare {
    /// The predicate of a signed comparison.
    pub(crate) fn of(op: impl Into<Op>) -> Option<Self> {
        use Compare::*;
        let predicate = op.into().cast::<arith::Cmpi>()?.predicate() as isize;
        [Eq, Ne, Lt, Le, Gt, Ge]
            .into_iter()
            .find(|&case| case as isize == predicate)
    }
}

impl Builder {
    pub(crate) fn before(op: impl Into<Op>) -> Self {
        let op = op.into();
        Self {
            block: op.block(),
            before: Some(op),
            location: op.location(),
        }
    }

    pub(crate) fn after(op: impl Into<Op>) -> Self {
        let op = op.into();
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
        let function = parent.function().unwrap_or(parent);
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

    pub(super) fn insert(self, op: Op) -> Op {
        assert!(self.before.is_none_or(|next| next.block() == self.block));
        ffi!(mlirBlockInsertOwnedOperationBefore(
            self.block.0,
            self.place().before,
            op.0
        ));
        op
    }

    /// Moves an op here.
    pub(crate) fn take(self, op: impl Into<Op>) -> Op {
        let op = op.into();
        if self.before == Some(op) {
            return op;
        }
        ffi!(mlirOperationRemoveFromParent(op.0));
        self.insert(op)
    }

    /// Moves the ops of a block here, except its terminator.
    pub(crate) fn take_body(self, block: Block) {
        for op in block.ops().filter(|op| !op.is_terminator()) {
            self.take(op);
        }
    }

    /// Builds a deep copy of an op, with the same operands.
    pub(crate) fn copy<T: Typed>(self, op: T) -> T {
        let copy = self.insert(Op(ffi!(mlirOperationClone(op.into().0))));
        T::of(copy).expect("a copy has the type of its original")
    }

    pub(crate) fn integer(self, ty: Type, value: i64) -> Value {
        if ty.integer_bits() > Some(64) {
            return self.convert(self.integer(Type::integer(64), value), ty);
        }
        let value = Attr::integer(ty, value);
        self.op::<arith::Constant>().value(value).result(ty)
    }

    pub(crate) fn index(self, value: i64) -> Value {
        self.integer(Type::index(), value)
    }

    /// An op that does nothing but mark this place, until dead code is removed.
    pub(crate) fn anchor(self) -> Op {
        let draft = self.op::<fir::Undefined>().results(&[Type::index()]);
        *draft.build()
    }

    pub(crate) fn boolean(self, value: bool) -> Value {
        self.integer(Type::integer(1), value.into())
    }

    /// An op such as `arith.addi`, whose result has the type of its operands.
    pub(crate) fn binary(self, code: Code, left: Value, right: Value) -> Value {
        let draft = self.member::<arith::Binary>(code);
        draft.lhs(left).rhs(right).result(left.ty())
    }

    pub(crate) fn compare(self, predicate: Compare, left: Value, right: Value) -> Value {
        let predicate = Some(Attr::i64(predicate as i64));
        let draft = self.op::<arith::Cmpi>().lhs(left).rhs(right);
        (draft.attr(arith::Cmpi::PREDICATE.0, predicate)).result(Type::integer(1))
    }

    pub(crate) fn compare_reals(
        self,
        predicate: CmpFPredicate,
        left: Value,
        right: Value,
    ) -> Value {
        let draft = self.op::<arith::Cmpf>().predicate(predicate);
        draft.lhs(left).rhs(right).result(Type::integer(1))
    }

    /// Whether a position is negative, or not below an extent that is not negative.
    pub(crate) fn is_beyond(self, position: Value, extent: Value) -> Value {
        let draft = self.op::<arith::Cmpi>().predicate(CmpIPredicate::Uge);
        draft.lhs(position).rhs(extent).result(Type::integer(1))
    }

    pub(crate) fn select(self, condition: Value, then: Value, otherwise: Value) -> Value {
        let draft = self.op::<arith::Select>().condition(condition);
        (draft.true_value(then).false_value(otherwise)).result(then.ty())
    }

    pub(crate) fn convert(self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        self.op::<fir::Convert>().value(value).result(ty)
    }

    pub(crate) fn complex(self, real: Value, imaginary: Value) -> Value {
        let draft = self.op::<complex::Create>().real(real);
        draft.imaginary(imaginary).result(real.ty().complex())
    }

    pub(crate) fn shape(self, extents: &[Value]) -> Value {
        let draft = self.op::<fir::Shape>().extents(extents);
        draft.result(Type::shape(extents.len()))
    }

    /// A character constant of kind 1.
    pub(crate) fn literal(self, text: &str) -> Value {
        let length = text.len() as i64;
        let draft = self
            .op::<fir::StringLit>()
            .with(fir::StringLit::VALUE, Some(text));
        let draft = draft.attr("size", Some(Attr::i64(length)));
        draft.result(Type::character(1, Some(length)))
    }

    /// The value of that type whose bits are all 0.
    pub(crate) fn zero(self, ty: Type) -> Value {
        self.op::<fir::ZeroBits>().result(ty)
    }

    /// The address of a global or a procedure.
    pub(crate) fn address_of(self, symbol: &str, ty: Type) -> Value {
        self.op::<fir::AddressOf>().symbol(symbol).result(ty)
    }

    pub(crate) fn call(self, callee: &str, arguments: &[Value], results: &[Type]) -> fir::Call {
        let draft = self.op::<fir::Call>().callee(callee);
        draft.args(arguments).results(results).build()
    }

    pub(crate) fn load(self, address: Value) -> Value {
        let ty = address.ty().loaded().expect("a load needs a reference");
        self.op::<fir::Load>().memref(address).result(ty)
    }

    pub(crate) fn store(self, value: Value, address: Value) -> Op {
        *self.op::<fir::Store>().value(value).memref(address).build()
    }

    /// A stack variable of constant size, allocated once for each call of the function.
    pub(crate) fn local(self, ty: Type) -> Value {
        let draft = self.at_entry().op::<fir::Alloca>();
        draft.in_type(ty).result(ty.reference())
    }

    /// The address of an element of an array in memory, counting from 0.
    pub(crate) fn coordinate(self, array: Value, position: Value) -> Value {
        let draft = self.op::<fir::CoordinateOf>().base_type(array.ty());
        (draft.ref_(array).coor(&[position])).result(array.ty().element().reference())
    }

    /// A `fir.do_loop` with inclusive bounds. Returns it, its index, and the place of its body.
    pub(crate) fn do_loop(self, lower: Value, upper: Value, step: Value) -> (Op, Value, Builder) {
        let draft = self.op::<fir::DoLoop>().step(step);
        let op = draft.lower_bound(lower).upper_bound(upper).build();
        let body = op.region().add_block(&[Type::index()]);
        (*op, body.arguments()[0], self.ended(body))
    }

    /// A `fir.if` with no results and no else. Returns the place of its body.
    pub(crate) fn when(self, condition: Value) -> Builder {
        let op = self.op::<fir::If>().condition(condition).build();
        self.ended(op.then_region().add_block(&[]))
    }

    /// A `fir.if` with both branches. Returns it and their places; see [`Builder::give`].
    pub(crate) fn branch(self, condition: Value, results: &[Type]) -> (Op, Builder, Builder) {
        let draft = self.op::<fir::If>().condition(condition);
        let op = draft.results(results).build();
        let start = |side: super::Region| self.ended(side.add_block(&[]));
        (*op, start(op.then_region()), start(op.else_region()))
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
        let end = Self::at_end(block, self.location).op::<fir::Result>();
        Self::before(end.build())
    }

    /// Moves here all ops of a block that has no terminator.
    pub(crate) fn take_all(self, block: Block) {
        for op in block.ops() {
            self.take(op);
        }
    }

    /// A loop that runs what `body` builds until the value that it returns is false.
    pub(crate) fn repeat(self, body: impl FnOnce(Builder) -> Value) {
        let (one, flag) = (self.index(1), Type::integer(1));
        let draft = self.op::<fir::IterateWhile>().lower_bound(one).step(one);
        let draft = draft.upper_bound(self.index(i64::MAX - 1));
        let op = (draft.iterate_in(self.boolean(true)).results(&[flag])).build();
        let inside = self.ended(op.region().add_block(&[Type::index(), flag]));
        inside.give(&[body(inside)]);
    }

    /// The `fir.dummy_scope` of the function that this place is in, which is built if need be.
    pub(crate) fn dummy_scope(self) -> Value {
        let entry = self.at_entry();
        let mut ops = std::iter::successors(entry.before, |op| op.next());
        match ops.find(|op| op.is(fir::DummyScope)) {
            Some(scope) => scope.result(),
            None => entry.op::<fir::DummyScope>().result(Type::dummy_scope()),
        }
    }
}
