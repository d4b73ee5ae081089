//! The sites, among the loops, branches and calls that some rank goes through.
//!
//! A branch that always goes one way is left out. Where jumps make the arms of a branch share code,
//! that code stands in the first arm only.

use crate::flow::Flow;
use crate::machine::Findings;
use crate::prediction::Site;
use crate::program::{Action, BlockId, FunctionId, Instruction, Line, Program, SiteTag};
use crate::slice::PointsTo;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A longer sequence ends in `...`.
const MOST_SYMBOLS: usize = 2000;

#[derive(Clone)]
pub struct Outline {
    /// Those that reach a site, with their names. The main program is the first.
    pub functions: IndexMap<FunctionId, (String, Vec<Element>)>,
    /// Whether some code that can be reached in several ways stands in only one of them.
    pub shares_code: bool,
}

#[derive(Clone)]
pub struct Element {
    pub node: Node,
    pub line: Line,
    /// The earliest point after the element before it, and after any run-time value has arrived.
    pub point: Option<u32>,
}

#[derive(Clone)]
pub enum Node {
    /// By its position among the sites.
    Site(usize),
    /// A rank gets a run-time value.
    Arrival,
    Call(FunctionId),
    /// With its likely iterations.
    Loop(f64, Vec<Element>),
    Branch([Vec<Element>; 2]),
}

struct Walk<'a> {
    program: &'a Program,
    flows: &'a [Flow],
    pointers: &'a PointsTo<'a>,
    talks: &'a [bool],
    findings: &'a Findings,
    sites: FxHashMap<SiteTag, usize>,
    /// `None` while it is being outlined.
    functions: IndexMap<FunctionId, Option<Vec<Element>>>,
    shares_code: bool,
}

/// The elements so far in one stretch of code.
#[derive(Default)]
struct Stretch {
    elements: Vec<Element>,
    point: Option<u32>,
}

impl Stretch {
    fn push(&mut self, node: Node, line: Line) {
        let point = self.point.take();
        self.elements.push(Element { node, line, point });
    }
}

impl Outline {
    pub(crate) fn new(
        program: &Program,
        (flows, pointers, talks): (&[Flow], &PointsTo, &[bool]),
        findings: &Findings,
        sites: &[Site],
    ) -> Self {
        let mut walk = Walk {
            program,
            flows,
            pointers,
            talks,
            findings,
            sites: sites.iter().map(|site| site.tag).zip(0..).collect(),
            functions: IndexMap::new(),
            shares_code: false,
        };
        walk.function(program.main);
        let named = |(id, body): (FunctionId, Option<Vec<Element>>)| {
            let body = body.filter(|body| !body.is_empty() || id == program.main)?;
            Some((id, (program.functions[id].name.clone(), body)))
        };
        let functions = walk.functions.into_iter().filter_map(named).collect();
        Self {
            functions,
            shares_code: walk.shares_code,
        }
    }

    /// In the notation of Shao, Jones and Melhem.
    pub fn sequence(&self, sites: &[Site]) -> String {
        let mut words = Vec::new();
        self.spell(&self.functions[0].1, sites, &mut Vec::new(), &mut words);
        if words.len() > MOST_SYMBOLS {
            words.truncate(MOST_SYMBOLS);
            words.push("...");
        }
        words.join(" ")
    }

    fn spell(
        &self,
        elements: &[Element],
        sites: &[Site],
        stack: &mut Vec<FunctionId>,
        words: &mut Vec<&str>,
    ) {
        for element in elements {
            let start = words.len();
            match &element.node {
                _ if start > MOST_SYMBOLS => return,
                Node::Site(site) => words.push(sites[*site].symbol),
                Node::Call(id) if !stack.contains(id) => {
                    stack.push(*id);
                    if let Some((_, body)) = self.functions.get(id) {
                        self.spell(body, sites, stack, words);
                    }
                    stack.pop();
                }
                Node::Call(_) | Node::Arrival => {}
                Node::Loop(_, body) => {
                    words.push("[");
                    self.spell(body, sites, stack, words);
                    words.push("]");
                    words.truncate(if words.len() == start + 2 {
                        start
                    } else {
                        usize::MAX
                    });
                }
                Node::Branch(arms) => {
                    let mut spelt = [Vec::new(), Vec::new()];
                    for (arm, own) in arms.iter().zip(&mut spelt) {
                        self.spell(arm, sites, stack, own);
                    }
                    spelt.sort_by_key(Vec::is_empty);
                    if spelt[0] == spelt[1] {
                        words.extend(&spelt[0]);
                    } else {
                        words.extend([&["{"][..], &spelt[0], &["||"], &spelt[1], &["}"]].concat());
                    }
                }
            }
        }
    }
}

