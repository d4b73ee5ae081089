//! Places in the user's source, and errors at them.

use super::{Op, bytes, context, ffi, handle};
use ccopt_directives::with_real_names;
use mlir_sys::*;
use std::ffi::CString;

handle!(Location, MlirLocation);

impl Location {
    pub(crate) fn unknown() -> Self {
        Self(ffi!(mlirLocationUnknownGet(context::current())))
    }

    pub(crate) fn at(file: &str, line: u32) -> Self {
        let file = super::string_ref(file);
        Self(ffi!(mlirLocationFileLineColGet(
            context::current(),
            file,
            line,
            1
        )))
    }

    /// The file, line and column. Of a statement in an included file, they are that file's.
    pub(crate) fn source(self) -> Option<(String, u32, u32)> {
        let raw = self.0;
        if ffi!(mlirLocationIsAFileLineColRange(raw)) {
            let file = ffi!(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(
                raw
            )));
            Some((
                with_real_names(&String::from_utf8_lossy(bytes(file))),
                ffi!(mlirLocationFileLineColRangeGetStartLine(raw)) as u32,
                ffi!(mlirLocationFileLineColRangeGetStartColumn(raw)) as u32,
            ))
        } else if ffi!(mlirLocationIsAFused(raw)) {
            let mut parts = vec![raw; ffi!(mlirLocationFusedGetNumLocations(raw)) as usize];
            ffi!(mlirLocationFusedGetLocations(raw, parts.as_mut_ptr()));
            parts.into_iter().find_map(|part| Self(part).source())
        } else if ffi!(mlirLocationIsAName(raw)) {
            Self(ffi!(mlirLocationNameGetChildLoc(raw))).source()
        } else if ffi!(mlirLocationIsACallSite(raw)) {
            Self(ffi!(mlirLocationCallSiteGetCallee(raw))).source()
        } else {
            None
        }
    }

    /// Whether this is the place of code that [`Op::mark_unlikely`] has marked.
    pub(crate) fn is_unlikely(self) -> bool {
        ffi!(mlirLocationIsAName(self.0))
            && bytes(ffi!(mlirIdentifierStr(mlirLocationNameGetName(self.0))))
                == UNLIKELY.as_bytes()
    }

    /// `heat.f90:12`: the file's name without its directory, and the line.
    pub(crate) fn label(self) -> String {
        match self.source() {
            Some((file, line, _)) => {
                format!("{}:{line}", file.rsplit('/').next().unwrap_or(&file))
            }
            None => "unknown:0".to_owned(),
        }
    }

    pub(crate) fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            location: self,
            message: message.into(),
        }
    }
}

const UNLIKELY: &str = "unlikely";

impl super::Region {
    /// Whether this branch hardly ever runs when the op around it does.
    pub(crate) fn is_unlikely(self) -> bool {
        let is_marked = |op: Op| op.location().is_unlikely();
        let is_rare = |block: super::Block| {
            !is_marked(block.parent()) && block.first().is_some_and(is_marked)
        };
        self.entry().is_some_and(is_rare)
    }
}

impl Op {
    /// Marks code that hardly ever runs, and all that passes make of it, by its locations.
    pub(crate) fn mark_unlikely(self) {
        for op in self.walk().filter(|op| !op.location().is_unlikely()) {
            let name = super::string_ref(UNLIKELY);
            op.set_location(Location(ffi!(mlirLocationNameGet(
                context::current(),
                name,
                op.location().0
            ))));
        }
    }
}

/// Why a pass gave up.
#[derive(Clone)]
pub(crate) struct Diagnostic {
    pub location: Location,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

impl Diagnostic {
    /// IR that a pass has broken is our fault, not the user's.
    pub(crate) fn internal(&self, stage: &str) -> Self {
        (self.location).error(format!("internal error in {stage}: {}", self.message))
    }

    /// Hands the error to the context's handler.
    pub(super) fn emit(self) {
        let message = CString::new(self.message.replace('\0', " ")).unwrap_or_default();
        ffi!(mlirEmitError(self.location.0, message.as_ptr()));
    }
}

impl std::fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.location.label(), self.message)
    }
}
