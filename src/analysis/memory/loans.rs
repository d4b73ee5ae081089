//! The memory and the procedures whose addresses foreign code is given, and may keep.
//!
//! Each address is followed back through dummies and hosts to the variable that owns the memory,
//! since that is where its size and its lifetime are known.

use super::calls::{self, Callee};

use super::storage::{self, Storage};
use super::{declared_with, pointer_behind, root, steps};
use crate::analysis::symbol::{Kind, MAIN, Symbol};
use crate::ir::{Diagnostic, Flag, Form, Is, Op, Trait, Type, Value, arith, fir, func, hlfir, hpf};
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// A variable, or what one of its allocatable components holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Loan {
    pub variable: Value,
    /// The `hlfir.designate` of each component on the way, outermost first.
    pub path: Vec<hlfir::Designate>,
    /// For a temporary, the one call that has it.
    pub call: Option<Op>,
}

/// The components that lead to an allocatable one. `None` for the bytes of the variable itself.
type Path = Option<Vec<hlfir::Designate>>;

#[derive(Default)]
pub(crate) struct Loans {
    pub variables: IndexSet<Loan>,
    /// The element types of the pointers whose targets are lent.
    pub targets: IndexSet<Type>,
    /// The globals that foreign code may name.
    pub named: Vec<fir::Global>,
    /// The procedures that it may call.
    pub procedures: IndexSet<Op>,
    /// A way in which foreign code may change the program that other ranks cannot follow. Its
    /// message is a clause that follows "because".
    pub obstacle: Option<Diagnostic>,
    declares: Vec<Op>,
    /// By the name of their procedure, or `None` if that is not known.
    calls: HashMap<Option<&'static str>, Vec<Op>>,
    /// The procedures whose address is taken.
    pub addressed: IndexSet<Op>,
    seen: HashSet<(Value, Path)>,
}

impl Loans {
    pub(crate) fn of(module: Op) -> Self {
        let (mut loans, mut casts, mut bindings) = (Self::default(), Vec::new(), Vec::new());
        for op in module.walk() {
            match op.view() {
                Is::FirCall(_) | Is::FirDispatch(_) => {
                    loans.calls.entry(op.callee()).or_default().push(op)
                }
                Is::HlfirDeclare(_) if op.function().is_some() => loans.declares.push(op),
                Is::FirConvert(op) => casts.push(op),
                Is::FirAddressOf(_) => loans.take_address(op),
                Is::FirDtEntry(op) if !op.deferred() => bindings.push(op),
                _ => {}
            }
        }
        let indirect = loans.calls.get(&None).into_iter().flatten();
        let methods: HashSet<_> = indirect
            .map(|call| call.get(fir::Dispatch::METHOD))
            .collect();
        for binding in bindings {
            if calls::procedure(*binding).is_some() || methods.contains(&Some(binding.method())) {
                loans.take_address(*binding);
            }
        }
        let is_foreign = |&call: &Op| Callee::of(call) == Some(Callee::Foreign);
        let mut callees: Vec<_> = loans
            .calls
            .iter()
            .filter(|(_, calls)| is_foreign(&calls[0]))
            .collect();
        callees.sort_by_key(|(name, _)| **name);
        let foreign = Vec::from_iter(callees.into_iter().flat_map(|(_, calls)| calls.clone()));
        let is_pure =
            |&op: &Op| Callee::of_procedure(op) == Some(Callee::Pure) && calls::is_users(op);
        let symbols = module.body().ops();
        if !foreign.is_empty() || symbols.iter().any(is_pure) {
            symbols
                .into_iter()
                .for_each(|symbol| loans.take_symbol(symbol, !foreign.is_empty()));
        }
        if !foreign.is_empty() {
            casts.retain(|cast| cast.function().is_some());
            loans.take_calls(&foreign, &casts);
        }
        loans
    }

    pub(crate) fn hinder(&mut self, op: Op, reason: String) {
        self.obstacle.get_or_insert_with(|| op.error(reason));
    }

    fn take_address(&mut self, op: Op) {
        self.addressed.extend(calls::procedure(op));
        let name = op.mentioned();
        let is_procedure = op.is(fir::DtEntry) || op.result().ty().has(Trait::Procedure);
        let function = name
            .filter(|_| is_procedure)
            .and_then(|name| op.lookup(name));
        if let Some(function) = function
            .filter(|&op| Callee::of_procedure(op).is_some_and(|callee| callee != Callee::Pure))
        {
            let name = Symbol::of(name.unwrap_or_default()).name;
            let is_only_cast =
                op.is(fir::AddressOf) && super::terminal_uses(op.result()).is_empty();
            if !is_only_cast && calls::is_users(function) {
                self.hinder(op, format!("'{name}' has no source and may be called through its address; give its source, or call it by name"));
            }
        }
    }

