//! What the driver does to a whole module: reading, checking, printing and lowering it.
//!
//! What MLIR has to say meanwhile comes back as a [`Diagnostic`], and is not printed.

use super::{
    Diagnostic, Location, Op, Result, bytes_ref, context, ffi, fir, func, printed, shim, string_ref,
};
use inkwell::context::Context;
use mlir_sys::*;
use std::ffi::c_void;
use std::path::Path;

/// Runs `action`. If it fails, gives the first error that MLIR reported meanwhile.
fn diagnosed<T>(action: impl FnOnce() -> Option<T>) -> Result<T> {
    unsafe extern "C" fn keep(reported: MlirDiagnostic, first: *mut c_void) -> MlirLogicalResult {
        let first = ffi!(&mut *first.cast::<Option<Diagnostic>>());
        if ffi!(mlirDiagnosticGetSeverity(reported)) == MlirDiagnosticSeverity_MlirDiagnosticError {
            let message = printed(|sink, data| ffi!(mlirDiagnosticPrint(reported, sink, data)));
            first.get_or_insert(Location(ffi!(mlirDiagnosticGetLocation(reported))).error(message));
        }
        MlirLogicalResult { value: 1 }
    }
    let mut first: Option<Diagnostic> = None;
    let context = context::current();
    let handler = ffi!(mlirContextAttachDiagnosticHandler(
        context,
        Some(keep),
        (&raw mut first).cast(),
        None
    ));
    let result = action();
    ffi!(mlirContextDetachDiagnosticHandler(context, handler));
    result.ok_or_else(|| first.unwrap_or_else(|| Location::unknown().error("MLIR gave no reason")))
}

impl Op {
    /// Parses and verifies a file of IR, as text or bytecode, and gives its module.
    pub(crate) fn read_module(path: &Path) -> Result<Self> {
        let unreadable =
            |cause| Location::unknown().error(format!("cannot read {}: {cause}", path.display()));
        let mut text = super::text::readable(&std::fs::read(path).map_err(unreadable)?);
        // The parser looks for a NUL after the text.
        text.push(0);
        let [text, name] =
            [&text[..text.len() - 1], path.as_os_str().as_encoded_bytes()].map(bytes_ref);
        diagnosed(|| Self::nullable(ffi!(shim::ccoptParseModule(context::current(), text, name))))
    }

    pub(crate) fn new_module(location: super::Location) -> Self {
        Self(ffi!(mlirModuleGetOperation(mlirModuleCreateEmpty(
            location.0
        ))))
    }

    pub(crate) fn copy_module(self) -> Self {
        Self(ffi!(mlirOperationClone(self.0)))
    }

    /// Adds to this module a copy of all that another holds.
    pub(crate) fn append_copies(self, other: Self) {
        let b = super::Builder::at_end(self.body(), self.location());
        other.body().ops().for_each(|op| _ = b.copy(op));
    }

    pub(crate) fn verify(self) -> Result<()> {
        diagnosed(|| ffi!(mlirOperationVerify(self.0)).then_some(()))
    }

    /// The op's text, with the place in the source of everything in it.
    pub(crate) fn print_with_locations(self) -> String {
        let flags = ffi!(mlirOpPrintingFlagsCreate());
        ffi!(mlirOpPrintingFlagsEnableDebugInfo(flags, true, false));
        let text =
            printed(|sink, data| ffi!(mlirOperationPrintWithFlags(self.0, flags, sink, data)));
        ffi!(mlirOpPrintingFlagsDestroy(flags));
        text
    }

    /// The op in MLIR's bytecode, which spells out each type once.
    pub(crate) fn bytecode(self) -> Vec<u8> {
        super::written(|sink, data| ffi!(mlir_sys::mlirOperationWriteBytecode(self.0, sink, data)))
    }

    /// Gives a symbol another name, here and wherever its module refers to it.
    pub(crate) fn rename(self, name: &str) -> Result<()> {
        let old = string_ref(self.symbol_name().expect("the op is a symbol"));
        let new = string_ref(name);
        diagnosed(|| {
            let replaced = ffi!(mlirSymbolTableReplaceAllSymbolUses(
                old,
                new,
                self.module().0
            ));
            (replaced.value != 0).then_some(())
        })?;
        self.set(func::Func::SYM_NAME, name);
        // A `fir.global` names itself twice.
        if let Some(global) = self.cast::<fir::Global>() {
            global.set_symref(name);
        }
        Ok(())
    }

    /// Has flang make loops of a module's WHEREs, FORALLs and assignments with vector subscripts.
    /// Handles into those must not be used after.
    pub(crate) fn lower_ordered_assignments(self) -> Result<()> {
        diagnosed(|| ffi!(shim::ccoptLowerOrderedAssignments(self.0)).then_some(()))
    }

    /// Takes a module of HLFIR through flang's pipeline. Handles into it must not be used after.
    pub(crate) fn lower<'a>(
        self,
        lowering: &shim::Lowering,
        context: &'a Context,
    ) -> Result<inkwell::module::Module<'a>> {
        let (source, ..) = self.location().source().unwrap_or_default();
        let source = string_ref(&source);
        Self::forget_symbols();
        diagnosed(|| {
            ffi!(shim::ccoptLowerToLlvmDialect(self.0, lowering, source)).then_some(())?;
            let module = ffi!(mlirTranslateModuleToLLVMIR(self.0, context.raw().cast()));
            (!module.is_null()).then(|| ffi!(inkwell::module::Module::new(module.cast())))
        })
    }
}

/// Makes functions of the loop nests of a function, each of at most so many instructions unless it is
/// one loop. Returns their number.
pub(crate) fn outline_loops(function: inkwell::values::FunctionValue, most: usize) -> usize {
    use inkwell::values::AsValueRef;
    ffi!(shim::ccoptOutlineLoops(
        function.as_value_ref().cast(),
        most
    ))
}
