//! From the sources and the objects of an MPI program to one LLVM module.

use crate::analysis::symbol::MAIN;
use crate::driver::clang::{self, Part as CPart};
use crate::driver::error::tell;
use crate::driver::flang::Flang;
use crate::driver::frontend::{self, Inputs, Part, Ranks};
use crate::driver::mpi::Mpi;
use crate::driver::settings::{HLFIR, Settings};
use crate::driver::{codegen, link, merge, modules, object, openmp};
use crate::ir::Op;
use crate::mpi::headers::{self, Constants};
use crate::mpi::names::Names;
use anyhow::{Context, Result, anyhow, ensure};
use inkwell::module::Module;
use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

const MODULES: [&str; 2] = ["mpi", "mpi_f08"];

pub(in crate::driver) struct Sources {
    pub(super) inputs: Inputs,
    pub(super) uses: BTreeSet<&'static str>,
}

/// A program as LLVM's IR, before any optimisation.
pub(super) struct Program {
    pub module: Module<'static>,
    pub names: Names,
    /// Empty unless it has Fortran.
    pub constants: Constants,
    /// The directories of its MPI's headers.
    pub includes: Vec<PathBuf>,
    /// The file of the main program, and the flags of its object.
    pub title: String,
    pub flags: Vec<String>,
    pub has_cxx: bool,
}

/// What the sources name of MPI: `mpi_init`, its headers and its modules. Lines that the
/// preprocessor drops do not count.
pub(in crate::driver) fn uses(flang: &Flang, inputs: &Inputs) -> Result<BTreeSet<&'static str>> {
    let mut found = BTreeSet::new();
    for path in inputs.fortran.iter().chain(&inputs.c) {
        let text = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let is_c = inputs.c.contains(path);
        let written = named_in(&text, is_c);
        let kept = (!written.is_empty()).then(|| match is_c {
            true => clang::preprocess(flang, path),
            false => ccopt_directives::expand(path, &flang.source).ok(),
        });
        found.extend(kept.flatten().map_or(written, |text| named_in(&text, is_c)));
    }
    Ok(found)
}

fn named_in(source: &[u8], is_c: bool) -> BTreeSet<&'static str> {
    let (text, mut found) = (
        String::from_utf8_lossy(source).to_lowercase(),
        BTreeSet::new(),
    );
    for line in text.lines() {
        let code = if is_c {
            line
        } else {
            line.split('!').next().unwrap_or(line)
        };
        let words = code.split(|own: char| !own.is_alphanumeric() && !"_.*".contains(own));
        let words: Vec<_> = words
            .filter(|word| !word.is_empty() && *word != "non_intrinsic")
            .collect();
        found.extend(match words[..] {
            ["use", "mpi", ..] => Some("mpi"),
            ["use", "mpi_f08", ..] => Some("mpi_f08"),
            ["include", "mpif.h" | "mpi.h"] | ["call", "mpi_init" | "mpi_init_thread", ..] => {
                Some("mpi_init")
            }
            _ if is_c
                && ["mpi_init(", "mpi_init_thread("]
                    .iter()
                    .any(|own| code.replace([' ', '\t'], "").contains(own)) =>
            {
                Some("mpi_init")
            }
            _ => None,
        });
    }
    found
}

/// Gives the flang that finds MPI's header, with the sources of those of its modules that are `used`.
fn with_headers<'a>(
    flang: &Flang<'a>,
    includes: &[PathBuf],
    used: impl Fn(&str) -> bool,
) -> Result<(Flang<'a>, Vec<PathBuf>, Constants)> {
    let mpif = headers::mpif(includes)?;
    let (constants, session) = (headers::constants(&mpif), flang.session);
    session.file("mpif.h", mpif.as_bytes())?;
    let procedures = headers::procedures(&mpif, includes)?;
    let texts = [
        headers::mpi(&procedures),
        headers::mpi_f08(&constants, &procedures)?,
    ];
    let wanted = MODULES.into_iter().zip(texts).filter(|own| used(own.0));
    let sources = wanted
        .map(|(name, text)| session.file(&format!("{name}.f90"), text.as_bytes()))
        .collect::<Result<_>>()?;
    let mut flang = flang.clone();
    flang
        .source
        .include_dirs
        .insert(0, session.directory().to_owned());
    // A copy of `mpif.h` beside the sources still comes first, and includes its library's parts.
    session.file("mpif-sizeof.h", b"")?;
    flang.source.include_dirs.extend_from_slice(includes);
    // MPI takes buffers of any type.
    flang.silence("incompatible-implicit-interfaces");
    Ok((flang, sources, constants))
}

