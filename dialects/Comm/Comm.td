// The ops of the comm dialect.

include "Comm/CommBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Comm_Op<string mnemonic, list<Trait> traits = []> : Op<Comm_Dialect, mnemonic, traits>;

def Comm_Direction : Keyword<["fetch", "store"], "ccopt_mapping::Direction">;
def Comm_Landing : Keyword<["halo", "buffer", "stream", "held"], "ccopt_mapping::Landing">;
def Comm_Audience : Keyword<["broadcast", "collect"]>;

def Comm_ScdOp : Comm_Op<"scd", [Pure]> {
  let summary = "A section communication descriptor";
  let description = [{
    For each point of the ranges (the qualifier), the ranks that own the home
    element use the array element. `fetch` moves the element from its owner to
    those ranks, and `store` moves it back. Points with an element out of bounds
    are left out.

    The element lands in the array's own `halo`, in a `buffer`, or in a `stream`
    through rank 0. `tracked` gives, for each dimension of a buffer or stream,
    the variable that indexes it, or -1. A `flagged` store moves only what was
    written. What is `held` is in the halo already: it moves nothing, and the
    SCDs after it in an exchange leave its elements out. `tile` is that of the
    `hpf.access`. `beside` has a distance for each dimension: what moves is then
    the place that far from the element, which may be in its owner's halo.

    ```mlir
    %d = comm.scd fetch %y (d0) home %x (d0, d1) for (1:5, 1:5) into buffer bytes 4
    ```

    Constraints:
    - The array and the home have one subscript for each dimension.
    - Each variable has a range.
    - A home subscript is linear in at most one variable.
    - A halo is only fetched.
    - An element has no negative size.
    - A tracked variable is the only one in its subscript.
    - Only a fetch into a halo has distances, one for each dimension.
  }];
  let arguments = (ins Hpf_MappingType:$array, Hpf_MappingType:$home, Variadic<Index>:$symbols,
                       Comm_Direction:$direction, AffineMapAttr:$subscripts,
                       AffineMapAttr:$home_subscripts, RangesAttr:$ranges,
                       Comm_Landing:$landing, I64Attr:$bytes,
                       OptionalAttr<DenseI64ArrayAttr>:$tracked, UnitAttr:$flagged,
                       OptionalAttr<I64Attr>:$tile, OptionalAttr<DenseI64ArrayAttr>:$beside);
  let results = (outs Comm_ScdType:$result);
  let assemblyFormat = [{
    custom<Keyword>($direction) $array custom<Subscripts>($subscripts)
    `home` $home custom<Subscripts>($home_subscripts) `for` custom<Ranges>($ranges)
    (` ` `[` $symbols^ `]`)? `into` custom<Keyword>($landing) (`tracked` $tracked^)?
    (`beside` $beside^)? (`flagged` $flagged^)? `bytes` $bytes attr-dict
  }];
  let hasVerifier = 1;
}

