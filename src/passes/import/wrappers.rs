//! The procedures that take mapped arrays but are not copied to their calls.
//!
//! A recursive one gets an entry that takes handles, and learns the mappings at run time. An
//! HPF_LOCAL one stays as it is, behind a stub that has its directives.

use super::markers::Directive;
use super::name_of;
use crate::analysis::memory::{self, HANDLES};
use crate::analysis::symbol::Symbol;
use crate::ir::{Attr, Builder, Extent, Form, Op, Result, Trait, Type, Value};
use ccopt_directives::{INTERFACE_PREFIX, Marker};
use std::collections::HashMap;

/// The unit attribute of the call in an entry, which is replaced by the procedure's body.
pub(super) const ENTERS: &str = "hpf.enters";
/// The unit attribute of a call that takes each rank's part of its mapped arguments.
pub(in crate::passes) const LOCAL: &str = "hpf.local";
/// The unit attribute of a call that takes all of them, by its own wish.
pub(super) const SERIAL: &str = "hpf.serial";

/// A call whose results are like `results`.
pub(super) fn call(b: Builder, name: &str, actuals: &[Value], results: &[Value]) -> Op {
    let types: Vec<_> = results.iter().map(|result| result.ty()).collect();
    b.op("fir.call")
        .attr("callee", Attr::symbol(name))
        .operands(actuals)
        .results(&types)
        .build()
}

/// The Fortran variable whose address or descriptor an argument is.
pub(super) fn variable_behind(argument: Value) -> Value {
    let is_variable = |op: &Op| {
        matches!(
            op.name(),
            "hlfir.declare" | "hlfir.designate" | "hlfir.associate" | "fir.load"
        )
    };
    match argument.def() {
        Some(op) if is_variable(&op) => op.result(),
        op => op
            .and_then(memory::derived_from)
            .map_or(argument, variable_behind),
    }
}

/// A variable, as an argument of that type.
pub(super) fn pass(b: Builder, variable: Value, ty: Type) -> Value {
    match ty.form() {
        _ if variable.ty() == ty => variable,
        Form::Box if ty.has(Trait::Polymorphic) && ty.rank() == variable.ty().rank() => b
            .op("fir.rebox")
            .segments(&[&[b.boxed(variable)], &[], &[]])
            .value(ty),
        Form::Box => b.convert(b.boxed(variable), ty),
        Form::BoxChar => {
            let operands = [
                b.convert(b.address(variable), ty.element().reference()),
                b.length(variable),
            ];
            b.op("fir.emboxchar").operands(&operands).value(ty)
        }
        _ => b.convert(b.address(variable), ty),
    }
}

