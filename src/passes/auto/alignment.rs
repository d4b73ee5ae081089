//! Which dimensions of which arrays belong together.
//!
//! Two dimensions attract each other by the iterations in which one loop index subscripts both.
//! The strongest attractions are followed first, as long as no array has two dimensions on one axis.

use super::arrays::Arrays;
use super::choice::number_of;
use crate::analysis::dependence::Reference;
use crate::analysis::mapping::{Mapping, WIDEST_HALO};
use crate::analysis::memory::{self, Access, Touch};
use crate::analysis::nest::{Level, Nest};
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::Range;
use crate::analysis::symbol::TRANSFER;
use crate::analysis::trips::{self, LIKELY_EXTENT, Trips};
use crate::analysis::usage;
use crate::ir::hlfir;
use crate::ir::{Op, Value, fir, hpf};
use indexmap::{IndexMap, IndexSet};
use std::cell::RefCell;
use std::collections::HashMap;

/// A dimension that is shorter than this, such as one of a few variables, counts for so much.
const SHORT: i64 = 8;
const SHORT_WEIGHT: f64 = 0.1;
/// Beside an array that has so many elements for each of its own, a table takes next to no memory.
const WIDE: i64 = 64;
/// How much more an axis counts than the one before it, since a rank's part of the last is contiguous.
const LATER: f64 = 1.2;

/// Dimensions that are distributed alike.
#[derive(Default)]
pub(super) struct Axis {
    /// By array: its dimension, and the place of its index 0 on the axis.
    pub members: IndexMap<usize, (usize, i64)>,
    pub weight: f64,
    /// Whether some loop along it does more work at one end.
    pub is_uneven: bool,
    /// The arrays that stay on every rank if it is distributed: work arrays that loops along it fill
    /// again in each iteration, and tables.
    pub unmapped: IndexSet<usize>,
}

/// Arrays that share axes.
pub(super) struct Group {
    pub arrays: IndexSet<usize>,
    /// The most used come first.
    pub axes: Vec<Axis>,
    /// The pairs of which the first surely holds nearly all indices of the second, whenever that exists.
    pub holds: IndexSet<(usize, usize)>,
    /// The elements of its largest array, or `i64::MAX` if only the run knows that.
    pub largest: i64,
}

/// A dimension of an array. Temporaries have the numbers after those of the program's arrays.
type Node = (usize, usize);

#[derive(Default)]
struct Graph {
    temporaries: IndexSet<Value>,
    /// For each handle that an entry takes, the arrays of its calls.
    actuals: IndexMap<Value, Vec<Value>>,
    /// The weight of each distance from the first dimension's index to the second's.
    edges: IndexMap<(Node, Node, i64), f64>,
    nodes: IndexMap<Node, (f64, bool)>,
    /// The arrays that some loop surely runs past the end of.
    overrun: IndexSet<usize>,
    /// By array: the dimensions whose loops set it without subscripting it, and by how much such
    /// writes outweigh the others.
    refills: IndexMap<usize, (IndexSet<Node>, f64)>,
    /// Each vector that a loop sets, with each array that the loop uses.
    sources: IndexSet<(usize, usize)>,
    /// The dimensions that have many elements at each index.
    wide: IndexSet<Node>,
}

impl Graph {
    fn number(&mut self, arrays: &Arrays, array: Value) -> usize {
        // A borrowed array has the handle of its argument, or that of a copy.
        let given = array
            .def_as::<hpf::Bind>()
            .map(|op| usage::lent(op.handle()));
        let own = given
            .filter(|handle| self.actuals.contains_key(handle))
            .unwrap_or(array);
        number_of(arrays, array)
            .unwrap_or_else(|| arrays.all.len() + self.temporaries.insert_full(own).0)
    }

