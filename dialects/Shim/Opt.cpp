// Hosts the Rust passes in mlir-opt's driver, and registers every dialect.

#include "Phase/Phase.h"
#include "Shim/Registry.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

namespace ccopt {
#define GEN_PASS_DECL
#include "Passes.h.inc"
#define GEN_PASS_DEF_CHECKINDEPENDENT
#define GEN_PASS_DEF_CHOOSEMAPPINGS
#define GEN_PASS_DEF_IMPORTHPF
#define GEN_PASS_DEF_INTERCHANGE
#define GEN_PASS_DEF_OFFSETARRAYS
#define GEN_PASS_DEF_RELOCATE
#define GEN_PASS_DEF_FUSE
#define GEN_PASS_DEF_CONTRACT
#define GEN_PASS_DEF_SWAPCOPIES
#define GEN_PASS_DEF_PARALLELIZE
#define GEN_PASS_DEF_DERIVESCD
#define GEN_PASS_DEF_RECOGNISE
#define GEN_PASS_DEF_HOIST
#define GEN_PASS_DEF_DROPREDUNDANT
#define GEN_PASS_DEF_COMBINE
#define GEN_PASS_DEF_CORNERS
#define GEN_PASS_DEF_PIPELINE
#define GEN_PASS_DEF_STRIPS
#define GEN_PASS_DEF_INTERLEAVE
#define GEN_PASS_DEF_OVERLAP
#define GEN_PASS_DEF_SPLITLOOPS
#define GEN_PASS_DEF_ROOTIO
#define GEN_PASS_DEF_LOWERSCD
#define GEN_PASS_DEF_PLACERANKS
#define GEN_PASS_DEF_SCHEDULETDM
#define GEN_PASS_DEF_SCHEDULEOCS
#define GEN_PASS_DEF_MERGEPHASES
#define GEN_PASS_DEF_FILTERPHASE
#define GEN_PASS_DEF_UNWRAPPHASE
#define GEN_PASS_DEF_COLLECTIVESTOP2P
#define GEN_PASS_DEF_EMITSPMD
#include "Passes.h.inc"
} // namespace ccopt

namespace {

/// Runs the Rust pass of that name. `options` alternates names and values.
using Runner = bool (*)(MlirStringRef name, MlirOperation module, const MlirStringRef *options,
                        size_t length);
Runner runner;

void registerDialects(DialectRegistry &registry) {
  ccopt::registerFlangDialects(registry);
  registry.insert<ccopt::hpf::HpfDialect, ccopt::comm::CommDialect, ccopt::phase::PhaseDialect>();
}

void runInRust(Pass &pass, ModuleOp module, ArrayRef<const Pass::Option<std::string> *> options,
               function_ref<void()> fail) {
  SmallVector<MlirStringRef> words;
  for (auto *option : options)
    if (!option->getValue().empty())
      words.append({wrap(option->getArgStr()), wrap(StringRef(option->getValue()))});
  if (!runner(wrap(pass.getArgument()), wrap(module.getOperation()), words.data(), words.size()))
    fail();
}

} // namespace

// Declares the pass `Name` of Passes.td, with pointers to its options.
#define RUST_PASS(Name, ...)                                                                       \
  struct Name : ccopt::impl::Name##Base<Name> {                                                    \
    void getDependentDialects(DialectRegistry &registry) const override {                          \
      registerDialects(registry);                                                                  \
    }                                                                                              \
    void runOnOperation() override {                                                               \
      runInRust(*this, getOperation(), {__VA_ARGS__}, [&] { signalPassFailure(); });               \
    }                                                                                              \
    Name() = default;                                                                              \
    using Name##Base::Name##Base;                                                                  \
  };                                                                                               \
  static PassRegistration<Name> registration##Name;

namespace ccopt {
RUST_PASS(CheckIndependent)
RUST_PASS(ChooseMappings, &ranks)
RUST_PASS(ImportHpf, &ranks)
RUST_PASS(Interchange)
RUST_PASS(OffsetArrays)
RUST_PASS(Relocate)
RUST_PASS(Fuse)
RUST_PASS(Contract)
RUST_PASS(SwapCopies)
RUST_PASS(Parallelize)
RUST_PASS(DeriveScd, &comm, &block)
RUST_PASS(Recognise)
RUST_PASS(Hoist)
RUST_PASS(DropRedundant)
RUST_PASS(Combine)
RUST_PASS(Corners)
RUST_PASS(Pipeline)
RUST_PASS(Strips)
RUST_PASS(Interleave)
RUST_PASS(Overlap)
RUST_PASS(SplitLoops)
RUST_PASS(RootIo)
RUST_PASS(LowerScd, &network)
RUST_PASS(PlaceRanks, &network)
RUST_PASS(ScheduleTdm, &network, &phases)
RUST_PASS(ScheduleOcs, &network, &phases)
RUST_PASS(MergePhases, &phases)
RUST_PASS(FilterPhase, &phase, &bytes)
RUST_PASS(UnwrapPhase, &phase)
RUST_PASS(CollectivesToP2p, &phase, &algorithm)
RUST_PASS(EmitSpmd)
} // namespace ccopt

extern "C" {

void ccoptLoadDialects(MlirContext context) {
  DialectRegistry registry;
  registerDialects(registry);
  unwrap(context)->appendDialectRegistry(registry);
  unwrap(context)->loadAllAvailableDialects();
}

/// `read` gives the text to parse for that of the input.
int ccoptOptMain(int argc, char **argv, Runner run, MlirStringRef (*read)(MlirStringRef)) {
  runner = run;
  ccopt::registerFlangPasses();
  DialectRegistry registry;
  registerDialects(registry);
  llvm::InitLLVM llvm(argc, argv);
  auto [source, destination] = registerAndParseCLIOptions(argc, argv, "ccopt's pass driver\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""), registry, config));
  std::string error;
  auto input = openInputFile(source, &error);
  auto output = input ? openOutputFile(destination, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << "\n";
    return EXIT_FAILURE;
  }
  auto text = llvm::MemoryBuffer::getMemBufferCopy(unwrap(read(wrap(input->getBuffer()))), input->getBufferIdentifier());
  if (failed(MlirOptMain(output->os(), std::move(text), registry, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
}
