//! Where the programs of LLVM are. Its libraries are linked in.

use std::env;
use std::path::{self, Path, PathBuf};

/// Names the prefix of an LLVM 22.
pub(super) const PREFIX_VARIABLE: &str = "CCOPT_LLVM";
/// Names a flang other than that LLVM's.
pub(super) const FLANG_VARIABLE: &str = "CCOPT_FLANG";

/// The one that the user names, else the one that ccopt was built with, else that of the flang on
/// `PATH`.
pub(super) fn prefix() -> PathBuf {
    let built = Path::new(env!("CCOPT_LLVM_PREFIX"));
    let on_path = || {
        let path = env::var_os("PATH")?;
        let find =
            |name| env::split_paths(&path).find_map(|bin| bin.join(name).canonicalize().ok());
        let flang = find("flang-22").or_else(|| find("flang"))?;
        flang.ancestors().nth(2).map(PathBuf::from)
    };
    let named = env::var_os(PREFIX_VARIABLE).and_then(|prefix| path::absolute(prefix).ok());
    let other = named.or_else(|| (!built.join("bin/flang").exists()).then(on_path)?);
    other.unwrap_or_else(|| built.into())
}

pub(super) fn tool(name: &str) -> PathBuf {
    prefix().join("bin").join(name)
}

pub(super) fn flang() -> PathBuf {
    env::var_os(FLANG_VARIABLE).map_or_else(|| tool("flang"), PathBuf::from)
}
