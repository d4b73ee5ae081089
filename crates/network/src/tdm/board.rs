//! A conflict-free partial schedule, and the price of adding a connection to it.
//!
//! Each resource in each slot is priced at the weight of the connection that holds it, or 0. One
//! sweep of a corridor finds the cheapest route's price in many slots at once.

use std::ops::Range;
use std::rc::Rc;

use wide::i16x16;

use super::corridor::{Corridors, Pathfinder, stations};
use super::problem::{Plan, Problem, Routes};

/// Slots are priced in groups of this many, with vector arithmetic.
pub(super) const LANES: usize = 16;

/// For each slot of a group, a price and who was last paid: a resource's holder, or the holder of a
/// route's last resource.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes {
    price: i16x16,
    /// The low bits of the connection's number, which are enough to tell neighbours apart.
    holder: i16x16,
}

impl Lanes {
    /// These routes, extended by a resource. A holder that they run alongside is paid only once.
    #[inline(always)]
    fn then(&self, next: &Self) -> Self {
        let paid = self.holder.simd_eq(next.holder);
        Self {
            price: self.price.saturating_add(next.price & !paid),
            holder: next.holder,
        }
    }

    #[inline(always)]
    fn cheaper(&self, other: &Self) -> Self {
        Self {
            price: self.price.min(other.price),
            holder: other
                .price
                .simd_lt(self.price)
                .select(other.holder, self.holder),
        }
    }
}

/// The most resources times slots.
const MOST_CELLS: usize = 1 << 27;
const UNPLACED: u32 = u32::MAX;
/// The steps that a sweep costs besides its edges.
const SWEEP_STEPS: u64 = 40;

pub(super) struct Board<'a> {
    pub problem: &'a Problem<'a>,
    corridors: &'a Corridors,
    /// The groups of slots that each resource has.
    groups: usize,
    prices: Vec<Lanes>,
    /// Meaningful where the price is not 0.
    holders: Vec<u32>,
    slots: Vec<u32>,
    /// The resources of each connection, from its entry in `starts`: ports, then links.
    held: Vec<u32>,
    starts: Vec<usize>,
    costs: Vec<Lanes>,
    totals: Vec<[i16; LANES]>,
    finder: Pathfinder<u64>,
    /// The work done so far. A step is about one edge in one group of slots.
    pub steps: u64,
}

impl<'a> Board<'a> {
    /// An empty board with room for `slots` slots, unless that is too large.
    pub fn new(problem: &'a Problem, corridors: &'a Corridors, slots: u32) -> Option<Self> {
        let groups = (slots as usize).div_ceil(LANES);
        let cells = Some(problem.resources() * groups * LANES).filter(|&n| n <= MOST_CELLS)?;
        let (mut held, mut starts) = (Vec::new(), vec![0]);
        for connection in 0..problem.len() {
            held.extend(problem.held(&problem.fixed, connection).map(|r| r as u32));
            starts.push(held.len());
        }
        Some(Self {
            problem,
            corridors,
            groups,
            prices: vec![Lanes::default(); cells / LANES],
            holders: vec![0; cells],
            slots: vec![UNPLACED; problem.len()],
            held,
            starts,
            costs: Vec::new(),
            totals: Vec::new(),
            finder: Pathfinder::default(),
            steps: 0,
        })
    }

    pub fn slot(&self, connection: usize) -> Option<u32> {
        Some(self.slots[connection]).filter(|&slot| slot != UNPLACED)
    }

    fn span(&self, connection: usize) -> Range<usize> {
        self.starts[connection]..self.starts[connection + 1]
    }

    /// The number of resources that a connection holds: two ports, and its links.
    pub fn size(&self, connection: usize) -> usize {
        self.span(connection).len()
    }

    fn cell(&self, resource: u32, slot: u32) -> usize {
        resource as usize * self.groups * LANES + slot as usize
    }

    fn mark(&mut self, cell: usize, price: i16, holder: i16) {
        let lanes = &mut self.prices[cell / LANES];
        lanes.price.as_mut_array()[cell % LANES] = price;
        lanes.holder.as_mut_array()[cell % LANES] = holder;
    }

    /// The price of a connection's cheapest route in each slot of `groups`.
    pub fn sweep(&mut self, connection: usize, groups: Range<usize>) -> &mut [i16] {
        let (corridor, width) = (self.corridors.of(connection), groups.len());
        self.steps += (corridor.len() as u64 + 4) * (width as u64 + 2) + SWEEP_STEPS;
        let row = |r: u32| &self.prices[r as usize * self.groups + groups.start..][..width];
        let needed = stations(corridor) * width;
        self.costs
            .resize(needed.max(self.costs.len()), Lanes::default());
        let [injection, ejection] = self.problem.ports(connection).map(row);
        self.costs[..width].copy_from_slice(injection);
        let mut reached = 0;
        for edge in corridor {
            let (before, after) = self.costs.split_at_mut(usize::from(edge.to) * width);
            let from = &before[usize::from(edge.from) * width..][..width];
            let offers = from.iter().zip(row(edge.link)).map(|(a, b)| a.then(b));
            let offers = after[..width].iter_mut().zip(offers);
            if edge.to > reached {
                reached = edge.to;
                offers.for_each(|(cost, offer)| *cost = offer);
            } else {
                offers.for_each(|(cost, offer)| *cost = cost.cheaper(&offer));
            }
        }
        let arrivals = self.costs[needed - width..needed].iter().zip(ejection);
        self.totals.clear();
        self.totals
            .extend(arrivals.map(|(a, b)| a.then(b).price.to_array()));
        self.totals.as_flattened_mut()
    }

