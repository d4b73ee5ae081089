//! The text of an HLO module, as XLA prints it: computations, with an instruction on each line.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// A line, counted from 1, and what is wrong with it.
pub(super) type Fault = (u64, String);

pub(super) struct Instruction<'a> {
    pub line: u64,
    pub name: &'a str,
    pub shape: &'a str,
    pub opcode: &'a str,
    pub operands: Vec<&'a str>,
    attributes: &'a str,
}

#[derive(Default)]
pub(super) struct Computation<'a> {
    pub instructions: Vec<Instruction<'a>>,
    positions: FxHashMap<&'a str, usize>,
}

pub(super) struct Module<'a> {
    pub header: &'a str,
    pub computations: FxHashMap<&'a str, Computation<'a>>,
    pub entry: &'a str,
}

/// The characters outside brackets, strings and comments, with their positions. An opening bracket is outside.
fn outermost(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0usize, 0);
    std::iter::from_fn(move || {
        loop {
            let (start, was_outside) = (at, depth == 0);
            match bytes.get(at..)? {
                [] => return None,
                [b'"', ..] => {
                    at += 1;
                    while *bytes.get(at)? != b'"' {
                        at += 1 + usize::from(bytes[at] == b'\\');
                    }
                }
                [b'/', b'*', ..] => at += text[at..].find("*/")? + 1,
                [b'(' | b'[' | b'{', ..] => depth += 1,
                [b')' | b']' | b'}', ..] => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
            if was_outside {
                return Some((start, bytes[start]));
            }
        }
    })
}

/// The items of a list, which commas outside any brackets divide.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let ends = outermost(text)
        .filter(|own| own.1 == b',')
        .map(|own| own.0)
        .chain([text.len()]);
    let spans = ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end));
    spans
        .map(|span: Range<usize>| text[span].trim())
        .filter(|own| !own.is_empty())
}

/// What the outer brackets of `text` hold.
pub(super) fn inside(text: &str, open: char, close: char) -> Option<&str> {
    text.trim().strip_prefix(open)?.strip_suffix(close)
}

pub(super) fn numbers(list: &str) -> Option<Vec<u64>> {
    items(list).map(|own| own.parse().ok()).collect()
}

/// The value of `key` in a list of `key=value`.
pub(super) fn attribute<'a>(list: &'a str, key: &str) -> Option<&'a str> {
    items(list)
        .find_map(|own| own.strip_prefix(key)?.trim_start().strip_prefix('='))
        .map(str::trim)
}

/// The last word, without its `%`.
pub(super) fn symbol(text: &str) -> &str {
    text.rsplit(['%', ' ', '/']).next().unwrap_or(text)
}

impl<'a> Instruction<'a> {
    fn parse(line: u64, text: &'a str) -> Option<Self> {
        let (name, rest) = text.split_once('=')?;
        let rest = rest.trim_start();
        let (shape, rest) =
            rest.split_at(outermost(rest).find(|own| own.1.is_ascii_whitespace())?.0);
        let (opcode, rest) = rest.split_at(rest.find('(')?);
        let (operands, attributes) =
            rest.split_at(outermost(rest).nth(1).map_or(rest.len(), |own| own.0));
        let (opcode, operands) = (opcode.trim(), inside(operands, '(', ')')?);
        let operands = items(operands)
            .filter(|_| !matches!(opcode, "constant" | "parameter"))
            .map(symbol)
            .collect();
        Some(Self {
            line,
            name: symbol(name.trim()),
            shape,
            opcode,
            operands,
            attributes,
        })
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        attribute(self.attributes, key)
    }

    /// The number or the list that follows `key`, anywhere in its JSON `backend_config`.
    pub fn configured(&self, key: &str) -> Option<Vec<u64>> {
        let rest = self.get("backend_config")?.split_once(key)?.1;
        let digits = rest[..rest.find([']', '}'])?].split(|own: char| !own.is_ascii_digit());
        digits
            .filter(|own| !own.is_empty())
            .map(|own| own.parse().ok())
            .collect()
    }
}

impl<'a> Computation<'a> {
    pub fn operand(&self, user: &Instruction, at: usize) -> Result<&Instruction<'a>, Fault> {
        let name = user
            .operands
            .get(at)
            .ok_or_else(|| (user.line, format!("`{}` lacks an operand", user.opcode)))?;
        let position = self.positions.get(name).ok_or_else(|| {
            (
                user.line,
                format!("its computation has no instruction `{name}`"),
            )
        })?;
        match &self.instructions[*position] {
            own if own.line < user.line => Ok(own),
            _ => Err((
                user.line,
                format!(
                    "it needs `{name}`, which comes later: the dependences form a cycle, or are out of order"
                ),
            )),
        }
    }
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Fault> {
        let mut lines = (1..)
            .zip(text.lines().map(str::trim))
            .filter(|own| !own.1.is_empty() && !own.1.starts_with("//"));
        let Some(header) = lines.find_map(|own| own.1.strip_prefix("HloModule")) else {
            let advice = if text.contains("stablehlo.") {
                "; this is StableHLO, so print the module after compile()"
            } else {
                ""
            };
            return Err((
                1,
                format!("expected a line that starts with HloModule{advice}"),
            ));
        };
        let (mut computations, mut entry) = (FxHashMap::default(), None);
        // Tables of source locations stand between the computations.
        while let Some((first, heading)) = lines.find(|own| own.1.ends_with('{')) {
            let name = heading
                .strip_prefix("ENTRY")
                .unwrap_or(heading)
                .trim_start()
                .trim_start_matches('%');
            let (name, mut own) = (
                name.split([' ', '(', '{']).next().unwrap_or(name),
                Computation::default(),
            );
            entry = entry.or(heading.starts_with("ENTRY").then_some(name));
            loop {
                let (line, text) = lines.next().ok_or_else(|| {
                    (
                        first,
                        format!("computation `{name}` does not end: the file is truncated"),
                    )
                })?;
                if text.starts_with('}') {
                    break;
                }
                let instruction = Instruction::parse(line, text).ok_or((
                    line,
                    "expected an instruction, as in %y = f32[8]{0} negate(%x)".into(),
                ))?;
                own.positions
                    .insert(instruction.name, own.instructions.len());
                own.instructions.push(instruction);
            }
            computations.insert(name, own);
        }
        let last = text.lines().count() as u64;
        Ok(Self {
            header,
            computations,
            entry: entry.ok_or((
                last,
                "there is no ENTRY computation: the file is truncated".into(),
            ))?,
        })
    }

    /// The computation that an instruction names.
    pub fn called(
        &self,
        caller: &Instruction,
        name: Option<&str>,
    ) -> Result<(&'a str, &Computation<'a>), Fault> {
        let name = symbol(name.ok_or_else(|| {
            (
                caller.line,
                format!("`{}` names no computation", caller.opcode),
            )
        })?);
        let (name, own) = self
            .computations
            .get_key_value(name)
            .ok_or_else(|| (caller.line, format!("there is no computation `{name}`")))?;
        Ok((name, own))
    }
}
