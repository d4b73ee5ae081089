//! Finds the calls and the points of a module, in an order that is the same in a copy of it.

use crate::ir::llvm::{Inserter, Item, Opcode, Unit};
use ccopt_mpi::program::Language;
use ccopt_mpi::{Call, Passing};

/// A call of a function that has no body.
pub(super) struct Outgoing {
    pub instruction: Item,

    pub name: String,
    pub arguments: Vec<Item>,
}

pub(super) fn main(unit: Unit) -> Option<Item> {
    ["_QQmain", "main"]
        .into_iter()
        .find_map(|name| unit.function(name).filter(|own| own.has_body()))
}

/// A call's position here is its tag.
pub(super) fn outgoing(unit: Unit) -> Vec<Outgoing> {
    let outgoing = |instruction: Item| {
        let (callee, arguments) = instruction.call()?;
        let name = (callee.is_function() && !callee.has_body()).then(|| callee.name())?;
        Some(Outgoing {
            instruction,
            name,
            arguments,
        })
    };
    let blocks = unit.functions().into_iter().flat_map(Item::blocks);
    blocks
        .flat_map(Item::instructions)
        .filter_map(outgoing)
        .collect()
}

/// The instructions that start a block or follow a call.
pub(super) fn points(unit: Unit) -> Vec<Item> {
    unit.functions().into_iter().flat_map(points_of).collect()
}

pub(super) fn points_of(function: Item) -> Vec<Item> {
    let mut points = Vec::new();
    for block in function.blocks() {
        let mut is_point = true;
        for instruction in block.instructions() {
            if !matches!(
                instruction.opcode(),
                Some(Opcode::LLVMPHI | Opcode::LLVMAlloca | Opcode::LLVMLandingPad)
            ) {
                points.extend(is_point.then_some(instruction));
                is_point = instruction.call().is_some();
            }
        }
    }
    points
}

/// The language of an MPI function, and its name as [`Call`] has it.
pub(super) fn mpi_name(symbol: &str) -> Option<(Language, String)> {
    let after = |prefixes: [&str; 2]| {
        prefixes
            .iter()
            .find_map(|prefix| symbol.strip_prefix(prefix))
    };
    let fortran = || {
        Some((
            Language::Fortran,
            after(["mpi_", "pmpi_"])?.trim_end_matches('_').into(),
        ))
    };
    let c = after(["MPI_", "PMPI_"]).map(|name| (Language::C, name.to_lowercase()));
    c.or_else(fortran)
}

/// A call of a function that is modelled.
pub(super) struct Modelled {
    pub call: &'static Call,
    pub language: Language,
    /// One for each parameter.
    pub arguments: Vec<Item>,
    /// Where Fortran wants the error code.
    pub error: Option<Item>,
}

impl Modelled {
    pub(super) fn of(outgoing: &Outgoing) -> Option<Self> {
        let (language, name) = mpi_name(&outgoing.name)?;
        let call = Call::named(&name)?;
        let skipped = if language == Language::C {
            call.arity(language) - call.parameters.len()
        } else {
            0
        };
        let (arguments, rest) = outgoing
            .arguments
            .get(skipped..)?
            .split_at_checked(call.parameters.len())?;
        let error = rest
            .first()
            .copied()
            .filter(|_| language == Language::Fortran);
        Some(Self {
            call,
            language,
            arguments: arguments.to_vec(),
            error,
        })
    }

    /// The value of an argument that is an input scalar, and else its address.
    pub(super) fn argument(&self, position: usize, unit: Unit, inserter: &Inserter) -> Item {
        match (self.language, self.call.parameters[position].0) {
            (Language::Fortran, Passing::In) => {
                inserter.load(unit.integer(32), self.arguments[position])
            }
            _ => self.arguments[position],
        }
    }
}
