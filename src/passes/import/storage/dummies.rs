//! Lets a dummy *borrow* an actual whose mapping only the run knows.
//!
//! The dummy gets an array with its own shape, or with the mapping that its directive asks for. That
//! is the actual if the actual fits, and otherwise a copy. `--presume-mappings` adds the test.

use super::mapper::Found;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory::{self, variable_behind};
use crate::analysis::section::Range;
use crate::ir::func;
use crate::ir::{Builder, Flag, Form, Op, Value, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::variables::is_inquiry;
use indexmap::IndexMap;
use std::collections::HashMap;

pub(super) fn borrow(function: Op, found: &mut Found) {
    let ends = function.all::<fir::Undefined>();
    let ends: HashMap<_, _> = ends
        .filter_map(|end| Some((end.get(hpf::INSTANCE)?, *end)))
        .collect();
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for dummy in function
        .all::<hlfir::Declare>()
        .filter(|op| op.has(hpf::DUMMY))
    {
        let actual = variable_behind(dummy.memref()).def_as::<hlfir::Declare>();
        let end = dummy
            .get(hpf::INSTANCE)
            .and_then(|number| ends.get(&number));
        if let Some((actual, &end)) = actual.zip(end) {
            groups.entry((actual, end)).or_default().push(dummy);
        }
    }
    for ((actual, end), dummies) in groups {
        let bound = found
            .arrays
            .get(&actual)
            .and_then(|array| array.def_as::<hpf::Bind>());
        let unknown = bound.and_then(|op| op.mapping().def_as::<hpf::Inherit>());
        if let Some(unknown) = unknown.filter(|op| op.has(hpf::FAMILY) && !actual.has(hpf::OWN))
            && dummies.iter().all(|&dummy| can_borrow(dummy, actual, end))
            && is_alone(actual, &dummies, end)
        {
            match dummies[..] {
                [_, copy] if found.dummies.contains_key(&copy) => {
                    as_prescribed(found, copy, unknown)
                }
                _ => _ = as_declared(found, &dummies, unknown, end),
            }
        }
    }
}

fn can_borrow(dummy: hlfir::Declare, actual: hlfir::Declare, end: Op) -> bool {
    let kind = |op: hlfir::Declare| (op.result().ty().rank(), op.result().ty().element());
    kind(dummy) == kind(actual)
        && dummy.block() == end.block()
        && !memory::declared_with(dummy.result(), &[Flag::Optional, Flag::Target])
        && !memory::is_assumed_size(dummy.result())
}

/// Whether the copy of a procedure reaches an array through these dummies alone.
fn is_alone(actual: hlfir::Declare, dummies: &[hlfir::Declare], end: Op) -> bool {
    let is_other = |(user, used): (Op, Value)| {
        let mut around = user.outwards().take_while(|op| !op.is(func::Func));
        let statement = around.find(|op| op.block() == end.block());
        statement.is_some_and(|op| dummies[0].is_before(op) && op.is_before(end))
            && !is_inquiry(user)
            && !memory::steps(used).any(|step| dummies.iter().any(|&own| *own == step))
    };
    !memory::terminal_uses(actual.result())
        .into_iter()
        .any(is_other)
}

fn exclusive(b: Builder, unknown: hpf::Inherit, mapping: Value, dummy: hlfir::Declare) -> Value {
    let ty = dummy.result().ty();
    let array = build::bind(b, unknown.handle(), mapping, ty.element().mapped(ty.rank()));
    array.def().inspect(|op| op.mark(hpf::EXCLUSIVE));
    array
}

/// Takes the place of the copy that a dummy's directive has given it.
fn as_prescribed(found: &mut Found, copy: hlfir::Declare, unknown: hpf::Inherit) {
    let allocation = found.arrays[&copy]
        .def_as::<hpf::Allocate>()
        .expect("a copy is allocated");
    let array = exclusive(
        Builder::before(allocation),
        unknown,
        allocation.mapping(),
        copy,
    );
    allocation.replace_with(&[array]);
    for user in copy.result_users() {
        if user.is(hpf::Release) {
            Builder::before(user)
                .op::<hpf::Unbind>()
                .array(array)
                .build();
        }
        if user.is(hpf::Release) || user.has(hpf::PASSES) {
            user.erase();
        }
    }
    found.dummies.remove(&copy);
    found.arrays.insert(copy, array);
}

/// Gives explicit-shape dummies an array with their leading extents.
fn as_declared(
    found: &mut Found,
    dummies: &[hlfir::Declare],
    unknown: hpf::Inherit,
    end: Op,
) -> Option<()> {
    let b = Builder::before(Builder::after(dummies[0]).anchor());
    let declared = |op: &hlfir::Declare| build::bounds(Builder::after(*op), op.result());
    let own = declared(&dummies[0]);
    let is_alike = |op: &hlfir::Declare| {
        op.memref().ty().form() != Form::Box && !op.has(hpf::OWN) && declared(op) == own
    };
    dummies.iter().all(is_alike).then_some(())?;
    let actual = Mapping::of(unknown.result())?.bounds;
    let range = |(at, (own, actual)): (usize, (&Range, &Range))| {
        // Two lower bounds that are both computed are likely to be the same.
        let are_computed = own.lower.constant().or(actual.lower.constant()).is_none();
        let lower = if are_computed {
            &own.lower
        } else {
            &actual.lower
        };
        let is_last = at + 1 == dummies[0].result().ty().rank();
        let length = if is_last {
            own.length().maximum(actual.length())
        } else {
            own.length()
        };
        Range::new(lower, lower + length - 1)
    };
    let bounds = Vec::from_iter(own.iter().zip(&actual).enumerate().map(range));
    let mapping = build::inherit(b, unknown.name(), &bounds, unknown.handle());
    mapping.def()?.set(hpf::FAMILY, unknown.get(hpf::FAMILY)?);
    let array = exclusive(b, unknown, mapping, dummies[0]);
    Builder::before(end)
        .op::<hpf::Unbind>()
        .array(array)
        .build();
    for &dummy in dummies {
        dummy.mark(hpf::OWN);
        found.arrays.insert(dummy, array);
    }
    Some(())
}
