//! Writes the rewritten source.
//!
//! A line that needs no change is copied. `#line` goes before every line that does not follow on from
//! the one before it, so flang reports the user's files and lines.

use std::collections::BTreeMap;
use std::io::Write;

use crate::Form;
use crate::source::text::{Char, Place, synthetic, trim};
use crate::source::{ItemKind, Origin, Source};

/// flang has no escape for these characters in a file's name, so private ones stand in for them.
const STAND_INS: [(&str, &str); 3] = [("\"", "\u{f022}"), ("\n", "\u{f00a}"), ("\r", "\u{f00d}")];

/// What flang says of a rewritten source, with the files' own names.
pub fn with_real_names(text: &str) -> String {
    let restore = |text: String, (real, stand_in)| text.replace(stand_in, real);
    STAND_INS.into_iter().fold(text.to_owned(), restore)
}

/// A statement to write, in free-form spelling.
#[derive(Clone)]
pub struct Statement {
    pub label: Option<u32>,
    pub text: Vec<Char>,
}

impl Statement {
    /// A statement that flang will believe to be at `place`.
    pub fn at(place: Place, text: &str) -> Self {
        Self {
            label: None,
            text: synthetic(text.as_bytes(), place),
        }
    }
}

/// Changes to a source, by the index of the item.
#[derive(Default)]
pub struct Edits {
    before: BTreeMap<usize, Vec<Statement>>,
    replaced: BTreeMap<usize, Statement>,
}

impl Edits {
    /// Inserts before the item, and after what has been inserted there already.
    pub fn insert(&mut self, item: usize, statements: impl IntoIterator<Item = Statement>) {
        self.before.entry(item).or_default().extend(statements);
    }

    /// Inserts before the item, and before what has been inserted there already.
    pub fn insert_first(&mut self, item: usize, statements: Vec<Statement>) {
        self.before.entry(item).or_default().splice(..0, statements);
    }

    /// The statement, for changing. Making its text empty removes it.
    pub fn statement(&mut self, source: &Source, item: usize) -> &mut Statement {
        self.replaced.entry(item).or_insert_with(|| {
            let label = match source.items[item].kind {
                ItemKind::Statement { label } => label,
                _ => None,
            };
            Statement {
                label,
                text: source.items[item].text.clone(),
            }
        })
    }

    pub fn apply(mut self, source: &Source) -> Vec<u8> {
        self.before.retain(|_, statements| !statements.is_empty());
        let mut writer = Writer {
            source,
            out: source.prologue.clone(),
            next: None,
        };
        let (mut copied, mut first) = (0, 0);
        for group in source.items.chunk_by(|a, b| a.lines == b.lines) {
            let (lines, items) = (group[0].lines.clone(), first..first + group.len());
            first = items.end;
            let form = source.lines[lines.start].form;
            let respell = matches!(group[0].kind, ItemKind::Statement { .. })
                && (self.replaced.range(items.clone()).next().is_some()
                    || self
                        .before
                        .range(items.start + 1..items.end)
                        .next()
                        .is_some());
            (copied..lines.start).for_each(|line| writer.copy(line));
            copied = if respell { lines.end } else { lines.start };
            for item in items {
                for statement in self.before.get(&item).into_iter().flatten() {
                    writer.statement(statement, form);
                }
                if respell {
                    writer.statement(self.statement(source, item), form);
                }
            }
        }
        (copied..source.lines.len()).for_each(|line| writer.copy(line));
        writer.out
    }
}

struct Writer<'a> {
    source: &'a Source,
    out: Vec<u8>,
    /// Where flang believes the next line to be.
    next: Option<Origin>,
}

impl Writer<'_> {
    fn line(&mut self, origin: &Origin, bytes: &[u8]) {
        if self.next.as_ref() != Some(origin) {
            let mut file = origin.file.to_string_lossy().into_owned();
            for (real, stand_in) in STAND_INS {
                file = file.replace(real, stand_in);
            }
            writeln!(self.out, "#line {} \"{file}\"", origin.number)
                .expect("a Vec takes any write");
        }
        self.out.extend(bytes);
        self.out.push(b'\n');
        self.next = Some(Origin {
            number: origin.number + 1,
            ..origin.clone()
        });
    }

    fn copy(&mut self, index: usize) {
        let line = &self.source.lines[index];
        if line.kept {
            let mut bytes = line.bytes.clone();
            // Rewriting the output again must not give a second set of markers.
            if let Some(dollar) = line.sentinel {
                bytes[dollar] = b':';
            }
            self.line(&line.origin, &bytes);
        }
    }

    /// Writes one line for each line that the text came from. In fixed form each has a tab after
    /// its margin, which lifts flang's column limit.
    fn statement(&mut self, statement: &Statement, form: Form) {
        let same_line =
            |a: &Char, b: &Char| a.place.line == b.place.line || (a.literal && b.literal);
        let lines: Vec<_> = trim(&statement.text).chunk_by(same_line).collect();
        let label = statement
            .label
            .map_or_else(String::new, |label| label.to_string());
        for (i, line) in lines.iter().enumerate() {
            let mut bytes = match (form, i) {
                _ if line[0].is(b'!') => Vec::new(),
                (Form::Fixed, 0) => format!("{label:<6}\t").into_bytes(),
                (Form::Fixed, _) => b"     &\t".to_vec(),
                (Form::Free, 0) => format!("{label} ").into_bytes(),
                (Form::Free, _) => b"&".to_vec(),
            };
            bytes.extend(line.iter().map(|c| c.byte));
            if form == Form::Free && i + 1 < lines.len() {
                bytes.push(b'&');
            }
            self.line(self.source.origin(line[0].place), &bytes);
        }
    }
}
