//! Builds and launches a program with the user's own MPI.

use super::error::tell;
use super::flang::Flang;
use super::llvm;
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Lets Open MPI 4, and 5, start more ranks than there are cores.
const OVERSUBSCRIBE: [(&str, &str); 2] = [
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
];

#[derive(Args, Default)]
pub(super) struct Mpi {
    /// The C compiler of the MPI that the program will run on [default: mpicc]
    #[arg(long, value_name = "PROGRAM")]
    pub mpicc: Option<PathBuf>,
    /// End a run over MPI by printing the time of each line that communicates
    #[arg(long)]
    pub profile: bool,
}

#[derive(Args, Default)]
pub(super) struct Launcher {
    /// What starts the ranks over MPI, as PROGRAM -n RANKS EXE [default: the mpirun beside --mpicc]
    #[arg(long, value_name = "PROGRAM")]
    pub mpirun: Option<PathBuf>,
}

impl Mpi {
    pub(super) const COMPILER: &str = "mpicc";

    fn compiler(&self) -> &Path {
        self.mpicc.as_deref().unwrap_or(Path::new(Self::COMPILER))
    }

    /// One of the MPI's other programs.
    fn beside(&self, program: &str) -> PathBuf {
        let name = self
            .compiler()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        self.compiler()
            .with_file_name(name.replace(Self::COMPILER, program))
    }

    /// The words of the command that one of the MPI's compilers stands for.
    fn words(flang: &Flang, compiler: &Path) -> Result<Vec<String>> {
        let mut command = Command::new(compiler);
        command.arg("-show").stdin(Stdio::null());
        let shown = flang.session.run(command.stdout(Stdio::piped()));
        let name = compiler.display();
        let shown = shown.with_context(|| {
            format!("cannot run {name}; install an MPI (Debian's libopenmpi-dev), or name its C compiler with --mpicc")
        })?;
        ensure!(
            shown.status.success(),
            "`{name} -show` failed: {}",
            shown.status
        );
        Ok(shlex::split(&String::from_utf8_lossy(&shown.stdout)).unwrap_or_default())
    }

    pub(super) fn include_directories(&self, flang: &Flang) -> Result<Vec<PathBuf>> {
        let words = Self::words(flang, self.compiler())?;
        let directories = words.iter().filter_map(|word| word.strip_prefix("-I"));
        Ok(directories.map(PathBuf::from).collect())
    }

    /// What a program in C links.
    pub(super) fn libraries(&self, flang: &Flang) -> Result<Vec<String>> {
        let mut words = Self::words(flang, self.compiler())?;
        words.retain(|word| {
            ["-L", "-l", "-Wl,"]
                .iter()
                .any(|start| word.starts_with(start))
        });
        Ok(words)
    }

    /// Compiles C source to a library.
    pub(super) fn shared_library(&self, flang: &Flang, source: &str, output: &Path) -> Result<()> {
        let mut command = Command::new(self.compiler());
        command
            .args(["-O2", "-w", "-shared", "-fPIC"])
            .arg(flang.session.file("library.c", source.as_bytes())?);
        flang
            .complete(command.args(["-ldl", "-o"]).arg(output), str::to_owned)
            .map(drop)
    }

    /// What a program that calls MPI from Fortran links. The libraries of the modules are for
    /// another compiler.
    pub(super) fn fortran_libraries(&self, flang: &Flang) -> Result<Vec<OsString>> {
        let mut words = Self::words(flang, &self.beside("mpifort"))?;
        words.retain(|word| {
            word.starts_with("-L") || word.starts_with("-l") && word.contains("mpi")
        });
        words.retain(|word| !word.contains("usempi"));
        Ok(words.into_iter().map(OsString::from).collect())
    }

    /// Links objects and libraries with the C `source` of the MPI calls, and flang's runtime. Only
    /// `mpicc` knows what its library needs, so it is the linker.
    pub(super) fn link(
        &self,
        flang: &Flang,
        source: &str,
        inputs: &[OsString],
        output: &Path,
    ) -> Result<()> {
        let mut command = Command::new(self.compiler());
        command
            .arg("-O2")
            .arg(flang.session.file("ccopt_mpi.c", source.as_bytes())?);
        command
            .args(link_words(flang, inputs)?)
            .arg("-o")
            .arg(output);
        tell(&flang.complete(&mut command, str::to_owned)?);
        Ok(())
    }

    pub(super) fn launch(
        &self,
        launcher: &Launcher,
        ranks: u32,
        program: &Path,
    ) -> Result<Command> {
        let name = self
            .compiler()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        ensure!(
            launcher.mpirun.is_some() || name.contains("mpicc"),
            "give --mpirun, to say what starts the programs of {name}"
        );
        let beside = || self.beside("mpirun");
        let mut command = Command::new(launcher.mpirun.clone().unwrap_or_else(beside));
        let is_unset = |(name, _): &(&str, &str)| std::env::var_os(name).is_none();
        command.envs(OVERSUBSCRIBE.into_iter().filter(is_unset));
        command.arg("-n").arg(ranks.to_string()).arg(program);
        Ok(command)
    }
}

/// What a C compiler needs to link some objects and libraries with flang's runtime.
pub(super) fn link_words(flang: &Flang, inputs: &[OsString]) -> Result<Vec<OsString>> {
    let mut plan = Command::new(llvm::flang());
    let plan = flang.complete(plan.args(["-###", "-w"]).args(inputs), str::to_owned)?;
    let mut words = plan
        .lines()
        .last()
        .and_then(shlex::split)
        .unwrap_or_default();
    words.retain(|word| word.starts_with("-L") || word.starts_with("-l") && word.contains("flang"));
    words.extend(["-lm", "-Wl,--gc-sections"].map(String::from));
    Ok(for_linker(inputs)
        .into_iter()
        .chain(words.into_iter().map(OsString::from))
        .collect())
}

/// The words of flang's link line that a C compiler takes too.
fn for_linker(words: &[OsString]) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let value = super::flags::WITH_VALUE
            .contains(&&*text)
            .then(|| words.next())
            .flatten();
        if text == "-rpath" {
            kept.extend(["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from));
            kept.extend(value.cloned());
        } else if !text.starts_with('-')
            || [
                "-l",
                "-L",
                "-Wl,",
                "-Xlinker",
                "-static",
                "-pthread",
                "-fuse-ld=",
            ]
            .iter()
            .any(|start| text.starts_with(start))
        {
            kept.extend([word].into_iter().chain(value).cloned());
        }
    }
    kept
}
