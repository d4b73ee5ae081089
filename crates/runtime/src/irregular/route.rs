//! Which places of the users' buffers go with which elements of the owners, in one direction.

use std::collections::BTreeMap;

use ccopt_mapping::Rank;

use super::locator::{Locator, Stretch};
use super::post::{Letters, read_words, write_words};
use crate::array::Array;
use crate::fault::Result;
use crate::transport::Envelope;

/// Places side by side: the first, and how many.
type Span = (usize, usize);

/// Both sides may have this rank itself as a peer.
#[derive(Default)]
pub struct Route {
    /// For each owner, the places in this rank's buffer.
    pub used: BTreeMap<Rank, Vec<Span>>,
    /// For each user, the first number and the count of each stretch of this rank's elements.
    lent: BTreeMap<Rank, Vec<[i64; 2]>>,
    /// The same as bytes of storage that has the shape with this id.
    stored: (Option<i64>, BTreeMap<Rank, Vec<Span>>),
}

impl Route {
    /// Gives each stretch of a buffer to the ranks that `owners` names, and tells them by `deliver`.
    pub fn new<I: IntoIterator<Item = Rank>>(
        stretches: &[Stretch],
        owners: impl Fn(&Stretch) -> I,
        deliver: impl FnOnce(Letters) -> Result<Letters>,
    ) -> Result<Self> {
        let (mut route, mut letters, mut place) = (Self::default(), Letters::new(), 0);
        for stretch in stretches {
            for owner in owners(stretch) {
                let spans = route.used.entry(owner).or_default();
                spans.push((place, stretch.count as usize));
                let letter = letters.entry(owner).or_default();
                write_words(letter, &[stretch.first, stretch.count]);
            }
            place += stretch.count as usize;
        }
        for (user, letter) in deliver(letters)? {
            let mut rest = &letter[..];
            let stretches = std::iter::from_fn(|| read_words(&mut rest));
            route.lent.insert(user, stretches.collect());
        }
        Ok(route)
    }

    /// Finds the lent elements in an array, whose storage may have grown since the last time.
    pub fn locate(&mut self, rank: Rank, array: &Array) {
        let shape = &array.shape;
        if self.stored.0 == Some(shape.id) {
            return;
        }
        let mut locator = Locator::new(shape.clone(), rank);
        let mut span = |&[first, count]: &[i64; 2]| {
            let offset = locator.split(first, 1).next().and_then(|own| own.offset);
            let offset = offset.expect("a user asks an owner");
            (offset as usize, count as usize * shape.element_bytes)
        };
        let spans = |(&user, all): (&Rank, &Vec<_>)| (user, all.iter().map(&mut span).collect());
        self.stored = (Some(shape.id), self.lent.iter().map(spans).collect());
    }

    /// For each user, the bytes of the array that was located last.
    pub fn stored(&self) -> &BTreeMap<Rank, Vec<Span>> {
        &self.stored.1
    }

    /// The messages between `rank` and the other owners, with so many bytes for each element.
    pub fn with_owners(&self, rank: Rank, bytes: usize) -> Vec<Envelope> {
        envelopes(&self.used, rank, |span| span.1 * bytes)
    }

    /// The same for the other users.
    pub fn with_users(&self, rank: Rank, bytes: usize) -> Vec<Envelope> {
        envelopes(&self.lent, rank, |stretch| stretch[1] as usize * bytes)
    }
}

fn envelopes<T>(
    peers: &BTreeMap<Rank, Vec<T>>,
    rank: Rank,
    size: impl Fn(&T) -> usize,
) -> Vec<Envelope> {
    let envelope = |(&peer, parts): (&Rank, &Vec<T>)| Envelope {
        peer,
        bytes: parts.iter().map(&size).sum(),
    };
    let others = peers.iter().filter(|(peer, _)| **peer != rank);
    others.map(envelope).filter(|to| to.bytes > 0).collect()
}
