//! Where the executor of an inspected loop looks its elements up.
//!
//! The inspector notes an element at the same place, so both meet the same notes in the same order.

use super::cfg::Graph;
use super::poly::{Atom, Poly};
use crate::ir::{Is, Op, Value, fir, hpf};

/// One entry of a table, each time that the program comes to `before`.
pub(crate) struct Lookup {
    pub before: Op,
    /// The first element, and how many follow each other along the first dimension.
    pub indices: Vec<Poly>,
    pub count: Poly,
    /// Whether a branch may yet skip the element, which may then be out of bounds.
    pub is_guess: bool,
    /// The `hpf.element` ops that it serves.
    pub elements: Vec<hpf::Element>,
}

impl Lookup {
    /// The lookups for the elements of an `hpf.access`, in the order of the program.
    pub(crate) fn all(access: hpf::Access) -> Vec<Self> {
        let region = access.block().parent();
        let elements = region
            .all::<hpf::Element>()
            .only(|op| op.array() == access.result());
        let mut all: Vec<Self> = Vec::new();
        for element in elements {
            let own = Self::single(element);
            let own = own.along_loop().unwrap_or(own).above_branches();
            let serves = |earlier: &&mut Self| {
                (&earlier.indices, &earlier.count) == (&own.indices, &own.count)
                    && (!earlier.is_guess || own.is_guess)
                    && is_sure_before(earlier.before, own.before)
            };
            match all.iter_mut().find(serves) {
                Some(earlier) => earlier.elements.push(element),
                None => all.push(own),
            }
        }
        all
    }

    /// The values from which it is built.
    pub(crate) fn inputs(&self) -> Vec<Value> {
        let all = self.indices.iter().chain([&self.count]);
        all.flat_map(Poly::values).collect()
    }

    fn single(element: hpf::Element) -> Self {
        Self {
            before: *element,
            indices: Poly::each(&element.indices()),
            count: 1.into(),
            is_guess: false,
            elements: vec![element],
        }
    }

    /// One lookup for a whole inner loop that runs down a column, such as over a row of CSR.
    fn along_loop(&self) -> Option<Self> {
        let each = self.before.parent().filter(|op| op.is(fir::DoLoop))?;
        let [first, last, step] = each.loop_bounds().map(Poly::of);
        let (stride, rest) = self.indices[0].linear_in(&Atom::Value(each.loop_index()))?;
        let mut indices = self.indices.clone();
        indices[0] = rest + &first;
        let is_fixed = indices.iter().all(|index| index.is_invariant_in(each));
        (step.is(1) && stride.is(1) && is_fixed).then(|| Self {
            before: each,
            indices,
            count: last - first + 1,
            is_guess: false,
            elements: self.elements.clone(),
        })
    }

    /// Moves it out of the branches that test other data, which may change more often than the
    /// subscripts do.
    fn above_branches(mut self) -> Self {
        let inputs = self.inputs();
        loop {
            let (block, outer) = (self.before.block(), self.before.block().parent());
            let entry = outer.body();
            let (place, is_guess) = match outer.view() {
                Is::FirIf(outer) if reads_more(outer.condition(), &inputs) => (*outer, true),
                Is::ScfExecuteRegion(_) if Graph::of(block.region()).loops().is_empty() => {
                    match entry.terminator().filter(|_| block != entry) {
                        Some(branch) => (branch, true),
                        None => (outer, false),
                    }
                }
                _ => return self,
            };
            if !inputs.iter().all(|input| input.dominates(place)) {
                return self;
            }
            self.before = place;
            self.is_guess |= is_guess;
        }
    }
}

/// Whether `first` has run, with the same values around it, whenever `later` runs.
fn is_sure_before(first: Op, later: Op) -> bool {
    let line = later.outwards();
    line.take_while(|op| !op.is(hpf::Parallel))
        .any(|op| op.block() == first.block() && (op == first || first.is_before(op)))
}

/// Whether a value comes from memory that its region reads, other than through `known`.
fn reads_more(value: Value, known: &[Value]) -> bool {
    let (mut pending, mut seen) = (vec![value], known.to_vec());
    while let Some(value) = pending.pop() {
        let is_inside = |op: &Op| op.enclosing::<hpf::Parallel>().is_some();
        if let Some(op) = value
            .def()
            .filter(is_inside)
            .filter(|_| !seen.contains(&value))
        {
            if !op.is_effect_free() {
                return true;
            }
            seen.push(value);
            pending.extend(op.operands());
        }
    }
    false
}
