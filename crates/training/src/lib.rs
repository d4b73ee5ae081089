//! A training step, read from compiled XLA HLO, from Chakra traces or from a short description.
//!
//! Each reader gives a [`Training`], whose collectives have no algorithms yet. Those are chosen for a network.

pub mod chakra;
mod description;
mod hlo;
mod lower;
mod model;

use std::path::Path;

use ccopt_network::{Speed, read_within};
pub use model::{Collective, Node, Operation, Site, Traffic, Training};

/// The most ranks of a training step.
pub const MAX_RANKS: u32 = 1 << 16;
const MAX_TEXT_BYTES: u64 = 1 << 28;

#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    /// A file, with a line or a node if one is at fault.
    pub place: String,
    pub cause: String,
}

impl Error {
    fn at(place: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Self {
            place: place.to_string(),
            cause: cause.to_string(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Hlo,
    Chakra,
    Description,
}

impl Format {
    /// By the end of a file's name.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let endings = [
            (".hlo", Self::Hlo),
            (".hlo.txt", Self::Hlo),
            // As `--xla_dump_to` names it.
            ("after_optimizations.txt", Self::Hlo),
            (".et", Self::Chakra),
            (".toml", Self::Description),
        ];
        endings
            .into_iter()
            .find(|own| name.ends_with(own.0))
            .map(|own| own.1)
    }

    /// `speed` turns operations and bytes into times.
    pub fn load(self, path: &Path, speed: Speed) -> Result<Training, Error> {
        let parse = match self {
            Self::Chakra => return chakra::load(path, speed),
            Self::Hlo => hlo::parse,
            Self::Description => description::parse,
        };
        let bytes =
            read_within(path, MAX_TEXT_BYTES).map_err(|cause| Error::at(path.display(), cause))?;
        parse(
            &file_name(path),
            &encoding_rs::UTF_8.decode(&bytes).0,
            speed,
        )
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
