//! A report in the formats of other tools. `docs/formats.md` describes them.

pub(super) mod matrix;
pub(super) mod schedule;
pub(super) mod simgrid;
pub(super) mod switches;
pub(super) mod trace;

/// The user's text as a cell that no spreadsheet takes for a formula.
pub(super) fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}
