// FIR's types and flang's HLFIR helpers, which have no C API.

#include "Shim/Shim.h"

#include "flang/Optimizer/Builder/FIRBuilder.h"
#include "flang/Optimizer/Builder/HLFIRTools.h"
#include "flang/Optimizer/Builder/Runtime/Stop.h"
#include "flang/Optimizer/Dialect/FIRType.h"
#include "flang/Optimizer/HLFIR/HLFIROps.h"
#include "flang/Optimizer/Support/DataLayout.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using shim::Form, shim::Place;

namespace {

fir::FirOpBuilder builderAt(Place place) {
  Block *block = unwrap(place.block);
  Operation *before = unwrap(place.before);
  OpBuilder builder(block, before ? before->getIterator() : block->end());
  return fir::FirOpBuilder(builder, block->getParentOp());
}

hlfir::Entity entityAt(Place place, fir::FirOpBuilder &builder, MlirValue value) {
  return hlfir::derefPointersAndAllocatables(unwrap(place.location), builder,
                                             hlfir::Entity(unwrap(value)));
}

} // namespace

Form shim::ccoptTypeForm(MlirType type) {
  return llvm::TypeSwitch<Type, Form>(unwrap(type))
      .Case([](fir::ReferenceType) { return Form::Reference; })
      .Case([](fir::HeapType) { return Form::Heap; })
      .Case([](fir::PointerType) { return Form::Pointer; })
      .Case([](fir::BaseBoxType) { return Form::Box; })
      .Case([](fir::SequenceType) { return Form::Sequence; })
      .Case([](hlfir::ExprType) { return Form::Expression; })
      .Case([](fir::CharacterType) { return Form::Character; })
      .Case([](fir::LogicalType) { return Form::Logical; })
      .Case([](fir::RecordType) { return Form::Record; })
      .Case([](fir::BoxCharType) { return Form::BoxChar; })
      .Default(Form::Other);
}

MlirType shim::ccoptTypePointee(MlirType type) { return wrap(fir::dyn_cast_ptrOrBoxEleTy(unwrap(type))); }
MlirType shim::ccoptTypeDirectPointee(MlirType type) { return wrap(fir::dyn_cast_ptrEleTy(unwrap(type))); }
MlirType shim::ccoptTypeElement(MlirType type) { return wrap(hlfir::getFortranElementType(unwrap(type))); }

unsigned shim::ccoptTypeShape(MlirType type, int64_t *extents) {
  auto array = dyn_cast<fir::SequenceType>(hlfir::getFortranElementOrSequenceType(unwrap(type)));
  if (!array)
    return 0;
  for (int64_t extent : array.getShape())
    *extents++ = std::max<int64_t>(extent, -1);
  return array.getDimension();
}

int64_t shim::ccoptTypeBytes(MlirType type, MlirOperation module) {
  auto top = cast<ModuleOp>(unwrap(module));
  if (fir::hasDynamicSize(unwrap(type)))
    return -1;
  auto size = fir::getTypeSizeAndAlignment(top.getLoc(), unwrap(type), DataLayout(top),
                                           fir::getKindMapping(top));
  return size ? llvm::alignTo(size->first, std::max<unsigned>(size->second, 1)) : -1;
}

bool shim::ccoptTypeHoldsAddresses(MlirType type) {
  auto record = dyn_cast<fir::RecordType>(fir::unwrapSequenceType(unwrap(type)));
  return record && llvm::any_of(record.getTypeList(), [](auto &component) {
           return isa<fir::BaseBoxType, fir::BoxProcType>(component.second) ||
                  ccoptTypeHoldsAddresses(wrap(component.second));
         });
}

unsigned shim::ccoptTypeTraits(MlirType handle) {
  Type type = unwrap(handle), held = fir::unwrapRefType(type);
  auto box = dyn_cast<fir::BaseBoxType>(held);
  return fir::isPointerType(type) | fir::isPolymorphicType(type) << 1 |
         (isa<fir::BoxProcType, FunctionType>(held) || fir::isCharacterProcedureTuple(held)) << 2 |
         fir::isa_volatile_type(type) << 3 | (box && box.isAssumedRank()) << 4;
}

MlirStringRef shim::ccoptRecordName(MlirType type) { return wrap(cast<fir::RecordType>(unwrap(type)).getName()); }

MlirType shim::ccoptRecordComponent(MlirType type, unsigned position) {
  auto record = cast<fir::RecordType>(unwrap(type));
  return wrap(position < record.getNumFields() ? record.getType(position) : Type());
}

MlirStringRef shim::ccoptRecordComponentName(MlirType type, unsigned position) {
  // The list of components is a copy, so the name must be kept elsewhere.
  auto record = cast<fir::RecordType>(unwrap(type));
  return wrap(StringAttr::get(record.getContext(), record.getTypeList()[position].first).getValue());
}

int64_t shim::ccoptCharacterLength(MlirType type) {
  return std::max<int64_t>(cast<fir::CharacterType>(unwrap(type)).getLen(), -1);
}

unsigned shim::ccoptCharacterKind(MlirType type) { return cast<fir::CharacterType>(unwrap(type)).getFKind(); }

