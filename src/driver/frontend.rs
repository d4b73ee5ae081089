//! From the user's files to HLFIR, one part for each file.

use super::error::{Rendered, relative};
use super::flang::Flang;
use super::modules::Interface;
use super::{clang, flags, modules};
use crate::ir::{Op, Type, fir};
use anyhow::{Context, Result, ensure};
use ccopt_directives::{LIBRARY, Options, Rewritten};
use std::collections::HashSet;
use std::fs::File;
use std::path::{self, Path, PathBuf};

/// The value of `NUMBER_OF_PROCESSORS()`.
#[derive(Clone, Copy)]
pub(super) enum Ranks {
    Known(u32),
    /// It stays a call, except in a file that needs a constant.
    Assumed(u32),
}

impl Ranks {
    /// That of a program that says nothing about it.
    pub(super) const DEFAULT: u32 = 4;

    pub(super) fn new(given: Option<u32>) -> Self {
        given.map_or(Self::Assumed(Self::DEFAULT), Self::Known)
    }
}

/// The files of a command line, by what is done with them.
#[derive(Default)]
pub(super) struct Inputs {
    /// With absolute paths, since flang works in another directory.
    pub fortran: Vec<PathBuf>,
    pub hlfir: Vec<PathBuf>,
    /// And C++.
    pub c: Vec<PathBuf>,
}

impl Inputs {
    /// Objects and libraries are only checked, since the link line has them.
    pub(super) fn sort(files: &[PathBuf]) -> Result<Self> {
        let mut inputs = Self::default();
        for file in files {
            let name = file.display();
            File::open(file).with_context(|| format!("cannot read {name}"))?;
            ensure!(!file.is_dir(), "cannot read {name}: it is a directory");
            let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
            match extension.to_str().unwrap_or_default() {
                "mlir" | "fir" | "mlirbc" => inputs.hlfir.push(file.clone()),
                _ if clang::is_source(file) => inputs.c.push(file.clone()),
                _ if flags::is_linked(file.as_os_str()) => {}
                _ => inputs.fortran.push(path::absolute(file)?),
            }
        }
        Ok(inputs)
    }
}

/// A source after the pre-pass.
pub(super) struct Unit {
    pub path: PathBuf,
    pub interface: Interface,
    pub rewritten: Rewritten,
}

/// One file's share of a program.
pub(super) struct Part {
    pub interface: Interface,
    pub module: Op,
}

impl Unit {
    pub(super) fn new(path: &Path, options: &Options, ranks: Ranks) -> Result<Self, Rendered> {
        let source = relative(path).display().to_string();
        let _span = tracing::info_span!("preprocess", file = source).entered();
        let rewrite = |ranks| {
            let options = Options {
                ranks,
                ..options.clone()
            };
            ccopt_directives::preprocess(path, &options).map(|rewritten| (rewritten, ranks))
        };
        let (rewritten, ranks) = match ranks {
            Ranks::Known(ranks) => rewrite(Some(ranks))?,
            Ranks::Assumed(ranks) => rewrite(None).or_else(|_| rewrite(Some(ranks)))?,
        };
        let interface = Interface {
            source,
            defines: rewritten.defines.keys().cloned().collect(),
            uses: rewritten.uses.clone(),
            ranks: ranks.filter(|_| rewritten.depends_on_ranks),
            flags: Vec::new(),
        };
        Ok(Self {
            path: path.to_owned(),
            interface,
            rewritten,
        })
    }

    /// Gives the HLFIR, and flang's warnings.
    pub(super) fn compile(&self, flang: &Flang) -> Result<(Part, String)> {
        let (file, warnings) = flang.emit_hlfir(&self.path, &self.rewritten)?;
        modules::keep_tables(flang, &self.rewritten.defines)?;
        let interface = Interface {
            flags: flang.code_flags(),
            ..self.interface.clone()
        };
        Ok((
            Part {
                interface,
                module: read(&file)?,
            },
            warnings,
        ))
    }

