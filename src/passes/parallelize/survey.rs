//! What a nest reads and writes, whichever home it gets.

use super::Verdict;
use crate::analysis::dependence::Reference;
use crate::analysis::liveness::{Liveness, is_set_by_callee};
use crate::analysis::mapping::{Mapping, Owners};
use crate::analysis::memory::{self, Memory, Touch, calls, storage};
use crate::analysis::nest::Nest;
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Dialect, List, Op, Value, fir, hlfir, hpf};
use indexmap::IndexMap;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A reference to one element of an array.
#[derive(Clone)]
pub(super) struct Use {
    pub array: Value,
    pub layout: Rc<Mapping>,
    pub owners: Owners,
    pub element: hpf::Pick,
    pub reference: Reference,
}

impl Use {
    pub(super) fn new(array: Value, layout: Rc<Mapping>, reference: Reference) -> Option<Self> {
        Some(Self {
            array,
            owners: layout.owners(&reference.subscripts),
            layout,
            element: reference.element?,
            reference,
        })
    }

    /// Whether a loop's variable is in any subscript.
    pub(super) fn follows(&self, number: usize) -> bool {
        let variable = Atom::Variable(number);
        self.reference
            .subscripts
            .iter()
            .any(|subscript| subscript.uses(&variable))
    }

    /// Whether data decides its owners, through a subscript or the bounds of a loop.
    pub(super) fn is_indirect(&self, nest: &Nest) -> bool {
        self.spread().any(|(_, subscript)| {
            let is_unbounded = |&number: &usize| nest.levels[number].hull.is_none();
            !subscript.is_invariant_in(nest.root) || subscript.variables().iter().any(is_unbounded)
        })
    }

    /// Whether the outermost loop moves it, in a subscript or through the data that one depends on.
    pub(super) fn follows_root(&self, survey: &Survey) -> bool {
        let root = survey.nest.root;
        if self.follows(0) || !self.is_indirect(&survey.nest) {
            return self.follows(0);
        }
        let (mut pending, mut seen) = (self.element.operands(), HashSet::new());
        while let Some(value) = pending.pop() {
            let op = value.def().unwrap_or_else(|| value.block().parent());
            if op == root || survey.written.contains_key(&value) {
                return true;
            } else if root.contains(op) && seen.insert(op) {
                let parts = if value.def().is_some() {
                    op.walk()
                } else {
                    List::from_iter([op])
                };
                pending.extend(parts.flat_map(Op::operands));
            }
        }
        false
    }

    /// The dimensions that decide the owners, with their subscripts.
    pub(super) fn spread(&self) -> impl Iterator<Item = (usize, &Poly)> {
        let all = self.reference.subscripts.iter().enumerate();
        all.filter(|&(dimension, _)| self.layout.is_spread(dimension))
    }

    pub(super) fn spread_variables(&self) -> Vec<usize> {
        self.spread()
            .flat_map(|(_, subscript)| subscript.variables())
            .collect()
    }
}

pub(super) struct Survey<'a> {
    pub memory: &'a Memory,
    pub ranks: i64,
    pub nest: Nest,
    /// The references to mapped arrays.
    pub uses: Vec<Use>,
    /// The elements that ON HOME directives name.
    pub hints: Vec<Use>,
    /// The references to each ordinary variable that the nest writes.
    pub written: IndexMap<Value, Vec<Reference>>,
    /// Whether a plan may rely on what only a test at run time can show.
    pub is_speculative: bool,
    livenesses: RefCell<HashMap<Value, Rc<Liveness>>>,
}

/// Whether a variable is made inside `scope`, and so ends there.
pub(super) fn is_made_in(variable: Value, scope: Op) -> bool {
    let is_storage = |op: Op| matches!(op.code(), fir::Alloca | fir::Allocmem | hlfir::Associate);
    variable.is_defined_in(scope) && memory::origin(variable).def().is_some_and(is_storage)
}

