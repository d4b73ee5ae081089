//! What a call on rank 0 may set, by the declarations in flang's `Runtime/*.h`.

use super::callbacks;
use crate::analysis::calls::{IO, RUNTIME, io_statement};
use crate::analysis::poly::Poly;
use crate::ir::{Attr, Builder, Flag, Form, Op, Result, Type, Value};

/// An array of more bytes than this, or of an unknown size, is not copied into a log.
const BULK: i64 = 4096;

/// Entry points of the runtime that only read their variables.
const READERS: &str = "Chdir Dsecnds Irand PauseStatementText Perror PutEnv Rand RandomSeedPut \
    Secnds ShowDescriptor Unlink";

/// Memory that a call may set.
#[derive(Clone)]
pub(super) enum Output {
    /// So many bytes at an address.
    Bytes(Value, Poly),
    /// A Fortran variable, which may be absent or have gaps.
    Variable(Value),
    /// A static variable, or the descriptor of a namelist item: the global, and its address's type.
    Global(&'static str, Type),
}

/// All that the other ranks must learn of a call.
#[derive(Clone, Default)]
pub(super) struct Effects {
    pub outputs: Vec<Output>,
    /// Whether they use its result.
    pub result: bool,
}

impl Output {
    /// Its size, if that is a constant.
    pub(super) fn bytes(&self, module: Op) -> Option<i64> {
        match self {
            Self::Bytes(_, bytes) => bytes.constant(),
            Self::Variable(variable) => bytes_of(variable.ty(), module),
            Self::Global(_, ty) => bytes_of(*ty, module),
        }
    }

