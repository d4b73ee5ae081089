//! Builds the `hpf.parallel` of a plan.

use super::home::Home;
use super::irregular::Hazards;
use super::plan::Plan;
use super::reductions::{Contest, mark_restarts};
use super::summary::{Summary, renumber};
use super::survey::Survey;
use super::variables::LastValue;
use crate::analysis::dependence::indices;
use crate::analysis::memory;
use crate::analysis::nest::{Level, Nest, ON_HOME, TILE};
use crate::analysis::poly::Poly;
use crate::ir::{Attr, Builder, Compare, Op, Type, Value};
use crate::passes::{build, remark};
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
        nest.levels[number].op.set_attr(TILE, Attr::unit());
    } else if let Some(carried) = summaries.iter().find(|summary| summary.is_carried) {
        let (name, location) = (memory::name(carried.array), carried.elements[0].location());
        let message =
            format!("ranks take turns in this loop, because it is a recurrence in '{name}'");
        remark(region.module(), location, "serial", &message);
    }
    for hint in &survey.hints {
        let (op, element) = (hint.reference.op, hint.element);
        if hint.owners != home.owners {
            remark(region.module(), op.location(), "hint", super::UNFOLLOWED);
        }
        op.erase();
        element.erase();
    }
    for (variable, operator) in variables.reductions {
        if matches!(operator, "max" | "min") {
            mark_restarts(survey, variable);
        }
        inside
            .op("hpf.reduction")
            .attr("op", Attr::string(operator))
            .operands(&[variable])
            .build();
    }
    for last in &variables.last_values {
        let keys = keys(before, nest, &home, last);
        for key in &keys {
            inside.op("hpf.last_value").operands(key).build();
        }
        if let Some(branch) = again.filter(|_| meets_nan(last)) {
            let b = Builder::before(branch);
            let first = b.load(b.coordinate(keys[0][1], b.index(0)));
            let has_met = b.compare(Compare::Eq, first, b.integer(first.ty(), MET_NAN));
            branch.set_operand(0, b.binary("arith.ori", branch.operand(0), has_met));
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
fn repetition(survey: &Survey) -> Op {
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
        .into_iter()
        .filter(|op| op.has(ON_HOME))
        .for_each(Op::erase);
    copy.mark_unlikely();
    inside.block().parent()
}

fn open(b: Builder, home: &Home) -> Op {
    let subscripts: Vec<_> = home
        .subscripts
        .iter()
        .map(|s| renumber(s, &home.axes))
        .collect();
    let ranges: Vec<_> = home.axes.values().cloned().collect();
    build::parallel(b, home.mapping, &subscripts, &ranges)
}

fn view(region: Op, name: &str, variable: Value) -> Value {
    let b = Builder::before(region);
    let bounds = build::bounds(b, variable);
    let mapping = build::replicate(b, name, &bounds);
    let ty = variable.ty().element().mapped(bounds.len());
    let view = b.op("hpf.view").operands(&[variable, mapping]).value(ty);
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
    let draft = build::section(b, "hpf.access", mode, array, subscripts, ranges, values);
    let mut draft = (draft.flag("local", summary.is_local)).flag("carried", summary.is_carried);
    let tile = summary
        .numbers
        .iter()
        .position(|&number| Some(number) == tile);
    if let Some(variable) = tile.filter(|_| summary.is_carried) {
        draft = draft.attr("tile", Attr::i64(variable as i64));
    }
    if summary.is_irregular {
        draft = draft.attr("irregular", Attr::string("inspected"));
    }
    if let Some(operator) = summary.operator {
        draft = draft.attr("op", Attr::string(operator));
    }
    let access = draft.value(array.ty());
    for &element in elements {
        if view.is_some() {
            let subscripts: Vec<_> = indices(element).into_iter().map(Poly::of).collect();
            let b = Builder::before(element);
            let mut address = build::element(b, access, &subscripts);
            if build::picks_part(element) {
                address = build::part(b, address, element);
            }
            element.replace_with(&[address]);
        } else {
            element.set_operand(0, access);
        }
    }
    if summary.is_widened {
        let name = memory::quoted(summary.array);
        let message =
            format!("a subscript of {name} is not linear, so each rank gets all that it may name");
        remark(region.module(), location, "widened", &message);
    }
}

/// Turns a loop into the `hpf.for` of an axis.
fn share_out(level: &Level, axis: usize) {
    let (old, limits) = (level.op, level.limits());
    let b = Builder::before(old);
    let operands = [
        limits.lower.build(b),
        limits.upper.build(b),
        b.index(level.step),
    ];
    let draft = b.op("hpf.for").attr("axis", Attr::i64(axis as i64));
    let draft = draft.flag(TILE, old.has(TILE));
    let body =
        draft.operands(&operands).regions(1).build().regions()[0].add_block(&[Type::index()]);
    let b = Builder::at_end(body, old.location());
    old.body().arguments()[0].replace_with(level.index_at(&Poly::of(body.arguments()[0])).build(b));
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
        let (b, mut value) = (Builder::before(write), write.operand(0));
        if contest.is_by_size {
            value = b.op("math.absf").operands(&[value]).value(value.ty());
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
            let bits = b.op("arith.bitcast").operands(&[number]).value(integer);
            let magnitude = b.binary(
                "arith.andi",
                bits,
                b.integer(
                    integer,
                    i64::MAX >> (64 - integer.integer_bits().unwrap_or(64)),
                ),
            );
            let is_negative = b.compare(Compare::Lt, bits, b.integer(integer, 0));
            b.select(
                is_negative,
                b.binary("arith.subi", b.integer(integer, 0), magnitude),
                magnitude,
            )
        }
        None => number,
    };
    Poly::of(b.convert(bits, word))
}
