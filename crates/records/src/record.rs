//! One record of an unformatted sequential file, reached through a second unit with stream access.
//!
//! In flang's format, the bytes of a record stand between two copies of their count, in 32 bits.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::flang::{self, Handlers, Unit};

const MARKER: u64 = 4;

pub struct Record {
    /// The program's unit. It stays before the record until that is complete.
    unit: Unit,
    /// The second unit, which stands at the next item.
    pub stream: Unit,
    start: u64,
    swaps: bool,
    /// Of a record that is being read, the bytes that it holds.
    length: Option<u32>,
}

impl Record {
    /// The next record. `None` at the end of the file, or if it is damaged, which flang reports.
    pub fn to_read(unit: Unit) -> Option<Self> {
        (is_plain_file(unit, "READ") && unit.run(flang::begin_flush)).then_some(())?;
        let (file, start) = (File::open(unit.path()).ok()?, unit.position());
        let swaps = unit.answers("CONVERT", "SWAP");
        let marker = |at| {
            let mut bytes = [0; MARKER as usize];
            file.read_exact_at(&mut bytes, at).ok()?;
            Some(in_order(u32::from_ne_bytes(bytes), swaps))
        };
        let length = marker(start)?;
        (marker(start + MARKER + u64::from(length))? == length).then_some(())?;
        Self::open(unit, "READ", Some(length))
    }

    /// A new last record.
    pub fn to_write(unit: Unit) -> Option<Self> {
        is_plain_file(unit, "WRITE").then_some(())?;
        let record = Self::open(unit, "WRITE", None)?;
        end_file(unit);
        Some(record)
    }

    fn open(unit: Unit, action: &str, length: Option<u32>) -> Option<Self> {
        let (start, swaps) = (unit.position(), unit.answers("CONVERT", "SWAP"));
        let stream = unit.reopen(action, swaps)?;
        stream.seek(start + MARKER);
        Some(Self {
            unit,
            stream,
            start,
            swaps,
            length,
        })
    }

    pub fn is_read(&self) -> bool {
        self.length.is_some()
    }

    /// The bytes that the items so far have taken.
    fn transferred(&self) -> u64 {
        self.stream.position() - self.start - MARKER
    }

    /// The length of a record that is being read, if the items so far need more.
    pub fn overrun(&self, met_end: bool) -> Option<u32> {
        self.length
            .filter(|&length| met_end || self.transferred() > length.into())
    }

    /// Leaves the program's unit where it was.
    pub fn abandon(self) {
        self.stream.run(flang::begin_close);
    }

    /// Moves the program's unit past the record. Gives the IOSTAT.
    pub fn complete(self, handlers: Handlers) -> i32 {
        let Ok(length) = self.length.map_or(self.transferred().try_into(), Ok) else {
            (self.unit).crash(c"an unformatted sequential record must be shorter than 4 GiB")
        };
        let end = self.start + 2 * MARKER + u64::from(length);
        let mut status = 0;
        if !self.is_read() {
            let mut marker = in_order(length, self.swaps).to_ne_bytes();
            for at in [end - MARKER, self.start] {
                self.stream.seek(at);
                let statement = self.stream.begin(flang::begin_output, handlers);
                statement.bytes(flang::output, &mut marker);
                status = status.max(statement.end());
            }
        }
        status = status.max(self.stream.begin(flang::begin_close, handlers).end());
        self.unit.seek(end);
        if !self.is_read() {
            end_file(self.unit);
        }
        status
    }
}

/// Whether the unit allows the action, on a regular file whose records may have any length.
fn is_plain_file(unit: Unit, action: &str) -> bool {
    unit.answers(action, "YES")
        && !unit.limits_records()
        && std::fs::metadata(unit.path()).is_ok_and(|file| file.is_file())
}

/// Ends the file at the unit's position. flang then knows its size, and has buffered nothing beyond.
fn end_file(unit: Unit) {
    unit.run(flang::begin_endfile);
    unit.run(flang::begin_backspace);
}

fn in_order(marker: u32, swaps: bool) -> u32 {
    if swaps { marker.swap_bytes() } else { marker }
}
