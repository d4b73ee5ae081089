//! Errors as the user sees them: the cause, `file:line`, and the line itself.

use crate::ir::Diagnostic;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

/// An error whose text is complete.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Rendered(pub String);

/// Writes to standard error. A closed one is no reason to fail.
pub(super) fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(super) fn show(error: &anyhow::Error) {
    match error.downcast_ref::<Rendered>() {
        Some(Rendered(text)) => tell(&format!("{}\n", text.trim_end())),
        None => tell(&format!("error: {error:#}\n")),
    }
}

/// A path as the user would type it.
pub(super) fn relative(path: &Path) -> &Path {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}

/// Shows a line with a mark at `column`, or under all of it.
fn render(level: Level, message: &str, file: &Path, line: usize, column: Option<usize>) -> String {
    let title = Group::with_title(level.primary_title(message));
    let path = relative(file).to_string_lossy();
    let source = fs::read(file).unwrap_or_default();
    let source = String::from_utf8_lossy(&source);
    let group = match source.lines().nth(line.wrapping_sub(1)) {
        Some(text) => {
            let text = text.trim_end();
            let span = match column {
                Some(column) => {
                    let start = text.floor_char_boundary(column.saturating_sub(1));
                    start..start
                }
                None => text.len() - text.trim_start().len()..text.len(),
            };
            let snippet = Snippet::source(text).line_start(line).path(path);
            title.element(snippet.annotation(AnnotationKind::Primary.span(span)))
        }
        None if line == 0 => title.element(Origin::path(path)),
        None => title.element(Origin::path(path).line(line)),
    };
    Renderer::plain().render(&[group]) + "\n"
}

impl Rendered {
    fn of(level: Level, diagnostic: &Diagnostic) -> Self {
        let message = &diagnostic.message;
        Self(match diagnostic.location.source() {
            // The column is that of the rewritten source, so the whole line is marked.
            Some((file, line, _)) => render(level, message, file.as_ref(), line as usize, None),
            None => {
                Renderer::plain().render(&[Group::with_title(level.primary_title(message))]) + "\n"
            }
        })
    }

    /// Adds a second place that bears on the error.
    pub(super) fn with_note(self, note: &Diagnostic) -> Self {
        Self(self.0 + &Self::of(Level::NOTE, note).0)
    }
}

impl From<Diagnostic> for Rendered {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::of(Level::ERROR, &diagnostic)
    }
}

impl From<Diagnostic> for anyhow::Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Rendered::from(diagnostic).into()
    }
}

impl From<ccopt_directives::Error> for Rendered {
    fn from(error: ccopt_directives::Error) -> Self {
        let column = Some(error.column);
        Self(render(
            Level::ERROR,
            &error.message,
            &error.file,
            error.line,
            column,
        ))
    }
}