    /// Gives an unplaced connection its cheapest route in `slot`. Of equals it takes the one
    /// nearest to dimension order: straight routes leave the longest runs of links free.
    pub fn reroute(&mut self, connection: usize, slot: u32) {
        let (corridor, span) = (self.corridors.of(connection), self.span(connection));
        if corridor.len() + 2 == span.len() {
            let links = self.held[span][2..].iter_mut();
            return links.zip(corridor).for_each(|(l, edge)| *l = edge.link);
        }
        self.steps += 4 * corridor.len() as u64;
        let (group, lane) = (slot as usize / LANES, slot as usize % LANES);
        let cell = |resource: u32| &self.prices[resource as usize * self.groups + group];
        let due = |before: u32, next: u32| {
            let paid = cell(before).holder.as_array()[lane] == cell(next).holder.as_array()[lane];
            u64::from(!paid) * cell(next).price.as_array()[lane] as u64
        };
        let [injection, ejection] = self.problem.ports(connection);
        let last = stations(corridor) - 1;
        self.finder.search(corridor, |before, edge| {
            let mut price = due(before.unwrap_or(injection), edge.link);
            if usize::from(edge.to) == last {
                price += due(edge.link, ejection);
            }
            price
        });
        let links = self.held[span].iter_mut().rev();
        links
            .zip(self.finder.links_backwards())
            .for_each(|(held, link)| *held = link);
    }

    /// Places a connection on its route with a positive `weight`, and appends whoever that evicts.
    pub fn place(&mut self, connection: usize, slot: u32, weight: i16, evicted: &mut Vec<u32>) {
        self.steps += 8 * self.size(connection) as u64;
        for position in self.span(connection) {
            let resource = self.held[position];
            let cell = self.cell(resource, slot);
            if self.prices[cell / LANES].price.as_array()[cell % LANES] != 0 {
                evicted.push(self.holders[cell]);
                self.lift(self.holders[cell] as usize);
            }
            self.mark(cell, weight, (connection % i16::MAX as usize) as i16 + 1);
            self.holders[cell] = connection as u32;
        }
        self.slots[connection] = slot;
    }

    /// Takes a placed connection off the board. It keeps its route.
    pub fn lift(&mut self, connection: usize) {
        let slot = std::mem::replace(&mut self.slots[connection], UNPLACED);
        for position in self.span(connection) {
            let resource = self.held[position];
            let cell = self.cell(resource, slot);
            self.mark(cell, 0, 0);
        }
    }

    /// Replaces what is on the board with `plan`.
    pub fn load(&mut self, plan: &Plan) {
        for connection in 0..self.problem.len() {
            if self.slot(connection).is_some() {
                self.lift(connection);
            }
        }
        for (connection, &slot) in plan.slots.iter().enumerate() {
            let span = self.span(connection);
            let links = self.held[span][2..].iter_mut();
            links
                .zip(plan.routes.links(connection))
                .for_each(|(held, link)| *held = link);
            self.place(connection, slot, 1, &mut Vec::new());
        }
    }

    /// What is on the board, when every connection is.
    pub fn plan(&mut self) -> Plan {
        self.steps += 2 * self.held.len() as u64;
        let mut routes = Routes::new(self.problem.len());
        for connection in 0..self.problem.len() {
            let links = &self.held[self.span(connection)][2..];
            routes.set(connection, links.iter().copied());
        }
        Plan::new(self.slots.clone(), Rc::new(routes))
    }

    /// Fills an empty board by first-fit over all routes, unless that needs more than `slots` slots.
    pub fn first_fit(&mut self, order: &[u32], slots: u32) -> Option<Plan> {
        const GROUPS_AT_ONCE: usize = 4;
        let groups = self.groups;
        for &connection in order {
            let connection = connection as usize;
            let slot = (0..groups).step_by(GROUPS_AT_ONCE).find_map(|first| {
                let costs = self.sweep(connection, first..groups.min(first + GROUPS_AT_ONCE));
                let free = costs.iter().position(|&cost| cost == 0)?;
                Some((first * LANES + free) as u32)
            });
            let slot = slot.filter(|&slot| slot < slots)?;
            self.reroute(connection, slot);
            self.place(connection, slot, 1, &mut Vec::new());
        }
        Some(self.plan())
    }
}
