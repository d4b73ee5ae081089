//! A prediction as IR: the program's calls, loops and branches, with a `comm.call` for each site.
//!
//! Each op has a `comm.point`, the earliest place in the real program where a set-up for it can go.

use super::instrument::Setups;
use super::names::Source;
use crate::analysis::collective::{self, Shape};
use crate::analysis::{program, site};
use crate::ir::{Builder, Keyword, Location, Op, Type, arith, comm, fir, func, hpf, phase};
use ccopt_mpi::program::{FunctionId, Line};
use ccopt_mpi::trace::Split;
use ccopt_mpi::{Class, Element, Node, Outline, Prediction, Site, UNKNOWN_BYTES};
use ccopt_network::collective::Algorithm;
use ccopt_network::{Network, Pattern, Rank};
use std::collections::{HashMap, HashSet};

struct Skeleton<'a> {
    prediction: &'a Prediction,
    lines: &'a [Source],
    /// By site, how many run-time values arrive before it first runs.
    stages: HashMap<usize, i64>,
    built: HashSet<usize>,
}

pub(crate) fn build(prediction: &Prediction, lines: &[Source], ranks: u32) -> Op {
    let mut skeleton = Skeleton {
        prediction,
        lines,
        stages: HashMap::new(),
        built: HashSet::new(),
    };
    let functions = &prediction.outline.functions;
    skeleton.stage(&functions[0].1, &mut 0, &mut HashSet::new());
    let module = Op::new_module(skeleton.location(0));
    module.set(hpf::RANKS, ranks.into());
    module.set(
        comm::SEQUENCE,
        &prediction.outline.sequence(&prediction.sites),
    );
    let mut bodies = Vec::new();
    for (name, elements) in functions.values() {
        let location = skeleton.location(elements.first().map_or(0, |first| first.line));
        let function = (Builder::at_end(module.body(), location).op::<func::Func>())
            .sym_name(name)
            .function_type(Type::function(&[], &[]));
        let block = function.build().region().add_block(&[]);
        let body = Builder::before(
            Builder::at_end(block, location)
                .op::<func::Return>()
                .build(),
        );
        skeleton.elements(body, elements);
        bodies.push(body);
    }
    // Jumps can hide a site from the outline.
    (0..prediction.sites.len()).for_each(|number| _ = skeleton.site(bodies[0], number));
    for remark in &prediction.remarks {
        (Builder::at_end(module.body(), skeleton.location(remark.line)).op::<hpf::Remark>())
            .kind(Keyword::from_word(remark.kind).expect("the dialect has each kind"))
            .message(&remark.message)
            .build();
    }
    module
}

impl Skeleton<'_> {
    fn location(&self, line: Line) -> Location {
        let (file, line) = &self.lines[line as usize];
        Location::at(&file.to_string_lossy(), *line)
    }

    fn stage(&mut self, elements: &[Element], arrivals: &mut i64, seen: &mut HashSet<FunctionId>) {
        for element in elements {
            match &element.node {
                Node::Site(site) => _ = self.stages.entry(*site).or_insert(*arrivals),
                Node::Arrival => *arrivals += 1,
                Node::Call(id) => {
                    if let Some((_, body)) = self
                        .prediction
                        .outline
                        .functions
                        .get(id)
                        .filter(|_| seen.insert(*id))
                    {
                        self.stage(body, arrivals, seen);
                    }
                }
                Node::Loop(_, body) => self.stage(body, arrivals, seen),
                Node::Branch(arms) => arms.iter().for_each(|arm| self.stage(arm, arrivals, seen)),
            }
        }
    }

    fn elements(&mut self, at: Builder, elements: &[Element]) {
        for element in elements {
            let at = at.located(self.location(element.line));
            let op = match &element.node {
                Node::Site(site) => self.site(at, *site),
                Node::Arrival => None,
                Node::Call(id) => (self.prediction.outline.functions.get(id))
                    .map(|(name, _)| *at.op::<func::Call>().callee(name.as_str()).build()),
                Node::Loop(trips, body) => {
                    let (one, trips) = (at.index(1), at.index(trips.max(1.0) as i64));
                    let (op, _, inside) = at.do_loop(one, trips, one);
                    self.elements(inside, body);
                    Some(op)
                }
                Node::Branch([first, second]) => {
                    let (op, then, otherwise) =
                        at.branch(at.op::<fir::Undefined>().result(Type::integer(1)), &[]);
                    self.elements(then, first);
                    self.elements(otherwise, second);
                    Some(op)
                }
            };
            if let (Some(op), Some(point)) = (op, element.point) {
                op.set(comm::POINT, point.into());
            }
        }
    }

    fn site(&mut self, at: Builder, number: usize) -> Option<Op> {
        self.built.insert(number).then_some(())?;
        let site = &self.prediction.sites[number];
        let sized = |(&(src, dst), bytes): (&(u32, u32), &Option<u64>)| {
            (Rank(src), Rank(dst), bytes.unwrap_or(UNKNOWN_BYTES))
        };
        let pattern: Pattern = site.connections.iter().map(sized).collect();
        let to_self = site.connections.keys().filter(|pair| pair.0 == pair.1);
        let to_self: Vec<_> = to_self.map(|pair| pair.0.into()).collect();
        let class = match site.class {
            Class::Static => comm::Class::Static,
            Class::Persistent => comm::Class::Persistent,
            Class::Dynamic => comm::Class::Dynamic,
        };
        let op = (at.located(self.location(site.line)).op::<comm::Call>())
            .function_(&site.call)
            .symbol(site.symbol)
            .site(number as i64)
            .kind(site.kind)
            .pattern_class(class)
            .pattern(site::pattern_attr(&pattern))
            .stage(self.stages.get(&number).copied().unwrap_or(0))
            .build();
        op.set_algorithm(site.collective.map(|_| {
            if site.doubles() {
                Algorithm::Butterfly
            } else {
                Algorithm::Flat
            }
        }));
        describe_collective(op, site);
        let formulas = (!site.formulas.is_empty()).then(|| site.formulas.join("; "));
        op.set_formulas(formulas.as_deref());
        op.set_communicator(self.communicator(site).as_deref());
        if !to_self.is_empty() {
            op.set_to_self(&to_self);
        }
        Some(*op)
    }

    fn communicator(&self, site: &Site) -> Option<String> {
        let name = |line: &Option<Line>| {
            line.map_or("world".to_owned(), |line| self.location(line).label())
        };
        let names: Vec<_> = site.communicators.iter().map(name).collect();
        site.communicators
            .iter()
            .any(Option::is_some)
            .then(|| names.join(" or "))
    }
}

