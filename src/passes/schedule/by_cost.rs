//! Phases chosen by cost.
//!
//! Groups that follow each other merge if the changes of configuration that this saves outweigh
//! the longer frame. The most frequent changes are tried first, so a hot loop is settled before
//! the code around it has a say.

use super::groups::{Groups, Trial};
use super::load::Load;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Setting a static site up for each run makes the run schedule it, so that must gain this much.
const LATE_GAIN: f64 = 2.0;
/// The share of a time that may be rounding error.
const ROUNDING: f64 = 1e-9;

pub(super) fn choose(groups: &mut Groups) {
    let mut current = HashMap::new();
    for site in 0..groups.sites.len() {
        let trial = alone(groups, site);
        groups.adopt(&trial);
        current.insert(site, trial);
    }
    let candidates = candidates(groups);
    let mut tried = HashSet::new();
    // A merge changes what its neighbours would gain, so they are tried again.
    for sites in candidates.iter().chain(&candidates) {
        let leaders: BTreeSet<_> = sites.iter().map(|&site| groups.leader(site)).collect();
        let parts: Vec<_> = leaders.iter().map(|leader| &current[leader]).collect();
        let key = Vec::from_iter(parts.iter().map(|p| (p.members[0], p.members.len())));
        if parts.len() < 2 || !tried.insert(key) {
            continue;
        }
        let merged = groups.best_trial(&groups.members(sites));
        if pays(groups, &parts, &merged) && groups.can_share(&merged.members) {
            groups.adopt(&merged);
            current.insert(merged.members[0], merged);
        }
    }
}

/// The best way to run a site in a phase of its own.
fn alone(groups: &mut Groups, site: usize) -> Trial {
    let best = groups.best_trial(&[site]);
    let late =
        Load::each_time(groups.sites[site].op).filter(|_| !groups.sites[site].load.is_late());
    let late = late.map(|load| groups.trial_with(&[site], vec![load]));
    late.filter(|late| late.time * LATE_GAIN < best.time)
        .unwrap_or(best)
}

/// Sites that follow each other, most frequent first.
///
/// A whole loop comes after the pairs in it: one phase for it saves more than any pair can. So does
/// one for the hot part of a loop, which comes before the sites that it leaves out.
fn candidates(groups: &Groups) -> Vec<Vec<usize>> {
    let frequencies = &groups.frequencies;
    let mut all = Vec::new();
    for (entries, sites) in &frequencies.loops {
        let runs = |site: usize| frequencies.runs[site];
        let mut sites = sites.clone();
        sites.sort_by(|&a, &b| runs(b).total_cmp(&runs(a)));
        let halves = |&cut: &usize| 2.0 * runs(sites[cut]) <= runs(sites[cut - 1]);
        for cut in (1..sites.len()).filter(halves) {
            all.push((runs(sites[cut]), sites[..cut].to_vec()));
        }
        all.push((*entries, sites));
    }
    for (from, next) in frequencies.next.iter().enumerate() {
        all.extend(next.iter().map(|(&to, &times)| (times, vec![from, to])));
    }
    // A site that is too rare to follow any other may still share the connections of the one before it.
    let followers: HashSet<_> = frequencies
        .next
        .iter()
        .flat_map(|next| next.keys())
        .collect();
    let rare = (1..groups.sites.len()).filter(|site| !followers.contains(site));
    all.extend(rare.map(|site| (0.0, vec![site - 1, site])));
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().map(|(_, sites)| sites).collect()
}

/// A loop's phase takes on other connections only to save more than one barrier: its degree is
/// what a user looks at, and the estimates are not that exact.
fn pays(groups: &Groups, parts: &[&Trial], merged: &Trial) -> bool {
    let apart: f64 = parts.iter().map(|part| part.time).sum();
    let (gain, error) = (apart - merged.time, apart * ROUNDING);
    let repeats = |part: &Trial| {
        let runs = |&site: &usize| groups.frequencies.runs[site];
        part.members
            .iter()
            .map(runs)
            .any(|n| n > 1.5 * part.entries)
    };
    let grown = Vec::from_iter(parts.iter().filter(|p| p.connections != merged.connections));
    match grown.iter().any(|part| repeats(part)) {
        true => gain > groups.model.barrier() + error,
        false if grown.is_empty() => gain >= -error,
        false => gain > error,
    }
}
