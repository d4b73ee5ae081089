//! A perfect nest over a box of mapped elements, such as an array assignment becomes.
//!
//! Variable `k` counts the trips of loop `k` from 0, so the subscripts of two sweeps compare.

use super::dependence::Reference;
use super::mapping::Mapping;
use super::memory::calls::Callee;
use super::memory::{self, Memory, Touch};
use super::nest::Nest;
use super::poly::{Atom, Poly};
use super::section::Range;
use crate::ir::hpf;
use crate::ir::{Is, Op, Value, fir};
use std::rc::Rc;

/// One op's use of an element.
pub(crate) struct Element {
    pub array: Value,
    pub layout: Rc<Mapping>,
    pub op: Op,
    pub touch: Touch,
    pub subscripts: Vec<Poly>,
    /// Whether each iteration uses all of it.
    pub is_certain: bool,
}

pub(crate) struct Sweep {
    /// Outermost first.
    pub loops: Vec<Op>,
    /// The first index and the trips of each loop. Less than 1 stands for none.
    pub firsts: Vec<Poly>,
    pub lengths: Vec<Poly>,
    pub references: Vec<Element>,
    /// The ordinary variables that it writes, all scalars.
    pub scalars: Vec<Value>,
}

fn is_plain(op: Op) -> bool {
    match op.view() {
        Is::FirIf(_)
        | Is::FirResult(_)
        | Is::FirLoad(_)
        | Is::FirStore(_)
        | Is::HlfirNoReassoc(_) => true,
        Is::HlfirAssign(op) => op.rhs().ty().is_trivial() && op.lhs().ty().rank() == 0,
        Is::FirCall(_) => Callee::of(op) == Some(Callee::Pure) && !op.results().is_empty(),
        _ => op.regions().is_empty() && op.is_effect_free(),
    }
}

/// Whether `inner` lies within `outer`, as far as their bounds differ by constants.
pub(crate) fn is_within(inner: &Range, outer: &Range) -> bool {
    let is_natural = |gap: Poly| gap.constant() >= Some(0);
    is_natural(&inner.lower - &outer.lower) && is_natural(&outer.upper - &inner.upper)
}

impl Sweep {
    /// `None` unless the loops have fixed bounds and unit steps, and their body is straight code and
    /// branches that use some mapped element.
    pub(crate) fn of(memory: &Memory, root: Op) -> Option<Self> {
        let mut loops = vec![Some(root).filter(|op| op.is(fir::DoLoop))?];
        loop {
            let ops = loops[loops.len() - 1].body().ops();
            let (inner, others): (Vec<_>, Vec<_>) =
                ops.into_iter().partition(|op| op.is(fir::DoLoop));
            let is_idle =
                |op: &Op| op.is_terminator() || op.regions().is_empty() && op.is_effect_free();
            match inner[..] {
                [] if others.iter().flat_map(|op| op.walk()).all(is_plain) => break,
                [only] if others.iter().all(is_idle) => loops.push(only),
                _ => return None,
            }
        }
        let (mut firsts, mut lengths) = (Vec::new(), Vec::new());
        for op in &loops {
            let [first, last, step] = op.loop_bounds().map(Poly::of);
            let is_fixed = first.is_invariant_in(root) && last.is_invariant_in(root);
            (is_fixed && step.is(1) && op.results().is_empty()).then_some(())?;
            lengths.push((last - &first + 1).unclamped());
            firsts.push(first);
        }
        let nest = Nest::new(root);
        let counted = |poly: &Poly| {
            poly.rewrite(&|atom| match atom {
                Atom::Variable(number) => Some(Poly::variable(*number) + &firsts[*number]),
                _ => None,
            })
        };
        let (mut references, mut scalars) = (Vec::<Element>::new(), Vec::new());
        for access in root.walk().flat_map(|op| memory.accesses(op)) {
            let array = memory::root(access.address);
            if !array.is_mapped() {
                (!access.touch.writes || array.ty().rank() == 0).then_some(())?;
                scalars.extend(access.touch.writes.then_some(array));
                continue;
            }
            (!array.is_from(hpf::Bind) || memory::family(array).is_none()).then_some(())?;
            let reference = Reference::new(&nest, access);
            reference
                .element
                .filter(|&op| root.contains(op) && !array.is_defined_in(root))?;
            let layout = match references.iter().find(|other| other.array == array) {
                Some(other) => other.layout.clone(),
                None => Mapping::of_array(array)?.into(),
            };
            references.push(Element {
                array,
                layout,
                op: access.op,
                touch: access.touch,
                subscripts: reference.subscripts.iter().map(counted).collect(),
                is_certain: reference.is_entire && reference.is_certain(&nest),
            });
        }
        (!references.is_empty()).then_some(Self {
            loops,
            firsts,
            lengths,
            references,
            scalars,
        })
    }

