//! How parallel a program is, and what its owner can do about the rest.

use super::advice;
use crate::analysis::concrete;
use crate::analysis::memory;
use crate::analysis::share::Share;
use crate::ir::{Keyword, Op, hlfir, hpf};
use crate::remark::{self, Kind};
use serde::Serialize;
use std::collections::HashSet;

/// The most lines that are named, and the least part of the work that one of them has.
const MOST_LIMITS: usize = 3;
const LEAST_WORK: f64 = 0.02;

#[derive(Clone, Serialize)]
pub(super) struct Distributed {
    /// Percentages.
    work: u32,
    memory: u32,
    limits: Vec<Limit>,
}

#[derive(Clone, Serialize)]
struct Limit {
    location: String,
    work: u32,
    cause: String,
    advice: String,
}

fn percent(part: f64) -> u32 {
    (100.0 * part).round() as u32
}

impl Distributed {
    pub(super) fn of(module: Op) -> Option<Self> {
        // One rank has nothing to share.
        concrete::ranks(module).ok().filter(|&ranks| ranks != 1)?;
        let share = Share::of(module)?;
        // The copies of a procedure share its lines.
        let mut lines = indexmap::IndexMap::new();
        for (op, work) in share.serial {
            lines.entry(op.location().label()).or_insert((op, 0.0)).1 += work;
        }
        lines.retain(|_, (_, work)| *work >= LEAST_WORK);
        lines.sort_by(|_, a, _, b| b.1.total_cmp(&a.1));
        let limits = lines
            .into_iter()
            .take(MOST_LIMITS)
            .map(|(location, (op, work))| {
                let (cause, advice) = explain(op);
                Limit {
                    location,
                    work: percent(work),
                    cause,
                    advice,
                }
            });
        Some(Self {
            work: percent(share.work),
            memory: percent(share.memory),
            limits: limits.collect(),
        })
    }

    pub(super) fn lines(&self) -> String {
        let line = |Limit {
                        location,
                        work,
                        cause,
                        advice,
                    }: &Limit| {
            format!("  {location}: {work}% of the work is not, because {cause}. {advice}\n")
        };
        let (work, memory) = (self.work, self.memory);
        format!("about {work}% of the work and {memory}% of the memory are distributed\n")
            + &self.limits.iter().map(line).collect::<String>()
    }
}

/// Why ranks do not share a nest or a statement, and the cure.
fn explain(nest: Op) -> (String, String) {
    let (module, ops) = (nest.module(), nest.walk());
    let lines: HashSet<_> = ops.iter().map(|op| op.location().label()).collect();
    let operands = ops.iter().flat_map(|op| op.operands());
    let mut arrays = Vec::from_iter(
        operands
            .filter(|value| value.ty().rank() > 0 && !value.is_mapped())
            .map(memory::root),
    );
    arrays.retain(|root| root.is_from(hlfir::Declare));
    let names = indexmap::IndexSet::<_>::from_iter(arrays.into_iter().map(memory::quoted));
    let on_array = |op: &hpf::Remark| {
        matches!(op.kind(), Kind::Replicated | Kind::Unmapped)
            && names.iter().any(|name| op.message().starts_with(name))
    };
    let nothing = remark::all(module).find(|op| op.message().starts_with(remark::NOTHING_MAPPED));
    let on_loop = |op: &hpf::Remark| {
        matches!(op.kind(), Kind::Fallback | Kind::Serial)
            && lines.contains(&op.location().label())
            && !(nothing.is_some() && op.message().ends_with(remark::NO_GAIN))
    };
    if let Some(op) = remark::all(module).find(on_array) {
        let (cause, cure) = op.message().split_once("; ").unwrap_or((
            op.message(),
            "give the array storage of its own, without TARGET",
        ));
        let cure = cure[..1].to_uppercase() + &cure[1..] + ".";
        (cause.replacen(", because", ":", 1), cure)
    } else if let Some(op) = remark::all(module).find(on_loop) {
        let advice = advice::on(op.kind().word(), op.message());
        (
            op.reason().unwrap_or(op.message()).to_owned(),
            advice.unwrap_or_default().to_owned(),
        )
    } else if crate::analysis::share::is_io(nest) {
        let cure = "Read or write less often, or whole arrays at a time.";
        ("it does input or output, on rank 0".into(), cure.into())
    } else if ops.iter().any(|&op| memory::involves_ranks(op)) {
        let cure = "Distribute a dimension that the loop runs along.";
        (
            "it stays within the elements of one rank, or of every rank".into(),
            cure.into(),
        )
    } else if let Some(op) = nothing {
        let cure = "Give its arrays DISTRIBUTE directives, and follow the remarks that they get.";
        (op.message().replacen(", because", ":", 1), cure.into())
    } else {
        let cure = match module.has(hpf::AUTO) {
            _ if remark::all(module).any(|op| op.kind() == Kind::Replicated) => {
                "Follow the `replicated` remarks on its arrays, or give them DISTRIBUTE directives."
            }
            true => "Give its arrays DISTRIBUTE directives, and follow the remarks that they get.",
            false => "Give its arrays DISTRIBUTE directives, or use --auto.",
        };
        ("it uses no mapped array".into(), cure.into())
    }
}
