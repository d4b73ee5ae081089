//! What a trace alone says of a program: its sites, their connections, and the loops that they lie in.
//!
//! Sites lie in one loop if some ranks go from each to each, in any number of steps.

use super::steps::{Move, Splits};
use super::{Event, Place, Trace};
use crate::outline::{Element, Node, Outline};
use crate::prediction::{Prediction, Site};
use indexmap::{IndexMap, IndexSet};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

impl Trace {
    /// A prediction that holds for this run, with the places of its lines and the site of each origin. A site's tag is its number.
    pub fn observed(&self) -> (Prediction, Vec<Place>, Vec<usize>) {
        let (mut keys, mut places) = (IndexMap::new(), IndexSet::from([("unknown".into(), 0)]));
        let numbers = Vec::from_iter(self.origins.iter().map(|own| {
            let (line, number) = (places.insert_full(own.place.clone()).0 as u32, keys.len());
            let entry = keys.entry((&own.call.name, own.tag, line));
            entry
                .or_insert_with(|| (number, Site::traced(number as u32, own.call, line)))
                .0
        }));
        let mut sites = Vec::from_iter(keys.into_values().map(|own| own.1));
        let (mut visits, mut next) = (vec![1; sites.len()], DiGraphMap::<usize, ()>::new());
        for (rank, events) in (0..).zip(&self.events) {
            // How often each site is visited for each peer, or for each part in a collective.
            let (mut messages, mut parts, mut last) = (
                FxHashMap::<_, u64>::default(),
                FxHashMap::<_, u64>::default(),
                None,
            );
            for event in events {
                let (origin, count) = match *event {
                    Event::Send {
                        origin, dst, bytes, ..
                    } => {
                        sites[numbers[origin as usize]].include((rank, dst), bytes);
                        (origin, messages.entry((origin, rank, dst)).or_default())
                    }
                    Event::Access {
                        origin,
                        src,
                        dst,
                        bytes,
                    } => {
                        sites[numbers[origin as usize]].include((src, dst), bytes);
                        (origin, messages.entry((origin, src, dst)).or_default())
                    }
                    Event::Collective(ref part) => (part.origin, parts.entry(part).or_default()),
                    _ => continue,
                };
                let site = next.add_node(numbers[origin as usize]);
                *count += 1;
                visits[site] = visits[site].max(*count);
                last.replace(site)
                    .inspect(|&last| _ = next.add_edge(last, site, ()));
            }
            for part in parts.into_keys() {
                let (site, members) = (
                    &mut sites[numbers[part.origin as usize]],
                    &self.groups[part.group as usize],
                );
                for own in self.moves(part, &Splits::new()) {
                    if let Move::Send(dst, Some(bytes)) = own {
                        site.include((rank, dst), bytes);
                    }
                }
                site.groups.extend((part.me == 0).then(|| members.clone()));
                site.roots.insert(Some(part.root));
                let bytes =
                    (!self.origins[part.origin as usize].call.varies()).then_some(part.bytes);
                site.bytes = site.bytes.max(bytes);
            }
        }
        let element = |node, site: usize| Element {
            node,
            line: sites[site].line,
            point: None,
        };
        let repeated = |body: Vec<Element>, trips: u64, site| match trips {
            1 if body.len() == 1 => body,
            _ => vec![element(Node::Loop(trips as f64, body), site)],
        };
        let stretch = |mut members: Vec<usize>| {
            members.sort_unstable();
            let trips = members.iter().map(|&site| visits[site]).min().unwrap_or(1);
            let each = |&site: &usize| {
                repeated(
                    vec![element(Node::Site(site), site)],
                    visits[site] / trips,
                    site,
                )
            };
            repeated(members.iter().flat_map(each).collect(), trips, members[0])
        };
        let body = tarjan_scc(&next)
            .into_iter()
            .rev()
            .flat_map(stretch)
            .collect();
        let outline = Outline {
            functions: IndexMap::from([(0, ("main".to_owned(), body))]),
            shares_code: false,
        };
        let prediction = Prediction {
            sites,
            outline,
            remarks: Vec::new(),
            inputs: Vec::new(),
        };
        (prediction, places.into_iter().collect(), numbers)
    }
}
