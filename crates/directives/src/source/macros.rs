//! The preprocessor's macros. They are expanded here so that statements can be classified and
//! directives parsed; flang still expands the statements that are passed through.

use std::collections::HashMap;

use super::text::{Char, Place, ascii, synthetic, trim};
use crate::error::Fault;

const MAX_DEPTH: usize = 100;
/// The bytes that expanding one statement may produce, intermediate results included.
const MAX_EXPANSION: usize = 1 << 20;

struct Macro {
    parameters: Option<Vec<String>>,
    body: Vec<Char>,
}

#[derive(Default)]
pub struct Macros(HashMap<String, Macro>);

impl Macros {
    /// Takes what follows `#define`. flang reports a malformed definition.
    pub fn define(&mut self, definition: &[u8]) {
        let text = synthetic(definition, Place::default());
        let text = trim(&text);
        let (name, rest) = text.split_at(word_length(text));
        let list = rest
            .first()
            .filter(|c| c.is(b'('))
            .and_then(|_| arguments(rest));
        let body = trim(&rest[list.as_ref().map_or(0, |list| list.1)..]).to_vec();
        let parameters = list.map(|(names, _)| names.into_iter().map(|n| ascii(trim(n))).collect());
        self.0.insert(ascii(name), Macro { parameters, body });
    }

    pub fn undefine(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn expand(&self, text: Vec<Char>) -> Result<Vec<Char>, Fault> {
        if self.0.is_empty() {
            return Ok(text);
        }
        let mut expansion = Expansion {
            macros: self,
            active: Vec::new(),
            produced: 0,
        };
        expansion.expand(&text, 0)
    }
}

struct Expansion<'a> {
    macros: &'a Macros,
    /// Macros are not expanded inside themselves.
    active: Vec<&'a str>,
    produced: usize,
}

impl Expansion<'_> {
    fn expand(&mut self, mut text: &[Char], depth: usize) -> Result<Vec<Char>, Fault> {
        let mut out = Vec::new();
        while let Some(first) = text.first() {
            let (word, rest) = text.split_at(word_length(text).max(1));
            text = rest;
            let found = self.macros.0.get_key_value(&ascii(word));
            let Some((name, definition)) =
                found.filter(|(name, _)| !first.literal && !self.active.contains(&name.as_str()))
            else {
                out.extend(word);
                continue;
            };
            let mut actuals = Vec::new();
            if definition.parameters.is_some() {
                let Some((list, length)) = arguments(rest) else {
                    out.extend(word);
                    continue;
                };
                (actuals, text) = (list, &rest[length..]);
            }
            if depth > MAX_DEPTH || self.produced > MAX_EXPANSION {
                let message = format!("the expansion of macro `{name}` is too deep or too long");
                return Err(Fault::new(first.place, message));
            }
            let body = self.substitute(definition, &actuals, first.place, depth)?;
            self.active.push(name);
            out.extend(self.expand(&body, depth + 1)?);
            self.active.pop();
        }
        Ok(out)
    }

    /// The macro's body with its parameters replaced, and `#` and `##` applied.
    fn substitute(
        &mut self,
        definition: &Macro,
        actuals: &[&[Char]],
        place: Place,
        depth: usize,
    ) -> Result<Vec<Char>, Fault> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let mut out: Vec<Char> = Vec::new();
        let mut body = &definition.body[..];
        let mut hashes = 0;
        while let Some(first) = body.first() {
            let (word, rest) = body.split_at(word_length(body).max(1));
            body = rest;
            if first.is(b'#') || (hashes > 0 && first.is_blank()) {
                hashes += usize::from(first.is(b'#'));
                continue;
            }
            if hashes == 2 {
                while out.pop_if(|c| c.is_blank()).is_some() {}
            }
            let pasted = hashes == 2 || trim(rest).first().is_some_and(|c| c.is(b'#'));
            let before = out.len();
            match actual_for(word, parameters, actuals, place) {
                Some(actual) if hashes == 1 => {
                    let quoted = format!("\"{}\"", ascii(&actual).replace('"', "\"\""));
                    out.extend(synthetic(quoted.as_bytes(), place));
                }
                Some(actual) if pasted => out.extend(actual),
                Some(actual) => out.extend(self.expand(&actual, depth + 1)?),
                None => out.extend(word),
            }
            self.produced += out.len() - before;
            hashes = 0;
        }
        Ok(out.into_iter().map(|c| Char { place, ..c }).collect())
    }
}

fn actual_for(
    word: &[Char],
    parameters: &[String],
    actuals: &[&[Char]],
    place: Place,
) -> Option<Vec<Char>> {
    let name = word[0].in_name().then(|| ascii(word))?;
    if name == "__VA_ARGS__" {
        let first = parameters.iter().position(|p| p == "...")?;
        return Some(actuals.get(first..)?.join(&synthetic(b",", place)[0]));
    }
    let position = parameters.iter().position(|p| *p == name)?;
    Some(trim(actuals.get(position)?).to_vec())
}

fn word_length(text: &[Char]) -> usize {
    text.iter().take_while(|c| c.in_name()).count()
}

/// The items of the parenthesised list that `text` starts with, and the length up to its end.
fn arguments(text: &[Char]) -> Option<(Vec<&[Char]>, usize)> {
    let open = text
        .iter()
        .position(|c| !c.is_blank())
        .filter(|&i| text[i].is(b'('))?;
    let (mut list, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for (i, c) in text.iter().enumerate().skip(start) {
        if depth == 0 && (c.is(b',') || c.is(b')')) {
            list.push(&text[start..i]);
            start = i + 1;
            if c.is(b')') {
                return Some((list, start));
            }
        }
        depth += i32::from(c.is(b'(')) - i32::from(c.is(b')'));
    }
    None
}
