//! `--mark-loops`: marks the loops of INDEPENDENT directives, and gives them ordinary copies of the
//! mapped arrays that are NEW or a REDUCTION in them.

use super::{mapped, on_home};
use crate::analysis::dependence::element_of;
use crate::analysis::memory::{self, Access, Memory};
use crate::ir::{Builder, Flag, Form, Is, Op, Result, Value, fir, hlfir, hpf};
use crate::passes::{build, directives};

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    for directive in module.all::<hpf::Directive>() {
        match directive.view() {
            Is::HpfDirectiveIndependent(op) => mark(op),
            Is::HpfDirectiveOnHome(op) => on_home::mark(op),
            _ => continue,
        }
        directives::erase(*directive);
    }
    Ok(())
}

fn mark(directive: hpf::DirectiveIndependent) {
    let loops = directive.to::<hpf::Directive>().loops().map(Op::from);
    let marked: Vec<_> = loops.take(directive.depth() as usize).collect();
    let Some(&first) = marked.first() else {
        return;
    };
    marked.iter().for_each(|op| op.mark(hpf::INDEPENDENT));
    for (reduces, variables) in [(false, directive.fresh()), (true, directive.reduced())] {
        let mut names = Vec::new();
        for variable in variables {
            // A dummy may stand for a part of its actual, and NEW says nothing of the rest.
            let Some(declare) = directives::whole_variable(variable) else {
                continue;
            };
            let mut variable = declare.result();
            if reduces && mapped::reaches(variable) && mark_indirect_stores(first, variable) {
                continue;
            }
            if variable.ty().rank() > 0
                && mapped::reaches(variable)
                && !declare.has_flag(Flag::Allocatable)
            {
                variable = replicate_in(first, declare, reduces);
            }
            let root = memory::root(variable);
            if root == variable || reduces {
                names.extend(root.def().and_then(|op| op.variable_name()));
            }
        }
        // The clause of an outer loop holds in the inner ones.
        if reduces {
            names.extend(
                first
                    .ancestors()
                    .find_map(|outer| outer.get(hpf::REDUCTION)),
            );
        }
        if !names.is_empty() {
            for op in &marked {
                match reduces {
                    true => op.set(hpf::REDUCTION, &names.join(" ")),
                    false => op.set(hpf::NEW, &names.join(" ")),
                }
            }
        }
    }
}

/// Marks the stores of a loop to an array, if all are plain assignments and data decides some
/// subscript. Such an array stays mapped, since each rank may need only a few of its elements.
fn mark_indirect_stores(each: Op, array: Value) -> bool {
    let memory = Memory::default();
    let accesses = each.walk().flat_map(|op| memory.accesses(op));
    let writes: Vec<_> = accesses.filter(|access| access.touch.writes).collect();
    let is_own = |access: &&Access| memory::root(access.address) == memory::root(array);
    // flang sets the variable of a DO loop with a plain store.
    let is_data = |address: Value| {
        let assigns = |write: &Access| write.address == address && !write.op.is(fir::Store);
        element_of(address).is_some() || writes.iter().any(assigns)
    };
    let (mut pending, mut is_indirect) = (Vec::new(), false);
    let is_masked = |(user, _): &(Op, Value)| each.contains(*user) && user.is(hlfir::Yield);
    if memory::terminal_uses(array).iter().any(is_masked) {
        return false;
    }
    for write in writes.iter().filter(is_own) {
        match write.op.code() {
            hlfir::Assign => pending.push(write.address),
            _ => return false,
        }
    }
    while let Some(value) = pending.pop() {
        match value.def().filter(|&op| each.contains(op)) {
            Some(op) if let Some(load) = op.cast::<fir::Load>() => {
                is_indirect |= is_data(load.memref())
            }
            Some(op) => pending.extend(op.operands()),
            None => {}
        }
    }
    for write in writes.iter().filter(is_own).filter(|_| is_indirect) {
        write.op.set(hpf::REDUCTION, "");
    }
    is_indirect
}

/// Lets a loop work on an ordinary copy of a mapped array.
fn replicate_in(op: Op, declare: hlfir::Declare, keeps_value: bool) -> Value {
    let (b, variable) = (Builder::before(op), declare.result());
    let length = b.any_length(variable);
    let bounds = build::bounds(b, variable);
    let copy = build::plain_array(b, variable.ty().element(), &bounds, length);
    // A clause must not take the copy for the array.
    if let (Some(op), Some(name)) = (copy.def(), declare.variable_name()) {
        op.set(hlfir::Declare::UNIQ_NAME, &format!("{name}.copy"));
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