impl Walk<'_> {
    /// Returns whether the function has elements, or may yet have.
    fn function(&mut self, id: FunctionId) -> bool {
        if !self.functions.contains_key(&id) {
            self.functions.insert(id, None);
            let blocks = self.program.functions[id].blocks.len();
            let mut stretch = Stretch::default();
            self.follow(
                id,
                (0, None),
                &(0..blocks),
                &mut vec![false; blocks],
                &mut stretch,
            );
            self.functions.insert(id, Some(stretch.elements));
        }
        self.functions[&id]
            .as_ref()
            .is_none_or(|body| !body.is_empty())
    }

    /// Goes from a block up to another, while it stays `within` some blocks.
    fn follow(
        &mut self,
        id: FunctionId,
        (start, stop): (BlockId, Option<BlockId>),
        within: &Range<BlockId>,
        seen: &mut [bool],
        stretch: &mut Stretch,
    ) {
        let (blocks, flow) = (&self.program.functions[id].blocks, &self.flows[id]);
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| Some(at) != stop && within.contains(&at)) {
            if seen[at] {
                self.shares_code |= at != within.start && self.talks[id];
                break;
            }
            let (line, targets): (_, Vec<_>) = match &flow.loops[at] {
                Some(inner) if inner.start != within.start => {
                    let mut body = Stretch::default();
                    self.follow(id, (at, None), inner, seen, &mut body);
                    let trips = self.findings.trips.get(&(id, at)).copied().unwrap_or(1.0);
                    if !body.elements.is_empty() {
                        stretch.push(Node::Loop(trips, body.elements), blocks[at].line);
                    }
                    let mut below = std::iter::successors(Some(at), |&at| flow.sound_joins[at]);
                    next = below.find(|at| !inner.contains(at));
                    let exits = inner.clone().flat_map(|from| self.targets(id, from));
                    (
                        blocks[at].line,
                        exits.filter(|to| !inner.contains(to)).collect(),
                    )
                }
                _ => {
                    seen[at] = true;
                    blocks[at]
                        .instructions
                        .iter()
                        .for_each(|own| self.instruction(id, own, stretch));
                    next = flow.sound_joins[at];
                    let mut targets = self.targets(id, at);
                    targets.retain(|to| within.contains(to));
                    (blocks[at].line, targets)
                }
            };
            if let [only] = targets[..] {
                next = Some(only);
                continue;
            }
            let mut arms = Vec::new();
            for target in targets {
                let mut arm = Stretch::default();
                self.follow(id, (target, next), within, seen, &mut arm);
                arms.push(arm.elements);
            }
            arms.retain(|arm| !arm.is_empty());
            let fork = |rest: Vec<Element>, arm| {
                let (node, point) = (Node::Branch([arm, rest]), None);
                vec![Element { node, line, point }]
            };
            let last = arms.pop().unwrap_or_default();
            let all = match arms.is_empty() && !last.is_empty() {
                true => fork(Vec::new(), last),
                false => arms.into_iter().rev().fold(last, fork),
            };
            all.into_iter()
                .for_each(|branch| stretch.push(branch.node, line));
        }
    }

    /// The blocks that some rank may go to next, but for those that only abort.
    fn targets(&self, id: FunctionId, from: BlockId) -> Vec<BlockId> {
        let blocks = &self.program.functions[id].blocks;
        let taken = self
            .findings
            .taken
            .get(&(id, from))
            .copied()
            .unwrap_or([true; 2]);
        let targets = blocks[from].end.targets().iter().zip(taken);
        let goes_on = |&to: &BlockId| !self.flows[id].doomed[to];
        targets
            .filter(|own| own.1)
            .map(|own| *own.0)
            .filter(goes_on)
            .collect()
    }

    fn instruction(&mut self, id: FunctionId, instruction: &Instruction, stretch: &mut Stretch) {
        let line = instruction.line;
        if let Some(&site) = instruction.site().and_then(|tag| self.sites.get(&tag)) {
            stretch.push(Node::Site(site), line);
        }
        match instruction.action {
            Action::Point(point) => _ = stretch.point.get_or_insert(point),
            Action::Call => {
                for callee in self.pointers.functions(id, instruction.operands[0]) {
                    if self.findings.entered.contains(&callee) && self.function(callee) {
                        stretch.push(Node::Call(callee), line);
                    }
                }
            }
            Action::Input(..) | Action::Foreign(_) | Action::Mpi(..)
                if self.findings.arrivals.contains(&line) =>
            {
                stretch.push(Node::Arrival, line);
            }
            _ => {}
        }
    }
}
