//! `--find-sums`: gives each long sum of reals a variable of its own, whatever the mappings are.

use crate::analysis::memory::{self, Memory};
use crate::analysis::nest::{is_new_in, is_reduced_in};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{
    Attr, Builder, Flag, Is, Op, Result, Type, Use, Value, arith, complex, fir, hlfir, hpf,
};
use crate::passes::simplify;
use indexmap::IndexMap;

/// A sum of at most so many terms keeps its order, which costs less.
const FEW_TERMS: i64 = 32;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    // Which products and sums LLVM joins would depend on which loops have been fused.
    let rounds = |op: &Op| {
        op.has(arith::Addf::FASTMATH) && !matches!(op.code(), arith::Maxnumf | arith::Minnumf)
    };
    module
        .walk()
        .filter(rounds)
        .for_each(|op| op.set(arith::Addf::FASTMATH, Attr::parse("#arith.fastmath<none>")));
    for function in module.functions() {
        let memory = Memory::default();
        for each in function.all::<fir::DoLoop>().filter(|&op| is_long(op)) {
            separate(&memory, *each);
        }
        function.all::<fir::Write>().for_each(keep_order);
        simplify::sweep(function);
    }
    Ok(())
}

/// Whether a loop goes through an array, and is not known to be short or one row of a sparse matrix.
fn is_long(each: fir::DoLoop) -> bool {
    let index = Atom::Value(each.loop_index());
    let counter = each.body().all::<fir::Store>().next().map(|op| op.memref());
    let follows = |subscript: Value| {
        let is_counter =
            |value: Value| counter.is_some() && value.def_as().map(fir::Load::memref) == counter;
        Poly::of(subscript).uses(&index) || Poly::of(subscript).values().into_iter().any(is_counter)
    };
    let is_element = |value: Value| {
        let pick = value
            .def_as::<fir::Load>()
            .and_then(|op| op.memref().def_as::<hpf::Pick>());
        pick.is_some_and(|op| {
            op.indices()
                .iter()
                .any(|index| Poly::of(*index).constant().is_none())
        })
    };
    let is_ragged = each
        .loop_bounds()
        .into_iter()
        .flat_map(|bound| Poly::of(bound).values())
        .any(is_element);
    let is_short = is_ragged || simplify::trips(each).is_some_and(|trips| trips <= FEW_TERMS);
    each.all::<hpf::Pick>()
        .flat_map(|op| op.indices())
        .chain(each.all::<hlfir::Apply>().flat_map(|op| op.indices()))
        .any(follows)
        && (!is_short || each.all::<fir::DoLoop>().len() > 1)
}

/// The store that a loaded value comes to, by no more than having terms added and taken away.
fn destination(mut value: Value) -> Option<fir::Write> {
    loop {
        let [at]: [Use; 1] = value.uses().try_into().ok()?;
        match at.op.view() {
            Is::FirStore(_) | Is::HlfirAssign(_) => return Some(at.op.to()),
            Is::HlfirNoReassoc(_) => {}
            Is::FirConvert(op) if is_summed(op.result().ty()) => {}
            _ if matches!(at.op.code(), arith::Addf | fir::Addc | complex::Add) => {}
            _ if matches!(at.op.code(), arith::Subf | fir::Subc | complex::Sub)
                && at.position() == 0 => {}
            _ => return None,
        }
        value = at.op.result();
    }
}

fn is_summed(ty: Type) -> bool {
    matches!(ty.complex_part().unwrap_or(ty).real_bits(), Some(32 | 64))
}

