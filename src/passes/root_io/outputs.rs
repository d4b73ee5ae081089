//! What a call on rank 0 may set.

use crate::analysis::memory::calls::{self, Callee, io_statement, io_step};
use crate::analysis::memory::entries::{Entry, Sets, Size};
use crate::analysis::memory::storage::Storage;
use crate::analysis::memory::{self, exposure};
use crate::analysis::poly::Poly;
use crate::analysis::symbol::Symbol;
use crate::ir::{Flag, Form, Is, Op, Result, Trait, Type, Value, fir, hlfir};

/// An array of more bytes than this, or of an unknown size, is not copied into a log.
const BULK: i64 = 4096;

/// Memory that a call may set.
#[derive(Clone)]
pub(super) enum Output {
    /// So many bytes at an address.
    Bytes(Value, Poly),
    /// A Fortran variable, which may be absent or have gaps.
    Variable(Value),
    /// A static variable, or the descriptor of a namelist item: the global, and its address's type.
    Global(&'static str, Type),
    /// The bytes that it changes in all that is lent to the runtime.
    Changes,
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
            Self::Changes => None,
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
    pub(super) fn of(call: Op, is_watched: bool) -> Result<Self> {
        let is_foreign = Callee::of(call) == Some(Callee::Foreign);
        let mut outputs = match calls::entry(call).filter(|_| !is_foreign) {
            Some(entry) => of_entry(call, entry)?,
            None => of_arguments(call, is_foreign)?,
        };
        if is_watched && (is_foreign || !exposure::callbacks(call).is_empty()) {
            outputs.insert(0, Output::Changes);
        }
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
            outputs.push(Output::Variable(saved.memref()));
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
            let mut parts = origins(value).filter_map(|value| value.def_as::<hlfir::Designate>());
            parts.any(|part| repeated.contains(part) && part.memref().ty().rank() > 0)
        };
        self.outputs.iter().any(|output| match output {
            Output::Bytes(value, _) | Output::Variable(value) => is_chosen(*value),
            Output::Global(..) | Output::Changes => false,
        })
    }
}

/// The op that puts an array or a structure that `call` returns into memory.
pub(super) fn saved_result(call: Op) -> Option<fir::SaveResult> {
    call.results().first()?.users_as().last()
}

fn can_copy(ty: Type) -> bool {
    !ty.is_address() && !ty.holds_addresses()
}

fn cannot_share(call: Op, why: &str) -> crate::ir::Diagnostic {
    let (name, cure) = match calls::entry(call) {
        Some(_) => (
            "this statement".to_owned(),
            "transfer plain variables instead",
        ),
        None => (
            format!("'{}'", Symbol::of(call.callee().unwrap_or_default()).name),
            "give its source",
        ),
    };
    call.error(format!(
        "{name} runs on rank 0 alone and {why}, which the other ranks cannot be given; {cure}"
    ))
}

fn of_entry(call: Op, entry: Entry) -> Result<Vec<Output>> {
    let arguments = call.operands();
    let (address, size) = match (entry.sets, entry.step()) {
        (_, Some("InputNamelist")) => return namelist(call),
        (_, Some("EndIoStatement")) => return internal_unit(call),
        (Sets::Item(position), _) => return variable(call, arguments[position], false),
        (Sets::Bytes(position, size), _) => (arguments[position], size),
        (Sets::Nothing, _) | (_, Some(_)) => return Ok(Vec::new()),
        _ => return of_arguments(call, false),
    };
    let bytes = match size {
        Size::Fixed(bytes) => bytes.into(),
        Size::Given(factors) => {
            (factors.iter()).fold(1.into(), |bytes: Poly, &at| bytes * Poly::of(arguments[at]))
        }
        Size::Named(parts) => {
            let bits = entry
                .name
                .trim_start_matches(char::is_alphabetic)
                .parse::<i64>();
            (parts * bits.expect("the name ends with a width") / 8).into()
        }
    };
    Ok(vec![Output::Bytes(address, bytes)])
}

/// The character variable that an internal WRITE has filled when it ends.
fn internal_unit(end: Op) -> Result<Vec<Output>> {
    let writes = |begin: &Op| {
        let name = io_step(*begin).unwrap_or_default();
        name.contains("Internal") && name.ends_with("Output")
    };
    match io_statement(end).filter(writes).map(Op::arguments) {
        None => Ok(Vec::new()),
        Some([unit, _]) if unit.ty().form() == Form::Box => variable(end, unit, false),
        Some([unit, length]) => Ok(vec![Output::Bytes(unit, Poly::of(length))]),
    }
}

/// The items of a namelist group. flang builds a table of their descriptors, on the stack or, if
/// all the items are static, in globals.
fn namelist(call: Op) -> Result<Vec<Output>> {
    let [_, group] = call.arguments();
    let (mut pending, mut items) = (vec![group], Vec::new());
    while let Some(value) = pending.pop() {
        let Some(op) = value.def() else { continue };
        let held = value.ty().loaded();
        let is_item = held.is_some_and(|ty| ty.form() == Form::Box) && !op.is(fir::Convert);
        if is_item && holds_addresses(value.ty()) {
            return Err(cannot_share(
                call,
                "may set a pointer or an allocatable component",
            ));
        }
        match (op.code(), op.mentioned()) {
            (fir::AddressOf, Some(name)) if is_item => {
                items.push(Output::Global(name, value.ty()));
            }
            (fir::AddressOf, Some(name)) if !name.contains("nonTbpDefinedIoTable") => {
                let ends = op.lookup(name).map(|global| global.all::<fir::HasValue>());
                pending.extend(ends.into_iter().flatten().map(|end| end.resval()));
            }
            _ if is_item => items.push(Output::Variable(value)),
            (fir::Alloca, _) => {
                let stores = value.users_as::<fir::Store>();
                pending.extend(stores.map(|store| store.value()));
            }
            (fir::Convert | fir::InsertValue, _) => pending.extend(op.operands()),
            _ => {}
        }
    }
    Ok(items)
}

