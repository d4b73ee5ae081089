//! `ccopt check`: retraces a saved schedule, switch table or switch program on its network.

use super::error::warn;
use super::output;
use super::patterns::{self, ranks_of};
use anyhow::{Context, Result, bail, ensure};
use ccopt_network::ocs::program::{Program, retime};
use ccopt_network::sim::Step;
use ccopt_network::{
    Configuration, Connection, Network, Parameter, Pattern, Picoseconds, ocs, read_switch_table,
    read_within, tdm,
};
use clap::Args;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

const MAX_FILE_BYTES: u64 = 1 << 31;

#[derive(Args)]
pub(super) struct Check {
    /// A schedule or a switch program as JSON, or a table of switch settings as CSV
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
    program: Option<Program>,
}

/// A file or one of its phases. A controller's own file need state no more than its circuits.
#[derive(Deserialize)]
struct Saved<Circuit> {
    name: Option<String>,
    repeat: Option<u64>,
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
    #[serde(default)]
    forwarding: Vec<ocs::Share>,
}

/// Each with its name, and how often it is sent if it says so, as the phase of a pattern file does.
type Phases = Vec<(String, Option<u64>, Configuration)>;

/// What a file holds.
struct Contents {
    network: Network,
    phases: Phases,
    /// Whether the phases need not run in the order of the file, as those of a program need not.
    is_unordered: bool,
    program: Option<Program>,
}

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
        Ok((name, phase.repeat, configure(phase, circuits)))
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
    saved.forwarding.sort_unstable();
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
        forwarding: saved.forwarding,
    })
}

/// Reads a schedule. On a `given` network, its ranks stay on their nodes unless that moves them.
fn read_json(json: &str, given: Option<&str>) -> Result<Contents> {
    let header: Header = serde_json::from_str(json)?;
    let own = || {
        Network::restore(
            header
                .network
                .as_deref()
                .context("it names no network; give --net, with a shape")?,
            &header.parameters,
        )
        .map_err(anyhow::Error::from)
    };
    let ranks = given
        .filter(|spec| Network::is_shapeless(spec))
        .map(|_| own())
        .transpose()?;
    let fitted = |spec: &str| {
        Network::load(&Network::fitted(
            spec,
            ranks.as_ref().map_or(1, Network::hosts),
        )?)
    };
    let given = given.map(fitted).transpose()?;
    if let Some(format) = header.format.filter(|&format| format != 1) {
        bail!("it has format {format}, and this ccopt reads format 1");
    }
    let network = match (given, header.parameters.get("placement")) {
        (Some(given), Some(Parameter::Nodes(nodes))) if !given.states("placement") => {
            given.placed(nodes).map_err(anyhow::Error::msg)?
        }
        (Some(given), _) => given,
        (None, _) => own()?,
    };
    ensure!(
        !network.is_packet_switched(),
        "{} switches packets, so it has no circuits to check",
        network.name()
    );
    let phases = match network.ocs() {
        Some(_) => phases(json, |saved, circuits| {
            ocs_schedule(&network, saved, circuits)
        })?,
        None => phases(json, |saved, circuits| {
            tdm_schedule(&network, saved, circuits)
        })?,
    };
    let is_unordered =
        !header.parameters.is_empty() && phases.iter().all(|phase| phase.1.is_none());
    Ok(Contents {
        network,
        phases,
        is_unordered,
        program: header.program,
    })
}

/// Refuses a circuit that a phase takes to stand, unless one of the phases that may come before it leaves
/// all that it takes so.
fn check_standing(
    configuration: &Configuration,
    before: &[BTreeSet<ocs::Crosspoint>],
) -> Result<()> {
    let Configuration::Ocs(schedule) = configuration else {
        return Ok(());
    };
    let missing = |left: &BTreeSet<ocs::Crosspoint>| {
        schedule.standing.iter().find(|own| !left.contains(*own))
    };
    let cause = if before.is_empty() {
        "no phase comes before it"
    } else {
        "the phase before does not leave that"
    };
    match missing(before.last().unwrap_or(&BTreeSet::new())) {
        Some(ocs::Crosspoint { src, dst, plane })
            if before.iter().all(|left| missing(left).is_some()) =>
        {
            bail!(
                "invalid schedule: it takes circuit {src}->{dst} on plane {plane} to stand, but {cause}"
            )
        }
        _ => Ok(()),
    }
}

