//! Works out from the top of a CSV file what parts its cells, and what each column holds.

use super::number::{self, DecimalMarks};
use super::{Fault, quoted};

pub(super) const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
/// The header or the first connection is among this many lines that are not blank or comments.
pub(super) const TOP_LINES: usize = 50;
/// Words that name a unit of size, alone or after one of [`PREFIXES`]. Only the first three mean bytes.
const UNITS: [&str; 21] = [
    "b", "byte", "bytes", "bit", "bits", "o", "octets", "packet", "packets", "pkts", "flits",
    "word", "words", "elements", "elems", "doubles", "floats", "ints", "pages", "blocks", "",
];
const PREFIXES: [&str; 17] = [
    "", "k", "ki", "kilo", "kibi", "m", "mi", "mega", "mebi", "g", "gi", "giga", "gibi", "t", "ti",
    "tera", "tebi",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Src,
    Dst,
    Bytes,
    Phase,
    Repeat,
    Compute,
}

impl Column {
    fn of_word(word: &str) -> Option<Self> {
        match word {
            "src" | "source" | "from" | "sender" => Some(Self::Src),
            "dst" | "dest" | "destination" | "to" | "receiver" | "target" => Some(Self::Dst),
            "bytes" | "size" => Some(Self::Bytes),
            "phase" => Some(Self::Phase),
            "repeat" | "repeats" => Some(Self::Repeat),
            "compute" | "computing" => Some(Self::Compute),
            _ => None,
        }
    }
}

pub(super) struct Columns {
    pub delimiter: u8,
    /// What each column holds; `None` for one that is ignored.
    pub kinds: Vec<Option<Column>>,
    /// The cells of the header, if there is one.
    pub header: Option<Vec<String>>,
    /// The lines above the first row of data.
    pub lines_above: usize,
}

impl Columns {
    pub fn of(text: &str, warnings: &mut Vec<Fault>) -> Result<Self, Fault> {
        let mut titles = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let line_number = index + 1;
            let is_comment = starts_comment(line.trim_start());
            let readings = DELIMITERS.map(|delimiter| (delimiter, cells(line, delimiter)));
            // In a comment or a sentence, `from` and `to` are just words.
            let is_header = |(delimiter, cells): &&(u8, Vec<String>)| {
                names_both_ranks(cells, is_comment || *delimiter == b' ')
                    && !(is_comment && names_a_column_twice(cells))
            };
            if let Some((delimiter, cells)) = readings.iter().find(is_header) {
                return Self::with_header(*delimiter, cells, line_number, warnings);
            }
            let is_data = |(_, cells): &&(u8, Vec<String>)| {
                let filled = cells.iter().filter(|cell| !cell.is_empty());
                filled.take(2).filter(|c| number::is_number(c)).count() == 2
            };
            if let Some((delimiter, cells)) = readings.iter().find(is_data) {
                for (line_number, title) in titles {
                    warnings.extend(skip_title(line_number, title, *delimiter)?);
                }
                return Ok(Self::without_header(*delimiter, cells, index));
            }
            if !is_comment && line.contains(char::is_alphanumeric) {
                titles.push((line_number, line));
            }
            if titles.len() == TOP_LINES {
                break;
            }
        }
        Err(match titles.first() {
            Some(&(line_number, line)) => malformed(line_number, line),
            None => Fault(1, "the file has no connections".into()),
        })
    }

    fn with_header(
        delimiter: u8,
        names: &[String],
        line: usize,
        warnings: &mut Vec<Fault>,
    ) -> Result<Self, Fault> {
        let kinds: Vec<_> = names.iter().map(|name| column_named(name)).collect();
        for (index, (name, &kind)) in names.iter().zip(&kinds).enumerate() {
            let cell = quoted(name);
            if kind.is_none() && !name.is_empty() {
                let known = "src, dst, bytes, phase, repeat and compute";
                let cause = format!("column {cell} is ignored; the columns are {known}");
                warnings.push(Fault(line, cause));
            } else if let Some(twin) = (0..index).find(|&i| kind.is_some() && kinds[i] == kind) {
                let twin = quoted(&names[twin]);
                let cause = format!("columns {twin} and {cell} mean the same");
                return Err(Fault(line, cause));
            } else if kind == Some(Column::Bytes) && names_another_unit(name) {
                return Err(Fault(line, format!("column {cell} must count bytes")));
            }
        }
        Ok(Self {
            delimiter,
            kinds,
            header: Some(names.to_vec()),
            lines_above: line,
        })
    }

    fn without_header(delimiter: u8, first_row: &[String], lines_above: usize) -> Self {
        let margin = first_row.iter().take_while(|cell| cell.is_empty());
        let columns = [Column::Src, Column::Dst, Column::Bytes].map(Some);
        Self {
            delimiter,
            kinds: margin.map(|_| None).chain(columns).collect(),
            header: None,
            lines_above,
        }
    }

    pub fn position(&self, column: Column) -> Option<usize> {
        self.kinds.iter().position(|&kind| kind == Some(column))
    }

    /// The unit of time that the header gives the `compute` column, as in `Compute (ms)`.
    pub fn unit_of_time(&self) -> Option<String> {
        let name = &self.header.as_ref()?[self.position(Column::Compute)?];
        let unit = |word: String| match word.trim_end_matches('s') {
            "second" | "sec" => "s".to_owned(),
            "millisecond" | "msec" => "ms".to_owned(),
            "microsecond" | "usec" => "us".to_owned(),
            "nanosecond" | "nsec" => "ns".to_owned(),
            _ => word,
        };
        words(name)
            .map(unit)
            .find(|unit| format!("1{unit}").parse::<crate::Picoseconds>().is_ok())
    }

    /// Spreadsheets that write a decimal comma part their cells with something else.
    pub fn decimal_marks(&self) -> DecimalMarks {
        match self.delimiter {
            b';' | b'\t' => number::POINT_OR_COMMA,
            _ => number::POINT,
        }
    }
}

