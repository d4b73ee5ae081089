// The passes, as ccopt-opt and the reference know them. They are written in
// Rust, in src/passes/.

include "mlir/Pass/PassBase.td"

defvar ranksOption =
    Option<"ranks", "ranks", "std::string", "",
           "The number of ranks, or `any`. Default: `hpf.ranks`, else the largest constant "
           "PROCESSORS arrangement, else 4">;

defvar autoOption =
    Option<"auto_", "auto", "std::string", "", "`true` if `--choose-mappings` is to run">;

defvar disableOption =
    Option<"disable", "disable", "std::string", "",
           "The passes to leave out, with commas between, or `all` for every optimisation">;

defvar reproducibleOption =
    Option<"reproducible", "reproducible", "std::string", "",
           "`true` gives the module the mark `hpf.reproducible`">;

defvar cacheOption =
    Option<"cache", "cache", "std::string", "", "The bytes of cache that a rank has. Default: 2 MiB">;

def CheckIndependent : Pass<"check-independent", "::mlir::ModuleOp"> {
  let summary = "Have the run stop where an INDEPENDENT loop is not";
  let description = [{
    Each such loop, and each procedure that it calls, reports its reads and
    writes to the runtime. All directives are then dropped, so every rank runs
    the serial program. It comes before `--import-hpf`.

    It does not see into procedures without a source.
  }];
}

def SplitObjects : Pass<"split-objects", "::mlir::ModuleOp"> {
  let summary = "Make a variable of each allocatable array in an object";
  let description = [{
    The object is a scalar that is static, or local to a procedure that is called
    once, and nothing uses it whole. A procedure that takes it gets a copy that names
    the new variables. Each of those gets the directives that the type has for its
    component. Without the option `auto`, only such components are split off.
  }];
  let options = [autoOption];
}

def ChooseMappings : Pass<"choose-mappings", "::mlir::ModuleOp"> {
  let summary = "Add directives for the arrays that have none";
  let description = [{
    Dimensions that share loop indices are aligned. Each distribution of a group
    of aligned arrays is then compiled, and the quickest by the network's cost
    model is kept. A stretch of a time loop gets another, if that pays for the
    remapping. The choice is given in `mapping` remarks. It comes before
    `--import-hpf`.
  }];
  let options = [ranksOption, reproducibleOption];
}

def ImportHpf : Pass<"import-hpf", "::mlir::ModuleOp"> {
  let summary = "Turn directives and array statements into hpf ops and loops";
  let description = [{
    Runs these passes in order: `--read-directives`, `--normalise`, `--find-mapped`,
    `--copy-procedures`, `--mark-loops`, `--bind-storage`, `--expand-intrinsics`,
    `--lower-statements`, `--forward-scalars`, `--simplify-subscripts` and
    `--drop-dead-stores`. The result still has the program's serial meaning.

    A pass may meet a use of a mapped array that it does not understand. The array
    then gets the mark `hpf.replicated` and a remark, and the passes run again from
    `--copy-procedures`. A pass that runs alone gives an error instead.

    Given the output of one of these passes, it goes on with the next.
  }];
  let options = [ranksOption, disableOption];
}

def ReadDirectives : Pass<"read-directives", "::mlir::ModuleOp"> {
  let summary = "Make an op of each directive";
  let description = [{
    flang takes directives for comments, so `ccopt preprocess` writes each as a call
    of a subroutine that does not exist. This pass replaces each such call with an
    `hpf.directive` op, whose operands are the directive's variables and expressions.
  }];
}

def Normalise : Pass<"normalise", "::mlir::ModuleOp"> {
  let summary = "Settle the ranks, and give loops and variables one form each";
  let description = [{
    Sets `hpf.ranks`, and replaces NUMBER_OF_PROCESSORS(). Counted loops that flang
    left as branches become `fir.do_loop`s again, and no loop carries its variable.
    A function is left with one declaration of each variable. In a program with
    directives, calls of type-bound procedures become direct.
  }];
  let options = [ranksOption, reproducibleOption];
}

