//! Builds the `hpf.parallel` of a plan.

use super::home::Home;
use super::irregular::Hazards;
use super::plan::Plan;
use super::reductions::{Contest, LastValue, mark_restarts};
use super::summary::{Summary, renumber};
use super::survey::Survey;

use crate::analysis::memory;
use crate::analysis::nest::{Level, Nest};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Op, Type, Value, arith, fir, hlfir, hpf, math};
use crate::passes::build;
use crate::remark;
use indexmap::IndexMap;

pub(super) fn build(survey: &Survey, plan: Plan) -> Op {
    let is_irregular = plan.summaries.iter().any(|summary| summary.is_irregular);
    let hazards = is_irregular.then(|| Hazards::of(survey, &plan));
    let Plan {
        home,
        variables,
        summaries,
        tile,
        ..
    } = plan;
    let nest = &survey.nest;
    let again = variables
        .last_values
        .iter()
        .any(meets_nan)
        .then(|| repetition(survey));
    let region = open(Builder::before(nest.root), &home);
    let (before, inside) = (
        Builder::before(region),
        Builder::at_end(region.body(), region.location()),
    );
    let views: IndexMap<_, _> = (variables.contents.iter())
        .map(|(&root, &variable)| (root, view(region, memory::name(root), variable)))
        .collect();
    for summary in &summaries {
        access(region, views.get(&summary.array).copied(), summary, tile);
    }
    if let Some(number) = tile {
        nest.levels[number].op.mark(hpf::TILE);
    } else if let Some(carried) = summaries.iter().find(|summary| summary.is_carried) {
        let (name, location) = (memory::name(carried.array), carried.elements[0].location());
        let message =
            format!("ranks take turns in this loop, because it is a recurrence in '{name}'");
        remark::tell_at(region.module(), location, remark::Kind::Serial, &message);
    }
    for hint in &survey.hints {
        let (op, element) = (hint.reference.op, hint.element);
        if hint.owners != home.owners {
            remark::tell(op, remark::Kind::Hint, super::UNFOLLOWED);
        }
        op.erase();
        element.erase();
    }
    for (variable, operator) in variables.reductions {
        if matches!(operator, hpf::Operator::Max | hpf::Operator::Min) {
            mark_restarts(survey, variable);
        }
        inside
            .op::<hpf::Reduction>()
            .op(operator)
            .variable(variable)
            .build();
    }
    for last in &variables.last_values {
        let keys = keys(before, nest, &home, last);
        for &[variable, key] in &keys {
            inside
                .op::<hpf::LastValue>()
                .variable(variable)
                .key(key)
                .build();
        }
        if let Some(branch) = again.filter(|_| meets_nan(last)) {
            let b = Builder::before(branch);
            let first = b.load(b.coordinate(keys[0][1], b.index(0)));
            let has_met = b.compare(Compare::Eq, first, b.integer(first.ty(), MET_NAN));
            branch
                .condition_use()
                .set(b.binary(arith::Ori, branch.condition(), has_met));
        }
    }
    inside.take(nest.root);
    for (axis, &number) in home.axes.keys().enumerate() {
        share_out(&nest.levels[number], axis);
    }
    hazards.inspect(|hazards| hazards.choose(survey.memory, region));
    region
}

/// The first word of the key of a rank whose search has met a NaN.
const MET_NAN: i64 = 2;

/// Whether a search starts afresh after each NaN, which only the serial order can follow.
fn meets_nan(last: &LastValue) -> bool {
    last.contest
        .as_ref()
        .is_some_and(|contest| contest.unordered.is_some())
}

/// Builds a branch after a nest that runs it again in serial order, from the same values.
fn repetition(survey: &Survey) -> fir::If {
    let root = survey.nest.root;
    let (before, after) = (Builder::before(root), Builder::after(root));
    let inside = after.when(after.boolean(false));
    for &variable in survey
        .written
        .keys()
        .filter(|variable| !variable.is_defined_in(root))
    {
        inside.store(before.load(variable), variable);
    }
    let copy = inside.copy(root);
    copy.walk()
        .filter(|op| op.has(hpf::ON_HOME))
        .for_each(Op::erase);
    copy.mark_unlikely();
    inside.block().parent().to()
}

fn open(b: Builder, home: &Home) -> Op {
    let subscripts = Vec::from_iter(home.subscripts.iter().map(|s| renumber(s, &home.axes)));
    let ranges: Vec<_> = home.axes.values().cloned().collect();
    *build::parallel(b, home.mapping, &subscripts, &ranges)
}

fn view(region: Op, name: &str, variable: Value) -> Value {
    let b = Builder::before(region);
    let bounds = build::bounds(b, variable);
    let mapping = build::replicate(b, name, &bounds);
    let ty = variable.ty().element().mapped(bounds.len());
    let view = b
        .op::<hpf::View>()
        .variable(variable)
        .mapping(mapping)
        .result(ty);
    build::free(Builder::after(region), view);
    view
}

