// Registration and verifiers of the hpf dialect.

#include "Hpf/Hpf.h"

#include "Hpf/Syntax.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ccopt;
using namespace ccopt::hpf;

#include "HpfDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "HpfTypes.cpp.inc"
#define GET_OP_CLASSES
#include "HpfOps.cpp.inc"

void HpfDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "HpfTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "HpfOps.cpp.inc"
      >();
}

/// In src/ir/key.rs, which has the declarations.
extern "C" bool ccoptVerifyMark(MlirOperation op, MlirStringRef name, MlirAttribute value);

LogicalResult hpf::verifyMark(Operation *op, NamedAttribute mark) {
  return success(ccoptVerifyMark(wrap(op), wrap(mark.getName().getValue()), wrap(mark.getValue())));
}

LogicalResult HpfDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned, NamedAttribute attribute) {
  return op->emitError() << "an argument takes no marks, but has " << attribute.getName().strref();
}

LogicalResult HpfDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  return hpf::verifyMark(op, attribute);
}

LogicalResult ArrayType::verify(function_ref<InFlightDiagnostic()> emitError, unsigned rank, Type) {
  if (rank < 1 || rank > 15)
    return emitError() << "an array has 1 to 15 dimensions, but this has " << rank;
  return success();
}

std::optional<size_t> hpf::rankOf(Value mapping) {
  if (auto distribute = mapping.getDefiningOp<DistributeOp>())
    return distribute.getBounds().getNumResults() / 2;
  if (auto align = mapping.getDefiningOp<AlignOp>())
    return align.getBounds().getNumResults() / 2;
  if (auto inherit = mapping.getDefiningOp<InheritOp>())
    return inherit.getBounds().getNumResults() / 2;
  return std::nullopt;
}

static LogicalResult verifyPositive(Operation *op, StringRef what, AffineMap list) {
  for (AffineExpr result : list.getResults())
    if (auto constant = dyn_cast<AffineConstantExpr>(result); constant && constant.getValue() < 1)
      return op->emitOpError() << what << " must be at least 1, but is " << constant.getValue();
  return success();
}

static LogicalResult verifyArrayRank(Operation *op, ArrayType array, Value mapping) {
  if (auto rank = rankOf(mapping); rank && *rank != array.getRank())
    return op->emitOpError("the array has rank ")
           << array.getRank() << ", but its mapping has rank " << *rank;
  return success();
}

/// The checks on an op with an array, subscripts and ranges.
template <typename Section> static LogicalResult verifySection(Section op) {
  size_t symbols = op.getSymbols().size();
  return failure(
      failed(verifyRanges(op, op.getRanges(), symbols)) ||
      failed(verifyRank(op, op.getSubscripts().getNumResults(), op.getArray().getType().getRank())) ||
      failed(verifyNames(op, "subscripts", op.getSubscripts(), op.getRanges().getNumResults() / 2,
                         symbols)));
}

LogicalResult ExtentOp::verify() {
  if (getAxis() >= getAxes())
    return emitOpError("a grid of ") << getAxes() << " axes has no axis " << getAxis();
  return success();
}

LogicalResult ProcessorsOp::verify() {
  return failure(failed(verifyNames(*this, "extents", getExtents(), 0, getSymbols().size())) ||
                 failed(verifyPositive(*this, "an extent", getExtents())));
}

LogicalResult DistributeOp::verify() {
  size_t rank = getBounds().getNumResults() / 2;
  if (failed(verifyRanges(*this, getBounds(), getSymbols().size())) ||
      failed(verifyNames(*this, "block sizes", getSizes(), 0, getSymbols().size())))
    return failure();
  if (getFormats().size() != rank || getSizes().getNumResults() != rank)
    return emitOpError("needs one format for each of ")
           << rank << " dimensions, but has " << getFormats().size();
  for (int64_t format : getFormats())
    if (format < Collapsed || format > Cyclic)
      return emitOpError("has the unknown format ") << format;
  size_t distributed = rank - llvm::count(getFormats(), Collapsed);
  auto grid = getProcessors().getDefiningOp<ProcessorsOp>();
  if (grid && grid.getExtents().getNumResults() != distributed)
    return emitOpError("distributes ") << distributed << " dimensions, but the grid has "
                                       << grid.getExtents().getNumResults() << " axes";
  return verifyPositive(*this, "a block size", getSizes());
}

LogicalResult AlignOp::verify() {
  size_t symbols = getSymbols().size();
  if (failed(verifyRanges(*this, getBounds(), symbols)) ||
      failed(verifyNames(*this, "subscripts", getSubscripts(), getBounds().getNumResults() / 2, symbols)) ||
      failed(verifyRank(*this, getSubscripts().getNumResults(), rankOf(getTarget()))) ||
      failed(verifyLinear(*this, getSubscripts())))
    return failure();
  for (int64_t dimension : getReplicated())
    if (dimension < 0 || dimension >= getSubscripts().getNumResults())
      return emitOpError("replicates along dimension ")
             << dimension << ", but has " << getSubscripts().getNumResults() << " subscripts";
  llvm::SmallSet<unsigned, 8> seen;
  for (AffineExpr subscript : getSubscripts().getResults())
    for (unsigned variable : variablesOf(subscript))
      if (!seen.insert(variable).second)
        return emitOpError("d") << variable << " occurs in two subscripts";
  return success();
}

LogicalResult InheritOp::verify() { return verifyRanges(*this, getBounds(), getSymbols().size()); }

