//! The keys of each kind of switching, with their defaults and allowed values.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::units::{parse_bytes, parse_speed};
use crate::{Node, Picoseconds, Rate};

const DEFAULT_RATE: Rate = Rate(100_000_000_000);
const DEFAULT_PACKET: u64 = 64;
const MAX_PORTS: u32 = 128;
/// The keys of every network.
const COMMON_KEYS: &str = "latency, flops and memory";

/// How fast a node computes. With neither figure, computing takes no time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Speed {
    /// Floating-point operations a second.
    pub flops: Option<u64>,
    /// Bytes a second to and from memory.
    pub memory: Option<u64>,
}

impl Speed {
    pub fn is_given(self) -> bool {
        self != Self::default()
    }

    /// The seconds of some work. Arithmetic and memory overlap, so the slower of them counts.
    pub fn seconds(self, operations: f64, bytes: f64) -> f64 {
        let at = |amount: f64, speed: Option<u64>| speed.map_or(0.0, |speed| amount / speed as f64);
        at(operations, self.flops).max(at(bytes, self.memory))
    }

    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let (own, units, example) = match key {
            "flops" => (
                &mut self.flops,
                ["flop/s", "flops", "flop", "f"],
                "operations a second, as in 50G",
            ),
            _ => (
                &mut self.memory,
                ["bytes/s", "B/s", "Bps", "B"],
                "bytes a second, as in 20G or 20GB/s",
            ),
        };
        *own = Some(parse_speed(value, &units).ok_or_else(|| format!("expected {example}"))?);
        Ok(())
    }
}

fn one() -> u32 {
    1
}

fn ports(value: &str) -> Result<u32, String> {
    (value.parse().ok())
        .filter(|ports| (1..=MAX_PORTS).contains(ports))
        .ok_or_else(|| format!("expected a whole number from 1 to {MAX_PORTS}"))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Switching {
    Tdm(TdmParameters),
    Ocs(OcsParameters),
    Packet(PacketParameters),
}

/// The paths that a circuit may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Routing {
    /// Any shortest path over the links that work.
    Shortest,
    /// A shortest path that finishes each dimension before it starts the next.
    Xy,
}

impl Routing {
    fn named(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "shortest" => Ok(Self::Shortest),
            "xy" => Ok(Self::Xy),
            _ => Err("expected shortest or xy".into()),
        }
    }

    fn parameter(self) -> Parameter {
        Parameter::Word(["shortest", "xy"][self as usize].into())
    }
}

/// A network without circuits, whose flows share its links fairly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PacketParameters {
    pub ports: u32,
    pub routing: Routing,
    pub rate: Rate,
}

impl Default for PacketParameters {
    fn default() -> Self {
        Self {
            ports: 1,
            routing: Routing::Shortest,
            rate: DEFAULT_RATE,
        }
    }
}

