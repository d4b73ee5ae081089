// The ops that stand only between the passes of --import-hpf.

class Hpf_DirectiveOp<string mnemonic, list<Trait> traits = []>
    : Hpf_Op<"directive." # mnemonic, traits>;

class Hpf_BoxDirectiveOp<string mnemonic> : Hpf_DirectiveOp<mnemonic> {
  let arguments = (ins Variadic<Index>:$symbols, StrAttr:$name, RangesAttr:$bounds);
  let assemblyFormat = "$name custom<Ranges>($bounds) (` ` `[` $symbols^ `]`)? attr-dict";
  let hasVerifier = 1;
}

def Hpf_DirectiveProcessorsOp : Hpf_BoxDirectiveOp<"processors"> {
  let summary = "A PROCESSORS directive";
  let description = [{
    ```mlir
    hpf.directive.processors "p" (1:2, 1:s0) [%n]
    ```
  }];
}

def Hpf_DirectiveTemplateOp : Hpf_BoxDirectiveOp<"template"> {
  let summary = "A TEMPLATE directive";
  let description = [{
    ```mlir
    hpf.directive.template "t" (0:99)
    ```
  }];
}

def Hpf_DirectiveDistributeOp : Hpf_DirectiveOp<"distribute", [AttrSizedOperandSegments]> {
  let summary = "A DISTRIBUTE directive or, if `executable`, a REDISTRIBUTE";
  let description = [{
    Without a variable, the name is a template's. With no formats, every
    dimension is `block`.

    ```mlir
    hpf.directive.distribute "a" (%a : !fir.ref<!fir.array<8x8xf32>>) as (block, *) onto "p"
    ```

    Constraints:
    - There is one size for each format, and it uses only the symbols given.
  }];
  let arguments = (ins Optional<AnyType>:$variable, Variadic<Index>:$symbols, StrAttr:$name,
                       DenseI64ArrayAttr:$formats, AffineMapAttr:$sizes,
                       OptionalAttr<StrAttr>:$onto, UnitAttr:$executable);
  let assemblyFormat = [{
    $name (` ` `(` $variable^ `:` type($variable) `)`)? `as` custom<Formats>($formats, $sizes)
    (`onto` $onto^)? (` ` `[` $symbols^ `]`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Hpf_DirectiveAlignOp : Hpf_DirectiveOp<"align", [AttrSizedOperandSegments]> {
  let summary = "An ALIGN directive or, if `executable`, a REALIGN";
  let description = [{
    The subscripts are as in `hpf.align`. In those that `triplets` lists, a
    variable counts from the lower bound of its dimension. To those that `open`
    lists, the target's lower bound is added.

    ```mlir
    hpf.directive.align "b" (%b : !fir.ref<!fir.array<8xf32>>) with "t" at (d0 * 2, *)
    ```

    Constraints:
    - A subscript is linear in at most one variable, and uses only the symbols given.
  }];
  let arguments = (ins Optional<AnyType>:$variable, Optional<AnyType>:$target,
                       Variadic<Index>:$symbols, StrAttr:$name, StrAttr:$target_name,
                       AffineMapAttr:$subscripts, DenseI64ArrayAttr:$replicated,
                       OptionalAttr<DenseI64ArrayAttr>:$triplets,
                       OptionalAttr<DenseI64ArrayAttr>:$open, UnitAttr:$executable);
  let assemblyFormat = [{
    $name (` ` `(` $variable^ `:` type($variable) `)`)? `with` $target_name
    (`of` $target^ `:` type($target))? `at` custom<Alignment>($subscripts, $replicated)
    (` ` `[` $symbols^ `]`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Hpf_DirectiveShadowOp : Hpf_DirectiveOp<"shadow"> {
  let summary = "A SHADOW directive";
  let description = [{
    Each dimension has a width below and a width above.

    ```mlir
    hpf.directive.shadow %a (1, 1) : !fir.ref<!fir.array<8xf32>>
    ```
  }];
  let arguments = (ins AnyType:$variable, Variadic<Index>:$symbols, AffineMapAttr:$widths);
  let assemblyFormat = [{
    $variable custom<Subscripts>($widths) (` ` `[` $symbols^ `]`)? attr-dict `:` type($variable)
  }];
  let hasVerifier = 1;
}

def Hpf_Property : Keyword<["dynamic", "inherit"]>;

def Hpf_DirectiveAttributeOp : Hpf_DirectiveOp<"attribute"> {
  let summary = "A DYNAMIC or INHERIT directive";
  let description = [{
    ```mlir
    hpf.directive.attribute dynamic %a : !fir.ref<!fir.array<8xf32>>
    ```
  }];
  let arguments = (ins Optional<AnyType>:$variable, Hpf_Property:$property);
  let assemblyFormat = "custom<Keyword>($property) ($variable^ `:` type($variable))? attr-dict";
}

def Hpf_DirectiveIndependentOp : Hpf_DirectiveOp<"independent", [AttrSizedOperandSegments]> {
  let summary = "An INDEPENDENT directive, for so many loops of the nest that follows";
  let description = [{
    ```mlir
    hpf.directive.independent 1 new(%t : !fir.ref<f32>) reduction(%s : !fir.ref<f32>)
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$fresh, Variadic<AnyType>:$reduced, PositiveAttr:$depth);
  let assemblyFormat = [{
    $depth (`new` `(` $fresh^ `:` type($fresh) `)`)?
    (`reduction` `(` $reduced^ `:` type($reduced) `)`)? attr-dict
  }];
}

def Hpf_DirectiveOnHomeOp : Hpf_DirectiveOp<"on_home"> {
  let summary = "An ON HOME directive";
  let description = [{
    ```mlir
    hpf.directive.on_home %element : !fir.ref<f32>
    ```
  }];
  let arguments = (ins AnyType:$element);
  let assemblyFormat = "$element attr-dict `:` type($element)";
}

def Hpf_Model : Keyword<["hpf", "local", "serial"], "ccopt_directives::ExtrinsicKind">;

def Hpf_DirectiveExtrinsicOp : Hpf_DirectiveOp<"extrinsic"> {
  let summary = "The EXTRINSIC prefix of its procedure";
  let description = [{
    ```mlir
    hpf.directive.extrinsic local
    ```
  }];
  let arguments = (ins Hpf_Model:$model);
  let assemblyFormat = "custom<Keyword>($model) attr-dict";
}

def Hpf_StandsForOp : Hpf_Op<"stands_for"> {
  let summary = "Says that the elements of a declared variable are those of a mapped array";
  let description = [{
    With `copying`, the variable is a copy of that dummy argument. The copy goes
    if both turn out to be mapped alike.

    ```mlir
    hpf.stands_for %variable, %a : !fir.ref<!fir.array<8xf32>>, !hpf.array<1 x f32>
    ```
  }];
  let arguments = (ins AnyType:$variable, Hpf_ArrayType:$array, Optional<AnyType>:$dummy);
  let assemblyFormat = [{
    $variable `,` $array attr-dict `:` type($variable) `,` qualified(type($array))
    (`copying` $dummy^ `:` type($dummy))?
  }];
}

def Hpf_BesideOp : Hpf_Op<"beside", [NoMemoryEffect]> {
  let summary = "The mapping that puts an index space where the elements of a variable are";
  let description = [{
    ```mlir
    %m = hpf.beside "x" (1:8) of %variable : !fir.box<!fir.array<?xf32>>
    ```

    Constraints:
    - Bounds use no variables, and only the symbols given.
  }];
  let arguments = (ins AnyType:$variable, Variadic<Index>:$symbols, StrAttr:$name, RangesAttr:$bounds);
  let results = (outs Hpf_MappingType:$result);
  let assemblyFormat = [{
    $name custom<Ranges>($bounds) `of` $variable (` ` `[` $symbols^ `]`)? attr-dict `:` type($variable)
  }];
  let hasVerifier = 1;
}

def Hpf_ReleaseOp : Hpf_Op<"release"> {
  let summary = "Frees the array that a variable stands for";
  let description = [{
    ```mlir
    hpf.release %variable : !fir.ref<!fir.array<8xf32>>
    ```
  }];
  let arguments = (ins AnyType:$variable);
  let assemblyFormat = "$variable attr-dict `:` type($variable)";
}
