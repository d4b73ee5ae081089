//! One MPI call: its arguments by name, and what it writes.

use super::Machine;
use super::control::Frame;
use super::path::Path;
use crate::calls::{Call, Effect, Passing};
use crate::memory::Cell;
use crate::operator::{Operator, Type};
use crate::program::{Action, FunctionId, Instruction, Language, Line, SiteTag};
use crate::slice;
use crate::value::{Bounds, Cause, Reason, Value};

/// The longest array of arguments that is read, beyond one element for each rank.
const MOST_ELEMENTS: i64 = 1 << 16;

pub(super) struct Invocation<'a> {
    pub call: &'static Call,
    pub language: Language,
    pub tag: SiteTag,
    pub line: Line,
    function: FunctionId,
    instruction: &'a Instruction,
    pub arguments: Vec<Value>,
}

/// What a call gives through some of its parameters. The others become unknown.
pub(super) type Outputs = Vec<(&'static str, Vec<Cell>)>;

impl Invocation<'_> {
    /// The argument for the first of these parameters that the call has.
    pub(super) fn any(&self, names: &[&str]) -> Value {
        self.call
            .position(names)
            .map_or(Value::Undefined, |at| self.arguments[at])
    }

    pub(super) fn get(&self, name: &str) -> Value {
        self.any(&[name])
    }
}

pub(super) fn integers(values: impl IntoIterator<Item = Value>) -> Vec<Cell> {
    values
        .into_iter()
        .map(|value| Cell::scalar(4, value))
        .collect()
}

