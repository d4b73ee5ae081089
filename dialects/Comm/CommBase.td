// The comm dialect and its types, which the phase dialect uses too.

#ifndef CCOPT_COMM_BASE_TD
#define CCOPT_COMM_BASE_TD

include "Hpf/HpfBase.td"

def Comm_Dialect : Dialect {
  let name = "comm";
  let cppNamespace = "::ccopt::comm";
  let summary = "Who sends what to whom";
  let description = [{
    The `comm` dialect describes communication, first logically, by array
    sections, and after `--lower-scd` physically too, by ranks and bytes. An op
    that moves data is a *site*. Every rank runs each site.
  }];
  let dependentDialects = ["::ccopt::hpf::HpfDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Comm_ScdType : TypeDef<Comm_Dialect, "Scd"> {
  let mnemonic = "scd";
  let summary = "a section communication descriptor";
}

#endif
