//! What each site would cost by itself, for choices that come before any phases.

use super::groups::Groups;
use crate::analysis::cost::Model;
use crate::analysis::{concrete, program};
use crate::ir::{Op, Result};
use std::collections::HashMap;

/// The picoseconds of one run of each site that sends, in a phase of its own, and its bytes for each
/// rank.
pub(in crate::passes) fn site_times(module: Op) -> Result<HashMap<Op, (f64, f64)>> {
    let model = Model::new(program::network(module)?, concrete::ranks(module)?);
    let Groups {
        sites, mut model, ..
    } = Groups::new(module, model)?;
    let timed = sites.into_iter().map(|site| {
        let degree = model.degree(site.load.connections());
        let time = site.load.time_alone(&model, degree) + model.barrier();
        let bytes: f64 = site.load.steps().iter().map(|step| step.bytes()).sum();
        (*site.op, (time, bytes / f64::from(model.ranks)))
    });
    Ok(timed.collect())
}
