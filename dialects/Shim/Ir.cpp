// What Rust needs of MLIR's core and of our types that the C API lacks.

#include "Shim/Shim.h"

#include "Comm/Comm.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace ccopt;

void shim::ccoptOperationRetire(MlirOperation op) {
  unwrap(op)->dropAllReferences();
  unwrap(op)->remove();
}

MlirOperation shim::ccoptParseModule(MlirContext context, MlirStringRef text, MlirStringRef name) {
  return wrap(parseSourceString<ModuleOp>(unwrap(text), unwrap(context), unwrap(name)).release().getOperation());
}

bool shim::ccoptOperationIsMemoryEffectFree(MlirOperation op) { return isMemoryEffectFree(unwrap(op)); }

bool shim::ccoptOperationIsTerminator(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsTerminator>();
}

bool shim::ccoptOperationIsTriviallyDead(MlirOperation op) { return isOpTriviallyDead(unwrap(op)); }

MlirOperation shim::ccoptOperationGetPrevious(MlirOperation op) { return wrap(unwrap(op)->getPrevNode()); }

int shim::ccoptOperandEffects(MlirOperation op, MlirValue operand) {
  auto interface = dyn_cast<MemoryEffectOpInterface>(unwrap(op));
  if (!interface)
    return 3;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  int bits = 0;
  for (auto &effect : effects)
    if (!effect.getValue() || effect.getValue() == unwrap(operand))
      bits |= isa<MemoryEffects::Read>(effect.getEffect()) |
              isa<MemoryEffects::Write>(effect.getEffect()) << 1;
  return bits;
}

bool shim::ccoptValueDominates(MlirValue value, MlirOperation op) {
  return DominanceInfo().properlyDominates(unwrap(value), unwrap(op));
}

void shim::ccoptReplaceOurTypes(MlirOperation op, MlirType with) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) -> std::optional<Type> {
    if (isa<hpf::ArrayType, hpf::MappingType, comm::ScdType>(type))
      return unwrap(with);
    return std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(unwrap(op), /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

MlirType shim::ccoptProcessorsType(MlirContext context) { return wrap(hpf::ProcessorsType::get(unwrap(context))); }
MlirType shim::ccoptMappingType(MlirContext context) { return wrap(hpf::MappingType::get(unwrap(context))); }
MlirType shim::ccoptScdType(MlirContext context) { return wrap(comm::ScdType::get(unwrap(context))); }

MlirType shim::ccoptMappedType(unsigned rank, MlirType element) {
  return wrap(hpf::ArrayType::get(unwrap(element).getContext(), rank, unwrap(element)));
}

MlirType shim::ccoptMappedTypeParts(MlirType type, unsigned *rank) {
  auto array = dyn_cast<hpf::ArrayType>(unwrap(type));
  *rank = array ? array.getRank() : 0;
  return wrap(array ? array.getElementType() : Type());
}
