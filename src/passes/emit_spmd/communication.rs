//! The ops of the `comm` and `phase` dialects.

use super::arrays;
use crate::analysis::section::Subscript;
use crate::ir::{Builder, Compare, Form, Op, Result, Type, Value, arith, comm, hpf, phase};
use crate::passes::build::is_nan;
use crate::passes::runtime::{Runtime, Word, ends, list, pointer, words};
use ccopt_mapping::{Direction, Landing};
use ccopt_network::collective::Algorithm;
use ccopt_runtime::abi;
use ccopt_runtime::abi::{
    algorithm, category, contribution, direction, landing, membership, operator, order, scd_head,
};
use std::collections::HashMap;

pub(super) fn site(op: impl Into<Op>) -> Result<i64> {
    let op = op.into();
    let missing = || op.error(format!("{} needs --lower-scd first", op.name()));
    op.get(comm::Site::SITE).ok_or_else(missing)
}

fn algorithm(op: Op) -> Result<i64> {
    match op.get(comm::Site::ALGORITHM) {
        Some(Algorithm::Flat) => Ok(algorithm::FLAT),
        Some(Algorithm::Tree) => Ok(algorithm::TREE),
        Some(Algorithm::Butterfly) => Ok(algorithm::BUTTERFLY),
        Some(Algorithm::Ring) => Ok(algorithm::RING),
        Some(Algorithm::Halving) => Ok(algorithm::HALVING),
        Some(Algorithm::Torus) => Ok(algorithm::TORUS),
        None => {
            Err(op
                .error("the algorithm must be one of flat, tree, butterfly, ring, halving, torus"))
        }
    }
}

pub(super) fn scd(runtime: &Runtime, op: comm::Scd) -> Result<()> {
    if !op.result().is_used() {
        op.erase();
        return Ok(());
    }
    let bounds = op.ranges().read();
    let variables = bounds.len();
    let (landing, mut last) = match op.landing() {
        _ if op.has(comm::Scd::BESIDE) => (landing::BESIDE, op.beside()),
        Landing::Halo => (landing::HALO, op.tracked()),
        Landing::Buffer => (landing::BUFFER, op.tracked()),
        Landing::Stream => (landing::STREAM, op.tracked()),
        Landing::Held => (landing::HELD, op.tracked()),
    };
    let direction = match op.direction() {
        Direction::Fetch => direction::FETCH,
        Direction::Store => direction::STORE,
    };
    let mut items = vec![Word::from(0); scd_head::WORDS as usize];
    items.extend(ends(bounds));
    let subscripts = op.subscripts().read();
    for poly in (subscripts.iter()).chain(&op.home_subscripts().read()) {
        let subscript =
            Subscript::of(poly, variables).ok_or_else(|| op.error("a subscript is not affine"))?;
        items.push(subscript.constant.into());
        items.extend(subscript.coefficients.into_iter().map(Word::from));
        items.extend(match subscript.wrap {
            Some(wrap) => words![wrap.modulus, wrap.scale, wrap.base],
            None => words![0, 1, 0],
        });
    }

    last.resize(subscripts.len(), -1);
    items.extend(last.into_iter().map(Word::from));
    let head: [(i64, Word); scd_head::WORDS as usize] = [
        (scd_head::LENGTH, (items.len() as i64).into()),
        (scd_head::DIRECTION, direction.into()),
        (scd_head::LANDING, landing.into()),
        (scd_head::ELEMENT_BYTES, op.bytes().into()),
        (scd_head::FLAGGED, op.flagged().into()),
        (scd_head::ARRAY, op.array().into()),
        (scd_head::HOME, op.home().into()),
        (scd_head::VARIABLES, (variables as i64).into()),
    ];
    head.into_iter()
        .for_each(|(at, word)| items[at as usize] = word);
    let b = Builder::before(op);
    op.replace_with(&[b.convert(runtime.long_list(b, items), pointer())]);
    Ok(())
}

pub(super) fn buffer(runtime: &Runtime, op: comm::Buffer) {
    let b = Builder::before(op);
    op.replace_with(&[runtime.ask(b, abi::BUFFER, &words![op.scd()])]);
}

