// Registration and verifiers of the comm dialect.

#include "Comm/Comm.h"

#include "Comm/Rows.h"
#include "Hpf/Syntax.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ccopt;
using namespace ccopt::comm;

#include "CommDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "CommAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "CommTypes.cpp.inc"
#define GET_OP_CLASSES
#include "CommOps.cpp.inc"

LogicalResult CommDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned, NamedAttribute attribute) {
  return op->emitError() << "an argument takes no marks, but has " << attribute.getName().strref();
}

LogicalResult CommDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  return hpf::verifyMark(op, attribute);
}

void CommDialect::initialize() {
  addAttributes<PatternAttr>();
  addInterfaces<RowAliases<PatternAttr>>();
  addTypes<
#define GET_TYPEDEF_LIST
#include "CommTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "CommOps.cpp.inc"
      >();
}

/// Checks where `scd` lands, if its definition is in sight.
static LogicalResult verifyLanding(Operation *op, Value scd, ArrayRef<StringRef> allowed) {
  auto definition = scd.getDefiningOp<ScdOp>();
  if (definition && !llvm::is_contained(allowed, definition.getLanding()))
    return op->emitOpError("cannot take an SCD that lands in a ") << definition.getLanding();
  return success();
}

LogicalResult ScdOp::verify() {
  size_t variables = getRanges().getNumResults() / 2, symbols = getSymbols().size();
  if (failed(verifyRanges(*this, getRanges(), symbols)) ||
      failed(verifyRank(*this, getSubscripts().getNumResults(), hpf::rankOf(getArray()))) ||
      failed(verifyRank(*this, getHomeSubscripts().getNumResults(), hpf::rankOf(getHome()))) ||
      failed(verifyNames(*this, "subscripts", getSubscripts(), variables, symbols)) ||
      failed(verifyNames(*this, "home subscripts", getHomeSubscripts(), variables, symbols)) ||
      failed(verifyLinear(*this, getHomeSubscripts())))
    return failure();
  if ((getLanding() == "halo" || getLanding() == "held") && getDirection() != "fetch")
    return emitOpError("cannot store from a halo");
  if (getBytesAttr().getInt() < 0)
    return emitOpError("has the negative element size ") << getBytesAttr().getInt();
  if (auto beside = getBeside();
      beside && (getLanding() != "halo" || beside->size() != getSubscripts().getNumResults()))
    return emitOpError("needs a halo, and one distance for each dimension, to fetch what is beside");
  if (auto tracked = getTracked()) {
    if (tracked->size() != getSubscripts().getNumResults())
      return emitOpError("needs one tracked entry for each dimension, but has ") << tracked->size();
    for (auto [variable, subscript] : llvm::zip(*tracked, getSubscripts().getResults()))
      if (variable != -1 && variablesOf(subscript) != SmallVector<unsigned>{unsigned(variable)})
        return emitOpError("tracks d") << variable << ", which is not its subscript's only variable";
  }
  return success();
}

LogicalResult BufferOp::verify() { return verifyLanding(*this, getScd(), {"buffer"}); }

/// The checks on an op with SCDs and their arrays.
template <typename Site> static LogicalResult verifyTransfers(Site op, ArrayRef<StringRef> landings) {
  if (op.getScds().empty())
    return op.emitOpError("needs at least one SCD");
  if (!op.getData().empty() && op.getData().size() != 2 * op.getScds().size())
    return op.emitOpError("needs two arrays for each of ")
           << op.getScds().size() << " SCDs, but has " << op.getData().size();
  return success(llvm::all_of(
      op.getScds(), [&](Value scd) { return succeeded(verifyLanding(op, scd, landings)); }));
}

LogicalResult ExchangeOp::verify() {
  if (getBroadcast() && getEarly())
    return emitOpError("is a broadcast, so it cannot be early");
  return verifyTransfers(*this, {"halo", "buffer", "held"});
}

LogicalResult PipelineOp::verify() { return verifyTransfers(*this, {"halo"}); }

LogicalResult StreamOp::verify() {
  if (getRegion().getNumArguments() != 1)
    return emitOpError("needs one body argument, but has ") << getRegion().getNumArguments();
  return verifyLanding(*this, getScd(), {"stream"});
}

LogicalResult ElementOp::verify() {
  return verifyRank(*this, getIndices().size(), getArray().getType().getRank());
}

LogicalResult InspectOp::verify() {
  if (getType().getRank() != 1 || getType().getElementType() != getArray().getType().getElementType())
    return emitOpError("needs a buffer with one dimension and the elements of the array, but has ")
           << getType();
  return success();
}

static LogicalResult verifyReference(Operation *op, InspectOp inspect, uint64_t reference) {
  if (!inspect || reference >= inspect.getReferences())
    return op->emitOpError("needs a comm.inspect that has reference ") << reference;
  return success();
}

LogicalResult NoteOp::verify() {
  return failure(
      failed(verifyReference(*this, (*this)->getParentOfType<InspectOp>(), getReference())) ||
      failed(verifyRank(*this, getIndices().size(), getArray().getType().getRank())));
}

LogicalResult TableOp::verify() {
  return verifyReference(*this, getBuffer().getDefiningOp<InspectOp>(), getReference());
}

LogicalResult GatherOp::verify() {
  auto inspect = getBuffer().getDefiningOp<InspectOp>();
  if (!inspect || !inspect.getFetches())
    return emitOpError("needs the buffer of a comm.inspect that fetches");
  return success();
}

LogicalResult ScatterOp::verify() {
  auto inspect = getBuffer().getDefiningOp<InspectOp>();
  if (!inspect || !inspect.getStores())
    return emitOpError("needs the buffer of a comm.inspect that stores");
  return success();
}