impl PacketParameters {
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "ports" => self.ports = ports(value)?,
            "routing" => self.routing = Routing::named(value)?,
            "rate" => self.rate = value.parse()?,
            _ => {
                return Err(format!(
                    "unknown key; a packet network has ports, routing, rate, failed, placement, domain, domain_rate, {COMMON_KEYS}, \
                     and a fat-tree also leaf and oversubscription"
                ));
            }
        }
        Ok(())
    }

    fn parameters(&self) -> Vec<(&'static str, Parameter)> {
        vec![
            ("switching", Parameter::Word("packet".into())),
            ("ports", Parameter::Number(self.ports.into())),
            ("routing", self.routing.parameter()),
            ("rate_bps", Parameter::Number(self.rate.0)),
        ]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TdmParameters {
    /// The circuits on which a node may send in one slot, and those on which it may receive.
    #[serde(default = "one")]
    pub ports: u32,
    /// The most slots that a frame may have.
    pub degree: u32,
    /// The bytes that one slot carries.
    pub packet: u64,
    pub routing: Routing,
    pub rate: Rate,
    /// Idle time in each slot.
    pub guard: Picoseconds,
    /// The time to load a configuration, after the barrier.
    pub reconfig: Picoseconds,
}

impl Default for TdmParameters {
    fn default() -> Self {
        Self {
            ports: 1,
            degree: 10,
            packet: DEFAULT_PACKET,
            routing: Routing::Shortest,
            rate: DEFAULT_RATE,
            guard: Picoseconds(0),
            reconfig: Picoseconds(0),
        }
    }
}

impl TdmParameters {
    /// The length of one slot.
    pub fn slot_time(&self) -> Picoseconds {
        self.rate.time(self.packet) + self.guard
    }

    /// The packets in a message. An empty message still takes one.
    pub fn packets(&self, bytes: u64) -> u64 {
        bytes.div_ceil(self.packet).max(1)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "degree" => self.degree = positive(value)?,
            "packet" => {
                self.packet = parse_bytes(value)
                    .filter(|&bytes| bytes > 0)
                    .ok_or("expected a positive number of bytes, as in 64 or 4KiB")?;
            }
            "ports" => self.ports = ports(value)?,
            "routing" => self.routing = Routing::named(value)?,
            "rate" => self.rate = value.parse()?,
            "guard" => self.guard = value.parse()?,
            "reconfig" => self.reconfig = value.parse()?,
            _ => {
                return Err(format!(
                    "unknown key; a TDM network has degree, packet, routing, rate, guard, reconfig, \
                     ports, switching, failed, placement, {COMMON_KEYS}"
                ));
            }
        }
        Ok(())
    }

    fn parameters(&self) -> Vec<(&'static str, Parameter)> {
        vec![
            ("degree", Parameter::Number(self.degree.into())),
            ("packet_bytes", Parameter::Number(self.packet)),
            ("ports", Parameter::Number(self.ports.into())),
            ("routing", self.routing.parameter()),
            ("rate_bps", Parameter::Number(self.rate.0)),
            ("guard_ps", Parameter::Number(self.guard.0)),
            ("reconfig_ps", Parameter::Number(self.reconfig.0)),
            ("slot_ps", Parameter::Number(self.slot_time().0)),
        ]
    }
}

/// What halts while an OCS moves a circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    /// The two ports of the new circuit.
    Ports,
    /// Every port of every plane.
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OcsParameters {
    /// Crossbars side by side.
    pub planes: u32,
    /// The rate of one port on one plane.
    pub rate: Rate,
    /// The time to move a circuit.
    pub reconfig: Picoseconds,
    pub stop: Stop,
    /// The rate of a port of the packet network beside the switch, if there is one.
    #[serde(default)]
    pub packet_rate: Option<Rate>,
    /// Whether a node may pass on what it receives.
    #[serde(default)]
    pub forward: bool,
    /// Whether a circuit carries light both ways, and takes both sides of both its ports.
    #[serde(default)]
    pub duplex: bool,
    /// The most circuits between two ranks at once, if there is a limit.
    #[serde(default)]
    pub parallel: Option<u32>,
    /// A plane is so many pods of consecutive ranks, and a pod so many switches that take its ranks in turn.
    #[serde(default = "one")]
    pub pods: u32,
    #[serde(default = "one")]
    pub rails: u32,
}

impl Default for OcsParameters {
    fn default() -> Self {
        Self {
            planes: 1,
            rate: DEFAULT_RATE,
            reconfig: Picoseconds(10_000_000),
            stop: Stop::Ports,
            packet_rate: None,
            forward: false,
            duplex: false,
            parallel: None,
            pods: 1,
            rails: 1,
        }
    }
}

