//! `--check-independent`: has the run test each INDEPENDENT loop.
//!
//! The mappings go, so every rank runs the serial program, and one address is one element.

use super::build::{self, Loops};
use super::import::{self, Directive};
use super::runtime::{Runtime, words};
use super::simplify;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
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
        // flang would take a library function in a WHERE for an elemental one.
        import::expand_unmapped(function)?;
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
    module.lower_ordered_assignments()?;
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
            Event::Create if op.is("hlfir.copy_in") => Builder::after(op).when(op.results()[1]),
            Event::Create => Builder::after(op),
            _ => Builder::before(op),
        };
        report(runtime, b, variable, event);
        if op.has("realloc") && matches!(event, Event::Create) {
            report(runtime, b, b.load(variable), Event::WriteScalar);
        }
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
    if let Some(variable) = allocated(op) {
        let reads = op.is("hlfir.assign").then(|| op.operand(0));
        let reads = reads.filter(|&source| is_variable(source));
        let reads = reads.map(|source| (op, source, Event::Read));
        return Vec::from_iter(reads.into_iter().chain([(op, variable, Event::Create)]));
    } else if memory::is_call(op) {
        return Vec::new();
    } else if op.is("hlfir.declare") || op.is("hlfir.associate") {
        let storage = memory::origin(op.result()).def().map(Op::name);
        let is_new = memory::root(op.result()) == op.result()
            && matches!(
                storage,
                Some("fir.alloca" | "fir.allocmem" | "hlfir.associate")
            )
            && !is_descriptor(op.result());
        return Vec::from_iter(is_new.then(|| (op, op.result(), Event::Create)));
    }
    let mut accesses = memory.accesses(op);
    accesses.retain(|_| {
        op.name().starts_with("hlfir.") || matches!(op.name(), "fir.load" | "fir.store")
    });
    // flang may note the targets of a FORALL first, and then assign through a descriptor of its own.
    let is_noted = |access: &memory::Access| {
        op.is("hlfir.assign") && is_descriptor(memory::root(access.address))
    };
    accesses.retain(|access| is_variable(access.address) || is_noted(access));
    let event = |access: &memory::Access| match memory::root(access.address).ty().rank() {
        _ if !access.touch.writes || access.touch.reads => Event::Read,
        0 if is_variable(access.address) => Event::WriteScalar,
        _ => Event::Write,
    };
    accesses
        .iter()
        .map(|access| (op, access.address, event(access)))
        .collect()
}

fn is_variable(address: Value) -> bool {
    memory::root(address).def_named("hlfir.declare").is_some()
}

fn is_descriptor(address: Value) -> bool {
    address
        .ty()
        .loaded()
        .is_some_and(|ty| ty.form() == Form::Box)
}

/// What `op` gives memory from the heap, which an earlier iteration may have had for something else.
fn allocated(op: Op) -> Option<Value> {
    match op.name() {
        "hlfir.copy_in" => Some(op.result()),
        "hlfir.assign" => op.has("realloc").then(|| op.operand(1)),
        "fir.store" => {
            let embox = op.operand(0).def_named("fir.embox")?;
            embox.operand(0).def_named("fir.allocmem")?;
            Some(op.operand(1))
        }
        "fir.call" => {
            let routine = memory::calls::entry_name(op)?;
            let allocates = routine.ends_with("Allocate") || routine.ends_with("AllocateSource");
            allocates.then_some(())?;
            Some(op.operand(0).def_named("fir.convert")?.operand(0))
        }
        _ => None,
    }
}

/// The places in an element at which a part of it may start: their number, and the bytes between.
fn parts(b: Builder, element: Value) -> (Poly, i64) {
    let ty = element.ty().element();
    let bytes = ty.bytes(b.module());
    match (ty.as_character(), bytes) {
        (Some((kind, _)), _) => (Poly::of(b.length(element)), kind.into()),
        (_, Some(bytes)) if ty.complex_part().is_some() => (2.into(), bytes / 2),
        (_, Some(bytes)) if !ty.is_trivial() => (bytes.into(), 1),
        _ => (1.into(), 1),
    }
}

/// Tells the runtime of an event, for each element of a variable.
fn report(runtime: &Runtime, b: Builder, variable: Value, event: Event) {
    let name = is_variable(variable).then(|| memory::name(memory::root(variable)));
    let name = runtime.text(b, name.unwrap_or_default());
    let variable = match is_descriptor(variable) {
        true if matches!(event, Event::Create | Event::New | Event::Reduce) => b.load(variable),
        true => return,
        // The second result of a declaration lacks the shape.
        false => variable
            .def_named("hlfir.declare")
            .map_or(variable, Op::result),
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
    let (place, (count, step)) = (runtime.place(loops.body), parts(loops.body, element));
    let arguments = words![place, name, element, count, step, event as i64];
    runtime.call(loops.body, "ccopt_check", &arguments);
}
