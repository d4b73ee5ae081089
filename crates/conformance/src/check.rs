//! Runs a program under flang and under ccopt, and compares the two.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use rayon::prelude::*;
use tempfile::{NamedTempFile, TempDir};

use crate::{Case, Fallback, Report, output};

/// After this many seconds a command counts as hung.
const TIME_LIMIT: &str = "120";

/// Keeps Open MPI on shared memory and loopback, and lets it run as root, as containers do.
pub const LOCAL_MPI: [(&str, &str); 4] = [
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
];

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The fault is the test's own.
    #[error("flang: {0}")]
    Reference(String),
    #[error("failed: {0}")]
    Failed(String),
    #[error("output: {0}")]
    Output(String),
    #[error("fallback: {0}")]
    Fallback(String),
    #[error("traffic: {0}")]
    Traffic(String),
}

impl Fault {
    /// Whether two faults of related programs are likely to have one cause.
    pub(crate) fn resembles(&self, other: &Fault) -> bool {
        let words = |text: &str| {
            text.chars()
                .filter(|c| c.is_alphabetic())
                .take(40)
                .collect::<String>()
        };
        match (self, other) {
            (Fault::Failed(a), Fault::Failed(b)) => words(a) == words(b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

pub struct Checker {
    ccopt: PathBuf,
    /// Keeps flang's outputs, by a hash of the source.
    cache: PathBuf,
    /// For every run of ccopt, after the others.
    options: Vec<String>,
}

impl Checker {
    pub fn new(ccopt: impl AsRef<Path>, cache: impl AsRef<Path>) -> Result<Checker> {
        fs::create_dir_all(&cache)?;
        Ok(Checker {
            ccopt: std::path::absolute(ccopt)?,
            cache: cache.as_ref().into(),
            options: Vec::new(),
        })
    }

    pub fn with_options(self, options: Vec<String>) -> Checker {
        Checker { options, ..self }
    }

    /// What the program prints when flang compiles it serially.
    pub fn reference(&self, case: &Case) -> Result<String, Fault> {
        let compile_and_run = || -> Result<String> {
            let case = case.serial();
            let mut hasher = DefaultHasher::new();
            (&case.source, &case.input, &case.flags).hash(&mut hasher);
            let cached = self.cache.join(format!("{:016x}", hasher.finish()));
            // The hash does not cover files that are included from elsewhere.
            let whole = !case.flags.iter().any(|flag| flag.starts_with("-I"))
                || !case.source.to_lowercase().contains("include");
            if whole && let Ok(output) = fs::read_to_string(&cached) {
                return Ok(output);
            }
            let (directory, objects) = stage(&case)?;
            let mut arguments = case.sources();
            arguments.extend(objects.iter().map(String::as_str));
            arguments.extend(case.flags.iter().map(String::as_str));
            // With optimisation, flang 22 miscompiles CSHIFT.
            arguments.extend(["-O0", "-o", "serial"]);
            run(&directory, Path::new("flang-22"), &arguments)?;
            let output = run(&directory, Path::new("./serial"), &[])?;
            let mut file = NamedTempFile::new_in(&self.cache)?;
            file.write_all(output.as_bytes())?;
            file.persist(cached)?;
            Ok(output)
        };
        compile_and_run().map_err(|error| Fault::Reference(format!("{error:#}")))
    }

    /// Runs `ccopt run` with these options, and returns the program's output and the report.
    pub fn run(&self, case: &Case, options: &[&str]) -> Result<(String, Report)> {
        let (directory, objects) = stage(case)?;
        let mut arguments = vec!["run", "--report", "report.json"];
        // ccopt must find the order of the modules itself.
        arguments.extend(case.sources().into_iter().rev());
        arguments.extend(
            objects
                .iter()
                .chain(&case.flags)
                .chain(&case.options)
                .map(String::as_str),
        );
        arguments.extend(options);
        arguments.extend(self.options.iter().map(String::as_str));
        let output = run(&directory, &self.ccopt, &arguments)?;
        let report = fs::read(directory.path().join("report.json"))?;
        Ok((output, serde_json::from_slice(&report)?))
    }

    /// Checks one run with these options of `ccopt run`.
    pub fn check_with(&self, case: &Case, options: &[&str]) -> Result<Report, Fault> {
        let expected = self.reference(case)?;
        let ran = self.run(case, options);
        let (actual, report) = ran.map_err(|error| Fault::Failed(format!("{error:#}")))?;
        if let Some(difference) = output::difference(&expected, &actual, case.tolerance) {
            return Err(Fault::Output(difference));
        }
        if let Some(remark) = report
            .fallbacks()
            .find(|remark| !case.may_fall_back(&remark.location))
        {
            return Err(Fault::Fallback(format!(
                "{}: {}",
                remark.location, remark.message
            )));
        }
        if case.fallback == Fallback::Expected && report.fallbacks().next().is_none() {
            return Err(Fault::Fallback("the expected remark is missing".into()));
        }
        if let Some(predicted) = report.predicted()
            && let Some((src, dst)) = report.used().difference(&predicted).next()
        {
            return Err(Fault::Traffic(format!("no site predicts {src} -> {dst}")));
        }
        Ok(report)
    }

    pub fn check(&self, case: &Case, ranks: Option<u32>) -> Result<Report, Fault> {
        match ranks {
            Some(ranks) => self.check_with(case, &["-O2", "-n", &ranks.to_string()]),
            None => self.check_with(case, &["-O2"]),
        }
    }

    /// Checks each case at each of its rank counts, has `judge` check each report further, and
    /// returns a line for each failure.
    pub fn failures(
        &self,
        cases: &[Case],
        judge: impl Fn(&Report) -> Result<(), Fault> + Sync,
    ) -> Vec<String> {
        let failures = cases.par_iter().flat_map_iter(|case| {
            case.runs().filter_map(|(case, ranks)| {
                let report = self.check(case, ranks);
                let fault = report.and_then(|report| judge(&report)).err()?;
                Some(format!("{}: {fault}", case.label(ranks)))
            })
        });
        failures.collect()
    }
}

/// Writes the files to a new directory, and gives the objects of those that are `plain`.
fn stage(case: &Case) -> Result<(TempDir, Vec<String>)> {
    let directory = TempDir::new()?;
    case.write(directory.path())?;
    let mut objects = Vec::new();
    for name in &case.plain {
        let object = format!("{name}.o");
        run(
            &directory,
            Path::new("flang-22"),
            &["-c", name, "-o", &object],
        )?;
        fs::remove_file(directory.path().join(name))?;
        objects.push(object);
    }
    Ok((directory, objects))
}

/// Returns the standard output of a command that succeeds.
fn run(directory: &TempDir, program: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new("timeout")
        .args(["--kill-after=5", TIME_LIMIT])
        .arg(program)
        .args(arguments)
        .envs(LOCAL_MPI)
        .current_dir(directory)
        .stdin(File::open(directory.path().join("input"))?)
        .output()?;
    if output.status.code() == Some(124) {
        bail!("still running after {TIME_LIMIT} s");
    }
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = errors.lines().collect();
        let first = lines
            .iter()
            .position(|line| line.contains("error") || line.contains("panicked"));
        let cause: Vec<_> = lines.into_iter().skip(first.unwrap_or(0)).take(2).collect();
        bail!("{:.300} ({})", cause.join(" "), output.status);
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
