//! What the handlers of C++ exceptions, and those that run at a program's exit, mean to its messages.

use super::calls::{self, Outgoing};
use super::foreign::{self, Behaviour};
use crate::ir::llvm::{Item, Opcode, Unit};
use indexmap::IndexSet;

fn is_librarys(function: Item) -> bool {
    let name = function.name();
    ["_ZNSt", "_ZSt", "_ZNKSt", "_ZNSo", "__clang"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Whether a call registers an exit handler that may call MPI.
fn registers_mpi(call: &Outgoing) -> bool {
    let handler = call
        .arguments
        .first()
        .filter(|_| call.name.ends_with("atexit"));
    let (mut reached, mut done) = (IndexSet::<Item>::from_iter(handler.copied()), 0);
    while let Some(&function) = reached.get_index(done) {
        done += 1;
        if !function.is_function() || calls::mpi_name(&function.name()).is_some() {
            return true;
        }
        let instructions = function.blocks().into_iter().flat_map(Item::instructions);
        reached.extend(instructions.filter_map(|own| Some(own.call()?.0)));
    }
    false
}

/// Runs the exit handlers wherever the program ends in good order.
pub(super) fn run_at_exits(unit: Unit, calls: &[Outgoing]) -> Option<()> {
    calls.iter().any(registers_mpi).then_some(())?;
    let (handlers, main) = (unit.function("ccopt_exits")?, calls::main(unit)?);
    let is_orderly = |call: &&Outgoing| {
        call.name == "exit" && call.arguments[0].integer().is_none_or(|status| status == 0)
    };
    let ends = main
        .blocks()
        .into_iter()
        .filter_map(|block| block.instructions().pop());
    let returns = ends.filter(|end| end.opcode() == Some(Opcode::LLVMRet));
    for end in returns.chain(calls.iter().filter(is_orderly).map(|call| call.instruction)) {
        unit.before(end).call(handlers, unit.void(), &[]);
    }
    Some(())
}

/// Whether a call registers an exit handler that the analysis can leave out.
pub(super) fn is_idle(call: &Outgoing) -> bool {
    call.name.ends_with("atexit") && !registers_mpi(call)
}

/// Whether a call starts a handler of the program's own, which may come to MPI or leave a function other than `main`.
pub(super) fn goes_on(call: &Outgoing) -> bool {
    let function = call.instruction.function();
    if call.name != "__cxa_begin_catch" || is_librarys(function) {
        return false;
    }
    let (mut reached, mut done) = (IndexSet::from([call.instruction]), 0);
    // What a function of the program sends matters only in a run that can come to its end.
    let (mut may_send, mut may_end) = (false, false);
    while let Some(&instruction) = reached.get_index(done) {
        done += 1;
        if let Some((callee, _)) = instruction.call() {
            let name = callee.name();
            match calls::mpi_name(&name) {
                Some((_, name)) if name == "abort" => continue,
                Some((_, name)) if name == "finalize" => {
                    may_end = true;
                    continue;
                }
                Some((_, name)) => may_send |= name != "comm_rank",
                None if !callee.is_function() || callee.has_body() => {
                    may_send |= !is_librarys(callee)
                }
                None => may_end |= foreign::behaviour(&name, false) == Behaviour::Stops,
            }
        }
        match (instruction.next(), instruction.opcode()) {
            (Some(next), _) => _ = reached.insert(next),
            (None, Some(Opcode::LLVMRet)) if function.name() != "main" => return true,
            (None, Some(Opcode::LLVMRet)) => may_end = true,
            (None, _) => reached.extend(
                instruction
                    .successors()
                    .iter()
                    .map(|block| block.instructions()[0]),
            ),
        }
    }
    may_send && may_end
}
