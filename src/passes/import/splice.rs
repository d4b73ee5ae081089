//! Puts a copy of a procedure's body in the place of a call.
//!
//! Afterwards each variable has one outermost declaration: scalar dummies are their actuals, and
//! the static and host variables of both procedures are the same values. An array dummy stays a
//! declaration on top of its actual.

use super::statics::storage;
use crate::analysis::memory::storage::{overlap, span};
use crate::analysis::memory::{self, ALIASED_ATTRIBUTE};
use crate::ir::{Attr, Builder, Flag, Form, Op, Value};
use crate::passes::build::{self, rebuild};
use std::collections::HashMap;

/// A local array of more bytes goes on the heap, so that copies do not add up on one stack frame.
const MOST_ON_STACK: i64 = 4096;

/// The unit attribute of the declaration of a copy's dummy, whose actual may have none.
pub(super) const DUMMY: &str = "hpf.dummy";

/// One copy of a procedure.
pub(super) struct Instance {
    /// Its ops, in order. Some are erased.
    pub ops: Vec<Op>,
    /// An op that stands where it returns.
    pub end: Op,
    /// An array result, and an op that stands where its value is no longer needed.
    pub result: Option<(Op, Op)>,
}

pub(super) fn inline(call: Op, callee: Op) -> Instance {
    let holder = call.parent().filter(|op| op.is("hlfir.eval_in_mem"));
    if let Some(holder) = holder {
        // Only the saving of the result stays behind.
        let b = Builder::before(holder);
        let earlier = holder
            .body()
            .ops()
            .into_iter()
            .filter(|op| !op.is("fir.save_result") && !op.is_terminator());
        earlier.for_each(|op| _ = b.take(op));
    }
    let b = Builder::before(call);
    let copy = Builder::before(callee).copy(callee);
    let entry = copy.body();
    let mut variables = copy.find("hlfir.declare");
    variables = variables.into_iter().map(without_scope).collect();
    let is_passed = |declare: &&Op| memory::origin(declare.result()).def().is_none();
    let dummies: Vec<_> = variables.iter().filter(is_passed).copied().collect();
    let result = array_result(copy);
    for (dummy, actual) in entry.arguments().into_iter().zip(call.operands()) {
        dummy.replace_with(b.convert(actual, dummy.ty()));
    }
    let ops = copy.walk().split_off(1);
    let allocations: Vec<_> = entry
        .ops()
        .into_iter()
        .filter(|op| op.is("fir.alloca"))
        .collect();
    b.take_body(entry);
    let values = take_branches(b, copy, call);
    let end = b.anchor();
    let result = result.map(|variable| (variable, give_array(call, holder, variable)));
    for save in call
        .result_users()
        .into_iter()
        .filter(|op| op.is("fir.save_result"))
    {
        Builder::before(save).store(save.operand(0), save.operand(1));
        save.erase();
    }
    call.replace_with(&values);
    copy.erase();

    for alloca in allocations {
        let is_result =
            |(variable, _): &(Op, Op)| memory::origin(variable.result()) == alloca.result();
        allocate_once(alloca, result.filter(is_result).map_or(end, |(_, end)| end));
    }
    ops.iter()
        .filter(|op| op.is("fir.load") && !op.is_erased())
        .for_each(|&load| forward_capture(load));
    for declare in variables {
        if dummies.contains(&declare) {
            if !declare.has_flag(Flag::HostAssociated) {
                declare.set_attr(DUMMY, Attr::unit());
            }
            join_dummy(declare);
        } else if declare.has_flag(Flag::HostAssociated) {
            join_host(declare);
        } else {
            join_static(declare);
        }
    }
    for &op in &ops {
        fold_presence(op);
    }
    Instance { ops, end, result }
}

/// A declaration without the promise that it has no other name, which held for the callee alone.
fn without_scope(declare: Op) -> Op {
    let mut lists = declare.segments();
    let scope = lists.iter_mut().find(|list| {
        list.first()
            .is_some_and(|v| v.def_named("fir.dummy_scope").is_some())
    });
    let Some(scope) = scope else { return declare };
    scope.clear();
    let lists: Vec<_> = lists.iter().map(Vec::as_slice).collect();
    let types: Vec<_> = declare.results().iter().map(|result| result.ty()).collect();
    let mut draft = Builder::before(declare)
        .op("hlfir.declare")
        .segments(&lists)
        .results(&types);
    for name in declare.attr_names() {
        if let Some(value) = declare
            .attr(name)
            .filter(|_| !matches!(name, "operandSegmentSizes" | "dummy_arg_no"))
        {
            draft = draft.attr(name, value);
        }
    }
    let new = draft.build();
    declare.replace_with(&new.results());
    new
}

