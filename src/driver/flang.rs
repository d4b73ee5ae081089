//! Runs flang.
//!
//! Its driver reads the user's flags once, and says what it would tell its compiler proper. The
//! pre-pass and the back end take their settings from that, so a flag means what it means to flang.

use super::error::{Rendered, requote, tell};
use super::flags::Flags;
use super::llvm::{self, FLANG_VARIABLE};
use super::session::Session;
use anyhow::{Context, Result, anyhow};
use ccopt_directives::{Form, MacroFlag, Options, Rewritten};
use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

/// The flags that an object remembers for the link, which generates its code.
const CODE_FLAGS: [&str; 10] = [
    "-fopenmp",
    "-O",
    "-g",
    "-march=",
    "-mcpu=",
    "-mtune=",
    "-mcmodel=",
    "-ffast-math",
    "-fno-underscoring",
    "-fwrapv",
];

/// As flang defines it.
const OPENMP_MACRO: &str = "_OPENMP=201107";

#[derive(Clone)]
pub(super) struct Flang<'a> {
    pub session: &'a Session,
    /// As the user gave them.
    flags: Vec<OsString>,
    pub link_line: Vec<OsString>,
    /// The flags for clang alone.
    pub c_flags: Vec<OsString>,
    /// What the driver makes of them, less the input, the output and those in `source`.
    settings: Vec<String>,
    /// The flags of the pre-pass, with absolute paths.
    pub source: Options,
}

impl<'a> Flang<'a> {
    pub(super) fn new(session: &'a Session, flags: Flags) -> Result<Self> {
        let mut command = Command::new(llvm::flang());
        command
            .args(["-###", "-O2", "-x", "f95", "/dev/null"])
            .args(&flags.compile);
        let plan = complete(session, &mut command);
        let plan = plan.map_err(|failure| match failure.downcast() {
            Ok(Rendered(plan)) => Rendered(complaints(&plan)).into(),
            Err(failure) => failure,
        })?;
        tell(&complaints(&plan));
        let compile = plan.lines().find(|line| line.contains("\"-fc1\""));
        let words = compile.and_then(shlex::split);
        let words = words.with_context(|| format!("{} is not flang", llvm::flang().display()))?;

        let mut flang = Self {
            session,
            flags: flags.compile,
            link_line: flags.link,
            c_flags: flags.c,
            settings: Vec::new(),
            source: Options::default(),
        };
        let mut words = words.into_iter().skip(2).take_while(|word| word != "-o");
        while let Some(word) = words.next() {
            flang.accept(word, &mut words)?;
        }
        flang.check_processor()?;
        Ok(flang)
    }

    /// flang passes on any name of a processor, and LLVM exits at one that it does not know.
    fn check_processor(&self) -> Result<()> {
        let mut flags = self.code_flags();
        flags.retain(|flag| flag.starts_with("-march=") || flag.starts_with("-mtune="));
        if !flags.is_empty() {
            let mut command = Command::new(llvm::tool("clang"));
            command.args(["-fsyntax-only", "-xc", "/dev/null"]);
            complete(self.session, command.args(flags))?;
        }
        Ok(())
    }

    /// The same flang, with `defaults` before the user's flags.
    pub(super) fn with_defaults(&self, defaults: &[String]) -> Result<Self> {
        if defaults.is_empty() {
            return Ok(self.clone());
        }
        let compile = defaults
            .iter()
            .map(OsString::from)
            .chain(self.flags.clone())
            .collect();
        let (link, c) = (self.link_line.clone(), self.c_flags.clone());
        Self::new(self.session, Flags { compile, c, link })
    }

    pub(super) fn code_flags(&self) -> Vec<String> {
        let flags = self.flags.iter().filter_map(|flag| flag.to_str());
        let bears = |flag: &&str| CODE_FLAGS.iter().any(|start| flag.starts_with(start));
        flags.filter(bears).map(String::from).collect()
    }

    /// Where module files are kept. Without one, they go with the session.
    pub(super) fn module_directory(&self) -> Option<&Path> {
        self.values("-module-dir").pop().map(Path::new)
    }

    /// Keeps module files in the working directory, unless the flags name another.
    pub(super) fn keep_modules(&mut self) -> Result<()> {
        match self.module_directory() {
            Some(_) => Ok(()),
            None => self.accept("-module-dir".into(), &mut [".".into()].into_iter()),
        }
    }

    /// Where module files are looked for, in flang's order.
    pub(super) fn module_path(&self) -> Vec<&Path> {
        let included = self.source.include_dirs.iter().map(PathBuf::as_path);
        [Path::new(".")]
            .into_iter()
            .chain(included)
            .chain(self.module_directory())
            .collect()
    }

