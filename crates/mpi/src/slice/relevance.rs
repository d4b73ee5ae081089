//! Which instructions can affect a peer, a tag, a count or a communicator.
//!
//! If a load is kept, so is every write that it may see. Reals and integers are taken to share
//! memory only at a fixed place, as in an EQUIVALENCE or a union of scalars.

use super::points_to::{ENDLESS, Origin, PointsTo, Target};
use super::writes::{buffer, extent, filled, written};
use crate::calls::{Call, Effect, Passing};
use crate::flow::Flow;
use crate::operator::Type;
use crate::program::{Action, BlockId, End, FileAccess, FunctionId, Instruction, Operand, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// An array of reals that is larger than this, or on the heap, is data and not a table.
const MOST_TABLE_BYTES: i64 = 1024;

/// An instruction: its function, its block and its position.
pub(super) type At = (FunctionId, BlockId, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Register(FunctionId, u32),
    Instruction(At),
    /// One operand of an MPI call.
    Argument(At, usize),
    /// What the call writes through it.
    Delivery(At, usize),
    /// That a block runs just when it should.
    Block(FunctionId, BlockId),
    End(FunctionId, BlockId),
    /// That a function is called just when it should be.
    Function(FunctionId),
    Results(FunctionId),
    Bytes(Demand),
}

/// Bytes that are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Demand {
    origin: Origin,
    start: i64,
    end: i64,
    is_real: bool,
    is_exact: bool,
}

struct Write {
    item: Item,
    bytes: Range<i64>,
    /// `None` for a copy.
    is_real: Option<bool>,
    is_exact: bool,
}

#[derive(Clone, Copy)]
enum Definition {
    Parameter,
    Phi(BlockId, usize),
    Instruction(BlockId, usize),
}

pub(super) struct Relevance<'a> {
    program: &'a Program,
    flows: &'a [Flow],
    pointers: &'a PointsTo<'a>,
    definitions: Vec<Vec<Definition>>,
    callers: Vec<Vec<At>>,
    writes: FxHashMap<Origin, Vec<Write>>,
    /// The collectives whose data is followed, by name.
    meetings: FxHashMap<&'static str, Vec<At>>,
    pending: Vec<Item>,
    pub kept: FxHashSet<Item>,
    /// The origins that are read.
    pub origins: FxHashSet<Origin>,
}

impl<'a> Relevance<'a> {
    pub(super) fn new(program: &'a Program, flows: &'a [Flow], pointers: &'a PointsTo) -> Self {
        let mut found = Self {
            program,
            flows,
            pointers,
            definitions: Vec::new(),
            callers: vec![Vec::new(); program.functions.len()],
            writes: FxHashMap::default(),
            meetings: FxHashMap::default(),
            pending: Vec::new(),
            kept: FxHashSet::default(),
            origins: FxHashSet::default(),
        };
        (0..program.functions.len()).for_each(|function| found.index(function));
        while let Some(item) = found.pending.pop() {
            if found.kept.insert(item) {
                found.follow(item);
            }
        }
        found
    }

    /// Whether a load gives an element of an array of data.
    pub(super) fn is_data(&self, function: FunctionId, load: &Instruction) -> bool {
        let is_large = |target: &Target| {
            let size = self.pointers.sizes[target.origin as usize].unwrap_or(ENDLESS);
            let touched = target.touches(0);
            !target.is_exact() && size.min(touched.end) - touched.start > MOST_TABLE_BYTES
        };
        matches!(load.action, Action::Load(ty) if ty.is_real())
            && self
                .pointers
                .of(function, load.operands[0])
                .iter()
                .any(is_large)
    }

    fn index(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        let mut definitions = vec![Definition::Parameter; function.registers as usize];
        for (number, block) in function.blocks.iter().enumerate() {
            for (position, phi) in block.phis.iter().enumerate() {
                definitions[phi.result as usize] = Definition::Phi(number, position);
            }
            for (position, instruction) in block.instructions.iter().enumerate() {
                for result in instruction.results.clone() {
                    definitions[result as usize] = Definition::Instruction(number, position);
                }
                self.index_instruction((id, number, position), instruction);
            }
            if let End::Stop | End::Abort | End::Fault = block.end {
                self.pending.push(Item::Block(id, number));
            }
        }
        self.definitions.push(definitions);
    }

