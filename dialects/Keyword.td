// Enums that the IR holds as strings.

#ifndef CCOPT_KEYWORD_TD
#define CCOPT_KEYWORD_TD

include "mlir/IR/CommonAttrConstraints.td"

// A string attribute that is one of a few words. In Rust it is an enum with the name of its record,
// or the enum of another crate that `path` names.
class Keyword<list<string> words, string path = ""> : StringBasedAttr<
    And<[CPred<"::llvm::isa<::mlir::StringAttr>($_self)">,
         Or<!foreach(word, words, CPred<
             "::llvm::cast<::mlir::StringAttr>($_self).getValue() == \"" # word # "\"">)>]>,
    "one of " # !interleave(words, ", ")> {
  list<string> cases = words;
  string rustEnum = path;
}

#endif
