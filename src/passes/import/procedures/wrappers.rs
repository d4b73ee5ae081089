//! The procedures that take mapped arrays but are not copied to their calls.
//!
//! A recursive one gets an entry that takes handles, and learns the mappings at run time. An
//! HPF_LOCAL one stays as it is, behind a stub that has its directives.

use crate::analysis::memory::variable_behind;
use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Extent, Form, Op, Result, Type, Value, fir, func, hlfir, hpf};
use crate::passes::import::variables::pass;
use ccopt_directives::INTERFACE_PREFIX;
use std::collections::HashMap;

/// Redirects a call to the entry for its mapped arguments, if they are all arrays.
///
/// After the usual arguments, an entry takes a handle and the extents of each mapped one.
pub(super) fn call_recursive(
    original: Op,
    callee: Op,
    mapped: &[bool],
    entries: &mut HashMap<String, Op>,
) {
    let positions = (0..mapped.len()).filter(|&position| mapped[position]);
    let arrays: Vec<_> = positions
        .map(|p| (p, variable_behind(original.operands()[p]).ty()))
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
    let name = (arrays.iter()).fold(
        callee.symbol_name().unwrap_or_default().to_owned(),
        |name, (p, ty)| format!("{name}.{p}r{}", ty.rank()),
    );
    original.set(fir::Call::CALLEE, &name);
    original.set(
        hpf::HANDLES,
        &Vec::from_iter(arrays.iter().map(|&(p, _)| p as i64)),
    );
    if entries.contains_key(&name) {
        return;
    }
    let mut inputs: Vec<_> = original.operands().into_iter().map(Value::ty).collect();
    for (_, ty) in &arrays {
        inputs.push(Type::integer(64));
        inputs.extend(vec![Type::index(); ty.rank()]);
    }
    let results = original.result_types();
    let entry = (Builder::before(callee).op::<func::Func>())
        .sym_name(&name)
        .function_type(Type::function(&inputs, &results))
        .build();
    let body = entry.region().add_block(&inputs);
    let b = Builder::at_end(body, callee.location());
    let mut actuals = body.arguments();
    let mut extras = actuals.split_off(mapped.len()).into_iter();
    for (position, ty) in arrays {
        let handle = body.arguments().len() - extras.len();
        extras.next();
        let (lower, lengths) = (b.index(1), extras.by_ref().take(ty.rank()));
        let extents: Vec<_> = lengths.map(|length| Extent { lower, length }).collect();
        let nowhere = b.zero(ty.element().sequence(&vec![None; ty.rank()]).reference());
        let length = (ty.element().as_character()).and_then(|(_, n)| Some(b.index(n?)));
        let variable = b.declare(nowhere, "an argument", &extents, length);
        variable
            .def()
            .inspect(|op| op.set(hpf::GIVEN, handle as i64));
        actuals[position] = pass(b, variable, actuals[position].ty());
    }
    let inner = b.call(callee.symbol_name().unwrap_or_default(), &actuals, &results);
    inner.mark(hpf::ENTERS);
    b.op::<func::Return>().operands(&inner.results()).build();
    entries.insert(name, *entry);
}

/// A subroutine that has the declarations and directives of an HPF_LOCAL one, and calls it.
///
/// Only a descriptor can tell a procedure how large its part is, so without one there is no stub.
pub(super) fn local_stub(callee: Op, interfaces: &[Op]) -> Result<Option<Op>> {
    let name = callee.symbol_name().unwrap_or_default();
    let plain = Symbol::of(name).name;
    let is_its = |stub: &&Op| {
        let rest = stub
            .symbol_name()
            .unwrap_or_default()
            .split_once(INTERFACE_PREFIX)
            .and_then(|(_, rest)| rest.split_once('_'));
        rest.is_some_and(|(_, own)| own == plain)
            && stub.get(func::Func::FUNCTION_TYPE) == callee.get(func::Func::FUNCTION_TYPE)
    };
    let model = interfaces.iter().find(is_its).copied().unwrap_or(callee);
    let is_described = |dummy: &Value| dummy.ty().rank() == 0 || dummy.ty().form() == Form::Box;
    let has_result = callee
        .all::<func::Return>()
        .any(|end| !end.operands().is_empty());
    if has_result || !callee.body().arguments().iter().all(is_described) {
        return Ok(None);
    }
    let stub = Builder::before(model).copy(model);
    let entry = stub.body();
    let is_specification = |op: &hpf::Directive| {
        op.block() == entry
            && !op.executable()
            && !matches!(op.code(), hpf::DirectiveIndependent | hpf::DirectiveOnHome)
    };
    let last = stub.all().take_while(is_specification).last();
    let statements: Vec<_> =
        std::iter::successors(last.and_then(|op| op.next()), |op| op.next()).collect();
    statements.into_iter().rev().for_each(Op::erase);
    stub.blocks()[1..].iter().for_each(|block| block.erase());
    let b = Builder::at_end(entry, callee.location());
    let actual = |dummy: Value| match dummy.users().find(|op| op.is(hlfir::Declare)) {
        Some(declare) if dummy.ty().rank() > 0 => b.convert(declare.result(), dummy.ty()),
        _ => dummy,
    };
    let actuals: Vec<_> = entry.arguments().into_iter().map(actual).collect();
    b.call(name, &actuals, &[]).mark(hpf::LOCAL);
    b.op::<func::Return>().build();
    Ok(Some(stub))
}
