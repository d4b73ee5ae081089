//! Gives a closed form to an integer that each iteration leaves for the next, so that none waits for
//! the last: a counter that it advances, or an index that trails the loop's own.

use super::forward_scalars;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::{Atom, Function, Poly};
use crate::ir::{Builder, Compare, Op, Value, fir, hpf};

/// It needs scalars to be followed to their values, and leaves them so.
pub(in crate::passes) fn substitute_counters(function: Op) {
    let memory = Memory::default();
    let mut loops = function
        .all::<fir::DoLoop>()
        .only(|op| !op.all::<hpf::Element>().is_empty());
    loops.sort_by_key(|op| std::cmp::Reverse(op.ancestors().count()));
    // What an inner loop leaves in a counter is the step of the loop around it.
    for level in loops.chunk_by(|a, b| a.ancestors().count() == b.ancestors().count()) {
        let loads = level.iter().flat_map(|each| each.body().ops());
        let loads: Vec<_> = loads.filter_map(Op::cast::<fir::Load>).collect();
        let counters = loads
            .into_iter()
            .filter_map(|load| substitute(Carried::of(&memory, load)?));
        if counters.count() + level.iter().filter_map(|&each| peel(&memory, each)).count() > 0 {
            forward_scalars(&Memory::default(), function);
        }
    }
}

/// An integer variable that each iteration loads, and then sets.
struct Carried {
    load: fir::Load,
    stores: Vec<fir::Write>,
    /// What the iteration leaves in it.
    next: Poly,
}

impl Carried {
    fn of(memory: &Memory, load: fir::Load) -> Option<Self> {
        let (each, variable, old) = (load.parent()?, load.memref(), load.result());
        let is_plain = matches!(old.ty().integer_bits(), Some(32 | 64))
            && memory::root(variable) == variable
            && !variable.is_defined_in(each)
            && !memory.is_aliased(variable)
            && memory.hidden_uses(each, variable).is_empty();
        is_plain.then_some(())?;
        let uses = memory::terminal_uses(variable)
            .into_iter()
            .map(|used| used.0);
        let stores = uses.filter(|&op| op != *load && each.contains(op));
        let stores: Vec<fir::Write> = stores.map(Op::cast).collect::<Option<_>>()?;
        let advances = |op: &fir::Write| {
            op.value().ty() == old.ty() && op.block() == each.body() && load.is_before(*op)
        };
        stores.iter().all(advances).then_some(())?;
        let last = stores
            .iter()
            .find(|a| !stores.iter().any(|b| a.is_before(*b)))?;
        let next = Poly::of(last.value());
        Some(Self { load, stores, next })
    }

    /// Puts a value for the load, and drops the stores.
    fn replace(self, value: &Poly) {
        let b = Builder::before(self.load);
        (self.load).replace_with(&[b.convert(value.build(b), self.load.result().ty())]);
        self.stores.into_iter().for_each(|op| op.erase());
    }
}

fn substitute(counter: Carried) -> Option<()> {
    let load = counter.load;
    let (each, variable, old) = (load.parent()?, load.memref(), load.result());
    let [first, limit, stride] = each.loop_bounds().map(Poly::of);
    let index = each.loop_index();
    let step = unclamped(&(&counter.next - Poly::of(old)), index, &first, &stride);
    let (growth, rest) = step.linear_in(&Atom::Value(index))?;
    (growth.is_invariant_in(each) && rest.is_invariant_in(each)).then_some(())?;

    let b = Builder::before(each);
    let start = Poly::of(b.load(variable));
    let after = |trips: Poly| {
        let pairs = (&trips * (&trips - 1)).divide(2);
        &start + (&rest + &growth * &first) * trips + &growth * &stride * pairs
    };
    let ty = old.ty();
    counter.replace(&after((Poly::of(index) - &first).divide(&stride)));
    let b = Builder::after(each);
    let value = after((limit - &first + &stride).divide(&stride).maximum(0)).build(b);
    b.store(b.convert(value, ty), variable);
    Some(())
}

/// The variables of a loop that hold a function of its last index, and are used in subscripts.
fn trailing(memory: &Memory, each: Op) -> Vec<Carried> {
    let index = Atom::Value(each.loop_index());
    let is_subscript = |value: Value| {
        let elements = each.all::<hpf::Element>();
        let mut subscripts = elements.flat_map(|element| element.indices());
        subscripts.any(|subscript| Poly::of(subscript).uses(&Atom::Value(value)))
    };
    let trails = |carried: &Carried| {
        let is_linear = |(factor, rest): (Poly, Poly)| {
            factor.constant().is_some_and(|factor| factor != 0) && rest.is_invariant_in(each)
        };
        carried.next.linear_in(&index).is_some_and(is_linear) && is_subscript(carried.load.result())
    };
    let loads = each.body().ops().filter_map(Op::cast::<fir::Load>);
    let carried = loads.filter_map(|load| Carried::of(memory, load));
    carried.filter(trails).collect()
}

/// Runs the first iteration apart if variables trail the index, as `jm` does in `jm = j`. Only that
/// iteration sees their values from before the loop.
fn peel(memory: &Memory, each: fir::DoLoop) -> Option<()> {
    let [first, limit, stride] = each.loop_bounds().map(Poly::of);
    let is_simple = |op: &Op| !memory::involves_ranks(*op) || op.is(hpf::Element);
    let step = stride.constant()?;
    let is_wanted = each.results().is_empty()
        && !trailing(memory, *each).is_empty()
        && each.walk().iter().all(is_simple);
    is_wanted.then_some(())?;

    let b = Builder::before(each);
    let trips = (&limit - &first + step).divide(step);
    let unless_empty = |b: Builder| match trips.constant() {
        Some(1..) => b,
        _ => b.when(b.compare(Compare::Gt, trips.build(b), b.index(0))),
    };
    let once = unless_empty(b).copy(each);
    (once.loop_index()).replace_with(each.lower_bound());
    Builder::before(once).take_body(once.body());
    once.erase();

    each.lower_bound_use().set((&first + step).build(b));
    let index = each.loop_index();
    for carried in trailing(memory, *each) {
        let next = carried.next.clone();
        let at = |value: Poly| next.substitute(&Atom::Value(index), &value);
        let (variable, ty) = (carried.load.memref(), carried.load.result().ty());
        carried.replace(&at(Poly::of(index) - step));
        let ran = unless_empty(Builder::after(each));
        let last = at(&first + (&trips - 1) * step).build(ran);
        ran.store(ran.convert(last, ty), variable);
    }
    Some(())
}

/// Drops the `max(…, 0)` from the trips of an inner loop that only gets longer.
fn unclamped(step: &Poly, index: Value, first: &Poly, stride: &Poly) -> Poly {
    step.rewrite(&|atom| {
        let Atom::Apply(Function::Max, trips, least) = atom else {
            return None;
        };
        let (growth, rest) = trips.linear_in(&Atom::Value(index))?;
        let is_natural = |poly: Poly| poly.constant() >= Some(0);
        (is_natural(&growth * stride) && is_natural(growth * first + rest - least))
            .then(|| trips.clone())
    })
}
