//! Where a call may run, when the program does not define the procedure.

pub(crate) use super::entries::Callee;
use super::entries::{EXTENSIONS, Entry};
use crate::analysis::symbol::{Kind, Symbol};
use crate::ir::{Is, Op, Value, fir, func, hpf};

impl Callee {
    /// `None` unless `call` is a direct call of a procedure that has no body in the module.
    pub(crate) fn of(call: Op) -> Option<Self> {
        let Some(entry) = entry(call) else {
            return Self::of_procedure(call.called()?);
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
        (function.is(func::Func) && function.blocks().is_empty()).then_some(())?;
        let name = function.symbol_name()?;

        Some(match name {
            _ if let Some(entry) = Entry::named(name) => entry.callee,
            "_QPexit" | "_QPabort" | "exit" | "abort" => Self::Stop,
            _ if let Some(output) = function.get(hpf::FORGETFUL) => match output {
                hpf::Output::Silent => Self::Pure,
                hpf::Output::Prints => Self::RootOnly,
            },
            _ if !is_users(function) || function.is_pure() && !function.has(hpf::STATEFUL) => {
                Self::Pure
            }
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
    let name = function.symbol_name().unwrap_or_default();
    let symbol = Symbol::of(name);
    match symbol.kind {
        Kind::Plain => function.has(fir::BINDC_NAME) && !function.has(fir::RUNTIME),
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
    (Some(call).filter(begins)).or_else(|| {
        call.arguments::<1>()
            .into_iter()
            .find_map(Value::def)
            .filter(begins)
    })
}

/// The call that starts the array constructor to which `call` adds a value. The runtime keeps the
/// array's address between the two.
pub(crate) fn constructor_start(call: Op) -> Option<Op> {
    entry_name(call).filter(|name| name.starts_with("PushArrayConstructor"))?;
    let [vector] = call.arguments();
    let mut users = vector.users();
    users.find(|&op| entry_name(op) == Some("InitArrayConstructorVector"))
}

pub(crate) fn is_call(op: Op) -> bool {
    op.is(fir::Call) || op.is(fir::Dispatch)
}

/// The procedure with a body that a call, an address or an entry of a type's table names.
pub(crate) fn procedure(op: Op) -> Option<Op> {
    let name = op.mentioned();
    let found = op.lookup(name.filter(|name| Entry::named(name).is_none())?)?;
    (found.is(func::Func) && !found.blocks().is_empty()).then_some(found)
}

/// The procedure that an op only casts, describes or takes out of its descriptor.
pub(crate) fn procedure_step(op: Op) -> Option<Value> {
    match op.view() {
        Is::FirConvert(op) => Some(op.value()),
        Is::FirBoxAddr(op) => Some(op.val()),
        Is::FirEmboxproc(op) => Some(op.func()),
        _ => None,
    }
}

/// Whether what an op reads goes nowhere but to rank 0's output.
pub(crate) fn is_only_printed(op: Op) -> bool {
    match op.code() {
        fir::Load | fir::Convert | fir::ExtractValue => op.result().users().all(is_only_printed),
        _ => {
            io_step(op).is_some_and(|step| step.starts_with("Output"))
                && !super::enters_program(op)
                && Callee::of(op) == Some(Callee::ExternalIo)
        }
    }
}
