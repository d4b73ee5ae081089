//! Lets a serial loop read its mapped elements from copies that are made in bulk, if it does output or
//! reads a strip of a few rows, at which ranks would take turns.
//!
//! The loop is cut into chunks. Before each, parallel loops bring its elements to rank 0 or, if
//! they are not just printed, to every rank.

use crate::analysis::mapping::{Mapping, at};
use crate::analysis::memory;
use crate::analysis::memory::calls::{io_step, is_only_printed};
use crate::analysis::nest::Nest;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Subscript};
use crate::analysis::symbol::FOR_OUTPUT;
use crate::analysis::trips;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Compare, Op, Value, arith, fir, hpf};
use crate::passes::build::{self, Loops};
use crate::remark;
use indexmap::IndexMap;

/// The elements of one reference that a chunk takes, unless one iteration has more.
const CHUNK: i64 = 1 << 18;
/// A shorter loop reads single elements.
const FEWEST_ELEMENTS: i64 = 16;
/// The most rows of a strip.
const MOST_ROWS: i64 = 4;

/// One array with one list of subscripts, and the elements that have them.
struct Read {
    array: Value,
    subscripts: Vec<Poly>,
    /// The loops that the subscripts follow, innermost first.
    loops: Vec<usize>,
    elements: Vec<hpf::Element>,
}

/// Returns the nests that make the copies. `reason` says why the loop is serial.
pub(super) fn stage(root: Op, ranks: i64, reason: &str) -> Option<Vec<Op>> {
    let prints = |op: Op| io_step(op).is_some_and(|step| step.starts_with("Output"));
    let is_output = root.walk().any(prints);
    (ranks != 1 && (is_output || root.all::<fir::DoLoop>().len() > 1)).then_some(())?;
    let nest = Nest::new(root);
    let found = reads(&nest, ranks, is_output)?;
    let volume = |read: &Read, outermost: usize| {
        let inner = read.loops.iter().filter(|&&number| number >= outermost);
        let lengths = inner.filter_map(|&number| Some(nest.levels[number].hull.as_ref()?.length()));
        lengths.fold(Poly::from(1), |volume, length| volume * length.maximum(1))
    };
    let most = |outermost| {
        (found.iter()).fold(Poly::from(1), |most, read| {
            most.maximum(volume(read, outermost))
        })
    };
    match most(0).constant() {
        Some(..FEWEST_ELEMENTS) => return None,
        Some(..=CHUNK) => {}
        // A few rows, such as those of a halo, are no more than a chunk must take anyway.
        _ if is_short(root) => {}
        _ => cut(root, Poly::from(CHUNK).floor_divide(most(1)).maximum(1)),
    }
    if !is_output {
        let message = format!(
            "this loop runs in serial order, on copies of the elements that it reads, because {reason}"
        );
        remark::tell(found[0].elements[0], remark::Kind::Fallback, &message);
    }
    let nest = Nest::new(root);
    let copies = reads(&nest, ranks, is_output).into_iter().flatten();
    Some(copies.map(|read| read.copy(&nest)).collect())
}

fn is_short(each: Op) -> bool {
    trips::guess(each) <= MOST_ROWS
}