    fn index_instruction(&mut self, at: At, instruction: &Instruction) {
        let own = Item::Instruction(at);
        if instruction.site().is_some()
            || matches!(instruction.action, Action::File(FileAccess::Put))
        {
            self.pending.push(own);
        }
        let is_real = match instruction.action {
            Action::Call => {
                for callee in self.pointers.functions(at.0, instruction.operands[0]) {
                    self.callers[callee].push(at);
                }
                return;
            }
            Action::Mpi(call, ..) => return self.index_mpi(at, call, instruction),
            Action::Store(ty) => Some(ty.is_real()),
            _ => None,
        };
        for (target, bytes) in written(self.pointers, at.0, instruction) {
            self.add_write(own, target, bytes, is_real);
        }
    }

    fn index_mpi(&mut self, at: At, call: &'static Call, instruction: &Instruction) {
        if matches!(call.effect, Effect::Message | Effect::Persistent) || call.name == "comm_split"
        {
            self.pending.push(Item::Instruction(at));
        }
        if call.contribution().is_some() {
            self.meetings.entry(&call.name).or_default().push(at);
        }
        for position in 0..call.parameters.len() {
            for (target, bytes) in filled(self.pointers, at.0, instruction, position) {
                self.add_write(Item::Delivery(at, position), target, bytes, None);
            }
        }
    }

    fn add_write(&mut self, item: Item, target: Target, bytes: Range<i64>, is_real: Option<bool>) {
        self.writes.entry(target.origin).or_default().push(Write {
            item,
            bytes,
            is_real,
            is_exact: target.is_exact(),
        });
    }

