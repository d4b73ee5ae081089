//! The SCDs of an exchange, each with its arrays.

use super::build::{self, available};
use crate::analysis::mapping::{Mapping, Owners};
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::analysis::{memory, site};
use crate::ir::{Builder, Code, Op, Value, comm, hpf};
use ccopt_mapping::{Direction, Landing};
use indexmap::{IndexMap, IndexSet};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Transfer {
    pub scd: comm::Scd,
    pub array: Value,
    /// Where the elements land: a buffer, or the array again.
    pub place: Value,
}

impl Transfer {
    pub(super) fn new(scd: Value, array: Value, place: Value) -> Self {
        let scd = scd.def_as().expect("the SCD is defined in sight");
        Self { scd, array, place }
    }

    /// Those of an exchange or a pipeline. There are none unless all are in sight.
    pub(super) fn all(site: Op) -> Vec<Self> {
        let site = site.to::<comm::Transfer>();
        let (scds, data) = (site.scds(), site.data());
        let transfer = |(scd, pair): (&Value, &[Value])| {
            scd.def_as::<comm::Scd>()?;
            (pair[0] == pair[1] || pair[1].is_from(comm::Buffer))
                .then(|| Self::new(*scd, pair[0], pair[1]))
        };
        let all: Option<_> = scds.iter().zip(data.chunks(2)).map(transfer).collect();
        all.unwrap_or_default()
    }

    /// The same, for an exchange that only fetches, and that a pass may change.
    pub(super) fn fetches(op: Op) -> Vec<Self> {
        let all = if op.is(comm::Exchange) && !op.has(comm::DEEP) {
            Self::all(op)
        } else {
            Vec::new()
        };
        let fetches = all.iter().all(|t| t.scd.direction() == Direction::Fetch);
        if fetches { all } else { Vec::new() }
    }

    pub(super) fn lands_in(&self, landing: Landing) -> bool {
        self.scd.landing() == landing
    }

    pub(super) fn name(&self) -> &'static str {
        memory::name(self.array)
    }

    pub(super) fn ranges(&self) -> Vec<Range> {
        self.scd.ranges().read()
    }

    pub(super) fn subscripts(&self) -> Vec<Poly> {
        self.scd.subscripts().read()
    }

    pub(super) fn owners(&self) -> Option<Owners> {
        Some(Mapping::of(self.scd.array())?.owners(&self.subscripts()))
    }

    pub(super) fn users(&self) -> Option<Owners> {
        let subscripts = self.scd.home_subscripts().read();
        Some(Mapping::of(self.scd.home())?.owners(&subscripts))
    }

    /// The values that it needs, wherever it is carried out.
    pub(super) fn inputs(&self) -> IndexSet<Value> {
        let mut inputs = site::inputs(&[self.scd.result()]);
        inputs.insert(self.array);
        inputs
    }

    /// The same transfer, with its SCD and its buffer made before `op` from its inputs.
    pub(super) fn before(self, op: Op) -> Self {
        let mut built = IndexMap::new();
        let scd = available(self.scd.result(), op, &mut built);
        if let Some(buffer) = self
            .place
            .def_as::<comm::Buffer>()
            .filter(|_| !self.place.dominates(op))
        {
            // A buffer that is stored again has the SCD of the store, which may be flagged.
            let own = available(buffer.scd(), op, &mut built);
            Builder::before(op).take(buffer);
            buffer.scd_use().set(own);
        }
        Self::new(scd, self.array, self.place)
    }

    /// Frees its buffer, if it has one, at another place.
    pub(super) fn free_at(&self, b: Builder) {
        if self.place != self.array {
            let frees = self.place.users().filter(|op| op.is(hpf::Free));
            frees.for_each(Op::erase);
            build::free(b, self.place);
        }
    }

    /// Builds a transfer of the same elements for another home, or over other ranges.
    pub(super) fn with(self, b: Builder, home: (Value, &[Poly]), ranges: &[Range]) -> Self {
        self.with_subscripts(b, &self.subscripts(), home, ranges)
    }

    pub(super) fn with_subscripts(
        self,
        b: Builder,
        subscripts: &[Poly],
        home: (Value, &[Poly]),
        ranges: &[Range],
    ) -> Self {
        let (mut symbols, b) = (Symbols::default(), b.located(self.scd.location()));
        let scd = (b.like(self.scd).home(home.0))
            .subscripts(symbols.list(subscripts, ranges.len()))
            .home_subscripts(symbols.list(home.1, ranges.len()))
            .ranges(symbols.ranges(ranges))
            .symbols(&symbols.build(b))
            .result(self.scd.result().ty());
        Self::new(scd, self.array, self.place)
    }
}

/// Builds an exchange or a pipeline at the line of its first transfer.
pub(super) fn site(b: Builder, code: Code, transfers: &[Transfer]) -> comm::Transfer {
    let scds: Vec<_> = transfers.iter().map(|t| t.scd.result()).collect();
    let data: Vec<_> = transfers.iter().flat_map(|t| [t.array, t.place]).collect();
    let first = transfers
        .iter()
        .find(|t| !t.lands_in(Landing::Held))
        .unwrap_or(&transfers[0]);
    let draft = b
        .located(first.scd.location())
        .member::<comm::Transfer>(code);
    draft.scds(&scds).data(&data).build()
}

/// Builds an exchange, if anything moves.
pub(super) fn exchange(b: Builder, transfers: &[Transfer]) -> Option<comm::Exchange> {
    let moves = transfers
        .iter()
        .any(|transfer| !transfer.lands_in(Landing::Held));
    moves.then(|| site(b, comm::Exchange, transfers).to())
}

/// Gives an exchange other transfers. Returns it, unless nothing is left to move.
pub(super) fn replace(old: comm::Exchange, transfers: &[Transfer]) -> Option<comm::Exchange> {
    let new = exchange(Builder::before(old), transfers);
    old.erase();
    new.inspect(|new| new.set_broadcast(old.broadcast()))
}
