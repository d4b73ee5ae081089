// Registration, attributes and verifiers of the phase dialect.

#include "Phase/Phase.h"

#include "Comm/Rows.h"
#include "Hpf/Syntax.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ccopt;
using namespace ccopt::phase;

#include "PhaseDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "PhaseAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "PhaseOps.cpp.inc"

void PhaseDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "PhaseAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "PhaseOps.cpp.inc"
      >();
  addInterfaces<RowAliases<SlotsAttr, TimetableAttr, CrosspointsAttr, ForwardingAttr>>();
}

LogicalResult PhaseDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned, NamedAttribute attribute) {
  return op->emitError() << "an argument takes no marks, but has " << attribute.getName().strref();
}

LogicalResult PhaseDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  return hpf::verifyMark(op, attribute);
}

namespace {

/// In a SlotsAttr, a circuit is its slot, the length of its path, and the path.
struct SlotCircuit {
  int64_t slot;
  ArrayRef<int64_t> path;
};

SmallVector<SlotCircuit> slotCircuits(ArrayRef<int64_t> numbers) {
  SmallVector<SlotCircuit> circuits;
  for (; !numbers.empty(); numbers = numbers.drop_front(2 + numbers[1]))
    circuits.push_back({numbers[0], numbers.slice(2, numbers[1])});
  return circuits;
}

const StringRef timetableFormat[] = {"->", ":", "plane", "from", "to"};
constexpr size_t timetableColumns = 6, bytesColumn = 2, startColumn = 4, endColumn = 5;
const StringRef crosspointFormat[] = {"->", "plane"};
const StringRef forwardingFormat[] = {"->", "for", ":", "stage"};

} // namespace

Attribute SlotsAttr::parse(AsmParser &parser, Type) {
  SMLoc at = parser.getCurrentLocation();
  SmallVector<int64_t> numbers;
  auto node = [&] { return parser.parseInteger(numbers.emplace_back()); };
  auto circuit = [&]() -> ParseResult {
    size_t start = numbers.size();
    numbers.append(2, 0);
    if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, node) || parser.parseKeyword("in"))
      return failure();
    numbers[start + 1] = numbers.size() - start - 2;
    return parser.parseInteger(numbers[start]);
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, circuit))
    return {};
  return parser.getChecked<SlotsAttr>(at, parser.getContext(), ArrayRef(numbers));
}

void SlotsAttr::print(AsmPrinter &printer) const {
  raw_ostream &out = printer.getStream();
  out << '<';
  llvm::interleaveComma(slotCircuits(getNumbers()), out, [&](const SlotCircuit &circuit) {
    out << '[';
    llvm::interleaveComma(circuit.path, out);
    out << "] in " << circuit.slot;
  });
  out << '>';
}

LogicalResult SlotsAttr::verify(EmitError emitError, ArrayRef<int64_t> numbers) {
  for (const SlotCircuit &circuit : slotCircuits(numbers))
    if (circuit.path.size() < 2)
      return emitError() << "a path needs at least two nodes, but one has " << circuit.path.size();
  return verifyNotNegative(emitError, numbers);
}

Attribute TimetableAttr::parse(AsmParser &parser, Type) {
  return parseTable<TimetableAttr>(parser, timetableFormat);
}

void TimetableAttr::print(AsmPrinter &printer) const { printRows(printer, timetableFormat, getNumbers()); }

LogicalResult TimetableAttr::verify(EmitError emitError, ArrayRef<int64_t> numbers) {
  for (auto row = numbers; !row.empty(); row = row.drop_front(timetableColumns))
    if (row[endColumn] < row[startColumn])
      return emitError() << "a circuit ends at " << row[endColumn] << ", before its start at "
                         << row[startColumn];
  return verifyNotNegative(emitError, numbers);
}

Attribute CrosspointsAttr::parse(AsmParser &parser, Type) {
  return parseTable<CrosspointsAttr>(parser, crosspointFormat);
}

void CrosspointsAttr::print(AsmPrinter &printer) const { printRows(printer, crosspointFormat, getNumbers()); }

LogicalResult CrosspointsAttr::verify(EmitError emitError, ArrayRef<int64_t> numbers) {
  return verifyNotNegative(emitError, numbers);
}

Attribute ForwardingAttr::parse(AsmParser &parser, Type) {
  return parseTable<ForwardingAttr>(parser, forwardingFormat);
}

void ForwardingAttr::print(AsmPrinter &printer) const { printRows(printer, forwardingFormat, getNumbers()); }

LogicalResult ForwardingAttr::verify(EmitError emitError, ArrayRef<int64_t> numbers) {
  return verifyNotNegative(emitError, numbers);
}

LogicalResult PhaseOp::verify() {
  if (getLowerBound() > getDegree())
    return emitOpError("has the lower bound ") << getLowerBound() << ", above its degree " << getDegree();
  auto slots = dyn_cast<SlotsAttr>(getSchedule());
  if (!slots && !(getTime() && getTimeBound()))
    return emitOpError("needs `time` and `time_bound` with a timetable");

  using Pair = std::pair<int64_t, int64_t>;
  auto pairsOf = [](ArrayRef<int64_t> rows, size_t columns) {
    std::vector<Pair> pairs;
    for (size_t at = 0; at < rows.size(); at += columns)
      pairs.emplace_back(rows[at], rows[at + 1]);
    return pairs;
  };
  std::vector<Pair> connections = pairsOf(getPattern().getNumbers(), 3), served;
  if (!slots) {
    ArrayRef<int64_t> rows = cast<TimetableAttr>(getSchedule()).getNumbers();
    if (getStages() && getStages()->size() != rows.size() / timetableColumns)
      return emitOpError("has ") << getStages()->size() << " stages for " << rows.size() / timetableColumns
                                 << " circuits";
    // A message may cross a fast domain to the rank that sends it on, and a duplex circuit has an idle side.
    auto receivers = llvm::make_second_range(connections);
    llvm::DenseSet<int64_t> receives(receivers.begin(), receivers.end());
    for (; !rows.empty() && !getForwarding(); rows = rows.drop_front(timetableColumns))
      if (rows[bytesColumn] > 0 && !receives.contains(rows[1]))
        served.emplace_back(rows[0], rows[1]);
  } else
    for (const SlotCircuit &circuit : slotCircuits(slots.getNumbers())) {
      if (uint64_t(circuit.slot) >= getDegree())
        return emitOpError("uses slot ") << circuit.slot << ", but has degree " << getDegree();
      served.emplace_back(circuit.path.front(), circuit.path.back());
    }
  llvm::sort(connections);
  llvm::sort(served);
  for (Pair pair : served)
    if (!llvm::binary_search(connections, pair))
      return emitOpError("has a circuit for ") << pair.first << " -> " << pair.second
                                               << ", which is not in its pattern";
  for (Pair pair : connections)
    if (slots && !llvm::binary_search(served, pair))
      return emitOpError("has no circuit for ") << pair.first << " -> " << pair.second;
  return success();
}

LogicalResult SetupOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto phase = symbols.lookupNearestSymbolFrom<PhaseOp>(*this, getPhaseAttr());
  if (!phase)
    return emitOpError("names ") << getPhaseAttr() << ", which is not a phase";
  if (phase.getPatternClass() == "static" && !getScds().empty())
    return emitOpError("adds SCDs to the static phase ") << getPhaseAttr();
  return success();
}
