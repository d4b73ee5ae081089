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
{
    printf '# Passes\n\n'
    document -gen-pass-doc "$dialects/Passes.td"
} >"$out/passes.md"

if [ $# -eq 0 ]; then
    header=$(cd "$here" && cargo run --quiet --package ccopt-runtime --example header)
    printf '%s\n' "$header" >"$here/../../crates/runtime/include/ccopt.h"
fi