    /// The same in a program whose earlier files have `described` some types, to which it adds its own.
    ///
    /// flang describes each type again in each file that uses it, which may be most of its output.
    fn compile_after(
        &self,
        flang: &Flang,
        described: &mut HashSet<Type>,
    ) -> Result<(Part, String)> {
        let types = |part: &Part| {
            part.module
                .body()
                .all::<fir::TypeInfo>()
                .map(|op| op.type_())
        };
        let text = self.rewritten.text.to_ascii_lowercase();
        let defines_type = text.windows(8).any(|words| words == b"end type");
        if !described.is_empty() && !self.interface.uses.is_empty() && !defines_type {
            let compiled = self.compile(&flang.terse())?;
            if types(&compiled.0).all(|ty| described.contains(&ty)) {
                return Ok(compiled);
            }
        }
        let compiled = self.compile(flang)?;
        described.extend(types(&compiled.0));
        Ok(compiled)
    }
}

/// Rewrites the sources, and orders them so that each module comes before its users.
pub(super) fn rewrite(flang: &Flang, sources: &[PathBuf], ranks: Ranks) -> Result<Vec<Unit>> {
    let mut options = flang.source.clone();
    let units = sources.iter().map(|path| Unit::new(path, &options, ranks));
    let mut units = modules::order(units.collect::<Result<_, _>>()?, |unit: &Unit| {
        &unit.interface
    })?;
    for unit in &mut units {
        for module in &unit.interface.uses {
            if !options.modules.contains_key(module)
                && let Some(table) = modules::find_table(flang, module)?
            {
                options.modules.insert(module.clone(), table);
            }
        }
        if !unit.interface.uses.is_empty() {
            *unit = Unit::new(&unit.path, &options, ranks)?;
        }
        options.modules.extend(unit.rewritten.defines.clone());
    }
    Ok(units)
}

/// The source of HPF_LIBRARY, if some unit uses that module and none defines it.
pub(super) fn library(units: &[Unit]) -> Option<Rewritten> {
    let user = units
        .iter()
        .find(|unit| unit.interface.uses.contains(LIBRARY))?;
    let is_defined = units
        .iter()
        .any(|unit| unit.interface.defines.contains(LIBRARY));
    (!is_defined).then(|| ccopt_directives::library(user.rewritten.form))
}

/// Makes the module file of HPF_LIBRARY, if the units need it and the user has none.
pub(super) fn provide_library(flang: &Flang, units: &[Unit]) -> Result<()> {
    if let Some(source) = library(units)
        && modules::find_table(flang, LIBRARY)?.is_none()
    {
        flang.emit_hlfir(Path::new(LIBRARY), &source)?;
    }
    Ok(())
}

/// What `-E` prints. flang's own would drop the directives.
pub(super) fn expand(flang: &Flang, sources: &[PathBuf]) -> Result<Vec<u8>, Rendered> {
    let expand = |path: &PathBuf| ccopt_directives::expand(path, &flang.source);
    let texts: Vec<_> = sources.iter().map(expand).collect::<Result<_, _>>()?;
    Ok(texts.concat())
}

/// Compiles the Fortran and reads the IR files. Also gives flang's warnings.
pub(super) fn load(flang: &Flang, inputs: &Inputs, ranks: Ranks) -> Result<(Vec<Part>, String)> {
    let (mut parts, mut warnings) = (Vec::new(), String::new());
    let units = rewrite(flang, &inputs.fortran, ranks)?;
    provide_library(flang, &units)?;
    let mut described = HashSet::new();
    for unit in units {
        let (part, said) = unit.compile_after(flang, &mut described)?;
        warnings += &said;
        parts.push(part);
    }
    for file in &inputs.hlfir {
        let (interface, module) = (Interface::default(), read(file)?);
        parts.push(Part { interface, module });
    }
    Ok((parts, warnings))
}

fn read(file: &Path) -> Result<Op> {
    let _span = tracing::info_span!("read").entered();
    Ok(Op::read_module(file)?)
}

/// Whether a file is part of a program, and not a workload of its own.
pub(super) fn is_program(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
    let extension = extension.to_string_lossy();
    extension.starts_with('f')
        || ["hpf", "mlir", "mlirbc"].contains(&&*extension)
        || clang::is_source(file)
        || super::flags::is_linked(file.as_os_str())
}
