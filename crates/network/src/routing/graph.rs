//! Shortest paths in a graph with no closed form: one from a file, or a grid with failed links.
//!
//! Distances come from breadth-first searches backwards from a destination. A search stops at the
//! node asked about and resumes when needed, so near pairs stay cheap in a huge graph.

use super::{Hop, Link};
use crate::Node;

/// The distances that all kept searches together may hold.
const CACHED_DISTANCES: usize = 1 << 24;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
struct Search {
    distance: Vec<u32>,
    /// The nodes found, nearest first; the first is the destination.
    found: Vec<Node>,
    expanded: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Graph {
    leaving: Vec<Vec<Hop>>,
    entering: Vec<Vec<Node>>,
    searches: Vec<Search>,
}

impl Graph {
    pub fn new(nodes: usize, links: impl Iterator<Item = (Node, Node)>) -> Self {
        let mut graph = Self {
            leaving: vec![Vec::new(); nodes],
            entering: vec![Vec::new(); nodes],
            searches: vec![Search::default(); nodes.min(CACHED_DISTANCES / nodes)],
        };
        for (link, (from, to)) in (0..).map(Link).zip(links) {
            graph.leaving[from.index()].push(Hop { link, to });
            graph.entering[to.index()].push(from);
        }
        graph
    }

    pub fn hops(&self, node: Node) -> &[Hop] {
        &self.leaving[node.index()]
    }

    /// Gives the hops of a path from `src` this graph's link numbers, if it has them all.
    pub fn renumber(&self, src: Node, path: &mut [Hop]) -> Option<Node> {
        path.iter_mut().try_fold(src, |at, hop| {
            *hop = *self.hops(at).iter().find(|own| own.to == hop.to)?;
            Some(hop.to)
        })
    }

    /// Searches until `from`, and with it every nearer node, has its distance to `dst`.
    fn search(&mut self, from: Node, dst: Node) -> usize {
        let kept = dst.index() % self.searches.len();
        let search = &mut self.searches[kept];
        if search.found.first() != Some(&dst) {
            search.distance.resize(self.leaving.len(), UNSEEN);
            for node in search.found.drain(..) {
                search.distance[node.index()] = UNSEEN;
            }
            search.distance[dst.index()] = 0;
            search.found.push(dst);
            search.expanded = 0;
        }
        while search.distance[from.index()] == UNSEEN
            && let Some(&node) = search.found.get(search.expanded)
        {
            search.expanded += 1;
            for &before in &self.entering[node.index()] {
                if search.distance[before.index()] == UNSEEN {
                    search.distance[before.index()] = search.distance[node.index()] + 1;
                    search.found.push(before);
                }
            }
        }
        kept
    }

    pub fn distance(&mut self, from: Node, dst: Node) -> Option<u32> {
        let kept = self.search(from, dst);
        Some(self.searches[kept].distance[from.index()]).filter(|&hops| hops != UNSEEN)
    }

    pub fn next_hops(&mut self, at: Node, dst: Node, hops: &mut Vec<Hop>) {
        let kept = self.search(at, dst);
        let distance = &self.searches[kept].distance;
        let nearer = |hop: &&Hop| distance[hop.to.index()] < distance[at.index()];
        hops.extend(self.leaving[at.index()].iter().filter(nearer));
    }
}
