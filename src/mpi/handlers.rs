//! Tells the handlers of C++ exceptions that end the program from those after which it may send again.

use super::calls::{self, Outgoing};
use super::foreign::{self, Behaviour};
use crate::ir::llvm::{Item, Opcode};
use indexmap::IndexSet;

fn is_librarys(function: Item) -> bool {
    let name = function.name();
    ["_ZNSt", "_ZSt", "_ZNKSt", "_ZNSo", "__clang"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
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
