//! Recurrences that cross the ranks in one direction: line solves, Gauss-Seidel and wavefronts.
//!
//! Owners make all writes. A read of another rank's element wants either its value from before the
//! nest or its last one, which is *carried*. If all carried reads look back along each axis of the
//! grid, no rank waits for one that waits for it.

use super::home::Home;
use super::survey::{Survey, Use, is_made_in};
use super::variables::Variables;
use crate::analysis::dependence::{common_loops, may_depend, may_overwrite};
use crate::analysis::independence::is_private;
use crate::analysis::mapping::WIDEST_HALO;
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Subscript;
use crate::ir::{Value, fir};

fn writes_of<'a>(survey: &'a Survey, used: &'a Use) -> impl Iterator<Item = &'a Use> {
    (survey.uses.iter()).filter(|other| other.array == used.array && other.reference.touch.writes)
}

/// Whether a read may get what the nest has written.
pub(super) fn follows_write(survey: &Survey, read: &Use) -> bool {
    writes_of(survey, read).any(|write| {
        let (write, read) = (&write.reference, &read.reference);
        (0..=common_loops(write, read)).any(|depth| may_depend(&survey.nest, write, read, depth))
    })
}

/// Whether the nest may overwrite what a read has got.
fn precedes_write(survey: &Survey, read: &Use) -> bool {
    writes_of(survey, read)
        .any(|write| may_overwrite(&survey.nest, &read.reference, &write.reference))
}

/// The cells from the home to a read along each axis, if it can land in a halo.
fn shifts(survey: &Survey, home: &Home, read: &Use) -> Option<Vec<i64>> {
    let nest = &survey.nest;
    let is_linear = |subscript: &Poly| {
        let form = Subscript::of(subscript, nest.levels.len());
        form.is_some_and(|form| form.wrap.is_none())
            && subscript.is_invariant_in(nest.root)
            && subscript
                .variables()
                .into_iter()
                .all(|number| nest.levels[number].hull.is_some())
    };
    let has_constant_stride = |cell: &Poly| match cell.variables()[..] {
        [dimension] => cell
            .linear_in(&Atom::Variable(dimension))
            .is_some_and(|(c, _)| c.constant().is_some()),
        _ => false,
    };
    read.reference
        .subscripts
        .iter()
        .all(is_linear)
        .then_some(())?;
    read.layout
        .axes
        .iter()
        .flat_map(|axis| &axis.cell)
        .all(has_constant_stride)
        .then_some(())?;
    let shifts = read.owners.shifts_from(&home.owners)?.into_iter();
    shifts
        .map(|shift| shift.constant().filter(|cells| cells.abs() <= WIDEST_HALO))
        .collect()
}

/// The reads that are carried, if the nest is such a recurrence under `home`.
pub(super) fn carried_reads<'a>(survey: &'a Survey, home: &Home) -> Option<Vec<&'a Use>> {
    let remote = survey.uses.iter().filter(|used| !home.holds(survey, used));
    let (mut carried, mut old) = (Vec::new(), Vec::new());
    for read in remote {
        (!read.reference.touch.writes && !home.axes.is_empty()).then_some(())?;
        match follows_write(survey, read) {
            true if precedes_write(survey, read) => return None,
            true => carried.push(read),
            false => old.push(read),
        }
    }
    // The old values of an array must land on the other side of a rank's part.
    old.retain(|read| carried.iter().any(|other| other.array == read.array));
    let mut directions = vec![0; home.owners.axes.len()];
    for (reads, sign) in [(&carried, 1), (&old, -1)] {
        for read in reads {
            for (direction, cells) in directions.iter_mut().zip(shifts(survey, home, read)?) {
                (*direction * sign * cells >= 0).then_some(())?;
                *direction += sign * cells.signum();
            }
        }
    }
    (!carried.is_empty()).then_some(carried)
}

/// The outermost loop that may be cut into ranges, which the whole nest then runs in turn.
pub(super) fn tile(
    survey: &Survey,
    home: &Home,
    variables: &Variables,
    carried: &[&Use],
) -> Option<usize> {
    let nest = &survey.nest;
    let can_tile = |&number: &usize| {
        let level = &nest.levels[number];
        let variable = Atom::Variable(number);
        let step = Poly::of(level.op.to::<fir::Loop>().step());
        // Its own axis gains nothing: the next rank along it needs the last tile.
        let crosses_another = |read: &&Use| {
            let axes = home
                .owners
                .axes
                .iter()
                .zip(shifts(survey, home, read).unwrap_or_default());
            axes.filter(|(_, cells)| *cells != 0)
                .any(|(axis, _)| axis.cell.as_ref().is_some_and(|cell| !cell.uses(&variable)))
        };
        let is_own = |&root: &Value| {
            is_made_in(root, level.op)
                || variables
                    .reductions
                    .iter()
                    .any(|&(other, _)| memory::root(other) == root)
                || survey.written[&root]
                    .iter()
                    .all(|r| level.op.contains(r.op))
                    && is_private(survey.memory, level.op, root)
        };
        level.is_exact()
            && (step.is(1) || step.is(-1))
            && variables.last_values.is_empty()
            && carried.iter().any(crosses_another)
            && survey
                .uses
                .iter()
                .all(|used| keeps_order(survey, used, number))
            && survey.written.keys().all(is_own)
            && survey
                .written
                .values()
                .flatten()
                .all(|r| level.op.contains(r.op))
    };
    (0..nest.levels.len()).find(can_tile)
}

/// Whether a reference meets the writes of its array in the same order when loop `number` goes
/// outermost.
fn keeps_order(survey: &Survey, used: &Use, number: usize) -> bool {
    let keeps = |write: &Use| {
        let mut pairs = write
            .reference
            .subscripts
            .iter()
            .zip(&used.reference.subscripts);
        // By how many trips the iteration that writes an element comes after the one that uses it.
        let lag = pairs.find_map(|(own, other)| {
            let (stride, rest) = own.linear_in(&Atom::Variable(number))?;
            let stride = stride
                .constant()
                .filter(|&stride| stride != 0 && survey.nest.is_fixed(&rest))?;
            Some((other - own).constant()? * stride.signum())
        });
        match lag {
            Some(0) => true,
            _ if used.reference.touch.writes => false,
            Some(1..) => !follows_write(survey, used),
            Some(_) => !precedes_write(survey, used),
            None => false,
        }
    };
    writes_of(survey, used).all(|write| used.reference.loops.contains(&number) && keeps(write))
}
