//! A program's sites, among the loops, branches and calls that decide how often they run.
//!
//! Code that reaches no site is left out. Loops that are made of branches are found too.

use super::memory::runs_code;
use super::poly::{Function, Poly};
use super::site::is_site;
use super::symbol::MAIN;
use crate::ir::{Block, Compare, Location, Op, Region, Value, arith, fir, func, hlfir, scf};
use indexmap::{IndexMap, IndexSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use std::collections::{HashMap, HashSet};

/// The iterations of a loop whose bounds say nothing.
const UNKNOWN_TRIPS: f64 = 100.0;

/// The chance of a branch that hardly ever runs.
const RARE: f64 = 1e-9;

/// The main program, as flang names it, and as C does.
const MAINS: [&str; 2] = [MAIN, "main"];

pub(crate) enum Node {
    Site(Op),
    /// A call of this procedure.
    Call(Op),
    Loop(Loop),
    /// Arms that exclude each other, each with its chance.
    Branch(Vec<(f64, Vec<Node>)>),
}

pub(crate) struct Loop {
    /// The loop itself, or the branches into it.
    pub entries: Vec<Op>,
    pub location: Location,
    pub trips: f64,
    pub body: Vec<Node>,
}

/// Where a block stands in its procedure.
#[derive(Clone)]
struct Place {
    /// The first block of each loop around it, outermost first.
    loops: Vec<Block>,
    /// How often it runs in one call.
    runs: f64,
}

pub(crate) struct Outline {
    /// The procedures that reach a site. The module itself counts as one.
    pub procedures: IndexMap<Op, Vec<Node>>,
    /// The calls that may reach a site, with their procedure if it is known.
    calls: HashMap<Op, Option<Op>>,
    /// Sites, `calls`, and the ops around them.
    relevant: HashSet<Op>,
    places: HashMap<Block, Place>,
}

impl Outline {
    pub(crate) fn of(module: Op) -> Self {
        let mut outline = Self {
            procedures: IndexMap::new(),
            calls: HashMap::new(),
            relevant: HashSet::new(),
            places: HashMap::new(),
        };
        outline.find_relevant(module);
        for procedure in [module].into_iter().chain(module.functions()) {
            if outline.is_relevant(procedure) {
                let place = Place {
                    loops: Vec::new(),
                    runs: 1.0,
                };
                let body = outline.region(procedure.region(), &place);
                outline.procedures.insert(procedure, body);
            }
        }
        outline
    }

    /// Whether running `op` may reach a site.
    pub(crate) fn is_relevant(&self, op: Op) -> bool {
        self.relevant.contains(&op)
    }

    pub(crate) fn is_call(&self, op: Op) -> bool {
        self.calls.contains_key(&op)
    }

    pub(crate) fn callee(&self, op: Op) -> Option<Op> {
        *self.calls.get(&op)?
    }

    /// The procedures that some code may call, directly or not.
    pub(crate) fn reach(&self, nodes: &[Node]) -> IndexSet<Op> {
        let (mut pending, mut found) = (Node::walk(nodes), IndexSet::new());
        while let Some(node) = pending.pop() {
            if let Node::Call(callee) = node
                && found.insert(*callee)
            {
                pending.extend(Node::walk(&self.procedures[callee]));
            }
        }
        found
    }

    /// The main program, if it may reach a site.
    pub(crate) fn main(&self) -> Option<Op> {
        let named = |name| {
            self.procedures
                .keys()
                .find(|own| own.symbol_name() == Some(name))
        };
        MAINS.into_iter().find_map(named).copied()
    }

    /// The sites that the main program may reach, in the order of their first runs.
    pub(crate) fn run_order(&self) -> IndexSet<Op> {
        let (mut seen, mut sites) = (IndexSet::new(), IndexSet::new());
        let start = self.main().map(Node::Call);
        let mut pending = Vec::from_iter(&start);
        while let Some(node) = pending.pop() {
            match node {
                Node::Site(op) => _ = sites.insert(*op),
                Node::Call(callee) if seen.insert(*callee) => {
                    pending.extend(Node::walk(&self.procedures[callee]).into_iter().rev());
                }
                _ => {}
            }
        }
        sites
    }

    /// Whether `value` is computed in the innermost loop around `site`.
    pub(crate) fn varies_at(&self, value: Value, site: Op) -> bool {
        let loops = |block| self.places.get(&block).map_or(&[][..], |p| &p.loops);
        let around = loops(site.block());
        !around.is_empty() && loops(value.block()).starts_with(around)
    }

    /// Whether `op` is in the innermost loop around `site`.
    pub(crate) fn repeats_with(&self, op: Op, site: Op) -> bool {
        let loops = |op: Op| Some(&self.places.get(&op.block())?.loops);
        let line = op.outwards();
        let own = line.take_while(|op| !op.is(func::Func)).find_map(loops);
        (own.zip(loops(site)))
            .is_some_and(|(own, around)| !around.is_empty() && own.starts_with(around))
    }

    /// The share of the runs of `site` that find `value` computed anew.
    pub(crate) fn freshness(&self, value: Value, site: Op) -> f64 {
        let runs = |block| self.places.get(&block).map_or(1.0, |place| place.runs);
        (runs(value.block()) / runs(site.block())).min(1.0)
    }

    fn find_relevant(&mut self, module: Op) {
        let named = |function: Op| Some((function.symbol_name()?, function));
        let functions: HashMap<_, _> = module.functions().filter_map(named).collect();
        let (mut pending, mut addressed) = (Vec::new(), HashSet::new());
        let mut callers = HashMap::<Option<Op>, Vec<Op>>::new();
        for op in module.walk() {
            let function = || functions.get(op.mentioned()?).copied();
            match op.code() {
                fir::Call | func::Call | fir::Dispatch | func::CallIndirect => {
                    callers.entry(function()).or_default().push(op);
                }
                hlfir::Assign | hlfir::Destroy if runs_code(op) => {
                    callers.entry(None).or_default().push(op)
                }
                fir::AddressOf | fir::DtEntry | func::Constant => addressed.extend(function()),
                _ if is_site(op) => pending.push(op),
                _ => {}
            }
        }
        while let Some(op) = pending.pop() {
            if !self.relevant.insert(op) {
                continue;
            }
            if !op.is(func::Func) {
                pending.extend(op.parent());
                continue;
            }
            // Once its address is taken, any call of unknown code may reach a procedure.
            let unknown = addressed.contains(&op).then_some(None);
            for callee in unknown.into_iter().chain([Some(op)]) {
                for call in callers.remove(&callee).unwrap_or_default() {
                    self.calls.insert(call, callee);
                    pending.push(call);
                }
            }
        }
    }

    fn region(&mut self, region: Region, place: &Place) -> Vec<Node> {
        self.blocks(&region.blocks(), place)
    }

    /// Outlines blocks that are entered at the first. Branches back to it are left out.
    fn blocks(&mut self, blocks: &[Block], place: &Place) -> Vec<Node> {
        let number: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut graph = DiGraphMap::<usize, ()>::new();
        for (from, block) in blocks.iter().enumerate() {
            graph.add_node(from);
            let targets = block.successors().into_iter();
            let targets = targets.filter_map(|to| number.get(&to).filter(|&&to| to > 0));
            graph.extend(targets.map(|&to| (from, to)));
        }
        let mut components = kosaraju_scc(&graph);
        components.reverse();
        let members = components.iter().enumerate();
        let position: HashMap<_, _> = members
            .flat_map(|(at, members)| members.iter().map(move |&member| (member, at)))
            .collect();

        let (mut nodes, mut reach) = (Vec::new(), 0);
        for (at, mut members) in components.into_iter().enumerate() {
            members.sort_unstable();
            // What an earlier block can jump over may not run.
            let chance = if reach > at { 0.5 } else { 1.0 };
            let targets = members.iter().flat_map(|&from| graph.neighbors(from));
            reach = targets.map(|to| position[&to]).fold(reach, usize::max);
            let place = place.times(chance);
            let inner = if members.len() > 1 || graph.contains_edge(members[0], members[0]) {
                let cycle: Vec<_> = members.iter().map(|&member| blocks[member]).collect();
                Vec::from_iter(self.cycle(cycle, &place))
            } else {
                self.block(blocks[members[0]], &place)
            };
            if chance < 1.0 && !inner.is_empty() {
                nodes.push(Node::Branch(vec![(chance, inner)]));
            } else {
                nodes.extend(inner);
            }
        }
        nodes
    }

    /// Blocks that all reach each other.
    fn cycle(&mut self, mut blocks: Vec<Block>, place: &Place) -> Option<Node> {
        let inside: HashSet<_> = blocks.iter().copied().collect();
        let enters = |from: &Block| {
            !inside.contains(from) && from.successors().iter().any(|to| inside.contains(to))
        };
        let outside = blocks[0].region().blocks().filter(enters);
        let entries: Vec<_> = outside.filter_map(Block::terminator).collect();
        let targets: HashSet<_> = entries.iter().flat_map(|op| op.successors()).collect();
        let header = blocks.iter().position(|block| targets.contains(block));
        blocks.swap(0, header.unwrap_or(0));
        let body = self.blocks(&blocks, &place.inside(blocks[0], UNKNOWN_TRIPS));
        (!body.is_empty()).then_some(Node::Loop(Loop {
            entries,
            location: blocks[0].terminator()?.location(),
            trips: UNKNOWN_TRIPS,
            body,
        }))
    }

    fn block(&mut self, block: Block, place: &Place) -> Vec<Node> {
        self.places.insert(block, place.clone());
        let mut nodes = Vec::new();
        for op in block.ops() {
            if !self.is_relevant(op) || op.is(func::Func) {
                continue;
            } else if is_site(op) {
                nodes.push(Node::Site(op));
            } else if let Some(callee) = self.calls.get(&op) {
                nodes.extend(callee.map(Node::Call));
            } else if let Some(branch) = op.cast::<fir::Branch>() {
                let then = match op.regions().map(Region::is_unlikely).collect::<Vec<_>>()[..] {
                    [true, false] => RARE,
                    [false, true] => 1.0 - RARE,
                    _ => chance(branch.condition()),
                };
                let arms = [then, 1.0 - then].into_iter().zip(op.regions());
                let arms =
                    arms.map(|(chance, arm)| (chance, self.region(arm, &place.times(chance))));
                nodes.push(Node::Branch(arms.collect()));
            } else if op.is(scf::ExecuteRegion) {
                nodes.extend(self.region(op.region(), place));
            } else {
                let trips = trips(op);
                let place = place.inside(op.body(), trips);
                let regions = op.regions();
                nodes.push(Node::Loop(Loop {
                    entries: vec![op],
                    location: op.location(),
                    trips,
                    body: regions.flat_map(|body| self.region(body, &place)).collect(),
                }));
            }
        }
        nodes
    }
}

impl Place {
    fn times(&self, factor: f64) -> Self {
        Self {
            loops: self.loops.clone(),
            runs: self.runs * factor,
        }
    }

    fn inside(&self, header: Block, trips: f64) -> Self {
        let mut place = self.times(trips);
        place.loops.push(header);
        place
    }
}

impl Node {
    /// Each of `nodes` and all that they hold, each after what it holds. Calls are not followed.
    pub(crate) fn walk(nodes: &[Node]) -> Vec<&Node> {
        let mut all = Vec::new();
        for node in nodes {
            match node {
                Node::Loop(inner) => all.extend(Self::walk(&inner.body)),
                Node::Branch(arms) => all.extend(arms.iter().flat_map(|arm| Self::walk(&arm.1))),
                Node::Site(_) | Node::Call(_) => {}
            }
            all.push(node);
        }
        all
    }
}

/// The main program, whether or not it reaches a site.
pub(crate) fn main_program(module: Op) -> Option<Op> {
    MAINS.into_iter().find_map(|name| module.lookup(name))
}

pub(crate) fn is_branch(op: Op) -> bool {
    op.is(fir::If) || op.is(scf::If)
}

/// A loop whose index goes from `first` to `last` in constant steps.
pub(crate) struct Counted {
    pub index: Value,
    pub first: Poly,
    pub last: Poly,
    pub step: i64,
}

impl Counted {
    pub(crate) fn of(op: Op) -> Option<Self> {
        let beyond = match op.code() {
            fir::DoLoop | fir::IterateWhile => 0,
            scf::For => 1,
            _ => return None,
        };
        let [first, last, step] = op.loop_bounds().map(Poly::of);
        Some(Self {
            index: op.loop_index(),
            first,
            last: last - beyond,
            step: step.constant().filter(|&s| s != 0)?,
        })
    }
}

/// About how often a loop runs its body, and at least once.
fn trips(op: Op) -> f64 {
    let known = |counted: Counted| {
        let span = (counted.last - counted.first).constant()?;
        Some((span as f64 / counted.step as f64).floor() + 1.0)
    };
    let trips = Counted::of(op).and_then(known);
    trips.unwrap_or(UNKNOWN_TRIPS).max(1.0)
}

/// About how likely a condition is. `mod(step, 50) == 0` is the one kind that tells.
fn chance(condition: Value) -> f64 {
    let period = |test: arith::Cmpi| {
        let equal = Compare::of(test) == Some(Compare::Eq);
        let (function, _, divisor) = equal.then(|| Poly::of(test.lhs()))?.as_call()?;
        let divides = matches!(function, Function::Remainder | Function::Modulo);
        divisor.constant().filter(|&period| divides && period > 1)
    };
    1.0 / condition.def_as().and_then(period).unwrap_or(2) as f64
}
