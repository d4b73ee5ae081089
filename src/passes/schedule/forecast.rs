//! What a scheduled program is likely to send, for reports that have no run to go by.

use super::groups::Groups;
use crate::analysis::cost::Model;
use crate::analysis::{concrete, program};
use crate::ir::{Op, Result};
use ccopt_network::Pattern;

/// A site that sends. Where a size or a number of iterations is not a constant, it is guessed.
pub(crate) struct Forecast {
    pub site: usize,
    pub runs: f64,
    /// How many of those runs follow a site of another phase, or none.
    pub entries: f64,
    /// The messages of one run, in turn.
    pub exchanges: Vec<Pattern>,
}

pub(crate) fn forecast(module: Op) -> Result<Vec<Forecast>> {
    let model = Model::new(program::network(module)?, concrete::ranks(module)?);
    let Groups {
        sites, frequencies, ..
    } = Groups::new(module, model)?;
    let mut entries = frequencies.runs.clone();
    let phase = |site: usize| sites[site].op.text("phase.in");
    for (from, next) in frequencies.next.iter().enumerate() {
        for (&to, times) in next.iter().filter(|(to, _)| phase(**to) == phase(from)) {
            entries[to] -= times;
        }
    }
    let forecasts = sites.iter().enumerate().map(|(at, site)| Forecast {
        site: site.op.integer("site").unwrap_or_default() as usize,
        runs: frequencies.runs[at],
        entries: entries[at].max(0.0),
        exchanges: site.load.exchanges(site.op),
    });
    Ok(forecasts.collect())
}
