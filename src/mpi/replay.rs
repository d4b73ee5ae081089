//! Times the trace of a real run on the network, and checks the prediction against it.

use anyhow::{Result, anyhow};
use ccopt_mpi::trace::{self, Event, Sent};
use ccopt_mpi::{Class, Site};
use ccopt_network::Rank;
use ccopt_network::sim::Message;
use ccopt_runtime::{Program, Replay, Request, Run};
use std::collections::BTreeMap;
use std::path::Path;

/// What a run of an instrumented program is held to.
pub(crate) struct Expected {
    pub program: Program,
    pub sites: Vec<Site>,
    pub splits: trace::Splits,
    pub collectives: trace::Collectives,
    /// Of each site.
    pub phases: Vec<Option<usize>>,
}

impl Expected {
    fn number(&self, tag: u32) -> Option<usize> {
        self.sites.binary_search_by_key(&tag, |site| site.tag).ok()
    }

    /// The number of the site, if it was predicted to make this connection.
    fn predicting(&self, tag: u32, src: u32, dst: u32) -> Option<usize> {
        let has = |site: &Site| {
            site.is_unlisted || src == dst || site.connections.contains_key(&(src, dst))
        };
        self.number(tag).filter(|&own| has(&self.sites[own]))
    }

    /// For each phase, the connections that its persistent sites turn out to have. Also says what the
    /// first message is that was not predicted.
    fn check(&self, events: &[Vec<Event>]) -> (Vec<Vec<Message>>, Option<String>) {
        let (mut added, mut fault) = (vec![BTreeMap::new(); self.program.phases.len()], None);
        let all = (0..)
            .zip(events)
            .flat_map(|(rank, own)| own.iter().filter_map(move |event| event.sent(rank)));
        for Sent {
            site,
            src,
            dst,
            bytes,
        } in all.filter(|own| own.src != own.dst)
        {
            let Some(number) = self.predicting(site, src, dst) else {
                fault.get_or_insert_with(|| match self.number(site) {
                    Some(own) => format!(
                        "{}: rank {src} sent to rank {dst} in {}, which was not predicted",
                        self.program.sites[own].location, self.sites[own].call
                    ),
                    None => format!(
                        "rank {src} sent to rank {dst} from a call that was not predicted to run"
                    ),
                });
                continue;
            };
            if let Some(phase) =
                self.phases[number].filter(|_| self.sites[number].class == Class::Persistent)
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
        (added.into_iter().map(messages).collect(), fault)
    }

    /// With a warning, if the prediction was wrong.
    pub(crate) fn replay(
        &self,
        directory: &Path,
        request: &Request,
    ) -> Result<(Run, Option<String>)> {
        let events = trace::read(
            directory,
            self.program.ranks,
            &self.collectives,
            &self.splits,
        )?;
        let (added, fault) = self.check(&events);
        let run = self
            .time(&events, &added, request)
            .map_err(|cause| anyhow!("{cause}"))?;
        let verdict = "Unless a --value was wrong, that is a fault of ccopt. The report has every traced message, and such ones reserve their own paths";
        Ok((run, fault.map(|own| format!("{own}. {verdict}"))))
    }

    fn time(
        &self,
        events: &[Vec<Event>],
        added: &[Vec<Message>],
        request: &Request,
    ) -> Result<Run, Box<dyn std::error::Error>> {
        // One more site takes the calls that were not predicted to run.
        let (mut program, other) = (self.program.clone(), self.sites.len());
        program.sites.push(ccopt_runtime::Site {
            location: String::new(),
        });
        let mut replay = Replay::new(&program, request);
        for batch in trace::order(events) {
            let phase = batch
                .phase
                .map(|phase| phase as usize)
                .filter(|&phase| phase < added.len());
            // The exchanges that wait to go through reservation, and whether circuits are to be made.
            let (mut reserved, mut needs_setup) = (Vec::new(), true);
            let has_circuit = |sent: &&Sent| {
                let site = self
                    .predicting(sent.site, sent.src, sent.dst)
                    .filter(|&own| self.sites[own].class != Class::Dynamic);
                phase.is_some() && site.is_some_and(|own| self.phases[own] == phase)
            };
            let phase = phase.unwrap_or(0);
            for exchange in batch.exchanges {
                let (compiled, dynamic): (Vec<_>, Vec<_>) = exchange.iter().partition(has_circuit);
                let [compiled, dynamic] = [compiled, dynamic].map(|all| {
                    Vec::from_iter(all.into_iter().map(|sent: &Sent| {
                        (
                            self.number(sent.site).unwrap_or(other),
                            Message::new(Rank(sent.src), Rank(sent.dst), sent.bytes),
                        )
                    }))
                });
                if !compiled.is_empty() {
                    replay.play_mixed(&std::mem::take(&mut reserved), Some(phase))?;
                    if std::mem::take(&mut needs_setup) {
                        let setup = replay.setup(phase, &added[phase])?;
                        replay.play(&[setup])?;
                    }
                    replay.play_mixed(&[compiled], None)?;
                }
                reserved.extend((!dynamic.is_empty()).then_some(dynamic));
            }
            replay.play_mixed(&reserved, Some(phase))?;
        }
        replay.finish(&mut |_, _, _| ())
    }
}
