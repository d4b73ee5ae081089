//! Instructions that compute, and that read and write memory.
//!
//! Where a pointer is not known, the access may be anywhere that the slice says it can be.

use super::Machine;
use super::control::Frame;
use super::path::Path;
use crate::memory::{Cell, Object, Piece};
use crate::operator::Type;
use crate::program::{Action, Foreign, FunctionId, Instruction, Line, Operand};
use crate::slice::{self, ENDLESS, Footprint};
use crate::value::{Bounds, Cause, Reason, Value};

impl Machine<'_> {
    pub(super) fn execute(
        &mut self,
        frame: &mut Frame,
        instruction: &Instruction,
        path: &mut Path,
    ) {
        let (line, operands) = (instruction.line, &instruction.operands);
        let operand = |at: usize| {
            operands
                .get(at)
                .map_or(Value::number(0), |&own| self.operand(frame, own))
        };
        let [a, b, c] = [operand(0), operand(1), operand(2)];
        let pointers = self.shared.pointers;
        let writes = || slice::written(pointers, frame.id, instruction);
        let result = match instruction.action {
            Action::Compute(operator, ty) => match (a, b) {
                (Value::Known(x, first), Value::Known(y, second))
                    if first.is_constant() && second.is_constant() =>
                {
                    let result = operator.apply(ty, x, y).map(Value::number);
                    result.unwrap_or_else(|| self.unknown(Cause::Opaque, line))
                }
                _ => self.values().apply(operator, ty, [a, b], line),
            },
            Action::Select => self.values().select(a, b, c, line),
            Action::Offset { stride, .. } => match (a, b) {
                (Value::Pointer(object, offset), Value::Known(index, _)) => {
                    Value::Pointer(object, offset.wrapping_add(index.wrapping_mul(stride)))
                }
                _ => self.values().offset(a, b, stride, line),
            },
            Action::Allocate { on_heap } => self.allocate(frame, instruction, on_heap, path),
            Action::Load(_) if operands.is_empty() => self.unknown(Cause::Data, line),
            Action::Load(ty) => self.load(a, ty.bytes(), (frame.id, operands[0]), line, path),
            Action::Store(ty) => {
                return self.write(
                    a,
                    Some(&[Cell::scalar(ty.bytes(), b)]),
                    &[b],
                    writes,
                    line,
                    path,
                );
            }
            Action::Copy => {
                let piece = c.known().and_then(|bytes| self.read(b, bytes, path));
                return self.write(a, piece.as_deref(), &[b, c], writes, line, path);
            }
            Action::Fill => {
                let unit = (b != Value::number(0)).then_some(1);
                let cell = c.known().map(|length| {
                    [Cell {
                        length,
                        unit,
                        value: b,
                    }]
                });
                return self.write(
                    a,
                    cell.as_ref().map(|cell| &cell[..]),
                    &[b, c],
                    writes,
                    line,
                    path,
                );
            }
            Action::Input(input, ty) => {
                let is_given = !self.shared.given[input as usize].is_empty();
                path.read
                    .extend((is_given && !path.read.contains(&input)).then_some(input));
                let is_free = self.values().options(a).is_none();
                let reason = self.values().reason(&[a]).filter(|_| is_free);
                match operands.is_empty()
                    || is_given
                    || reason.is_some_and(|own| matches!(own.cause, Cause::Input | Cause::Reread))
                {
                    true => self.input(input, Some(ty), line),
                    false => a,
                }
            }
            Action::File(access) => self.file(access, [a, b], line, path),
            Action::Foreign(ref kind) => self.foreign(frame, instruction, kind, path),
            Action::Call | Action::Mpi(..) | Action::Point(_) => return,
        };
        for register in instruction.results.clone() {
            frame.registers[register as usize] = result;
        }
    }

    fn allocate(
        &mut self,
        frame: &mut Frame,
        instruction: &Instruction,
        on_heap: bool,
        path: &mut Path,
    ) -> Value {
        let origin = self.shared.pointers.allocations[&(frame.id, instruction.results.start)];
        let id = self.spare.pop_if(|_| !on_heap).unwrap_or_else(|| {
            self.objects += 1;
            self.objects - 1
        });
        frame.objects.extend((!on_heap).then_some(id));
        if self.shared.slice.origins.contains(&origin) {
            path.memory
                .set(id, Some(Object::new(origin, Value::Undefined)));
        }
        Value::Pointer(id, 0)
    }

    /// `source` is the operand that gave the pointer.
    pub(super) fn load(
        &mut self,
        pointer: Value,
        bytes: i64,
        source: (FunctionId, Operand),
        line: Line,
        path: &Path,
    ) -> Value {
        let values = &mut *self.values();
        let mut at = |pointer| match pointer {
            Value::Pointer(id, offset) => match path.memory.get(id) {
                Some(object) => object.load(offset, bytes, values, line),
                None => values.because(&[], line),
            },
            Value::Known(1.., _) => values.because(&[], line),
            _ => Value::Undefined,
        };
        if !matches!(pointer, Value::Symbol(..)) {
            return at(pointer);
        }
        let reason = values
            .reason(&[pointer])
            .unwrap_or(Reason::new(Cause::Opaque, line));
        let mut found = Vec::new();
        match values.bounds(pointer) {
            Bounds::OneOf(options) => {
                for &option in &*options {
                    if let Value::Pointer(id, offset) = option {
                        found.extend(
                            path.memory
                                .get(id)
                                .map(|own| own.load(offset, bytes, values, line)),
                        );
                    }
                }
            }
            Bounds::Inside(id) if let Some(object) = path.memory.get(id) => {
                self.steps += object.cells() as u64;
                let targets = self.shared.pointers.of(source.0, source.1).into_iter();
                for target in targets.filter(|target| target.origin == object.origin) {
                    let size =
                        self.shared.pointers.sizes[target.origin as usize].unwrap_or(ENDLESS);
                    let range = self.shared.pointers.onwards(target).touches(bytes);
                    found.push(object.load_any(
                        range.start..range.end.min(size),
                        bytes,
                        reason,
                        values,
                    ));
                }
            }
            _ => {}
        }
        let any = found
            .into_iter()
            .reduce(|a, b| values.join(a, b, reason, false));
        any.filter(|&any| any != Value::Undefined)
            .unwrap_or_else(|| values.unknown(reason))
    }

    pub(super) fn read(&mut self, pointer: Value, bytes: i64, path: &Path) -> Option<Piece> {
        let Value::Pointer(id, offset) = pointer else {
            return None;
        };
        let piece = path
            .memory
            .get(id)?
            .read(offset..offset.saturating_add(bytes), &mut self.values());
        self.steps += piece.len() as u64;
        Some(piece)
    }

    /// Writes a piece. Without one, what is written is unknown because of `sources`.
    pub(super) fn write(
        &mut self,
        pointer: Value,
        piece: Option<&[Cell]>,
        sources: &[Value],
        footprint: impl FnOnce() -> Footprint,
        line: Line,
        path: &mut Path,
    ) {
        let values = &mut *self.values();
        match (pointer, piece) {
            (Value::Known(..), _) => return,
            (Value::Pointer(id, offset), Some(piece)) => {
                if let Some(object) = path.memory.get_mut(id) {
                    object.write(offset, piece, values);
                }
                return;
            }
            _ => {}
        }
        let reason = values.reason(&[sources, &[pointer]].concat());
        let reason = reason.unwrap_or(Reason::new(Cause::Opaque, line));
        let (content, length) = match piece {
            Some([only]) => ((only.unit, only.value), Some(only.length)),
            _ => (
                (None, values.unknown(reason)),
                piece.map(|own| own.iter().map(|c| c.length).sum()),
            ),
        };
        let mut ranges = Vec::new();
        let mut inside = |id, from: i64, footprint: &Footprint| {
            let origin = path.memory.get(id).map(|object| object.origin);
            let own = footprint.iter().filter(|touched| Some(touched.0) == origin);
            ranges.extend(own.map(|(_, range)| (id, range.start.max(from)..range.end)));
        };
        match (values.bounds(pointer), length) {
            (Bounds::OneOf(options), length) => {
                let footprint = length.map_or_else(footprint, |_| Vec::new());
                let places = options.iter().filter_map(|option| match *option {
                    Value::Pointer(id, offset) => Some((id, offset)),
                    _ => None,
                });
                places
                    .clone()
                    .for_each(|(id, offset)| inside(id, offset, &footprint));
                ranges.extend(
                    places.filter_map(|(id, at)| Some((id, at..at.saturating_add(length?)))),
                );
            }
            (Bounds::Inside(id), _) => inside(id, 0, &footprint()),
            _ => {
                let footprint = footprint();
                for id in footprint
                    .iter()
                    .flat_map(|touched| path.memory.of_origin(touched.0))
                {
                    inside(id, 0, &footprint);
                }
            }
        }
        for (id, range) in ranges {
            if let Some(object) = path.memory.get_mut(id) {
                self.steps += object.cells() as u64;
                object.blur(range, content, reason, values);
            }
        }
    }

    /// Lets all that an instruction may write be unknown.
    pub(super) fn forget_writes(
        &mut self,
        function: FunctionId,
        instruction: &Instruction,
        reason: Reason,
        path: &mut Path,
    ) {
        let pointers = self.shared.pointers;
        let mut footprint = slice::written(pointers, function, instruction);
        for position in 0..instruction.operands.len() {
            footprint.extend(slice::filled(pointers, function, instruction, position));
        }
        footprint.retain(|touched| self.shared.slice.origins.contains(&touched.0));
        let anywhere = self.values().unknown(reason);
        self.write(anywhere, None, &[], || footprint, reason.line, path);
    }

    /// Without a type, it stands for any number of values.
    fn input(&mut self, input: u32, ty: Option<Type>, line: Line) -> Value {
        let mut values = self.values();
        let formula = values
            .formulas
            .name(&self.shared.program.inputs[input as usize]);
        let given = &self.shared.given[input as usize];
        let reads = self.reads.entry(input).or_default();
        *reads += 1;
        let mut findings = self.shared.findings.borrow_mut();
        findings
            .inputs
            .entry(input)
            .or_insert((line, ty.is_some_and(|own| own != Type::Pointer)));
        // A summary stands for many reads, which a list would answer differently.
        let is_settled = self.summarising == 0 || *reads >= given.len();
        if let (Some(ty), Some(last)) = (ty, given.last().filter(|_| is_settled)) {
            return Value::Known(ty.encode(*given.get(*reads - 1).unwrap_or(last)), formula);
        }
        findings.arrivals.insert(line);
        let cause = if self.talking > 0 {
            Cause::Reread
        } else {
            Cause::Input
        };
        let reason = Reason {
            cause,
            line,
            inputs: 1 << input.min(63),
        };
        match ty.is_some() && self.summarising == 0 {
            true => values.fresh(reason, formula),
            false => values.unknown(reason),
        }
    }

    fn foreign(
        &mut self,
        frame: &Frame,
        call: &Instruction,
        kind: &Foreign,
        path: &mut Path,
    ) -> Value {
        let result = match *kind {
            Foreign::Reads(input) | Foreign::ReadsAll(input) => self.input(input, None, call.line),
            Foreign::Fills => self.unknown(Cause::Received, call.line),
            Foreign::Library { .. } => self.unknown(Cause::Data, call.line),
            _ => self.unknown(Cause::Foreign, call.line),
        };
        let reason = self
            .values()
            .reason(&[result])
            .unwrap_or(Reason::new(Cause::Opaque, call.line));
        if let Some(tag) = call.site() {
            self.is_doubtful = true;
            self.record_unknown(tag, reason);
        }
        if kind.name() == crate::program::THROW {
            let everything = self.shared.slice.reach(vec![self.shared.program.main]);
            self.widen(&everything, Reason::new(Cause::Exception, call.line));
            self.shared.findings.borrow_mut().finishes = true;
        }
        if let Foreign::Reads(_) = kind {
            for pointer in self.operands(frame, &call.operands) {
                let footprint = slice::written(self.shared.pointers, frame.id, call);
                self.write(pointer, None, &[result], || footprint, call.line, path);
            }
        } else {
            self.forget_writes(frame.id, call, reason, path);
        }
        result
    }
}
