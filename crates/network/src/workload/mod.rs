//! Pattern files: CSV or Matrix Market, read into phases. Every error names its line.

mod columns;
mod csv;
mod matrix_market;
mod number;
mod run;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::routing::Router;
use crate::{Connection, MAX_CONNECTIONS, Network, Pattern, Rank};

const MAX_FILE_BYTES: u64 = 1 << 30;
/// An error quotes at most this many characters of a cell.
const QUOTED: usize = 40;

/// What a pattern file describes: phases that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workload {
    /// There is at least one.
    pub phases: Vec<WorkloadPhase>,
    /// What was left out of the file, as `file:line: cause`.
    pub warnings: Vec<String>,
}

/// One exchange, in which every connection sends one message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkloadPhase {
    /// Its entry in the `phase` column, if there is such a column.
    pub name: Option<String>,
    /// The line of its first connection.
    pub line: usize,
    /// How often the exchange happens in a row.
    pub repeat: u64,
    pub pattern: Pattern,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkloadError {
    #[error("cannot read the pattern file {path}: {cause}")]
    Read { path: String, cause: std::io::Error },
    #[error("{path}: a pattern file may have at most {MAX_FILE_BYTES} bytes")]
    TooLarge { path: String },
    #[error("{path}:{line}: {cause}")]
    Line {
        path: String,
        line: usize,
        cause: String,
    },
}

/// A line, counted from 1, and what is wrong with it.
struct Fault(usize, String);

impl Workload {
    /// Reads a pattern file whose connections `network` must be able to carry.
    pub fn load(path: &Path, network: &Network) -> Result<Self, WorkloadError> {
        let name = path.display().to_string();
        let unreadable = |cause| WorkloadError::Read {
            path: name.clone(),
            cause,
        };
        let file = File::open(path).map_err(unreadable)?;
        let mut bytes = Vec::new();
        // A pipe has no length to go by.
        let too_large = file.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES || {
            let read = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
            read.map_err(unreadable)? as u64 > MAX_FILE_BYTES
        };
        if too_large {
            return Err(WorkloadError::TooLarge { path: name });
        }
        Self::parse(&name, &bytes, network)
    }

    /// Reads the contents of a pattern file; `path` is for messages.
    pub fn parse(path: &str, bytes: &[u8], network: &Network) -> Result<Self, WorkloadError> {
        let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let mut admission = Admission::new(network);
        let mut warnings = Vec::new();
        let phases = if text.contains('\0') {
            let cause = "this is not a text file; save it as CSV in UTF-8";
            Err(Fault(1, cause.into()))
        } else if matrix_market::has_banner(&text) {
            matrix_market::parse(&text, &mut admission).map(|phase| vec![phase])
        } else if path.to_ascii_lowercase().ends_with(".mtx") {
            let cause = "expected a banner, as in %%MatrixMarket matrix coordinate integer general";
            Err(Fault(1, cause.into()))
        } else {
            csv::parse(&text, &mut admission, &mut warnings)
        };
        let placed = |Fault(line, cause)| WorkloadError::Line {
            path: path.into(),
            line,
            cause,
        };
        Ok(Self {
            phases: phases.map_err(placed)?,
            warnings: (warnings.into_iter().map(|w| placed(w).to_string())).collect(),
        })
    }
}

/// Lets through the connections that the network can carry, up to the limit.
struct Admission<'a> {
    network: &'a Network,
    router: Router,
    admitted: usize,
}

impl<'a> Admission<'a> {
    fn new(network: &'a Network) -> Self {
        Self {
            network,
            router: Router::new(network),
            admitted: 0,
        }
    }

    /// A connection with no size sends one packet.
    fn admit(&mut self, src: u64, dst: u64, bytes: Option<u64>) -> Result<Connection, String> {
        let (rank, nodes) = (src.max(dst), self.router.nodes());
        if rank >= nodes.into() {
            let (name, last) = (self.network.name(), nodes - 1);
            return Err(format!(
                "rank {rank} is outside {name}, whose ranks are 0 to {last}"
            ));
        }
        let (src, dst) = (Rank(src as u32), Rank(dst as u32));
        if self.router.distance(src.node(), dst.node()).is_none() {
            return Err(format!(
                "node {dst} is unreachable from node {src}: no allowed path has working links"
            ));
        }
        self.admitted += 1;
        if self.admitted > MAX_CONNECTIONS {
            return Err(too_many_connections());
        }
        let packet = self.network.switching().packet();
        Ok(Connection::new(src, dst, bytes.unwrap_or(packet)))
    }
}

fn too_many_connections() -> String {
    format!("the limit for a pattern file is {MAX_CONNECTIONS} connections")
}

/// The user's text as a message shows it: short, and with no control characters.
fn quoted(text: &str) -> String {
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let shown: String = text.chars().take(QUOTED).map(visible).collect();
    let cut = text.chars().nth(QUOTED).map_or("", |_| "…");
    format!("`{shown}{cut}`")
}
