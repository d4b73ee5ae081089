//! Ops, blocks and regions.

use super::{
    Attr, Diagnostic, Is, List, Location, Type, Use, Value, builtin, ffi, fir, func, handle, hlfir,
    name, printed_by, shim, string_ref,
};
use mlir_sys::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;

handle!(Op, MlirOperation);
printed_by!(Op, mlirOperationPrint);
handle!(Block, MlirBlock);
handle!(Region, MlirRegion);

thread_local! {
    /// The op that each name stood for when it was last looked up.
    static SYMBOLS: RefCell<HashMap<&'static str, Op>> = RefCell::default();
}

impl Op {
    /// The name in the IR's text, for messages. [`Op::code`] tells ops apart.
    pub(crate) fn name(self) -> &'static str {
        name(ffi!(mlirIdentifierStr(mlirOperationGetName(self.0))))
    }

    /// The name without its dialect.
    pub(crate) fn mnemonic(self) -> &'static str {
        self.name().split_once('.').unwrap_or_default().1
    }

    pub(crate) fn location(self) -> Location {
        Location(ffi!(mlirOperationGetLocation(self.0)))
    }

    pub(crate) fn error(self, message: impl Into<String>) -> Diagnostic {
        self.location().error(message)
    }

    pub(super) fn operand_count(self) -> usize {
        ffi!(mlirOperationGetNumOperands(self.0)) as usize
    }

    /// The op's use of each of its operands.
    pub(crate) fn operand_uses(self) -> impl Iterator<Item = Use> {
        (0..self.operand_count()).map(move |position| Use::new(self, position))
    }

    pub(crate) fn operands(self) -> Vec<Value> {
        self.operand_uses().map(Use::value).collect()
    }

    /// Replaces each operand with what `change` makes of it.
    pub(crate) fn map_operands(self, mut change: impl FnMut(Value) -> Value) {
        (self.operand_uses()).for_each(|operand| operand.set(change(operand.value())));
    }

    /// The first result.
    pub(crate) fn result(self) -> Value {
        assert!(ffi!(mlirOperationGetNumResults(self.0)) > 0);
        Value(ffi!(mlirOperationGetResult(self.0, 0)))
    }

    pub(crate) fn results(self) -> Vec<Value> {
        (0..ffi!(mlirOperationGetNumResults(self.0)))
            .map(|i| Value(ffi!(mlirOperationGetResult(self.0, i))))
            .collect()
    }

    pub(crate) fn result_types(self) -> Vec<Type> {
        self.results().into_iter().map(Value::ty).collect()
    }

    /// The ops that use any result, each once.
    pub(crate) fn result_users(self) -> indexmap::IndexSet<Op> {
        self.results().into_iter().flat_map(Value::users).collect()
    }

    pub(super) fn attr(self, name: &str) -> Option<Attr> {
        Attr::nullable(ffi!(mlirOperationGetAttributeByName(
            self.0,
            string_ref(name)
        )))
    }

    /// The attributes and marks, with their names.
    pub(super) fn attrs(self) -> Vec<(&'static str, Attr)> {
        let read = |i| {
            let named = ffi!(mlirOperationGetAttribute(self.0, i));
            (
                name(ffi!(mlirIdentifierStr(named.name))),
                Attr(named.attribute),
            )
        };
        (0..ffi!(mlirOperationGetNumAttributes(self.0)))
            .map(read)
            .collect()
    }

    /// Whether both ops have the same code, attributes and marks.
    pub(crate) fn is_like(self, other: Op) -> bool {
        self.name() == other.name() && self.attrs() == other.attrs()
    }

    /// The name of a function or a global.
    pub(crate) fn symbol_name(self) -> Option<&'static str> {
        self.get(func::Func::SYM_NAME)
    }

    /// The mangled name of the variable that the op declares or allocates.
    pub(crate) fn variable_name(self) -> Option<&'static str> {
        self.get(hlfir::Declare::UNIQ_NAME)
    }

    pub(super) fn set_attr(self, name: &str, value: Attr) {
        ffi!(mlirOperationSetAttributeByName(
            self.0,
            string_ref(name),
            value.0
        ));
    }

    pub(crate) fn regions(self) -> List<Region> {
        (0..ffi!(mlirOperationGetNumRegions(self.0)))
            .map(|i| Region(ffi!(mlirOperationGetRegion(self.0, i))))
            .collect()
    }

    /// The first region, of an op that has one.
    pub(crate) fn region(self) -> Region {
        self.regions()[0]
    }

    /// The blocks of all regions.
    pub(crate) fn blocks(self) -> List<Block> {
        self.regions().flat_map(Region::blocks).collect()
    }

    /// The first block of the first region that has one.
    pub(crate) fn body(self) -> Block {
        self.blocks()[0]
    }

    pub(crate) fn successors(self) -> Vec<Block> {
        (0..ffi!(mlirOperationGetNumSuccessors(self.0)))
            .map(|i| Block(ffi!(mlirOperationGetSuccessor(self.0, i))))
            .collect()
    }

    pub(crate) fn set_successor(self, position: usize, block: Block) {
        assert!(position < self.successors().len());
        ffi!(mlirOperationSetSuccessor(
            self.0,
            position as isize,
            block.0
        ));
    }

    /// The block that holds this op.
    pub(crate) fn block(self) -> Block {
        Block::nullable(ffi!(mlirOperationGetBlock(self.0))).expect("the op is in a block")
    }

    pub(crate) fn parent(self) -> Option<Op> {
        Op::nullable(ffi!(mlirOperationGetParentOperation(self.0)))
    }

    /// The ops around this one, innermost first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Op> {
        successors(self.parent(), |op| op.parent())
    }

    /// This op, and then its ancestors.
    pub(crate) fn outwards(self) -> impl Iterator<Item = Op> {
        successors(Some(self), |op| op.parent())
    }

    /// The ops that follow this one in its block.
    pub(crate) fn later(self) -> impl Iterator<Item = Op> {
        successors(self.next(), |op| op.next())
    }

    /// The ops before this one in its block, nearest first.
    pub(crate) fn earlier(self) -> impl Iterator<Item = Op> {
        successors(self.previous(), |op| op.previous())
    }

    /// The function or global that a call, an address or an entry of a type's table names.
    pub(crate) fn mentioned(self) -> Option<&'static str> {
        match self.view() {
            Is::FirCall(op) => op.callee(),
            Is::FuncCall(op) => Some(op.callee()),
            Is::FirAddressOf(op) => Some(op.symbol()),
            Is::FirDtEntry(op) => Some(op.proc()),
            Is::FuncConstant(op) => Some(op.value()),
            _ => None,
        }
    }

    /// The function around this op.
    pub(crate) fn function(self) -> Option<Op> {
        self.ancestors().find(|op| op.is(func::Func))
    }

    pub(crate) fn module(self) -> Op {
        self.ancestors().last().unwrap_or(self)
    }

    /// Whether this op, or one around it, was erased.
    pub(crate) fn is_erased(self) -> bool {
        !self.module().is(builtin::Module)
    }

    /// Whether `other` is this op or lies in its regions.
    pub(crate) fn contains(self, other: impl Into<Op>) -> bool {
        let other = other.into();
        other == self || other.ancestors().any(|op| op == self)
    }

    pub(crate) fn next(self) -> Option<Op> {
        Op::nullable(ffi!(mlirOperationGetNextInBlock(self.0)))
    }

    pub(crate) fn previous(self) -> Option<Op> {
        Op::nullable(ffi!(shim::ccoptOperationGetPrevious(self.0)))
    }

    /// Whether this op comes before `other`, which is in the same block.
    pub(crate) fn is_before(self, other: impl Into<Op>) -> bool {
        let other = other.into();
        assert!(self.block() == other.block());
        ffi!(mlirOperationIsBeforeInBlock(self.0, other.0))
    }

    /// This op and all in its regions, each before those that it holds.
    pub(crate) fn walk(self) -> List<Op> {
        unsafe extern "C" fn visit(
            op: MlirOperation,
            found: *mut std::ffi::c_void,
        ) -> MlirWalkResult {
            // SAFETY: `found` is the vector below, which nothing else uses during the walk.
            unsafe { &mut *found.cast::<Vec<Op>>() }.push(Op(op));
            MlirWalkResult_MlirWalkResultAdvance
        }
        let mut found = Vec::<Op>::new();
        ffi!(mlirOperationWalk(
            self.0,
            Some(visit),
            (&raw mut found).cast(),
            MlirWalkOrder_MlirWalkPreOrder
        ));
        found.into_iter().collect()
    }

    /// The function or global of that name in this module.
    pub(crate) fn lookup(self, symbol: &str) -> Option<Op> {
        let module = self.module();
        let is_it = |op: &Op| op.parent() == Some(module) && op.symbol_name() == Some(symbol);
        SYMBOLS.with_borrow_mut(|known| {
            known.get(symbol).copied().filter(is_it).or_else(|| {
                let found = successors(module.body().first(), |op| op.next()).find(is_it)?;
                known.insert(found.symbol_name()?, found);
                Some(found)
            })
        })
    }

    /// Must come before MLIR itself erases symbols, since that frees them.
    pub(super) fn forget_symbols() {
        SYMBOLS.take();
    }

    pub(crate) fn set_location(self, location: Location) {
        ffi!(mlirOperationSetLocation(self.0, location.0));
    }

    /// The functions of this module that have a body.
    pub(crate) fn functions(self) -> List<Op> {
        (self.module().body().ops()).only(|op| op.is(func::Func) && !op.blocks().is_empty())
    }

    /// The name of the procedure that a direct `fir.call` calls.
    pub(crate) fn callee(self) -> Option<&'static str> {
        self.cast::<fir::Call>()?.callee()
    }

    /// The procedure that a direct `fir.call` calls.
    pub(crate) fn called(self) -> Option<Op> {
        self.lookup(self.callee()?)
    }

    pub(crate) fn is_terminator(self) -> bool {
        ffi!(shim::ccoptOperationIsTerminator(self.0))
    }

    /// Whether the op and all in it leave memory alone.
    pub(crate) fn is_effect_free(self) -> bool {
        ffi!(shim::ccoptOperationIsMemoryEffectFree(self.0))
    }

    /// Whether the op is unused, and at most reads or allocates.
    pub(crate) fn is_dead(self) -> bool {
        ffi!(shim::ccoptOperationIsTriviallyDead(self.0))
    }

    /// Puts `ty` in place of the types of our dialects, wherever they occur in this op.
    pub(crate) fn replace_our_types(self, ty: Type) {
        ffi!(shim::ccoptReplaceOurTypes(self.0, ty.0));
    }

    /// Whether the op may read, and whether it may write, through `operand`.
    pub(crate) fn effects_on(self, operand: Value) -> (bool, bool) {
        let bits = ffi!(shim::ccoptOperandEffects(self.0, operand.0));
        (bits & 1 != 0, bits & 2 != 0)
    }

    /// Takes the op out of the program. Its results must lose their users before the pass ends.
    pub(crate) fn erase(self) {
        ffi!(shim::ccoptOperationRetire(self.0));
    }

    /// Makes the users of the results use `values`, and erases the op.
    pub(crate) fn replace_with(self, values: &[Value]) {
        for (result, &value) in self.results().into_iter().zip(values) {
            result.replace_with(value);
        }
        self.erase();
    }
}

