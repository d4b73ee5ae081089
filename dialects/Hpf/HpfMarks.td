// The marks of the hpf dialect.

include "Keyword.td"
include "Mark.td"

defvar onModule = ["builtin.module"];
defvar onLoops = ["fir.do_loop", "hpf.for"];
defvar onDeclarations = ["hlfir.declare"];

def Hpf_Ranks : Mark<"hpf.ranks", PositiveAttr, onModule, "The number of ranks">;
def Hpf_AnyRanks : Mark<"hpf.any_ranks", UnitAttr, onModule,
    "The program learns its number of ranks at start-up">;
def Hpf_Stage : Mark<"hpf.stage", StrAttr, onModule,
    "The last pass of import that ran, until `--lower-statements` has">;
def Hpf_Auto : Mark<"hpf.auto", UnitAttr, onModule,
    "ccopt chose the mappings, so each serial loop gets a remark with the reason">;
def Hpf_Reproducible : Mark<"hpf.reproducible", UnitAttr, onModule,
    "Reals are accumulated in serial order, unless their variable has the mark `hpf.exact`">;
def Hpf_Wraps : Mark<"hpf.wraps", UnitAttr, onModule, "Integers may wrap, as under `-fwrapv`">;
def Hpf_Named : Mark<"hpf.named", StrAttr, onModule,
    "The module's symbols that linked objects and libraries name, between spaces. Without this "
    "mark, they may name any symbol that is not internal.">;

def Hpf_Library : Mark<"hpf.library", StrAttr, ["func.func"],
    "The file that defines a procedure without a body">;
def Hpf_Stateful : Mark<"hpf.stateful", UnitAttr, ["func.func"],
    "The procedure is PURE, but its library keeps a state on rank 0">;

def Hpf_Output : Keyword<["silent", "prints"]>;
def Hpf_Forgetful : Mark<"hpf.forgetful", Hpf_Output, ["func.func"],
  "The procedure has no body, and no place in which to keep the address of an argument">;
def Hpf_Entry : Mark<"hpf.entry", UnitAttr, ["func.func"],
  "The procedure takes handles, and gets a copy for each set of mappings that its calls give it">;

def Hpf_Independent : Mark<"hpf.independent", UnitAttr, onLoops,
    "No iteration uses or overwrites what an earlier iteration wrote">;
def Hpf_New : Mark<"hpf.new", StrAttr, onLoops,
    "The `uniq_name`s of the loop's NEW variables, between spaces">;
def Hpf_Reduction : Mark<"hpf.reduction", NamesAttr, [],
    "On a loop, the `uniq_name`s of its REDUCTION variables. On a store or an assignment, it "
    "accumulates into a mapped one.">;
def Hpf_Tile : Mark<"hpf.tile", UnitAttr, onLoops,
    "A recurrence may be pipelined by ranges of this loop">;
def Hpf_Panels : Mark<"hpf.panels", UnitAttr, ["fir.do_loop"],
    "The loop goes through the panels of a matrix product, and ranks fetch one at a time">;
def Hpf_Product : Mark<"hpf.product", UnitAttr, ["fir.store"],
    "The three loops around it, over columns, terms and rows, may add up a matrix product in any order">;
def Hpf_Bounded : Mark<"hpf.bounded", UnitAttr, ["hpf.parallel"],
    "A rank runs all the points that the region's loops give it, also those whose home is in its halo">;
def Hpf_Exact : Mark<"hpf.exact", UnitAttr, ["fir.alloca"],
    "The variable is a sum that is rounded only when it is read">;
def Hpf_Cost : Mark<"hpf.cost", PositiveAttr, [],
    "During `--emit-spmd`, the femtoseconds of one iteration on a node of the simulated network">;
def Hpf_UsualTrips : Mark<"hpf.usual_trips", PositiveAttr, onLoops,
    "The number of iterations that a short loop nearly always has">;
def Hpf_OnHome : Mark<"hpf.on_home", UnitAttr, ["fir.load"],
    "The load only names the element of an ON HOME directive">;
def Hpf_Restarts : Mark<"hpf.restarts", StrAttr, ["arith.select"],
    "A NaN displaces the greatest or least value so far, in the variable of this `uniq_name`">;
