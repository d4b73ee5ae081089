//! Typed ops. `build/views.rs` generates a module for each dialect from its `.td` file.
//!
//! For `fir.do_loop`, the module has:
//! - the type `fir::DoLoop`, a view that derefs to [`Op`]. An operand `step` is read by `step()`
//!   and changed through `step_use()`. An attribute `unordered` has `unordered()`,
//!   `set_unordered()` and the key `UNORDERED`. A name that is taken gets a trailing underscore.
//! - the constant `fir::DoLoop`, a [`Code`], for `op.is(…)` and for patterns.
//! - a builder, `b.op::<fir::DoLoop>()`, with a method for each operand and attribute.

use super::{Block, List, Op, Use, Value, dialects::LAYOUTS, ffi};
use mlir_sys::mlirOperationGetTypeID;
use std::cell::Cell;
use std::ops::Range;

/// Which op of which dialect.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Code(pub(super) u16);

/// How many values an operand stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arity {
    One,
    Optional,
    Many,
}

pub(super) struct Layout {
    pub name: &'static str,
    pub operands: &'static [(&'static str, Arity)],
    /// Whether [`SEGMENTS`] has the number of values of each operand.
    pub has_segments: bool,
    pub regions: usize,
}

pub(super) const SEGMENTS: &str = "operandSegmentSizes";

/// The dialects that passes ask about as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Hpf,
    Comm,
    Phase,
    Hlfir,
    Math,
    Arith,
    Complex,
    Other,
}

impl Dialect {
    /// The dialect of an op or a mark with that name.
    pub(super) fn of(name: &str) -> Self {
        match name.split_once('.').unwrap_or_default().0 {
            "hpf" => Self::Hpf,
            "comm" => Self::Comm,
            "phase" => Self::Phase,
            "hlfir" => Self::Hlfir,
            "math" => Self::Math,
            "arith" => Self::Arith,
            "complex" => Self::Complex,
            _ => Self::Other,
        }
    }

    pub(crate) fn is_ours(self) -> bool {
        matches!(self, Self::Hpf | Self::Comm | Self::Phase)
    }
}

impl Code {
    pub(super) fn layout(self) -> &'static Layout {
        &LAYOUTS[usize::from(self.0)]
    }

    /// The position in the op's definition of the operand that has one of these names.
    pub(super) fn position(self, names: &[&str]) -> Option<usize> {
        (self.layout().operands.iter()).position(|(name, _)| names.contains(name))
    }
}

/// The view of an op, or of a family of ops.
pub(crate) trait Typed: Copy + Into<Op> {
    fn of(op: Op) -> Option<Self>;
}

impl Typed for Op {
    fn of(op: Op) -> Option<Self> {
        Some(op)
    }
}

/// The view of one op.
pub(crate) trait Single: Typed {
    const CODE: Code;
}

/// Declares the view of the ops that match a pattern.
macro_rules! view {
    (#[$doc:meta] $name:ident, $codes:pat) => {
        #[$doc]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) struct $name {
            pub(super) op: Op,
        }

        impl Typed for $name {
            fn of(op: Op) -> Option<Self> {
                matches!(op.code(), $codes).then_some(Self { op })
            }
        }

        impl std::ops::Deref for $name {
            type Target = Op;
            fn deref(&self) -> &Op {
                &self.op
            }
        }

        impl From<$name> for Op {
            fn from(view: $name) -> Op {
                view.op
            }
        }
    };
}
pub(super) use view;

impl Op {
    pub(crate) fn code(self) -> Code {
        thread_local! {
            /// Some C++ classes of ops, which outlive every context, each at a hash of its address.
            static CODES: [Cell<(usize, Code)>; 1024] = const { [const { Cell::new((0, Code(0))) }; 1024] };
        }
        let class = ffi!(mlirOperationGetTypeID(self.0)).ptr.addr();
        CODES.with(|codes| {
            let entry = &codes[(class ^ class >> 10) % codes.len()];
            if entry.get().0 != class {
                let found = LAYOUTS.binary_search_by_key(&self.name(), |layout| layout.name);
                entry.set((
                    class,
                    Code(found.map_or(u16::MAX, |position| position as u16)),
                ));
            }
            entry.get().1
        })
    }

    pub(crate) fn dialect(self) -> Dialect {
        Dialect::of(self.name())
    }

    pub(crate) fn is(self, code: Code) -> bool {
        self.code() == code
    }

    pub(crate) fn cast<T: Typed>(self) -> Option<T> {
        T::of(self)
    }

    /// The view of an op whose type is known.
    #[track_caller]
    pub(crate) fn to<T: Typed>(self) -> T {
        let Some(view) = T::of(self) else {
            panic!("{} is no {}", self.name(), std::any::type_name::<T>())
        };
        view
    }

    /// The ops of [`Op::walk`] that have that type.
    pub(crate) fn all<T: Typed>(self) -> List<T> {
        self.walk().filter_map(T::of).collect()
    }

    /// The innermost op of that type around this one.
    pub(crate) fn enclosing<T: Typed>(self) -> Option<T> {
        self.ancestors().find_map(T::of)
    }

    /// The positions of the values of the operand that is `at` in the op's definition.
    pub(super) fn span(self, at: usize) -> Range<usize> {
        let layout = self.code().layout();
        let is_one = |operand: &(&str, Arity)| operand.1 == Arity::One;
        if layout.operands[..=at].iter().all(is_one) {
            return at..at + 1;
        }
        if let Some(sizes) = self.attr(SEGMENTS).and_then(|sizes| sizes.as_integers()) {
            let start = sizes[..at].iter().sum::<i64>() as usize;
            return start..start + sizes[at] as usize;
        }
        // Without segments, one operand takes the values that the others leave.
        let rest = self.operand_count() + 1 - layout.operands.len();
        match is_one(&layout.operands[at]) {
            true => at + rest - 1..at + rest,
            false => at..at + rest,
        }
    }

    pub(super) fn one(self, at: Option<usize>) -> Use {
        self.optional(at).expect("the op has the operand")
    }

    pub(super) fn optional(self, at: Option<usize>) -> Option<Use> {
        self.span(at?).next().map(|at| Use::new(self, at))
    }

    pub(super) fn many(self, at: Option<usize>) -> Vec<Use> {
        let span = at.map_or(0..0, |at| self.span(at));
        span.map(|at| Use::new(self, at)).collect()
    }
}

impl Block {
    /// The block's own ops that have that type.
    pub(crate) fn all<T: Typed>(self) -> List<T> {
        self.ops().filter_map(T::of).collect()
    }
}

impl Value {
    /// The op whose result this is, if it has that type.
    pub(crate) fn def_as<T: Typed>(self) -> Option<T> {
        self.def().and_then(T::of)
    }

    pub(crate) fn is_from(self, code: Code) -> bool {
        self.def().is_some_and(|op| op.is(code))
    }

    /// The users that have that type, once for each use.
    pub(crate) fn users_as<T: Typed>(self) -> List<T> {
        self.users().filter_map(T::of).collect()
    }
}
