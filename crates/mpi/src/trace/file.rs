//! Reads the files that `tracer.c` writes, one for each rank.
//!
//! A file is a list of records. Format 1 has no tags and no computing, and names a site only by its tag in the program.

use super::{Event, Label, Origin, Part, Place, Trace};
use crate::calls::Call;
use crate::program::SiteTag;
use ccopt_network::MAX_NODES;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const FORMAT: i32 = 2;
const RECORD_BYTES: usize = 24;
const END: i32 = 7;

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("{} is not a trace of this program", .0.display())]
    Foreign(PathBuf),
    #[error("{} has format {}, which needs a later ccopt", .0.display(), .1)]
    Later(PathBuf, i32),
    #[error("{} has format 1, so it needs the program's sources, as in `ccopt analyze SOURCES --trace DIR`", .0.display())]
    Unnamed(PathBuf),
    #[error("{} is of a run on {} ranks, not {}", .0.display(), .1, .2)]
    Ranks(PathBuf, i32, u32),
    #[error("{} ends before MPI_Finalize", .0.display())]
    Short(PathBuf),
}

struct Record {
    kind: i32,
    site: i32,
    peer: i32,
    /// A tag, or the number of a communicator.
    label: i32,
    amount: i64,
}

impl Record {
    fn new(bytes: &[u8; RECORD_BYTES]) -> Self {
        let (words, long) = (bytes.as_chunks().0, bytes.as_chunks().0);
        let [kind, site, peer, label] = [0, 1, 2, 3].map(|at| i32::from_ne_bytes(words[at]));
        let amount = i64::from_ne_bytes(long[2]);
        Self {
            kind,
            site,
            peer,
            label,
            amount,
        }
    }
}

/// The call and the place of each tag in a program.
pub type Calls<'a> = &'a dyn Fn(SiteTag) -> Option<(&'static Call, Place)>;

struct Reader<'a> {
    calls: Option<Calls<'a>>,
    ranks: u32,
    /// By their text in the files.
    origins: IndexMap<Vec<u8>, Origin>,
    groups: IndexSet<Vec<u32>>,
}

/// `ranks` is checked, if it is given. Only format 1 needs the program's `calls`.
pub fn read(
    directory: &Path,
    mut ranks: Option<u32>,
    calls: Option<Calls>,
) -> Result<Trace, TraceError> {
    let mut reader = Reader {
        calls,
        ranks: 0,
        origins: IndexMap::new(),
        groups: IndexSet::new(),
    };
    let mut events = Vec::new();
    while events.len() < ranks.unwrap_or(1) as usize {
        let rank = events.len() as u32;
        let path = directory.join(format!("{rank}.trace"));
        let bytes =
            std::fs::read(&path).map_err(|cause| TraceError::Unreadable(path.clone(), cause))?;
        let (records, rest) = bytes.as_chunks();
        let Some(first) = records.first().map(Record::new) else {
            return Err(TraceError::Short(path));
        };
        match (first.kind, first.site, first.peer) {
            (0, format @ ..100, _) if format > FORMAT => {
                return Err(TraceError::Later(path, format));
            }
            (0, 1, _) if calls.is_none() => return Err(TraceError::Unnamed(path)),
            (0, 1 | FORMAT, size @ 1..) if size as u32 <= MAX_NODES => {
                reader.ranks = *ranks.get_or_insert(size as u32)
            }
            _ => return Err(TraceError::Foreign(path)),
        }
        let own = match records {
            _ if first.peer as u32 != reader.ranks => {
                Err(TraceError::Ranks(path, first.peer, reader.ranks))
            }
            [_, body @ .., last] if Record::new(last).kind == END && rest.is_empty() => reader
                .events(body, rank, first.site)
                .ok_or(TraceError::Foreign(path)),
            _ => Err(TraceError::Short(path)),
        };
        events.push(own?);
    }
    Ok(Trace {
        origins: reader.origins.into_values().collect(),
        events,
        groups: reader.groups.into_iter().collect(),
    })
}

