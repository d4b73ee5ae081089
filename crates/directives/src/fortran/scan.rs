//! Cuts up squeezed statements.

use crate::source::text::is_name_char;

/// The name that `code` starts with, and the rest.
pub fn name(code: &str) -> Option<(&str, &str)> {
    let end = code.find(|c| !is_name_char(c)).unwrap_or(code.len());
    (end > 0 && !code.as_bytes()[0].is_ascii_digit()).then(|| code.split_at(end))
}

pub fn is_name(code: &str) -> bool {
    name(code).is_some_and(|(_, rest)| rest.is_empty())
}

pub fn digits(code: &str) -> (&str, &str) {
    code.split_at(code.bytes().take_while(u8::is_ascii_digit).count())
}

/// The characters outside all brackets, outermost closing brackets included, with their offsets.
pub fn outer(code: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    code.char_indices().filter(move |(_, c)| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth == 0
    })
}

/// The inside of the brackets that `code` starts with, and the rest.
pub fn group(code: &str) -> Option<(&str, &str)> {
    let (close, _) = code.starts_with(['(', '[']).then(|| outer(code).next())??;
    Some((&code[1..close], &code[close + 1..]))
}

/// The pieces of `code` between the `separators` that are outside all brackets.
pub fn split<'a>(code: &'a str, separators: &[char]) -> Vec<&'a str> {
    let ends = outer(code)
        .filter(|(_, c)| separators.contains(c))
        .map(|(end, _)| end);
    let mut start = 0;
    let piece = |end| &code[std::mem::replace(&mut start, end + 1)..end];
    ends.chain([code.len()]).map(piece).collect()
}

/// What comes before and after a `::` outside all brackets.
pub fn double_colon(code: &str) -> Option<(&str, &str)> {
    let (at, _) = outer(code).find(|&(at, _)| code[at..].starts_with("::"))?;
    Some((&code[..at], &code[at + 2..]))
}

/// What follows the first of `keywords` that `code` starts with.
pub fn after<'a>(code: &'a str, keywords: &[&str]) -> Option<&'a str> {
    keywords
        .iter()
        .find_map(|keyword| code.strip_prefix(keyword))
}
