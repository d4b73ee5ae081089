//! A run in the Trace Event format of Chrome and Perfetto: a track of phases, and one for each rank.

use crate::report::Report;
use ccopt_network::{Picoseconds, Rank};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{self, Write};

const NETWORK: u32 = 1;
const RANKS: u32 = 2;

fn name(what: &str, process: u32, thread: u32, name: &str) -> Value {
    json!({"ph": "M", "name": what, "pid": process, "tid": thread, "args": {"name": name}})
}

/// The format counts microseconds.
fn span(track: (u32, u32), name: &str, [start, end]: [Picoseconds; 2], details: Value) -> Value {
    let [ts, dur] = [start, end - start].map(|time| time.0 as f64 / 1e6);
    json!({"ph": "X", "name": name, "pid": track.0, "tid": track.1, "ts": ts, "dur": dur, "args": details})
}

pub(in crate::report) fn write(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let journal = &report.journal;
    let is_whole = !journal.more_visits && !journal.more_exchanges;
    let about = json!({"network": report.network, "ranks": report.ranks, "complete": is_whole});
    writeln!(
        to,
        r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#
    )?;
    write!(to, "{}", name("process_name", NETWORK, 0, &report.network))?;
    let mut emit = |event: Value| write!(to, ",\n{event}");
    emit(name("thread_name", NETWORK, 0, "phases"))?;
    emit(name("thread_name", NETWORK, 1, "reconfigurations"))?;
    emit(name("process_name", RANKS, 0, "ranks"))?;
    for rank in 0..report.ranks {
        emit(name("thread_name", RANKS, rank, &format!("rank {rank}")))?;
    }
    for visit in &journal.visits {
        if visit.is_computing {
            emit(span(
                (NETWORK, 0),
                "computing",
                [visit.start, visit.end],
                json!({}),
            ))?;
            continue;
        }
        let (number, phase) = (visit.phase.0, &report.phases[visit.phase.0 as usize]);
        let title = format!("phase {number} ({})", phase.location);
        let details = json!({"phase": number, "degree": phase.degree});
        emit(span(
            (NETWORK, 0),
            &title,
            [visit.start, visit.end],
            details,
        ))?;
        if visit.reconfigurations > 0 {
            let halt = [visit.start, visit.start + visit.halted];
            let details = json!({"reconfigurations": visit.reconfigurations});
            emit(span((NETWORK, 1), "reconfiguration", halt, details))?;
        }
    }
    for exchange in &journal.exchanges {
        let mut received = HashMap::<Rank, (Vec<Rank>, u64)>::new();
        for message in &exchange.messages {
            let (senders, bytes) = received.entry(message.dst).or_default();
            senders.push(message.src);
            *bytes += message.bytes;
        }
        let site = &report.sites[exchange.site];
        let title = format!("{} ({})", site.location, site.kind);
        for &(rank, start, end) in &exchange.waits {
            let (senders, bytes) = &received[&rank];
            let details = json!({"from": senders, "bytes": bytes});
            emit(span((RANKS, rank.0), &title, [start, end], details))?;
        }
    }
    writeln!(to, "\n]}}")
}
