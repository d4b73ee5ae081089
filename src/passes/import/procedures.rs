//! Decides which calls are replaced by the body of their procedure.
//!
//! A procedure that takes or shares mapped arrays is copied to each call, where their mappings and
//! sizes are known. One that only has mapped arrays of its own, or static ones that never move, is
//! compiled once.

use super::census::{Census, PLAIN, is_in_interface};
use super::markers::{Directive, SCOPE};
use super::statics::storage;
use super::{name_of, splice, wrappers};
use crate::analysis::dependence::takes_array;
use crate::analysis::memory::{self, Access, Memory, Touch};
use crate::analysis::symbol::MAIN;
use crate::ir::{Attr, Builder, Flag, Op, Result, Value};
use ccopt_directives::{ExtrinsicKind, Marker};
use indexmap::{IndexMap, IndexSet};
use std::collections::{HashMap, HashSet};

/// The most ops that copies of procedures may add to a program.
const MOST_OPS: usize = 5_000_000;

/// The largest procedure that is copied only to show what it does with a work array.
const MOST_OPS_FOR_WORK_ARRAY: usize = 3_000;

/// What later steps need to know of the copies.
#[derive(Default)]
pub(super) struct Expansion {
    /// For each variable of a copy, an op that stands where its life ends.
    pub ends: HashMap<Op, Op>,
    /// The variables that stand for an array which a recursive procedure is given, with its handle.
    pub given: HashMap<Op, Value>,
}

/// What a procedure does, itself or through those that it calls.
#[derive(Clone, Copy, Default)]
struct Traits {
    is_recursive: bool,
    uses_static: bool,
    /// It uses mapped variables of its host, or static ones that move.
    needs_caller: bool,
}

struct Expander<'a> {
    census: &'a Census,
    /// An untouched copy of each procedure.
    originals: HashMap<&'static str, Op>,
    /// The stubs that hold the directives of HPF_LOCAL interfaces.
    interfaces: &'a [Op],
    traits: HashMap<&'static str, Traits>,
    copied: HashSet<&'static str>,
    wrappers: HashMap<String, Op>,
    added: usize,
    expansion: Expansion,
}

/// Expands the calls of all procedures. Returns those that remain, hosts first.
pub(super) fn expand(
    functions: &[Op],
    interfaces: &[Op],
    census: &Census,
) -> Result<(Vec<Op>, Expansion)> {
    if census.is_empty() {
        return Ok((functions.to_vec(), Expansion::default()));
    }
    let module = functions[0].module();
    let original = |&function: &Op| {
        (
            name_of(function),
            Builder::at_end(module.body(), function.location()).copy(function),
        )
    };
    let mut expander = Expander {
        census,
        traits: traits(functions, census),
        originals: functions.iter().map(original).collect(),
        interfaces,
        copied: HashSet::new(),
        wrappers: HashMap::new(),
        added: 0,
        expansion: Expansion::default(),
    };
    let by_name: IndexMap<_, _> = functions
        .iter()
        .map(|&function| (name_of(function), function))
        .collect();
    let named_in = |op: Op| -> Vec<_> {
        let names = op
            .walk()
            .into_iter()
            .filter_map(|op| op.callee().or(op.text("symbol")).or(op.text("proc")));
        names
            .filter_map(|name| by_name.get(name).copied())
            .collect()
    };
    let tables = module
        .body()
        .ops()
        .into_iter()
        .filter(|op| !op.is("func.func"));
    let mut kept: IndexSet<_> = by_name
        .get(MAIN)
        .copied()
        .into_iter()
        .chain(tables.flat_map(named_in))
        .collect();
    let mut done = 0;
    loop {
        while let Some(&function) = kept.get_index(done) {
            expander.function(function)?;
            kept.extend(named_in(function));
            kept.extend(expander.wrappers.values().copied());
            done += 1;
        }
        // Code that ccopt does not see may call the others.
        let stands_alone = |&(&name, function): &(&&str, &Op)| {
            let is_expanded = expander.copied.contains(name) && !function.has("fir.bindc_name");
            !kept.contains(function) && !is_expanded && !function.has("fir.host_symbol")
        };
        let Some((_, &next)) = by_name.iter().find(stands_alone) else {
            break;
        };
        kept.insert(next);
    }
    expander.originals.into_values().for_each(Op::erase);
    functions
        .iter()
        .filter(|function| !kept.contains(*function))
        .for_each(|function| function.erase());
    let mut kept: Vec<_> = kept.into_iter().collect();
    kept.sort_by_key(|function| function.has("fir.host_symbol"));
    Ok((kept, expander.expansion))
}

