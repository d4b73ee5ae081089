//! Reads the rows of a CSV pattern into phases.

use rustc_hash::FxHashMap;

use super::columns::{self, Column, Columns};
use super::{Admission, Fault, WorkloadPhase, number, quoted, too_many_connections};
use crate::units::parse_bytes;
use crate::{Connection, MAX_CONNECTIONS};

/// `text` has only `\n` between its lines.
pub(super) fn parse(
    text: &str,
    admission: &mut Admission,
    warnings: &mut Vec<Fault>,
) -> Result<Vec<WorkloadPhase>, Fault> {
    let columns = Columns::of(text, warnings)?;
    let above = text.split_inclusive('\n').take(columns.lines_above);
    let body = &text[above.map(str::len).sum()..];
    // Counting the rows is many times quicker than reading them.
    let is_row = |(_, line): &(usize, &str)| {
        line.contains(|c: char| c.is_ascii_digit()) && !columns::starts_comment(line.trim_start())
    };
    let lines = (columns.lines_above + 1..).zip(body.lines());
    if let Some((line, _)) = lines.filter(is_row).nth(MAX_CONNECTIONS) {
        return Err(Fault(line, too_many_connections()));
    }
    let mut reader = columns::reader(body, columns.delimiter);
    let mut row = csv::StringRecord::new();
    let mut phases = Phases::default();
    loop {
        // The reader passes over empty lines without counting them as part of the row's position.
        let position = reader.position();
        let empty = body[position.byte() as usize..]
            .bytes()
            .take_while(|&b| b == b'\n');
        let line = columns.lines_above + position.line() as usize + empty.count();
        let at_line = |cause| Fault(line, cause);
        let more = reader.read_record(&mut row);
        if !more.map_err(|error| at_line(error.to_string()))? {
            return Ok(phases.finish(columns.lines_above));
        }
        let cells: Vec<_> = columns::trimmed(&row, columns.delimiter).collect();
        let row = Row {
            columns: &columns,
            cells: &cells,
        };
        if row.is_data() {
            let connection = row.connection(admission).map_err(at_line)?;
            phases.add(&row, line, connection).map_err(at_line)?;
        }
    }
}

struct Row<'a> {
    columns: &'a Columns,
    cells: &'a [&'a str],
}

impl Row<'_> {
    /// Whether it is anything but empty, a comment, or the header again.
    fn is_data(&self) -> bool {
        let first = self.cells.iter().find(|cell| !cell.is_empty());
        let is_header = (self.columns.header.as_ref()).is_some_and(|names| names == self.cells);
        first.is_some_and(|cell| !columns::starts_comment(cell)) && !is_header
    }

    /// Empty if the row is short, and `None` if the file has no such column.
    fn cell(&self, column: Column) -> Option<&str> {
        let position = self.columns.position(column)?;
        Some(self.cells.get(position).unwrap_or(&""))
    }

    fn whole(&self, column: Column, what: &str) -> Result<u64, String> {
        let text = self.cell(column).unwrap_or_default();
        number::whole(text, what, self.columns.decimal_marks())
    }

    fn connection(&self, admission: &mut Admission) -> Result<Connection, String> {
        let has_header = self.columns.header.is_some();
        let mut beyond = self.cells.iter().skip(self.columns.kinds.len());
        if let Some(extra) = beyond.find(|cell| !cell.is_empty()) {
            return Err(format!(
                "the cell {} is in no column; columns after src, dst and bytes need a header",
                quoted(extra)
            ));
        }
        let src = self.whole(Column::Src, "source rank")?;
        let dst = self.whole(Column::Dst, "destination rank")?;
        let bytes = match self.cell(Column::Bytes) {
            None => self.check_no_size().map(|()| None)?,
            Some("") if !has_header => None,
            Some(text) if text.ends_with(['B', 's']) && parse_bytes(text).is_some() => {
                parse_bytes(text)
            }
            Some(_) => Some(self.whole(Column::Bytes, "size")?),
        };
        admission.admit(src, dst, bytes)
    }

    /// Without a `bytes` column, numbers under another name to the right of the ranks may be sizes.
    fn check_no_size(&self) -> Result<(), String> {
        let names = self.columns.header.iter().flatten();
        let cells = names.zip(&self.columns.kinds).zip(self.cells);
        let mut right = cells.skip(self.columns.position(Column::Dst).unwrap_or(0));
        match right.find(|((_, kind), cell)| kind.is_none() && number::is_number(cell)) {
            Some(((name, _), _)) => Err(format!(
                "column {} is unknown; call it `bytes` if it holds sizes, or else remove it",
                quoted(name)
            )),
            None => Ok(()),
        }
    }
}

struct Phase {
    name: Option<String>,
    line: usize,
    /// With the line that first gave it.
    repeat: Option<(u64, usize)>,
    connections: Vec<Connection>,
}

#[derive(Default)]
struct Phases {
    all: Vec<Phase>,
    by_name: FxHashMap<String, usize>,
    /// That of the last row.
    current: usize,
}

impl Phases {
    /// An empty `phase` or `repeat` cell, as under a merged cell, continues the one above.
    fn add(&mut self, row: &Row, line: usize, connection: Connection) -> Result<(), String> {
        let name = row.cell(Column::Phase);
        let continues = |phase: &Phase| name == Some("") || phase.name.as_deref() == name;
        if !self.all.get(self.current).is_some_and(continues) {
            let key = name.unwrap_or_default().to_lowercase();
            self.current = *self.by_name.entry(key).or_insert(self.all.len());
        }
        if self.current == self.all.len() {
            self.all.push(Phase {
                name: name.map(Into::into),
                line,
                repeat: None,
                connections: Vec::new(),
            });
        }
        let phase = &mut self.all[self.current];
        phase.connections.push(connection);
        if row.cell(Column::Repeat).is_none_or(str::is_empty) {
            return Ok(());
        }
        let repeat = row.whole(Column::Repeat, "repeat count")?;
        match *phase.repeat.get_or_insert((repeat, line)) {
            _ if repeat == 0 => Err("the repeat count must be at least 1".into()),
            (first, _) if first == repeat => Ok(()),
            (first, first_line) => Err(format!(
                "the repeat count {repeat} differs from the {first} on line {first_line}; \
                 rows that repeat differently need different values in a `phase` column"
            )),
        }
    }

    /// Phases that all have numbers run in the order of those, and others in the order of the file.
    fn finish(mut self, header_line: usize) -> Vec<WorkloadPhase> {
        let number = |phase: &Phase| phase.name.as_deref()?.parse::<i64>().ok();
        if self.all.iter().all(|phase| number(phase).is_some()) {
            self.all.sort_by_key(number);
        }
        if self.all.is_empty() {
            self.all.push(Phase {
                name: None,
                line: header_line,
                repeat: None,
                connections: Vec::new(),
            });
        }
        let finished = self.all.into_iter().map(|phase| WorkloadPhase {
            name: phase.name,
            line: phase.line,
            repeat: phase.repeat.map_or(1, |(repeat, _)| repeat),
            pattern: phase.connections.into(),
        });
        finished.collect()
    }
}
