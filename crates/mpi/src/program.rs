//! A whole program, as the analysis takes it: LLVM's IR with scalars only, and MPI calls decoded.
//!
//! Registers are assigned once. Every loop has one entry, and a register that is used outside the
//! loop that assigns it goes through a phi.

use crate::calls::Call;
use crate::operator::{Operator, Type};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub type Register = u32;
pub type BlockId = usize;
pub type FunctionId = usize;
/// Numbers a line of the source, in [`Program::lines`].
pub type Line = u32;

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub main: FunctionId,
    /// Each as `file:line`.
    pub lines: Vec<String>,
    /// The variables that take run-time values.
    pub inputs: Vec<String>,
    /// MPI's named constants, in each [`Language`].
    pub constants: [FxHashMap<String, Operand>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Fortran,
}

#[derive(Default)]
pub struct Global {
    pub bytes: i64,
    /// What is not zero at the start: offsets, types and values. `None` if other code defines it.
    pub contents: Option<Vec<(i64, Type, Operand)>>,
    /// The variables of a COMMON block. An index stays inside its variable.
    pub members: Vec<Range<i64>>,
    /// Whether code that we cannot see may assign it.
    pub is_exposed: bool,
}

/// Its parameters are its first registers, and it starts at its first block.
#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub parameters: u32,
    pub registers: u32,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    pub end: End,
    pub line: Line,
}

#[derive(Clone)]
pub struct Phi {
    pub result: Register,
    pub incoming: Vec<(BlockId, Operand)>,
}

#[derive(Clone)]
pub enum End {
    Jump(BlockId),
    /// To the first block if the condition holds.
    Branch(Operand, [BlockId; 2]),
    Return(Vec<Operand>),
    /// The rank calls MPI_Finalize.
    Stop,
    /// The program gives up, by MPI_Abort or by ending before MPI_Finalize.
    Abort,
    /// No right program gets here.
    Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Register),
    /// An integer, with its sign extended, or the bits of a real.
    Number(i64),
    /// So many bytes into a global.
    Global(u32, i64),
    Function(u32),
    Undefined,
    /// Of a kind that the analysis does not follow, such as a vector.
    Unknown,
}

#[derive(Clone)]
pub struct Instruction {
    pub action: Action,
    pub operands: Vec<Operand>,
    pub results: Range<Register>,
    pub line: Line,
}

/// Each lists its operands.
#[derive(Clone)]
pub enum Action {
    /// One or two, of this type.
    Compute(Operator, Type),
    /// A condition and two values.
    Select,
    /// A pointer and an index. With `within`, the pointer starts an array of so many bytes.
    Offset {
        stride: i64,
        within: Option<i64>,
    },
    /// The number of bytes.
    Allocate {
        on_heap: bool,
    },
    /// A pointer.
    Load(Type),
    /// A pointer and a value.
    Store(Type),
    /// The destination, the source and the number of bytes.
    Copy,
    /// A pointer, a byte and the number of bytes.
    Fill,
    /// A function and its arguments.
    Call,
    /// Gives a run-time value of the variable with this number in [`Program::inputs`]. If it has an operand, that is the
    /// value that a procedure has read for the variable.
    Input(u32, Type),
    File(FileAccess),
    /// The pointers that a call of code without source may write through.
    Foreign(Foreign),
    /// Those of [`Call::parameters`]: values for inputs that are scalars, and otherwise pointers.
    Mpi(&'static Call, Language, SiteTag),
    /// A place where a phase can be set up.
    Point(u32),
}

/// What the models of input do with the program's files. All operands and results are integers, and the first
/// operand is the number of a name. Name 0 is empty, and is that of the standard input.
#[derive(Clone, Copy, PartialEq)]
pub enum FileAccess {
    /// Gives the name that has one more byte.
    Name,
    /// Gives the number of bytes, -1 if there is no such file, and -2 if its contents are unknown.
    Size,
    /// Gives the byte at a position.
    Byte,
    /// Adds a byte. -1 empties the file, and -2 makes its contents unknown.
    Put,
}

/// The name of the [`Foreign::Missing`] that stands for an exception after which the program may go on.
pub const THROW: &str = "throw";

/// Names a call for whoever made the program.
pub type SiteTag = u32;

#[derive(Clone)]
pub enum Foreign {
    /// It reads the world, and writes that to this input.
    Reads(u32),
    /// The same, through the pointers that its arguments hold too.
    ReadsAll(u32),
    /// MPI keeps these addresses: that of a persistent receive, or one that a datatype may hold.
    Keeps,
    /// MPI receives into what it has kept.
    Fills,
    /// It computes data. If it `links`, it may store pointers that it was given.
    Library { links: bool },
    /// A procedure of this name, which may assign what is exposed too, and communicate.
    Missing(String, SiteTag),
    /// An MPI call of this name that is not modelled.
    Unmodelled(String, SiteTag),
}

impl End {
    pub(crate) fn targets(&self) -> &[BlockId] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            _ => &[],
        }
    }

    pub(crate) fn operands(&self) -> &[Operand] {
        match self {
            Self::Branch(condition, _) => std::slice::from_ref(condition),
            Self::Return(values) => values,
            _ => &[],
        }
    }
}

impl Function {
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

impl Instruction {
    /// The tag of a call that may send.
    pub(crate) fn site(&self) -> Option<SiteTag> {
        match &self.action {
            Action::Mpi(call, _, tag) if call.symbol().is_some() => Some(*tag),
            Action::Foreign(Foreign::Missing(_, tag) | Foreign::Unmodelled(_, tag)) => Some(*tag),
            _ => None,
        }
    }
}

impl Operand {
    pub(crate) fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl Foreign {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Missing(name, _) | Self::Unmodelled(name, _) => name,
            _ => "",
        }
    }
}
