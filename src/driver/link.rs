//! The uses of the linker: to find the Fortran in objects and archives, to list who names which
//! symbol, and to make the executable.

use super::compiled::Compiled;
use super::error::tell;
use super::flang::Flang;
use super::frontend::{Inputs, Part};
use super::settings::Settings;
use super::{clang, flags, llvm, object, pieces};
use crate::analysis::symbol::MAIN;
use crate::ir::fir;
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libccopt_runtime.a"));

/// Compiles the C files, and gives their objects.
pub(super) fn compile_c(flang: &Flang, inputs: &Inputs) -> Result<Vec<PathBuf>> {
    let compile = |(number, source): (usize, &PathBuf)| {
        let object = flang.session.directory().join(format!("c{number}.o"));
        clang::object(flang, source, &object).map(|()| object)
    };
    inputs.c.iter().enumerate().map(compile).collect()
}

/// The object that has the symbols of the Fortran, and none of its code.
pub(super) const STAND_IN: &str = "ccopt-sources.o";

pub(super) fn is_library(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-l") || flags::is_linked(word)
}

/// A link that gives an executable which is only looked at. The real link repeats any warning.
fn trial(flang: &Flang, parts: &[Part], c: &[PathBuf], words: &[OsString]) -> Result<PathBuf> {
    let stand_in = flang
        .session
        .file(STAND_IN, &object::stand_in(flang, parts)?)?;
    let linked = flang.session.directory().join("survey");
    let mut command = Command::new(llvm::flang());
    command.arg(stand_in).args(c).args(words);
    command.arg("-Wl,--unresolved-symbols=ignore-all,--no-gc-sections");
    run(flang, &mut command, &linked).map(|_| linked)
}

/// The objects of `ccopt-fc -c` that belong to the program, given its sources and its C objects.
pub(super) fn survey(flang: &Flang, sources: &[Part], c: &[PathBuf]) -> Result<Vec<Part>> {
    match flang.link_line.iter().any(is_library) {
        true => object::read(flang, &trial(flang, sources, c, &flang.link_line)?),
        false => Ok(Vec::new()),
    }
}

/// A file with the sections of all objects on the link line, and of the members of archives that they need. For sources, it
/// is not known which those are, so all members are taken.
pub(super) fn all_objects(flang: &Flang, has_sources: bool) -> Result<Option<PathBuf>> {
    let whole = |word: &OsString| match has_sources
        && Path::new(word).extension().is_some_and(|own| own == "a")
    {
        true => vec![
            "-Wl,--whole-archive".into(),
            word.clone(),
            "-Wl,--no-whole-archive".into(),
        ],
        false => vec![word.clone()],
    };
    let words = Vec::from_iter(flang.link_line.iter().flat_map(whole));
    words
        .iter()
        .any(|own| flags::is_linked(own))
        .then(|| trial(flang, &[], &[], &words))
        .transpose()
}

/// The link line, less the objects whose Fortran has been merged and, `with_c`, those whose C has.
pub(super) fn foreign_words(flang: &Flang, with_c: bool) -> Vec<OsString> {
    let words = flang.link_line.iter().cloned();
    words
        .filter(|word| !object::holds_source(Path::new(word), with_c))
        .collect()
}

/// The linker's map of the whole program, if anything but Fortran sources is linked.
pub(super) fn cross_references(
    flang: &Flang,
    program: Part,
    c: &[PathBuf],
) -> Result<Option<String>> {
    let (mut words, map) = (
        foreign_words(flang, false),
        flang.session.directory().join("survey.map"),
    );
    if c.is_empty() && !words.iter().any(is_library) {
        return Ok(None);
    }
    words.extend([
        "-Wl,--cref,--no-demangle,-Map".into(),
        "-Xlinker".into(),
        map.clone().into(),
    ]);
    trial(flang, &[program], c, &words)?;
    Ok(Some(
        String::from_utf8_lossy(&std::fs::read(map)?).into_owned(),
    ))
}

/// Generates the program's code and links it with the runtime, into the session's directory.
pub(super) fn program(flang: &Flang, compiled: &Compiled, settings: &Settings) -> Result<PathBuf> {
    ensure!(
        compiled.module.lookup(MAIN).is_some(),
        "none of the Fortran that ccopt compiled has a main program"
    );
    // An internal procedure that is passed is called through code on the stack.
    let is_closure = |op: fir::Emboxproc| op.host().is_some();
    let has_trampolines = compiled.module.all::<fir::Emboxproc>().any(is_closure);
    let objects = pieces::objects(flang, compiled.module)?;
    let session = flang.session;
    let executable = session.directory().join("program");

    let mut inputs = Vec::<OsString>::new();
    for (number, code) in objects.iter().enumerate() {
        inputs.push(session.file(&format!("program{number}.o"), code)?.into());
    }
    inputs.extend(compiled.c_objects.iter().map(OsString::from));
    inputs.extend(foreign_words(flang, false));
    inputs.extend(has_trampolines.then(|| "-Wl,-z,execstack".into()));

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
