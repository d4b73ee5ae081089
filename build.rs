//! Builds the dialect library with CMake and links it with flang's libraries.

use std::env;

/// flang's static libraries, each before those that it needs.
const FLANG_LIBRARIES: &str = "flangPasses FIRCodeGen FIRTransforms HLFIRTransforms \
    FlangOpenMPTransforms FIROpenACCTransforms FIROpenACCSupport FIROpenACCAnalysis \
    FIROpenMPSupport FIRBuilder FIRAnalysis FIRSupport HLFIRDialect FIRCodeGenDialect MIFDialect \
    CUFDialect FIRDialect CUFAttrs FIRDialectSupport FortranUtils FortranSupport FortranEvaluate \
    FortranDecimal";

fn main() {
    println!("cargo::rerun-if-changed=cmake");
    println!("cargo::rerun-if-changed=dialects");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let llvm = env::var("MLIR_SYS_220_PREFIX").expect("MLIR_SYS_220_PREFIX names LLVM 22's prefix");
    let installed = cmake::Config::new("cmake")
        .generator("Ninja")
        .profile("Release")
        .define("CMAKE_PREFIX_PATH", &llvm)
        .build();
    println!("cargo::rustc-link-search={}/lib", installed.display());
    println!("cargo::rustc-link-search={llvm}/lib");
    println!("cargo::rustc-link-lib=static=CcoptDialects");
    for library in FLANG_LIBRARIES.split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    println!("cargo::rustc-env=CCOPT_LLVM_PREFIX={llvm}");
}
