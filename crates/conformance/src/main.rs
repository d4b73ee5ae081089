//! Checks ccopt on a range of random programs, or on files.

use std::fs;
use std::io::{Write, stdout};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use ccopt_conformance::{Case, Checker, Fallback, Fault, Feature, MpiProgram, Program, Report};
use clap::{Args, Parser, Subcommand};
use rayon::prelude::*;

/// Checks ccopt against `flang -O0`
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The compiler to check [default: the ccopt beside this program]
    #[arg(long, global = true)]
    ccopt: Option<PathBuf>,
    /// Where failing programs and flang's outputs are kept
    #[arg(long, global = true, default_value = "target/conformance")]
    out: PathBuf,
    /// One more option for every run of ccopt, as in --option=-O0
    #[arg(long = "option", global = true, value_name = "OPTION")]
    options: Vec<String>,
    /// The number of programs checked at once; 0 is one for each core
    #[arg(long, short, global = true, default_value_t = 0)]
    jobs: usize,
}

#[derive(Subcommand)]
enum Command {
    /// Check random programs, and print a line for each that fails
    Random {
        #[command(flatten)]
        sample: Sample,
        /// Drop what a failure does not need
        #[arg(long)]
        shrink: bool,
    },
    /// Check random time loops that get tiles, and print a line for each that fails
    TimeLoops {
        /// One seed, or a range such as 0..1000
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
    },
    /// Check random programs whose pointers may be one array, and print a line for each that fails
    Aliases {
        /// One seed, or a range such as 0..1000
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
    },
    /// Check what ccopt says that random MPI programs send, and print a line for each that fails
    Mpi {
        /// One seed, or a range such as 0..1000
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
    },
    /// Write random programs to the output directory, and check nothing
    Write(Sample),
    /// Check programs of one source file each, and print a line for each run
    Files(Files),
}

#[derive(Args)]
struct Sample {
    /// One seed, or a range such as 0..1000
    #[arg(value_parser = seeds)]
    seeds: Range<u64>,
    /// What programs may use beyond the statements of one main program
    #[arg(long, value_enum, value_delimiter = ',')]
    features: Vec<Feature>,
    /// Allow every feature
    #[arg(long, conflicts_with = "features")]
    all_features: bool,
    /// Put indirect subscripts, PACK and UNPACK in parallel statements
    #[arg(long)]
    indirect: bool,
    /// Leave out directives, and compile with --auto
    #[arg(long)]
    auto: bool,
    /// Let each seed choose a back end, and optimisations to leave out
    #[arg(long)]
    vary: bool,
}

#[derive(Args)]
struct Files {
    /// Fortran files, or directories of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Rank counts, such as 1,4,7 [default: those of a `! ranks:` first line, else ccopt's own]
    #[arg(short = 'n', long, value_delimiter = ',')]
    ranks: Vec<u32>,
    /// The relative error allowed in a real, in a program without a `! ranks:` line
    #[arg(long, default_value_t = 1e-4)]
    tolerance: f64,
    /// Give a mapping to every array that has none
    #[arg(long)]
    map_all: bool,
    /// The seed that varies those mappings
    #[arg(long, default_value_t = 0, requires = "map_all")]
    seed: u64,
    /// Flags for both compilers
    #[arg(last = true)]
    flags: Vec<String>,
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let seeds = match text.split_once("..") {
        Some((start, end)) => start.parse()?..end.parse()?,
        None => text.parse()?..text.parse::<u64>()?.saturating_add(1),
    };
    ensure!(!seeds.is_empty(), "the range has no seeds");
    Ok(seeds)
}

impl Sample {
    fn programs(&self) -> impl Iterator<Item = Program> + Send {
        let features = match self.all_features {
            true => Feature::all(),
            false => &self.features,
        };
        let new = if self.indirect {
            Program::irregular
        } else {
            Program::random
        };
        let programs = (self.seeds.clone()).map(move |seed| new(features, seed));
        let programs = programs.map(|program| {
            if self.auto {
                program.automatic()
            } else {
                program
            }
        });
        programs.map(|program| if self.vary { program.varied() } else { program })
    }
}

