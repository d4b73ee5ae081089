//! What every reader makes of its input: computing, collectives and sends, in order, with loops left rolled.

use std::sync::Arc;

use ccopt_network::sim::{Computing, Tickets};
use ccopt_network::{Pattern, Picoseconds, Rank};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    /// The first member of a group is the root of these four.
    Broadcast,
    Reduce,
    Gather,
    Scatter,
}

/// One operation, in some groups at once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Collective {
    pub operation: Operation,
    pub groups: Arc<[Vec<Rank>]>,
    /// Of the whole value: the result of a gather, and one rank's input otherwise.
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Traffic {
    Collective(Collective),
    Sends(Pattern),
}

#[derive(Clone, Debug)]
pub enum Node {
    Compute(Computing),
    /// A site, and the position of what it sends here.
    Send(usize, usize),
    /// As [`ccopt_network::sim::Step::Background`].
    Start(Tickets, Vec<Node>),
    Await(Tickets),
    Repeat(u64, Vec<Node>),
}

pub struct Site {
    pub file: String,
    /// A line, or the number of a trace's node.
    pub line: u64,
    pub name: String,
    /// All that it sends anywhere, sorted. They are of one operation.
    pub traffic: Vec<usize>,
}

#[derive(Default)]
pub struct Training {
    pub ranks: u32,
    pub sites: Vec<Site>,
    pub traffic: IndexSet<Traffic, FxBuildHasher>,
    pub body: Vec<Node>,
    /// What was guessed or left out.
    pub warnings: Vec<String>,
}

impl Training {
    pub(crate) fn add_site(&mut self, file: &str, line: u64, name: &str) -> usize {
        self.sites.push(Site {
            file: file.into(),
            line,
            name: name.into(),
            traffic: Vec::new(),
        });
        self.sites.len() - 1
    }

    pub(crate) fn send(&mut self, site: usize, traffic: Traffic) -> Node {
        let (traffic, own) = (
            self.traffic.insert_full(traffic).0,
            &mut self.sites[site].traffic,
        );
        if let Err(at) = own.binary_search(&traffic) {
            own.insert(at, traffic);
        }
        Node::Send(site, traffic)
    }
}

impl Node {
    /// `None` if the ranks take no time.
    pub(crate) fn compute(ranks: impl Iterator<Item = u32>, seconds: f64) -> Option<Self> {
        let time = picoseconds(seconds);
        (time.0 > 0).then(|| Self::Compute(ranks.map(|own| (Rank(own), time)).collect()))
    }
}

pub(crate) fn picoseconds(seconds: f64) -> Picoseconds {
    Picoseconds((seconds * 1e12).round() as u64)
}

impl Traffic {
    /// The `kind` of its site in a report.
    pub fn kind(&self) -> &'static str {
        let Self::Collective(own) = self else {
            return "p2p";
        };
        match own.operation {
            Operation::AllReduce | Operation::ReduceScatter | Operation::Reduce => "reduce",
            Operation::AllGather => "allgather",
            Operation::AllToAll => "alltoall",
            Operation::Broadcast => "broadcast",
            Operation::Gather => "gather",
            Operation::Scatter => "scatter",
        }
    }
}
