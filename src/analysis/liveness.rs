//! Whether the value of a variable may still be read.

use super::memory::{self, Access, Memory, storage};
use super::symbol::{MAIN, Symbol};
use crate::ir::{Block, Flag, Is, Op, Value, arith, comm, fir, func, hlfir, hpf, scf};
use std::collections::{HashMap, HashSet};

/// What some code does first with a variable, on its worst path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum First {
    Reads,
    Overwrites,
    Neither,
}

/// The uses of one variable in its function.
pub(crate) struct Liveness {
    uses: HashMap<Op, First>,
    /// The ops that have uses in their regions.
    holders: HashSet<Op>,
    outlives_function: bool,
    is_always_read: bool,
}

impl Liveness {
    pub(crate) fn new(memory: &Memory, root: Value, function: Op) -> Self {
        // No statement sets all of such an object, and finding its hidden uses takes a walk of the function.
        if storage::span(root).is_some() && root.ty().element().holds_addresses() {
            return Self {
                is_always_read: true,
                ..Self::of_uses(HashMap::new(), false, function)
            };
        }
        let mut uses = HashMap::new();
        for (op, address) in memory::terminal_uses(root) {
            for access in memory.accesses(op).iter().filter(|a| a.address == address) {
                let first = match memory::is_call(op) {
                    true => first_in_callee(memory, access),
                    false if access.touch.reads => First::Reads,
                    false => First::Overwrites,
                };
                if first == First::Reads {
                    uses.insert(op, First::Reads);
                } else if first == First::Overwrites && memory::is_whole(address) {
                    uses.entry(op).or_insert(First::Overwrites);
                }
            }
        }
        let hidden = memory.hidden_uses(function, root).into_iter();
        uses.extend(
            hidden
                .filter(|(_, t)| t.reads)
                .map(|(op, _)| (op, First::Reads)),
        );
        let birth = root.def().filter(|&declare| starts_undefined(declare));
        uses.extend(birth.map(|declare| (declare, First::Overwrites)));
        let is_local = (memory::origin(root).is_from(fir::Alloca) || birth.is_some())
            && !root.def().is_some_and(|op| op.has(hpf::OWN))
            && !memory::declared_with(root, &[Flag::Pointer]);
        Self::of_uses(uses, is_local, function)
    }

    /// The same, where the bounds, the type and the allocation of a variable count as its value too.
    pub(crate) fn with_descriptor(memory: &Memory, root: Value, function: Op) -> Self {
        let own = Self::new(memory, root, function);
        if own.is_always_read {
            return own;
        }
        let (mut uses, outlives_function) = (own.uses, own.outlives_function);
        let mut users = memory::terminal_uses(root);
        users.retain(|&(_, address)| memory::holds_descriptor(address));
        let starts_at_one = users.iter().all(|&(op, _)| gives_bounds_from_one(op));
        for (op, address) in users {
            // An assignment keeps the bounds of an array whose shape it does not change.
            let keeps_bounds = op.cast::<hlfir::Assign>().is_some_and(|op| {
                op.realloc()
                    && address.ty().rank() > 0
                    && !(starts_at_one && op.rhs().ty().rank() > 0)
            });
            if keeps_bounds || memory::is_call(op) {
                uses.insert(op, First::Reads);
            }
        }
        let loads = function.walk().filter_map(memory::descriptor_read);
        for load in loads.filter(|load| memory::root(load.address) == root) {
            uses.extend((!only_frees(load.op.to())).then_some((load.op, First::Reads)));
        }
        Self {
            outlives_function,
            ..Self::of_uses(uses, true, function)
        }
    }

    /// A use in `uses` stands for all those in its regions.
    pub(super) fn of_uses(uses: HashMap<Op, First>, is_local: bool, function: Op) -> Self {
        Self {
            holders: uses.keys().flat_map(|op| op.ancestors()).collect(),
            uses,
            outlives_function: !is_local && function.symbol_name() != Some(MAIN),
            is_always_read: false,
        }
    }

    /// Whether `op` always sets all of the variable, without reading it.
    pub(crate) fn is_overwritten_by(&self, op: Op) -> bool {
        self.uses.get(&op) == Some(&First::Overwrites)
    }

    /// Whether all that may read the variable is in `scope`.
    pub(crate) fn is_only_read_in(&self, scope: Op) -> bool {
        let mut reads = self
            .uses
            .iter()
            .filter(|(_, first)| **first == First::Reads);
        !self.outlives_function && !self.is_always_read && reads.all(|(&op, _)| scope.contains(op))
    }

    /// Whether what the variable holds after `start` may be read, or still be there at `end`.
    pub(crate) fn is_read_or_kept(&self, start: Op, end: Op) -> bool {
        let ops = start.later().take_while(|&op| op != end);
        ops.map(|op| self.first_in(op))
            .find(|&first| first != First::Neither)
            != Some(First::Overwrites)
    }

    /// Whether a loop's body may read what the variable held when the iteration began.
    pub(crate) fn is_exposed_in(&self, op: Op) -> bool {
        self.follow(op.body(), op.body().first()) == First::Reads
    }

    /// Whether what the variable holds after `op` may be read, before `limit` ends.
    pub(crate) fn is_read_after(&self, op: Op, limit: Option<Op>) -> bool {
        let mut op = op;
        while Some(op) != limit {
            match self.follow(op.block(), op.next()) {
                First::Reads => return true,
                First::Overwrites => return false,
                First::Neither => op = op.block().parent(),
            }
            if op.is(func::Func) {
                return self.outlives_function;
            }
            let repeats = !matches!(
                op.code(),
                fir::If | scf::ExecuteRegion | comm::Pipeline | comm::Inspect | comm::Cached
            );
            if repeats && self.first_in(op) == First::Reads {
                return true;
            }
        }
        false
    }

