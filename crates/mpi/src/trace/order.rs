//! Puts the events of all ranks in one order, as exchanges that the simulator can time.
//!
//! A send goes in the first exchange after those that its rank has waited for. The network stays
//! in a phase until no rank can go on in it.

use super::Event;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, Copy)]
pub struct Sent {
    pub site: u32,
    pub src: u32,
    pub dst: u32,
    pub bytes: u64,
}

/// One stay in a phase. Before the first set-up there is none.
pub struct Batch {
    pub phase: Option<u32>,
    pub exchanges: Vec<Vec<Sent>>,
}

struct Rank<'a> {
    events: &'a [Event],
    phase: Option<u32>,
    /// The number of the first exchange in which it can send.
    ready: usize,
    /// The peer of its last message of a collective or a one-sided call, and that message's exchange.
    served: Option<(u32, usize)>,
    /// By sender, the exchanges of the messages that it has not received yet.
    inbox: FxHashMap<(u32, bool), VecDeque<usize>>,
}

impl Rank<'_> {
    /// Moves on to the next exchange if this one has a message for `dst` already. The two would
    /// otherwise arrive as one, and a collective could not pass its shards on as they come.
    fn pace(&mut self, dst: u32, first: usize) {
        self.ready = self.ready.max(first);
        self.ready += usize::from(self.served == Some((dst, self.ready)));
        self.served = Some((dst, self.ready));
    }
    /// Tags are not traced, so a receive is taken to wait for the earliest message that it could.
    fn receive(&mut self, src: Option<u32>, is_collective: bool) -> Option<usize> {
        let heads = self.inbox.iter().filter(|own| !own.0.1);
        let earliest = || {
            heads
                .filter_map(|(key, queue)| Some((*queue.front()?, key.0)))
                .min()
        };
        let src = src.or_else(|| earliest().map(|earliest| earliest.1))?;
        self.inbox.get_mut(&(src, is_collective))?.pop_front()
    }
}

pub fn order(events: &[Vec<Event>]) -> impl Iterator<Item = Batch> {
    let new = |events| Rank {
        events,
        phase: None,
        ready: 0,
        served: None,
        inbox: FxHashMap::default(),
    };
    let mut ranks: Vec<_> = events.iter().map(|own| new(own)).collect();
    let (mut phase, mut first) = (None, 0);
    std::iter::from_fn(move || {
        ranks
            .iter()
            .any(|rank| !rank.events.is_empty())
            .then_some(())?;
        let exchanges = run(&mut ranks, phase, first);
        first += exchanges.len();
        let batch = Batch { phase, exchanges };
        let mut wanted = BTreeMap::<_, usize>::new();
        for rank in ranks
            .iter()
            .filter(|rank| matches!(rank.events, [Event::Send { .. } | Event::Access(_), ..]))
        {
            *wanted.entry(rank.phase).or_default() += 1;
        }
        match wanted
            .into_iter()
            .max_by_key(|&(phase, ranks)| (ranks, std::cmp::Reverse(phase)))
        {
            Some((next, _)) => phase = next,
            // A wildcard took the message that a later receive names, or its send was not traced.
            None => {
                let stuck = ranks.iter_mut().find(|rank| !rank.events.is_empty());
                stuck
                    .into_iter()
                    .for_each(|rank| rank.events = &rank.events[1..]);
            }
        }
        Some(batch)
    })
}

/// Lets the ranks go as far as they can in a phase. Exchanges are numbered on from `first`.
fn run(ranks: &mut [Rank], phase: Option<u32>, first: usize) -> Vec<Vec<Sent>> {
    let mut exchanges: Vec<Vec<Sent>> = Vec::new();
    let mut pending: VecDeque<_> = (0..ranks.len()).collect();
    let mut is_pending = vec![true; ranks.len()];
    while let Some(src) = pending.pop_front() {
        is_pending[src] = false;
        while let [event, rest @ ..] = ranks[src].events {
            let rank = &mut ranks[src];
            match *event {
                Event::Setup(next) => rank.phase = Some(next),
                Event::Access(sent) if sent.src == sent.dst => {}
                Event::Access(_) if rank.phase != phase => break,
                Event::Access(sent) => {
                    rank.pace(sent.src + sent.dst - src as u32, first);
                    exchanges.resize_with(exchanges.len().max(rank.ready - first + 1), Vec::new);
                    exchanges[rank.ready - first].push(sent);
                }
                Event::Receive { src, is_collective } => match rank.receive(src, is_collective) {
                    Some(exchange) => rank.ready = rank.ready.max(exchange + 1),
                    None => break,
                },
                Event::Send {
                    dst,
                    is_empty: false,
                    ..
                } if rank.phase != phase && dst as usize != src => break,
                Event::Send {
                    site,
                    dst,
                    bytes,
                    is_collective,
                    is_empty,
                } => {
                    if is_collective && !is_empty {
                        rank.pace(dst, first);
                    }
                    let (exchange, src) = (rank.ready.max(first), src as u32);
                    exchanges.resize_with(exchanges.len().max(exchange - first + 1), Vec::new);
                    if !is_empty && dst != src {
                        exchanges[exchange - first].push(Sent {
                            site,
                            src,
                            dst,
                            bytes,
                        });
                    }
                    ranks[dst as usize]
                        .inbox
                        .entry((src, is_collective))
                        .or_default()
                        .push_back(exchange);
                    if !std::mem::replace(&mut is_pending[dst as usize], true) {
                        pending.push_back(dst as usize);
                    }
                }
            }
            ranks[src].events = rest;
        }
    }
    exchanges
}
