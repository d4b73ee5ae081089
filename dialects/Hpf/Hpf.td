// The ops of the hpf dialect.

include "Hpf/HpfBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Hpf_Op<string mnemonic, list<Trait> traits = []> : Op<Hpf_Dialect, mnemonic, traits>;

def Hpf_Mode : Keyword<["read", "write", "update"]>;
def Hpf_Irregular : Keyword<["inspected", "shared"]>;
def Hpf_RemarkKind : Keyword<["fallback", "replicated", "serial", "unmapped", "widened", "mismatch",
                              "hint", "mapping", "optimised", "placement", "unmodelled",
                              "unmatched", "abort", "inspected", "shared", "ordered", "buffered",
                              "input", "unreached"]>;

//===----------------------------------------------------------------------===//
// Mappings
//===----------------------------------------------------------------------===//

def Hpf_RankOp : Hpf_Op<"rank", [Pure]> {
  let summary = "The number of this rank, from 0";
  let description = [{
    ```mlir
    %rank = hpf.rank
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Hpf_ExtentOp : Hpf_Op<"extent", [Pure]> {
  let summary = "One extent of the squarest grid over all ranks";
  let description = [{
    A module with the attribute `hpf.any_ranks` learns its number of ranks at
    start-up. That number is the extent of a grid with one axis.

    ```mlir
    %rows = hpf.extent 0 of 2
    ```

    Constraints:
    - The grid has the axis.
  }];
  let arguments = (ins I64Attr:$axis, I64Attr:$axes);
  let results = (outs Index:$result);
  let assemblyFormat = "$axis `of` $axes attr-dict";
  let hasVerifier = 1;
}

class Hpf_DivisionOp<string mnemonic> : Hpf_Op<mnemonic, [Pure]> {
  let arguments = (ins Index:$lhs, Index:$rhs);
  let results = (outs Index:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict";
}

def Hpf_FloorDivideOp : Hpf_DivisionOp<"floor_divide"> {
  let summary = "Division that rounds down";
  let description = [{
    A divisor of 0 counts as 1, so the op may move out of the branch that guards it.

    ```mlir
    %block = hpf.floor_divide %i, %k
    ```
  }];
}

def Hpf_ModuloOp : Hpf_DivisionOp<"modulo"> {
  let summary = "The remainder of `hpf.floor_divide`, which has the sign of the divisor";
  let description = [{
    ```mlir
    %wrapped = hpf.modulo %i, %n
    ```
  }];
}

def Hpf_ProcessorsOp : Hpf_Op<"processors", [NoMemoryEffect]> {
  let summary = "A grid of the first ranks";
  let description = [{
    Processors are numbered with the first axis fastest. A grid with no axes
    stands for all ranks.

    ```mlir
    %p = hpf.processors (2, s0) [%n]
    ```

    Constraints:
    - Extents use no variables, and only the symbols given.
    - A constant extent is at least 1.
  }];
  let arguments = (ins Variadic<Index>:$symbols, AffineMapAttr:$extents);
  let results = (outs Hpf_ProcessorsType:$result);
  let assemblyFormat = "custom<Subscripts>($extents) (` ` `[` $symbols^ `]`)? attr-dict";
  let hasVerifier = 1;
}

def Hpf_DistributeOp : Hpf_Op<"distribute", [NoMemoryEffect]> {
  let summary = "Spreads an index space over processors";
  let description = [{
    Each dimension is `*` (collapsed), `block`, `block(k)`, `cyclic` or
    `cyclic(k)`. The other dimensions than `*` take the grid's axes in order.
    Cell `t` belongs to coordinate `((t - lower) div k) mod p`, and `block` has
    `k = ceil(extent / p)`.

    ```mlir
    %t = hpf.distribute "t" (1:100, 0:s0) as (block, cyclic(2)) onto %p [%n]
    ```

    Constraints:
    - There is one format for each dimension.
    - As many dimensions are distributed as the grid has axes.
    - A constant `k` is at least 1.
  }];
  let arguments = (ins Hpf_ProcessorsType:$processors, Variadic<Index>:$symbols,
                       StrAttr:$name, RangesAttr:$bounds, DenseI64ArrayAttr:$formats,
                       AffineMapAttr:$sizes);
  let results = (outs Hpf_MappingType:$result);
  let assemblyFormat = [{
    $name custom<Ranges>($bounds) `as` custom<Formats>($formats, $sizes) `onto` $processors
    (` ` `[` $symbols^ `]`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Hpf_AlignOp : Hpf_Op<"align", [NoMemoryEffect]> {
  let summary = "Places an index space on another mapping";
  let description = [{
    Element `(d0, d1, …)` lives where the target's subscripted element lives.
    `*` replicates it along that dimension of the target.

    ```mlir
    %x = hpf.align "x" (1:5, 1:5) with %t (d1 * 2, d0 + 2, *)
    ```

    Constraints:
    - There is one subscript for each dimension of the target.
    - A subscript is linear in at most one variable.
    - No variable occurs in two subscripts.
  }];
  let arguments = (ins Hpf_MappingType:$target, Variadic<Index>:$symbols, StrAttr:$name,
                       RangesAttr:$bounds, AffineMapAttr:$subscripts,
                       DenseI64ArrayAttr:$replicated);
  let results = (outs Hpf_MappingType:$result);
  let assemblyFormat = [{
    $name custom<Ranges>($bounds) `with` $target custom<Alignment>($subscripts, $replicated)
    (` ` `[` $symbols^ `]`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Hpf_InheritOp : Hpf_Op<"inherit", [NoMemoryEffect]> {
  let summary = "The mapping that an array has at run time";
  let description = [{
    The array is given by its `hpf.handle`, and has these bounds. If the handle
    is 0, the program does not use the result.

    ```mlir
    %m = hpf.inherit "a" (1:s0, 1:8) from %handle [%n]
    ```

    Constraints:
    - Bounds use no variables, and only the symbols given.
  }];
  let arguments = (ins I64:$handle, Variadic<Index>:$symbols, StrAttr:$name, RangesAttr:$bounds);
  let results = (outs Hpf_MappingType:$result);
  let assemblyFormat = [{
    $name custom<Ranges>($bounds) `from` $handle (` ` `[` $symbols^ `]`)? attr-dict
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

def Hpf_AllocateOp : Hpf_Op<"allocate"> {
  let summary = "Allocates this rank's part of an array";
  let description = [{
    `halo` gives the overlap below and above in each dimension. With `static`,
    all ops that name that key give one array, which is allocated, and zeroed,
    by the first of them to run. With `may_fail`, a lack of memory does not end
    the run, and `hpf.has_storage` tells of it.

    ```mlir
    %a = hpf.allocate %m halo [1, 1, 0, 0] : !hpf.array<2 x f64>
    ```

    Constraints:
    - The array has the rank of the mapping.
    - `halo` has two widths for each dimension, and none is negative.
  }];
  let arguments = (ins Hpf_MappingType:$mapping, OptionalAttr<DenseI64ArrayAttr>:$halo,
                       UnitAttr:$zeroed, UnitAttr:$may_fail, OptionalAttr<StrAttr>:$key);
  let results = (outs Res<Hpf_ArrayType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $mapping (`static` $key^)? (`halo` $halo^)? (`zeroed` $zeroed^)?
    (`may_fail` $may_fail^)? attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Hpf_HasStorageOp : Hpf_Op<"has_storage", [Pure]> {
  let summary = "Whether there was memory for an array that may fail to get it";
  let description = [{
    The answer depends on the average size of a rank's part, so ranks on like
    nodes agree on it.

    ```mlir
    %fits = hpf.has_storage %a : !hpf.array<2 x f64>
    ```
  }];
  let arguments = (ins Hpf_ArrayType:$array);
  let results = (outs I1:$result);
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}

def Hpf_ViewOp : Hpf_Op<"view"> {
  let summary = "Describes an ordinary array as a mapped one";
  let description = [{
    Every rank holds the whole Fortran variable, so the mapping distributes
    nothing. Freeing the view leaves the variable alone.

    ```mlir
    %v = hpf.view %variable, %m : !fir.ref<!fir.array<10xf32>> -> !hpf.array<1 x f32>
    ```

    Constraints:
    - The array has the rank of the mapping.
  }];
  let arguments = (ins AnyType:$variable, Hpf_MappingType:$mapping);
  let results = (outs Res<Hpf_ArrayType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $variable `,` $mapping attr-dict `:` type($variable) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Hpf_FreeOp : Hpf_Op<"free"> {
  let summary = "Releases an array, a view or a buffer";
  let description = [{
    ```mlir
    hpf.free %a : !hpf.array<2 x f64>
    ```
  }];
  let arguments = (ins Arg<Hpf_ArrayType, "", [MemFree]>:$array);
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}

def Hpf_HandleOp : Hpf_Op<"handle", [NoMemoryEffect]> {
  let summary = "An integer that stands for an array, and can be kept in a variable";
  let description = [{
    It is valid until the array is freed. No array has the handle 0.

    ```mlir
    %handle = hpf.handle %a : !hpf.array<2 x f64>
    ```
  }];
  let arguments = (ins Hpf_ArrayType:$array);
  let results = (outs I64:$result);
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}

def Hpf_BindOp : Hpf_Op<"bind", [NoMemoryEffect]> {
  let summary = "The array that has a handle, and is known to have a mapping";
  let description = [{
    If the handle is 0, the program does no more with the result than free it.

    ```mlir
    %a = hpf.bind %handle, %m : !hpf.array<2 x f64>
    ```

    Constraints:
    - The array has the rank of the mapping.
  }];
  let arguments = (ins I64:$handle, Hpf_MappingType:$mapping);
  let results = (outs Hpf_ArrayType:$result);
  let assemblyFormat = "$handle `,` $mapping attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Hpf_ElementOp : Hpf_Op<"element", [NoMemoryEffect]> {
  let summary = "The address of an element, by its global indices";
  let description = [{
    Until `--derive-scd`, this is any element, wherever it lives. Afterwards it
    is one in this rank's memory, and `marks` notes in a flagged buffer that the
    element is written.

    ```mlir
    %x = hpf.element %a[%i, %j] : !hpf.array<2 x f64> -> !fir.ref<f64>
    ```

    Constraints:
    - There is one index for each dimension.
  }];
  let arguments = (ins Hpf_ArrayType:$array, Variadic<Index>:$indices, UnitAttr:$marks);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $array `[` $indices `]` (`marks` $marks^)? attr-dict `:` qualified(type($array)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Hpf_RequireOp : Hpf_Op<"require"> {
  let summary = "Ends the run unless an element is in bounds";
  let description = [{
    The message names the line and the indices. The result is 0. With `fails`,
    the element is known to be out of bounds, so nothing after the op runs.

    ```mlir
    %zero = hpf.require %a[%i] : !hpf.array<1 x f64>
    ```

    Constraints:
    - There is one index for each dimension.
  }];
  let arguments = (ins Hpf_ArrayType:$array, Variadic<Index>:$indices, UnitAttr:$fails);
  let results = (outs Index:$result);
  let assemblyFormat = "$array `[` $indices `]` attr-dict `:` qualified(type($array))";
  let hasVerifier = 1;
}

def Hpf_StoreOp : Hpf_Op<"store"> {
  let summary = "The owners of an element store a value that every rank has";
  let description = [{
    ```mlir
    hpf.store %value to %a[%i] : !fir.ref<f64>, !hpf.array<1 x f64>
    ```

    Constraints:
    - There is one index for each dimension.
  }];
  let arguments = (ins Hpf_ArrayType:$array, AnyType:$value, Variadic<Index>:$indices);
  let assemblyFormat = [{
    $value `to` $array `[` $indices `]` attr-dict `:` type($value) `,` qualified(type($array))
  }];
  let hasVerifier = 1;
}

def Hpf_MoveOp : Hpf_Op<"move", [AllTypesMatch<["from", "to"]>]> {
  let summary = "Copies a section to an array that is mapped alike, by swapping their storage";
  let description = [{
    Afterwards the section of `from` is undefined. The elements outside it stay
    as they were in both arrays or, with `all`, are copied too. The cost follows
    those elements alone. Nothing is sent.

    ```mlir
    hpf.move %t to %u for (2:99, 2:99) : !hpf.array<2 x f64>
    ```

    Constraints:
    - There is one range for each dimension.
  }];
  let arguments = (ins Hpf_ArrayType:$from, Hpf_ArrayType:$to, Variadic<Index>:$symbols,
                       RangesAttr:$ranges, UnitAttr:$all);
  let assemblyFormat = [{
    $from `to` $to `for` custom<Ranges>($ranges) (` ` `[` $symbols^ `]`)? (`all` $all^)? attr-dict
    `:` qualified(type($from))
  }];
  let hasVerifier = 1;
}

def Hpf_StreamOp : Hpf_Op<"stream", [SingleBlock, NoTerminator]> {
  let summary = "Passes an array section through rank 0, a chunk at a time";
  let description = [{
    The body runs on every rank for each chunk, in array element order, and the
    chunk holds data on rank 0. `read` gives the body the elements, `write`
    stores what the body leaves, and `update` does both.

    ```mlir
    hpf.stream read %a (d0 * 2) for (1:5) : !hpf.array<1 x f32> {
    ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
    }
    ```

    Constraints:
    - There is one subscript for each dimension.
    - The body has one argument.
  }];
  let arguments = (ins Hpf_ArrayType:$array, Variadic<Index>:$symbols,
                       Hpf_Mode:$mode,
                       AffineMapAttr:$subscripts, RangesAttr:$ranges);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<Keyword>($mode) $array custom<Subscripts>($subscripts) `for` custom<Ranges>($ranges)
    (` ` `[` $symbols^ `]`)? attr-dict `:` qualified(type($array)) $region
  }];
  let hasVerifier = 1;
}

def Hpf_PackOp : Hpf_Op<"pack"> {
  let summary = "Copies the elements of a section that this rank owns to an ordinary array";
  let description = [{
    Dimension `k` of the copy holds the owned values of `dk` in increasing
    order, from index 1. If the rank owns no element, every extent is 0. Nothing
    is sent.

    ```mlir
    %part = hpf.pack %a (d0 * 2, 3) for (1:s0) [%n] : !hpf.array<2 x f32> -> !fir.box<!fir.array<?xf32>>
    ```

    Constraints:
    - There is one subscript for each dimension.
    - A subscript is linear in at most one variable.
  }];
  let arguments = (ins Hpf_ArrayType:$array, Variadic<Index>:$symbols, AffineMapAttr:$subscripts,
                       RangesAttr:$ranges);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $array custom<Subscripts>($subscripts) `for` custom<Ranges>($ranges)
    (` ` `[` $symbols^ `]`)? attr-dict `:` qualified(type($array)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Hpf_UnpackOp : Hpf_Op<"unpack"> {
  let summary = "Frees the copy that `hpf.pack` made of the same section";
  let description = [{
    With `stores`, the copy's elements first go back to the array.

    ```mlir
    hpf.unpack %part to %a (d0 * 2, 3) for (1:s0) [%n] {stores} : !fir.box<!fir.array<?xf32>>, !hpf.array<2 x f32>
    ```

    Constraints:
    - There is one subscript for each dimension.
    - A subscript is linear in at most one variable.
  }];
  let arguments = (ins Hpf_ArrayType:$array, AnyType:$part, Variadic<Index>:$symbols,
                       AffineMapAttr:$subscripts, RangesAttr:$ranges, UnitAttr:$stores);
  let assemblyFormat = [{
    $part `to` $array custom<Subscripts>($subscripts) `for` custom<Ranges>($ranges)
    (` ` `[` $symbols^ `]`)? attr-dict `:` type($part) `,` qualified(type($array))
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// The normal form
//===----------------------------------------------------------------------===//

def Hpf_ParallelOp : Hpf_Op<"parallel", [SingleBlock, NoTerminator]> {
  let summary = "A region whose iterations run where their home element lives";
  let description = [{
    The ranges are the region's axes, `d0` outermost. A rank enters the region if
    it owns the home of some point, and each `hpf.for` in it then visits that
    rank's points in increasing order. With no axes, the body runs once on the
    owners of one element. The body starts with its summaries (`hpf.access`,
    `hpf.reduction`, `hpf.last_value`), and may hold any serial code.

    With `margins`, a rank first visits the points that lie at least so far
    from its first and last along each axis. It then does what `comm.wait`
    does, and visits the rest.

    ```mlir
    hpf.parallel (2:9) home %m (d0) {
      %left = hpf.access read %b (d0 - 1) for (2:9) : !hpf.array<1 x f32>
      %own = hpf.access write %a (d0) for (2:9) : !hpf.array<1 x f32>
      hpf.for 0 %i = %c2 to %c9 step %c1 {
      }
    }
    ```

    Constraints:
    - The home has one subscript for each dimension of its mapping.
    - A home subscript is linear in at most one axis.
    - Parallel regions do not nest.
    - There is one margin for each axis.
  }];
  let arguments = (ins Hpf_MappingType:$home, Variadic<Index>:$symbols, RangesAttr:$ranges,
                       AffineMapAttr:$subscripts, OptionalAttr<DenseI64ArrayAttr>:$margins);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<Ranges>($ranges) `home` $home custom<Subscripts>($subscripts)
    (` ` `[` $symbols^ `]`)? attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def Hpf_ForOp : Hpf_Op<"for", [SingleBlock, NoTerminator, RecursiveMemoryEffects]> {
  let summary = "Visits this rank's points along one axis";
  let description = [{
    The bounds lie within the axis, and may depend on outer loops. The step is
    positive.

    ```mlir
    hpf.for 1 %i = %j to %n step %c1 {
    }
    ```

    Constraints:
    - It is inside an `hpf.parallel` that has the axis.
  }];
  let arguments = (ins Index:$lowerBound, Index:$upperBound, Index:$step, I64Attr:$axis);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Hpf_AccessOp : Hpf_Op<"access", [HasParent<"ParallelOp">, AllTypesMatch<["array", "result"]>]> {
  let summary = "Summarises the elements that a parallel region uses";
  let description = [{
    The result stands for the array in the `hpf.element` ops that are
    summarised. The first variables are the region's axes, perhaps over a
    smaller range; any others stand for serial loops in the body. `write` sets
    every element of the summary, and `update` may read or set any. `local`
    promises that the home's owners are the element's, or for a read among them.

    A `carried` read wants the values that the owners leave at the end of the
    region. If `tile` names one of its variables, that of the loop with the
    attribute `hpf.tile`, the region may run one range of it after another.

    An `irregular` access uses some of its elements, and only the run tells
    which. It is `inspected` if their subscripts can be worked out before the
    region, and otherwise `shared`. With `op`, the region only accumulates into
    them, as for `hpf.reduction`.

    ```mlir
    %row = hpf.access read %a (d0, d1) for (1:8, 1:s0) [%n] : !hpf.array<2 x f32>
    ```

    Constraints:
    - There is one subscript for each dimension.
    - There is a range for each axis of the region, and for each variable used.
    - Only a read is carried.
    - Only an irregular update has an operator.
  }];
  let arguments = (ins Hpf_ArrayType:$array, Variadic<Index>:$symbols,
                       Hpf_Mode:$mode,
                       AffineMapAttr:$subscripts, RangesAttr:$ranges, UnitAttr:$local,
                       UnitAttr:$carried, OptionalAttr<I64Attr>:$tile,
                       OptionalAttr<Hpf_Irregular>:$irregular,
                       OptionalAttr<Hpf_Operator>:$op);
  let results = (outs Hpf_ArrayType:$result);
  let assemblyFormat = [{
    custom<Keyword>($mode) $array custom<Subscripts>($subscripts) `for` custom<Ranges>($ranges)
    (` ` `[` $symbols^ `]`)? (`local` $local^)? (`carried` $carried^)? attr-dict
    `:` qualified(type($array))
  }];
  let hasVerifier = 1;
}

def Hpf_ReductionOp : Hpf_Op<"reduction", [HasParent<"ParallelOp">]> {
  let summary = "Names a variable that a parallel region only accumulates into";
  let description = [{
    The variable is a scalar or a contiguous array that every rank holds.

    ```mlir
    hpf.reduction sum %s : !fir.ref<f64>
    ```

    Constraints:
    - The operator is `sum`, `product`, `max`, `min`, `and`, `or`, `xor` or `eqv`.
  }];
  let arguments = (ins AnyType:$variable, Hpf_Operator:$op);
  let assemblyFormat = "custom<Keyword>($op) $variable attr-dict `:` type($variable)";
}

def Hpf_LastValueOp : Hpf_Op<"last_value", [HasParent<"ParallelOp">]> {
  let summary = "Names a private variable that is used after a parallel region";
  let description = [{
    `key` is an array of `i64` in which the body records the iteration that last
    set the variable. Afterwards every rank has the value of the rank with the
    greatest key.

    ```mlir
    hpf.last_value %t by %key : !fir.ref<f32>, !fir.ref<!fir.array<2xi64>>
    ```

    Constraints:
    - It stands directly in an `hpf.parallel`.
  }];
  let arguments = (ins AnyType:$variable, AnyType:$key);
  let assemblyFormat = "$variable `by` $key attr-dict `:` type($variable) `,` type($key)";
}

def Hpf_RemarkOp : Hpf_Op<"remark", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Something that the user should know about the op's location";
  let description = [{
    ```mlir
    hpf.remark "fallback" "this loop runs in serial order"
    ```

    Constraints:
    - It stands directly in the module.
  }];
  let arguments = (ins Hpf_RemarkKind:$kind, StrAttr:$message);
  let assemblyFormat = "$kind $message attr-dict";
}

include "Hpf/HpfHandles.td"
include "Hpf/HpfImport.td"
