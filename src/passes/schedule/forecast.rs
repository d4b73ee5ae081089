//! What a scheduled program is likely to send, for reports that have no run to go by.

use super::groups::Groups;
use crate::analysis::cost::Model;
use crate::analysis::{concrete, program};
use crate::ir::{Op, Result, phase};
use ccopt_network::Pattern;
use std::collections::HashMap;

/// A site that sends. Where a size or a number of iterations is not a constant, it is guessed.
pub(crate) struct Forecast {
    pub site: usize,
    pub runs: f64,
    /// How many of those runs follow a site of another phase, or none.
    pub entries: f64,
    /// The messages of one run, in turn.
    pub exchanges: Vec<Pattern>,
}

/// The picoseconds of one run of each site that sends, in a phase of its own, and its bytes for each
/// rank.
pub(in crate::passes) fn site_times(module: Op) -> Result<HashMap<Op, (f64, f64)>> {
    let model = Model::new(program::network(module)?, concrete::ranks(module)?);
    let Groups {
        sites, mut model, ..
    } = Groups::new(module, model)?;
    let timed = sites.into_iter().map(|site| {
        let degree = model.degree(site.load.connections());
        let time = model.time(site.load.steps(), degree) + model.barrier();
        let exchanges = site.load.exchanges(site.op);
        let sizes = exchanges.iter().flat_map(Pattern::connections);
        let bytes: f64 = sizes.map(|c| c.bytes as f64).sum();
        (*site.op, (time, bytes / f64::from(model.ranks)))
    });
    Ok(timed.collect())
}

pub(crate) fn forecast(module: Op) -> Result<Vec<Forecast>> {
    let model = Model::new(program::network(module)?, concrete::ranks(module)?);
    let Groups {
        sites, frequencies, ..
    } = Groups::new(module, model)?;
    let mut entries = frequencies.runs.clone();
    let phase = |site: usize| sites[site].op.get(phase::IN);
    for (from, next) in frequencies.next.iter().enumerate() {
        for (&to, times) in next.iter().filter(|(to, _)| phase(**to) == phase(from)) {
            entries[to] -= times;
        }
    }
    let forecasts = sites.iter().enumerate().map(|(at, site)| Forecast {
        site: site.op.site().unwrap_or_default() as usize,
        runs: frequencies.runs[at],
        entries: entries[at].max(0.0),
        exchanges: site.load.exchanges(site.op),
    });
    Ok(forecasts.collect())
}
