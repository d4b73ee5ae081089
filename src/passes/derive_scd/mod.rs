//! `--derive-scd`: turns the summaries of parallel regions, single elements and streams into
//! communication.

mod bounds;
mod collectives;
mod elements;
mod halo;
mod inspector;

mod region;
mod serial;
mod shared;

use super::sharing::Sharing;
use super::{Options, simplify};
use crate::analysis::concrete;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::Memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::ir::{Builder, Is, Op, Result, Type, Value, comm, hpf};
use ccopt_mapping::{Direction, Landing};

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let sharing = Sharing::of(module, options)?;
    let memory = Memory::default();
    for function in module.functions() {
        let ops = function
            .walk()
            .only(|op| matches!(op.code(), hpf::Parallel | hpf::Element | hpf::Stream));
        let ops = ops.only(|op| op.enclosing::<hpf::Parallel>().is_none());
        for &op in ops.iter() {
            let ranks = concrete::ranks(module)?.into();
            match op.view() {
                Is::HpfParallel(op) => region::derive(&memory, ranks, sharing, op)?,
                Is::HpfElement(op) => serial::element(&memory, ranks, op)?,
                _ => serial::stream(op.to())?,
            }
        }
        if !ops.is_empty() {
            simplify::sweep(function);
        }
    }
    halo::share_among_handles(module);
    halo::share_among_moves(module);
    Ok(())
}

/// Some elements of a mapping, one for each point of a box.
#[derive(Clone)]
struct Section {
    mapping: Value,
    layout: Mapping,
    subscripts: Vec<Poly>,
    ranges: Vec<Range>,
}

impl Section {
    /// The home of an `hpf.parallel`, or the elements of an `hpf.access` or `hpf.stream`.
    fn of(op: impl Into<Op>) -> Result<Self> {
        let op = op.into().to::<hpf::Section>();
        let mapping = op.home().or_else(|| mapping_of(op.array()?));
        let known = mapping.and_then(|mapping| Some((mapping, Mapping::of(mapping)?)));
        let (mapping, layout) =
            known.ok_or_else(|| op.error("the mapping here is not defined in sight"))?;
        Ok(Self {
            mapping,
            layout,
            subscripts: op.subscripts().read(),
            ranges: op.ranges().read(),
        })
    }
}

/// The operands of a `comm.scd`.
struct Scd<'a> {
    array: Value,
    section: &'a Section,
    home: &'a Section,
    landing: Landing,
    /// For each dimension, the variable that indexes it. Empty for a halo.
    tracked: &'a [Option<usize>],
}

impl Scd<'_> {
    fn build(&self, b: Builder, direction: Direction, flagged: bool) -> Result<Value> {
        let (_, ty) = self.array.ty().as_mapped().expect("the array is mapped");
        let bytes = ty.bytes(b.module());
        let bytes = bytes.ok_or_else(|| {
            b.location()
                .error(format!("the size of {ty} is not a constant"))
        })?;
        let (mut symbols, variables) = (Symbols::default(), self.section.ranges.len());
        let mut draft = (b.op::<comm::Scd>())
            .direction(direction)
            .subscripts(symbols.list(&self.section.subscripts, variables))
            .home_subscripts(symbols.list(&self.home.subscripts, variables))
            .ranges(symbols.ranges(&self.section.ranges))
            .landing(self.landing)
            .bytes(bytes)
            .flagged(flagged);
        if self.tracked.iter().any(Option::is_some) {
            let words = Vec::from_iter(self.tracked.iter().map(|v| v.map_or(-1, |v| v as i64)));
            draft = draft.tracked(&words);
        }
        let draft = draft.array(self.section.mapping).home(self.home.mapping);
        Ok(draft.symbols(&symbols.build(b)).result(Type::scd()))
    }
}
