#include "Shim/Registry.h"

#include "flang/Optimizer/Support/InitFIR.h"

void ccopt::registerFlangDialects(mlir::DialectRegistry &registry) {
  fir::support::registerDialects(registry);
  fir::support::addFIRExtensions(registry);
}

void ccopt::registerFlangPasses() { fir::support::registerMLIRPassesForFortranTools(); }
