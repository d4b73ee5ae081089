//! How much of a program's work and memory the ranks share, and which loops keep the rest.
//!
//! Work is counted in uses of array elements. Sizes and trips that are not constants are guessed.

use super::concrete::Bindings;
use super::mapping::Mapping;
use super::memory;
use super::symbol::{FOR_OUTPUT, MAIN, Symbol};
use super::trips::{self, LIKELY_EXTENT};
use super::variable::{identity, is_in_interface};
use crate::ir::{Dialect, Flag, Is, Op, Type, Value, comm, fir, hlfir, hpf};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::rc::Rc;

/// A flag that guards loops of input or output is mostly off: they count for this share of another branch.
const RARE: f64 = 0.1;

pub(crate) struct Share {
    /// From 0 to 1.
    pub work: f64,
    pub memory: f64,
    /// The nests and statements that ranks do not share, each with its part of the work, largest first.
    pub serial: Vec<(Op, f64)>,
}

/// Who does some work.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Shared,
    Serial(Op),
    /// Single elements, which count against the first loop over an array that is around their call.
    Loose,
}

type Work = IndexMap<Place, f64>;

struct Walk {
    bindings: Bindings,
    /// The work of one call.
    procedures: HashMap<Op, Rc<Work>>,
    io: HashMap<Op, bool>,
}

impl Share {
    /// `None` for a module that has no main program, or does nothing with arrays.
    pub(crate) fn of(module: Op) -> Option<Self> {
        let mut walk = Walk {
            bindings: Bindings::default(),
            procedures: HashMap::new(),
            io: HashMap::new(),
        };
        let work = walk.procedure(module.lookup(MAIN)?);
        let all = Some(work.values().sum::<f64>()).filter(|&all| all > 0.0)?;
        let mut serial = Vec::from_iter(work.iter().filter_map(|(place, own)| match place {
            Place::Serial(op) => Some((*op, own / all)),
            _ => None,
        }));
        serial.sort_by(|a, b| b.1.total_cmp(&a.1));
        let called = module
            .functions()
            .only(|op| walk.procedures.contains_key(op));
        Some(Self {
            work: work.get(&Place::Shared).unwrap_or(&0.0) / all,
            memory: distributed_memory(module, &called),
            serial,
        })
    }
}

impl Walk {
    fn procedure(&mut self, function: Op) -> Rc<Work> {
        if !self.procedures.contains_key(&function) {
            // A recursive call adds nothing.
            self.procedures.insert(function, Rc::default());
            let mut work = Work::new();
            self.inside(function, Place::Loose, 1.0, &mut work);
            self.procedures.insert(function, work.into());
        }
        self.procedures[&function].clone()
    }

    fn is_io(&mut self, nest: Op) -> bool {
        *self.io.entry(nest).or_insert_with(|| is_io(nest))
    }

    fn inside(&mut self, op: Op, place: Place, runs: f64, work: &mut Work) {
        for (block, share) in trips::blocks(op) {
            let likely = block.ops().filter(|op| !op.location().is_unlikely());
            likely.for_each(|op| self.visit(op, place, runs * share, work));
        }
    }

    fn visit(&mut self, op: Op, place: Place, runs: f64, work: &mut Work) {
        let here = if place == Place::Loose {
            Place::Serial(op)
        } else {
            place
        };
        match op.view() {
            Is::HpfParallel(region) if !is_shared(region) => self.inside(op, here, runs, work),
            Is::CommInspect(_) | Is::HlfirDeclare(_) => {}
            Is::FirDoLoop(_) | Is::HpfFor(_) => {
                let counted = trips::count(&self.bindings, op);
                trips::bind(&mut self.bindings, op, counted, 0.5);
                let place = match place {
                    _ if op.is(hpf::For) && op.enclosing().is_some_and(is_shared) => Place::Shared,
                    Place::Loose if is_over_array(op) => here,
                    _ => place,
                };
                self.inside(op, place, runs * counted.1 as f64, work);
            }
            Is::FirIf(branch) if trips::period(branch.condition()).is_none() => {
                let mut arms = Work::new();
                self.inside(op, place, runs, &mut arms);
                for (own, amount) in arms {
                    let is_rare =
                        own != place && matches!(own, Place::Serial(nest) if self.is_io(nest));
                    *work.entry(own).or_default() += if is_rare { RARE * amount } else { amount };
                }
            }
            Is::HlfirElemental(_) => self.inside(op, here, runs * size(op.result()), work),
            Is::HpfElement(_) | Is::HpfStore(_) | Is::CommElement(_) => {
                *work.entry(place).or_default() += runs
            }
            Is::HlfirDesignate(pick)
                if pick.indices().is_empty() || op.result().ty().rank() > 0 => {}
            Is::HlfirDesignate(_) => *work.entry(place).or_default() += runs,
            Is::FirCall(_)
                if let Some(callee) = op.called().filter(|op| !op.blocks().is_empty()) =>
            {
                for (&own, amount) in self.procedure(callee).iter() {
                    let is_taken = place == Place::Shared || own == Place::Loose;
                    *work.entry(if is_taken { place } else { own }).or_default() += runs * amount;
                }
            }
            Is::HlfirApply(_)
            | Is::HlfirDestroy(_)
            | Is::HlfirShapeOf(_)
            | Is::HlfirEndAssociate(_)
            | Is::HlfirCopyIn(_) => {}
            _ if op.dialect() == Dialect::Hlfir && op.regions().is_empty() => {
                let arrays = op
                    .operands()
                    .into_iter()
                    .filter(|value| value.ty().rank() > 0);
                if let Some(most) = arrays.map(size).reduce(f64::max) {
                    *work.entry(here).or_default() += runs * most;
                }
            }
            _ => self.inside(op, place, runs, work),
        }
    }
}

