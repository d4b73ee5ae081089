//! From the marked and simplified copy of a program to the analysis's own IR.

mod call;
mod function;

use super::headers::Constants;
use super::mark::{Marks, scalar};
use super::names::Source;
use crate::ir::llvm::{Item, Kind, Opcode, Shape, Unit};
use ccopt_mpi::program::{
    Action, Block, End, Foreign, Function, Global, Instruction, Line, Operand,
};
use ccopt_mpi::{Program, Type};
use indexmap::IndexSet;
use std::collections::HashMap;

/// What gives the IR the form that [`Program`] asks for. No pass may move, copy or drop a call.
pub(crate) const PASSES: &str =
    "always-inline,function(sroa,lower-switch,fix-irreducible,loop-simplify,lcssa)";
/// What leaves out the paths of exceptions.
pub(crate) const WITHOUT_EXCEPTIONS: &str = "function(lower-invoke)";

/// A value with more scalars than this is not followed.
const MOST_SCALARS: usize = 256;

struct Translator {
    unit: Unit,
    marks: Marks,
    /// Of globals and functions.
    numbers: HashMap<Item, u32>,
    lines: IndexSet<Source>,
}

/// The program, and the source of each of its lines. `None` if it has no main program.
pub(crate) fn program(
    unit: Unit,
    marks: Marks,
    fortran: &Constants,
) -> Option<(Program, Vec<Source>)> {
    let (globals, functions) = (unit.globals(), unit.functions());
    let numbered = |items: &[Item]| Vec::from_iter(items.iter().copied().zip(0..));
    let numbers: HashMap<_, _> = [numbered(&globals), numbered(&functions)]
        .concat()
        .into_iter()
        .collect();
    let main = super::calls::main(unit)?;
    let lines = IndexSet::from([("unknown".into(), 0)]);
    let mut translator = Translator {
        unit,
        marks,
        numbers,
        lines,
    };
    let mut program = Program {
        main: translator.numbers[&main] as usize,
        globals: globals
            .iter()
            .map(|&global| translator.global(global))
            .collect(),
        ..Program::default()
    };
    for &function in &functions {
        program.functions.push(match function.has_body() {
            true => function::translate(&mut translator, function, function == main),
            false => translator.stub(function),
        });
    }
    for &global in &globals {
        let name = global.name();
        if let (Some(name), Some(value)) = (name.strip_prefix("ccopt_constant_"), global.contents())
        {
            let name = if name.contains("MPI_") {
                name.to_owned()
            } else {
                name.replace('_', " ")
            };
            program.constants[0].insert(name, translator.constant(value));
        }
    }
    let named = fortran
        .iter()
        .map(|(name, &number)| (name.clone(), Operand::Number(number)));
    program.constants[1].extend(named);
    if let Some((block, offset)) = &translator.marks.names.in_place
        && let Some(block) = globals.iter().position(|global| global.name() == *block)
    {
        program.constants[1].insert(
            "MPI_IN_PLACE".into(),
            Operand::Global(block as u32, *offset),
        );
    }
    let label = |(file, line): &Source| {
        format!("{}:{line}", file.file_name().unwrap_or_default().display())
    };
    program.lines = translator.lines.iter().map(label).collect();
    program.inputs = translator.marks.inputs.into_iter().collect();
    Some((program, translator.lines.into_iter().collect()))
}

impl Translator {
    fn line(&mut self, instruction: Item) -> Option<Line> {
        let source = self.marks.names.source(instruction)?;
        Some(self.lines.insert_full(source).0 as Line)
    }

    fn global(&self, global: Item) -> Global {
        let mut contents = Vec::new();
        global
            .contents()
            .inspect(|&value| self.flatten(value, 0, &mut contents));
        Global {
            bytes: self.unit.bytes(global.held()),
            contents: global.contents().map(|_| contents),
            members: self
                .marks
                .names
                .members
                .get(&global.name())
                .cloned()
                .unwrap_or_default(),
            is_exposed: global.is_public() && !global.is_read_only(),
        }
    }

    /// The scalars of a constant that are not zero.
    fn flatten(&self, value: Item, offset: i64, into: &mut Vec<(i64, Type, Operand)>) {
        if value.is_zero() || value.is_undefined() {
            return;
        }
        if let Some(ty) = scalar(self.unit, value.shape()) {
            return into.push((offset, ty, self.constant(value)));
        }
        for (at, (start, _)) in self.members(value.shape()).enumerate() {
            value
                .element(at)
                .inspect(|&member| self.flatten(member, offset + start, into));
        }
    }

