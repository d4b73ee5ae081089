//! Chakra execution traces: for each rank, a file with a graph of computing, collectives, sends and receives.

mod graph;
mod order;
mod schema;
mod write;

use std::path::{Path, PathBuf};

use ccopt_network::{Speed, read_within};
pub use write::write;

use crate::{Error, MAX_RANKS, Training, file_name};
use graph::Graph;

const MAX_FILE_BYTES: u64 = 1 << 30;

/// `NAME.RANK.et`, for any `NAME.et` or `NAME.N.et`.
pub fn file_of(path: &Path, rank: u32) -> PathBuf {
    path.with_file_name(format!("{}.{rank}.et", prefix(path)))
}

fn prefix(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().display().to_string();
    stem.rsplit_once('.')
        .filter(|own| own.1.parse::<u32>().is_ok())
        .map_or(stem.clone(), |own| own.0.to_owned())
}

/// The files of all ranks. A file with no rank in its name and no such neighbours is the only one.
fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let (directory, prefix) = (
        path.parent()
            .filter(|own| *own != "")
            .unwrap_or(Path::new(".")),
        prefix(path),
    );
    let entries = std::fs::read_dir(directory).map_err(|cause| Error::at(path.display(), cause))?;
    let rank = |name: &str| {
        name.strip_prefix(&prefix)?
            .strip_prefix('.')?
            .strip_suffix(".et")?
            .parse::<u32>()
            .ok()
    };
    match entries
        .filter_map(|own| rank(own.ok()?.file_name().to_str()?))
        .max()
    {
        None => Ok(vec![path.into()]),
        Some(last) if last >= MAX_RANKS => Err(Error::at(
            path.display(),
            format!("a trace may have at most {MAX_RANKS} ranks"),
        )),
        Some(last) => Ok((0..=last).map(|rank| file_of(path, rank)).collect()),
    }
}

pub(crate) fn load(path: &Path, speed: Speed) -> Result<Training, Error> {
    let files = files(path)?;
    let mut graph = Graph::new(files.iter().map(|own| file_name(own)).collect());
    for file in &files {
        graph.read(
            &read_within(file, MAX_FILE_BYTES).map_err(|cause| Error::at(file.display(), cause))?,
            speed,
        )?;
    }
    // ASTRA-sim's file of communicator groups, under the name that its trace generator gives it.
    let listed = path.with_file_name(format!("{}.json", prefix(path)));
    if let Some(groups) = read_within(&listed, MAX_FILE_BYTES)
        .ok()
        .and_then(|own| serde_json::from_slice(&own).ok())
    {
        graph.check_groups(&file_name(&listed), &groups)?;
    }
    graph.pair()?;
    order::linear(&graph)
}
