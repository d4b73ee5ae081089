//! Gives heavy connections more slots, when that shortens an exchange in which all send at once.
//!
//! A round of D slots lasts as many frames as its slowest connection needs: ⌈k/s⌉ for k packets on s
//! slots. A pattern that fits one round stays in one, which may grow up to the network's limit. A
//! larger one is regrouped so that the heavy connections share their rounds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Circuit;
use super::portfolio::{self, Aim};
use super::problem::{Plan, Problem, Routes};
use crate::TdmParameters;

/// The hops that each way of sharing may visit.
const STEPS: u64 = 1 << 26;
/// The hops of all the wider frames that may be scheduled.
const WIDENING_STEPS: u64 = 1 << 20;
/// The most words in a [`Frame`].
const MOST_WORDS: usize = 1 << 24;
/// A frame is never widened more than this many times.
const WIDEST: u32 = 32;

/// The slots that connections hold, and the slots that the exchange then takes.
struct Shares {
    held: Vec<(usize, u32)>,
    time: u128,
}

struct Sharing<'a> {
    problem: &'a Problem<'a>,
    packets: &'a [u64],
    /// The most slots in a round.
    limit: u32,
    /// The slots that a change of round costs.
    change: u64,
}

/// The circuits of `plan`, or of a plan that carries each connection's `packets` sooner.
pub(super) fn share(
    problem: &Problem,
    tdm: &TdmParameters,
    packets: &[u64],
    plan: &Plan,
) -> Vec<Circuit> {
    let barrier = 2 * problem.router.nodes().next_power_of_two().ilog2();
    let reconfig = tdm.reconfig.0.div_ceil(tdm.slot_time().0.max(1));
    let sharing = Sharing {
        problem,
        packets,
        limit: tdm.degree,
        change: reconfig.saturating_add(barrier.into()),
    };
    let (mut best, mut routes) = (sharing.fill_idle_slots(plan), &plan.routes);
    if plan.degree <= tdm.degree {
        if let Some(circuits) = sharing.widen(plan.degree, best.time - u128::from(sharing.change)) {
            return circuits;
        }
    } else {
        let mut shares: Vec<u32> = [1, 2, 3, 5].map(|n| tdm.degree.div_ceil(n)).into();
        shares.push(1);
        shares.dedup();
        for share in shares.into_iter().rev() {
            // More rounds are worth having only for a clear gain.
            if let Some(better) = sharing.regroup(share, best.time - best.time / 32) {
                (best, routes) = (better, &problem.fixed);
            }
        }
    }
    problem.circuits(routes, best.held.into_iter())
}