def FindMapped : Pass<"find-mapped", "::mlir::ModuleOp"> {
  let summary = "Mark the variables that directives map, in every procedure";
  let description = [{
    A directive for a module variable or a COMMON block holds wherever that storage
    is declared, and for every member of the variable's family. A variable whose
    declaration rules out a mapping, such as an EQUIVALENCE, also gets
    `hpf.replicated` and a remark.
  }];
}

def CopyProcedures : Pass<"copy-procedures", "::mlir::ModuleOp"> {
  let summary = "Copy the procedures that take mapped arrays to their calls";
  let description = [{
    Later passes then see mappings and sizes through the call. A procedure that is
    recursive, or large and called often, gets an entry that takes handles instead,
    and an HPF_LOCAL procedure stays a call. The assignment of an object becomes
    assignments of its mapped components. The pass ends by checking that it
    understands each use of a mapped array.
  }];
}

def MarkLoops : Pass<"mark-loops", "::mlir::ModuleOp"> {
  let summary = "Apply INDEPENDENT and ON HOME directives to their loops";
  let description = [{
    Each directive becomes marks. A mapped array that is NEW or a REDUCTION in a loop
    gets an ordinary copy there, unless data decides the reduction's subscripts.
  }];
}

def BindStorage : Pass<"bind-storage", "::mlir::ModuleOp"> {
  let summary = "Apply the mapping directives, and give each mapped variable its array";
  let description = [{
    Directives become mappings and `hpf.allocate`s, and `hpf.stands_for` ties each
    variable to its array. An allocatable or remapped variable keeps a handle. Where
    all paths give that handle one mapping, the mapping is known.

    To compare shapes and mappings, it first does the work of `--forward-scalars`, unless
    its own option `disable` names that pass.
  }];
  let options = [disableOption];
}

def ExpandIntrinsics : Pass<"expand-intrinsics", "::mlir::ModuleOp"> {
  let summary = "Rewrite array intrinsics as elementals and loops";
  let description = [{
    Reductions and products of mapped arrays become loops around an accumulator.
    Intrinsics that rearrange an array, and HPF_LIBRARY's functions, become
    `hlfir.elemental`s. CSHIFT, EOSHIFT and sums of short reals are expanded on
    unmapped arrays too.
  }];
}

def LowerStatements : Pass<"lower-statements", "::mlir::ModuleOp"> {
  let summary = "Turn each statement on a mapped array into loops over its elements";
  let description = [{
    Array assignment, WHERE and FORALL become loops over `hpf.element`, and I/O
    becomes `hpf.stream`. A statement that would read what it has overwritten reads
    a copy. A call or an intrinsic with no such form gets a whole copy of the array,
    with a `fallback` remark.
  }];
}

def ForwardScalars : Pass<"forward-scalars", "::mlir::ModuleOp"> {
  let summary = "Follow integer variables and components to their values";
  let description = [{
    A load becomes the value that was stored last, and two computations of one
    integer become one. A counter that each iteration advances gets a closed form.
    With this pass disabled, few subscripts can be compared, so few DO loops are parallel.
  }];
}

def SimplifySubscripts : Pass<"simplify-subscripts", "::mlir::ModuleOp"> {
  let summary = "Give subscripts the forms that dependence tests can compare";
  let description = [{
    A dummy argument in sequence association is subscripted by quotients and
    remainders of an offset. The pass removes those where loop bounds show that the
    offset keeps to a column. If only the run can tell, the loop nest gets a version
    for each case. A loop whose index is divided by a small constant in a
    distributed subscript is unrolled by that constant.
  }];
}

def DropDeadStores : Pass<"drop-dead-stores", "::mlir::ModuleOp"> {
  let summary = "Erase the stores that nothing reads";
  let description = [{
    These are stores to integer variables, such as most DO variables, and the copy
    that a REDISTRIBUTE makes of an array which is overwritten before it is read.
  }];
}

def PresumeMappings : Pass<"presume-mappings", "::mlir::ModuleOp"> {
  let summary = "Give a likely mapping to each array that is found through a handle";
  let description = [{
    A procedure that takes handles gets a copy for each set of mappings that its
    calls give it. Around the loops that use a pointer, a component or such an
    argument, a run-time test compares the array with the mapping that the loops
    are compiled for. If they differ, the loops work on a copy that has that mapping.
    A loop nest that needs two handles to differ gets a second version for when
    they do not.
  }];
}

