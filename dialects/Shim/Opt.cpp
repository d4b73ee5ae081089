// Hosts the Rust passes in mlir-opt's driver, and registers every dialect.

#include "Shim/Shim.h"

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

#include <list>

using namespace mlir;
using shim::Runner;

namespace {

Runner runner;

void registerDialects(DialectRegistry &registry) {
  ccopt::registerFlangDialects(registry);
  registry.insert<ccopt::hpf::HpfDialect, ccopt::comm::CommDialect, ccopt::phase::PhaseDialect>();
}

class RustPass : public OperationPass<ModuleOp> {
public:
  explicit RustPass(const shim::Pass &pass) : OperationPass(TypeID::getFromOpaquePointer(&pass)), pass(pass) {
    for (size_t at = 0; at < pass.length; at += 2)
      options.emplace_back(*this, unwrap(pass.options[at]), llvm::cl::desc(unwrap(pass.options[at + 1])));
  }

  StringRef getName() const override { return unwrap(pass.name); }
  StringRef getArgument() const override { return unwrap(pass.name); }
  StringRef getDescription() const override { return unwrap(pass.summary); }
  void getDependentDialects(DialectRegistry &registry) const override { registerDialects(registry); }
  std::unique_ptr<Pass> clonePass() const override { return std::make_unique<RustPass>(pass); }

  void runOnOperation() override {
    SmallVector<MlirStringRef> words;
    for (auto &option : options)
      if (!option.getValue().empty())
        words.append({wrap(option.getArgStr()), wrap(StringRef(option.getValue()))});
    if (!runner(pass.name, wrap(getOperation().getOperation()), words.data(), words.size()))
      signalPassFailure();
  }

private:
  const shim::Pass &pass;
  std::list<Option<std::string>> options;
};

} // namespace

void shim::ccoptLoadDialects(MlirContext context) {
  DialectRegistry registry;
  registerDialects(registry);
  unwrap(context)->appendDialectRegistry(registry);
  unwrap(context)->loadAllAvailableDialects();
}

int shim::ccoptOptMain(int argc, char **argv, const shim::Pass *passes, size_t count, Runner run,
                 MlirStringRef (*read)(MlirStringRef)) {
  runner = run;
  for (const shim::Pass &pass : ArrayRef(passes, count))
    registerPass([&pass] { return std::make_unique<RustPass>(pass); });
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
