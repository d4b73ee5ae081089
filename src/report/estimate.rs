//! The report of a likely run. One run of each site is timed under every control, and counted as
//! often as the compiler expects the site to run.

use super::{MPI, Report};
use crate::passes::Forecast;
use anyhow::Result;
use ccopt_network::sim::{
    Baseline, BaselineTime, Compiled, PhaseId, Time, Timing, Trace, USUAL_DEGREES, USUAL_MESSAGES,
};
use ccopt_network::{Configuration, Pattern, Picoseconds, change_time};
use ccopt_runtime::{PhaseRun, Run, Slots, Traffic};

/// So many runs in a row are timed under dynamic control, since kept circuits gain from the first.
const SAMPLE: f64 = 4.0;

fn scaled(time: Picoseconds, factor: f64) -> Picoseconds {
    Picoseconds((time.0 as f64 * factor).round() as u64)
}

impl Report {
    /// `against_dynamic` adds the baselines, if they are quick to time.
    pub(crate) fn estimate(&self, sites: &[Forecast], against_dynamic: bool) -> Result<Self> {
        let mut run = Run::default();
        let sent = sites.iter().flat_map(|site| {
            let messages = (site.runs.round() as u64).clamp(1, u32::MAX.into());
            let connections = site.exchanges.iter().flat_map(Pattern::connections);
            connections.map(move |c| {
                let (src, dst) = (c.src, c.dst);
                let bytes = c.bytes.saturating_mul(messages).min(1 << 50);
                let traffic = Traffic {
                    src,
                    dst,
                    messages,
                    bytes,
                };
                (site.site, traffic)
            })
        });
        run.add_traffic(self.sites.len(), sent);
        if self.network != MPI {
            self.time_compiled(sites, &mut run)?;
            let messages = sites
                .iter()
                .flat_map(|site| &site.exchanges)
                .map(Pattern::len);
            if against_dynamic && messages.sum::<usize>() as f64 * SAMPLE <= USUAL_MESSAGES as f64 {
                let baselines = Baseline::all(&self.machine, &USUAL_DEGREES).into_iter();
                let times = baselines.map(|baseline| self.time_dynamic(sites, baseline));
                run.baselines = times.collect::<Result<_>>()?;
            }
            run.slots = Slots::new(self.in_slots(run.time.total()), &run.baselines);
        }
        let mut report = self.clone();
        report.is_estimate = true;
        report.add_run(run);
        Ok(report)
    }

    fn in_slots(&self, time: Picoseconds) -> u64 {
        time.0.div_ceil(self.machine.switching().slot_time().0)
    }

    fn time_compiled(&self, sites: &[Forecast], run: &mut Run) -> Result<()> {
        let (network, reconfig) = (&self.machine, self.machine.switching().reconfig());
        let barrier = change_time(network, self.ranks) - reconfig;
        run.journal.sites = vec![Picoseconds(0); self.sites.len()];
        for (number, phase) in self.phases.iter().enumerate() {
            let own = sites.iter();
            let own = Vec::from_iter(own.filter(|s| self.sites[s.site].phase == Some(number)));
            let sent = own.iter().flat_map(|site| &site.exchanges);
            let sent = sent
                .flat_map(Pattern::connections)
                .map(|c| (c.src, c.dst, c.bytes));
            let pattern: Pattern = sent
                .chain(phase.connections.iter().map(|c| (c.0, c.1, 0)))
                .collect();
            let made = (pattern.len() > phase.connections.len())
                .then(|| {
                    Configuration::new(network, &pattern, Default::default(), Default::default())
                })
                .transpose()?;
            let schedule = made.as_ref().unwrap_or(&phase.schedule);
            let entries = own.iter().map(|site| site.entries).sum::<f64>().max(1.0);
            let mut time = Time {
                transfer: Picoseconds(0),
                barrier: scaled(barrier, entries),
                reconfiguration: scaled(reconfig, entries),
            };
            let mut reconfigurations = entries;
            for site in own {
                // Repeats on an OCS run backwards and forwards in turn, so two are averaged.
                let (first, third) = (
                    self.repeat(schedule, site, 1)?,
                    self.repeat(schedule, site, 3)?,
                );
                let all = |first: Picoseconds, third: Picoseconds| {
                    scaled(third.max(first) - first, site.runs / 2.0)
                };
                let before = time.total();
                time.transfer += all(first.time.transfer, third.time.transfer);
                time.barrier += all(first.time.barrier, third.time.barrier);
                time.reconfiguration += all(first.time.reconfiguration, third.time.reconfiguration);
                let changes = third.reconfigurations - first.reconfigurations;
                reconfigurations += changes as f64 * site.runs / 2.0;
                run.journal.sites[site.site] = time.total() - before;
            }
            run.time.transfer += time.transfer;
            run.time.barrier += time.barrier;
            run.time.reconfiguration += time.reconfiguration;
            let [setups, reconfigurations] = [entries, reconfigurations].map(|n| n.round() as u64);
            run.reconfigurations = run.reconfigurations.saturating_add(reconfigurations);
            run.phases.push(PhaseRun {
                setups,
                reconfigurations,
                slots: self.in_slots(time.total()),
                time,
                connections: super::pairs(&pattern),
                used: Vec::new(),
                degree: schedule.degree(),
                lower_bound: schedule.lower_bound(),
                schedule: made,
            });
        }
        Ok(())
    }

    /// The time of some runs of a site in a row.
    fn repeat(&self, schedule: &Configuration, site: &Forecast, runs: usize) -> Result<Timing> {
        let mut timer = Compiled::new(&self.machine, self.ranks);
        timer.configure(PhaseId(0), schedule)?;
        for exchange in (0..runs).flat_map(|_| &site.exchanges) {
            timer.exchange(exchange.connections())?;
        }
        Ok(timer.finish()?)
    }

    fn time_dynamic(&self, sites: &[Forecast], baseline: Baseline) -> Result<BaselineTime> {
        let mut time = Picoseconds(0);
        for site in sites {
            let (mut trace, runs) = (Trace::default(), site.runs.round().clamp(1.0, SAMPLE));
            for exchange in (0..runs as usize).flat_map(|_| &site.exchanges) {
                trace.push_pattern(exchange, 1)?;
            }
            let sample = baseline.time(&self.machine, self.ranks, &trace, &mut |_| ())?;
            time += scaled(sample.time, site.runs / runs);
        }
        let slots = self.in_slots(time);
        Ok(BaselineTime {
            baseline,
            slots,
            time,
        })
    }
}
