//! Compiled XLA HLO. Every device runs the instructions in the order of the text.

mod groups;
mod text;
mod work;

use std::sync::Arc;

use ccopt_network::sim::Tickets;
use ccopt_network::{Rank, Speed};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::{Collective, Error, MAX_RANKS, Node, Operation, Traffic, Training};
use groups::Devices;
use text::{Computation, Fault, Instruction, Module, attribute, inside};

const MAX_DEPTH: usize = 64;
/// The most instructions, counting a computation once for each call.
const MAX_INSTRUCTIONS: u64 = 1 << 24;

const COLLECTIVES: [(&str, Operation); 6] = [
    ("all-reduce", Operation::AllReduce),
    ("all-gather", Operation::AllGather),
    ("reduce-scatter", Operation::ReduceScatter),
    ("all-to-all", Operation::AllToAll),
    ("ragged-all-to-all", Operation::AllToAll),
    ("collective-broadcast", Operation::Broadcast),
];

struct Reader<'a> {
    module: &'a Module<'a>,
    file: &'a str,
    devices: Devices,
    speed: Speed,
    training: Training,
    /// By line, since a computation may be called twice.
    sent: FxHashMap<u64, Node>,
    groups: IndexSet<Arc<[Vec<Rank>]>>,
    /// For each number of a ticket, all ranks with it, and whether something is under way with it.
    tickets: Vec<(Tickets, bool)>,
    spells: FxHashMap<u64, Option<Node>>,
    instructions: u64,
}

/// Some nodes, and the seconds of computing that follow them.
#[derive(Default)]
struct Stretch {
    nodes: Vec<Node>,
    seconds: f64,
}

pub(crate) fn parse(file: &str, text: &str, speed: Speed) -> Result<Training, Error> {
    read(file, text, speed).map_err(|(line, cause)| Error::at(format_args!("{file}:{line}"), cause))
}

fn read(file: &str, text: &str, speed: Speed) -> Result<Training, Fault> {
    let module = &Module::parse(text)?;
    let count = |key| {
        attribute(module.header, key)
            .map_or(Some(1), |own| own.parse::<u32>().ok())
            .map_or(0, u64::from)
    };
    let devices = Devices {
        replicas: count("replica_count"),
        partitions: count("num_partitions"),
    };
    let ranks = devices.replicas * devices.partitions;
    if !(1..=MAX_RANKS.into()).contains(&ranks) {
        return Err((
            1,
            format!("replica_count times num_partitions must be from 1 to {MAX_RANKS}"),
        ));
    }
    let mut reader = Reader {
        module,
        file,
        devices,
        speed,
        training: Training {
            ranks: ranks as u32,
            ..Training::default()
        },
        sent: FxHashMap::default(),
        groups: IndexSet::new(),
        tickets: Vec::new(),
        spells: FxHashMap::default(),
        instructions: 0,
    };
    let body = reader.body(&module.computations[module.entry], 0)?;
    if reader.sent.is_empty()
        && text.contains("sharding={devices=")
        && attribute(module.header, "is_scheduled").is_none()
    {
        return Err((1, "it has shardings and no collectives; the partitioner adds those, so print the module after compile()".into()));
    }
    Ok(Training {
        body,
        ..reader.training
    })
}

fn admit_depth(caller: &Instruction, depth: usize) -> Result<(), Fault> {
    let cause = || {
        (
            caller.line,
            format!("calls nest more than {MAX_DEPTH} deep here, or form a cycle"),
        )
    };
    (depth < MAX_DEPTH).then_some(()).ok_or_else(cause)
}