def FindSums : Pass<"find-sums", "::mlir::ModuleOp"> {
  let summary = "Give each long sum of reals a variable of its own";
  let description = [{
    It runs under `--reproducible`. A loop over an array that only adds to a real
    or complex scalar adds to new variables, which have the mark `hpf.exact`. A
    loop of at most 32 trips, or over one row of a sparse matrix, stays as it is.
    No product is fused with a sum afterwards.
  }];
}

def FoldArrays : Pass<"fold-arrays", "::mlir::ModuleOp"> {
  let summary = "Give a vector that is subscripted as `i + n * j` its dimensions";
  let description = [{
    BLOCK vectors of one length become arrays whose extents are the strides of
    their loops, and the last long dimension is distributed. The length must be
    the product of those extents, every loop must keep to its rows or take whole
    ones, and no procedure may take the vectors by their handles.
  }];
}

def Interchange : Pass<"interchange", "::mlir::ModuleOp"> {
  let summary = "Order the loops of a nest as its elements lie in memory";
  let description = [{
    The loop over the first subscript of the element that is written goes
    innermost, if no two iterations share an element that one of them writes.
  }];
}

def OffsetArrays : Pass<"offset-arrays", "::mlir::ModuleOp"> {
  let summary = "Read a shifted array in place of a copy of it";
  let description = [{
    The copy of a tile, as in `t = b(k:k+m-1, j:j+m-1)`, goes if its readers
    can subscript `b` by their own loop indices.
    After `t = CSHIFT(u, 1)`, the statements that read `t` read `u` at an offset,
    and the copy goes. Both arrays are mapped alike, the shift fits a halo, and
    nothing writes either before the last read.
  }];
}

def Relocate : Pass<"relocate", "::mlir::ModuleOp"> {
  let summary = "Evaluate a subexpression where its operands live";
  let description = [{
    If several operands lie together, further from the assigned element than a
    halo reaches, their result goes into a temporary beside them. Only that moves.
  }];
}

def Fuse : Pass<"fuse", "::mlir::ModuleOp"> {
  let summary = "Bring conformable statements together, and give them one loop nest";
  let description = [{
    A nest joins an earlier one that has the same extents and owners and shares
    an array with it, if they meet only within an iteration. It moves up past the
    statements that it does not depend on. A nest stops growing at 24 streams of
    memory, so a wider stencil is split between its statements. A reduction of
    reals joins other work up to 8 streams. Single loops with 4 streams or fewer
    between them need share no array.

    A reduction also joins a nest that is no plain sweep, such as a sparse product,
    if each iteration of that nest sets the elements that the reduction reads there.
  }];
}

def Contract : Pass<"contract", "::mlir::ModuleOp"> {
  let summary = "Keep a temporary array in registers";
  let description = [{
    A read of an element that its iteration has written takes that value. If the
    array is then dead, it is no longer written, and perhaps no longer allocated.
  }];
}

def SwapCopies : Pass<"swap-copies", "::mlir::ModuleOp"> {
  let summary = "Swap the storage of two arrays in place of a copy";
  let description = [{
    A copy between arrays that are mapped alike becomes an `hpf.move`, if all of
    the source but a thin rim is overwritten before it is read again.
  }];
}

def Parallelize : Pass<"parallelize", "::mlir::ModuleOp"> {
  let summary = "Give loop nests and single assignments a home, and summarise their accesses";
  let description = [{
    Chooses the home that keeps the most writes, and then reads, on their
    owners. A loop is partitioned when everything that it writes stays on its
    owner, or when it is INDEPENDENT or proved so. A loop whose statements want
    different homes is split. The reads of a recurrence that goes one way across
    BLOCK dimensions are `carried`.

    An access is `irregular` unless each subscript in a distributed dimension is
    affine, a remainder of an affine expression, or has bounds that no data
    decides. A loop that does output reads copies of its elements, which parallel
    loops make in chunks. Any other loop that cannot be partitioned keeps its serial
    order and gets a `fallback` remark.
  }];
}

