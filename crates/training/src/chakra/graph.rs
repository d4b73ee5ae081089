//! The nodes of all ranks' traces as one graph, in which collectives and messages join the ranks.
//!
//! The k-th collectives of a process group's members are one, and so are the k-th send and receive with the
//! same ends and tag. A process group is the ranks that name it.

use std::collections::BTreeMap;

use ccopt_network::{Picoseconds, Rank, Speed};
use indexmap::{IndexMap, IndexSet};
use prost::Message;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::schema::{self, GlobalMetadata, Value};
use crate::model::picoseconds;
use crate::{Error, Operation};

const MAX_NODES: usize = 1 << 25;

/// By `CollectiveCommType`. A barrier is an all-reduce of nothing.
const OPERATIONS: [Operation; 10] = {
    use Operation::*;
    [
        AllReduce,
        Reduce,
        AllGather,
        Gather,
        Scatter,
        Broadcast,
        AllToAll,
        ReduceScatter,
        ReduceScatter,
        AllReduce,
    ]
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// On the accelerator or, if `true`, on the host. Each does one thing at a time.
    Compute(Picoseconds, bool),
    /// It takes no time.
    Nothing,
    /// It is a member of that operation.
    Joint(usize),
}

pub(super) struct Node {
    pub rank: Rank,
    pub id: u64,
    pub work: Work,
    /// The positions of the nodes that it waits for.
    pub needs: Vec<u32>,
}

/// A collective, or a message: a send, and then a node of the receiver that stands for its arrival.
pub(super) struct Joint {
    pub operation: Option<Operation>,
    pub bytes: u64,
    pub members: Vec<u32>,
    pub name: usize,
}

/// A node, with its bytes and its name.
type End = (u32, u64, usize);

#[derive(Default)]
pub(super) struct Graph {
    pub files: Vec<String>,
    pub nodes: Vec<Node>,
    pub joints: Vec<Joint>,
    pub names: IndexSet<String, FxBuildHasher>,
    pub warnings: Vec<String>,
    ranks_read: u32,
    groups: IndexMap<String, Members, FxBuildHasher>,
    /// By source, destination and tag: the sends and the receives.
    messages: IndexMap<(Rank, Rank, u64), [Vec<End>; 2], FxBuildHasher>,
}

/// For each member of a process group, its collectives in turn.
type Members = BTreeMap<Rank, Vec<(End, Operation)>>;

impl Graph {
    pub fn new(files: Vec<String>) -> Self {
        Self {
            files,
            ..Self::default()
        }
    }

    pub fn error(&self, node: u32, cause: impl std::fmt::Display) -> Error {
        let Node { rank, id, .. } = &self.nodes[node as usize];
        Error::at(
            format_args!("{}, node {id}", self.files[rank.index()]),
            cause,
        )
    }

    /// Adds the trace of the next rank.
    pub fn read(&mut self, bytes: &[u8], speed: Speed) -> Result<(), Error> {
        let (rank, mut rest, mut all) = (Rank(self.ranks_read), bytes, Vec::new());
        self.ranks_read += 1;
        let broken = |left: usize| {
            Error::at(
                format_args!("{}, byte {}", self.files[rank.index()], bytes.len() - left),
                "the trace is truncated here, or is not in Chakra's format",
            )
        };
        GlobalMetadata::decode_length_delimited(&mut rest).map_err(|_| broken(bytes.len()))?;
        while !rest.is_empty() {
            let left = rest.len();
            all.push(schema::Node::decode_length_delimited(&mut rest).map_err(|_| broken(left))?);
        }
        let first = self.nodes.len();
        if first + all.len() > MAX_NODES {
            return Err(Error::at(
                &self.files[rank.index()],
                format!("the traces have more than {MAX_NODES} nodes, which is the limit"),
            ));
        }
        let mut positions = FxHashMap::default();
        for (at, own) in (first as u32..).zip(&all) {
            self.nodes.push(Node {
                rank,
                id: own.id,
                work: Work::Nothing,
                needs: Vec::new(),
            });
            if positions.insert(own.id, at).is_some() {
                return Err(self.error(at, "two nodes have this id"));
            }
        }
        for (at, own) in (first as u32..).zip(&all) {
            let data = own.data_deps.iter().map(|id| positions.get(id).copied().ok_or_else(|| self.error(at, format!("it depends on node {id}, which the trace lacks; the trace may be truncated"))));
            let mut needs = data.collect::<Result<Vec<_>, _>>()?;
            // In a PyTorch trace a control dependence names the caller, which the converter may have dropped.
            needs.extend(
                own.ctrl_deps
                    .iter()
                    .filter(|&&id| id != own.id)
                    .filter_map(|id| positions.get(id)),
            );
            needs.sort_unstable();
            needs.dedup();
            let work = self
                .work(rank, at, own, speed)
                .map_err(|cause| self.error(at, cause))?;
            self.nodes[at as usize] = Node {
                rank,
                id: own.id,
                work,
                needs,
            };
        }
        Ok(())
    }

