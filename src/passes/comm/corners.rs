//! `--corners`: sends the corners of a halo with its edges, so that no diagonal neighbour gets a
//! message.
//!
//! The exchange becomes one for each distributed dimension. A later one reads the halo that the
//! earlier ones have filled.

use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Subscript};
use crate::ir::{Builder, Op, comm};
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;
use ccopt_mapping::Landing;

pub(in crate::passes) fn run(function: Op) -> bool {
    let exchanges = function.all::<comm::Exchange>();
    exchanges.filter_map(relay).count() > 0
}

/// A fetch into a halo, at constant distances from its home.
#[derive(Clone)]
struct Shift {
    transfer: Transfer,
    subscripts: Vec<Poly>,
    home: Vec<Poly>,
    ranges: Vec<Range>,
    /// For each dimension; 0 in one that is not distributed.
    distances: Vec<i64>,
    bounds: Vec<Range>,
}

impl Shift {
    fn of(transfer: Transfer) -> Option<Self> {
        let [layout, users] = [transfer.scd.array(), transfer.scd.home()].map(Mapping::of);
        let layout = layout.filter(|own| users.is_some_and(|users| own.is_like(&users)))?;
        (transfer.lands_in(Landing::Halo) && !layout.is_opaque).then_some(())?;
        let (subscripts, ranges) = (transfer.subscripts(), transfer.ranges());
        let home = transfer.scd.home_subscripts().read();
        let distance = |(dimension, subscript): (usize, &Poly)| {
            let form = Subscript::of(subscript, ranges.len())?;
            if !layout.is_spread(dimension) {
                return form.wrap.is_none().then_some(0);
            }
            let [variable] = form.variables()[..] else {
                return None;
            };
            let uses = |list: &[Poly]| {
                let own = list.iter().filter(|s| s.variables().contains(&variable));
                own.count()
            };
            let is_block = layout.axis_of(dimension).is_some_and(|axis| !axis.cyclic);
            (is_block && uses(&subscripts) == 1 && uses(&home) == 1).then_some(())?;
            let x = &form.coefficients[variable] * Poly::variable(variable) + &form.constant;
            let place = form
                .wrap
                .map_or(x.clone(), |wrap| wrap.base + wrap.scale * x);
            (place - &home[dimension]).constant()
        };
        let distances: Option<_> = subscripts.iter().enumerate().map(distance).collect();
        Some(Self {
            distances: distances?,
            transfer,
            subscripts,
            home,
            ranges,
            bounds: layout.bounds,
        })
    }

    fn directions(&self) -> Vec<(usize, i64)> {
        let signs = self.distances.iter().map(|distance| distance.signum());
        signs.enumerate().filter(|&(_, sign)| sign != 0).collect()
    }

    /// Brings the elements to the rank that is in line with their user along `dimension`.
    fn first_leg(&self, dimension: usize) -> Self {
        let mut leg = self.clone();
        leg.distances[dimension] = 0;
        let form = Subscript::of(&self.subscripts[dimension], self.ranges.len());
        if let Some(form) = form.filter(|form| form.wrap.is_some()) {
            let variable = form.variables()[0];
            leg.subscripts[dimension] = Poly::variable(variable);
            leg.ranges[variable] = self.bounds[dimension].clone();
        }
        leg.home[dimension] = leg.subscripts[dimension].clone();
        leg
    }

    /// Adds a transfer for each leg of the way to the round of its dimension.
    fn route(mut self, b: Builder, rounds: &mut [Vec<Transfer>]) {
        let mut dimensions: Vec<_> = self.directions().into_iter().map(|(d, _)| d).collect();
        let last = dimensions.pop().unwrap_or(0);
        if !dimensions.is_empty() {
            self.first_leg(last).route(b, rounds);
        }
        for &dimension in &dimensions {
            self.subscripts[dimension] = self.home[dimension].clone();
        }
        let home = (self.transfer.scd.home(), &self.home[..]);
        let leg = (self.transfer).with_subscripts(b, &self.subscripts, home, &self.ranges);
        if !dimensions.is_empty() {
            self.distances[last] = 0;
            leg.scd.set_beside(&self.distances);
        }
        rounds[last].push(leg);
    }
}

fn relay(op: comm::Exchange) -> Option<()> {
    let shifts: Option<Vec<_>> = Transfer::fetches(*op).into_iter().map(Shift::of).collect();
    let mut shifts = shifts?;
    // The edges go first, and each corner then adds only itself.
    shifts.sort_by_key(|shift| shift.directions().len());
    let has_edges = |shift: &Shift| {
        shift.directions().into_iter().all(|direction| {
            let mut own = shifts
                .iter()
                .filter(|s| s.transfer.array == shift.transfer.array);
            own.any(|edge| edge.directions() == [direction])
        })
    };
    (shifts.last()?.directions().len() > 1 && shifts.iter().all(has_edges)).then_some(())?;

    let b = Builder::before(op);
    let mut rounds = vec![Vec::new(); shifts.iter().map(|s| s.distances.len()).max()?];
    for shift in shifts {
        shift.route(b, &mut rounds);
    }
    for round in &rounds {
        transfer::exchange(b, round);
    }
    optimised(
        op,
        "corners",
        "the corners of this halo travel with its edges",
    );
    op.erase();
    Some(())
}
