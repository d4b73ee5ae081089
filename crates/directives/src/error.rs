//! Errors, and the suggestions that go in them.

use std::fmt;
use std::path::PathBuf;

use crate::source::text::Place;

/// A fault in the user's source. It prints as `file:line:column: message`, then the line itself.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    pub file: PathBuf,
    /// From 1, or 0 if the fault is with the file as a whole.
    pub line: usize,
    /// In bytes from 1, or 0 with line 0.
    pub column: usize,
    pub message: String,
    /// The text of that line, or nothing with line 0.
    pub source_line: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            line,
            column,
            message,
            source_line,
            ..
        } = self;
        let file = self.file.display();
        if *line == 0 {
            return write!(f, "{file}: {message}");
        }
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let shown: String = source_line.chars().map(printable).collect();
        writeln!(f, "{file}:{line}:{column}: {message}")?;
        write!(f, "  {shown}\n  {}^", " ".repeat(column.saturating_sub(1)))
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
