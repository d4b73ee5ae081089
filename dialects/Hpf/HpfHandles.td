// The ops by which a program finds an array, and its mapping, at run time.

def Hpf_AttachOp : Hpf_Op<"attach"> {
  let summary = "Makes an address stand for an array";
  let description = [{
    The address is that in a Fortran descriptor, so every copy of the descriptor
    leads to the array. When flang's runtime frees the address, the array is
    freed too.

    ```mlir
    hpf.attach %handle to %address
    ```
  }];
  let arguments = (ins I64:$handle, I64:$address);
  let assemblyFormat = "$handle `to` $address attr-dict";
}

def Hpf_AttachedOp : Hpf_Op<"attached", [MemoryEffects<[MemRead]>]> {
  let summary = "The handle of the array that an address stands for, or 0";
  let description = [{
    ```mlir
    %handle = hpf.attached %address
    ```
  }];
  let arguments = (ins I64:$address);
  let results = (outs I64:$result);
  let assemblyFormat = "$address attr-dict";
}

def Hpf_DetachOp : Hpf_Op<"detach"> {
  let summary = "Frees the array that an address stands for, if there is one";
  let description = [{
    ```mlir
    hpf.detach %address
    ```
  }];
  let arguments = (ins I64:$address);
  let assemblyFormat = "$address attr-dict";
}

def Hpf_Question : Keyword<["lower", "upper", "origin", "block"]>;

def Hpf_InquireOp : Hpf_Op<"inquire", [NoMemoryEffect]> {
  let summary = "A number in the mapping that an array has at run time";
  let description = [{
    `lower` and `upper` are the bounds of a dimension, which counts from 0.
    `origin` is the index that lies on the first cell of its template, and
    `block` the number of consecutive cells that a processor has. The result is
    `otherwise` if the handle is 0, or the dimension has no such number.

    ```mlir
    %n = hpf.inquire upper 1 of %handle otherwise %c0
    ```
  }];
  let arguments = (ins I64:$handle, Index:$otherwise, Hpf_Question:$question, I64Attr:$dimension);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    custom<Keyword>($question) $dimension `of` $handle `otherwise` $otherwise attr-dict
  }];
}

def Hpf_FitsOp : Hpf_Op<"fits", [NoMemoryEffect]> {
  let summary = "Whether an array has the bounds and the owners of a mapping, or its handle is 0";
  let description = [{
    ```mlir
    %fits = hpf.fits %handle, %m
    ```
  }];
  let arguments = (ins I64:$handle, Hpf_MappingType:$mapping);
  let results = (outs I1:$result);
  let assemblyFormat = "$handle `,` $mapping attr-dict";
}

def Hpf_UnbindOp : Hpf_Op<"unbind"> {
  let summary = "Ends the code in which an `hpf.exclusive` array has no other name";
  let description = [{
    No pass joins loops across it.

    ```mlir
    hpf.unbind %a : !hpf.array<2 x f64>
    ```
  }];
  let arguments = (ins Hpf_ArrayType:$array);
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}