pub(super) fn exchange(runtime: &Runtime, op: comm::Transfer) -> Result<()> {
    let (b, site, count) = (Builder::before(op), site(op)?, op.scds().len() as i64);
    if op.data().is_empty() {
        return Err(op.error("an exchange cannot run without its data"));
    }
    let (scds, arrays) = (list(b, op.scds()), list(b, op.data()));
    let call =
        |function, how: i64| runtime.call(b, function, &words![site, how, count, scds, arrays]);
    match op.code() {
        comm::Pipeline => {
            call(abi::BEGIN, order::RELAY);
            b.take_all(op.body());
            runtime.call(b, abi::COMPLETE, &[]);
        }
        _ if op.early() => call(abi::BEGIN, order::EARLY),
        _ if op.broadcast()
            || op
                .get(comm::Site::ALGORITHM)
                .is_some_and(|own| own.is_split()) =>
        {
            call(abi::BROADCAST_SECTIONS, algorithm(*op)?)
        }
        _ => runtime.call(b, abi::EXCHANGE, &words![site, count, scds, arrays]),
    }
    op.erase();
    Ok(())
}

pub(super) fn wait(runtime: &Runtime, op: Op) {
    runtime.call(Builder::before(op), abi::COMPLETE, &[]);
    op.erase();
}

pub(super) fn stream(runtime: &Runtime, op: comm::Stream) -> Result<()> {
    let b = Builder::before(op);
    let arguments = words![site(op)?, op.scd(), op.array()];
    let stream = runtime.ask(b, abi::STREAM_OPEN, &arguments);
    let address = b.local(pointer());
    b.repeat(|b| {
        let length = runtime.ask(b, abi::STREAM_NEXT, &words![stream, address]);
        let goes_on = b.compare(Compare::Gt, length, b.index(0));
        let b = b.when(goes_on);
        let element = arrays::parts(op.array()).1;
        let chunk = arrays::describe(b, b.load(address), element, &[length]);
        let argument = op.body().argument();
        argument.replace_with(b.convert(chunk, argument.ty()));
        b.take_all(op.body());
        goes_on
    });
    op.erase();
    Ok(())
}

pub(super) fn element(runtime: &Runtime, op: comm::Element) -> Result<()> {
    let (b, site) = (Builder::before(op), site(op)?);
    let (array, indices, value) = (op.array(), list(b, op.indices()), op.value());
    match op.mode() {
        comm::Audience::Broadcast => {
            let arguments = words![site, algorithm(*op)?, array, indices, value];
            runtime.call(b, abi::BROADCAST_ELEMENT, &arguments)
        }
        comm::Audience::Collect => runtime.call(
            b,
            abi::COLLECT_ELEMENT,
            &words![site, array, indices, value],
        ),
    }
    op.erase();
    Ok(())
}

pub(super) fn broadcast(runtime: &Runtime, op: comm::Broadcast) -> Result<()> {
    let arguments = words![site(op)?, algorithm(*op)?, op.data(), op.bytes()];
    runtime.call(Builder::before(op), abi::BROADCAST, &arguments);
    op.erase();
    Ok(())
}

/// The category and the kind of a type, as `ccopt_reduce` takes them.
fn category_and_kind(ty: Type, module: Op) -> Option<[i64; 2]> {
    let real_kind = |ty: Type| {
        let bytes = i64::from(ty.real_bits()?) / 8;
        Some(bytes + i64::from(ty.is_bfloat()))
    };
    Some(if ty.form() == Form::Logical || ty == Type::integer(1) {
        [category::LOGICAL, ty.bytes(module)?]
    } else if let Some(bits) = ty.integer_bits() {
        [category::INTEGER, i64::from(bits) / 8]
    } else if let Some(part) = ty.complex_part() {
        [category::COMPLEX, real_kind(part)?]
    } else {
        [category::REAL, real_kind(ty)?]
    })
}

/// The category, the kind and the operator of an op that combines values of a type.
pub(super) fn reduction(op: Op, how: hpf::Operator, element: Type) -> Result<[i64; 3]> {
    let [category, kind] = category_and_kind(element, op.module())
        .ok_or_else(|| op.error(format!("values of type {element} cannot be reduced")))?;
    let code = match how {
        hpf::Operator::Sum => operator::SUM,
        hpf::Operator::Product => operator::PRODUCT,
        hpf::Operator::Max => operator::MAX,
        hpf::Operator::Min => operator::MIN,
        hpf::Operator::And => operator::AND,
        hpf::Operator::Or => operator::OR,
        hpf::Operator::Xor => operator::XOR,
        hpf::Operator::Eqv => operator::EQV,
    };
    // A NaN that a rank has kept is one that nothing in the serial loop would displace.
    let keeps_nan = element.real_bits().is_some() && matches!(code, operator::MAX | operator::MIN);
    let modifier = if keeps_nan { operator::KEEP_NAN } else { 0 };
    Ok([category, kind, code + modifier])
}

