//! What the compiler tells its user about a line. A remark is an op of the module, so it lasts
//! through printing and parsing.

pub(crate) use crate::ir::hpf::RemarkKind as Kind;
use crate::ir::{Builder, List, Location, Op, hpf};

/// Tells the user something about an op, once, unless its code hardly ever runs.
pub(crate) fn tell(op: impl Into<Op>, kind: Kind, message: &str) {
    let op = op.into();
    tell_at(op.module(), op.location(), kind, message);
}

/// The same for any place. Gives the remark, if it is new.
pub(crate) fn tell_at(module: Op, at: Location, kind: Kind, message: &str) -> Option<hpf::Remark> {
    let repeats = |op: hpf::Remark| op.message() == message && op.location().label() == at.label();
    (!at.is_unlikely() && !all(module).any(repeats)).then(|| {
        let draft = Builder::at_end(module.body(), at).op::<hpf::Remark>();
        draft.kind(kind).message(message).build()
    })
}

/// Tells the user what an optimisation did at an op.
pub(crate) fn optimised(op: impl Into<Op>, pass: &str, message: &str) {
    tell(op, Kind::Optimised, &format!("{message} [{pass}]"));
}

pub(crate) fn all(module: Op) -> List<hpf::Remark> {
    module.body().all()
}

impl hpf::Remark {
    /// The part of its message that follows "because".
    pub(crate) fn reason(self) -> Option<&'static str> {
        Some(self.message().split_once(", because ")?.1)
    }
}
/// The reason for a serial loop that no trial of `--auto` has found fault with.
pub(crate) const NO_GAIN: &str = "no mapping of its arrays gains anything";

/// How the remark starts that says why `--auto` has left a program serial.
pub(crate) const NOTHING_MAPPED: &str = "no array is mapped";
