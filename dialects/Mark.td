// Marks: the discardable attributes that our dialects put on ops of any dialect.

#ifndef CCOPT_MARK_TD
#define CCOPT_MARK_TD

include "mlir/IR/CommonAttrConstraints.td"

// A dialect's verifier refuses a mark that is not declared, has another kind of value, or stands on
// an op that is not among `markOps`. With no such ops, it may stand on any.
class Mark<string markName, Attr markValue, list<string> markOps, string markSummary> {
  string name = markName;
  Attr value = markValue;
  list<string> ops = markOps;
  string summary = markSummary;
}

// The marks of a dialect, as a table for its description.
class MarkTable<string prefix> {
  string text = "\n\n    ### Marks\n\n    | Name | Value | On | Meaning |\n    |---|---|---|---|\n" # !interleave(
      !foreach(mark, !instances<Mark>(prefix # "_.*"),
               "    | `" # mark.name # "` | " # mark.value.summary # " | " #
               !if(!empty(mark.ops), "any op", "`" # !interleave(mark.ops, "`, `") # "`") #
               " | " # mark.summary # " |"),
      "\n") # "\n";
}

defvar onSites =
    ["comm.exchange", "comm.pipeline", "comm.stream", "comm.element", "comm.broadcast",
     "comm.reduce", "comm.select", "comm.inspect", "comm.gather", "comm.scatter", "comm.cached",
     "comm.call"];

def NamesAttr : AnyAttrOf<[StrAttr, UnitAttr], "string or unit attribute">;

def PositiveAttr : ConfinedAttr<I64Attr, [IntPositive]> {
  let summary = "positive integer";
}

#endif