    fn instruction(&self, (function, block, position): At) -> &'a Instruction {
        &self.program.functions[function].blocks[block].instructions[position]
    }

    fn need(&mut self, function: FunctionId, operands: &[Operand]) {
        let registers = operands.iter().filter_map(|operand| operand.register());
        (self.pending).extend(registers.map(|register| Item::Register(function, register)));
    }

    /// Without a size, the rest of the variable is read.
    fn read(&mut self, function: FunctionId, pointer: Operand, size: Option<i64>, is_real: bool) {
        for target in self.pointers.of(function, pointer) {
            let target = if size.is_some() {
                target
            } else {
                self.pointers.onwards(target)
            };
            let Range { start, end } = target.touches(size.unwrap_or(0));
            self.pending.push(Item::Bytes(Demand {
                origin: target.origin,
                start,
                end,
                is_real,
                is_exact: target.is_exact(),
            }));
        }
    }

    fn follow(&mut self, item: Item) {
        let functions = &self.program.functions;
        match item {
            Item::Register(id, register) => self.define(id, register),
            Item::Instruction(at) => self.keep(at),
            Item::Argument(at, position) => {
                self.pending.push(Item::Instruction(at));
                self.need(at.0, &[self.instruction(at).operands[position]]);
            }
            Item::Delivery(at, position) => self.pending.push(Item::Argument(at, position)),
            Item::Block(id, block) => {
                let deciders = self.flows[id].deciders[block].iter();
                (self.pending).extend(deciders.map(|&decider| Item::End(id, decider)));
                self.pending.push(Item::Function(id));
            }
            Item::End(id, block) => {
                self.need(id, functions[id].blocks[block].end.operands());
                self.pending.push(Item::Block(id, block));
            }
            Item::Function(id) => {
                (self.pending).extend(self.callers[id].iter().map(|&at| Item::Instruction(at)));
            }
            Item::Results(id) => {
                let blocks = functions[id].blocks.iter().enumerate();
                let returns = blocks.filter(|(_, block)| matches!(block.end, End::Return(_)));
                (self.pending).extend(returns.map(|(number, _)| Item::End(id, number)));
            }
            Item::Bytes(demand) => self.supply(demand),
        }
    }

    fn define(&mut self, id: FunctionId, register: u32) {
        match self.definitions[id][register as usize] {
            Definition::Parameter => {
                for at in self.callers[id].clone() {
                    let argument = self.instruction(at).operands.get(register as usize + 1);
                    self.need(at.0, argument.copied().as_slice());
                }
            }
            Definition::Phi(block, position) => {
                let phi = &self.program.functions[id].blocks[block].phis[position];
                for &(from, value) in &phi.incoming {
                    self.need(id, &[value]);
                    self.pending.push(Item::End(id, from));
                }
            }
            Definition::Instruction(block, position) => {
                let instruction = self.instruction((id, block, position));
                self.pending.push(Item::Instruction((id, block, position)));
                if let Action::Call = instruction.action {
                    let callees = self.pointers.functions(id, instruction.operands[0]);
                    self.pending.extend(callees.into_iter().map(Item::Results));
                }
            }
        }
    }

    fn keep(&mut self, at: At) {
        let (id, instruction) = (at.0, self.instruction(at));
        self.pending.push(Item::Block(id, at.1));
        let operands = &instruction.operands[..];
        match instruction.action {
            Action::Load(_) if self.is_data(id, instruction) => {}
            Action::Load(ty) => {
                self.need(id, operands);
                self.read(id, operands[0], Some(ty.bytes()), ty.is_real());
            }
            Action::Call => self.need(id, &operands[..1]),
            Action::Mpi(call, ..) => {
                for (position, &(passing, name)) in call.parameters.iter().enumerate() {
                    let is_table = matches!(passing, Passing::Array | Passing::Address)
                        && match call.effect {
                            Effect::Start | Effect::Handle => !name.contains("displ"),
                            _ => call.payload().is_some_and(|payload| payload[0] == position),
                        };
                    // MPI_IN_PLACE is a constant, and has an all-to-all send by its counts for receiving.
                    let may_be_in_place =
                        call.name.ends_with("alltoallv") && operands[0].register().is_none();
                    let is_table = is_table
                        || name == "dims" && call.name == "dims_create"
                        || name == "recvcounts" && may_be_in_place;
                    if is_table {
                        let size = (passing == Passing::Address).then_some(4);
                        self.read(id, operands[position], size, false);
                    }
                    if is_table || passing == Passing::In || position == 0 && may_be_in_place {
                        self.pending.push(Item::Argument(at, position));
                    }
                }
            }
            _ => self.need(id, operands),
        }
    }

    /// Keeps the writes of some bytes, and asks for what they copy.
    fn supply(&mut self, demand: Demand) {
        self.origins.insert(demand.origin);
        let reaches = |write: &&Write| {
            let is_alike = write
                .is_real
                .is_none_or(|is_real| is_real == demand.is_real);
            (is_alike || write.is_exact && demand.is_exact)
                && write.bytes.start < demand.end
                && demand.start < write.bytes.end
        };
        let writes = self.writes.get(&demand.origin).into_iter().flatten();
        let found = writes
            .filter(reaches)
            .map(|w| (w.item, w.is_exact.then_some(w.bytes.start)));
        for (item, start) in Vec::from_iter(found) {
            self.pending.push(item);
            match item {
                Item::Instruction(at) if matches!(self.instruction(at).action, Action::Copy) => {
                    self.copy(at, start, demand);
                }
                Item::Delivery(at, _) => self.meet(at, demand.is_real),
                _ => {}
            }
        }
    }

    /// `start` is where the copy lands, if that is fixed.
    fn copy(&mut self, at: At, start: Option<i64>, demand: Demand) {
        let operands = &self.instruction(at).operands;
        for source in self.pointers.of(at.0, operands[1]) {
            let all = extent(self.pointers, source, operands[2]);
            let bytes = match start.filter(|_| source.is_exact()) {
                Some(start) => {
                    let moved =
                        |offset: i64| (offset - start + all.start).clamp(all.start, all.end);
                    moved(demand.start)..moved(demand.end)
                }
                None => all,
            };
            // Past a few hops, the rest of the object is asked for, so that the search ends.
            let is_near = bytes.end - bytes.start <= Type::Double.bytes() && bytes.start < 1 << 12;
            let bytes = if is_near {
                bytes
            } else {
                extent(self.pointers, source, operands[2])
            };
            self.pending.push(Item::Bytes(Demand {
                origin: source.origin,
                start: bytes.start,
                end: bytes.end,
                ..demand
            }));
        }
    }

    /// Any call of a collective may be the one that another rank makes for this one.
    fn meet(&mut self, at: At, is_real: bool) {
        let Action::Mpi(call, ..) = self.instruction(at).action else {
            return;
        };
        for other in self.meetings.get(&*call.name).cloned().unwrap_or_default() {
            let operands = &self.instruction(other).operands;
            // With MPI_IN_PLACE, the data is in the second buffer.
            let buffers = 0..=call.position(&["recvbuf"]).unwrap_or(0);
            self.pending.extend(
                buffers
                    .clone()
                    .map(|position| Item::Argument(other, position)),
            );
            let pointers = self.pointers;
            for target in buffers.flat_map(|position| pointers.of(other.0, operands[position])) {
                let Range { start, end } = buffer(self.pointers, target, self.instruction(other));
                self.pending.push(Item::Bytes(Demand {
                    origin: target.origin,
                    start,
                    end,
                    is_real,
                    is_exact: false,
                }));
            }
        }
    }
}
