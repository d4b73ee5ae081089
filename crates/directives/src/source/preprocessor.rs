//! Obeys `#` lines.

use std::env::consts::{ARCH, OS};

use super::condition;
use super::macros::Macros;
use super::text::{Place, ascii, is_name_char, synthetic, trim};
use crate::MacroFlag;
use crate::error::Fault;

/// What the reader must do about a `#` line.
pub enum Action {
    /// It is flang's business too.
    Keep,
    Drop,
    Include {
        name: String,
        beside: bool,
    },
    /// The next line has this number, in this file.
    Renumber(usize, Option<String>),
}

struct Conditional {
    place: Place,
    active: bool,
    /// No later branch can be taken.
    decided: bool,
}

#[derive(Default)]
pub struct Preprocessor {
    pub macros: Macros,
    open: Vec<Conditional>,
}

/// The keyword of a `#` line, in lower case, and the rest of it without C comments.
pub fn split(line: &[u8]) -> (String, Vec<u8>) {
    let text = synthetic(&line.trim_ascii_start()[1..], Place::default());
    let (mut rest, mut bytes) = (&text[..], Vec::new());
    while let [first, tail @ ..] = rest {
        rest = tail;
        if first.is(b'/') && tail.first().is_some_and(|c| c.is(b'*')) {
            let end = tail[1..]
                .windows(2)
                .position(|w| w[0].byte == b'*' && w[1].byte == b'/');
            rest = end.map_or(&[], |end| &tail[end + 3..]);
        } else {
            bytes.push(first.byte);
        }
    }
    let bytes = bytes.trim_ascii();
    let length = bytes.iter().take_while(|b| b.is_ascii_alphabetic()).count();
    let keyword = String::from_utf8_lossy(&bytes[..length]).to_ascii_lowercase();
    (keyword, bytes[length..].trim_ascii().to_vec())
}

impl Preprocessor {
    /// Defines flang's own macros and those of `flags`, and returns lines that do the same.
    pub fn predefine(&mut self, flags: &[MacroFlag]) -> Vec<u8> {
        let (os, arch) = (format!("__{OS}__"), format!("__{ARCH}__"));
        let own = [
            "__flang__",
            "__flang_major__=22",
            "__flang_minor__",
            &os,
            &arch,
        ];
        let mut lines = String::new();
        for flag in own
            .map(|text| MacroFlag::Define(text.into()))
            .iter()
            .chain(flags)
        {
            match flag {
                MacroFlag::Define(text) => {
                    let first_line = text.lines().next().unwrap_or_default();
                    let (name, value) = first_line.split_once('=').unwrap_or((first_line, "1"));
                    self.macros.define(format!("{name} {value}").as_bytes());
                    lines += &format!("#define {name} {value}\n");
                }
                MacroFlag::Undefine(name) => {
                    self.macros.undefine(name);
                    lines += &format!("#undef {name}\n");
                }
            }
        }
        lines.into_bytes()
    }

    /// Whether lines are being compiled, not skipped.
    pub fn active(&self) -> bool {
        self.open
            .last()
            .is_none_or(|conditional| conditional.active)
    }

    pub fn finish(&self) -> Result<(), Fault> {
        match self.open.last() {
            Some(open) => Err(Fault::new(open.place, "this conditional has no #endif")),
            None => Ok(()),
        }
    }

    pub fn obey(&mut self, keyword: &str, rest: &[u8], place: Place) -> Result<Action, Fault> {
        let unmatched = || Fault::new(place, format!("#{keyword} has no #if before it"));
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let active = self.active() && self.test(keyword, rest, place)?;
                let decided = active || !self.active();
                self.open.push(Conditional {
                    place,
                    active,
                    decided,
                });
            }
            "elif" | "else" => {
                let mut last = self.open.pop().ok_or_else(unmatched)?;
                last.active =
                    !last.decided && (keyword == "else" || self.test("if", rest, place)?);
                last.decided |= last.active;
                self.open.push(last);
            }
            "endif" => _ = self.open.pop().ok_or_else(unmatched)?,
            _ if self.active() => return self.command(keyword, rest, place),
            _ => {}
        }
        Ok(Action::Drop)
    }

    fn test(&self, keyword: &str, rest: &[u8], place: Place) -> Result<bool, Fault> {
        match keyword {
            _ if rest.is_empty() => Err(Fault::new(place, "this conditional has no condition")),
            "if" => condition::holds(&synthetic(rest, place), &self.macros),
            _ => Ok(self.macros.is_defined(&first_name(rest)) == (keyword == "ifdef")),
        }
    }

    fn command(&mut self, keyword: &str, rest: &[u8], place: Place) -> Result<Action, Fault> {
        let text = String::from_utf8_lossy(rest);
        let quoted = |text: &str| text.split(['"', '\'', '<', '>']).nth(1).map(String::from);
        match keyword {
            "define" => self.macros.define(rest),
            "undef" => self.macros.undefine(&first_name(rest)),
            "include" => {
                let expanded = ascii(trim(&self.macros.expand(synthetic(rest, place))?));
                if let Some(name) = quoted(&text).or_else(|| quoted(&expanded)) {
                    return Ok(Action::Include {
                        name,
                        beside: !expanded.starts_with('<'),
                    });
                }
            }
            "line" | "" => {
                if let Ok(number) = first_name(rest).parse::<u32>() {
                    let file = text.split('"').nth(1).map(String::from);
                    return Ok(Action::Renumber(number as usize, file));
                }
            }
            _ => {}
        }
        Ok(Action::Keep)
    }
}

fn first_name(text: &[u8]) -> String {
    text.iter()
        .map(|&b| char::from(b))
        .take_while(|&c| is_name_char(c))
        .collect()
}
