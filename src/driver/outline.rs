//! Cuts up very long functions, on which LLVM's time grows faster than their length.
//!
//! Each loop nest becomes a function, which is optimised as usual. What is left only starts the
//! nests and calls the runtime. If that is still long, it is not optimised.

use crate::ir::outline_loops;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::module::Module;
use inkwell::values::FunctionValue;

/// The instructions of a long function, and the most of a nest that stays in one piece.
const LONG: usize = 12_000;
const MOST_IN_NEST: usize = 4_000;
/// A function with fewer nests is long because it computes, and is always optimised.
const MANY_NESTS: usize = 24;

/// The passes that must come first, so that a nest takes values and not their variables.
pub(super) const PREPARATION: &str = "function(sroa,early-cse,simplifycfg)";

fn is_long(function: &FunctionValue) -> bool {
    let instructions = function
        .get_basic_block_iter()
        .flat_map(BasicBlock::get_instructions);
    instructions.into_iter().nth(LONG).is_some()
}

pub(super) fn is_needed(module: &Module) -> bool {
    module.get_functions().any(|function| is_long(&function))
}

pub(super) fn run(module: &Module) {
    for function in Vec::from_iter(module.get_functions().filter(is_long)) {
        let optnone = Attribute::get_named_enum_kind_id("optnone");
        if function
            .get_enum_attribute(AttributeLoc::Function, optnone)
            .is_none()
            && outline_loops(function, MOST_IN_NEST) >= MANY_NESTS
            && is_long(&function)
        {
            leave_unoptimised(module, function);
        }
    }
}

pub(super) fn leave_unoptimised(module: &Module, function: FunctionValue) {
    for name in ["noinline", "optnone"] {
        let kind = Attribute::get_named_enum_kind_id(name);
        function.add_attribute(
            AttributeLoc::Function,
            module.get_context().create_enum_attribute(kind, 0),
        );
    }
}
