//! Which mapped arrays some code writes, and whether what one holds may still be read.
//!
//! Arrays of different allocations are apart. One that is reached by its handle may be any that has
//! a handle.

use super::liveness::{First, Liveness};
use super::mapping::Mapping;
use super::memory::{self, Memory, Touch, enters_program};
use super::section::Range;
use super::site;
use super::sweep::Sweep;
use super::symbol::MAIN;
use crate::ir::{Is, Op, Value, comm, fir, func, hpf};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Written {
    Array(Value),
    /// The scope ends in which this array has no other name.
    Released(Value),
    Static(&'static str),
    /// Some array through its handle, and some array that has one.
    Bound,
    Handled,
    /// The array whose handle is that argument of the procedure, and some array whose handle is none.
    Given(usize),
    Stray,
    /// Any that a procedure can reach.
    Unknown,
}

/// Answers for one pass. The pass may move and erase writes within an op, but adds none.
#[derive(Default)]
pub(crate) struct Usage {
    pub memory: Memory,
    written: RefCell<HashMap<Op, Rc<HashSet<Written>>>>,
}

fn key(array: Value) -> Option<&'static str> {
    array.def_as::<hpf::Allocate>()?.key()
}

fn is_bound(array: Value) -> bool {
    array.def().is_none_or(|op| op.is(hpf::Bind))
}

fn has_handle(array: Value) -> bool {
    memory::family(array).is_some() || array.users().any(|user| user.is(hpf::Handle))
}

/// The handle of the array that an `hpf.bind` has borrowed, if it has the handle of that array or of a copy.
pub(crate) fn lent(handle: Value) -> Value {
    let lent = |handle: &Value| handle.def_as::<fir::If>()?.body().given().pop();
    let is_borrowed = |handle: &Value| {
        let choice = handle.def_as::<fir::If>();
        choice.is_some_and(|op| op.condition().is_from(hpf::Fits))
    };
    let handles = std::iter::successors(Some(handle), |own| is_borrowed(own).then(|| lent(own))?);
    handles.last().unwrap_or(handle)
}

fn position(handle: Value) -> Option<usize> {
    let (handle, function) = (
        lent(handle),
        handle
            .block()
            .parent()
            .outwards()
            .find(|op| op.is(func::Func))?,
    );
    function
        .body()
        .arguments()
        .iter()
        .position(|&own| own == handle)
}

/// The position of the argument by which a procedure is given an array.
pub(crate) fn argument(array: Value) -> Option<usize> {
    position(array.def_as::<hpf::Bind>()?.handle())
}

/// Whether an op frees only the copy that was made of a borrowed array.
fn ends_loan(op: Op) -> bool {
    let bind = op
        .cast::<hpf::Free>()
        .and_then(|op| op.array().def_as::<hpf::Bind>());
    op.location().is_unlikely() && bind.is_some_and(|op| lent(op.handle()) != op.handle())
}

/// Whether two values are one array.
pub(crate) fn is_same(one: Value, other: Value) -> bool {
    one == other || key(one).is_some() && key(one) == key(other)
}

impl Usage {
    /// What an op does to the elements of one of its operands.
    pub(crate) fn touch(&self, op: Op, array: Value) -> Touch {
        let stores = |scd: Value| {
            scd.def_as::<comm::Scd>()
                .is_none_or(|op| op.direction() == ccopt_mapping::Direction::Store)
        };
        let (reads, writes) = match op.view() {
            Is::HpfElement(_) => {
                let mut touch = Touch::default();
                for (user, address) in memory::terminal_uses(op.result()) {
                    let accesses = self.memory.accesses(user).into_iter();
                    (accesses.filter(|a| a.address == address)).for_each(|a| touch |= a.touch);
                }
                return touch;
            }
            Is::HpfHandle(_)
            | Is::HpfHasStorage(_)
            | Is::HpfRequire(_)
            | Is::CommNote(_)
            | Is::CommTable(_) => (false, false),
            Is::CommInspect(_) | Is::HpfUnbind(_) => (true, false),
            Is::CommGather(op) => (true, array == op.buffer()),
            Is::CommShare(op) => (true, op.stores()),
            Is::CommPrefetch(_) => (true, array.is_from(comm::Buffer)),
            Is::HpfFree(_) | Is::HpfStore(_) => (false, true),
            Is::HpfPack(_) | Is::CommElement(_) => (true, false),
            Is::HpfStream(op) => (op.mode() != hpf::Mode::Write, op.mode() != hpf::Mode::Read),
            Is::CommExchange(_) | Is::CommPipeline(_) | Is::CommStream(_) => {
                (true, site::scds(op).into_iter().any(stores))
            }
            _ => (array.is_used(), true),
        };
        Touch { reads, writes }
    }

    /// Whether running `op` may change an element of `array`, free it, or let other names reach it again.
    pub(crate) fn may_write(&self, op: Op, array: Value) -> bool {
        let written = self.written(op);
        let has = |what| written.contains(&what);
        if array.def().is_some_and(|op| op.has(hpf::EXCLUSIVE)) {
            return has(Written::Array(array))
                || has(Written::Released(array)) && !array.is_defined_in(op);
        }
        let is_reachable = is_bound(array) || has_handle(array);
        !written.is_empty()
            && (has(Written::Array(array))
                || key(array).is_some_and(|key| has(Written::Static(key)) || has(Written::Unknown))
                || is_reachable && (has(Written::Bound) || has(Written::Unknown))
                || is_bound(array) && has(Written::Handled))
            // A view's elements are those of an ordinary variable.
            || array.is_from(hpf::View)
    }

