//! The object files of `ccopt-fc -c`, which hold HLFIR in place of machine code.
//!
//! Such an object defines and refers to the symbols that flang's would. So `ar` indexes it, and
//! the linker itself picks the members of archives and joins their HLFIR in one section.

use super::codegen;
use super::flang::Flang;
use super::frontend::Part;
use super::merge::Claim;
use super::modules::Interface;
use crate::analysis::symbol::Symbol;
use crate::ir::Op;
use anyhow::{Context as _, Result, anyhow, ensure};
use inkwell::AddressSpace;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use inkwell::values::BasicValueEnum;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

/// Holds a [`Record`] as JSON, and then the HLFIR as bytecode.
const RECORDS: &str = ".ccopt.hlfir";
const STUBS: &str = ".ccopt.stubs";
/// Defined nowhere. Every stub refers to it, so any other linker fails and prints this advice.
const GUARD: &str = "link_this_program_with_ccopt_fc";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One compiled source.
#[derive(Serialize, Deserialize)]
struct Record {
    version: String,
    interface: Interface,
    /// The size of the bytecode.
    bytes: usize,
}

/// The linker's name for a function or a global.
pub(super) fn symbol(flang: &Flang, name: &str) -> String {
    match Symbol::of(name).external() {
        Some(external) if flang.has("-fno-underscoring") => external.to_owned(),
        Some(external) => format!("{external}_"),
        None => name.to_owned(),
    }
}

/// The symbols that `parts` define, and those that they need from elsewhere.
fn symbols(flang: &Flang, parts: &[Part]) -> [BTreeSet<String>; 2] {
    let [mut defined, mut needed] = [BTreeSet::new(), BTreeSet::new()];
    for part in parts {
        // A module may have nothing but directives, and its users still need it.
        let of_module = |name| format!("ccopt.module.{name}");
        defined.extend(part.interface.defines.iter().map(of_module));
        needed.extend(part.interface.uses.iter().map(of_module));
        for op in part.module.body().ops() {
            let name = op.symbol_name();
            let Some(name) = name.filter(|name| !ccopt_directives::is_marker(name)) else {
                continue;
            };
            match Claim::of(op) {
                Claim::Definition => defined.insert(symbol(flang, name)),
                Claim::Declaration | Claim::Common(_) => needed.insert(symbol(flang, name)),
                Claim::Shared | Claim::Internal => false,
            };
        }
    }
    needed.retain(|name| !defined.contains(name) && !name.starts_with("llvm."));
    [defined, needed]
}

fn assemble(flang: &Flang, parts: &[Part], record: &[u8]) -> Result<Vec<u8>> {
    let context = Context::create();
    let module = context.create_module("ccopt");
    let declare =
        |name: &str| (module.add_global(context.i8_type(), None, name)).as_pointer_value();
    let define = |name: &str, value, section| {
        let global = module.add_global(BasicValueEnum::get_type(&value), None, name);
        global.set_initializer(&value);
        global.set_section(Some(section));
        global.set_alignment(1);
        // Weak, so that it is the merge that reports two definitions, with their lines.
        global.set_linkage(match name {
            "" => Linkage::Private,
            _ => Linkage::WeakAny,
        });
    };
    let [defined, needed] = symbols(flang, parts);
    let guard = declare(GUARD);
    for name in &defined {
        define(name, guard.into(), STUBS);
    }
    let needed: Vec<_> = needed.iter().map(|name| declare(name)).collect();
    let pointer = context.ptr_type(AddressSpace::default());
    define("", pointer.const_array(&needed).into(), STUBS);
    define("", context.const_string(record, false).into(), RECORDS);
    codegen::plain_object(flang, &module)
}

/// The object file of one source.
pub(super) fn write(flang: &Flang, part: Part) -> Result<Vec<u8>> {
    let hlfir = part.module.bytecode();
    let record = serde_json::to_vec(&Record {
        version: VERSION.to_owned(),
        interface: part.interface.clone(),
        bytes: hlfir.len(),
    })?;
    assemble(flang, &[part], &[record, hlfir].concat())
}

/// An object with the symbols of `parts`, and none of their HLFIR.
pub(super) fn stand_in(flang: &Flang, parts: &[Part]) -> Result<Vec<u8>> {
    assemble(flang, parts, b" ")
}

fn records(file: &Path) -> Option<Vec<u8>> {
    let buffer = MemoryBuffer::create_from_file(file).ok()?;
    let binary = buffer.create_binary_file(None).ok()?;
    let mut sections = binary.get_sections()?;
    while let Some(section) = sections.next_section() {
        if section
            .get_name()
            .is_some_and(|name| name.to_bytes() == RECORDS.as_bytes())
        {
            return Some(section.get_contents().to_vec());
        }
    }
    None
}

/// Whether the file is an object of `ccopt-fc -c`.
pub(super) fn holds_hlfir(file: &Path) -> bool {
    let is_object = file
        .extension()
        .is_some_and(|end| end == "o" || end == "obj");
    is_object && records(file).is_some()
}

/// The sources whose objects the linker put into `linked`.
pub(super) fn read(flang: &Flang, linked: &Path) -> Result<Vec<Part>> {
    let records = records(linked).ok_or_else(|| anyhow!("the linker dropped {RECORDS}"))?;
    const DAMAGED: &str = "an object is damaged, or from another ccopt-fc; compile it again";
    let mut parts = Vec::new();
    let mut rest = &records[..];
    loop {
        let mut stream = serde_json::Deserializer::from_slice(rest).into_iter();
        let Some(record) = stream.next() else {
            return Ok(parts);
        };
        let Record {
            version,
            interface,
            bytes,
        } = record.context(DAMAGED)?;
        let hlfir;
        (hlfir, rest) = rest[stream.byte_offset()..]
            .split_at_checked(bytes)
            .context(DAMAGED)?;
        let source = &interface.source;
        ensure!(
            version == VERSION,
            "{source} was compiled by ccopt-fc {version}, and this is {VERSION}; compile it again"
        );
        let module = Op::read_module(&flang.session.file("object.mlir", hlfir)?)?;
        parts.push(Part { interface, module });
    }
}
