//! Makes a function that returns a pointer to an array set a pointer argument instead.
//!
//! Its result and each call's are then pointers like any other, and join the family of their targets.

use super::dispatch::{self, is_array_pointer, saved_pointer};
use crate::analysis::memory::exposure::Exposure;
use crate::analysis::symbol::{MAIN, Symbol};
use crate::ir::{Block, Builder, Op, Value, fir, func, hlfir};
use indexmap::IndexMap;

/// The variable that a function returns, if that is such a pointer.
pub(super) fn result(function: Op) -> Option<hlfir::Declare> {
    let variable = |end: func::Return| {
        let value = end
            .operands()
            .pop()
            .filter(|own| is_array_pointer(own.ty()))?;
        let declare = value
            .def_as::<fir::Load>()?
            .memref()
            .def_as::<hlfir::Declare>()?;
        declare.memref().is_from(fir::Alloca).then_some(declare)
    };
    let ends = function
        .blocks()
        .filter_map(|block| block.terminator()?.cast());
    ends.map(variable).reduce(|a, b| a.filter(|_| a == b))?
}

/// A function stays as it is if anything may call it but by its name.
pub(super) fn pass_as_arguments(module: Op) {
    let results = module
        .functions()
        .filter_map(|op| Some((op.symbol_name()?, (op, result(op)?))));
    let results = IndexMap::<_, _>::from_iter(results);
    if results.is_empty() {
        return;
    }
    let mut dispatches = module.all::<fir::Dispatch>();
    let may_dispatch = dispatch::has_hidden_types(module)
        || dispatches.any(|op| op.result_types().into_iter().any(is_array_pointer));
    let is_known = |op: &Op| match op.function() {
        Some(_) => op.is(fir::Call) && saved_pointer(*op).is_some(),
        None => !may_dispatch && dispatch::is_binding(*op),
    };
    let mut mentions = IndexMap::<_, _>::from_iter(results.keys().map(|&name| (name, Vec::new())));
    for op in module.walk() {
        if let Some(all) = op.mentioned().and_then(|name| mentions.get_mut(name)) {
            all.push(op);
        }
    }
    let exposure = Exposure::of(module);
    mentions.retain(|name, all| {
        all.iter().all(is_known) && exposure.called_on_root().all(|own| own != *name)
    });
    let mut pointers = IndexMap::new();
    // One that never runs must not keep its targets from being mapped.
    let idle =
        Vec::from_iter(mentions.extract_if(.., |_, all| !all.iter().any(|op| op.is(fir::Call))));
    for (name, all) in mentions {
        let (function, result) = results[name];
        for call in all.into_iter().filter(|op| op.is(fir::Call)) {
            let save = saved_pointer(call).expect("it is known");
            let (memory, number) = (save.memref(), pointers.len());
            let own = format!("_QFccopt_result{number}E{}", Symbol::of(name).name);
            let pointer = pointers.entry(memory).or_insert_with(|| {
                let b = Builder::after(memory.def().expect("it is allocated"));
                b.like(result)
                    .memref(memory)
                    .uniq_name(&own)
                    .build()
                    .result()
            });
            let actuals = [call.operands(), vec![*pointer]].concat();
            Builder::before(call).call(name, &actuals, &[]);
            [*save, call].into_iter().for_each(Op::erase);
        }
        take_argument(function, result);
    }
    for (memory, pointer) in pointers {
        rename(memory, pointer);
    }
    for (name, _) in idle.into_iter().filter(|_| module.lookup(MAIN).is_some()) {
        let (function, result) = results[name];
        let (ty, inputs) = (
            result.result().ty().loaded(),
            function.to::<func::Func>().function_type().inputs(),
        );
        function.blocks().for_each(Block::erase);
        let b = Builder::at_end(function.region().add_block(&inputs), function.location());
        let nothing = Vec::from_iter(ty.map(|ty| b.op::<fir::Undefined>().result(ty)));
        b.op::<func::Return>().operands(&nothing).build();
    }
}

fn take_argument(function: Op, result: hlfir::Declare) {
    let (entry, memory) = (function.body(), result.memref());
    let argument = function.trade_result(memory.ty());
    for end in function.all::<func::Return>() {
        let value = end.operands().pop().expect("it is a function");
        Builder::before(end).op::<func::Return>().build();
        end.erase();
        value
            .def()
            .filter(|_| !value.is_used())
            .into_iter()
            .for_each(Op::erase);
    }
    let b = Builder::at_start(entry, result.location());
    rename(memory, b.like(result).memref(argument).build().result());
    memory.def().into_iter().for_each(Op::erase);
}

/// Makes all other users of some memory, and of its other declarations, use a variable.
fn rename(memory: Value, variable: Value) {
    for at in memory
        .uses()
        .into_iter()
        .filter(|at| Some(at.op) != variable.def())
    {
        match at.op.is(hlfir::Declare) {
            true => at.op.replace_with(&[variable; 2]),
            false => at.set(variable),
        }
    }
}