/// Redirects a call to the entry for its mapped arguments, if they are all arrays.
///
/// After the usual arguments, an entry takes a handle and the extents of each mapped one.
pub(super) fn call_recursive(
    original: Op,
    callee: Op,
    mapped: &[bool],
    entries: &mut HashMap<String, Op>,
    given: &mut HashMap<Op, Value>,
) {
    let positions = (0..mapped.len()).filter(|&position| mapped[position]);
    let arrays: Vec<_> = positions
        .map(|p| (p, variable_behind(original.operand(p)).ty()))
        .collect();
    let is_simple = |(_, ty): &(usize, Type)| {
        ty.rank() > 0 && ty.loaded().is_none_or(|ty| ty.form() != Form::Box)
    };
    if !arrays.iter().all(is_simple)
        || original
            .results()
            .iter()
            .any(|result| !result.ty().is_trivial())
    {
        return;
    }
    let name = (arrays.iter()).fold(name_of(callee).to_owned(), |name, (p, ty)| {
        format!("{name}.{p}r{}", ty.rank())
    });
    original.set_attr("callee", Attr::symbol(&name));
    original.set_attr(
        HANDLES,
        Attr::i64s(&arrays.iter().map(|&(p, _)| p as i64).collect::<Vec<_>>()),
    );
    if entries.contains_key(&name) {
        return;
    }
    let mut inputs: Vec<_> = original.operands().into_iter().map(Value::ty).collect();
    for (_, ty) in &arrays {
        inputs.push(Type::integer(64));
        inputs.extend(vec![Type::index(); ty.rank()]);
    }
    let results: Vec<_> = original.results().into_iter().map(Value::ty).collect();
    let entry = (Builder::before(callee).op("func.func"))
        .attr("sym_name", Attr::string(&name))
        .attr(
            "function_type",
            Attr::of_type(Type::function(&inputs, &results)),
        )
        .regions(1)
        .build();
    let body = entry.regions()[0].add_block(&inputs);
    let b = Builder::at_end(body, callee.location());
    let mut actuals = body.arguments();
    let mut extras = actuals.split_off(mapped.len()).into_iter();
    for (position, ty) in arrays {
        let handle = extras.next().expect("each array has a handle");
        let extents: Vec<_> = extras
            .by_ref()
            .take(ty.rank())
            .map(|length| Extent {
                lower: b.index(1),
                length,
            })
            .collect();
        let nowhere = b
            .op("fir.zero_bits")
            .value(ty.element().sequence(&vec![None; ty.rank()]).reference());
        let length = ty
            .element()
            .as_character()
            .and_then(|(_, n)| n)
            .map(|n| b.index(n));
        let variable = b.declare(nowhere, "an argument", &extents, length);
        given.extend(variable.def().map(|declare| (declare, handle)));
        actuals[position] = pass(b, variable, actuals[position].ty());
    }
    let inner = call(b, name_of(callee), &actuals, &original.results());
    inner.set_attr(ENTERS, Attr::unit());
    b.op("func.return").operands(&inner.results()).build();
    entries.insert(name, entry);
}

/// A subroutine that has the declarations and directives of an HPF_LOCAL one, and calls it.
///
/// Only a descriptor can tell a procedure how large its part is, so without one there is no stub.
pub(super) fn local_stub(callee: Op, interfaces: &[Op]) -> Result<Option<Op>> {
    let name = name_of(callee);
    let plain = Symbol::of(name).name;
    let is_its = |stub: &&Op| {
        let rest = name_of(**stub)
            .split_once(INTERFACE_PREFIX)
            .and_then(|(_, rest)| rest.split_once('_'));
        rest.is_some_and(|(_, own)| own == plain)
            && stub.attr("function_type") == callee.attr("function_type")
    };
    let model = interfaces.iter().find(is_its).copied().unwrap_or(callee);
    let is_described = |dummy: &Value| dummy.ty().rank() == 0 || dummy.ty().form() == Form::Box;
    let has_result = callee
        .find("func.return")
        .iter()
        .any(|end| !end.operands().is_empty());
    if has_result || !callee.body().arguments().iter().all(is_described) {
        return Ok(None);
    }
    let stub = Builder::before(model).copy(model);
    let entry = stub.body();
    let is_specification = |directive: &Directive| {
        directive.call.block() == entry
            && !matches!(
                directive.marker,
                Marker::Independent { .. } | Marker::OnHome { .. }
            )
            && directive
                .subject()
                .is_none_or(|(_, is_executable)| !is_executable)
    };
    let last = Directive::all(stub)?
        .into_iter()
        .take_while(is_specification)
        .last();
    let is_end = |op: &Op| op.is("hlfir.end_associate") || op.is("hlfir.copy_out");
    let after = std::iter::successors(last.and_then(|directive| directive.call.next()), |op| {
        op.next()
    });
    let statements: Vec<_> = after.skip_while(is_end).collect();
    statements.into_iter().rev().for_each(Op::erase);
    stub.blocks()[1..].iter().for_each(|block| block.erase());
    let b = Builder::at_end(entry, callee.location());
    let actual = |dummy: Value| match dummy.users().into_iter().find(|op| op.is("hlfir.declare")) {
        Some(declare) if dummy.ty().rank() > 0 => b.convert(declare.result(), dummy.ty()),
        _ => dummy,
    };
    let actuals: Vec<_> = entry.arguments().into_iter().map(actual).collect();
    call(b, name, &actuals, &[]).set_attr(LOCAL, Attr::unit());
    b.op("func.return").build();
    Ok(Some(stub))
}
