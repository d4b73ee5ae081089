//! Tells the components of a scalar object apart, which the effect model takes for one memory.

use crate::analysis::memory::{self, Footprint, Memory};
use crate::ir::{Form, Op, Value, fir, hlfir};
use indexmap::IndexMap;

/// A root, or what a chain of scalar components picks from it, as in `grid%size%nx`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Variable {
    pub root: Value,
    path: Vec<&'static str>,
}

impl Variable {
    pub(super) fn whole(root: Value) -> Self {
        let path = Vec::new();
        Self { root, path }
    }

    /// The variable that an address is all of.
    pub(super) fn at(address: Value) -> Option<Self> {
        match memory::is_whole(address) {
            true => Some(Self::whole(memory::root(address))),
            false => Some(of(address)?.0),
        }
    }

    /// The smallest variable that holds an address, with the ops that pick it, and whether the
    /// address is all of it.
    fn around(address: Value) -> (Self, Vec<hlfir::Designate>, bool) {
        let root = memory::root(address);
        let steps = memory::steps(address).take_while(|op| op.result() != root);
        let (mut variable, mut picks, mut ty) = (Self::whole(root), Vec::new(), root.ty());
        for step in Vec::from_iter(steps).into_iter().rev() {
            let is_object = ty.rank() == 0 && ty.element().form() == Form::Record;
            let result = step.result().ty();
            if let Some(pick) = step.cast::<hlfir::Designate>()
                && let Some(name) = pick.component().filter(|_| is_object)
            {
                variable.path.push(name);
                if pick.operands().len() > 1 || pick.complex_part().is_some() {
                    return (variable, picks, false);
                }
                picks.push(pick);
                ty = result;
            } else if !matches!(
                step.code(),
                hlfir::Declare | fir::Convert | fir::Embox | fir::Rebox
            ) || (result.element(), result.rank()) != (ty.element(), ty.rank())
            {
                return (variable, picks, false);
            }
        }
        (variable, picks, true)
    }
}

/// The component that an address is all of, with the ops that pick it from its root.
pub(super) fn of(address: Value) -> Option<(Variable, Vec<hlfir::Designate>)> {
    let (variable, picks, is_all) = Variable::around(address);
    (is_all && !picks.is_empty()).then_some((variable, picks))
}

/// What some ops write.
pub(super) struct Writes {
    pub footprint: Footprint,
    named: IndexMap<Value, Vec<Variable>>,
}

impl Writes {
    pub(super) fn of(memory: &Memory, ops: &[Op]) -> Self {
        let mut named = IndexMap::<_, Vec<_>>::new();
        let accesses = ops.iter().flat_map(|&op| memory.accesses(op));
        for write in accesses.filter(|access| access.touch.writes) {
            let (variable, ..) = Variable::around(write.address);
            named.entry(variable.root).or_default().push(variable);
        }
        let footprint = memory.footprint_of(ops);
        Self { footprint, named }
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = Value> {
        self.named.keys().copied()
    }

    /// It needs a variable that no pointer can reach.
    pub(super) fn may_set(&self, memory: &Memory, variable: &Variable) -> bool {
        let overlaps =
            |other: &Variable| other.path.iter().zip(&variable.path).all(|(a, b)| a == b);
        self.named
            .get(&variable.root)
            .is_some_and(|all| all.iter().any(overlaps))
            || self
                .footprint
                .writes_without_pointers(memory, variable.root)
    }
}
