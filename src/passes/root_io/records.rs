//! Gives the unformatted statements that stream an array to the `ccopt_io_*` functions, because
//! flang's own would gather the whole record on rank 0.

use super::RootCalls;
use crate::analysis::memory::calls::{io_statement, io_step};
use crate::analysis::memory::entries::EXTENSIONS;
use crate::ir::{Builder, Op, comm, fir, func};
use indexmap::IndexMap;

/// The steps that have such a function.
const STEPS: &str = "BeginUnformattedInput BeginUnformattedOutput EnableHandlers SetPos \
    InputDescriptor OutputDescriptor GetIoMsg EndIoStatement";

fn step(call: Op) -> Option<&'static str> {
    let step = io_step(call)?;
    STEPS.split(' ').find(|&known| known == step)
}

/// The calls of all such statements.
pub(super) fn find(function: Op, calls: &RootCalls) -> Vec<Op> {
    let mut statements = IndexMap::<_, Vec<_>>::new();
    for call in function.walk() {
        if let Some(begin) = io_statement(call).filter(|_| calls.contains_key(&call)) {
            statements.entry(begin).or_default().push(call);
        }
    }
    statements.retain(|_, calls| {
        calls.iter().all(|&call| step(call).is_some())
            && (calls.iter()).any(|call| call.enclosing::<comm::Stream>().is_some())
    });
    let is_defined = |name| {
        let found = function.lookup(&format!("_QP{name}"));
        found.is_some_and(|found| !found.blocks().is_empty())
    };
    // Those functions link in flang's extensions, which a program cannot then define itself.
    if statements.is_empty() || EXTENSIONS.into_iter().chain(["qsort"]).any(is_defined) {
        return Vec::new();
    }
    statements.into_values().flatten().collect()
}

pub(super) fn divert(call: Op) {
    let name = format!("ccopt_io_{}", step(call).unwrap_or_default());
    if call.lookup(&name).is_none()
        && let Some(declaration) = call.called()
    {
        let copy = Builder::after(declaration).copy(declaration);
        copy.set(func::Func::SYM_NAME, &name);
    }
    call.set(fir::Call::CALLEE, &name);
}
