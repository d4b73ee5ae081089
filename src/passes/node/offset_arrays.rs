//! `--offset-arrays`: the readers of a shifted copy, or of a tile, read the array itself, at an offset.

use super::{release_if_unread, sweeps};
use crate::analysis::mapping::{WIDEST_HALO, at};
use crate::analysis::memory;
use crate::analysis::nest::Nest;
use crate::analysis::poly::Poly;
use crate::analysis::section::Subscript;
use crate::analysis::sweep::Sweep;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Op, Value, fir, hpf};
use crate::passes::build;
use crate::remark::optimised;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let nests = sweeps(&usage, function).into_iter();
    nests
        .filter_map(|nest| substitute(&usage, function, nest))
        .count()
        > 0
}

fn substitute(usage: &Usage, function: Op, nest: Op) -> Option<()> {
    let sweep = Sweep::of(&usage.memory, Some(nest).filter(|op| !op.is_erased())?)?;
    let (read, write) = sweep.as_copy()?;
    let (source, copy, bounds) = (read.array, write.array, &write.layout.bounds);
    (sweep.box_of(write)? == *bounds).then_some(())?;
    // The subscripts of the source, in terms of those of the copy.
    let mut trips = vec![Poly::default(); sweep.loops.len()];
    for (dimension, subscript) in write.subscripts.iter().enumerate() {
        trips[*subscript.variables().first()?] =
            Poly::variable(dimension) - &bounds[dimension].lower;
    }
    let offsets: Vec<_> = read.subscripts.iter().map(|s| at(s, &trips)).collect();
    let moves = |outer: fir::DoLoop| offsets.iter().any(|own| !own.is_invariant_in(*outer));
    let is_tile = sweep.box_of(read).is_some() && nest.enclosing().is_some_and(moves);
    (is_tile || read.layout.is_like(&write.layout)).then_some(())?;
    for (dimension, offset) in offsets.iter().enumerate().filter(|_| !is_tile) {
        let shift = Subscript::of(offset, offsets.len())?.unwrapped() - Poly::variable(dimension);
        let is_dealt = write
            .layout
            .axis_of(dimension)
            .is_some_and(|axis| axis.cyclic);
        let most = if is_dealt && write.layout.is_spread(dimension) {
            0
        } else {
            WIDEST_HALO
        };
        (shift.constant()?.abs() <= most && offset.is_invariant_in(nest)).then_some(())?;
    }

    let hidden = usage.hidden_readers(function, copy);
    let is_passable = |&op: &Op| {
        !op.is_terminator()
            && (!usage.may_write(op, source) || is_tile && leaves_alone(usage, op, source))
            && !usage.may_write(op, copy)
            && !hidden.iter().any(|&reader| op.contains(reader))
    };
    let (mut elements, mut last) = (Vec::new(), None);
    let users = copy.users();
    for op in nest.later().take_while(is_passable) {
        for &user in users
            .iter()
            .filter(|&&user| op.contains(user) && !user.is(hpf::Handle))
        {
            let user = user.cast::<hpf::Element>().filter(|_| op.is(fir::DoLoop))?;
            let indices = Poly::each(&user.indices());
            let outer = Nest::new(op);
            let counted: Vec<_> = user.indices().iter().map(|&v| outer.poly(v)).collect();
            let is_affine = |offset: &Poly| {
                let subscript = at(offset, &counted);
                Subscript::of(&subscript, outer.levels.len()).is_some()
                    && subscript.is_invariant_in(op)
                    // The readers of a tile take its corner from their indices, so they need no shift.
                    && (!is_tile || subscript.values().is_empty())
            };
            // A shifted subscript cannot be a home, so the reader must have another.
            let sets_mapped = |op: &hpf::Element| usage.touch(**op, op.array()).writes;
            (offsets.iter().all(is_affine) && op.all().iter().any(sets_mapped)).then_some(())?;
            elements.push((
                user,
                offsets
                    .iter()
                    .map(|offset| at(offset, &indices))
                    .collect::<Vec<_>>(),
            ));
            last = Some(op);
        }
    }
    usage.is_dead_after(last?, copy, bounds).then_some(())?;
    let message = format!(
        "'{}' is not made, and its readers read '{}'",
        memory::name(copy),
        memory::name(source)
    );
    optimised(write.op, "offset-arrays", &message);
    for (element, subscripts) in elements {
        element.replace_with(&[build::element(
            Builder::before(element),
            source,
            &subscripts,
        )]);
    }
    nest.erase();
    release_if_unread(usage, function, copy);
    Some(())
}

/// Whether a part of a nest has no way to write an array that the nest uses, although both have handles.
fn leaves_alone(usage: &Usage, part: Op, array: Value) -> bool {
    let writes = |op: Op, other: Value| {
        other.is_mapped() && usage.touch(op, other).writes && usage.memory.may_alias(other, array)
    };
    let may_write = |op: Op| {
        memory::enters_program(op)
            || op.is(hpf::Bind)
            || op.operands().into_iter().any(|own| writes(op, own))
    };
    !part.walk().any(may_write)
}