def Comm_BufferOp : Comm_Op<"buffer"> {
  let summary = "Allocates this rank's side of an SCD";
  let description = [{
    ```mlir
    %buffer = comm.buffer %d : !hpf.array<1 x f32>
    ```

    Constraints:
    - The SCD lands in a buffer.
  }];
  let arguments = (ins Comm_ScdType:$scd);
  let results = (outs Res<Hpf_ArrayType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$scd attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Comm_ExchangeOp : Comm_Op<"exchange", [AttrSizedOperandSegments]> {
  let summary = "Carries out SCDs, with one message between two ranks";
  let description = [{
    `data` has two arrays for each SCD: the array, and its buffer or, for a
    halo, the array again. Without `data` the op can be scheduled but not run.

    In a `broadcast`, one rank sends all the others the same message, and the
    site is a collective. An `early` exchange only starts here, and ends at the
    next `comm.wait`. Until then nothing communicates or writes its arrays.

    ```mlir
    comm.exchange %d data(%y, %buffer : !hpf.array<1 x f32>, !hpf.array<1 x f32>)
    ```

    Constraints:
    - There is at least one SCD, and none is a stream.
    - `data` is empty or has two arrays for each SCD.
    - A broadcast is not early.
  }];
  let arguments = !con((ins Variadic<Comm_ScdType>:$scds, Variadic<Hpf_ArrayType>:$data,
                            UnitAttr:$broadcast, UnitAttr:$early),
                       Comm_CollectiveAttrs);
  let assemblyFormat = "$scds (`data` `(` $data^ `:` qualified(type($data)) `)`)? attr-dict";
  let hasVerifier = 1;
}

def Comm_WaitOp : Comm_Op<"wait"> {
  let summary = "Ends the early exchange, if one is under way";
  let description = [{
    ```mlir
    comm.wait
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Comm_PipelineOp : Comm_Op<"pipeline", [AttrSizedOperandSegments, SingleBlock, NoTerminator]> {
  let summary = "An exchange in which a rank receives, runs the body, and then sends";
  let description = [{
    It carries a recurrence from rank to rank, so its connections have no cycle.
    The body does not communicate.

    ```mlir
    comm.pipeline %d data(%a, %a : !hpf.array<1 x f32>, !hpf.array<1 x f32>) {
    }
    ```

    Constraints:
    - There is at least one SCD, and all land in a halo.
    - `data` is empty or has two arrays for each SCD.
  }];
  let arguments = !con((ins Variadic<Comm_ScdType>:$scds, Variadic<Hpf_ArrayType>:$data),
                       Comm_SiteAttrs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $scds (`data` `(` $data^ `:` qualified(type($data)) `)`)? attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def Comm_StreamOp : Comm_Op<"stream", [SingleBlock, NoTerminator]> {
  let summary = "Carries out a stream SCD, and runs the body for each chunk";
  let description = [{
    A flagged store fetches each chunk first, so it uses the connections in both
    directions. The body does not communicate.

    ```mlir
    comm.stream %d, %a : !hpf.array<1 x f32> {
    ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
    }
    ```

    Constraints:
    - The SCD lands in a stream.
    - The body has one argument.
  }];
  let arguments = !con((ins Comm_ScdType:$scd, Hpf_ArrayType:$array),
                       Comm_SiteAttrs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$scd `,` $array attr-dict `:` qualified(type($array)) $region";
  let hasVerifier = 1;
}

def Comm_ElementOp : Comm_Op<"element"> {
  let summary = "The first owner of one element sends it";
  let description = [{
    `broadcast` gives it to every rank, and `collect` to rank 0 alone.

    ```mlir
    comm.element broadcast %a[%i] into %value : !hpf.array<1 x f32>, !fir.ref<f32>
    ```

    Constraints:
    - There is one index for each dimension.
  }];
  let arguments = !con((ins Hpf_ArrayType:$array, AnyType:$value, Variadic<Index>:$indices,
                            Comm_Audience:$mode),
                       Comm_CollectiveAttrs);
  let assemblyFormat = [{
    custom<Keyword>($mode) $array `[` $indices `]` `into` $value attr-dict
    `:` qualified(type($array)) `,` type($value)
  }];
  let hasVerifier = 1;
}

def Comm_BroadcastOp : Comm_Op<"broadcast"> {
  let summary = "Gives every rank the bytes of rank 0";
  let description = [{
    ```mlir
    comm.broadcast %n bytes %c4 : !fir.ref<i32>
    ```
  }];
  let arguments = !con((ins AnyType:$data, Index:$bytes),
                       Comm_CollectiveAttrs);
  let assemblyFormat = "$data `bytes` $bytes attr-dict `:` type($data)";
}

def Comm_ReduceBeginOp : Comm_Op<"reduce_begin"> {
  let summary = "Sets values to the operator's identity on every rank but 0";
  let description = [{
    It sends nothing.

    ```mlir
    comm.reduce_begin sum %s count %c1 : !fir.ref<f64>
    ```
  }];
  let arguments = (ins AnyType:$values, Index:$count, Hpf_Operator:$op);
  let assemblyFormat = "custom<Keyword>($op) $values `count` $count attr-dict `:` type($values)";
}

def Comm_ReduceOp : Comm_Op<"reduce"> {
  let summary = "Combines the ranks' values, and gives every rank the result";
  let description = [{
    Rank 0 and the first replicas of the home contribute.

    ```mlir
    comm.reduce sum %s count %c1 home %m : !fir.ref<f64>
    ```

    Constraints:
    - The operator is `sum`, `product`, `max`, `min`, `and`, `or`, `xor` or `eqv`.
  }];
  let arguments = !con((ins AnyType:$values, Index:$count, Hpf_MappingType:$home,
                            Hpf_Operator:$op),
                       Comm_CollectiveAttrs);
  let assemblyFormat = [{
    custom<Keyword>($op) $values `count` $count `home` $home attr-dict `:` type($values)
  }];
}

def Comm_SelectOp : Comm_Op<"select"> {
  let summary = "Gives every rank the data of the rank with the greatest key";
  let description = [{
    The key has `words` words of 64 bits. The connections are a reduction's.

    ```mlir
    comm.select %t bytes %c4 by %key words 2 : !fir.ref<f32>, !fir.ref<!fir.array<2xi64>>
    ```

    Constraints:
    - The key has at least one word.
  }];
  let arguments = !con((ins AnyType:$data, Index:$bytes, AnyType:$key,
                            ConfinedAttr<I64Attr, [IntPositive]>:$words),
                       Comm_CollectiveAttrs);
  let assemblyFormat = [{
    $data `bytes` $bytes `by` $key `words` $words attr-dict `:` type($data) `,` type($key)
  }];
}

def Comm_InspectOp : Comm_Op<"inspect", [AttrSizedOperandSegments, SingleBlock, NoTerminator]> {
  let summary = "Finds the elements of an array that each rank will use";
  let description = [{
    The body notes them, and the ranks tell the owners. The result is a buffer
    with each of a rank's elements once, in array element order. If the op has
    run before with the same `values`, and no array or counter among its
    `versions` has changed since, it only gives the buffer again.

    `fetches` and `stores` say whether a gather and a scatter follow. A `flagged`
    scatter stores only what was written, and one with `op` accumulates. The
    first replicas of the home store.

    ```mlir
    %buffer = comm.inspect %x home %m values(%n : index) versions(%col : !hpf.array<1 x i32>)
        : !hpf.array<1 x f64> -> !hpf.array<1 x f64> attributes {references = 1, fetches} {
    }
    ```

    Constraints:
    - The buffer has one dimension, and the elements of the array.
  }];
  let arguments = !con((ins Hpf_ArrayType:$array, Hpf_MappingType:$home, Variadic<AnyType>:$values,
                            Variadic<AnyType>:$versions,
                            ConfinedAttr<I64Attr, [IntNonNegative]>:$references, UnitAttr:$fetches,
                            UnitAttr:$stores, UnitAttr:$flagged, OptionalAttr<Hpf_Operator>:$op),
                       Comm_SiteAttrs);
  let results = (outs Hpf_ArrayType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $array `home` $home (`values` `(` $values^ `:` type($values) `)`)?
    (`versions` `(` $versions^ `:` type($versions) `)`)?
    `:` qualified(type($array)) `->` qualified(type($result)) attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def Comm_NoteOp : Comm_Op<"note"> {
  let summary = "Notes `count` elements along the first dimension, for an inspection";
  let description = [{
    The table of its reference gets the place of the first in the buffer. An
    element out of bounds ends the run, but a `guess` gets -2³¹.

    ```mlir
    comm.note 0 %x[%j] count %c1 : !hpf.array<1 x f64>
    ```

    Constraints:
    - It is inside a `comm.inspect` that has the reference.
    - There is one index for each dimension.
  }];
  let arguments = (ins Hpf_ArrayType:$array, Index:$count, Variadic<Index>:$indices,
                       I64Attr:$reference, UnitAttr:$guess);
  let assemblyFormat = [{
    $reference $array `[` $indices `]` `count` $count attr-dict `:` qualified(type($array))
  }];
  let hasVerifier = 1;
}

def Comm_TableOp : Comm_Op<"table", [NoMemoryEffect]> {
  let summary = "The places in a buffer of one reference's notes, in their order";
  let description = [{
    ```mlir
    %table = comm.table 0 %buffer : !hpf.array<1 x f64> -> !fir.ref<!fir.array<?xi32>>
    ```

    Constraints:
    - The buffer is that of a `comm.inspect` that has the reference.
  }];
  let arguments = (ins Hpf_ArrayType:$buffer, I64Attr:$reference);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $reference $buffer attr-dict `:` qualified(type($buffer)) `->` type($result)
  }];
  let hasVerifier = 1;
}

class Comm_ExecutorOp<string mnemonic> : Comm_Op<mnemonic> {
  let arguments = !con((ins Hpf_ArrayType:$array, Hpf_ArrayType:$buffer), Comm_SiteAttrs);
  let assemblyFormat = [{
    $array `,` $buffer attr-dict `:` qualified(type($array)) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Comm_GatherOp : Comm_ExecutorOp<"gather"> {
  let summary = "Fills the buffer of an inspection, unless the array is as it last was";
  let description = [{
    ```mlir
    comm.gather %x, %buffer : !hpf.array<1 x f64>, !hpf.array<1 x f64>
    ```

    Constraints:
    - The buffer is that of a `comm.inspect` that fetches.
  }];
}

def Comm_ScatterOp : Comm_ExecutorOp<"scatter"> {
  let summary = "Gives the buffer of an inspection to the owners, in the order of the ranks";
  let description = [{
    ```mlir
    comm.scatter %x, %buffer : !hpf.array<1 x f64>, !hpf.array<1 x f64>
    ```

    Constraints:
    - The buffer is that of a `comm.inspect` that stores.
  }];
}

def Comm_ShareOp : Comm_Op<"share", [AllTypesMatch<["array", "result"]>]> {
  let summary = "Puts an array in shared memory, for the next `comm.cached`";
  let description = [{
    An `hpf.element` of the result may be any element. It is this rank's copy,
    in a block that is fetched on a miss. With `stores`, the elements that have
    `marks` go to their owners at the end, who combine them if there is an `op`.
    With `snapshot`, the owners may meanwhile write to the array itself.

    ```mlir
    %shared = comm.share %x block 128 : !hpf.array<1 x f64>
    ```

    Constraints:
    - A block has 32 to 512 bytes.
  }];
  let arguments = (ins Hpf_ArrayType:$array,
                       ConfinedAttr<I64Attr, [IntMinValue<32>, IntMaxValue<512>]>:$block,
                       UnitAttr:$stores, UnitAttr:$snapshot, OptionalAttr<Hpf_Operator>:$op);
  let results = (outs Hpf_ArrayType:$result);
  let assemblyFormat = "$array `block` $block attr-dict `:` qualified(type($array))";
}

def Comm_PrefetchOp : Comm_Op<"prefetch", [AttrSizedOperandSegments, HasParent<"CachedOp">]> {
  let summary = "Has the owners send the blocks of shared memory that hold regular sections";
  let description = [{
    The operands are those of a `comm.exchange` that only fetches. A message is
    as long as the blocks in which its elements lie, and sets up its own path.

    ```mlir
    comm.prefetch %d data(%a, %a : !hpf.array<1 x f32>, !hpf.array<1 x f32>) block 128
    ```

    Constraints:
    - It stands directly in a `comm.cached`.
    - A block has 32 to 512 bytes.
  }];
  let arguments = (ins Variadic<Comm_ScdType>:$scds, Variadic<Hpf_ArrayType>:$data,
                       ConfinedAttr<I64Attr, [IntMinValue<32>, IntMaxValue<512>]>:$block);
  let assemblyFormat = "$scds `data` `(` $data `:` qualified(type($data)) `)` `block` $block attr-dict";
}

def Comm_CachedOp : Comm_Op<"cached", [SingleBlock, NoTerminator]> {
  let summary = "Runs a body that uses shared memory, and then a barrier";
  let description = [{
    The misses and the stores are its messages. The first replicas of the home
    store. The body does not communicate otherwise.

    ```mlir
    comm.cached home %m {
    }
    ```
  }];
  let arguments = !con((ins Hpf_MappingType:$home), Comm_SiteAttrs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`home` $home attr-dict-with-keyword $region";
}

def Comm_CallOp : Comm_Op<"call"> {
  let summary = "A call that may send, in the skeleton of an MPI program or a training step";
  let description = [{
    Only some ranks may run it. `symbol` is its name in the communication
    sequence, which is the module attribute `comm.sequence`. Its `pattern` holds
    every connection that it may use, whatever its class. `to_self` lists the
    ranks that send to themselves, `formulas` the closed forms of its peers, and
    `communicator` says where that was made, unless it is the world.

    A collective whose members are known lists them in `members`, with -1 between
    two communicators. Its `roots` then has the root's position among them.

`stage` counts the run-time values that arrive before it first runs. A
    persistent call shares no phase with a call of an earlier stage.

    ```mlir
    comm.call "MPI_Send" as "P2P" {site = 0, kind = "p2p", pattern_class = "static",
                                   pattern = #comm.pattern<0 -> 1 : 8>}
    ```
  }];
  let arguments = !con((ins StrAttr:$function, StrAttr:$symbol, OptionalAttr<I64Attr>:$stage,
                            OptionalAttr<StrAttr>:$formulas, OptionalAttr<StrAttr>:$communicator,
                            OptionalAttr<DenseI64ArrayAttr>:$to_self,
                            OptionalAttr<DenseI64ArrayAttr>:$members),
                       Comm_CollectiveAttrs);
  let assemblyFormat = "$function `as` $symbol attr-dict";
}
