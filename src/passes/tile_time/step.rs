//! What one step of a time loop does: its regions in order, and the elements that each uses.

use super::preparation::{self, Swap};
use crate::analysis::concrete;
use crate::analysis::mapping::{Axis, Mapping, at};
use crate::analysis::memory::{self, Touch};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::analysis::sweep::is_within;
use crate::analysis::usage::Usage;
use crate::ir::{Flag, Op, Value, fir, hpf};
use indexmap::{IndexMap, IndexSet};

/// A step with more regions takes too long to plan, and its tiles would be too thin.
const MOST_MEMBERS: usize = 48;
/// The farthest that an element may lie from the point that uses it.
const FARTHEST: i64 = 8;

/// The least and the greatest of some distances.
pub(super) type Span = [i64; 2];

pub(super) struct Step {
    pub each: fir::DoLoop,
    pub members: Vec<Member>,
    pub swaps: Vec<Swap>,
    pub arrays: IndexMap<Value, Array>,
    /// The axes of the grid that have several processors.
    pub axes: Vec<Axis>,
    /// The ordinary variables that it sets outside its regions.
    pub scalars: IndexSet<Value>,
    pub interludes: Vec<Op>,
}

pub(super) struct Array {
    pub layout: Mapping,
    /// For each axis, the dimension along it and the cell of its index 0. `None` where it is replicated.
    pub along: Vec<Option<(usize, Poly)>>,
    pub is_written: bool,
    /// Whether a batch reads values that an earlier batch, or an interlude, has set.
    pub is_renewed: bool,
    /// Whether a batch reads values from before the loop.
    pub is_input: bool,
}

pub(super) struct Member {
    pub region: hpf::Parallel,
    /// For each axis, where its home is.
    pub home: Vec<Place>,
    pub references: Vec<Reference>,
    /// The number of swaps before it in the step.
    pub swaps: usize,
    pub is_rim: bool,
}

/// The position of a member's points along one line: the index of some loops, if any, plus a base.
pub(super) struct Place {
    pub loops: Vec<Op>,
    pub base: Poly,
}

pub(super) struct Reference {
    pub op: Op,
    pub array: Value,
    pub touch: Touch,
    pub subscripts: Vec<Poly>,
    /// For each axis, the cells from the home to the element.
    pub shifts: Vec<Span>,
}

pub(super) fn loops_around(op: Op) -> impl Iterator<Item = Op> {
    let around = op.ancestors().take_while(|op| !op.is(hpf::Parallel));
    around.filter(|op| op.is(fir::DoLoop) || op.is(hpf::For))
}

/// The values that a distance takes in the loops around an op, if they are known and short.
pub(super) fn span(mut distance: Poly, op: Op) -> Option<Span> {
    let mut span = [0i64; 2];
    for each in loops_around(op) {
        let stride;
        (stride, distance) = distance.linear_in(&Atom::Value(each.loop_index()))?;
        if !stride.is(0) {
            let [first, last, _] = each
                .loop_bounds()
                .map(|bound| (Poly::of(bound) * &stride).constant());
            span = [
                span[0].checked_add(first?.min(last?))?,
                span[1].checked_add(first?.max(last?))?,
            ];
        }
    }
    let rest = distance.constant()?;
    let span = span.map(|end| end.saturating_add(rest));
    span.iter()
        .all(|end| (-FARTHEST..=FARTHEST).contains(end))
        .then_some(span)
}

impl Step {
    pub(super) fn of(usage: &Usage, each: fir::DoLoop, swaps: Vec<Swap>) -> Option<Self> {
        let interludes = preparation::interludes(each);
        let ops = each.body().ops().filter(|op| !interludes.contains(op));
        let ops = Vec::from_iter(ops.flat_map(preparation::outside_regions));
        let regions = Vec::from_iter(ops.iter().filter_map(|op| op.cast::<hpf::Parallel>()));
        let first = regions.first().filter(|_| regions.len() <= MOST_MEMBERS)?;
        let grid = Mapping::of(first.home())?.owners(&first.subscripts().read());
        let ranks = i64::from(concrete::ranks(*each).ok()?);
        (ranks == 1 || grid.spans(ranks) && grid.axes.iter().all(|axis| !axis.cyclic))
            .then_some(())?;
        let mut step = Self {
            each,
            members: Vec::new(),
            swaps,
            arrays: IndexMap::new(),
            axes: grid.axes,
            scalars: IndexSet::new(),
            interludes,
        };
        let scratch = step.scratch(&regions);
        let mut swaps = 0;
        for op in ops {
            if let Some(region) = op.cast() {
                let member = step.member(usage, region, swaps)?;
                step.members.push(member);
            } else if op.is(hpf::Move) {
                swaps += 1;
                op.operands()[..2]
                    .iter()
                    .try_for_each(|&array| step.add(array, true))?;
            } else {
                let accesses = usage.memory.accesses(op).into_iter();
                accesses
                    .filter(|own| own.touch.writes)
                    .try_for_each(|own| step.add_scalar(own.address))?;
            }
        }
        for (&value, array) in &mut step.arrays {
            let is_disturbed = step.interludes.iter().any(|&op| usage.may_write(op, value));
            let is_input = scratch.get(&value).copied();
            array.is_renewed = is_disturbed || array.is_written && is_input.is_none();
            array.is_input = is_input != Some(false);
        }
        let may_alias = |(&one, own): (&Value, &Array)| {
            own.is_written
                && step
                    .arrays
                    .keys()
                    .any(|&other| other != one && usage.memory.may_alias(one, other))
        };
        (!step.arrays.iter().any(may_alias)).then_some(step)
    }

