//! One plan for a whole workload: the schedules of all its phases, made together.
//!
//! Phases may each have all the planes, share one standing topology, or take turns on parts of the planes.
//! Estimates only order these sketches; the timer decides. Fewer planes are tried too, until the lower
//! bound rules them out, so that more planes do not make a plan slower.

mod demand;
mod sketch;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::colouring::Colouring;
use super::layout::Layout;
use super::standing::{Designer, Standing};
use super::{Context, Crosspoint, admit, alone, bound, finish};
use crate::sim::{Detail, Step, Timer};
use crate::tdm::Algorithm;
use crate::{Configuration, ConfigurationError, Network, OcsParameters, Pattern, Picoseconds};
use demand::Demand;
use sketch::{Place, Sketcher};

/// While its effort is below these, the search tries every sketch, and then those that look close to the best.
const THOROUGH: u64 = 1 << 23;
const PATIENT: u64 = 1 << 26;
const CLOSE: f64 = 1.15;
/// A workload of at most so many connections is also planned without forwarding.
const MOST_RETRIED: usize = 1 << 13;
/// The effort of scheduling one connection alone on one plane, where timing a message is 1.
const SCHEDULING: u64 = 32;

type Plan = Vec<Arc<Configuration>>;

/// A checked schedule for each of `patterns`, which are those of the phases that `steps` set up.
/// `progress` gets the number of each phase that is being scheduled.
pub fn plan(
    network: &Network,
    patterns: &[&Pattern],
    steps: &[Step],
    algorithm: Algorithm,
    progress: &mut dyn FnMut(usize),
) -> Result<Plan, ConfigurationError> {
    let Some(ocs) = patterns
        .iter()
        .try_fold(None, |_, own| admit(network, own).map(Some))?
    else {
        return Ok(Vec::new());
    };
    let demand = Demand::new(network, patterns, steps);
    let (time, plan) = search(
        network,
        ocs,
        (patterns, steps, &demand),
        algorithm,
        progress,
    )?;
    // The estimates leave out the latency of hops, so they may prefer forwarding where direct circuits are quicker.
    if ocs.forward && patterns.iter().map(|own| own.len()).sum::<usize>() <= MOST_RETRIED {
        let direct = OcsParameters {
            forward: false,
            ..ocs.clone()
        };
        let other = search(
            network,
            &direct,
            (patterns, steps, &demand),
            algorithm,
            progress,
        )?;
        if other
            .0
            .zip(time)
            .is_some_and(|(direct, forwarded)| direct < forwarded)
        {
            return Ok(other.1);
        }
    }
    Ok(plan)
}

