//! Which bytes of the users' buffers go with which elements of the owners, in one direction.

use std::collections::BTreeMap;

use ccopt_mapping::Rank;

use super::locator::{Locator, Stretch};
use super::own::Piece;
use super::parts::Parts;
use super::post::{Letters, read_words, write_words};
use crate::array::Array;
use crate::fault::Result;
use crate::transport::Envelope;

/// Both sides may have this rank itself as a peer.
#[derive(Default)]
pub struct Route {
    rank: Rank,
    /// For each owner, the bytes of this rank's buffer.
    pub used: BTreeMap<Rank, Parts>,
    /// For each user, the first number and the count of each stretch of this rank's elements.
    lent: BTreeMap<Rank, Vec<[i64; 2]>>,
    /// The same as bytes of storage that has the shape with this id.
    stored: (Option<i64>, BTreeMap<Rank, Parts>),
}

impl Route {
    /// Gives each stretch of a buffer to the ranks that `owners` names, and tells them by `deliver`.
    pub fn new<I: IntoIterator<Item = Rank>>(
        (rank, element_bytes): (Rank, usize),
        stretches: &[Stretch],
        owners: impl Fn(&Stretch) -> I,
        deliver: impl FnOnce(Letters) -> Result<Letters>,
    ) -> Result<Self> {
        let (mut used, mut letters, mut at) = (BTreeMap::<_, Parts>::new(), Letters::new(), 0);
        for stretch in stretches.iter().filter(|_| element_bytes > 0) {
            let bytes = stretch.count as usize * element_bytes;
            for owner in owners(stretch) {
                used.entry(owner).or_default().push(at, bytes);
                let letter = letters.entry(owner).or_default();
                write_words(letter, &[stretch.first, stretch.count]);
            }
            at += bytes;
        }
        let read = |(user, letter): (Rank, Vec<u8>)| {
            let mut rest = &letter[..];
            let stretches = std::iter::from_fn(|| read_words(&mut rest));
            (user, stretches.collect())
        };
        Ok(Self {
            rank,
            used,
            lent: deliver(letters)?.into_iter().map(read).collect(),
            stored: Default::default(),
        })
    }

    /// Finds the lent elements in an array, whose storage may have grown since the last time.
    pub fn locate(&mut self, array: &Array) {
        let shape = &array.shape;
        if self.stored.0 == Some(shape.id) {
            return;
        }
        let mut locator = Locator::new(shape.clone(), self.rank);
        let find = |(&user, stretches): (&Rank, &Vec<[i64; 2]>)| {
            let mut parts = Parts::default();
            for &[first, count] in stretches {
                let offset = locator.split(first, 1).next().and_then(|own| own.offset);
                let offset = offset.expect("a user asks an owner");
                parts.push(offset as usize, count as usize * shape.element_bytes);
            }
            (user, parts)
        };
        self.stored = (Some(shape.id), self.lent.iter().map(find).collect());
    }

    /// For each user, the bytes of the array that was located last.
    pub fn stored(&self) -> &BTreeMap<Rank, Parts> {
        &self.stored.1
    }

    /// What this rank uses of its own part of an array.
    pub fn own_pieces(&mut self, array: &Array) -> Vec<Piece> {
        self.locate(array);
        let mut pieces = Vec::new();
        if let Some(used) = self.used.get(&self.rank) {
            let own = &self.stored()[&self.rank];
            used.visit(0, used.bytes(), |at, range| {
                own.visit(range.start, range.len(), |stored, inner| {
                    pieces.push(Piece {
                        stored,
                        buffered: at + inner.start,
                        bytes: inner.len(),
                    });
                });
            });
        }
        pieces
    }

    /// The messages between this rank and the other owners, without flags.
    pub fn with_owners(&self) -> Vec<Envelope> {
        self.envelopes(&self.used)
    }

    /// The same for the other users of the array that was located last.
    pub fn with_users(&self) -> Vec<Envelope> {
        self.envelopes(self.stored())
    }

    fn envelopes(&self, peers: &BTreeMap<Rank, Parts>) -> Vec<Envelope> {
        let envelope = |(&peer, parts): (&Rank, &Parts)| Envelope {
            peer,
            bytes: parts.bytes(),
        };
        let others = peers.iter().filter(|(peer, _)| **peer != self.rank);
        others.map(envelope).collect()
    }
}
