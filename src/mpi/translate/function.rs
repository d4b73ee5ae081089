//! One function. A record or an array in a register becomes its scalars.

use super::Translator;
use crate::ir::llvm::{IntegerTest, Item, Opcode, RealTest, Shape};
use crate::mpi::mark;
use crate::mpi::mark::scalar;
use ccopt_mpi::program::{Action, Block, End, Foreign, Function, Instruction, Line, Operand, Phi};
use ccopt_mpi::{Operator, Type};
use std::collections::{HashMap, HashSet};

pub(super) struct Body<'a> {
    pub translator: &'a mut Translator,
    values: HashMap<Item, Vec<Operand>>,
    registers: u32,
    instructions: Vec<Instruction>,
    line: Line,
}

/// The blocks that can run, each before those that it dominates.
fn order(function: Item) -> Vec<Item> {
    let successors = |block: Item| {
        let end = block.instructions().pop();
        end.map(Item::successors).unwrap_or_default()
    };
    let (mut order, mut seen) = (
        vec![function.blocks()[0]],
        HashSet::from([function.blocks()[0]]),
    );
    for at in 0.. {
        let Some(&block) = order.get(at) else { break };
        let targets = successors(block).into_iter();
        order.extend(targets.filter(|&next| seen.insert(next)));
    }
    order
}

pub(super) fn translate(translator: &mut Translator, function: Item, is_main: bool) -> Function {
    let mut body = Body {
        translator,
        values: HashMap::new(),
        registers: 0,
        instructions: Vec::new(),
        line: 0,
    };
    function
        .parameters()
        .into_iter()
        .for_each(|parameter| _ = body.define(parameter));
    let (parameters, order) = (body.registers, order(function));
    let numbers: HashMap<_, _> = order.iter().copied().zip(0..).collect();
    let mut all = order.iter().flat_map(|block| block.instructions());
    body.line = all.find_map(|own| body.translator.line(own)).unwrap_or(0);
    for (parameter, name) in function
        .parameters()
        .into_iter()
        .zip(["argc", "argv"])
        .filter(|(own, _)| is_main && !own.users().is_empty())
    {
        let ty = scalar(body.translator.unit, parameter.shape()).unwrap_or(Type::Pointer);
        let action = Action::Input(body.translator.marks.input(name), ty);
        let value = body.emit(action, &[], 1);
        body.values.insert(parameter, value);
    }
    let mut blocks = Vec::from_iter(order.iter().map(|&block| body.block(block, &numbers)));
    for (block, source) in blocks.iter_mut().zip(&order) {
        for phi in source
            .instructions()
            .into_iter()
            .filter(|own| own.opcode() == Some(Opcode::LLVMPHI))
        {
            let incoming = phi.predecessors().into_iter().zip(phi.operands());
            let incoming: Vec<_> = incoming
                .filter_map(|(from, value)| Some((*numbers.get(&from)?, body.all(value))))
                .collect();
            for (at, result) in body.all(phi).into_iter().enumerate() {
                if let Operand::Register(result) = result {
                    let incoming = incoming
                        .iter()
                        .map(|(from, values)| (*from, values[at]))
                        .collect();
                    block.phis.push(Phi { result, incoming });
                }
            }
        }
    }
    Function {
        name: function.name(),
        parameters,
        registers: body.registers,
        blocks,
    }
}

