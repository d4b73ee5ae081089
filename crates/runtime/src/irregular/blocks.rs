//! The blocks of shared memory in which the elements of a message lie.

use ccopt_mapping::{Addressing, Message, Scd, Side, Slots, Span};

/// Their bytes. `firsts` has two entries for each SCD, of which the first tells its array from others.
pub fn bytes(message: &Message, scds: &[Scd], firsts: &[usize], block_bytes: usize) -> usize {
    // Each has the array, the bytes of one of its blocks, and the first and the last of some blocks.
    let mut runs = Vec::new();
    for section in &message.sections {
        let (scd, mut stride) = (&scds[section.scd], 1);
        let size = scd.element_bytes as usize;
        let shift = (block_bytes / size.max(1)).max(1).ilog2();
        let numbering = |dimension| {
            let (bounds, own) = (scd.array.bounds(dimension), stride);
            stride *= bounds.len() as i64;
            Addressing {
                origin: bounds.lower,
                stride: own,
                slots: Slots::IDENTITY,
            }
        };
        let numbers = Vec::from_iter((0..scd.array.rank()).map(numbering));
        visit(&section.loops(Side::Owner, &numbers), 0, &mut |ends| {
            runs.push((
                firsts[2 * section.scd],
                size << shift,
                ends.map(|end| end >> shift),
            ));
        });
    }
    runs.sort_unstable();
    let mut counted = None;
    let fresh = |(array, bytes, [first, last]): (usize, usize, [i64; 2])| {
        let earlier = counted
            .filter(|own: &(usize, i64)| own.0 == array)
            .map_or(first - 1, |own| own.1);
        counted = Some((array, last.max(earlier)));
        (last - earlier.max(first - 1)).max(0) as usize * bytes
    };
    runs.into_iter().map(fresh).sum()
}

/// Gives `run` the least and the greatest number of each run of consecutive elements.
fn visit(loops: &[Vec<Span>], base: i64, run: &mut impl FnMut([i64; 2])) {
    let Some((outer, inner)) = loops.split_last() else {
        return run([base; 2]);
    };
    for span in outer {
        for first in (0..span.repeats).map(|repeat| base + span.first + repeat * span.pitch) {
            let last = first + (span.count - 1) * span.step;
            match inner.is_empty() && span.step.abs() == 1 {
                true => run([first.min(last), first.max(last)]),
                false => (0..span.count).for_each(|at| visit(inner, first + at * span.step, run)),
            }
        }
    }
}
