//! The constants that a program passes to the integer dummies of its procedures.
//!
//! They serve only as guesses, so it does no harm that a procedure may change its dummy.

use super::memory;
use super::memory::storage::Storage;
use crate::ir::{Op, Value, fir, hlfir};
use std::cell::RefCell;
use std::collections::HashMap;

/// The calls of each procedure of a module, and the answers so far.
struct Known {
    module: Op,
    calls: HashMap<&'static str, Vec<Op>>,
    dummies: HashMap<(Op, usize), Option<i64>>,
}

thread_local! {
    static KNOWN: RefCell<Option<Known>> = RefCell::default();
}

/// Forgets what is known of any program.
pub(crate) fn reset() {
    KNOWN.take();
}

/// The greatest value that a load of a dummy gets, if every call passes a constant.
pub(crate) fn greatest(value: Value) -> Option<i64> {
    let address = value.def_as::<fir::Load>()?.memref();
    let module = value.def()?.module();
    KNOWN.with_borrow_mut(|known| {
        known.take_if(|known| known.module != module);
        known.get_or_insert_with(|| Known::of(module)).at(address)
    })
}

impl Known {
    fn of(module: Op) -> Self {
        let mut calls = HashMap::<_, Vec<_>>::new();
        for (callee, call) in module.walk().filter_map(|op| Some((op.callee()?, op))) {
            calls.entry(callee).or_default().push(call);
        }
        Self {
            module,
            calls,
            dummies: HashMap::new(),
        }
    }

    fn at(&mut self, address: Value) -> Option<i64> {
        let root = Some(memory::root(address)).filter(|root| root.ty() == address.ty())?;
        if let Some(op) = memory::origin(root).def_as::<hlfir::Associate>() {
            return op.source().constant();
        }
        let Storage::Dummy(position) = Storage::of(root) else {
            return None;
        };
        let key = (root.def()?.function()?, position);
        if !self.dummies.contains_key(&key) {
            // A recursive call makes it unknown.
            self.dummies.insert(key, None);
            let calls = self.calls.get(key.0.symbol_name()?)?.clone();
            let passed = calls
                .into_iter()
                .map(|call| self.at(*call.operands().get(position)?));
            let all = passed.collect::<Option<Vec<_>>>();
            self.dummies
                .insert(key, all.and_then(|all| all.into_iter().max()));
        }
        self.dummies[&key]
    }
}