impl Body<'_> {
    /// The number of scalars in a value of a type. One that is not followed has one.
    pub(super) fn width(&self, shape: Shape) -> usize {
        self.translator
            .scalars(shape)
            .map_or(1, |scalars| scalars.len())
    }

    fn fresh(&mut self, count: usize) -> std::ops::Range<u32> {
        self.registers += count as u32;
        self.registers - count as u32..self.registers
    }

    fn define(&mut self, value: Item) -> Vec<Operand> {
        let registers =
            Vec::from_iter(self.fresh(self.width(value.shape())).map(Operand::Register));
        self.values.insert(value, registers.clone());
        registers
    }

    pub(super) fn all(&self, value: Item) -> Vec<Operand> {
        if let Some(known) = self.values.get(&value) {
            return known.clone();
        }
        let (translator, shape) = (&self.translator, value.shape());
        if scalar(translator.unit, shape).is_some() {
            return vec![translator.constant(value)];
        }
        let members = translator.members(shape).enumerate();
        let members = members.map(|(at, _)| {
            value
                .is_constant()
                .then(|| Some(self.all(value.element(at)?)))?
        });
        let members = translator
            .scalars(shape)
            .and_then(|_| members.collect::<Option<Vec<_>>>());
        members.map_or_else(
            || vec![Operand::Unknown; self.width(shape)],
            |members| members.concat(),
        )
    }

    pub(super) fn one(&self, value: Item) -> Operand {
        self.all(value).first().copied().unwrap_or(Operand::Unknown)
    }

    pub(super) fn emit(
        &mut self,
        action: Action,
        operands: &[Operand],
        results: usize,
    ) -> Vec<Operand> {
        let results = self.fresh(results);
        self.instructions.push(Instruction {
            action,
            operands: operands.to_vec(),
            results: results.clone(),
            line: self.line,
        });
        results.map(Operand::Register).collect()
    }

    pub(super) fn compute(
        &mut self,
        operator: Operator,
        ty: Type,
        operands: &[Operand],
    ) -> Operand {
        self.emit(Action::Compute(operator, ty), operands, 1)[0]
    }

    fn offset(
        &mut self,
        pointer: Operand,
        index: Operand,
        stride: i64,
        within: Option<i64>,
    ) -> Operand {
        match (pointer, index) {
            _ if stride == 0 || index == Operand::Number(0) => pointer,
            (Operand::Global(global, offset), Operand::Number(index)) => {
                Operand::Global(global, offset.wrapping_add(index.wrapping_mul(stride)))
            }
            _ => self.emit(Action::Offset { stride, within }, &[pointer, index], 1)[0],
        }
    }

    fn block(&mut self, block: Item, numbers: &HashMap<Item, usize>) -> Block {
        let (mut end, mut line) = (None, 0);
        for instruction in block.instructions() {
            self.line = self.translator.line(instruction).unwrap_or(self.line);
            let (count, operands) = (self.instructions.len(), instruction.operands());
            let own = match instruction.opcode() {
                Some(Opcode::LLVMBr) => Some(match instruction.successors()[..] {
                    [then, otherwise] => End::Branch(
                        self.one(instruction.base()),
                        [numbers[&then], numbers[&otherwise]],
                    ),
                    _ => End::Jump(numbers[&instruction.successors()[0]]),
                }),
                Some(Opcode::LLVMRet) => Some(End::Return(
                    operands.iter().flat_map(|&own| self.all(own)).collect(),
                )),
                Some(Opcode::LLVMUnreachable) => Some(End::Fault),
                _ => ending(instruction),
            };
            if own.is_none() {
                let values = self.instruction(instruction, &operands);
                let unknown = || vec![Operand::Unknown; self.width(instruction.shape())];
                self.values
                    .insert(instruction, values.unwrap_or_else(unknown));
            }
            // What follows a call that ends the rank is translated only for its uses.
            if end.is_some() {
                self.instructions.truncate(count);
                self.values.insert(
                    instruction,
                    vec![Operand::Undefined; self.width(instruction.shape())],
                );
            } else {
                (end, line) = (own, self.line);
            }
        }
        Block {
            phis: Vec::new(),
            instructions: std::mem::take(&mut self.instructions),
            end: end.unwrap_or(End::Fault),
            line,
        }
    }

    /// `None` if its value is not followed.
    fn instruction(&mut self, instruction: Item, operands: &[Item]) -> Option<Vec<Operand>> {
        use Opcode::*;
        let (unit, shape) = (self.translator.unit, instruction.shape());
        Some(match (instruction.opcode()?, operands) {
            (LLVMPHI, _) => self.define(instruction),
            (LLVMCall, _) => self.call(instruction)?,
            (LLVMAlloca, &[count]) => {
                let each = unit.bytes(instruction.held());
                let bytes = count.integer().map_or(Operand::Unknown, |count| {
                    Operand::Number(count.saturating_mul(each))
                });
                self.emit(Action::Allocate { on_heap: false }, &[bytes], 1)
            }
            (LLVMGetElementPtr, &[base, ..]) => {
                let mut pointer = self.one(base);
                for (index, stride, within) in self.translator.steps(instruction) {
                    let index = index.map_or(Operand::Number(1), |index| self.one(index));
                    pointer = self.offset(pointer, index, stride, within);
                }
                vec![pointer]
            }
            (LLVMLoad, &[address]) => {
                let (start, scalars) = (self.one(address), self.translator.scalars(shape)?);
                let load = |(offset, ty)| {
                    let pointer = self.offset(start, Operand::Number(offset), 1, None);
                    self.emit(Action::Load(ty), &[pointer], 1)[0]
                };
                scalars.into_iter().map(load).collect()
            }
            (LLVMStore, &[value, address]) => self.store(value, self.one(address)),
            (LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMVAArg, &[address, ..]) => {
                let action = Action::Foreign(Foreign::Library { links: false });
                self.emit(action, &[self.one(address)], self.width(shape))
            }
            (LLVMSelect, &[condition, then, otherwise]) => {
                let condition = self.one(condition);
                let pairs = self.all(then).into_iter().zip(self.all(otherwise));
                pairs
                    .map(|(a, b)| self.emit(Action::Select, &[condition, a, b], 1)[0])
                    .collect()
            }
            (LLVMExtractValue, &[whole]) => {
                self.all(whole)[self.part(instruction, whole.shape())?].to_vec()
            }
            (LLVMInsertValue, &[whole, part]) => {
                let mut all = self.all(whole);
                all.splice(self.part(instruction, shape)?, self.all(part));
                all
            }
            (LLVMFreeze | LLVMAddrSpaceCast, &[value]) => self.all(value),
            (LLVMBitCast, &[value]) => scalar(unit, shape)
                .and(scalar(unit, value.shape()))
                .map(|_| self.all(value))?,
            (opcode, _) => {
                let from = scalar(unit, operands.first()?.shape())?;
                let to = scalar(unit, shape)?;
                let mut values = Vec::from_iter(operands.iter().map(|&operand| self.one(operand)));
                let (operator, is_swapped) = operator(instruction, opcode, to)?;
                if is_swapped {
                    values.reverse();
                }
                vec![self.compute(operator, from, &values)]
            }
        })
    }

    fn store(&mut self, value: Item, start: Operand) -> Vec<Operand> {
        let Some(scalars) = self.translator.scalars(value.shape()) else {
            let bytes = Operand::Number(self.translator.unit.bytes(value.shape()));
            let byte = if value.is_zero() {
                Operand::Number(0)
            } else {
                Operand::Unknown
            };
            return self.emit(Action::Fill, &[start, byte, bytes], 0);
        };
        for ((offset, ty), value) in scalars.into_iter().zip(self.all(value)) {
            let pointer = self.offset(start, Operand::Number(offset), 1, None);
            self.emit(Action::Store(ty), &[pointer, value], 0);
        }
        Vec::new()
    }

    /// Which scalars of an aggregate an instruction's indices name.
    fn part(&self, instruction: Item, mut shape: Shape) -> Option<std::ops::Range<usize>> {
        self.translator.scalars(shape)?;
        let mut start = 0;
        for index in instruction.indices() {
            let members = Vec::from_iter(self.translator.members(shape).take(index as usize + 1));
            let (last, before) = members.split_last()?;
            start += before
                .iter()
                .map(|member| self.width(member.1))
                .sum::<usize>();
            shape = last.1;
        }
        Some(start..start + self.width(shape))
    }
}

