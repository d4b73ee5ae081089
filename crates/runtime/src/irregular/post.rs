//! Messages whose receivers do not know that they are coming, and the questions that ranks put to
//! each other between two barriers.

use std::collections::BTreeMap;

use ccopt_mapping::Rank;

use super::shared::Source;
use crate::fault::Result;
use crate::transport::{Answerer, Envelope, Payloads, Question, Transfer, Transport};

/// The subject of a question that only says how many bytes its sender has for this rank.
const ANNOUNCEMENT: i64 = -1;

/// Whole messages, by peer.
pub type Letters = BTreeMap<Rank, Vec<u8>>;

#[derive(Default)]
pub struct Post {
    /// The arrays in shared memory. Their positions are the other subjects of questions.
    pub(super) sources: Vec<Source>,
    announced: Vec<Envelope>,
}

impl Answerer for Post {
    fn answer(&mut self, peer: Rank, [subject, first, second]: Question, out: &mut [u8]) {
        match subject {
            ANNOUNCEMENT => self.announced.push(Envelope {
                peer,
                bytes: first as usize,
            }),
            _ => self.sources[subject as usize].read(first, second as usize, out),
        }
    }
}

impl Post {
    /// A barrier, across which each rank sends its letters. Gives those for this rank.
    pub fn deliver(
        &mut self,
        transport: &mut dyn Transport,
        (rank, site): (Rank, usize),
        mut letters: Letters,
    ) -> Result<Letters> {
        let own = letters.remove_entry(&rank);
        for (&peer, letter) in &letters {
            let question = [ANNOUNCEMENT, letter.len() as i64, 0];
            transport.ask(peer, question, &mut [0], self)?;
        }
        transport.barrier(site, self)?;
        self.announced.sort_unstable_by_key(|from| from.peer);
        let expected = std::mem::take(&mut self.announced);
        let carry = |transfer: Transfer, mail: &mut Mail| transport.unplanned(transfer, mail);
        let mut received = exchange(site, letters, &expected, carry)?;
        received.extend(own);
        Ok(received)
    }
}

/// The payloads of a transfer of letters.
pub struct Mail {
    sent: Vec<Vec<u8>>,
    received: Vec<Vec<u8>>,
}

impl Payloads for Mail {
    fn pack(&mut self, send: usize, offset: usize, out: &mut [u8]) {
        out.copy_from_slice(&self.sent[send][offset..][..out.len()]);
    }

    fn unpack(&mut self, receive: usize, offset: usize, bytes: &[u8]) {
        self.received[receive][offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// Has `carry` send letters to other ranks, and gives the expected ones.
pub(super) fn exchange(
    site: usize,
    letters: Letters,
    receives: &[Envelope],
    carry: impl FnOnce(Transfer, &mut Mail) -> Result<()>,
) -> Result<Letters> {
    let envelope = |(&peer, letter): (&Rank, &Vec<u8>)| Envelope {
        peer,
        bytes: letter.len(),
    };
    let sends = &Vec::from_iter(letters.iter().map(envelope));
    let mut mail = Mail {
        sent: letters.into_values().collect(),
        received: receives.iter().map(|from| vec![0; from.bytes]).collect(),
    };
    let transfer = Transfer {
        site,
        sends,
        receives,
    };
    carry(transfer, &mut mail)?;
    let peers = receives.iter().map(|from| from.peer);
    Ok(peers.zip(mail.received).collect())
}

/// Adds words to a letter.
pub(super) fn write_words(letter: &mut Vec<u8>, words: &[i64]) {
    letter.extend(words.iter().flat_map(|word| word.to_ne_bytes()));
}

/// Takes words from the start of a letter, unless it has ended.
pub(super) fn read_words<const N: usize>(letter: &mut &[u8]) -> Option<[i64; N]> {
    let words = letter.split_off(..8 * N)?.as_chunks().0;
    Some(std::array::from_fn(|at| i64::from_ne_bytes(words[at])))
}
