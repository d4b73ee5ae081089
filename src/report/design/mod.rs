//! The plan for a workload on an OCS, and the same workload on other fabrics with the same ports.

mod drawing;
mod hardware;

use super::text::table;
use super::{FORMAT, Format, Phase, Report, Split, Writer, page};
use anyhow::{Result, ensure};
use ccopt_network::sim::{Step, on_free_links};
use ccopt_network::{Network, Parameter, Picoseconds, Topology, ocs};
use drawing::Plot;
use hardware::Hardware;
pub(crate) use hardware::Prices;
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// The text and the page list so many phases, and the page draws so many topologies.
const MOST_PHASES: usize = 40;
const MOST_DRAWN: usize = 4;

#[derive(Serialize)]
pub(crate) struct Design<'a> {
    format: u32,
    #[serde(skip)]
    plan: &'a Report,
    #[serde(skip)]
    parts: (u32, Option<Prices>),
    /// What the computing and its dependences take alone.
    #[serde(skip)]
    least: Picoseconds,
    phases: Vec<PhasePlan>,
    /// The OCS comes first.
    rows: Vec<Row>,
    /// Every time that was taken, those of the rows too.
    points: Vec<Point>,
}

#[derive(Serialize)]
struct PhasePlan {
    location: String,
    name: Option<String>,
    algorithm: Option<&'static str>,
    route: String,
    connections: usize,
    circuits: usize,
    planes: usize,
    /// The circuits that a byte crosses, on average.
    hops: f64,
    reconfigurations: u64,
    /// Its communication on the critical path.
    time_ps: Picoseconds,
}

#[derive(Serialize)]
struct Row {
    network: String,
    parameters: BTreeMap<&'static str, Parameter>,
    time_ps: Split,
    lower_bound_ps: Picoseconds,
    #[serde(flatten)]
    hardware: Hardware,
}

#[derive(Serialize)]
struct Point {
    fabric: &'static str,
    ports: u32,
    reconfig_ps: Option<Picoseconds>,
    time_ps: Picoseconds,
}

impl PhasePlan {
    fn of(report: &Report, number: usize, phase: &Phase) -> Self {
        let schedule = phase.schedule.on_switch();
        let circuits = schedule.map_or(&[][..], |own| &own.circuits);
        let bytes = |all: &mut dyn Iterator<Item = u64>| all.map(|own| own as f64).sum::<f64>();
        let delivered = schedule.map_or(0.0, |own| {
            bytes(
                &mut own
                    .forwarding
                    .iter()
                    .filter(|own| own.next == own.dst)
                    .map(|own| own.bytes),
            )
        });
        let hops = if delivered > 0.0 {
            bytes(&mut circuits.iter().map(|own| own.bytes)) / delivered
        } else {
            1.0
        };
        let route = match (schedule.map_or(0, |own| own.stages()), phase.degree) {
            (0, _) if phase.class == "static" => "no circuits".to_owned(),
            (0, _) => "at run time".to_owned(),
            (1, 1) if hops > 1.0 => "standing, forwarded".to_owned(),
            (1, 1) => "standing, direct".to_owned(),
            (1, rounds) => format!("direct, {rounds} rounds"),
            (stages, _) => format!("{stages} stages"),
        };
        let mut sites = report.sites.iter().filter(|own| own.phase == Some(number));
        Self {
            location: phase.location.clone(),
            name: phase.listed.as_ref().and_then(|own| own.0.clone()),
            algorithm: sites.find_map(|own| own.algorithm),
            route,
            connections: phase.connections.len(),
            circuits: circuits.len(),
            planes: BTreeSet::from_iter(circuits.iter().map(|own| own.plane)).len(),
            hops,
            reconfigurations: phase.run.as_ref().map_or(0, |own| own.reconfigurations),
            time_ps: phase
                .run
                .as_ref()
                .map(|own| own.time_ps.parts.communication())
                .unwrap_or_default(),
        }
    }
}

fn fabric(network: &Network) -> &'static str {
    match network.topology() {
        Topology::FatTree(_) => "fat-tree",
        Topology::Torus(_) => "torus",
        _ => "OCS",
    }
}

impl<'a> Design<'a> {
    pub(crate) fn suits(format: Format) -> Result<()> {
        ensure!(
            matches!(format, Format::Page | Format::Json | Format::Text),
            "a design is written as .html, .json or .txt"
        );
        Ok(())
    }

    /// `plan` is the report of a timed run on the OCS.
    pub(crate) fn new(network: &str, plan: &'a Report, radix: u32, prices: Option<Prices>) -> Self {
        let phases = plan
            .phases
            .iter()
            .enumerate()
            .map(|(number, own)| PhasePlan::of(plan, number, own))
            .collect();
        let mut design = Self {
            format: FORMAT,
            plan,
            parts: (radix, prices),
            least: on_free_links(&plan.machine, &plan.steps).unwrap_or_default(),
            phases,
            rows: Vec::new(),
            points: Vec::new(),
        };
        design.add(network, plan);
        design
    }

    pub(crate) fn reconfig(&self) -> Picoseconds {
        self.plan.machine.switching().reconfig()
    }