/// `None` unless the nest only reads its mapped arrays, in sections that follow its outermost loop.
fn reads(nest: &Nest, ranks: i64, is_output: bool) -> Option<Vec<Read>> {
    let (root, usage) = (nest.root, Usage::default());
    let is_whole = |op: Op| memory::involves_ranks(op) && !op.is(hpf::Element);
    (!root.walk().any(is_whole) && root.results().is_empty()).then_some(())?;
    let mut all = IndexMap::<_, Read>::new();
    for element in root.all::<hpf::Element>() {
        let array = element.array();
        let subscripts = Vec::from_iter(element.indices().into_iter().map(|at| nest.poly(at)));
        let is_linear = |subscript: &Poly| {
            let form = Subscript::of(subscript, nest.levels.len());
            form.is_some_and(|form| form.wrap.is_none()) && subscript.is_invariant_in(root)
        };
        let mut loops = nest.loops_around(*element);
        loops.retain(|number| {
            subscripts
                .iter()
                .any(|own| own.variables().contains(number))
        });
        loops.reverse();
        let is_sure = !usage.may_write(root, array) && subscripts.iter().all(is_linear);
        (is_sure
            && loops
                .iter()
                .all(|&number| nest.levels[number].hull.is_some()))
        .then_some(())?;
        // Loops that are not for output are better shared out.
        let mut around = element.ancestors().take_while(|&op| op != root);
        let is_quiet = |op: Op| op.is(fir::DoLoop) && !op.walk().any(|op| io_step(op).is_some());
        let layout = Mapping::of_array(array)?;
        let is_on_one_rank = |(at, own): (usize, &Poly)| {
            !layout.is_spread(at)
                || own
                    .variables()
                    .iter()
                    .all(|&number| number == 0 || is_short(nest.levels[number].op))
        };
        let could_share = match is_output {
            true => around.any(is_quiet),
            false => {
                !subscripts.iter().enumerate().all(is_on_one_rank)
                    || !loops.iter().any(|&number| is_short(nest.levels[number].op))
            }
        };
        (!could_share && loops.contains(&0)).then_some(())?;
        if !layout.owners(&[]).is_everyone(ranks) {
            let key = (array, subscripts.clone(), loops.clone());
            let elements = Vec::new();
            let read = all.entry(key).or_insert(Read {
                array,
                subscripts,
                loops,
                elements,
            });
            read.elements.push(element);
        }
    }
    Some(Vec::from_iter(all.into_values())).filter(|all| !all.is_empty())
}

/// Puts a loop inside another, each iteration of which gives it so many trips.
fn cut(each: Op, trips: Poly) {
    let [first, last, step] = each.loop_bounds().map(Poly::of);
    let all = (last - &first + &step).divide(&step);
    let (b, chunks) = (Builder::before(each), all.ceil_divide(&trips));
    let (_, chunk, b) = b.do_loop(b.index(1), chunks.build(b), b.index(1));
    let before = (Poly::of(chunk) - 1) * &trips;
    let end = (&before + trips).minimum(all) - 1;
    let [lower, upper, _] = each.loop_uses();
    lower.set((&first + before * &step).build(b));
    upper.set((first + end * step).build(b));
    b.take(each);
}

impl Read {
    fn copy(self, nest: &Nest) -> Op {
        let (b, rank) = (
            Builder::before(nest.root).located(self.elements[0].location()),
            self.loops.len(),
        );
        let hull = |&number: &usize| nest.levels[number].hull.clone();
        let bounds: Vec<Range> = self.loops.iter().filter_map(hull).collect();
        let mut uses = self
            .elements
            .iter()
            .flat_map(|op| memory::terminal_uses(op.result()));
        let mapping = match uses.all(|(user, _)| is_only_printed(user)) {
            true => build::on_root(b, FOR_OUTPUT, &bounds),
            false => build::replicate(b, FOR_OUTPUT, &bounds),
        };
        let (_, ty) = self.array.ty().as_mapped().expect("the array is mapped");
        let copy = build::allocate(b, mapping, ty.mapped(rank));
        build::free(Builder::after(nest.root), copy);

        let loops = Loops::new(b, &bounds).independent();
        let mut variables = vec![Poly::default(); nest.levels.len()];
        std::iter::zip(&self.loops, &loops.indices)
            .for_each(|(&n, own)| variables[n] = own.clone());
        let subscripts = Vec::from_iter(self.subscripts.iter().map(|own| at(own, &variables)));
        // A condition in the loop, or its ragged bounds, may keep it from elements that do not exist.
        let (mut b, layout) = (
            loops.body,
            Mapping::of_array(self.array).expect("it is known"),
        );
        let mut exists = b.boolean(true);
        for (own, range) in subscripts.iter().zip(&layout.bounds) {
            for room in [own - &range.lower, &range.upper - own] {
                let is_inside = b.compare(Compare::Ge, room.build(b), b.index(0));
                exists = b.binary(arith::Andi, exists, is_inside);
            }
        }
        b = b.when(exists);
        let value = build::value_of(b, build::element(b, self.array, &subscripts));
        b.assign(value, build::element(b, copy, &loops.indices));

        let positions = Vec::from_iter(
            self.loops
                .iter()
                .map(|&number| nest.levels[number].variable()),
        );
        for element in self.elements {
            element.replace_with(&[build::element(Builder::before(element), copy, &positions)]);
        }
        loops.ops[0]
    }
}
