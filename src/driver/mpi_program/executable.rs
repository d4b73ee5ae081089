//! Links an MPI program with its tracer, for the user's own MPI.

use super::sources::Program;
use crate::driver::flang::Flang;
use crate::driver::mpi::Mpi;
use crate::driver::{codegen, link, object};
use crate::mpi::headers::Constants;
use anyhow::{Result, anyhow};
use ccopt_mpi::tracer;
use inkwell::module::Module;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The section of an executable that holds the program for virtual ranks, or else `!` and the reason that there is none.
const IMAGE: &str = ".ccopt.virtual";

/// The code of a program, which either kind of rank links.
pub(super) struct Objects {
    /// For the linker.
    pub words: Vec<OsString>,
    /// The C source.
    pub tracer: String,
    pub includes: Vec<PathBuf>,
    pub constants: Constants,
    /// Whether it passes an internal procedure, which is called through code on the stack.
    pub has_trampolines: bool,
}

impl Objects {
    /// `module` is the program's, with its instrumentation.
    pub(super) fn new(flang: &Flang, program: &Program, module: Module) -> Result<Self> {
        let used = BTreeSet::from_iter(
            module
                .get_functions()
                .map(|own| own.get_name().to_string_lossy().into_owned()),
        );
        let (foreign, has_fortran) = (
            link::foreign_words(flang, true),
            !program.constants.is_empty(),
        );
        let has_foreign = foreign
            .iter()
            .any(|own| own != "-lm" && link::is_library(own));
        let (tracer, wrapped) = tracer::linked(|name| {
            used.contains(name) || has_foreign && (has_fortran || name.starts_with("MPI_"))
        });
        let mut words = vec![
            flang
                .session
                .file("program.o", &codegen::object(flang, module)?)?
                .into(),
        ];
        words.extend(foreign);
        words.extend(
            wrapped
                .iter()
                .map(|name| format!("-Wl,--wrap={name}").into()),
        );
        words.extend(program.has_cxx.then(|| "-lstdc++".into()));
        let has_trampolines = used.contains("llvm.init.trampoline");
        Ok(Self {
            words,
            tracer,
            includes: program.includes.clone(),
            constants: program.constants.clone(),
            has_trampolines,
        })
    }

    /// Gives the executable, in the session's directory. It holds any `image` for virtual ranks.
    pub(super) fn link(
        &self,
        flang: &Flang,
        mpi: &Mpi,
        image: Option<Result<PathBuf>>,
    ) -> Result<PathBuf> {
        let (mut words, executable) = (
            self.words.clone(),
            flang.session.directory().join("program"),
        );
        if let Some(image) = image {
            let contents = image
                .and_then(|own| Ok(std::fs::read(own)?))
                .unwrap_or_else(|cause| format!("!{cause:#}").into());
            words.push(object::with_section(flang, IMAGE, &contents)?.into());
        }
        words.extend(self.has_trampolines.then(|| "-Wl,-z,execstack".into()));
        if !self.constants.is_empty() {
            words.extend(mpi.fortran_libraries(flang)?);
        }
        mpi.link(flang, &self.tracer, &words, &executable)?;
        Ok(executable)
    }
}

/// The image that an executable holds. `None` if ccopt did not link it.
pub(super) fn image_in(flang: &Flang, executable: &Path) -> Option<Result<PathBuf>> {
    Some(match &object::section(executable, IMAGE)?[..] {
        [b'!', cause @ ..] => Err(anyhow!("{}", String::from_utf8_lossy(cause))),
        image => flang.session.file("image.so", image),
    })
}

/// Builds the tracer as a library to preload, in the session's directory.
pub(in crate::driver) fn preloaded_tracer(flang: &Flang, mpi: &Mpi) -> Result<PathBuf> {
    let library = flang.session.directory().join("libccopt_trace.so");
    mpi.shared_library(flang, &tracer::preloaded(), &library)
        .map(|()| library)
}