    fn work(
        &mut self,
        rank: Rank,
        at: u32,
        own: &schema::Node,
        speed: Speed,
    ) -> Result<Work, String> {
        let is_host = own.number("is_cpu_op").is_some_and(|own| own > 0);
        let number = |name| {
            own.number(name)
                .ok_or_else(|| format!("it has no `{name}` of at least 0"))
        };
        if is_host || own.kind == schema::COMPUTE {
            let counted = own
                .number("num_ops")
                .filter(|&own| own > 0 && speed.is_given());
            let counted = counted.map(|flops| {
                picoseconds(
                    speed.seconds(flops as f64, own.number("tensor_size").unwrap_or(0) as f64),
                )
            });
            let time = counted.unwrap_or(Picoseconds(1_000_000) * own.duration_micros);
            return Ok(if time.0 == 0 || own.kind == schema::METADATA {
                Work::Nothing
            } else {
                Work::Compute(time, is_host)
            });
        }
        match own.kind {
            schema::SEND | schema::RECEIVE => {
                let (side, ranks) = (
                    usize::from(own.kind == schema::RECEIVE),
                    self.files.len() as u64,
                );
                let peer = number(["comm_dst", "comm_src"][side])?;
                (peer < ranks).then_some(()).ok_or_else(|| {
                    format!(
                        "it names rank {peer}, but there are traces for ranks 0 to {}",
                        ranks - 1
                    )
                })?;
                let ends = [rank, Rank(peer as u32)];
                let end = (
                    at,
                    number("comm_size")?,
                    self.names.insert_full(own.name.clone()).0,
                );
                self.messages
                    .entry((
                        ends[side],
                        ends[1 - side],
                        own.number("comm_tag").unwrap_or(0),
                    ))
                    .or_default()[side]
                    .push(end);
            }
            schema::COLLECTIVE => {
                let kind = number("comm_type")?;
                let operation = *OPERATIONS
                    .get(kind as usize)
                    .ok_or_else(|| format!("unknown collective {kind}; Chakra's are 0 to 9"))?;
                let group = match (
                    own.get("pg_name"),
                    own.number("comm_group"),
                    own.get("involved_dim"),
                ) {
                    (Some(Value::Text(name)), ..) => name.clone(),
                    (_, Some(number), _) => number.to_string(),
                    (.., Some(Value::Bools(all))) if all.values.contains(&false) => {
                        return Err("its `involved_dim` needs ASTRA-sim's topology; name its group with `pg_name`".into());
                    }
                    _ => String::new(),
                };
                let end = (
                    at,
                    if kind == 9 { 0 } else { number("comm_size")? },
                    self.names.insert_full(own.name.clone()).0,
                );
                self.groups
                    .entry(group)
                    .or_default()
                    .entry(rank)
                    .or_default()
                    .push((end, operation));
            }
            0..=3 => {}
            other => return Err(format!("unknown type of node {other}; Chakra's are 0 to 7")),
        }
        Ok(Work::Nothing)
    }