    /// The variable, if it is a large array without gaps.
    pub(super) fn bulk(&self) -> Option<Value> {
        let Self::Variable(variable) = *self else {
            return None;
        };
        let module = variable.block().parent().module();
        let is_large = self.bytes(module).is_none_or(|bytes| bytes > BULK);
        (variable.ty().rank() > 0 && is_large && variable.is_contiguous()).then_some(variable)
    }
}

fn bytes_of(variable: Type, module: Op) -> Option<i64> {
    let mut extents = variable.extents().into_iter();
    extents.try_fold(variable.element().bytes(module)?, |bytes, extent| {
        bytes.checked_mul(extent?)
    })
}

impl Effects {
    pub(super) fn of(call: Op) -> Result<Self> {
        let name = call.callee().unwrap_or_default();
        let mut outputs = match name.strip_prefix(IO) {
            Some(step) => of_io(call, step)?,
            None => of_arguments(call, name)?,
        };
        outputs.extend(callbacks::outputs(call)?);
        // The handle of an I/O statement means nothing to another rank.
        let used = (call.results().into_iter())
            .find(|result| result.is_used() && io_statement(call) != Some(call));
        if let Some(result) = used
            && !can_copy(result.ty())
        {
            return Err(cannot_share(
                call,
                "returns something that holds an address",
            ));
        }
        if let Some(saved) = saved_result(call) {
            outputs.push(Output::Variable(saved.operand(1)));
        }
        Ok(Self {
            outputs,
            result: used.is_some() && saved_result(call).is_none(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.outputs.is_empty() && !self.result
    }

    pub(super) fn is_bulky(&self) -> bool {
        self.outputs.iter().any(|output| output.bulk().is_some())
    }

    /// Whether it sets a part of an array that is chosen within `repeated`.
    pub(super) fn fills_array_in(&self, repeated: Op) -> bool {
        let is_chosen = |value: Value| {
            let mut parts = origins(value).filter_map(|value| value.def_named("hlfir.designate"));
            parts.any(|part| repeated.contains(part) && part.operand(0).ty().rank() > 0)
        };
        self.outputs.iter().any(|output| match output {
            Output::Bytes(value, _) | Output::Variable(value) => is_chosen(*value),
            Output::Global(..) => false,
        })
    }
}

/// The op that puts an array or a structure that `call` returns into memory.
pub(super) fn saved_result(call: Op) -> Option<Op> {
    let users = call.results().first()?.users();
    users.into_iter().find(|user| user.is("fir.save_result"))
}

fn can_copy(ty: Type) -> bool {
    !ty.is_address() && !ty.holds_addresses()
}

fn cannot_share(call: Op, why: &str) -> crate::ir::Diagnostic {
    let name = call.callee().unwrap_or_default();
    let name = match name.strip_prefix(RUNTIME) {
        Some(_) => "this statement",
        None => name.rsplit('P').next().unwrap_or(name),
    };
    call.error(format!(
        "{name} runs on rank 0 alone and {why}, which the other ranks cannot be given"
    ))
}

fn of_io(call: Op, step: &str) -> Result<Vec<Output>> {
    let at = |position| Poly::of(call.operand(position));
    let (address, bytes) = match step {
        "InputInteger" | "GetNewUnit" | "InputAscii" | "GetIoMsg" => (1, at(2)),
        "InputCharacter" => (1, at(2) * at(3)),
        "InputLogical" => (1, 1.into()),
        "InputReal32" => (1, 4.into()),
        "InputReal64" | "InputComplex32" => (1, 8.into()),
        "InputComplex64" => (1, 16.into()),
        "InquireCharacter" | "InquireInteger64" => (2, at(3)),
        "InquireLogical" | "InquirePendingId" => (2, 1.into()),
        "InputDescriptor" | "InputDerivedType" => return variable(call, call.operand(1), false),
        "InputNamelist" => return Ok(namelist(call.operand(1))),
        "EndIoStatement" => return internal_unit(call),
        _ => return Ok(Vec::new()),
    };
    Ok(vec![Output::Bytes(call.operand(address), bytes)])
}

/// The character variable that an internal WRITE has filled when it ends.
fn internal_unit(end: Op) -> Result<Vec<Output>> {
    let writes = |begin: &Op| {
        let name = begin.callee().unwrap_or_default();
        name.contains("Internal") && name.ends_with("Output")
    };
    match io_statement(end).filter(writes) {
        None => Ok(Vec::new()),
        Some(begin) if begin.operand(0).ty().form() == Form::Box => {
            variable(end, begin.operand(0), false)
        }
        Some(begin) => Ok(vec![Output::Bytes(
            begin.operand(0),
            Poly::of(begin.operand(1)),
        )]),
    }
}

/// The items of a namelist group. flang builds a table of their descriptors, on the stack or, if
/// all the items are static, in globals.
fn namelist(group: Value) -> Vec<Output> {
    let (mut pending, mut items) = (vec![group], Vec::new());
    while let Some(value) = pending.pop() {
        let Some(op) = value.def() else { continue };
        let held = value.ty().loaded();
        let is_item = held.is_some_and(|ty| ty.form() == Form::Box) && !op.is("fir.convert");
        match (op.name(), op.text("symbol")) {
            ("fir.address_of", Some(name)) if is_item => {
                items.push(Output::Global(name, value.ty()));
            }
            ("fir.address_of", Some(name)) if !name.contains("nonTbpDefinedIoTable") => {
                let ends = op.lookup(name).map(|global| global.find("fir.has_value"));
                pending.extend(ends.into_iter().flatten().map(|end| end.operand(0)));
            }
            _ if is_item => items.push(Output::Variable(value)),
            ("fir.alloca", _) => {
                let stores = value.users().into_iter().filter(|op| op.is("fir.store"));
                pending.extend(stores.map(|store| store.operand(0)));
            }
            ("fir.convert" | "fir.insert_value", _) => pending.extend(op.operands()),
            _ => {}
        }
    }
    items
}

/// The variables among the arguments of an intrinsic or a foreign procedure.
fn of_arguments(call: Op, name: &str) -> Result<Vec<Output>> {
    let entry = name.strip_prefix(RUNTIME);
    if READERS.split(' ').any(|reader| entry == Some(reader)) {
        return Ok(Vec::new());
    }
    let mut outputs = Vec::new();
    for argument in call.operands() {
        if argument.ty().is_address() {
            outputs.extend(variable(call, argument, entry.is_none())?);
        }
    }
    Ok(outputs)
}

/// The value, and each of which it is a view or a part, in that order.
fn origins(value: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(value), |value| {
        let op = value.def()?;
        let is_view = matches!(
            op.name(),
            "fir.convert"
                | "fir.embox"
                | "fir.rebox"
                | "fir.emboxchar"
                | "fir.unboxchar"
                | "fir.box_addr"
                | "hlfir.designate"
                | "hlfir.declare"
                | "hlfir.copy_in"
        );
        is_view.then(|| op.operand(0))
    })
}

/// Whether the program may change what the value refers to.
fn is_definable(value: Value) -> bool {
    let mut makers = origins(value).filter_map(Value::def);
    !makers.any(|op| match op.name() {
        "fir.absent" | "fir.zero_bits" | "hlfir.associate" | "arith.constant" => true,
        "hlfir.declare" => {
            (op.has_flag(Flag::IntentIn) && !op.has_flag(Flag::Pointer))
                || op.has_flag(Flag::Parameter)
        }
        "fir.address_of" => (op.text("symbol").and_then(|name| op.lookup(name)))
            .is_some_and(|global| global.has("constant")),
        _ => false,
    })
}

/// The variable that an argument stands for. With `sequences`, an array element stands for the
/// whole array, since the callee may go on from it.
fn variable(call: Op, argument: Value, sequences: bool) -> Result<Vec<Output>> {
    if !is_definable(argument) {
        return Ok(Vec::new());
    }
    let is_cast = |value: &Value| {
        let Some(op) = value.def() else { return false };
        match op.name() {
            "fir.convert" | "fir.box_addr" | "fir.emboxchar" => op.operand(0).ty().is_address(),
            "hlfir.designate" => {
                let is_element = value.ty().rank() == 0 && !op.has("component");
                sequences
                    && is_element
                    && argument.ty().form() != Form::Box
                    && op.operand(0).ty().rank() > 0
            }
            _ => false,
        }
    };
    let is_sized_character = |value: &Value| {
        (value.def_named("fir.emboxchar"))
            .is_some_and(|op| op.operand(0).def_named("fir.alloca").is_some())
    };
    let mut found = origins(argument)
        .find(|value| !is_cast(value) || is_sized_character(value))
        .unwrap_or(argument);
    if let Some(declare) = found.def_named("hlfir.declare") {
        found = declare.result();
    }
    let ty = found.ty();
    if ty.element().holds_addresses() {
        return Err(cannot_share(
            call,
            "may set a pointer or an allocatable component",
        ));
    } else if ty.loaded().is_some_and(|ty| ty.form() == Form::Box) && sequences {
        return Err(cannot_share(call, "may change a pointer or an allocation"));
    } else if !has_known_size(found) {
        return Err(cannot_share(call, "may set an array of unknown size"));
    }
    Ok(vec![Output::Variable(found)])
}

/// Whether a descriptor, a declaration or the type gives the variable's extents.
fn has_known_size(variable: Value) -> bool {
    let Some(op) = variable.def().filter(|op| op.is("hlfir.declare")) else {
        let has_shape = variable.def_named("hlfir.designate").is_some();
        let is_fixed = variable.ty().extents().iter().all(Option::is_some);
        return has_shape || is_fixed || variable.ty().form() == Form::Box;
    };
    let shapes = op.segments().swap_remove(1).into_iter();
    let mut extents = shapes.filter_map(Value::def).flat_map(Op::operands);
    !extents.any(|extent| extent.def_named("fir.assumed_size_extent").is_some())
}

/// Builds the address of a global.
pub(super) fn global(b: Builder, name: &str, ty: Type) -> Value {
    b.op("fir.address_of")
        .attr("symbol", Attr::symbol(name))
        .value(ty)
}