    pub(super) fn trips(&self) -> Poly {
        let [first, last, step] = self.each.loop_bounds().map(Poly::of);
        (last - first).floor_divide(step) + 1
    }

    fn add_scalar(&mut self, address: Value) -> Option<()> {
        let root = memory::root(address);
        root.ty().loaded().filter(|ty| ty.is_trivial())?;
        let is_optional = memory::declared_with(root, &[Flag::Optional]);
        if !root.is_defined_in(self.each) {
            self.scalars.insert(root);
        } else if !memory::origin(root).is_from(fir::Alloca) {
            return None;
        }
        (!is_optional).then_some(())
    }

    fn add(&mut self, array: Value, is_written: bool) -> Option<()> {
        if !self.arrays.contains_key(&array) {
            let is_plain = array.is_from(hpf::Allocate) || array.is_from(hpf::Bind);
            let layout = Mapping::of_array(array).filter(|own| !own.is_opaque)?;
            let identity = Vec::from_iter((0..layout.bounds.len()).map(Poly::variable));
            let owners = layout.owners(&identity);
            let along = |(own, axis): (&Axis, &Axis)| {
                let is_alike = (&own.processors, &own.block, own.cyclic)
                    == (&axis.processors, &axis.block, false);
                let Some(cell) = is_alike.then_some(&own.cell)? else {
                    return Some(None);
                };
                let dimension = *cell.variables().first()?;
                let origin = cell - Poly::variable(dimension);
                origin
                    .variables()
                    .is_empty()
                    .then_some(Some((dimension, origin)))
            };
            let along = match owners.everyone {
                true => vec![None; self.axes.len()],
                false => owners
                    .axes
                    .iter()
                    .zip(&self.axes)
                    .map(along)
                    .collect::<Option<_>>()?,
            };
            let is_on_grid = owners.everyone || owners.axes.len() == self.axes.len();
            (is_plain && is_on_grid && !array.is_defined_in(self.each)).then_some(())?;
            let new = Array {
                layout,
                along,
                is_written,
                is_renewed: false,
                is_input: true,
            };
            self.arrays.insert(array, new);
        }
        let own = &mut self.arrays[&array];
        own.is_written |= is_written;
        (!own.is_written || own.along.iter().all(Option::is_some)).then_some(())
    }

    /// Also lets the region's elements name their arrays, as they do once their halos are there.
    fn member(&mut self, usage: &Usage, region: hpf::Parallel, swaps: usize) -> Option<Member> {
        for access in region.all::<hpf::Access>() {
            (!access.carried() && access.irregular().is_none()).then_some(())?;
            access.replace_with(&[access.array()]);
        }
        let is_plain = |op: Op| {
            (!memory::runs_code(op) || usage.memory.summary(op).uses_only_arguments())
                && (op.is(hpf::Element) || !op.operands().iter().any(|own| own.is_mapped()))
        };
        let owners = Mapping::of(region.home())?.owners(&region.subscripts().read());
        (region.walk().all(is_plain) && owners.axes.len() == self.axes.len()).then_some(())?;
        let place = |(own, axis): (&Axis, &Axis)| {
            let is_alike =
                (&own.processors, &own.block, own.cyclic) == (&axis.processors, &axis.block, false);
            let cell = own.cell.clone().filter(|_| is_alike)?;
            let variable = cell.variables().first().copied();
            let loops = region
                .all::<hpf::For>()
                .filter(|op| Some(op.axis() as usize) == variable);
            let place = Place {
                loops: loops.map(Op::from).collect(),
                base: cell - variable.map(Poly::variable).unwrap_or_default(),
            };
            place.base.variables().is_empty().then_some(place)
        };
        let home: Vec<_> = owners
            .axes
            .iter()
            .zip(&self.axes)
            .map(place)
            .collect::<Option<_>>()?;
        let mut references = Vec::new();
        for element in region.all::<hpf::Element>() {
            let (array, subscripts) = (element.array(), Poly::each(&element.indices()));
            let touch = usage.touch(*element, array);
            if !touch.any() {
                continue;
            }
            self.add(array, touch.writes)?;
            let shift = |(along, place): (&Option<(usize, Poly)>, &Place)| match along {
                Some((dimension, origin)) => {
                    let shift = span(
                        &subscripts[*dimension] + origin - place.at(*element)?,
                        *element,
                    );
                    shift.filter(|&shift| !touch.writes || shift == [0; 2])
                }
                None => Some([0; 2]),
            };
            let shifts = self.arrays[&array]
                .along
                .iter()
                .zip(&home)
                .map(shift)
                .collect::<Option<_>>()?;
            // Nothing would check a subscript that comes from data.
            let mut values = subscripts.iter().flat_map(Poly::values);
            (!values.any(|value| value.def().is_some_and(|op| region.contains(op))))
                .then_some(())?;
            references.push(Reference {
                op: *element,
                array,
                touch,
                subscripts,
                shifts,
            });
        }
        references.iter().find(|own| own.touch.writes)?;
        Some(Member {
            is_rim: self.swaps.iter().any(|swap| swap.rims.contains(&region)),
            region,
            home,
            references,
            swaps,
        })
    }

