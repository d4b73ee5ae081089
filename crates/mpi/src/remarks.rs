//! Says why a pattern is wider than it might be, and what looks wrong.

use crate::machine::{self, Findings};
use crate::prediction::{MOST_CONNECTIONS, Site};
use crate::program::{Line, Program, SiteTag, THROW};
use crate::value::{Cause, Reason};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Remark {
    pub line: Line,
    pub kind: &'static str,
    pub message: String,
}

/// `sends` are the sites in all the code that the main program may call.
pub(crate) fn all(
    program: &Program,
    findings: &Findings,
    (sites, sends): (&[Site], &[(SiteTag, Line)]),
    files: Vec<(Line, String)>,
    ranks: u32,
) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut remark = |line, kind, message| {
        remarks.push(Remark {
            line,
            kind,
            message,
        })
    };
    let mut unmatched = BTreeMap::new();
    for &(tag, envelope) in findings
        .envelopes
        .iter()
        .filter(|own| !findings.is_received(own.1))
    {
        let least = unmatched.entry(tag).or_insert(envelope);
        *least = envelope.min(*least);
    }
    for site in sites {
        let call = &site.call;
        match (site.kind, site.reason) {
            ("unknown", _) if call == THROW => remark(
                site.line,
                "unmodelled",
                "an exception may be thrown here and caught, and handlers are not followed, so the program may then send to any rank".into(),
            ),
            ("unknown", _) if call.to_lowercase().starts_with("mpi_") => remark(
                site.line,
                "unmodelled",
                format!(
                    "{call} is not modelled, so it may write its arguments and send to any rank"
                ),
            ),
            ("unknown", _) => remark(
                site.line,
                "unmodelled",
                format!(
                    "there is no source for '{call}', so it may send to any rank, and assign its \
                     arguments and any global variable; give its source, or --local {call}"
                ),
            ),
            (_, Some(reason)) => {
                let why = explain(program, findings, reason, ranks);
                remark(
                    site.line,
                    "widened",
                    format!("the peers of {call} depend on {why}"),
                );
            }
            _ => {}
        }
        if site.is_unlisted {
            let message = format!(
                "{call} may use over {MOST_CONNECTIONS} connections, so they are not listed"
            );
            remark(site.line, "widened", message);
        }
        if let Some((_, src, dst, tag)) = unmatched.get(&site.tag) {
            let message =
                format!("no receive can match what rank {src} sends to rank {dst} with tag {tag}");
            remark(site.line, "unmatched", message);
        }
    }
    for &reason in &findings.skipped {
        let why = explain(program, findings, reason, ranks);
        remark(
            reason.line,
            "widened",
            format!("any site beyond {why} may send to any rank"),
        );
    }
    for (line, message) in files {
        remark(line, "input", message);
    }
    let written = sends.len();
    let missed = Vec::from_iter(
        sends
            .iter()
            .filter(|own| !findings.sites.contains_key(&own.0)),
    );
    if findings.abort.is_none() && findings.finishes && 2 * missed.len() > written {
        let message = format!(
            "on {ranks} ranks, {} of the program's {written} sends and collectives are never reached; this is the first",
            missed.len()
        );
        remark(missed[0].1, "unreached", message);
    }
    if let Some(line) = findings.abort {
        remark(
            line,
            "abort",
            format!("on {ranks} ranks, the program ends here, before MPI_Finalize"),
        );
    } else if !findings.finishes {
        let line = program.functions[program.main].blocks[0].line;
        remark(
            line,
            "abort",
            format!("on {ranks} ranks, no rank comes to an end"),
        );
    }
    remarks
}

fn explain(program: &Program, findings: &Findings, reason: Reason, ranks: u32) -> String {
    let place = &program.lines[reason.line as usize];
    match reason.cause {
        Cause::Input => {
            let inputs = findings
                .inputs
                .iter()
                .filter(|own| reason.inputs & 1 << (*own.0).min(63) != 0);
            let (mut named, mut flags) = (Vec::new(), String::new());
            for (&input, &(line, can_be_given)) in inputs {
                let name = &program.inputs[input as usize];
                named.push(format!("'{name}' at {}", program.lines[line as usize]));
                flags.extend(can_be_given.then(|| format!(" --value {name}=N")));
            }
            let advice = if flags.matches("--value").count() < named.len().max(1) {
                flags.clear();
                "; `ccopt analyze` takes the input as --input FILE, after --, or from the program's files"
            } else {
                "; give"
            };
            format!("run-time values: {}{advice}{flags}", named.join(", "))
        }
        Cause::Reread => {
            format!("a value that is read at {place}, inside a loop that communicates")
        }
        Cause::Opaque => {
            format!("a value at {place} that is undefined, or that the analysis does not follow")
        }
        Cause::Long => format!("the loop at {place}, which is too long to run"),
        Cause::Data => format!("the data at {place}"),
        Cause::Received => format!("what is received at {place}"),
        Cause::Foreign => format!("what the call at {place} does"),
        Cause::Indirect => format!("the call through a pointer at {place}"),
        Cause::Exception => format!("the handler of an exception from {place}"),
        Cause::Recursion => format!("the recursion at {place}"),
        Cause::Budget => format!(
            "the code at {place}, which takes more than the {} steps that a rank is given",
            machine::budget(ranks)
        ),
    }
}
