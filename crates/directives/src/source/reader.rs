//! Goes through the lines of a file and of the files that it includes.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::line::{self, Field, LineKind};
use super::logical::{LogicalLine, Role};
use super::preprocessor::{self, Action, Preprocessor};
use super::text::{Char, Place, Squeezed, synthetic, trim};
use super::{Item, ItemKind, Line, Origin, Source};
use crate::error::Fault;
use crate::hpf::fortran_d;
use crate::{Error, Form, Options};

const MAX_INCLUDE_DEPTH: usize = 64;
const MAX_MEBIBYTES: usize = 64;
const FIXED_EXTENSIONS: &[&str] = &["f", "F", "ff", "for", "FOR", "fpp", "FPP", "f77", "F77"];

pub fn read(path: &Path, options: &Options) -> Result<Source, Error> {
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    let fixed = FIXED_EXTENSIONS.contains(&extension);
    let form = options
        .form
        .unwrap_or(if fixed { Form::Fixed } else { Form::Free });
    let mut reader = Reader {
        options,
        source: Source {
            form,
            prologue: Vec::new(),
            lines: Vec::new(),
            items: Vec::new(),
        },
        form,
        limit: Some(options.fixed_line_length.unwrap_or(72)).filter(|&n| n > 0),
        preprocessor: Preprocessor::default(),
        pending: None,
        attached: None,
        cut: false,
        budget: MAX_MEBIBYTES << 20,
    };
    if options
        .cpp
        .unwrap_or(extension.starts_with('F') || extension == "fpp")
    {
        reader.source.prologue = reader.preprocessor.predefine(&options.macros);
    }
    let bytes = reader.load(path).map_err(|cause| Error {
        file: path.into(),
        line: 0,
        column: 0,
        message: format!("cannot read the file: {cause}"),
        source_line: String::new(),
    })?;
    let outcome = reader.file(path, &bytes, 0);
    match outcome
        .and_then(|()| reader.flush())
        .and_then(|()| reader.preprocessor.finish())
    {
        Ok(()) => Ok(reader.source),
        Err(fault) => Err(reader.source.locate(fault)),
    }
}

struct Reader<'a> {
    options: &'a Options,
    source: Source,
    form: Form,
    limit: Option<usize>,
    preprocessor: Preprocessor,
    pending: Option<LogicalLine>,
    /// The first of the lines that belong with the next item.
    attached: Option<usize>,
    /// The pending directive has text past the column limit.
    cut: bool,
    /// The bytes that may still be read.
    budget: usize,
}

