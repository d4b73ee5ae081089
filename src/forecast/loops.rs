//! Follows counted loops: those that send, iteration by iteration, and the others at a few points.

use super::Interpreter;
use super::control::LIKELY_TRIPS;
use super::values::Known;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::{trips, work};
use crate::ir::{Op, fir, hlfir, hpf};
use anyhow::Result;
use ccopt_network::sim::Step;
use std::collections::HashMap;

/// A loop that sends is followed at no fewer points than these, and at fewer once the effort is spent.
const LEAST_SAMPLES: [i64; 2] = [16, 2];
/// The points at which a loop that only computes is followed, if the bounds of its inner loops vary.
const POINTS: i64 = 8;

/// What does not change from one run of a loop to the next.
#[derive(Clone, Copy)]
struct Facts {
    femtoseconds: f64,
    /// The points at which its body must be followed.
    points: i64,
}

pub(super) struct Loops {
    /// The effort that the innermost loop under way may spend, and that which ends all care.
    allowance: u64,
    limit: u64,
    /// How often the code at hand runs, within loops that are not followed in full.
    weight: f64,
    facts: HashMap<Op, Facts>,
    /// The femtoseconds that each rank has computed since the last step.
    pub busy: f64,
}

impl Loops {
    pub(super) fn new(effort: u64) -> Self {
        Self {
            allowance: effort,
            limit: 8 * effort,
            weight: 1.0,
            facts: HashMap::new(),
            busy: 0.0,
        }
    }

    pub(super) fn is_spent(&self, effort: u64) -> bool {
        effort > self.limit
    }
}

