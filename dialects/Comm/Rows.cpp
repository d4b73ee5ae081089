// The assembly form of tables of integers, and #comm.pattern.

#include "Comm/Rows.h"

#include "Comm/Comm.h"

#include <set>

using namespace mlir;

namespace ccopt {

ParseResult parseRows(AsmParser &parser, RowFormat format, SmallVectorImpl<int64_t> &numbers) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&]() -> ParseResult {
    for (StringRef word : format)
      if (parser.parseInteger(numbers.emplace_back()) || (word == "->"  ? parser.parseArrow()
                                                          : word == ":" ? parser.parseColon()
                                                                        : parser.parseKeyword(word)))
        return failure();
    return parser.parseInteger(numbers.emplace_back());
  });
}

void printRows(AsmPrinter &printer, RowFormat format, ArrayRef<int64_t> numbers) {
  raw_ostream &out = printer.getStream();
  out << '<';
  for (auto [at, number] : llvm::enumerate(numbers)) {
    if (size_t column = at % (format.size() + 1))
      out << ' ' << format[column - 1] << ' ';
    else if (at > 0)
      out << ", ";
    out << number;
  }
  out << '>';
}

LogicalResult verifyNotNegative(EmitError emitError, ArrayRef<int64_t> numbers) {
  for (int64_t number : numbers)
    if (number < 0)
      return emitError() << "no number may be negative, but one is " << number;
  return success();
}

static const StringRef connectionFormat[] = {"->", ":"};

Attribute comm::PatternAttr::parse(AsmParser &parser, Type) {
  return parseTable<PatternAttr>(parser, connectionFormat);
}

void comm::PatternAttr::print(AsmPrinter &printer) const {
  printRows(printer, connectionFormat, getNumbers());
}

LogicalResult comm::PatternAttr::verify(EmitError emitError, ArrayRef<int64_t> numbers) {
  if (failed(verifyNotNegative(emitError, numbers)))
    return failure();
  std::set<std::pair<int64_t, int64_t>> seen;
  for (size_t at = 0; at < numbers.size(); at += 3) {
    int64_t src = numbers[at], dst = numbers[at + 1];
    if (src == dst)
      return emitError() << "rank " << src << " is connected to itself";
    if (!seen.insert({src, dst}).second)
      return emitError() << "the connection " << src << " -> " << dst << " stands twice";
  }
  return success();
}

} // namespace ccopt
