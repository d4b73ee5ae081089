//! From one rank's HLFIR to machine code: flang's pipeline, and LLVM's optimiser.

use super::flang::Flang;
use super::outline;
use crate::ir::{ComplexRange, Flag, FramePointer, Level, Lowering, Op, hlfir};
use anyhow::{Context as _, Result, anyhow};
use inkwell::OptimizationLevel;
use std::ffi::CStr;

use inkwell::context::Context;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use inkwell::values::{BasicValue, InstructionValue};
use tracing::info_span;

fn lowering(flang: &Flang) -> Lowering {
    let fast = |setting| flang.has("-ffast-math") || flang.has(setting);
    let debug = flang.joined("-debug-info-kind=");
    let inexact = [
        "-fapprox-func",
        "-fno-signed-zeros",
        "-mreassociate",
        "-freciprocal-math",
    ];
    Lowering {
        level: match flang.joined("-O") {
            Some("0") => Level::O0,
            Some("1") => Level::O1,
            Some("2" | "s" | "z") => Level::O2,
            _ => Level::O3,
        },
        frame_pointer: match flang.joined("-mframe-pointer=") {
            Some("all") => FramePointer::All,
            Some("none") | None => FramePointer::None,
            Some(_) => FramePointer::NonLeaf,
        },
        complex_range: match flang.joined("-complex-range=") {
            Some("basic") => ComplexRange::Basic,
            Some("improved") => ComplexRange::Improved,
            _ => ComplexRange::Full,
        },
        dwarf_version: (flang.joined("-dwarf-version=").and_then(|n| n.parse().ok())).unwrap_or(0),
        debug_lines: debug.is_some(),
        debug_variables: debug.is_some_and(|kind| !kind.starts_with("line-")),
        stack_arrays: flang.has("-fstack-arrays"),
        loop_versioning: flang.has("-fversion-loops-for-stride"),
        underscoring: !flang.has("-fno-underscoring"),
        no_infinities: fast("-menable-no-infs"),
        no_nans: fast("-menable-no-nans"),
        approximate_functions: fast("-fapprox-func"),
        no_signed_zeros: fast("-fno-signed-zeros"),
        unsafe_math: inexact.into_iter().all(fast) && !flang.has("-ffp-contract=off"),
    }
}

fn machine(flang: &Flang, level: Level) -> Result<TargetMachine> {
    Target::initialize_native(&InitializationConfig::default()).map_err(|why| anyhow!(why))?;
    let last = |setting| flang.values(setting).pop().unwrap_or_default();
    let triple = TargetTriple::create(last("-triple"));
    let target = Target::from_triple(&triple).map_err(|why| anyhow!("{why}"))?;
    let level = match level {
        Level::O0 => OptimizationLevel::None,
        Level::O1 => OptimizationLevel::Less,
        Level::O2 => OptimizationLevel::Default,
        Level::O3 => OptimizationLevel::Aggressive,
    };
    let model = match flang.joined("-mcmodel=") {
        Some("medium") => CodeModel::Medium,
        Some("large") => CodeModel::Large,
        _ => CodeModel::Default,
    };
    let (cpu, features) = (
        last("-target-cpu"),
        flang.values("-target-feature").join(","),
    );
    target
        .create_target_machine(&triple, cpu, &features, level, RelocMode::PIC, model)
        .with_context(|| format!("LLVM cannot generate code for {cpu}"))
}

/// A new one, which lasts as long as the command.
pub(super) fn context() -> &'static Context {
    Box::leak(Box::new(Context::create()))
}

/// LLVM's IR, before any optimisation. If it `is_analysed`, it has source lines even without `-g`, and does not depend on `-O`.
pub(super) fn lower<'a>(
    flang: &Flang,
    hlfir: Op,
    context: &'a Context,
    is_analysed: bool,
) -> Result<Module<'a>> {
    let mut lowering = lowering(flang);
    let machine = machine(flang, lowering.level)?;
    if is_analysed {
        (
            lowering.debug_lines,
            lowering.level,
            lowering.loop_versioning,
        ) = (true, Level::O2, false);
    }
    // flang's own optimisations assume that a Cray pointee is no other variable.
    if hlfir
        .all::<hlfir::Declare>()
        .any(|op| op.has_flag(Flag::CrayPointee))
    {
        lowering.level = Level::O0;
    }
    hlfir.walk().for_each(Op::remove_marks);
    let module = info_span!("flang's pipeline")
        .in_scope(|| hlfir.lower(&lowering, context))
        .map_err(|fault| fault.internal("flang's pipeline"))?;
    aim(&machine, &module);
    Ok(module)
}

