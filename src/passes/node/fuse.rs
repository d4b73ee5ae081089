//! `--fuse`: moves a sweep up to an earlier one over the same box, and joins their bodies.

use super::{conflict, feeders, sweeps};
use crate::analysis::mapping::Owners;
use crate::analysis::memory::{self, Footprint, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Subscript;
use crate::analysis::sweep::{Element, Sweep};
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Op, Value, fir, hlfir, hpf};
use crate::passes::build::{self, Loops};
use crate::remark::optimised;
use std::collections::HashSet;

/// With more columns in flight, a loop runs out of registers and the prefetcher out of streams.
const MOST_STREAMS: usize = 24;
/// A reduction of reals keeps its order. That costs a loop with more streams more than it saves.
const MOST_REDUCING_STREAMS: usize = 8;
/// Single loops with so few streams gain from running together, even if they share no array.
const FEW_STREAMS: usize = 4;
/// A sweep passes at most so many others.
const MOST_PASSED: usize = 8;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let nests = sweeps(&usage, function).into_iter();
    let fuse = |nest| fuse_upwards(&usage.memory, nest).or_else(|| fuse_in_place(&usage, nest));
    nests.filter_map(fuse).count() > 0
}

/// A sweep whose iterations are independent, and whose writes have one home.
struct Statement {
    sweep: Sweep,
    home: Owners,
    /// Whether an iteration takes a real scalar from the one before.
    reduces: bool,
}

impl Statement {
    fn of(memory: &Memory, nest: Op) -> Option<Self> {
        let sweep = Sweep::of(memory, nest)?;
        let depth = sweep.loops.len();
        let owners = |element: &Element| element.layout.owners(&element.subscripts);
        let writes = || sweep.references.iter().filter(|r| r.touch.writes);
        let first = writes().next().unwrap_or(&sweep.references[0]);
        let is_affine = |element: &Element| {
            element.subscripts.iter().all(|subscript| {
                let form =
                    Subscript::of(subscript, depth).filter(|_| subscript.is_invariant_in(nest));
                form.is_some_and(|form| form.wrap.is_none() || !std::ptr::eq(element, first))
            })
        };
        let is_plain = sweep.references.iter().all(is_affine)
            && !first.layout.is_opaque
            && writes().all(|write| owners(write) == owners(first))
            && !nest
                .walk()
                .any(|op| op.has(hpf::NEW) || op.has(hpf::ON_HOME))
            && (sweep.loops.iter().all(|op| op.has(hpf::INDEPENDENT))
                || meet_in_step(&sweep, &sweep));
        let home = owners(first);
        let is_carried = |&scalar: &Value| {
            let mut accesses = nest.walk().flat_map(|op| memory.accesses(op));
            let first = accesses.find(|access| memory::root(access.address) == scalar);
            scalar.ty().element().real_bits().is_some() && first.is_some_and(|a| a.touch.reads)
        };
        let reduces = sweep.scalars.iter().any(is_carried);
        is_plain.then_some(Self {
            sweep,
            home,
            reduces,
        })
    }

    fn can_take(&self, later: &Self) -> bool {
        let (own, other) = (&self.sweep, &later.sweep);
        let both = || own.references.iter().chain(&other.references);
        let streams: HashSet<_> = both().map(|r| (r.array, &r.subscripts[1..])).collect();
        // A copy that joins no producer is better left to `--swap-copies`.
        let shares = |r: &Element| match other.as_copy() {
            Some((read, _)) => r.touch.writes && r.array == read.array,
            None => other
                .references
                .iter()
                .any(|theirs| theirs.array == r.array),
        };
        let are_light =
            own.loops.len() == 1 && streams.len() <= FEW_STREAMS && other.as_copy().is_none();
        own.lengths == other.lengths
            && self.home == later.home
            && own.as_copy().is_none()
            && (are_light || own.references.iter().any(shares))
            && streams.len() <= MOST_STREAMS
            && (self.reduces == later.reduces || streams.len() <= MOST_REDUCING_STREAMS)
            && meet_in_step(own, other)
    }
}

/// Whether two sweeps over one box share what they write only in the same iteration.
fn meet_in_step(one: &Sweep, other: &Sweep) -> bool {
    let is_safe = |a: &Element, b: &Element| {
        let pairs = || a.subscripts.iter().zip(&b.subscripts);
        let pins = |number: usize| {
            pairs().any(|(s, t)| {
                let stride = s
                    .linear_in(&Atom::Variable(number))
                    .and_then(|(c, _)| c.constant());
                s == t && s.variables() == [number] && stride.is_some()
            })
        };
        let is_apart = |(s, t): (&Poly, &Poly)| {
            s.variables().is_empty() && (s - t).constant().is_some_and(|gap| gap != 0)
        };
        (0..one.loops.len()).all(pins) || pairs().any(is_apart)
    };
    let conflicts =
        |a: &Element, b: &Element| a.array == b.array && (a.touch.writes || b.touch.writes);
    (one.references.iter()).all(|a| {
        other
            .references
            .iter()
            .all(|b| !conflicts(a, b) || is_safe(a, b))
    })
}

