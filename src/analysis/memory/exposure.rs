//! What a whole program lays open to code that ccopt does not see: flang's runtime, and libraries.
//!
//! These facts are names and bytes, and no pass exposes more than it found. So they are worked out
//! once in a pass.

use super::calls::{self, Callee};
use super::entries::Runs;
use super::loans::Loans;
use super::storage::{self, Scope, Span, Storage};
use super::{declared_with, escapes_by, terminal_uses};
use crate::analysis::symbol::Symbol;
use crate::ir::{Flag, Is, Op, Trait, Type, Value, builtin, fir, func};
use indexmap::IndexSet;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A procedure for defined I/O has at least the object, the unit, IOSTAT and IOMSG. The other
/// special bindings of a type, assignments and finalisers, have fewer arguments.
const LEAST_IO_ARGUMENTS: usize = 4;

/// A procedure that flang's runtime calls for objects of one type.
struct Special {
    name: &'static str,
    runs: Runs,
    /// `None` if it is not known.
    ty: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Exposure {
    /// By global, the bytes whose address some procedure or table keeps.
    escaped: HashMap<&'static str, Vec<Span>>,
    specials: Vec<Special>,
    /// The variables that foreign code may name.
    named: Vec<&'static str>,
    /// The procedures that it may call.
    callbacks: IndexSet<&'static str>,
    /// The variables that it may have kept the address of, by their `uniq_name`, and if static by
    /// their bytes.
    lent: HashSet<&'static str>,
    lent_statics: Vec<Span>,
}

thread_local! {
    static KNOWN: RefCell<Option<(Op, Rc<Exposure>)>> = RefCell::default();
}

/// Forgets what is known of any program.
pub(crate) fn reset() {
    KNOWN.take();
}

impl Exposure {
    /// That of the module which holds `op`.
    pub(crate) fn of(op: Op) -> Rc<Self> {
        let module = op.module();
        let known = KNOWN.with_borrow(|known| known.clone().filter(|known| known.0 == module));
        let exposure = match known {
            Some((_, exposure)) => return exposure,
            None if !module.is(builtin::Module) => return Rc::default(),
            None => Rc::new(Self::find(module)),
        };
        KNOWN.set(Some((module, exposure.clone())));
        exposure
    }

    fn find(module: Op) -> Self {
        let mut exposure = Self::default();
        for top in module.body().ops() {
            for address in top.all::<fir::AddressOf>() {
                exposure.note(top, address);
            }
        }
        let loans = Loans::of(module);
        exposure
            .named
            .extend(loans.named.iter().filter_map(|op| op.symbol_name()));
        exposure.callbacks = loans
            .procedures
            .iter()
            .filter_map(|op| op.symbol_name())
            .collect();
        for loan in &loans.variables {
            exposure
                .lent
                .extend(loan.variable.def().and_then(|op| op.variable_name()));
            exposure.lent_statics.extend(storage::span(loan.variable));
        }
        exposure
    }

    /// Takes note of an address in a function or in the initial value of a global.
    fn note(&mut self, top: Op, address: fir::AddressOf) {
        let (name, holder) = (address.symbol(), top.symbol_name().unwrap_or_default());
        let Some(ty) = address
            .result()
            .ty()
            .has(Trait::Procedure)
            .then(|| address.result().ty())
        else {
            for (user, kept) in terminal_uses(address.result()) {
                if top.is(fir::Global) || escapes_by(user, kept) && !super::is_capture(user) {
                    let spans = self.escaped.entry(name).or_default();
                    spans.extend(
                        storage::span(super::root(kept)).filter(|span| !spans.contains(span)),
                    );
                }
            }
            return;
        };
        let is_io_table = holder.contains("nonTbpDefinedIoTable");
        // A table of defined I/O that names a dummy procedure is made on the stack.
        let is_in_table = |user: Op| user.is(fir::InsertValue) && user.result().ty().is_tuple();
        let is_listed = top.is(func::Func)
            && address
                .result_users()
                .iter()
                .flat_map(|op| op.result_users())
                .any(is_in_table)
            && ty.inputs().len() >= LEAST_IO_ARGUMENTS;
        if is_io_table || is_listed || Symbol::of(holder).name.starts_with(".s.") {
            let inputs = ty.inputs();
            let is_io = inputs.len() >= LEAST_IO_ARGUMENTS;
            let runs = if is_io {
                Runs::DefinedIo
            } else {
                Runs::Lifecycle
            };
            let ty = inputs
                .first()
                .and_then(|object| object.element().record_name());
            self.specials.push(Special { name, runs, ty });
        }
    }