    /// The members of a record or the elements of an array, with their offsets.
    fn members(&self, shape: Shape) -> Box<dyn Iterator<Item = (i64, Shape)>> {
        match self.unit.kind(shape) {
            Kind::Record(members) => Box::new(members.into_iter()),
            Kind::Array(count, element) => {
                let bytes = self.unit.bytes(element);
                Box::new((0..count as i64).map(move |at| (at * bytes, element)))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The scalars of a type, with their offsets. `None` if one is not followed.
    fn scalars(&self, shape: Shape) -> Option<Vec<(i64, Type)>> {
        let mut all = Vec::from_iter(scalar(self.unit, shape).map(|ty| (0, ty)));
        if matches!(self.unit.kind(shape), Kind::Other | Kind::Integer(65..)) {
            return None;
        }
        for (start, member) in self.members(shape) {
            let own = self.scalars(member)?.into_iter();
            all.extend(own.map(|(offset, ty)| (start + offset, ty)));
            (all.len() <= MOST_SCALARS).then_some(())?;
        }
        Some(all)
    }

    /// What a `getelementptr` adds: each index, its stride, and the bytes of the array that it is in.
    fn steps(&self, address: Item) -> Vec<(Option<Item>, i64, Option<i64>)> {
        let (mut shape, operands) = (address.held(), address.operands());
        let [_base, first, ref inner @ ..] = operands[..] else {
            return Vec::new();
        };
        let mut steps = vec![(Some(first), self.unit.bytes(shape), None)];
        for &index in inner {
            match self.unit.kind(shape) {
                Kind::Record(members) => {
                    let member = members[index.integer().unwrap_or(0) as usize];
                    steps.push((None, member.0, None));
                    shape = member.1;
                }
                Kind::Array(count, element) => {
                    // An array of one element may stand for a longer one.
                    steps.push((
                        Some(index),
                        self.unit.bytes(element),
                        (count > 1).then(|| self.unit.bytes(shape)),
                    ));
                    shape = element;
                }
                _ => steps.push((Some(index), 1, None)),
            }
        }
        steps
    }

    /// A scalar constant.
    fn constant(&self, value: Item) -> Operand {
        let Some(ty) = scalar(self.unit, value.shape()) else {
            return Operand::Unknown;
        };
        let number = value
            .integer()
            .map(|own| ty.wrap(own))
            .or(value.real().map(|own| ty.encode(own)));
        if let Some(number) = number.or(value.is_zero().then_some(0)) {
            return Operand::Number(number);
        }
        match (self.numbers.get(&value), value.opcode()) {
            (Some(&number), _) if value.is_function() => Operand::Function(number),
            (Some(&number), _) => Operand::Global(number, 0),
            (_, Some(Opcode::LLVMIntToPtr | Opcode::LLVMPtrToInt | Opcode::LLVMBitCast)) => {
                self.constant(value.base())
            }
            (_, Some(Opcode::LLVMGetElementPtr)) => {
                let step = |(index, stride, _): (Option<Item>, i64, _)| {
                    Some(index.map_or(Some(1), Item::integer)? * stride)
                };
                match (
                    self.constant(value.base()),
                    self.steps(value).into_iter().map(step).sum::<Option<i64>>(),
                ) {
                    (Operand::Global(global, offset), Some(added)) => {
                        Operand::Global(global, offset + added)
                    }
                    (Operand::Number(start), Some(added)) => Operand::Number(start + added),
                    _ => Operand::Unknown,
                }
            }
            _ if value.is_undefined() => Operand::Undefined,
            _ => Operand::Unknown,
        }
    }

    /// Stands for a function without a body, when it is called through a pointer.
    fn stub(&mut self, function: Item) -> Function {
        use super::foreign::{Behaviour, behaviour};
        let name = function.name();
        let foreign = match behaviour(&name, true) {
            Behaviour::Missing | Behaviour::Unmodelled => {
                Foreign::Missing(name.clone(), self.marks.tags)
            }
            _ => Foreign::Library { links: false },
        };
        self.marks.tags += 1;
        let parameters = function.parameters().len() as u32;
        let call = Instruction {
            action: Action::Foreign(foreign),
            operands: (0..parameters).map(Operand::Register).collect(),
            results: parameters..parameters + 1,
            line: 0,
        };
        let end = End::Return(vec![Operand::Register(parameters)]);
        let blocks = vec![Block {
            phis: Vec::new(),
            instructions: vec![call],
            end,
            line: 0,
        }];
        Function {
            name,
            parameters,
            registers: parameters + 1,
            blocks,
        }
    }
}
