//! The state of one rank, and the operations that look things up in it.

use crate::rehearsal::Rehearsals;
use crate::spare::Spare;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use ccopt_mapping::{ArrayId, Direction, Exchange, Halo, Landing, Mapping, Rank};
use ccopt_network::collective::{Algorithm, Group};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Program;
use crate::array::{Array, Kind, Shape};
use crate::cache::{Cache, Footprint};
use crate::check::Checker;
use crate::collective::Collectives;
use crate::fault::{Result, fault};
use crate::irregular::{Inspector, Post};
use crate::loans::Loans;
use crate::plan::{Bound, Plan, first_place};
use crate::transport::{Envelope, Order, Transport};
use crate::words::{self, ScdWords};

pub struct Runtime {
    pub rank: Rank,
    pub program: &'static Program,
    pub transport: Box<dyn Transport>,
    pub collectives: Collectives,
    pub derived_plans: u64,
    pub inspector: Inspector,
    pub post: Post,
    pub checker: Checker,
    pub spare: Spare,
    pub rehearsals: Rehearsals,
    pub loans: Loans,
    /// The time spent at each site. Empty unless the program is profiled.
    pub seconds: Vec<f64>,
    /// The exchange that has begun, with its site.
    pending: Option<(usize, Order, Bound)>,
    /// The last phase that was set up, with the sends of its SCDs.
    phase: Option<(usize, Rc<Vec<Envelope>>)>,
    /// By phase and site, the inspection that was last used there, with its sends.
    inspected: FxHashMap<usize, BTreeMap<usize, (i64, Vec<Envelope>)>>,
    /// By their mapping and the size of an element, the arrays that stand for unallocated ones.
    stand_ins: FxHashMap<(i64, usize), Box<Array>>,
    interned: FxHashSet<&'static Mapping>,
    distributions: Cache<&'static Mapping>,
    alignments: Cache<&'static Mapping>,
    parts: Cache<Shape>,
    views: Cache<Shape>,
    buffers: Cache<Shape>,
    plans: Cache<Plan>,
    setups: Cache<Vec<Envelope>>,
    /// Kept between calls for their capacity.
    key: Vec<i64>,
    bounce: Vec<u8>,
}

impl Footprint for &'static Mapping {
    fn footprint(&self) -> usize {
        0
    }
}

fn intern(interned: &mut FxHashSet<&'static Mapping>, mapping: Mapping) -> &'static Mapping {
    interned.get(&mapping).copied().unwrap_or_else(|| {
        let mapping = &*Box::leak(Box::new(mapping));
        interned.insert(mapping);
        mapping
    })
}

fn key<'a, 'b>(key: &'a mut Vec<i64>, parts: impl IntoIterator<Item = &'b [i64]>) -> &'a [i64] {
    key.clear();
    for part in parts {
        key.extend_from_slice(part);
    }
    key
}

fn address(mapping: &'static Mapping) -> i64 {
    std::ptr::from_ref(mapping) as i64
}

impl Runtime {
    pub fn new(program: &'static Program, rank: Rank, transport: Box<dyn Transport>) -> Self {
        Self {
            rank,
            program,
            transport,
            collectives: Collectives::new(rank, Group::on(&program.network, program.ranks)),
            derived_plans: 0,
            inspector: Inspector::default(),
            post: Post::default(),
            checker: Checker::default(),
            spare: Spare::default(),
            rehearsals: Rehearsals::default(),
            loans: Loans::default(),
            phase: None,
            inspected: FxHashMap::default(),
            seconds: vec![0.0; usize::from(program.profile) * program.sites.len()],
            pending: None,
            stand_ins: FxHashMap::default(),
            interned: FxHashSet::default(),
            distributions: Cache::default(),
            alignments: Cache::default(),
            parts: Cache::default(),
            views: Cache::default(),
            buffers: Cache::default(),
            plans: Cache::default(),
            setups: Cache::default(),
            key: Vec::new(),
            bounce: Vec::new(),
        }
    }