    /// Joins each dimension of an argument with that of its actuals.
    fn add_calls(&mut self, arrays: &Arrays, survey: Op) {
        for call in survey
            .all::<fir::Call>()
            .filter(|op| !op.callee().is_some_and(|name| name.starts_with(TRANSFER)))
        {
            for at in call.operand_uses() {
                if let Some((handle, entry)) = at.value().def_as::<hpf::Handle>().zip(call.called())
                {
                    self.actuals
                        .entry(entry.body().arguments()[at.position()])
                        .or_default()
                        .push(handle.array());
                }
            }
        }
        for (handle, actuals) in self.actuals.clone() {
            let dummy = arrays.all.len() + self.temporaries.insert_full(handle).0;
            for actual in actuals {
                let number = self.number(arrays, actual);
                for dimension in 0..actual.ty().as_mapped().map_or(0, |own| own.0) {
                    let nodes = [(number, dimension), (dummy, dimension)];
                    nodes
                        .into_iter()
                        .for_each(|node| _ = self.nodes.entry(node).or_default());
                    self.edges.insert((nodes[0], nodes[1], 0), f64::MAX / 2.0);
                }
            }
        }
    }

    fn add_nest(&mut self, arrays: &Arrays, root: Op) {
        let (nest, trips) = (Nest::new(root), Trips::of(root));
        let mut by_loop: IndexMap<_, Vec<(Node, Poly, Poly)>> = IndexMap::new();
        let (mut writes, mut used, mut set) = (Vec::new(), IndexSet::new(), IndexSet::new());
        for element in root.all::<hpf::Element>() {
            let array = element.array();
            let number = self.number(arrays, array);
            writes.extend(is_overwritten(element).then_some((number, element)));
            let innermost = element.enclosing::<fir::DoLoop>().map_or(root, Op::from);
            let bounds = Mapping::of_array(array).map(|layout| layout.bounds);
            if used.insert((innermost, number)) {
                let extents = Vec::from_iter(
                    trips::extents(array)
                        .into_iter()
                        .map(|own| own.unwrap_or(LIKELY_EXTENT)),
                );
                let size = extents
                    .iter()
                    .fold(1, |size: i64, &own| size.saturating_mul(own));
                let wide = (0..)
                    .zip(&extents)
                    .filter(|own| size >= own.1.saturating_mul(WIDE));
                self.wide.extend(wide.map(|own| (number, own.0)));
            }
            if element.indices().len() == 1
                && element
                    .result()
                    .users_as::<fir::Write>()
                    .any(|op| op.target() == element.result())
            {
                set.insert((innermost, number));
            }
            for (dimension, &index) in element.indices().iter().enumerate() {
                let (node, subscript) = ((number, dimension), unwrapped(&nest.poly(index)));
                let (weight, is_uneven) = self.nodes.entry(node).or_default();
                if !subscript.variables().is_empty() || !subscript.is_invariant_in(root) {
                    let extent = bounds
                        .as_ref()
                        .and_then(|all| all[dimension].length().constant());
                    // A vector's element is fetched once for all the loops inside the one that picks it.
                    let is_picked = element.indices().len() == 1 && subscript.is_invariant_in(root);
                    let picker = subscript
                        .variables()
                        .into_iter()
                        .max()
                        .filter(|_| is_picked);
                    *weight += trips.runs(picker.map_or(innermost, |own| nest.levels[own].op))
                        * if extent.is_some_and(|n| n < SHORT) {
                            SHORT_WEIGHT
                        } else {
                            1.0
                        };
                }
                let variable = match subscript.variables()[..] {
                    [only] => only,
                    // A vector may stand for a grid.
                    [.., innermost] if element.indices().len() == 1 => innermost,
                    _ => continue,
                };
                *is_uneven |= self::is_uneven(&nest, variable);
                if let Some((stride, offset)) = subscript.linear_in(&Atom::Variable(variable)) {
                    let own = by_loop.entry((innermost, variable)).or_default();
                    own.push((node, stride, offset));
                }
                let reach = nest.bounds(*element).range(&nest.poly(index));
                let is_sure = element
                    .ancestors()
                    .take_while(|&op| op != root)
                    .all(|op| op.is(fir::DoLoop))
                    && nest.levels[variable].is_exact()
                    && nest.poly(index).atoms().len() == 1
                    && nest.poly(index) == subscript;
                if let Some((reach, bounds)) = reach.zip(bounds.as_ref()).filter(|_| is_sure)
                    && (&bounds[dimension].upper - reach.upper)
                        .constant()
                        .is_some_and(|room| room < 0)
                {
                    self.overrun.insert(number);
                }
            }
        }
        for (each, vector) in set {
            // A sum over an inner loop is stored after it.
            self.sources.extend(
                used.iter()
                    .filter(|own| each.contains(own.0))
                    .map(|own| (vector, own.1)),
            );
        }
        let mut along = IndexMap::<_, IndexSet<_>>::new();
        for (&(_, variable), uses) in &by_loop {
            along
                .entry(variable)
                .or_default()
                .extend(uses.iter().map(|own| own.0));
        }
        for (number, element) in writes {
            let write = element.result().users().next().unwrap_or(*element);
            let reference = Reference::new(
                &nest,
                Access {
                    op: write,
                    address: element.result(),
                    touch: Touch::WRITE,
                },
            );
            let ignored = reference
                .loops
                .iter()
                .copied()
                .filter(|&own| reference.ignores(&nest, own));
            let nodes =
                Vec::from_iter(ignored.filter_map(|own| along.get(&own)).flatten().copied());
            let runs = trips.runs(element.enclosing::<fir::DoLoop>().map_or(root, Op::from));
            let (known, lead) = self.refills.entry(number).or_default();
            *lead += if nodes.is_empty() { -runs } else { runs };
            known.extend(nodes);
        }
        for ((innermost, _), mut uses) in by_loop {
            uses.sort();
            uses.dedup();
            for (at, (one, stride, offset)) in uses.iter().enumerate() {
                let partners = uses[..at]
                    .iter()
                    .filter(|other| other.0.0 != one.0 && other.1 == *stride);
                for (other, _, theirs) in partners {
                    // A halo covers a short distance, and one of unknown size is taken to be short.
                    let distance = (offset - theirs)
                        .constant()
                        .filter(|n| n.abs() > WIDEST_HALO);
                    let edge = (*other, *one, distance.unwrap_or(0));
                    *self.edges.entry(edge).or_default() += trips.runs(innermost);
                }
            }
        }
    }

