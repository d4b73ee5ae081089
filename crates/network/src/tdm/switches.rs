//! A schedule as each switch sees it, and the circuits that such settings make.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;

use super::{Circuit, Schedule};
use crate::{Network, Node, Slot};

/// One side of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Port {
    /// The node's injection port as an input, and its ejection port as an output.
    Local,
    /// The link from or to this neighbour.
    Link(Node),
}

/// In one slot, the switch of a node joins an input to an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub node: Node,
    pub slot: Slot,
    pub input: Port,
    pub output: Port,
    /// The nodes at which the circuit starts and ends, if they are known.
    pub ends: Option<(Node, Node)>,
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::Link(node) => node.fmt(f),
        }
    }
}

/// The settings of all switches, by node and slot.
pub fn settings(schedule: &Schedule) -> Vec<Setting> {
    let mut all = Vec::new();
    for circuit in &schedule.circuits {
        let path = circuit.path.to_vec();
        let port = |at: usize| path.get(at).map_or(Port::Local, |&node| Port::Link(node));
        all.extend(path.iter().enumerate().map(|(at, &node)| Setting {
            node,
            slot: circuit.slot,
            input: port(at.wrapping_sub(1)),
            output: port(at + 1),
            ends: Some((path[0], path[path.len() - 1])),
        }));
    }
    all.sort_unstable();
    all
}

/// Follows each injected signal through the switches. The result is not checked against the links
/// of the network. Each setting has a line, and an error gives that of the one at fault.
pub fn retrace(
    network: &Network,
    settings: &[(usize, Setting)],
) -> Result<Schedule, (usize, String)> {
    let (mut inputs, mut outputs) = (BTreeMap::new(), BTreeMap::new());
    for &(line, setting) in settings {
        let Setting { node, slot, .. } = setting;
        let sides = [
            (&mut inputs, "input", setting.input),
            (&mut outputs, "output", setting.output),
        ];
        for (used, side, port) in sides {
            match used.entry((node, slot, port)) {
                Entry::Vacant(free) => drop(free.insert((line, setting))),
                Entry::Occupied(taken) => {
                    let twice = format!("node {node} uses the {side} {port} twice in slot {slot}");
                    return Err((line, format!("{twice}; see line {}", taken.get().0)));
                }
            }
        }
    }
    let (rank_at, mut circuits) = (network.ranks_by_node(), Vec::new());
    for &(line, first) in settings.iter().filter(|s| s.1.input == Port::Local) {
        let (slot, mut passed) = (first.slot, vec![(line, first)]);
        inputs.remove(&(first.node, slot, Port::Local));
        let (mut line, mut last) = (line, first);
        while let Port::Link(next) = last.output {
            let from = last.node;
            let cause = || format!("node {next} takes nothing from node {from} in slot {slot}");
            let setting = inputs.remove(&(next, slot, Port::Link(from)));
            (line, last) = setting.ok_or_else(|| (line, cause()))?;
            passed.push((line, last));
        }
        let (src, dst) = (first.node, last.node);
        if src == dst {
            return Err((line, format!("node {src} sends to itself in slot {slot}")));
        }
        let is_wrong = |s: &&(usize, Setting)| s.1.ends.is_some_and(|ends| ends != (src, dst));
        if let Some(&(line, _)) = passed.iter().find(is_wrong) {
            let cause = format!("this circuit runs from node {src} to node {dst}, not as stated");
            return Err((line, cause));
        }
        circuits.push(Circuit {
            src: rank_at(src),
            dst: rank_at(dst),
            slot,
            path: passed.iter().map(|s| s.1.node).collect(),
        });
    }
    match inputs.into_values().min() {
        Some((
            line,
            Setting {
                node, slot, input, ..
            },
        )) => Err((
            line,
            format!("no signal reaches node {node} from node {input} in slot {slot}"),
        )),
        None => Ok(Schedule::new(network, circuits, 0)),
    }
}
