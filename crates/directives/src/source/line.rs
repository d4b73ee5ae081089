//! What one physical line is, by the rules that flang applies to each source form.

use crate::Form;
use crate::hpf::grammar::starts_with_keyword;

/// The length of the label field and continuation column, and so the offset of column 7.
const MARGIN: usize = 6;
const SENTINEL: &[u8] = b"hpf$";
/// flang's own directives that must stay next to the statement after them.
const ATTACHED: &[&[u8]] = &[
    b"unroll",
    b"nounroll",
    b"vector",
    b"novector",
    b"ivdep",
    b"inline",
    b"noinline",
    b"forceinline",
];

/// The part of a line that holds text.
#[derive(Clone, Copy)]
pub struct Field {
    pub start: usize,
    pub end: usize,
    /// The line is marked as a continuation.
    pub continues: bool,
    /// The blanks that fixed form supplies after `end`.
    pub padding: usize,
}

pub enum LineKind {
    Comment,
    /// `!dir$ free` or `!dir$ fixed`.
    FormChange(Form),
    /// A directive of flang's that applies to the next statement.
    Attached,
    Preprocessor,
    Code(Field),
    /// The field, and the offset of the sentinel's `$`.
    Directive(Field, usize),
}

/// The offset of the first byte that is not blank.
pub fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn strip_caseless<'a>(text: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The offset after the comment character, if the whole line is a comment.
pub fn comment_start(line: &[u8], form: Form) -> Option<usize> {
    let first = indent(line);
    match (form, line.get(first)?) {
        (Form::Fixed, b'c' | b'C' | b'*' | b'd' | b'D') if first == 0 => Some(1),
        (Form::Fixed, _) if line.starts_with(b"     !") => None,
        (_, b'!') => Some(first + 1),
        _ => None,
    }
}

/// The offset of column 7 in a fixed-form line. A tab in the margin, or a leading `&`, skips to it.
fn margin(line: &[u8]) -> usize {
    match line.iter().take(MARGIN).position(|&b| b == b'\t') {
        _ if line.starts_with(b"&") => 1,
        Some(tab) if matches!(line.get(tab + 1), Some(b'1'..=b'9')) => tab + 2,
        Some(tab) => tab + 1,
        None => MARGIN,
    }
}

/// The text of `line` from `start`. flang lifts the column limit from a line with a tab after its
/// margin.
pub fn field(line: &[u8], start: usize, form: Form, limit: Option<usize>) -> Field {
    let margin = margin(line);
    let has_tab = |end| line.iter().take(end).skip(margin).any(|&b| b == b'\t');
    let limit = limit
        .map(|columns| columns.saturating_sub(MARGIN).saturating_add(margin))
        .filter(|&end| form == Form::Fixed && !has_tab(end));
    let end = limit.map_or(line.len(), |n| n.min(line.len()));
    let padding = limit.map_or(0, |n| n - end);
    Field {
        start: start.min(end),
        end,
        continues: false,
        padding,
    }
}

pub fn classify(line: &[u8], form: Form, limit: Option<usize>) -> LineKind {
    if let Some(start) = comment_start(line, form) {
        return comment(line, start, form, limit);
    }
    let whole = field(line, 0, form, limit);
    let first = indent(line);
    if first >= whole.end {
        return LineKind::Comment;
    }
    let from = |start, continues| {
        LineKind::Code(Field {
            start,
            continues,
            ..whole
        })
    };
    let in_column_6 = form == Form::Fixed && line.starts_with(b"     ") && first == MARGIN - 1;
    let after_tab = first > 0 && first <= MARGIN && line[first - 1] == b'\t';
    match (form, line[first]) {
        (_, b'0') if in_column_6 => from(MARGIN, false),
        _ if in_column_6 => from(MARGIN, true),
        (_, b'#') => LineKind::Preprocessor,
        (Form::Free, b'&') => from(first + 1, true),
        (Form::Fixed, b'&') if first == 0 => from(1, true),
        (Form::Fixed, b'1'..=b'9') if after_tab => from(first + 1, true),
        _ => from(0, false),
    }
}

fn comment(line: &[u8], start: usize, form: Form, limit: Option<usize>) -> LineKind {
    if let Some(rest) = strip_caseless(&line[start..], b"dir$") {
        let is = |word: &[u8]| strip_caseless(rest.trim_ascii(), word).is_some();
        return match () {
            () if is(b"free") => LineKind::FormChange(Form::Free),
            () if is(b"fixed") => LineKind::FormChange(Form::Fixed),
            () if ATTACHED.iter().any(|word| is(word)) => LineKind::Attached,
            () => LineKind::Comment,
        };
    }
    let debug_line = matches!(line[0], b'd' | b'D');
    let Some(rest) = strip_caseless(&line[start..], SENTINEL).filter(|_| !debug_line) else {
        return LineKind::Comment;
    };
    let after = start + SENTINEL.len();
    let in_column_6 = form == Form::Fixed && after == MARGIN - 1;
    let (skip, continues) = match (rest.first(), rest.get(indent(rest))) {
        (_, Some(b'&')) => (indent(rest) + 1, true),
        (Some(b'+'), _) => (1, true),
        (Some(b'0'), _) if in_column_6 => (1, false),
        (Some(b'\t'), Some(b'1'..=b'9')) if in_column_6 && indent(rest) == 1 => (2, true),
        (Some(mark), _) if in_column_6 && !mark.is_ascii_whitespace() => {
            let continues = !starts_with_keyword(&String::from_utf8_lossy(rest));
            (usize::from(continues), continues)
        }
        _ => (0, false),
    };
    let text = field(line, after + skip, form, limit);
    LineKind::Directive(Field { continues, ..text }, after - 1)
}

/// The file that an INCLUDE line names.
pub fn included_name(text: &[u8]) -> Option<&[u8]> {
    let open = text.iter().position(|b| matches!(b, b'\'' | b'"'))?;
    let keyword = text[..open].iter().filter(|b| !b.is_ascii_whitespace());
    let name = text[open + 1..].split(|&b| b == text[open]).next()?;
    keyword
        .map(u8::to_ascii_lowercase)
        .eq(*b"include")
        .then_some(name)
}

/// A line of OpenMP's conditional compilation, with blanks in place of its sentinel.
pub fn conditional(line: &[u8], form: Form) -> Option<Vec<u8>> {
    let start = comment_start(line, form)?;
    let rest = line[start..].strip_prefix(b"$")?;
    let is_code = match form {
        Form::Free => matches!(rest.first(), Some(b' ' | b'\t' | b'&')),
        Form::Fixed => {
            let mut label = rest.iter().take(3).take_while(|&&b| b != b'\t');
            b"!cC*".contains(&line[0]) && label.all(|b| matches!(b, b' ' | b'0'..=b'9'))
        }
    };
    is_code.then(|| [&line[..start - 1], b"  ", rest].concat())
}
