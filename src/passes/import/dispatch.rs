//! Makes calls of type-bound procedures direct, so that later passes see their bodies and effects.

use crate::analysis::memory::calls::Callee;
use crate::analysis::memory::exposure::Exposure;
use crate::analysis::memory::storage::Scope;
use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Compare, Form, Op, Trait, Type, Value, arith, fir, func};
use indexmap::IndexMap;
use std::collections::HashMap;

/// A call that may reach more procedures stays as it is.
const MOST_TARGETS: usize = 8;

pub(super) fn resolve(module: Op) {
    let calls = module.all::<fir::Dispatch>();
    if calls.is_empty() || has_hidden_types(module) {
        return;
    }
    let types = module.body().all::<fir::TypeInfo>();
    let types = types.map(|op| (op.type_(), op)).collect::<Vec<_>>();
    let parents = types.iter().map(|(ty, op)| Some((*ty, op.parent_type()?)));
    let parents: HashMap<_, _> = parents.flatten().collect();
    for call in calls {
        let declared = call.object().ty().element();
        let extends = |ty: Type| {
            std::iter::successors(Some(ty), |ty| parents.get(ty).copied()).any(|ty| ty == declared)
        };
        let mut targets = IndexMap::<_, Vec<_>>::new();
        for &(ty, info) in types
            .iter()
            .filter(|(ty, op)| extends(*ty) && !op.abstract_())
        {
            let binding = (info.all::<fir::DtEntry>()).find(|op| op.method() == call.method());
            let procedure = binding.and_then(|op| module.lookup(op.proc()));
            targets.entry(procedure).or_default().push(ty);
        }
        let targets = targets
            .into_iter()
            .map(|(op, types)| Some((op?.cast()?, types)));
        if let Some(targets) = targets
            .collect::<Option<Vec<_>>>()
            .filter(|all| fits(call, all))
        {
            let results = choose(Builder::before(call), call, &targets);
            saved_pointer(*call).inspect(|save| save.erase());
            call.replace_with(&results);
        }
    }
}

/// Whether an op outside all procedures lists a procedure among the bindings of a type.
pub(super) fn is_binding(op: Op) -> bool {
    let holder = op.parent().map(Symbol::of_op);
    op.is(fir::DtEntry) || holder.is_some_and(|own| own.name.starts_with(".v."))
}

pub(super) fn is_array_pointer(ty: Type) -> bool {
    ty.has(Trait::Pointer) && ty.rank() > 0 && ty.element().is_trivial()
}

/// The op that saves a call's result, if that is such a pointer. Each target's call can do that for itself.
pub(super) fn saved_pointer(call: Op) -> Option<fir::SaveResult> {
    let [user] = Vec::from_iter(call.result_users())[..] else {
        return None;
    };
    let save = user.cast::<fir::SaveResult>()?;
    (is_array_pointer(save.value().ty()) && save.memref().is_from(fir::Alloca)).then_some(save)
}

/// Whether Fortran without a source may make an object of a type that the program does not declare.
pub(super) fn has_hidden_types(module: Op) -> bool {
    let is_of_module = |symbol: &str| Symbol::of(symbol).module.is_some();
    let is_object = |value: Value| value.ty().element().form() == Form::Record;
    let may_make = |call: fir::Call| {
        let mut values = call.operands().into_iter().chain(call.results());
        Callee::of(*call) == Some(Callee::Foreign)
            && (call.callee().is_some_and(is_of_module) || values.any(is_object))
    };
    let is_shared = |scope| matches!(scope, Scope::Static(span) if is_of_module(span.global));
    module.all().any(may_make) || Exposure::of(module).named().any(is_shared)
}

/// A procedure, and the dynamic types that bind it.
type Target = (func::Func, Vec<Type>);

fn fits(call: fir::Dispatch, targets: &[Target]) -> bool {
    let takes = |(procedure, _): &Target| {
        let inputs = procedure.function_type().inputs();
        let forms = call.args().into_iter().map(|actual| actual.ty().form());
        inputs.iter().map(|ty| ty.form()).eq(forms)
    };
    // flang saves any other result straight from its call.
    let is_plain =
        call.result_types().iter().all(|ty| ty.is_trivial()) || saved_pointer(*call).is_some();
    let most = if is_plain { MOST_TARGETS } else { 1 };
    (1..=most).contains(&targets.len()) && targets.iter().all(takes)
}

/// Calls the first target if the object has one of its types, and otherwise one of the others.
fn choose(b: Builder, call: fir::Dispatch, targets: &[Target]) -> Vec<Value> {
    let ((procedure, types), others) = targets.split_first().expect("there is a target");
    if others.is_empty() {
        let pairs = std::iter::zip(call.args(), procedure.function_type().inputs());
        let actuals = Vec::from_iter(pairs.map(|(actual, ty)| b.convert(actual, ty)));
        let direct = b.call(procedure.sym_name(), &actuals, &call.result_types());
        direct.set_procedure_attrs(call.procedure_attrs());
        let Some(save) = saved_pointer(*call) else {
            return direct.results();
        };
        b.like(save).value(direct.result()).build();
        return Vec::new();
    }
    let address = |description: Value| b.convert(description, Type::index());
    let own = b.op::<fir::BoxTdesc>().box_(call.object());
    let own = address(own.result(Type::description(None)));
    let is_bound = types.iter().fold(b.boolean(false), |earlier, &ty| {
        let draft = b.op::<fir::TypeDesc>().in_type(ty);
        let other = address(draft.result(Type::description(Some(ty))));
        b.binary(arith::Ori, earlier, b.compare(Compare::Eq, own, other))
    });
    let mut types = call.result_types();
    types.retain(|_| saved_pointer(*call).is_none());
    let (branch, then, otherwise) = b.branch(is_bound, &types);
    then.give(&choose(then, call, &targets[..1]));
    otherwise.give(&choose(otherwise, call, others));
    branch.results()
}