/// The variable that a function returns as an array. Its loads are erased.
fn array_result(function: Op) -> Option<Op> {
    let mut variable = None;
    for end in function.find("func.return") {
        let load = end
            .operands()
            .first()?
            .def_named("fir.load")
            .filter(|op| op.result().ty().form() == Form::Sequence)?;
        variable = memory::root(load.operand(0)).def();
        Builder::before(end).op("func.return").build();
        end.erase();
        load.erase();
    }
    variable
}

/// Moves what follows the first block's straight code. Returns the results.
fn take_branches(b: Builder, function: Op, call: Op) -> Vec<Value> {
    let first = function.body().terminator().expect("a block has an end");
    if first.is("func.return") {
        return first.operands();
    }
    let types = call
        .results()
        .into_iter()
        .map(Value::ty)
        .filter(|ty| ty.form() != Form::Sequence);
    let holder = b
        .op("scf.execute_region")
        .regions(1)
        .results(&types.collect::<Vec<_>>())
        .build();
    let region = holder.regions()[0];
    Builder::at_end(region.add_block(&[]), b.location()).take(first);
    function.blocks()[1..]
        .iter()
        .for_each(|block| block.move_to(region));
    for end in holder.find("func.return") {
        Builder::before(end)
            .op("scf.yield")
            .operands(&end.operands())
            .build();
        end.erase();
    }
    holder.results()
}

/// Makes the users of a call's array take the result variable. Returns where they are done.
fn give_array(call: Op, holder: Option<Op>, variable: Op) -> Op {
    let b = Builder::before(call);
    let Some(holder) = holder else {
        let Some(save) = call.result_users().pop() else {
            return b.anchor();
        };
        let (b, result) = (Builder::before(save), variable.result());
        let length = result
            .ty()
            .element()
            .as_character()
            .map(|_| b.length(result));
        b.assign(
            result,
            b.declare(save.operand(1), ".tmp.ccopt", &b.extents(result), length),
        );
        let end = b.anchor();
        save.erase();
        return end;
    };
    let expression =
        (b.op("hlfir.as_expr").operands(&[variable.result()])).value(holder.result().ty());
    holder.replace_with(&[expression]);
    let destroy = expression
        .users()
        .into_iter()
        .find(|op| op.is("hlfir.destroy"));
    destroy
        .map_or(Builder::at_end(b.block(), b.location()), Builder::after)
        .anchor()
}

/// Keeps a local variable from taking new stack space each time that its copy runs.
fn allocate_once(alloca: Op, end: Op) {
    let b = Builder::before(alloca);
    let ty = alloca
        .attr("in_type")
        .and_then(Attr::as_type)
        .expect("an alloca has a type");
    if alloca.operands().is_empty()
        && ty
            .bytes(alloca.module())
            .is_none_or(|bytes| bytes <= MOST_ON_STACK)
    {
        if alloca.previous().is_some() || b.at_entry().block() != b.block() {
            b.at_entry().take(alloca);
        }
        return;
    }
    let lists = alloca.segments();
    let draft = b.op("fir.allocmem").attr("in_type", Attr::of_type(ty));
    let address = draft.segments(&[&lists[0], &lists[1]]).value(ty.heap());
    alloca.replace_with(&[b.convert(address, alloca.result().ty())]);
    Builder::after(end)
        .op("fir.freemem")
        .operands(&[address])
        .build();
}

/// Replaces a load from the host's list of addresses by what the host stored there.
fn forward_capture(load: Op) {
    let Some((list, position)) = memory::captured_at(load.operand(0)) else {
        return;
    };
    let mut captures = memory::captures(list).into_iter();
    if let Some((_, address)) = captures.find(|&(other, _)| other == position) {
        load.replace_with(&[address]);
    }
}

fn types(declare: Op) -> Vec<crate::ir::Type> {
    declare.results().into_iter().map(Value::ty).collect()
}

fn join_dummy(declare: Op) {
    let actual = declare.operand(0);
    let is_descriptor = declare.has_flag(Flag::Allocatable) || declare.has_flag(Flag::Pointer);
    let is_plain = actual.ty().rank() == 0
        && actual.ty().element().is_trivial()
        && actual.ty().form() == Form::Reference;
    if declare.has_flag(Flag::HostAssociated) && join_host(declare) {
        return;
    }
    if (is_descriptor || is_plain) && types(declare) == [actual.ty(); 2] {
        declare.replace_with(&[actual, actual]);
    }
}