impl Interpreter<'_> {
    pub(super) fn weighed<T>(&mut self, factor: f64, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.loops.weight;
        self.loops.weight *= factor;
        let result = body(self);
        self.loops.weight = outer;
        result
    }

    /// The first index, the step and the trips.
    fn count(&mut self, each: Op, sends: bool) -> (Option<i64>, i64, i64) {
        let bounds = each.loop_bounds().map(|own| self.state.get(own));
        let [first, last, step] = bounds.map(Known::number);
        if let (Some(first), Some(last), Some(step @ (..=-1 | 1..))) = (first, last, step) {
            return (
                Some(first),
                step,
                (last.saturating_sub(first).saturating_add(step) / step).max(0),
            );
        }
        let trips = if sends {
            LIKELY_TRIPS
        } else {
            trips::guess(each)
        };
        let input = bounds.into_iter().find_map(Known::input);
        self.guess(
            each,
            || format!("the loop is taken to have {trips} iterations"),
            input,
            sends,
        );
        (first, step.unwrap_or(1), trips)
    }

    /// Gives the loop's index the value of that iteration. Some loops carry a copy of it.
    fn enter(&mut self, each: Op, first: Option<i64>, step: i64, iteration: i64) {
        let index = first.map_or(Known::NOT, |first| {
            Known::Number(first.saturating_add(step.saturating_mul(iteration)))
        });
        let carried = each
            .cast::<fir::DoLoop>()
            .map(|op| op.init_args())
            .unwrap_or_default();
        let copies = carried.into_iter().map(|own| {
            if self.state.get(own).number() == first {
                index
            } else {
                Known::NOT
            }
        });
        let known = [index].into_iter().chain(copies).collect();
        self.bind(each.body().arguments(), known);
    }

    /// Where following every iteration would take too long, each that is followed stands for several.
    pub(super) fn iterate(&mut self, each: Op) -> Result<Vec<Known>> {
        let (first, step, trips) = self.count(each, true);
        self.flush();
        let (outer, allowance, start) = (
            std::mem::take(&mut self.steps),
            self.loops.allowance,
            self.effort,
        );
        let (mut runs, mut done, mut stride) = (Vec::<(u64, Vec<Step>)>::new(), 0, 1);
        self.loops.allowance /= trips.clamp(1, LEAST_SAMPLES[0]) as u64;
        while done < trips && !self.flow.has_stopped {
            let before = self.effort;
            self.enter(each, first, step, done + stride / 2);
            match stride {
                1 => _ = self.region(each.region())?,
                _ => self.perhaps(|own| own.region(each.region()).map(drop))?,
            }
            self.flush();
            match (runs.last_mut(), std::mem::take(&mut self.steps)) {
                (Some((times, last)), steps) if *last == steps => *times += stride as u64,
                (_, steps) => runs.push((stride as u64, steps)),
            }
            done += stride;
            let affordable =
                (start + allowance).saturating_sub(self.effort) / (self.effort - before).max(1);
            let longest = trips / LEAST_SAMPLES[usize::from(self.loops.is_spent(self.effort))];
            // The first iteration also works out what the others use again.
            let wanted = if done == 1 {
                1
            } else {
                longest.min((trips - done) / affordable.max(1) as i64)
            };
            // No usual period, such as that of output, divides the stride.
            let is_odd = |&own: &i64| [2, 3, 5].iter().all(|factor| own % factor != 0);
            stride = if wanted < 4 {
                1
            } else {
                (wanted..).find(is_odd).unwrap_or(wanted)
            }
            .min(trips - done);
        }
        self.loops.allowance = allowance;
        self.steps = outer;
        for (times, steps) in runs.into_iter().filter(|own| !own.1.is_empty()) {
            match times {
                1 => self.steps.extend(steps),
                _ => self.steps.push(Step::Repeat(times, steps.into())),
            }
        }
        Ok(Vec::new())
    }

    /// Adds the time of a loop that sends nothing.
    pub(super) fn summarise(&mut self, each: Op) -> Result<()> {
        let Facts {
            femtoseconds,
            points,
        } = self.facts(each);
        if self.work.is_none() && points == 0 {
            self.forget_writes(each);
            return Ok(());
        }
        let (first, step, trips) = match each.cast::<hlfir::Elemental>() {
            Some(op) => {
                let extents = op
                    .shape()
                    .def_as::<fir::Shape>()
                    .map_or(Vec::new(), |own| own.extents());
                let extents = extents
                    .into_iter()
                    .map(|own| self.state.get(own).number().unwrap_or(LIKELY_TRIPS));
                (None, 1, extents.fold(1, i64::saturating_mul))
            }
            None => self.count(each, false),
        };
        let own = each
            .cast::<hpf::For>()
            .and_then(|op| self.share(op, trips, step))
            .unwrap_or(trips as f64);
        self.loops.busy += self.loops.weight * own * femtoseconds;
        let points = points.min(if self.loops.is_spent(self.effort) {
            1
        } else {
            trips
        });
        self.perhaps(|this| {
            for point in 0..points {
                this.enter(
                    each,
                    first,
                    step,
                    (trips as f64 * (point as f64 + 0.5) / points as f64) as i64,
                );
                this.weighed(own / points as f64, |this| this.region(each.region()))?;
            }
            this.forget_writes(each);
            Ok(())
        })
    }

    fn facts(&mut self, each: Op) -> Facts {
        *self.loops.facts.entry(each).or_insert_with(|| {
            let inner = Vec::from_iter(each.walk().filter(|&op| op != each && work::is_loop(op)));
            let varies = |op: &Op| {
                op.cast::<fir::Loop>().is_some()
                    && Poly::each(&op.loop_bounds())
                        .iter()
                        .any(|own| !own.is_invariant_in(each))
            };
            let calls = each
                .walk()
                .any(|op| op.called().is_some_and(|own| !own.blocks().is_empty()));
            let points = match self.work {
                Some(_) if inner.iter().any(varies) => POINTS,
                Some(_) => i64::from(calls || !inner.is_empty()),
                None => i64::from(calls),
            };
            Facts {
                femtoseconds: self.work.as_mut().map_or(0, |work| work.femtoseconds(each)) as f64,
                points,
            }
        })
    }

    /// The iterations that the busiest rank runs, of so many.
    fn share(&self, each: hpf::For, trips: i64, step: i64) -> Option<f64> {
        let region = each
            .enclosing::<hpf::Parallel>()
            .filter(|op| !op.has(hpf::BOUNDED))?;
        let owners = Mapping::of(region.home())?.owners(&region.subscripts().read());
        let number = |poly: &Poly| self.state.bindings(poly.values()).number(poly);
        let (variable, mut own) = (Atom::Variable(each.axis() as usize), trips as f64);
        // Each strip of a range lies with few ranks, but all strips together lie with all.
        let is_strip = each
            .ancestors()
            .take_while(|&op| !self.outline.is_relevant(op))
            .any(|op| {
                op.is(fir::DoLoop) && trips::strips(*each, op) == Some(trips::Strips::AtOnce)
            });
        for axis in &owners.axes {
            let Some(stride) = axis
                .cell
                .as_ref()
                .and_then(|cell| cell.linear_in(&variable)?.0.constant())
                .filter(|&own| own != 0)
            else {
                continue;
            };
            let (processors, block) = (
                number(&axis.processors)? as f64,
                number(&axis.block)? as f64,
            );
            own = match axis.cyclic {
                _ if is_strip => own / processors,
                true => own.min((own / block / processors).ceil() * block),
                false => own.min((block / (stride * step).abs() as f64).ceil()),
            };
        }
        Some(own)
    }
}