    fn written(&self, op: Op) -> Rc<HashSet<Written>> {
        if let Some(known) = self.written.borrow().get(&op) {
            return known.clone();
        }
        // A recursive call sees the worst.
        let unknown = Rc::new(HashSet::from([Written::Unknown]));
        self.written.borrow_mut().insert(op, unknown.clone());
        let end = op.cast::<hpf::Unbind>();
        let mut written = HashSet::from_iter(end.map(|op| Written::Released(op.array())));
        let mut arrays = op.operands();
        arrays.retain(|&array| array.is_mapped() && self.touch(op, array).writes && !ends_loan(op));
        if enters_program(op) {
            let callee = memory::calls::procedure(op);
            let inner = callee.map_or(unknown, |function| self.written(function));
            let mut handles = Vec::new();
            for &what in inner.iter() {
                match what {
                    Written::Array(_) | Written::Released(_) | Written::Bound => {}
                    Written::Given(position) if op.callee().is_some() => {
                        handles.push(op.operands()[position])
                    }
                    Written::Given(_) | Written::Stray | Written::Unknown => {
                        written.extend([Written::Bound, Written::Stray]);
                        written.extend((what == Written::Unknown).then_some(what));
                        handles.extend(
                            op.operands()
                                .into_iter()
                                .filter(|own| own.is_from(hpf::Handle)),
                        );
                    }
                    Written::Static(_) | Written::Handled => _ = written.insert(what),
                }
            }
            for handle in handles {
                match handle.def_as::<hpf::Handle>() {
                    Some(op) => arrays.push(op.array()),
                    None => written.extend([
                        Written::Bound,
                        position(handle).map_or(Written::Stray, Written::Given),
                    ]),
                }
            }
        }
        for array in arrays {
            written.insert(Written::Array(array));
            written.extend(key(array).map(Written::Static));
            if is_bound(array) {
                written.extend([
                    Written::Bound,
                    argument(array).map_or(Written::Stray, Written::Given),
                ]);
            }
            written.extend(has_handle(array).then_some(Written::Handled));
        }
        for inner in op.blocks().flat_map(|block| block.ops()) {
            written.extend(self.written(inner).iter());
        }
        let written = Rc::new(written);
        self.written.borrow_mut().insert(op, written.clone());
        written
    }

    /// The ops of a function that may read `array` without naming it.
    pub(crate) fn hidden_readers(&self, function: Op, array: Value) -> Vec<Op> {
        let is_reachable = is_bound(array) || has_handle(array);
        let is_other = |other: Value| {
            other != array
                && other.is_mapped()
                && (is_same(other, array)
                    || is_reachable && is_bound(other)
                    || is_bound(array) && has_handle(other))
        };
        let is_shared = is_reachable
            || key(array).is_some()
                && (function.symbol_name() != Some(MAIN)
                    || (function.module().all::<hpf::Allocate>().iter())
                        .any(|op| is_other(op.result())));
        let reads = |op: Op, other: Value| is_other(other) && self.touch(op, other).reads;
        let ops = is_shared.then(|| function.walk()).into_iter().flatten();
        ops.filter(|&op| enters_program(op) || op.operands().into_iter().any(|v| reads(op, v)))
            .collect()
    }

    /// Whether nothing reads what a section of `array` holds after `op`.
    pub(crate) fn is_dead_after(&self, op: Op, array: Value, section: &[Range]) -> bool {
        let (Some(function), Some(made)) = (op.function(), array.def()) else {
            return false;
        };
        // Only then does an expression mean the same wherever the array is used.
        let is_steady = |range: &Range| {
            let mut values = range.lower.values().into_iter().chain(range.upper.values());
            values.all(|value| value.block() == function.body() || value.dominates(made))
        };
        let bounds = Mapping::of_array(array).map(|m| m.bounds);
        let section = match (section.iter().all(is_steady), &bounds) {
            (true, _) => section,
            (false, Some(bounds)) => bounds,
            (false, None) => return false,
        };
        let hidden = self.hidden_readers(function, array).into_iter();
        let mut uses: HashMap<_, _> = hidden.map(|op| (op, First::Reads)).collect();
        let mut writers = Vec::new();
        for user in array.users() {
            match self.touch(user, array) {
                Touch { reads: true, .. } => drop(uses.insert(user, First::Reads)),
                _ if user.is(hpf::Free) => drop(uses.insert(user, First::Overwrites)),
                Touch { writes: true, .. } => writers.push(user),
                _ => {}
            }
        }
        let around: HashSet<_> = writers
            .iter()
            .flat_map(|op| op.ancestors())
            .filter(|op| op.is(fir::DoLoop))
            .collect();
        let is_local = key(array).is_none() && !is_bound(array) && !has_handle(array);
        let is_dead = |refills: &dyn Fn(Op) -> bool| {
            let nests: HashSet<_> = around
                .iter()
                .copied()
                .filter(|&nest| refills(nest))
                .collect();
            let mut uses = uses.clone();
            uses.retain(|&user, _| !user.ancestors().any(|op| nests.contains(&op)));
            uses.extend(nests.into_iter().map(|nest| (nest, First::Overwrites)));
            !Liveness::of_uses(uses, is_local, function).is_read_after(op, None)
        };
        let refills = |sweep: Sweep| sweep.overwrites(array, section) && !sweep.reads_old(array);
        let is_refill = |nest| Sweep::of(&self.memory, nest).is_some_and(refills);
        // Most answers are no even if every other nest refills the array, which is quick to see.
        is_dead(&|nest| !nest.contains(op) || is_refill(nest)) && is_dead(&is_refill)
    }
}
