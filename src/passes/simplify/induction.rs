//! Gives a counter that each iteration advances its closed form, so that none waits for the last.

use super::forward_scalars;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::{Atom, Function, Poly};
use crate::ir::{Builder, Op, Value};

/// It needs scalars to be followed to their values, and leaves them so.
pub(in crate::passes) fn substitute_counters(function: Op) {
    let memory = Memory::default();
    let mut loops = function.find("fir.do_loop");
    loops.retain(|op| !op.find("hpf.element").is_empty());
    loops.sort_by_key(|op| std::cmp::Reverse(op.ancestors().count()));
    // What an inner loop leaves in a counter is the step of the loop around it.
    for level in loops.chunk_by(|a, b| a.ancestors().count() == b.ancestors().count()) {
        let loads = level.iter().flat_map(|each| each.body().ops());
        let loads: Vec<_> = loads.filter(|op| op.is("fir.load")).collect();
        if loads
            .into_iter()
            .filter_map(|load| substitute(&memory, load))
            .count()
            > 0
        {
            forward_scalars(function);
        }
    }
}

fn substitute(memory: &Memory, load: Op) -> Option<()> {
    let (each, variable, old) = (load.parent()?, load.operand(0), load.result());
    let is_plain = matches!(old.ty().integer_bits(), Some(32 | 64))
        && memory::root(variable) == variable
        && !variable.is_defined_in(each)
        && !memory.is_aliased(variable)
        && memory.hidden_uses(each, variable).is_empty();
    is_plain.then_some(())?;
    let uses = memory::terminal_uses(variable)
        .into_iter()
        .map(|used| used.0);
    let stores: Vec<_> = uses.filter(|&op| op != load && each.contains(op)).collect();
    let advances = |op: &Op| {
        matches!(op.name(), "fir.store" | "hlfir.assign")
            && op.operand(0).ty() == old.ty()
            && op.block() == each.body()
            && load.is_before(*op)
    };
    stores.iter().all(advances).then_some(())?;
    let last = stores
        .iter()
        .find(|a| !stores.iter().any(|b| a.is_before(*b)))?;

    let [first, limit, stride] = [0, 1, 2].map(|position| Poly::of(each.operand(position)));
    let index = each.body().arguments()[0];
    let step = unclamped(
        &(Poly::of(last.operand(0)) - Poly::of(old)),
        index,
        &first,
        &stride,
    );
    let (growth, rest) = step.linear_in(&Atom::Value(index))?;
    (growth.is_invariant_in(each) && rest.is_invariant_in(each)).then_some(())?;

    let b = Builder::before(each);
    let start = Poly::of(b.load(variable));
    let after = |trips: Poly| {
        let pairs = (&trips * (&trips - 1)).divide(2);
        &start + (&rest + &growth * &first) * trips + &growth * &stride * pairs
    };
    let inside = Builder::before(load);
    let value = after((Poly::of(index) - &first).divide(&stride)).build(inside);
    load.replace_with(&[inside.convert(value, old.ty())]);
    stores.into_iter().for_each(Op::erase);
    let b = Builder::after(each);
    let value = after((limit - &first + &stride).divide(&stride).maximum(0)).build(b);
    b.store(b.convert(value, old.ty()), variable);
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
