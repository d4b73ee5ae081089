//! `--strips`: runs successive regions one strip of columns at a time, while it is in the cache.
//!
//! A *column* is a value of the last subscript.

use super::{conflict, is_loop};
use crate::analysis::independence::reorders_freely;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory::calls::Callee;
use crate::analysis::memory::{self, Footprint};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Compare, Is, Op, Value, hpf};
use crate::remark::optimised;
use indexmap::IndexSet;

/// The elements of all arrays in one strip: 256 KiB of double precision.
const STRIP_ELEMENTS: i64 = 32 << 10;
/// The least columns in a strip of a matrix, which `--interleave` may run side by side.
const NARROWEST: i64 = 8;

pub(in crate::passes) fn run(function: Op) -> bool {
    let (usage, mut is_changed) = (Usage::default(), false);
    let mut done = IndexSet::new();
    for region in function.all::<hpf::Parallel>().map(Op::from) {
        if !done.contains(&region)
            && let Some(group) = Group::from(&usage, region)
        {
            done.extend(group.members.iter().map(|member| member.region));
            group.cut();
            is_changed = true;
        }
    }
    is_changed
}

struct Reference {
    array: Value,
    writes: bool,
    /// How far its column is from that of its iteration.
    distance: Option<i64>,
}

struct Member {
    region: Op,
    /// The loop over columns, and what its index lacks to be one. Without it there is one column.
    each: Option<(Op, Poly)>,
    columns: Range,
    /// Whether it may take its columns upwards, and downwards.
    may_run: [bool; 2],
    references: Vec<Reference>,
    footprint: Footprint,
    layout: Mapping,
}

fn column(element: hpf::Element) -> Poly {
    Poly::of(
        *element
            .indices()
            .last()
            .expect("an element has a subscript"),
    )
}

impl Member {
    fn of(usage: &Usage, region: Op) -> Option<Self> {
        let is_pure = |op: Op| {
            !memory::runs_code(op)
                || Callee::of(op) == Some(Callee::Pure) && !memory::enters_program(op)
        };
        let takes_whole =
            |op: Op| !op.is(hpf::Element) && op.operands().iter().any(|v| v.is_mapped());
        (region.walk().all(|op| is_pure(op) && !takes_whole(op))).then_some(())?;
        (!region.has(hpf::BOUNDED)).then_some(())?;
        let elements = region.all::<hpf::Element>();
        let has_other_names = |op: &hpf::Element| {
            op.array().is_from(hpf::Bind) && memory::family(op.array()).is_some()
        };
        (!elements.iter().any(has_other_names)).then_some(())?;
        let writes = |op: &hpf::Element| usage.touch(**op, op.array()).writes;
        let anchor = *elements.iter().find(|op| writes(op)).or(elements.first())?;
        let layout = Mapping::of_array(anchor.array())?;
        let last = layout
            .bounds
            .len()
            .checked_sub(1)
            .filter(|&last| last > 0)?;
        (!layout.axis_of(last).is_some_and(|axis| axis.cyclic)).then_some(())?;

        let own = column(anchor);
        let (mut each, mut columns, mut may_run) = (None, Range::new(&own, &own), [true; 2]);
        if !own.is_invariant_in(region) {
            let ops = region
                .body()
                .ops()
                .only(|op| !op.regions().is_empty() || !op.is_effect_free());
            let op = *ops.first().filter(|&&op| ops.len() == 1 && is_loop(op))?;
            let (stride, base) = own.linear_in(&Atom::Value(op.loop_index()))?;
            let [start, end, step] = op.loop_bounds().map(Poly::of);
            let is_fixed = [&start, &end, &base]
                .iter()
                .all(|p| p.is_invariant_in(region));
            (is_fixed && stride.is(1) && op.results().is_empty()).then_some(())?;
            (columns, may_run) = match step.constant()? {
                1 => (
                    Range::new(start + &base, end + &base),
                    [true, reorders_freely(&usage.memory, region, op)],
                ),
                -1 => (Range::new(end + &base, start + &base), [false, true]),
                _ => return None,
            };
            each = Some((op, base));
        }
        let reference = |op: &hpf::Element| Reference {
            array: op.array(),
            writes: writes(op),
            distance: (column(*op) - &own).constant(),
        };
        Some(Self {
            region,
            each,
            columns,
            may_run,
            references: elements.iter().map(reference).collect(),
            footprint: usage.memory.footprint(region),
            layout,
        })
    }

    /// Whether a later region finds each column done, if strips go upwards, and downwards.
    fn stays_ahead(&self, later: &Self) -> [bool; 2] {
        [1, -1].map(|direction| {
            self.references.iter().all(|first| {
                let mut shared = later
                    .references
                    .iter()
                    .filter(|other| other.array == first.array && (first.writes || other.writes));
                shared.all(|other| {
                    let distances = first.distance.zip(other.distance);
                    distances.is_some_and(|(first, other)| direction * (first - other) >= 0)
                })
            })
        })
    }

    fn arrays(&self) -> impl Iterator<Item = Value> {
        self.references.iter().map(|reference| reference.array)
    }
}

/// Regions that share a loop over strips, and the ops between them, which go before it or after.
struct Group {
    members: Vec<Member>,
    before: Vec<Op>,
    after: Vec<Op>,
    may_run: [bool; 2],
}

