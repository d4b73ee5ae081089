//! `ccopt check`: retraces a saved schedule or switch table on its network.

use super::output;
use anyhow::{Context, Result, bail, ensure};
use ccopt_network::{
    Configuration, Connection, Network, Parameter, Pattern, Picoseconds, Workload, ocs,
    read_switch_table, read_within, tdm,
};
use clap::Args;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::PathBuf;

const MAX_FILE_BYTES: u64 = 1 << 31;

#[derive(Args)]
pub(super) struct Check {
    /// A schedule as JSON, or a table of switch settings as CSV
    #[arg(value_name = "SCHEDULE")]
    file: PathBuf,
    /// The network [default: the one that the JSON names]
    #[arg(long)]
    net: Option<String>,
    /// Also check that the circuits are exactly this pattern's connections
    #[arg(long, value_name = "FILE")]
    pattern: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
    network: Option<String>,
    #[serde(default)]
    parameters: BTreeMap<String, Parameter>,
}

/// A file or one of its phases. A controller's own file need state no more than its circuits.
#[derive(Deserialize)]
struct Saved<Circuit> {
    name: Option<String>,
    phases: Option<Vec<Self>>,
    circuits: Option<Vec<Circuit>>,
    degree: Option<u32>,
    #[serde(default)]
    lower_bound: u32,
    #[serde(default)]
    optimal: bool,
    slots_per_round: Option<u32>,
    time_ps: Option<Picoseconds>,
    #[serde(default)]
    lower_bound_ps: Picoseconds,
    #[serde(default)]
    standing: Vec<ocs::Crosspoint>,
    #[serde(default)]
    packet_switched: Vec<Connection>,
}

/// Each with its name.
type Phases = Vec<(String, Configuration)>;

fn phases<C: DeserializeOwned>(
    json: &str,
    configure: impl Fn(Saved<C>, Vec<C>) -> Configuration,
) -> Result<Phases> {
    let mut file: Saved<C> = serde_json::from_str(json)?;
    let phases = file.phases.take().unwrap_or_else(|| vec![file]);
    let phases = phases.into_iter().enumerate().map(|(number, mut phase)| {
        let circuits = phase.circuits.take();
        let circuits =
            circuits.context("it has no `circuits`; a report's are in its .schedule.json")?;
        let name = phase.name.take().unwrap_or_else(|| number.to_string());
        Ok((name, configure(phase, circuits)))
    });
    phases.collect()
}

fn tdm_schedule(
    network: &Network,
    saved: Saved<tdm::Circuit>,
    circuits: Vec<tdm::Circuit>,
) -> Configuration {
    let implied = tdm::Schedule::new(network, circuits, saved.lower_bound);
    Configuration::Tdm(tdm::Schedule {
        degree: saved.degree.unwrap_or(implied.degree),
        optimal: saved.optimal,
        slots_per_round: saved.slots_per_round.unwrap_or(implied.slots_per_round),
        ..implied
    })
}

fn ocs_schedule(
    network: &Network,
    mut saved: Saved<ocs::Circuit>,
    mut circuits: Vec<ocs::Circuit>,
) -> Configuration {
    circuits.sort_by_key(|c| (c.src, c.dst, c.start));
    saved.packet_switched.sort_by_key(|c| (c.src, c.dst));
    let end = circuits.iter().map(|circuit| circuit.end).max();
    Configuration::Ocs(ocs::Schedule {
        format: 1,
        network: network.name(),
        degree: saved.degree.unwrap_or_else(|| ocs::degree(&circuits)),
        lower_bound: saved.lower_bound,
        time: saved.time_ps.or(end).unwrap_or_default(),
        time_bound: saved.lower_bound_ps,
        optimal: saved.optimal,
        standing: saved.standing,
        circuits,
        packet_switched: saved.packet_switched,
    })
}

/// Reads a schedule. On a `given` network, its ranks stay on their nodes unless that moves them.
fn read_json(json: &str, given: Option<Network>) -> Result<(Network, Phases)> {
    let header: Header = serde_json::from_str(json)?;
    if let Some(format) = header.format.filter(|&format| format != 1) {
        bail!("it has format {format}, and this ccopt reads format 1");
    }
    let network = match (given, header.parameters.get("placement")) {
        (Some(given), Some(Parameter::Nodes(nodes))) if !given.is_placed() => {
            given.placed(nodes).map_err(anyhow::Error::msg)?
        }
        (Some(given), _) => given,
        (None, _) => {
            let name = header.network.context("it names no network; give --net")?;
            Network::restore(&name, &header.parameters)?
        }
    };
    let phases = match network.ocs() {
        Some(_) => phases(json, |saved, circuits| {
            ocs_schedule(&network, saved, circuits)
        })?,
        None => phases(json, |saved, circuits| {
            tdm_schedule(&network, saved, circuits)
        })?,
    };
    Ok((network, phases))
}

/// What the circuits themselves carry.
fn carried(configuration: &Configuration) -> Pattern {
    match configuration {
        Configuration::Tdm(tdm) => tdm.circuits.iter().map(|c| (c.src, c.dst, 0)).collect(),
        Configuration::Ocs(ocs) => {
            let packets = ocs.packet_switched.iter().map(|c| (c.src, c.dst, c.bytes));
            let circuits = ocs.circuits.iter().map(|c| (c.src, c.dst, c.bytes));
            circuits.chain(packets).collect()
        }
    }
}

impl Check {
    pub(super) fn execute(self) -> Result<()> {
        let (network, phases) = self.read()?;
        let load = |file: &PathBuf| Workload::load(std::slice::from_ref(file), &network);
        let wanted = self.pattern.as_ref().map(load).transpose()?;
        let path = self.file.display();
        if let Some(wanted) = wanted.as_ref().map(|workload| workload.phases.len()) {
            let found = phases.len();
            ensure!(
                found == wanted,
                "the pattern and {path} differ in their number of phases: {wanted} and {found}"
            );
        }
        let mut verdicts = String::new();
        for (number, (name, configuration)) in phases.iter().enumerate() {
            let place = match phases.len() {
                1 => path.to_string(),
                _ => format!("{path}, phase {name:?}"),
            };
            let pattern = match &wanted {
                Some(workload) => &workload.phases[number].pattern,
                None => &carried(configuration),
            };
            configuration
                .check(&network, pattern)
                .with_context(|| place.clone())?;
            let (name, degree, connections) =
                (network.name(), configuration.degree(), pattern.len());
            let plural = if connections == 1 { "" } else { "s" };
            verdicts += &format!(
                "{place}: valid on {name}, {connections} connection{plural}, degree {degree}\n"
            );
        }
        ensure!(!phases.is_empty(), "{path} has no circuits");
        output::print(verdicts)
    }

    fn read(&self) -> Result<(Network, Phases)> {
        let (path, given) = (
            self.file.display(),
            self.net.as_deref().map(Network::load).transpose()?,
        );
        let failure = || format!("cannot read {path}");
        let bytes = read_within(&self.file, MAX_FILE_BYTES).with_context(failure)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if text.trim_start().starts_with('{') {
            return read_json(&text, given).with_context(failure);
        }
        let network = given
            .with_context(|| format!("{path} is not JSON, so it names no network; give --net"))?;
        let phases = read_switch_table(&path.to_string(), &bytes, &network)?.into_iter();
        let phases = phases.map(|(name, schedule)| (name, Configuration::Tdm(schedule)));
        Ok((network, phases.collect()))
    }
}
