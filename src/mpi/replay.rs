//! Checks the trace of a real run against the prediction, and times it on the network.

use anyhow::{Result, anyhow, bail};
use ccopt_mpi::trace::{self, Event};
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
    /// Of each site.
    pub phases: Vec<Option<usize>>,
}

impl Expected {
    fn number(&self, tag: u32) -> Option<usize> {
        self.sites.binary_search_by_key(&tag, |site| site.tag).ok()
    }

    /// For each phase, the connections that its persistent sites turn out to have.
    fn check(&self, events: &[Vec<Event>]) -> Result<Vec<Vec<Message>>> {
        let mut added = vec![BTreeMap::new(); self.program.phases.len()];
        for (src, event) in (0..)
            .zip(events)
            .flat_map(|(rank, own)| own.iter().map(move |event| (rank, event)))
        {
            let Event::Send {
                site,
                dst,
                bytes,
                is_empty: false,
                ..
            } = *event
            else {
                continue;
            };
            let Some(number) = self.number(site) else {
                bail!("rank {src} sent to rank {dst} from a call that was not predicted to run");
            };
            let (site, location) = (&self.sites[number], &self.program.sites[number].location);
            if !site.is_unlisted && !site.connections.contains_key(&(src, dst)) {
                bail!(
                    "{location}: rank {src} sent to rank {dst} in {}, which was not predicted",
                    site.call
                );
            }
            if let Some(phase) =
                self.phases[number].filter(|_| site.class == Class::Persistent && src != dst)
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

    pub(crate) fn replay(&self, directory: &Path, request: &Request) -> Result<Run> {
        let events = trace::read(directory, self.program.ranks, &self.sites, &self.splits)?;
        let added = self.check(&events)?;
        self.time(&events, &added, request)
            .map_err(|cause| anyhow!("{cause}"))
    }

    fn time(
        &self,
        events: &[Vec<Event>],
        added: &[Vec<Message>],
        request: &Request,
    ) -> Result<Run, Box<dyn std::error::Error>> {
        let mut replay = Replay::new(&self.program, request);
        for batch in trace::order(events) {
            let phase = batch
                .phase
                .map(|phase| phase as usize)
                .filter(|&phase| phase < added.len());
            // The exchanges that wait to go through reservation, and whether circuits are to be made.
            let (mut reserved, mut needs_setup) = (Vec::new(), true);
            for exchange in batch.exchanges {
                let sent = exchange.iter().filter_map(|sent| {
                    Some((
                        self.number(sent.site)?,
                        Message::new(Rank(sent.src), Rank(sent.dst), sent.bytes),
                    ))
                });
                let (dynamic, compiled): (Vec<_>, Vec<_>) =
                    sent.partition(|own| self.sites[own.0].class == Class::Dynamic);
                let Some(phase) = phase.filter(|_| !exchange.is_empty()) else {
                    exchange
                        .is_empty()
                        .then_some(())
                        .ok_or("the trace has a message before any set-up")?;
                    continue;
                };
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
            replay.play_mixed(&reserved, Some(phase.unwrap_or(0)))?;
        }
        replay.finish(&mut |_, _, _| ())
    }
}
