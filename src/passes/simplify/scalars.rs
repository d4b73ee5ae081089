//! Follows integer variables to their values, so that subscripts and bounds can be compared.
//!
//! A load becomes the value that was stored or loaded last. If there is none, one load is made at
//! the earliest place that gives the same value, which lifts it out of loops that leave the
//! variable alone.

use crate::analysis::cfg::Graph;
use crate::analysis::memory::{self, Footprint, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Block, Builder, Dialect, Flag, Is, Op, Region, Value, arith, fir, scf};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

pub(in crate::passes) fn forward_scalars(function: Op) {
    forward_some(function, &|_| true);
    share_opaque_values(function);
}

pub(in crate::passes) fn forward_some(function: Op, is_chosen: &dyn Fn(Value) -> bool) {
    let memory = &Memory::default();
    Forwarder { memory, is_chosen }.region(function.region(), &State::new());
}

#[derive(Clone, Copy)]
enum Place {
    After(Op),
    Start(Block),
}

/// The contents of a variable: a value, or the place where it can be loaded.
struct Contents {
    value: OnceCell<Value>,
    since: Place,
}

type State = HashMap<Value, Rc<Contents>>;

struct Forwarder<'a> {
    memory: &'a Memory,
    is_chosen: &'a dyn Fn(Value) -> bool,
}

impl Forwarder<'_> {
    fn is_followed(&self, root: Value) -> bool {
        root.ty()
            .loaded()
            .is_some_and(|ty| ty.integer_bits().is_some())
            && (self.is_chosen)(root)
            && memory::root(root) == root
            && !memory::declared_with(root, &[Flag::Optional])
            && !self.memory.is_aliased(root)
    }

    fn region(&self, region: Region, before: &State) {
        let graph = Graph::of(region);
        if graph.order.len() <= 1 {
            return graph
                .order
                .iter()
                .for_each(|&block| drop(self.block(block, before.clone())));
        }
        let footprint = |block: Block| {
            let ops: Vec<_> = block.ops().flat_map(Op::walk).collect();
            (block, self.memory.footprint_of(&ops))
        };
        let footprints: HashMap<_, _> = graph.order.iter().copied().map(footprint).collect();
        let mut ends: Vec<State> = Vec::new();
        for (&block, dominator) in graph.order.iter().zip(graph.dominators()) {
            let mut state = ends.get(dominator).unwrap_or(before).clone();
            for between in graph.leading_to(block, graph.order[dominator]) {
                self.forget(&mut state, &footprints[&between], Place::Start(block));
            }
            ends.push(self.block(block, state));
        }
    }

    fn block(&self, block: Block, mut state: State) -> State {
        for op in block.ops() {
            let after = |value: Option<Value>| {
                Rc::new(Contents {
                    value: value.map(OnceCell::from).unwrap_or_default(),
                    since: Place::After(op),
                })
            };
            let variable = |address| {
                Some(memory::root(address))
                    .filter(|root| state.contains_key(root) && memory::is_whole(address))
            };
            match op.view() {
                Is::HlfirDeclare(_) | Is::FirAlloca(_) if self.is_followed(op.result()) => {
                    state.insert(op.result(), after(None));
                }
                Is::HlfirAssociate(op)
                    if self.is_followed(op.result())
                        && op.result().ty().loaded() == Some(op.source().ty()) =>
                {
                    state.insert(op.result(), after(Some(op.source())));
                }
                Is::FirLoad(load) => {
                    if let Some(root) = variable(load.memref()) {
                        op.replace_with(&[state[&root].load(root, op)]);
                    }
                }
                _ if let Some(op) = op.cast::<fir::Write>()
                    && let Some(root) = variable(op.target())
                    && root.ty().loaded() == Some(op.value().ty()) =>
                {
                    state.insert(root, after(Some(op.value())));
                }
                _ => {
                    let footprint = self.memory.footprint(op);
                    for region in op.regions() {
                        let mut inside = state.clone();
                        if let Some(entry) = region.entry()
                            && !matches!(op.code(), fir::If | scf::ExecuteRegion)
                        {
                            self.forget(&mut inside, &footprint, Place::Start(entry));
                        }
                        self.region(region, &inside);
                    }
                    self.forget(&mut state, &footprint, Place::After(op));
                }
            }
        }
        state
    }

    /// Drops what is known of the variables that some code writes.
    fn forget(&self, state: &mut State, footprint: &Footprint, since: Place) {
        let candidates: Vec<_> = match footprint.writes_unnamed() {
            true => state.keys().copied().collect(),
            false => footprint.roots.keys().copied().collect(),
        };
        let block = match since {
            Place::After(op) => op.block(),
            Place::Start(block) => block,
        };
        // WHERE and FORALL allow only their own ops in their bodies.
        let takes_loads = block.parent().dialect() != Dialect::Hlfir;
        for root in candidates {
            if footprint.touch(self.memory, root).writes
                && state.remove(&root).is_some()
                && takes_loads
            {
                let value = OnceCell::new();
                state.insert(root, Rc::new(Contents { value, since }));
            }
        }
    }
}

impl Contents {
    fn load(&self, root: Value, user: Op) -> Value {
        *self.value.get_or_init(|| {
            let b = match self.since {
                Place::After(op) => Builder::after(op),
                Place::Start(block) => Builder::at_start(block, user.location()),
            };
            b.load(root)
        })
    }
}

/// Makes two computations of one integer, which a [`Poly`] cannot see through, one value.
fn share_opaque_values(function: Op) {
    let mut known: HashMap<_, Vec<Op>> = HashMap::new();
    for op in function.walk() {
        let is_opaque = |result: &Value| {
            result.ty().integer_bits().is_some_and(|bits| bits > 1)
                && Poly::of(*result) == Atom::Value(*result).into()
        };
        let is_function = matches!(op.dialect(), Dialect::Arith | Dialect::Math)
            || matches!(op.code(), fir::BoxDims | fir::Convert);
        // The test of signs in a MODULO must stay with its own remainder.
        let is_kept = op.is(arith::Constant) || op.is(arith::Xori);
        if !is_function || is_kept || !op.results().iter().all(is_opaque) {
            continue;
        }
        let operands: Vec<_> = op
            .operands()
            .into_iter()
            .map(|operand| (Poly::of(operand), operand.ty()))
            .collect();
        let earlier = known
            .entry((op.code(), operands, op.result().ty()))
            .or_default();
        match earlier
            .iter()
            .rev()
            .take(4)
            .find(|other| other.result().dominates(op))
        {
            Some(other) => op.replace_with(&other.results()),
            None => earlier.push(op),
        }
    }
}
