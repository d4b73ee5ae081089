// The comm dialect and its types, which the phase dialect uses too.

#ifndef CCOPT_COMM_BASE_TD
#define CCOPT_COMM_BASE_TD

include "Hpf/HpfBase.td"

def Comm_Mpi : Mark<"comm.mpi", UnitAttr, onModule,
    "The program runs over MPI, and needs no phases">;
def Comm_Profile : Mark<"comm.profile", UnitAttr, onModule,
    "A run over MPI ends with the time of each site">;
def Comm_Deep : Mark<"comm.deep", UnitAttr, ["comm.exchange"],
    "It fetches the halos of several time steps, and no pass moves or changes it">;
def Comm_Sequence : Mark<"comm.sequence", StrAttr, onModule,
    "The communication sequence of an MPI program">;
def Comm_Bytes : Mark<"comm.bytes", I64Attr, ["comm.exchange", "comm.call"],
    "The size of a likely message of a broadcast of sections, or of the value of a collective call. Any other exchange that has it is an all-gather of so many bytes">;
def Comm_Point : Mark<"comm.point", I64Attr, [],
    "In the skeleton of an MPI program, the place in the real program just before this op">;

def Comm_Dialect : Dialect {
  let name = "comm";
  let cppNamespace = "::ccopt::comm";
  let summary = "Who sends what to whom";
  let description = [{
    The `comm` dialect describes communication, first logically, by array
    sections, and after `--lower-scd` physically too, by ranks and bytes. An op
    that moves data is a *site*. Every rank runs each site, but for `comm.call`.

    `--lower-scd` gives a site these attributes:
    - `site`, its number.
    - `kind`, such as `shift`, `broadcast`, `reduce` or `transpose`. The
      sites of an inspection are `inspect` and `indirect`, and shared memory is `shared`.
    - `pattern_class`: `static` if its connections are known before the run,
      `dynamic` if they depend on the innermost loop around it, and otherwise
      `persistent`.
    - `pattern`, every connection that it may use, with the bytes of the
      largest message. An exchange or stream has one only if it is static.
    - `algorithm`, if it is a collective: `flat`, `tree` or `butterfly`.
    - `roots`, the ranks that may broadcast. Without it, all may.
  }] # MarkTable<"Comm">.text;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let dependentDialects = ["::ccopt::hpf::HpfDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Comm_ScdType : TypeDef<Comm_Dialect, "Scd"> {
  let mnemonic = "scd";
  let summary = "a section communication descriptor";
}

// An attribute that is a table of integers, held as one array.
class TableAttr<Dialect dialect, string name, string attrMnemonic> : AttrDef<dialect, name> {
  let mnemonic = attrMnemonic;
  let parameters = (ins ArrayRefParameter<"int64_t">:$numbers);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Comm_PatternAttr : TableAttr<Comm_Dialect, "Pattern", "pattern"> {
  let summary = "A physical pattern";
  let description = [{
    Each connection is a source rank, a destination rank and a number of bytes.

    ```mlir
    #comm.pattern<0 -> 1 : 64, 1 -> 0 : 64>
    ```

    Constraints:
    - No number is negative.
    - No rank is connected to itself.
    - No connection stands twice.
  }];
}

def Comm_Class : Keyword<["static", "persistent", "dynamic"]>;
def Comm_Algorithm : Keyword<["flat", "tree", "butterfly", "ring", "halving", "torus"], "ccopt_network::collective::Algorithm">;

defvar Comm_SiteAttrs = (ins OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$site,
                             OptionalAttr<StrAttr>:$kind, OptionalAttr<Comm_Class>:$pattern_class,
                             OptionalAttr<Comm_PatternAttr>:$pattern);
defvar Comm_CollectiveAttrs = !con(
    Comm_SiteAttrs, (ins OptionalAttr<Comm_Algorithm>:$algorithm,
                         OptionalAttr<DenseI64ArrayAttr>:$roots));

#endif
