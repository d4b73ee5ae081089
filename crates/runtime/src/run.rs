//! What a run measured. Over MPI there are no phases and no simulated times.

use std::collections::BTreeMap;
use std::sync::Arc;

use ccopt_network::sim::{Baseline, BaselineTime, Detail, Journal, MAX_DYNAMIC_DEGREE, Time};
use ccopt_network::{Configuration, Network, Picoseconds, Rank};
use serde::{Deserialize, Serialize};

use crate::fault::Result;

/// Names the file to which a run that ends normally, or by STOP, writes its [`Run`] as JSON.
pub const RUN_REPORT_VARIABLE: &str = "CCOPT_RUN_REPORT";
/// Lists degrees, as in `1,2,5`, at which a run also times its messages under dynamic control.
pub const DYNAMIC_VARIABLE: &str = "CCOPT_DYNAMIC";
/// In place of a list: the usual degrees, unless the run sends too many messages for that to be quick.
const USUAL: &str = "auto";
/// Names the [`ccopt_network::sim::Detail`] of the journal that a simulated run keeps.
const JOURNAL_VARIABLE: &str = "CCOPT_JOURNAL";

/// What a run is to measure, beyond its traffic and its time.
#[derive(Clone, Default)]
pub struct Request {
    /// Of dynamic control. With none, `or_usual` takes the usual ones if that is quick.
    pub degrees: Vec<u32>,
    pub or_usual: bool,
    pub detail: Detail,
    /// Whether computing may take time, and so hide a `reconfig`.
    pub computes: bool,
}

impl Request {
    pub(crate) fn from_environment(network: &Network) -> Result<Self> {
        let read = |name| std::env::var_os(name).map(|text| text.to_string_lossy().into_owned());
        let name = read(JOURNAL_VARIABLE).unwrap_or(Detail::Totals.name().into());
        let detail =
            (name.parse()).map_err(|cause| format!("{JOURNAL_VARIABLE}={name}: {cause}"))?;
        let list = read(DYNAMIC_VARIABLE).unwrap_or_default();
        let or_usual = list == USUAL;
        let degree = |word: &str| {
            let degree = word.trim().parse().ok();
            degree.filter(|degree| (1..=MAX_DYNAMIC_DEGREE).contains(degree))
        };
        let degrees: Option<_> = list
            .split_terminator(',')
            .filter(|_| !or_usual)
            .map(degree)
            .collect();
        let degrees = degrees.ok_or_else(|| {
            format!("{DYNAMIC_VARIABLE}={list}: expected degrees from 1 to {MAX_DYNAMIC_DEGREE}")
        })?;
        Ok(Self {
            degrees,
            or_usual,
            detail,
            computes: network.speed().is_given(),
        })
    }

    /// The environment that asks a run for it.
    pub fn variables(&self) -> [(&'static str, String); 2] {
        let degrees = match &self.degrees[..] {
            [] if self.or_usual => USUAL.to_owned(),
            degrees => Vec::from_iter(degrees.iter().map(u32::to_string)).join(","),
        };
        [
            (DYNAMIC_VARIABLE, degrees),
            (JOURNAL_VARIABLE, self.detail.name().into()),
        ]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Every payload, by source and destination.
    pub traffic: Vec<Traffic>,
    pub reconfigurations: u64,
    /// The communication time in slots. On an OCS, a slot is the time of 64 bytes.
    pub slots: Slots,
    /// The critical path, in picoseconds.
    pub time: Time,
    /// No control of the network could take less.
    #[serde(default)]
    pub lower_bound: Picoseconds,
    /// The longest `reconfig` that would hide behind the computing, if there is any.
    #[serde(default)]
    pub break_even: Option<Picoseconds>,
    /// The time under every other control, if dynamic degrees were asked for.
    pub baselines: Vec<BaselineTime>,
    /// The number of schedules that were computed during the run.
    pub schedules: u64,
    /// The most plans of exchanges that one rank derived.
    pub plans: u64,
    /// How often an inspector ran.
    pub inspections: u64,
    /// The greatest resident memory of each rank, in bytes.
    pub peak_rss: Vec<u64>,
    /// One for each site of the program.
    pub sites: Vec<SiteRun>,
    /// One for each phase of the program.
    pub phases: Vec<PhaseRun>,
    pub journal: Journal,
}

/// All that one rank sent to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub src: Rank,
    pub dst: Rank,
    pub messages: u64,
    pub bytes: u64,
}

impl Traffic {
    /// Sorts a list by source and destination, and adds up the entries of each pair.
    pub(crate) fn merge(all: &mut Vec<Self>) {
        all.sort_by_key(|own| (own.src, own.dst));
        all.dedup_by(|next, kept| {
            let is_same = (next.src, next.dst) == (kept.src, kept.dst);
            if is_same {
                kept.messages = kept.messages.saturating_add(next.messages);
                kept.bytes = kept.bytes.saturating_add(next.bytes);
            }
            is_same
        });
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slots {
    pub compiled: u64,
    /// Under path reservation, by degree.
    pub dynamic: BTreeMap<u32, u64>,
}

impl Slots {
    pub fn new(compiled: u64, baselines: &[BaselineTime]) -> Self {
        let reserved = |time: &BaselineTime| match time.baseline {
            Baseline::Reservation { degree } => Some((degree, time.slots)),
            _ => None,
        };
        let dynamic = baselines.iter().filter_map(reserved).collect();
        Self { compiled, dynamic }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteRun {
    /// The connections that the site used, by source and destination.
    pub traffic: Vec<Traffic>,
    /// If the program is profiled, the time that each rank spent here.
    pub seconds: Vec<f64>,
}

impl Run {
    /// Sets the traffic from what each of so many sites sent. A pair of ranks may occur again.
    pub fn add_traffic(&mut self, sites: usize, sent: impl Iterator<Item = (usize, Traffic)>) {
        self.sites = vec![SiteRun::default(); sites];
        sent.for_each(|(site, own)| self.sites[site].traffic.push(own));
        self.sites
            .iter_mut()
            .for_each(|site| Traffic::merge(&mut site.traffic));
        self.traffic = self
            .sites
            .iter()
            .flat_map(|site| &site.traffic)
            .copied()
            .collect();
        Traffic::merge(&mut self.traffic);
    }

    /// Writes the file that [`RUN_REPORT_VARIABLE`] names, if it names one.
    pub(crate) fn write(&self) -> Result<()> {
        let Some(path) = std::env::var_os(RUN_REPORT_VARIABLE) else {
            return Ok(());
        };
        std::fs::write(&path, serde_json::to_vec(self)?)
            .map_err(|cause| format!("cannot write the report {}: {cause}", path.display()).into())
    }
}

/// The greatest resident memory of this process so far, in bytes.
pub(crate) fn peak_rss() -> u64 {
    // SAFETY: the usage is plain data, which the call fills.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss as u64 * 1024
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PhaseRun {
    /// The calls of `ccopt_setup`, including those that changed nothing.
    pub setups: u64,
    pub reconfigurations: u64,
    /// `time` in slots.
    pub slots: u64,
    pub time: Time,
    /// Every connection of any of its set-ups, sorted.
    pub connections: Vec<(Rank, Rank)>,
    /// Those that carried a message.
    pub used: Vec<(Rank, Rank)>,
    /// The greatest over its set-ups.
    pub degree: u32,
    /// The greatest over its set-ups.
    pub lower_bound: u32,
    /// With a journal of visits: the first schedule of that degree, if the run made it.
    pub schedule: Option<Arc<Configuration>>,
}
