//! The ops of the `comm` and `phase` dialects.

use super::arrays;
use crate::analysis::nest::RESTARTS;
use crate::analysis::section::{self, Subscript};
use crate::ir::{Builder, Compare, Form, Op, Result, Type, Value};
use crate::passes::build::is_nan;
use crate::passes::runtime::{Runtime, Word, list, pointer, words};
use std::collections::HashMap;

/// The orders of `ccopt_begin`.
const EARLY: i64 = 0;
const RELAY: i64 = 1;

/// The number that `ccopt.h` gives to a keyword: its position in `choices`.
fn code(op: Op, name: &str, choices: &[&str]) -> Result<i64> {
    let position = choices.iter().position(|&word| op.text(name) == Some(word));
    (position.map(|position| position as i64))
        .ok_or_else(|| op.error(format!("the {name} must be one of {}", choices.join(", "))))
}

pub(super) fn site(op: Op) -> Result<i64> {
    (op.integer("site")).ok_or_else(|| op.error(format!("{} needs --lower-scd first", op.name())))
}

fn algorithm(op: Op) -> Result<i64> {
    code(op, "algorithm", &["flat", "tree", "butterfly"])
}

fn handles(b: Builder, values: &[Value]) -> Value {
    list(b, &values.iter().map(|&v| v.into()).collect::<Vec<_>>())
}

pub(super) fn scd(op: Op) -> Result<()> {
    /// `CCOPT_BESIDE`.
    const BESIDE: i64 = 4;
    if !op.result().is_used() {
        op.erase();
        return Ok(());
    }
    let bounds = section::expressions(op, "ranges");
    let variables = bounds.len() / 2;
    let (landing, last) = match op.has("beside") {
        true => (BESIDE, "beside"),
        false => (
            code(op, "landing", &["halo", "buffer", "stream", "held"])?,
            "tracked",
        ),
    };
    let mut items = Vec::from(words![
        code(op, "direction", &["fetch", "store"])?,
        landing,
        op.integer("bytes").unwrap_or_default(),
        i64::from(op.has("flagged")),
        op.operand(0),
        op.operand(1),
        variables as i64,
    ]);
    items.extend(bounds.into_iter().map(Word::from));
    let subscripts = section::expressions(op, "subscripts");
    for poly in (subscripts.iter()).chain(&section::expressions(op, "home_subscripts")) {
        let subscript =
            Subscript::of(poly, variables).ok_or_else(|| op.error("a subscript is not affine"))?;
        items.push(subscript.constant.into());
        items.extend(subscript.coefficients.into_iter().map(Word::from));
        items.extend(match subscript.wrap {
            Some(wrap) => words![wrap.modulus, wrap.scale, wrap.base],
            None => words![0, 1, 0],
        });
    }
    let mut last = op.integers(last);
    last.resize(subscripts.len(), -1);
    items.extend(last.into_iter().map(Word::from));
    items.insert(0, Word::from(items.len() as i64 + 1));
    let b = Builder::before(op);
    op.replace_with(&[b.convert(list(b, &items), pointer())]);
    Ok(())
}

pub(super) fn buffer(runtime: &Runtime, op: Op) {
    let b = Builder::before(op);
    op.replace_with(&[runtime.handle(b, "ccopt_buffer", &words![op.operand(0)])]);
}

/// `comm.exchange` and `comm.pipeline`.
pub(super) fn exchange(runtime: &Runtime, op: Op) -> Result<()> {
    let (b, lists) = (Builder::before(op), op.segments());
    if lists[1].is_empty() {
        return Err(op.error("an exchange cannot run without its data"));
    }
    let (name, how) = match op.name() {
        "comm.pipeline" => ("ccopt_begin", Some(RELAY)),
        _ if op.has("early") => ("ccopt_begin", Some(EARLY)),
        _ if op.has("broadcast") => ("ccopt_broadcast_sections", Some(algorithm(op)?)),
        _ => ("ccopt_exchange", None),
    };
    let mut arguments = Vec::from(words![site(op)?]);
    arguments.extend(how.map(Word::from));
    let count = lists[0].len() as i64;
    arguments.extend(words![count, handles(b, &lists[0]), handles(b, &lists[1])]);
    runtime.call(b, name, &arguments);
    if op.is("comm.pipeline") {
        b.take_all(op.body());
        runtime.call(b, "ccopt_complete", &[]);
    }
    op.erase();
    Ok(())
}