/// Whether a variable may have pointer or allocatable components.
fn holds_addresses(variable: Type) -> bool {
    variable.element().holds_addresses() || variable.has(Trait::Polymorphic)
}

/// The variables among the arguments of an intrinsic or an external procedure. Those of foreign
/// code are lent, if their owner can be found.
fn of_arguments(call: Op, is_foreign: bool) -> Result<Vec<Output>> {
    let mut outputs = Vec::new();
    for argument in call
        .operands()
        .into_iter()
        .filter(|argument| argument.ty().is_address())
    {
        if !is_foreign {
            outputs.extend(variable(call, argument, calls::entry(call).is_none())?);
        } else if is_definable(argument) && Storage::of(memory::root(argument)) != Storage::Unknown
        {
            check_plain(call, found_behind(argument, true), true)?;
        }
    }
    Ok(outputs)
}

/// The value, and each of which it is a view or a part, in that order.
fn origins(value: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(value), |value| {
        let op = value.def()?;
        let is_view = matches!(
            op.code(),
            fir::Convert
                | fir::Embox
                | fir::Rebox
                | fir::Emboxchar
                | fir::Unboxchar
                | fir::BoxAddr
                | hlfir::Designate
                | hlfir::Declare
                | hlfir::CopyIn
        );
        is_view.then(|| op.to::<fir::Derivation>().source())
    })
}

/// Whether the program may change what the value refers to.
fn is_definable(value: Value) -> bool {
    let mut makers = origins(value).filter_map(Value::def);
    !makers.any(|op| match op.view() {
        Is::FirAbsent(_) | Is::FirZeroBits(_) | Is::HlfirAssociate(_) | Is::ArithConstant(_) => {
            true
        }
        Is::HlfirDeclare(_) => {
            (op.has_flag(Flag::IntentIn) && !op.has_flag(Flag::Pointer))
                || op.has_flag(Flag::Parameter)
        }
        Is::FirAddressOf(op) => op
            .lookup(op.symbol())
            .is_some_and(|global| global.has(fir::Global::CONSTANT)),
        _ => false,
    })
}

/// The variable that an argument stands for. With `sequences`, an array element stands for the
/// whole array, since the callee may go on from it.
fn variable(call: Op, argument: Value, sequences: bool) -> Result<Vec<Output>> {
    if !is_definable(argument) {
        return Ok(Vec::new());
    }
    let found = found_behind(argument, sequences);
    check_plain(call, found, sequences)?;
    if !has_known_size(found) {
        return Err(cannot_share(call, "may set an array of unknown size"));
    }
    Ok(vec![Output::Variable(found)])
}

fn found_behind(argument: Value, sequences: bool) -> Value {
    let is_cast = |value: &Value| {
        let Some(op) = value.def() else { return false };
        match op.view() {
            Is::FirConvert(_) | Is::FirBoxAddr(_) | Is::FirEmboxchar(_) => {
                op.to::<fir::Derivation>().source().ty().is_address()
            }
            Is::HlfirDesignate(op) => {
                let is_element = value.ty().rank() == 0 && op.component().is_none();
                sequences
                    && is_element
                    && argument.ty().form() != Form::Box
                    && op.memref().ty().rank() > 0
            }
            _ => false,
        }
    };
    let is_sized_character = |value: &Value| {
        (value.def_as::<fir::Emboxchar>()).is_some_and(|op| op.memref().is_from(fir::Alloca))
    };
    let mut found = origins(argument)
        .find(|value| !is_cast(value) || is_sized_character(value))
        .unwrap_or(argument);
    if let Some(declare) = found.def_as::<hlfir::Declare>() {
        found = declare.result();
    }
    found
}

/// Checks that copying a variable's bytes gives another rank all that a call may do to it.
fn check_plain(call: Op, variable: Value, may_allocate: bool) -> Result<()> {
    match variable.ty() {
        ty if holds_addresses(ty) && ty.element().form() == Form::Record
            || ty.has(Trait::Polymorphic) && !may_allocate =>
        {
            Err(cannot_share(
                call,
                "may set a pointer or an allocatable component",
            ))
        }
        ty if may_allocate && (ty.is_descriptor() || ty.has(Trait::Procedure)) => {
            Err(cannot_share(call, "may change a pointer or an allocation"))
        }
        _ => Ok(()),
    }
}

/// Whether a descriptor, a declaration or the type gives the variable's extents.
fn has_known_size(variable: Value) -> bool {
    if variable.is_from(hlfir::Declare) {
        return !memory::is_assumed_size(variable);
    }
    let is_fixed = variable.ty().extents().iter().all(Option::is_some);
    variable.is_from(hlfir::Designate) || is_fixed || variable.ty().form() == Form::Box
}
