//! Phases as full as the network allows, by Figures 5 and 6 of Yuan, Melhem and Gupta,
//! "Algorithms for Supporting Compiled Communication". A call counts as its procedure's body.

use super::frequency::callees_first;
use super::groups::Groups;
use crate::analysis::outline::Node;
use crate::ir::Op;
use std::collections::HashMap;

/// What some code shows to the code around it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exposed {
    Nothing,
    /// All of it is in the group of this site.
    Group(usize),
    /// The phase changes inside it.
    Changes,
}

struct Analysis<'a> {
    groups: &'a mut Groups,
    procedures: HashMap<Op, Exposed>,
}

pub(super) fn choose(groups: &mut Groups) {
    let outline = groups.outline.clone();
    let mut analysis = Analysis {
        groups,
        procedures: HashMap::new(),
    };
    for procedure in callees_first(&outline) {
        let exposed = analysis.list(&outline.procedures[&procedure]);
        analysis.procedures.insert(procedure, exposed);
    }
}

impl Analysis<'_> {
    fn list(&mut self, nodes: &[Node]) -> Exposed {
        let inner: Vec<_> = nodes.iter().map(|node| self.node(node)).collect();
        let (mut open, mut changes) = (None, false);
        for exposed in inner.into_iter().rev() {
            match exposed {
                Exposed::Nothing => {}
                Exposed::Changes => (open, changes) = (None, true),
                Exposed::Group(site) => {
                    changes |= open.is_some_and(|later| !self.combine(&[site, later]));
                    open = Some(site);
                }
            }
        }
        match changes {
            true => Exposed::Changes,
            false => open.map_or(Exposed::Nothing, Exposed::Group),
        }
    }

    fn node(&mut self, node: &Node) -> Exposed {
        match node {
            Node::Site(op) => {
                let site = self.groups.numbers.get(op).copied();
                site.map_or(Exposed::Nothing, Exposed::Group)
            }
            Node::Call(callee) => *self.procedures.get(callee).unwrap_or(&Exposed::Changes),
            Node::Loop(inner) => self.list(&inner.body),
            Node::Branch(arms) => {
                let arms: Vec<_> = arms.iter().map(|arm| self.list(&arm.1)).collect();
                let group = |arm: &Exposed| match arm {
                    Exposed::Group(site) => Some(*site),
                    _ => None,
                };
                let sites: Vec<_> = arms.iter().filter_map(group).collect();
                if arms.contains(&Exposed::Changes) || sites.len() > 1 && !self.combine(&sites) {
                    return Exposed::Changes;
                }
                sites
                    .first()
                    .copied()
                    .map_or(Exposed::Nothing, Exposed::Group)
            }
        }
    }

    /// Merges the groups of these sites, if the network can support them together.
    fn combine(&mut self, sites: &[usize]) -> bool {
        let members = self.groups.members(sites);
        let degree = self.groups.trial(&members, None).degree;
        let fits = self.groups.model.fits(degree) && self.groups.can_share(&members);
        if fits {
            self.groups.join(&members);
        }
        fits
    }
}
