//! Reads the files that `ccopt_trace.c` writes, one for each rank.

mod order;

pub use order::{Batch, Sent, order};

use crate::collective::Collective;

use ccopt_network::Rank;
use ccopt_network::collective::{Algorithm, Group, Operation};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The C file that an instrumented program links.
pub const SOURCE: &str = include_str!("ccopt_trace.c");
/// Names the directory in which an instrumented program leaves its trace.
pub const VARIABLE: &str = "CCOPT_TRACE";

const FORMAT: i32 = 1;
const RECORD_BYTES: usize = 24;

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("{} is not a trace of this program", .0.display())]
    Foreign(PathBuf),
    #[error("{} is of a run on {} ranks, not {}", .0.display(), .1, .2)]
    Ranks(PathBuf, i32, u32),
    #[error("{} ends before MPI_Finalize", .0.display())]
    Short(PathBuf),
}

/// What a rank does. Messages of collectives do not match those of sends.
#[derive(Clone, Copy)]
pub enum Event {
    /// An `is_empty` one is a part of a collective that is not sent, but is still waited for.
    Send {
        site: u32,
        dst: u32,
        bytes: u64,
        is_collective: bool,
        is_empty: bool,
    },
    /// From any rank, if there is no `src`.
    Receive {
        src: Option<u32>,
        is_collective: bool,
    },
    /// A one-sided call, for which no other rank waits.
    Access(Sent),
    Setup(u32),
}

impl Event {
    /// What an event of that rank sends.
    pub fn sent(self, rank: u32) -> Option<Sent> {
        match self {
            Self::Send {
                site,
                dst,
                bytes,
                is_empty: false,
                ..
            } => Some(Sent {
                site,
                src: rank,
                dst,
                bytes,
            }),
            Self::Access(sent) => Some(sent),
            _ => None,
        }
    }
}

/// The collectives of a program, by tag.
pub type Collectives = BTreeMap<u32, Collective>;

/// The sites whose collectives split their values, by tag.
pub type Splits = BTreeMap<u32, (Algorithm, Operation, Group)>;

struct Record {
    kind: i32,
    site: i32,
    peer: i32,
    communicator: i32,
    bytes: i64,
}

impl Record {
    fn new(bytes: &[u8; RECORD_BYTES]) -> Self {
        let (words, long) = (bytes.as_chunks().0, bytes.as_chunks().0);
        let [kind, site, peer, communicator] = [0, 1, 2, 3].map(|at| i32::from_ne_bytes(words[at]));
        let bytes = i64::from_ne_bytes(long[2]);
        Self {
            kind,
            site,
            peer,
            communicator,
            bytes,
        }
    }
}

/// The events of each rank. In the files, a site goes by its tag.
pub fn read(
    directory: &Path,
    ranks: u32,
    collectives: &Collectives,
    splits: &Splits,
) -> Result<Vec<Vec<Event>>, TraceError> {
    let read = |rank: u32| {
        let path = directory.join(format!("{rank}.trace"));
        let bytes =
            std::fs::read(&path).map_err(|cause| TraceError::Unreadable(path.clone(), cause))?;
        let records: Vec<_> = bytes.as_chunks().0.iter().map(Record::new).collect();
        match &records[..] {
            [first, ..] if (first.kind, first.site) != (0, FORMAT) => {
                Err(TraceError::Foreign(path))
            }
            [first, ..] if first.peer != ranks as i32 => {
                Err(TraceError::Ranks(path, first.peer, ranks))
            }
            [_, body @ .., Record { kind: 7, .. }] => {
                events(body, rank, ranks, collectives, splits).ok_or(TraceError::Foreign(path))
            }
            _ => Err(TraceError::Short(path)),
        }
    };
    (0..ranks).map(read).collect()
}

fn events(
    records: &[Record],
    rank: u32,
    ranks: u32,
    collectives: &Collectives,
    splits: &Splits,
) -> Option<Vec<Event>> {
    let (mut events, mut communicators, mut parts) =
        (Vec::new(), Vec::<Vec<u32>>::new(), Vec::new());
    for record in records {
        let peer = u32::try_from(record.peer).ok().filter(|&peer| peer < ranks);
        let (site, bytes) = (record.site.try_into().ok()?, record.bytes.try_into().ok()?);
        let number = usize::try_from(record.communicator).ok()?;
        let (is_collective, is_empty) = (false, false);
        match record.kind {
            1 => events.push(Event::Send {
                site,
                dst: peer?,
                bytes,
                is_collective,
                is_empty,
            }),
            2 => events.push(Event::Receive {
                src: peer,
                is_collective,
            }),
            3 => {
                let members = communicators.get(number)?;
                let me = members.iter().position(|&member| member == rank)? as u32;
                let root = peer.filter(|&root| (root as usize) < members.len())?;
                let kind = *collectives.get(&site)?;
                let (parts, is_collective) = (std::mem::take(&mut parts), true);
                if let Some(way) = splits
                    .get(&site)
                    .filter(|way| way.2.ranks as usize == members.len())
                {
                    events.extend(in_shards(site, way, members, me, bytes));
                    continue;
                }
                for step in kind.steps(members.len() as u32, root, me) {
                    for to in step.sends.into_iter().map(|to| to as usize) {
                        let bytes = parts.get(to).copied().unwrap_or(bytes);
                        let is_empty = bytes == 0 && !kind.doubles();
                        events.push(Event::Send {
                            site,
                            dst: members[to],
                            bytes,
                            is_collective,
                            is_empty,
                        });
                    }
                    let sources = step
                        .receives
                        .into_iter()
                        .map(|from| Some(members[from as usize]));
                    events.extend(sources.map(|src| Event::Receive { src, is_collective }));
                }
            }
            4 => parts.push(bytes),
            5 if number == communicators.len() => communicators.push(vec![peer?]),
            5 => communicators.get_mut(number)?.push(peer?),
            6 => events.push(Event::Setup(site)),
            8 | 9 => {
                let (src, dst) = if record.kind == 8 {
                    (rank, peer?)
                } else {
                    (peer?, rank)
                };
                events.push(Event::Access(Sent {
                    site,
                    src,
                    dst,
                    bytes,
                }));
            }
            _ => return None,
        }
    }
    Some(events)
}

/// The part of member `me` in a collective that splits its value. `bytes` is what one member gives or gets.
fn in_shards(
    site: u32,
    (algorithm, operation, group): &(Algorithm, Operation, Group),
    members: &[u32],
    me: u32,
    bytes: u64,
) -> Vec<Event> {
    let is_share = matches!(operation, Operation::AllGather | Operation::ReduceScatter);
    let (whole, is_collective, mut events) = (
        bytes * if is_share { group.ranks.into() } else { 1 },
        true,
        Vec::new(),
    );
    for step in algorithm.moves(*operation, group, Rank(me)) {
        for pieces in step.sends.chunk_by(|a, b| a.peer == b.peer) {
            let bytes = pieces
                .iter()
                .map(|own| own.elements(whole, group.ranks).count() as u64)
                .sum();
            events.push(Event::Send {
                site,
                dst: members[pieces[0].peer.index()],
                bytes,
                is_collective,
                is_empty: bytes == 0,
            });
        }
        let sources = step
            .receives
            .chunk_by(|a, b| a.peer == b.peer)
            .map(|own| Some(members[own[0].peer.index()]));
        events.extend(sources.map(|src| Event::Receive { src, is_collective }));
    }
    events
}