fn fuse_upwards(memory: &Memory, nest: Op) -> Option<()> {
    let later = Statement::of(memory, nest)?;
    // The ops between that the nest needs before it, nearest first.
    let (mut support, mut passed) = (Vec::<Op>::new(), 0);
    let mut footprints = vec![memory.footprint(nest)];
    let mut needed: HashSet<_> = nest.walk().flat_map(Op::operands).collect();
    for op in nest.earlier() {
        let is_simple = |op: Op| {
            op.is_effect_free()
                || matches!(
                    op.code(),
                    fir::Load | fir::Store | hlfir::Assign | hlfir::NoReassoc
                )
                || matches!(
                    op.code(),
                    fir::Alloca | hlfir::Declare | hpf::Allocate | fir::If
                )
        };
        let is_sweep = op.is(fir::DoLoop) && Sweep::of(memory, op).is_some();
        let feeder = feeders::loops(memory, op, &later.sweep);
        (is_sweep || feeder.is_some() || op.walk().all(is_simple)).then_some(())?;
        let own = memory.footprint(op);
        let meets =
            |others: &[Footprint], chosen| others.iter().any(|f| conflict(memory, &own, f, chosen));
        if is_sweep || feeder.is_some() {
            let first = Statement::of(memory, op).filter(|first| first.can_take(&later));
            let is_independent = first.is_some();
            if let Some(loops) = first.map(|first| first.sweep.loops).or(feeder)
                && !meets(&footprints[1..], |_| true)
                && !meets(&footprints[..1], |root| !root.is_mapped())
            {
                support
                    .into_iter()
                    .rev()
                    .for_each(|needed| _ = Builder::before(op).take(needed));
                join(&loops, &later.sweep);
                loops
                    .iter()
                    .filter(|_| is_independent)
                    .for_each(|each| each.mark(hpf::INDEPENDENT));
                return Some(());
            }
            passed += 1;
            (passed <= MOST_PASSED && !meets(&footprints, |_| true)).then_some(())?;
        } else if op.results().iter().any(|result| needed.contains(result))
            || meets(&footprints, |_| true)
        {
            needed.extend(op.walk().flat_map(Op::operands));
            footprints.push(own);
            support.push(op);
        }
    }
    None
}

/// `u = f(t)` cannot join a stencil that makes `t` from `u`. If nothing needs `t` any more, then
/// `t = f(t)` can, and leaves a plain copy for `--swap-copies`.
fn fuse_in_place(usage: &Usage, nest: Op) -> Option<()> {
    let sweep = Sweep::of(&usage.memory, nest).filter(|sweep| sweep.as_copy().is_none())?;
    let (write, reads) = sweep.references.split_last()?;
    let store = write.op.cast::<fir::Write>()?;
    let target = store.target().def_as::<hpf::Element>()?;
    let is_only_store = write.touch.writes && reads.iter().all(|read| !read.touch.writes);
    let section = sweep.box_of(write).filter(|_| is_only_store)?;
    let is_in_step = |array: Value| {
        let mut own = reads.iter().filter(|read| read.array == array);
        own.all(|read| read.subscripts == write.subscripts)
    };
    let is_spare = |read: &&Element| {
        read.array != write.array
            && read.array.ty() == write.array.ty()
            && read.layout.is_like(&write.layout)
            && is_in_step(read.array)
            && usage.is_dead_after(nest, read.array, &section)
    };
    let spare = reads.iter().find(is_spare)?.array;

    let after = Builder::after(nest).anchor();
    let b = Builder::before(after).located(nest.location());
    let element = Builder::before(write.op).copy(target);
    element.array_use().set(spare);
    store.target_use().set(element.result());
    let fused = fuse_upwards(&usage.memory, nest);
    if fused.is_some() {
        let copy = Loops::new(b, &section).independent();
        let [from, to] =
            [spare, write.array].map(|array| build::element(copy.body, array, &copy.indices));
        copy.body.assign(copy.body.load(from), to);
    } else {
        store.target_use().set(target.result());
        element.erase();
    }
    fused
}

fn join(loops: &[Op], later: &Sweep) {
    let (outer, inner) = (loops[0], loops[loops.len() - 1]);
    let message = format!("this shares the loops of {}", outer.location().label());
    optimised(later.loops[0], "fuse", &message);
    let b = Builder::at_end(inner.body(), later.loops[0].location());
    for (level, op) in later.loops.iter().enumerate() {
        let trips = Poly::of(loops[level].loop_index()) - Poly::of(loops[level].loop_bounds()[0]);
        let index = trips + &later.firsts[level];
        op.loop_index().replace_with(index.build(b));

        let ops = op.body().ops();
        ops.filter(|op| !op.is_terminator() && !op.is(fir::DoLoop))
            .for_each(|op| _ = b.take(op));
    }
    later.loops[0].erase();
}
