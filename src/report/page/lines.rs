//! The lines that communicate or have a remark, and the source around them.

use crate::report::{Line, Remark, Report, mpi, totals};
use ccopt_network::read_within;
use indexmap::IndexMap;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

const COSTLIEST: usize = 8;
/// The lines that show on each side of a mark. The others are folded, if there are enough of them.
const CONTEXT: usize = 4;
const LEAST_FOLD: usize = 8;
/// A larger file is not shown. Folded lines are left out once the page has so many.
const MOST_BYTES: u64 = 16 << 20;
const MOST_LINES: usize = 30_000;
/// The most marks that are listed without their source.
const MOST_BARE: usize = 500;

/// All that a report has about one line.
#[derive(Default, Serialize)]
pub(super) struct Mark<'a> {
    /// Names it in links.
    id: usize,
    location: &'a str,
    #[serde(skip)]
    line: Option<&'a Line>,
    sites: Vec<Site<'a>>,
    remarks: Vec<&'a Remark>,
    bytes: u64,
    /// In picoseconds: simulated, or the most that a rank spent here over MPI.
    pub time: u64,
    is_fallback: bool,
    is_error: bool,
    /// The sends of the procedure that the line calls: each one's location, with its messages and bytes from here.
    calls: Vec<(&'a str, u64, u64)>,
}

#[derive(Serialize)]
struct Site<'a> {
    number: usize,
    mpi: Option<&'a mpi::Site>,
    kind: &'static str,
    class: &'static str,
    algorithm: Option<&'static str>,
    phase: Option<usize>,
    connections: usize,
    messages: u64,
    bytes: u64,
}

pub(super) fn marks(report: &Report) -> Vec<Mark<'_>> {
    let mut marks = IndexMap::<_, Mark>::new();
    for (number, site) in report.sites.iter().enumerate() {
        let mark = marks
            .entry((site.line.as_ref(), &site.location))
            .or_default();
        let [messages, bytes] = totals(site.traffic.as_deref().unwrap_or_default());
        let profiled = site.seconds.iter().copied().fold(0.0, f64::max) * 1e12;
        mark.time = (mark.time).saturating_add(site.time_ps.map_or(profiled as u64, |time| time.0));
        mark.bytes = mark.bytes.saturating_add(bytes);
        mark.sites.push(Site {
            number,
            mpi: site.mpi.as_ref(),
            kind: site.kind,
            class: site.class,
            algorithm: site.algorithm,
            phase: site.phase,
            connections: site.connections.len(),
            messages,
            bytes,
        });
        for caller in site.mpi.iter().flat_map(|own| &own.callers) {
            let mark = marks
                .entry((Some(&caller.line), &caller.location))
                .or_default();
            mark.calls
                .push((&site.location, caller.messages, caller.bytes));
        }
    }
    for remark in &report.remarks {
        let mark = marks
            .entry((remark.line.as_ref(), &remark.location))
            .or_default();
        mark.is_fallback |= remark.is_fallback();
        mark.is_error |= remark.is_error();
        mark.remarks.push(remark);
    }
    let named = marks.into_iter().enumerate();
    let named = named.map(|(id, ((line, location), mark))| Mark {
        id,
        location,
        line,
        ..mark
    });
    named.collect()
}

/// The `id` of the fallback that stands first on the page.
pub(super) fn first_fallback(marks: &[Mark]) -> Option<usize> {
    let fallbacks = marks.iter().filter(|mark| mark.is_fallback);
    fallbacks
        .min_by_key(|mark| (mark.line.is_none(), mark.line))
        .map(|mark| mark.id)
}

/// The remarks that say that the program is at fault, each with the `id` of its mark.
pub(super) fn errors<'a>(marks: &'a [Mark]) -> Vec<(usize, &'a Remark)> {
    let all = marks
        .iter()
        .flat_map(|mark| mark.remarks.iter().map(|&remark| (mark.id, remark)));
    all.filter(|own| own.1.is_error()).collect()
}

pub(super) fn costliest<'a>(marks: &'a [Mark]) -> Vec<&'a Mark<'a>> {
    let mut marks = Vec::from_iter(marks.iter().filter(|mark| mark.bytes > 0 || mark.time > 0));
    marks.sort_by_key(|mark| Reverse((mark.time, mark.bytes)));
    marks.truncate(COSTLIEST);
    marks
}

#[derive(Serialize)]
pub(super) struct Source<'a> {
    name: String,
    stretches: Vec<Stretch<'a>>,
}

#[derive(Serialize)]
struct Stretch<'a> {
    is_folded: bool,
    length: usize,
    /// A label, the text and the mark of each line.
    lines: Vec<(String, String, Option<&'a Mark<'a>>)>,
}

/// Each file that has marks. Those without a line to stand on come last, under no name.
pub(super) fn sources<'a>(marks: &'a [Mark]) -> Vec<Source<'a>> {
    let (mut files, mut bare) = (BTreeMap::<&Path, BTreeMap<_, _>>::new(), Vec::new());
    for mark in marks {
        match mark.line {
            Some((file, line @ 1..)) => {
                files.entry(file).or_default().insert(*line as usize, mark);
            }
            _ => bare.push(mark),
        }
    }
    let (mut sources, mut room) = (Vec::new(), MOST_LINES);
    for (file, mut marks) in files {
        let bytes = file.is_file().then(|| read_within(file, MOST_BYTES).ok());
        let bytes = bytes.flatten().unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let lines: Vec<_> = text.lines().collect();
        bare.extend(marks.split_off(&(lines.len() + 1)).into_values());
        if !marks.is_empty() {
            let name = file.file_name().unwrap_or_default().display().to_string();
            let stretches = stretches(&lines, &marks, &mut room);
            sources.push(Source { name, stretches });
        }
    }
    if !bare.is_empty() {
        if bare.len() > MOST_BARE {
            bare.sort_by_key(|mark| Reverse((mark.time, mark.bytes)));
        }
        let line = |&mark: &&'a Mark| (String::new(), mark.location.to_owned(), Some(mark));
        let stretch = Stretch {
            is_folded: false,
            length: bare.len(),
            lines: bare.iter().take(MOST_BARE).map(line).collect(),
        };
        let (name, stretches) = (String::new(), vec![stretch]);
        sources.push(Source { name, stretches });
    }
    sources
}

fn stretches<'a>(
    lines: &[&str],
    marks: &BTreeMap<usize, &'a Mark>,
    room: &mut usize,
) -> Vec<Stretch<'a>> {
    let is_near = |n: usize| {
        marks
            .range(n.saturating_sub(CONTEXT)..=n + CONTEXT)
            .next()
            .is_some()
    };
    let numbers: Vec<_> = (1..=lines.len()).collect();
    let stretch = |numbers: &[usize]| {
        let is_folded = !is_near(numbers[0]) && numbers.len() >= LEAST_FOLD;
        let kept = if is_folded && numbers.len() > *room {
            &[]
        } else {
            numbers
        };
        *room = room.saturating_sub(kept.len());
        let line = |n: &usize| {
            (
                n.to_string(),
                lines[n - 1].to_owned(),
                marks.get(n).copied(),
            )
        };
        Stretch {
            is_folded,
            length: numbers.len(),
            lines: kept.iter().map(line).collect(),
        }
    };
    numbers
        .chunk_by(|&a, &b| is_near(a) == is_near(b))
        .map(stretch)
        .collect()
}
