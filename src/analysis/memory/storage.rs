//! What memory a root is, and so how code that does not name it can reach it.

use super::Touch;
use super::address::{global, origin};
use crate::ir::{Op, Value, fir, func, hlfir};
use std::collections::HashMap;

/// Some bytes of a global. A static mapped array is a global of its own, named by its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub global: &'static str,
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub(crate) fn whole(global: &'static str) -> Self {
        Self {
            global,
            start: 0,
            end: i64::MAX,
        }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.global == other.global && self.start < other.end && other.start < self.end
    }
}

/// The memory of a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Static(Span),
    /// A variable or a temporary of one call of its procedure.
    Local,
    /// The argument at this position.
    Dummy(usize),
    Mapped,
    /// An address that was loaded, returned or computed.
    Unknown,
}

impl Storage {
    pub(crate) fn of(root: Value) -> Self {
        if let Some(global) = global(root) {
            let place =
                |declare: hlfir::Declare| Some((declare.storage_offset()?, bytes(declare)?));
            return Self::Static(match root.def_as::<hlfir::Declare>().and_then(place) {
                Some((start, bytes)) => Span {
                    global,
                    start,
                    end: start.saturating_add(bytes.max(1)),
                },
                None => Span::whole(global),
            });
        }
        let source = origin(root);
        match source.def().map(Op::code) {
            _ if root.is_mapped() => Self::Mapped,
            Some(
                fir::Alloca
                | fir::Allocmem
                | hlfir::Associate
                | fir::ZeroBits
                | fir::Absent
                | hlfir::ForallIndex,
            ) => Self::Local,
            None if source.block().parent().is(func::Func)
                && source.block().region().entry() == Some(source.block()) =>
            {
                let mut arguments = source.block().arguments().into_iter();
                arguments
                    .position(|own| own == source)
                    .map_or(Self::Unknown, Self::Dummy)
            }
            _ => Self::Unknown,
        }
    }
}

/// The bytes of a root, if it is static.
pub(crate) fn span(root: Value) -> Option<Span> {
    match Storage::of(root) {
        Storage::Static(span) => Some(span),
        _ => None,
    }
}

/// The size of what a declaration names, if that is a constant.
fn bytes(declare: hlfir::Declare) -> Option<i64> {
    let variable = declare.original_base().ty();
    (!variable.is_descriptor()).then(|| variable.pointee()?.bytes(declare.module()))?
}

/// Whether a root is a named constant or a literal.
pub(crate) fn is_constant(root: Value) -> bool {
    let global = global(root).and_then(|name| root.def()?.lookup(name));
    global.is_some_and(|global| global.has(fir::Global::CONSTANT))
}

/// Whether two roots, perhaps of different procedures, overlap in one global.
pub(crate) fn overlap(one: Value, other: Value) -> bool {
    // The global of a mapped array's name holds only its initial value.
    let is_alike = one.is_mapped() == other.is_mapped();
    is_alike
        && span(one)
            .zip(span(other))
            .is_some_and(|(a, b)| a.overlaps(b))
}

/// A way to reach memory without naming it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Static(Span),
    /// What internal procedures share with their host.
    Host,
    /// What pointers, EQUIVALENCE or a NAMELIST group can reach.
    Aliased,
    /// What foreign code may have kept the address of.
    Lent,
    /// Every scope at once.
    Any,
}

/// What some code does in each scope.
#[derive(Default)]
pub(super) struct Reach {
    /// By their global, or `""`.
    scopes: HashMap<&'static str, HashMap<Scope, Touch>>,
    pub all: Touch,
}

impl Scope {
    fn global(self) -> &'static str {
        match self {
            Self::Static(span) => span.global,
            _ => "",
        }
    }
}

impl Reach {
    pub(super) fn add(&mut self, scope: Scope, touch: Touch) {
        *(self.scopes.entry(scope.global()).or_default().entry(scope)).or_default() |= touch;
        self.all |= touch;
    }

    pub(super) fn extend(&mut self, other: &Self) {
        for (&scope, &touch) in other.scopes.values().flatten() {
            self.add(scope, touch);
        }
    }

    /// What the code may do to memory in that scope.
    pub(super) fn touch(&self, scope: Scope) -> Touch {
        let mut touch = Touch::default();
        let near = [scope.global(), ""]
            .into_iter()
            .filter_map(|name| self.scopes.get(name));
        for (&own, &how) in near.flatten() {
            let meets = match (own, scope) {
                (Scope::Static(a), Scope::Static(b)) => a.overlaps(b),
                _ => own == scope || own == Scope::Any,
            };
            if meets {
                touch |= how;
            }
        }
        touch
    }
}