pub(super) fn run_passes(flang: &Flang, module: &Module, passes: &str) -> Result<()> {
    let (machine, options) = (machine(flang, Level::O0)?, PassBuilderOptions::create());
    (module.run_passes(passes, &machine, options)).map_err(|why| anyhow!("{why}"))
}

/// Leaves unoptimised each procedure that sets the rounding mode. LLVM would move its arithmetic
/// past the change, and fold constants by rounding to nearest.
fn keep_rounding(module: &Module) {
    let first = module
        .get_function("llvm.set.rounding")
        .and_then(|setter| setter.as_global_value().get_first_use());
    let calls = std::iter::successors(first, |used| used.get_next_use())
        .filter_map(|used| InstructionValue::try_from(used.get_user()).ok());
    for function in calls.filter_map(|call| call.get_parent()?.get_parent()) {
        outline::leave_unoptimised(module, function);
    }
}

fn optimise<'a>(flang: &Flang, module: Module<'a>) -> Result<(Module<'a>, TargetMachine)> {
    let lowering = lowering(flang);
    let machine = machine(flang, lowering.level)?;

    let _span = info_span!("optimise").entered();
    keep_rounding(&module);
    if !matches!(lowering.level, Level::O0) && outline::is_needed(&module) {
        run_passes(flang, &module, outline::PREPARATION)?;
        outline::run(&module);
    }
    // A check for overlap that is hoisted out of a nest fails wherever one column is computed from
    // another of its array, and the loop then runs unvectorised.
    let overlap = c"-hoist-runtime-checks=false";
    // Once a stencil's loads pass from one iteration to the next, the vectoriser often gives up.
    let arguments = [c"ccopt", overlap, c"-enable-load-in-loop-pre=false"].map(CStr::as_ptr);
    // SAFETY: the strings are static, and no other thread uses LLVM.
    unsafe { LLVMParseCommandLineOptions(3, arguments.as_ptr(), std::ptr::null()) };
    let unrolls = flang.has("-funroll-loops")
        || (matches!(lowering.level, Level::O2 | Level::O3) && !flang.has("-fno-unroll-loops"));
    let options = PassBuilderOptions::create();
    options.set_loop_vectorization(flang.has("-vectorize-loops"));
    options.set_loop_slp_vectorization(flang.has("-vectorize-slp"));
    options.set_loop_unrolling(unrolls);
    options.set_loop_interleaving(unrolls);
    let passes = format!("default<{:?}>", lowering.level);
    (module.run_passes(&passes, &machine, options)).map_err(|why| anyhow!("{why}"))?;
    Ok((module, machine))
}

/// The optimised LLVM IR, as text.
pub(super) fn llvm_ir(flang: &Flang, module: Module) -> Result<String> {
    let (module, _) = optimise(flang, module)?;
    Ok(module.to_string())
}

/// The optimised object file.
pub(super) fn object(flang: &Flang, module: Module) -> Result<Vec<u8>> {
    let (module, machine) = optimise(flang, module)?;
    write(&machine, &module)
}

/// The object file of a module that has only data.
pub(super) fn plain_object(flang: &Flang, module: &Module) -> Result<Vec<u8>> {
    let machine = machine(flang, Level::O0)?;
    aim(&machine, module);
    write(&machine, module)
}

fn aim(machine: &TargetMachine, module: &Module) {
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
}

fn write(machine: &TargetMachine, module: &Module) -> Result<Vec<u8>> {
    let _span = info_span!("generate code").entered();
    let code = machine.write_to_memory_buffer(module, FileType::Object);
    Ok(code.map_err(|why| anyhow!("{why}"))?.as_slice().to_vec())
}
