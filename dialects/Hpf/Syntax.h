// The assembly form of bounds and subscripts, and the checks on them, which the
// hpf and comm dialects share.

#pragma once

#include "mlir/IR/OpImplementation.h"

namespace ccopt {

/// `word`
mlir::ParseResult parseKeyword(mlir::OpAsmParser &, mlir::StringAttr &word);
void printKeyword(mlir::OpAsmPrinter &, mlir::Operation *, mlir::StringAttr word);

/// `(d0 - 1, s0)`
mlir::ParseResult parseSubscripts(mlir::OpAsmParser &, mlir::AffineMapAttr &);
void printSubscripts(mlir::OpAsmPrinter &, mlir::Operation *, mlir::AffineMapAttr);

/// `(1:10, 0:s0)`, held as two results for each range.
mlir::ParseResult parseRanges(mlir::OpAsmParser &, mlir::AffineMapAttr &);
void printRanges(mlir::OpAsmPrinter &, mlir::Operation *, mlir::AffineMapAttr);

/// The formats of a distribution, numbered as in the runtime's ABI.
enum Format : int64_t { Collapsed, Block, BlockK, Cyclic };

/// `(block, cyclic(2), *)`
mlir::ParseResult parseFormats(mlir::OpAsmParser &, mlir::DenseI64ArrayAttr &formats,
                               mlir::AffineMapAttr &sizes);
void printFormats(mlir::OpAsmPrinter &, mlir::Operation *, mlir::DenseI64ArrayAttr formats,
                  mlir::AffineMapAttr sizes);

/// `(d0 * 2, *)`
mlir::ParseResult parseAlignment(mlir::OpAsmParser &, mlir::AffineMapAttr &subscripts,
                                 mlir::DenseI64ArrayAttr &replicated);
void printAlignment(mlir::OpAsmPrinter &, mlir::Operation *, mlir::AffineMapAttr subscripts,
                    mlir::DenseI64ArrayAttr replicated);

/// The variables that `expression` uses, in increasing order.
llvm::SmallVector<unsigned> variablesOf(mlir::AffineExpr expression);

/// Checks that `list` uses only so many variables and symbols.
mlir::LogicalResult verifyNames(mlir::Operation *, llvm::StringRef what, mlir::AffineMap list,
                                size_t variables, size_t symbols);
/// Checks a list of ranges, which may use symbols but no variables.
mlir::LogicalResult verifyRanges(mlir::Operation *, mlir::AffineMap ranges, size_t symbols);
/// Checks that each subscript is linear in at most one variable.
mlir::LogicalResult verifyLinear(mlir::Operation *, mlir::AffineMap subscripts);
/// Checks that there are as many subscripts as dimensions, if their number is known.
mlir::LogicalResult verifyRank(mlir::Operation *, size_t subscripts, std::optional<size_t> rank);

} // namespace ccopt
