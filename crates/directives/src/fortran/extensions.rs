//! Takes HPF's additions to the language out of statements.

use std::ops::Range;

use super::scan::{group, split};
use crate::error::Fault;
use crate::source::text::{Char, Squeezed, ascii, is_name_char, synthetic};
use crate::{ExtrinsicKind, NUMBER_OF_PROCESSORS};

pub const INQUIRIES: [&str; 2] = ["number_of_processors", "processors_shape"];

/// Reads `EXTRINSIC(HPF_LOCAL)`, `EXTRINSIC('HPF','LOCAL')` and the like.
pub fn extrinsic_kind(prefix: &[Char]) -> Result<ExtrinsicKind, Fault> {
    let text = ascii(prefix)
        .to_ascii_lowercase()
        .replace([' ', '\'', '"'], "");
    let inside = text["extrinsic(".len()..].trim_end_matches(')');
    let arguments = inside
        .split(',')
        .filter(|argument| !argument.starts_with("external_name="));
    let words: Vec<_> = arguments.flat_map(|a| a.split(['=', '_'])).collect();
    let has = |word| words.contains(&word);
    let known = [
        "language", "model", "hpf", "fortran", "f77", "f90", "f95", "c", "global", "local",
        "serial",
    ];
    if !words.iter().all(|word| known.contains(word)) {
        let message =
            format!("unknown extrinsic kind `{inside}`; use HPF, HPF_LOCAL or HPF_SERIAL");
        return Err(Fault::new(prefix[0].place, message));
    }
    Ok(match () {
        () if has("local") => ExtrinsicKind::Local,
        () if !has("serial") && (has("hpf") || has("global")) => ExtrinsicKind::Hpf,
        () => ExtrinsicKind::Serial,
    })
}

/// The calls of the system inquiry functions in `text`, with the name of each.
pub fn inquiries(text: &[Char]) -> Vec<(Range<usize>, &'static str)> {
    let squeezed = Squeezed::of(text);
    let code = &squeezed.code;
    let mut calls = Vec::new();
    for name in INQUIRIES {
        for (start, _) in code.match_indices(name) {
            if !code[..start].ends_with(|c| is_name_char(c) || c == '%')
                && let Some((_, rest)) = group(&code[start + name.len()..])
            {
                calls.push((squeezed.original(start..code.len() - rest.len()), name));
            }
        }
    }
    calls.sort_by_key(|(range, _)| range.start);
    // A call among the arguments of another goes when that one is replaced.
    calls.dedup_by(|inner, outer| inner.0.start < outer.0.end);
    calls
}

/// Replaces `calls`. The machine is one row of processors, so a DIM argument changes nothing.
pub fn answer(text: &mut Vec<Char>, calls: Vec<(Range<usize>, &str)>, ranks: Option<u32>) {
    let count = ranks.map_or_else(|| format!("{NUMBER_OF_PROCESSORS}()"), |n| n.to_string());
    for (range, name) in calls.into_iter().rev() {
        let value = if name == INQUIRIES[0] {
            count.clone()
        } else {
            format!("[{count}]")
        };
        let place = text[range.start].place;
        text.splice(range, synthetic(value.as_bytes(), place));
    }
}

/// The statement without those items of its final `list` that are `unwanted`, or `None` if none is.
/// It also says whether the list is now empty.
pub fn without(
    text: &[Char],
    squeezed: &Squeezed,
    list: &str,
    unwanted: impl Fn(&str) -> bool,
) -> Option<(Vec<Char>, bool)> {
    let mut items = split(list, &[',']);
    items.retain(|item| !item.is_empty());
    let (dropped, kept): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| unwanted(item));
    dropped.first()?;
    let mut out = text[..squeezed.original(squeezed.range_of(list)).start].to_vec();
    for (i, item) in kept.iter().enumerate() {
        let item = &text[squeezed.original(squeezed.range_of(item))];
        out.extend(synthetic(if i > 0 { b"," } else { b"" }, item[0].place));
        out.extend(item);
    }
    Some((out, kept.is_empty()))
}
