//! `--check-independent`: has the run test each INDEPENDENT loop.
//!
//! The mappings go, so every rank runs the serial program, and one address is one element.

use super::build::{self, Loops};
use super::import::Directive;
use super::runtime::{Runtime, words};
use super::simplify;
use crate::analysis::memory::{self, Memory};
use crate::ir::{Builder, Form, Op, Result, Value};
use ccopt_directives::{Arg, Marker};
use indexmap::IndexSet;

/// As `ccopt_check` numbers them.
#[derive(Clone, Copy)]
enum Event {
    Read,
    Write,
    WriteScalar,
    Create,
    New,
    Reduce,
}

pub(super) fn run(module: Op) -> Result<()> {
    let runtime = &Runtime::new(module);
    let mut checked = Vec::new();
    for function in module.functions() {
        simplify::raise_loops(function);
        for directive in Directive::all(function)? {
            if let Marker::Independent {
                loops,
                new,
                reduction,
                ..
            } = &directive.marker
            {
                let variables = |args: &[Arg]| -> Result<Vec<_>> {
                    let all = args.iter().map(|&arg| directive.variable(arg));
                    all.map(|declare| declare.map(Op::result)).collect()
                };
                let clauses = [variables(new)?, variables(reduction)?];
                checked.extend(
                    directive
                        .loops(*loops)
                        .into_iter()
                        .map(|op| (op, clauses.clone())),
                );
            }
            directive.erase();
        }
    }
    let mut ops: IndexSet<_> = checked.iter().flat_map(|(each, _)| each.walk()).collect();
    let mut next = 0;
    while let Some(&op) = ops.get_index(next) {
        let callee = op.callee().and_then(|name| op.lookup(name));
        ops.extend(
            callee
                .filter(|function| !ops.contains(function))
                .map(Op::walk)
                .unwrap_or_default(),
        );
        next += 1;
    }
    let memory = Memory::default();
    let events: Vec<_> = ops.into_iter().flat_map(|op| events(&memory, op)).collect();
    for (op, variable, event) in events {
        let b = match event {
            Event::Create => Builder::after(op),
            _ => Builder::before(op),
        };
        report(runtime, b, variable, event);
    }
    for (each, [new, reductions]) in checked {
        let b = Builder::before(each);
        runtime.call(b, "ccopt_check_begin", &words![runtime.place(b)]);
        reductions
            .into_iter()
            .for_each(|v| report(runtime, b, v, Event::Reduce));
        let b = Builder::at_start(each.body(), each.location());
        runtime.call(
            b,
            "ccopt_check_iteration",
            &words![each.body().arguments()[0]],
        );
        new.into_iter()
            .for_each(|v| report(runtime, b, v, Event::New));
        runtime.call(Builder::after(each), "ccopt_check_end", &[]);
    }
    Ok(())
}

/// What an op does to variables, reads first.
fn events(memory: &Memory, op: Op) -> Vec<(Op, Value, Event)> {
    // These constructs hold only their own ops.
    let is_construct = |op: Op| {
        matches!(
            op.name(),
            "hlfir.where" | "hlfir.forall" | "hlfir.region_assign"
        )
    };
    if op.ancestors().any(is_construct) || memory::is_call(op) {
        return Vec::new();
    } else if op.is("hlfir.declare") || op.is("hlfir.associate") {
        let storage = memory::origin(op.result()).def().map(Op::name);
        let is_new = memory::root(op.result()) == op.result()
            && matches!(
                storage,
                Some("fir.alloca" | "fir.allocmem" | "hlfir.associate")
            )
            && op
                .result()
                .ty()
                .loaded()
                .is_none_or(|ty| ty.form() != Form::Box);
        return Vec::from_iter(is_new.then(|| (op, op.result(), Event::Create)));
    }
    let mut accesses = memory.accesses(op);
    accesses.retain(|_| {
        op.name().starts_with("hlfir.") || matches!(op.name(), "fir.load" | "fir.store")
    });
    accesses.retain(|access| {
        memory::root(access.address)
            .def_named("hlfir.declare")
            .is_some()
    });
    let event = |access: &memory::Access| match memory::root(access.address).ty().rank() {
        _ if !access.touch.writes || access.touch.reads => Event::Read,
        0 => Event::WriteScalar,
        _ => Event::Write,
    };
    accesses
        .iter()
        .map(|access| (op, access.address, event(access)))
        .collect()
}

/// Tells the runtime of an event, for each element of a variable.
fn report(runtime: &Runtime, b: Builder, variable: Value, event: Event) {
    let name = runtime.text(b, memory::name(memory::root(variable)));
    let is_descriptor = variable
        .ty()
        .loaded()
        .is_some_and(|ty| ty.form() == Form::Box);
    let variable = match is_descriptor {
        true if matches!(event, Event::New | Event::Reduce) => b.load(variable),
        true => return,
        false => variable,
    };
    if memory::is_assumed_size(variable) {
        return;
    }
    let extents: Vec<_> = build::bounds(b, variable)
        .iter()
        .map(|range| range.length())
        .collect();
    let loops = Loops::new(b, &build::from_one(&extents));
    let element = build::element_at(loops.body, variable, &loops.indices);
    let arguments = words![runtime.place(loops.body), name, element, event as i64];
    runtime.call(loops.body, "ccopt_check", &arguments);
}
