//! `--copy-procedures`: decides which calls are replaced by the body of their procedure.
//!
//! A procedure that takes or shares mapped arrays is copied to each call, where their mappings and
//! sizes are known, as long as the copies stay within a budget. Past that, and if it is recursive,
//! it takes the arrays by their handles. One that only has mapped arrays of its own, or static ones
//! of fixed size, is compiled once.

mod blocks;
mod entries;
mod local;
mod pointers;
mod presence;
mod results;
pub(super) mod splice;
mod traits;

use super::families::{self, components};
use super::setbacks::Setbacks;
use super::{mapped, obstacles};
use crate::analysis::dependence::takes_array;
use crate::analysis::memory::{self, Access, Memory};
use crate::analysis::symbol::{MAIN, Symbol};
use crate::analysis::variable::{identity, is_in_interface};
use crate::ir::{Builder, Dialect, Flag, Is, Op, Result, Value, fir, func, hlfir, hpf};
use crate::passes::definitions::COPY_PROCEDURES;
use crate::passes::{Options, disabled};
use entries::Passing;
use std::cell::RefCell;
use std::rc::Rc;

use ccopt_directives::{ExtrinsicKind, INTERFACE_PREFIX, MODULE_DIRECTIVES_PREFIX};
use indexmap::{IndexMap, IndexSet};
use std::collections::{HashMap, HashSet};

/// The most ops that copies of procedures may add to a program.
const MOST_OPS: usize = 5_000_000;

/// The most that the copies of one procedure add, if it could as well take handles…
const BUDGET: usize = 6_000;

/// …and how many times that they may add if it would then run slower.
const SLOWER: usize = 20;

/// The largest procedure that is copied only to show what it does in each iteration of a loop.
const MOST_OPS_FOR_LOOP: usize = 3_000;

/// What is known of a loop around a call.
struct Loop {
    /// The integer variables that it sets.
    counters: Vec<Value>,
    uses_mapped: bool,
}

struct Expander<'a> {
    /// An untouched copy of each procedure.
    originals: HashMap<&'static str, Op>,
    /// The stubs that hold the directives of HPF_LOCAL interfaces.
    interfaces: &'a [Op],
    traits: traits::All,
    copied: HashSet<&'static str>,
    entries: IndexMap<String, Op>,
    memory: Memory,
    budget: usize,
    loops: RefCell<HashMap<Op, Rc<Loop>>>,
    added: usize,
    /// The number of the last `hpf.instance`.
    ends: i64,
}

pub(in crate::passes) fn run(module: Op, options: Options, setbacks: &mut Setbacks) -> Result<()> {
    components::undeclare(module, mapped::is_replicated);
    families::assignment::expand(module);
    let mut functions = Vec::from_iter(module.functions());
    let is_generated = |op: Op, prefix| Symbol::of_op(op).name.starts_with(prefix);
    functions.retain(|&op| !is_generated(op, MODULE_DIRECTIVES_PREFIX));
    let interfaces =
        Vec::from_iter(functions.extract_if(.., |op| is_generated(*op, INTERFACE_PREFIX)));
    if mapped::is_marked_in(module) {
        let is_disabled = disabled(options).any(|name| name == COPY_PROCEDURES.name);
        let kept = expand(
            module,
            &functions,
            &interfaces,
            if is_disabled { 0 } else { BUDGET },
        )?;
        pointers::forward(module);
        obstacles::of_uses(&kept, setbacks);
        families::obstacles::of_program(module, setbacks);
        families::refine(module);
    }
    interfaces.into_iter().for_each(Op::erase);
    Ok(())
}