    fn take_symbol(&mut self, symbol: Op, may_set: bool) {
        let own = Symbol::of_op(symbol);
        let is_defined = !symbol.blocks().is_empty() || symbol.has(fir::Global::INIT_VAL);
        if symbol.is(func::Func) && is_defined && may_set && is_named(symbol) {
            self.procedures.insert(symbol);
        }
        let is_variable = own.is_users_variable() && !own.is_intrinsic() || own.kind == Kind::Plain;
        if let Some(global) = symbol.cast::<fir::Global>()
            && is_variable
            && !global.constant()
            && (!is_defined || is_named(symbol))
        {
            self.named.push(global);
            let ty = global.type_();
            if may_set && (ty.form() == Form::Box || ty.element().holds_addresses()) {
                self.hinder(symbol, format!("a library may allocate '{}' or set its pointers; give the library's source", own.name));
            }
        }
    }

    fn take_calls(&mut self, foreign: &[Op], casts: &[fir::Convert]) {
        let is_address = |ty: Type| ty.is_address() || ty.has(Trait::Procedure);
        let is_word = |value: Value| value.ty().integer_bits() == Some(64);
        let is_dereferenced = |cast: &fir::Convert| {
            is_word(cast.value())
                && is_address(cast.result().ty())
                && !cast.result().users().all(calls::is_call)
        };
        let follows_addresses = casts.iter().any(is_dereferenced)
            || self
                .declares
                .iter()
                .any(|op| op.has_flag(Flag::CrayPointee));
        for &call in foreign {
            let name = Symbol::of(call.callee().unwrap_or_default()).name;
            let gives_address = |value: &Value| {
                holds_c_address(value.ty()) || declared_with(root(*value), &[Flag::CrayPointer])
            };
            let is_returned = call
                .results()
                .iter()
                .any(|result| is_word(*result) || gives_address(result));
            let is_set = call.operands().iter().any(gives_address);
            let is_named = self.named.iter().any(|op| holds_c_address(op.type_()));
            if follows_addresses && (is_returned || is_set || is_named) {
                self.hinder(call, format!("'{name}' may give an address that only rank 0 can follow; allocate that memory in Fortran"));
            }
            for argument in call.operands() {
                self.pass(call, argument);
            }
        }
        for &cast in casts {
            if is_address(cast.value().ty())
                && is_word(cast.result())
                && super::escapes_by(*cast, cast.value())
            {
                self.pass(*cast, cast.value());
            }
        }
    }

    /// Lends what an op gives away.
    fn pass(&mut self, op: Op, address: Value) {
        if address.ty().has(Trait::Procedure) {
            self.lend_procedure(address);
        } else if address.ty().is_address() {
            if address.ty().has(Trait::Polymorphic) || address.ty().element().holds_addresses() {
                self.procedures.extend(self.addressed.clone());
            }
            self.lend(op, address, None);
        }
    }

    /// Lends the memory that an op sets, in a procedure which rank 0 runs alone.
    pub(crate) fn lend_output(&mut self, op: Op, address: Value) {
        self.lend(op, address, None);
    }

    /// Each call of the procedure that has this argument, with each operand that may be its actual.
    fn actuals(&self, function: Op, position: usize) -> Vec<(Op, Value)> {
        let of = |name| self.calls.get(&name).into_iter().flatten();
        let direct = of(function.symbol_name())
            .filter_map(|&call| Some((call, *call.operands().get(position)?)));
        // An indirect call starts with its procedure, and a dispatch with its object.
        let indirect = of(None).filter(|_| self.addressed.contains(&function));
        direct
            .chain(indirect.filter_map(|&call| Some((call, *call.operands().get(position + 1)?))))
            .collect()
    }

    fn lend_procedure(&mut self, mut address: Value) {
        while let Some(source) = address.def().and_then(calls::procedure_step) {
            address = source;
        }
        match (address.def(), Storage::of(address)) {
            _ if !self.seen.insert((address, None)) => {}
            (Some(op), _) if op.is(fir::AddressOf) && !op.result().ty().is_address() => {
                self.procedures.extend(calls::procedure(op))
            }
            (None, Storage::Dummy(position)) => {
                for (_, actual) in self.actuals(address.block().parent(), position) {
                    self.lend_procedure(actual);
                }
            }
            _ => self.procedures.extend(self.addressed.clone()),
        }
    }

