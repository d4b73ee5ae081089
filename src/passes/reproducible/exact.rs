//! `--sum-exactly`: keeps each variable that has the mark `hpf.exact` as one of the runtime's exact sums.
//!
//! Terms wait in a buffer, which the runtime adds with vector instructions.

use crate::analysis::poly::Poly;
use crate::analysis::site::is_site;
use crate::ir::{Builder, Compare, Is, Op, Result, Type, Use, Value, arith, fir, hpf};
use crate::passes::runtime::{Runtime, scratch, words};
use ccopt_runtime::abi::{self, exact_sum};
use indexmap::IndexMap;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    let runtime = &Runtime::new(module);
    for variable in module.all::<fir::Alloca>().filter(|op| op.has(hpf::EXACT)) {
        let (b, value) = (Builder::before(variable), variable.result());
        let sum = Sum {
            runtime,
            words: scratch(b, exact_sum::WORDS as usize),
            terms: b.local(Type::double().sequence(&[Some(exact_sum::TERMS)])),
            count: b.local(Type::index()),
        };
        let (stores, others): (Vec<_>, Vec<_>) = value.users().partition(|op| op.is(fir::Store));
        let mut by_loop = IndexMap::<_, Vec<_>>::new();
        stores.into_iter().for_each(|op| {
            by_loop
                .entry(op.enclosing::<fir::Loop>())
                .or_default()
                .push(op)
        });
        for (each, stores) in by_loop {
            let has_room =
                each.is_some_and(|each| sum.make_room(*each, stores.len() as i64).is_some());
            stores
                .into_iter()
                .for_each(|op| sum.store(op.to(), has_room));
        }
        for op in others.into_iter().filter(|op| !op.is_erased()) {
            let b = Builder::before(op);
            sum.flush(b);
            match op.view() {
                Is::FirLoad(_) => runtime.call(b, abi::SUM_ROUND, &words![sum.words, value]),
                Is::CommReduceBegin(op) => sum.share(b, [op.values_use(), op.count_use()]),
                Is::CommReduce(op) => sum.share(b, [op.values_use(), op.count_use()]),
                Is::CommSelect(op) => {
                    op.data_use().set(sum.words);
                    op.bytes_use().set(b.index(8 * exact_sum::WORDS));
                }
                _ => return Err(op.error(format!("{} cannot take an exact sum", op.name()))),
            }
        }
        variable.remove(hpf::EXACT);
    }
    Ok(())
}

struct Sum<'a> {
    runtime: &'a Runtime,
    words: Value,
    terms: Value,
    count: Value,
}

impl Sum<'_> {
    /// Cuts an innermost loop with so many stores into pieces whose terms fit the buffer. It then needs no
    /// test, and LLVM can vectorise it.
    fn make_room(&self, each: Op, stores: i64) -> Option<()> {
        let [first, last, step] = each.loop_bounds();
        let is_plain = !each.is(fir::IterateWhile)
            && each.results().is_empty()
            && each.all::<fir::Loop>().len() == 1
            && each
                .walk()
                .all(|op| op.blocks().len() <= op.regions().len() && !is_site(op));
        let trips = Some((exact_sum::TERMS - 1) / stores)
            .filter(|&own| own > 0 && is_plain && step.constant() == Some(1))?;
        let b = Builder::before(each);
        let (_, start, b) = b.do_loop(first, last, b.index(trips));
        let end = (Poly::of(start) + (trips - 1)).minimum(Poly::of(last));
        let needed =
            ((&end - Poly::of(start) + 1) * stores + Poly::of(b.load(self.count))).build(b);
        self.flush(b.when(b.compare(Compare::Ge, needed, b.index(exact_sum::TERMS))));
        let ([lower, upper, _], end) = (each.loop_uses(), end.build(b));
        lower.set(start);
        upper.set(end);
        b.take(each);
        Some(())
    }

    fn store(&self, op: fir::Store, has_room: bool) {
        let b = Builder::before(op);
        let old = |sum: arith::Addf| {
            Some((
                sum,
                sum.lhs()
                    .def_as::<fir::Load>()
                    .filter(|own| own.memref() == op.memref())?,
            ))
        };
        let update = op.value().def_as().and_then(old);
        if update.is_none() {
            self.runtime.call(b, abi::SUM_CLEAR, &words![self.words]);
            b.store(b.index(0), self.count);
        }
        let position = b.load(self.count);
        b.store(
            update.map_or(op.value(), |own| own.0.rhs()),
            b.coordinate(self.terms, position),
        );
        let next = b.binary(arith::Addi, position, b.index(1));
        b.store(next, self.count);
        if !has_room {
            self.flush(b.when(b.compare(Compare::Eq, next, b.index(exact_sum::TERMS))));
        }
        op.erase();
        update
            .into_iter()
            .flat_map(|(sum, load)| [*sum, *load])
            .for_each(Op::erase);
    }

    fn flush(&self, b: Builder) {
        self.runtime.call(
            b,
            abi::SUM_ADD,
            &words![self.words, self.terms, b.load(self.count)],
        );
        b.store(b.index(0), self.count);
    }

    /// Ranks add their sums word by word.
    fn share(&self, b: Builder, [values, count]: [Use; 2]) {
        values.set(self.words);
        count.set(b.index(exact_sum::WORDS));
    }
}
