//! Recognises the variables into which a nest only accumulates.
//!
//! Every value that is loaded from such a variable is combined, by one operator, with values that
//! do not come from it, and is then stored where it came from.

use super::survey::Survey;
use super::variables::LastValue;
use crate::analysis::dependence::{Reference, element_type};
use crate::analysis::memory::{self, Access};
use crate::analysis::nest::RESTARTS;
use crate::analysis::poly::Poly;
use crate::ir::{Block, Compare, Form, Op, Type, Value};
use crate::passes::build::is_reducible;
use std::collections::HashSet;

/// `IF (x > best) best = x`, or its like.
pub(super) struct Contest {
    pub branch: Op,
    pub store: Op,
    pub is_max: bool,
    /// Whether the first of equal values wins.
    pub is_strict: bool,
    /// Whether the test is on absolute values, and the winner keeps its sign.
    pub is_by_size: bool,
    /// The value that challenges the best one, if it also wins when either is a NaN.
    pub unordered: Option<Value>,
}

/// The operator of `hpf.reduction`, if these references to one variable make a reduction.
pub(super) fn operator(survey: &Survey, references: &[Reference]) -> Option<&'static str> {
    let mut operators = HashSet::new();
    let mut seen = HashSet::new();
    for load in references.iter().filter(|reference| reference.touch.reads) {
        let ty = load.op.is("fir.load").then(|| load.op.result().ty())?;
        (is_reducible(ty) && ty == element_type(memory::root(load.address))).then_some(())?;
        let mut pending = load.op.result().uses();
        while let Some((user, position)) = pending.pop() {
            // An op with two such operands would count the variable twice.
            seen.insert(user).then_some(())?;
            match user.name() {
                "fir.store" | "hlfir.assign" => {
                    is_same(survey, user.operand(1), load.address).then_some(())?;
                    continue;
                }
                _ if order(user).is_some() => {
                    if !user
                        .result()
                        .users()
                        .into_iter()
                        .all(|select| selected(survey, select).is_some())
                    {
                        let contest = Contest::of(survey, load).filter(|c| {
                            c.unordered.is_none() && writers(survey, c.branch) == [c.store]
                        })?;
                        operators.insert(if contest.is_max { "max" } else { "min" });
                        seen.insert(contest.store);
                    }
                    continue;
                }
                "hlfir.no_reassoc" => {}
                "fir.convert" if keeps_meaning(user.operand(0).ty(), user.result().ty()) => {}
                "arith.select" if position > 0 => drop(operators.insert(selected(survey, user)?)),
                _ => drop(operators.insert(combines(user, position)?)),
            }
            pending.extend(user.result().uses());
        }
    }
    let is_accounted =
        |reference: &Reference| !reference.touch.writes || seen.contains(&reference.op);
    let operator = operators.iter().next().copied();
    operator.filter(|_| operators.len() == 1 && references.iter().all(is_accounted))
}

fn keeps_meaning(from: Type, to: Type) -> bool {
    let is_logical = |ty: Type| ty.form() == Form::Logical || ty == Type::integer(1);
    let kind = |ty: Type| {
        (
            is_logical(ty),
            ty.real_bits().is_some(),
            ty.complex_part().is_some(),
        )
    };
    kind(from) == kind(to)
}

/// The operator by which an op adds something to its operand at `position`.
fn combines(op: Op, position: usize) -> Option<&'static str> {
    let is_logical = op.operand(0).ty() == Type::integer(1);
    Some(match (op.name(), position) {
        ("arith.addi" | "arith.addf" | "fir.addc" | "complex.add", _) => "sum",
        ("arith.subi" | "arith.subf" | "fir.subc" | "complex.sub", 0) => "sum",
        ("arith.muli" | "arith.mulf" | "fir.mulc" | "complex.mul", _) | ("arith.divf", 0) => {
            "product"
        }
        ("arith.maxsi" | "arith.maxnumf", _) => "max",
        ("arith.minsi" | "arith.minnumf", _) => "min",
        ("arith.andi", _) => "and",
        ("arith.ori", _) => "or",
        ("arith.xori", _) => "xor",
        _ if is_logical && Compare::of(op) == Some(Compare::Ne) => "xor",
        _ if is_logical && Compare::of(op) == Some(Compare::Eq) => "eqv",
        _ => return None,
    })
}

