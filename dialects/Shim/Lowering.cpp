// flang's pipeline from HLFIR to the LLVM dialect.

#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Optimizer/Support/InitFIR.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

/// `Lowering` in src/ir/program.rs.
struct CcoptLowering {
  unsigned level, framePointer, complexRange, dwarfVersion;
  bool debugLines, debugVariables, stackArrays, loopVersioning, underscoring;
  bool noInfinities, noNans, approximateFunctions, noSignedZeros, unsafeMath;
};

namespace {

/// A constant-size array with more elements than this goes on the heap.
constexpr size_t largestStackArray = 8192;

MLIRToLLVMPassPipelineConfig configure(const CcoptLowering &lowering) {
  using Level = llvm::OptimizationLevel;
  using namespace llvm::codegenoptions;
  const Level levels[] = {Level::O0, Level::O1, Level::O2, Level::O3};
  const llvm::FramePointerKind frames[] = {
      llvm::FramePointerKind::None, llvm::FramePointerKind::NonLeaf, llvm::FramePointerKind::All};
  using Options = Fortran::frontend::CodeGenOptions;
  const Options::ComplexRangeKind ranges[] = {Options::CX_Full, Options::CX_Improved,
                                              Options::CX_Basic};
  MLIRToLLVMPassPipelineConfig config(levels[lowering.level]);
  config.AliasAnalysis = lowering.level > 0;
  config.FramePointerKind = frames[lowering.framePointer];
  config.ComplexRange = ranges[lowering.complexRange];
  config.DwarfVersion = lowering.dwarfVersion;
  config.DebugInfo = lowering.debugVariables ? FullDebugInfo
                     : lowering.debugLines   ? DebugLineTablesOnly
                                             : NoDebugInfo;
  config.StackArrays = lowering.stackArrays;
  config.LoopVersioning = lowering.loopVersioning;
  config.Underscoring = lowering.underscoring;
  config.NoInfsFPMath = lowering.noInfinities;
  config.NoNaNsFPMath = lowering.noNans;
  config.ApproxFuncFPMath = lowering.approximateFunctions;
  config.NoSignedZerosFPMath = lowering.noSignedZeros;
  config.UnsafeFPMath = lowering.unsafeMath;
  fir::registerDefaultInlinerPass(config);
  if (!lowering.stackArrays)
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

extern "C" bool ccoptLowerOrderedAssignments(MlirOperation op) {
  Operation *module = unwrap(op);
  PassManager passes(module->getName());
  passes.addPass(hlfir::createLowerHLFIROrderedAssignments());
  passes.enableVerifier(false);
  return succeeded(passes.run(module));
}

extern "C" bool ccoptLowerToLlvmDialect(MlirOperation op, const CcoptLowering *lowering,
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
