//! The program's files, as the ranks see them. Those on disk are only read; what the program writes stays here.

use super::Machine;
use super::path::Path;
use crate::program::{FileAccess, Line};
use crate::value::Value;
use indexmap::{IndexMap, IndexSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// A larger file is data, and no deck.
const MOST_BYTES: u64 = 1 << 20;

#[derive(PartialEq)]
enum Contents {
    Missing,
    Unknown,
    Known(Vec<u8>),
}

pub(crate) struct Files {
    input: Option<PathBuf>,
    names: IndexSet<Vec<u8>>,
    /// Each with the last rank that has asked for its size.
    contents: IndexMap<usize, (Contents, Option<u32>)>,
    /// What was taken from the disk, with the line of the first use.
    remarks: Vec<(Line, String)>,
    /// Whether a file has changed after another rank had looked at it.
    is_raced: bool,
}

impl Files {
    pub(super) fn new(input: Option<PathBuf>) -> Self {
        Self {
            input,
            names: IndexSet::from([Vec::new()]),
            contents: IndexMap::new(),
            remarks: Vec::new(),
            is_raced: false,
        }
    }

    /// What the analysis rests on, unless its view of some file was not sound.
    pub(crate) fn consulted(&self) -> Option<Vec<(Line, String)>> {
        (!self.is_raced).then(|| self.remarks.clone())
    }

    fn load(&mut self, name: usize, line: Line) -> Contents {
        let path = match name {
            0 => self.input.clone(),
            _ => self
                .names
                .get_index(name)
                .map(|own| OsStr::from_bytes(own).into()),
        };
        let Some(path) = path else {
            return Contents::Unknown;
        };
        let read = || ccopt_network::read_within(&path, MOST_BYTES).ok();
        let (contents, fact) = match path.is_file().then(read) {
            Some(Some(bytes)) => (Contents::Known(bytes), "as it is now"),
            None if !path.exists() => (Contents::Missing, "being absent"),
            _ => return Contents::Unknown,
        };
        self.remarks.push((
            line,
            format!("the analysis rests on {} {fact}", path.display()),
        ));
        contents
    }
}

impl Machine<'_> {
    pub(super) fn file(
        &mut self,
        access: FileAccess,
        operands: [Value; 2],
        line: Line,
        path: &Path,
    ) -> Value {
        let files = &mut *self.shared.files.borrow_mut();
        let name = operands[0].known().map(|own| own as usize);
        let result = match (access, name, operands[1].known()) {
            (FileAccess::Name, Some(name), Some(byte)) => {
                let longer = files
                    .names
                    .get_index(name)
                    .map(|own| [own, &[byte as u8][..]].concat());
                longer.map(|own| files.names.insert_full(own).0 as i64)
            }
            (FileAccess::Size, Some(name), _) => {
                if !files.contents.contains_key(&name) {
                    // The models have no lines of their own.
                    let line = self
                        .callers
                        .iter()
                        .copied()
                        .chain([line])
                        .rfind(|&own| own != 0)
                        .unwrap_or(0);
                    let contents = files.load(name, line);
                    files.contents.insert(name, (contents, None));
                }
                let (contents, reader) = &mut files.contents[&name];
                *reader = Some(self.rank);
                Some(match contents {
                    Contents::Missing => -1,
                    Contents::Unknown => -2,
                    Contents::Known(bytes) => bytes.len() as i64,
                })
            }
            (FileAccess::Size, None, _) => Some(-2),
            (FileAccess::Byte, Some(name), Some(at)) => {
                self.fed = self.steps;
                self.limit = self
                    .limit
                    .max(self.steps + self.shared.budget / 4)
                    .min(self.shared.budget);
                match files.contents.get(&name) {
                    Some((Contents::Known(bytes), _)) => {
                        bytes.get(at as usize).map(|&own| own.into())
                    }
                    _ => None,
                }
            }
            (FileAccess::Put, Some(name), byte) => {
                let (contents, reader) = files
                    .contents
                    .entry(name)
                    .or_insert((Contents::Unknown, None));
                files.is_raced |=
                    reader.is_some_and(|own| own != self.rank) && *contents != Contents::Unknown;
                match (
                    byte.filter(|_| path.guard.is_empty() && self.weight == 1.0),
                    contents,
                ) {
                    (Some(-1), contents) => *contents = Contents::Known(Vec::new()),
                    (Some(byte @ 0..), Contents::Known(bytes)) => bytes.push(byte as u8),
                    (_, contents) => *contents = Contents::Unknown,
                }
                None
            }
            _ => None,
        };
        result.map_or_else(|| self.values().because(&operands, line), Value::number)
    }
}