fn traits(functions: &[Op], census: &Census) -> HashMap<&'static str, Traits> {
    let mut own = HashMap::new();
    for &function in functions {
        let mut traits = Traits::default();
        let is_used = |declare: &Op| {
            let uses = memory::terminal_uses(declare.result());
            uses.iter()
                .any(|(user, _)| !user.callee().is_some_and(ccopt_directives::is_marker))
        };
        for declare in function
            .find("hlfir.declare")
            .into_iter()
            .filter(|&op| census.maps(op))
            .filter(is_used)
        {
            let is_static = storage(declare).is_some();
            traits.uses_static |= is_static;
            traits.needs_caller |=
                declare.has_flag(Flag::HostAssociated) || is_static && census.is_changing(declare);
        }
        let callees: IndexSet<_> = function.walk().into_iter().filter_map(Op::callee).collect();
        own.insert(name_of(function), (traits, callees));
    }
    let with_callees =
        |(&name, (traits, callees)): (&&'static str, &(Traits, IndexSet<&'static str>))| {
            let (mut traits, mut reached, mut next) = (*traits, callees.clone(), 0);
            while let Some(&callee) = reached.get_index(next) {
                if let Some((inner, callees)) = own.get(callee) {
                    traits.uses_static |= inner.uses_static;
                    traits.needs_caller |= inner.needs_caller;
                    reached.extend(callees);
                }
                next += 1;
            }
            (
                name,
                Traits {
                    is_recursive: reached.contains(name),
                    ..traits
                },
            )
        };
    own.iter().map(with_callees).collect()
}

