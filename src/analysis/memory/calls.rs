//! Where a call may run, when the program does not define the procedure.

use super::entries::{EXTENSIONS, Entry};
use crate::analysis::symbol::{Kind, Symbol};
use crate::ir::Op;

/// Where a procedure without a body may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// It gives the same answer on any rank: mathematics, the array, character and allocation
    /// routines of flang's runtime, and what is declared PURE.
    Pure,
    /// One step of an I/O statement on a character variable.
    InternalIo,
    /// One step of any other I/O statement. It runs on rank 0.
    ExternalIo,
    /// A clock, a random number or a query of the system. It runs on rank 0.
    RootOnly,
    /// Code of which nothing is known. It runs on rank 0.
    Foreign,
    /// It ends the program.
    Stop,
}

/// The attribute of a procedure without a body that names the file which defines it.
pub(crate) const LIBRARY: &str = "hpf.library";

/// The unit attribute of a PURE one whose library keeps a state on rank 0.
pub(crate) const STATEFUL: &str = "hpf.stateful";

impl Callee {
    /// `None` unless `call` is a direct call of a procedure that has no body in the module.
    pub(crate) fn of(call: Op) -> Option<Self> {
        let Some(entry) = entry(call) else {
            return Self::of_procedure(call.lookup(call.callee()?)?);
        };
        let is_internal =
            |begin: Op| io_step(begin).is_some_and(|step| step.starts_with("BeginInternal"));
        Some(match io_statement(call).is_some_and(is_internal) {
            true => Self::InternalIo,
            false => entry.callee,
        })
    }

    /// The same, for any call of a `func.func`.
    pub(crate) fn of_procedure(function: Op) -> Option<Self> {
        (function.is("func.func") && function.regions()[0].entry().is_none()).then_some(())?;
        let name = function.text("sym_name")?;

        Some(match name {
            _ if let Some(entry) = Entry::named(name) => entry.callee,
            "_QPexit" | "_QPabort" | "exit" | "abort" => Self::Stop,
            _ if !is_users(function) || is_pure(function) && !function.has(STATEFUL) => Self::Pure,
            _ if Symbol::of(name)
                .external()
                .is_some_and(|name| EXTENSIONS.contains(&name)) =>
            {
                Self::RootOnly
            }
            _ => Self::Foreign,
        })
    }
}

/// Whether the user declared a procedure. flang declares libm and LLVM's intrinsics under their own
/// names, some as if BIND(C).
pub(crate) fn is_users(function: Op) -> bool {
    let name = function.text("sym_name").unwrap_or_default();
    let symbol = Symbol::of(name);
    match symbol.kind {
        Kind::Plain => function.has("fir.bindc_name") && !function.has("fir.runtime"),
        _ => !symbol.is_intrinsic() && !ccopt_directives::is_generated(symbol.name),
    }
}

/// The entry of flang's runtime that an op calls.
pub(crate) fn entry(call: Op) -> Option<Entry> {
    Entry::named(call.callee()?)
}

/// Its name.
pub(crate) fn entry_name(call: Op) -> Option<&'static str> {
    Some(entry(call)?.name)
}

/// The step of an I/O statement that an op carries out.
pub(crate) fn io_step(call: Op) -> Option<&'static str> {
    entry(call)?.step()
}

/// The call that ends the I/O statement that `call` begins. Until then, flang's runtime may use the
/// internal unit and the format that it was given.
pub(crate) fn io_end(call: Op) -> Option<Op> {
    io_statement(call).filter(|&begin| begin == call)?;
    let ends = |&op: &Op| io_step(op) == Some("EndIoStatement");
    call.result_users().into_iter().find(ends)
}

/// The call that begins the I/O statement of which `call` is a step.
pub(crate) fn io_statement(call: Op) -> Option<Op> {
    let begins = |&op: &Op| io_step(op).is_some_and(|step| step.starts_with("Begin"));
    io_step(call)?;
    (Some(call).filter(begins)).or_else(|| call.operands().first()?.def().filter(begins))
}

/// The call that starts the array constructor to which `call` adds a value. The runtime keeps the
/// array's address between the two.
pub(crate) fn constructor_start(call: Op) -> Option<Op> {
    entry_name(call).filter(|name| name.starts_with("PushArrayConstructor"))?;
    let mut users = call.operand(0).users().into_iter();
    users.find(|&op| entry_name(op) == Some("InitArrayConstructorVector"))
}

pub(crate) fn is_call(op: Op) -> bool {
    op.is("fir.call") || op.is("fir.dispatch")
}

/// The procedure with a body that a call, an address or an entry of a type's table names.
pub(crate) fn procedure(op: Op) -> Option<Op> {
    let name = match op.name() {
        "fir.call" => op.callee(),
        "fir.address_of" => op.text("symbol"),
        "fir.dt_entry" => op.text("proc"),
        _ => None,
    };
    let found = op.lookup(name.filter(|name| Entry::named(name).is_none())?)?;
    (found.is("func.func") && found.regions()[0].entry().is_some()).then_some(found)
}

/// Whether a call, or a procedure, is declared PURE.
pub(crate) fn is_pure(op: Op) -> bool {
    let flags = op.attr("procedure_attrs").or(op.attr("fir.proc_attrs"));
    flags.is_some_and(|flags| flags.to_string().contains("pure"))
}
