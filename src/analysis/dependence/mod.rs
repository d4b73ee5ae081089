//! References to array elements in a nest, and whether two of them can meet.

#[cfg(test)]
mod tests;

use super::bounds::Bounds;
use super::memory::{self, Access, Touch};
use super::nest::{Nest, is_new_in, is_reduced_in};
use super::poly::{Atom, Function, Poly};
use super::section::Range;
use crate::ir::{Op, Value, fir, func, hlfir, hpf};

/// One op's use of an array.
#[derive(Clone)]
pub(crate) struct Reference {
    /// The op that reads or writes.
    pub op: Op,
    pub touch: Touch,
    pub address: Value,
    /// The `hpf.element` or `hlfir.designate`. `None` if more than one element is used.
    pub element: Option<hpf::Pick>,
    /// Whether all of the element is used, not a substring or a component.
    pub is_entire: bool,
    /// Whether the op is sure to set all of the element, and does not read it first.
    pub overwrites: bool,
    /// Empty if there is no element.
    pub subscripts: Vec<Poly>,
    /// The loops around it, outermost first.
    pub loops: Vec<usize>,
}

/// The op that picks the one element of a whole array in which `address` lies.
pub(crate) fn element_of(address: Value) -> Option<hpf::Pick> {
    // A component of a mapped element may be an array with a name of its own.
    if let Some(element) = memory::steps(address).find(|op| op.is(hpf::Element)) {
        return element.cast();
    }
    let mut op = address.def()?;
    loop {
        let from = memory::derived_from(op)?;
        let rank = from.ty().rank();
        if rank > 0 && (is_variable(from) || is_allocated(from)) {
            let picks =
                |op: &hpf::Pick| op.component().is_none() && op.is_triplet() == vec![false; rank];
            return op.cast().filter(picks);
        }
        op = from.def()?;
    }
}

fn is_variable(array: Value) -> bool {
    array.is_from(hlfir::Declare) || memory::root(array) == array
}

/// The variable in whose bounds the indices of an element count.
pub(crate) fn base_of(element: hpf::Pick) -> Value {
    let array = element.array();
    let array = array
        .def_as::<fir::Load>()
        .map_or(array, |load| load.memref());
    array
        .def_as::<hlfir::Declare>()
        .map_or(array, |op| op.result())
}

/// Whether `array` is the current contents of an allocatable variable.
fn is_allocated(array: Value) -> bool {
    array
        .def_as::<fir::Load>()
        .is_some_and(|load| memory::is_whole(load.memref()))
}

impl Reference {
    pub(crate) fn new(nest: &Nest, access: Access) -> Self {
        // A procedure may go on from an element to its neighbours.
        let runs_on = memory::is_call(access.op) && takes_array(access.op, access.address);
        // A dummy that is declared in the nest may stand for other memory in each iteration.
        let is_steady = |op: &hpf::Pick| {
            base_of(*op) == memory::root(access.address) || !base_of(*op).is_defined_in(nest.root)
        };
        let element = element_of(access.address).filter(|op| !runs_on && is_steady(op));
        let known = nest.bounds(access.op);
        let subscript = |index| natural_remainders(&nest.poly(index), &known);
        let is_entire = element.is_some_and(|op| {
            op.result() == access.address && op.result().ty().element() == element_type(op.array())
        });
        Self {
            op: access.op,
            touch: access.touch,
            address: access.address,
            element,
            is_entire,
            overwrites: is_entire && !access.touch.reads && !memory::is_call(access.op),
            subscripts: (element
                .map(hpf::Pick::indices)
                .unwrap_or_default()
                .into_iter())
            .map(subscript)
            .collect(),
            loops: nest.loops_around(access.op),
        }
    }

    /// Whether every iteration of one of the loops uses the same part of the array.
    pub(crate) fn ignores(&self, nest: &Nest, number: usize) -> bool {
        let steps =
            std::iter::successors(self.address.def(), |&op| memory::derived_from(op)?.def());
        let mut indices = steps
            .take_while(|&op| nest.root.contains(op))
            .flat_map(Op::operands);
        let is_same = |index: Value| {
            let poly = nest.poly(index);
            let follows = |v: usize| {
                let first = &nest.levels[v].bounds.lower;
                v == number
                    || first.uses(&Atom::Variable(number))
                    || v > number && !first.is_invariant_in(nest.levels[number].op)
            };
            poly.is_invariant_in(nest.levels[number].op)
                && !poly.variables().into_iter().any(follows)
        };
        (self.element.is_some() || !memory::is_call(self.op))
            && indices.all(|index| index.ty().integer_bits().is_none() || is_same(index))
    }

    /// Whether nothing but loops decides if the reference is made.
    pub(crate) fn is_certain(&self, nest: &Nest) -> bool {
        let mut around = self.op.ancestors().take_while(|&op| op != nest.root);
        around.all(|op| op.is(fir::DoLoop))
    }
}

