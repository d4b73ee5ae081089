//! Errors as the user sees them: the cause, `file:line`, and the line itself.

use crate::ir::Diagnostic;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, renderer};
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::{env, fs};

/// An error whose text is complete.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Rendered(pub String);

/// Writes to standard error, in colour only on a terminal and without `NO_COLOR`. A closed one is
/// no reason to fail.
pub(super) fn tell(text: &str) {
    super::progress::suspended(|| _ = anstream::stderr().write_all(text.as_bytes()));
}

pub(super) fn warn(message: impl Display) {
    let style = renderer::DEFAULT_WARNING_STYLE;
    tell(&format!("{style}warning{style:#}: {message}\n"));
}

pub(super) fn show(error: &anyhow::Error) {
    let style = renderer::DEFAULT_ERROR_STYLE;
    match error.downcast_ref::<Rendered>() {
        Some(Rendered(text)) => tell(&format!("{}\n", text.trim_end())),
        None => tell(&format!("{style}error{style:#}: {error:#}\n")),
    }
}

/// A path as the user would type it.
pub(super) fn relative(path: &Path) -> &Path {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}

fn source_line(file: &Path, line: usize) -> Option<String> {
    let source = fs::read(file).ok()?;
    let source = String::from_utf8_lossy(&source);
    let text = source.lines().nth(line.checked_sub(1)?)?;
    Some(text.trim_end().to_owned())
}

/// Where flang's messages quote a line that the pre-pass wrote, quotes the user's line instead.
pub(super) fn requote(messages: &str) -> String {
    let requoted = |lines: &[&str]| {
        let [message, quoted, marks, ..] = lines else {
            return None;
        };
        let [file, line, _column, cause] = message.splitn(4, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let written = source_line(file.as_ref(), line.parse().ok()?)?;
        (marks.trim_start().starts_with('^') && quoted.trim() != written.trim())
            .then(|| format!("{file}:{line}:{cause}  {written}\n"))
    };
    let lines: Vec<_> = messages.split_inclusive('\n').collect();
    let (mut text, mut next) = (String::new(), 0);
    while let Some(&line) = lines.get(next) {
        let replacement = requoted(&lines[next..]);
        next += if replacement.is_some() { 3 } else { 1 };
        text += replacement.as_deref().unwrap_or(line);
    }
    text
}

/// Shows a line with a mark at `column`, or under all of it.
fn render(level: Level, message: &str, file: &Path, line: usize, column: Option<usize>) -> String {
    let title = Group::with_title(level.primary_title(message));
    let path = relative(file).to_string_lossy();
    let group = match source_line(file, line) {
        Some(text) => {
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
    Renderer::styled().render(&[group]) + "\n"
}

impl Rendered {
    fn of(level: Level, diagnostic: &Diagnostic) -> Self {
        let message = &diagnostic.message;
        Self(match diagnostic.location.source() {
            // The column is that of the rewritten source, so the whole line is marked.
            Some((file, line, _)) => render(level, message, file.as_ref(), line as usize, None),
            None => {
                Renderer::styled().render(&[Group::with_title(level.primary_title(message))]) + "\n"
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
