//! Checks ccopt on a range of random programs, or on files.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ccopt_conformance::{Case, Checker, Level, Program};
use clap::{Parser, Subcommand};
use rayon::prelude::*;

/// Checks ccopt against `flang -O0`
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true, default_value = "target/debug/ccopt")]
    ccopt: PathBuf,
    /// Where failing programs and flang's outputs are kept
    #[arg(long, global = true, default_value = "target/conformance")]
    out: PathBuf,
    /// The number of programs checked at once; 0 is one for each core
    #[arg(long, short, global = true, default_value_t = 0)]
    jobs: usize,
    /// How much of the language random programs use
    #[arg(long, global = true, value_enum, default_value_t = Level::Statements)]
    level: Level,
}

#[derive(Subcommand)]
enum Command {
    /// Checks random programs, and prints a line for each that fails
    Random {
        /// One seed, or a range such as 0..1000
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
        /// Drops what a failure does not need
        #[arg(long)]
        shrink: bool,
    },
    /// Writes random programs to the output directory, and checks nothing
    Write {
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
    },
    /// Checks Fortran files, as their first lines direct
    Files { files: Vec<PathBuf> },
}

fn seeds(text: &str) -> Result<Range<u64>> {
    Ok(match text.split_once("..") {
        Some((start, end)) => start.parse()?..end.parse()?,
        None => text.parse()?..text.parse::<u64>()?.saturating_add(1),
    })
}

fn main() -> Result<ExitCode> {
    let Arguments {
        command,
        ccopt,
        out,
        jobs,
        level,
    } = Arguments::parse();
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs)
        .build_global()?;
    let checker = Checker::new(ccopt, out.join("flang"))?;
    let save = |case: &Case| {
        let path = out.join(&case.name);
        fs::write(&path, &case.source).map(|()| path)
    };
    let (failed, total) = match command {
        Command::Write { seeds } => {
            for seed in seeds {
                println!("{}", save(&Program::random(level, seed).case())?.display());
            }
            return Ok(ExitCode::SUCCESS);
        }
        Command::Random { seeds, shrink } => {
            let failures = |seed| -> Result<usize> {
                let mut program = Program::random(level, seed);
                let Err(mut fault) = program.check(&checker) else {
                    return Ok(0);
                };
                if shrink {
                    fault = program.shrink(fault, |smaller| smaller.check(&checker).err());
                }
                let case = program.case();
                println!("{} -n {}: {fault}", save(&case)?.display(), case.ranks[0]);
                Ok(1)
            };
            (
                seeds
                    .clone()
                    .par_bridge()
                    .map(failures)
                    .sum::<Result<_>>()?,
                seeds.count(),
            )
        }
        Command::Files { files } => {
            let cases: Vec<_> = files
                .iter()
                .map(|file| Case::read(file))
                .collect::<Result<_>>()?;
            let failures = checker.failures(&cases, |_| Ok(()));
            failures.iter().for_each(|failure| println!("{failure}"));
            (
                failures.len(),
                cases.iter().map(|case| case.ranks.len()).sum(),
            )
        }
    };
    eprintln!("{failed} of {total} runs failed");
    Ok(if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
