// The phase dialect.

include "Comm/CommBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Phase_Dialect : Dialect {
  let name = "phase";
  let cppNamespace = "::ccopt::phase";
  let summary = "Network configurations, and where they change";
  let dependentDialects = ["::ccopt::comm::CommDialect"];
}

class Phase_Op<string mnemonic, list<Trait> traits = []> : Op<Phase_Dialect, mnemonic, traits>;

def Phase_PhaseOp : Phase_Op<"phase", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A set of connections, and their schedule";
  let arguments = (ins SymbolNameAttr:$sym_name);
  let assemblyFormat = "$sym_name attr-dict";
}

def Phase_SetupOp : Phase_Op<"setup"> {
  let summary = "Makes a phase current";
  let arguments = (ins FlatSymbolRefAttr:$phase, Variadic<Comm_ScdType>:$scds);
  let assemblyFormat = "$phase (`with` $scds^)? attr-dict";
}

def Phase_FlushOp : Phase_Op<"flush"> {
  let summary = "Ends the current phase";
  let assemblyFormat = "attr-dict";
}