impl Reader<'_> {
    fn load(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?
            .take(self.budget as u64 + 1)
            .read_to_end(&mut bytes)?;
        self.budget = self.budget.checked_sub(bytes.len()).ok_or_else(|| {
            io::Error::other(format!(
                "a source and its includes may have {MAX_MEBIBYTES} MiB"
            ))
        })?;
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(io::Error::other("it is UTF-16; save it as UTF-8"));
        }
        if !bytes.contains(&b'\n') && bytes.trim_ascii().contains(&b'\r') {
            return Err(io::Error::other(
                "its lines end in CR alone; save it with LF or CRLF",
            ));
        }
        Ok(bytes)
    }

    fn file(&mut self, path: &Path, bytes: &[u8], depth: usize) -> Result<(), Fault> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut lines = bytes.split_inclusive(|&b| b == b'\n').map(|line| {
            let end = line.iter().rposition(|b| !matches!(b, b'\r' | b'\n'));
            &line[..end.map_or(0, |last| last + 1)]
        });
        let mut next = Origin {
            file: path.into(),
            number: 1,
        };
        while let Some(line) = lines.next() {
            let index = self.source.lines.len();
            let place = Place {
                line: index as u32,
                column: line::indent(line) as u32,
            };
            let enabled = self
                .options
                .openmp
                .then(|| line::conditional(line, self.form))
                .flatten();
            let line = enabled.as_deref().unwrap_or(line);
            let kind = line::classify(line, self.form, self.limit);
            self.record(line, &mut next);
            let mut whole = line.to_vec();
            while runs_on(&kind, &whole)
                && let Some(more) = lines.next()
            {
                whole.pop_if(|last| *last == b'\\');
                whole.extend(more);
                self.record(more, &mut next);
            }
            let action = match kind {
                LineKind::Preprocessor => {
                    let (keyword, rest) = preprocessor::split(&whole);
                    if matches!(&*keyword, "define" | "undef") && !self.unfinished() {
                        self.flush()?;
                    }
                    self.preprocessor.obey(&keyword, &rest, place)?
                }
                _ if !self.preprocessor.active() => Action::Drop,
                _ if is_c_comment(&kind, line) => Action::Keep,
                _ => self.fortran(kind, line, place)?,
            };
            let (end, mut kept) = (self.source.lines.len(), false);
            match action {
                Action::Keep => kept = true,
                Action::Drop => {}
                Action::Renumber(number, file) => {
                    let file = file.map_or(next.file, |name| Path::new(&name).into());
                    next = Origin { file, number };
                }
                Action::Include { name, beside } => {
                    let directory = path.parent().filter(|_| beside);
                    kept = !self.include(&name, directory, place, depth)?;
                }
            }
            self.source.lines[index..end]
                .iter_mut()
                .for_each(|line| line.kept = kept);
        }
        Ok(())
    }

    fn record(&mut self, line: &[u8], next: &mut Origin) {
        let (origin, bytes) = (next.clone(), line.to_vec());
        self.source.lines.push(Line {
            origin,
            bytes,
            form: self.form,
            kept: false,
            sentinel: None,
        });
        next.number += 1;
    }

    /// Reads the included file, or returns false if it is not found: flang has more places to look.
    fn include(
        &mut self,
        name: &str,
        beside: Option<&Path>,
        place: Place,
        depth: usize,
    ) -> Result<bool, Fault> {
        let flagged = self.options.include_dirs.iter().map(|dir| dir.as_path());
        let directories = beside.into_iter().chain([Path::new("")]).chain(flagged);
        let Some(path) = directories
            .map(|dir| dir.join(name))
            .find(|path| path.is_file())
        else {
            self.flush()?;
            let (text, index) = (synthetic(b"include", place), place.line as usize);
            let lines = index..index + 1;
            self.source.items.push(Item {
                kind: ItemKind::UnreadInclude,
                text,
                lines,
            });
            return Ok(false);
        };
        if depth == MAX_INCLUDE_DEPTH {
            let message = format!("includes nest over {depth} deep; does `{name}` include itself?");
            return Err(Fault::new(place, message));
        }
        let bytes = self.load(&path).map_err(|cause| {
            Fault::new(place, format!("cannot read `{}`: {cause}", path.display()))
        })?;
        self.file(&path, &bytes, depth + 1)?;
        Ok(true)
    }

    fn unfinished(&self) -> bool {
        self.pending
            .as_ref()
            .is_some_and(|pending| pending.unfinished)
    }

    fn fortran(&mut self, kind: LineKind, line: &[u8], place: Place) -> Result<Action, Fault> {
        let index = place.line as usize;
        match kind {
            LineKind::Code(field) => {
                let initial = !field.continues && !self.unfinished();
                match line::included_name(&line[field.start..field.end]) {
                    Some(name) if initial => {
                        let name = String::from_utf8_lossy(name).into_owned();
                        return Ok(Action::Include { name, beside: true });
                    }
                    _ => self.add(Role::Statement, line, field, place)?,
                }
            }
            LineKind::Directive(field, dollar) => {
                self.add(Role::Directive, line, field, place)?;
                self.cut |= !line[field.end..].trim_ascii().is_empty();
                self.source.lines[index].sentinel = Some(dollar);
            }
            LineKind::FormChange(form) => {
                self.flush()?;
                self.form = form;
            }
            LineKind::Attached => self.attached = self.attached.or(Some(index)),
            LineKind::Comment if self.options.fortran_d && !self.unfinished() => {
                if let Some(start) = line::comment_start(line, self.form)
                    && fortran_d::may_be_directive(&String::from_utf8_lossy(&line[start..]))
                {
                    let field = line::field(line, start, self.form, self.limit);
                    self.add(Role::Remark, line, field, place)?;
                }
            }
            LineKind::Comment | LineKind::Preprocessor => {}
        }
        Ok(Action::Keep)
    }

    fn add(&mut self, role: Role, line: &[u8], field: Field, place: Place) -> Result<(), Fault> {
        let index = place.line as usize;
        let joins = field.continues || self.unfinished();
        let previous = self.pending.as_ref().map(|pending| pending.role);
        if joins && previous != Some(role) {
            let problem = match (previous, role) {
                (Some(Role::Directive), _) if self.unfinished() => {
                    Some("the directive before ends in `&`, so this line must start with !HPF$")
                }
                (_, Role::Directive) if field.continues => {
                    Some("this continuation line has no directive before it")
                }
                (Some(Role::Directive), _) | (_, Role::Directive) => {
                    Some("a directive cannot stand between the lines of a continued statement")
                }
                _ => None,
            };
            if let Some(message) = problem {
                return Err(Fault::new(place, message));
            }
        }
        if !joins || previous != Some(role) {
            self.flush()?;
        }
        let first = self.attached.take().unwrap_or(index);
        let pending = self
            .pending
            .get_or_insert_with(|| LogicalLine::new(role, first));
        pending.append(index, line, field, self.form);
        Ok(())
    }

    /// Turns the pending logical line into items.
    fn flush(&mut self) -> Result<(), Fault> {
        let Some(pending) = self.pending.take() else {
            return Ok(());
        };
        let cut = std::mem::take(&mut self.cut);
        let text = self.preprocessor.macros.expand(pending.text)?;
        for part in text.split(|c| c.is(b';')) {
            let (kind, text) = match pending.role {
                Role::Directive => (ItemKind::Directive { cut }, trim(part)),
                Role::Remark => (ItemKind::Remark, trim(part)),
                Role::Statement => labelled(part),
            };
            if !text.is_empty() {
                let (text, lines) = (text.to_vec(), pending.lines.clone());
                self.source.items.push(Item { kind, text, lines });
            }
        }
        Ok(())
    }
}

fn labelled(text: &[Char]) -> (ItemKind, &[Char]) {
    let length = text
        .iter()
        .take_while(|c| c.is_blank() || c.byte.is_ascii_digit())
        .count();
    let label = Squeezed::of(&text[..length]).code.parse().ok();
    (ItemKind::Statement { label }, trim(&text[length..]))
}

/// Whether `line` opens a C comment, with no statement after it.
fn is_c_comment(kind: &LineKind, line: &[u8]) -> bool {
    let text = line.trim_ascii();
    let closed_early = text.windows(2).any(|pair| pair == b"*/") && !text.ends_with(b"*/");
    matches!(kind, LineKind::Code(field) if !field.continues)
        && text.starts_with(b"/*")
        && !closed_early
}

/// Whether a `#` line or a C comment goes on into the next line.
fn runs_on(kind: &LineKind, text: &[u8]) -> bool {
    match kind {
        LineKind::Preprocessor => text.ends_with(b"\\"),
        LineKind::Code(field) if !field.continues && text.trim_ascii_start().starts_with(b"/*") => {
            !text.windows(2).any(|pair| pair == b"*/")
        }
        _ => false,
    }
}
