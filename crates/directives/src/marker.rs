//! What a marker call says: the contract between the pre-pass and the importer.
//!
//! A marker is `call ccopt_hpf_<unique>('<spec>', arguments…)`. The spec is a [`Marker`] as JSON, and
//! refers to the arguments by position. All names are lower case.

use serde::{Deserialize, Serialize};

pub(crate) const MARKER_PREFIX: &str = "ccopt_hpf_";

/// Whether `symbol_name`, as flang mangles it, is a marker subroutine.
pub fn is_marker(symbol_name: &str) -> bool {
    symbol_name
        .strip_prefix("_QP")
        .is_some_and(|name| name.starts_with(MARKER_PREFIX))
}

/// The position of an argument of the marker call, counting from 0 after the spec.
///
/// Integer expressions are passed in parentheses and may have any kind. Variables are passed bare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arg(pub usize);

/// One dimension of a template or processor arrangement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub lower: Arg,
    pub upper: Arg,
}

/// Something that can be mapped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Object {
    Template(String),
    /// A variable, which may be a scalar.
    Array {
        name: String,
        variable: Arg,
    },
}

/// How one dimension is distributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Collapsed,
    Block(Option<Arg>),
    Cyclic(Option<Arg>),
}

/// One dimension of an alignee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AlignSource {
    Dummy,
    Colon,
    /// `*`, or a dummy that the target does not use.
    Collapsed,
}

/// One dimension of an align target. `dimension` is the alignee's, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AlignSubscript {
    /// An expression linear in one dummy, given by its values where the dummy is 0 and 1.
    Affine {
        dimension: usize,
        at_zero: Arg,
        at_one: Arg,
    },
    Triplet {
        dimension: usize,
        lower: Option<Arg>,
        upper: Option<Arg>,
        stride: Option<Arg>,
    },
    Constant(Arg),
    Replicated,
}

/// The programming model that an `EXTRINSIC` prefix names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExtrinsicKind {
    Hpf,
    Local,
    Serial,
}

/// One directive, applied to one object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Marker {
    Processors {
        name: String,
        bounds: Vec<Bounds>,
    },
    Template {
        name: String,
        bounds: Vec<Bounds>,
    },
    Distribute {
        object: Object,
        /// `None` is BLOCK in every dimension.
        formats: Option<Vec<Format>>,
        onto: Option<String>,
        /// Written with `*`: the actual argument is said to have this mapping already.
        descriptive: bool,
        /// REDISTRIBUTE.
        executable: bool,
    },
    Align {
        alignee: Object,
        /// `None` is a colon in every dimension.
        sources: Option<Vec<AlignSource>>,
        target: Object,
        /// `None` is a colon in every dimension.
        subscripts: Option<Vec<AlignSubscript>>,
        descriptive: bool,
        /// REALIGN.
        executable: bool,
    },
    Dynamic(Object),
    Inherit(Object),
    Shadow {
        object: Object,
        /// The low and high width of each dimension.
        widths: Vec<(Arg, Arg)>,
    },
    Independent {
        /// The number of names in the index list, or 1 without a list.
        loops: usize,
        indices: Vec<String>,
        new: Vec<Arg>,
        reduction: Vec<Arg>,
    },
    OnHome {
        element: Arg,
    },
    /// The first marker of a procedure that had an `EXTRINSIC` prefix.
    Extrinsic(ExtrinsicKind),
}

/// A spec that the pre-pass did not write.
#[derive(Debug, thiserror::Error)]
#[error("malformed directive marker: {0}")]
pub struct DecodeError(#[from] serde_json::Error);

impl Marker {
    /// What a DISTRIBUTE, ALIGN or INHERIT maps.
    pub(crate) fn object(&self) -> Option<&Object> {
        match self {
            Self::Distribute { object, .. }
            | Self::Align {
                alignee: object, ..
            }
            | Self::Inherit(object) => Some(object),
            _ => None,
        }
    }

    /// The first argument of a marker call.
    pub fn encode(&self) -> String {
        serde_json::to_string(self).expect("a marker has no maps, so it always serialises")
    }

    /// Reads the first argument of a marker call.
    pub fn decode(spec: &str) -> Result<Self, DecodeError> {
        Ok(serde_json::from_str(spec)?)
    }
}
