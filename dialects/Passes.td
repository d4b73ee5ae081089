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

    A use of a mapped array that has no such form is an error.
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

def LowerScd : Pass<"lower-scd", "::mlir::ModuleOp"> {
  let summary = "Find the ranks and bytes of each site";
}

def ScheduleTdm : Pass<"schedule-tdm", "::mlir::ModuleOp"> {
  let summary = "Cut the program into phases, and give each connection a route and a slot";
  let options = [
    Option<"network", "network", "std::string", "", "The network. Default: `phase.network`">
  ];
}

def EmitSpmd : Pass<"emit-spmd", "::mlir::ModuleOp"> {
  let summary = "Replace the three dialects with one rank's loops and calls of the runtime";
  let description = [{
    The result is HLFIR that flang compiles. It needs the phases of a
    scheduling pass.
  }];
}