pub(crate) fn element_type(array: Value) -> crate::ir::Type {
    array
        .ty()
        .as_mapped()
        .map_or_else(|| array.ty().element(), |(_, ty)| ty)
}

/// Whether a call's dummy argument is an array.
pub(crate) fn takes_array(call: Op, address: Value) -> bool {
    let is_array = |variable: Value| variable.ty().rank() > 0;
    is_array(address) || memory::dummy(call, address).is_some_and(is_array)
}

/// Turns MOD into MODULO where they agree.
fn natural_remainders(poly: &Poly, known: &Bounds) -> Poly {
    poly.rewrite(&|atom| match atom {
        Atom::Apply(Function::Remainder, left, right) if !left.variables().is_empty() => {
            let left = natural_remainders(left, known);
            let agree = known.is_never_negative(&left) && known.is_never_negative(right);
            agree.then(|| left.modulo(right))
        }
        _ => None,
    })
}

/// The loops that hold both references.
pub(crate) fn common_loops(one: &Reference, other: &Reference) -> usize {
    (one.loops.iter().zip(&other.loops))
        .take_while(|(a, b)| a == b)
        .count()
}

/// Whether `later` may touch an element that `first` touched before, in the same iterations of the
/// outer `depth` loops around both, and an earlier one of the next, if there is one.
pub(crate) fn may_depend(nest: &Nest, first: &Reference, later: &Reference, depth: usize) -> bool {
    let carrier = (depth < common_loops(first, later)).then(|| first.loops[depth]);
    // Programs leave out NEW for an array that each iteration fills again.
    let is_refilled = |number| {
        let refills =
            |r: &&Reference| r.touch.writes && r.is_certain(nest) && r.ignores(nest, number);
        [first, later].iter().any(refills)
    };
    let is_promised = |number: usize| {
        let (op, variable) = (nest.levels[number].op, memory::root(first.address));
        op.has(hpf::INDEPENDENT)
            && !is_new_in(op, variable)
            && !is_reduced_in(op, variable)
            && !first.op.has(hpf::REDUCTION)
            && !later.op.has(hpf::REDUCTION)
            && !is_refilled(number)
    };
    match carrier {
        Some(number) if is_promised(number) => false,
        None if !may_precede(first.op, later.op) => false,
        _ => may_meet(nest, first, later, depth, carrier),
    }
}

/// Whether `write` may set an element that `read` has used. Unlike [`may_depend`], this does not
/// take a loop's word, which allows just that.
pub(crate) fn may_overwrite(nest: &Nest, read: &Reference, write: &Reference) -> bool {
    let common = common_loops(read, write);
    (0..common).any(|depth| may_meet(nest, read, write, depth, Some(read.loops[depth])))
        || may_depend(nest, read, write, common)
}

/// Whether two different iterations may share an element, which one of them writes.
pub(crate) fn is_carried(nest: &Nest, write: &Reference, other: &Reference) -> bool {
    (0..common_loops(write, other)).any(|depth| {
        may_depend(nest, write, other, depth)
            || !other.touch.writes && may_meet(nest, other, write, depth, Some(write.loops[depth]))
    })
}

fn may_meet(
    nest: &Nest,
    first: &Reference,
    later: &Reference,
    depth: usize,
    carrier: Option<usize>,
) -> bool {
    if first.element.map(base_of) != later.element.map(base_of) {
        return true;
    }
    let differ =
        |(a, b): (&Poly, &Poly)| a.constant().zip(b.constant()).is_some_and(|(a, b)| a != b);
    if first.subscripts.iter().zip(&later.subscripts).any(differ) {
        return false;
    }
    // The later reference gets its own copies of the variables that may differ.
    let copy = |number: usize| number + nest.levels.len();
    let rename = |poly: &Poly| {
        poly.rewrite(&|atom| match atom {
            Atom::Variable(v) if later.loops[depth..].contains(v) => Some(Poly::variable(copy(*v))),
            _ => None,
        })
    };
    let is_steady = |poly: &Poly| poly.is_invariant_in(nest.root);
    let gaps: Vec<_> = (first.subscripts.iter().zip(&later.subscripts))
        .filter(|(a, b)| is_steady(a) && is_steady(b))
        .map(|(a, b)| a - rename(b))
        .collect();
    if gaps
        .iter()
        .any(|gap| misses_zero(gap) || has_other_residue(gap))
    {
        return false;
    }
    let innermost = [first, later].map(|reference| reference.loops.last().copied());
    let question = (innermost, depth, carrier, gaps.clone());
    if let Some(&answer) = nest.meetings.borrow().get(&question) {
        return answer;
    }
    let mut known = nest.bounds(first.op);
    for &number in &later.loops[depth..] {
        let level = &nest.levels[number];
        let lower = match carrier == Some(number) {
            true => Poly::variable(number) + level.step,
            false => rename(&level.bounds.lower),
        };
        let range = Range::new(lower, rename(&level.bounds.upper));
        // A value from inside the loop that separates the references may differ between them.
        let outermost = nest.levels[later.loops[depth]].op;
        if range.lower.is_invariant_in(outermost) && range.upper.is_invariant_in(outermost) {
            known.add(copy(number), range);
        }
    }
    let stride = carrier.map(|number| {
        let index = &nest.levels[number].index;
        index - rename(index)
    });
    let is_never_zero = |gap: &Poly| {
        stride
            .as_ref()
            .is_some_and(|stride| is_steady(stride) && [gap, &-gap].contains(&stride))
            || misses_zero(gap)
            || known.is_never_negative(&(gap - 1))
            || known.is_never_negative(&(-gap - 1))
    };
    let coupled = |(position, a): (usize, &Poly)| {
        gaps[..position]
            .iter()
            .any(|b| !a.is(0) && !b.is(0) && is_never_zero(&(a - b)))
    };
    let has_other_phase = |&number: &usize| {
        let level = &nest.levels[number];
        let distance = Poly::variable(number) - &level.bounds.lower;
        first.loops.contains(&number)
            && is_steady(&distance)
            && is_no_multiple(&distance - rename(&distance), level.step, &gaps)
    };
    let answer = !gaps.iter().any(is_never_zero)
        && !gaps.iter().enumerate().any(coupled)
        && !later.loops[depth..].iter().any(has_other_phase);
    nest.meetings.borrow_mut().insert(question, answer);
    answer
}