    /// The vectors that are computed from no array but others of their kind, such as a grid's coordinates.
    fn tables(&self) -> IndexSet<usize> {
        let mut tables = IndexSet::<_>::from_iter(self.nodes.keys().map(|node| node.0));
        tables.retain(|&array| !self.nodes.contains_key(&(array, 1)));
        while let Some(&(array, _)) = self
            .sources
            .iter()
            .find(|(array, source)| tables.contains(array) && !tables.contains(source))
        {
            tables.swap_remove(&array);
        }
        tables
    }

    fn axes(mut self) -> Vec<Axis> {
        let single = |(&(array, dimension), &(weight, is_uneven)): (&Node, &(f64, bool))| Axis {
            members: IndexMap::from([(array, (dimension, 0))]),
            weight,
            is_uneven,
            unmapped: IndexSet::new(),
        };
        let mut axes: Vec<_> = self.nodes.iter().map(single).collect();
        let mut places: HashMap<_, _> = self.nodes.keys().copied().zip(0..).collect();
        // Of equal attractions, that between dimensions in the same position wins.
        let strength = |(one, other, _): &(Node, Node, i64), weight: f64| {
            weight * if one.1 == other.1 { 1.001 } else { 1.0 }
        };
        (self.edges).sort_by(|a, x, b, y| strength(b, *y).total_cmp(&strength(a, *x)));
        for &(one, other, distance) in self.edges.keys() {
            let [kept, gone]: [usize; 2] = [one, other].map(|node| places[&node]);
            if !axes[gone]
                .members
                .keys()
                .any(|array| axes[kept].members.contains_key(array))
            {
                let shift =
                    axes[kept].members[&one.0].1 - distance - axes[gone].members[&other.0].1;
                let joined = std::mem::take(&mut axes[gone]);
                axes[kept].weight += joined.weight;
                axes[kept].is_uneven |= joined.is_uneven;
                for (array, (dimension, offset)) in joined.members {
                    axes[kept]
                        .members
                        .insert(array, (dimension, offset + shift));
                    places.insert((array, dimension), kept);
                }
            }
        }
        for (&array, (nodes, _)) in self.refills.iter().filter(|own| own.1.1 > 0.0) {
            nodes
                .iter()
                .for_each(|node| _ = axes[places[node]].unmapped.insert(array));
        }
        let tables = self.tables();
        for axis in &mut axes {
            let is_wide =
                |(&array, own): (&usize, &(usize, i64))| self.wide.contains(&(array, own.0));
            if axis.members.iter().any(is_wide) {
                axis.unmapped
                    .extend(axis.members.keys().filter(|&own| tables.contains(own)));
            }
        }
        axes
    }
}