fn access(region: Op, view: Option<Value>, summary: &Summary, tile: Option<usize>) {
    let Summary {
        mode,
        subscripts,
        ranges,
        elements,
        ..
    } = summary;
    let (array, location) = (view.unwrap_or(summary.array), elements[0].location());
    let (b, values) = (
        Builder::at_end(region.body(), location),
        Builder::before(region),
    );
    let tile = summary
        .numbers
        .iter()
        .position(|&number| Some(number) == tile);
    let access = build::section(b, hpf::Access, array, subscripts, ranges, values)
        .mode(*mode)
        .local(summary.is_local)
        .carried(summary.is_carried)
        .tile(tile.filter(|_| summary.is_carried).map(|at| at as i64))
        .irregular(summary.is_irregular.then_some(hpf::Irregular::Inspected))
        .op(summary.operator)
        .result(array.ty());
    for &element in elements {
        if view.is_some() {
            let subscripts = Poly::each(&element.indices());
            let b = Builder::before(element);
            let mut address = build::element(b, access, &subscripts);
            if let Some(part) = element
                .cast()
                .filter(|&op| hlfir::Designate::picks_part(op))
            {
                address = build::part(b, address, part);
            }
            element.replace_with(&[address]);
        } else {
            element.array_use().set(access);
        }
    }
    if summary.is_widened {
        let name = memory::quoted(summary.array);
        let message =
            format!("a subscript of {name} is not linear, so each rank gets all that it may name");
        remark::tell_at(region.module(), location, remark::Kind::Widened, &message);
    }
}

/// Turns a loop into the `hpf.for` of an axis.
fn share_out(level: &Level, axis: usize) {
    let (old, limits) = (level.op, level.limits());
    let b = Builder::before(old);
    let draft = b
        .op::<hpf::For>()
        .axis(axis as i64)
        .lower_bound(limits.lower.build(b))
        .upper_bound(limits.upper.build(b))
        .step(b.index(level.step));
    let body = draft
        .with(hpf::TILE, old.get(hpf::TILE))
        .build()
        .region()
        .add_block(&[Type::index()]);
    let b = Builder::at_end(body, old.location());
    old.loop_index()
        .replace_with(level.index_at(&Poly::of(body.argument())).build(b));
    b.take_body(old.body());
    old.erase();
}

/// Gives each variable a key, which its writes keep up to date. Returns variables and keys.
fn keys(b: Builder, nest: &Nest, home: &Home, last: &LastValue) -> Vec<[Value; 2]> {
    let word = Type::integer(64);
    let stamps: Vec<_> = (last.writes.iter())
        .map(|&op| {
            (
                Builder::before(op),
                stamp(nest, home, op, last.contest.as_ref()),
            )
        })
        .collect();
    let length = stamps[0].1.len();
    let set = |b: Builder, key: Value, words: &[Poly]| {
        for (position, value) in (0..).zip(words) {
            b.store(
                b.convert(value.build(b), word),
                b.coordinate(key, b.index(position)),
            );
        }
    };
    let keyed = |&variable: &Value| {
        let key = b.local(word.sequence(&[Some(length as i64)]));
        set(b, key, &vec![0.into(); length]);
        for (b, words) in &stamps {
            let mut words = words.clone();
            if let Some(rival) = last.contest.as_ref().and_then(|contest| contest.unordered) {
                let [nan, number] = [MET_NAN, 1].map(|word| b.index(word));
                let own = b.select(build::is_nan(*b, rival), nan, number);
                words[0] = Poly::of(own).maximum(Poly::of(b.load(b.coordinate(key, b.index(0)))));
            }
            set(*b, key, &words);
        }
        [variable, key]
    };
    last.variables.iter().map(keyed).collect()
}

/// Words that are greater for the write that wins.
fn stamp(nest: &Nest, home: &Home, write: Op, contest: Option<&Contest>) -> Vec<Poly> {
    let mut time = Vec::new();
    let order = nest.root.walk();
    let position = |op: Op| order.iter().position(|&other| other == op);
    for level in home.chain.iter().map(|&number| &nest.levels[number]) {
        time.extend(match level.op.contains(write) {
            true => [1.into(), level.variable()],
            false if position(write) < position(level.op) => [0.into(), 0.into()],
            false => [2.into(), 0.into()],
        });
    }
    let mut words = vec![1.into()];
    if let Some(contest) = contest {
        let (b, mut value) = (Builder::before(write), write.to::<fir::Write>().value());
        if contest.is_by_size {
            value = b.op::<math::Absf>().operand(value).result(value.ty());
        }
        let rank = ordered(b, value);
        words.push(if contest.is_max { rank } else { -rank - 1 });
        if contest.is_strict {
            time = time.into_iter().map(|word| -word).collect();
        }
    }
    words.extend(time);
    words
}

/// An integer that compares as a number does.
fn ordered(b: Builder, number: Value) -> Poly {
    let word = Type::integer(64);
    let bits = match number.ty().real_bits() {
        Some(bits) => {
            let integer = Type::integer(bits);
            let bits = b.op::<arith::Bitcast>().in_(number).result(integer);
            let magnitude = b.binary(
                arith::Andi,
                bits,
                b.integer(
                    integer,
                    i64::MAX >> (64 - integer.integer_bits().unwrap_or(64)),
                ),
            );
            let is_negative = b.compare(Compare::Lt, bits, b.integer(integer, 0));
            b.select(
                is_negative,
                b.binary(arith::Subi, b.integer(integer, 0), magnitude),
                magnitude,
            )
        }
        None => number,
    };
    Poly::of(b.convert(bits, word))
}
