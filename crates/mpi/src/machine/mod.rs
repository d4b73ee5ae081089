//! Runs the slice of a program once for each rank, on values that may be unknown.
//!
//! A rank follows both arms of an unknown branch and merges them where they join. So each message
//! of any real run is among those that it finds. Ranks take turns, and wait for each other only
//! where a collective carries a value that matters.

mod access;
mod cartesian;
mod communicators;
mod control;
mod datatypes;
mod files;
mod findings;
mod loops;
mod meetings;
mod messages;
mod mpi;
mod path;

pub(crate) use communicators::Communicator;
pub(crate) use datatypes::predefined;
use files::Files;
pub use findings::UNKNOWN_BYTES;
pub(crate) use findings::{Destination, Findings, Tally};
use std::path::PathBuf;

use crate::flow::Flow;
use crate::memory::{Cell, Memory, Object};
use crate::operator::Type;
use crate::program::{BlockId, End, FunctionId, Line, Operand, Program, SiteTag};
use crate::slice::{PointsTo, Slice};
use crate::value::{Cause, ObjectId, Reason, Value, Values};
use communicators::Handles;
use meetings::Meetings;
use path::Path;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{RefCell, RefMut};
use std::task::{Context, Waker};

/// The steps of all ranks together, and the least and most that one rank gets of them.
const STEPS: u64 = 1 << 30;
const RANK_STEPS: [u64; 2] = [1 << 18, 1 << 25];

/// What the ranks have in common.
pub(crate) struct Shared<'a> {
    program: &'a Program,
    slice: &'a Slice,
    flows: &'a [Flow],
    pointers: &'a PointsTo<'a>,
    ranks: u32,
    /// The values that the user gave each input, in the order that they are read.
    given: &'a [Vec<f64>],
    budget: u64,
    /// By language, the size and the type of each predefined datatype.
    datatypes: FxHashMap<(usize, Value), (i64, Option<Type>)>,
    pub values: RefCell<Values>,
    pub handles: RefCell<Handles>,
    pub findings: RefCell<Findings>,
    pub files: RefCell<Files>,
    meetings: RefCell<Meetings>,
    /// The loops that some rank found too long. A whole function goes by its first block.
    long: RefCell<FxHashSet<(FunctionId, BlockId)>>,
}

struct Machine<'a> {
    shared: &'a Shared<'a>,
    rank: u32,
    steps: u64,
    /// The steps at which it gives up, and at which it last read a file.
    limit: u64,
    fed: u64,
    /// Whether the present call lies under an unknown condition.
    is_doubtful: bool,
    /// The lines of the calls that are being run.
    callers: Vec<Line>,
    /// Where it ran out of steps.
    spent_at: Option<Line>,
    /// How many runs of the code this one stands for.
    weight: f64,
    /// The functions that are being run, with the number of unknown branches before each.
    stack: Vec<(FunctionId, usize)>,
    /// How many of the loops around may send, and how many are being summarised.
    talking: u32,
    summarising: u32,
    /// How often each input has been read.
    reads: FxHashMap<u32, usize>,
    /// How often it has waited for other ranks.
    waits: u64,
    objects: ObjectId,
    spare: Vec<ObjectId>,
    sent: FxHashMap<(SiteTag, Destination, Option<Line>), Tally>,
}

/// The steps that one rank may take.
pub(crate) fn budget(ranks: u32) -> u64 {
    (STEPS / u64::from(ranks)).clamp(RANK_STEPS[0], RANK_STEPS[1])
}

