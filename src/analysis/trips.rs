//! How often loops and blocks are likely to run.

use super::arguments;
use super::cfg::Graph;
use super::concrete::Bindings;
use super::mapping::Mapping;
use super::memory;
use super::poly::{Atom, Poly};
use crate::ir::arith;
use crate::ir::{Block, Op, Region, Value, comm, fir, hlfir, hpf};
use std::collections::HashMap;

/// The trips of a loop whose bounds are unknown: over an array of unknown size, and any other.
pub(crate) const LIKELY_EXTENT: i64 = 1024;
const LIKELY_TRIPS: i64 = 100;
/// The size of an array of objects that hold arrays, such as tiles or levels, if that is unknown.
const LIKELY_OBJECTS: i64 = 4;
/// The divisor of a test such as `mod(step, period) == 0`, if that is unknown.
const LIKELY_PERIOD: i64 = 10;

/// The first index and the trips of a loop.
pub(crate) fn count(bindings: &Bindings, each: Op) -> (i64, i64) {
    count_or(bindings, each, || guess(each))
}

/// The same, where `guess` gives the trips if the bounds do not.
pub(crate) fn count_or(bindings: &Bindings, each: Op, guess: impl FnOnce() -> i64) -> (i64, i64) {
    let [first, last, step] = each
        .loop_bounds()
        .map(|bound| bindings.number(&Poly::of(bound)));
    if let (Some(first), Some(last), Some(step)) = (first, last, step.filter(|&step| step != 0)) {
        return (
            first,
            (last.saturating_sub(first) / step).saturating_add(1).max(1),
        );
    }
    (first.unwrap_or(1), guess())
}

/// Whether the loops of a region are known to have only a handful of iterations in all.
pub(crate) fn has_few_points(region: hpf::Parallel) -> bool {
    const FEW: i64 = 16;
    let trips = |each: fir::Loop| {
        let [first, last, step] = each.loop_bounds().map(Poly::of);
        (last - first)
            .divide(step)
            .constant()
            .map_or(i64::MAX, |span| span.saturating_add(1))
    };
    region
        .all::<fir::Loop>()
        .map(trips)
        .fold(1, i64::saturating_mul)
        <= FEW
}

/// The likely trips of a loop, by the constants that its procedure is passed or the arrays that it goes through.
pub(crate) fn guess(each: Op) -> i64 {
    let [first, last, step] = each.loop_bounds().map(Poly::of);
    if let Some(span) = passed(&(last - first).divide(step)) {
        return span.saturating_add(1).max(1);
    }
    // The loop over one strip will be taken to cover the whole extent.
    if cuts_strips(each) {
        return 1;
    }
    let picks = each.all::<hpf::Pick>();
    let along = picks
        .iter()
        .filter_map(|&op| Some((op, dimension_along(each, op)?)));
    let along = Vec::from_iter(along);
    let rank = |op: &hpf::Pick| op.indices().len();
    // Such a loop goes through a table, and the loops in it through the grid.
    let is_table = along.iter().map(|own| rank(&own.0)).max() < picks.iter().map(rank).max()
        && each.all::<fir::Loop>().len() > 2;
    let mut known = HashMap::new();
    let mut extent = |&(element, dimension): &(hpf::Pick, usize)| {
        let array = element.array();
        let likely = match array.is_mapped() {
            false if array.ty().element().holds_addresses() => LIKELY_OBJECTS,
            false if is_table => LIKELY_TRIPS,
            _ => LIKELY_EXTENT,
        };
        let all = known.entry(array).or_insert_with(|| extents(array));
        let extent = all.get(dimension).copied()?.unwrap_or(likely);
        // The loops of a subscript such as `i + n * j` go through the extent together.
        let is_partner = |op: &Op| {
            op.cast::<fir::Loop>().is_some()
                && dimension_along(*op, element) == Some(dimension)
                && op
                    .loop_bounds()
                    .iter()
                    .any(|&bound| bound.constant().is_none())
        };
        let partners = element.ancestors().filter(is_partner).count().max(1);
        Some((extent as f64).powf(1.0 / partners as f64).round() as i64)
    };

    let mut least = |mapped: bool| {
        (along.iter())
            .filter(|own| own.0.array().is_mapped() == mapped)
            .filter_map(&mut extent)
            .min()
    };
    let trips = least(true).or_else(|| least(false));
    // A loop over one row of a sparse matrix takes its bounds from an array.
    let is_element = |value: Value| {
        let pick = value
            .def_as::<fir::Load>()
            .and_then(|op| op.memref().def_as::<hpf::Pick>());
        pick.is_some_and(|op| {
            op.component().is_none() && op.indices().iter().any(|index| index.constant().is_none())
        })
    };
    let is_ragged = each
        .loop_bounds()
        .into_iter()
        .flat_map(|bound| Poly::of(bound).values())
        .any(is_element);
    let most = if is_ragged { LIKELY_TRIPS } else { i64::MAX };
    trips.unwrap_or(LIKELY_TRIPS).clamp(1, most)
}

/// Gives a loop's index the value that it has at a share of its way.
pub(crate) fn bind(bindings: &mut Bindings, each: Op, (first, trips): (i64, i64), share: f64) {
    let step = bindings
        .number(&Poly::of(each.to::<fir::Loop>().step()))
        .unwrap_or(1);
    let index = first.saturating_add(step.saturating_mul(((trips - 1) as f64 * share) as i64));
    bindings.0.insert(each.loop_index(), index);
}

/// How often the body of each loop in a nest runs.
pub(crate) struct Trips(HashMap<Op, f64>);