impl Reader<'_> {
    fn warn(&mut self, line: u64, cause: &str) {
        let warning = format!("{}:{line}: {cause}", self.file);
        if !self.training.warnings.contains(&warning) {
            self.training.warnings.push(warning);
        }
    }

    fn push(&mut self, stretch: &mut Stretch, node: Option<Node>) {
        let seconds = std::mem::take(&mut stretch.seconds);
        let spell = self
            .spells
            .entry(seconds.to_bits())
            .or_insert_with(|| Node::compute(0..self.training.ranks, seconds));
        stretch.nodes.extend(spell.clone().into_iter().chain(node));
    }

    fn body(&mut self, computation: &Computation, depth: usize) -> Result<Vec<Node>, Fault> {
        let mut stretch = Stretch::default();
        self.computation(computation, depth, &mut stretch)?;
        self.push(&mut stretch, None);
        Ok(stretch.nodes)
    }

    fn call(
        &mut self,
        caller: &Instruction,
        name: Option<&str>,
        depth: usize,
    ) -> Result<Vec<Node>, Fault> {
        admit_depth(caller, depth)?;
        self.body(self.module.called(caller, name)?.1, depth + 1)
    }

    fn computation(
        &mut self,
        within: &Computation,
        depth: usize,
        stretch: &mut Stretch,
    ) -> Result<(), Fault> {
        // The tickets of what is under way, by the name of the instruction that stands for it.
        let mut open = FxHashMap::<&str, usize>::default();
        for own in &within.instructions {
            self.instructions += 1;
            if self.instructions > MAX_INSTRUCTIONS {
                return Err((
                    own.line,
                    format!(
                        "with its calls expanded, the module has more than {MAX_INSTRUCTIONS} instructions, which is the limit"
                    ),
                ));
            }
            (0..own.operands.len()).try_for_each(|at| within.operand(own, at).map(drop))?;
            let first = own.operands.first().copied().unwrap_or_default();
            let node = match own.opcode {
                "while" => Some(self.repeat(own, depth)?),
                "call" => Some(Node::Repeat(1, self.call(own, own.get("to_apply"), depth)?)),
                "conditional" => Some(self.heaviest_branch(own, depth)?),
                opcode if opcode.ends_with("-update") && open.contains_key(first) => {
                    let ticket = open.remove(first);
                    open.extend(ticket.map(|ticket| (own.name, ticket)));
                    None
                }
                opcode if opcode.ends_with("-done") => {
                    open.remove(first).map(|ticket| self.finish(ticket))
                }
                opcode => match opcode
                    .strip_suffix("-start")
                    .or((opcode == "send").then_some(opcode))
                {
                    Some(operation) => {
                        let body = match operation {
                            "async" => self.call(own, own.get("calls"), depth)?,
                            _ => Vec::from_iter(self.collective(within, own, operation)?),
                        };
                        let ticket = self.start();
                        open.insert(own.name, ticket);
                        Some(Node::Start(self.tickets[ticket].0.clone(), body))
                    }
                    None => self.collective(within, own, opcode)?,
                },
            };
            match node {
                Some(node) => self.push(stretch, Some(node)),
                None if own.opcode.ends_with("-done")
                    || own.opcode.ends_with("-update")
                    || own.opcode == "recv" => {}
                None if self.speed.is_given() => {
                    stretch.seconds += self
                        .speed
                        .seconds(self.module.flops(within, own, depth)?, within.traffic(own)?)
                }
                None => {}
            }
        }
        // What a later iteration of a loop finishes is taken to end with this one.
        let mut left = Vec::from_iter(open.into_values());
        left.sort_unstable();
        for ticket in left {
            let node = self.finish(ticket);
            self.push(stretch, Some(node));
        }
        Ok(())
    }

    fn start(&mut self) -> usize {
        let ticket = self
            .tickets
            .iter()
            .position(|own| !own.1)
            .unwrap_or(self.tickets.len());
        if ticket == self.tickets.len() {
            self.tickets.push((
                (0..self.training.ranks)
                    .map(|own| (Rank(own), ticket as u32))
                    .collect(),
                true,
            ));
        }
        self.tickets[ticket].1 = true;
        ticket
    }

    fn finish(&mut self, ticket: usize) -> Node {
        self.tickets[ticket].1 = false;
        Node::Await(self.tickets[ticket].0.clone())
    }

    fn repeat(&mut self, own: &Instruction, depth: usize) -> Result<Node, Fault> {
        let body = [
            self.call(own, own.get("condition"), depth)?,
            self.call(own, own.get("body"), depth)?,
        ]
        .concat();
        // JSON leaves out a count of 0.
        let trips = own
            .configured("known_trip_count")
            .map(|own| own.first().copied().unwrap_or(0));
        if trips.is_none() && !body.is_empty() {
            self.warn(
                own.line,
                "the loop has no known_trip_count, and is taken to run once",
            );
        }
        Ok(Node::Repeat(trips.unwrap_or(1), body))
    }

    fn heaviest_branch(&mut self, own: &Instruction, depth: usize) -> Result<Node, Fault> {
        fn weight(nodes: &[Node]) -> (f64, f64) {
            let of = |node: &Node| match node {
                Node::Send(..) => (1.0, 0.0),
                Node::Compute(spells) => (0.0, spells[0].1.0 as f64),
                Node::Start(_, body) => weight(body),
                Node::Repeat(times, body) => <[f64; 2]>::from(weight(body))
                    .map(|own| own * *times as f64)
                    .into(),
                Node::Await(_) => (0.0, 0.0),
            };
            nodes
                .iter()
                .map(of)
                .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
        }
        let names = own.get("branch_computations").map_or_else(
            || vec![own.get("true_computation"), own.get("false_computation")],
            |all| work::names(all).into_iter().map(Some).collect(),
        );
        let branches = names
            .into_iter()
            .map(|name| self.call(own, name, depth))
            .collect::<Result<Vec<_>, _>>()?;
        let heaviest = branches
            .into_iter()
            .reduce(|a, b| if weight(&b) > weight(&a) { b } else { a })
            .unwrap_or_default();
        if weight(&heaviest).0 > 0.0 {
            self.warn(
                own.line,
                "the conditional is taken to run its branch with the most collectives",
            );
        }
        Ok(Node::Repeat(1, heaviest))
    }

    /// `None` if the instruction does not communicate.
    fn collective(
        &mut self,
        within: &Computation,
        own: &Instruction,
        operation: &str,
    ) -> Result<Option<Node>, Fault> {
        if let Some(known) = self.sent.get(&own.line) {
            return Ok(Some(known.clone()));
        }
        let placed = |cause: String| (own.line, cause);
        let sends = |pairs: Option<&str>, bytes: f64| -> Result<Traffic, Fault> {
            let pairs = self
                .devices
                .pairs(own, pairs.unwrap_or_default().trim_matches('"'))
                .map_err(placed)?;
            Ok(Traffic::Sends(
                pairs
                    .iter()
                    .map(|own| (own[0], own[1], bytes as u64))
                    .collect(),
            ))
        };
        let traffic = match (operation, COLLECTIVES.iter().find(|own| own.0 == operation)) {
            (_, Some(&(name, operation))) => {
                let groups = self.devices.groups(own, name).map_err(placed)?;
                let members = groups.iter().map(Vec::len).max().unwrap_or(1) as f64;
                let bytes = match name {
                    "all-gather" => within.operand_bytes(own)? * members,
                    "ragged-all-to-all" => {
                        self.warn(own.line, "its sizes depend on data, and are taken to be equal and to fill its input");
                        within.operand(own, 0)?.bytes()?
                    }
                    _ => within.operand_bytes(own)?,
                };
                let groups = self.groups.insert_full(groups.into()).0;
                Traffic::Collective(Collective {
                    operation,
                    groups: self.groups[groups].clone(),
                    bytes: bytes as u64,
                })
            }
            ("collective-permute", _) => {
                sends(own.get("source_target_pairs"), within.operand_bytes(own)?)?
            }
            ("send", _) if own.get("is_host_transfer") != Some("true") => {
                let frontend = own
                    .get("frontend_attributes")
                    .and_then(|own| inside(own, '{', '}'));
                sends(
                    frontend.and_then(|own| attribute(own, "_xla_send_recv_source_target_pairs")),
                    within.operand(own, 0)?.bytes()?,
                )?
            }
            _ if ["replica_groups", "source_target_pairs"]
                .iter()
                .any(|key| own.get(key).is_some())
                || operation.starts_with("all-")
                || operation.starts_with("collective-") =>
            {
                let known = COLLECTIVES.map(|own| own.0).join(", ");
                return Err(placed(format!(
                    "unknown collective `{operation}`; ccopt reads {known}, collective-permute and send"
                )));
            }
            _ => return Ok(None),
        };
        let site = self.training.add_site(self.file, own.line, own.name);
        Ok(Some(
            self.sent
                .entry(own.line)
                .or_insert(self.training.send(site, traffic))
                .clone(),
        ))
    }
}
