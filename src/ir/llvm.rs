//! LLVM's IR, behind handles like those of MLIR. inkwell has no view of constant expressions, and
//! its typed values get in the way of code that treats all instructions alike.
//!
//! A handle must not be used once its instruction is erased, or a pass has run.

use super::ffi;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
pub(crate) use inkwell::llvm_sys::{
    LLVMIntPredicate as IntegerTest, LLVMOpcode as Opcode, LLVMRealPredicate as RealTest,
};
use inkwell::llvm_sys::{LLVMLinkage, LLVMTypeKind};
use inkwell::module::Module;
use std::ffi::CString;

/// Any value: an instruction, a constant, a function or a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Item(LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape(LLVMTypeRef);

#[derive(Clone, Copy)]
pub(crate) struct Unit(LLVMModuleRef);

pub(crate) enum Kind {
    Void,
    Integer(u32),
    Single,
    Double,
    Pointer,
    /// Each member with its offset.
    Record(Vec<(i64, Shape)>),
    Array(u64, Shape),
    Other,
}

fn text(start: *const std::ffi::c_char, length: usize) -> String {
    match start.is_null() {
        true => String::new(),
        false => {
            String::from_utf8_lossy(ffi!(std::slice::from_raw_parts(start.cast(), length))).into()
        }
    }
}

fn chain(
    first: LLVMValueRef,
    next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef,
) -> Vec<Item> {
    std::iter::successors(Item::some(first), |item| Item::some(ffi!(next(item.0)))).collect()
}

impl Unit {
    pub(crate) fn of(module: &Module) -> Self {
        Self(module.as_mut_ptr())
    }

    fn context(self) -> LLVMContextRef {
        ffi!(LLVMGetModuleContext(self.0))
    }

    pub(crate) fn functions(self) -> Vec<Item> {
        chain(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction)
    }

    pub(crate) fn globals(self) -> Vec<Item> {
        chain(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal)
    }

    pub(crate) fn function(self, name: &str) -> Option<Item> {
        Item::some(ffi!(LLVMGetNamedFunctionWithLength(
            self.0,
            name.as_ptr().cast(),
            name.len()
        )))
    }

    /// The function of that name, which is declared if need be. Calls give it its type.
    pub(crate) fn declare(self, name: &str) -> Item {
        self.function(name).unwrap_or_else(|| {
            let ty = ffi!(LLVMFunctionType(self.void().0, std::ptr::null_mut(), 0, 1));
            let name = CString::new(name).unwrap_or_default();
            Item(ffi!(LLVMAddFunction(self.0, name.as_ptr(), ty)))
        })
    }