    fn accept(&mut self, word: String, rest: &mut impl Iterator<Item = String>) -> Result<()> {
        let source = &mut self.source;
        let mut value = || rest.next().unwrap_or_default();
        match word.as_str() {
            "-emit-obj" => {}
            "-fopenmp" => {
                source.openmp = true;
                source
                    .macros
                    .insert(0, MacroFlag::Define(OPENMP_MACRO.into()));
            }
            "-I" => source
                .include_dirs
                .push(path::absolute(Path::new(".").join(value()))?),
            "-D" => source.macros.push(MacroFlag::Define(value())),
            "-U" => source.macros.push(MacroFlag::Undefine(value())),
            "-cpp" | "-nocpp" => source.cpp = Some(word == "-cpp"),
            "-ffixed-form" => source.form = Some(Form::Fixed),
            "-ffree-form" => source.form = Some(Form::Free),
            "-module-dir" | "-fintrinsic-modules-path" => {
                let directory = path::absolute(value())?;
                self.settings
                    .extend([word, directory.display().to_string()]);
            }
            _ => {
                if let Some(length) = word.strip_prefix("-ffixed-line-length=") {
                    source.fixed_line_length = Some(length.parse().unwrap_or(0));
                }
                self.settings.push(word);
            }
        }
        Ok(())
    }

    /// Turns a warning off.
    pub(super) fn silence(&mut self, warning: &str) {
        self.settings.push(format!("-Wno-{warning}"));
    }

    /// The same flang, which leaves out the run-time descriptions of the types of other files.
    pub(super) fn terse(&self) -> Self {
        let mut flang = self.clone();
        let flags = ["-mmlir", "-skip-external-rtti-definition"];
        flang.settings.extend(flags.map(String::from));
        flang
    }

    pub(super) fn has(&self, setting: &str) -> bool {
        self.settings.iter().any(|word| word == setting)
    }

    /// The rest of the last setting that starts with `prefix`.
    pub(super) fn joined(&self, prefix: &str) -> Option<&str> {
        let mut settings = self.settings.iter().rev();
        settings.find_map(|word| word.strip_prefix(prefix))
    }

    /// The word after each occurrence of `setting`.
    pub(super) fn values(&self, setting: &str) -> Vec<&str> {
        let pairs = self.settings.windows(2).filter(|pair| pair[0] == setting);
        pairs.map(|pair| pair[1].as_str()).collect()
    }

    /// Compiles the rewritten text of `original`. Gives the file of HLFIR, and flang's warnings.
    pub(super) fn emit_hlfir(
        &self,
        original: &Path,
        rewritten: &Rewritten,
    ) -> Result<(PathBuf, String)> {
        let name = match rewritten.form {
            Form::Fixed => "rewritten.f",
            Form::Free => "rewritten.f90",
        };
        let source = self.session.file(name, &rewritten.text)?;
        let hlfir = source.with_extension("mlir");
        let here = env::current_dir()?;
        // flang looks for modules in its working directory first. In ours, a file that another
        // build left cannot hide a module of this program.
        let mut command = Command::new(llvm::flang());
        command.current_dir(self.session.directory());
        command.args(["-fc1", "-emit-hlfir", "-mmlir", "-mlir-print-debuginfo"]);
        command
            .args(&self.settings)
            .args(rewritten.cpp.then_some("-cpp"));
        for directory in [&here].into_iter().chain(&self.source.include_dirs) {
            command.arg("-I").arg(directory);
        }
        command.arg("-o").arg(&hlfir).arg(&source);

        let in_users_terms = |text: &str| {
            let text = text.replace(&*source.to_string_lossy(), &original.to_string_lossy());
            requote(&ccopt_directives::with_real_names(&text))
                .replace(&format!("{}/", here.display()), "")
        };
        let warnings = self.complete(&mut command, in_users_terms)?;
        Ok((hlfir, warnings))
    }

    /// Runs a tool and gives its warnings. `reword` is applied to them, and to its errors.
    pub(super) fn complete(
        &self,
        command: &mut Command,
        reword: impl Fn(&str) -> String,
    ) -> Result<String> {
        match complete(self.session, command).map_err(anyhow::Error::downcast) {
            Ok(warnings) => Ok(reword(&warnings)),
            Err(Ok(Rendered(errors))) => Err(Rendered(reword(&errors)).into()),
            Err(Err(failure)) => Err(failure),
        }
    }
}

/// The driver's errors and warnings, without its banner and its plan.
fn complaints(plan: &str) -> String {
    let complaint = |line: &str| {
        let (_, message) = line.split_once(": ")?;
        let is_one = message.starts_with("error: ") || message.starts_with("warning: ");
        is_one.then(|| format!("{message}\n"))
    };
    plan.lines().filter_map(complaint).collect()
}

/// Runs a tool and gives its standard error, which is the [`Rendered`] error if it fails.
fn complete(session: &Session, command: &mut Command) -> Result<String> {
    let tool = PathBuf::from(command.get_program());
    let name = tool.file_name().unwrap_or_default().display();
    let _span = tracing::info_span!("tool", %name).entered();
    command.env("TMPDIR", session.directory());
    command.stdin(Stdio::null()).stderr(Stdio::piped());
    let output = session.run(command).map_err(|cause| {
        let advice = if tool == llvm::flang() {
            format!("install flang 22 (Debian's flang-22), or set {FLANG_VARIABLE} to its path; `ccopt doctor` says more")
        } else if tool == llvm::tool("clang") {
            format!("install {name} 22")
        } else {
            "install an MPI (Debian's libopenmpi-dev), or name its C compiler with --mpicc"
                .to_owned()
        };
        anyhow!("cannot run {}: {cause}; {advice}", tool.display())
    })?;
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() {
        Ok(text)
    } else if text.is_empty() {
        Err(anyhow!("{} failed: {}", tool.display(), output.status))
    } else {
        Err(Rendered(text).into())
    }
}