    /// The arrays in which a step first sets all that it ever does, each with whether it reads more.
    fn scratch(&self, regions: &[hpf::Parallel]) -> IndexMap<Value, bool> {
        let mut uses = IndexMap::<Value, Vec<hpf::Access>>::new();
        for access in regions
            .iter()
            .flat_map(|region| region.all::<hpf::Access>())
        {
            uses.entry(access.array()).or_default().push(access);
        }
        let scratch = |(&array, accesses): (&Value, &Vec<hpf::Access>)| {
            let (first, region) = (accesses[0], accesses[0].parent()?);
            let set = self
                .box_of(first)
                .filter(|_| region.parent() == Some(*self.each))?;
            let holds = |inner: &[Range]| inner.iter().zip(&set).all(|(a, b)| is_within(a, b));
            let is_inside = |&op: &hpf::Access| self.box_of(op).is_some_and(|own| holds(&own));
            let mut reads_more = !accesses.iter().all(is_inside);
            for swap in &self.swaps {
                (swap.op.to_() != array).then_some(())?;
                if swap.op.from() == array {
                    (region.is_before(swap.op) && holds(&swap.section)).then_some(())?;
                    reads_more |=
                        !swap.is_only_reader || swap.rims.iter().any(|&rim| reads(rim, array));
                }
            }
            let is_sound = |op: &hpf::Access| match op.mode() {
                _ if op.parent() == Some(region) => op.mode() == hpf::Mode::Write && is_inside(op),
                hpf::Mode::Read => true,
                _ => is_inside(op),
            };
            // A single assignment has no summary.
            let is_rim = |op: hpf::Parallel| self.swaps.iter().any(|swap| swap.rims.contains(&op));
            let mut elements = array
                .users_as::<hpf::Element>()
                .filter(|&op| self.each.contains(op));
            (accesses.iter().all(is_sound) && elements.all(|op| op.enclosing().is_none_or(is_rim)))
                .then_some((array, reads_more))
        };
        uses.iter().filter_map(scratch).collect()
    }

    /// The elements of an access, if they are the same box in each step.
    fn box_of(&self, access: hpf::Access) -> Option<Vec<Range>> {
        let (ranges, subscripts) = (access.ranges().read(), access.subscripts().read());
        let mut unused = IndexSet::<_>::from_iter(0..ranges.len());
        let ends = [0, 1].map(|side| {
            Vec::from_iter(
                ranges
                    .iter()
                    .map(|own| [&own.lower, &own.upper][side].clone()),
            )
        });
        let range = |subscript: &Poly| {
            if let Some(&variable) = subscript.variables().first() {
                let rest = subscript - Poly::variable(variable);
                (unused.swap_remove(&variable) && rest.variables().is_empty()).then_some(())?;
            }
            let [lower, upper] = ends.each_ref().map(|end| at(subscript, end));
            let is_fixed = lower.is_invariant_in(*self.each) && upper.is_invariant_in(*self.each);
            is_fixed.then(|| Range::new(lower, upper))
        };
        let found: Option<_> = subscripts.iter().map(range).collect();
        // A loop that is in no subscript may have no trips.
        found.filter(|_| unused.is_empty())
    }
}

fn reads(region: hpf::Parallel, array: Value) -> bool {
    let mut loads = region.all::<fir::Load>();
    loads.any(|op| memory::root(op.memref()) == array)
}

impl Place {
    /// The position of the point to which an op belongs.
    pub(super) fn at(&self, op: Op) -> Option<Poly> {
        match self.loops.is_empty() {
            true => Some(self.base.clone()),
            false => Some(
                Poly::of(
                    self.loops
                        .iter()
                        .find(|each| each.contains(op))?
                        .loop_index(),
                ) + &self.base,
            ),
        }
    }
}
