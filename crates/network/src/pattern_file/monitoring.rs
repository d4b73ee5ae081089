//! Reads what Open MPI's monitoring component writes, one file for each rank, as one phase.
//!
//! A line starts with a letter for its kind. `E` is a program's own sends, `I` those that
//! collectives make of them, and `S` and `R` are one-sided traffic out and in. The other lines
//! count collectives again, as if each rank sent straight to every other.

use std::io;
use std::path::{Path, PathBuf};

use super::{Admission, Fault, number, quoted};
use crate::Connection;

const HEADING: &str = "# POINT TO POINT";

pub(super) fn has_heading(text: &str) -> bool {
    let start = text.trim_start().get(..HEADING.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(HEADING))
}

/// `run` for `run.3.prof`.
fn run_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?.strip_suffix(".prof")?;
    let (run, rank) = name.rsplit_once('.')?;
    rank.parse::<u32>().ok().map(|_| run)
}

/// The files of all ranks of the run that wrote `path`.
pub(super) fn files_of_run(path: &Path) -> io::Result<Vec<PathBuf>> {
    let Some(run) = run_of(path) else {
        return Ok(vec![path.into()]);
    };
    let entries = path.with_file_name(".").read_dir()?;
    let files = entries.map(|entry| Ok(path.with_file_name(entry?.file_name())));
    let mut files = files.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| run_of(file) == Some(run));
    Ok(files)
}

#[derive(Default)]
pub(super) struct Monitored {
    pub connections: Vec<Connection>,
    /// The bytes of the `I` lines.
    internal: u64,
}

impl Monitored {
    pub(super) fn read(&mut self, text: &str, admission: &mut Admission) -> Result<(), Fault> {
        let mut lines = (1..).zip(text.lines());
        lines.try_for_each(|(at, line)| self.line(line, admission).map_err(|c| Fault(at, c)))
    }

    fn line(&mut self, line: &str, admission: &mut Admission) -> Result<(), String> {
        let mut words = line.split_whitespace();
        let kind = words.next().unwrap_or("#").to_ascii_uppercase();
        match kind.as_str() {
            "E" | "I" | "S" | "R" => {}
            "C" | "D" | "O2A" | "A2O" | "A2A" => return Ok(()),
            comment if comment.starts_with('#') => return Ok(()),
            _ => {
                return Err(format!(
                    "{} starts no line of a monitoring file",
                    quoted(&kind)
                ));
            }
        }
        let mut whole = |what| number::whole(words.next().unwrap_or(""), what, number::POINT);
        let (rank, peer, bytes) = (whole("rank")?, whole("peer")?, whole("size")?);
        if !words
            .next()
            .is_some_and(|unit| unit.eq_ignore_ascii_case("bytes"))
        {
            return Err("expected `bytes` after the size; the line may be cut short".into());
        }
        match kind.as_str() {
            "I" => self.internal = self.internal.saturating_add(bytes),
            "R" => (self.connections).push(admission.admit(peer, rank, Some(bytes))?),
            _ => (self.connections).push(admission.admit(rank, peer, Some(bytes))?),
        }
        Ok(())
    }

    /// What the pattern lacks.
    pub(super) fn caveats(&self) -> Vec<String> {
        let always = "Open MPI's monitoring omits persistent sends, and counts some all-to-all \
                      traffic among the program's own";
        let internal = format!(
            "{} bytes that collectives sent are left out; pml_monitoring_enable 1 keeps them",
            self.internal
        );
        let mut caveats = vec![always.to_owned()];
        caveats.extend((self.internal > 0).then_some(internal));
        caveats
    }
}
