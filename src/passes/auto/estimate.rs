//! What a trial gains or loses against running the whole program on every rank.
//!
//! Communication is timed by the network's model, and computing by counting ops.

use super::arrays::Arrays;
use super::choice::number_of;
use super::phases;
use crate::analysis::concrete::Bindings;
use crate::analysis::kind;
use crate::analysis::mapping::{Mapping, Owners};
use crate::analysis::poly::Atom;
use crate::analysis::section::Range;
use crate::analysis::symbol::FOR_OUTPUT;
use crate::analysis::symbol::{MAIN, TRANSFER};
use crate::analysis::trips::{
    LIKELY_EXTENT, Strips, bind, blocks, count_or, cuts_strips, guess, strips,
};
use crate::ir::{Dialect, Is, Op, Result, Value, comm, fir, hpf};
use crate::passes::schedule::site_times::site_times;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;
use std::mem::{replace, take};
use std::rc::Rc;

/// In picoseconds: one op on data, the copies of one byte on its way, a call of the runtime, and an
/// element that it must look up.
const OP: f64 = 250.0;
const BYTE: f64 = 200.0;
const CALL: f64 = 20_000.0;
const LOOKUP: f64 = 5_000.0;
/// What ranks spend at a site besides the network's time: to plan its messages, and to wait for each other.
const SITE: f64 = 1e7;
/// How many times that they spend if the site has other connections each time.
const DYNAMIC: f64 = 5.0;
/// The strips of a loop that is guessed to take them all in one trip.
const LIKELY_STRIPS: f64 = 32.0;
/// The share of a pipeline's work that ranks wait for, to fill it.
const FILLING: f64 = 1.0 / 32.0;

/// How many times an even share the busiest rank of a stencil may take.
const UNEVEN: f64 = 1.3;

/// The share of its turns in which a condition lets a whole array go to a library. That is mostly for
/// output, or is another version of the work.
const RARE: f64 = 1e-4;

#[derive(Default)]
pub(super) struct Estimate {
    /// In picoseconds. It is negative where ranks share the work.
    pub time: f64,
    /// What the parallel regions would take on one rank.
    pub shared_work: f64,
    /// The part of `time` in each phase of the time loops, and the arrays that are used there.
    pub phases: HashMap<i64, (f64, IndexSet<usize>)>,
    /// The time that each array costs outside parallel regions.
    pub slow: IndexMap<usize, f64>,
    /// What the parallel regions take on the busiest rank.
    pub own_work: f64,
    /// The time of the communication that is no shift and no reduction.
    pub far: f64,
    pub has_pipeline: bool,
    /// The part of `time` that sites take besides their messages.
    pub overhead: f64,
    /// The part of that at the sites of `far`.
    pub far_overhead: f64,
    /// The part of `time` at each op.
    ops: IndexMap<Op, f64>,
}

/// The phase of a procedure's call, while the procedure is estimated.
const CALLERS: i64 = -2;

impl Estimate {
    /// Adds so many calls of a procedure, which are in `phase`.
    fn add(&mut self, call: &Self, runs: f64, phase: i64) {
        self.time += runs * call.time;
        self.shared_work += runs * call.shared_work;
        self.own_work += runs * call.own_work;
        self.far += runs * call.far;
        self.overhead += runs * call.overhead;
        self.far_overhead += runs * call.far_overhead;
        self.has_pipeline |= call.has_pipeline;
        for (&own, (time, arrays)) in &call.phases {
            let (spent, used) = self
                .phases
                .entry(if own == CALLERS { phase } else { own })
                .or_default();
            *spent += runs * time;
            used.extend(arrays);
        }
        call.slow
            .iter()
            .for_each(|(&array, time)| *self.slow.entry(array).or_default() += runs * time);
        call.ops
            .iter()
            .for_each(|(&op, time)| *self.ops.entry(op).or_default() += runs * time);
    }
    /// Whether ranks have even shares and need only halos, so that another layout could gain little.
    pub(super) fn is_stencil(&self, ranks: u32) -> bool {
        let share = self.shared_work / f64::from(ranks);
        let lost = self.far + self.slow.values().sum::<f64>();
        !self.has_pipeline && self.own_work + lost < UNEVEN * share
    }

    /// Whether it saves a share of the time that the best layout could.
    pub(super) fn gains(&self, share: f64, ranks: u32) -> bool {
        -self.time > share * self.shared_work * (1.0 - 1.0 / f64::from(ranks))
    }
}

struct Walk<'a> {
    arrays: &'a Arrays,
    sites: HashMap<Op, (f64, f64)>,
    bindings: Bindings,
    /// One call of each procedure, and the phase in which it returns.
    calls: HashMap<Op, Rc<(Estimate, i64)>>,
    /// The serial time of one call of each procedure.
    procedures: HashMap<Op, f64>,
    guesses: HashMap<Op, i64>,

    phase: i64,
    found: Estimate,
}