impl<'a> Shared<'a> {
    pub(crate) fn new(
        (program, slice): (&'a Program, &'a Slice),
        (flows, pointers): (&'a [Flow], &'a PointsTo<'a>),
        ranks: u32,
        (given, input): (&'a [Vec<f64>], Option<PathBuf>),
    ) -> Self {
        let mut shared = Self {
            datatypes: FxHashMap::default(),
            program,
            slice,
            flows,
            pointers,
            ranks,
            given,
            budget: budget(ranks),
            values: RefCell::default(),
            handles: RefCell::new(Handles::new(ranks)),
            findings: RefCell::default(),
            meetings: RefCell::default(),
            files: RefCell::new(Files::new(input)),
            long: RefCell::default(),
        };
        for (language, constants) in program.constants.iter().enumerate() {
            // One that an MPI lacks is a name for the null datatype, which no call is given.
            for (name, bytes, ty) in datatypes::predefined() {
                let value = constants.get(&name).and_then(|&own| shared.constant(own));
                shared
                    .datatypes
                    .extend(value.map(|value| ((language, value), (bytes, ty))));
            }
        }
        shared
    }

    pub(crate) fn run(&'a self) {
        let memory = self.first_memory();
        let start = |rank| Box::pin(Machine::new(self, rank).main(memory.clone()));
        let mut ranks: Vec<_> = (0..self.ranks).map(start).collect();
        let mut context = Context::from_waker(Waker::noop());
        while !ranks.is_empty() {
            let before = self.meetings.borrow().events;
            ranks.retain_mut(|rank| rank.as_mut().poll(&mut context).is_pending());
            let mut meetings = self.meetings.borrow_mut();
            if meetings.events == before {
                meetings.abandon_oldest();
            }
        }
    }

    fn first_memory(&self) -> Memory {
        let (mut memory, values) = (Memory::default(), &mut *self.values.borrow_mut());
        for (origin, global) in (0..).zip(&self.program.globals) {
            if self.slice.origins.contains(&origin) {
                let mut object = match global.contents {
                    Some(_) => Object::new(origin, Value::number(0)),
                    None => Object::new(origin, values.because(&[], 0)),
                };
                for &(offset, ty, value) in global.contents.iter().flatten() {
                    let value = self
                        .constant(value)
                        .unwrap_or_else(|| values.because(&[], 0));
                    object.write(offset, &[Cell::scalar(ty.bytes(), value)], values);
                }
                memory.set(origin, Some(object));
            }
        }
        memory
    }

    /// A global's object has its number, and the functions' addresses come next.
    fn constant(&self, operand: Operand) -> Option<Value> {
        Some(match operand {
            Operand::Number(number) => Value::number(number),
            Operand::Global(global, offset) => Value::Pointer(global, offset),
            Operand::Function(id) => Value::Pointer(self.program.globals.len() as u32 + id, 0),
            Operand::Undefined => Value::Undefined,
            Operand::Register(_) | Operand::Unknown => return None,
        })
    }
}

impl<'a> Machine<'a> {
    fn new(shared: &'a Shared<'a>, rank: u32) -> Self {
        Self {
            shared,
            rank,
            steps: 0,
            limit: shared.budget,
            fed: 0,
            is_doubtful: false,
            callers: Vec::new(),
            spent_at: None,
            weight: 1.0,
            stack: Vec::new(),
            talking: 0,
            summarising: 0,
            reads: FxHashMap::default(),
            waits: 0,
            objects: (shared.program.globals.len() + shared.program.functions.len()) as ObjectId,
            spare: Vec::new(),
            sent: FxHashMap::default(),
        }
    }

    async fn main(mut self, memory: Memory) {
        let main = self.shared.program.main;
        let ended = self.call(main, Vec::new(), Path::new(memory)).await;
        let mut findings = self.shared.findings.borrow_mut();
        findings.finishes |= ended.is_some() || self.is_spent();
        findings.sent.extend(
            self.sent
                .drain()
                .map(|((tag, to, _), tally)| (tag, self.rank, to, tally)),
        );
        self.shared.meetings.borrow_mut().events += 1;
    }

    fn is_spent(&self) -> bool {
        self.steps > self.limit
    }

    fn values(&self) -> RefMut<'a, Values> {
        self.shared.values.borrow_mut()
    }

    fn unknown(&self, cause: Cause, line: Line) -> Value {
        self.values().unknown(Reason::new(cause, line))
    }

    /// Lets this rank send anywhere, and receive anything, at every site of some functions.
    fn widen(&mut self, functions: &[FunctionId], reason: Reason) {
        functions
            .iter()
            .for_each(|&id| self.widen_from(id, 0, reason));
    }

    /// The same for one function, from a block on.
    fn widen_from(&mut self, id: FunctionId, first: BlockId, reason: Reason) {
        self.is_doubtful = true;
        self.shared.findings.borrow_mut().entered.insert(id);
        for (from, block) in self.shared.slice.functions[id]
            .blocks
            .iter()
            .enumerate()
            .skip(first)
        {
            for tag in block
                .instructions
                .iter()
                .filter_map(|instruction| instruction.site())
            {
                self.record_unknown(tag, reason);
            }
            if let End::Branch(..) = block.end {
                self.shared
                    .findings
                    .borrow_mut()
                    .taken
                    .insert((id, from), [true; 2]);
            }
        }
    }
}