    pub fn distribute(&mut self, words: &[i64]) -> Result<&'static Mapping> {
        let derive = || {
            let mapping = Mapping::distribute(&words::distributions(words)?, self.program.ranks)?;
            Ok(intern(&mut self.interned, mapping))
        };
        Ok(*self.distributions.get(words, derive)?)
    }

    pub fn align(
        &mut self,
        target: &'static Mapping,
        bounds: &[i64],
        subscripts: &[i64],
    ) -> Result<&'static Mapping> {
        let key = key(&mut self.key, [&[address(target)], bounds, subscripts]);
        let derive = || {
            let subscripts = words::align_subscripts(subscripts);
            let mapping = Mapping::align(target, &words::intervals(bounds), &subscripts)?;
            Ok(intern(&mut self.interned, mapping))
        };
        Ok(*self.alignments.get(key, derive)?)
    }

    pub fn part_shape(
        &mut self,
        mapping: &'static Mapping,
        bytes: usize,
        halos: &[i64],
    ) -> Result<Rc<Shape>> {
        let key = key(&mut self.key, [&[address(mapping), bytes as i64], halos]);
        self.parts.get(key, || {
            let halo = |&[below, above]: &[i64; 2]| Halo { below, above };
            let halos: Vec<_> = halos.as_chunks().0.iter().map(halo).collect();
            Shape::new(
                Kind::Part,
                mapping,
                bytes,
                mapping.layout(self.rank, &halos),
            )
        })
    }

    /// An array of zeros that lasts for the run. Pages that are never written take no memory.
    pub fn stand_in(&mut self, mapping: &'static Mapping, bytes: usize) -> Result<*mut Array> {
        let shape = self.part_shape(mapping, bytes, &vec![0; 2 * mapping.rank()])?;
        Ok(
            &raw mut **match self.stand_ins.entry((address(mapping), bytes)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Box::new(Array::allocate(shape, true)?)),
            },
        )
    }

    pub fn view_shape(
        &mut self,
        mapping: &'static Mapping,
        bytes: usize,
        strides: &[i64],
    ) -> Result<Rc<Shape>> {
        let key = key(&mut self.key, [&[address(mapping), bytes as i64], strides]);
        self.views.get(key, || Shape::view(mapping, bytes, strides))
    }

    pub fn buffer_shape(&mut self, words: ScdWords) -> Result<Rc<Shape>> {
        self.buffers.get(words.0, || {
            let scd = words.decode()?;
            let layouts = Exchange::new([(&scd, ArrayId(0))])?.buffer_layout(0, self.rank);
            let (flagged, bytes) = (scd.flagged, scd.element_bytes as usize);
            let mapping = words.array_mapping()?;
            Shape::new(Kind::Buffer { flagged }, mapping, bytes, layouts)
        })
    }

    pub fn setup<'a>(
        &mut self,
        phase: usize,
        scds: impl Iterator<Item = ScdWords<'a>> + Clone,
    ) -> Result<()> {
        let key = key(&mut self.key, scds.clone().map(|scd| scd.0));
        let sends = self.setups.get(key, || {
            let mut all = Vec::new();
            for words in scds {
                let mut scd = words.decode()?;
                if scd.landing == Landing::Stream
                    && scd.direction == Direction::Store
                    && scd.flagged
                {
                    all.push(scd.clone());
                    scd.direction = Direction::Fetch;
                }
                all.push(scd);
            }
            let exchange = Exchange::new(all.iter().zip((0..).map(ArrayId)))?;
            let sends = exchange.plan(self.rank).sends;
            Ok(sends.iter().map(Envelope::from).collect())
        })?;
        self.phase = Some((phase, sends));
        self.set_up_again()
    }

    fn set_up_again(&mut self) -> Result<()> {
        let Some((phase, sends)) = &self.phase else {
            return Ok(());
        };
        let Some(sites) = self.inspected.get(phase) else {
            return self.transport.setup(*phase, sends);
        };
        let mut all = sends.to_vec();
        all.extend(sites.values().flat_map(|(_, sends)| sends));
        all.sort_unstable_by_key(|send| (send.peer, std::cmp::Reverse(send.bytes)));
        all.dedup_by_key(|send| send.peer);
        self.transport.setup(*phase, &all)
    }

    /// Gives the current phase the connections of an inspection, in place of the site's last.
    pub fn connect(
        &mut self,
        site: usize,
        inspection: i64,
        sends: impl FnOnce() -> Vec<Envelope>,
    ) -> Result<()> {
        let Some((phase, _)) = self.phase else {
            return Ok(());
        };
        let sites = self.inspected.entry(phase).or_default();
        if sites.get(&site).is_some_and(|last| last.0 == inspection) {
            return Ok(());
        }
        let mut sends = sends();
        // A site may send once and no more, so its sizes are no reason for more slots.
        if self.program.network.tdm().is_some() {
            sends.iter_mut().for_each(|send| send.bytes = 1);
        }
        sites.insert(site, (inspection, sends));
        self.set_up_again()
    }

    /// # Safety
    /// `arrays` must be two for each SCD, and outlive the result.
    pub unsafe fn bind<'a>(
        &mut self,
        scds: impl Iterator<Item = ScdWords<'a>> + Clone,
        arrays: &[*mut Array],
        block_bytes: Option<usize>,
    ) -> Result<Bound> {
        if self.pending.is_some() {
            fault!("an exchange starts before the last one has ended");
        }
        // SAFETY: the arrays are live, and do not change until the plan runs.
        let shapes = arrays.iter().map(|&array| unsafe { &(*array).shape });
        let firsts = (0..arrays.len()).map(|place| first_place(arrays, place));
        self.key.clear();
        self.key
            .extend([arrays.len(), block_bytes.unwrap_or(0)].map(|own| own as i64));
        self.key.extend(shapes.clone().map(|shape| shape.id));
        self.key.extend(firsts.clone().map(|first| first as i64));
        scds.clone().for_each(|scd| self.key.extend(scd.0));
        let plan = self.plans.get(&self.key, || {
            let scds = scds.map(ScdWords::decode).collect::<Result<Vec<_>>>()?;
            let firsts: Vec<_> = firsts.collect();
            self.derived_plans += 1;
            Plan::new(
                self.rank,
                &scds,
                shapes.cloned().collect(),
                &firsts,
                block_bytes,
            )
        })?;
        // SAFETY: the key holds the shapes and the repeats.
        unsafe { plan.bind(arrays) }
    }

    pub fn exchange(&mut self, site: usize, mut bound: Bound) -> Result<()> {
        let plan = bound.plan.clone();
        self.transport.transfer(plan.transfer(site), &mut bound)?;
        bound.conclude(&mut self.bounce);
        Ok(())
    }

    pub fn prefetch(&mut self, site: usize, mut bound: Bound) -> Result<()> {
        let plan = bound.plan.clone();
        self.transport.unplanned(plan.transfer(site), &mut bound)?;
        bound.conclude(&mut self.bounce);
        Ok(())
    }

    pub fn broadcast(&mut self, site: usize, algorithm: Algorithm, mut bound: Bound) -> Result<()> {
        let plan = bound.plan.clone();
        let (transport, transfer) = (&mut *self.transport, plan.transfer(site));
        (self.collectives).spread(transport, transfer, algorithm, &mut bound)?;
        bound.conclude(&mut self.bounce);
        Ok(())
    }

    pub fn begin(&mut self, site: usize, order: Order, mut bound: Bound) -> Result<()> {
        let plan = bound.plan.clone();
        (self.transport).begin(order, plan.transfer(site), &mut bound)?;
        self.pending = Some((site, order, bound));
        Ok(())
    }

    /// The site of the exchange that has begun.
    pub fn pending_site(&self) -> Option<usize> {
        self.pending.as_ref().map(|&(site, ..)| site)
    }

    pub fn complete(&mut self) -> Result<()> {
        if let Some((site, order, mut bound)) = self.pending.take() {
            let plan = bound.plan.clone();
            (self.transport).end(order, plan.transfer(site), &mut bound)?;
            bound.conclude(&mut self.bounce);
        }
        Ok(())
    }
}
