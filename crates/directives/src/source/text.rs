//! Statement text in which every byte remembers where the user wrote it.

use std::ops::Range;

/// A position in the source, after includes are expanded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// An index into `Source::lines`.
    pub line: u32,
    /// In bytes from 0.
    pub column: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Char {
    pub byte: u8,
    /// Part of a character or Hollerith constant.
    pub literal: bool,
    pub place: Place,
}

impl Char {
    /// Whether this is `byte`, outside any constant.
    pub fn is(&self, byte: u8) -> bool {
        self.byte == byte && !self.literal
    }

    pub fn is_blank(&self) -> bool {
        !self.literal && self.byte.is_ascii_whitespace()
    }

    pub fn in_name(&self) -> bool {
        !self.literal && is_name_char(self.byte.into())
    }
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

/// Text that the user did not write at `place`, but that stands for what is there.
pub fn synthetic(bytes: &[u8], place: Place) -> Vec<Char> {
    let mut quote = None;
    let convert = |&byte: &u8| {
        let inside = quote.is_some();
        match quote {
            Some(open) if open == byte => quote = None,
            None if matches!(byte, b'\'' | b'"') => quote = Some(byte),
            _ => {}
        }
        let literal = inside || quote.is_some();
        Char {
            byte,
            literal,
            place,
        }
    };
    bytes.iter().map(convert).collect()
}

pub fn trim(text: &[Char]) -> &[Char] {
    let start = text.iter().take_while(|c| c.is_blank()).count();
    let end = text.iter().rposition(|c| !c.is_blank());
    &text[start..end.map_or(start, |last| last + 1)]
}

/// One character for each byte, so that offsets agree with `text`.
pub fn ascii(text: &[Char]) -> String {
    let convert = |c: &Char| match c.byte {
        byte if byte.is_ascii_whitespace() => ' ',
        byte if byte.is_ascii_graphic() => byte.into(),
        _ => '?',
    };
    text.iter().map(convert).collect()
}

/// A statement in lower case, with no blanks and with every byte of a constant replaced by `'`.
/// The two source forms read alike this way.
pub struct Squeezed {
    pub code: String,
    offsets: Vec<usize>,
}

impl Squeezed {
    pub fn of(text: &[Char]) -> Self {
        let kept = text.iter().enumerate().filter(|(_, c)| !c.is_blank());
        let (offsets, code) = kept
            .map(|(offset, c)| {
                let plain = !c.literal && c.byte.is_ascii();
                let byte = if plain { c.byte } else { b'\'' };
                (offset, char::from(byte.to_ascii_lowercase()))
            })
            .unzip();
        Self { code, offsets }
    }

    /// The range in `code` of `part`, which must be a slice of it.
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.code.as_ptr().addr();
        start..start + part.len()
    }

    /// The range in the original text of a non-empty range of `code`.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        self.offsets[range.start]..self.offsets[range.end - 1] + 1
    }
}