/// Why every rank must run an op of a nest, if it must.
pub(super) fn obstacle(memory: &Memory, root: Op, op: Op) -> Option<String> {
    if calls::constructor_start(op).is_some_and(|start| !root.contains(start)) {
        Some("it fills an array constructor".into())
    } else if memory::runs_code(op) {
        let summary = memory.summary(op);
        let sets = "calls a procedure that sets variables other than its arguments";
        let what = summary
            .collective
            .or(summary.has_side_effects().then_some(sets));
        what.map(|what| format!("it {what}"))
    } else {
        let is_whole = op.dialect() == Dialect::Hpf && !op.is_effect_free();
        is_whole.then(|| "it needs a whole mapped array in each iteration".into())
    }
}

impl<'a> Survey<'a> {
    pub(super) fn of(memory: &'a Memory, ranks: i64, root: Op) -> Verdict<Self> {
        let nest = Nest::new(root);
        let mut accesses: IndexMap<_, Vec<_>> = IndexMap::new();
        for access in root.walk().flat_map(|op| memory.accesses(op)) {
            accesses
                .entry(memory::root(access.address))
                .or_default()
                .push(access);
        }
        let shared = Vec::from_iter(
            accesses
                .iter()
                .filter(|own| memory::family(*own.0).is_some()),
        );
        for (array, _) in shared
            .iter()
            .filter(|own| own.1.iter().any(|a| a.touch.writes))
        {
            if let Some((other, _)) = shared
                .iter()
                .find(|own| memory::may_be_same(**array, *own.0))
            {
                let [one, other] = [**array, **other].map(memory::quoted);
                return Err(format!("{one} and {other} may be the same array"));
            }
        }
        let (mut uses, mut written) = (Vec::new(), IndexMap::new());
        for (array, accesses) in accesses {
            let references = accesses.iter().map(|&access| {
                let mut reference = Reference::new(&nest, access);
                if reference.is_entire && is_set_by_callee(memory, &access) {
                    (reference.touch, reference.overwrites) = (Touch::WRITE, true);
                }
                reference
            });
            let name = memory::name(array);
            if array.is_mapped() {
                let layout = Mapping::of_array(array).map(Rc::new);
                let layout = layout.filter(|_| !array.is_defined_in(root));
                let layout =
                    layout.ok_or_else(|| format!("the mapping of '{name}' is not known"))?;
                for reference in references {
                    let used = Use::new(array, layout.clone(), reference);
                    let used = used.filter(|used| root.contains(used.element));
                    uses.push(used.ok_or_else(|| format!("it uses '{name}' under another name"))?);
                }
            } else if accesses.iter().any(|access| access.touch.writes)
                && !storage::is_constant(array)
            {
                written.insert(array, references.collect());
            }
        }
        let hints = uses
            .extract_if(.., |used: &mut Use| used.reference.op.has(hpf::ON_HOME))
            .collect();
        Ok(Self {
            hints,
            memory,
            ranks,
            nest,
            uses,
            written,
            is_speculative: false,
            livenesses: RefCell::default(),
        })
    }

    /// Whether the nest may change the descriptor of a variable that it writes.
    pub(super) fn reshapes(&self, root: Value) -> bool {
        let mut references = self.written[&root].iter();
        references.any(|r| r.touch.writes && memory::holds_descriptor(r.address))
    }

    /// Where what the nest writes in a variable may be read.
    pub(super) fn liveness(&self, root: Value) -> Rc<Liveness> {
        let function = self.nest.root.function().expect("code is in a function");
        let find = || match self.reshapes(root) {
            true => Liveness::with_descriptor(self.memory, root, function).into(),
            false => Liveness::new(self.memory, root, function).into(),
        };
        self.livenesses
            .borrow_mut()
            .entry(root)
            .or_insert_with(find)
            .clone()
    }

    /// Whether every rank holds all that the nest uses.
    pub(super) fn is_replicated(&self) -> bool {
        self.uses
            .iter()
            .all(|used| used.owners.is_everyone(self.ranks))
    }
}