    pub(super) fn has_escaped(&self, span: Span) -> bool {
        let spans = self.escaped.get(span.global);
        spans.is_some_and(|spans| spans.iter().any(|other| other.overlaps(span)))
    }

    /// The storage that foreign code may name.
    pub(crate) fn named(&self) -> impl Iterator<Item = Scope> {
        self.named
            .iter()
            .map(|name| Scope::Static(Span::whole(name)))
    }

    pub(super) fn is_lent(&self, root: Value, storage: Storage) -> bool {
        let name = root.def().and_then(|op| op.variable_name());
        match storage {
            _ if self.lent.is_empty() => false,
            Storage::Static(span) => self.lent_statics.iter().any(|other| other.overlaps(span)),
            // Its actual may be lent.
            Storage::Dummy(_) => !declared_with(root, &[Flag::IntentIn]),
            _ => name.is_some_and(|name| self.lent.contains(name)),
        }
    }

    /// The procedures that rank 0 may run alone, within foreign code or an I/O statement.
    pub(crate) fn called_on_root(&self) -> impl Iterator<Item = &'static str> {
        let io = self
            .specials
            .iter()
            .filter(|special| special.runs == Runs::DefinedIo);
        io.map(|special| special.name)
            .chain(self.callbacks.iter().copied())
    }

    /// Those of flang's runtime that it runs for objects of these types.
    fn specials(&self, runs: Runs, types: impl Iterator<Item = Type>) -> Vec<&'static str> {
        let mut found = Vec::from_iter(self.specials.iter().filter(|special| special.runs == runs));
        if !found.is_empty() {
            let types: Vec<_> = types.flat_map(Type::with_components).collect();
            let fits = |special: &Special, ty: &Type| {
                ty.has(Trait::Polymorphic)
                    || ty
                        .element()
                        .record_name()
                        .is_some_and(|name| special.ty.is_none_or(|own| own == name))
            };
            found.retain(|special| types.iter().any(|ty| fits(special, ty)));
        }
        found.into_iter().map(|special| special.name).collect()
    }

    /// Whether a type, or that of a component, has a finaliser or a defined assignment.
    pub(crate) fn has_lifecycle(&self, ty: Type) -> bool {
        !self
            .specials(Runs::Lifecycle, std::iter::once(ty))
            .is_empty()
    }
}

/// The types of the objects that an op takes. Its operands may be untyped descriptors of them.
fn object_types(op: Op) -> impl Iterator<Item = Type> {
    op.operands().into_iter().map(super::uncast).map(Value::ty)
}

/// Whether an op of HLFIR may finalise an object, or assign one by a type's own procedure.
pub(super) fn runs_lifecycle(op: Op) -> bool {
    let (value, variable) = match op.view() {
        Is::HlfirAssign(op) => (op.rhs(), op.lhs()),
        Is::HlfirDestroy(op) if op.finalize() => (op.expr(), op.expr()),
        _ => return false,
    };
    (!value.ty().element().is_trivial() || variable.ty().has(Trait::Polymorphic))
        && !callbacks(op).is_empty()
}

/// The procedures that an op may run, if it is no call of a procedure with a body.
pub(crate) fn callbacks(op: Op) -> Vec<&'static str> {
    let runs = match (calls::entry(op), Callee::of(op)) {
        (_, Some(Callee::Foreign)) => {
            return Vec::from_iter(Exposure::of(op).callbacks.iter().copied());
        }
        (Some(entry), _) => entry.runs,
        (None, _) if calls::is_call(op) => Runs::Nothing,
        (None, _) => Runs::Lifecycle,
    };
    match runs {
        Runs::Nothing | Runs::Argument => Vec::new(),
        // The items of a group are not in sight.
        _ if calls::io_step(op).is_some_and(|step| step.ends_with("Namelist")) => {
            let exposure = Exposure::of(op);
            let io = exposure
                .specials
                .iter()
                .filter(|special| special.runs == runs);
            io.map(|special| special.name).collect()
        }
        _ => Exposure::of(op).specials(runs, object_types(op)),
    }
}
