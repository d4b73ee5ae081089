//! Whole numbers as spreadsheets and numerical libraries write them: `1024`, `1,024`, `1024.0` or
//! `1.024E+03`. A cell that could be two different numbers is refused.

use super::quoted;

/// What may part thousands under any convention.
const SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// The marks that may stand before a fraction. The other of `.` and `,` then parts thousands.
pub(super) type DecimalMarks = &'static [char];
pub(super) const POINT: DecimalMarks = &['.'];
pub(super) const POINT_OR_COMMA: DecimalMarks = &['.', ','];

/// Whether `text` is a number of any kind, and so not a title or a column's name.
pub(super) fn is_number(text: &str) -> bool {
    POINT_OR_COMMA
        .iter()
        .any(|&mark| read(text, mark).is_some())
}

/// Reads `text`, which a message calls `what`.
pub(super) fn whole(text: &str, what: &str, marks: DecimalMarks) -> Result<u64, String> {
    if let Ok(plain) = text.parse() {
        return Ok(plain);
    }
    let readings: Vec<_> = marks.iter().filter_map(|&mark| read(text, mark)).collect();
    let mut whole: Vec<_> = readings.iter().filter(|n| n.fract() == 0.0).collect();
    whole.dedup();
    let cell = quoted(text);
    match whole[..] {
        _ if text.is_empty() => Err(format!("the {what} is missing")),
        _ if readings.iter().any(|&n| n < 0.0) => Err(format!("the {what} {cell} is negative")),
        [] => Err(format!("the {what} {cell} is not a whole number")),
        [&number] if number < u64::MAX as f64 => Ok(number as u64),
        [_] => Err(format!("the {what} {cell} is too large")),
        [one, other, ..] => Err(format!(
            "the {what} {cell} could be {one} or {other}; save it as plain digits"
        )),
    }
}

/// Refuses a number that may have a fraction, if it has two readings.
pub(super) fn refuse_ambiguous(text: &str, what: &str, marks: DecimalMarks) -> Result<(), String> {
    match Vec::from_iter(marks.iter().filter_map(|&mark| read(text, mark)))[..] {
        [one, other] if one != other => Err(format!(
            "the {what} {} could be {one} or {other}; give it in a unit that makes it a whole number",
            quoted(text)
        )),
        _ => Ok(()),
    }
}

fn read(text: &str, mark: char) -> Option<f64> {
    let text = text.replace('\u{2212}', "-");
    let (integer, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let parts_thousands = |c| c == '.' || c == ',' || SPACES.contains(&c);
    let groups: Vec<_> = integer.split(parts_thousands).collect();
    let leading = groups[0].trim_start_matches(['-', '+']);
    let in_threes = (1..=3).contains(&leading.len())
        && !leading.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !in_threes {
        return None;
    }
    let point = if text.contains(mark) { "." } else { "" };
    let number: f64 = (groups.concat() + point + fraction).parse().ok()?;
    number.is_finite().then_some(number)
}