/// Whether an element is given a value that is not computed from its own array.
fn is_overwritten(element: hpf::Element) -> bool {
    let mut writes = element.result().users_as::<fir::Write>();
    let Some(write) = writes.find(|op| op.target() == element.result()) else {
        return false;
    };
    let (mut sources, mut next) = (IndexSet::from([write.value()]), 0);
    while let Some(&value) = sources.get_index(next) {
        sources.extend(
            value
                .def()
                .filter(|op| op.block() == write.block())
                .into_iter()
                .flat_map(Op::operands),
        );
        next += 1;
    }
    !sources
        .iter()
        .any(|&value| memory::root(value) == element.array())
}

/// A subscript without the MODULO of a circular shift.
fn unwrapped(subscript: &Poly) -> Poly {
    subscript.rewrite(&|atom| match atom {
        Atom::Apply(Function::Modulo, x, _) => Some(unwrapped(x)),
        _ => None,
    })
}

/// Whether a loop's bounds follow another's index, or another's follow its own.
fn is_uneven(nest: &Nest, number: usize) -> bool {
    // A length that only alternates, as in a red-black sweep, is even.
    let follows = |level: &Level, variable: usize| {
        let length = level.bounds.length().unclamped();
        let parts = length.linear_in(&Atom::Variable(variable));
        parts.is_some_and(|(growth, _)| !growth.is(0))
    };
    (0..number).any(|outer| follows(&nest.levels[number], outer))
        || nest.levels.iter().any(|inner| follows(inner, number))
}

/// The groups of a program in which all arrays are mapped, the most used first.
pub(super) fn groups(survey: Op, arrays: &mut Arrays) -> Vec<Group> {
    let mut graph = Graph::default();
    graph.add_calls(arrays, survey);
    let loops = survey
        .all::<fir::DoLoop>()
        .filter(|op| !op.location().is_unlikely());
    for root in loops.filter(|op| op.enclosing::<fir::DoLoop>().is_none()) {
        graph.add_nest(arrays, *root);
    }
    for &number in &graph.overrun {
        if let Some(array) = arrays.all.get_mut(number) {
            array.obstacle = Some("a loop runs past the end of one of its dimensions".into());
        }
    }
    let mut axes = graph.axes();
    for axis in &mut axes {
        let is_kept = |number: &usize| {
            (arrays.all.get(*number)).is_some_and(|own| own.is_free() || own.directive.is_some())
        };
        axis.members.retain(|number, _| is_kept(number));
    }
    axes.retain(|axis| !axis.members.is_empty() && axis.weight > 0.0);
    let order = |axis: &Axis| {
        let dimension = axis.members.values().map(|own| own.0).max();
        axis.weight * LATER.powi(dimension.unwrap_or(0) as i32)
    };
    axes.sort_by(|a, b| order(b).total_cmp(&order(a)));

    let mut groups = Vec::new();
    while !axes.is_empty() {
        let mut own = vec![axes.remove(0)];
        let mut members: IndexSet<_> = own[0].members.keys().copied().collect();
        let shares = |axis: &Axis, members: &IndexSet<usize>| {
            axis.members.keys().any(|n| members.contains(n))
        };
        while let Some(next) = axes.iter().position(|axis| shares(axis, &members)) {
            members.extend(axes[next].members.keys());
            own.push(axes.remove(next));
        }
        members.sort_unstable();
        groups.push(Group {
            largest: largest(survey, arrays, &members),
            holds: holds(survey, arrays, &members, &own),
            arrays: members,
            axes: own,
        });
    }
    groups
}

