// The passes, as ccopt-opt and the reference know them. They are written in
// Rust, in src/passes/.

include "mlir/Pass/PassBase.td"

def ImportHpf : Pass<"import-hpf", "::mlir::ModuleOp"> {
  let summary = "Turn directive markers and array statements into hpf ops and loops";
  let description = [{
    Reads the HLFIR of a source that `ccopt preprocess` rewrote. Directives
    become mappings, and each statement on a mapped array becomes loops over
    `hpf.element`. A statement that would read what it has overwritten reads a
    copy. Counted loops that flang left as branches become loops again, and
    scalar variables are followed to their values. CSHIFT and EOSHIFT are
    expanded on unmapped arrays too.

    A procedure that takes a mapped array is copied to each call. An array that
    is allocatable or remapped is kept as a handle. A call or an intrinsic with
    no such form gets a whole copy, with a `fallback` remark; any other use of a
    mapped array is an error.
  }];
  let options = [
    Option<"ranks", "ranks", "std::string", "",
           "The number of ranks. Default: `hpf.ranks`, else the largest constant PROCESSORS "
           "arrangement, else 4">
  ];
}

def Parallelize : Pass<"parallelize", "::mlir::ModuleOp"> {
  let summary = "Give loop nests and single assignments a home, and summarise their accesses";
  let description = [{
    Chooses the home that keeps the most writes, and then reads, on their
    owners. A loop is partitioned when everything that it writes stays on its
    owner, or when it is INDEPENDENT or proved so. A loop whose statements want
    different homes is split.

    A subscript in a distributed dimension must be affine, or a remainder of an
    affine expression. Other loops keep their serial order and get a `fallback`
    remark.
  }];
}

def DeriveScd : Pass<"derive-scd", "::mlir::ModuleOp"> {
  let summary = "Describe the communication of each parallel region and single element";
  let description = [{
    An access that its home owns needs nothing. A small shift of a BLOCK array
    lands in its halo, and any other access in a buffer. All fetches of a region
    are one exchange before it, and all stores one exchange after it. An element
    outside a region is broadcast when read, and stored by its owners.

    It does not remove communication that an earlier region has done already.
  }];
}

def RootIo : Pass<"root-io", "::mlir::ModuleOp"> {
  let summary = "Leave input, output, clocks and foreign calls to rank 0";
  let description = [{
    Such a call runs on rank 0 alone, and what it returns or sets is broadcast.
    Internal I/O runs on every rank.
  }];
}

defvar networkOption =
    Option<"network", "network", "std::string", "",
           "The network. Default: `phase.network`, else the squarest torus (for schedule-ocs, a "
           "switch) of `hpf.ranks` nodes">;
defvar policyOption =
    Option<"phases", "phases", "std::string", "",
           "How phases are chosen: `cost` (the default), or `greedy`, which fills each phase as "
           "far as the network allows">;
defvar phaseOption = Option<"phase", "phase", "std::string", "", "The name of the phase">;

def LowerScd : Pass<"lower-scd", "::mlir::ModuleOp"> {
  let summary = "Find the ranks and bytes of each site";
  let description = [{
    Numbers the sites, and gives each its kind, class and pattern. The pattern
    is exact when the operands are constants, or indices of loops with constant
    bounds; it is then the union over those loops. A collective gets the
    algorithm that is cheapest on the network.

    Without `hpf.ranks`, the ranks are the network's nodes, else the largest
    constant processor grid, else 4.

    An iteration is left out if a `fir.if` around the site compares those indices
    and skips it. Other conditions are taken to hold.
  }];
  let options = [networkOption];
}

def ScheduleTdm : Pass<"schedule-tdm", "::mlir::ModuleOp"> {
  let summary = "Cut the program into phases, and give each connection a route and a slot";
  let description = [{
    Two sites share a phase when the changes of configuration that this saves
    cost more than the longer frame does. Each phase gets a checked schedule,
    and is set up on every path to its sites, outside the loops that use no
    other phase. Earlier phases are replaced.

    It needs `--lower-scd`. Sites whose SCDs are known only at run time share a
    phase only with sites of the same procedure.
  }];
  let options = [networkOption, policyOption];
}

def ScheduleOcs : Pass<"schedule-ocs", "::mlir::ModuleOp"> {
  let summary = "Cut the program into phases, and give each a timetable of optical circuits";
  let description = [{
    As `--schedule-tdm`, for an optical circuit switch. A timetable starts from
    the circuits that the phase before it leaves, and ends with those that the
    next one needs. A set-up moves up its block, as far as the last site and its
    own operands allow.
  }];
  let options = [networkOption, policyOption];
}

def MergePhases : Pass<"merge-phases", "::mlir::ModuleOp"> {
  let summary = "Make several phases one";
  let description = [{
    Like the other passes that change phases, it then schedules the program
    again, and names its phases `p0`, `p1`, … in the order of their sites.

    It is an error if one phase has SCDs whose operands are not known at a site
    of another.
  }];
  let options = [
    Option<"phases", "phases", "std::string", "", "The names of the phases, with commas between">
  ];
}

def FilterPhase : Pass<"filter-phase", "::mlir::ModuleOp"> {
  let summary = "Take the light connections out of a phase";
  let description = [{
    Sites whose messages are all smaller than `bytes` move to a new phase. A
    light connection stays if a site with a larger message uses it.
  }];
  let options = [
    phaseOption, Option<"bytes", "bytes", "std::string", "", "The smallest message that stays">
  ];
}

def UnwrapPhase : Pass<"unwrap-phase", "::mlir::ModuleOp"> {
  let summary = "Take a phase's set-up out of the loop that repeats it";
  let description = [{
    The phases that are set up in the innermost loop around a set-up of `phase`
    become one, which is set up before that loop. It can then be merged with its
    neighbours.
  }];
  let options = [phaseOption];
}

def CollectivesToP2p : Pass<"collectives-to-p2p", "::mlir::ModuleOp"> {
  let summary = "Turn a phase's collectives into the connections that suit it best";
  let description = [{
    `--lower-scd` chooses an algorithm for each collective alone. This pass
    chooses the one that makes the whole phase quickest, which may be one that
    shares connections with the other sites. The order in which values combine
    does not change.
  }];
  let options = [
    phaseOption,
    Option<"algorithm", "algorithm", "std::string", "",
           "`flat`, `tree` or `butterfly`, in place of the quickest">
  ];
}

def EmitSpmd : Pass<"emit-spmd", "::mlir::ModuleOp"> {
  let summary = "Replace the three dialects with one rank's loops and calls of the runtime";
  let description = [{
    The result is HLFIR that flang compiles. It needs the phases of a
    scheduling pass.
  }];
}