/// Compiles the modules of MPI. The user's flags, such as those for the source form, are not for them.
fn compile_modules(flang: &Flang, sources: Vec<PathBuf>) -> Result<Vec<Part>> {
    let mut flang = flang.clone();
    (flang.source.form, flang.source.cpp) = (None, Some(false));
    Ok(frontend::load(
        &flang,
        &Inputs {
            fortran: sources,
            ..Inputs::default()
        },
        Ranks::new(None),
    )?
    .0)
}

/// The flang for compiling Fortran that `uses` MPI to objects.
pub(in crate::driver) fn provide_modules<'a>(
    flang: &Flang<'a>,
    mpi: &Mpi,
    uses: &BTreeSet<&str>,
) -> Result<Flang<'a>> {
    let (flang, sources, _) = with_headers(flang, &mpi.include_directories(flang)?, |name| {
        uses.contains(name)
    })?;
    compile_modules(&flang, sources).map(|_| flang)
}

fn file_name(path: &str) -> String {
    Path::new(path)
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string()
}

/// The title and the flags of a main program.
type MainProgram = (String, Vec<String>);

impl Sources {
    /// The HLFIR of all the Fortran, with the title and the flags of any main program.
    fn fortran(
        &self,
        flang: &Flang,
        includes: &[PathBuf],
        mut parts: Vec<Part>,
    ) -> Result<(Op, Constants, Option<MainProgram>)> {
        let used = |name: &str| {
            self.uses.contains(name) || parts.iter().any(|own| own.interface.uses.contains(name))
        };
        let (flang, sources, constants) = with_headers(flang, includes, used)?;
        parts.extend(compile_modules(&flang, sources)?);
        let (own, warnings) = frontend::load(&flang, &self.inputs, Ranks::new(None))?;
        tell(&warnings);
        parts.extend(own);
        parts.extend(openmp::library(&flang, &parts)?);
        let main = parts.iter().find(|own| own.module.lookup(MAIN).is_some());
        let main = main.map(|own| {
            (
                file_name(&own.interface.source),
                own.interface.flags.clone(),
            )
        });
        let parts = modules::order(parts, |part| &part.interface)?;
        Ok((
            merge::modules(&Vec::from_iter(parts.iter().map(|part| part.module)))?,
            constants,
            main,
        ))
    }

    /// `Break` holds the HLFIR, if `--emit` asks for that.
    pub(super) fn load(
        &self,
        flang: &Flang,
        settings: &Settings,
    ) -> Result<ControlFlow<String, Program>> {
        ensure!(
            !settings.mpi.profile,
            "--profile is for HPF programs, and this one is written with MPI"
        );
        let (context, includes) = (codegen::context(), settings.mpi.include_directories(flang)?);
        let mut in_c = self
            .inputs
            .c
            .iter()
            .map(|own| clang::bitcode(flang, own, &includes))
            .collect::<Result<Vec<CPart>>>()?;
        let mut objects = Vec::new();
        if let Some(linked) =
            link::all_objects(flang, !self.inputs.fortran.is_empty() || !in_c.is_empty())?
        {
            objects = object::read(flang, &linked)?;
            in_c.extend(object::read_c(&linked)?);
        }
        let (mut module, mut names, mut constants, mut main) =
            (None, Names::default(), Constants::new(), None);
        if !self.inputs.fortran.is_empty() || !self.inputs.hlfir.is_empty() || !objects.is_empty() {
            let hlfir;
            (hlfir, constants, main) = self.fortran(flang, &includes, objects)?;
            if settings.emits(HLFIR) {
                return Ok(Break(hlfir.to_string()));
            }
            names = Names::of(hlfir);
            let flags = main.as_ref().map_or(&[][..], |own| &own.1);
            module = Some(codegen::lower(
                &flang.with_defaults(flags)?,
                hlfir,
                context,
                true,
            )?);
        }
        for part in &in_c {
            let own = part.module(context)?;
            if own
                .get_function("main")
                .is_some_and(|own| own.count_basic_blocks() > 0)
            {
                main = Some((file_name(&part.source), part.flags.clone()));
            }
            match &module {
                Some(whole) => whole
                    .link_in_module(own)
                    .map_err(|why| anyhow!("cannot link {}: {why}", part.source))?,
                None => module = Some(own),
            }
        }
        let (title, flags) = main
            .context("an MPI program is followed from its main program, and the files have none")?;
        let has_cxx = in_c.iter().any(|own| clang::is_cxx(Path::new(&own.source)));
        let module = module.context("there is no source among the files")?;
        Ok(Continue(Program {
            module,
            names,
            constants,
            includes,
            title,
            flags,
            has_cxx,
        }))
    }
}
