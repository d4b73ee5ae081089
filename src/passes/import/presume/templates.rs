//! Replaces the unknown mapping of a borrowed array by one that loops can be compiled for.
//!
//! Along each axis of the grid, the arrays that a loop subscripts alike are presumed to be aligned.
//! The first of them tells at run time where the blocks lie.

use super::likely::{Along, Likely, Sources};
use crate::analysis::concrete;
use crate::analysis::mapping::{Format, Mapping, WIDEST_HALO, mapping_of};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, Value, fir, func, hpf};
use crate::passes::build;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

/// The index on the first cell of an axis, and the cells in a block.
type Blocks = (Poly, Poly);

/// An array's mapping, and an axis of its grid.
type Node = (Value, usize);

pub(super) fn presume(function: Op, sources: &Sources, borrowed: &[hpf::Bind]) {
    let unknown: IndexSet<_> = borrowed
        .iter()
        .map(|op| op.mapping())
        .filter(|own| own.is_from(hpf::Inherit))
        .collect();
    let likely = |mapping: Value| {
        let own = sources.of_mapping(mapping);
        own.or_else(|| {
            unknown
                .contains(&mapping)
                .then(|| by_last_dimension(mapping))
        })
    };
    let links = links(function, &unknown, &likely);
    let mut settled = HashMap::<Node, Blocks>::new();
    for op in function
        .all::<hpf::Inherit>()
        .filter(|op| unknown.contains(&op.result()))
    {
        let (b, mapping, bounds) = (Builder::before(op), op.result(), op.bounds().read());
        let own = likely(mapping).expect("every borrowed array has one");
        let blocks = |(axis, along): (usize, &Along)| {
            let is_there = |(origin, block): &Blocks| {
                origin
                    .values()
                    .into_iter()
                    .chain(block.values())
                    .all(|own| own.dominates(op))
            };
            let mut shared =
                reached(&links, (mapping, axis))
                    .into_iter()
                    .filter_map(|(node, shift)| {
                        let (origin, block) =
                            settled.get(&node).cloned().or_else(|| known(node))?;
                        Some((origin + shift, block))
                    });
            let blocks = shared
                .find(is_there)
                .unwrap_or_else(|| asked(b, op.handle(), along, &bounds));
            settled.insert((mapping, axis), blocks.clone());
            blocks
        };
        let blocks = Vec::from_iter(own.iter().enumerate().map(blocks));
        op.replace_with(&[on_template(b, op.name(), &bounds, &own, &blocks)]);
    }
    function
        .all::<hpf::Align>()
        .for_each(|op| _ = retarget(op, sources));
}

/// Aligns a new array with a template that is like its target's, which no test need confirm.
fn retarget(op: hpf::Align, sources: &Sources) -> Option<()> {
    let target = op.target().def_as::<hpf::Inherit>()?;
    let (b, likely) = (Builder::before(op), sources.of_mapping(op.target())?);
    let own = op.bounds().read();
    // A target that is not allocated yet is taken to be as large as this array.
    let reach = |subscript: &Poly| {
        let end = |end: fn(&Range) -> Poly| {
            crate::analysis::mapping::at(subscript, &Vec::from_iter(own.iter().map(end)))
        };
        Range::new(
            end(|range| range.lower.clone()),
            end(|range| range.upper.clone()),
        )
    };
    let usual = Vec::from_iter(op.subscripts().read().iter().map(reach));
    let blocks = Vec::from_iter(
        likely
            .iter()
            .map(|along| asked(b, target.handle(), along, &usual)),
    );
    op.target_use().set(on_template(
        b,
        target.name(),
        &target.bounds().read(),
        &likely,
        &blocks,
    ));
    Some(())
}

fn by_last_dimension(mapping: Value) -> Likely {
    let op = mapping
        .def_as::<hpf::Placement>()
        .expect("the mapping is in sight");
    vec![Along {
        processors: concrete::rank_count(op.module()),
        cyclic: false,
        dimension: Some(op.bounds().read().len() - 1),
        origin: None,
        block: None,
    }]
}

/// The blocks of an array whose mapping is known.
fn known((mapping, axis): Node) -> Option<Blocks> {
    let layout = Mapping::of(mapping)
        .filter(|own| !own.is_opaque && mapping.def().is_some_and(|op| !op.is_erased()))?;
    let axis = layout.axes.get(axis)?;
    Some((
        Poly::variable(Along::of(axis)?.dimension?) - axis.cell.as_ref()?,
        axis.block.clone(),
    ))
}

/// The blocks that an array has at run time, or else those of a BLOCK distribution of `bounds`.
fn asked(b: Builder, handle: Value, along: &Along, bounds: &[Range]) -> Blocks {
    let Some(dimension) = along.dimension else {
        return (1.into(), 1.into());
    };
    let ask = |known: Option<i64>, question, usual: &Poly| {
        known.map_or_else(
            || build::inquire(b, handle, question, dimension, usual),
            Poly::from,
        )
    };
    let range = &bounds[dimension];
    let block = range.length().ceil_divide(&along.processors).maximum(1);
    (
        ask(along.origin, hpf::Question::Origin, &range.lower),
        ask(along.block, hpf::Question::Block, &block),
    )
}

