//! An HPF_LOCAL procedure stays as it is, behind a stub that has its directives.

use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Form, Op, Result, Value, func, hlfir, hpf};
use ccopt_directives::INTERFACE_PREFIX;

/// A subroutine that has the declarations and directives of an HPF_LOCAL one, and calls it.
///
/// Only a descriptor can tell a procedure how large its part is, so without one there is no stub.
pub(super) fn stub(callee: Op, interfaces: &[Op]) -> Result<Option<Op>> {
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
