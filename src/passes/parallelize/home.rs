//! The reference that says which ranks run each iteration of a nest.

use super::Verdict;
use super::survey::{Survey, Use};
use crate::analysis::bounds::Bounds;
use crate::analysis::dependence::{Reference, base_of};
use crate::analysis::mapping::{Axis, Mapping, Owners, mapping_of};
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::{Range, Subscript};
use crate::ir::{Builder, Op, Value, fir};
use crate::passes::build;
use indexmap::IndexMap;
use std::cell::Cell;

const NAME: &str = "the iterations";

pub(super) struct Home {
    pub mapping: Value,
    pub owners: Owners,
    pub subscripts: Vec<Poly>,
    /// The loops that are shared out, outermost first, with fixed bounds of their variables.
    pub axes: IndexMap<usize, Range>,
    /// The loops from the root to the innermost axis.
    pub chain: Vec<usize>,
    /// The innermost axis, or else the root. The home's owners alone run each pass through it.
    pub scope: Op,
    /// Whether the outermost loop runs through the home array.
    pub follows_root: bool,
    /// The subscripts that decide the owners, with their bounds.
    spread: Vec<(Poly, Range)>,
    /// What is not negative if all iterations have owners, and whether a speculative plan relies on that.
    room: Option<(Poly, Cell<bool>)>,
}

impl Home {
    pub(super) fn of(survey: &Survey, used: &Use) -> Verdict<Self> {
        let mapping = mapping_of(used.array).expect("the survey knows the mapping");
        let reference = &used.reference;
        let home = Self::new(survey, mapping, &reference.subscripts, &reference.loops);
        home.map_err(|problem| format!("a subscript of {} {problem}", memory::quoted(used.array)))
    }

    /// Blocks of the outermost loop, over all ranks.
    pub(super) fn across(survey: &Survey) -> Verdict<Self> {
        let range = survey.nest.levels[0].bounds.clone();
        let mapping = build::spread_evenly(Builder::before(survey.nest.root), NAME, &[range]);
        Ok(Self::new(survey, mapping, &[Poly::variable(0)], &[0])?)
    }

    /// Every rank runs everything.
    pub(super) fn everywhere(survey: &Survey) -> Verdict<Self> {
        let mapping =
            build::replicate(Builder::before(survey.nest.root), NAME, &[Range::new(1, 1)]);
        Ok(Self::new(survey, mapping, &[1.into()], &[])?)
    }