/// Lets a loop add to a new variable in place of each scalar that it only adds to.
fn separate(memory: &Memory, each: Op) {
    let mut users = IndexMap::<Value, Vec<_>>::new();
    for access in each.walk().flat_map(|op| memory.accesses(op)) {
        users
            .entry(memory::root(access.address))
            .or_default()
            .push(access);
    }
    for (root, accesses) in users {
        let is_own = root.ty().loaded().is_some_and(is_summed)
            && !root.is_defined_in(each)
            && !root.def().is_some_and(|op| op.has(hpf::EXACT))
            && !memory::declared_with(root, &[Flag::Optional])
            && accesses.iter().all(|own| own.address.ty() == root.ty());
        let update = |op: Op| {
            let store = destination(op.cast::<fir::Load>()?.result())?;
            (memory::root(store.target()) == root && store.block() == op.block())
                .then_some((op, store))
        };
        let loads = accesses.iter().filter(|own| own.touch.reads && is_own);
        let updates: Option<Vec<_>> = loads.map(|own| update(own.op)).collect();
        let is_in_turn = |updates: &Vec<(Op, fir::Write)>| {
            let ops = updates.iter().flat_map(|&(load, store)| [load, *store]);
            ops.eq(accesses.iter().map(|own| own.op))
        };
        if let Some(updates) = updates.filter(is_in_turn)
            && memory.hidden_uses(each, root).is_empty()
        {
            redirect(each, root, updates);
        }
    }
}

/// The real part of a number as a double, and then any imaginary part.
fn parts(b: Builder, number: Value) -> Vec<Value> {
    let parts = match number.ty().complex_part() {
        None => vec![number],
        Some(ty) => vec![
            b.op::<complex::Re>().complex(number).result(ty),
            b.op::<complex::Im>().complex(number).result(ty),
        ],
    };
    parts
        .into_iter()
        .map(|part| b.convert(part, Type::double()))
        .collect()
}

fn redirect(each: Op, variable: Value, updates: Vec<(Op, fir::Write)>) {
    let b = Builder::before(each);
    let start = b.load(variable);
    let sum = |part: Value| {
        let sum = b.local(Type::double());
        sum.def().inspect(|op| op.mark(hpf::EXACT));
        b.store(part, sum);
        sum
    };
    let sums = Vec::from_iter(parts(b, start).into_iter().map(sum));
    for (load, store) in updates {
        load.replace_with(&[Builder::before(load).zero(start.ty())]);
        let b = Builder::before(store);
        for (term, &sum) in parts(b, store.value()).into_iter().zip(&sums) {
            b.store(b.binary(arith::Addf, b.load(sum), term), sum);
        }
        store.erase();
    }
    let (b, ty) = (Builder::before(Builder::after(each).anchor()), start.ty());
    let totals = Vec::from_iter(
        sums.iter()
            .map(|&sum| b.convert(b.load(sum), ty.complex_part().unwrap_or(ty))),
    );
    b.store(
        totals
            .get(1)
            .map_or(totals[0], |&imaginary| b.complex(totals[0], imaginary)),
        variable,
    );
}

/// Withdraws the promise of the loops whose iterations may accumulate reals into one element.
fn keep_order(store: fir::Write) {
    let (ty, array) = (store.value().ty(), memory::root(store.target()));
    let Some(element) = store.target().def_as::<hpf::Pick>() else {
        return;
    };
    let is_extreme = store
        .value()
        .def()
        .is_some_and(|op| matches!(op.code(), arith::Select | arith::Maxnumf | arith::Minnumf));
    if ty.complex_part().unwrap_or(ty).real_bits().is_none() || is_extreme {
        return;
    }
    let is_updated =
        (store.block().all::<fir::Load>()).any(|op| memory::root(op.memref()) == array);
    for each in store.ancestors().filter(|op| op.is(fir::DoLoop)) {
        let picks = |index: Value| Poly::of(index).uses(&Atom::Value(each.loop_index()));
        let is_shared = !element.indices().into_iter().any(picks) && !is_new_in(each, array);
        if store.has(hpf::REDUCTION) || is_reduced_in(each, array) || is_updated && is_shared {
            each.remove(hpf::INDEPENDENT);
            each.remove(hpf::REDUCTION);
        }
    }
    store.remove(hpf::REDUCTION);
}