impl Machine<'_> {
    pub(super) async fn mpi(
        &mut self,
        frame: &Frame<'_>,
        instruction: &Instruction,
        path: &mut Path,
    ) {
        let Action::Mpi(call, language, tag) = instruction.action else {
            return;
        };
        let at = Invocation {
            call,
            language,
            tag,
            line: instruction.line,
            function: frame.id,
            instruction,
            arguments: self.operands(frame, &instruction.operands),
        };
        self.steps += 8;
        self.is_doubtful = !path.guard.is_empty();
        let mut doubts = Vec::new();
        let outputs = match call.effect {
            Effect::Message | Effect::Persistent => Some(self.message(&at)),
            Effect::Start => self.start(&at, path),
            Effect::Collective(kind) => {
                self.collective(&at, kind, path);
                self.share(&at, kind, path, &mut doubts).await
            }
            Effect::Handle if call.name == "comm_split" => self.split(&at, path, &mut doubts).await,
            Effect::Handle if call.name == "comm_split_type" => self.split_nodes(&at, &mut doubts),
            Effect::Handle if call.name.starts_with("type_") => self.datatype(&at, path),
            Effect::Handle if call.name.contains("cart") || call.name == "dims_create" => {
                self.cartesian(&at, path, &mut doubts)
            }
            Effect::Handle => self.communicator(&at, path, &mut doubts),
            _ if let Some(kind @ ("comm" | "request")) = call.name.strip_suffix("_free") => {
                let null = self.constant(&at, &format!("MPI_{}_NULL", kind.to_uppercase()));
                Some(vec![(call.parameters[0].1, self.handle_cell(&at, null))])
            }
            _ if call.has("source") => Some(self.status(&at)),
            _ => None,
        };
        let scalars = call
            .parameters
            .iter()
            .zip(&at.arguments)
            .filter(|own| own.0.0 == Passing::In);
        if call.effect == Effect::Handle {
            doubts.extend(scalars.map(|own| *own.1));
        }
        self.deliver(&at, outputs.unwrap_or_default(), &doubts, path);
    }

    /// What is not among the outputs is unknown because of `doubts`.
    fn deliver(&mut self, at: &Invocation, outputs: Outputs, doubts: &[Value], path: &mut Path) {
        let cause = if at.call.effect == Effect::Handle {
            Cause::Opaque
        } else {
            Cause::Received
        };
        let reason = self
            .values()
            .reason(doubts)
            .unwrap_or(Reason::new(cause, at.line));
        let unknown = self.values().unknown(reason);
        let (slice, pointers) = (self.shared.slice, self.shared.pointers);
        for (position, &(passing, name)) in at.call.parameters.iter().enumerate() {
            if !slice.deliveries.contains(&(at.tag, position)) {
                continue;
            }
            let given = outputs
                .iter()
                .find(|output| output.0 == name)
                .map(|output| output.1.clone());
            let bytes = match (passing, name) {
                (_, "status") => self.constant(at, "status bytes").known(),
                (_, "address" | "lb" | "extent") => Some(8),
                (Passing::Out, _) if at.call.is_handle(position) => {
                    self.constant(at, "handle bytes").known()
                }
                (Passing::Out, _) => Some(4),
                _ => None,
            };
            let piece = given.or(bytes.map(|bytes| vec![Cell::uniform(bytes, unknown)]));
            let sources = match piece.as_deref() {
                Some([]) => continue,
                Some(cells) => cells.iter().map(|cell| cell.value).collect(),
                None => vec![unknown],
            };
            let footprint = || slice::filled(pointers, at.function, at.instruction, position);
            self.write(
                at.arguments[position],
                piece.as_deref(),
                &sources,
                footprint,
                at.line,
                path,
            );
        }
    }

    pub(super) fn constant(&self, at: &Invocation, name: &str) -> Value {
        let operand = self.shared.program.constants[at.language as usize].get(name);
        operand
            .and_then(|&operand| self.shared.constant(operand))
            .unwrap_or(Value::Undefined)
    }

    pub(super) fn handle_cell(&self, at: &Invocation, handle: Value) -> Vec<Cell> {
        vec![Cell::scalar(
            self.constant(at, "handle bytes").known().unwrap_or(4),
            handle,
        )]
    }

    /// The first elements of an array of integers, or of handles.
    pub(super) fn elements(
        &mut self,
        at: &Invocation,
        name: &str,
        count: Value,
        path: &Path,
    ) -> Option<Vec<Value>> {
        let position = at.call.position(&[name])?;
        let handle = self.constant(at, "handle bytes").known();
        let bytes = handle.filter(|_| at.call.is_handle(position)).unwrap_or(4);
        let count = count
            .known()
            .filter(|&n| n <= MOST_ELEMENTS + i64::from(self.shared.ranks))?;
        self.steps += count.max(0) as u64;
        let source = (at.function, at.instruction.operands[position]);
        let element = |index: i64| {
            let pointer = match at.arguments[position] {
                Value::Pointer(object, offset) => Value::Pointer(object, offset + index * bytes),
                other => self
                    .values()
                    .offset(other, Value::number(index), bytes, at.line),
            };
            self.load(pointer, bytes, source, at.line, path)
        };
        Some((0..count).map(element).collect())
    }

    /// The same, if all are known. Those that are not go to `doubts`.
    pub(super) fn numbers(
        &mut self,
        (at, name): (&Invocation, &str),
        count: Value,
        path: &Path,
        doubts: &mut Vec<Value>,
    ) -> Option<Vec<i64>> {
        let elements = self.elements(at, name, count, path)?;
        doubts.extend(elements.iter().filter(|element| element.known().is_none()));
        elements.into_iter().map(Value::known).collect()
    }

    /// A value that is unknown for the reasons that the first buffer's place, size and data are.
    pub(super) fn gist(&mut self, at: &Invocation, path: &Path) -> Value {
        let mut sources = vec![at.arguments[0], at.any(&["sendcount", "count"])];
        let reason = self.values().reason(&sources);
        let object = self.values().bounds(at.arguments[0]).object();
        if let Some((reason, object)) = reason.zip(object) {
            let anywhere = self.values().bounded(Bounds::Inside(object), reason);
            let source = (at.function, at.instruction.operands[0]);
            sources.push(self.load(anywhere, 4, source, at.line, path));
        }
        self.values().because(&sources, at.line)
    }

    pub(super) fn product(&self, at: &Invocation, a: Value, b: Value) -> Value {
        match (a.known(), b.known()) {
            (Some(a), Some(b)) => Value::number(a.saturating_mul(b)),
            _ => self
                .values()
                .apply(Operator::Multiply, Type::Integer(64), [a, b], at.line),
        }
    }

    /// The status of a receive or a probe. Only its source is followed.
    pub(super) fn status(&self, at: &Invocation) -> Outputs {
        let layout = ["status bytes", "source offset"].map(|name| self.constant(at, name).known());
        let ([Some(bytes), Some(offset)], Some(communicator)) =
            (layout, self.find(at, at.get("comm")))
        else {
            return Vec::new();
        };
        let reason = Reason::new(Cause::Received, at.line);
        let unknown = self.values().unknown(reason);
        let source = match at.get("source") {
            source if source == self.constant(at, "MPI_ANY_SOURCE") => self
                .values()
                .bounded(Bounds::Sender(communicator.0), reason),
            source @ Value::Known(..) => source,
            _ => unknown,
        };
        let mut cells = vec![
            Cell::uniform(offset, unknown),
            Cell::scalar(4, source),
            Cell::uniform(bytes - offset - 4, unknown),
        ];
        cells.retain(|cell| cell.length > 0);
        vec![("status", cells)]
    }
}
