//! `--overlap`: starts an exchange of halos early, and ends it when its elements are first needed.

use super::earlier;
use crate::analysis::independence::reorders_freely;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Subscript;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Dialect, Op, Value, comm, hpf};
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let exchanges = function.all::<comm::Exchange>();
    exchanges.filter_map(|op| overlap(&usage, op)).count() > 0
}

/// Whether an op computes, and does nothing that all ranks do together.
fn is_local(usage: &Usage, op: Op) -> bool {
    op.walk().all(|op| {
        op.dialect() != Dialect::Comm
            && (!memory::runs_code(op) || usage.memory.summary(op).collective.is_none())
    })
}

fn overlap(usage: &Usage, op: comm::Exchange) -> Option<()> {
    let transfers = Transfer::fetches(*op);
    (!transfers.is_empty() && transfers.iter().all(|t| t.place == t.array)).then_some(())?;
    let is_passable = |&other: &Op| {
        (other.is(comm::Scd) || is_local(usage, other))
            && transfers.iter().all(|t| !usage.may_write(other, t.array))
    };
    let inputs: Vec<_> = transfers.iter().flat_map(Transfer::inputs).collect();
    let start = (earlier(*op).take_while(is_passable))
        .filter(|op| op.is(hpf::Parallel))
        .take_while(|&region| inputs.iter().all(|input| input.dominates(region)))
        .last();
    let mut later = op.later();
    let region = later.find(|op| !op.is_effect_free()).filter(is_passable);
    let split = (region.and_then(Op::cast::<hpf::Parallel>))
        .and_then(|region| Some((region, margins(usage, region, &transfers)?)));
    (start.is_some() || split.is_some()).then_some(())?;

    let start = start.unwrap_or(*op);
    let moved: Vec<_> = transfers.iter().map(|t| t.before(start)).collect();
    let early = transfer::exchange(Builder::before(start), &moved)?;
    early.set_early(true);
    let mut end = *op;
    if let Some((region, margins)) = split {
        region.set_margins(&margins[..]);
        end = *region;
    }
    Builder::after(end).op::<comm::Wait>().build();
    op.erase();
    optimised(early, "overlap", "ranks compute while this halo travels");
    Some(())
}

/// How far from a rank's edges a region's points may read the halos, if it can visit them last.
fn margins(usage: &Usage, region: hpf::Parallel, transfers: &[Transfer]) -> Option<Vec<i64>> {
    let home = Mapping::of(region.home())?.owners(&region.subscripts().read());
    let mut margins = vec![0; region.ranges().read().len()];
    // Every read counts: an earlier pass may have moved its fetch into this exchange.
    for element in region.all::<hpf::Element>() {
        let Some(transfer) = transfers.iter().find(|t| t.array == element.array()) else {
            continue;
        };
        let subscript = |index: &Value| {
            let poly = Poly::of(*index).rewrite(&|atom| axis_of(atom).map(Poly::variable));
            Subscript::of(&poly, margins.len())
                .filter(|form| form.wrap.is_none())
                .map(|_| poly)
        };
        let layout = Mapping::of(transfer.scd.array())?;
        let along = |(dimension, index)| match layout.is_spread(dimension) {
            true => subscript(&index),
            false => Some(0.into()),
        };
        let subscripts = element.indices().into_iter().enumerate().map(along);
        let subscripts: Vec<_> = subscripts.collect::<Option<_>>()?;
        let shifts = layout.owners(&subscripts).shifts_from(&home)?;
        for (axis, shift) in home
            .axes
            .iter()
            .zip(shifts)
            .filter(|(_, shift)| !shift.is(0))
        {
            let [variable] = axis.cell.as_ref()?.variables()[..] else {
                return None;
            };
            margins[variable] = margins[variable].max(shift.constant()?.abs());
        }
    }
    let is_cut = |op: &hpf::For| margins[op.axis() as usize] > 0;
    let cut: Vec<_> = region.all::<hpf::For>().filter(is_cut).collect();
    let is_free = |&each: &hpf::For| reorders_freely(&usage.memory, *region, *each);
    (!cut.is_empty() && cut.iter().all(is_free)).then_some(margins)
}

/// The axis whose index an atom is.
fn axis_of(atom: &Atom) -> Option<usize> {
    let Atom::Value(value) = atom else {
        return None;
    };
    let owner = value.def().is_none().then(|| value.block().parent())?;
    Some(owner.cast::<hpf::For>()?.axis() as usize)
}
