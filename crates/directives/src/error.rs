//! Errors, and the suggestions that go in them.

use std::fmt;
use std::path::PathBuf;

use crate::source::text::Place;

/// A fault in the user's source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    pub file: PathBuf,
    /// From 1, or 0 if the fault is with the file as a whole.
    pub line: usize,
    /// In bytes from 1, or 0 with line 0.
    pub column: usize,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.file.display())?;
        if self.line > 0 {
            write!(f, "{}:{}:", self.line, self.column)?;
        }
        write!(f, " {}", self.message)
    }
}

/// An [`Error`] whose place has yet to be looked up.
#[derive(Debug)]
pub(crate) struct Fault {
    pub place: Place,
    pub message: String,
}

impl Fault {
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { place, message }
    }
}

/// The ending of a message that names the candidate nearest to `word`; empty if none is near.
pub(crate) fn did_you_mean<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let word = word.to_ascii_lowercase();
    candidates
        .map(|name| {
            (
                strsim::osa_distance(&word, &name.to_ascii_lowercase()),
                name,
            )
        })
        .filter(|&(distance, _)| distance > 0 && distance * 3 <= word.len())
        .min()
        .map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}
