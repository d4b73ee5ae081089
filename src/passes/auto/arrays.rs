//! The arrays of a program, and what keeps some from being mapped.

use crate::analysis::memory;
use crate::analysis::section::Range;
use crate::analysis::symbol::Symbol;
use crate::analysis::variable::{self, is_in_interface, storage};
use crate::ir::{Builder, Flag, Form, Op, Result, func, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::families::{self, components};
use crate::passes::import::storage::allocation;
use std::collections::HashSet;

use indexmap::IndexMap;

pub(super) struct Array {
    /// In each procedure that uses it.
    pub declares: Vec<hlfir::Declare>,
    pub rank: usize,
    /// The lower and upper bounds, if they are constants.
    pub bounds: Option<Vec<[i64; 2]>>,
    /// The user's DISTRIBUTE or ALIGN.
    pub directive: Option<Op>,
    /// Why it gets no directive from us: a clause that follows "because".
    pub obstacle: Option<String>,
}

impl Array {
    pub(super) fn name(&self) -> &'static str {
        memory::name(self.declares[0].result())
    }

    pub(super) fn is_free(&self) -> bool {
        self.directive.is_none() && self.obstacle.is_none()
    }

    /// Its declaration in the procedure of `op`.
    pub(super) fn declared_beside(&self, op: Op) -> Option<hlfir::Declare> {
        let function = op.function();
        let mut declares = self.declares.iter().copied();
        declares.find(|declare| declare.function() == function)
    }
}

/// Dummy arguments are not among them, since those are their actuals. A family counts as one.
pub(super) struct Arrays {
    pub all: Vec<Array>,
}

impl Arrays {
    pub(super) fn of(module: Op) -> Result<Self> {
        let mut found = IndexMap::new();
        let identity = |declare: hlfir::Declare| storage(declare).ok_or(declare);
        for declare in module.functions().flat_map(|op| op.all::<hlfir::Declare>()) {
            if is_users(declare) {
                let array = found.entry(identity(declare)).or_insert_with(|| Array {
                    declares: Vec::new(),
                    rank: declare.result().ty().rank(),
                    bounds: constant_bounds(declare),
                    directive: None,
                    obstacle: None,
                });
                array.declares.push(declare);
                let has_one_shape = declare.result().ty().rank() == array.rank
                    && constant_bounds(declare) == array.bounds;
                let other =
                    (!has_one_shape).then_some("procedures declare it with different bounds");
                array.obstacle =
                    (array.obstacle.take()).or(obstacle(declare).or(other).map(Into::into));
            }
        }
        for directive in module.all::<hpf::Directive>() {
            let subject = directive.variable().filter(|_| directive.maps());
            let dynamic = directive
                .variable()
                .filter(|_| directive.property() == Some(hpf::Property::Dynamic));
            let others = directive
                .fresh()
                .into_iter()
                .chain(directive.target())
                .chain(dynamic);
            for variable in others.chain(subject) {
                match found.get_mut(&identity(directive.declaration(variable)?)) {
                    Some(array) if subject == Some(variable) => {
                        _ = array.directive.get_or_insert(*directive)
                    }
                    Some(array) => array.obstacle = Some("a directive names it".into()),
                    None => {}
                }
            }
        }
        components::declare_all(module);
        let allocated = module.walk().filter_map(allocation::allocated_by);
        let allocated: HashSet<_> = allocated
            .filter_map(families::place)
            .map(variable::identity)
            .collect();
        for members in families::of(module, false).into_values() {
            let names: HashSet<_> = members.into_iter().map(variable::identity).collect();
            let is_member =
                |_: &_, array: &mut Array| names.contains(&variable::identity(array.declares[0]));
            let mut members = Vec::from_iter(found.extract_if(.., is_member));
            // The others follow the directive of a member that has storage.
            let has_storage = |array: &Array| {
                !array.declares[0].has_flag(Flag::Pointer)
                    || allocated.contains(&variable::identity(array.declares[0]))
            };
            // A dummy or a function's result may be the one that is allocated.
            let is_allocated = !names.is_disjoint(&allocated);
            members.sort_by_key(|(_, own)| {
                (
                    own.directive.is_none(),
                    own.obstacle.is_none(),
                    own.bounds.is_none(),
                )
            });
            let is_leader = |(_, own): &(_, Array)| own.directive.is_some() || has_storage(own);
            let leader = members
                .iter()
                .position(is_leader)
                .or(is_allocated.then_some(0));
            found.extend(leader.and_then(|at| members.into_iter().nth(at)));
        }
        components::undeclare(module, |_| true);
        let all = found.into_values().collect();
        Ok(Self { all })
    }
}

/// Whether it declares an array that the user named, and is where that has its storage.
fn is_users(declare: hlfir::Declare) -> bool {
    let (variable, name) = (
        declare.result(),
        declare.variable_name().unwrap_or_default(),
    );
    // An ASSOCIATE name stands for storage that has another name, or none.
    let source = memory::origin(variable).def();
    let has_own_storage = source.is_some_and(|op| op.variable_name() == Some(name));
    variable.ty().rank() > 0
        && Symbol::of(name).is_users_variable()
        && !name.contains('.')
        && !declare.has_flag(Flag::Parameter)
        && (components::owner(declare).is_some() || !declare.result_users().is_empty())
        && declare.parent().is_some_and(|op| op.is(func::Func))
        && (storage(declare).is_some()
            || has_own_storage && !is_in_interface(declare) && !declare.has_flag(Flag::HostAssoc))
}

fn obstacle(declare: hlfir::Declare) -> Option<&'static str> {
    use Flag::*;
    let flags = [FortranVolatile, Asynchronous, CrayPointee];
    if memory::declared_with(declare.result(), &flags) {
        Some("other code may reach it")
    } else if declare.memref().ty().form() == Form::Pointer {
        Some("it is in an EQUIVALENCE")
    } else {
        declare.has_flag(BindC).then_some("C may reach it")
    }
}

fn constant_bounds(declare: hlfir::Declare) -> Option<Vec<[i64; 2]>> {
    let variable = declare.result();
    let is_fixed = !declare.original_base().ty().extents().contains(&None);
    let bounds = is_fixed.then(|| build::bounds(Builder::after(declare), variable))?;
    let ends = |range: Range| Some([range.lower.constant()?, range.upper.constant()?]);
    bounds.into_iter().map(ends).collect()
}