LogicalResult BesideOp::verify() { return verifyRanges(*this, getBounds(), getSymbols().size()); }
LogicalResult DirectiveProcessorsOp::verify() { return verifyRanges(*this, getBounds(), getSymbols().size()); }
LogicalResult DirectiveTemplateOp::verify() { return verifyRanges(*this, getBounds(), getSymbols().size()); }
LogicalResult DirectiveShadowOp::verify() { return verifyNames(*this, "widths", getWidths(), 0, getSymbols().size()); }

LogicalResult DirectiveDistributeOp::verify() {
  if (getFormats().size() != getSizes().getNumResults())
    return emitOpError("needs one size for each format, but has ") << getSizes().getNumResults();
  return verifyNames(*this, "sizes", getSizes(), 0, getSymbols().size());
}

LogicalResult DirectiveAlignOp::verify() {
  return failure(failed(verifyNames(*this, "subscripts", getSubscripts(), getSubscripts().getNumDims(),
                                    getSymbols().size())) ||
                 failed(verifyLinear(*this, getSubscripts())));
}

LogicalResult AllocateOp::verify() {
  if (auto halo = getHalo()) {
    if (halo->size() != 2 * getType().getRank())
      return emitOpError("needs two halo widths for each dimension, but has ") << halo->size();
    for (int64_t width : *halo)
      if (width < 0)
        return emitOpError("has the negative halo width ") << width;
  }
  return verifyArrayRank(*this, getType(), getMapping());
}

LogicalResult ViewOp::verify() { return verifyArrayRank(*this, getType(), getMapping()); }

LogicalResult BindOp::verify() { return verifyArrayRank(*this, getType(), getMapping()); }

LogicalResult ElementOp::verify() {
  return verifyRank(*this, getIndices().size(), getArray().getType().getRank());
}

LogicalResult RequireOp::verify() {
  return verifyRank(*this, getIndices().size(), getArray().getType().getRank());
}

LogicalResult StoreOp::verify() {
  return verifyRank(*this, getIndices().size(), getArray().getType().getRank());
}

LogicalResult MoveOp::verify() {
  size_t ranges = getRanges().getNumResults() / 2, rank = getFrom().getType().getRank();
  if (ranges != rank)
    return emitOpError("needs a range for each of ") << rank << " dimensions, but has " << ranges;
  return verifyRanges(*this, getRanges(), getSymbols().size());
}

LogicalResult StreamOp::verify() {
  if (getRegion().getNumArguments() != 1)
    return emitOpError("needs one body argument, but has ") << getRegion().getNumArguments();
  return verifySection(*this);
}

LogicalResult PackOp::verify() {
  return failure(failed(verifySection(*this)) || failed(verifyLinear(*this, getSubscripts())));
}

LogicalResult UnpackOp::verify() {
  return failure(failed(verifySection(*this)) || failed(verifyLinear(*this, getSubscripts())));
}

LogicalResult ParallelOp::verify() {
  if ((*this)->getParentOfType<ParallelOp>())
    return emitOpError("is inside another parallel region");
  if (auto margins = getMargins(); margins && margins->size() != getRanges().getNumResults() / 2)
    return emitOpError("needs one margin for each axis, but has ") << margins->size();
  size_t symbols = getSymbols().size();
  return failure(
      failed(verifyRanges(*this, getRanges(), symbols)) ||
      failed(verifyRank(*this, getSubscripts().getNumResults(), rankOf(getHome()))) ||
      failed(verifyNames(*this, "subscripts", getSubscripts(), getRanges().getNumResults() / 2, symbols)) ||
      failed(verifyLinear(*this, getSubscripts())));
}

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &state) {
  Type index = parser.getBuilder().getIndexType();
  int64_t axis;
  OpAsmParser::Argument variable;
  OpAsmParser::UnresolvedOperand bounds[3];
  if (parser.parseInteger(axis) || parser.parseArgument(variable) || parser.parseEqual() ||
      parser.parseOperand(bounds[0]) || parser.parseKeyword("to") || parser.parseOperand(bounds[1]) ||
      parser.parseKeyword("step") || parser.parseOperand(bounds[2]) ||
      parser.resolveOperands(ArrayRef(bounds), index, state.operands) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  state.addAttribute("axis", parser.getBuilder().getI64IntegerAttr(axis));
  variable.type = index;
  return parser.parseRegion(*state.addRegion(), variable);
}

void ForOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getAxis() << ' ' << getRegion().getArgument(0) << " = " << getLowerBound() << " to "
          << getUpperBound() << " step " << getStep();
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(), {"axis"});
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult ForOp::verify() {
  if (getRegion().getNumArguments() != 1 || !getRegion().getArgument(0).getType().isIndex())
    return emitOpError("needs one body argument of type index");
  auto parallel = (*this)->getParentOfType<ParallelOp>();
  if (!parallel || getAxis() >= parallel.getRanges().getNumResults() / 2)
    return emitOpError("must be inside an hpf.parallel that has axis ") << getAxis();
  if (APInt step; matchPattern(getStep(), m_ConstantInt(&step)) && !step.isStrictlyPositive())
    return emitOpError("needs a positive step, but has ") << step.getSExtValue();
  return success();
}

LogicalResult AccessOp::verify() {
  size_t axes = getParentOp().getRanges().getNumResults() / 2;
  if (getRanges().getNumResults() / 2 < axes)
    return emitOpError("needs a range for each of ")
           << axes << " axes, but has " << getRanges().getNumResults() / 2;
  if (getCarried() && getMode() != "read")
    return emitOpError("is carried, but is no read");
  if (getOp() && (!getIrregular() || getMode() != "update"))
    return emitOpError("has an operator, but is no irregular update");
  return verifySection(*this);
}