defvar commOption =
    Option<"comm", "comm", "std::string", "",
           "`auto` (the default), or `dsm`, which has shared memory take the place of "
           "inspectors, halos and buffers, except in a pipeline">;
defvar blockOption =
    Option<"block", "block", "std::string", "",
           "The bytes in a block of shared memory: 32, 64, 128 (the default), 256 or 512">;

def TileTime : Pass<"tile-time", "::mlir::ModuleOp"> {
  let summary = "Run several steps of a time loop on each tile of its arrays";
  let description = [{
    A counted loop around regions whose elements lie at short, constant distances
    runs in batches of steps. Halos are exchanged once for each batch, and each
    rank also computes the points of its neighbours that its later steps read.
    Within a batch, the steps follow each other through tiles that fit the cache.
    Where sizes are known only at run time, the loop stays too, for small ones.
  }];
  let options = [cacheOption, commOption, blockOption];
}

def DeriveScd : Pass<"derive-scd", "::mlir::ModuleOp"> {
  let summary = "Describe the communication of each parallel region and single element";
  let description = [{
    An access that its home owns needs nothing. A small shift of a BLOCK array
    lands in its halo, and any other access in a buffer. All fetches of a region
    are one exchange before it, and all stores one exchange after it. An element
    outside a region is broadcast when read, unless only its owners use it, and
    is stored by its owners. Carried reads become a `comm.pipeline`.

    An irregular access gets an inspector, with a gather before the region and a
    scatter after it, or else goes through shared memory.
  }];
  let options = [commOption, blockOption];
}

def Recognise : Pass<"recognise", "::mlir::ModuleOp"> {
  let summary = "Make a collective of a section that one rank sends to all";
  let description = [{
    Such an exchange becomes a `broadcast`, which may pass along a tree or a
    butterfly. One whose users are only a part of the grid is left alone.
  }];
}

def Hoist : Pass<"hoist", "::mlir::ModuleOp"> {
  let summary = "Fetch before a loop what the loop does not change";
  let description = [{
    A fetch moves out of each counted loop or DO WHILE that runs it in every
    iteration and does not write its array. The halo of a static array or of an
    argument also moves from a procedure to its calls, if that takes it out of a
    loop or beside another fetch of the array.
  }];
}

def DropRedundant : Pass<"drop-redundant", "::mlir::ModuleOp"> {
  let summary = "Leave out what the receiver still holds";
  let description = [{
    A fetch goes if an earlier one brought all its elements, and no part of the
    array was written since. Any other halo is sent less the elements of those
    earlier ones.
  }];
}

def Combine : Pass<"combine", "::mlir::ModuleOp"> {
  let summary = "Issue independent shifts together, with one message for each neighbour";
  let description = [{
    An exchange of shifts joins the one before it, if nothing between them writes
    its arrays. So does a broadcast from the same rank.
  }];
}

def Corners : Pass<"corners", "::mlir::ModuleOp"> {
  let summary = "Send the corners of a halo with its edges";
  let description = [{
    An exchange that fetches corners, and the edges beside them, becomes one
    exchange for each distributed dimension. No diagonal neighbour gets a message.
    It must follow the passes that move or drop transfers.
  }];
}

def Pipeline : Pass<"pipeline", "::mlir::ModuleOp"> {
  let summary = "Run a recurrence in tiles, so that ranks work at the same time";
  let description = [{
    The loop that `--parallelize` chose is cut into ranges, and the
    `comm.pipeline` runs once for each.
  }];
}

def Strips : Pass<"strips", "::mlir::ModuleOp"> {
  let summary = "Run successive regions one strip of columns at a time";
  let description = [{
    Regions that share arrays, with no exchange between them, get one loop over
    strips that fit the cache. It runs upwards or downwards, so that no region
    needs a column before the earlier ones have finished with it.
  }];
}

