//! The two uses of the linker: to find the Fortran in objects and archives, and to make the
//! executable.

use super::error::tell;
use super::flang::Flang;
use super::frontend::{Inputs, Part};
use super::pipeline::{Code, Compiled};
use super::settings::Settings;
use super::{codegen, flags, llvm, merge, object};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libccopt_runtime.a"));

/// Compiles the C files, and gives their objects.
pub(super) fn compile_c(flang: &Flang, inputs: &Inputs) -> Result<Vec<PathBuf>> {
    let compile = |(number, source): (usize, &PathBuf)| {
        let object = flang.session.directory().join(format!("c{number}.o"));
        flang.compile_c(source, &object).map(|()| object)
    };
    inputs.c.iter().enumerate().map(compile).collect()
}

/// The objects of `ccopt-fc -c` that belong to the program, given its sources and its C objects.
pub(super) fn survey(flang: &Flang, sources: &[Part], c: &[PathBuf]) -> Result<Vec<Part>> {
    let is_library =
        |word: &OsString| word.as_encoded_bytes().starts_with(b"-l") || flags::is_linked(word);
    if !flang.link_line.iter().any(is_library) {
        return Ok(Vec::new());
    }
    let session = flang.session;
    let stand_in = session.file("sources.o", &object::stand_in(flang, sources)?)?;
    let linked = session.directory().join("survey");
    let mut command = Command::new(llvm::flang());
    command.arg(stand_in).args(c).args(&flang.link_line);
    command.arg("-Wl,--unresolved-symbols=ignore-all,--no-gc-sections");
    // The real link repeats any warning.
    run(flang, &mut command, &linked)?;
    object::read(flang, &linked)
}

/// Generates the program's code and links it with the runtime, into the session's directory.
pub(super) fn program(flang: &Flang, compiled: &Compiled, settings: &Settings) -> Result<PathBuf> {
    ensure!(
        !matches!(compiled.code, Code::Hlfir(module) if module.lookup(merge::MAIN).is_none()),
        "none of the Fortran that ccopt compiled has a main program"
    );
    let code = &codegen::object(flang, &compiled.code)?;
    let session = flang.session;
    let executable = session.directory().join("program");
    let is_merged = |word: &&OsString| object::holds_hlfir(Path::new(word));
    let mut inputs = vec![OsString::from(session.file("program.o", code)?)];
    inputs.extend(compiled.c_objects.iter().map(OsString::from));
    inputs.extend(
        flang
            .link_line
            .iter()
            .filter(|word| !is_merged(word))
            .cloned(),
    );
    if let Code::Traced(traced) = &compiled.code {
        if traced.has_fortran {
            inputs.extend(settings.mpi.fortran_libraries(flang)?);
        }
        settings
            .mpi
            .link(flang, ccopt_mpi::trace::SOURCE, &inputs, &executable)?;
        return Ok(executable);
    }
    inputs.push(session.file("libccopt_runtime.a", RUNTIME)?.into());
    if let Some(mpi) = settings.over_mpi() {
        mpi.link(flang, ccopt_runtime::MPI_SOURCE, &inputs, &executable)?;
    } else {
        let mut command = Command::new(llvm::flang());
        // GNU ld takes a third of the whole build over the runtime. A user's -fuse-ld comes later.
        command.args(llvm::tool("ld.lld").exists().then_some("-fuse-ld=lld"));
        tell(&run(
            flang,
            command.args(inputs).arg("-Wl,--gc-sections"),
            &executable,
        )?);
    }
    Ok(executable)
}

fn run(flang: &Flang, command: &mut Command, output: &Path) -> Result<String> {
    let temporary = format!("{}/", flang.session.directory().display());
    command.args(["-w", "-o"]).arg(output);
    flang.complete(command, |text| text.replace(&temporary, ""))
}