def Hpf_Presumed : Mark<"hpf.presumed", UnitAttr, [],
    "The result is nearly always 0, so loop nests get a version for that case">;
def Hpf_Remap : Mark<"hpf.remap", UnitAttr, ["hlfir.assign", "fir.do_loop", "hpf.for"],
    "The assignment, or its outermost loop, moves an array to another mapping">;

def Hpf_Aliased : Mark<"hpf.aliased", UnitAttr, onDeclarations,
    "Another declaration in the function names the same storage">;
def Hpf_Dummy : Mark<"hpf.dummy", UnitAttr, onDeclarations,
    "It declares a dummy of a procedure that was copied to its call">;
def Hpf_Own : Mark<"hpf.own", UnitAttr, onDeclarations,
    "The variable has storage of its own, and takes only its shape from its operand">;
def Hpf_Plain : Mark<"hpf.plain", UnitAttr, onDeclarations,
    "The variable's mapping directives are not followed">;

def Hpf_Mapped : Mark<"hpf.mapped", StrAttr, ["hlfir.declare", "fir.global", "hpf.remark"],
    "A directive maps the variable, which has this name in every procedure">;
def Hpf_Family : Mark<"hpf.family", StrAttr,
  ["hlfir.declare", "hpf.allocate", "hpf.bind", "hpf.inherit"],
  "Pointers, components or MOVE_ALLOC may give this array and the others of the family one handle">;
def Hpf_Component : Mark<"hpf.component", StrAttr, onDeclarations,
  "It declares a component of one object. The directives for this global apply to it.">;
def Hpf_Exclusive : Mark<"hpf.exclusive", UnitAttr, ["hpf.bind"],
  "Until its `hpf.unbind`, no other name reaches the array while one of the two is written">;
def Hpf_Halo : Mark<"hpf.halo", DenseI64ArrayAttr, ["hpf.bind"],
  "During `--derive-scd`, the halo that the array's loops need">;
def Hpf_Hollow : Mark<"hpf.hollow", UnitAttr, ["hlfir.assign", "fir.call"],
  "It copies an object whose mapped components seem empty, and are assigned afterwards">;
def Hpf_Remapped : Mark<"hpf.remapped", UnitAttr, onDeclarations,
    "REDISTRIBUTE or REALIGN may move the mapped variable">;
def Hpf_Allocated : Mark<"hpf.allocated", UnitAttr, onDeclarations,
    "An ALLOCATE statement may name the mapped variable">;
def Hpf_Replicated : Mark<"hpf.replicated", UnitAttr, onDeclarations,
    "The variable stays on every rank although a directive maps it">;
def Hpf_Given : Mark<"hpf.given", I64Attr, onDeclarations,
    "The variable stands for the array whose handle is the function's argument at this position">;
def Hpf_Instance : Mark<"hpf.instance", I64Attr, ["hlfir.declare", "fir.undefined"],
    "A variable of a copied procedure lives until the `fir.undefined` that has the same number">;

def Hpf_Reshaping : Keyword<["none", "shape", "bounds"]>;
def Hpf_Reshapes : Mark<"hpf.reshapes", Hpf_Reshaping, ["hlfir.assign"],
    "The assignment may allocate its mapped array anew. With `bounds`, the array may also keep "
    "lower bounds of its own.">;
def Hpf_Passes : Mark<"hpf.passes", UnitAttr, ["hlfir.assign"],
    "The assignment fills or returns the copy of a dummy argument">;

def Hpf_Scope : Mark<"hpf.scope", StrAttr, [],
    "The procedure from which a directive was copied">;
def Hpf_Enters : Mark<"hpf.enters", UnitAttr, ["fir.call"],
    "The call in a procedure's entry, which is replaced by the procedure's body">;
def Hpf_Handles : Mark<"hpf.handles", DenseI64ArrayAttr, ["fir.call"],
    "The positions of the arguments that will be passed as handles">;
def Hpf_Local : Mark<"hpf.local", UnitAttr, ["fir.call"],
    "The call takes each rank's part of its mapped arguments">;
def Hpf_Serial : Mark<"hpf.serial", UnitAttr, ["fir.call"],
    "The call takes the whole of its mapped arguments, as HPF_SERIAL asks">;
