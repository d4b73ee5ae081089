//! The SCDs of an exchange, each with its arrays.

use super::build::{self, available};
use crate::analysis::mapping::Mapping;
use crate::analysis::mapping::Owners;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::{self, Range, Symbols};
use crate::analysis::site;
use crate::ir::{Builder, Draft, Op, Value};
use indexmap::{IndexMap, IndexSet};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Transfer {
    /// The `comm.scd`.
    pub scd: Op,
    pub array: Value,
    /// Where the elements land: a buffer, or the array again.
    pub place: Value,
}

impl Transfer {
    pub(super) fn new(scd: Value, array: Value, place: Value) -> Self {
        let scd = scd.def().expect("the SCD is defined in sight");
        Self { scd, array, place }
    }

    /// Those of an exchange or a pipeline. There are none unless all are in sight.
    pub(super) fn all(site: Op) -> Vec<Self> {
        let [scds, data] = &site.segments()[..] else {
            return Vec::new();
        };
        let transfer = |(scd, pair): (&Value, &[Value])| {
            scd.def_named("comm.scd")?;
            (pair[0] == pair[1] || pair[1].def_named("comm.buffer").is_some())
                .then(|| Self::new(*scd, pair[0], pair[1]))
        };
        let all: Option<_> = scds.iter().zip(data.chunks(2)).map(transfer).collect();
        all.unwrap_or_default()
    }

    /// The same, for an exchange that only fetches.
    pub(super) fn fetches(op: Op) -> Vec<Self> {
        let all = if op.is("comm.exchange") {
            Self::all(op)
        } else {
            Vec::new()
        };
        let fetches = all.iter().all(|t| t.scd.text("direction") == Some("fetch"));
        if fetches { all } else { Vec::new() }
    }

    pub(super) fn lands_in(&self, landing: &str) -> bool {
        self.scd.text("landing") == Some(landing)
    }

    pub(super) fn name(&self) -> &'static str {
        memory::name(self.array)
    }

    pub(super) fn ranges(&self) -> Vec<Range> {
        section::ranges(self.scd, "ranges")
    }

    pub(super) fn subscripts(&self) -> Vec<Poly> {
        section::expressions(self.scd, "subscripts")
    }

    pub(super) fn owners(&self) -> Option<Owners> {
        Some(Mapping::of(self.scd.operand(0))?.owners(&self.subscripts()))
    }

    pub(super) fn users(&self) -> Option<Owners> {
        let subscripts = section::expressions(self.scd, "home_subscripts");
        Some(Mapping::of(self.scd.operand(1))?.owners(&subscripts))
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
            .def_named("comm.buffer")
            .filter(|_| !self.place.dominates(op))
        {
            // A buffer that is stored again has the SCD of the store, which may be flagged.
            let own = available(buffer.operand(0), op, &mut built);
            Builder::before(op).take(buffer).set_operand(0, own);
        }
        Self::new(scd, self.array, self.place)
    }

    /// Frees its buffer, if it has one, at another place.
    pub(super) fn free_at(&self, b: Builder) {
        if self.place != self.array {
            let frees = self
                .place
                .users()
                .into_iter()
                .filter(|op| op.is("hpf.free"));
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
        let lists = [
            ("subscripts", symbols.list(subscripts, ranges.len())),
            ("home_subscripts", symbols.list(home.1, ranges.len())),
            ("ranges", symbols.ranges(ranges)),
        ];
        let mut draft = b.op("comm.scd").operands(&[self.scd.operand(0), home.0]);
        for name in self.scd.attr_names() {
            let new = lists.iter().find(|list| list.0 == name).map(|list| list.1);
            draft = draft.attr(name, new.or(self.scd.attr(name)).expect("it has that name"));
        }
        let scd = draft
            .operands(&symbols.build(b))
            .value(self.scd.result().ty());
        Self::new(scd, self.array, self.place)
    }
}

/// Starts a site at the line of its first transfer.
pub(super) fn site(b: Builder, name: &'static str, transfers: &[Transfer]) -> Draft {
    let scds: Vec<_> = transfers.iter().map(|t| t.scd.result()).collect();
    let data: Vec<_> = transfers.iter().flat_map(|t| [t.array, t.place]).collect();
    let first = transfers
        .iter()
        .find(|t| !t.lands_in("held"))
        .unwrap_or(&transfers[0]);
    (b.located(first.scd.location()).op(name)).segments(&[&scds, &data])
}

/// Builds an exchange, if anything moves.
pub(super) fn exchange(b: Builder, transfers: &[Transfer]) -> Option<Op> {
    let moves = transfers.iter().any(|transfer| !transfer.lands_in("held"));
    moves.then(|| site(b, "comm.exchange", transfers).build())
}

/// Gives an exchange other transfers. Returns it, unless nothing is left to move.
pub(super) fn replace(old: Op, transfers: &[Transfer]) -> Option<Op> {
    let new = exchange(Builder::before(old), transfers);
    if let Some((new, flag)) = new.zip(old.attr("broadcast")) {
        new.set_attr("broadcast", flag);
    }
    old.erase();
    new
}