impl Sharing<'_> {
    fn round_time(&self, slots: u32, frames: u64) -> u128 {
        u128::from(slots) * u128::from(frames) + u128::from(self.change)
    }

    /// Keeps the degree and routes of `plan`. Its slots are sorted by their heaviest connection, and
    /// the slowest connection of each round takes idle slots while there are any.
    fn fill_idle_slots(&self, plan: &Plan) -> Shares {
        let mut members = vec![Vec::new(); plan.degree as usize];
        for (connection, &slot) in plan.slots.iter().enumerate() {
            members[slot as usize].push(connection);
        }
        members.sort_by_cached_key(|slot| Reverse(slot.iter().map(|&c| self.packets[c]).max()));
        let width = self.limit.min(plan.degree);
        let mut frame = Frame::new(self.problem, &plan.routes, width);
        let (mut held, mut time) = (Vec::new(), 0);
        for (first, round) in (0..)
            .step_by(width as usize)
            .zip(members.chunks(width as usize))
        {
            let (start, slots) = (held.len(), round.len() as u32);
            for (slot, members) in (first..).zip(round) {
                held.extend(members.iter().map(|&connection| (connection, slot)));
            }
            let own = held[start..].iter().map(|&(c, slot)| (c, slot - first));
            let (frames, extra) = match &mut frame {
                Some(frame) => self.extra_slots(frame, own, slots),
                None => (
                    own.map(|(c, _)| self.packets[c]).fold(1, u64::max),
                    Vec::new(),
                ),
            };
            held.extend(extra.into_iter().map(|(c, slot)| (c, first + slot)));
            time += self.round_time(slots, frames);
        }
        Shares { held, time }
    }

    /// The frames that a round takes once its connections have the returned slots beside their `own`.
    fn extra_slots(
        &self,
        frame: &mut Frame,
        own: impl Iterator<Item = (usize, u32)>,
        slots: u32,
    ) -> (u64, Vec<(usize, u32)>) {
        frame.clear();
        let mut slowest = BinaryHeap::new();
        for (connection, slot) in own {
            frame.take(connection, slot);
            slowest.push((self.packets[connection], connection, 1));
        }
        let (mut extra, mut frames) = (Vec::new(), 1);
        while let Some((needed, connection, share)) = slowest.pop() {
            frames = needed;
            let Some(&slot) = frame.free(connection, slots).first().filter(|_| needed > 1) else {
                break;
            };
            frame.take(connection, slot);
            extra.push((needed, connection, slot));
            slowest.push((
                self.packets[connection].div_ceil(share + 1),
                connection,
                share + 1,
            ));
        }
        // A slot given to a connection that was no slower than the round gains nothing.
        let useful = extra.into_iter().filter(|&(needed, ..)| needed > frames);
        (frames, useful.map(|(_, c, slot)| (c, slot)).collect())
    }

    /// Packs round after round, heaviest first, if that takes less than `beat`. The heaviest
    /// connection of a round gets `share` slots, and the others enough to keep up with it.
    fn regroup(&self, share: u32, beat: u128) -> Option<Shares> {
        let mut frame = Frame::new(self.problem, &self.problem.fixed, self.limit)?;
        let mut waiting: Vec<usize> = (0..self.problem.len()).collect();
        waiting.sort_by_key(|&c| Reverse((self.packets[c], self.problem.fixed.hops(c))));
        // A round much shorter than the change that follows it is a waste.
        let fewest_frames = self.change.saturating_mul(8) / u64::from(self.limit);
        let (mut held, mut time, mut first) = (Vec::new(), 0, 0u32);
        while let Some(&heaviest) = waiting.first() {
            let packets = self.packets[heaviest];
            let frames = packets
                .div_ceil(share.into())
                .max(fewest_frames.min(packets));
            let next = first.checked_add(self.limit)?;
            let mut used = 0;
            frame.clear();
            waiting.retain(|&connection| {
                let wanted = self.packets[connection].div_ceil(frames) as usize;
                let free = frame.free(connection, self.limit);
                for &slot in free.get(..wanted).unwrap_or_default() {
                    frame.take(connection, slot);
                    held.push((connection, first + slot));
                    used = used.max(slot + 1);
                }
                free.len() < wanted
            });
            time += self.round_time(if waiting.is_empty() { used } else { self.limit }, frames);
            if time >= beat || frame.steps > STEPS {
                return None;
            }
            first = next;
        }
        Some(Shares { held, time })
    }

    /// One round of `least` or more slots that takes less than `time`, if one is found.
    fn widen(&self, least: u32, time: u128) -> Option<Vec<Circuit>> {
        // A wide frame delays short messages, so each `least` more slots must gain 1%.
        let scale = |slots: u32| u128::from(slots) * (99 * u128::from(least) + u128::from(slots));
        let mut to_beat = time * 100 * u128::from(least);
        let most_frames = |slots: u32, to_beat: u128| ((to_beat - 1) / scale(slots)) as u64;
        let widest = self.limit.min(least.saturating_mul(WIDEST));
        let widths = std::iter::successors(Some(widest), |&slots| {
            Some(slots - slots.div_ceil(12)).filter(|&slots| slots >= least)
        });
        // Each entry is a width, with the fewest frames that are not yet ruled out for it.
        let mut open: Vec<(u32, u64, bool)> = Vec::new();
        for slots in widths.take_while(|_| self.problem.hops <= WIDENING_STEPS) {
            let frames = self.frames_by_ports(slots, most_frames(slots, to_beat));
            open.extend(frames.map(|frames| (slots, frames, false)));
        }
        let (mut best, mut steps) = (None, 0);
        while steps < WIDENING_STEPS {
            open.retain(|&(slots, frames, _)| frames <= most_frames(slots, to_beat));
            let promising = open.iter_mut().min_by_key(|e| scale(e.0) * u128::from(e.1));
            let Some((slots, fewest, failed)) = promising else {
                break;
            };
            // Ports are often all that matters; once links have mattered, bisect.
            let most = most_frames(*slots, to_beat);
            let frames = if *failed {
                fewest.midpoint(most)
            } else {
                *fewest
            };
            match self.fit(*slots, frames, &mut steps) {
                Some(circuits) => {
                    let time = scale(*slots) * u128::from(frames);
                    (best, to_beat) = (Some(circuits), time - time / 128);
                }
                None => (*fewest, *failed) = (frames.saturating_add(1 + frames / 64), true),
            }
        }
        best
    }

    /// The fewest frames, up to `most`, with which no port needs more than `slots` slots.
    fn frames_by_ports(&self, slots: u32, most: u64) -> Option<u64> {
        let ports = u64::from(self.problem.network.usable_ports());
        let fits = |frames: u64| {
            let mut needed = vec![[0u64; 2]; self.problem.router.nodes() as usize];
            let mut connections = self.problem.ends.iter().zip(self.packets);
            connections.all(|(&(src, dst), packets)| {
                [src, dst].into_iter().enumerate().all(|(side, node)| {
                    let port = &mut needed[node.index()][side];
                    *port = port.saturating_add(packets.div_ceil(frames));
                    *port <= u64::from(slots) * ports
                })
            })
        };
        let (mut too_few, mut enough) = (0, Some(most).filter(|&most| most > 0 && fits(most))?);
        while too_few + 1 < enough {
            match too_few.midpoint(enough) {
                frames if fits(frames) => enough = frames,
                frames => too_few = frames,
            }
        }
        Some(enough)
    }

    /// Circuits in `slots` slots that carry every connection's packets in `frames` frames.
    fn fit(&self, slots: u32, frames: u64, steps: &mut u64) -> Option<Vec<Circuit>> {
        let shares = self.packets.iter().map(|k| k.div_ceil(frames) as usize);
        let ends = self.problem.ends.iter().zip(shares);
        let ends = ends.flat_map(|(&ends, share)| std::iter::repeat_n(ends, share));
        let mut problem = Problem::new(self.problem.network, ends.collect(), &mut |_| {}).ok()?;
        *steps += 2 * problem.hops + WIDENING_STEPS / 32;
        let (plan, _) = portfolio::solve(&mut problem, Aim::Within(slots), &mut |_| {});
        (plan.degree <= slots).then(|| problem.circuits_of(&plan))
    }
}