/// Gives a collective its members, root and size, if it always has the same.
fn describe_collective(op: comm::Call, site: &Site) {
    let is_rooted = matches!(site.symbol, "BC" | "RD");
    let roots: Option<Vec<i64>> = site.roots.iter().map(|root| root.map(i64::from)).collect();
    let size = site.groups.iter().map(|own| own.len() as u64).max();
    let members = Vec::from_iter(site.groups.iter().flatten());
    let is_partition = HashSet::<_>::from_iter(&members).len() == members.len();
    let bytes = match site.symbol {
        "BR" => Some(0),
        "AR" | "SN" | "BC" | "RD" => site.bytes,
        "AG" | "RS" if !site.doubles() => site
            .bytes
            .zip(size)
            .map(|(share, size)| share.saturating_mul(size)),
        _ => None,
    };
    let root = if is_rooted {
        roots.filter(|own| own.len() == 1)
    } else {
        Some(Vec::new())
    };
    if let (Some(bytes), Some(root), Some(2..), Class::Static, true) =
        (bytes, root, size, site.class, is_partition)
    {
        let lists = site
            .groups
            .iter()
            .map(|own| Vec::from_iter(own.iter().copied().map(i64::from)));
        op.set_members(&Vec::from_iter(lists).join(&-1));
        op.set(comm::BYTES, site::number(bytes));
        if is_rooted {
            op.set_roots(&root);
        }
    }
}

/// Gives the prediction the connections of the collectives that have come to split their values, and
/// says how those go.
pub(crate) fn splits(module: Op, network: &Network, sites: &mut [Site]) -> HashMap<usize, Split> {
    let split = |op: comm::Site| {
        let (algorithm, site) = (
            op.algorithm().filter(|own| own.is_split())?,
            &mut sites[op.site()? as usize],
        );
        let pattern = site::pattern(*op)?;
        site.connections = pattern
            .connections()
            .iter()
            .map(|c| ((c.src.0, c.dst.0), Some(c.bytes)))
            .collect();
        let members = Vec::from_iter(site.groups.first()?.iter().copied().map(Rank));
        Some((
            op.site()? as usize,
            (
                algorithm,
                Shape::of(op, 1)?.operation,
                collective::group(network, &members),
            ),
        ))
    };
    module.all::<comm::Site>().filter_map(split).collect()
}

/// Where the set-ups of a scheduled skeleton go in the real program.
///
/// If jumps keep the skeleton from being true to the program, each site makes sure of its phase.
pub(crate) fn setups(module: Op, outline: &Outline, sites: &[Site]) -> Setups {
    let (phases, mut setups) = (program::phases(module), Setups::default());
    let phase = |name: Option<&str>| program::phase_number(&phases, name?);
    let mut is_exact = !outline.shares_code;
    for setup in module.all::<phase::Setup>() {
        let mut later = setup.later();
        let first = later.find(|op| !op.is(arith::Constant) && !op.is(fir::Undefined));
        let point = first.and_then(|op| op.get(comm::POINT));
        is_exact &= point.is_some();
        setups.points.extend(
            point
                .map(|point| point as u32)
                .zip(phase(Some(setup.phase()))),
        );
    }
    for site in module.all::<comm::Site>().filter(|_| !is_exact) {
        let tag = site.site().map(|number| sites[number as usize].tag);
        setups.calls.extend(tag.zip(phase(site.get(phase::IN))));
    }
    setups
}
