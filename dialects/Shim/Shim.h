// What Rust needs beyond MLIR's C API. The build makes the Rust declarations from this file.

#pragma once

#include "mlir-c/IR.h"

namespace shim {

/// Where to build: before `before` or, if that is null, at the end of `block`.
struct Place {
  MlirBlock block;
  MlirOperation before;
  MlirLocation location;
};

/// A pass of Passes.td. `options` alternates names and help.
struct Pass {
  MlirStringRef name, summary;
  const MlirStringRef *options;
  size_t length;
};

/// Runs the Rust pass of that name. `options` alternates names and values.
using Runner = bool (*)(MlirStringRef name, MlirOperation module, const MlirStringRef *options,
                        size_t length);

/// An attribute that is a table of integers, with the numbers of one row.
enum class Table {
  /// `#comm.pattern`: source, destination, bytes.
  Pattern,
  /// `#phase.slots`: slot, the length of the path, its nodes.
  Slots,
  /// `#phase.timetable`: source, destination, bytes, plane, start, end.
  Timetable,
  /// `#phase.forwarding`: node, next node, destination, bytes, stage.
  Forwarding,
  /// `#phase.crosspoints`: source, destination, plane.
  Crosspoints,
};

/// The outermost constructor of a FIR type.
enum class Form { Other, Reference, Heap, Pointer, Box, Sequence, Expression, Character, Logical, Record, BoxChar };

/// What the type of a variable, or of its descriptor's address, may say of it.
enum class Trait { Pointer, Polymorphic, Procedure, Volatile };

enum class Level { O0, O1, O2, O3 };
enum class FramePointer { None, NonLeaf, All };

/// How carefully complex numbers are divided.
enum class ComplexRange { Full, Improved, Basic };

/// The settings that flang's driver gives its pipeline.
struct Lowering {
  Level level;
  FramePointer frame_pointer;
  ComplexRange complex_range;
  unsigned dwarf_version;
  bool debug_lines, debug_variables, stack_arrays, loop_versioning, underscoring;
  bool no_infinities, no_nans, approximate_functions, no_signed_zeros, unsafe_math;
};

extern "C" {

// Opt.cpp

void ccoptLoadDialects(MlirContext context);
/// `read` gives the text to parse for that of the input.
int ccoptOptMain(int argc, char **argv, const Pass *passes, size_t count, Runner run,
                 MlirStringRef (*read)(MlirStringRef));

// Outline.cpp

/// Makes a function of each loop nest of an `llvm::Function` that has at most so many instructions,
/// and of each other innermost loop. Returns their number.
size_t ccoptOutlineLoops(void *function, size_t most);

// Ir.cpp

/// Unlinks an op and drops its operands, but keeps its memory.
void ccoptOperationRetire(MlirOperation op);
/// Parses and verifies IR. `name` stands for it in messages.
MlirOperation ccoptParseModule(MlirContext context, MlirStringRef text, MlirStringRef name);
bool ccoptOperationIsMemoryEffectFree(MlirOperation op);
bool ccoptOperationIsTerminator(MlirOperation op);
bool ccoptOperationIsTriviallyDead(MlirOperation op);
MlirOperation ccoptOperationGetPrevious(MlirOperation op);
/// Bit 0: the op may read through that operand. Bit 1: it may write.
int ccoptOperandEffects(MlirOperation op, MlirValue operand);
bool ccoptValueDominates(MlirValue value, MlirOperation op);
void ccoptReplaceOurTypes(MlirOperation op, MlirType with);
MlirType ccoptProcessorsType(MlirContext context);
MlirType ccoptMappingType(MlirContext context);
MlirType ccoptScdType(MlirContext context);
MlirType ccoptMappedType(unsigned rank, MlirType element);
/// The element type of an `!hpf.array`, or null for any other type.
MlirType ccoptMappedTypeParts(MlirType type, unsigned *rank);

// Tables.cpp

MlirAttribute ccoptTableGet(MlirContext context, Table table, const int64_t *numbers, size_t length);
/// Returns false if the attribute is not of that kind.
bool ccoptTableNumbers(MlirAttribute attribute, Table table, const int64_t **numbers, size_t *length);

// Fortran.cpp

Form ccoptTypeForm(MlirType type);
MlirType ccoptTypePointee(MlirType type);
MlirType ccoptTypeDirectPointee(MlirType type);
MlirType ccoptTypeElement(MlirType type);
/// The rank of a Fortran entity. Its extents, with -1 for unknown, go to `extents`.
unsigned ccoptTypeShape(MlirType type, int64_t *extents);
/// The size of a type in an array, or -1 if it is not a constant.
int64_t ccoptTypeBytes(MlirType type, MlirOperation module);
bool ccoptTypeHoldsAddresses(MlirType type);
/// It has a bit for each `Trait`.
unsigned ccoptTypeTraits(MlirType handle);
MlirStringRef ccoptRecordName(MlirType type);
/// The type of a component of a derived type, or null past the last.
MlirType ccoptRecordComponent(MlirType type, unsigned position);
MlirStringRef ccoptRecordComponentName(MlirType type, unsigned position);
/// The length of a character type, or -1 if it is not a constant.
int64_t ccoptCharacterLength(MlirType type);
unsigned ccoptCharacterKind(MlirType type);
MlirType ccoptReferenceType(MlirType type);
MlirType ccoptHeapType(MlirType type);
MlirType ccoptBoxType(MlirType type);
MlirType ccoptDescriptionType(MlirType type);
MlirType ccoptShapeType(MlirContext context, unsigned rank);
MlirType ccoptBoxCharType(MlirContext context, unsigned kind);
MlirType ccoptLogicalType(MlirContext context, unsigned kind);
MlirType ccoptCharacterType(MlirContext context, unsigned kind, int64_t length);
MlirType ccoptSequenceType(MlirType element, const int64_t *extents, size_t rank);
/// The attributes of a declared variable, as the bits of `fir.var_attrs`.
unsigned ccoptVariableFlags(MlirOperation op);
bool ccoptVariableIsContiguous(MlirValue variable);
bool ccoptVariableMayBeAbsent(MlirValue variable);
/// Writes the lower bound and the extent of each dimension of an entity.
void ccoptBuildBounds(Place place, MlirValue value, MlirValue *out);
MlirValue ccoptBuildLength(Place place, MlirValue value);
/// The element of an array at indices that count from 1.
MlirValue ccoptBuildElementAt(Place place, MlirValue value, const MlirValue *indices, size_t rank);
MlirValue ccoptBuildShapeShift(Place place, const MlirValue *pairs, size_t length);
void ccoptBuildFatalError(Place place, MlirStringRef message);
MlirValue ccoptBuildAddress(Place place, MlirValue variable);
MlirValue ccoptBuildBox(Place place, MlirValue variable);
/// Declares `address` as a variable. `bounds` has `rank` lower bounds, then as many extents.
MlirValue ccoptBuildDeclare(Place place, MlirValue address, MlirStringRef name,
                            const MlirValue *bounds, size_t rank, MlirValue length);
/// Gives a value storage, until the matching `hlfir.end_associate`.
MlirOperation ccoptBuildAssociate(Place place, MlirValue value);
/// A copy of a variable's value, as an `!hlfir.expr`.
MlirValue ccoptBuildAsExpression(Place place, MlirValue variable);

// Lowering.cpp

bool ccoptLowerOrderedAssignments(MlirOperation op);
bool ccoptLowerToLlvmDialect(MlirOperation op, const Lowering *lowering,
                                        MlirStringRef source);

} // extern "C"
} // namespace shim
