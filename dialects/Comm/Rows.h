// Attributes that are tables of integers, held as one array, row after row.

#pragma once

#include "mlir/IR/OpImplementation.h"

namespace ccopt {

/// The words that stand between the numbers of a row.
using RowFormat = llvm::ArrayRef<llvm::StringRef>;

/// `<0 -> 1 : 64, 1 -> 0 : 64>`, for the format `{"->", ":"}`.
mlir::ParseResult parseRows(mlir::AsmParser &, RowFormat, llvm::SmallVectorImpl<int64_t> &numbers);
void printRows(mlir::AsmPrinter &, RowFormat, llvm::ArrayRef<int64_t> numbers);

using EmitError = llvm::function_ref<mlir::InFlightDiagnostic()>;

template <typename Table> mlir::Attribute parseTable(mlir::AsmParser &parser, RowFormat format) {
  llvm::SMLoc at = parser.getCurrentLocation();
  llvm::SmallVector<int64_t> numbers;
  if (parseRows(parser, format, numbers))
    return {};
  return parser.getChecked<Table>(at, parser.getContext(), llvm::ArrayRef(numbers));
}

/// Checks that no number is negative.
mlir::LogicalResult verifyNotNegative(EmitError, llvm::ArrayRef<int64_t> numbers);

/// Prints a long table once, at the top of the file, under its mnemonic.
template <typename... Tables> struct RowAliases : mlir::OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(mlir::Attribute attribute, llvm::raw_ostream &name) const override {
    bool named = (nameIfLong<Tables>(attribute, name) || ...);
    return named ? AliasResult::FinalAlias : AliasResult::NoAlias;
  }

private:
  static constexpr size_t mostInlineNumbers = 64;

  template <typename Table> static bool nameIfLong(mlir::Attribute attribute, llvm::raw_ostream &name) {
    auto table = mlir::dyn_cast<Table>(attribute);
    if (!table || table.getNumbers().size() <= mostInlineNumbers)
      return false;
    name << Table::getMnemonic();
    return true;
  }
};

} // namespace ccopt
