//! Which variables an op reads and writes.
//!
//! Every address leads back to a *root*: a declared variable, a mapped array, or a temporary.
//! Different roots are different memory, as Fortran promises, unless both are exposed to pointers
//! or storage association. A call also reaches the roots that its procedure can name.

use super::calls::{Callee, IO, RUNTIME};
use crate::ir::{Flag, Form, Op, Value};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The scope of variables that internal procedures share with their host.
const HOST: &str = "host";
/// The scope of variables that pointers or EQUIVALENCE can reach.
const ALIASED: &str = "aliased";
/// Every scope at once, for a call whose target is unknown.
const ANY: &str = "*";

/// The unit attribute of a declaration whose storage another in its function names too.
pub(crate) const ALIASED_ATTRIBUTE: &str = "hpf.aliased";
/// The unit attribute of a declaration that takes only its shape from its operand.
pub(crate) const OWN_ATTRIBUTE: &str = "hpf.own";
/// The attribute of a call that lists the positions of the arguments that will go as handles.
pub(crate) const HANDLES: &str = "hpf.handles";

/// The address that an op only narrows or describes, without touching its data.
pub(crate) fn derived_from(op: Op) -> Option<Value> {
    let derives = match op.name() {
        "hlfir.declare" | "fir.declare" | "hlfir.designate" | "hlfir.parent_comp" | "fir.embox"
        | "fir.rebox" | "fir.box_addr" | "fir.emboxchar" | "fir.unboxchar"
        | "fir.coordinate_of" | "fir.array_coor" | "fir.volatile_cast" | "hlfir.copy_in" => true,
        "fir.convert" | "hlfir.no_reassoc" => {
            op.operand(0).ty().is_address() && op.result().ty().is_address()
        }
        "fir.load" => op.result().ty().form() == Form::Box,
        "hpf.element" | "hpf.access" | "hpf.view" | "comm.share" => true,
        _ => false,
    };
    derives.then(|| op.operand(0))
}

pub(crate) fn root(address: Value) -> Value {
    let (mut value, mut declared) = (address, None);
    while let Some(op) = value.def() {
        if op.is("hlfir.declare") {
            declared = Some(op.result());
        }
        if op.has(OWN_ATTRIBUTE) {
            break;
        }
        match derived_from(op) {
            Some(from) => value = from,
            None => break,
        }
    }
    declared.unwrap_or(value)
}

/// Whether `address` is all of its root, under the same type.
pub(crate) fn is_whole(address: Value) -> bool {
    let root = root(address);
    let mut value = address;
    while let Some(declare) = value.def_named("hlfir.declare") {
        if declare.result() == root {
            return address.ty().element() == root.ty().element();
        }
        let extents = value.ty().extents();
        if declare.operand(0).ty().extents() != extents || extents.contains(&None) {
            return false;
        }
        value = declare.operand(0);
    }
    value == root
}

/// What a root's address comes from: an allocation, a global's address, or an argument.
pub(crate) fn origin(root: Value) -> Value {
    let mut value = root;
    while let Some(from) = value.def().and_then(derived_from) {
        value = from;
    }
    value
}

/// The global that holds a root.
pub(crate) fn global(root: Value) -> Option<&'static str> {
    let op = origin(root).def()?;
    match op.name() {
        "fir.address_of" => op.text("symbol"),
        _ => op.text("key"),
    }
}

/// The name that the user gave a variable.
pub(crate) fn name(root: Value) -> &'static str {
    let Some(op) = root.def() else {
        return "an argument";
    };
    let mapping = super::mapping::mapping_of(root).and_then(Value::def);
    let mangled = op
        .text("uniq_name")
        .or(mapping.and_then(|op| op.text("name")));
    // flang's prefixes are upper case, and the user's names lower.
    let plain = mangled.and_then(|name| name.rsplit(char::is_uppercase).next());
    plain.unwrap_or("a temporary")
}

/// The name for a sentence. What has no name in the source is described in several words.
pub(crate) fn quoted(root: Value) -> String {
    match name(root) {
        words if words.contains(' ') => words.to_owned(),
        name => format!("'{name}'"),
    }
}

