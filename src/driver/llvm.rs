//! Where the programs of LLVM are.

use std::env;
use std::path::{Path, PathBuf};

/// Names a flang other than that of ccopt's LLVM.
pub(super) const FLANG_VARIABLE: &str = "CCOPT_FLANG";

/// The LLVM whose libraries ccopt runs with: the `llvm` link beside an installed package's `bin`,
/// or else the one that it was built with. `build.rs` gives the loader the same two.
pub(super) fn prefix() -> PathBuf {
    let executable = env::current_exe().unwrap_or_default();
    let linked = executable
        .ancestors()
        .nth(2)
        .map(|package| package.join("llvm"));
    let linked = linked.and_then(|link| link.canonicalize().ok());
    linked.unwrap_or_else(|| Path::new(env!("CCOPT_LLVM_PREFIX")).into())
}

pub(super) fn tool(name: &str) -> PathBuf {
    prefix().join("bin").join(name)
}

pub(super) fn flang() -> PathBuf {
    env::var_os(FLANG_VARIABLE).map_or_else(|| tool("flang"), PathBuf::from)
}
