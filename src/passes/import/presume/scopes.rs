//! Finds the stretches of code in which an array behind a handle has no other name.
//!
//! In such a *scope*, the array gets an `hpf.bind` of its own that is `hpf.exclusive`. A nest in which
//! two arrays may be one gets a version for when they are not.

use super::likely::Sources;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::{self, calls, may_be_same};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::trips::dimension_along;
use crate::analysis::usage::Usage;
use crate::ir::{Block, Builder, Compare, Op, Value, arith, fir, hpf};
use crate::passes::build;
use crate::passes::import::presumption;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

/// Whether each procedure may use mapped arrays.
#[derive(Default)]
pub(super) struct Callees(HashMap<Op, bool>);

impl Callees {
    /// Whether the code that an op runs may use or free mapped arrays.
    fn reach_arrays(&mut self, op: Op) -> bool {
        let Some(function) = calls::procedure(op).filter(|_| op.is(fir::Call)) else {
            let mut operands = op.operands().into_iter();
            return memory::enters_program(op)
                || (memory::is_call(op) || op.cast::<fir::Write>().is_some())
                    && operands.any(memory::holds_descriptor);
        };
        if let Some(&known) = self.0.get(&function) {
            return known;
        }
        self.0.insert(function, true);
        let does = function
            .walk()
            .any(|op| memory::involves_ranks(op) || memory::runs_code(op) && self.reach_arrays(op));
        self.0.insert(function, does);
        does
    }
}

/// The arrays with other names that some code uses, each with whether the code writes it.
type Arrays = IndexMap<Value, bool>;

/// The pairs that may be one array, although one of the two is written.
fn conflicts(arrays: &Arrays) -> Vec<[Value; 2]> {
    let pairs = (0..arrays.len()).flat_map(|later| (0..later).map(move |first| [first, later]));
    let pairs = pairs.filter(|pair| pair.iter().any(|&at| arrays[at]));
    let pairs = pairs.map(|pair| pair.map(|at| arrays.keys()[at]));
    pairs
        .filter(|&[one, other]| may_be_same(one, other))
        .collect()
}

/// Whether a nest gives the same result whichever of its arrays are one: each iteration ends by setting an element of its own,
/// which is the only one that it may read of that array.
fn is_pointwise(nest: Op) -> bool {
    let [write] = Vec::from_iter(nest.all::<fir::Write>())[..] else {
        return false;
    };
    let Some(target) = write.target().def_as::<hpf::Element>() else {
        return false;
    };
    let subscripts = Poly::each(&target.indices());
    let is_apart = |other: hpf::Element| {
        !may_be_same(other.array(), target.array()) && other.array() != target.array()
            || Poly::each(&other.indices()) == subscripts
    };
    let moves = |each: fir::DoLoop| {
        let mut forms = subscripts
            .iter()
            .filter_map(|own| own.linear_in(&Atom::Value(each.loop_index())));
        forms.any(|(stride, rest)| {
            stride.constant().is_some_and(|own| own != 0) && rest.is_invariant_in(nest)
        })
    };
    let mut inside = write.outwards().take_while(|&op| op != nest);
    inside.all(|op| op.next().is_none_or(Op::is_terminator))
        && !nest.walk().any(memory::runs_code)
        && nest.all().all(is_apart)
        && nest.all().all(moves)
}

struct Scopes<'a> {
    usage: Usage,
    sources: &'a Sources,
    callees: &'a mut Callees,
    /// The binds that need a scope, by their mappings if those are not known.
    binds: IndexSet<Value>,
    by_mapping: HashMap<Value, Value>,
    borrowed: Vec<hpf::Bind>,
}

/// Returns the new binds whose mappings are yet to be presumed.
pub(super) fn open(function: Op, sources: &Sources, callees: &mut Callees) -> Vec<hpf::Bind> {
    let is_loose = |op: &hpf::Bind| {
        !op.has(hpf::EXCLUSIVE)
            && (op.has(hpf::FAMILY) || op.mapping().def().is_some_and(|op| op.has(hpf::FAMILY)))
    };
    let binds = function.all::<hpf::Bind>().only(is_loose);
    let unknown = binds.iter().filter(|op| op.mapping().is_from(hpf::Inherit));
    let mut scopes = Scopes {
        by_mapping: unknown.map(|op| (op.mapping(), op.result())).collect(),
        binds: binds.map(|op| op.result()).collect(),
        usage: Usage::default(),
        borrowed: Vec::new(),
        sources,
        callees,
    };
    if !scopes.binds.is_empty() {
        function
            .blocks()
            .for_each(|block| scopes.block(block, true));
    }
    scopes.borrowed
}

