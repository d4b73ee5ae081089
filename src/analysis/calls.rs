//! What a call does, when the program does not define the procedure.

use crate::ir::Op;

/// Where a procedure without a body may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// It touches only its arguments, and gives the same answer on any rank: mathematics, and the
    /// array, character and allocation routines of flang's runtime.
    Pure,
    /// One step of an I/O statement on a character variable.
    InternalIo,
    /// One step of any other I/O statement. It runs on rank 0.
    ExternalIo,
    /// A clock, a random number, a query of the system, or foreign code. It runs on rank 0.
    RootOnly,
    /// It ends the program.
    Stop,
}

/// The prefix of the entry points of flang's runtime.
pub(crate) const RUNTIME: &str = "_FortranA";
/// The prefix of those that carry out I/O statements.
pub(crate) const IO: &str = "_FortranAio";

/// The attribute of a function that a rank may run without the others, and that never communicates.
pub(crate) const ALONE: &str = "ccopt.alone";

/// The entry points whose effects or answers belong to one process.
const ROOT_ONLY: &str = "ArgumentCount Chdir CpuTime DateAndTime Dsecnds Etime ExecuteCommandLine \
    Flush Fseek Ftell GetCommand GetCommandArgument GetCwd GetEnvVariable GetGID GetPID GetUID \
    Hostnm Irand PauseStatement PauseStatementInt PauseStatementText Perror PutEnv Rand \
    RandomInit RandomNumber RandomNumber16 RandomSeed RandomSeedDefaultPut RandomSeedGet \
    RandomSeedPut RandomSeedSize Rename Secnds ShowDescriptor Signal Sleep SystemClockCount \
    SystemClockCountMax SystemClockCountRate Unlink fetestexcept time";
const STOPS: &str = "Abort Exit FailImageStatement StopStatement StopStatementText";

impl Callee {
    /// `None` unless `call` is a direct call of a procedure that has no body in the module.
    pub(crate) fn of(call: Op) -> Option<Self> {
        let name = call.callee()?;
        if let Some(step) = name.strip_prefix(IO) {
            let is_internal = |begin: Op| {
                let name = begin.callee().unwrap_or_default();
                name.starts_with("_FortranAioBeginInternal")
            };
            return Some(if step.starts_with("CheckUnitNumberInRange") {
                Self::Pure
            } else if io_statement(call).is_some_and(is_internal) {
                Self::InternalIo
            } else {
                Self::ExternalIo
            });
        }
        if let Some(entry) = name.strip_prefix(RUNTIME) {
            let is_in = |list: &str| list.split(' ').any(|item| item == entry);
            return Some(if is_in(STOPS) {
                Self::Stop
            } else if is_in(ROOT_ONLY) {
                Self::RootOnly
            } else {
                Self::Pure
            });
        }
        let function = call.lookup(name)?;
        if !function.blocks().is_empty() {
            return None;
        }
        // flang declares libm and LLVM's intrinsics under their own names, some as if BIND(C).
        let is_users = name.starts_with("_Q")
            || (function.has("fir.bindc_name") && !function.has("fir.runtime"));
        let is_intrinsic = ["_QMieee_", "_QM__fortran_", "_QMiso_"]
            .iter()
            .any(|module| name.starts_with(module));
        let is_pure = (function.attr("fir.proc_attrs"))
            .is_some_and(|flags| flags.to_string().contains("pure"));
        Some(match name {
            "_QPexit" | "_QPabort" | "exit" | "abort" => Self::Stop,
            _ if !is_users || is_intrinsic || is_pure => Self::Pure,
            _ => Self::RootOnly,
        })
    }
}

/// The call that ends the I/O statement that `call` begins. Until then, flang's runtime may use the
/// internal unit and the format that it was given.
pub(crate) fn io_end(call: Op) -> Option<Op> {
    io_statement(call).filter(|&begin| begin == call)?;
    let ends = |op: &Op| op.callee() == Some("_FortranAioEndIoStatement");
    call.result_users().into_iter().find(ends)
}

/// The call that begins the I/O statement of which `call` is a step.
pub(crate) fn io_statement(call: Op) -> Option<Op> {
    let begins = |op: &Op| {
        op.callee()
            .is_some_and(|name| name.starts_with("_FortranAioBegin"))
    };
    call.callee().filter(|name| name.starts_with(IO))?;
    (Some(call).filter(begins)).or_else(|| call.operands().first()?.def().filter(begins))
}