impl Files {
    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for path in &self.paths {
            let absolute = std::path::absolute(path)?;
            let home = absolute.ancestors().find(|path| path.is_dir());
            let home = home.context("the root is a directory")?;
            for mut case in Case::read(path)? {
                if !case.has_settings() {
                    case.ranks.clear();
                    (case.fallback, case.tolerance) = (Fallback::Allowed, self.tolerance);
                    case.flags.push(format!("-I{}", home.display()));
                    let input = home.join(&case.name).with_extension("in");
                    if input.exists() {
                        let text = fs::read_to_string(&input);
                        case.input = text.with_context(|| input.display().to_string())?;
                    }
                }
                if !self.ranks.is_empty() {
                    case.ranks.clone_from(&self.ranks);
                }
                case.flags.extend_from_slice(&self.flags);
                cases.push(case);
            }
        }
        Ok(cases)
    }

    /// Checks one run. A program that fails with its arrays mapped is kept that way in `out`.
    fn check_run(
        &self,
        checker: &Checker,
        case: &Case,
        ranks: Option<u32>,
        out: &Path,
    ) -> Result<Report, Fault> {
        if !self.map_all {
            return checker.check(case, ranks);
        }
        checker.reference(case)?;
        let failed = |error| Fault::Failed(format!("{error:#}"));
        let case = case.with_all_mapped(self.seed).map_err(failed)?;
        checker.check(&case, ranks).or_else(|fault| {
            fs::write(out.join(&case.name), &case.source).map_err(|error| failed(error.into()))?;
            Err(fault)
        })
    }

    /// A program that flang cannot build or run says nothing about ccopt, and is skipped.
    fn check(&self, checker: &Checker, out: &Path) -> Result<bool> {
        let cases = self.cases()?;
        // Each run gives the number of its arrays that stay on every rank.
        let run = |(case, ranks): (&Case, Option<u32>)| -> Result<Result<usize, Fault>> {
            let result = self.check_run(checker, case, ranks, out);
            let mut line = case.label(ranks);
            match &result {
                Ok(report) => {
                    line += ": ok";
                    match report.remarks_of("fallback").count() {
                        0 => {}
                        count => line += &format!(", fallbacks: {count}"),
                    }
                    if let Some(first) = report.remarks_of("replicated").next() {
                        line += &format!(", replicated: {}", first.message);
                    }
                }
                Err(fault @ Fault::Reference(_)) => line += &format!(": skipped: {fault}"),
                Err(fault) => line += &format!(": {fault}"),
            }
            writeln!(stdout(), "{line}")?;
            Ok(result.map(|report| report.remarks_of("replicated").count()))
        };
        let runs = cases.iter().flat_map(Case::runs).par_bridge();
        let results: Vec<_> = runs.map(run).collect::<Result<_>>()?;
        let count =
            |wanted: fn(&&Result<usize, Fault>) -> bool| results.iter().filter(wanted).count();
        let passed = count(|result| result.is_ok());
        let skipped = count(|result| matches!(result, Err(Fault::Reference(_))));
        let failed = results.len() - passed - skipped;
        if self.map_all {
            eprintln!(
                "{} kept every array mapped",
                count(|result| matches!(result, Ok(0)))
            );
        }
        eprintln!("{passed} passed, {failed} failed, {skipped} skipped");
        Ok(failed == 0 && passed > 0)
    }
}

/// Keeps the case as one text, which `files` reads, and beside it as the compilers see it.
fn save(case: &Case, out: &Path) -> Result<PathBuf> {
    let path = out.join(&case.name);
    let directory = path.with_extension("");
    fs::create_dir_all(&directory)?;
    case.write(&directory)?;
    fs::write(&path, &case.source).with_context(|| path.display().to_string())?;
    Ok(path)
}

fn check_random(sample: &Sample, shrink: bool, checker: &Checker, out: &Path) -> Result<bool> {
    let failures = |mut program: Program| -> Result<u64> {
        let Err(mut fault) = program.check(checker) else {
            return Ok(0);
        };
        if shrink {
            fault = program.shrink(fault, |smaller| smaller.check(checker).err());
        }
        let case = program.case();
        let path = save(&case, out)?;
        writeln!(stdout(), "{} -n {}: {fault}", path.display(), case.ranks[0])?;
        Ok(1)
    };
    let programs = sample.programs().par_bridge();
    let failed: u64 = programs.map(failures).sum::<Result<_>>()?;
    let passed = sample.seeds.end - sample.seeds.start - failed;
    eprintln!("{passed} passed, {failed} failed");
    Ok(failed == 0)
}

fn check_mpi(seeds: Range<u64>, ccopt: &Path, out: &Path) -> Result<bool> {
    let failures = |seed: u64| -> Result<u64> {
        let program = MpiProgram::random(seed);
        let Err(fault) = program.check(ccopt) else {
            return Ok(0);
        };
        let path = out.join(format!("mpi{seed}.c"));
        fs::write(&path, &program.source)?;
        writeln!(
            stdout(),
            "{} -n {} -- {}: {fault}",
            path.display(),
            program.ranks,
            program.arguments.join(" ")
        )?;
        Ok(1)
    };
    let failed: u64 = seeds
        .clone()
        .par_bridge()
        .map(failures)
        .sum::<Result<_>>()?;
    eprintln!(
        "{} passed, {failed} failed",
        seeds.end - seeds.start - failed
    );
    Ok(failed == 0)
}

fn check_all(cases: Vec<Case>, checker: &Checker, out: &Path) -> Result<bool> {
    cases.iter().try_for_each(|case| case.write(out))?;
    let failures = checker.failures(&cases, |_| Ok(()));
    failures.iter().for_each(|line| println!("{line}"));
    Ok(failures.is_empty())
}

fn main() -> Result<ExitCode> {
    let Arguments {
        command,
        ccopt,
        out,
        options,
        jobs,
    } = Arguments::parse();
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs)
        .build_global()?;
    let ccopt = ccopt.unwrap_or(std::env::current_exe()?.with_file_name("ccopt"));
    ensure!(
        ccopt.is_file() || matches!(command, Command::Write(_)),
        "{} is missing: build it, or name another with --ccopt",
        ccopt.display()
    );
    let checker = Checker::new(&ccopt, out.join("flang"))?.with_options(options);
    let passed = match command {
        Command::Write(sample) => {
            for program in sample.programs() {
                writeln!(stdout(), "{}", save(&program.case(), &out)?.display())?;
            }
            true
        }
        Command::Random { sample, shrink } => check_random(&sample, shrink, &checker, &out)?,
        Command::TimeLoops { seeds } => check_all(
            seeds.map(ccopt_conformance::time_loop).collect(),
            &checker,
            &out,
        )?,
        Command::Aliases { seeds } => check_all(
            seeds.map(ccopt_conformance::aliases).collect(),
            &checker,
            &out,
        )?,
        Command::Mpi { seeds } => check_mpi(seeds, &std::path::absolute(ccopt)?, &out)?,
        Command::Files(files) => files.check(&checker, &out)?,
    };
    Ok(ExitCode::from(u8::from(!passed)))
}
