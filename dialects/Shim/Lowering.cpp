// flang's pipeline from HLFIR to the LLVM dialect.

#include "Shim/Shim.h"

#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Optimizer/Support/InitFIR.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace {

/// A constant-size array with more elements than this goes on the heap.
constexpr size_t largestStackArray = 8192;

MLIRToLLVMPassPipelineConfig configure(const shim::Lowering &lowering) {
  using Level = llvm::OptimizationLevel;
  using namespace llvm::codegenoptions;
  const Level levels[] = {Level::O0, Level::O1, Level::O2, Level::O3};
  const llvm::FramePointerKind frames[] = {
      llvm::FramePointerKind::None, llvm::FramePointerKind::NonLeaf, llvm::FramePointerKind::All};
  using Options = Fortran::frontend::CodeGenOptions;
  const Options::ComplexRangeKind ranges[] = {Options::CX_Full, Options::CX_Improved,
                                              Options::CX_Basic};
  MLIRToLLVMPassPipelineConfig config(levels[int(lowering.level)]);
  config.AliasAnalysis = lowering.level != shim::Level::O0;
  config.FramePointerKind = frames[int(lowering.frame_pointer)];
  config.ComplexRange = ranges[int(lowering.complex_range)];
  config.DwarfVersion = lowering.dwarf_version;
  config.DebugInfo = lowering.debug_variables ? FullDebugInfo
                     : lowering.debug_lines   ? DebugLineTablesOnly
                                             : NoDebugInfo;
  config.StackArrays = lowering.stack_arrays;
  config.LoopVersioning = lowering.loop_versioning;
  config.Underscoring = lowering.underscoring;
  config.NoInfsFPMath = lowering.no_infinities;
  config.NoNaNsFPMath = lowering.no_nans;
  config.ApproxFuncFPMath = lowering.approximate_functions;
  config.NoSignedZerosFPMath = lowering.no_signed_zeros;
  config.UnsafeFPMath = lowering.unsafe_math;
  fir::registerDefaultInlinerPass(config);
  if (!lowering.stack_arrays)
    config.registerFIROptEarlyEPCallbacks([](PassManager &passes, Level) {
      passes.addNestedPass<func::FuncOp>(fir::createMemoryAllocationOpt({false, largestStackArray}));
    });
  return config;
}

bool hasCircularShift(Operation *module) {
  auto stopAtShift = [](Operation *op) {
    return op->getName().getStringRef() == "hlfir.cshift" ? WalkResult::interrupt()
                                                          : WalkResult::advance();
  };
  return module->walk(stopAtShift).wasInterrupted();
}

} // namespace

bool shim::ccoptLowerOrderedAssignments(MlirOperation op) {
  Operation *module = unwrap(op);
  PassManager passes(module->getName());
  passes.addPass(hlfir::createLowerHLFIROrderedAssignments());
  passes.enableVerifier(false);
  return succeeded(passes.run(module));
}

bool shim::ccoptLowerToLlvmDialect(MlirOperation op, const shim::Lowering *lowering,
                                        MlirStringRef source) {
  Operation *module = unwrap(op);
  fir::support::registerLLVMTranslation(*module->getContext());
  PassManager passes(module->getName(), PassManager::Nesting::Implicit);
  // flang's inline CSHIFT is wrong for negative shifts and for lower bounds
  // other than 1. Its library routine is right.
  if (hasCircularShift(module))
    passes.addPass(hlfir::createLowerHLFIRIntrinsics());
  auto config = configure(*lowering);
  fir::createMLIRToLLVMPassPipeline(passes, config, unwrap(source));
  // Verifying after each of flang's passes takes as long as the passes do.
  passes.enableVerifier(false);
  return succeeded(passes.run(module)) && succeeded(verify(module));
}
