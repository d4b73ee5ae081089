#pragma once

#include "Comm/Comm.h"
#include "mlir/IR/SymbolTable.h"

#include "PhaseDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "PhaseAttrs.h.inc"
#define GET_OP_CLASSES
#include "PhaseOps.h.inc"