/// Whether a nest does input or output, or fetches the elements for that.
pub(crate) fn is_io(nest: Op) -> bool {
    let fetches =
        |op: hpf::Parallel| Mapping::of(op.home()).is_some_and(|home| home.name == FOR_OUTPUT);
    nest.walk()
        .any(|op| memory::calls::io_step(op).is_some() || op.cast().is_some_and(fetches))
}

/// Whether the iterations of a region go to different ranks, which need not take turns.
fn is_shared(region: hpf::Parallel) -> bool {
    let subscripts = region.subscripts().read();
    let moves = |home: Mapping| {
        let mut cells = home.axes.iter().filter_map(|axis| axis.cell.as_ref());
        cells.any(|cell| !super::mapping::at(cell, &subscripts).variables().is_empty())
    };
    let is_tiled = |pipeline: comm::Pipeline| {
        let mut scds = pipeline.scds().into_iter().filter_map(Value::def_as);
        scds.any(|scd: comm::Scd| scd.tile().is_some())
    };
    Mapping::of(region.home()).is_none_or(moves)
        && region.parent().and_then(Op::cast).is_none_or(is_tiled)
}

/// Whether a subscript follows a loop's index, or its variable. A time loop is not such a loop.
fn is_over_array(each: Op) -> bool {
    !each
        .walk()
        .any(|op| matches!(op.code(), hpf::Parallel | hpf::For))
        && each
            .all::<hpf::Pick>()
            .any(|op| trips::dimension_along(each, op).is_some())
}

fn elements(extents: impl IntoIterator<Item = Option<i64>>) -> f64 {
    let likely = |extent: Option<i64>| extent.unwrap_or(LIKELY_EXTENT).max(0) as f64;
    extents.into_iter().map(likely).product()
}

fn size(array: Value) -> f64 {
    elements(trips::extents(array))
}

/// Each array of the user's counts once, whenever it lives.
fn distributed_memory(module: Op, functions: &[Op]) -> f64 {
    let (mut mapped, mut plain) = (IndexMap::new(), IndexMap::new());
    let bytes = |element: Type| element.bytes(module).unwrap_or(8) as f64;
    for op in functions.iter().flat_map(|op| op.walk()) {
        match op.view() {
            Is::HpfAllocate(own)
                if let Some(layout) = Mapping::of(own.mapping())
                    && !layout.name.contains(' ') =>
            {
                let (_, element) = op.result().ty().as_mapped().expect("it is mapped");
                let is_spread = layout.axes.iter().any(|axis| axis.cell.is_some());
                // A trial of `--auto` adds a number to each name.
                let name = layout.name.split('#').next().unwrap_or_default();
                mapped.insert(name, (is_spread, size(op.result()) * bytes(element)));
            }
            Is::HlfirDeclare(own) if has_own_elements(own) => {
                _ = plain.insert(identity(own), op.result())
            }
            // A component or a pointer gets its elements here. An allocatable variable is counted above.
            Is::FirAllocmem(own)
                if let Some(name) = own.uniq_name().filter(|name| name.ends_with(".alloc"))
                    && !is_for_variable(own) =>
            {
                plain.insert(format!("{name} {}", op.location().label()), op.result());
            }
            _ => {}
        }
    }
    // A mapped array may still have its descriptor.
    plain.retain(|_, array| !mapped.contains_key(memory::name(*array)));
    let largest = mapped.values().map(|own| own.1).fold(0.0, f64::max);
    // An array of unknown size is more likely a table than a field that outweighs the mapped ones.
    let likely = |&array: &Value| match size(array) * bytes(array.ty().element()) {
        guess if trips::extents(array).contains(&None) => guess.min(largest),
        known => known,
    };
    let sum = |all: bool| {
        mapped
            .values()
            .filter(|own| all || own.0)
            .fold(0.0, |sum, own| sum + own.1)
    };
    sum(false) / (sum(true) + plain.values().map(likely).sum::<f64>()).max(1.0)
}

fn has_own_elements(declare: hlfir::Declare) -> bool {
    let variable = declare.result();
    variable.ty().rank() > 0
        && Symbol::of(declare.uniq_name()).is_users_variable()
        && memory::root(variable) == variable
        && !memory::declared_with(variable, &[Flag::Pointer, Flag::HostAssoc])
        && declare.result_users().into_iter().any(|op| {
            memory::runs_code(op)
                || op.is(hlfir::Designate)
                || op.is(fir::Load)
                || op.is(hlfir::Assign)
        })
        && !is_in_interface(declare)
}

fn is_for_variable(allocation: fir::Allocmem) -> bool {
    let boxes = allocation.result().users_as::<fir::Embox>();
    let stores = boxes.flat_map(|op| op.result().users_as::<fir::Store>());
    stores
        .filter_map(|op| op.memref().def_as())
        .any(has_own_elements)
}