    /// The box of all the elements that a reference uses, if it uses each of them.
    pub(crate) fn box_of(&self, element: &Element) -> Option<Vec<Range>> {
        let mut unused: Vec<_> = (0..self.loops.len()).collect();
        let range = |subscript: &Poly| {
            subscript.is_invariant_in(self.loops[0]).then_some(())?;
            let number = match subscript.variables()[..] {
                [] => return Some(Range::new(subscript, subscript)),
                [number] => unused.swap_remove(unused.iter().position(|&n| n == number)?),
                _ => return None,
            };
            let (stride, first) = subscript.linear_in(&Atom::Variable(number))?;
            let last = &first + &self.lengths[number] - 1;
            stride.is(1).then(|| Range::new(first, last))
        };
        let ranges: Option<_> = element.subscripts.iter().map(range).collect();
        ranges.filter(|_| element.is_certain && unused.is_empty())
    }

    /// Whether it sets each element of a section.
    pub(crate) fn overwrites(&self, array: Value, section: &[Range]) -> bool {
        let writes = self
            .references
            .iter()
            .filter(|r| r.array == array && r.touch.writes);
        let boxes = Vec::from_iter(writes.filter_map(|write| self.box_of(write)));
        let is_set = |part: &[Range]| {
            let holds = |set: &Vec<Range>| {
                part.iter()
                    .zip(set)
                    .all(|(inner, outer)| is_within(inner, outer))
            };
            boxes.iter().any(holds)
        };
        // Each index of a short dimension may have a statement of its own.
        let is_set_in_slices = |(dimension, range): (usize, &Range)| {
            let slice = |offset: i64| {
                let mut part = section.to_vec();
                part[dimension] = Range::new(&range.lower + offset, &range.lower + offset);
                is_set(&part)
            };
            let length = range
                .length()
                .constant()
                .filter(|&own| (1..=boxes.len() as i64).contains(&own));
            length.is_some_and(|length| (0..length).all(slice))
        };
        is_set(section) || section.iter().enumerate().any(is_set_in_slices)
    }

    /// Whether it may read an element that the same iteration has not set.
    pub(crate) fn reads_old(&self, array: Value) -> bool {
        let own = Vec::from_iter(self.references.iter().filter(|r| r.array == array));
        own.iter().enumerate().any(|(position, read)| {
            let sets =
                |r: &&Element| r.touch.writes && r.is_certain && r.subscripts == read.subscripts;
            read.touch.reads && !own[..position].iter().any(sets)
        })
    }

    /// The read and the write, if all that it does is to copy one array to another.
    pub(crate) fn as_copy(&self) -> Option<(&Element, &Element)> {
        let [read, write] = &self.references[..] else {
            return None;
        };
        let is_copy = read.op.is(fir::Load)
            && !write.touch.reads
            && write
                .op
                .cast::<fir::Write>()
                .is_some_and(|op| op.value() == read.op.result())
            && read.array != write.array
            && read.array.ty() == write.array.ty()
            && read.is_certain
            && self.scalars.is_empty();
        is_copy.then_some((read, write))
    }
}
