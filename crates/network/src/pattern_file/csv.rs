//! Reads the rows of a CSV pattern into phases.

use super::columns::{self, Column, Columns};
use super::visits::{self, Block};
use super::{Admission, Fault, ListedPhase, number, quoted, too_many_connections};
use crate::units::parse_bytes;
use crate::{Connection, MAX_CONNECTIONS, Picoseconds};

/// `text` has only `\n` between its lines.
pub(super) fn parse(
    text: &str,
    admission: &mut Admission,
    warnings: &mut Vec<Fault>,
) -> Result<Vec<ListedPhase>, Fault> {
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
    let (mut blocks, unit) = (Vec::new(), columns.unit_of_time());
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
            return visits::phases(blocks, columns.lines_above, warnings);
        }
        let cells: Vec<_> = columns::trimmed(&row, columns.delimiter).collect();
        let row = Row {
            columns: &columns,
            cells: &cells,
        };
        if row.is_data() {
            let connection = row.connection(admission).map_err(at_line)?;
            let block = Block::for_row(&mut blocks, row.cell(Column::Phase), line);
            block.connections.push(connection);
            let computing = row.computing(unit.as_deref()).map_err(at_line)?;
            block
                .computing
                .extend((computing.0 > 0).then_some((connection.src, computing)));
            if row
                .cell(Column::Repeat)
                .is_some_and(|cell| !cell.is_empty())
            {
                block.set_repeat(
                    row.whole(Column::Repeat, "repeat count").map_err(at_line)?,
                    line,
                )?;
            }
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

    /// A plain number has the `unit` of the header.
    fn computing(&self, unit: Option<&str>) -> Result<Picoseconds, String> {
        let cell = self.cell(Column::Compute).unwrap_or_default();
        let has_comma = self.columns.decimal_marks() == number::POINT_OR_COMMA;
        let digits = cell.trim_end_matches(char::is_alphabetic).trim();
        number::refuse_ambiguous(digits, "computing time", self.columns.decimal_marks())?;
        let mut text = if has_comma {
            cell.replace(',', ".")
        } else {
            cell.to_owned()
        };
        if !text.ends_with(char::is_alphabetic) {
            text += unit.unwrap_or_default();
        }
        match cell {
            "" => Ok(Picoseconds(0)),
            _ => (text.parse())
                .map_err(|cause| format!("the computing time {}: {cause}", quoted(cell))),
        }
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
