//! Analyses an MPI program, for any input or for the one that it really has.

use super::sources::Program;
use crate::driver::error::warn;
use crate::driver::flang::Flang;
use crate::driver::settings::Tuning;
use crate::driver::{clang, codegen};
use crate::ir::llvm::Unit;
use crate::mpi::mark::{self, Survey};
use crate::mpi::names::Source;
use crate::mpi::{models, translate};
use anyhow::{Context, Result, anyhow, ensure};
use ccopt_mpi::{Class, Prediction};
use std::ffi::OsString;
use std::path::PathBuf;
use tracing::info_span;

/// What the analysis may read. By default that is nothing, and its result holds for every input.
#[derive(Default)]
pub(in crate::driver) struct RealInput {
    pub files: bool,
    /// The file of the standard input.
    pub input: Option<PathBuf>,
    pub arguments: Vec<OsString>,
}

pub(super) struct Predicted {
    pub prediction: Prediction,
    pub lines: Vec<Source>,
    pub ranks: u32,
}

struct Attempt {
    predicted: Predicted,
    /// The names of all the program's inputs.
    inputs: Vec<String>,
}

impl Attempt {
    /// What it leaves open. Less is better.
    fn doubts(&self) -> [usize; 2] {
        let sites = self.predicted.prediction.sites.iter();
        let sizes = sites
            .clone()
            .filter(|own| own.guesses_size || own.guesses_runs)
            .count();
        [
            sites.filter(|own| own.class != Class::Static).count(),
            sizes,
        ]
    }

    fn has(&self, kind: &str, words: &str) -> bool {
        self.predicted
            .prediction
            .remarks
            .iter()
            .any(|own| own.kind == kind && own.message.ends_with(words))
    }
}

/// With `real` input, `None` if the program has none, or if its ranks race for a file.
fn attempt(
    flang: &Flang,
    program: &Program,
    tuning: &Tuning,
    ranks: u32,
    real: Option<&RealInput>,
) -> Result<Option<Attempt>> {
    let copy = program.module.clone();
    let unit = Unit::of(&copy);
    let points = mark::points(unit);
    codegen::run_passes(flang, &copy, translate::WITHOUT_EXCEPTIONS)?;
    let survey = Survey::of(unit);
    ensure!(
        survey.has_mpi(),
        "the program names MPI, and calls none of it"
    );
    ensure!(
        !survey.has_directives(),
        "a program cannot have both HPF directives and MPI calls"
    );
    let text = match real {
        // A `--value` stands for what a file would hold.
        Some(own)
            if own.input.is_none()
                && own.arguments.is_empty()
                && !(survey.opens_files() && tuning.values.is_empty()) =>
        {
            return Ok(None);
        }
        Some(own) => models::with_real_input(&program.constants, &own.arguments),
        None => models::prelude(&program.constants),
    };
    let models = clang::own_bitcode(
        flang,
        &flang.session.file("models.c", text.as_bytes())?,
        &program.includes,
    )?;
    let models = models.module(copy.get_context())?;
    // Inlining then drops the arms for other kinds, whose stores would cut a variable into bytes.
    codegen::run_passes(flang, &models, "function(sroa)")?;
    copy.link_in_module(models)
        .map_err(|why| anyhow!("{why}"))?;
    let marks = survey.mark(unit, points, program.names.clone(), &tuning.local);
    info_span!("simplify").in_scope(|| codegen::run_passes(flang, &copy, translate::PASSES))?;
    let translated =
        info_span!("translate").in_scope(|| translate::program(unit, marks, &program.constants));
    let (translated, lines) = translated.context("the files have no main program")?;

    let given = |input: &String| {
        let own = tuning
            .values
            .iter()
            .rev()
            .find(|value| value.name.eq_ignore_ascii_case(input));
        own.map(|value| value.numbers.clone()).unwrap_or_default()
    };
    let (inputs, input) = (
        translated.inputs.clone(),
        real.and_then(|own| own.input.clone()),
    );
    let given = Vec::from_iter(inputs.iter().map(given));
    let prediction =
        info_span!("predict").in_scope(|| ccopt_mpi::predict(translated, ranks, &given, input));
    Ok(prediction.map(|prediction| Attempt {
        predicted: Predicted {
            prediction,
            lines,
            ranks,
        },
        inputs,
    }))
}

pub(super) fn predict(
    flang: &Flang,
    program: &Program,
    tuning: &Tuning,
    ranks: u32,
    real: &RealInput,
) -> Result<Predicted> {
    let informed = real
        .files
        .then(|| attempt(flang, program, tuning, ranks, Some(real)))
        .transpose()?
        .flatten();
    // A program that stops for want of its files is still worth analysing.
    let has_input = |own: &Attempt| !real.arguments.is_empty() || own.has("input", "as it is now");
    let informed =
        informed.filter(|own| has_input(own) || !own.has("abort", "") && !own.has("unreached", ""));
    let Attempt { predicted, inputs } = match informed {
        Some(own) if own.doubts()[0] == 0 && has_input(&own) => own,
        informed => {
            let blind = attempt(flang, program, tuning, ranks, None)?
                .context("no file is read without real input")?;
            informed
                .filter(|own| own.doubts() < blind.doubts())
                .unwrap_or(blind)
        }
    };
    let used = Vec::from_iter(
        predicted
            .prediction
            .inputs
            .iter()
            .map(|&input| &*inputs[input as usize]),
    );
    for name in tuning.values.iter().map(|value| &value.name) {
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
    Ok(predicted)
}
