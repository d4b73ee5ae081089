//! The messages that a collective is taken to send, in prediction and in replay alike.

use ccopt_network::Rank;
use ccopt_network::collective::Algorithm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    Barrier,
    Broadcast,
    Reduce,
    AllReduce,
    Scan,
    ReduceScatter,
    Gather,
    Scatter,
    AllGather,
    AllToAll,
    /// With the neighbours in a Cartesian communicator.
    Neighbours,
}

/// Past so many members, an all-to-all or an all-gather of at most so many bytes a pair goes in doubling steps, as in Bruck,
/// Ho, Kipnis, Upfal and Weathersby, "Efficient Algorithms for All-to-All Communications in Multiport Message-Passing Systems".
const MOST_DIRECT_MEMBERS: u32 = 256;
const MOST_SHORT_BYTES: u64 = 256;

/// A member's part in one step: it sends to some members, and then waits for some.
pub(crate) struct Step {
    /// How many members' values each message holds.
    pub blocks: u64,
    pub sends: Vec<u32>,
    pub receives: Vec<u32>,
}

impl Collective {
    /// As Shao, Jones and Melhem write it. The varying form takes a count for each rank.
    pub(crate) fn symbol(self, varies: bool) -> &'static str {
        let symbols = match self {
            Self::Barrier => ["BR"; 2],
            Self::Broadcast => ["BC"; 2],
            Self::Reduce => ["RD"; 2],
            Self::AllReduce => ["AR"; 2],
            Self::Scan => ["SN"; 2],
            Self::ReduceScatter => ["RS"; 2],
            Self::Gather => ["GA", "GV"],
            Self::Scatter => ["SC", "SV"],
            Self::AllGather => ["AG", "AGV"],
            Self::AllToAll => ["AA", "AV"],
            Self::Neighbours => ["NB"; 2],
        };
        symbols[usize::from(varies)]
    }

    /// The `kind` of its sites.
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Barrier => "barrier",
            Self::Broadcast => "broadcast",
            Self::Reduce | Self::AllReduce | Self::Scan | Self::ReduceScatter => "reduce",
            Self::Gather | Self::AllGather => "gather",
            Self::Scatter => "scatter",
            Self::AllToAll => "alltoall",
            Self::Neighbours => "shift",
        }
    }

    /// Whether it goes by recursive doubling. The others send straight to each destination.
    pub fn doubles(self) -> bool {
        matches!(
            self,
            Self::Barrier | Self::Broadcast | Self::Reduce | Self::AllReduce | Self::Scan
        )
    }

    /// Whether it combines the values of several members in each message. `bytes` is for each pair, if all have the same.
    pub(crate) fn combines(self, size: u32, bytes: Option<u64>) -> bool {
        matches!(self, Self::AllGather | Self::AllToAll)
            && size > MOST_DIRECT_MEMBERS
            && bytes.is_some_and(|own| own <= MOST_SHORT_BYTES)
    }

    /// The part of member `me` of `size`. Neighbours are not known here.
    pub(crate) fn steps(self, size: u32, (root, me): (u32, u32), bytes: Option<u64>) -> Vec<Step> {
        if self.combines(size, bytes) {
            let step = |distance: u32| Step {
                blocks: match self {
                    Self::AllGather => distance.min(size - distance).into(),
                    _ => (size / (2 * distance) * distance
                        + (size % (2 * distance)).saturating_sub(distance))
                    .into(),
                },
                sends: vec![(me + distance) % size],
                receives: vec![(me + size - distance) % size],
            };
            return (0..size.next_power_of_two().ilog2())
                .map(|bit| step(1 << bit))
                .collect();
        }
        let doubled = |step: ccopt_network::collective::Step| Step {
            blocks: 1,
            sends: step.sends.iter().map(|rank| rank.0).collect(),
            receives: step.receives(Rank(me)).map(|rank| rank.0).collect(),
        };
        let spread = || match self.doubles() {
            true => Vec::from_iter(
                (Algorithm::Butterfly
                    .broadcast_steps(size, Rank(root), Rank(me))
                    .into_iter())
                .map(doubled),
            ),
            false if me == root => vec![Step {
                blocks: 1,
                sends: (0..size).filter(|&other| other != me).collect(),
                receives: Vec::new(),
            }],
            false => vec![Step {
                blocks: 1,
                sends: Vec::new(),
                receives: vec![root],
            }],
        };
        let reversed = |step: Step| Step {
            sends: step.receives,
            receives: step.sends,
            blocks: 1,
        };
        match self {
            Self::Broadcast | Self::Scatter => spread(),
            Self::Reduce | Self::Gather => spread().into_iter().rev().map(reversed).collect(),
            Self::Barrier | Self::AllReduce | Self::Scan => {
                let steps = Algorithm::Butterfly.all_reduce_steps(size, Rank(me));
                steps.into_iter().map(doubled).collect()
            }
            Self::ReduceScatter | Self::AllGather | Self::AllToAll => {
                let others: Vec<_> = (1..size).map(|ahead| (me + ahead) % size).collect();
                vec![Step {
                    blocks: 1,
                    sends: others.clone(),
                    receives: others,
                }]
            }
            Self::Neighbours => Vec::new(),
        }
    }
}