/// A plan, with its time if that was needed.
fn search(
    network: &Network,
    ocs: &OcsParameters,
    (patterns, steps, demand): (&[&Pattern], &[Step], &Demand),
    algorithm: Algorithm,
    progress: &mut dyn FnMut(usize),
) -> Result<(Option<Picoseconds>, Plan), ConfigurationError> {
    let mut builder = Builder {
        network,
        ocs,
        algorithm,
        patterns,
        neighbours: demand.neighbours(),
        demand,
        standings: IndexSet::from_iter([Vec::new()]),
        known: FxHashMap::default(),
        topologies: Vec::new(),
        effort: 0,
        progress,
    };
    let mut sketcher = Sketcher::new(ocs, demand, Designer::new(network, ocs));
    let everything = vec![Place::Alone(0..ocs.planes); patterns.len()];
    if algorithm != Algorithm::Best {
        return Ok((
            None,
            builder
                .build(&everything, &mut sketcher.designer)?
                .expect("a phase fits alone"),
        ));
    }
    // The time, the estimate and the plan.
    let mut best: Option<(Picoseconds, f64, Plan)> = None;
    let mut timed = IndexSet::<Vec<_>, FxBuildHasher>::default();
    for planes in (1..=ocs.planes).rev() {
        let is_hopeless = |own: &(Picoseconds, f64, Plan)| {
            builder.effort + sketcher.designer.effort > THOROUGH
                || bound::of_run(
                    &OcsParameters {
                        planes,
                        ..ocs.clone()
                    },
                    network.nodes(),
                    &demand.traffic,
                ) >= own.0
        };
        if best.as_ref().is_some_and(is_hopeless) {
            break;
        }
        let is_simple = demand.kinds.len() == 1 && demand.kinds[0].need().loads.len() < 2;
        let mut sketches = match is_simple {
            true => vec![sketch::Sketch {
                places: vec![Place::Alone(0..planes); patterns.len()],
                time: 0.0,
            }],
            false => sketcher.all(planes),
        };
        sketches.sort_by(|a, b| a.time.total_cmp(&b.time));
        for sketch in sketches {
            let limit = |own: &(_, f64, _)| {
                if sketch.time <= own.1 * CLOSE {
                    PATIENT
                } else {
                    THOROUGH
                }
            };
            if best
                .as_ref()
                .is_some_and(|own| builder.effort + sketcher.designer.effort > limit(own))
            {
                break;
            }
            let plan = builder.build(&sketch.places, &mut sketcher.designer)?;
            let Some(plan) = plan.filter(|own| timed.insert(own.iter().map(Arc::as_ptr).collect()))
            else {
                continue;
            };
            if is_simple && builder.effort > THOROUGH && best.is_none() {
                return Ok((None, plan));
            }
            let mut timer = Timer::new(network, network.hosts(), Detail::Totals);
            let time = timer
                .play(&Step::configured(steps, &plan))
                .and_then(|()| timer.elapsed());
            // A run that is too long to time is refused by what asks for its time.
            let time = time.unwrap_or(Picoseconds(u64::MAX));
            builder.effort += timer.effort();
            if best.as_ref().is_none_or(|own| time < own.0) {
                best = Some((time, sketch.time, plan));
            }
        }
    }
    match best {
        Some(best) => Ok((Some(best.0), best.2)),
        None => Ok((
            None,
            builder
                .build(&everything, &mut sketcher.designer)?
                .expect("a phase fits alone"),
        )),
    }
}

/// The likely picoseconds that the communication of [`plan`] takes, at a small part of its cost.
pub fn estimate(network: &Network, patterns: &[&Pattern], steps: &[Step]) -> f64 {
    let Some(ocs) = network.ocs() else { return 0.0 };
    let demand = Demand::new(network, patterns, steps);
    let sketches = Sketcher::new(ocs, &demand, Designer::new(network, ocs)).all(ocs.planes);
    sketches
        .into_iter()
        .map(|own| own.time)
        .fold(f64::INFINITY, f64::min)
}

/// What a schedule depends on, besides its kind and the circuits that stand.
#[derive(PartialEq, Eq, Hash)]
enum Setting {
    /// With the next kind, and the repeats.
    Alone(Range<u32>, Option<usize>, u64),
    Shared(usize),
}

/// A design, its circuits, and the layouts of its needs so far.
type Topology = (
    Rc<Standing>,
    Vec<Crosspoint>,
    FxHashMap<usize, Option<Layout>>,
);

/// Turns sketches into schedules, each distinct one once.
struct Builder<'a> {
    network: &'a Network,
    ocs: &'a OcsParameters,
    algorithm: Algorithm,
    patterns: &'a [&'a Pattern],
    demand: &'a Demand<'a>,
    neighbours: Vec<(Option<usize>, Option<usize>, f64)>,
    /// The sets of circuits that phases leave.
    standings: IndexSet<Vec<Crosspoint>, FxBuildHasher>,
    /// With the set that each leaves.
    known: FxHashMap<(usize, usize, Setting), (Arc<Configuration>, usize)>,
    topologies: Vec<Topology>,
    effort: u64,
    progress: &'a mut dyn FnMut(usize),
}

