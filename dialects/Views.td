// What build/views.rs makes Rust types of, beside the attributes of our dialects.

include "Mark.td"

// The ops of a dialect that a file defines: all of them, or `only` some.
class Source<string dialectName, string path> {
  string dialect = dialectName;
  string file = path;
  list<string> only = [];
  // The enums to read although no op has one as a plain integer attribute.
  list<string> enums = [];
}

def : Source<"hpf", "Hpf/Hpf.td">;
def : Source<"comm", "Comm/Comm.td">;
def : Source<"phase", "Phase/Phase.td">;
let enums = ["fir_FortranVariableFlagsEnum"] in
def : Source<"fir", "flang/Optimizer/Dialect/FIROps.td">;
def : Source<"hlfir", "flang/Optimizer/HLFIR/HLFIROps.td">;
def : Source<"arith", "mlir/Dialect/Arith/IR/ArithOps.td">;
def : Source<"cf", "mlir/Dialect/ControlFlow/IR/ControlFlowOps.td">;
def : Source<"complex", "mlir/Dialect/Complex/IR/ComplexOps.td">;
def : Source<"func", "mlir/Dialect/Func/IR/FuncOps.td">;
def : Source<"math", "mlir/Dialect/Math/IR/MathOps.td">;
let only = ["module"] in
def : Source<"builtin", "mlir/IR/BuiltinOps.td">;
let only = ["execute_region", "for", "if", "yield"] in
def : Source<"scf", "mlir/Dialect/SCF/IR/SCFOps.td">;
let only = ["load", "intr.memcpy", "intr.memmove", "intr.stackrestore", "intr.stacksave", "intr.trap"] in
def : Source<"llvm", "mlir/Dialect/LLVMIR/LLVMIntrinsicOps.td">;
let only = ["load"] in
def : Source<"llvm", "mlir/Dialect/LLVMIR/LLVMOps.td">;

// flang's marks, as in its FIROpsSupport.h and FIRDialect.td.
def : Mark<"fir.bindc_name", StrAttr, [], "The procedure's name in C">;
def : Mark<"fir.host_symbol", SymbolRefAttr, [], "The host of an internal procedure">;
def : Mark<"fir.proc_attrs", AnyAttr, [], "PURE and the other prefixes of a procedure">;
def : Mark<"fir.runtime", UnitAttr, [], "The procedure is in flang's runtime">;
def : Mark<"llvm.linkage", AnyAttr, [], "The linkage of a procedure">;

// One view of several ops, in a Rust module. It has each operand and attribute on whose type they
// agree, as an optional one unless all of them require it.
class Family<string moduleName, list<string> ops, string text> {
  string module = moduleName;
  list<string> members = ops;
  string summary = text;
  // Each list has a name for an operand, and then the other names that members give it.
  list<list<string>> synonyms = [];
}

def Site : Family<"comm", onSites,
    "An op that moves data">;
def Transfer : Family<"comm", ["comm.exchange", "comm.pipeline"], "A site with a list of SCDs">;
def Placement : Family<"hpf", ["hpf.distribute", "hpf.align", "hpf.inherit", "hpf.beside"],
    "An op that gives a mapping">;
def Section : Family<"hpf", ["hpf.parallel", "hpf.access", "hpf.stream", "hpf.pack", "hpf.unpack"],
    "An op with subscripts over a box">;
def Directive : Family<"hpf",
    ["hpf.directive.processors", "hpf.directive.template", "hpf.directive.distribute",
     "hpf.directive.align", "hpf.directive.shadow", "hpf.directive.attribute",
     "hpf.directive.independent", "hpf.directive.on_home", "hpf.directive.extrinsic"],
    "A directive that is not applied yet">;

def Executor : Family<"comm", ["comm.gather", "comm.scatter"], "A transfer that an inspection plans">;
def Indirect : Family<"comm", ["comm.inspect", "comm.share"],
    "An op that lets a region use any element of an array">;
def Loop : Family<"fir", ["fir.do_loop", "fir.iterate_while", "hpf.for", "scf.for"],
    "A counted loop">;
def Branch : Family<"fir", ["fir.if", "scf.if"], "An IF construct">;
let synonyms = [["array", "memref"]] in
def Pick : Family<"hpf", ["hpf.element", "hlfir.designate"], "An op that subscripts an array">;
let synonyms = [["value", "rhs"], ["target", "memref", "lhs"]] in
def Write : Family<"fir", ["fir.store", "hlfir.assign"], "A store or an assignment">;
let synonyms = [["source", "value", "val", "in"]] in
def Cast : Family<"fir",
    ["fir.convert", "hlfir.no_reassoc", "arith.index_cast", "arith.extsi", "arith.trunci"],
    "An op that gives its operand again, perhaps with another type">;
let synonyms = [["source", "memref", "box", "boxchar", "val", "value", "var", "ref", "array", "variable"]] in
def Derivation : Family<"fir",
    ["fir.array_coor", "fir.box_addr", "fir.convert", "fir.coordinate_of", "fir.declare",
     "fir.embox", "fir.emboxchar", "fir.load", "fir.rebox", "fir.rebox_assumed_rank",
     "fir.unboxchar", "fir.volatile_cast", "hlfir.copy_in", "hlfir.declare", "hlfir.designate",
     "hlfir.no_reassoc", "hlfir.parent_comp", "hpf.access", "hpf.element", "hpf.view", "comm.share"],
    "An op whose result may be an address within its source">;

let synonyms = [["source", "memref", "box"]] in
def Described : Family<"fir",
    ["fir.embox", "fir.rebox", "hlfir.associate", "hlfir.declare", "hlfir.designate"],
    "An op that may give its source a shape">;
def AnyShift : Family<"hlfir", ["hlfir.cshift", "hlfir.eoshift"], "CSHIFT or EOSHIFT">;
def Reduction : Family<"hlfir",
    ["hlfir.sum", "hlfir.product", "hlfir.maxval", "hlfir.minval", "hlfir.maxloc", "hlfir.minloc"],
    "A reduction intrinsic on numbers">;
def Quantifier : Family<"hlfir", ["hlfir.count", "hlfir.all", "hlfir.any"],
    "A reduction intrinsic on a mask">;
def Binary : Family<"arith",
    ["arith.addf", "arith.addi", "arith.andi", "arith.cmpf", "arith.cmpi", "arith.divf",
     "arith.divsi", "arith.floordivsi", "arith.maxnumf", "arith.maxsi", "arith.minnumf",
     "arith.minsi", "arith.mulf", "arith.muli", "arith.ori", "arith.remsi", "arith.shli",
     "arith.shrsi", "arith.subf", "arith.subi", "arith.xori", "complex.add", "complex.mul",
     "complex.sub", "fir.addc", "fir.divc", "fir.mulc", "fir.subc", "hpf.floor_divide",
     "hpf.modulo"],
    "Arithmetic on two operands">;