    pub(crate) fn add(&mut self, network: &str, report: &Report) {
        let run = report.simulated().expect("the run was simulated");
        let with_moves = report
            .machine
            .ocs()
            .map(|_| ocs::lower_bound(&report.machine, &Step::traffic(&report.steps)));
        self.rows.push(Row {
            network: network.to_owned(),
            parameters: report.parameters.clone(),
            time_ps: run.time_ps.clone(),
            lower_bound_ps: run
                .lower_bound_ps
                .max(with_moves.unwrap_or_default())
                .max(self.least),
            hardware: Hardware::of(&report.machine, self.parts.0, self.parts.1),
        });
        self.add_point(report);
    }

    pub(crate) fn add_point(&mut self, report: &Report) {
        let network = &report.machine;
        self.points.extend(report.simulated().map(|run| Point {
            fabric: fabric(network),
            ports: network.switching().ports(),
            reconfig_ps: network.ocs().map(|own| own.reconfig),
            time_ps: run.time_ps.total,
        }));
    }

    pub(crate) fn text(&self) -> String {
        let phases = self.phases.iter().take(MOST_PHASES).map(|own| {
            let words = [
                own.location.clone(),
                own.name
                    .as_deref()
                    .unwrap_or("-")
                    .replace(char::is_control, " "),
                own.algorithm.unwrap_or("-").to_owned(),
                own.route.clone(),
            ];
            let counts = [own.connections, own.circuits, own.planes].map(|own| own.to_string());
            [
                &words[..],
                &counts,
                &[
                    format!("{:.2}", own.hops),
                    own.reconfigurations.to_string(),
                    format!("{:.2}", own.time_ps),
                ],
            ]
            .concat()
        });
        let heading = [
            "phase",
            "name",
            "algorithm",
            "route",
            "connections",
            "circuits",
            "planes",
            "hops",
            "reconfigs",
            "time",
        ];
        let mut text = format!(
            "plan for {} on {}\n{}",
            self.plan.title,
            self.rows[0].network,
            table(&heading, 4, phases)
        );
        if let Some(more @ 1..) = self.phases.len().checked_sub(MOST_PHASES) {
            text += &format!("  and {more} more phases, which a .json report lists\n");
        }
        let Row {
            time_ps: Split { parts, total },
            lower_bound_ps,
            ..
        } = &self.rows[0];
        text += &format!(
            "time: {total:.2} (computing {:.2}, transfer {:.2}, reconfiguration {:.2})\nlower bound: {lower_bound_ps:.2}\n\n",
            parts.computing,
            parts.transfer,
            parts.halted()
        );
        let mut heading = vec![
            "network",
            "time",
            "reconfiguration",
            "least time",
            "ports",
            "transceivers",
            "switches",
            "switch ports",
        ];
        heading.extend(self.parts.1.map(|_| "price"));
        let rows = self.rows.iter().map(
            |Row {
                 network,
                 time_ps,
                 lower_bound_ps,
                 hardware: own,
                 ..
             }| {
                let times = [time_ps.total, time_ps.parts.halted(), *lower_bound_ps].map(|own| {
                    if own.0 == 0 {
                        "-".to_owned()
                    } else {
                        format!("{own:.2}")
                    }
                });
                let counts = [own.ports, own.transceivers, own.switches, own.switch_ports]
                    .map(|own| own.to_string());
                let name = network.split(',').take(1).map(str::to_owned);
                name.chain(times)
                    .chain(counts)
                    .chain(own.price.map(|own| format!("{own:.0}")))
                    .collect()
            },
        );
        text + &table(&heading, 1, rows)
    }

    fn page(&self) -> serde_json::Value {
        let (ports, reconfig) = (self.plan.machine.switching().ports(), self.reconfig());
        let same_ports = || self.points.iter().filter(|own| own.ports == ports);
        let delays = Vec::from_iter(same_ports().filter_map(|own| own.reconfig_ps));
        // A packet fabric has no delay, so its line is level.
        let by_delay = same_ports().flat_map(|own| {
            delays
                .iter()
                .filter(|&&delay| own.reconfig_ps.is_none_or(|own| own == delay))
                .map(|delay| (own.fabric, delay.0, own.time_ps))
        });
        let by_ports = self
            .points
            .iter()
            .filter(|own| own.reconfig_ps.is_none_or(|own| own == reconfig));
        let slices = ocs::slices::of_phases(
            self.plan
                .phases
                .iter()
                .filter_map(|own| own.schedule.on_switch()),
        );
        json!({
            "title": self.plan.title,
            "rows": self.rows,
            "phases": self.phases[..self.phases.len().min(MOST_PHASES)],
            "more_phases": self.phases.len().saturating_sub(MOST_PHASES),
            "ranks": self.plan.ranks,
            "planes": ports,
            "slices": slices.len(),
            "topologies": Vec::from_iter(slices.iter().take(MOST_DRAWN).map(|own| drawing::Topology::of(own, self.plan.ranks))),
            "by_delay": Plot::of(by_delay.collect()),
            "by_ports": Plot::of(by_ports.map(|own| (own.fabric, own.ports.into(), own.time_ps)).collect()),
        })
    }

    /// For a format that [`Self::suits`] it.
    pub(crate) fn writer(&self, format: Format) -> Writer<'_> {
        Box::new(move |to| match format {
            Format::Page => page::render("design.html", self.page(), to),
            Format::Json => {
                serde_json::to_writer(&mut *to, self)?;
                writeln!(to)
            }
            _ => write!(to, "{}", self.text()),
        })
    }
}