impl Builder<'_> {
    /// `None` if the duplex circuits of a topology do not fit the planes.
    fn build(
        &mut self,
        places: &[Place],
        designer: &mut Designer,
    ) -> Result<Option<Plan>, ConfigurationError> {
        let mut all = Vec::<(Arc<Configuration>, usize)>::new();
        for (phase, place) in places.iter().enumerate() {
            let ((kind, runs), (before, after, entries)) =
                (self.demand.phases[phase], self.neighbours[phase]);
            let standing = before.map_or(0, |own| all[own].1);
            let setting = match place {
                Place::Alone(planes) => {
                    let next = after.filter(
                        |&own| matches!(&places[own], Place::Alone(other) if other == planes),
                    );
                    Setting::Alone(
                        planes.clone(),
                        next.map(|own| self.demand.phases[own].0),
                        (runs / entries.max(1.0)) as u64,
                    )
                }
                Place::Shared(design, _) => Setting::Shared(self.topology(design, standing)),
            };
            let key = (kind, standing, setting);
            if !self.known.contains_key(&key) {
                (self.progress)(phase);
                let Some(layout) = self.layout(&key, place, designer) else {
                    return Ok(None);
                };
                let schedule = finish(
                    self.network,
                    self.ocs,
                    &self.demand.kinds[kind].pattern,
                    &layout,
                    self.standings[standing].clone(),
                )?;
                self.effort += 4
                    * (schedule.circuits.len()
                        + schedule.standing.len()
                        + schedule.forwarding.len()) as u64;
                let left = self.standings.insert_full(schedule.left_standing()).0;
                let configuration = Configuration::Ocs(schedule);
                configuration.check(self.network, self.patterns[phase])?;
                all.push(
                    self.known
                        .entry(key)
                        .or_insert((configuration.into(), left))
                        .clone(),
                );
            } else {
                all.push(self.known[&key].clone());
            }
        }
        Ok(Some(all.into_iter().map(|own| own.0).collect()))
    }

    /// The number of a design's topology, whose planes suit what stands when it is first needed.
    fn topology(&mut self, design: &Rc<Standing>, standing: usize) -> usize {
        self.topologies
            .iter()
            .rposition(|own| Rc::ptr_eq(&own.0, design))
            .unwrap_or_else(|| {
                let circuits = Colouring::whole(
                    &design.links,
                    design.links.planes,
                    &self.standings[standing],
                );
                self.topologies
                    .push((design.clone(), circuits, FxHashMap::default()));
                self.topologies.len() - 1
            })
    }

    fn layout(
        &mut self,
        (kind, standing, setting): &(usize, usize, Setting),
        place: &Place,
        designer: &mut Designer,
    ) -> Option<Layout> {
        let pattern = &self.demand.kinds[*kind].pattern;
        match (setting, place) {
            (Setting::Shared(number), &Place::Shared(_, need)) => {
                let (design, circuits, layouts) = &mut self.topologies[*number];
                layouts
                    .entry(need)
                    .or_insert_with(|| designer.lay_out(design, circuits, need, pattern))
                    .clone()
            }
            (Setting::Alone(planes, next, repeats), _) => {
                let own = self.standings[*standing]
                    .iter()
                    .filter(|own| planes.contains(&own.plane));
                let standing = Vec::from_iter(own.map(|own| Crosspoint {
                    plane: own.plane - planes.start,
                    ..*own
                }));
                let context = Context {
                    standing: &standing,
                    next: next.map(|own| &*self.demand.kinds[own].pattern),
                    repeats: *repeats,
                };
                let ocs = OcsParameters {
                    planes: planes.len() as u32,
                    ..self.ocs.clone()
                };
                self.effort += SCHEDULING * (pattern.len() * (planes.len() + 8)) as u64;
                let mut layout =
                    alone::layout(self.network, &ocs, pattern, self.algorithm, context);
                layout.lift(planes.start);
                Some(layout)
            }
            _ => None,
        }
    }
}