/// From the lines of a site's text: its call, its place, and its caller's if it has one.
fn origin(text: &str) -> Option<Origin> {
    let place = |line: &str| {
        let [tag, line, file] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some((tag.parse().ok(), (file.into(), line.parse().ok()?)))
    };
    let mut lines = text.split('\n');
    let call = Call::named(&lines.next()?.strip_prefix("MPI_")?.to_lowercase())?;
    let ((tag, own), caller) = (place(lines.next()?)?, lines.next().and_then(place));
    Some(Origin {
        call,
        tag,
        place: own,
        caller: caller.map(|own| own.1),
    })
}

impl Reader<'_> {
    fn intern(&mut self, key: &[u8], make: impl FnOnce() -> Option<Origin>) -> Option<u32> {
        let known = self.origins.get_index_of(key);
        known
            .or_else(|| Some(self.origins.insert_full(key.to_vec(), make()?).0))
            .map(|own| own as u32)
    }

    fn events(
        &mut self,
        mut records: &[[u8; RECORD_BYTES]],
        rank: u32,
        format: i32,
    ) -> Option<Vec<Event>> {
        let (mut events, mut parts, mut sites) = (Vec::new(), Vec::new(), FxHashMap::default());
        // Each with its group and this rank's position, once it is whole.
        let mut communicators = Vec::<(Vec<u32>, Option<(u32, u32)>)>::new();
        while let Some(record) = records.split_off_first().map(Record::new) {
            let peer = u32::try_from(record.peer)
                .ok()
                .filter(|&peer| peer < self.ranks);
            let (bytes, number) = (u64::try_from(record.amount).ok()?, record.label as usize);
            if format == 1 && matches!(record.kind, 1 | 3) && !sites.contains_key(&record.site) {
                let (tag, calls) = (record.site as u32, self.calls?);
                let make = || {
                    calls(tag).map(|(call, place)| Origin {
                        call,
                        tag: Some(tag),
                        place,
                        caller: None,
                    })
                };
                sites.insert(record.site, self.intern(&tag.to_ne_bytes(), make)?);
            }
            let (origin, label) = (sites.get(&record.site).copied(), Label::Tag(record.label));
            match record.kind {
                1 => events.push(Event::Send {
                    origin: origin?,
                    dst: peer?,
                    label,
                    bytes,
                }),
                2 => events.push(Event::Receive {
                    src: peer,
                    label: (record.label != -1).then_some(label),
                }),
                3 => {
                    let (members, known) = communicators.get_mut(number)?;
                    if known.is_none() {
                        let me = members.iter().position(|&member| member == rank)?;
                        *known = Some((
                            self.groups.insert_full(std::mem::take(members)).0 as u32,
                            me as u32,
                        ));
                    }
                    let ((group, me), origin, parts) =
                        ((*known)?, origin?, std::mem::take(&mut parts));
                    self.origins[origin as usize].call.collective()?;
                    let root =
                        peer.filter(|&root| (root as usize) < self.groups[group as usize].len())?;
                    events.push(Event::Collective(Rc::new(Part {
                        origin,
                        group,
                        me,
                        root,
                        bytes,
                        parts,
                    })));
                }
                4 => parts.push((peer?, bytes)),
                5 => {
                    communicators.extend((number == communicators.len()).then(Default::default));
                    let end = u32::try_from(u64::from(peer?) + bytes.max(1))
                        .ok()
                        .filter(|&end| end <= self.ranks)?;
                    let members = &mut communicators.get_mut(number)?.0;
                    members.extend(peer?..end);
                    (members.len() <= self.ranks as usize).then_some(())?;
                }
                // A message has the phase of its site.
                6 => {}
                8 => events.push(Event::Access {
                    origin: origin?,
                    src: rank,
                    dst: peer?,
                    bytes,
                }),
                9 => events.push(Event::Access {
                    origin: origin?,
                    src: peer?,
                    dst: rank,
                    bytes,
                }),
                10 => {
                    let text = records
                        .split_off(..(bytes as usize).div_ceil(RECORD_BYTES))?
                        .as_flattened();
                    let text = &text[..bytes as usize];
                    sites.insert(
                        record.site,
                        self.intern(text, || self::origin(&String::from_utf8_lossy(text)))?,
                    );
                }
                11 => events.push(Event::Compute(bytes)),
                12 => events.push(Event::Flush),
                _ => return None,
            }
        }
        Some(events)
    }
}