impl Scopes<'_> {
    fn block(&mut self, block: Block, may_version: bool) {
        let (mut stretch, mut held) = (Vec::new(), Arrays::new());
        for op in block.ops() {
            let own = self.arrays(op).filter(|own| conflicts(own).is_empty());
            let mut both = held.clone();
            own.iter()
                .flatten()
                .for_each(|(&array, writes)| *both.entry(array).or_default() |= writes);
            match own {
                Some(own) if own.is_empty() => {}
                Some(own) if conflicts(&both).is_empty() => {
                    stretch.push((op, own));
                    held = both;
                }
                own => {
                    self.close(std::mem::take(&mut stretch));
                    held = own.clone().unwrap_or_default();
                    match own {
                        Some(own) => stretch.push((op, own)),
                        None => self.enter(op, may_version),
                    }
                }
            }
        }
        self.close(stretch);
    }

    /// Goes on in an op that cannot be in one scope as it is.
    fn enter(&mut self, op: Op, may_version: bool) {
        let follows = |element: hpf::Pick| {
            element.array().is_mapped() && dimension_along(op, element).is_some()
        };
        let is_nest =
            may_version && op.is(fir::DoLoop) && op.results().is_empty() && op.all().any(follows);
        let Some(arrays) = is_nest.then(|| self.arrays(op)).flatten() else {
            return op.blocks().for_each(|block| self.block(block, may_version));
        };
        if is_pointwise(op) {
            return self.close(vec![(op, arrays)]);
        }
        let (b, pairs) = (Builder::before(op), conflicts(&arrays));
        let handle = |array: Value| {
            array
                .def_as()
                .map_or_else(|| build::handle(b, array), hpf::Bind::handle)
        };
        let differ = pairs.iter().fold(b.boolean(true), |all, &[one, other]| {
            b.binary(
                arith::Andi,
                all,
                b.compare(Compare::Ne, handle(one), handle(other)),
            )
        });
        let rare = presumption::version(op, differ);
        self.close(vec![(op, arrays)]);
        if let [mut pair] = pairs[..] {
            pair.sort_by_key(|array| array.is_from(hpf::Bind));
            pair[1].replace_in(rare, pair[0]);
        }
        self.block(rare.block(), false);
    }

    /// `None` if no scope can hold the op.
    fn arrays(&mut self, op: Op) -> Option<Arrays> {
        let mut arrays = Arrays::new();
        if op
            .cast::<hpf::Bind>()
            .is_some_and(|op| !op.has(hpf::EXCLUSIVE))
        {
            return Some(arrays);
        }
        for inner in op.walk() {
            let is_obstacle = matches!(
                inner.code(),
                hpf::Attach | hpf::Detach | hpf::Bind | hpf::Unbind
            );
            (!is_obstacle && !self.callees.reach_arrays(inner)).then_some(())?;
            for operand in inner.operands() {
                let array = match memory::derived_from(inner) {
                    // The address of an element is good for one scope.
                    None if operand.ty().is_address() => memory::root(operand),
                    _ => self.by_mapping.get(&operand).copied().unwrap_or(operand),
                };
                if self.binds.contains(&array) || memory::family(array).is_some() {
                    let is_old = operand.ty().is_address()
                        && !memory::steps(operand).all(|step| op.contains(step));
                    let stays = matches!(inner.code(), hpf::Handle | hpf::Free)
                        || inner == op && op.is(hpf::Element);
                    (!is_old && !stays && !array.is_defined_in(op)).then_some(())?;
                    *arrays.entry(array).or_default() |=
                        operand == array && self.usage.touch(inner, array).writes;
                }
            }
        }
        Some(arrays)
    }

    /// Makes a scope of some ops of a block, if a loop in them gains by that.
    fn close(&mut self, stretch: Vec<(Op, Arrays)>) {
        let Some(&(last, _)) = stretch.last() else {
            return;
        };
        let has_loop = |(op, _): &&(Op, Arrays)| !op.all::<fir::DoLoop>().is_empty();
        let arrays =
            IndexSet::<_>::from_iter(stretch.iter().filter(has_loop).flat_map(|own| own.1.keys()));
        for &array in arrays
            .into_iter()
            .filter(|array| self.binds.contains(*array))
        {
            let (old, mapping) = (
                array.def_as::<hpf::Bind>().expect("it is one"),
                mapping_of(array).expect("it has one"),
            );
            let users = Vec::from_iter(
                stretch
                    .iter()
                    .filter(|own| own.1.contains_key(&array))
                    .map(|own| own.0),
            );
            let b = Builder::before(users[0]);
            let new = b
                .like(old)
                .with(hpf::FAMILY, None)
                .with(hpf::EXCLUSIVE, Some(()))
                .build();
            let is_unknown = Mapping::of(mapping).is_some_and(|own| own.is_opaque);
            if is_unknown && self.sources.of_mapping(mapping).is_some() {
                let own = b.copy(mapping.def().expect("it is in sight")).result();
                Builder::before(new).take(own.def().expect("it was just built"));
                new.mapping_use().set(own);
                self.borrowed.push(new);
            }
            for user in users {
                array.replace_in(user, new.result());
                if is_unknown {
                    mapping.replace_in(user, new.mapping());
                }
            }
            Builder::after(last)
                .op::<hpf::Unbind>()
                .array(new.result())
                .build();
        }
    }
}