    /// Follows every path from `start`, an op of `block`, to the end of the region.
    fn follow(&self, block: Block, start: Option<Op>) -> First {
        let mut outcome = First::Overwrites;
        let mut seen = HashSet::new();
        let mut pending = vec![(block, start)];
        while let Some((block, start)) = pending.pop() {
            let mut ops = std::iter::successors(start, |op| op.next()).map(|op| self.first_in(op));
            match ops.find(|&first| first != First::Neither) {
                Some(First::Reads) => return First::Reads,
                Some(_) => continue,
                None => {}
            }
            let next = block.successors();
            if next.is_empty()
                && !block
                    .terminator()
                    .is_some_and(|end| end.is(fir::Unreachable))
            {
                outcome = First::Neither;
            }
            let fresh = next.into_iter().filter(|&block| seen.insert(block));
            pending.extend(fresh.map(|block| (block, block.first())));
        }
        outcome
    }

    fn first_in(&self, op: Op) -> First {
        if self.is_always_read {
            return First::Reads;
        }
        if let Some(&first) = self.uses.get(&op) {
            return first;
        }
        if !self.holders.contains(&op) {
            return First::Neither;
        }
        let entries = op.regions().map(|region| region.entry());
        let firsts: Vec<_> = entries
            .map(|entry| entry.map_or(First::Neither, |block| self.follow(block, block.first())))
            .collect();
        let runs_one = op.is(fir::If) || op.is(scf::ExecuteRegion);
        if firsts.contains(&First::Reads) {
            First::Reads
        } else if runs_one && !firsts.contains(&First::Neither) {
            First::Overwrites
        } else {
            First::Neither
        }
    }
}

/// Whether any bounds that an op gives an allocatable or a pointer start at 1.
fn gives_bounds_from_one(op: Op) -> bool {
    match op.view() {
        Is::FirStore(op) => op.value().def_as::<fir::Embox>().is_some_and(|source| {
            !source
                .shape()
                .is_some_and(|shape| shape.is_from(fir::ShapeShift))
        }),
        Is::HlfirAssign(op) => {
            let section = op.rhs().def_as::<hlfir::Designate>();
            !op.rhs().ty().is_address() || section.is_some_and(|op| op.component().is_none())
        }
        _ => false,
    }
}

/// Whether a descriptor is loaded only to deallocate its variable if that is allocated.
fn only_frees(load: fir::Load) -> bool {
    let frees = |branch: Op| {
        let is_part = |op: Op| {
            op == branch
                || op.is_effect_free()
                || matches!(op.code(), fir::Load | fir::Freemem)
                || op
                    .cast::<fir::Store>()
                    .is_some_and(|op| op.memref() == load.memref())
        };
        branch.is(fir::If)
            && branch.results().is_empty()
            && branch.walk().all(is_part)
            && !branch.all::<fir::Freemem>().is_empty()
    };
    let users = |op: Op| op.result_users().into_iter();
    let tests = |cast: Op| {
        cast.is(fir::Convert)
            && users(cast).all(|test| test.is(arith::Cmpi) && users(test).all(frees))
    };
    load.parent().is_some_and(frees)
        || memory::terminal_uses(load.result())
            .into_iter()
            .all(|(user, _)| tests(user))
}

/// Whether an op declares a local variable of the user's. That of a procedure which was copied into
/// a loop keeps nothing from the call before.
fn starts_undefined(declare: Op) -> bool {
    let is_users = declare.is(hlfir::Declare)
        && (declare.variable_name()).is_some_and(|name| Symbol::of(name).is_users_variable())
        && !declare.has(hpf::OWN);
    let source = |user: &Op| {
        let is_step = *user == declare || user.is(fir::Convert);
        let address = is_step.then(|| user.to::<fir::Derivation>().source())?;
        let is_alone = |other: &Op| other == user || other.is(fir::Freemem);
        address
            .def()
            .filter(|_| address.users().iter().all(is_alone))
    };
    let first = || std::iter::successors(Some(declare), source).last();
    is_users && first().is_some_and(|op| op.is(fir::Alloca) || op.is(fir::Allocmem))
}

/// Whether a call is sure to set a scalar argument before it reads it.
pub(crate) fn is_set_by_callee(memory: &Memory, access: &Access) -> bool {
    let mut same = access
        .op
        .operands()
        .into_iter()
        .filter(|&operand| operand == access.address);
    memory::is_call(access.op)
        && same.nth(1).is_none()
        && first_in_callee(memory, access) == First::Overwrites
}

/// What a procedure does first with an argument.
fn first_in_callee(memory: &Memory, access: &Access) -> First {
    let is_scalar = |dummy: &Value| dummy.ty().rank() == 0 && access.address.ty().rank() == 0;
    // A recursive procedure is collective.
    let dummy = memory::dummy(access.op, access.address)
        .filter(|_| memory.summary(access.op).collective.is_none());
    match dummy
        .filter(is_scalar)
        .zip(dummy.and_then(|d| d.def()?.function()))
    {
        Some((dummy, function)) if access.touch.writes && dummy.ty().element().is_trivial() => {
            let entry = function.body();
            Liveness::new(memory, dummy, function).follow(entry, entry.first())
        }
        _ if access.touch.reads => First::Reads,
        _ => First::Neither,
    }
}
