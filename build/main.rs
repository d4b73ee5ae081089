//! Generates the typed ops, and builds the dialect library and the runtime that programs link.

mod ods;
mod views;

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// flang's static libraries, each before those that it needs.
const FLANG_LIBRARIES: &str = "flangPasses FIRCodeGen FIRTransforms HLFIRTransforms \
    FlangOpenMPTransforms FIROpenACCTransforms FIROpenACCSupport FIROpenACCAnalysis \
    FIROpenMPSupport FIRBuilder FIRAnalysis FIRSupport HLFIRDialect FIRCodeGenDialect MIFDialect \
    CUFDialect FIRDialect CUFAttrs FIRDialectSupport FortranUtils FortranSupport FortranEvaluate \
    FortranDecimal";

fn main() {
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let llvm = llvm_prefix();
    println!("cargo::rustc-env=CCOPT_LLVM_PREFIX={llvm}");

    let out = PathBuf::from(variable("OUT_DIR"));
    let ods = ods::Ods::read(&["dialects", &format!("{llvm}/include")]);
    for (name, text) in [
        ("views", views::views(&ods)),
        ("passes", views::passes(&ods)),
    ] {
        fs::write(out.join(name).with_extension("rs"), text).expect("OUT_DIR is writable");
    }

    bind_shim(&llvm, &out);

    // Both libraries are the same in every profile, so debug, release and clippy builds share one
    // directory beside theirs: OUT_DIR is <target>/<profile>/build/<package>/out.
    let target = out.ancestors().nth(4).expect("cargo's layout");
    let shared = target.join("native");
    fs::create_dir_all(&shared).expect("the target directory is writable");
    let lock = File::create(shared.join("lock")).expect("the target directory is writable");
    lock.lock().expect("the target directory can be locked");

    build_dialects(&llvm, &shared.join("dialects"));
    build_runtime(&llvm, &shared.join("runtime"), &out);
}

/// The LLVM that mlir-sys takes.
fn llvm_prefix() -> String {
    let prefix = env::var("MLIR_SYS_220_PREFIX").unwrap_or_else(|_| {
        let answer = Command::new("llvm-config").arg("--prefix").output();
        let answer = answer.expect("PATH should have the bin directory of LLVM 22");
        String::from_utf8_lossy(&answer.stdout).trim().to_owned()
    });
    assert!(
        Path::new(&prefix).join("lib/libFIRDialect.a").exists(),
        "{prefix} lacks the libraries of flang 22 (Debian's libflang-22-dev); see docs/install.md"
    );
    prefix
}

fn bind_shim(llvm: &str, out: &Path) {
    let bindings = bindgen::builder()
        .header("dialects/Shim/Shim.h")
        .clang_args(["-xc++", &format!("-I{llvm}/include")])
        .allowlist_item("shim::.*")
        .allowlist_recursively(false)
        .disable_name_namespacing()
        .rustified_enum(".*")
        .layout_tests(false)
        .generate();
    let bindings = bindings.expect("Shim.h compiles");
    let written = bindings.write_to_file(out.join("shim.rs"));
    written.expect("OUT_DIR is writable");
}

fn build_dialects(llvm: &str, directory: &Path) {
    println!("cargo::rerun-if-changed=cmake");
    println!("cargo::rerun-if-changed=dialects");
    let installed = cmake::Config::new("cmake")
        .generator("Ninja")
        .profile("Release")
        .out_dir(directory)
        .define("CMAKE_PREFIX_PATH", llvm)
        .build();
    println!("cargo::rustc-link-search={}/lib", installed.display());
    println!("cargo::rustc-link-search={llvm}/lib");
    println!("cargo::rustc-link-lib=static=CcoptDialects");
    for library in FLANG_LIBRARIES.split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}

/// Leaves the optimised runtime in `out`, for `include_bytes!`.
fn build_runtime(llvm: &str, directory: &Path, out: &Path) {
    for name in ["mapping", "network", "records", "runtime"] {
        println!("cargo::rerun-if-changed=crates/{name}/src");
        println!("cargo::rerun-if-changed=crates/{name}/Cargo.toml");
    }
    let triple = variable("TARGET");
    let is_debug = variable("PROFILE") == "debug";
    run(Command::new(variable("CARGO"))
        .args([
            "build",
            "--release",
            "--locked",
            "--package",
            "ccopt-runtime",
        ])
        .args(["--target", &triple, "--target-dir"])
        .arg(directory)
        // Otherwise any edit of a scheduler costs a development build a minute or more.
        .env("CARGO_PROFILE_RELEASE_INCREMENTAL", is_debug.to_string())
        // Under clippy, this names the linter.
        .env_remove("RUSTC_WORKSPACE_WRAPPER"));
    // Every link copies the archive, and most of it is the standard library's debug information.
    run(Command::new(format!("{llvm}/bin/llvm-objcopy"))
        .args(["--strip-debug", "--remove-section=.llvmbc"])
        // Rust's own cube roots would take the place of libm's in a program, and round otherwise.
        .args(["--localize-symbol=cbrt", "--localize-symbol=cbrtf"])
        .arg(directory.join(triple).join("release/libccopt_runtime.a"))
        .arg(out.join("libccopt_runtime.a")));
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

fn run(command: &mut Command) {
    let status = command.status();
    assert!(
        status.as_ref().is_ok_and(|status| status.success()),
        "{command:?} failed: {status:?}"
    );
}