    fn lend(&mut self, user: Op, address: Value, mut path: Path) {
        if !self.seen.insert((address, path.clone())) || storage::is_constant(root(address)) {
            return;
        }
        let (variable, name) = (root(address), super::quoted(root(address)));
        let temporary = steps(address)
            .find(|op| op.is(hlfir::CopyIn))
            .map(Op::result);
        if let Some(variable) =
            temporary.or(variable.def_as::<hlfir::Associate>().map(|op| op.result()))
        {
            self.variables.insert(Loan {
                variable,
                path: Vec::new(),
                call: Some(user),
            });
        }
        let pointer = pointer_behind(address);
        let mut is_followed = true;
        for step in steps(address)
            .take_while(|&op| Some(op) != variable.def() && Some(op) != pointer.map(Op::from))
        {
            match (step.code(), &mut path) {
                (fir::Load, None) => path = Some(Vec::new()),
                (hlfir::Designate, Some(path))
                    if step.has(hlfir::Designate::COMPONENT) && step.operands().len() == 1 =>
                {
                    path.insert(0, step.to())
                }
                (fir::Load | hlfir::Designate | fir::CoordinateOf, Some(_)) => is_followed = false,
                _ => {}
            }
        }
        if !is_followed || pointer.is_some() && path.is_some() {
            let cure = "pass an allocatable variable, or a component of a scalar that is not itself allocatable";
            return self.hinder(
                user,
                format!("foreign code may keep an address that lies deep in {name}; {cure}"),
            );
        } else if let Some(load) = pointer {
            return self.lend_targets(user, load.result().ty().element());
        }
        let unique = variable.def().and_then(|op| op.variable_name());
        match Storage::of(variable) {
            _ if declared_with(variable, &[Flag::HostAssoc])
                && storage::span(variable).is_none() =>
            {
                let is_hosts =
                    |op: &Op| op.variable_name() == unique && !op.has_flag(Flag::HostAssoc);
                for host in Vec::from_iter(self.declares.iter().copied().filter(is_hosts)) {
                    self.lend(user, host.result(), path.clone());
                }
            }
            Storage::Dummy(position) => {
                for (call, actual) in
                    self.actuals(super::origin(variable).block().parent(), position)
                {
                    if actual.ty().is_address() {
                        self.lend(call, actual, path.clone());
                    }
                }
            }
            Storage::Static(_) | Storage::Local if variable.is_from(hlfir::Declare) => {
                self.variables.insert(Loan {
                    variable,
                    path: path.unwrap_or_default(),
                    call: None,
                });
            }
            // The memory in which a function builds its result.
            Storage::Local
                if temporary.is_none() && has_size(address) && variable.is_from(fir::Alloca) =>
            {
                self.variables.insert(Loan {
                    variable: address,
                    path: Vec::new(),
                    call: Some(user),
                });
            }
            // An OPTIONAL argument, or one of two variables.
            Storage::Unknown
                if let Some(op) = super::origin(variable)
                    .def()
                    .filter(|op| op.is(fir::If) || op.is(arith::Select)) =>
            {
                let ends = op.blocks().filter_map(|block| block.terminator());
                for choice in ends
                    .chain([op])
                    .flat_map(Op::operands)
                    .filter(|value| value.ty().is_address())
                {
                    self.lend(user, choice, path.clone());
                }
            }
            _ => {}
        }
    }

    /// Lends all that a pointer to elements of that type may point at.
    fn lend_targets(&mut self, user: Op, element: Type) {
        if !self.targets.insert(element) {
            return;
        }
        for declare in self.declares.clone() {
            let (variable, ty) = (declare.result(), declare.result().ty());
            if declare.has_flag(Flag::Target) && may_hold(ty, element) {
                if ty.element().holds_addresses() && ty.element() != element {
                    let name = super::quoted(variable);
                    self.hinder(user, format!("foreign code may keep a pointer into a component of {name}; pass it the component itself"));
                }
                self.lend(user, variable, ty.is_descriptor().then(Vec::new));
            }
        }
    }
}

/// Whether an entity may have a part of that type.
pub(crate) fn may_hold(entity: Type, part: Type) -> bool {
    let fits = |ty: &Type| {
        let own = ty.element();
        own == part
            || own.complex_part() == Some(part)
            || own.form() == Form::Character && part.form() == Form::Character
    };
    entity.has(Trait::Polymorphic) || entity.with_components().iter().any(fits)
}

/// Whether an address tells how large its variable is.
fn has_size(address: Value) -> bool {
    let ty = address.ty();
    let is_fixed = || {
        ty.pointee()
            .and_then(|ty| ty.bytes(address.block().parent().module()))
            .is_some()
    };
    matches!(ty.form(), Form::Box | Form::BoxChar) || !ty.is_descriptor() && is_fixed()
}

/// Whether foreign code may name a function or a global that the program defines.
fn is_named(symbol: Op) -> bool {
    let name = symbol.symbol_name().unwrap_or_default();
    match symbol.module().get(hpf::NAMED) {
        _ if name == MAIN || name == "main" => false,
        Some(names) => names.split(' ').any(|listed| listed == name),
        // Nobody writes a mangled name.
        None => {
            Symbol::of(name).name == name
                && !name.contains('.')
                && symbol.get(fir::Global::LINK_NAME) != Some("internal")
        }
    }
}

/// Whether an entity is, or has a component that is, a C_PTR or a C_FUNPTR.
pub(crate) fn holds_c_address(ty: Type) -> bool {
    let is_one = |ty: &Type| {
        let name = ty.element().record_name().map(|name| Symbol::of(name).name);
        matches!(name, Some("__builtin_c_ptr" | "__builtin_c_funptr"))
    };
    ty.element().form() == Form::Record && ty.with_components().iter().any(is_one)
}
