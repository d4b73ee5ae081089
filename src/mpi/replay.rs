//! Times the trace of a run on the network, and checks a prediction against it.

use anyhow::{Result, anyhow};
use ccopt_mpi::trace::{self, Exchange, Place, Sent, Split, Trace};
use ccopt_mpi::{Class, Site};
use ccopt_network::sim::{Computing, Message, Step};
use ccopt_network::{Picoseconds, Rank, Speed};
use ccopt_runtime::{Program, Replay, Request, Run};
use std::collections::{BTreeMap, HashMap};

/// A traced nanosecond of computing stands for so many operations, and so many bytes of memory traffic.
const WORK_PER_NANOSECOND: f64 = 10.0;

/// The messages and bytes of each site, by the place that called its procedure.
pub(crate) type Callers = BTreeMap<(usize, Place), [u64; 2]>;

/// A trace, with the scheduled sites that it is held to.
pub(crate) struct Scheduled<'a> {
    pub trace: &'a Trace,
    /// The site of each origin, if it has one.
    pub numbers: &'a [Option<usize>],
    pub program: Program,
    pub sites: Vec<Site>,
    /// These two are by site.
    pub splits: HashMap<usize, Split>,
    pub phases: Vec<Option<usize>>,
}

pub(crate) struct Replayed {
    pub run: Run,
    pub steps: Vec<Step>,
    pub callers: Callers,
}

fn message(sent: &Sent) -> Message {
    Message::new(Rank(sent.src), Rank(sent.dst), sent.bytes)
}

fn computing(spells: &[(u32, u64)], speed: Speed) -> Option<Computing> {
    let mut times = BTreeMap::<Rank, Picoseconds>::new();
    for &(rank, nanoseconds) in spells {
        let work = WORK_PER_NANOSECOND * nanoseconds as f64;
        *times.entry(Rank(rank)).or_default() +=
            Picoseconds((speed.seconds(work, work) * 1e12) as u64);
    }
    (!times.is_empty()).then(|| times.into_iter().collect())
}

impl Scheduled<'_> {
    /// The inner error says which message was not predicted.
    pub(crate) fn replay(&self, request: &Request) -> Result<Result<Replayed, String>> {
        let phases = Vec::from_iter(self.numbers.iter().map(|own| self.phases[(*own)?]));
        let split = |(origin, number): (u32, &Option<usize>)| {
            Some((origin, self.splits.get(&(*number)?)?.clone()))
        };
        let splits = (0..).zip(self.numbers).filter_map(split).collect();
        let exchanges = trace::order(
            self.trace,
            &phases,
            &splits,
            self.program.network.speed().is_given(),
        );
        match self.added(&exchanges) {
            Ok(added) => self
                .time(&exchanges, &added, request)
                .map(Ok)
                .map_err(|cause| anyhow!("{cause}")),
            Err(fault) => Ok(Err(fault)),
        }
    }

    /// For each phase, the connections that were not compiled into it.
    fn added(&self, exchanges: &[Exchange]) -> Result<Vec<Vec<Message>>, String> {
        let mut added = vec![BTreeMap::new(); self.program.phases.len()];
        for &Sent {
            origin,
            src,
            dst,
            bytes,
            ..
        } in exchanges.iter().flat_map(|own| &own.sent)
        {
            let has = |&number: &usize| {
                let site = &self.sites[number];
                site.is_unlisted
                    || self.splits.contains_key(&number)
                    || site.connections.contains_key(&(src, dst))
            };
            let number = self.numbers[origin as usize].filter(has);
            let Some((number, phase)) = number.and_then(|own| Some((own, self.phases[own]?)))
            else {
                let own = &self.trace.origins[origin as usize];
                let (file, call) = (
                    own.place.0.file_name().unwrap_or_default().display(),
                    own.call.symbol_in(ccopt_mpi::program::Language::C),
                );
                return Err(format!(
                    "{file}:{}: rank {src} sent to rank {dst} in {call}, which was not predicted",
                    own.place.1
                ));
            };
            if self.sites[number].class != Class::Static
                || self.program.phases[phase]
                    .connections
                    .position(Rank(src), Rank(dst))
                    .is_none()
            {
                let largest = added[phase].entry((Rank(src), Rank(dst))).or_default();
                *largest = bytes.max(*largest);
            }
        }
        let messages = |own: BTreeMap<_, _>| {
            own.into_iter()
                .map(|((src, dst), bytes)| Message::new(src, dst, bytes))
                .collect()
        };
        Ok(added.into_iter().map(messages).collect())
    }

    fn time(
        &self,
        exchanges: &[Exchange],
        added: &[Vec<Message>],
        request: &Request,
    ) -> Result<Replayed, Box<dyn std::error::Error>> {
        let (mut replay, speed) = (
            Replay::new(&self.program, request),
            self.program.network.speed(),
        );
        let (mut all, mut callers, mut current) =
            (Vec::new(), BTreeMap::<u32, [u64; 2]>::new(), None);
        let site = |sent: &Sent| self.numbers[sent.origin as usize].unwrap_or_default();
        for exchange in exchanges {
            let mut steps = Vec::new();
            if let Some(phase) = exchange
                .phase
                .filter(|&own| Some(own) != current && !exchange.sent.is_empty())
            {
                steps.push(replay.setup(phase, &added[phase])?);
                current = Some(phase);
            }
            let mut awaits = exchange.awaits.clone();
            // A step names each rank once.
            while !awaits.is_empty() {
                let mut seen = std::collections::HashSet::new();
                steps.push(Step::Await(
                    awaits
                        .extract_if(.., |own| seen.insert(own.0))
                        .map(|own| (Rank(own.0), own.1))
                        .collect(),
                ));
            }
            steps.extend(computing(&exchange.before, speed).map(Step::Compute));
            for (sent, ticket) in exchange
                .sent
                .iter()
                .filter_map(|own| Some((own, own.ticket?)))
            {
                let tickets = [(Rank(sent.src), 0), (Rank(sent.dst), ticket)].into();
                steps.push(Step::Background {
                    tickets,
                    body: [Step::exchange(site(sent), [message(sent)])].into(),
                });
            }
            let (together, meanwhile) = (
                exchange.sent.iter().filter(|own| own.ticket.is_none()),
                computing(&exchange.meanwhile, speed),
            );
            // The site with the largest message gets the time.
            steps.extend(match together.clone().max_by_key(|own| own.bytes) {
                Some(largest) => Some(Step::Exchange {
                    site: site(largest),
                    messages: together.map(message).collect(),
                    meanwhile,
                }),
                None => meanwhile.map(Step::Compute),
            });
            replay.play_mixed(
                &steps,
                exchange.sent.iter().map(|own| (site(own), message(own))),
            )?;
            all.extend(steps);
            for sent in &exchange.sent {
                let total = callers.entry(sent.origin).or_default();
                *total = [total[0] + 1, total[1].saturating_add(sent.bytes)];
            }
        }
        let caller = |(origin, total): (u32, _)| {
            Some((
                (
                    self.numbers[origin as usize]?,
                    self.trace.origins[origin as usize].caller.clone()?,
                ),
                total,
            ))
        };
        Ok(Replayed {
            run: replay.finish(&mut |_, _, _| ())?,
            steps: all,
            callers: callers.into_iter().filter_map(caller).collect(),
        })
    }
}
