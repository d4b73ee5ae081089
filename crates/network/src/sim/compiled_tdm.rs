//! A TDM network under compiled control.
//!
//! A round is loaded when an exchange needs it, as early as the switches on its paths are idle. That
//! takes a barrier of the schedule's ranks, and `reconfig`. The other switches go on with their rounds.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::moment::{Moment, Words};
use super::timer::Circuits;
use super::{DELIVERY_SLOTS, Message, Messages, SimError, barrier_time};
use crate::tdm::Schedule;
use crate::{Configuration, Network, Picoseconds, Rank, TdmParameters};

/// The layouts of schedules that nothing else refers to are dropped when there are so many.
const KEPT_LAYOUTS: usize = 64;

/// Some messages, and how they are carried.
type Known = (Messages, Rc<[Transfer]>);

/// What loading a schedule takes.
struct Layout {
    configuration: Arc<Configuration>,
    number: u64,
    barrier: Picoseconds,
    /// The nodes on the paths of each round.
    switches: Vec<Vec<u32>>,
}

/// A round of the layout that has that number.
type Round = (u64, u32);

/// A message on its circuit.
struct Transfer {
    src: Rank,
    dst: Rank,
    round: u32,
    circuit: u32,
    /// How long it occupies the circuit, and how much later it arrives.
    length: Picoseconds,
    delay: Picoseconds,
}

pub(super) struct CompiledTdm<'a> {
    network: &'a Network,
    tdm: &'a TdmParameters,
    layouts: FxHashMap<*const Configuration, Rc<Layout>>,
    made: u64,
    /// That of the current phase, unless it has no circuits.
    wanted: Option<Rc<Layout>>,
    earliest: Moment,
    /// The round that was loaded last, when its circuits stood, and when its last message arrives.
    loaded: Option<(Rc<Layout>, u32)>,
    ready: Moment,
    quiet: Moment,
    /// When each of its connections is next free, at the position of the first circuit.
    free: Vec<Moment>,
    /// For each node, the round in its switch, and when the earlier rounds there had ended.
    holders: Vec<Round>,
    idle: Vec<Moment>,
    /// The messages stay, so that no others get their address.
    known: FxHashMap<(u64, *const Message), Known>,
}

impl Layout {
    fn schedule(&self) -> &Schedule {
        match &*self.configuration {
            Configuration::Tdm(schedule) => schedule,
            _ => unreachable!("only TDM schedules get layouts"),
        }
    }
}

impl<'a> CompiledTdm<'a> {
    pub fn new(network: &'a Network, tdm: &'a TdmParameters) -> Self {
        let nodes = network.nodes() as usize;
        Self {
            network,
            tdm,
            layouts: FxHashMap::default(),
            made: 0,
            wanted: None,
            earliest: Moment::default(),
            loaded: None,
            ready: Moment::default(),
            quiet: Moment::default(),
            free: Vec::new(),
            holders: vec![(0, 0); nodes],
            idle: vec![Moment::default(); nodes],
            known: FxHashMap::default(),
        }
    }

    fn layout(&mut self, configuration: &Arc<Configuration>, schedule: &Schedule) -> Rc<Layout> {
        if let Some(layout) = self.layouts.get(&Arc::as_ptr(configuration)) {
            return layout.clone();
        }
        if self.layouts.len().is_multiple_of(KEPT_LAYOUTS) {
            self.layouts
                .retain(|_, own| Arc::strong_count(&own.configuration) > 1);
        }
        let mut rounds = vec![Vec::new(); schedule.rounds() as usize];
        (schedule.circuits.iter())
            .for_each(|own| rounds[schedule.round_of(own.slot) as usize].push(own));
        let mut last_round = vec![usize::MAX; self.idle.len()];
        let switches = rounds.iter().enumerate().map(|(round, circuits)| {
            let nodes = circuits.iter().flat_map(|own| own.path.iter());
            let new = nodes
                .filter(|node| std::mem::replace(&mut last_round[node.index()], round) != round);
            new.map(|node| node.0).collect()
        });
        self.made += 1;
        let layout = Rc::new(Layout {
            configuration: configuration.clone(),
            number: self.made,
            barrier: barrier_time(self.network, configuration.ranks_involved()),
            switches: switches.collect(),
        });
        self.layouts
            .insert(Arc::as_ptr(configuration), layout.clone());
        layout
    }