    fn new(
        survey: &Survey,
        mapping: Value,
        given: &[Poly],
        loops: &[usize],
    ) -> Result<Self, &'static str> {
        let nest = &survey.nest;
        let layout = Mapping::of(mapping)
            .filter(|layout| !layout.is_opaque)
            .ok_or("leads to a mapping that is known only at run time")?;
        let mut subscripts = Vec::from_iter(layout.bounds.iter().map(|range| range.lower.clone()));
        let (mut axes, mut spread) = (IndexMap::new(), Vec::new());
        for dimension in (0..given.len()).filter(|&dimension| layout.is_spread(dimension)) {
            let (subscript, bounds) = (&given[dimension], &layout.bounds[dimension]);
            if !subscript.is_invariant_in(nest.root) {
                return Err("depends on data in a distributed dimension");
            }
            let form =
                Subscript::of(subscript, nest.levels.len()).filter(|form| form.wrap.is_none());
            let form = form.ok_or("is not linear in a distributed dimension")?;
            match form.variables()[..] {
                [] => {}
                [number] => {
                    let within = || match form.coefficients[number].constant()? {
                        1 => Some(Range::new(
                            &bounds.lower - &form.constant,
                            &bounds.upper - &form.constant,
                        )),
                        -1 => Some(Range::new(
                            &form.constant - &bounds.upper,
                            &form.constant - &bounds.lower,
                        )),
                        _ => None,
                    };
                    let range = nest.levels[number].hull.clone().or_else(within);
                    axes.insert(number, range.ok_or("has loop bounds that depend on data")?);
                }
                _ => return Err("has several loop indices in a distributed dimension"),
            }
            subscripts[dimension] = subscript.clone();
            spread.push((subscript.clone(), bounds.clone()));
        }
        axes.sort_keys();
        let depth = loops.iter().rposition(|number| axes.contains_key(number));
        let chain = loops[..depth.map_or(0, |depth| depth + 1)].to_vec();
        let scope = chain
            .last()
            .map_or(nest.root, |&number| nest.levels[number].op);
        let is_simple =
            |op: Op| matches!(op.code(), fir::DoLoop | fir::If) && op.results().is_empty();
        let around = scope.outwards();
        if !around
            .take_while(|&op| nest.root.contains(op))
            .all(is_simple)
        {
            return Err("has an index whose loop lies among jumps");
        }
        let room = survey
            .is_speculative
            .then(|| room(nest.root, &axes, &spread))
            .flatten();
        Ok(Self {
            room: room.map(|room| (room, Cell::new(false))),
            mapping,
            owners: layout.owners(&subscripts),
            subscripts,
            axes,
            chain,
            scope,
            follows_root: given
                .iter()
                .any(|subscript| subscript.uses(&Atom::Variable(0))),
            spread,
        })
    }

    /// Whether the ranks that make a reference own its element, and for a write no others do.
    pub(super) fn holds(&self, survey: &Survey, used: &Use) -> bool {
        used.owners.covers(&self.owners, survey.ranks)
            && (!used.reference.touch.writes || self.owners.covers(&used.owners, survey.ranks))
    }

    /// Whether some rank runs `op` each time that the serial program would. No rank owns a home
    /// that is out of bounds.
    pub(super) fn reaches(&self, survey: &Survey, op: Op) -> bool {
        let nest = &survey.nest;
        let fixed = Bounds::new(nest.root);
        let mut known = nest.bounds(op);
        let around = nest.loops_around(op);
        for (&number, range) in self
            .axes
            .iter()
            .filter(|(number, _)| !around.contains(number))
        {
            if !fixed.is_never_negative(&(range.length() - 1)) {
                return false;
            }
            known.add(number, range.clone());
        }
        let blocks: Vec<_> = op
            .outwards()
            .take_while(|&op| op != nest.root)
            .map(Op::block)
            .collect();
        let is_inside = |known: &Bounds, inner: &Range, outer: &Range| {
            known.is_never_negative(&(&inner.lower - &outer.lower))
                && known.is_never_negative(&(&outer.upper - &inner.upper))
        };
        self.spread.iter().all(|(subscript, bounds)| {
            // A reference that is made whenever `op` runs has subscripts within its bounds.
            let witnesses = |used: &Use| {
                let mut dimensions = used.reference.subscripts.iter().zip(&used.layout.bounds);
                blocks.contains(&used.reference.op.block())
                    && dimensions.any(|(other, range)| {
                        other == subscript && is_inside(&fixed, range, bounds)
                    })
            };
            survey.uses.iter().any(witnesses)
                || is_inside(&known, &Range::new(subscript, subscript), bounds)
        }) || self
            .room
            .as_ref()
            .inspect(|room| room.1.set(true))
            .is_some()
    }

    /// What must not be negative, if [`Self::reaches`] has presumed it.
    pub(super) fn presumed_room(&self) -> Option<&Poly> {
        self.room
            .as_ref()
            .filter(|room| room.1.get())
            .map(|room| &room.0)
    }

    /// Whether a rank with a higher number runs later iterations of the outermost loop.
    pub(super) fn runs_in_order(&self) -> bool {
        let root = Atom::Variable(0);
        let rises = |axis: &Axis| {
            let cell = axis.cell.as_ref().and_then(|cell| cell.linear_in(&root));
            !axis.cyclic && cell.is_some_and(|(stride, _)| stride.constant() > Some(0))
        };
        self.axes.keys().eq([&0]) && matches!(&self.owners.axes[..], [only] if rises(only))
    }

    /// Whether two references are made on the same ranks when they meet, given that they are in the
    /// same iterations of the outer `depth` loops.
    pub(super) fn keeps_together(&self, one: &Reference, other: &Reference, depth: usize) -> bool {
        self.axes.keys().all(|&number| {
            let is_pinned = |(a, b): (&Poly, &Poly)| {
                let parts = a.linear_in(&Atom::Variable(number));
                a == b
                    && one.element.map(base_of) == other.element.map(base_of)
                    && a.variables() == [number]
                    && a.is_invariant_in(self.scope)
                    && parts.is_some_and(|(stride, _)| stride.constant().is_some())
            };
            let position = one.loops.iter().position(|&n| n == number);
            position.is_some_and(|position| other.loops.get(position) == Some(&number))
                && (position < Some(depth)
                    || one.subscripts.iter().zip(&other.subscripts).any(is_pinned))
        })
    }
}

/// The least distance of the subscripts from their bounds, or 0 if a loop has no trips.
fn room(root: Op, axes: &IndexMap<usize, Range>, spread: &[(Poly, Range)]) -> Option<Poly> {
    let (mut known, mut least) = (Bounds::new(root), Poly::from(0));
    axes.iter()
        .for_each(|(&number, range)| known.add(number, range.clone()));
    for (subscript, bounds) in spread {
        let used = known.range(subscript)?;
        least = least
            .minimum(used.lower - &bounds.lower)
            .minimum(&bounds.upper - used.upper);
    }
    let room = axes
        .values()
        .fold(least, |room, range| room.maximum(-range.length()));
    room.constant().is_none_or(|room| room >= 0).then_some(room)
}