fn on_template(
    b: Builder,
    name: &str,
    bounds: &[Range],
    likely: &Likely,
    blocks: &[Blocks],
) -> Value {
    if likely.is_empty() {
        return build::replicate(b, name, bounds);
    }
    let format = |(along, (_, block)): (&Along, &Blocks)| {
        (
            if along.cyclic {
                Format::Cyclic
            } else {
                Format::BlockK
            },
            block.clone(),
        )
    };
    let formats = Vec::from_iter(likely.iter().zip(blocks).map(format));
    let grid = Vec::from_iter(likely.iter().map(|along| along.processors.clone()));
    // The array reaches past this one cell, where the blocks go on.
    let cells = Vec::from_iter(blocks.iter().map(|(origin, _)| Range::new(origin, origin)));
    let subscripts = Vec::from_iter(
        likely
            .iter()
            .map(|along| along.dimension.map(Poly::variable)),
    );
    build::align(
        b,
        name,
        bounds,
        build::distribute(b, name, &cells, &formats, &grid),
        &subscripts,
    )
}

/// For each node, those that are presumed to be aligned with it, each with what its own origin adds to theirs.
type Links = HashMap<Node, IndexMap<Node, Poly>>;

fn links(
    function: Op,
    unknown: &IndexSet<Value>,
    likely: &dyn Fn(Value) -> Option<Likely>,
) -> Links {
    let (mut by_loop, mut layouts) = (IndexMap::<_, IndexSet<_>>::new(), HashMap::new());
    for element in function
        .all::<hpf::Element>()
        .filter(|_| !unknown.is_empty())
    {
        if let Some((each, mapping)) = element
            .enclosing::<fir::DoLoop>()
            .zip(mapping_of(element.array()))
        {
            layouts.entry(mapping).or_insert_with(|| likely(mapping));
            by_loop
                .entry(each)
                .or_default()
                .insert((mapping, Poly::each(&element.indices())));
        }
    }
    let mut links = Links::new();
    for uses in by_loop.values() {
        for (one, other) in uses
            .iter()
            .flat_map(|one| uses.iter().map(move |other| (one, other)))
        {
            let both = layouts[&one.0].as_ref().zip(layouts[&other.0].as_ref());
            let Some((own, theirs)) = both.filter(|(a, b)| {
                unknown.contains(&one.0) && one.0 != other.0 && a.len() == b.len()
            }) else {
                continue;
            };
            let shift = |(axis, (a, b)): (usize, (&Along, &Along))| {
                let Some((at, there)) = a.dimension.zip(b.dimension) else {
                    return Some(None);
                };
                ((&a.processors, a.cyclic) == (&b.processors, b.cyclic)).then_some(())?;
                Some(Some((axis, shift(&one.1[at], &other.1[there], a, b)?)))
            };
            let shifts: Option<Vec<_>> = own.iter().zip(theirs).enumerate().map(shift).collect();
            for (axis, shift) in shifts.into_iter().flatten().flatten() {
                links
                    .entry((one.0, axis))
                    .or_default()
                    .entry((other.0, axis))
                    .or_insert(shift);
            }
        }
    }
    links
}

/// By how much the origins of two arrays are likely to differ, if their subscripts move together.
fn shift(one: &Poly, other: &Poly, own: &Along, theirs: &Along) -> Option<Poly> {
    let is_index = |value: &Value| value.def().is_none() && value.block().parent().is(fir::DoLoop);
    let moves = |index: Value| {
        one.linear_in(&Atom::Value(index))
            .is_some_and(|(stride, _)| stride.is(1))
    };
    one.values()
        .into_iter()
        .filter(is_index)
        .any(moves)
        .then_some(())?;
    let gap = one - other;
    // What is left may be lower bounds, since subscripts count from those.
    let is_lower_bound = |value: &Value| match value.def_as::<hpf::Inquire>() {
        Some(op) => op.question() == hpf::Question::Lower,
        None => value.def().is_none() && value.block().parent().is(func::Func),
    };
    (gap.values().iter().all(is_lower_bound)
        && own.block.zip(theirs.block).is_none_or(|(a, b)| a == b))
    .then_some(())?;
    match own.origin.zip(theirs.origin) {
        Some((own, theirs)) => Some((own - theirs).into()),
        None => (gap.offset().abs() <= WIDEST_HALO).then(|| &gap - gap.offset()),
    }
}

/// The nodes that a node is linked with, at any distance, each with what its origin adds to theirs.
fn reached(links: &Links, start: Node) -> IndexMap<Node, Poly> {
    let (mut found, mut done) = (IndexMap::from([(start, Poly::from(0))]), 0);
    while let Some((node, sum)) = found
        .get_index(done)
        .map(|(node, sum)| (*node, sum.clone()))
    {
        for (&other, shift) in links.get(&node).into_iter().flatten() {
            found.entry(other).or_insert_with(|| &sum + shift);
        }
        done += 1;
    }
    found
}