    /// Holds the process groups to those that `file` lists.
    pub fn check_groups(
        &self,
        file: &str,
        listed: &BTreeMap<String, Vec<u32>>,
    ) -> Result<(), Error> {
        for (name, ranks) in listed {
            let members = self.groups.get(name);
            let wrong = |rank, cause: &str| {
                Err(Error::at(
                    file,
                    format!("group {name:?} names rank {rank}, which {cause}"),
                ))
            };
            for &rank in ranks {
                if rank as usize >= self.files.len() {
                    return wrong(rank, "has no trace");
                } else if members.is_some_and(|own| !own.contains_key(&Rank(rank))) {
                    return wrong(
                        rank,
                        "joins none of its collectives; its trace may be truncated",
                    );
                }
            }
        }
        Ok(())
    }

    /// Warns of the first operation whose members differ in its size.
    fn compare(&mut self, ends: &[End]) {
        if let Some(other) = ends
            .iter()
            .find(|own| own.1 != ends[0].1)
            .filter(|_| self.warnings.is_empty())
        {
            let (rank, bytes) = (self.nodes[ends[0].0 as usize].rank, ends[0].1);
            self.warnings.push(self.error(other.0, format!("it has {} bytes, but its match on rank {rank} has {bytes}; they may not belong together", other.1)).to_string());
        }
    }

    fn join(&mut self, joint: Joint) {
        joint
            .members
            .iter()
            .for_each(|&own| self.nodes[own as usize].work = Work::Joint(self.joints.len()));
        self.joints.push(joint);
    }

    /// Finds the members of every collective and message.
    pub fn pair(&mut self) -> Result<(), Error> {
        for (name, mut members) in std::mem::take(&mut self.groups) {
            // Without a name, it is the group of all.
            (0..self.files.len() as u32)
                .filter(|_| name.is_empty())
                .for_each(|own| _ = members.entry(Rank(own)).or_default());
            let Some(longest) = members.values().max_by_key(|own| own.len()) else {
                continue;
            };
            for (turn, &((first, _, name), operation)) in longest.iter().enumerate() {
                let ends = members.iter().map(|(rank, own)| match own.get(turn) {
                    Some(&(end, other)) if other == operation => Ok(end),
                    Some((end, other)) => Err(self.error(
                        end.0,
                        format!(
                            "it is {other:?}, but rank {} has {operation:?} in its place",
                            self.nodes[first as usize].rank
                        ),
                    )),
                    None => Err(self.error(
                        first,
                        format!(
                            "rank {rank} never joins this collective; {} may be truncated",
                            self.files[rank.index()]
                        ),
                    )),
                });
                let ends = ends.collect::<Result<Vec<_>, _>>()?;
                if operation != Operation::AllToAll {
                    self.compare(&ends);
                }
                // The size of a gather is that of one rank's input.
                let inputs = if matches!(operation, Operation::AllGather | Operation::Gather) {
                    ends.len() as u64
                } else {
                    1
                };
                let bytes = ends
                    .iter()
                    .map(|own| own.1)
                    .max()
                    .unwrap_or(0)
                    .saturating_mul(inputs);
                self.join(Joint {
                    operation: Some(operation),
                    bytes,
                    members: ends.iter().map(|own| own.0).collect(),
                    name,
                });
            }
        }
        for ((src, dst, _), [sends, receives]) in std::mem::take(&mut self.messages) {
            for (own, other, peer, cause) in [
                (&sends, &receives, dst, "receives"),
                (&receives, &sends, src, "sends"),
            ] {
                if let Some(end) = own.get(other.len()) {
                    return Err(self.error(
                        end.0,
                        format!(
                            "rank {peer} never {cause} this message; {} may be truncated",
                            self.files[peer.index()]
                        ),
                    ));
                }
            }
            for ((send, bytes, name), (receive, room, _)) in sends.into_iter().zip(receives) {
                self.compare(&[(send, bytes, name), (receive, room.min(bytes), name)]);
                let arrival = self.nodes.len() as u32;
                self.nodes.push(Node {
                    rank: dst,
                    id: self.nodes[receive as usize].id,
                    work: Work::Nothing,
                    needs: Vec::new(),
                });
                self.nodes[receive as usize].needs.push(arrival);
                self.join(Joint {
                    operation: None,
                    bytes,
                    members: vec![send, arrival],
                    name,
                });
            }
        }
        Ok(())
    }
}