/// What the circuits themselves carry.
fn carried(configuration: &Configuration) -> Pattern {
    match configuration {
        Configuration::Tdm(tdm) => tdm.circuits.iter().map(|c| (c.src, c.dst, 0)).collect(),
        Configuration::Packet(_) => Pattern::default(),
        Configuration::Ocs(ocs) => ocs.carried(),
    }
}

impl Check {
    pub(super) fn execute(self) -> Result<()> {
        let Contents {
            network,
            phases,
            is_unordered,
            program,
        } = self.read()?;
        let load = |file: &PathBuf| patterns::load(std::slice::from_ref(file), &network);
        let wanted = self.pattern.as_ref().map(load).transpose()?;
        let path = self.file.display();
        if let Some(wanted) = wanted.as_ref().map(|workload| workload.phases.len()) {
            let found = phases.len();
            ensure!(
                found == wanted,
                "the pattern and {path} differ in their number of phases: {wanted} and {found}"
            );
        }
        let (mut verdicts, mut left) = (String::new(), Vec::new());
        for (number, (name, _, configuration)) in phases.iter().enumerate() {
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
            check_standing(configuration, &left).with_context(|| place.clone())?;
            left.retain(|_| is_unordered);
            left.push(BTreeSet::from_iter(configuration.left_standing()));
            let (name, degree, connections) =
                (network.name(), configuration.degree(), pattern.len());
            let plural = if connections == 1 { "" } else { "s" };
            verdicts += &format!(
                "{place}: valid on {name}, {connections} connection{plural}, degree {degree}\n"
            );
        }
        ensure!(
            !phases.is_empty() || program.is_some(),
            "{path} has no circuits"
        );
        if let Some(program) = program {
            let ocs = network
                .ocs()
                .with_context(|| format!("{path} is a switch program, so it needs an OCS"))?;
            let is_wanted = wanted.is_none_or(|own| Step::traffic(&own.steps) == program.traffic());
            ensure!(
                is_wanted,
                "the steps of {path} do not send the bytes of the pattern"
            );
            let used = network.on_fabric(&program.traffic()).into_owned();
            let mut planned = phases
                .iter()
                .flat_map(|own| carried(&own.2).connections().to_vec());
            if let Some(Connection { src, dst, .. }) =
                planned.find(|own| own.bytes > 0 && used.position(own.src, own.dst).is_none())
            {
                warn(format_args!(
                    "{path} has circuits from {src} to {dst}, but its steps send nothing there"
                ));
            }
            let schedules = Vec::from_iter(phases.iter().filter_map(|own| own.2.on_switch()));
            let time = retime(&network, ocs, &schedules, &program)
                .with_context(|| format!("{path}: invalid switch program"))?;
            verdicts += &format!(
                "{path}: valid switch program of {} event{}, retimed at {time:.2}; it states {:.2}\n",
                program.events.len(),
                if program.events.len() == 1 { "" } else { "s" },
                program.time
            );
        }
        output::print(verdicts)
    }

    fn read(&self) -> Result<Contents> {
        let (path, given) = (self.file.display(), self.net.as_deref());
        given
            .filter(|spec| !Network::is_shapeless(spec))
            .map(Network::load)
            .transpose()?;
        let failure = || format!("cannot read {path}");
        let bytes = read_within(&self.file, MAX_FILE_BYTES).with_context(failure)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if text.trim_start().starts_with('{') {
            return read_json(&text, given).with_context(failure);
        }
        let spec = given
            .with_context(|| format!("{path} is not JSON, so it names no network; give --net"))?;
        let pattern = self
            .pattern
            .as_ref()
            .filter(|_| Network::is_shapeless(spec));
        let ranks = pattern
            .map(|file| ranks_of(std::slice::from_ref(file)))
            .transpose()?;
        let network = Network::load(
            &ranks.map_or(Ok(spec.to_owned()), |ranks| Network::fitted(spec, ranks))?,
        )?;
        let phases = read_switch_table(&path.to_string(), &bytes, &network)?.into_iter();
        let phases = phases.map(|(name, schedule)| (name, Some(1), Configuration::Tdm(schedule)));
        Ok(Contents {
            network,
            phases: phases.collect(),
            is_unordered: false,
            program: None,
        })
    }
}