    /// In the order of their rounds.
    fn transfers(
        &self,
        schedule: &Schedule,
        messages: &[Message],
    ) -> Result<Rc<[Transfer]>, SimError> {
        let slot = self.tdm.slot_time();
        let transfer = |&Message { src, dst, bytes }: &Message| {
            let (position, circuits) = schedule.locate(src, dst);
            let first = circuits.first().ok_or(SimError::NoCircuit { src, dst })?;
            let round = schedule.round_of(first.slot);
            let frames = self.tdm.packets(bytes).div_ceil(circuits.len() as u64);
            Ok(Transfer {
                src,
                dst,
                round,
                circuit: position as u32,
                length: slot * frames * schedule.round_slots(round).len() as u64,
                delay: slot * DELIVERY_SLOTS
                    + self.network.latency() * (first.path.len() as u64 - 1),
            })
        };
        let mut transfers = messages
            .iter()
            .filter(|own| own.src != own.dst)
            .map(transfer)
            .collect::<Result<Vec<_>, _>>()?;
        transfers.sort_by_key(|own| own.round);
        Ok(transfers.into())
    }

    fn is_loaded(&self, layout: &Layout, round: u32) -> bool {
        (self.loaded.as_ref()).is_some_and(|own| (own.0.number, own.1) == (layout.number, round))
    }

    /// Says whether any switch had to change.
    fn load(&mut self, layout: &Rc<Layout>, round: u32) -> bool {
        let last = self.loaded.replace((layout.clone(), round));
        for &node in last
            .iter()
            .flat_map(|(old, round)| &old.switches[*round as usize])
        {
            self.idle[node as usize] = self.quiet;
        }
        let (mut start, mut changes) = (Moment::default(), false);
        for &node in &layout.switches[round as usize] {
            start.reach(self.idle[node as usize]);
            changes |= std::mem::replace(&mut self.holders[node as usize], (layout.number, round))
                != (layout.number, round);
        }
        if changes {
            start = (start.max(self.earliest).after_barrier(layout.barrier))
                .after_reconfiguration(self.tdm.reconfig);
        }
        (self.ready, self.quiet) = (start, start);
        if last.is_none_or(|last| last.0.number != layout.number) {
            self.free.clear();
            self.free
                .resize(layout.schedule().circuits.len(), Moment::default());
        }
        changes
    }
}

impl Circuits for CompiledTdm<'_> {
    fn configure(&mut self, to: &Arc<Configuration>, earliest: Moment) -> Result<(), SimError> {
        let Configuration::Tdm(schedule) = &**to else {
            return Err(SimError::OtherNetwork);
        };
        let is_same = |layout: &&Rc<Layout>| {
            let own = layout.schedule();
            Arc::ptr_eq(&layout.configuration, to)
                || (own.degree, own.slots_per_round) == (schedule.degree, schedule.slots_per_round)
                    && own.circuits == schedule.circuits
        };
        self.earliest.reach(earliest);
        self.wanted = match self.loaded.as_ref().map(|own| &own.0).filter(is_same) {
            Some(layout) => Some(layout.clone()),
            None => (!schedule.circuits.is_empty()).then(|| self.layout(to, schedule)),
        };
        Ok(())
    }

    fn carry(
        &mut self,
        messages: &Messages,
        recurs: bool,
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> Result<u64, SimError> {
        let Some(layout) = self.wanted.clone() else {
            let sent = messages.iter().find(|own| own.src != own.dst);
            return sent.map_or(Ok(0), |&Message { src, dst, .. }| {
                Err(SimError::NoCircuit { src, dst })
            });
        };
        let key = (layout.number, messages.as_ptr());
        let transfers = match self.known.get(&key) {
            Some(known) => known.1.clone(),
            None => self.transfers(layout.schedule(), messages)?,
        };
        if recurs {
            self.known
                .insert(key, (messages.clone(), transfers.clone()));
        }
        let mut rounds = Vec::from_iter(transfers.chunk_by(|a, b| a.round == b.round));
        // The round that is loaded goes first, which saves one change.
        rounds.sort_by_key(|own| !self.is_loaded(&layout, own[0].round));
        let mut changes = 0;
        for round in rounds {
            changes += u64::from(
                !self.is_loaded(&layout, round[0].round) && self.load(&layout, round[0].round),
            );
            for transfer in round {
                let free = &mut self.free[transfer.circuit as usize];
                *free = (clocks[transfer.src.index()].max(self.ready).max(*free))
                    .after(transfer.length);
                arrivals[transfer.dst.index()].reach(free.after(transfer.delay));
                self.quiet.reach(free.after(transfer.delay));
            }
        }
        Ok(changes)
    }

    fn forget(&mut self) {
        self.known.clear();
    }

    fn lend(&mut self, until: Moment) {
        (self.loaded, self.earliest) = (None, until);
        self.holders.fill((0, 0));
    }

    fn words(&mut self, visit: Words) {
        let single = [&mut self.earliest, &mut self.ready, &mut self.quiet];
        (single
            .into_iter()
            .chain(&mut self.idle)
            .chain(&mut self.free))
        .for_each(|own| own.words(visit));
    }
}
