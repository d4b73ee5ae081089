//! Runs `lit-tests/`. `LIT_FILTER=regex` picks some of them.

use std::path::Path;
use std::process::Command;

#[test]
fn lit() {
    let llvm = Path::new(env!("CCOPT_LLVM_PREFIX")).join("bin");
    let tools = Path::new(env!("CARGO_BIN_EXE_ccopt")).parent().unwrap();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lit");
    let mut command = Command::new(llvm.join("lit"));
    for (name, path) in [("llvm", &*llvm), ("tools", tools), ("scratch", &scratch)] {
        command.arg(format!("--param={name}={}", path.display()));
    }
    command.args([
        "--verbose",
        concat!(env!("CARGO_MANIFEST_DIR"), "/lit-tests"),
    ]);
    assert!(command.status().expect("lit starts").success());
}
