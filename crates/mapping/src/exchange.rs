//! Several SCDs carried out together, with at most one message between two ranks.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::factor::Factored;
use crate::{Direction, Landing, Layout, Rank, Scd, ScdError, Section, halo};

/// Tells the arrays of an exchange apart. SCDs of one array share its halo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(pub usize);

/// Everything that one rank sends to another in an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Connection {
    pub src: Rank,
    pub dst: Rank,
    pub bytes: u64,
}

/// Sections in the order of their SCDs.
pub struct Message {
    pub peer: Rank,
    pub sections: Vec<Section>,
}

impl Message {
    pub fn bytes(&self) -> u64 {
        self.sections
            .iter()
            .map(Section::bytes)
            .fold(0, u64::saturating_add)
    }
}

/// One rank's part in an exchange. Messages are in the order of their peers.
pub struct Plan {
    pub sends: Vec<Message>,
    pub receives: Vec<Message>,
    pub local: Vec<Section>,
}

/// SCDs that are carried out together.
pub struct Exchange {
    scds: Vec<(Rc<Factored>, ArrayId)>,
}

impl Exchange {
    pub fn new<'a>(scds: impl IntoIterator<Item = (&'a Scd, ArrayId)>) -> Result<Self, ScdError> {
        let factor = |(scd, array): (&Scd, ArrayId)| {
            scd.validate()?;
            Ok((Rc::new(Factored::new(scd.clone())), array))
        };
        Ok(Self {
            scds: scds.into_iter().map(factor).collect::<Result<_, _>>()?,
        })
    }

    /// What the plans of all ranks send, ordered by source and destination.
    pub fn connections(&self) -> Vec<Connection> {
        let users = self
            .scds
            .iter()
            .map(|(of, _)| of.scd.home.processors())
            .max();
        let mut connections = Vec::new();
        for user in 0..users.unwrap_or(0) {
            let mut sections = Vec::new();
            for at in 0..self.scds.len() {
                sections.extend(self.sections(at, user, true));
            }
            for Message { peer, sections } in self.messages(user, sections) {
                for section in sections.iter().filter(|_| peer != user) {
                    let (scd, bytes) = (&section.of.scd, section.bytes());
                    if scd.direction == Direction::Store {
                        connections.push(Connection {
                            src: user,
                            dst: peer,
                            bytes,
                        });
                    }
                    // A flagged stream is filled from the first replicas before it is stored.
                    let refills = scd.flagged
                        && scd.landing == Landing::Stream
                        && scd.array.replica_of(peer) == 0;
                    if scd.direction == Direction::Fetch || refills {
                        connections.push(Connection {
                            src: peer,
                            dst: user,
                            bytes,
                        });
                    }
                }
            }
        }
        connections.sort_unstable();
        connections.dedup_by(|next, kept| {
            let same = (next.src, next.dst) == (kept.src, kept.dst);
            if same {
                kept.bytes = kept.bytes.saturating_add(next.bytes);
            }
            same
        });
        connections
    }

    /// The part of `rank`, at a cost that follows its neighbours.
    pub fn plan(&self, rank: Rank) -> Plan {
        let (mut outgoing, mut incoming) = (Vec::new(), Vec::new());
        for (at, (of, _)) in self.scds.iter().enumerate() {
            let fetch = of.scd.direction == Direction::Fetch;
            incoming.extend(self.sections(at, rank, fetch));
            outgoing.extend(
                self.sections(at, rank, !fetch)
                    .filter(|&(peer, _)| peer != rank),
            );
        }
        let mut receives = self.messages(rank, incoming);
        let own = receives.iter().position(|message| message.peer == rank);
        let local = own.map_or(Vec::new(), |own| receives.remove(own).sections);
        Plan {
            sends: self.messages(rank, outgoing),
            receives,
            local,
        }
    }

    /// The buffer in which `rank` keeps the elements of the SCD at place `scd`.
    pub fn buffer_layout(&self, scd: usize, rank: Rank) -> Vec<Layout> {
        self.scds[scd].0.buffer_layout(rank)
    }

    /// The peers of `rank` as a user or as an owner, with their sections.
    fn sections(
        &self,
        scd: usize,
        rank: Rank,
        as_user: bool,
    ) -> impl Iterator<Item = (Rank, Section)> {
        let of = &self.scds[scd].0;
        let peers = match (of.scd.element_bytes, as_user) {
            (0, _) => Vec::new(),
            (_, true) => of.owners_for(rank),
            (_, false) => of.users_of(rank),
        };
        peers.into_iter().map(move |(peer, product)| {
            (
                peer,
                Section {
                    scd,
                    of: of.clone(),
                    product,
                },
            )
        })
    }

    /// Groups sections by peer, and drops the halo elements that need not move.
    fn messages(&self, rank: Rank, sections: Vec<(Rank, Section)>) -> Vec<Message> {
        let mut by_peer = BTreeMap::<Rank, Vec<Section>>::new();
        for (peer, section) in sections {
            by_peer.entry(peer).or_default().push(section);
        }
        let halo_of = |section: &Section| {
            (section.of.scd.landing.is_in_halo()).then_some(self.scds[section.scd].1)
        };
        let message = |(peer, whole): (Rank, Vec<Section>)| {
            let mut sections = Vec::new();
            for (at, section) in whole.iter().enumerate() {
                if section.of.scd.landing == Landing::Held {
                    continue;
                }
                let Some(array) = halo_of(section) else {
                    sections.push(section.clone());
                    continue;
                };
                let mut parts = if peer == rank {
                    halo::displaced(section)
                } else {
                    vec![section.clone()]
                };
                for earlier in whole[..at]
                    .iter()
                    .filter(|earlier| halo_of(earlier) == Some(array))
                {
                    parts = parts
                        .iter()
                        .flat_map(|part| halo::without(part, earlier))
                        .collect();
                }
                sections.extend(parts);
            }
            (!sections.is_empty()).then_some(Message { peer, sections })
        };
        by_peer.into_iter().filter_map(message).collect()
    }
}
