//! Questions and answers between ranks, and the barrier that ends them.
//!
//! A rank has one question out at a time, in its own [`Desk`], which it links to the list of the
//! rank that it asks. One that has passed a barrier uses the other list, so nobody answers it early.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

use ccopt_mapping::Rank;

use super::shared::Shared;
use crate::transport::{ANSWER_BYTES, Answerer, Question};

pub struct Desk {
    /// For even and odd barriers, one more than the rank that asked last, or 0.
    latest: [AtomicU32; 2],
    /// The same for the one before this rank, on the list that it is on.
    earlier: AtomicU32,
    is_answered: AtomicBool,
    /// The question, the size of the answer, and its bytes.
    form: UnsafeCell<(Question, usize, [u8; ANSWER_BYTES])>,
}

// SAFETY: the form is the asker's until it is on a list, and again once it is answered.
unsafe impl Sync for Desk {}

pub struct Questions {
    shared: Shared,
    rank: Rank,
    barriers: u64,
}

impl Questions {
    pub fn new(shared: Shared, rank: Rank) -> Self {
        Self {
            shared,
            rank,
            barriers: 0,
        }
    }

    fn list(&self, rank: Rank) -> &AtomicU32 {
        &self.shared.rank(rank).desk.latest[self.barriers as usize % 2]
    }

    pub fn ask(&self, peer: Rank, question: Question, out: &mut [u8], answerer: &mut dyn Answerer) {
        let desk = &self.shared.rank(self.rank).desk;
        // SAFETY: the form is on no list.
        let form = unsafe { &mut *desk.form.get() };
        (form.0, form.1) = (question, out.len());
        desk.is_answered.store(false, SeqCst);
        self.list(peer).update(SeqCst, SeqCst, |latest| {
            desk.earlier.store(latest, Relaxed);
            self.rank + 1
        });
        self.shared.rank(peer).bell.ring();
        self.attend_until(answerer, || desk.is_answered.load(SeqCst));
        // SAFETY: the form is answered.
        out.copy_from_slice(unsafe { &(&(*desk.form.get()).2)[..out.len()] });
    }

    pub fn attend(&self, answerer: &mut dyn Answerer) {
        let mut next = self.list(self.rank).swap(0, SeqCst);
        while let Some(peer) = next.checked_sub(1) {
            let asker = self.shared.rank(peer);
            next = asker.desk.earlier.load(Relaxed);
            // SAFETY: the form was on this rank's list.
            let (question, bytes, answer) = unsafe { &mut *asker.desk.form.get() };
            answerer.answer(peer, *question, &mut answer[..*bytes]);
            asker.desk.is_answered.store(true, SeqCst);
            asker.bell.ring();
        }
    }

    pub fn barrier(&mut self, answerer: &mut dyn Answerer) {
        let (arrivals, ranks) = (&self.shared.run.arrivals, self.shared.ranks);
        let all = (self.barriers + 1) * ranks.len() as u64;
        if arrivals.fetch_add(1, SeqCst) + 1 == all {
            ranks.iter().for_each(|rank| rank.bell.ring());
        }
        self.attend_until(answerer, || arrivals.load(SeqCst) >= all);
        self.barriers += 1;
    }

    fn attend_until(&self, answerer: &mut dyn Answerer, is_done: impl Fn() -> bool) {
        self.attend(answerer);
        while !is_done() {
            self.shared.wait(self.rank);
            self.attend(answerer);
        }
    }
}
