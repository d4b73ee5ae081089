//! Runs clang, for the C and the C++ of a program.

use super::error::{relative, tell};
use super::flags;
use super::flang::Flang;
use super::llvm;
use anyhow::{Result, anyhow};
use ccopt_directives::MacroFlag;
use inkwell::context::AsContextRef;
use inkwell::module::Module;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What gives LLVM's IR that is not optimised yet, and has its variables' names.
const UNOPTIMISED: [&str; 7] = [
    "-emit-llvm",
    "-fno-discard-value-names",
    "-D__NO_INLINE__",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-O0-optnone",
];

/// An MPI's own compiler is gcc, which takes old programs and has flags of its own. C++ has no bindings since MPI 3.
pub(super) const LIKE_MPICC: [&str; 9] = [
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
    "-Qunused-arguments",
    "-DOMPI_SKIP_MPICXX",
    "-DMPICH_SKIP_MPICXX",
];

/// A source as LLVM's IR.
pub(super) struct Part {
    /// Its name, for messages.
    pub source: String,
    /// The flags that it was compiled with and that bear on code generation.
    pub flags: Vec<String>,
    pub bitcode: Vec<u8>,
}

impl Part {
    pub(super) fn module<'a>(&self, context: impl AsContextRef<'a>) -> Result<Module<'a>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, &self.bitcode)?;
        Module::parse_bitcode_from_path(&file, context)
            .map_err(|why| anyhow!("cannot read the IR of {}: {why}", self.source))
    }
}

pub(super) fn is_cxx(file: &Path) -> bool {
    file.extension().is_some_and(|own| {
        own == "C"
            || ["cc", "cpp", "cxx", "c++"]
                .iter()
                .any(|end| own.eq_ignore_ascii_case(end))
    })
}

pub(super) fn is_source(file: &Path) -> bool {
    is_cxx(file) || file.extension().is_some_and(|own| own == "c")
}

/// Has OpenMP's directives and library stand for one thread.
pub(super) fn one_thread(flang: &Flang, command: &mut Command) -> Result<()> {
    if flang.source.openmp {
        flang.session.file("omp.h", include_bytes!("omp.h"))?;
        command
            .args(["-fopenmp-simd", "-isystem"])
            .arg(flang.session.directory());
    }
    Ok(())
}

/// A command with the user's flags for C, and those that C shares with Fortran.
fn command(flang: &Flang, source: &Path) -> Result<Command> {
    let mut command = Command::new(llvm::tool("clang"));
    command
        .args(LIKE_MPICC)
        .args(flang.joined("-O").map(|level| format!("-O{level}")));
    command.args(
        flang
            .code_flags()
            .into_iter()
            .filter(|flag| flag.starts_with("-m")),
    );
    flang
        .source
        .include_dirs
        .iter()
        .for_each(|own| _ = command.arg("-I").arg(own));
    command.args(flang.source.macros.iter().map(|flag| match flag {
        MacroFlag::Define(text) => format!("-D{text}"),
        MacroFlag::Undefine(name) => format!("-U{name}"),
    }));
    let suits = |flag: &str| !flag.starts_with("-std=") || flag.contains("++") == is_cxx(source);
    command.args(
        flang
            .c_flags
            .iter()
            .filter(|own| suits(&own.to_string_lossy())),
    );
    one_thread(flang, &mut command).map(|()| command)
}

fn compile(flang: &Flang, command: &mut Command, source: &Path, output: &Path) -> Result<()> {
    command
        .arg("-c")
        .arg(flags::operand(source))
        .arg("-o")
        .arg(output);
    flang
        .complete(command, str::to_owned)
        .map(|warnings| tell(&warnings))
}

pub(super) fn object(flang: &Flang, source: &Path, output: &Path) -> Result<()> {
    compile(flang, &mut command(flang, source)?, source, output)
}

/// The machine code of a part.
pub(super) fn generate(flang: &Flang, module: &Module) -> Result<Vec<u8>> {
    let [bitcode, output] =
        ["whole.bc", "whole.o"].map(|name| flang.session.directory().join(name));
    module.write_bitcode_to_path(&bitcode);
    let mut command = Command::new(llvm::tool("clang"));
    command
        .args(["-fPIC", "-w"])
        .args(flang.joined("-O").map(|level| format!("-O{level}")));
    compile(flang, &mut command, &bitcode, &output)?;
    Ok(std::fs::read(output)?)
}

/// The lines of a file that its conditionals keep, unless a header is missing.
pub(super) fn preprocess(flang: &Flang, source: &Path) -> Option<Vec<u8>> {
    let output = flang.session.directory().join("preprocessed.c");
    compile(
        flang,
        command(flang, source).ok()?.args(["-E", "-w"]),
        source,
        &output,
    )
    .ok()?;
    std::fs::read(output).ok()
}

fn part(flang: &Flang, mut command: Command, source: &Path, includes: &[PathBuf]) -> Result<Part> {
    let output = flang.session.directory().join("c.bc");
    includes
        .iter()
        .for_each(|own| _ = command.arg("-isystem").arg(own));
    compile(flang, command.args(UNOPTIMISED), source, &output)?;
    Ok(Part {
        source: relative(source).display().to_string(),
        flags: flang.code_flags(),
        bitcode: std::fs::read(output)?,
    })
}

/// A user's source, with its lines. `includes` has the directories of MPI's headers.
pub(super) fn bitcode(flang: &Flang, source: &Path, includes: &[PathBuf]) -> Result<Part> {
    let mut command = command(flang, source)?;
    command.args(["-fPIC", "-fno-semantic-interposition"]);
    let has_variables = flang
        .joined("-debug-info-kind=")
        .is_some_and(|own| !own.starts_with("line-"));
    command.arg(if has_variables {
        "-g"
    } else {
        "-gline-tables-only"
    });
    part(flang, command, source, includes)
}

/// A source of ccopt's own, which the user's flags must not change.
pub(super) fn own_bitcode(flang: &Flang, source: &Path, includes: &[PathBuf]) -> Result<Part> {
    let mut command = Command::new(llvm::tool("clang"));
    command.args(["-O2", "-fPIC", "-fwrapv", "-ffp-contract=off"]);
    part(flang, command, source, includes)
}
