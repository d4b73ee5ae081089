#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "HpfDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "HpfTypes.h.inc"
#define GET_OP_CLASSES
#include "HpfOps.h.inc"

namespace ccopt::hpf {

/// The number of dimensions of a mapping, if its definition is in sight.
std::optional<size_t> rankOf(mlir::Value mapping);

/// Checks a mark of any of our dialects against its declaration.
mlir::LogicalResult verifyMark(mlir::Operation *op, mlir::NamedAttribute mark);

} // namespace ccopt::hpf