impl Block {
    pub(crate) fn ops(self) -> List<Op> {
        successors(self.first(), |op| op.next()).collect()
    }

    pub(crate) fn first(self) -> Option<Op> {
        Op::nullable(ffi!(mlirBlockGetFirstOperation(self.0)))
    }

    pub(crate) fn terminator(self) -> Option<Op> {
        Op::nullable(ffi!(mlirBlockGetTerminator(self.0)))
    }

    /// What the block gives to the op around it.
    pub(crate) fn given(self) -> Vec<Value> {
        self.terminator().map(Op::operands).unwrap_or_default()
    }

    /// The blocks to which this one branches.
    pub(crate) fn successors(self) -> Vec<Block> {
        self.terminator().map(Op::successors).unwrap_or_default()
    }

    pub(crate) fn arguments(self) -> Vec<Value> {
        (0..ffi!(mlirBlockGetNumArguments(self.0)))
            .map(|i| Value(ffi!(mlirBlockGetArgument(self.0, i))))
            .collect()
    }

    /// The argument of a block that has one.
    pub(crate) fn argument(self) -> Value {
        self.arguments()[0]
    }

    /// The op whose region holds this block.
    pub(crate) fn parent(self) -> Op {
        Op::nullable(ffi!(mlirBlockGetParentOperation(self.0))).expect("the block is in an op")
    }