    /// A new variable of this module alone, which starts as zero.
    pub(crate) fn variable(self, shape: Shape) -> Item {
        let global = ffi!(LLVMAddGlobal(self.0, shape.0, c"ccopt.variable".as_ptr()));
        ffi!(LLVMSetInitializer(global, LLVMConstNull(shape.0)));
        ffi!(LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage));
        Item(global)
    }

    pub(crate) fn add_assembly(self, text: &str) {
        ffi!(LLVMAppendModuleInlineAsm(
            self.0,
            text.as_ptr().cast(),
            text.len()
        ));
    }

    pub(crate) fn global(self, name: &str) -> Option<Item> {
        Item::some(ffi!(LLVMGetNamedGlobalWithLength(
            self.0,
            name.as_ptr().cast(),
            name.len()
        )))
    }

    /// A new constant that holds some text and a zero byte.
    pub(crate) fn string(self, text: &str) -> Item {
        let contents = ffi!(LLVMConstStringInContext2(
            self.context(),
            text.as_ptr().cast(),
            text.len(),
            0
        ));
        let global = self.variable(Item(contents).shape());
        ffi!(LLVMSetInitializer(global.0, contents));
        ffi!(LLVMSetGlobalConstant(global.0, 1));
        global
    }

    pub(crate) fn void(self) -> Shape {
        Shape(ffi!(LLVMVoidTypeInContext(self.context())))
    }

    pub(crate) fn integer(self, bits: u32) -> Shape {
        Shape(ffi!(LLVMIntTypeInContext(self.context(), bits)))
    }

    /// Of 4 or 8 bytes.
    pub(crate) fn real_or_integer(self, is_real: bool, bytes: i64) -> Shape {
        match (is_real, bytes) {
            (true, 4) => Shape(ffi!(LLVMFloatTypeInContext(self.context()))),
            (true, _) => Shape(ffi!(LLVMDoubleTypeInContext(self.context()))),
            _ => self.integer(8 * bytes as u32),
        }
    }

    pub(crate) fn int(self, number: i64) -> Item {
        Item(ffi!(LLVMConstInt(self.integer(32).0, number as u64, 1)))
    }

    pub(crate) fn null(self) -> Item {
        Shape(ffi!(LLVMPointerTypeInContext(self.context(), 0))).zero()
    }

    pub(crate) fn bytes(self, shape: Shape) -> i64 {
        match ffi!(LLVMTypeIsSized(shape.0)) {
            0 => 0,
            _ => ffi!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), shape.0)) as i64,
        }
    }

    pub(crate) fn kind(self, Shape(raw): Shape) -> Kind {
        match ffi!(LLVMGetTypeKind(raw)) {
            LLVMTypeKind::LLVMVoidTypeKind => Kind::Void,
            LLVMTypeKind::LLVMIntegerTypeKind => Kind::Integer(ffi!(LLVMGetIntTypeWidth(raw))),
            LLVMTypeKind::LLVMFloatTypeKind => Kind::Single,
            LLVMTypeKind::LLVMDoubleTypeKind => Kind::Double,
            LLVMTypeKind::LLVMPointerTypeKind => Kind::Pointer,
            LLVMTypeKind::LLVMArrayTypeKind => Kind::Array(
                ffi!(LLVMGetArrayLength2(raw)),
                Shape(ffi!(LLVMGetElementType(raw))),
            ),
            LLVMTypeKind::LLVMStructTypeKind => {
                let member = |at| {
                    let offset = ffi!(LLVMOffsetOfElement(
                        LLVMGetModuleDataLayout(self.0),
                        raw,
                        at
                    ));
                    (
                        offset as i64,
                        Shape(ffi!(LLVMStructGetTypeAtIndex(raw, at))),
                    )
                };
                Kind::Record(
                    (0..ffi!(LLVMCountStructElementTypes(raw)))
                        .map(member)
                        .collect(),
                )
            }
            _ => Kind::Other,
        }
    }

    /// Builds instructions before `place`, at its line.
    pub(crate) fn before(self, place: Item) -> Inserter {
        let builder = ffi!(LLVMCreateBuilderInContext(self.context()));
        ffi!(LLVMPositionBuilderBefore(builder, place.0));
        Inserter(builder, self)
    }
}

impl Shape {
    pub(crate) fn zero(self) -> Item {
        Item(ffi!(LLVMConstNull(self.0)))
    }
}

impl Item {
    /// What a cast, a load, a GEP or a conditional branch works on.
    pub(crate) fn base(self) -> Item {
        self.operands()[0]
    }

    fn some(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    fn is(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !ffi!(test(self.0)).is_null()
    }

    pub(crate) fn name(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetValueName2(self.0, &mut length));
        text(start, length)
    }

    pub(crate) fn shape(self) -> Shape {
        Shape(ffi!(LLVMTypeOf(self.0)))
    }

    /// Of an instruction or a constant expression.
    pub(crate) fn opcode(self) -> Option<Opcode> {
        if self.is(LLVMIsAInstruction) {
            return Some(ffi!(LLVMGetInstructionOpcode(self.0)));
        }
        self.is(LLVMIsAConstantExpr)
            .then(|| ffi!(LLVMGetConstOpcode(self.0)))
    }

    pub(crate) fn operands(self) -> Vec<Item> {
        let count = ffi!(LLVMGetNumOperands(self.0)) as u32;
        (0..count)
            .map(|at| Item(ffi!(LLVMGetOperand(self.0, at))))
            .collect()
    }

    pub(crate) fn users(self) -> Vec<Item> {
        let some = |raw: LLVMUseRef| (!raw.is_null()).then_some(raw);
        let uses = std::iter::successors(some(ffi!(LLVMGetFirstUse(self.0))), |&own| {
            some(ffi!(LLVMGetNextUse(own)))
        });
        uses.map(|own| Item(ffi!(LLVMGetUser(own)))).collect()
    }

    pub(crate) fn is_function(self) -> bool {
        self.is(LLVMIsAFunction)
    }

    pub(crate) fn is_variable(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
    }

