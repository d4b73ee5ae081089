//! `--check-independent`: has the run test each INDEPENDENT loop.
//!
//! The mappings go, so every rank runs the serial program, and one address is one element.

use super::build::{self, Loops};
use super::runtime::{Runtime, words};
use super::{directives, import, simplify};
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Dialect, Form, Is, Op, Result, Value, fir, hlfir, hpf};
use ccopt_runtime::abi::{self, event};

use indexmap::IndexSet;

pub(super) fn run(module: Op) -> Result<()> {
    let runtime = &Runtime::new(module);
    let mut checked = Vec::new();
    directives::read(module)?;
    module.functions().for_each(simplify::raise_loops);
    // flang would take a library function in a WHERE for an elemental one.
    import::intrinsics::run(module)?;
    for directive in module.all::<hpf::Directive>() {
        let loops = directive
            .loops()
            .take(directive.depth().unwrap_or(0) as usize);
        checked.extend(loops.map(|op| (*op, [directive.fresh(), directive.reduced()])));
        directives::erase(*directive);
    }
    module.lower_ordered_assignments()?;
    let mut ops: IndexSet<_> = checked.iter().flat_map(|(each, _)| each.walk()).collect();
    let mut next = 0;
    while let Some(&op) = ops.get_index(next) {
        let callee = op.called();
        let new = callee.filter(|function| !ops.contains(function));
        ops.extend(new.into_iter().flat_map(Op::walk));
        next += 1;
    }
    let memory = Memory::default();
    let events: Vec<_> = ops.into_iter().flat_map(|op| events(&memory, op)).collect();
    for (op, variable, event) in events {
        let b = match event {
            event::CREATE if let Some(copy) = op.cast::<hlfir::CopyIn>() => {
                Builder::after(op).when(copy.was_copied())
            }
            event::CREATE => Builder::after(op),
            _ => Builder::before(op),
        };
        report(runtime, b, variable, event);
        if op.has(hlfir::Assign::REALLOC) && matches!(event, event::CREATE) {
            report(runtime, b, b.load(variable), event::WRITE_SCALAR);
        }
    }
    for (each, [new, reductions]) in checked {
        let b = Builder::before(each);
        runtime.call(b, abi::CHECK_BEGIN, &words![runtime.place(b)]);
        reductions
            .into_iter()
            .for_each(|v| report(runtime, b, v, event::REDUCE));
        let b = Builder::at_start(each.body(), each.location());
        runtime.call(b, abi::CHECK_ITERATION, &words![each.loop_index()]);
        new.into_iter()
            .for_each(|v| report(runtime, b, v, event::NEW));
        runtime.call(Builder::after(each), abi::CHECK_END, &[]);
    }
    Ok(())
}

/// What an op does to variables, reads first.
fn events(memory: &Memory, op: Op) -> Vec<(Op, Value, i64)> {
    if let Some(variable) = allocated(op) {
        let reads = op.cast::<hlfir::Assign>().map(|op| op.rhs());
        let reads = reads.filter(|&source| is_variable(source));
        let reads = reads.map(|source| (op, source, event::READ));
        return Vec::from_iter(reads.into_iter().chain([(op, variable, event::CREATE)]));
    } else if memory::is_call(op) {
        return Vec::new();
    } else if op.is(hlfir::Declare) || op.is(hlfir::Associate) {
        let storage = memory::origin(op.result()).def().map(Op::code);
        let is_new = memory::root(op.result()) == op.result()
            && matches!(
                storage,
                Some(fir::Alloca | fir::Allocmem | hlfir::Associate)
            )
            && !is_descriptor(op.result());
        return Vec::from_iter(is_new.then(|| (op, op.result(), event::CREATE)));
    }
    let mut accesses = memory.accesses(op);
    accesses
        .retain(|_| op.dialect() == Dialect::Hlfir || matches!(op.code(), fir::Load | fir::Store));
    // flang may note the targets of a FORALL first, and then assign through a descriptor of its own.
    let is_noted = |access: &memory::Access| {
        op.is(hlfir::Assign) && is_descriptor(memory::root(access.address))
    };
    accesses.retain(|access| is_variable(access.address) || is_noted(access));
    let event = |access: &memory::Access| match memory::root(access.address).ty().rank() {
        _ if !access.touch.writes || access.touch.reads => event::READ,
        0 if is_variable(access.address) => event::WRITE_SCALAR,
        _ => event::WRITE,
    };
    accesses
        .iter()
        .map(|access| (op, access.address, event(access)))
        .collect()
}

fn is_variable(address: Value) -> bool {
    memory::root(address).is_from(hlfir::Declare)
}

fn is_descriptor(address: Value) -> bool {
    address
        .ty()
        .loaded()
        .is_some_and(|ty| ty.form() == Form::Box)
}

/// What `op` gives memory from the heap, which an earlier iteration may have had for something else.
fn allocated(op: Op) -> Option<Value> {
    match op.view() {
        Is::HlfirCopyIn(_) => Some(op.result()),
        Is::HlfirAssign(op) => op.realloc().then(|| op.lhs()),
        Is::FirStore(op) => {
            let embox = op.value().def_as::<fir::Embox>()?;
            embox.memref().def_as::<fir::Allocmem>()?;
            Some(op.memref())
        }
        Is::FirCall(_) => {
            let routine = memory::calls::entry_name(op)?;
            let allocates = routine.ends_with("Allocate") || routine.ends_with("AllocateSource");
            allocates.then_some(())?;
            let [descriptor] = op.arguments();
            Some(descriptor.def_as::<fir::Convert>()?.value())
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
fn report(runtime: &Runtime, b: Builder, variable: Value, event: i64) {
    let name = is_variable(variable).then(|| memory::name(memory::root(variable)));
    let name = runtime.text(b, name.unwrap_or_default());
    let variable = match is_descriptor(variable) {
        true if matches!(event, event::CREATE | event::NEW | event::REDUCE) => b.load(variable),
        true => return,
        // The second result of a declaration lacks the shape.
        false => variable
            .def_as::<hlfir::Declare>()
            .map_or(variable, |op| op.result()),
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
    let arguments = words![place, name, element, count, step, event];
    runtime.call(loops.body, abi::CHECK, &arguments);
}
