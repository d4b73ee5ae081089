//! `--schedule-tdm` and `--schedule-ocs`: cut the program into phases, and schedule each.
//!
//! A policy only says which sites share a phase. Any such choice gives a right program, since
//! [`place`] then sets each site's phase up on every path to it.

mod by_cost;
mod by_loops;
pub(super) mod edit;
mod frequency;
mod greedy;
mod groups;
mod install;
mod load;
mod on_switch;
mod place;
mod place_calls;
pub(super) mod ranks;
pub(super) mod site_times;

use super::{Options, lower_scd, option};
use crate::ir::{Op, Result, comm, phase};
use groups::Groups;

/// The kind of network that a pass is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Switching {
    Tdm,
    Ocs,
}

pub(super) fn run(module: Op, options: Options, switching: Switching) -> Result<()> {
    let mut model = lower_scd::target(module, options)?;
    if switching == Switching::Ocs && !module.has(phase::NETWORK) {
        let switch = format!("ocs:{}", model.ranks);
        module.set(phase::NETWORK, &switch);
        model = lower_scd::target(module, options)?;
    }
    let name = model.network.name();
    let mismatch = match (switching, model.network.ocs()) {
        (Switching::Tdm, Some(_)) => Some("an optical circuit switch: use --schedule-ocs"),
        (Switching::Ocs, None) => Some(if model.network.is_packet_switched() {
            "a packet network: use --schedule-tdm"
        } else {
            "a TDM network: use --schedule-tdm"
        }),
        _ => None,
    };
    if let Some(mismatch) = mismatch {
        return Err(module.error(format!("{name} is {mismatch}")));
    }
    let policy = match option(options, "phases").unwrap_or("cost") {
        "cost" => by_cost::choose,
        "greedy" => greedy::choose,
        "loops" => by_loops::choose,
        other => {
            let cause =
                format!("unknown way to choose phases `{other}`; expected cost, greedy or loops");
            return Err(module.error(cause));
        }
    };
    let mut groups = Groups::new(module, model)?;
    policy(&mut groups);
    if switching == Switching::Ocs && option(options, "phases").is_none_or(|own| own == "cost") {
        on_switch::choose_algorithms(&mut groups);
    }
    install::phases(module, &groups)
}

/// Whether a module needs phases for that kind of network. Over MPI it needs none.
pub(super) fn is_for(module: Op, switching: Switching) -> bool {
    let network = crate::analysis::program::named_network(module)
        .ok()
        .flatten();
    let is_ocs = network.is_some_and(|network| network.ocs().is_some());
    !module.has(comm::MPI) && is_ocs == (switching == Switching::Ocs)
}