MlirType shim::ccoptReferenceType(MlirType type) { return wrap(fir::ReferenceType::get(unwrap(type))); }
MlirType shim::ccoptHeapType(MlirType type) { return wrap(fir::HeapType::get(unwrap(type))); }
MlirType shim::ccoptBoxType(MlirType type) { return wrap(fir::BoxType::get(unwrap(type))); }
MlirType shim::ccoptDescriptionType(MlirType type) { return wrap(fir::TypeDescType::get(unwrap(type))); }
MlirType shim::ccoptShapeType(MlirContext context, unsigned rank) { return wrap(fir::ShapeType::get(unwrap(context), rank)); }
MlirType shim::ccoptBoxCharType(MlirContext context, unsigned kind) { return wrap(fir::BoxCharType::get(unwrap(context), kind)); }
MlirType shim::ccoptLogicalType(MlirContext context, unsigned kind) { return wrap(fir::LogicalType::get(unwrap(context), kind)); }

MlirType shim::ccoptCharacterType(MlirContext context, unsigned kind, int64_t length) {
  return wrap(fir::CharacterType::get(unwrap(context), kind,
                                      length < 0 ? fir::CharacterType::unknownLen() : length));
}

MlirType shim::ccoptSequenceType(MlirType element, const int64_t *extents, size_t rank) {
  SmallVector<int64_t> shape(extents, extents + rank);
  llvm::replace(shape, int64_t(-1), fir::SequenceType::getUnknownExtent());
  return wrap(fir::SequenceType::get(shape, unwrap(element)));
}

unsigned shim::ccoptVariableFlags(MlirOperation op) {
  auto flags = unwrap(op)->getAttrOfType<fir::FortranVariableFlagsAttr>("fortran_attrs");
  return flags ? static_cast<unsigned>(flags.getFlags()) : 0;
}

bool shim::ccoptVariableIsContiguous(MlirValue variable) { return hlfir::isSimplyContiguous(unwrap(variable)); }
bool shim::ccoptVariableMayBeAbsent(MlirValue variable) { return hlfir::Entity(unwrap(variable)).mayBeOptional(); }

void shim::ccoptBuildBounds(Place place, MlirValue value, MlirValue *out) {
  auto builder = builderAt(place);
  Location location = unwrap(place.location);
  hlfir::Entity entity = entityAt(place, builder, value);
  for (int dimension = 0; dimension < entity.getRank(); ++dimension) {
    *out++ = wrap(entity.isVariable()
                      ? hlfir::genLBound(location, builder, entity, dimension)
                      : builder.createIntegerConstant(location, builder.getIndexType(), 1));
    *out++ = wrap(hlfir::genExtent(location, builder, entity, dimension));
  }
}

MlirValue shim::ccoptBuildLength(Place place, MlirValue value) {
  auto builder = builderAt(place);
  return wrap(hlfir::genCharLength(unwrap(place.location), builder, entityAt(place, builder, value)));
}

MlirValue shim::ccoptBuildElementAt(Place place, MlirValue value, const MlirValue *indices, size_t rank) {
  auto builder = builderAt(place);
  SmallVector<Value> storage;
  return wrap(hlfir::getElementAt(unwrap(place.location), builder, entityAt(place, builder, value),
                                  unwrapList(rank, indices, storage)));
}

MlirValue shim::ccoptBuildShapeShift(Place place, const MlirValue *pairs, size_t length) {
  auto builder = builderAt(place);
  SmallVector<Value> storage;
  auto type = fir::ShapeShiftType::get(builder.getContext(), length / 2);
  return wrap(fir::ShapeShiftOp::create(builder, unwrap(place.location), type,
                                        unwrapList(length, pairs, storage))
                  .getResult());
}

void shim::ccoptBuildFatalError(Place place, MlirStringRef message) {
  auto builder = builderAt(place);
  fir::runtime::genReportFatalUserError(builder, unwrap(place.location), unwrap(message));
}

MlirValue shim::ccoptBuildAddress(Place place, MlirValue variable) {
  auto builder = builderAt(place);
  return wrap(hlfir::genVariableRawAddress(unwrap(place.location), builder, entityAt(place, builder, variable)));
}

MlirValue shim::ccoptBuildBox(Place place, MlirValue variable) {
  auto builder = builderAt(place);
  return wrap(hlfir::genVariableBox(unwrap(place.location), builder, entityAt(place, builder, variable)));
}

MlirValue shim::ccoptBuildDeclare(Place place, MlirValue address, MlirStringRef name,
                            const MlirValue *bounds, size_t rank, MlirValue length) {
  auto builder = builderAt(place);
  Location location = unwrap(place.location);
  SmallVector<Value> storage, lengths;
  ArrayRef<Value> all = unwrapList(2 * rank, bounds, storage);
  Value shape = rank ? builder.genShape(location, all.take_front(rank), all.drop_front(rank)) : Value();
  if (unwrap(length))
    lengths.push_back(unwrap(length));
  return wrap(hlfir::DeclareOp::create(builder, location, unwrap(address), unwrap(name), shape, lengths).getBase());
}

MlirOperation shim::ccoptBuildAssociate(Place place, MlirValue value) {
  auto builder = builderAt(place);
  hlfir::Entity entity(unwrap(value));
  return wrap(hlfir::genAssociateExpr(unwrap(place.location), builder, entity, entity.getType(), ".tmp.ccopt").getOperation());
}

MlirValue shim::ccoptBuildAsExpression(Place place, MlirValue variable) {
  auto builder = builderAt(place);
  return wrap(hlfir::AsExprOp::create(builder, unwrap(place.location), unwrap(variable)).getResult());
}
