//! What the compiler tells its user about a line. A remark is an op of the module, so it lasts
//! through printing and parsing.

pub(crate) use crate::ir::hpf::RemarkKind as Kind;
use crate::ir::{Builder, Location, Op, hpf};

/// Tells the user something about a place, once, unless its code hardly ever runs.
pub(crate) fn tell(
    module: Op,
    location: Location,
    kind: Kind,
    message: &str,
) -> Option<hpf::Remark> {
    let repeats =
        |op: &hpf::Remark| op.message() == message && op.location().label() == location.label();
    (!location.is_unlikely() && !all(module).iter().any(repeats)).then(|| {
        let draft = Builder::at_end(module.body(), location).op::<hpf::Remark>();
        draft.kind(kind).message(message).build()
    })
}

/// Tells the user what an optimisation did at an op.
pub(crate) fn optimised(op: impl Into<Op>, pass: &str, message: &str) {
    let (op, message) = (op.into(), format!("{message} [{pass}]"));
    tell(op.module(), op.location(), Kind::Optimised, &message);
}

pub(crate) fn all(module: Op) -> Vec<hpf::Remark> {
    module.body().all()
}

impl hpf::Remark {
    /// The part of its message that follows "because".
    pub(crate) fn reason(self) -> Option<&'static str> {
        Some(self.message().split_once(", because ")?.1)
    }
}