impl Expander<'_> {
    fn function(&mut self, function: Op) -> Result<()> {
        // Called as it stands, a procedure is given ordinary arrays and returns one.
        let declares = function.find("hlfir.declare").into_iter();
        for declare in
            declares.filter(|&op| is_in_interface(op) && !op.has_flag(Flag::HostAssociated))
        {
            declare.set_attr(PLAIN, Attr::unit());
        }
        self.calls(function.walk(), &mut HashSet::new())
    }

    /// Expands the calls among some ops. `parallel` collects the INDEPENDENT loops.
    fn calls(&mut self, ops: Vec<Op>, parallel: &mut HashSet<Op>) -> Result<()> {
        for op in ops.into_iter().filter(|op| op.is("fir.call")) {
            if op.is_erased() {
                continue;
            }
            match Directive::read(op)? {
                Some(directive) if matches!(directive.marker, Marker::Independent { .. }) => {
                    parallel.extend(directive.next_loop())
                }
                Some(_) => {}
                None => self.call(direct(op), parallel)?,
            }
        }
        Ok(())
    }

    fn call(&mut self, call: Op, parallel: &mut HashSet<Op>) -> Result<()> {
        let Some((&name, &callee)) = call
            .callee()
            .and_then(|name| self.originals.get_key_value(name))
        else {
            return Ok(());
        };
        let is_per_element = |op: Op| {
            parallel.contains(&op)
                || op.is("fir.do_concurrent")
                || op.name().starts_with("hlfir.") && !op.is("hlfir.eval_in_mem")
        };
        let is_in_loop = call.ancestors().any(is_per_element);
        let is_mapped = |&address: &Value| {
            let is_given = memory::root(address)
                .def()
                .is_some_and(|op| self.expansion.given.contains_key(&op));
            (is_given || self.census.reaches(address))
                && takes_array(Access {
                    op: call,
                    address,
                    touch: Touch::default(),
                })
        };
        let mapped: Vec<_> = call.operands().iter().map(is_mapped).collect();
        let (traits, takes_mapped) = (self.traits[name], mapped.contains(&true));
        let mut captured = call.operands().into_iter().flat_map(memory::captures);
        let is_wanted = takes_mapped
            || captured.any(|(_, address)| address.ty().rank() > 0 && self.census.reaches(address))
            || traits.needs_caller
            || if is_in_loop {
                traits.uses_static
            } else {
                self.census.prescribes(name) || self.sets_work_array(call, callee)
            };
        if !is_wanted || name == MAIN || call.has(wrappers::LOCAL) {
            return Ok(());
        }
        if traits.is_recursive && !call.has(wrappers::ENTERS) {
            if takes_mapped {
                wrappers::call_recursive(
                    call,
                    callee,
                    &mapped,
                    &mut self.wrappers,
                    &mut self.expansion.given,
                );
            }
            return Ok(());
        }
        let stub = match self.census.extrinsic(name) {
            ExtrinsicKind::Serial if !is_in_loop && !traits.needs_caller => {
                call.set_attr(wrappers::SERIAL, Attr::unit());
                return Ok(());
            }
            ExtrinsicKind::Local if !is_in_loop && !traits.uses_static => {
                wrappers::local_stub(callee, self.interfaces)?
            }
            _ => None,
        };
        let instance = splice::inline(call, stub.unwrap_or(callee));
        stub.inspect(|stub| stub.erase());
        self.copied.insert(name);
        self.added += instance.ops.len();
        if self.added > MOST_OPS {
            let message = format!(
                "copying the procedures that use mapped arrays to their calls takes over {MOST_OPS} operations"
            );
            return Err(instance.end.error(message));
        }
        for &op in instance.ops.iter().filter(|op| !op.is_erased()) {
            if op.is("hlfir.declare") {
                let result = instance.result.filter(|&(variable, _)| variable == op);
                self.expansion
                    .ends
                    .insert(op, result.map_or(instance.end, |(_, end)| end));
                let is_returned = op.has_flag(Flag::Allocatable)
                    && callee.find("hlfir.declare").into_iter().any(|own| {
                        own.attr("uniq_name") == op.attr("uniq_name") && is_in_interface(own)
                    });
                // Each iteration has variables of its own, on the rank that runs it.
                if (is_in_loop || is_returned) && !op.has_flag(Flag::HostAssociated) {
                    op.set_attr(PLAIN, Attr::unit());
                }
            } else if op.callee().is_some_and(ccopt_directives::is_marker) {
                op.set_attr(SCOPE, Attr::string(name));
                if let Some(host) = callee.attr("fir.host_symbol") {
                    op.set_attr("fir.host_symbol", host);
                }
            }
        }
        self.calls(instance.ops, parallel)
    }

    /// Whether a call, in a loop over mapped arrays, sets an ordinary array that may be private to
    /// an iteration. Only the body of the procedure can show that.
    fn sets_work_array(&self, call: Op, callee: Op) -> bool {
        let memory = Memory::default();
        let is_set = |access: Access| access.touch.writes && takes_array(access);
        let uses_mapped = |each: Op| {
            let mut operands = each.walk().into_iter().flat_map(Op::operands);
            operands.any(|value| value.ty().rank() > 0 && self.census.reaches(value))
        };
        let nearest = call.ancestors().find(|op| op.is("fir.do_loop"));
        nearest.is_some_and(uses_mapped)
            && callee.walk().len() <= MOST_OPS_FOR_WORK_ARRAY
            && memory.is_self_contained(callee)
            && memory.accesses(call).into_iter().any(is_set)
    }
}

/// Makes a call of a dummy procedure direct, if its actual is in sight.
fn direct(call: Op) -> Op {
    let target = || {
        let (first, actuals) = call
            .operands()
            .split_first()
            .map(|(f, rest)| (*f, rest.to_vec()))?;
        let is_step = |op: &Op| {
            matches!(op.name(), "fir.convert" | "fir.box_addr" | "fir.emboxproc")
                && op.operands().len() == 1
        };
        let address = std::iter::successors(first.def(), |op| {
            Some(op).filter(|op| is_step(op))?.operand(0).def()
        })
        .last()?;
        let name = address
            .text("symbol")
            .filter(|_| address.is("fir.address_of"))?;
        let inputs = call
            .lookup(name)?
            .attr("function_type")?
            .as_type()?
            .inputs();
        let fits = |(actual, ty): (&Value, &crate::ir::Type)| actual.ty().form() == ty.form();
        (inputs.len() == actuals.len() && actuals.iter().zip(&inputs).all(fits))
            .then_some((name, actuals, inputs))
    };
    let Some((name, actuals, inputs)) = call.callee().is_none().then(target).flatten() else {
        return call;
    };
    let b = Builder::before(call);
    let actuals: Vec<_> = actuals
        .into_iter()
        .zip(inputs)
        .map(|(actual, ty)| b.convert(actual, ty))
        .collect();
    let new = wrappers::call(b, name, &actuals, &call.results());
    call.replace_with(&new.results());
    new
}