/// Also whether the operands change places.
fn operator(instruction: Item, opcode: Opcode, to: Type) -> Option<(Operator, bool)> {
    use {IntegerTest::*, Opcode::*, Operator::*, RealTest::*};
    let operator = match opcode {
        LLVMAdd | LLVMFAdd => Add,
        LLVMSub | LLVMFSub => Subtract,
        LLVMMul | LLVMFMul => Multiply,
        LLVMSDiv | LLVMFDiv => Divide,
        LLVMSRem | LLVMFRem => Remainder,
        LLVMUDiv => UnsignedDivide,
        LLVMURem => UnsignedRemainder,
        LLVMAnd => And,
        LLVMOr => Or,
        LLVMXor => Xor,
        LLVMShl => ShiftLeft,
        LLVMAShr => ShiftRight,
        LLVMLShr => UnsignedShift,
        LLVMFNeg => Negate,
        LLVMTrunc | LLVMSExt | LLVMFPTrunc | LLVMFPExt | LLVMSIToFP | LLVMFPToSI => Convert(to),
        LLVMPtrToInt | LLVMIntToPtr => Convert(to),
        LLVMZExt | LLVMUIToFP | LLVMFPToUI => UnsignedConvert(to),
        LLVMICmp => {
            let test = instruction.integer_test();
            let operator = match test {
                LLVMIntEQ => Equal,
                LLVMIntNE => NotEqual,
                LLVMIntSLT | LLVMIntSGT => Less,
                LLVMIntSLE | LLVMIntSGE => LessOrEqual,
                LLVMIntULT | LLVMIntUGT => UnsignedLess,
                LLVMIntULE | LLVMIntUGE => UnsignedLessOrEqual,
            };
            return Some((
                operator,
                matches!(test, LLVMIntSGT | LLVMIntSGE | LLVMIntUGT | LLVMIntUGE),
            ));
        }
        // A comparison with what is not a number is unknown, so ordered and unordered are alike.
        LLVMFCmp => match instruction.real_test() {
            LLVMRealOEQ | LLVMRealUEQ => Equal,
            LLVMRealONE | LLVMRealUNE => NotEqual,
            LLVMRealOLT | LLVMRealULT => Less,
            LLVMRealOLE | LLVMRealULE => LessOrEqual,
            LLVMRealOGT | LLVMRealUGT => return Some((Less, true)),
            LLVMRealOGE | LLVMRealUGE => return Some((LessOrEqual, true)),
            _ => return None,
        },
        _ => return None,
    };
    Some((operator, false))
}

/// How a call ends the rank, if it does.
fn ending(instruction: Item) -> Option<End> {
    match &*instruction.call()?.0.name() {
        mark::STOP => Some(End::Stop),
        mark::ABORT => Some(End::Abort),
        _ => None,
    }
}
