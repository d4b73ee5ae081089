//! Operations on the phases of a scheduled program, after Shao, Jones and Melhem, "A Compiler-based
//! Communication Analysis Approach for Multiprocessor Systems".
//!
//! Each changes which sites share a phase, or what a collective sends, and schedules again.

use super::groups::Groups;
use super::install;
use super::load::Load;
use crate::analysis::cost::largest_message;
use crate::analysis::program;
use crate::ir::{Op, Result, phase};
use crate::passes::{Options, lower_scd, option};
use indexmap::IndexMap;

/// A scheduled module, as groups of sites.
struct Phases {
    module: Op,
    groups: Groups,
    members: IndexMap<&'static str, Vec<usize>>,
}

impl Phases {
    fn read(module: Op) -> Result<Self> {
        let mut groups = Groups::new(module, lower_scd::target(module, &[])?)?;
        let mut members = IndexMap::<_, Vec<_>>::new();
        for (number, site) in groups.sites.iter_mut().enumerate() {
            let missing = "this site has no phase: run --schedule-tdm or --schedule-ocs first";
            let name = site
                .op
                .get(phase::IN)
                .ok_or_else(|| site.op.error(missing))?;
            members.entry(name).or_default().push(number);
            if let Some(late) = Load::each_time(site.op).filter(|_| site.op.has(phase::LATE)) {
                site.load = late;
            }
        }
        let mut phases = Self {
            module,
            groups,
            members: members.clone(),
        };
        members.values().try_for_each(|sites| phases.join(sites))?;
        Ok(phases)
    }

    /// The sites of a phase.
    fn named(&self, name: &str) -> Result<Vec<usize>> {
        let name = name.trim().trim_start_matches('@');
        let sites = self.members.get(name).cloned();
        sites.ok_or_else(|| {
            let all = program::phases(self.module).into_iter();
            let all: Vec<_> = all.filter_map(|phase| phase.symbol_name()).collect();
            let all = all.join(", ");
            (self.module).error(format!(
                "no phase with sites is named `{name}`; there are: {all}"
            ))
        })
    }

    fn join(&mut self, sites: &[usize]) -> Result<()> {
        let members = self.groups.members(sites);
        if !self.groups.can_share(&members) {
            let last = self.groups.sites[members[members.len() - 1]].op;
            return Err(last.error(
                "these sites cannot share a phase: the SCDs of one depend on values that are not \
                 known at another",
            ));
        }
        self.groups.join(&members);
        Ok(())
    }

    fn write(self) -> Result<()> {
        install::phases(self.module, &self.groups)
    }
}

fn required<'a>(module: Op, options: Options<'a>, name: &str) -> Result<&'a str> {
    option(options, name).ok_or_else(|| module.error(format!("the option `{name}` is needed")))
}

pub(in crate::passes) fn merge(module: Op, options: Options) -> Result<()> {
    let mut phases = Phases::read(module)?;
    let mut sites = Vec::new();
    for name in required(module, options, "phases")?.split(',') {
        sites.extend(phases.named(name)?);
    }
    phases.join(&sites)?;
    phases.write()
}

pub(in crate::passes) fn filter(module: Op, options: Options) -> Result<()> {
    let mut phases = Phases::read(module)?;
    let mut sites = phases.named(required(module, options, "phase")?)?;
    let bytes = required(module, options, "bytes")?;
    let least: u64 = (bytes.parse())
        .map_err(|_| module.error(format!("`bytes` must be a whole number, but is `{bytes}`")))?;
    sites.retain(|&site| largest_message(phases.groups.sites[site].load.connections()) < least);
    phases.groups.join(&sites);
    phases.write()
}

pub(in crate::passes) fn unwrap(module: Op, options: Options) -> Result<()> {
    let mut phases = Phases::read(module)?;
    let name = required(module, options, "phase")?;
    let own = phases.named(name)?;
    let is_own = |site: &usize| own.contains(site);
    let mut loops = phases
        .groups
        .frequencies
        .loops
        .iter()
        .map(|(_, sites)| sites);
    let shared = loops.find(|sites| sites.iter().any(is_own) && !sites.iter().all(is_own));
    let sites = shared.cloned().ok_or_else(|| {
        module.error(format!(
            "no loop changes between `{name}` and another phase"
        ))
    })?;
    phases.join(&sites)?;
    phases.write()
}

pub(in crate::passes) fn collectives_to_p2p(module: Op, options: Options) -> Result<()> {
    let mut phases = Phases::read(module)?;
    let sites = phases.named(required(module, options, "phase")?)?;
    let algorithm = option(options, "algorithm").map(str::parse).transpose();
    let trial = match algorithm.map_err(|cause: String| module.error(cause))? {
        Some(algorithm) if !phases.groups.allows(&sites, algorithm) => {
            return Err(module.error(format!("no collective of the phase can use `{algorithm}`; its value or its ranks rule that out")));
        }
        Some(algorithm) => phases.groups.trial(&sites, Some(algorithm)),
        None => phases.groups.best_trial(&sites),
    };
    phases.groups.adopt(&trial);
    phases.write()
}
