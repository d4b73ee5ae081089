//! Phases as Shao, Jones and Melhem choose them, in "A Compiler-based Communication Analysis
//! Approach for Multiprocessor Systems".
//!
//! Each outermost loop is a phase, and so is the code between two. Neighbours merge if they have the
//! same point-to-point connections. Collectives outside loops that go by a tree join the phase
//! before them, or else the one after. A collective that splits a long value gets a phase of its own.

use super::groups::Groups;
use crate::analysis::outline::{Node, Outline};
use crate::ir::Op;
use ccopt_network::Rank;
use ccopt_network::collective::Algorithm;
use std::collections::{BTreeSet, HashSet};

#[derive(Default)]
struct Segment {
    sites: Vec<usize>,
    is_loop: bool,
}

struct Walk<'a> {
    groups: &'a Groups,
    outline: &'a Outline,
    segments: Vec<Segment>,
    /// The procedures that have been walked. A later call only says that its sites run there too.
    seen: HashSet<Op>,
}

pub(super) fn choose(groups: &mut Groups) {
    let outline = groups.outline.clone();
    let mut walk = Walk {
        groups,
        outline: &outline,
        segments: Vec::new(),
        seen: HashSet::new(),
    };
    // Callers come first.
    for procedure in super::frequency::callees_first(&outline).into_iter().rev() {
        walk.call(procedure);
    }
    let segments = walk.segments;
    for segment in &segments {
        // A site that waits for run-time values cannot join those that deliver them.
        let mut open = Vec::new();
        for &site in &segment.sites {
            open.push(site);
            if !merge(groups, &open) {
                open = vec![site];
            }
        }
    }
    let ends = |pair: &[Segment]| Some((*pair[0].sites.last()?, *pair[1].sites.first()?));
    let neighbours: Vec<_> = segments.windows(2).filter_map(ends).collect();
    for &(before, after) in &neighbours {
        if !is_light(groups, &segments, after)
            && point_to_point(groups, before) == point_to_point(groups, after)
        {
            merge(groups, &[before, after]);
        }
    }
    let backwards = neighbours
        .iter()
        .rev()
        .map(|&(before, after)| (after, before));
    for (host, guest) in neighbours.iter().copied().chain(backwards) {
        if is_light(groups, &segments, guest) {
            merge(groups, &[host, guest]);
        }
    }
    for site in 0..groups.sites.len() {
        if groups.sites[site]
            .op
            .algorithm()
            .is_some_and(Algorithm::is_split)
        {
            groups.join(&[site]);
        }
    }
}

fn merge(groups: &mut Groups, sites: &[usize]) -> bool {
    let members = groups.members(sites);
    let can_share = groups.can_share(&members);
    if can_share {
        groups.join(&members);
    }
    can_share
}

/// Whether a site's group has only collectives that go by a tree, outside loops.
fn is_light(groups: &Groups, segments: &[Segment], site: usize) -> bool {
    let is_looped = |member: &usize| {
        segments
            .iter()
            .any(|own| own.is_loop && own.sites.contains(member))
    };
    let is_tree = |&member: &usize| {
        groups.sites[member]
            .op
            .algorithm()
            .is_some_and(|own| own != Algorithm::Flat)
    };
    groups
        .members(&[site])
        .iter()
        .all(|member| is_tree(member) && !is_looped(member))
}

/// The connections of a site's group, less those of collectives that go by a tree.
fn point_to_point(groups: &Groups, site: usize) -> BTreeSet<(Rank, Rank)> {
    let members = groups
        .members(&[site])
        .into_iter()
        .map(|member| &groups.sites[member]);
    let direct = members.filter(|member| {
        member
            .op
            .algorithm()
            .is_none_or(|own| own == Algorithm::Flat)
    });
    let connections = direct.flat_map(|member| member.load.connections().connections());
    connections
        .map(|connection| (connection.src, connection.dst))
        .collect()
}

impl Walk<'_> {
    fn call(&mut self, procedure: Op) {
        if let Some(body) = self
            .outline
            .procedures
            .get(&procedure)
            .filter(|_| self.seen.insert(procedure))
        {
            self.list(body);
        }
    }

    fn list(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Site(op) => {
                    let Some(&site) = self.groups.numbers.get(op) else {
                        continue;
                    };
                    if self.segments.last().is_none_or(|last| last.is_loop) {
                        self.segments.push(Segment::default());
                    }
                    self.segments
                        .last_mut()
                        .into_iter()
                        .for_each(|last| last.sites.push(site));
                }
                Node::Call(callee) => self.call(*callee),
                Node::Branch(arms) => arms.iter().for_each(|arm| self.list(&arm.1)),
                Node::Loop(inner) => {
                    let sites = self.groups.sites_in(&inner.body);
                    self.seen.extend(self.outline.reach(&inner.body));
                    self.segments.extend((!sites.is_empty()).then_some(Segment {
                        sites,
                        is_loop: true,
                    }));
                }
            }
        }
    }
}
