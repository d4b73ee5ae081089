//! How far each member of a step must trail the ones before it, or reach beyond the ones after it.
//!
//! Swaps give the storage of an array another name in each step, so dependences follow the storage.

use super::step::{Reference, Span, Step};
use crate::ir::Value;
use indexmap::IndexMap;

/// No period that is longer leaves a tile any width.
const LONGEST_PERIOD: i64 = 32;

/// A distance for each member, which grows by `period` with each step.
#[derive(Clone)]
pub(super) struct Lags {
    pub period: i64,
    pub members: Vec<i64>,
}

/// A use of an array's storage, which had the name `storage` before step 0.
pub(super) struct Event<'a> {
    pub step: i64,
    pub member: usize,
    /// The position of the reference in its member.
    pub number: usize,
    pub reference: &'a Reference,
    pub storage: Value,
}

/// The lag of the second member, so many steps later, is at least that of the first plus a distance.
type Constraints = IndexMap<(usize, usize, i64), i64>;

impl Step {
    fn swap(&self, storages: &mut IndexMap<Value, Value>, swaps: std::ops::Range<usize>) {
        for swap in &self.swaps[swaps] {
            let [from, to] = [swap.op.from(), swap.op.to_()];
            (storages[&from], storages[&to]) = (storages[&to], storages[&from]);
        }
    }

    fn own_storages(&self) -> IndexMap<Value, Value> {
        self.arrays.keys().map(|&array| (array, array)).collect()
    }

    /// The steps after which each array has its own storage again.
    pub(super) fn cycle(&self) -> i64 {
        let mut storages = self.own_storages();
        let is_back = |_: &i64| {
            self.swap(&mut storages, 0..self.swaps.len());
            storages.iter().all(|(name, storage)| name == storage)
        };
        (1..).find(is_back).expect("a permutation has an order")
    }

    pub(super) fn events(&self, steps: i64) -> Vec<Event<'_>> {
        let (mut storages, mut events) = (self.own_storages(), Vec::new());
        for step in 0..steps {
            let mut done = 0;
            for (member, own) in self.members.iter().enumerate() {
                self.swap(&mut storages, done..own.swaps);
                done = own.swaps;
                events.extend(
                    own.references
                        .iter()
                        .enumerate()
                        .map(|(number, reference)| Event {
                            step,
                            member,
                            number,
                            reference,
                            storage: storages[&reference.array],
                        }),
                );
            }
            self.swap(&mut storages, done..self.swaps.len());
        }
        events
    }

    /// Visits each pair of uses of one storage by different members, of which the earlier is in step 0.
    fn pairs(&self, mut visit: impl FnMut(&Event, &Event)) {
        let mut uses = IndexMap::<_, Vec<_>>::new();
        for event in self.events(self.cycle() + 1) {
            if self.arrays[&event.storage].is_written {
                uses.entry(event.storage).or_default().push(event);
            }
        }
        for events in uses.values() {
            for earlier in events.iter().take_while(|own| own.step == 0) {
                let later = events
                    .iter()
                    .filter(|own| (own.step, own.member) > (0, earlier.member));
                later.for_each(|later| visit(earlier, later));
            }
        }
    }

    /// `distance` gives how far an element lies from its member's point, along one direction.
    pub(super) fn lags(&self, distance: &dyn Fn(&Event) -> Span) -> Option<Lags> {
        let mut constraints = Constraints::new();
        self.pairs(|earlier, later| {
            if earlier.reference.touch.writes || later.reference.touch.writes {
                let key = (earlier.member, later.member, later.step);
                require(
                    &mut constraints,
                    key,
                    distance(later)[1] - distance(earlier)[0],
                );
            }
        });
        solve(self.members.len(), &constraints)
    }

    /// How far beyond one side of a rank's block each member runs in the last step of a batch. The
    /// period is how much farther it runs in each step before.
    pub(super) fn reach(&self, axis: usize, side: usize) -> Option<Lags> {
        let mut constraints = Constraints::new();
        self.pairs(|earlier, later| {
            if earlier.reference.touch.writes && later.reference.touch.reads {
                let key = (later.member, earlier.member, later.step);
                require(&mut constraints, key, later.reference.beyond(axis, side));
            }
        });
        solve(self.members.len(), &constraints)
    }
}

impl Reference {
    /// How many cells it lies below its home, on side 0, or above it.
    pub(super) fn beyond(&self, axis: usize, side: usize) -> i64 {
        self.shifts[axis][side] * [-1, 1][side]
    }
}

fn require(constraints: &mut Constraints, key: (usize, usize, i64), distance: i64) {
    let most = constraints.entry(key).or_insert(distance);
    *most = distance.max(*most);
}

/// The least period that has lags, and the least of those, by Bellman and Ford's method.
fn solve(count: usize, constraints: &Constraints) -> Option<Lags> {
    (0..=LONGEST_PERIOD).find_map(|period| {
        let mut members = vec![0; count];
        let is_settled = |_| {
            let before = members.clone();
            for (&(first, second, steps), distance) in constraints {
                members[second] = members[second].max(members[first] + distance - steps * period);
            }
            members == before
        };
        (0..=count)
            .any(is_settled)
            .then_some(Lags { period, members })
    })
}

impl Lags {
    /// The greatest in a batch of so many steps.
    pub(super) fn most(&self, depth: i64) -> i64 {
        (depth - 1) * self.period + self.members.iter().max().unwrap_or(&0)
    }
}
