//! The objects of which the run has one at a time, so that their arrays can be static.

use super::uses::is_object;
use crate::analysis::cfg;
use crate::analysis::memory::exposure::Exposure;
use crate::analysis::memory::storage::{Scope, Span};
use crate::analysis::symbol::{MAIN, Symbol};
use crate::ir::{Op, Type, Value, fir};
use std::collections::{HashMap, HashSet};

pub(super) struct Object {
    /// Its `fir.global` or its `fir.alloca`.
    pub op: Op,
    pub name: &'static str,
    ty: Type,
}

impl Object {
    fn of(op: Op) -> Option<Self> {
        let (symbol, ty) = match op.cast::<fir::Global>() {
            Some(global) => (global.sym_name(), global.type_()),
            None => op
                .cast()
                .and_then(|own: fir::Alloca| Some((own.uniq_name()?, own.in_type())))?,
        };
        let symbol = Symbol::of(symbol);
        (symbol.is_users_variable() && ty.rank() == 0 && is_object(ty.reference())).then_some(
            Self {
                op,
                name: symbol.name,
                ty,
            },
        )
    }

    pub(super) fn addresses(&self) -> Vec<Value> {
        let Some(symbol) = self.op.symbol_name() else {
            return self.op.results();
        };
        let all = self.op.module().all::<fir::AddressOf>();
        all.filter(|op| op.symbol() == symbol)
            .map(|op| op.result())
            .collect()
    }

    /// Whether a finaliser, or code without a source, may use it.
    pub(super) fn is_exposed(&self) -> bool {
        let exposure = Exposure::of(self.op);
        let is_named = |symbol| {
            self.op.blocks().is_empty()
                || exposure
                    .named()
                    .any(|scope| scope == Scope::Static(Span::whole(symbol)))
        };
        exposure.has_lifecycle(self.ty) || self.op.symbol_name().is_some_and(is_named)
    }
}

pub(super) struct Objects {
    module: Op,
    /// The procedures of the source that run once. A copy of a recursive one has only one call too.
    once: HashSet<&'static str>,
    done: HashSet<Op>,
}

/// What comes between a procedure's symbol and the number of its copy.
pub(super) const COPY: &str = ".object";

impl Objects {
    pub(super) fn of(module: Op) -> Self {
        let once = called_once(module)
            .into_iter()
            .filter_map(Op::symbol_name)
            .collect();
        Self {
            module,
            once,
            done: HashSet::new(),
        }
    }
}

impl Iterator for Objects {
    type Item = Object;

    /// Procedures are copied meanwhile, so each call looks again.
    fn next(&mut self) -> Option<Object> {
        let new = |op: Op| Object::of(op).filter(|_| !self.done.contains(&op));
        let is_once = |op: &Op| {
            op.symbol_name()
                .and_then(|name| name.split(COPY).next())
                .is_some_and(|name| self.once.contains(name))
        };
        let local = || {
            called_once(self.module)
                .into_iter()
                .filter(is_once)
                .flat_map(Op::walk)
                .find_map(new)
        };
        let found = self.module.body().ops().find_map(new).or_else(local)?;
        self.done.insert(found.op);
        Some(found)
    }
}

/// The main program, and the procedures that it reaches by one call which is in no loop. The arrays
/// of any other may be private to an iteration.
fn called_once(module: Op) -> Vec<Op> {
    let mut mentions = HashMap::<_, usize>::new();
    for op in module.walk() {
        op.mentioned()
            .inspect(|&name| *mentions.entry(name).or_default() += 1);
    }
    let (mut found, mut done) = (Vec::from_iter(module.lookup(MAIN)), 0);
    while let Some(&function) = found.get(done) {
        let is_only = |call: &fir::Call| {
            call.callee().is_some_and(|name| mentions[name] == 1) && !cfg::repeats(call.block())
        };
        let callees = function
            .all::<fir::Call>()
            .filter(is_only)
            .filter_map(|call| call.called());
        found.extend(callees.filter(|op| !op.has(fir::BINDC_NAME)));
        done += 1;
    }
    found
}