pub(super) fn wait(runtime: &Runtime, op: Op) {
    runtime.call(Builder::before(op), "ccopt_complete", &[]);
    op.erase();
}

pub(super) fn stream(runtime: &Runtime, op: Op) -> Result<()> {
    let b = Builder::before(op);
    let arguments = words![site(op)?, op.operand(0), op.operand(1)];
    let stream = runtime.handle(b, "ccopt_stream_open", &arguments);
    let address = b.local(pointer());
    b.repeat(|b| {
        let length = runtime.integer(b, "ccopt_stream_next", &words![stream, address]);
        let goes_on = b.compare(Compare::Gt, length, b.index(0));
        let b = b.when(goes_on);
        let element = arrays::parts(op.operand(1)).1;
        let chunk = arrays::describe(b, b.load(address), element, &[length]);
        let argument = op.body().arguments()[0];
        argument.replace_with(b.convert(chunk, argument.ty()));
        b.take_all(op.body());
        goes_on
    });
    op.erase();
    Ok(())
}

pub(super) fn element(runtime: &Runtime, op: Op) -> Result<()> {
    let mut arguments = Vec::from(words![
        site(op)?,
        op.operand(0),
        arrays::indices(op),
        op.operand(1)
    ]);
    let name = if op.text("mode") == Some("broadcast") {
        arguments.insert(1, algorithm(op)?.into());
        "ccopt_broadcast_element"
    } else {
        "ccopt_collect_element"
    };
    runtime.call(Builder::before(op), name, &arguments);
    op.erase();
    Ok(())
}

pub(super) fn broadcast(runtime: &Runtime, op: Op) -> Result<()> {
    let arguments = words![site(op)?, algorithm(op)?, op.operand(0), op.operand(1)];
    runtime.call(Builder::before(op), "ccopt_broadcast", &arguments);
    op.erase();
    Ok(())
}

/// `CCOPT_KEEP_NAN`.
const KEEP_NAN: i64 = 8;

/// The category and the kind of a type, as `ccopt_reduce` takes them.
fn category_and_kind(ty: Type, module: Op) -> Option<[i64; 2]> {
    let real_kind = |ty: Type| {
        let bytes = i64::from(ty.real_bits()?) / 8;
        Some(bytes + i64::from(ty.is_bfloat()))
    };
    Some(if ty.form() == Form::Logical || ty == Type::integer(1) {
        [3, ty.bytes(module)?]
    } else if let Some(bits) = ty.integer_bits() {
        [0, i64::from(bits) / 8]
    } else if let Some(part) = ty.complex_part() {
        [2, real_kind(part)?]
    } else {
        [1, real_kind(ty)?]
    })
}

/// The category, the kind and the operator of an op that combines values of a type.
pub(super) fn reduction(op: Op, element: Type) -> Result<[i64; 3]> {
    let [category, kind] = category_and_kind(element, op.module())
        .ok_or_else(|| op.error(format!("values of type {element} cannot be reduced")))?;
    let operators = ["sum", "product", "max", "min", "and", "or", "xor", "eqv"];
    // A NaN that a rank has kept is one that nothing in the serial loop would displace.
    let keeps_nan = element.real_bits().is_some() && matches!(op.text("op"), Some("max" | "min"));
    let modifier = if keeps_nan { KEEP_NAN } else { 0 };
    Ok([category, kind, code(op, "op", &operators)? + modifier])
}

/// Gives `call` a copy of a scalar variable. While the runtime has not seen the variable's
/// address, LLVM can keep it in a register in the loops that set it.
fn through_copy(b: Builder, variable: Value, call: impl FnOnce(Value)) {
    match variable.ty().loaded().filter(|ty| ty.is_trivial()) {
        None => call(variable),
        Some(ty) => {
            let copy = b.local(ty);
            b.store(b.load(variable), copy);
            call(copy);
            b.store(b.load(copy), variable);
        }
    }
}