/// Whether a comparison holds if its first operand is the greater, and whether it is strict.
fn order(op: Op) -> Option<(bool, bool)> {
    match (op.name(), op.integer("predicate")?) {
        ("arith.cmpf", 2) | ("arith.cmpi", 4) => Some((true, true)),
        ("arith.cmpf", 3) | ("arith.cmpi", 5) => Some((true, false)),
        ("arith.cmpf", 4) | ("arith.cmpi", 2) => Some((false, true)),
        ("arith.cmpf", 5) | ("arith.cmpi", 3) => Some((false, false)),
        _ => None,
    }
}

/// The operator, if `op` selects the greater or the lesser of two values.
fn selected(survey: &Survey, op: Op) -> Option<&'static str> {
    let test = op.is("arith.select").then(|| op.operand(0).def())??;
    let (is_greater, _) = order(test)?;
    let matches = |first: usize| {
        is_same(survey, test.operand(first), op.operand(1))
            && is_same(survey, test.operand(1 - first), op.operand(2))
    };
    let first = (0..2).find(|&first| matches(first))?;
    Some(if is_greater == (first == 0) {
        "max"
    } else {
        "min"
    })
}

/// The ops in `scope` that write memory.
fn writers(survey: &Survey, scope: Op) -> Vec<Op> {
    let mut ops = scope.walk();
    ops.retain(|&op| {
        survey
            .memory
            .accesses(op)
            .iter()
            .any(|access| access.touch.writes)
    });
    ops
}

/// Whether an op that stands between two others may write the variable at `address`.
fn is_written_between(survey: &Survey, address: Value, ends: [Op; 2]) -> bool {
    let root = memory::root(address);
    let mut around = std::iter::once(survey.nest.root).chain(survey.nest.root.ancestors());
    let scope = around.find(|op| ends.iter().all(|&end| op.contains(end)));
    let scope = scope.expect("both are in one function");
    let mut ops = scope.walk();
    let block = |end: Op| {
        let mut around = std::iter::once(end).chain(end.ancestors()).map(Op::block);
        around.find(|block| block.parent() == scope)
    };
    if block(ends[0]) == block(ends[1]) {
        let [a, b] = ends.map(|end| ops.iter().position(|&op| op == end).unwrap_or(0));
        // A loop around one end brings its later ops between them too.
        let loops = ends[1].ancestors().chain(ends[0].ancestors());
        let apart =
            loops.filter(|op| !op.is("fir.if") && !ends.iter().all(|&end| op.contains(end)));
        ops = ops[a.min(b)..a.max(b)]
            .iter()
            .copied()
            .chain(apart.flat_map(Op::walk))
            .collect();
    }
    survey
        .memory
        .footprint_of(&ops)
        .touch(survey.memory, root)
        .writes
}

/// Whether two values are always equal.
fn is_same(survey: &Survey, one: Value, other: Value) -> bool {
    if one == other || (one.ty().integer_bits().is_some() && Poly::of(one) == Poly::of(other)) {
        return true;
    }
    let Some((a, b)) = one.def().zip(other.def()) else {
        return false;
    };
    let memory = survey.memory;
    let is_steady = |access: &Access| {
        !access.touch.writes && !is_written_between(survey, access.address, [a, b])
    };
    let is_function = (a.regions().is_empty() || a.is("fir.if"))
        && !matches!(a.name(), "fir.alloca" | "fir.allocmem")
        && (!memory::is_call(a) || memory.summary(a).uses_only_arguments())
        && memory.accesses(a).iter().all(is_steady);
    let position = |op: Op, value| op.results().iter().position(|&result| result == value);
    let inputs = |op: Op| {
        let ends = op.blocks().into_iter().filter_map(Block::terminator);
        let parts = std::iter::once(op).chain(ends);
        parts.flat_map(Op::operands).collect::<Vec<_>>()
    };
    let (left, right) = (inputs(a), inputs(b));
    (a.name(), one.ty(), left.len(), position(a, one))
        == (b.name(), other.ty(), right.len(), position(b, other))
        && is_function
        && a.attr_names()
            .into_iter()
            .chain(b.attr_names())
            .all(|name| a.attr(name) == b.attr(name))
        && left
            .into_iter()
            .zip(right)
            .all(|(x, y)| is_same(survey, x, y))
}