/// Every op that uses an address derived from `value`, with that address.
pub(crate) fn terminal_uses(value: Value) -> Vec<(Op, Value)> {
    let mut found = Vec::new();
    let mut pending = match value.def_named("hlfir.declare") {
        Some(declare) => declare.results(),
        None => vec![value],
    };
    while let Some(address) = pending.pop() {
        for (user, position) in address.uses() {
            if user.has(OWN_ATTRIBUTE) {
                continue;
            } else if position == 0 && derived_from(user).is_some() {
                pending.extend(
                    user.results()
                        .into_iter()
                        .filter(|&result| is_memory(result)),
                );
            } else {
                found.push((user, address));
            }
        }
    }
    found
}

fn is_null(address: Value) -> bool {
    root(address)
        .def()
        .is_some_and(|op| op.is("fir.zero_bits") || op.is("fir.absent"))
}

fn is_memory(value: Value) -> bool {
    value.ty().is_address() || value.ty().as_mapped().is_some()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Touch {
    pub reads: bool,
    pub writes: bool,
}

impl Touch {
    const READ: Self = Self {
        reads: true,
        writes: false,
    };
    const WRITE: Self = Self {
        reads: false,
        writes: true,
    };
    const BOTH: Self = Self {
        reads: true,
        writes: true,
    };

    pub(crate) fn any(self) -> bool {
        self.reads || self.writes
    }
}

impl std::ops::BitOrAssign for Touch {
    fn bitor_assign(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

/// One op's use of one of its operands.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub op: Op,
    pub address: Value,
    pub touch: Touch,
}

/// What a call does besides using its arguments.
#[derive(Default)]
pub(crate) struct Summary {
    arguments: Vec<Touch>,
    scopes: HashMap<&'static str, Touch>,
    /// Why every rank must make the call together, if it must.
    pub collective: Option<&'static str>,
}

impl Summary {
    fn unknown() -> Self {
        Self {
            arguments: Vec::new(),
            scopes: HashMap::from([(ANY, Touch::BOTH)]),
            collective: Some("calls a procedure whose effects are unknown"),
        }
    }

    pub(crate) fn uses_only_arguments(&self) -> bool {
        self.scopes.is_empty()
    }

    /// Whether the call sets variables that are not its arguments.
    pub(crate) fn has_side_effects(&self) -> bool {
        self.scopes.values().any(|touch| touch.writes)
    }
}

/// Answers questions about one state of the program, and remembers what is slow to find.
#[derive(Default)]
pub(crate) struct Memory {
    summaries: RefCell<HashMap<&'static str, Rc<Summary>>>,
    scopes: RefCell<HashMap<Value, Rc<[&'static str]>>>,
}

impl Memory {
    /// The op's own accesses: not those in its regions, nor those that a call hides.
    pub(crate) fn accesses(&self, op: Op) -> Vec<Access> {
        let operands = op.operands().into_iter().enumerate();
        operands
            .filter(|&(_, operand)| is_memory(operand) && !is_null(operand))
            .map(|(position, address)| Access {
                op,
                address,
                touch: self.operand(op, position),
            })
            .filter(|access| access.touch.any())
            .collect()
    }

    fn operand(&self, op: Op, position: usize) -> Touch {
        if position == 0 && derived_from(op).is_some() {
            return Touch::default();
        }
        match (op.name(), position) {
            ("fir.store" | "hlfir.assign", 1) => Touch::WRITE,
            ("hpf.inherit" | "hpf.free", _) if op.operand(0).ty().as_mapped().is_none() => {
                Touch::default()
            }
            ("fir.load" | "hlfir.assign" | "hlfir.yield_element", _) => Touch::READ,
            ("hlfir.copy_in" | "hlfir.copy_out" | "hlfir.end_associate", _) => Touch::default(),
            ("hpf.require" | "comm.note", _) => Touch::default(),
            ("fir.call", _) if op.has(HANDLES) => Touch::BOTH,
            ("fir.call", _) => match op.callee() {
                // Each step of an I/O statement moves it on.
                Some(name) if name.starts_with(IO) && position == 0 => Touch::BOTH,
                Some(name) if name.starts_with("_FortranAioOutput") => Touch::READ,
                _ => (self.summary(op).arguments.get(position).copied()).unwrap_or(Touch::BOTH),
            },
            ("arith.select" | "fir.result", _) => {
                let mut touch = Touch::default();
                for (user, address) in terminal_uses(merged(op, position)) {
                    let accesses = self.accesses(user).into_iter();
                    accesses
                        .filter(|a| a.address == address)
                        .for_each(|a| touch |= a.touch);
                }
                touch
            }
            // The address goes somewhere that we do not follow.
            _ if escapes_by(op, op.operand(position)) => Touch::BOTH,
            _ => {
                let (reads, writes) = op.effects_on(op.operand(position));
                Touch { reads, writes }
            }
        }
    }

    /// The effects of a `fir.call` or `fir.dispatch`.
    pub(crate) fn summary(&self, call: Op) -> Rc<Summary> {
        let Some(name) = call.callee() else {
            return Rc::new(Summary::unknown());
        };
        if let Some(summary) = self.summaries.borrow().get(name) {
            return summary.clone();
        }
        let summary = match Callee::of(call) {
            _ if ccopt_directives::is_marker(name) => Summary {
                arguments: vec![Touch::default(); call.operands().len()],
                ..Summary::default()
            },
            Some(callee) => summarise_external(call, name, callee),
            None => {
                // A recursive call sees the worst.
                (self.summaries.borrow_mut()).insert(name, Rc::new(Summary::unknown()));
                (call.lookup(name)).map_or_else(Summary::unknown, |f| self.summarise(f))
            }
        };
        let summary = Rc::new(summary);
        if !name.starts_with(IO) {
            self.summaries.borrow_mut().insert(name, summary.clone());
        }
        summary
    }

    /// Whether a procedure can run on one rank without the others.
    pub(crate) fn is_self_contained(&self, function: Op) -> bool {
        let summary = self.summarise(function);
        summary.collective.is_none() && !summary.has_side_effects()
    }

    fn summarise(&self, function: Op) -> Summary {
        let parameters = function.body().arguments();
        let mut summary = Summary {
            arguments: vec![Touch::default(); parameters.len()],
            ..Summary::default()
        };
        for op in function.walk() {
            for access in self.accesses(op) {
                let root = root(access.address);
                let origin = origin(root);
                let position = parameters.iter().position(|&p| p == origin);
                if let Some(position) = position {
                    summary.arguments[position] |= access.touch;
                }
                let is_local = position.is_none() && origin.def_named("fir.alloca").is_some();
                let through_pointer = declared_with(root, &[Flag::Pointer, Flag::CrayPointee]);
                if through_pointer || (!is_local && position.is_none()) {
                    for &scope in self.scopes(root).iter() {
                        *summary.scopes.entry(scope).or_default() |= access.touch;
                    }
                }
            }
            if is_call(op) {
                let inner = self.summary(op);
                summary.collective = summary.collective.or(inner.collective);
                for (&scope, &touch) in &inner.scopes {
                    *summary.scopes.entry(scope).or_default() |= touch;
                }
            } else if op.name().starts_with("hpf.") && !op.is("hpf.extent")
                || op.name().starts_with("comm.")
            {
                summary.collective = Some("calls a procedure that uses mapped arrays");
            }
        }
        summary
    }

    /// The names under which other procedures, or pointers, can reach a root.
    pub(crate) fn scopes(&self, root: Value) -> Rc<[&'static str]> {
        let find = || {
            use Flag::*;
            let hosted = declared_with(root, &[HostAssociated, InternalAssociated])
                || terminal_uses(root).iter().any(|&(op, _)| is_capture(op));
            let flags = [
                Pointer,
                Target,
                Volatile,
                Asynchronous,
                CrayPointer,
                CrayPointee,
            ];
            let aliased = declared_with(root, &flags)
                || root.def().is_some_and(|op| op.has(ALIASED_ATTRIBUTE))
                || root.ty().element().holds_addresses()
                || (root.def_named("hlfir.declare"))
                    .is_some_and(|declare| declare.operand(0).ty().form() == Form::Pointer)
                || (terminal_uses(root).into_iter())
                    .any(|(op, address)| escapes_by(op, address) && !is_capture(op));
            let scopes = [
                global(root),
                hosted.then_some(HOST),
                aliased.then_some(ALIASED),
            ];
            scopes.into_iter().flatten().collect()
        };
        self.scopes
            .borrow_mut()
            .entry(root)
            .or_insert_with(find)
            .clone()
    }

    pub(crate) fn is_aliased(&self, root: Value) -> bool {
        self.scopes(root).contains(&ALIASED)
    }

    pub(crate) fn may_alias(&self, one: Value, other: Value) -> bool {
        one == other || (self.is_aliased(one) && self.is_aliased(other))
    }

    /// What `op` and all in it read and write.
    pub(crate) fn footprint(&self, op: Op) -> Footprint {
        self.footprint_of(&op.walk())
    }

    /// What the ops themselves read and write, leaving out their regions.
    pub(crate) fn footprint_of(&self, ops: &[Op]) -> Footprint {
        let mut footprint = Footprint::default();
        for &op in ops {
            for access in self.accesses(op) {
                let root = root(access.address);
                *footprint.roots.entry(root).or_default() |= access.touch;
                if self.is_aliased(root) {
                    *footprint.scopes.entry(ALIASED).or_default() |= access.touch;
                }
            }
            if is_call(op) {
                for (&scope, &touch) in &self.summary(op).scopes {
                    *footprint.scopes.entry(scope).or_default() |= touch;
                }
            }
        }
        footprint
    }

    /// The ops of `scope` that may touch a root without naming it.
    pub(crate) fn hidden_uses(&self, scope: Op, root: Value) -> Vec<(Op, Touch)> {
        if self.scopes(root).is_empty() {
            return Vec::new();
        }
        let aliased = self.is_aliased(root);
        let named: HashSet<_> = terminal_uses(root).into_iter().map(|(op, _)| op).collect();
        let ops = scope.walk().into_iter();
        ops.filter(|&op| is_call(op) || (aliased && !named.contains(&op)))
            .map(|op| (op, self.footprint_of(&[op]).unnamed(self, root)))
            .filter(|(_, touch)| touch.any())
            .collect()
    }
}

/// The variables that some code touches.
#[derive(Default)]
pub(crate) struct Footprint {
    pub roots: indexmap::IndexMap<Value, Touch>,
    scopes: HashMap<&'static str, Touch>,
}

impl Footprint {
    pub(crate) fn touch(&self, memory: &Memory, root: Value) -> Touch {
        let mut touch = self.unnamed(memory, root);
        touch |= self.roots.get(&root).copied().unwrap_or_default();
        touch
    }

    /// Whether the code may write variables that it does not name.
    pub(crate) fn writes_unnamed(&self) -> bool {
        self.scopes.values().any(|touch| touch.writes)
    }

    fn unnamed(&self, memory: &Memory, root: Value) -> Touch {
        let mut touch = Touch::default();
        if !self.scopes.is_empty() {
            for scope in memory.scopes(root).iter() {
                touch |= self.scopes.get(scope).copied().unwrap_or_default();
                touch |= self.scopes.get(ANY).copied().unwrap_or_default();
            }
        }
        touch
    }
}

/// The variable as which a procedure with a body declares an argument.
pub(crate) fn dummy(access: &Access) -> Option<Value> {
    let function = access.op.lookup(access.op.callee()?)?;
    let position = access
        .op
        .operands()
        .iter()
        .position(|&a| a == access.address)?;
    let mut pending = vec![*function.regions()[0].entry()?.arguments().get(position)?];
    while let Some(value) = pending.pop() {
        for user in value
            .users()
            .into_iter()
            .filter(|&user| derived_from(user).is_some())
        {
            if user.is("hlfir.declare") {
                return Some(user.result());
            }
            pending.push(user.result());
        }
    }
    None
}

/// The list through which a host gives its variables to an internal procedure, and the position
/// in it, if `address` is such a place.
pub(crate) fn captured_at(address: Value) -> Option<(Value, i64)> {
    let op = address
        .def_named("fir.coordinate_of")
        .filter(|op| op.operands().len() == 2)?;
    let is_list = op.operand(0).ty().loaded().is_some_and(|ty| ty.is_tuple());
    Some((op.operand(0), op.operand(1).constant().filter(|_| is_list)?))
}

/// The addresses on such a list, with their positions.
pub(crate) fn captures(list: Value) -> Vec<(i64, Value)> {
    let places = list
        .users()
        .into_iter()
        .filter(|op| op.is("fir.coordinate_of"));
    let stores = places
        .flat_map(|op| op.result().users())
        .filter(|op| op.is("fir.store"));
    stores
        .filter_map(|store| Some((captured_at(store.operand(1))?.1, store.operand(0))))
        .collect()
}

/// Whether an op puts an address on such a list.
pub(crate) fn is_capture(op: Op) -> bool {
    op.is("fir.store") && captured_at(op.operand(1)).is_some()
}

pub(crate) fn is_call(op: Op) -> bool {
    op.is("fir.call") || op.is("fir.dispatch")
}

pub(crate) fn is_assumed_size(root: Value) -> bool {
    let operands = root
        .def_named("hlfir.declare")
        .map(Op::operands)
        .unwrap_or_default();
    let mut extents = operands
        .into_iter()
        .skip(1)
        .filter_map(Value::def)
        .flat_map(Op::operands);
    extents.any(|extent| extent.def_named("fir.assumed_size_extent").is_some())
}

pub(crate) fn declared_with(root: Value, flags: &[Flag]) -> bool {
    let declare = root.def_named("hlfir.declare");
    declare.is_some_and(|declare| flags.iter().any(|&flag| declare.has_flag(flag)))
}

/// What an operand of an `arith.select` or a `fir.result` may become.
fn merged(op: Op, position: usize) -> Value {
    match op.name() {
        "arith.select" => op.result(),
        _ => op.block().parent().results()[position],
    }
}

/// Whether an op keeps an address, or passes it on, where [`root`] does not follow.
fn escapes_by(op: Op, address: Value) -> bool {
    match op.name() {
        "fir.store" => op.operand(0) == address,
        "fir.convert" | "fir.insert_value" => true,
        // MERGE only reads the address that it picks.
        "fir.result" | "arith.select" => {
            let position = op.operands().iter().position(|&operand| operand == address);
            let reads = |(user, used): (Op, Value)| {
                user.name().starts_with("hlfir.") && !user.effects_on(used).1 || user.is("fir.load")
            };
            !terminal_uses(merged(op, position.unwrap_or(0)))
                .into_iter()
                .all(reads)
        }
        _ => false,
    }
}

fn summarise_external(call: Op, name: &str, callee: Callee) -> Summary {
    let mut summary = Summary::default();
    if name.ends_with("Namelist") || name.ends_with("DerivedType") {
        summary.scopes.insert(ALIASED, Touch::BOTH);
    }
    if callee == Callee::Pure && !name.contains("lloc") {
        let is_function = !call.results().is_empty();
        if is_function || name.starts_with(RUNTIME) {
            summary.arguments = vec![Touch::READ; call.operands().len()];
        }
        // A routine of the runtime takes its result first.
        if let (false, Some(result)) = (is_function, summary.arguments.first_mut()) {
            *result = Touch::BOTH;
        }
    }
    summary.collective = match callee {
        Callee::Pure | Callee::InternalIo => None,
        Callee::ExternalIo => Some("does input or output"),
        Callee::RootOnly => Some("calls a procedure that runs on rank 0 alone"),
        Callee::Stop => Some("may stop the program"),
    };
    summary
}