impl OcsParameters {
    /// An OCS has no slots. Latency and barriers count in the time of a default TDM packet.
    pub fn slot_time(&self) -> Picoseconds {
        self.rate.time(DEFAULT_PACKET)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "planes" => self.planes = ports(value)?,
            "forward" => self.forward = truth(value)?,
            "duplex" => self.duplex = truth(value)?,
            "parallel" => self.parallel = Some(ports(value)?),
            "pods" => self.pods = super::spec::size(value)?,
            "rails" => self.rails = super::spec::size(value)?,
            "packet_rate" => self.packet_rate = Some(value.parse()?),
            "rate" => self.rate = value.parse()?,
            "reconfig" => self.reconfig = value.parse()?,
            "stop" => {
                self.stop = match value.to_ascii_lowercase().as_str() {
                    "ports" => Stop::Ports,
                    "all" => Stop::All,
                    _ => return Err("expected ports or all".into()),
                }
            }
            _ => {
                return Err(format!(
                    "unknown key; an OCS has planes, rate, reconfig, stop, packet_rate, preset, forward, duplex, \
                     parallel, rails, pods, domain, domain_rate, {COMMON_KEYS}"
                ));
            }
        }
        Ok(())
    }

    fn parameters(&self) -> Vec<(&'static str, Parameter)> {
        let stop = match self.stop {
            Stop::Ports => "ports",
            Stop::All => "all",
        };
        let packet_rate = self.packet_rate.map_or(0, |rate| rate.0);
        let mut all = vec![
            ("planes", Parameter::Number(self.planes.into())),
            ("rate_bps", Parameter::Number(self.rate.0)),
            ("reconfig_ps", Parameter::Number(self.reconfig.0)),
            ("stop", Parameter::Word(stop.into())),
            ("packet_rate_bps", Parameter::Number(packet_rate)),
        ];
        let switches = [("forward", self.forward), ("duplex", self.duplex)]
            .into_iter()
            .filter(|own| own.1);
        all.extend(switches.map(|(key, _)| (key, Parameter::Word("true".into()))));
        let counts = [("pods", self.pods), ("rails", self.rails)]
            .into_iter()
            .filter(|own| own.1 > 1);
        let counts = counts.chain(self.parallel.map(|own| ("parallel", own)));
        all.extend(counts.map(|(key, count)| (key, Parameter::Number(count.into()))));
        all
    }
}

impl Switching {
    /// The unit in which reports count slots. Only TDM really has any.
    pub fn slot_time(&self) -> Picoseconds {
        match self {
            Self::Tdm(tdm) => tdm.slot_time(),
            _ => self.rate().time(DEFAULT_PACKET),
        }
    }

    /// The bytes that `slot_time` carries.
    pub fn packet(&self) -> u64 {
        match self {
            Self::Tdm(tdm) => tdm.packet,
            _ => DEFAULT_PACKET,
        }
    }

    /// The rate of one link.
    pub fn rate(&self) -> Rate {
        match self {
            Self::Tdm(tdm) => tdm.rate,
            Self::Ocs(ocs) => ocs.rate,
            Self::Packet(packet) => packet.rate,
        }
    }

    /// The ports of a node. On an OCS it has one on each plane.
    pub fn ports(&self) -> u32 {
        match self {
            Self::Tdm(tdm) => tdm.ports,
            Self::Ocs(ocs) => ocs.planes,
            Self::Packet(packet) => packet.ports,
        }
    }

    pub fn routing(&self) -> Routing {
        match self {
            Self::Tdm(tdm) => tdm.routing,
            Self::Ocs(_) => Routing::Shortest,
            Self::Packet(packet) => packet.routing,
        }
    }

    pub fn reconfig(&self) -> Picoseconds {
        match self {
            Self::Tdm(tdm) => tdm.reconfig,
            Self::Ocs(ocs) => ocs.reconfig,
            Self::Packet(_) => Picoseconds(0),
        }
    }

    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match self {
            Self::Tdm(tdm) => tdm.set(key, value),
            Self::Ocs(ocs) => ocs.set(key, value),
            Self::Packet(packet) => packet.set(key, value),
        }
    }

    pub(super) fn parameters(&self) -> Vec<(&'static str, Parameter)> {
        match self {
            Self::Tdm(tdm) => tdm.parameters(),
            Self::Ocs(ocs) => ocs.parameters(),
            Self::Packet(packet) => packet.parameters(),
        }
    }
}

fn truth(value: &str) -> Result<bool, String> {
    value
        .to_ascii_lowercase()
        .parse()
        .map_err(|_| "expected true or false".into())
}

fn positive(value: &str) -> Result<u32, String> {
    let number = value.parse().ok().filter(|&number| number > 0);
    number.ok_or_else(|| format!("expected a whole number from 1 to {}", u32::MAX))
}

/// The value of one parameter in a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Parameter {
    Number(u64),
    Word(String),
    /// One-way links.
    Links(Vec<(Node, Node)>),
    Nodes(Vec<Node>),
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => word.fmt(f),
            Self::Links(links) => {
                let links: Vec<_> = links.iter().map(|(a, b)| format!("{a}>{b}")).collect();
                links.join(" ").fmt(f)
            }
            Self::Nodes(nodes) => {
                let nodes: Vec<_> = nodes.iter().map(Node::to_string).collect();
                nodes.join("+").fmt(f)
            }
        }
    }
}