    pub(crate) fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }

    pub(crate) fn is_zero(self) -> bool {
        self.is_constant() && ffi!(LLVMIsNull(self.0)) != 0
    }

    pub(crate) fn is_undefined(self) -> bool {
        ffi!(LLVMIsUndef(self.0)) != 0
    }

    pub(crate) fn integer(self) -> Option<i64> {
        let fits = self.is(LLVMIsAConstantInt) && ffi!(LLVMGetIntTypeWidth(self.shape().0)) <= 64;
        fits.then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    pub(crate) fn real(self) -> Option<f64> {
        self.is(LLVMIsAConstantFP)
            .then(|| ffi!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }

    /// Of a constant array or record.
    pub(crate) fn element(self, at: usize) -> Option<Item> {
        Self::some(ffi!(LLVMGetAggregateElement(self.0, at as u32)))
    }

    /// The characters of a global that is a constant string.
    pub(crate) fn string(self) -> Option<String> {
        let contents = self
            .contents()
            .filter(|own| own.is(LLVMIsAConstantDataArray))?;
        (ffi!(LLVMIsConstantString(contents.0)) != 0).then(|| {
            let mut length = 0;
            let start = ffi!(LLVMGetAsString(contents.0, &mut length));
            text(start, length)
        })
    }

    /// The initial value of a global.
    pub(crate) fn contents(self) -> Option<Item> {
        Self::some(
            self.is_variable()
                .then(|| ffi!(LLVMGetInitializer(self.0)))?,
        )
    }

    pub(crate) fn is_read_only(self) -> bool {
        self.is_variable() && ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    /// Whether other files can name a global.
    pub(crate) fn is_public(self) -> bool {
        use LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        !matches!(
            ffi!(LLVMGetLinkage(self.0)),
            LLVMInternalLinkage | LLVMPrivateLinkage
        )
    }

    /// What a global or an `alloca` holds, or what a `getelementptr` steps through.
    pub(crate) fn held(self) -> Shape {
        Shape(match self.opcode() {
            Some(Opcode::LLVMAlloca) => ffi!(LLVMGetAllocatedType(self.0)),
            Some(_) => ffi!(LLVMGetGEPSourceElementType(self.0)),
            None => ffi!(LLVMGlobalGetValueType(self.0)),
        })
    }

    pub(crate) fn parameters(self) -> Vec<Item> {
        chain(ffi!(LLVMGetFirstParam(self.0)), LLVMGetNextParam)
    }

    /// None, if a function is only declared.
    pub(crate) fn blocks(self) -> Vec<Item> {
        let mut blocks = vec![std::ptr::null_mut(); ffi!(LLVMCountBasicBlocks(self.0)) as usize];
        ffi!(LLVMGetBasicBlocks(self.0, blocks.as_mut_ptr()));
        blocks.into_iter().map(Self::block).collect()
    }

    pub(crate) fn has_body(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) == 0
    }

    fn block(raw: LLVMBasicBlockRef) -> Self {
        Self(ffi!(LLVMBasicBlockAsValue(raw)))
    }

    pub(crate) fn instructions(self) -> Vec<Item> {
        chain(
            ffi!(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.0))),
            LLVMGetNextInstruction,
        )
    }

    pub(crate) fn next(self) -> Option<Item> {
        Self::some(ffi!(LLVMGetNextInstruction(self.0)))
    }

    /// The function that an instruction is in.
    pub(crate) fn function(self) -> Item {
        Item(ffi!(LLVMGetBasicBlockParent(LLVMGetInstructionParent(
            self.0
        ))))
    }

    /// Of a terminator.
    pub(crate) fn successors(self) -> Vec<Item> {
        let all = 0..ffi!(LLVMGetNumSuccessors(self.0));
        all.map(|at| Self::block(ffi!(LLVMGetSuccessor(self.0, at))))
            .collect()
    }

    /// The block that each operand of a phi comes from.
    pub(crate) fn predecessors(self) -> Vec<Item> {
        let all = 0..ffi!(LLVMCountIncoming(self.0));
        all.map(|at| Self::block(ffi!(LLVMGetIncomingBlock(self.0, at))))
            .collect()
    }

    /// Of an `extractvalue` or `insertvalue`.
    pub(crate) fn indices(self) -> Vec<u32> {
        let count = ffi!(LLVMGetNumIndices(self.0)) as usize;
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), count)).to_vec()
    }

    pub(crate) fn integer_test(self) -> IntegerTest {
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    pub(crate) fn real_test(self) -> RealTest {
        ffi!(LLVMGetFCmpPredicate(self.0))
    }

    /// The callee and the arguments, if it is a call.
    pub(crate) fn call(self) -> Option<(Item, Vec<Item>)> {
        let mut operands = matches!(self.opcode()?, Opcode::LLVMCall | Opcode::LLVMInvoke)
            .then(|| self.operands())?;
        let callee = operands.pop()?;
        operands.truncate(ffi!(LLVMGetNumArgOperands(self.0)) as usize);
        Some((callee, operands))
    }

    /// What a call copies, if it passes this argument by value through a pointer.
    pub(crate) fn copied(self, argument: usize) -> Option<Shape> {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(c"byval".as_ptr(), 5));
        let attribute = ffi!(LLVMGetCallSiteEnumAttribute(
            self.0,
            argument as u32 + 1,
            kind
        ));
        (!attribute.is_null()).then(|| Shape(ffi!(LLVMGetTypeAttributeValue(attribute))))
    }

    /// The file, the line and the column of an instruction.
    pub(crate) fn source(self) -> Option<(std::path::PathBuf, u32, u32)> {
        let line = Some(ffi!(LLVMGetDebugLocLine(self.0))).filter(|&line| line > 0)?;
        let [directory, file] = [LLVMGetDebugLocDirectory, LLVMGetDebugLocFilename].map(|get| {
            let mut length = 0;
            let start = ffi!(get(self.0, &mut length));
            text(start, length as usize)
        });
        let column = ffi!(LLVMGetDebugLocColumn(self.0));
        Some((std::path::Path::new(&directory).join(file), line, column))
    }

    /// Makes its users use what `make` gives, which may itself use it.
    pub(crate) fn wrap(self, make: impl FnOnce() -> Item) {
        let (users, other) = (self.users(), make());
        for user in users {
            let uses = (0..).zip(user.operands()).filter(|own| own.1 == self);
            uses.for_each(|(at, _)| ffi!(LLVMSetOperand(user.0, at, other.0)));
        }
    }

    /// Makes the users of an instruction use `other`, if there is one, and erases it.
    pub(crate) fn replace(self, other: Option<Item>) {
        other.inspect(|other| ffi!(LLVMReplaceAllUsesWith(self.0, other.0)));
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }
}

