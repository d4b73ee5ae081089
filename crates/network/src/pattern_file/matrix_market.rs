//! Reads a Matrix Market file as a pattern: entry (i, j) is the bytes that rank i − 1 sends to rank
//! j − 1.

use super::{Admission, Fault, ListedPhase, number, quoted, too_many_connections};
use crate::{Connection, MAX_CONNECTIONS};

const BANNER: &str = "%%MatrixMarket";

pub(super) fn has_banner(text: &str) -> bool {
    let start = text.trim_start().get(..BANNER.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub(super) fn parse(text: &str, admission: &mut Admission) -> Result<ListedPhase, Fault> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty());
    let (banner_line, banner) = lines.next().unwrap_or_default();
    let mut matrix = Matrix::of_banner(banner).map_err(|cause| Fault(banner_line, cause))?;
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (size_line, size) = lines.next().unwrap_or((banner_line, ""));
    let at_size_line = |cause| Fault(size_line, cause);
    let stated = matrix.read_size(size).map_err(at_size_line)?;

    let (mut connections, mut found) = (Vec::new(), 0);
    for (line, entry) in lines {
        found += 1;
        if found > stated {
            let cause = format!("line {size_line} gives {stated} entries, and this is one more");
            return Err(Fault(line, cause));
        }
        (matrix.read_entry(entry, admission, &mut connections)).map_err(|c| Fault(line, c))?;
    }
    if found < stated {
        let cause = format!("this line gives {stated} entries, but the file has {found}");
        return Err(at_size_line(cause));
    }
    Ok(ListedPhase {
        name: None,
        line: size_line,
        repeat: 1,
        computing: Vec::new(),
        pattern: connections.into(),
    })
}

#[derive(Default)]
struct Matrix {
    /// Lists every entry, column by column, with no indices.
    dense: bool,
    has_values: bool,
    /// Lists only one of each two mirrored entries.
    symmetric: bool,
    rows: u64,
    columns: u64,
    /// The row and column, from 0, of a dense matrix's next entry.
    next: (u64, u64),
}

impl Matrix {
    fn of_banner(banner: &str) -> Result<Self, String> {
        let lower = banner.to_ascii_lowercase();
        let words: Vec<_> = lower.split_whitespace().skip(1).collect();
        match words[..] {
            [
                "matrix",
                format @ ("coordinate" | "array"),
                field @ ("integer" | "unsigned-integer" | "real" | "double" | "pattern"),
                symmetry @ ("general" | "symmetric"),
            ] if (format, field) != ("array", "pattern") => Ok(Self {
                dense: format == "array",
                has_values: field != "pattern",
                symmetric: symmetry == "symmetric",
                ..Self::default()
            }),
            _ => Err(format!(
                "expected `matrix`, then coordinate or array, then integer, real or pattern, \
                 then general or symmetric; found {}",
                quoted(&words.join(" "))
            )),
        }
    }

    /// Gives the number of entries.
    fn read_size(&mut self, line: &str) -> Result<u64, String> {
        let names = ["number of rows", "number of columns", "number of entries"];
        let size = numbers(line, &names[..if self.dense { 2 } else { 3 }])?;
        (self.rows, self.columns) = (size[0], size[1]);
        if self.rows == 0 || self.columns == 0 {
            return Err("a dimension is zero; each must be at least 1".into());
        }
        if self.symmetric && self.rows != self.columns {
            return Err("a symmetric matrix must be square".into());
        }
        match size.get(2) {
            Some(&entries) if entries > MAX_CONNECTIONS as u64 => Err(too_many_connections()),
            Some(&entries) => Ok(entries),
            None if self.symmetric => Ok(self.rows.saturating_mul(self.rows.saturating_add(1)) / 2),
            None => Ok(self.rows.saturating_mul(self.columns)),
        }
    }

    fn read_entry(
        &mut self,
        line: &str,
        admission: &mut Admission,
        connections: &mut Vec<Connection>,
    ) -> Result<(), String> {
        let ((src, dst), bytes) = if self.dense {
            let (row, column) = self.next;
            self.next = match row + 1 == self.rows {
                true if self.symmetric => (column + 1, column + 1),
                true => (0, column + 1),
                false => (row + 1, column),
            };
            match numbers(line, &["size"])?[0] {
                0 => return Ok(()),
                bytes => ((row, column), Some(bytes)),
            }
        } else {
            let names = ["row", "column", "size"];
            let entry = numbers(line, &names[..if self.has_values { 3 } else { 2 }])?;
            let (row, column, rows, columns) = (entry[0], entry[1], self.rows, self.columns);
            if !(1..=rows).contains(&row) || !(1..=columns).contains(&column) {
                return Err(format!(
                    "entry ({row}, {column}) is outside the {rows} by {columns} matrix, \
                     whose indices count from 1"
                ));
            }
            ((row - 1, column - 1), entry.get(2).copied())
        };
        connections.push(admission.admit(src, dst, bytes)?);
        if self.symmetric && src != dst {
            connections.push(admission.admit(dst, src, bytes)?);
        }
        Ok(())
    }
}

/// A line of exactly as many whole numbers as there are `names`.
fn numbers(line: &str, names: &[&str]) -> Result<Vec<u64>, String> {
    let mut cells = line.split_whitespace();
    let read = |name: &&str| number::whole(cells.next().unwrap_or(""), name, number::POINT);
    let numbers = names.iter().map(read).collect::<Result<_, _>>()?;
    match cells.next() {
        Some(extra) => Err(format!("expected the line to end before {}", quoted(extra))),
        None => Ok(numbers),
    }
}
