//! Marks the loops of INDEPENDENT directives, and gives them ordinary copies of the mapped arrays
//! that are NEW or a REDUCTION in them.

use super::markers::Directive;
use crate::analysis::dependence::element_of;
use crate::analysis::memory::{self, Access, Memory};
use crate::analysis::nest::{INDEPENDENT, NEW, REDUCTION};
use crate::ir::{Attr, Builder, Flag, Form, Op, Result, Value};
use crate::passes::build;
use ccopt_directives::Arg;

pub(super) fn mark(
    directive: &Directive,
    loops: usize,
    clauses: [&[Arg]; 2],
    is_mapped: &dyn Fn(Value) -> bool,
) -> Result<()> {
    let marked = directive.loops(loops);
    let Some(&first) = marked.first() else {
        return Ok(());
    };
    marked
        .iter()
        .for_each(|op| op.set_attr(INDEPENDENT, Attr::unit()));
    for (clause, args) in [NEW, REDUCTION].into_iter().zip(clauses) {
        let mut names = Vec::new();
        for &arg in args {
            // A dummy may stand for a part of its actual, and NEW says nothing of the rest.
            let Some(declare) = directive.whole_variable(arg)? else {
                continue;
            };
            let mut variable = declare.result();
            if clause == REDUCTION && is_mapped(variable) && mark_indirect_stores(first, variable) {
                continue;
            }
            if variable.ty().rank() > 0
                && is_mapped(variable)
                && !declare.has_flag(Flag::Allocatable)
            {
                variable = replicate_in(first, declare, clause == REDUCTION);
            }
            let root = memory::root(variable);
            if root == variable || clause == REDUCTION {
                names.extend(root.def().and_then(|op| op.text("uniq_name")));
            }
        }
        // The clause of an outer loop holds in the inner ones.
        if clause == REDUCTION {
            names.extend(first.ancestors().find_map(|outer| outer.text(REDUCTION)));
        }
        if !names.is_empty() {
            marked
                .iter()
                .for_each(|op| op.set_attr(clause, Attr::string(&names.join(" "))));
        }
    }
    Ok(())
}

/// Marks the stores of a loop to an array, if all are plain assignments and data decides some
/// subscript. Such an array stays mapped, since each rank may need only a few of its elements.
fn mark_indirect_stores(each: Op, array: Value) -> bool {
    let memory = Memory::default();
    let accesses = each.walk().into_iter().flat_map(|op| memory.accesses(op));
    let writes: Vec<_> = accesses.filter(|access| access.touch.writes).collect();
    let is_own = |access: &&Access| memory::root(access.address) == memory::root(array);
    // flang sets the variable of a DO loop with a plain store.
    let is_data = |address: Value| {
        let assigns = |write: &Access| write.address == address && !write.op.is("fir.store");
        element_of(address).is_some() || writes.iter().any(assigns)
    };
    let (mut pending, mut is_indirect) = (Vec::new(), false);
    let is_masked = |(user, _): &(Op, Value)| each.contains(*user) && user.is("hlfir.yield");
    if memory::terminal_uses(array).iter().any(is_masked) {
        return false;
    }
    for write in writes.iter().filter(is_own) {
        match write.op.name() {
            "hlfir.assign" => pending.push(write.address),
            _ => return false,
        }
    }
    while let Some(value) = pending.pop() {
        match value.def().filter(|&op| each.contains(op)) {
            Some(op) if op.is("fir.load") => is_indirect |= is_data(op.operand(0)),
            Some(op) => pending.extend(op.operands()),
            None => {}
        }
    }
    for write in writes.iter().filter(is_own).filter(|_| is_indirect) {
        write.op.set_attr(REDUCTION, Attr::unit());
    }
    is_indirect
}

/// Lets a loop work on an ordinary copy of a mapped array.
fn replicate_in(op: Op, declare: Op, keeps_value: bool) -> Value {
    let (b, variable) = (Builder::before(op), declare.result());
    let length = variable
        .ty()
        .element()
        .as_character()
        .map(|_| b.length(variable));
    let copy = build::plain_array(
        b,
        variable.ty().element(),
        &build::bounds(b, variable),
        length,
    );
    // The census must not take the copy for the array.
    if let (Some(op), Some(name)) = (copy.def(), declare.text("uniq_name")) {
        op.set_attr("uniq_name", Attr::string(&format!("{name}.copy")));
    }
    for old in declare.results() {
        let is_box = old.ty().form() == Form::Box;
        old.replace_in(
            op,
            b.convert(if is_box { copy } else { b.address(copy) }, old.ty()),
        );
    }
    let after = Builder::after(op);
    if keeps_value {
        b.assign(variable, copy);
        after.assign(copy, variable);
    }
    build::release(after, copy);
    copy
}