impl Contest {
    /// The contest in which a load gives the best value so far.
    fn of(survey: &Survey, load: &Reference) -> Option<Self> {
        let only_user = |value: Value| match value.uses()[..] {
            [only] => Some(only),
            _ => None,
        };
        let (mut test, mut position) =
            only_user(load.op.is("fir.load").then(|| load.op.result())?)?;
        let is_by_size = test.is("math.absf");
        if is_by_size {
            (test, position) = only_user(test.result())?;
        }
        let (mut is_greater, mut is_strict) = order(test)?;
        let mut rival = test.operand(1 - position);
        if is_by_size {
            rival = rival.def_named("math.absf")?.operand(0);
        }
        let (mut branch, mut is_negated) = (only_user(test.result())?.0, false);
        // `IF (x <= best) GOTO` and CYCLE leave a negated test.
        let negates =
            |op: Op| op.is("arith.xori") && op.operand(1).constant().is_some_and(|bit| bit != 0);
        while matches!(branch.name(), "fir.convert" | "hlfir.no_reassoc") || negates(branch) {
            if negates(branch) {
                (is_greater, is_strict, is_negated) = (!is_greater, !is_strict, !is_negated);
            }
            branch = only_user(branch.result())?.0;
        }
        (branch.is("fir.if") && branch.results().is_empty()).then_some(())?;
        let takes_over = |op: &Op| {
            matches!(op.name(), "fir.store" | "hlfir.assign")
                && is_same(survey, op.operand(1), load.address)
                && is_same(survey, op.operand(0), rival)
        };
        let store = branch.body().ops().into_iter().find(takes_over)?;
        let contest = Self {
            branch,
            store,
            is_max: is_greater == (position == 1),
            is_strict,
            is_by_size,
            unordered: (is_negated && test.is("arith.cmpf")).then_some(rival),
        };
        (!is_written_between(survey, load.address, [load.op, branch])).then_some(contest)
    }
}

/// A search for the best value that notes more with it: its sign, or other scalars such as its place.
pub(super) fn contest_with_companions(
    survey: &Survey,
    references: &[Reference],
) -> Option<LastValue> {
    let [load, _] = references else { return None };
    let contest = Contest::of(survey, load)
        .filter(|_| load.address.ty().element().complex_part().is_none())?;
    let writes = writers(survey, contest.branch);
    let variable = |&op: &Op| {
        let is_store = matches!(op.name(), "fir.store" | "hlfir.assign")
            && op.block() == contest.branch.body();
        let root = is_store
            .then(|| op.operand(1))
            .filter(|address| address.ty().rank() == 0)?;
        let count = survey.written.get(&root)?.len();
        (count == 1 || op == contest.store).then_some(root)
    };
    let mut variables: Vec<_> = writes.iter().map(variable).collect::<Option<_>>()?;
    variables.sort_by_key(|&root| root != load.address);
    let ty = load.op.result().ty();
    let fits_key = matches!(ty.real_bits().or(ty.integer_bits()), Some(8..=64));
    let is_wanted =
        (variables.len() > 1 || contest.is_by_size || contest.unordered.is_some()) && fits_key;
    is_wanted.then(|| LastValue {
        variables,
        writes: vec![contest.store],
        contest: Some(contest),
    })
}

/// Marks where a nest takes the MAX or MIN of a real scalar and another value, in the order of
/// arguments in which flang lets a NaN displace the scalar.
pub(super) fn mark_restarts(survey: &Survey, variable: Value) -> Option<()> {
    let name = variable.def()?.attr("uniq_name")?;
    (variable.ty().rank() == 0 && variable.ty().element().real_bits().is_some()).then_some(())?;
    let loads = survey
        .written
        .get(&memory::root(variable))?
        .iter()
        .filter(|r| r.touch.reads);
    let mut pending: Vec<_> = loads.flat_map(|load| load.op.result().uses()).collect();
    while let Some((user, position)) = pending.pop() {
        if user.is("arith.select") && position == 1 {
            user.set_attr(RESTARTS, name);
        }
        if order(user).is_none() {
            pending.extend(user.results().into_iter().flat_map(Value::uses));
        }
    }
    Some(())
}
