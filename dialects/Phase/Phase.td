// The phase dialect.

include "Comm/CommBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Phase_Network : Mark<"phase.network", StrAttr, onModule,
    "The network, as in `torus:8x8,degree=4`">;
def Phase_In : Mark<"phase.in", FlatSymbolRefAttr, onSites, "The phase of a site">;
def Phase_Late : Mark<"phase.late", UnitAttr, onSites,
    "The site's SCDs are set up each time that it runs, although its pattern is known">;

def Phase_Dialect : Dialect {
  let name = "phase";
  let cppNamespace = "::ccopt::phase";
  let summary = "Network configurations, and where they change";
  let description = [{
    A *phase* is a set of connections with a schedule. A site may send only on
    the connections of the phase that was set up last.
  }] # MarkTable<"Phase">.text;
  let dependentDialects = ["::ccopt::comm::CommDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
}

def Phase_SlotsAttr : TableAttr<Phase_Dialect, "Slots", "slots"> {
  let summary = "The circuits of a TDM schedule";
  let description = [{
    Each circuit is a path of nodes from source to destination, and its slot.
    Slots count through all rounds. If the network has a placement, a node goes
    by the number of the rank that sits on it.

    ```mlir
    #phase.slots<[0, 1, 3] in 0, [1, 0] in 0, [0, 2] in 1>
    ```

    Constraints:
    - No number is negative.
    - A path has at least two nodes.
  }];
}

def Phase_TimetableAttr : TableAttr<Phase_Dialect, "Timetable", "timetable"> {
  let summary = "The circuits of an optical circuit switch";
  let description = [{
    Each circuit carries so many bytes on one plane, between two times in
    picoseconds.

    ```mlir
    #phase.timetable<0 -> 1 : 64 plane 0 from 10000000 to 10005120>
    ```

    Constraints:
    - No number is negative.
    - A circuit does not end before it starts.
  }];
}

def Phase_CrosspointsAttr : TableAttr<Phase_Dialect, "Crosspoints", "crosspoints"> {
  let summary = "Circuits that stand in an optical circuit switch";
  let description = [{
    ```mlir
    #phase.crosspoints<0 -> 1 plane 0, 1 -> 0 plane 0>
    ```

    Constraints:
    - No number is negative.
  }];
}

def Phase_ForwardingAttr : TableAttr<Phase_Dialect, "Forwarding", "forwarding"> {
  let summary = "The forwarding tables of the nodes on an optical circuit switch";
  let description = [{
    Of what a node has for a destination, so many bytes go to the next node, in
    one stage of the timetable.

    ```mlir
    #phase.forwarding<0 -> 1 for 2 : 64 stage 0, 1 -> 2 for 2 : 64 stage 0>
    ```

    Constraints:
    - No number is negative.
  }];
}

class Phase_Op<string mnemonic, list<Trait> traits = []> : Op<Phase_Dialect, mnemonic, traits>;

def Phase_PhaseOp : Phase_Op<"phase", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A set of connections, and their schedule";
  let description = [{
    The pattern holds the connections that are known before the run. The set-up
    of a `persistent` or `dynamic` phase may add others. No schedule has a
    smaller degree than `lower_bound`, and `optimal` says that this one is
    proved best. A round has `slots_per_round` slots, or else as many as the
    network allows.

    On an optical circuit switch, the timetable starts from the `standing`
    circuits and ends at `time`, and none ends before `time_bound`. A connection
    without a circuit goes over the packet network. A phase on a packet-switched
    network has such a timetable, with no circuits.

    With `forwarding`, the circuits carry what that table gives their links, and
    `stages` has the stage of each circuit if there are several.

    Phases are numbered in the order of the module.

    ```mlir
    phase.phase @p0 static #comm.pattern<0 -> 1 : 64, 1 -> 0 : 64>
        degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0] in 0>
    ```

    Constraints:
    - It stands directly in the module.
    - The lower bound does not exceed the degree.
    - Each circuit serves a connection of the pattern. In a timetable, a circuit
      with bytes need only end where one does, and with `forwarding` not even that.
    - `stages` has one entry for each circuit.
    - With slots, each connection has a circuit.
    - Each slot is less than the degree.
    - A timetable has `time` and `time_bound`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Comm_Class:$pattern_class,
                       Comm_PatternAttr:$pattern,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$degree,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$lower_bound, UnitAttr:$optimal,
                       AnyAttrOf<[Phase_SlotsAttr, Phase_TimetableAttr]>:$schedule,
                       OptionalAttr<Phase_CrosspointsAttr>:$standing,
                       OptionalAttr<Phase_ForwardingAttr>:$forwarding,
                       OptionalAttr<DenseI64ArrayAttr>:$stages,
                       OptionalAttr<I64Attr>:$time, OptionalAttr<I64Attr>:$time_bound,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$slots_per_round);
  let assemblyFormat = [{
    $sym_name custom<Keyword>($pattern_class) qualified($pattern)
    `degree` $degree `lower_bound` $lower_bound (`optimal` $optimal^)? $schedule
    (`standing` qualified($standing)^)? (`forwarding` qualified($forwarding)^)?
    (`time` $time^)? (`time_bound` $time_bound^)? attr-dict
  }];
  let hasVerifier = 1;
}

def Phase_SetupOp : Phase_Op<"setup", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Makes a phase current";
  let description = [{
    The network gets the phase's connections, and those of the SCDs. That costs
    nothing if it already has just these.

    ```mlir
    phase.setup @p1 with %d
    ```

    Constraints:
    - The symbol names a phase.
    - A static phase takes no SCDs.
  }];
  let arguments = (ins FlatSymbolRefAttr:$phase, Variadic<Comm_ScdType>:$scds);
  let assemblyFormat = "$phase (`with` $scds^)? attr-dict";
}

def Phase_FlushOp : Phase_Op<"flush"> {
  let summary = "Ends the current phase";
  let description = [{
    A message before the next set-up is an error.

    ```mlir
    phase.flush
    ```
  }];
  let assemblyFormat = "attr-dict";
}