/// Gives `call` a copy of a scalar variable. While the runtime has not seen the variable's
/// address, LLVM can keep it in a register in the loops that set it.
fn through_copy(b: Builder, variable: Value, is_scalar: bool, call: impl FnOnce(Value)) {
    match variable
        .ty()
        .loaded()
        .filter(|ty| is_scalar && ty.is_trivial())
    {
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
fn met_nan(reduce: comm::Reduce) -> Option<Value> {
    let name = reduce.values().def()?.variable_name()?;
    let begins = |op: &Op| {
        op.cast::<comm::ReduceBegin>()
            .is_some_and(|op| op.values() == reduce.values())
    };
    let earlier = || reduce.earlier();
    let begin = earlier().find(begins)?;
    let mut selects: Vec<_> = earlier()
        .take_while(|&op| op != begin)
        .flat_map(Op::all::<arith::Select>)
        .collect();
    selects.retain(|op| op.get(hpf::RESTARTS) == Some(name));
    let b = Builder::after(selects.first().map(|_| begin)?);
    let flag = b.local(Type::integer(1));
    b.store(is_nan(b, b.load(reduce.values())), flag);
    for select in selects {
        let b = Builder::before(select);
        b.store(
            b.binary(arith::Ori, b.load(flag), is_nan(b, select.false_value())),
            flag,
        );
        select.remove(hpf::RESTARTS);
    }
    Some(Builder::before(reduce).load(flag))
}

pub(super) fn reduce_begin(runtime: &Runtime, op: comm::ReduceBegin) -> Result<()> {
    let (b, count) = (Builder::before(op), op.count());
    let [category, kind, how] = reduction(*op, op.op(), op.values().ty().element())?;
    through_copy(b, op.values(), count.constant() == Some(1), |values| {
        let arguments = words![values, count, category, kind, how];
        runtime.call(b, abi::REDUCE_BEGIN, &arguments)
    });
    op.erase();
    Ok(())
}

pub(super) fn reduce(runtime: &Runtime, op: comm::Reduce) -> Result<()> {
    let (b, count) = (Builder::before(op), op.count());
    let [category, kind, how] = reduction(*op, op.op(), op.values().ty().element())?;
    let own = runtime.ask(b, abi::MEMBERSHIP, &words![op.home()]);
    let is_first = b.compare(Compare::Eq, own, b.index(membership::FIRST));
    let is_root = b.compare(Compare::Eq, runtime.ask(b, abi::RANK, &[]), b.index(0));
    let contributes = b.binary(arith::Ori, is_first, is_root);
    let share = met_nan(op).map_or(b.index(1), |flag| {
        b.select(flag, b.index(contribution::MET_NAN), b.index(1))
    });
    let share = b.select(contributes, share, b.index(0));
    let (site, algorithm) = (site(op)?, algorithm(*op)?);
    through_copy(b, op.values(), count.constant() == Some(1), |values| {
        let arguments = words![site, algorithm, values, count, category, kind, how, share];
        runtime.call(b, abi::REDUCE, &arguments)
    });
    op.erase();
    Ok(())
}

pub(super) fn select(runtime: &Runtime, op: comm::Select) -> Result<()> {
    let (b, site, algorithm) = (Builder::before(op), site(op)?, algorithm(*op)?);
    let size = op.data().ty().loaded().and_then(|ty| ty.bytes(op.module()));
    let is_scalar = size.is_some() && size == op.bytes().constant();
    through_copy(b, op.data(), is_scalar, |data| {
        let arguments = words![site, algorithm, op.key(), op.words(), data, op.bytes()];
        runtime.call(b, abi::SELECT, &arguments)
    });
    op.erase();
    Ok(())
}

pub(super) fn setup(
    runtime: &Runtime,
    op: phase::Setup,
    phases: &HashMap<&str, i64>,
) -> Result<()> {
    let (b, scds) = (Builder::before(op), op.scds());
    let name = op.phase();
    let phase = (phases.get(name)).ok_or_else(|| op.error(format!("there is no phase {name}")))?;
    let arguments = words![*phase, scds.len() as i64, list(b, scds)];
    runtime.call(b, abi::SETUP, &arguments);
    op.erase();
    Ok(())
}

pub(super) fn flush(runtime: &Runtime, op: Op) {
    runtime.call(Builder::before(op), abi::FLUSH, &[]);
    op.erase();
}
