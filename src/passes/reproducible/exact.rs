//! `--sum-exactly`: keeps each variable that has the mark `hpf.exact` as one of the runtime's exact sums.
//!
//! Terms wait in a buffer, which the runtime adds with vector instructions.

use crate::ir::{Builder, Compare, Is, Op, Result, Type, Use, Value, arith, fir, hpf};
use crate::passes::runtime::{Runtime, scratch, words};
use ccopt_runtime::abi::{self, exact_sum};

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
        stores.into_iter().for_each(|op| sum.store(op.to()));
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
    fn store(&self, op: fir::Store) {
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
        self.flush(b.when(b.compare(Compare::Eq, next, b.index(exact_sum::TERMS))));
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
