//! Max-min fair rates, by progressive filling: all flows speed up together, and each stops when a
//! resource on its route is full.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A resource that some flow uses.
#[derive(Clone, Copy)]
struct Used {
    resource: u32,
    /// What the stopped flows leave of it, and the shares of the others.
    room: f64,
    demand: f64,
    /// The flows that have not stopped.
    rising: u32,
    /// Where its flows end in the list of all resources' flows.
    end: usize,
}

impl Used {
    /// The rate at which it is full, as bits, which have the order of the rates.
    fn level(&self) -> u64 {
        (self.room.max(0.0) / self.demand.max(f64::MIN_POSITIVE)).to_bits()
    }
}

/// Keeps a table between calls, so that a call costs only what its flows use.
pub(crate) struct Fair {
    positions: Vec<u32>,
}

impl Fair {
    pub fn new(resources: usize) -> Self {
        Self {
            positions: vec![0; resources],
        }
    }

    pub fn rates(&mut self, routes: &[&[(u32, f32)]], capacity: impl Fn(u32) -> f64) -> Vec<f64> {
        let mut used = Vec::<Used>::new();
        for &(resource, share) in routes.iter().copied().flatten() {
            let position = &mut self.positions[resource as usize];
            if used
                .get(*position as usize)
                .is_none_or(|own| own.resource != resource)
            {
                *position = used.len() as u32;
                used.push(Used {
                    resource,
                    room: capacity(resource),
                    demand: 0.0,
                    rising: 0,
                    end: 0,
                });
            }
            let own = &mut used[*position as usize];
            (own.demand, own.rising) = (own.demand + f64::from(share), own.rising + 1);
        }
        let mut total = 0;
        used.iter_mut()
            .for_each(|own| (own.end, total) = (total, total + own.rising as usize));
        let mut members = vec![0; total];
        for (flow, route) in (0u32..).zip(routes) {
            for &(resource, _) in *route {
                let own = &mut used[self.positions[resource as usize] as usize];
                members[own.end] = flow;
                own.end += 1;
            }
        }
        let mut fullest = BinaryHeap::from_iter(
            used.iter()
                .enumerate()
                .map(|(at, own)| Reverse((own.level(), at))),
        );
        let (mut rates, mut rate, mut rising) =
            (vec![0.0; routes.len()], f64::MIN_POSITIVE, routes.len());
        while let Some(Reverse((level, at))) = fullest.pop().filter(|_| rising > 0) {
            if used[at].rising == 0 {
                continue;
            } else if used[at].level() > level {
                fullest.push(Reverse((used[at].level(), at)));
                continue;
            }
            rate = rate.max(f64::from_bits(level));
            for &flow in
                &members[at.checked_sub(1).map_or(0, |before| used[before].end)..used[at].end]
            {
                if rates[flow as usize] == 0.0 {
                    (rates[flow as usize], rising) = (rate, rising - 1);
                    for &(resource, share) in routes[flow as usize] {
                        let (own, share) = (
                            &mut used[self.positions[resource as usize] as usize],
                            f64::from(share),
                        );
                        (own.room, own.demand, own.rising) =
                            (own.room - share * rate, own.demand - share, own.rising - 1);
                    }
                }
            }
        }
        rates
    }
}