pub(super) fn of(module: Op, arrays: &Arrays) -> Result<Estimate> {
    let mut walk = Walk {
        arrays,
        sites: site_times(module)?,
        bindings: Bindings::default(),
        calls: HashMap::new(),
        procedures: HashMap::new(),
        guesses: HashMap::new(),

        phase: -1,
        found: Estimate::default(),
    };
    match module.lookup(MAIN) {
        Some(main) => walk.inside(main, 1.0),
        None => module.functions().for_each(|op| walk.inside(op, 1.0)),
    }
    walk.found.ops.sort_by(|_, a, _, b| b.total_cmp(a));
    let costliest = walk
        .found
        .ops
        .iter()
        .take(5)
        .map(|(op, time)| (op.location().label(), op.name(), time));
    tracing::debug!(costliest = ?Vec::from_iter(costliest));
    Ok(walk.found)
}

impl Walk<'_> {
    fn inside(&mut self, op: Op, runs: f64) {
        for (block, share) in blocks(op).into_iter().filter(|own| own.1 > 0.0) {
            block.ops().for_each(|op| self.visit(op, runs * share));
        }
    }

    fn count(&mut self, each: Op) -> (i64, i64) {
        count_or(&self.bindings, each, || {
            *self.guesses.entry(each).or_insert_with(|| guess(each))
        })
    }

    fn spend(&mut self, op: Op, time: f64) {
        self.found.time += time;
        *self.found.ops.entry(op).or_default() += time;
        let (spent, used) = self.found.phases.entry(self.phase).or_default();
        *spent += time;
        let operands = op.walk().flat_map(Op::operands);
        let arrays = operands.filter(|operand| operand.is_mapped());
        let numbers: IndexSet<_> = arrays.filter_map(|v| number_of(self.arrays, v)).collect();
        if matches!(op.code(), comm::Element | hpf::Store) {
            (numbers.iter())
                .for_each(|&number| *self.found.slow.entry(number).or_default() += time);
        }
        used.extend(numbers);
    }

    /// Code that every rank runs.
    fn visit(&mut self, op: Op, runs: f64) {
        // What rank 0 has read goes to the others whatever the mappings are.
        if let Some(&(time, bytes)) = self.sites.get(&op).filter(|_| !op.is(comm::Broadcast)) {
            // Rank 0 has such an element already.
            let layout = op
                .cast::<comm::Element>()
                .and_then(|op| Mapping::of_array(op.array()));
            let is_staged = layout.is_some_and(|own| own.name == FOR_OUTPUT);
            let is_dynamic = op.to::<comm::Site>().pattern_class() == Some(comm::Class::Dynamic)
                && op.is(comm::Exchange);
            // The strips around a pipeline take the place of its own tiles.
            let is_cut = |each: &Op| {
                !op.is(comm::Pipeline) && self.guesses.get(each) == Some(&1) && cuts_strips(*each)
            };
            let strips = LIKELY_STRIPS.powi(op.ancestors().filter(is_cut).count() as i32);
            let overhead = strips * if is_dynamic { DYNAMIC * SITE } else { SITE };
            let time = runs
                * if is_staged {
                    CALL
                } else {
                    time + overhead + bytes * BYTE
                };
            self.spend(op, time);
            self.found.overhead += if is_staged { 0.0 } else { runs * SITE };
            let is_near = matches!(kind::of(op.to()), "shift" | "reduce");
            self.found.far += if is_near { 0.0 } else { time };
            self.found.far_overhead += if is_near || is_staged {
                0.0
            } else {
                runs * SITE
            };
        }
        match op.view() {
            Is::HpfParallel(op) => self.region(op, runs),
            Is::HpfStore(_) | Is::HpfAllocate(_) => self.spend(op, runs * CALL),
            Is::HpfMove(moved) => {
                // It saves the load and the store of each element.
                let length = |range: &Range| {
                    self.bindings
                        .number(&range.length())
                        .unwrap_or(LIKELY_EXTENT) as f64
                };
                let elements: f64 = moved.ranges().read().iter().map(length).product();
                self.spend(op, runs * (CALL - 2.0 * OP * elements));
            }
            Is::CommInspect(op) if op.pattern_class() != Some(comm::Class::Dynamic) => {}
            Is::FirDoLoop(_) => {
                let counted = self.count(op);
                // The last strip may be short.
                let lasts = i64::from(cuts_strips(op));
                for (share, trips) in [(0.5, counted.1 - lasts), (1.0, lasts)] {
                    if trips > 0 {
                        bind(&mut self.bindings, op, counted, share);
                        self.inside(op, runs * trips as f64);
                    }
                }
            }
            Is::FirCall(_) if let Some(phase) = phases::number(op) => self.phase = phase,
            Is::FirCall(_) => {
                if let Some(callee) = op.called() {
                    let is_transfer = callee
                        .symbol_name()
                        .is_some_and(|name| name.starts_with(TRANSFER));
                    let is_rare = is_transfer && op.enclosing::<fir::If>().is_some();
                    let (call, last) = &*self.call(callee);
                    self.found
                        .add(call, if is_rare { runs * RARE } else { runs }, self.phase);
                    self.phase = if *last == CALLERS { self.phase } else { *last };
                }
            }
            _ => self.inside(op, runs),
        }
    }

    fn call(&mut self, callee: Op) -> Rc<(Estimate, i64)> {
        if !self.calls.contains_key(&callee) {
            // A recursive call adds nothing.
            self.calls
                .insert(callee, Rc::new((Estimate::default(), CALLERS)));
            let caller = (take(&mut self.found), replace(&mut self.phase, CALLERS));
            self.inside(callee, 1.0);
            let own = (
                replace(&mut self.found, caller.0),
                replace(&mut self.phase, caller.1),
            );
            self.calls.insert(callee, own.into());
        }
        self.calls[&callee].clone()
    }

    fn region(&mut self, region: hpf::Parallel, runs: f64) {
        let layout = Mapping::of(region.home());
        let home = layout.map(|layout| layout.owners(&region.subscripts().read()));
        let (serial, mut own) = (self.work(*region, None), self.work(*region, home.as_ref()));
        if let Some(pipeline) = region.parent().and_then(Op::cast::<comm::Pipeline>) {
            let mut scds = pipeline.scds().into_iter().filter_map(Value::def_as);
            let is_tiled = scds.any(|scd: comm::Scd| scd.tile().is_some());
            self.found.has_pipeline = true;
            own = if is_tiled {
                own + serial * FILLING
            } else {
                serial
            };
        }
        let is_extra =
            region.enclosing::<comm::Inspect>().is_some() || region.location().source().is_none();
        let saved = if is_extra { 0.0 } else { serial };
        self.found.shared_work += runs * saved * f64::from(own < serial);
        self.found.own_work += runs * own;
        self.spend(*region, runs * (own + CALL - saved));
    }

    /// The time of an op on the busiest rank of `home`, or else in the serial program.
    fn work(&mut self, op: Op, home: Option<&Owners>) -> f64 {
        let body = |walk: &mut Self| {
            let ops = blocks(op).into_iter();
            let ops = ops.flat_map(|(block, share)| block.ops().map(move |op| (op, share)));
            ops.map(|(op, share)| share * walk.work(op, home))
                .sum::<f64>()
        };
        match op.view() {
            Is::FirDoLoop(_) | Is::HpfFor(_) => {
                let counted = self.count(op);
                let (trips, is_block) = self.owned(op, counted.1, home);
                let at = |&share: &f64| {
                    bind(&mut self.bindings, op, counted, share);
                    body(self)
                };
                let edge = trips / counted.1 as f64 / 2.0;
                let shares = if is_block {
                    vec![edge, 1.0 - edge]
                } else {
                    vec![0.5]
                };
                trips * shares.iter().map(at).fold(0.0, f64::max)
            }
            Is::FirCall(_) => {
                let callee = op.called();
                let Some(callee) = callee.filter(|callee| !callee.blocks().is_empty()) else {
                    return CALL;
                };
                if !self.procedures.contains_key(&callee) {
                    self.procedures.insert(callee, CALL);
                    let time = self.work(callee, None);
                    self.procedures.insert(callee, time);
                }
                self.procedures[&callee]
            }
            Is::CommNote(_) => LOOKUP,
            Is::HpfElement(op) if home.is_some() && op.array().is_from(comm::Share) => LOOKUP,
            Is::FirLoad(_) | Is::FirStore(_) | Is::HlfirAssign(_) => OP,
            _ if op.dialect() == Dialect::Math => CALL,
            _ if op
                .results()
                .iter()
                .any(|result| result.ty().real_bits().is_some()) =>
            {
                OP + body(self)
            }
            _ => body(self),
        }
    }

    /// The most trips of a loop that one rank makes, and whether they are consecutive.
    fn owned(&self, each: Op, trips: i64, home: Option<&Owners>) -> (f64, bool) {
        let variable = each
            .cast::<hpf::For>()
            .map(|op| Atom::Variable(op.axis() as usize));
        let along = home.zip(variable).and_then(|(home, variable)| {
            (home.axes.iter()).find_map(|axis| {
                let (stride, _) = axis.cell.as_ref()?.linear_in(&variable)?;
                (!stride.is(0)).then(|| (axis, stride.constant().unwrap_or(1).abs()))
            })
        });
        let Some((axis, stride)) = along else {
            return (trips as f64, false);
        };
        let share = trips as f64 / axis.processors.constant().unwrap_or(1) as f64;
        let mut around = each.ancestors().filter(|op| op.is(fir::DoLoop));
        match around.find_map(|outer| strips(each, outer)) {
            Some(Strips::AtOnce) => return (share, false),
            // Its guessed trips are those of all strips.
            Some(Strips::InTurn) if self.guesses.contains_key(&each) && !axis.cyclic => {
                return (trips as f64, false);
            }
            _ => {}
        }
        match self.bindings.number(&axis.block).filter(|_| !axis.cyclic) {
            Some(block) => (
                (block as f64 / stride as f64).ceil().min(trips as f64),
                true,
            ),
            None => (share.ceil(), !axis.cyclic),
        }
    }
}
