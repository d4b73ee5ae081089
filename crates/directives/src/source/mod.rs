//! Reads a file into statements and directives.
//!
//! The result has includes expanded and conditionals decided, so flang sees exactly the lines that
//! were analysed. Each line remembers the file and number that it came from.

mod condition;
mod line;
mod logical;
mod macros;
mod preprocessor;
mod reader;
pub mod text;

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

pub use reader::read;

use crate::error::Fault;
use crate::{Error, Form};
use text::{Char, Place};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub file: Rc<Path>,
    pub number: usize,
}

pub struct Line {
    pub origin: Origin,
    pub bytes: Vec<u8>,
    pub form: Form,
    /// False for a line that has been obeyed here and that flang must not see.
    pub kept: bool,
    /// The offset of the `$` of a directive's sentinel.
    pub sentinel: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Statement {
        label: Option<u32>,
    },
    /// `cut`: the column limit hid some of its text.
    Directive {
        cut: bool,
    },
    /// A comment that may be a Fortran D directive.
    Remark,
    /// An include that was left for flang to find; it may declare anything.
    UnreadInclude,
}

pub struct Item {
    pub kind: ItemKind,
    /// With macros expanded, and without label or sentinel. Never empty.
    pub text: Vec<Char>,
    /// Statements that semicolons separate have the same lines.
    pub lines: Range<usize>,
}

impl Item {
    pub fn place(&self) -> Place {
        self.text[0].place
    }
}

pub struct Source {
    pub form: Form,
    /// `#define` lines for the macros of the command line.
    pub prologue: Vec<u8>,
    pub lines: Vec<Line>,
    pub items: Vec<Item>,
}

impl Source {
    pub fn origin(&self, place: Place) -> &Origin {
        &self.lines[place.line as usize].origin
    }

    pub fn locate(&self, fault: Fault) -> Error {
        let Line { origin, bytes, .. } = &self.lines[fault.place.line as usize];
        Error {
            file: origin.file.to_path_buf(),
            line: origin.number,
            column: fault.place.column as usize + 1,
            message: fault.message,
            source_line: String::from_utf8_lossy(bytes).into(),
        }
    }
}
