//! `--swap-copies`: a copy whose source is about to be overwritten becomes an `hpf.move`.

use super::sweeps;
use crate::analysis::mapping::WIDEST_HALO;
use crate::analysis::memory;
use crate::analysis::section::{Range, Symbols};
use crate::analysis::sweep::Sweep;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Op, Value, fir, hpf};
use crate::remark::optimised;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let nests = sweeps(&usage, function).into_iter();
    let moves: Vec<_> = nests
        .filter_map(|nest| Some((nest, spoiled(&usage, nest)?)))
        .collect();
    for (nest, (sweep, section)) in &moves {
        let (read, write) = sweep.as_copy().expect("only a copy is moved");
        let (b, mut symbols) = (Builder::before(*nest), Symbols::default());
        (b.op::<hpf::Move>().ranges(symbols.ranges(section)))
            .all_(sweep.box_of(write).as_ref() != Some(section))
            .from(read.array)
            .to_(write.array)
            .symbols(&symbols.build(b))
            .build();
        let [from, to] = [read.array, write.array].map(memory::name);
        optimised(
            write.op,
            "swap-copies",
            &format!("'{to}' takes the storage of '{from}', without a copy"),
        );
        nest.erase();
    }
    !moves.is_empty()
}

/// A copy, and the section of its source that nothing will miss.
fn spoiled(usage: &Usage, nest: Op) -> Option<(Sweep, Vec<Range>)> {
    let sweep = Sweep::of(&usage.memory, nest)?;
    let (read, write) = sweep.as_copy()?;
    let (source, layout, copied) = (read.array, &read.layout, sweep.box_of(write)?);
    let is_own = |array: Value| array.is_from(hpf::Allocate);
    let is_in_place = layout.is_like(&write.layout) && read.subscripts == write.subscripts;
    // A loop whose iterations move whole arrays could not be shared out.
    let is_whole_step = nest.enclosing::<fir::DoLoop>().is_none_or(|outer| {
        copied
            .iter()
            .all(|range| range.lower.is_invariant_in(*outer) && range.upper.is_invariant_in(*outer))
    });
    (is_in_place && is_whole_step && is_own(source) && is_own(write.array)).then_some(())?;
    let has_thin_rim = |section: &Vec<Range>| {
        section
            .iter()
            .zip(&layout.bounds)
            .enumerate()
            .all(|(dimension, (range, bounds))| {
                let is_dealt = layout.axis_of(dimension).is_some_and(|axis| axis.cyclic);
                let most = if is_dealt { 0 } else { WIDEST_HALO };
                let gaps = [&range.lower - &bounds.lower, &bounds.upper - &range.upper];
                gaps.iter()
                    .all(|gap| gap.constant().is_some_and(|gap| (0..=most).contains(&gap)))
            })
    };
    let next_write = || {
        // The next may be in the next step.
        let step = nest.parent().filter(|op| op.is(fir::DoLoop));
        let mut later = nest
            .later()
            .chain(step.into_iter().flat_map(|op| op.body().ops()));
        let next = Sweep::of(
            &usage.memory,
            later.find(|&op| usage.may_write(op, source))?,
        )?;
        let set = next.box_of(
            next.references
                .iter()
                .find(|r| r.array == source && r.touch.writes)?,
        )?;
        (copied == layout.bounds).then_some(set)
    };
    let mut sections = [Some(copied.clone()), next_write()].into_iter().flatten();
    let section = sections.find(|s| has_thin_rim(s) && usage.is_dead_after(nest, source, s))?;
    Some((sweep, section))
}