/// Whether a NaN has displaced this rank's value for a `comm.reduce`, if one can.
fn met_nan(reduce: Op) -> Option<Value> {
    let name = reduce.operand(0).def()?.attr("uniq_name")?;
    let begins = |op: &Op| op.is("comm.reduce_begin") && op.operand(0) == reduce.operand(0);
    let earlier = || std::iter::successors(reduce.previous(), |op| op.previous());
    let begin = earlier().find(begins)?;
    let mut selects: Vec<_> = earlier()
        .take_while(|&op| op != begin)
        .flat_map(Op::walk)
        .collect();
    selects.retain(|op| op.attr(RESTARTS) == Some(name));
    let b = Builder::after(selects.first().map(|_| begin)?);
    let flag = b.local(Type::integer(1));
    b.store(is_nan(b, b.load(reduce.operand(0))), flag);
    for select in selects {
        let b = Builder::before(select);
        b.store(
            b.binary("arith.ori", b.load(flag), is_nan(b, select.operand(2))),
            flag,
        );
        select.remove_attr(RESTARTS);
    }
    Some(Builder::before(reduce).load(flag))
}

/// `comm.reduce_begin` and `comm.reduce`.
pub(super) fn reduce(runtime: &Runtime, op: Op) -> Result<()> {
    let (b, variable, count) = (Builder::before(op), op.operand(0), op.operand(1));
    let [category, kind, operator] = reduction(op, variable.ty().element())?;
    let mut after = Vec::from(words![count, category, kind, operator]);
    let (name, before) = if op.is("comm.reduce") {
        let membership = runtime.integer(b, "ccopt_membership", &words![op.operand(2)]);
        let is_first = b.compare(Compare::Eq, membership, b.index(2));
        let is_root = b.compare(
            Compare::Eq,
            runtime.integer(b, "ccopt_rank", &[]),
            b.index(0),
        );
        let contributes = b.binary("arith.ori", is_first, is_root);
        let share = met_nan(op).map_or(b.index(1), |flag| b.select(flag, b.index(2), b.index(1)));
        after.push(b.select(contributes, share, b.index(0)).into());
        ("ccopt_reduce", words![site(op)?, algorithm(op)?].to_vec())
    } else {
        ("ccopt_reduce_begin", Vec::new())
    };
    let call =
        |values: Value| runtime.call(b, name, &[before, vec![values.into()], after].concat());
    if count.constant() == Some(1) {
        through_copy(b, variable, call);
    } else {
        call(variable);
    }
    op.erase();
    Ok(())
}

pub(super) fn select(runtime: &Runtime, op: Op) -> Result<()> {
    let (b, variable, bytes) = (Builder::before(op), op.operand(0), op.operand(1));
    let length = op.integer("words").unwrap_or_default();
    let before = words![site(op)?, algorithm(op)?, op.operand(2), length];
    let call = |data: Value| {
        let arguments = [&before[..], &words![data, bytes]].concat();
        runtime.call(b, "ccopt_select", &arguments);
    };
    let size = variable.ty().loaded().and_then(|ty| ty.bytes(op.module()));
    if size.is_some() && size == bytes.constant() {
        through_copy(b, variable, call);
    } else {
        call(variable);
    }
    op.erase();
    Ok(())
}

pub(super) fn setup(runtime: &Runtime, op: Op, phases: &HashMap<&str, i64>) -> Result<()> {
    let (b, scds) = (Builder::before(op), op.operands());
    let name = op.text("phase").unwrap_or_default();
    let phase = (phases.get(name)).ok_or_else(|| op.error(format!("there is no phase {name}")))?;
    let arguments = words![*phase, scds.len() as i64, handles(b, &scds)];
    runtime.call(b, "ccopt_setup", &arguments);
    op.erase();
    Ok(())
}

pub(super) fn flush(runtime: &Runtime, op: Op) {
    runtime.call(Builder::before(op), "ccopt_flush", &[]);
    op.erase();
}