impl Trips {
    pub(crate) fn of(root: Op) -> Self {
        let (mut runs, mut bindings) = (HashMap::new(), Bindings::default());
        for each in root.all::<fir::DoLoop>() {
            let counted = count(&bindings, *each);
            bind(&mut bindings, *each, counted, 0.5);
            let outer = each
                .enclosing::<fir::DoLoop>()
                .and_then(|op| runs.get(&*op));
            runs.insert(*each, counted.1 as f64 * outer.unwrap_or(&1.0));
        }
        Self(runs)
    }

    pub(crate) fn runs(&self, each: Op) -> f64 {
        self.0[&each]
    }
}

/// How often each block of an op runs, for one run of its body.
pub(crate) fn blocks(op: Op) -> Vec<(Block, f64)> {
    let has_rare_arm = op.is(fir::If) && op.regions().any(|arm| arm.is_unlikely());
    let of = |region: Region| {
        let share = match has_rare_arm {
            true => f64::from(!region.is_unlikely()),
            false if let Some(op) = op.cast::<fir::If>() => {
                let chance = chance(op.condition());
                if region.entry() == Some(op.body()) {
                    chance
                } else {
                    1.0 - chance
                }
            }
            false => 1.0,
        };
        let loops = match region.blocks().len() {
            ..=1 => Vec::new(),
            _ => Graph::of(region).loops(),
        };
        region.blocks().map(move |block| {
            let depth = loops.iter().filter(|body| body.contains(&block)).count();
            (block, share * (LIKELY_TRIPS as f64).powi(depth as i32))
        })
    };
    op.regions().flat_map(of).collect()
}

/// How likely a condition is to hold.
fn chance(condition: Value) -> f64 {
    1.0 / period(condition).unwrap_or(2).max(1) as f64
}

/// The likely divisor, if a condition is such as `mod(step, period) == 0`.
pub(crate) fn period(condition: Value) -> Option<i64> {
    let test = condition.def_as::<arith::Cmpi>()?;
    (test.predicate() == arith::CmpIPredicate::Eq && test.rhs().constant() == Some(0))
        .then_some(())?;
    let divisor = test.lhs().def_as::<arith::Remsi>()?.rhs();
    Some(divisor.constant().unwrap_or(LIKELY_PERIOD))
}

/// How ranks go through the strips into which one loop cuts the range of another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strips {
    /// Each rank goes through its own, without waiting.
    AtOnce,
    /// They meet between two strips, so only the owners of one strip work at a time.
    InTurn,
}

/// `None` unless a loop takes one strip of its range in each trip of `outer`.
pub(crate) fn strips(each: Op, outer: Op) -> Option<Strips> {
    let [first, last, _] = each.loop_bounds().map(Poly::of);
    let index = Atom::Value(outer.loop_index());
    (first.uses(&index) && last.uses(&index)).then_some(())?;
    match outer
        .all::<comm::Site>()
        .all(|site| site.is(comm::Pipeline))
    {
        true => Some(Strips::AtOnce),
        // A window that moves in each step of a time loop is no strip.
        false => (outer.loop_bounds()[2].constant() != Some(1)).then_some(Strips::InTurn),
    }
}

pub(crate) fn cuts_strips(outer: Op) -> bool {
    (outer.all::<fir::Loop>()).any(|inner| strips(*inner, outer).is_some())
}

/// The dimension in which a subscript follows a loop's index, or the variable that is set to it.
pub(crate) fn dimension_along(each: Op, element: hpf::Pick) -> Option<usize> {
    // A loop sets its variable first, after at most a cast.
    let first = std::iter::successors(each.body().first(), |op| op.next()).take(2);
    let counter = first.filter_map(Op::cast).map(fir::Store::memref).next();
    let follows = |value: Value| {
        value == each.loop_index()
            || counter.is_some() && value.def_as().map(fir::Load::memref) == counter
    };
    Poly::each(&element.indices())
        .iter()
        .position(|poly| poly.values().into_iter().any(follows))
}

/// Those extents of an array that are constants in its type, in its mapping or in an ALLOCATE in sight.
pub(crate) fn extents(array: Value) -> Vec<Option<i64>> {
    if let Some(layout) = array
        .is_mapped()
        .then(|| Mapping::of_array(array))
        .flatten()
    {
        return layout
            .bounds
            .iter()
            .map(|range| range.length().constant())
            .collect();
    }
    let stores = memory::root(array).users_as::<fir::Store>();
    let mut allocations = stores
        .filter_map(|op| op.value().def_as::<fir::Embox>()?.memref().def_as())
        .chain(array.def_as());
    let own = array.ty().extents();
    let fits = |op: &fir::Allocmem| op.shape().len() == own.len();
    match allocations.find(fits).filter(|_| own.contains(&None)) {
        Some(op) => Poly::each(&op.shape()).iter().map(Poly::constant).collect(),
        None => declared_extents(array)
            .filter(|all| all.len() == own.len())
            .unwrap_or(own),
    }
}

/// Those of an explicit-shape dummy, which may follow from the constants that are passed with it.
fn declared_extents(array: Value) -> Option<Vec<Option<i64>>> {
    let shape = array.def_as::<hlfir::Declare>()?.shape()?.def()?;
    let stride = 1 + usize::from(shape.is(fir::ShapeShift));
    let lengths = shape
        .operands()
        .into_iter()
        .skip(stride - 1)
        .step_by(stride);
    (!shape.is(fir::Shift)).then(|| lengths.map(|own| passed(&Poly::of(own))).collect())
}

/// An expression's greatest value, if it has only dummies that are passed constants.
fn passed(poly: &Poly) -> Option<i64> {
    let values = poly
        .values()
        .into_iter()
        .map(|value| Some((value, arguments::greatest(value)?)));
    Bindings(values.collect::<Option<_>>()?).number(poly)
}
