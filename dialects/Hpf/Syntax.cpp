#include "Hpf/Syntax.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace {

/// Reads expressions over `d0`, `d1`, … and `s0`, `s1`, … into one map.
class ListParser {
public:
  explicit ListParser(OpAsmParser &parser) : parser(parser) {
    MLIRContext *context = parser.getContext();
    for (unsigned i = 0; i < maxNames; ++i) {
      names.emplace_back(StringAttr::get(context, "d" + Twine(i)), getAffineDimExpr(i, context));
      names.emplace_back(StringAttr::get(context, "s" + Twine(i)), getAffineSymbolExpr(i, context));
    }
  }

  ParseResult expression() { return parser.parseAffineExpr(names, results.emplace_back()); }
  void constant(int64_t value) { results.push_back(parser.getBuilder().getAffineConstantExpr(value)); }
  size_t size() const { return results.size(); }

  ParseResult list(AffineMapAttr &map, function_ref<ParseResult()> item) {
    if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, item))
      return failure();
    map = AffineMapAttr::get(
        AffineMap::inferFromExprList(ArrayRef<AffineExpr>(results), parser.getContext())[0]);
    return success();
  }

private:
  static constexpr unsigned maxNames = 128;
  OpAsmParser &parser;
  SmallVector<std::pair<StringRef, AffineExpr>> names;
  SmallVector<AffineExpr> results;
};

void printList(OpAsmPrinter &printer, size_t size, function_ref<void(size_t)> item) {
  printer << '(';
  llvm::interleaveComma(llvm::seq(size), printer, item);
  printer << ')';
}

bool isLinear(AffineExpr expression) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary || expression.isSymbolicOrConstant())
    return true;
  bool allowed = binary.getKind() == AffineExprKind::Add || binary.getKind() == AffineExprKind::Mul;
  return allowed && isLinear(binary.getLHS()) && isLinear(binary.getRHS());
}

} // namespace

namespace ccopt {

ParseResult parseKeyword(OpAsmParser &parser, StringAttr &word) {
  StringRef text;
  if (parser.parseKeyword(&text))
    return failure();
  word = parser.getBuilder().getStringAttr(text);
  return success();
}

void printKeyword(OpAsmPrinter &printer, Operation *, StringAttr word) { printer << word.getValue(); }

ParseResult parseSubscripts(OpAsmParser &parser, AffineMapAttr &subscripts) {
  ListParser reader(parser);
  return reader.list(subscripts, [&] { return reader.expression(); });
}

void printSubscripts(OpAsmPrinter &printer, Operation *, AffineMapAttr subscripts) {
  auto results = subscripts.getValue().getResults();
  printList(printer, results.size(), [&](size_t i) { printer << results[i]; });
}

ParseResult parseRanges(OpAsmParser &parser, AffineMapAttr &ranges) {
  ListParser reader(parser);
  return reader.list(ranges, [&]() -> ParseResult {
    return failure(reader.expression() || parser.parseColon() || reader.expression());
  });
}

void printRanges(OpAsmPrinter &printer, Operation *, AffineMapAttr ranges) {
  auto results = ranges.getValue().getResults();
  printList(printer, results.size() / 2,
            [&](size_t i) { printer << results[2 * i] << ':' << results[2 * i + 1]; });
}

ParseResult parseFormats(OpAsmParser &parser, DenseI64ArrayAttr &formats, AffineMapAttr &sizes) {
  ListParser reader(parser);
  SmallVector<int64_t> kinds;
  auto item = [&]() -> ParseResult {
    StringRef word;
    if (succeeded(parser.parseOptionalStar()))
      kinds.push_back(Collapsed);
    else if (succeeded(parser.parseOptionalKeyword(&word, {"block", "cyclic"})))
      kinds.push_back(word == "block" ? Block : Cyclic);
    else
      return parser.emitError(parser.getCurrentLocation(), "expected '*', 'block' or 'cyclic'");
    if (kinds.back() == Collapsed || failed(parser.parseOptionalLParen())) {
      reader.constant(1);
      return success();
    }
    if (kinds.back() == Block)
      kinds.back() = BlockK;
    return failure(reader.expression() || parser.parseRParen());
  };
  if (reader.list(sizes, item))
    return failure();
  formats = parser.getBuilder().getDenseI64ArrayAttr(kinds);
  return success();
}

void printFormats(OpAsmPrinter &printer, Operation *, DenseI64ArrayAttr formats, AffineMapAttr sizes) {
  printList(printer, formats.size(), [&](size_t i) {
    AffineExpr size = sizes.getValue().getResult(i);
    printer << (formats[i] == Collapsed ? "*" : formats[i] == Cyclic ? "cyclic" : "block");
    if (formats[i] == BlockK || (formats[i] == Cyclic && size != 1))
      printer << '(' << size << ')';
  });
}

ParseResult parseAlignment(OpAsmParser &parser, AffineMapAttr &subscripts,
                           DenseI64ArrayAttr &replicated) {
  ListParser reader(parser);
  SmallVector<int64_t> stars;
  auto item = [&]() -> ParseResult {
    if (failed(parser.parseOptionalStar()))
      return reader.expression();
    stars.push_back(reader.size());
    reader.constant(0);
    return success();
  };
  if (reader.list(subscripts, item))
    return failure();
  replicated = parser.getBuilder().getDenseI64ArrayAttr(stars);
  return success();
}

void printAlignment(OpAsmPrinter &printer, Operation *, AffineMapAttr subscripts,
                    DenseI64ArrayAttr replicated) {
  auto results = subscripts.getValue().getResults();
  printList(printer, results.size(), [&](size_t i) {
    if (llvm::is_contained(replicated.asArrayRef(), int64_t(i)))
      printer << '*';
    else
      printer << results[i];
  });
}

SmallVector<unsigned> variablesOf(AffineExpr expression) {
  SmallVector<unsigned> variables;
  expression.walk([&](AffineExpr part) {
    if (auto variable = dyn_cast<AffineDimExpr>(part))
      variables.push_back(variable.getPosition());
  });
  llvm::sort(variables);
  variables.erase(llvm::unique(variables), variables.end());
  return variables;
}

LogicalResult verifyNames(Operation *op, StringRef what, AffineMap list, size_t variables,
                          size_t symbols) {
  if (list.getNumDims() > variables)
    return op->emitOpError() << what << " use d" << list.getNumDims() - 1 << ", but there are "
                             << variables << " variables";
  if (list.getNumSymbols() > symbols)
    return op->emitOpError() << what << " use s" << list.getNumSymbols() - 1 << ", but there are "
                             << symbols << " symbols";
  return success();
}

LogicalResult verifyRanges(Operation *op, AffineMap ranges, size_t symbols) {
  if (ranges.getNumResults() % 2)
    return op->emitOpError("ranges need two bounds each, but there are ") << ranges.getNumResults();
  return verifyNames(op, "ranges", ranges, 0, symbols);
}

LogicalResult verifyLinear(Operation *op, AffineMap subscripts) {
  for (auto [i, subscript] : llvm::enumerate(subscripts.getResults()))
    if (variablesOf(subscript).size() > 1 || !isLinear(subscript))
      return op->emitOpError("subscript ") << i << " must be linear in at most one variable";
  return success();
}

LogicalResult verifyRank(Operation *op, size_t subscripts, std::optional<size_t> rank) {
  if (rank && subscripts != *rank)
    return op->emitOpError("needs one subscript for each of ")
           << *rank << " dimensions, but has " << subscripts;
  return success();
}

} // namespace ccopt