pub(crate) struct Inserter(LLVMBuilderRef, Unit);

impl Inserter {
    pub(crate) fn call(&self, callee: Item, result: Shape, arguments: &[Item]) -> Item {
        let mut types = Vec::from_iter(arguments.iter().map(|argument| argument.shape().0));
        let mut values: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let count = values.len() as u32;
        let ty = ffi!(LLVMFunctionType(result.0, types.as_mut_ptr(), count, 0));
        Item(ffi!(LLVMBuildCall2(
            self.0,
            ty,
            callee.0,
            values.as_mut_ptr(),
            count,
            c"".as_ptr()
        )))
    }

    /// Calls a function that has no result.
    pub(crate) fn tell(&self, name: &str, arguments: &[Item]) {
        self.call(self.1.declare(name), self.1.void(), arguments);
    }

    pub(crate) fn load(&self, shape: Shape, pointer: Item) -> Item {
        Item(ffi!(LLVMBuildLoad2(
            self.0,
            shape.0,
            pointer.0,
            c"".as_ptr()
        )))
    }

    pub(crate) fn store(&self, value: Item, pointer: Item) {
        ffi!(LLVMBuildStore(self.0, value.0, pointer.0));
    }

    /// An integer or a pointer, as an integer of so many bits.
    pub(crate) fn number(&self, value: Item, bits: u32) -> Item {
        let (to, name) = (self.1.integer(bits).0, c"".as_ptr());
        Item(match self.1.kind(value.shape()) {
            Kind::Pointer => ffi!(LLVMBuildPtrToInt(self.0, value.0, to, name)),
            _ => ffi!(LLVMBuildIntCast2(self.0, value.0, to, 1, name)),
        })
    }

    /// `pointer`, or `other` if that is null.
    pub(crate) fn or(&self, pointer: Item, other: Item) -> Item {
        let is_null = ffi!(LLVMBuildIsNull(self.0, pointer.0, c"".as_ptr()));
        Item(ffi!(LLVMBuildSelect(
            self.0,
            is_null,
            other.0,
            pointer.0,
            c"".as_ptr()
        )))
    }
}

impl Drop for Inserter {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}