/// The slots of one round that are taken on each resource, one bit each.
struct Frame<'a> {
    problem: &'a Problem<'a>,
    routes: &'a Routes,
    words: usize,
    busy: Vec<u64>,
    members: Vec<(usize, u32)>,
    steps: u64,
}

impl<'a> Frame<'a> {
    /// `None` if the problem is too large to be worth the time.
    fn new(problem: &'a Problem, routes: &'a Routes, slots: u32) -> Option<Self> {
        let words = slots.div_ceil(64) as usize;
        let size = problem.resources() * words;
        (size <= MOST_WORDS && problem.hops * words as u64 <= STEPS).then(|| Self {
            problem,
            routes,
            words,
            busy: vec![0; size],
            members: Vec::new(),
            steps: 0,
        })
    }

    /// The slots below `slots` that are free for a connection.
    fn free(&mut self, connection: usize, slots: u32) -> Vec<u32> {
        let mut free = Vec::new();
        for first in (0..slots).step_by(64) {
            let all = u64::MAX >> (64 - (slots - first).min(64));
            let mut held = self.problem.held(self.routes, connection);
            let bits = held.try_fold(all, |bits, resource| {
                self.steps += 1;
                let busy = self.busy[resource * self.words + first as usize / 64];
                Some(bits & !busy).filter(|&bits| bits != 0)
            });
            let rest = std::iter::successors(bits, |b| Some(b & (b - 1)).filter(|&b| b != 0));
            free.extend(rest.map(|bits| first + bits.trailing_zeros()));
        }
        free
    }

    fn take(&mut self, connection: usize, slot: u32) {
        self.members.push((connection, slot));
        self.toggle(connection, slot);
    }

    fn clear(&mut self) {
        while let Some((connection, slot)) = self.members.pop() {
            self.toggle(connection, slot);
        }
    }

    fn toggle(&mut self, connection: usize, slot: u32) {
        for resource in self.problem.held(self.routes, connection) {
            self.busy[resource * self.words + slot as usize / 64] ^= 1 << (slot % 64);
        }
    }
}
