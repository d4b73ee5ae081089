//! Runs all ranks of an MPI program in one process, on SimGrid's SMPI.

use super::executable::Objects;
use crate::driver::flang::Flang;
use crate::driver::llvm;
use crate::driver::mpi;
use anyhow::{Context, Result, anyhow, bail, ensure};
use ccopt_mpi::virtual_ranks::{self, ARGUMENTS_VARIABLE, ENTRY, RANKS_VARIABLE, STREAMS};
use regex::Regex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each takes about ten of the 65,530 mappings that Linux gives a process.
const MOST_RANKS: u32 = 4096;

/// ccopt takes no time from SimGrid, so these make its network free and its collectives take few messages.
const SETTINGS: [&str; 15] = [
    "network/model:Constant",
    "network/latency-factor:0",
    "smpi/simulate-computation:no",
    "smpi/privatization:dlopen",
    "smpi/finalization-barrier:yes",
    "smpi/auto-shared-malloc-thresh:0",
    "contexts/stack-size:65536",
    "smpi/barrier:ompi_tree",
    "smpi/bcast:binomial_tree",
    "smpi/reduce:ompi_in_order_binary",
    "smpi/allreduce:redbcast",
    "smpi/allgather:GB",
    "smpi/allgatherv:GB",
    "smpi/gather:ompi_binomial",
    "smpi/alltoall:bruck",
];

/// Where SimGrid is installed.
pub(in crate::driver) struct Smpi {
    main: PathBuf,
    include: PathBuf,
}

impl Smpi {
    pub(in crate::driver) fn find() -> Result<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let script =
            env::split_paths(&path).find_map(|own| own.join("smpirun").canonicalize().ok());
        let script = script.context("SimGrid is not installed (Debian's libsimgrid-dev)")?;
        let (text, pattern) = (
            fs::read_to_string(&script)?,
            Regex::new(r#""(/[^"]*/smpimain)""#)?,
        );
        let main = pattern
            .captures(&text)
            .with_context(|| format!("{} names no smpimain", script.display()))?;
        Ok(Self {
            main: main[1].into(),
            include: script.with_file_name("../include"),
        })
    }

    /// The command that runs an image. `words` are the program's name and its arguments.
    pub(super) fn command(
        &self,
        flang: &Flang,
        image: &Path,
        [ranks, per_node]: [u32; 2],
        words: &[OsString],
    ) -> Result<Command> {
        ensure!(
            ranks <= MOST_RANKS,
            "{ranks} virtual ranks are too many: the most is {MOST_RANKS}"
        );
        let session = flang.session;
        let hosts = String::from_iter(
            (0..ranks.div_ceil(per_node))
                .map(|node| format!("<host id='node{node}' speed='1Gf'/>")),
        );
        let platform = format!(
            "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n\
             <platform version='4.1'><zone id='machine' routing='None'>{hosts}</zone></platform>\n"
        );
        let placed = String::from_iter((0..ranks).map(|rank| format!("node{}\n", rank / per_node)));
        let arguments = Vec::from_iter(
            words
                .iter()
                .flat_map(|own| own.as_encoded_bytes().iter().copied().chain([0])),
        );
        let files = [
            ("smpi/hostfile", session.file("hosts", placed.as_bytes())?),
            ("smpi/tmpdir", session.directory().to_owned()),
        ];
        let mut command = Command::new(&self.main);
        command
            .arg(image)
            .arg("--log=root.thres:critical")
            // The ranks describe a deadlock themselves.
            .args([
                "--log=ker_engine.app:file:/dev/null",
                "--log=ker_engine.add:no",
            ])
            .arg(format!("--cfg=smpi/np:{ranks}"));
        command.args(SETTINGS.map(|own| format!("--cfg={own}")));
        // SimGrid splits a setting at blanks and commas.
        command.args(files.map(|(name, file)| {
            format!(
                "--cfg={name}:{}",
                file.display()
                    .to_string()
                    .replace(' ', "\\ ")
                    .replace(',', "\\,")
            )
        }));
        command.arg(session.file("platform.xml", platform.as_bytes())?);
        command
            .env(ARGUMENTS_VARIABLE, session.file("arguments", &arguments)?)
            .env_remove(RANKS_VARIABLE);
        // The ranks share one limit on open files. Without more, only a program that needs them fails.
        let files = getrlimit(Resource::Nofile);
        _ = setrlimit(
            Resource::Nofile,
            Rlimit {
                current: files.maximum,
                ..files
            },
        );
        Ok(command)
    }
}

/// Links the library of which SMPI loads a copy for each rank. The error says why the program cannot have virtual ranks.
pub(super) fn image(flang: &Flang, objects: &Objects) -> Result<PathBuf> {
    let (smpi, session) = (Smpi::find()?, flang.session);
    ensure!(
        !objects.has_trampolines,
        "it passes an internal procedure as an argument"
    );
    let header = String::from_iter(
        objects
            .includes
            .iter()
            .filter_map(|own| fs::read_to_string(own.join("mpi.h")).ok()),
    );
    let own = smpi.include.join("smpi/smpi.h");
    let own = fs::read_to_string(&own).with_context(|| format!("cannot read {}", own.display()))?;
    let mut command = Command::new(llvm::tool("clang"));
    command
        .args([
            "-shared",
            "-O1",
            "-fPIC",
            "-w",
            "-ffunction-sections",
            "-fdata-sections",
            "-idirafter",
        ])
        .arg(&smpi.include);
    objects
        .includes
        .iter()
        .for_each(|own| _ = command.arg("-I").arg(own));
    let sources = virtual_ranks::sources(&header, &objects.constants, &own).into_iter();
    for (name, text) in sources.chain([("tracer.c", objects.tracer.clone())]) {
        let file = session.file(name, text.as_bytes())?;
        command.args(name.ends_with(".c").then_some(file));
    }
    if objects.words.iter().any(|own| own == "-lstdc++") {
        command.arg(session.file("streams.cpp", STREAMS.as_bytes())?);
    }
    let words = objects.words.iter().filter(|own| {
        !own.to_string_lossy().contains("libmpi") && !own.to_string_lossy().starts_with("-lmpi")
    });
    let (words, exports) = (
        Vec::from_iter(words.cloned()),
        format!("{{ global: {ENTRY}; local: *; }};"),
    );
    let image = session.directory().join("image.so");
    command.args(mpi::link_words(flang, &words)?).args([
        "-s",
        "-Wl,-z,defs",
        "-Xlinker",
        "--version-script",
        "-Xlinker",
    ]);
    command
        .arg(session.file("exports", exports.as_bytes())?)
        .arg("-o")
        .arg(&image);
    let Err(failure) = flang.complete(command.env("LC_ALL", "C"), str::to_owned) else {
        return Ok(image);
    };
    let (failure, undefined) = (
        failure.to_string(),
        Regex::new(r"undefined \w+(?: to `|: )(?:__real_)?((?i)p?mpix?_\w*[a-z0-9])")?,
    );
    let lacking = BTreeSet::from_iter(
        undefined
            .captures_iter(&failure)
            .map(|own| own[1].to_owned()),
    );
    if !lacking.is_empty() {
        bail!("they lack {}", Vec::from_iter(lacking).join(", "));
    }
    Err(anyhow!("{}", failure.trim_end()).context("it cannot be linked as a shared library"))
}
