//! Recognises the variables into which a nest only accumulates.
//!
//! Every value that is loaded from such a variable is combined, by one operator, with values that
//! do not come from it, and is then stored where it came from.

use super::survey::Survey;
use crate::ir::hpf::Operator;

use crate::analysis::dependence::{Reference, element_type};
use crate::analysis::memory::{self, Access};
use crate::analysis::poly::Poly;
use crate::ir::{
    Block, Compare, Form, Is, Op, Type, Use, Value, arith, complex, fir, hlfir, hpf, math,
};
use crate::passes::build::is_reducible;
use std::collections::HashSet;

/// Variables whose values after the region come from the rank that wins.
pub(super) struct LastValue {
    pub variables: Vec<Value>,
    pub writes: Vec<Op>,
    /// Without one, the rank that wrote last wins.
    pub contest: Option<Contest>,
}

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
pub(super) fn operator(survey: &Survey, references: &[Reference]) -> Option<Operator> {
    let mut operators = HashSet::new();
    let mut seen = HashSet::new();
    for load in references.iter().filter(|reference| reference.touch.reads) {
        let ty = load.op.is(fir::Load).then(|| load.op.result().ty())?;
        (is_reducible(ty) && ty == element_type(memory::root(load.address))).then_some(())?;
        let mut pending = load.op.result().uses();
        while let Some(operand) = pending.pop() {
            let user = operand.op;
            // An op with two such operands would count the variable twice.
            seen.insert(user).then_some(())?;
            match user.view() {
                Is::FirStore(_) | Is::HlfirAssign(_) => {
                    is_same(survey, user.to::<fir::Write>().target(), load.address).then_some(())?;
                    continue;
                }
                _ if order(user).is_some() => {
                    if !user
                        .result()
                        .users()
                        .all(|select| selected(survey, select).is_some())
                    {
                        let contest = Contest::of(survey, load).filter(|c| {
                            c.unordered.is_none() && writers(survey, c.branch) == [c.store]
                        })?;
                        operators.insert(if contest.is_max {
                            Operator::Max
                        } else {
                            Operator::Min
                        });
                        seen.insert(contest.store);
                    }
                    continue;
                }
                Is::HlfirNoReassoc(_) => {}
                Is::FirConvert(user) if keeps_meaning(user.value().ty(), user.result().ty()) => {}
                Is::ArithSelect(select) if operand != select.condition_use() => {
                    operators.insert(selected(survey, user)?);
                }
                _ => drop(operators.insert(combines(operand)?)),
            }
            pending.extend(user.result().uses());
        }
    }
    let is_accounted =
        |reference: &Reference| !reference.touch.writes || seen.contains(&reference.op);
    let operator = operators.iter().next().copied();
    let first = references.first()?;
    let (ty, root) = (
        element_type(memory::root(first.address)),
        memory::root(first.address),
    );
    let keeps_order = matches!(operator, Some(Operator::Sum | Operator::Product))
        && ty.complex_part().unwrap_or(ty).real_bits().is_some()
        && first.op.module().has(hpf::REPRODUCIBLE)
        && !root.def().is_some_and(|op| op.has(hpf::EXACT));
    operator.filter(|_| !keeps_order && operators.len() == 1 && references.iter().all(is_accounted))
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

/// The operator by which an op adds something to this operand.
fn combines(operand: Use) -> Option<Operator> {
    let op = operand.op.cast::<arith::Binary>()?;
    let is_logical = op.lhs().ty() == Type::integer(1);
    Some(match (op.code(), operand == op.lhs_use()) {
        (arith::Addi | arith::Addf | fir::Addc | complex::Add, _) => Operator::Sum,
        (arith::Subi | arith::Subf | fir::Subc | complex::Sub, true) => Operator::Sum,
        (arith::Muli | arith::Mulf | fir::Mulc | complex::Mul, _) | (arith::Divf, true) => {
            Operator::Product
        }
        (arith::Maxsi | arith::Maxnumf, _) => Operator::Max,
        (arith::Minsi | arith::Minnumf, _) => Operator::Min,
        (arith::Andi, _) => Operator::And,
        (arith::Ori, _) => Operator::Or,
        (arith::Xori, _) => Operator::Xor,
        _ if is_logical && Compare::of(op) == Some(Compare::Ne) => Operator::Xor,
        _ if is_logical && Compare::of(op) == Some(Compare::Eq) => Operator::Eqv,
        _ => return None,
    })
}

/// Whether a comparison holds if its first operand is the greater, and whether it is strict.
fn order(op: Op) -> Option<(bool, bool)> {
    use arith::CmpFPredicate::{Oge, Ogt, Ole, Olt};
    match (op.cast().map(arith::Cmpf::predicate), Compare::of(op)) {
        (Some(Ogt), _) | (_, Some(Compare::Gt)) => Some((true, true)),
        (Some(Oge), _) | (_, Some(Compare::Ge)) => Some((true, false)),
        (Some(Olt), _) | (_, Some(Compare::Lt)) => Some((false, true)),
        (Some(Ole), _) | (_, Some(Compare::Le)) => Some((false, false)),
        _ => None,
    }
}

/// The operator, if `op` selects the greater or the lesser of two values.
fn selected(survey: &Survey, op: Op) -> Option<Operator> {
    let select = op.cast::<arith::Select>()?;
    let test = select.condition().def_as::<arith::Binary>()?;
    let (is_greater, _) = order(*test)?;
    let picks = |winner, loser| {
        is_same(survey, winner, select.true_value()) && is_same(survey, loser, select.false_value())
    };
    let is_straight = picks(test.lhs(), test.rhs());
    (is_straight || picks(test.rhs(), test.lhs())).then_some(match is_greater == is_straight {
        true => Operator::Max,
        false => Operator::Min,
    })
}

/// The ops in `scope` that write memory.
fn writers(survey: &Survey, scope: Op) -> Vec<Op> {
    let ops = scope.walk().only(|&op| {
        survey
            .memory
            .accesses(op)
            .iter()
            .any(|access| access.touch.writes)
    });
    ops.collect()
}

/// Whether an op that stands between two others may write the variable at `address`.
fn is_written_between(survey: &Survey, address: Value, ends: [Op; 2]) -> bool {
    let root = memory::root(address);
    let mut around = survey.nest.root.outwards();
    let scope = around.find(|op| ends.iter().all(|&end| op.contains(end)));
    let scope = scope.expect("both are in one function");
    let mut ops = scope.walk();
    let block = |end: Op| {
        let mut around = end.outwards().map(Op::block);
        around.find(|block| block.parent() == scope)
    };
    if block(ends[0]) == block(ends[1]) {
        let [a, b] = ends.map(|end| ops.iter().position(|&op| op == end).unwrap_or(0));
        // A loop around one end brings its later ops between them too.
        let loops = ends[1].ancestors().chain(ends[0].ancestors());
        let apart = loops.filter(|op| !op.is(fir::If) && !ends.iter().all(|&end| op.contains(end)));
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
    let is_function = (a.regions().is_empty() || a.is(fir::If))
        && !matches!(a.code(), fir::Alloca | fir::Allocmem)
        && (!memory::is_call(a) || memory.summary(a).uses_only_arguments())
        && memory.accesses(a).iter().all(is_steady);
    let position = |op: Op, value| op.results().iter().position(|&result| result == value);
    let inputs = |op: Op| {
        let ends = op.blocks().filter_map(Block::terminator);
        let parts = std::iter::once(op).chain(ends);
        parts.flat_map(Op::operands).collect::<Vec<_>>()
    };
    let (left, right) = (inputs(a), inputs(b));
    a.is_like(b)
        && (one.ty(), left.len(), position(a, one)) == (other.ty(), right.len(), position(b, other))
        && is_function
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
        let mut best = only_user(load.op.is(fir::Load).then(|| load.op.result())?)?;
        let is_by_size = best.op.is(math::Absf);
        if is_by_size {
            best = only_user(best.op.result())?;
        }
        let (mut is_greater, mut is_strict) = order(best.op)?;
        let test = best.op.to::<arith::Binary>();
        let is_first = best == test.lhs_use();
        let mut rival = if is_first { test.rhs() } else { test.lhs() };
        if is_by_size {
            rival = rival.def_as::<math::Absf>()?.operand();
        }
        let (mut branch, mut is_negated) = (only_user(test.result())?.op, false);
        // `IF (x <= best) GOTO` and CYCLE leave a negated test.
        let negates = |op: Op| {
            op.cast::<arith::Xori>()
                .and_then(|op| op.rhs().constant())
                .is_some_and(|bit| bit != 0)
        };
        while matches!(branch.code(), fir::Convert | hlfir::NoReassoc) || negates(branch) {
            if negates(branch) {
                (is_greater, is_strict, is_negated) = (!is_greater, !is_strict, !is_negated);
            }
            branch = only_user(branch.result())?.op;
        }
        (branch.is(fir::If) && branch.results().is_empty()).then_some(())?;
        let takes_over = |op: &fir::Write| {
            is_same(survey, op.target(), load.address) && is_same(survey, op.value(), rival)
        };
        let store = *branch.body().all().find(takes_over)?;
        let contest = Self {
            branch,
            store,
            is_max: is_greater != is_first,
            is_strict,
            is_by_size,
            unordered: (is_negated && test.is(arith::Cmpf)).then_some(rival),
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
        let root = op.cast::<fir::Write>()?.target();
        (op.block() == contest.branch.body() && root.ty().rank() == 0).then_some(())?;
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
    let name = variable.def()?.variable_name()?;
    (variable.ty().rank() == 0 && variable.ty().element().real_bits().is_some()).then_some(())?;
    let loads = survey
        .written
        .get(&memory::root(variable))?
        .iter()
        .filter(|r| r.touch.reads);
    let mut pending: Vec<_> = loads.flat_map(|load| load.op.result().uses()).collect();
    while let Some(operand) = pending.pop() {
        let user = operand.op;
        if user.cast().map(arith::Select::true_value_use) == Some(operand) {
            user.set(hpf::RESTARTS, name);
        }
        if order(user).is_none() {
            pending.extend(user.results().into_iter().flat_map(Value::uses));
        }
    }
    Some(())
}
