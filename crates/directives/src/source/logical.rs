//! Joins a line and its continuations into one text, without comments.

use std::ops::Range;

use super::line::Field;
use super::text::{Char, Place, Squeezed};
use crate::Form;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Statement,
    Directive,
    /// A comment that may be a Fortran D directive.
    Remark,
}

pub struct LogicalLine {
    pub role: Role,
    pub text: Vec<Char>,
    pub lines: Range<usize>,
    /// The last line ended in `&`.
    pub unfinished: bool,
    quote: Option<u8>,
    hollerith: usize,
}

impl LogicalLine {
    pub fn new(role: Role, first_line: usize) -> Self {
        let lines = first_line..first_line;
        Self {
            role,
            text: Vec::new(),
            lines,
            unfinished: false,
            quote: None,
            hollerith: 0,
        }
    }

    /// Adds the line with index `index`.
    pub fn append(&mut self, index: usize, line: &[u8], field: Field, form: Form) {
        let place = |column: usize| Place {
            line: index as u32,
            column: column as u32,
        };
        if self.unfinished && !field.continues && self.quote.is_none() {
            self.push(b' ', place(field.start));
        }
        self.lines.end = index + 1;
        self.unfinished = false;
        let mut column = field.start;
        while column < field.end {
            let (byte, rest) = (line[column], &line[column + 1..field.end]);
            let literal = self.quote.is_some() || self.hollerith > 0;
            match byte {
                b'!' if !literal => break,
                b'&' if form == Form::Free || !literal => {
                    let next = rest.trim_ascii_start().first();
                    if next.is_none() || (!literal && next == Some(&b'!')) {
                        self.unfinished = form == Form::Free || self.role != Role::Statement;
                        return;
                    }
                }
                b'/' if !literal && rest.starts_with(b"*") => {
                    if let Some(length) = rest[1..].windows(2).position(|pair| pair == b"*/") {
                        column += length + "/**/".len();
                        continue;
                    }
                }
                _ => {}
            }
            let zero_in_column_6 = form == Form::Fixed && column == 5 && byte == b'0';
            let blank = zero_in_column_6 && !line[..column].contains(&b'\t') && field.start == 0;
            self.push(if blank { b' ' } else { byte }, place(column));
            column += 1;
        }
        let literal = self.quote.is_some() || self.hollerith > 0;
        for _ in 0..if literal {
            field.padding
        } else {
            field.padding.min(1)
        } {
            self.push(b' ', place(column));
        }
    }

    fn push(&mut self, byte: u8, place: Place) {
        let mut literal = true;
        match (self.quote, byte) {
            _ if self.hollerith > 0 => self.hollerith -= 1,
            (Some(open), _) => self.quote = self.quote.filter(|_| open != byte),
            (None, b'\'' | b'"') => self.quote = Some(byte),
            (None, _) => {
                literal = false;
                if matches!(byte, b'h' | b'H') {
                    self.hollerith = self.hollerith_count().unwrap_or(0);
                }
            }
        }
        self.text.push(Char {
            byte,
            literal,
            place,
        });
    }

    /// The count that the text ends in, if an `H` after it would start a Hollerith constant.
    fn hollerith_count(&self) -> Option<usize> {
        let digit = |c: &Char| !c.literal && c.byte.is_ascii_digit();
        let last = self.text.iter().rposition(|c| !digit(c) && !c.is_blank())?;
        let count = Squeezed::of(&self.text[last + 1..]).code.parse().ok()?;
        let keyword = self.text.iter().filter(|c| !c.is_blank() && !digit(c));
        let starts_with = |word: &[u8]| {
            let head = keyword.clone().take(word.len());
            head.map(|c| c.byte.to_ascii_lowercase())
                .eq(word.iter().copied())
        };
        let possible = match self.text[last].byte {
            b'(' | b',' | b'/' | b'=' => true,
            // Elsewhere `*8 h` is a length and a name.
            b'*' => starts_with(b"data"),
            _ => starts_with(b"format("),
        };
        possible.then_some(count)
    }
}