def BlockSweeps : Pass<"block-sweeps", "::mlir::ModuleOp"> {
  let summary = "Run a wide stencil through a few rows of each plane at a time";
  let description = [{
    A region that reads five or more planes of one array, and whose two outer
    loops may run in any order, takes so few rows at a time that their planes fit
    the cache.
  }];
  let options = [cacheOption];
}

def Interleave : Pass<"interleave", "::mlir::ModuleOp"> {
  let summary = "Run a few recurrences along the first dimension side by side";
  let description = [{
    The independent loop around or inside such a recurrence is cut into short
    strips, and goes innermost. The processor then overlaps their latencies, and
    each cache line is used up.
  }];
}

def Overlap : Pass<"overlap", "::mlir::ModuleOp"> {
  let summary = "Send early, receive late, and compute the interior meanwhile";
  let description = [{
    An exchange of shifts starts before the regions that do not write its arrays.
    The region that needs it gets `margins`, if its iterations may run in any
    order.
  }];
}

def SplitLoops : Pass<"split-loops", "::mlir::ModuleOp"> {
  let summary = "Take boundary tests and wrap-around out of inner loops";
  let description = [{
    The first and last few iterations of an innermost loop get loops of their
    own. The rest has no test of its index against the bounds, and no MODULO,
    MAX or MIN in its subscripts.
  }];
}

def SumExactly : Pass<"sum-exactly", "::mlir::ModuleOp"> {
  let summary = "Keep the variables of `--find-sums` without rounding";
  let description = [{
    Each becomes an exact sum of the runtime, which ranks combine as integers.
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
           "How phases are chosen: `cost` (the default); `greedy`, which fills each phase as far as "
           "the network allows; or `loops`, which gives each outermost loop one">;
defvar phaseOption = Option<"phase", "phase", "std::string", "", "The name of the phase">;

def LowerScd : Pass<"lower-scd", "::mlir::ModuleOp"> {
  let summary = "Find the ranks and bytes of each site";
  let description = [{
    Numbers the sites, and gives each its kind, class and pattern. The pattern
    is exact when the operands are constants, or indices of loops with constant
    bounds; it is then the union over those loops. A collective gets the
    algorithm that is cheapest on the network, or over MPI a butterfly.

    Without `hpf.ranks`, the ranks are the network's nodes, else the largest
    constant processor grid, else 4.

    An iteration is left out if a `fir.if` around the site compares those indices
    and skips it. Other conditions are taken to hold.
  }];
  let options = [networkOption];
}

def PlaceRanks : Pass<"place-ranks", "::mlir::ModuleOp"> {
  let summary = "Put ranks that exchange much on nodes that are close together";
  let description = [{
    Searches for the placement with the fewest bytes times hops, and adds it to
    `phase.network` unless the cost model finds it slower. A remark gives the
    outcome.

    It runs between `--lower-scd` and `--schedule-tdm`, on at most 4,096 nodes.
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
           "`flat`, `tree`, `butterfly`, `ring`, `halving` or `torus`, in place of the quickest">
  ];
}

def EmitSpmd : Pass<"emit-spmd", "::mlir::ModuleOp"> {
  let summary = "Replace the three dialects with one rank's loops and calls of the runtime";
  let description = [{
    The result is HLFIR that flang compiles. It needs the phases of a
    scheduling pass, unless the module runs over MPI.
  }];
}

def HpfPipeline : Pass<"hpf-pipeline", "::mlir::ModuleOp"> {
  let summary = "Run all passes from flang's HLFIR to SPMD code";
  let description = [{
    This is the pipeline of `ccopt build`, and the options are those of its passes.

    ```sh
    ccopt build heat.f90 --emit hlfir | ccopt-opt --hpf-pipeline='ranks=16 network=torus:4x4'
    ```
  }];
  let options = [
    ranksOption, networkOption, disableOption, policyOption, commOption, blockOption,
    Option<"until", "until", "std::string", "", "The last pass to run">,
    autoOption, reproducibleOption, cacheOption,
    Option<"check", "check", "std::string", "", "`true` runs `--check-independent`">,
    Option<"place", "place", "std::string", "", "`true` runs `--place-ranks`">
  ];
}
