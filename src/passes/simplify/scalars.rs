//! Follows integer variables and components to their values, so that subscripts and bounds can be compared.
//!
//! A load becomes the value that was stored or loaded last. If there is none, one load is made at
//! the earliest place that gives the same value, which lifts it out of loops that leave the
//! variable alone.

use super::components::{self, Variable, Writes};
use crate::analysis::cfg::Graph;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Block, Builder, Dialect, Flag, Is, Op, Region, Value, arith, fir, hlfir, scf};
use indexmap::IndexMap;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

pub(in crate::passes) fn forward_scalars(memory: &Memory, function: Op) {
    forward_some(memory, function, &|_| true);
    share_opaque_values(function);
}

pub(in crate::passes) fn forward_some(
    memory: &Memory,
    function: Op,
    is_chosen: &dyn Fn(Value) -> bool,
) {
    let mut forwarder = Forwarder {
        memory,
        is_chosen,
        components: HashMap::new(),
    };
    let loads = function.all::<fir::Load>();
    for load in loads.filter(|op| op.result().ty().integer_bits().is_some()) {
        if let Some((variable, steps)) = components::of(load.memref()) {
            let own = forwarder.components.entry(variable.root).or_default();
            own.entry(variable).or_insert(steps);
        }
    }
    forwarder.region(function.region(), &State::new());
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

type State = HashMap<Variable, Rc<Contents>>;

struct Forwarder<'a> {
    memory: &'a Memory,
    is_chosen: &'a dyn Fn(Value) -> bool,
    /// The integer components of each object that are loaded, with the ops that pick them.
    components: HashMap<Value, IndexMap<Variable, Vec<hlfir::Designate>>>,
}

impl Forwarder<'_> {
    /// The integers in a root that are followed: itself, or some of its components.
    fn followed(&self, root: Value) -> Vec<Variable> {
        let mut all = Vec::from_iter(
            self.components
                .get(&root)
                .into_iter()
                .flat_map(IndexMap::keys)
                .cloned(),
        );
        let is_integer = root
            .ty()
            .loaded()
            .is_some_and(|ty| ty.integer_bits().is_some());
        all.extend(is_integer.then(|| Variable::whole(root)));
        all.retain(|_| {
            (self.is_chosen)(root)
                && memory::root(root) == root
                && !memory::declared_with(root, &[Flag::Optional])
                && !self.memory.is_pointed_at(root)
        });
        all
    }

    fn region(&self, region: Region, before: &State) {
        let graph = Graph::of(region);
        if graph.order.len() <= 1 {
            return graph
                .order
                .iter()
                .for_each(|&block| drop(self.block(block, before.clone())));
        }
        let writes = |block: Block| {
            let ops: Vec<_> = block.ops().flat_map(Op::walk).collect();
            (block, Writes::of(self.memory, &ops))
        };
        let writes: HashMap<_, _> = graph.order.iter().copied().map(writes).collect();
        let mut ends: Vec<State> = Vec::new();
        for (&block, dominator) in graph.order.iter().zip(graph.dominators()) {
            let mut state = ends.get(dominator).unwrap_or(before).clone();
            for between in graph.leading_to(block, graph.order[dominator]) {
                self.forget(&mut state, &writes[&between], Place::Start(block));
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
            let known = |address| Variable::at(address).filter(|own| state.contains_key(own));
            match op.view() {
                Is::HlfirDeclare(_) | Is::FirAlloca(_) => {
                    let variables = self.followed(op.result()).into_iter();
                    state.extend(variables.map(|variable| (variable, after(None))));
                }
                Is::HlfirAssociate(op)
                    if op.result().ty().loaded() == Some(op.source().ty())
                        && self.followed(op.result()) == [Variable::whole(op.result())] =>
                {
                    state.insert(Variable::whole(op.result()), after(Some(op.source())));
                }
                Is::FirLoad(load) => {
                    if let Some(variable) = known(load.memref()) {
                        op.replace_with(&[self.load(&variable, &state[&variable], op)]);
                    }
                }
                _ if let Some(op) = op.cast::<fir::Write>()
                    && let Some(variable) = known(op.target())
                    && op.target().ty().loaded() == Some(op.value().ty()) =>
                {
                    state.insert(variable, after(Some(op.value())));
                }
                _ => {
                    let writes = Writes::of(self.memory, &op.walk());
                    for region in op.regions() {
                        let mut inside = state.clone();
                        if let Some(entry) = region.entry()
                            && !matches!(op.code(), fir::If | scf::ExecuteRegion)
                        {
                            self.forget(&mut inside, &writes, Place::Start(entry));
                        }
                        self.region(region, &inside);
                    }
                    self.forget(&mut state, &writes, Place::After(op));
                }
            }
        }
        state
    }

    /// Drops what is known of the variables that some code writes.
    fn forget(&self, state: &mut State, writes: &Writes, since: Place) {
        let candidates: Vec<_> = match writes.footprint.writes_unnamed() {
            true => state.keys().cloned().collect(),
            false => writes
                .roots()
                .flat_map(|root| self.followed(root))
                .collect(),
        };
        let block = match since {
            Place::After(op) => op.block(),
            Place::Start(block) => block,
        };
        // WHERE and FORALL allow only their own ops in their bodies, and nothing follows a branch.
        let takes_loads = block.parent().dialect() != Dialect::Hlfir
            && !matches!(since, Place::After(op) if op.is_terminator());
        for variable in candidates {
            if writes.may_set(self.memory, &variable)
                && state.remove(&variable).is_some()
                && takes_loads
            {
                let value = OnceCell::new();
                state.insert(variable, Rc::new(Contents { value, since }));
            }
        }
    }

    fn load(&self, variable: &Variable, contents: &Contents, user: Op) -> Value {
        *contents.value.get_or_init(|| {
            let b = match contents.since {
                Place::After(op) => Builder::after(op),
                Place::Start(block) => Builder::at_start(block, user.location()),
            };
            let steps = self
                .components
                .get(&variable.root)
                .and_then(|all| all.get(variable));
            let pick = |object, &step| {
                b.like::<hlfir::Designate>(step)
                    .memref(object)
                    .build()
                    .result()
            };
            b.load(steps.into_iter().flatten().fold(variable.root, pick))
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
