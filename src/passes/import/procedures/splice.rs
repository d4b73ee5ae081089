//! Puts a copy of a procedure's body in the place of a call.
//!
//! Afterwards each variable has one outermost declaration: scalar dummies are their actuals, and
//! the static and host variables of both procedures are the same values. An array dummy stays a
//! declaration on top of its actual.

use crate::analysis::memory;
use crate::analysis::memory::storage::{Span, span};
use crate::analysis::variable::storage;
use crate::ir::{Block, Builder, Flag, Form, Is, Op, Value, fir, func, hlfir, hpf, scf};
use crate::passes::build::{self, rebuild};
use std::collections::HashMap;

/// A local array of more bytes goes on the heap, so that copies do not add up on one stack frame.
const MOST_ON_STACK: i64 = 4096;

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
    let holder = call.parent().filter(|op| op.is(hlfir::EvalInMem));
    if let Some(holder) = holder {
        // Only the saving of the result stays behind.
        let b = Builder::before(holder);
        let earlier = holder
            .body()
            .ops()
            .filter(|op| !op.is(fir::SaveResult) && !op.is_terminator());
        earlier.for_each(|op| _ = b.take(op));
    }
    let b = Builder::before(call);
    let copy = Builder::before(callee).copy(callee);
    let entry = copy.body();
    let mut variables = copy.all::<hlfir::Declare>();
    variables = variables.map(without_scope).collect();
    variables = variables.only(|op| !op.has(hpf::COMPONENT));
    let is_passed = |declare: &&hlfir::Declare| memory::origin(declare.result()).def().is_none();
    let dummies: Vec<_> = variables.iter().filter(is_passed).copied().collect();
    let result = array_result(copy);
    for (dummy, actual) in entry.arguments().into_iter().zip(call.operands()) {
        dummy.replace_with(b.convert(actual, dummy.ty()));
    }
    let ops = Vec::from_iter(copy.walk().skip(1));
    let allocations: Vec<_> = entry.all::<fir::Alloca>().collect();
    b.take_body(entry);
    let values = take_branches(b, copy, call);
    let end = b.anchor();
    let result = result.map(|variable| (variable, give_array(call, holder, variable)));
    for save in call
        .result_users()
        .into_iter()
        .filter_map(Op::cast::<fir::SaveResult>)
    {
        Builder::before(save).store(save.value(), save.memref());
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
        .filter(|op| !op.is_erased())
        .filter_map(|op| op.cast())
        .for_each(forward_capture);
    let mut statics = None;
    for declare in variables {
        if dummies.contains(&declare) {
            if !declare.has_flag(Flag::HostAssoc) {
                declare.mark(hpf::DUMMY);
            }
            join_dummy(declare);
        } else if declare.has_flag(Flag::HostAssoc) {
            join_host(declare);
        } else if storage(declare).is_some() {
            let entry = Builder::before(declare).at_entry().block();
            join_static(declare, statics.get_or_insert_with(|| Statics::of(entry)));
        }
    }
    for &op in &ops {
        fold_presence(op);
    }
    Instance { ops, end, result }
}

/// A declaration without the promise that it has no other name, which held for the callee alone.
fn without_scope(declare: hlfir::Declare) -> hlfir::Declare {
    if declare.dummy_scope().is_none() {
        return declare;
    }
    let draft = Builder::before(declare).like(declare);
    let new = draft.dummy_scope(None).dummy_arg_no(None).build();
    declare.replace_with(&new.results());
    new
}

/// The variable that a function returns as an array. Its loads are erased.
fn array_result(function: Op) -> Option<Op> {
    let mut variable = None;
    for end in function.all::<func::Return>() {
        let is_array = |value: &Value| value.ty().form() == Form::Sequence;
        let load = end
            .operands()
            .pop()
            .filter(is_array)?
            .def_as::<fir::Load>()?;
        variable = memory::root(load.memref()).def();
        Builder::before(end).op::<func::Return>().build();
        end.erase();
        load.erase();
    }
    variable
}