    pub(crate) fn region(self) -> Region {
        Region(ffi!(mlirBlockGetParentRegion(self.0)))
    }

    /// Moves the block to the end of `region`.
    pub(crate) fn move_to(self, region: Region) {
        ffi!(mlirBlockDetach(self.0));
        ffi!(mlirRegionAppendOwnedBlock(region.0, self.0));
    }

    /// Takes the block and its ops out of the program.
    pub(crate) fn erase(self) {
        self.ops().for_each(Op::erase);
        ffi!(mlirBlockDetach(self.0));
    }
}

impl Region {
    pub(crate) fn blocks(self) -> List<Block> {
        let first = Block::nullable(ffi!(mlirRegionGetFirstBlock(self.0)));
        successors(first, |block| {
            Block::nullable(ffi!(mlirBlockGetNextInRegion(block.0)))
        })
        .collect()
    }

    pub(crate) fn ops(self) -> List<Op> {
        self.blocks().flat_map(Block::ops).collect()
    }

    pub(crate) fn entry(self) -> Option<Block> {
        Block::nullable(ffi!(mlirRegionGetFirstBlock(self.0)))
    }

    /// Appends an empty block.
    pub(crate) fn add_block(self, arguments: &[Type]) -> Block {
        let locations = vec![Location::unknown(); arguments.len()];
        let block = ffi!(mlirBlockCreate(
            arguments.len() as isize,
            arguments.as_ptr().cast(),
            locations.as_ptr().cast()
        ));
        ffi!(mlirRegionAppendOwnedBlock(self.0, block));
        Block(block)
    }
}