/// Those of the program, and not those of the copies that loops may have to borrow.
fn allocations(survey: Op) -> impl Iterator<Item = hpf::Allocate> {
    survey
        .all::<hpf::Allocate>()
        .filter(|op| !op.location().is_unlikely())
}

fn largest(survey: Op, arrays: &Arrays, members: &IndexSet<usize>) -> i64 {
    let mut sizes = HashMap::new();
    for op in allocations(survey) {
        // An assignment that might allocate an array anew says nothing of its size.
        let extents = trips::extents(op.result()).into_iter();
        let size = extents.reduce(|a, b| Some(a?.saturating_mul(b?))).flatten();
        let most = sizes.entry(number_of(arrays, op.result())).or_default();
        *most = size.max(*most);
    }
    let size = |&number: &usize| sizes.get(&Some(number)).copied().flatten();
    let sizes = members.iter().map(|own| size(own).unwrap_or(i64::MAX));
    sizes.max().unwrap_or(0)
}

fn holds(
    survey: Op,
    arrays: &Arrays,
    members: &IndexSet<usize>,
    axes: &[Axis],
) -> IndexSet<(usize, usize)> {
    let mut made: IndexMap<usize, Vec<(Op, Vec<Range>)>> = IndexMap::new();
    // A size that is kept in a component is loaded again for each allocation.
    let loads = RefCell::new(HashMap::new());
    let same_component = |atom: &Atom| {
        let Atom::Value(value) = atom else {
            return None;
        };
        let pick = value
            .def_as::<fir::Load>()?
            .memref()
            .def_as::<hlfir::Designate>()?;
        let path = (pick.block(), pick.memref().ty(), pick.component()?);
        let is_scalar = pick.indices().is_empty();
        is_scalar.then(|| {
            loads
                .borrow_mut()
                .entry(path)
                .or_insert_with(|| Poly::from(atom.clone()))
                .clone()
        })
    };
    for op in allocations(survey) {
        let number = number_of(arrays, op.result()).filter(|number| members.contains(number));
        if let Some((number, layout)) = number.zip(Mapping::of(op.mapping())) {
            let range = |own: &Range| {
                Range::new(
                    own.lower.rewrite(&same_component),
                    own.upper.rewrite(&same_component),
                )
            };
            made.entry(number)
                .or_default()
                .push((*op, layout.bounds.iter().map(range).collect()));
        }
    }
    let fits = |outer: usize, wide: &[Range], inner: usize, narrow: &[Range]| {
        axes.iter().all(
            |axis| match (axis.members.get(&outer), axis.members.get(&inner)) {
                (Some(&(theirs, there)), Some(&(own, here))) => {
                    let rooms = [
                        &narrow[own].lower + (here - there) - &wide[theirs].lower,
                        &wide[theirs].upper - &narrow[own].upper - (here - there),
                    ];
                    rooms
                        .iter()
                        .all(|room| room.constant() >= Some(-WIDEST_HALO))
                }
                _ => true,
            },
        )
    };
    let mut pairs = IndexSet::new();
    for (&outer, wide) in &made {
        for (&inner, each) in made.iter().filter(|(inner, _)| **inner != outer) {
            let is_held = |(op, narrow): &(Op, Vec<Range>)| {
                let is_there = |first: Op| {
                    arrays.all[outer].bounds.is_some()
                        || wide.len() == each.len()
                            && first.function() == op.function()
                            && first.result().dominates(*op)
                };
                (wide.iter())
                    .any(|(first, wide)| is_there(*first) && fits(outer, wide, inner, narrow))
            };
            pairs.extend(each.iter().all(is_held).then_some((outer, inner)));
        }
    }
    pairs
}
