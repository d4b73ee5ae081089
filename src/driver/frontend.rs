//! From the user's files to one module of HLFIR.

use super::error::{Rendered, relative, tell};
use super::flang::Flang;
use super::merge;
use crate::ir::Op;
use anyhow::{Context, Result, bail, ensure};
use ccopt_directives::{Options, Rewritten};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{self, Path, PathBuf};

/// The files of a command line, by what is done with them.
#[derive(Default)]
pub(super) struct Inputs {
    /// With absolute paths, since flang works in another directory.
    pub fortran: Vec<PathBuf>,
    pub hlfir: Vec<PathBuf>,
    pub c: Vec<PathBuf>,
    /// Objects and libraries.
    pub linked: Vec<PathBuf>,
}

impl Inputs {
    pub(super) fn sort(files: &[PathBuf]) -> Result<Self> {
        let mut inputs = Self::default();
        for file in files {
            let name = file.display();
            File::open(file).with_context(|| format!("cannot read {name}"))?;
            ensure!(!file.is_dir(), "cannot read {name}: it is a directory");
            let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
            match extension.to_str().unwrap_or_default() {
                "mlir" | "fir" | "mlirbc" => inputs.hlfir.push(file.clone()),
                "c" => inputs.c.push(file.clone()),
                "o" | "a" | "so" => inputs.linked.push(file.clone()),
                _ if file.to_string_lossy().contains(".so.") => inputs.linked.push(file.clone()),
                _ => inputs.fortran.push(path::absolute(file)?),
            }
        }
        Ok(inputs)
    }
}

/// A source after the pre-pass.
pub(super) struct Unit {
    pub path: PathBuf,
    pub rewritten: Rewritten,
}

fn preprocess(path: &Path, options: &Options) -> Result<Rewritten, Rendered> {
    let _span = tracing::info_span!("preprocess", file = %relative(path).display()).entered();
    Ok(ccopt_directives::preprocess(path, options)?)
}

/// Rewrites the sources, and orders them so that each module comes before its users.
pub(super) fn rewrite(sources: &[PathBuf], options: &Options) -> Result<Vec<Unit>> {
    let mut waiting = Vec::new();
    let mut homes = BTreeMap::new();
    for path in sources {
        let rewritten = preprocess(path, options)?;
        for module in rewritten.defines.keys() {
            if let Some(other) = homes.insert(module.clone(), path) {
                let (first, second) = (relative(other).display(), relative(path).display());
                bail!("module `{module}` is defined in both {first} and {second}");
            }
        }
        let path = path.clone();
        waiting.push(Unit { path, rewritten });
    }

    let mut options = options.clone();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |unit: &Unit| {
            let is_pending = |module| homes.get(module).is_some_and(|&home| *home != unit.path);
            !unit.rewritten.uses.iter().any(is_pending)
        };
        let Some(position) = waiting.iter().position(is_ready) else {
            let names = waiting
                .iter()
                .map(|unit| relative(&unit.path).to_string_lossy());
            let names = names.collect::<Vec<_>>().join(", ");
            bail!("these files use each other's modules, so none can be compiled first: {names}");
        };
        let mut unit = waiting.remove(position);
        if !unit.rewritten.uses.is_empty() {
            unit.rewritten = preprocess(&unit.path, &options)?;
        }
        homes.retain(|_, home| **home != unit.path);
        options.modules.extend(unit.rewritten.defines.clone());
        ordered.push(unit);
    }
    Ok(ordered)
}

/// A whole program, as flang sees it.
pub(super) struct Loaded {
    pub module: Op,
    /// Whether another number of ranks would give another module.
    pub depends_on_ranks: bool,
    /// flang's, for [`Loaded::keep`].
    warnings: String,
}

impl Loaded {
    /// Shows the warnings, now that the program will not be loaded again.
    pub(super) fn keep(self) -> Op {
        tell(&self.warnings);
        self.module
    }
}

pub(super) fn load(flang: &Flang, units: &[Unit], hlfir: &[PathBuf]) -> Result<Loaded> {
    let mut modules = Vec::new();
    let mut warnings = String::new();
    for unit in units {
        let (file, said) = flang.emit_hlfir(&unit.path, &unit.rewritten)?;
        warnings += &said;
        modules.push(read(&file)?);
    }
    for file in hlfir {
        modules.push(read(file)?);
    }
    Ok(Loaded {
        module: merge::modules(&modules)?,
        depends_on_ranks: units.iter().any(|unit| unit.rewritten.depends_on_ranks),
        warnings,
    })
}

fn read(file: &Path) -> Result<Op> {
    let _span = tracing::info_span!("read").entered();
    Ok(Op::read_module(file)?)
}
