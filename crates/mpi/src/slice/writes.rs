//! The bytes that an instruction may write.

use super::points_to::{ENDLESS, PointsTo, Target};
use crate::calls::Passing;
use crate::operator::Type;
use crate::program::{Action, Foreign, FunctionId, Instruction, Operand};
use std::ops::Range;

/// No MPI has a larger status.
const MOST_STATUS_BYTES: i64 = 32;

/// What so many bytes from a pointer may cover.
pub(super) fn extent(pointers: &PointsTo, target: Target, bytes: Operand) -> Range<i64> {
    match bytes {
        Operand::Number(bytes) => target.touches(bytes.clamp(0, ENDLESS)),
        _ => pointers.onwards(target).touches(0),
    }
}

/// What a buffer of an MPI call may cover. Programs send several members of a COMMON block as one
/// buffer, so a count that is larger than a scalar goes on past it.
pub(super) fn buffer(pointers: &PointsTo, target: Target, call: &Instruction) -> Range<i64> {
    let own = pointers.onwards(target).touches(0);
    let Action::Mpi(described, ..) = call.action else {
        return own;
    };
    let count = described.position(&["count"]).map(|at| call.operands[at]);
    let is_scalar = target.is_exact() && own.end - own.start <= Type::Double.bytes();
    match is_scalar && count.is_some_and(|count| count != Operand::Number(1)) {
        true => own.start..ENDLESS,
        false => own,
    }
}

/// What an MPI call may write through one of its arguments.
pub(super) fn filled(
    pointers: &PointsTo,
    function: FunctionId,
    instruction: &Instruction,
    position: usize,
) -> Vec<(Target, Range<i64>)> {
    let Action::Mpi(call, ..) = instruction.action else {
        return Vec::new();
    };
    let bytes = |target: Target| match call.parameters[position] {
        (Passing::Filled, _) => Some((target, buffer(pointers, target, instruction))),
        (Passing::Out, "status") => Some((target, target.touches(MOST_STATUS_BYTES))),
        (Passing::Out, "address" | "lb" | "extent") => Some((target, target.touches(8))),
        // A wider handle is read from its start too.
        (Passing::Out, _) => Some((target, target.touches(4))),
        _ => None,
    };
    let targets = pointers.of(function, instruction.operands[position]);
    targets.into_iter().filter_map(bytes).collect()
}

/// What any other instruction may write.
pub(super) fn written(
    pointers: &PointsTo,
    function: FunctionId,
    instruction: &Instruction,
) -> Vec<(Target, Range<i64>)> {
    let operands = &instruction.operands;
    let (targets, bytes) = match instruction.action {
        Action::Store(ty) => (
            pointers.of(function, operands[0]),
            Operand::Number(ty.bytes()),
        ),
        Action::Copy | Action::Fill => (pointers.of(function, operands[0]), operands[2]),
        Action::Foreign(Foreign::Reads(_)) => {
            let given = operands
                .iter()
                .flat_map(|&pointer| pointers.of(function, pointer));
            (given.collect(), Operand::Unknown)
        }
        Action::Foreign(_) => (pointers.written(function, instruction), Operand::Unknown),
        _ => return Vec::new(),
    };
    let covered = |target| (target, extent(pointers, target, bytes));
    targets.into_iter().map(covered).collect()
}
