// Registration and verifiers of the phase dialect.

#include "Phase/Phase.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace ccopt::phase;

#include "PhaseDialect.cpp.inc"
#define GET_OP_CLASSES
#include "PhaseOps.cpp.inc"

void PhaseDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "PhaseOps.cpp.inc"
      >();
}
