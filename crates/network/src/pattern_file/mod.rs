//! Pattern files, read into phases: CSV, Matrix Market or Open MPI's monitoring files. Every error
//! names its line.

mod columns;
mod csv;
mod matrix_market;
mod monitoring;
mod number;

mod switch_table;
mod visits;
mod workload;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use self::monitoring::Monitored;
pub use self::switch_table::{SWITCH_COLUMNS, read_switch_table};
use crate::routing::Router;
use crate::{Connection, MAX_CONNECTIONS, Network, Pattern, Picoseconds, Rank, read_within};

const MAX_FILE_BYTES: u64 = 1 << 30;
/// An error quotes at most this many characters of a cell.
const QUOTED: usize = 40;

/// What a pattern file describes: phases that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternFile {
    /// There is at least one.
    pub phases: Vec<ListedPhase>,
    /// What was left out of the file.
    pub warnings: Vec<String>,
}

/// One exchange, in which every connection sends one message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedPhase {
    /// Its entry in the `phase` column, if there is such a column.
    pub name: Option<String>,
    /// The line of its first connection.
    pub line: usize,
    /// How often the exchange happens in a row.
    pub repeat: u64,
    pub pattern: Pattern,
    /// How long ranks compute before each repeat, sorted. The others do not.
    pub computing: Vec<(Rank, Picoseconds)>,
}

#[derive(Debug, thiserror::Error)]
pub enum PatternFileError {
    #[error("cannot read the pattern file {path}: {cause}")]
    Read { path: String, cause: std::io::Error },
    #[error("{path} is not a monitoring file of Open MPI, and only those may be given together")]
    Several { path: String },
    #[error("{path}:{line}: {cause}")]
    Line {
        path: String,
        line: usize,
        cause: String,
    },
}

/// A line, counted from 1, and what is wrong with it.
struct Fault(usize, String);

impl Fault {
    fn within(self, path: &str) -> PatternFileError {
        let (path, Self(line, cause)) = (path.into(), self);
        PatternFileError::Line { path, line, cause }
    }
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> PatternFileError {
    |cause| PatternFileError::Read {
        path: path.display().to_string(),
        cause,
    }
}

/// The text of a file, with only `\n` between its lines.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text,
    }
}

impl PatternFile {
    /// Reads one pattern file, or the monitoring files of a run, of which one stands for all.
    /// `network` must be able to carry the connections.
    pub fn load(paths: &[PathBuf], network: &Network) -> Result<Self, PatternFileError> {
        let read = |path| read_within(path, MAX_FILE_BYTES).map_err(unreadable(path));
        let mut files = paths.to_vec();
        if let [path] = paths {
            let bytes = read(path)?;
            files = monitoring::files_of_run(path).map_err(unreadable(path))?;
            if files.len() == 1 {
                return Self::parse(&path.display().to_string(), &bytes, network);
            }
        }
        files.sort();
        files.dedup();
        let (mut monitored, mut admission) = (Monitored::default(), Admission::new(network));
        for file in &files {
            let (path, bytes) = (file.display().to_string(), read(file)?);
            let text = decode(&bytes);
            if !monitoring::has_heading(&text) {
                return Err(PatternFileError::Several { path });
            }
            (monitored.read(&text, &mut admission)).map_err(|fault| fault.within(&path))?;
        }
        Ok(monitored.into())
    }

    /// Reads the contents of a pattern file; `path` is for messages.
    pub fn parse(path: &str, bytes: &[u8], network: &Network) -> Result<Self, PatternFileError> {
        let text = decode(bytes);
        let mut admission = Admission::new(network);
        let mut warnings = Vec::new();
        let phases = if text.contains('\0') {
            let cause = "this is not a text file; save it as CSV in UTF-8";
            Err(Fault(1, cause.into()))
        } else if monitoring::has_heading(&text) {
            let mut monitored = Monitored::default();
            (monitored.read(&text, &mut admission)).map_err(|fault| fault.within(path))?;
            return Ok(monitored.into());
        } else if matrix_market::has_banner(&text) {
            matrix_market::parse(&text, &mut admission).map(|phase| vec![phase])
        } else if path.to_ascii_lowercase().ends_with(".mtx") {
            let cause = "expected a banner, as in %%MatrixMarket matrix coordinate integer general";
            Err(Fault(1, cause.into()))
        } else {
            csv::parse(&text, &mut admission, &mut warnings)
        };
        let placed = |fault: Fault| fault.within(path);
        Ok(Self {
            phases: phases.map_err(placed)?,
            warnings: (warnings.into_iter().map(|w| placed(w).to_string())).collect(),
        })
    }
}

impl From<Monitored> for PatternFile {
    fn from(monitored: Monitored) -> Self {
        Self {
            warnings: monitored.caveats(),
            phases: vec![ListedPhase {
                name: None,
                line: 1,
                repeat: 1,
                computing: Vec::new(),
                pattern: monitored.connections.into(),
            }],
        }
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
        let (rank, nodes) = (src.max(dst), self.network.hosts());
        if rank >= nodes.into() {
            let (name, last) = (self.network.name(), nodes - 1);
            return Err(format!(
                "rank {rank} is outside {name}, whose ranks are 0 to {last}"
            ));
        }
        let (src, dst) = (Rank(src as u32), Rank(dst as u32));
        let (from, to) = (self.network.node_of(src), self.network.node_of(dst));
        if self.router.distance(from, to).is_none() {
            return Err(format!(
                "node {to} is unreachable from node {from}: no allowed path has working links"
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
pub(crate) fn quoted(text: &str) -> String {
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let shown: String = text.chars().take(QUOTED).map(visible).collect();
    let cut = text.chars().nth(QUOTED).map_or("", |_| "…");
    format!("`{shown}{cut}`")
}