/// Whether an op uses scalars alone.
fn is_scalar(op: Op) -> bool {
    op.walk().all(|op| match op.view() {
        Is::FirLoad(_)
        | Is::FirStore(_)
        | Is::FirIf(_)
        | Is::FirResult(_)
        | Is::HlfirNoReassoc(_) => true,
        Is::CommReduceBegin(_) | Is::CommReduce(_) => true,
        Is::HlfirAssign(op) => op.rhs().ty().is_trivial() && op.lhs().ty().rank() == 0,
        _ => !op.is(hpf::Element) && op.regions().is_empty() && op.is_effect_free(),
    })
}

impl Group {
    /// The longest group that starts with a region, if it reads some array twice.
    fn from(usage: &Usage, region: Op) -> Option<Self> {
        let (memory, first) = (&usage.memory, Member::of(usage, region)?);
        let mut group = Self {
            may_run: first.may_run,
            members: vec![first],
            before: Vec::new(),
            after: Vec::new(),
        };
        let (mut before, mut after) = (Vec::new(), Vec::<Op>::new());
        for op in region.later() {
            let own = memory.footprint(op);
            let meets = |other: &Footprint| conflict(memory, &own, other, |root| !root.is_mapped());
            let operands: Vec<_> = op.walk().flat_map(Op::operands).collect();
            let is_held = group.members.iter().any(|member| meets(&member.footprint))
                || after.iter().any(|&late| {
                    meets(&memory.footprint(late))
                        || late
                            .results()
                            .iter()
                            .any(|result| operands.contains(result))
                });
            if is_scalar(op) {
                if is_held { &mut after } else { &mut before }.push(op);
                continue;
            }
            let next = (op.is(hpf::Parallel) && !is_held).then(|| Member::of(usage, op));
            if !next.flatten().is_some_and(|next| group.take(next)) {
                break;
            }
            (group.before, group.after) = (before.clone(), after.clone());
        }
        let loops = group.members.iter().filter(|member| member.each.is_some());
        let is_small = (group.width() - group.columns().length()).constant() >= Some(0);
        (loops.count() > 1 && !is_small).then_some(group)
    }

    fn take(&mut self, next: Member) -> bool {
        let orders = self.members.iter().map(|member| member.stays_ahead(&next));
        let may_run = (orders.chain([next.may_run]))
            .fold(self.may_run, |[a, b], [up, down]| [a && up, b && down]);
        let arrays = self.arrays();
        let fits = may_run.contains(&true) && next.arrays().any(|array| arrays.contains(&array));
        if fits {
            self.may_run = may_run;
            self.members.push(next);
        }
        fits
    }

    fn arrays(&self) -> IndexSet<Value> {
        self.members.iter().flat_map(Member::arrays).collect()
    }

    fn columns(&self) -> Range {
        let all = self.members.iter().map(|member| &member.columns);
        all.fold(self.members[0].columns.clone(), |hull, own| hull.hull(own))
    }

    /// The columns of a strip.
    fn width(&self) -> Poly {
        let layout = &self.members[0].layout;
        let leading = layout.bounds[..layout.bounds.len() - 1].iter().enumerate();
        let elements = leading.fold(
            Poly::from(self.arrays().len() as i64),
            |count, (at, range)| {
                let ranks = layout
                    .axis_of(at)
                    .map_or(1.into(), |axis| axis.processors.clone());
                count * range.length().ceil_divide(ranks).maximum(1)
            },
        );
        let least = if layout.bounds.len() == 2 {
            NARROWEST
        } else {
            1
        };
        Poly::from(STRIP_ELEMENTS)
            .floor_divide(elements)
            .maximum(least)
    }

    fn cut(self) {
        let (start, end) = (
            self.members[0].region,
            self.members[self.members.len() - 1].region,
        );
        let (b, after) = (
            Builder::before(start),
            Builder::before(Builder::after(end).anchor()),
        );
        self.before.iter().for_each(|&op| _ = b.take(op));
        self.after.iter().for_each(|&op| _ = after.take(op));
        let (whole, width) = (self.columns(), self.width());
        let last = (whole.length() - 1).floor_divide(&width);
        let (_, number, b) = b.do_loop(b.index(0), last.build(b), b.index(1));
        let lower = match self.may_run[0] {
            true => &whole.lower + Poly::of(number) * &width,
            false => &whole.upper + 1 - (Poly::of(number) + 1) * &width,
        };
        let strip = Range::new(&lower, &lower + width - 1);
        for member in &self.members {
            let part = member.columns.intersection(&strip);
            let Some((each, base)) = &member.each else {
                let is_in_strip = b.compare(Compare::Le, part.lower.build(b), part.upper.build(b));
                b.when(is_in_strip).take(member.region);
                continue;
            };
            let [first, last, _] = each.loop_uses();
            let (lower, upper) = if member.may_run[0] {
                (first, last)
            } else {
                (last, first)
            };
            lower.set((part.lower - base).build(b));
            upper.set((part.upper - base).build(b));
            b.take(member.region);
        }
        let message = format!(
            "this follows {} through each strip of columns",
            start.location().label()
        );
        for member in &self.members[1..] {
            optimised(member.region, "strips", &message);
        }
    }
}
