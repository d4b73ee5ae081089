//! Which loops the mappings of some arrays bear on, so that their trials can leave out the others.
//!
//! Arrays bear on each other if one call takes both, or if a loop goes through one and uses the other.

use super::alignment::Group;
use super::arrays::Arrays;
use super::choice::number_of;
use crate::analysis::memory;
use crate::analysis::trips::dimension_along;
use crate::ir::{Location, Op, Value, fir, hpf};
use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;
use std::collections::{HashMap, HashSet};

/// The least share of a program's ops that is worth leaving out, since that takes two more trials.
const LEAST_SAVING: f64 = 0.25;

pub(super) struct Reach {
    related: UnionFind<usize>,
    /// The arrays of the loop at each place. `None` stands for any, as in a call, and for the
    /// integers that the loop sets, which may give other loops their bounds.
    loops: HashMap<Location, HashSet<Option<usize>>>,
}

/// Some arrays, and the outermost loops of the program that use only others.
pub(super) struct Part {
    pub arrays: HashSet<usize>,
    pub left_out: Vec<fir::DoLoop>,
}

impl Reach {
    pub(super) fn of(survey: Op, arrays: &Arrays, groups: &[Group]) -> Self {
        let mut related = UnionFind::new(arrays.all.len());
        let mut relate = |numbers: &mut dyn Iterator<Item = usize>| {
            numbers.reduce(|one, other| (related.union(one, other), one).1);
        };
        let mut numbers = HashMap::new();
        let mut number = |array: Value| {
            *numbers
                .entry(array)
                .or_insert_with(|| number_of(arrays, array))
        };
        for group in groups {
            relate(&mut group.arrays.iter().copied());
        }
        for call in survey.all::<fir::Call>() {
            let handles = call
                .operands()
                .into_iter()
                .filter_map(Value::def_as::<hpf::Handle>);
            relate(&mut handles.filter_map(|op| number(op.array())));
        }
        let mut loops = HashMap::<_, HashSet<_>>::new();
        for each in survey.all::<fir::DoLoop>() {
            let ops = each.walk();
            let operands = ops.iter().flat_map(|op| op.operands());
            let used =
                IndexSet::<_>::from_iter(operands.filter(|own| own.is_mapped()).map(&mut number));
            let mut elements = ops.iter().filter(|op| op.is(hpf::Element));
            if elements.any(|op| dimension_along(*each, op.to()).is_some()) {
                relate(&mut used.iter().flatten().copied());
            }
            let own = loops.entry(each.location()).or_default();
            own.extend(used);
            own.extend(ops.iter().any(|&op| reaches_further(op)).then_some(None));
        }
        Self { related, loops }
    }

    /// `None` if a group's mappings bear on most of the program.
    pub(super) fn part(&self, program: Op, group: &Group) -> Option<Part> {
        let first = *group.arrays.first()?;
        let is_related = |&number: &usize| self.related.equiv(first, number);
        let is_apart = |each: &fir::DoLoop| {
            let used = self.loops.get(&each.location());
            used.is_some_and(|all| all.iter().all(|own| own.is_some_and(|n| !is_related(&n))))
        };
        let mut left_out: Vec<fir::DoLoop> = Vec::new();
        for each in program.all::<fir::DoLoop>().filter(is_apart) {
            let is_inside = left_out.last().is_some_and(|outer| outer.contains(each));
            left_out.extend((!is_inside).then_some(each));
        }
        let saved: usize = left_out.iter().map(|each| each.walk().len()).sum();
        let all: usize = program.functions().map(|op| op.walk().len()).sum();
        (saved as f64 >= LEAST_SAVING * all as f64).then(|| Part {
            arrays: (0..self.related.len()).filter(is_related).collect(),
            left_out,
        })
    }
}

fn reaches_further(op: Op) -> bool {
    let sets_integer = |op: fir::Write| {
        op.value().ty().integer_bits().is_some() && !memory::root(op.target()).is_mapped()
    };
    op.cast().is_some_and(sets_integer)
        || memory::is_call(op) && op.called().is_none_or(|callee| !callee.blocks().is_empty())
}

/// Leaves a loop nothing to do. It stays, since a directive may stand before it.
pub(super) fn empty(each: Op) {
    let (body, mut carried) = (each.body(), each.body().arguments());
    let end = body.terminator().expect("a loop's body has an end");
    let mut carried = carried.drain(carried.len() - end.operands().len()..);
    end.map_operands(|_| carried.next().expect("there is one for each"));
    body.ops().rev().skip(1).for_each(Op::erase);
}
