//! The start and the end of the run.

use crate::analysis::memory::calls::Callee;
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Op, Result, comm, fir, func, hpf};
use crate::passes::runtime::{Runtime, words};
use ccopt_runtime::{Program, abi};
use std::collections::{HashMap, HashSet};

/// The calls that start the ranks on the simulator, and over MPI.
const STARTS: [abi::Function<2>; 2] = [abi::START, abi::MPI_START];

/// Starts the ranks in the main program, and ends them wherever they all stop together.
pub(super) fn start_and_finish(runtime: &Runtime, module: Op, program: &Program) -> Result<()> {
    let mut ends = Vec::new();
    let partial = called_in_parallel(module);
    for function in module.functions() {
        if function.symbol_name() == Some(MAIN) {
            let description = serde_json::to_string(program)
                .map_err(|error| function.error(format!("cannot describe the program: {error}")))?;
            let b = Builder::at_start(function.body(), function.location());
            let arguments = words![runtime.text(b, &description), description.len() as i64];
            runtime.call(b, STARTS[usize::from(module.has(comm::MPI))], &arguments);
            ends.extend(function.all::<func::Return>().map(Op::from));
        }
        if !partial.contains(&function) {
            ends.extend(function.walk().filter(|&call| {
                Callee::of(call) == Some(Callee::Stop)
                    && call.enclosing::<hpf::Parallel>().is_none()
            }));
        }
    }
    for end in ends {
        runtime.call(Builder::before(end), abi::FINISH, &[]);
    }
    Ok(())
}

/// The functions that some ranks may run while others do not.
fn called_in_parallel(module: Op) -> HashSet<Op> {
    let named = |function: Op| (function.symbol_name(), function);
    let functions: HashMap<_, _> = module.functions().map(named).collect();
    let mut found = HashSet::new();
    let mut pending = Vec::from_iter(module.all::<hpf::Parallel>().map(Op::from));
    while let Some(caller) = pending.pop() {
        let calls = caller.all::<fir::Call>();
        let callees = calls.filter_map(|call| functions.get(&call.callee()).copied());
        pending.extend(callees.filter(|&callee| found.insert(callee)));
    }
    found
}

pub(super) fn rank(runtime: &Runtime, op: Op) {
    op.replace_with(&[runtime.ask(Builder::before(op), abi::RANK, &[])]);
}

/// Asks for each `hpf.extent` once in a function, so that no loop does.
pub(super) fn extents(runtime: &Runtime, module: Op) {
    for function in module.functions() {
        let is_start = |op: &Op| STARTS.iter().any(|start| op.callee() == Some(start.name));
        let start = function.body().ops().find(is_start);
        let mut known = HashMap::new();
        for op in function.all::<hpf::Extent>() {
            let b = start.map_or_else(|| Builder::before(op).at_entry(), Builder::after);
            let key = [op.axes(), op.axis()];
            let ask = || runtime.ask(b, abi::DEFAULT_EXTENT, &words![key[0], key[1]]);
            op.replace_with(&[*known.entry(key).or_insert_with(ask)]);
        }
    }
}
