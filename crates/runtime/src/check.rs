//! Follows the reads and writes of INDEPENDENT loops, and finds two iterations that meet.

use crate::abi::event::*;
use std::ffi::CStr;

use rustc_hash::FxHashMap;

use crate::fault::{Result, fault};

/// An iteration, and a line of it.
type Use = (i64, &'static CStr);

#[derive(Default)]
struct History {
    /// The first read, and the last write.
    read: Option<Use>,
    write: Option<Use>,
    is_reduction: bool,
}

struct Loop {
    place: &'static CStr,
    iteration: i64,
    /// By address.
    elements: FxHashMap<usize, History>,
}

/// The loops that are running, outermost first.
#[derive(Default)]
pub struct Checker(Vec<Loop>);

impl Checker {
    pub fn begin(&mut self, place: &'static CStr) {
        self.0.push(Loop {
            place,
            iteration: 0,
            elements: FxHashMap::default(),
        });
    }

    pub fn iterate(&mut self, index: i64) {
        self.0
            .last_mut()
            .into_iter()
            .for_each(|own| own.iteration = index);
    }

    pub fn end(&mut self) {
        self.0.pop();
    }

    pub fn note(
        &mut self,
        line: &'static CStr,
        name: &CStr,
        address: usize,
        event: i64,
    ) -> Result<()> {
        if let Some(own) = self.0.last_mut().filter(|_| event == REDUCE) {
            own.elements.entry(address).or_default().is_reduction = true;
            return Ok(());
        }
        // A REDUCTION clause also holds in the loops inside its own.
        let reduces = |each: &Loop| each.elements.get(&address).is_some_and(|h| h.is_reduction);
        let outside = self.0.iter().position(reduces).unwrap_or(self.0.len());
        for each in self.0[..outside].iter_mut().rev() {
            let (history, now) = (each.elements.entry(address).or_default(), each.iteration);
            let other = |used: Option<Use>, verb| Some((used.filter(|used| used.0 != now)?, verb));
            let conflict = match event {
                READ => other(history.write, "set"),
                WRITE => other(history.write, "set").or(other(history.read, "read")),
                _ => None,
            };
            if let Some(((earlier, there), did)) = conflict {
                let does = if event == READ { "reads" } else { "sets" };
                let [place, there, name] = [each.place, there, name].map(CStr::to_string_lossy);
                let within = match name.is_empty() {
                    true => String::new(),
                    false => format!(", in '{name}'"),
                };
                fault!(
                    "the loop at {place} is not INDEPENDENT: iteration {now} {does} what iteration \
                     {earlier} {did} at {there}{within}"
                );
            }
            match event {
                READ => _ = history.read.get_or_insert((now, line)),
                WRITE | WRITE_SCALAR => history.write = Some((now, line)),
                // A variable that is NEW in an inner loop is undefined after it.
                CREATE | NEW => *history = History::default(),
                _ => {}
            }
        }
        Ok(())
    }
}