/// Moves what follows the first block's straight code. Returns the results.
fn take_branches(b: Builder, function: Op, call: Op) -> Vec<Value> {
    let first = function.body().terminator().expect("a block has an end");
    if first.is(func::Return) {
        return first.operands();
    }
    let types = (call.result_types().into_iter()).filter(|ty| ty.form() != Form::Sequence);
    let holder = b
        .op::<scf::ExecuteRegion>()
        .results(&types.collect::<Vec<_>>())
        .build();
    let region = holder.region();
    Builder::at_end(region.add_block(&[]), b.location()).take(first);
    function.blocks()[1..]
        .iter()
        .for_each(|block| block.move_to(region));
    for end in holder.all::<func::Return>() {
        Builder::before(end)
            .op::<scf::Yield>()
            .results_(&end.operands())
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
        let length = b.any_length(result);
        let (address, extents) = (save.to::<fir::SaveResult>().memref(), b.extents(result));
        b.assign(result, b.declare(address, ".tmp.ccopt", &extents, length));
        let end = b.anchor();
        save.erase();
        return end;
    };
    let expression = (b.op::<hlfir::AsExpr>().var(variable.result())).result(holder.result().ty());
    holder.replace_with(&[expression]);
    let destroy = expression.users().find(|op| op.is(hlfir::Destroy));
    destroy
        .map_or(Builder::at_end(b.block(), b.location()), Builder::after)
        .anchor()
}

/// Keeps a local variable from taking new stack space each time that its copy runs.
fn allocate_once(alloca: fir::Alloca, end: Op) {
    let b = Builder::before(alloca);
    let ty = alloca.in_type();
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
    let draft = b.op::<fir::Allocmem>().in_type(ty).shape(&alloca.shape());
    let address = draft.typeparams(&alloca.typeparams()).result(ty.heap());
    alloca.replace_with(&[b.convert(address, alloca.result().ty())]);
    Builder::after(end)
        .op::<fir::Freemem>()
        .heapref(address)
        .build();
}

/// Replaces a load from the host's list of addresses by what the host stored there.
fn forward_capture(load: fir::Load) {
    let Some((list, position)) = memory::captured_at(load.memref()) else {
        return;
    };
    let mut captures = memory::captures(list).into_iter();
    if let Some((_, address)) = captures.find(|&(other, _)| other == position) {
        load.replace_with(&[address]);
    }
}

fn join_dummy(declare: hlfir::Declare) {
    let actual = declare.memref();
    let is_descriptor = declare.has_flag(Flag::Allocatable) || declare.has_flag(Flag::Pointer);
    let is_plain = actual.ty().rank() == 0
        && actual.ty().element().is_trivial()
        && actual.ty().form() == Form::Reference;
    if declare.has_flag(Flag::HostAssoc) && join_host(declare) {
        return;
    }
    if (is_descriptor || is_plain) && declare.result_types() == [actual.ty(); 2] {
        declare.replace_with(&[actual, actual]);
    }
}

fn join_host(declare: hlfir::Declare) -> bool {
    let is_same = |op: &hlfir::Declare| op.uniq_name() == declare.uniq_name();
    // A procedure that is copied into its sibling finds the host's variable on the same list.
    let place = |op: hlfir::Declare| {
        let loads = memory::steps(op.memref()).chain(memory::origin(op.result()).def());
        loads
            .filter_map(Op::cast::<fir::Load>)
            .find_map(|load| memory::captured_at(load.memref()))
    };
    let is_sibling = |op: &hlfir::Declare| {
        is_same(op)
            && *op != declare
            && place(*op).is_some_and(|own| Some(own) == place(declare))
            && op.result().dominates(declare)
    };
    let entry = || Builder::before(declare).at_entry().block().all();
    let host = memory::steps(declare.memref())
        .filter_map(Op::cast)
        .find(is_same)
        .or_else(|| entry().into_iter().find(is_sibling))
        .filter(|host| host.result_types() == declare.result_types());
    host.inspect(|host| declare.replace_with(&host.results()))
        .is_some()
}