fn join_host(declare: Op) -> bool {
    let mut outer = std::iter::successors(declare.operand(0).def(), |&op| {
        memory::derived_from(op)?.def()
    });
    let is_same =
        |op: &Op| op.is("hlfir.declare") && op.attr("uniq_name") == declare.attr("uniq_name");
    // A procedure that is copied into its sibling finds the host's variable on the same list.
    let place = |op: Op| {
        let loads = memory::steps(op.operand(0)).chain(memory::origin(op.result()).def());
        let mut loads = loads.filter(|op| op.is("fir.load"));
        loads.find_map(|load| memory::captured_at(load.operand(0)))
    };
    let is_sibling = |op: &Op| {
        is_same(op)
            && *op != declare
            && place(*op).is_some_and(|own| Some(own) == place(declare))
            && op.result().dominates(declare)
    };
    let entry = || Builder::before(declare).at_entry().block().ops();
    let host = outer
        .find(is_same)
        .or_else(|| entry().into_iter().find(is_sibling))
        .filter(|&host| types(host) == types(declare));
    host.inspect(|host| declare.replace_with(&host.results()))
        .is_some()
}

/// Leaves a function one declaration of each variable, although a BLOCK may use a module again and
/// an ASSOCIATE name is declared on top of its scalar.
pub(super) fn join_names(function: Op) {
    let mut seen = HashMap::<_, Vec<_>>::new();
    for declare in function.find("hlfir.declare") {
        let selector = declare.operand(0);
        if let Some(own) = storage(declare).and_then(|_| span(declare.result())) {
            let earlier = seen.entry(own.global).or_default();
            let is_equivalenced = selector.ty().form() == Form::Pointer;
            let is_repeated = earlier.iter().any(|&other| own.overlaps(other));
            if !is_equivalenced && (is_repeated || declare.block() != function.body()) {
                join_static(declare);
            }
            earlier.push(own);
        } else if memory::root(selector) != selector
            && !declare.has_flag(Flag::HostAssociated)
            && selector.def_named("hlfir.designate").is_some()
        {
            join_dummy(declare);
        }
    }
}

/// Makes a static variable the caller's own declaration of it, which is added if there is none.
fn join_static(declare: Op) {
    if storage(declare).is_none() || declare.has_flag(Flag::Parameter) {
        return;
    }
    let b = Builder::before(declare);
    let entry = b.at_entry();
    let overlaps = |&other: &Op| {
        other != declare
            && other.is("hlfir.declare")
            && storage(other).is_some()
            && overlap(other.result(), declare.result())
    };
    let others: Vec<_> = entry.block().ops().into_iter().filter(overlaps).collect();
    let is_same = |other: &&Op| {
        let bounds = |op: Op| build::bounds(b, op.result());
        let is_descriptor = other.has_flag(Flag::Allocatable) || other.has_flag(Flag::Pointer);
        (storage(**other), types(**other)) == (storage(declare), types(declare))
            && other.result().dominates(declare)
            && (is_descriptor || bounds(**other) == bounds(declare))
    };
    let joined = others.iter().find(is_same).copied().unwrap_or_else(|| {
        let new = rebuild(entry, declare.result())
            .def()
            .expect("it was just built");
        if !others.is_empty() {
            others
                .iter()
                .chain([&new])
                .for_each(|op| op.set_attr(ALIASED_ATTRIBUTE, Attr::unit()));
        }
        new
    });
    declare.replace_with(&joined.results());
}

/// Answers PRESENT, and takes the branch that follows from it.
fn fold_presence(op: Op) {
    if op.is_erased() {
        return;
    }
    let truth = |mut value: Value| {
        while let Some(step) = value
            .def_named("fir.convert")
            .or(value.def_named("hlfir.no_reassoc"))
        {
            value = step.operand(0);
        }
        value.constant().map(|constant| constant != 0)
    };
    match op.name() {
        "fir.is_present" => {
            let root = memory::root(op.operand(0));
            let is_absent = memory::origin(root).def_named("fir.absent").is_some();
            let may_be_absent = [Flag::Optional, Flag::Allocatable, Flag::Pointer];
            let is_there = root.def_named("hlfir.declare").is_some()
                && !memory::declared_with(root, &may_be_absent)
                || memory::origin(root).def_named("hlfir.associate").is_some();
            if is_absent || is_there {
                op.replace_with(&[Builder::before(op).boolean(!is_absent)]);
            }
        }
        "arith.select" if let Some(holds) = truth(op.operand(0)) => {
            op.replace_with(&[op.operand(2 - usize::from(holds))])
        }
        "fir.if" if let Some(holds) = truth(op.operand(0)) => {
            let taken = op.regions()[usize::from(!holds)].entry();
            taken.inspect(|&block| Builder::before(op).take_body(block));
            op.replace_with(
                &taken
                    .and_then(|block| block.terminator())
                    .map(Op::operands)
                    .unwrap_or_default(),
            );
        }
        _ => {}
    }
}
