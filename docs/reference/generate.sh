#!/bin/sh
# Writes the dialect and pass reference from ODS, into the given directory or beside this script.
# Without a directory, it also writes ccopt.h from the table of the ABI.
set -eu
here=$(dirname "$0")
out=${1:-$here}
dialects=$here/../../dialects
llvm=${MLIR_SYS_220_PREFIX:-/usr/lib/llvm-22}

# [TOC] means something only on MLIR's own site.
document() {
    text=$("$llvm/bin/mlir-tblgen" -I "$dialects" -I "$llvm/include" "$@")
    printf '%s\n' "$text" | sed -e '/^\[TOC\]$/d' -e 's/ (::ccopt::.*)$//' | cat -s
}

document -gen-dialect-doc -dialect=hpf "$dialects/Hpf/Hpf.td" >"$out/hpf.md"
document -gen-dialect-doc -dialect=comm "$dialects/Comm/Comm.td" >"$out/comm.md"
document -gen-dialect-doc -dialect=phase "$dialects/Phase/Phase.td" >"$out/phase.md"
# Ends the section of each pass with the example in its test.
with_examples() {
    awk -v tests="$here/../../lit-tests/Passes" '
        function example(file, line, is_change) {
            if (pass == "") return
            file = tests "/" pass "/example.f90"
            if ((getline line < file) <= 0) { print file " is missing" > "/dev/stderr"; exit 1 }
            sub(/.*%s [a-z-]* /, "", line)
            print "#### Example\n\nFor this program:\n\n```fortran"
            flag = line
            while ((getline line < file) > 0) {
                if (sub(/^!\|/, "", line) && !is_change++) print "```\n\n`" flag "` makes this change:\n\n```diff"
                print line
            }
            print "```\n"
        }
        /^### `-/ { example(); pass = $2; gsub(/^`-|`$/, "", pass) }
        { print }
        END { print ""; example() }'
}

passes=$(document -gen-pass-doc "$dialects/Passes.td")
passes=$(printf '%s\n' "$passes" | with_examples)
cat -s >"$out/passes.md" <<END
# Passes

[Commands](../commands.md#stages) has the order of the passes. Each example is a test, with 4 ranks. Its lines of IR
are abridged: they have no types, conversions or constants, and variables go by their Fortran names.

$passes
END

if [ $# -eq 0 ]; then
    header=$(cd "$here" && cargo run --quiet --package ccopt-runtime --example header)
    printf '%s\n' "$header" >"$here/../../crates/runtime/include/ccopt.h"
fi
