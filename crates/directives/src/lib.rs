//! The source pre-pass: turns HPF into Fortran that a stock flang compiles.
//!
//! Directives become [`Marker`] calls, so flang resolves their names and expressions, and HPF's
//! additions to the language are removed. Every line keeps the file and number that the user wrote.

mod arrays;
mod emit;
mod error;
mod fortran;
mod hpf;
mod library;
mod marker;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use arrays::{Array, Specification, unmapped_arrays};
pub use emit::with_real_names;
pub use error::Error;
pub use fortran::names::Module;
pub use fortran::outline::components::{STAND_IN_PREFIX, stand_in};
pub use library::{LIBRARY, LIBRARY_PREFIX, library};
pub use marker::{
    AlignSource, AlignSubscript, Arg, Bounds, DecodeError, ExtrinsicKind, Format, Marker, Object,
    is_marker,
};

/// The external function, `pure integer` with no arguments, that stands for
/// `NUMBER_OF_PROCESSORS()` when [`Options::ranks`] is `None`.
pub const NUMBER_OF_PROCESSORS: &str = "ccopt_number_of_processors";

/// The start of the name of the module procedure that holds a module's markers.
pub const MODULE_DIRECTIVES_PREFIX: &str = "ccopt_directives_";

/// The start of the name of the external subroutine that holds the markers of an `HPF_LOCAL`
/// interface body. A unique word, `_` and the name of the procedure follow.
pub const INTERFACE_PREFIX: &str = "ccopt_interface_";

/// Fortran's two source forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Fixed,
    Free,
}

/// A `-D` or `-U` flag, without the flag itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroFlag {
    /// `NAME`, `NAME=VALUE` or `NAME(X)=VALUE`.
    Define(String),
    Undefine(String),
}

/// The flags that bear on the pre-pass. The default is flang's.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// In command-line order.
    pub macros: Vec<MacroFlag>,
    /// `-cpp` or `-nocpp`: whether `macros` and the predefined macros apply. `None` goes by the
    /// file's extension. As in flang, `#` lines in the source are obeyed either way.
    pub cpp: Option<bool>,
    /// `None` goes by the file's extension.
    pub form: Option<Form>,
    /// `None` is 72, and 0 is no limit. flang must be given the same.
    pub fixed_line_length: Option<usize>,
    /// Also read Fortran D's directives, which have no sentinel.
    pub fortran_d: bool,
    /// Read the lines that OpenMP's sentinel `!$` makes conditional.
    pub openmp: bool,
    /// The value of `NUMBER_OF_PROCESSORS()`, if it is known.
    pub ranks: Option<u32>,
    /// [`Rewritten::defines`] of the files whose modules this one uses.
    pub modules: BTreeMap<String, Module>,
}

/// Plain Fortran that needs no `-D`, and no `-I` for the files that were found.
#[derive(Clone, Debug)]
pub struct Rewritten {
    pub text: Vec<u8>,
    pub form: Form,
    /// Whether flang must be given `-cpp`, for macros such as `__LINE__` that only it can expand.
    pub cpp: bool,
    /// By lower-case name. A submodule is `ancestor:name`.
    pub defines: BTreeMap<String, Module>,
    /// The modules that the file needs from other files.
    pub uses: BTreeSet<String>,
    /// Whether another [`Options::ranks`] would give another text.
    pub depends_on_ranks: bool,
}

/// The source at `path` with its includes read and its conditionals decided. Its directives stay,
/// and each macro of the command line becomes a `#define`.
pub fn expand(path: &Path, options: &Options) -> Result<Vec<u8>, Error> {
    let mut source = source::read(path, options)?;
    (source.lines.iter_mut()).for_each(|line| line.sentinel = None);
    Ok(emit::Edits::default().apply(&source))
}

/// Rewrites the Fortran source at `path`.
pub fn preprocess(path: &Path, options: &Options) -> Result<Rewritten, Error> {
    let source = source::read(path, options)?;
    let rewrite = || {
        let mut edits = emit::Edits::default();
        let outline = fortran::outline::Outline::of(&source, options, &mut edits)?;
        hpf::place::markers(&source, &outline, options.ranks.is_some(), &mut edits)?;
        Ok(Rewritten {
            text: edits.apply(&source),
            form: source.form,
            cpp: !source.prologue.is_empty(),
            depends_on_ranks: outline.scopes.iter().any(|scope| scope.asks_ranks),
            defines: outline.defines,
            uses: outline.uses,
        })
    };
    rewrite().map_err(|fault| source.locate(fortran::outline::components::in_users_terms(fault)))
}

/// Whether the pre-pass made up a procedure's name, which stands for a directive or an intrinsic.
pub fn is_generated(name: &str) -> bool {
    name == NUMBER_OF_PROCESSORS
        || [marker::MARKER_PREFIX, LIBRARY_PREFIX]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}
