//! Skips the iterations of a loop once it has settled, so that their number costs next to nothing.
//!
//! On compiled circuits an iteration is made of sums and maxima, so it is a convex function of the
//! clocks. If it moves them by the same amounts at two points of a line, and again far along that line,
//! it does so at every point between, and the skip is exact. Under contention the skip is an estimate.

use super::moment::Moment;
use super::timer::{Carrier, Timer};
use super::{Message, SimError, Step};
use crate::{Picoseconds, Rank};

/// The periods that are tried in turn. A multiple of the true period will do.
const PERIODS: [u64; 12] = [2, 2, 2, 2, 4, 12, 12, 24, 120, 120, 840, 20160];
/// A loop that has not settled after so much work is taken to go on at its last pace.
const PATIENCE: u64 = 1 << 28;

/// A repeated exchange has so many rounds to bring its ranks into step.
const TRIES: u64 = 4;
/// Once so many messages have contended, a loop that is not small is sampled by single iterations.
const HURRY: u64 = 1 << 21;
const SMALL: u64 = 1 << 10;

impl Timer<'_> {
    pub(super) fn repeat(&mut self, mut times: u64, body: &[Step]) -> Result<(), SimError> {
        let size = Step::size(body).max(1);
        while times > 0 && self.lists_exchanges() && Step::messages(body) > 0 {
            self.play(body)?;
            times -= 1;
        }
        // An iteration that moves no circuit leaves none for the next to move.
        let mut moved = self.lists_moves;
        while times > 0 && moved {
            let before = self.reconfigurations;
            self.play(body)?;
            (times, moved) = (times - 1, self.reconfigurations > before);
        }
        if let (
            Carrier::Circuits(_),
            [
                Step::Exchange {
                    messages,
                    meanwhile: None,
                    ..
                },
            ],
        ) = (&self.carrier, body)
        {
            times = self.rounds(times, messages, body)?;
        }
        match &self.carrier {
            Carrier::Contended(.., queued)
                if self.played + queued > HURRY && size > SMALL && times > 2 =>
            {
                self.sample(times, 1, body)
            }
            // Looking at the state costs about as much as a message for each rank.
            Carrier::Circuits(_) if times.saturating_mul(size) < 16 * self.clocks.len() as u64 => {
                self.iterate(times, body)
            }
            Carrier::Circuits(_) => self.settle(times, body),
            Carrier::Contended(control, ..) => match control.sample() / size {
                whole if times <= whole.max(3) => self.iterate(times, body),
                whole => self.sample(times, (whole / 3).max(1), body),
            },
        }
    }

    /// Skips rounds of one exchange, such as those of a ring, without looking at the whole state. If each
    /// sender ends two rounds together with its receiver, every round after them takes as long. Gives the
    /// rounds that are left.
    fn rounds(
        &mut self,
        mut times: u64,
        messages: &[Message],
        body: &[Step],
    ) -> Result<u64, SimError> {
        let mut last: Option<(Vec<Moment>, u64)> = None;
        for _ in 0..TRIES.min(times.saturating_sub(2)) {
            self.play(body)?;
            times -= 1;
            let clock = |rank: Rank| self.clocks[rank.index()];
            let is_in_step = messages
                .iter()
                .all(|own| clock(own.src).time == clock(own.dst).time);
            let ends =
                is_in_step.then(|| Vec::from_iter(messages.iter().map(|own| clock(own.dst))));
            if let Some(((before, _), ends)) = last
                .filter(|own| own.1 == self.reconfigurations)
                .zip(ends.as_ref())
            {
                for ((message, before), end) in messages.iter().zip(before).zip(ends) {
                    self.clocks[message.dst.index()] =
                        end.after((end.time - before.time) * (times - 1));
                }
                return Ok(1);
            }
            last = ends.map(|own| (own, self.reconfigurations));
        }
        Ok(times)
    }

    fn iterate(&mut self, times: u64, body: &[Step]) -> Result<(), SimError> {
        (0..times).try_for_each(|_| self.play(body))
    }

    fn sample(&mut self, times: u64, block: u64, body: &[Step]) -> Result<(), SimError> {
        self.iterate(block + times % block, body)?;
        let pace = self.pace(block, body)?;
        self.skip(&pace, times / block - 2);
        Ok(())
    }

    fn settle(&mut self, mut times: u64, body: &[Step]) -> Result<(), SimError> {
        let (start, mut last) = (self.played, Vec::new());
        let forever = std::iter::repeat(PERIODS[PERIODS.len() - 1]);
        for period in PERIODS.into_iter().chain(forever) {
            if times < 3 * period {
                break;
            }
            let pace = self.pace(period, body)?;
            times -= period;
            if pace == last {
                times -= period * self.leap(&pace, period, times / period, body)?;
            } else if self.played - start > PATIENCE {
                self.skip(&pace, times / period);
                times %= period;
            }
            last = pace;
        }
        self.iterate(times, body)
    }

    /// Passes over up to `most` periods, if the last of them still has the same pace. Counts them.
    fn leap(
        &mut self,
        pace: &[u64],
        period: u64,
        mut most: u64,
        body: &[Step],
    ) -> Result<u64, SimError> {
        let (state, journal) = (self.state(), self.ledger.journal.visits.clone());
        let was_cut = self.ledger.journal.more_visits;
        while most > 1 {
            self.skip(pace, most - 1);
            self.elapsed()?;
            if self.pace(period, body)? == pace {
                return Ok(most);
            }
            let mut words = state.iter();
            self.words(&mut |word| *word = words.next().copied().unwrap_or(0));
            (self.ledger.journal.visits, self.ledger.journal.more_visits) =
                (journal.clone(), was_cut);
            most /= 2;
        }
        Ok(0)
    }

    fn state(&mut self) -> Vec<u64> {
        let mut state = Vec::new();
        self.words(&mut |word| state.push(*word));
        state
    }

    /// Plays some iterations, and gives what they add to each word of the state, wrapping.
    fn pace(&mut self, times: u64, body: &[Step]) -> Result<Vec<u64>, SimError> {
        self.drain()?;
        let mut pace = self.state();
        self.iterate(times, body)?;
        self.elapsed()?;
        let mut before = pace.iter_mut();
        self.words(&mut |word| {
            before
                .next()
                .into_iter()
                .for_each(|old| *old = word.wrapping_sub(*old))
        });
        Ok(pace)
    }

    fn skip(&mut self, pace: &[u64], periods: u64) {
        let mut steps = pace.iter();
        self.words(&mut |word| {
            let step = steps.next().map_or(0, |&step| i128::from(step as i64));
            *word =
                (i128::from(*word) + step * i128::from(periods)).clamp(0, u64::MAX.into()) as u64;
        });
        // The first word is the latest clock.
        self.ledger.journal.repeat(Picoseconds(pace[0]), periods);
    }
}
