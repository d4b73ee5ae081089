//! Reads that lie a few cells from their home, and so land beside the array's own elements.

use super::Section;
use super::elements::axis_at;
use crate::analysis::bounds::Bounds;
use crate::analysis::levels;
use crate::analysis::mapping::{Mapping, Owners, WIDEST_HALO};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Subscript;
use crate::ir::{Builder, Op, Value, hpf};
use crate::passes::build::widen_halo;
use indexmap::IndexMap;

/// Widens the halo for a read, if it can land there. Returns the elements to fetch.
pub(super) fn land(access: hpf::Access, section: &Section, runners: &Owners) -> Option<Section> {
    let layout = &section.layout;
    let allocation = access.array().def().filter(|op| !op.is(hpf::View))?;
    let elements = access.result().users_as::<hpf::Element>();
    let mut fetched = section.clone();
    let mut landed = section.subscripts.clone();
    let mut unwrapped = Vec::new();
    for (dimension, bounds) in layout.bounds.iter().enumerate() {
        let form = Subscript::of(&section.subscripts[dimension], section.ranges.len())?;
        let Some(wrap) = &form.wrap else { continue };
        if !layout.is_spread(dimension) {
            fetched.subscripts[dimension] = Poly::variable(fetched.ranges.len());
            fetched.ranges.push(bounds.clone());
            continue;
        }
        // Only then does each place outside the bounds always stand for the same element.
        let is_periodic = wrap.scale.is(1)
            && wrap.base == bounds.lower
            && [bounds.length(), bounds.length().maximum(1)].contains(&wrap.modulus);
        let [axis] = form.variables()[..] else {
            return None;
        };
        (is_periodic && elements.iter().all(|&op| axis_at(op, axis).is_some())).then_some(())?;
        landed[dimension] = form.unwrapped();
        unwrapped.push((dimension, axis));
    }

    let mut known = Bounds::new(*access);
    for (variable, range) in section.ranges.iter().enumerate() {
        known.add(variable, range.clone());
    }
    let mut widths = vec![0; 2 * layout.bounds.len()];
    let axes = layout.axes.iter().filter(|axis| !axis.processors.is(1));
    for (axis, shift) in axes
        .zip(layout.owners(&landed).shifts_from(runners)?)
        .filter(|(_, shift)| !shift.is(0))
    {
        let cell = axis.cell.as_ref()?;
        let [dimension] = cell.variables()[..] else {
            return None;
        };
        let stride = cell.linear_in(&Atom::Variable(dimension))?.0.constant()?;
        let reach = known.range(&(shift * stride.signum()))?;
        let cells = [
            reach.lower.constant()?.saturating_neg(),
            reach.upper.constant()?,
        ];
        for (side, cells) in cells.into_iter().enumerate() {
            (cells <= WIDEST_HALO).then_some(())?;
            widths[2 * dimension + side] = (cells.max(0) + stride.abs() - 1) / stride.abs();
        }
    }

    widen(allocation, widths);
    for element in elements {
        for &(dimension, axis) in &unwrapped {
            let index = landed[dimension]
                .substitute(&Atom::Variable(axis), &Poly::of(axis_at(element, axis)?));
            element.indices_use()[dimension].set(index.build(Builder::before(element)));
        }
    }
    Some(fetched)
}

/// Makes room for a read from a finer or a coarser grid, if that lies alongside its home. The runtime
/// widens the halo if the blocks drift farther apart.
pub(super) fn land_alongside(
    access: hpf::Access,
    section: &Section,
    home: &Section,
) -> Option<Section> {
    const LIKELY_DRIFT: i64 = 3;
    let allocation = access.array().def().filter(|op| !op.is(hpf::View))?;
    let is_plain = |own: &Poly| {
        Subscript::of(own, section.ranges.len()).is_some_and(|form| form.wrap.is_none())
    };
    section.subscripts.iter().all(is_plain).then_some(())?;
    let [own, theirs] = [section, home].map(|own| (&own.layout, &own.subscripts[..]));
    let mut widths = vec![0; 2 * section.subscripts.len()];
    for dimension in levels::alongside(own, theirs, &section.ranges)? {
        widths[2 * dimension..][..2].fill(LIKELY_DRIFT);
    }
    widen(allocation, widths);
    Some(section.clone())
}

/// The runtime widens the halo of an array that is allocated out of sight.
fn widen(array: Op, mut widths: Vec<i64>) {
    match array.cast() {
        Some(allocation) => widen_halo(allocation, widths),
        None => {
            let old = array.get(hpf::HALO).unwrap_or_default();
            widths
                .iter_mut()
                .zip(old)
                .for_each(|(new, old)| *new = old.max(*new));
            array.set(hpf::HALO, &widths);
        }
    }
}

/// Gives each array that has a handle the halos that arrays are given through handles, since the runtime
/// would have to copy it to widen it.
pub(super) fn share_among_handles(module: Op) {
    let mut all = IndexMap::<_, Vec<i64>>::new();
    for bind in module.all::<hpf::Bind>().filter(|op| op.has(hpf::HALO)) {
        let widths = bind.get(hpf::HALO).unwrap_or_default();
        let most = all
            .entry(bind.result().ty())
            .or_insert_with(|| widths.clone());
        most.iter_mut()
            .zip(widths)
            .for_each(|(most, own)| *most = own.max(*most));
        bind.remove(hpf::HALO);
    }
    let has_handle = |op: &hpf::Allocate| op.result().users().any(|user| user.is(hpf::Handle));
    for op in module.all::<hpf::Allocate>().filter(has_handle) {
        if let Some((widths, layout)) = all.get(&op.result().ty()).zip(Mapping::of(op.mapping())) {
            let is_in_blocks = |dimension| {
                layout.is_spread(dimension)
                    && layout.axis_of(dimension).is_some_and(|axis| !axis.cyclic)
            };
            let width = |(at, &own): (usize, &i64)| if is_in_blocks(at / 2) { own } else { 0 };
            widen_halo(op, widths.iter().enumerate().map(width).collect());
        }
    }
}

/// Gives arrays that swap their storage one halo, so that neither storage has to grow.
pub(super) fn share_among_moves(module: Op) {
    let moves = module.all::<hpf::Move>();
    // The second round reaches the far end of a chain of copies.
    for op in moves.iter().chain(moves.iter().rev()) {
        if let [Some(from), Some(to)] = [op.from(), op.to_()].map(Value::def_as::<hpf::Allocate>) {
            for (own, other) in [(from, to), (to, from)] {
                if other.has(hpf::Allocate::HALO) {
                    widen_halo(own, other.halo());
                }
            }
        }
    }
}