/// Whether an expression is no multiple of `step` where all `gaps` are 0. This tells the colours of
/// a red-black sweep apart.
fn is_no_multiple(poly: Poly, step: i64, gaps: &[Poly]) -> bool {
    if step == 1 {
        return false;
    }
    let mut poly = poly.rewrite(&|atom| match atom {
        Atom::Apply(Function::Modulo | Function::Remainder, x, divisor) => {
            divisor.exactly_divided(step).map(|_| x.clone())
        }
        _ => None,
    });
    for gap in gaps {
        let last = gap.variables().pop().map(Atom::Variable);
        if let Some((variable, (sign, rest))) =
            last.and_then(|v| Some((v.clone(), gap.linear_in(&v)?)))
            && (sign.is(1) || sign.is(-1))
        {
            poly = poly.substitute(&variable, &(-sign * rest));
        }
    }
    (&poly - poly.offset()).exactly_divided(step).is_some() && poly.offset() % step != 0
}

/// Whether an expression is never a multiple of the divisor in its MOD or MODULO. This tells time
/// levels such as `mod(t, 3)` and `mod(t + 1, 3)` apart.
fn has_other_residue(gap: &Poly) -> bool {
    let divisor = |atom: &Atom| match atom {
        Atom::Apply(Function::Modulo | Function::Remainder, _, divisor) => divisor.constant(),
        _ => None,
    };
    let Some(period) = gap.atoms().iter().find_map(divisor).filter(|&n| n > 1) else {
        return false;
    };
    let mut congruent = gap.clone();
    // Only the terms themselves may lose their MOD, and not the arguments of other calls.
    for atom in gap.atoms() {
        if let (Atom::Apply(_, dividend, _), Some((factor, rest))) = (&atom, congruent.split(&atom))
            && divisor(&atom) == Some(period)
        {
            congruent = factor * dividend + rest;
        }
    }
    congruent.constant().is_some_and(|rest| rest % period != 0)
}

/// The GCD test: the constant is no multiple of what divides the other terms.
fn misses_zero(gap: &Poly) -> bool {
    let terms = (gap - gap.offset()).terms();
    let divisor = terms.iter().fold(0, |mut a: i64, &(mut b, _)| {
        while b != 0 {
            (a, b) = (b, a.wrapping_rem(b));
        }
        a
    });
    gap.offset()
        .checked_rem(divisor)
        .is_some_and(|rest| rest != 0)
}

/// Whether `first` may run before `later` in one iteration of the loops around both.
fn may_precede(first: Op, later: Op) -> bool {
    let line = |op: Op| op.outwards();
    let Some(scope) = first.ancestors().find(|op| op.contains(later)) else {
        return true;
    };
    // Branches may go back, and so may loops that the nest does not count.
    let is_ordered = |op: Op| op.is(fir::If) || op.is(fir::DoLoop) || op.is(hpf::Parallel);
    let open = line(scope).take_while(|op| !op.is(fir::DoLoop) && !op.is(func::Func));
    if !open.into_iter().all(is_ordered) {
        return true;
    }
    let [first, later] =
        [first, later].map(|op| line(op).find(|op| op.parent() == Some(scope)).unwrap_or(op));
    first.block() == later.block() && first != later && first.is_before(later)
}
