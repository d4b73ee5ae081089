// The hpf dialect and its types, which the comm dialect uses too.

#ifndef CCOPT_HPF_BASE_TD
#define CCOPT_HPF_BASE_TD

include "Hpf/HpfMarks.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Hpf_Dialect : Dialect {
  let name = "hpf";
  let cppNamespace = "::ccopt::hpf";
  let summary = "Mappings, distributed arrays and data-parallel loops";
  let description = [{
    The `hpf` dialect says where each array element lives, and gives one normal
    form to every data-parallel statement. It stands among flang's FIR and
    HLFIR, which keep everything else.

    Bounds and subscripts are written as affine expressions. `d0`, `d1`, … are
    an op's variables, and `s0`, `s1`, … are the run-time values in the square
    brackets that follow: `(1:s0, 0:9) [%n]`. A variable may be multiplied by a
    symbol. Bounds are inclusive.

    A *mark* is a discardable attribute: a note of ours on an op of any dialect.
    The verifier refuses a mark that its dialect's table does not list.
  }] # MarkTable<"Hpf">.text;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
}

class Hpf_Type<string name, string typeMnemonic> : TypeDef<Hpf_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def Hpf_ProcessorsType : Hpf_Type<"Processors", "processors"> {
  let summary = "an arrangement of processors";
}

def Hpf_MappingType : Hpf_Type<"Mapping", "mapping"> {
  let summary = "the bounds of an array or template, and who owns each element";
}

def Hpf_ArrayType : Hpf_Type<"Array", "array"> {
  let summary = "a mapped array";
  let description = [{
    A descriptor of this rank's part of an array: `!hpf.array<2 x f64>` has two
    dimensions. The rank is from 1 to 15.
  }];
  let parameters = (ins "unsigned":$rank, "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $rank `x` $elementType `>`";
  let genVerifyDecl = 1;
}

def Hpf_Operator : Keyword<["sum", "product", "max", "min", "and", "or", "xor", "eqv"]>;

// An affine map with a lower and an upper bound for each range.
def RangesAttr : ConfinedAttr<AffineMapAttr, []>;

#endif
