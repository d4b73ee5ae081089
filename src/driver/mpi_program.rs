//! Takes a program that is written with MPI from its files to a schedule and an instrumented module.

use super::compiled::{self, Code, Compiled, Goal, Traced};
use super::error::{tell, warn};
use super::flang::Flang;
use super::frontend::{self, Inputs, Ranks};
use super::settings::{HLFIR, LLVM, Phases, Settings};
use super::{codegen, merge, modules};
use crate::analysis::program;
use crate::ir::llvm::Unit;
use crate::ir::{Op, phase};
use crate::mpi::headers::{self, Constants};
use crate::mpi::mark::Survey;
use crate::mpi::names::Names;
use crate::mpi::replay::Expected;
use crate::mpi::{self, instrument, skeleton, translate};

use crate::passes::definitions::{LOWER_SCD, PLACE_RANKS, ROOT_IO, SCHEDULE_OCS};
use crate::passes::pipeline::Pipeline;

use anyhow::{Context, Result, anyhow, ensure};
use ccopt_mpi::Prediction;
use ccopt_network::Network;
use inkwell::module::Module;
use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};
use tracing::info_span;

/// What the sources name of MPI: `mpi_init`, its headers and its modules. Lines that the
/// preprocessor drops do not count.
pub(super) fn uses(flang: &Flang, inputs: &Inputs) -> Result<BTreeSet<&'static str>> {
    let mut found = BTreeSet::new();
    for path in inputs.fortran.iter().chain(&inputs.c) {
        let text = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let is_c = inputs.c.contains(path);
        let written = named_in(&text, is_c);
        let kept = (!written.is_empty()).then(|| match is_c {
            true => flang.preprocess_c(path),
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

/// A program as LLVM's IR, before any optimisation.
struct Loaded {
    module: Module<'static>,
    prelude: Module<'static>,
    names: Names,
    constants: Constants,
}

/// The HLFIR of the Fortran, which sees our headers first.
fn read_fortran(
    flang: &Flang,
    inputs: &Inputs,
    uses: &BTreeSet<&str>,
    includes: &[PathBuf],
) -> Result<(Op, Constants)> {
    let mpif = headers::mpif(includes)?;
    let (constants, session) = (headers::constants(&mpif), flang.session);
    session.file("mpif.h", mpif.as_bytes())?;
    let mut sources = Inputs {
        fortran: inputs.fortran.clone(),
        hlfir: inputs.hlfir.clone(),
        c: Vec::new(),
    };
    let procedures = headers::procedures(&mpif, includes)?;
    if uses.contains("mpi") {
        sources
            .fortran
            .push(session.file("mpi.f90", headers::mpi(&procedures).as_bytes())?);
    }
    if uses.contains("mpi_f08") {
        sources.fortran.push(session.file(
            "mpi_f08.f90",
            headers::mpi_f08(&constants, &procedures)?.as_bytes(),
        )?);
    }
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
    let (mut parts, warnings) = frontend::load(&flang, &sources, Ranks::new(None))?;
    parts.extend(super::openmp::library(&flang, &parts)?);
    tell(&warnings);
    let parts = modules::order(parts, |part| &part.interface)?;
    let hlfir = merge::modules(&Vec::from_iter(parts.iter().map(|part| part.module)))?;
    Ok((hlfir, constants))
}

fn load(
    flang: &Flang,
    inputs: &Inputs,
    settings: &Settings,
    uses: &BTreeSet<&str>,
) -> Result<ControlFlow<String, Loaded>> {
    let context = codegen::context();
    let includes = settings.mpi.include_directories(flang)?;
    let mut with_mpi = flang.clone();
    with_mpi
        .source
        .include_dirs
        .extend(includes.iter().cloned());
    let read_c = |flang: &Flang, source: &Path, has_lines| {
        let file = flang.session.directory().join("c.bc");
        flang.emit_bitcode(source, &file, has_lines)?;
        Module::parse_bitcode_from_path(&file, context).map_err(|why| anyhow!("{why}"))
    };
    let (mut module, mut names, mut constants) = (None, Names::default(), Constants::new());
    if !inputs.fortran.is_empty() || !inputs.hlfir.is_empty() {
        let hlfir;
        (hlfir, constants) = read_fortran(flang, inputs, uses, &includes)?;
        if settings.emits(HLFIR) {
            return Ok(Break(hlfir.to_string()));
        }
        names = Names::of(hlfir);
        module = Some(codegen::lower(flang, hlfir, context, true)?);
    }
    for source in &inputs.c {
        let part = read_c(&with_mpi, source, true)?;
        match &module {
            Some(whole) => whole
                .link_in_module(part)
                .map_err(|why| anyhow!("cannot link {}: {why}", source.display()))?,
            None => module = Some(part),
        }
    }
    // The user's macros could change the prelude.
    with_mpi.source.macros.clear();
    let prelude = read_c(
        &with_mpi,
        &flang.session.file("prelude.c", mpi::prelude().as_bytes())?,
        false,
    )?;
    let module = module.context("there is no source among the files")?;
    Ok(Continue(Loaded {
        module,
        prelude,
        names,
        constants,
    }))
}

fn predict(
    flang: &Flang,
    loaded: Loaded,
    settings: &Settings,
    ranks: u32,
) -> Result<(Module<'static>, Prediction, Op)> {
    let copy = loaded.module.clone();
    let unit = Unit::of(&copy);
    let survey = Survey::of(unit);
    ensure!(
        survey.has_mpi(),
        "the program names MPI, and calls none of it"
    );
    ensure!(
        !survey.has_directives(),
        "a program cannot have both HPF directives and MPI calls"
    );
    // Inlining then drops the arms for other kinds, whose stores would cut a variable into bytes.
    codegen::run_passes(flang, &loaded.prelude, "function(sroa)")?;
    copy.link_in_module(loaded.prelude)
        .map_err(|why| anyhow!("{why}"))?;
    let marks = survey.mark(unit, loaded.names);
    info_span!("simplify").in_scope(|| codegen::run_passes(flang, &copy, translate::PASSES))?;
    let translated =
        info_span!("translate").in_scope(|| translate::program(unit, marks, &loaded.constants));
    let (program, lines) = translated
        .context("an MPI program is followed from its main program, and the files have none")?;

    let values = &settings.tuning.values;
    let given = |input: &String| {
        let own = values
            .iter()
            .rev()
            .find(|value| value.name.eq_ignore_ascii_case(input));
        own.map(|value| value.numbers.clone()).unwrap_or_default()
    };
    let (inputs, given) = (
        program.inputs.clone(),
        Vec::from_iter(program.inputs.iter().map(given)),
    );
    let prediction = info_span!("predict").in_scope(|| ccopt_mpi::predict(program, ranks, &given));
    let used: Vec<_> = prediction
        .inputs
        .iter()
        .map(|&input| &*inputs[input as usize])
        .collect();
    for name in values.iter().map(|value| &value.name) {
        let is_it = |input: &str| input.eq_ignore_ascii_case(name);
        ensure!(
            inputs.iter().any(|input| is_it(input)),
            "--value {name}: the program reads no variable of that name; those that matter are: {}",
            if used.is_empty() {
                "none".to_owned()
            } else {
                used.join(", ")
            }
        );
        if !used.iter().any(|input| is_it(input)) {
            warn(format_args!("--value {name}: no message depends on it"));
        }
    }
    let skeleton = skeleton::build(&prediction, &lines, ranks);
    Ok((loaded.module, prediction, skeleton))
}

/// As [`super::pipeline::compile`].
pub(super) fn compile(
    flang: &Flang,
    inputs: &Inputs,
    settings: &Settings,
    (goal, forecasts): (Goal, Option<&ccopt_runtime::Request>),
    uses: &BTreeSet<&str>,
) -> Result<ControlFlow<String, Compiled>> {
    ensure!(
        !settings.mpi.profile,
        "--profile is for HPF programs, and this one is written with MPI"
    );
    let stages = [
        HLFIR,
        LOWER_SCD.name,
        PLACE_RANKS.name,
        SCHEDULE_OCS.name,
        LLVM,
    ];
    ensure!(
        settings.emit.is_none_or(|stage| stages.contains(&stage))
            && !(settings.emits(HLFIR) && inputs.fortran.is_empty()),
        "the stages of an MPI program are hlfir (for Fortran), lower-scd, place-ranks, schedule and llvm"
    );
    let (network, ranks) = settings.machine.resolve()?;
    let ranks = ranks.unwrap_or(Ranks::DEFAULT);
    let network = network.unwrap_or_else(|| Network::default_for(ranks));
    let loaded = match load(flang, inputs, settings, uses)? {
        Break(text) => return Ok(Break(text)),
        Continue(loaded) => loaded,
    };
    let has_fortran = !loaded.constants.is_empty();
    let (module, mut prediction, skeleton) = predict(flang, loaded, settings, ranks)?;
    skeleton.set(
        phase::NETWORK,
        &settings.machine.net.clone().unwrap_or(network.name()),
    );
    let options = settings.options(Phases::Loops);
    let options = Vec::from_iter(options.iter().map(|(name, value)| (*name, &**value)));
    if Pipeline::new(&options)
        .after(ROOT_IO)
        .run_through(skeleton, SCHEDULE_OCS)?
        .is_break()
    {
        return Ok(Break(compiled::text(flang, skeleton)));
    }

    let first = prediction.outline.functions[0]
        .1
        .first()
        .and(skeleton.functions().first().copied());
    let first = first
        .and_then(|main| main.location().source())
        .map(|source| PathBuf::from(source.0));
    let title = first
        .or(inputs.fortran.iter().chain(&inputs.c).next().cloned())
        .unwrap_or_default();
    let title = title.file_name().unwrap_or_default().display().to_string();
    let (report, estimate) = compiled::reports(skeleton, title, &[], forecasts)?;
    let collectives = instrument::collectives(Unit::of(&module));
    if goal != Goal::Analyze || settings.emit.is_some() {
        instrument::run(Unit::of(&module), &skeleton::setups(skeleton, &prediction));
    }
    let network = program::network(skeleton)?;
    let sites = program::summary(skeleton, &network)?.sites;
    let expected = Expected {
        splits: skeleton::splits(skeleton, &network, &mut prediction.sites),
        collectives,
        program: program::describe(skeleton)?,
        sites: prediction.sites,
        phases: sites.iter().map(|site| site.phase).collect(),
    };
    Ok(Continue(Compiled {
        code: Code::Traced(Box::new(Traced {
            module,
            has_fortran,
            expected,
        })),
        ranks,
        report,
        estimate,
        c_objects: Vec::new(),
        flags: Vec::new(),
    }))
}