/// Expands the calls of all procedures. Returns those that remain.
fn expand(module: Op, functions: &[Op], interfaces: &[Op], budget: usize) -> Result<Vec<Op>> {
    let original = |&function: &Op| {
        (
            function.symbol_name().unwrap_or_default(),
            Builder::at_end(module.body(), function.location()).copy(function),
        )
    };
    let (traits, budget) = traits::of(functions, budget);
    let mut expander = Expander {
        traits,
        memory: Memory::default(),
        loops: RefCell::default(),
        budget,
        originals: functions.iter().map(original).collect(),
        interfaces,
        copied: HashSet::new(),
        entries: IndexMap::new(),
        added: 0,
        ends: 0,
    };
    let by_name: IndexMap<_, _> = functions
        .iter()
        .map(|&function| (function.symbol_name().unwrap_or_default(), function))
        .collect();
    let named_in = |op: Op| -> Vec<_> {
        let names = op.walk().filter_map(Op::mentioned);
        names
            .filter_map(|name| by_name.get(name).copied())
            .collect()
    };
    let tables = module.body().ops().filter(|op| !op.is(func::Func));
    let mut kept = IndexSet::<_>::from_iter(by_name.get(MAIN).copied());
    kept.extend(tables.flat_map(named_in));
    let mut done = 0;
    loop {
        while let Some(&function) = kept.get_index(done) {
            expander.function(function)?;
            kept.extend(named_in(function));
            kept.extend(expander.entries.values().copied());
            done += 1;
        }
        // Code that ccopt does not see may call the others.
        let stands_alone = |&(&name, function): &(&&str, &Op)| {
            let is_expanded = expander.copied.contains(name) && !function.has(fir::BINDC_NAME);
            !kept.contains(function) && !is_expanded && !function.has(fir::HOST_SYMBOL)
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
    Ok(kept.into_iter().collect())
}

impl Expander<'_> {
    fn function(&mut self, function: Op) -> Result<()> {
        // Called as it stands, a procedure is given ordinary arrays and returns one.
        let declares = function.all::<hlfir::Declare>();
        let is_given = |op: hlfir::Declare| {
            !op.has(hpf::FAMILY) && !op.has_flag(Flag::HostAssoc) && is_in_interface(op)
        };
        for declare in declares.filter(|&op| is_given(op)) {
            declare.mark(hpf::PLAIN);
        }
        self.calls(function.walk().collect(), &mut HashSet::new())
    }

    /// Expands the calls among some ops. `parallel` collects the INDEPENDENT loops.
    fn calls(&mut self, ops: Vec<Op>, parallel: &mut HashSet<Op>) -> Result<()> {
        for op in ops {
            match op.view() {
                _ if op.is_erased() => {}
                Is::HpfDirectiveIndependent(_) => {
                    parallel.extend(op.to::<hpf::Directive>().loops().next().map(Op::from))
                }
                Is::FirCall(call) if let Some(versions) = presence::split(call) => {
                    self.calls(versions, parallel)?
                }
                Is::FirCall(call) => self.call(*direct(call), parallel)?,
                _ => {}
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
                || op.is(fir::DoConcurrent)
                || op.dialect() == Dialect::Hlfir && !op.is(hlfir::EvalInMem)
        };
        let is_in_loop = call.ancestors().any(is_per_element);
        let is_attached =
            |address: Value| families::place(address).is_some_and(mapped::is_attached);
        let is_mapped = |&address: &Value| {
            mapped::reaches(address) && takes_array(call, address) && !is_attached(address)
        };
        let mapped: Vec<_> = call.operands().iter().map(is_mapped).collect();
        let traits = &self.traits[name];
        let takes_mapped = mapped.contains(&true)
            && (traits.prescribes || !blocks::pass_copies(&self.memory, call, callee, &mapped));
        let uses_static = !traits.shared.is_empty();
        let mut captured = call.operands().into_iter().flat_map(memory::captures);
        let is_needed = captured.any(|(_, address)| {
            address.ty().rank() > 0 && mapped::reaches(address) && !is_attached(address)
        }) || traits.needs_caller
            || call.has(hpf::ENTERS)
            || match is_in_loop {
                true => uses_static || takes_mapped,
                false => traits.prescribes && !takes_mapped,
            };
        let is_useful = || {
            takes_mapped
                || traits.gains_from_caller
                || call.operands().into_iter().any(is_attached)
                || !is_in_loop
                    && (self.sets_work_array(call, callee)
                        || uses_static && is_small(callee) && self.follows_index(call))
        };
        if name == MAIN || call.has(hpf::LOCAL) || !is_needed && !is_useful() {
            return Ok(());
        }
        let passing = Passing::of(call, &mapped).filter(|_| takes_mapped);
        let is_costly = || {
            let is_named = |operand| {
                mapped::holder(operand).is_some_and(|op| {
                    !op.has(hpf::COMPONENT) && traits.shared.contains(&identity(op))
                })
            };
            let mut arrays = call
                .operands()
                .into_iter()
                .zip(&mapped)
                .filter(|own| *own.1);
            let is_sound = !takes_mapped
                || passing.as_ref().is_some_and(|own| !own.hides_overlap(call))
                    && !arrays.any(|own| is_named(own.0));
            let is_slower = passing
                .as_ref()
                .is_some_and(|own| !own.copies_nothing(call))
                || self.follows_index(call)
                || !takes_mapped && self.sets_work_array(call, callee);
            is_sound && (!is_slower || traits.growth > SLOWER * self.budget)
        };
        let is_spared = !is_needed
            && traits.extrinsic.is_none_or(|own| own == ExtrinsicKind::Hpf)
            && traits.growth > self.budget
            && is_costly();
        if is_spared || traits.is_recursive && !call.has(hpf::ENTERS) {
            passing
                .into_iter()
                .for_each(|own| own.redirect(&self.memory, call, callee, &mut self.entries));
            return Ok(());
        }
        let stub = match traits.extrinsic.unwrap_or(ExtrinsicKind::Hpf) {
            ExtrinsicKind::Serial if !is_in_loop && !traits.needs_caller => {
                call.mark(hpf::SERIAL);
                return Ok(());
            }
            ExtrinsicKind::Local if !is_in_loop && !uses_static => {
                local::stub(callee, self.interfaces)?
            }
            _ => None,
        };
        let partner =
            results::partner(call).filter(|_| takes_mapped && !is_in_loop && stub.is_none());
        let instance = splice::inline(call, stub.unwrap_or(callee));
        if let Some(((result, _), partner)) = instance.result.zip(partner) {
            results::align(result, partner);
        }
        stub.inspect(|stub| stub.erase());
        self.copied.insert(name);
        self.added += instance.ops.len();
        if self.added > MOST_OPS {
            let message = format!(
                "copying the procedures that use mapped arrays to their calls takes over {MOST_OPS} operations"
            );
            return Err(instance.end.error(message));
        }
        self.ends += 2;
        instance.end.set(hpf::INSTANCE, self.ends);
        instance
            .result
            .inspect(|(_, end)| end.set(hpf::INSTANCE, self.ends - 1));
        for &op in instance.ops.iter().filter(|op| !op.is_erased()) {
            if op.is(hlfir::Declare) {
                let is_result = instance.result.is_some_and(|(variable, _)| variable == op);
                op.set(hpf::INSTANCE, self.ends - i64::from(is_result));
                let is_returned = op.has_flag(Flag::Allocatable)
                    && callee.all::<hlfir::Declare>().any(|own| {
                        own.variable_name() == op.variable_name() && is_in_interface(own)
                    });
                // Each iteration has variables of its own, on the rank that runs it.
                if (is_in_loop || is_returned)
                    && !op.has_flag(Flag::HostAssoc)
                    && !op.has(hpf::FAMILY)
                {
                    op.mark(hpf::PLAIN);
                }
            } else if op.cast::<hpf::Directive>().is_some() {
                op.set(hpf::SCOPE, name);
                op.put(fir::HOST_SYMBOL, callee.get(fir::HOST_SYMBOL));
            }
        }
        self.calls(instance.ops, parallel)
    }

    /// Whether a call, in a loop over mapped arrays, sets an ordinary array that may be private to
    /// an iteration. Only the body of the procedure can show that.
    fn sets_work_array(&self, call: Op, callee: Op) -> bool {
        let memory = &self.memory;
        let is_set = |access: Access| {
            access.touch.writes
                && takes_array(call, access.address)
                && !blocks::is_updated(memory, call, callee, access.address)
        };

        // The array may be filled a row at a time, in a loop of its own.
        let around = call.ancestors().filter(|op| op.is(fir::DoLoop));
        let nearest = around.take(2).last();
        nearest.is_some()
            && (memory.accesses(call).into_iter().any(is_set) || sets_static_array(memory, callee))
            && is_small(callee)
            && nearest.is_some_and(|each| self.survey(each).uses_mapped)
            && (memory.summary(call).collective.is_none() || is_guarded(memory, callee))
    }

    /// Whether a call reads an integer that the loop around it changes. It may then use other mapped
    /// elements in each iteration, as an accessor does.
    fn follows_index(&self, call: Op) -> bool {
        let (Some(each), memory) = (call.enclosing::<fir::DoLoop>(), &self.memory) else {
            return false;
        };
        let own = memory.footprint(call);
        let is_computed = |&root: &Value| {
            is_integer(root)
                && root
                    .def_as::<hlfir::Associate>()
                    .is_some_and(|op| op.source().constant().is_none())
        };
        let Loop { counters, .. } = &*self.survey(*each);
        let mut indices = own
            .roots
            .keys()
            .filter(|root| is_computed(root))
            .chain(counters);
        indices.any(|&root| own.touch(memory, root).reads)
    }

    /// It is taken once, since a loop may have very many calls.
    fn survey(&self, each: Op) -> Rc<Loop> {
        let find = || {
            let roots = self.memory.footprint(each).roots.into_iter();
            let counters = roots.filter(|&(root, touch)| touch.writes && is_integer(root));
            let mut operands = each.walk().flat_map(Op::operands);
            let uses_mapped = operands.any(|value| value.ty().rank() > 0 && mapped::reaches(value));
            Rc::new(Loop {
                counters: counters.map(|own| own.0).collect(),
                uses_mapped,
            })
        };
        self.loops
            .borrow_mut()
            .entry(each)
            .or_insert_with(find)
            .clone()
    }
}

fn is_integer(variable: Value) -> bool {
    variable
        .ty()
        .loaded()
        .is_some_and(|ty| ty.integer_bits().is_some())
}

fn sets_static_array(memory: &Memory, callee: Op) -> bool {
    let roots = memory.footprint(callee).roots;
    (roots.into_iter())
        .any(|(root, touch)| touch.writes && root.ty().rank() > 0 && memory::global(root).is_some())
}

/// Whether all that a procedure needs the other ranks for is under conditions, which may turn it off.
fn is_guarded(memory: &Memory, callee: Op) -> bool {
    let is_collective =
        |op: &Op| memory::runs_code(*op) && memory.summary(*op).collective.is_some();
    callee
        .walk()
        .filter(is_collective)
        .all(|op| op.enclosing::<fir::If>().is_some())
}

fn is_small(callee: Op) -> bool {
    callee.walk().len() <= MOST_OPS_FOR_LOOP
}

/// Makes a call of a dummy procedure direct, if its actual is in sight.
fn direct(call: fir::Call) -> fir::Call {
    let target = || {
        let mut actuals = call.args();
        let step = |value: &Value| {
            memory::calls::procedure_step(value.def().filter(|op| op.operands().len() == 1)?)
        };
        let address = std::iter::successors(Some(actuals.remove(0)), step).last()?;
        let name = address.def_as::<fir::AddressOf>()?.symbol();
        let inputs = call.lookup(name)?.get(func::Func::FUNCTION_TYPE)?.inputs();
        let fits = |(actual, ty): (&Value, &crate::ir::Type)| actual.ty().form() == ty.form();
        (inputs.len() == actuals.len() && actuals.iter().zip(&inputs).all(fits))
            .then_some((name, actuals, inputs))
    };
    let Some((name, actuals, inputs)) = call.callee().is_none().then(target).flatten() else {
        return call;
    };
    let b = Builder::before(call);
    let pairs = actuals.into_iter().zip(inputs);
    let actuals: Vec<_> = pairs.map(|(actual, ty)| b.convert(actual, ty)).collect();
    let new = b.call(name, &actuals, &call.result_types());
    call.replace_with(&new.results());
    new
}