/// `#N/A` and `#DIV/0!` are a spreadsheet's failed cells, and an error here too.
pub(super) fn starts_comment(text: &str) -> bool {
    let failed = |word: &str| word == "#N/A" || word.ends_with(['!', '?']);
    text.starts_with(['#', '%']) && !text.split(DELIMITERS.map(char::from)).take(1).any(failed)
}

pub(super) fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true);
    builder.from_reader(text.as_bytes())
}

/// The cells of a row, without padding. A run of spaces is one delimiter.
pub(super) fn trimmed(row: &csv::StringRecord, delimiter: u8) -> impl Iterator<Item = &str> {
    let cells = row.iter().map(|cell| cell.trim().trim_matches('"'));
    cells.filter(move |cell| delimiter != b' ' || !cell.is_empty())
}

pub(super) fn cells(line: &str, delimiter: u8) -> Vec<String> {
    // Building a reader takes longer than reading a line.
    let row = match line.contains('"') {
        true => reader(line, delimiter).records().flatten().next(),
        false => Some(line.split(char::from(delimiter)).collect()),
    };
    let cells = row.iter().flat_map(|row| trimmed(row, delimiter));
    cells.filter(|&cell| cell != "#").map(Into::into).collect()
}

fn words(name: &str) -> impl Iterator<Item = String> {
    let words = name.split(|c: char| !c.is_alphanumeric());
    words.filter(|w| !w.is_empty()).map(str::to_lowercase)
}

/// Whether the name of a column of sizes says that they are not bytes.
fn names_another_unit(name: &str) -> bool {
    let is_other = |word: String| {
        let is_unit = |prefix: &&str| {
            word.strip_prefix(prefix)
                .is_some_and(|unit| UNITS.contains(&unit))
        };
        PREFIXES.iter().any(is_unit) && !UNITS[..3].contains(&&*word)
    };
    let brackets = name.split(['(', '[']).nth(1).unwrap_or("bytes");
    let is_plain = words(brackets).any(|word| UNITS[..3].contains(&&*word));
    words(name).any(is_other) || !is_plain && !words(name).any(|word| word == "bytes")
}

/// A name is a known word with at most two others, as in `Source rank` or `Message size (bytes)`.
fn column_named(name: &str) -> Option<Column> {
    let words: Vec<_> = words(name).collect();
    let known = words.iter().find_map(|word| Column::of_word(word));
    known.filter(|_| words.len() <= 3)
}

fn names_both_ranks(cells: &[String], and_nothing_else: bool) -> bool {
    let kinds: Vec<_> = cells.iter().map(|name| column_named(name)).collect();
    let has = |kind| kinds.contains(&kind);
    has(Some(Column::Src)) && has(Some(Column::Dst)) && !(and_nothing_else && has(None))
}

fn names_a_column_twice(cells: &[String]) -> bool {
    let kinds: Vec<_> = cells.iter().filter_map(|name| column_named(name)).collect();
    (1..kinds.len()).any(|index| kinds[..index].contains(&kinds[index]))
}

/// Above rows with no header, a line may be a title, or Excel's `sep=`, but not a broken row.
fn skip_title(line_number: usize, line: &str, delimiter: u8) -> Result<Option<Fault>, Fault> {
    let mut cells = cells(line, delimiter);
    cells.retain(|cell| !cell.is_empty());
    if line.trim_start_matches('"').starts_with("sep=") {
        Ok(None)
    } else if cells.iter().any(|cell| number::is_number(cell))
        || (cells.len() > 1 && delimiter != b' ')
    {
        Err(malformed(line_number, line))
    } else {
        let cause = format!("{} is taken as a title", quoted(line));
        Ok(Some(Fault(line_number, cause)))
    }
}

fn malformed(line_number: usize, line: &str) -> Fault {
    let expected = "src,dst[,bytes] as numbers, or a header with those names";
    let cause = format!("expected {expected}, found {}", quoted(line));
    Fault(line_number, cause)
}