/// Leaves a function one declaration of each variable, although a BLOCK may use a module again and
/// an ASSOCIATE name is declared on top of its scalar.
pub(in crate::passes::import) fn join_names(function: Op) {
    let (mut seen, mut statics) = (HashMap::<_, Vec<_>>::new(), None);
    for declare in function.all::<hlfir::Declare>() {
        let selector = declare.memref();
        if let Some(own) = storage(declare).and_then(|_| span(declare.result())) {
            let earlier = seen.entry(own.global).or_default();
            let is_equivalenced = selector.ty().form() == Form::Pointer;
            let is_repeated = earlier.iter().any(|&other| own.overlaps(other));
            if !is_equivalenced && (is_repeated || declare.block() != function.body()) {
                join_static(
                    declare,
                    statics.get_or_insert_with(|| Statics::of(function.body())),
                );
            }
            earlier.push(own);
        } else if memory::root(selector) != selector
            && !declare.has_flag(Flag::HostAssoc)
            && selector.is_from(hlfir::Designate)
        {
            join_dummy(declare);
        }
    }
}

/// The declarations of static variables in the first block of a function, by their globals.
struct Statics(HashMap<&'static str, Vec<(Span, hlfir::Declare)>>);

impl Statics {
    fn of(entry: Block) -> Self {
        let mut statics = Self(HashMap::new());
        entry.all().for_each(|declare| statics.add(declare));
        statics
    }

    fn add(&mut self, declare: hlfir::Declare) {
        if let Some(own) = storage(declare).and_then(|_| span(declare.result())) {
            self.0.entry(own.global).or_default().push((own, declare));
        }
    }

    fn overlapping(&self, declare: hlfir::Declare) -> impl Iterator<Item = hlfir::Declare> {
        let own = span(declare.result());
        let near = own
            .and_then(|own| self.0.get(own.global))
            .into_iter()
            .flatten();
        let others = near.filter(move |(other, op)| {
            own.is_some_and(|own| own.overlaps(*other)) && *op != declare
        });
        others.map(|other| other.1).filter(|op| !op.is_erased())
    }
}

/// Makes a static variable the caller's own declaration of it, which is added if there is none.
fn join_static(declare: hlfir::Declare, statics: &mut Statics) {
    if storage(declare).is_none() || declare.has_flag(Flag::Parameter) {
        return;
    }
    let b = Builder::before(declare);
    let entry = b.at_entry();
    let others = Vec::from_iter(statics.overlapping(declare));
    let is_same = |other: &&hlfir::Declare| {
        let bounds = |op: hlfir::Declare| build::bounds(b, op.result());
        let is_descriptor = other.has_flag(Flag::Allocatable) || other.has_flag(Flag::Pointer);
        (storage(**other), other.result_types()) == (storage(declare), declare.result_types())
            && other.result().dominates(declare)
            && (is_descriptor || bounds(**other) == bounds(declare))
    };
    let joined = others.iter().find(is_same).copied().unwrap_or_else(|| {
        let new = rebuild(entry, declare.result())
            .def_as()
            .expect("it was just built");
        statics.add(new);
        if !others.is_empty() {
            others
                .iter()
                .chain([&new])
                .for_each(|op| op.mark(hpf::ALIASED));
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
        while let Some(step) = value.def_as::<fir::Cast>() {
            value = step.source();
        }
        value.constant().map(|constant| constant != 0)
    };
    match op.view() {
        Is::FirIsPresent(op) => {
            let root = memory::root(op.val());
            let is_absent = memory::origin(root).is_from(fir::Absent);
            let may_be_absent = [Flag::Optional, Flag::Allocatable, Flag::Pointer];
            let is_there = root.is_from(hlfir::Declare)
                && !memory::declared_with(root, &may_be_absent)
                || memory::origin(root).is_from(hlfir::Associate);
            if is_absent || is_there {
                op.replace_with(&[Builder::before(op).boolean(!is_absent)]);
            }
        }
        Is::ArithSelect(op) if let Some(holds) = truth(op.condition()) => {
            op.replace_with(&[if holds {
                op.true_value()
            } else {
                op.false_value()
            }])
        }
        Is::FirIf(op) if let Some(holds) = truth(op.condition()) => {
            let taken = if holds {
                op.then_region()
            } else {
                op.else_region()
            }
            .entry();
            taken.inspect(|&block| Builder::before(op).take_body(block));
            op.replace_with(&taken.map_or(Vec::new(), |block| block.given()));
        }
        _ => {}
    }
}
