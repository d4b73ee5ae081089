//! The object files of `ccopt-fc -c`, which hold HLFIR in place of machine code. Those of C hold LLVM's IR beside theirs.
//!
//! Such an object defines and refers to the symbols that flang's would. So `ar` indexes it, and
//! the linker itself picks the members of archives and joins their HLFIR in one section.

use super::flang::Flang;
use super::frontend::Part;
use super::merge::Claim;
use super::modules::Interface;
use super::{clang, codegen};
use crate::analysis::symbol::Symbol;
use crate::ir::Op;
use crate::ir::llvm::Unit;
use anyhow::{Context as _, Result, anyhow, ensure};
use inkwell::AddressSpace;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use inkwell::values::BasicValueEnum;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Holds a [`Record`] as JSON, and then the HLFIR as bytecode.
const RECORDS: &str = ".ccopt.hlfir";
/// The same, with LLVM's bitcode.
const C_RECORDS: &str = ".ccopt.llvm";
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

/// The object file of a source in C or C++. `includes` has the directories of MPI's headers.
pub(super) fn write_c(flang: &Flang, source: &Path, includes: &[PathBuf]) -> Result<Vec<u8>> {
    let (part, context) = (clang::bitcode(flang, source, includes)?, Context::create());
    let module = part.module(&context)?;
    let interface = Interface {
        source: part.source,
        flags: part.flags,
        ..Interface::default()
    };
    let record = serde_json::to_vec(&Record {
        version: VERSION.to_owned(),
        interface,
        bytes: part.bitcode.len(),
    })?;
    Unit::of(&module).add_assembly(&inclusion(
        flang,
        C_RECORDS,
        false,
        &[record, part.bitcode].concat(),
    )?);
    clang::generate(flang, &module)
}

/// The assembly of a section that is not loaded. The linker retains it if it `stays`.
fn inclusion(flang: &Flang, name: &str, stays: bool, contents: &[u8]) -> Result<String> {
    let file = flang.session.file(name, contents)?;
    let escaped = String::from_iter(
        file.as_os_str()
            .as_encoded_bytes()
            .iter()
            .map(|byte| format!("\\{byte:03o}")),
    );
    let flags = if stays { "R" } else { "" };
    Ok(format!(
        "\n.pushsection {name},\"{flags}\",%progbits\n.incbin \"{escaped}\"\n.popsection\n"
    ))
}

/// An object file that has just one section, in the session's directory.
pub(super) fn with_section(flang: &Flang, name: &str, contents: &[u8]) -> Result<PathBuf> {
    let context = Context::create();
    let module = context.create_module("ccopt");
    Unit::of(&module).add_assembly(&inclusion(flang, name, true, contents)?);
    flang
        .session
        .file("section.o", &codegen::plain_object(flang, &module)?)
}

pub(super) fn is_elf(file: &Path) -> bool {
    let mut magic = [0; 4];
    file.is_file()
        && std::fs::File::open(file)
            .and_then(|mut own| own.read_exact(&mut magic))
            .is_ok()
        && magic == *b"\x7fELF"
}

/// Whether an object or an archive holds code that ccopt compiled, and calls MPI_Init.
pub(super) fn starts_mpi(file: &Path) -> bool {
    let has = |bytes: &[u8], pattern| {
        regex::bytes::Regex::new(pattern).is_ok_and(|own| own.is_match(bytes))
    };
    let bytes = file
        .extension()
        .filter(|own| ["o", "obj", "a"].iter().any(|end| own == end))
        .and_then(|_| std::fs::read(file).ok());
    bytes.is_some_and(|own| {
        has(&own, r"\.ccopt\.(hlfir|llvm)\x00")
            && has(&own, r"\x00(MPI_Init(_thread)?|mpi_init(_thread)?_)\x00")
    })
}

/// The contents of a section of an object or an executable.
pub(super) fn section(file: &Path, name: &str) -> Option<Vec<u8>> {
    let buffer = MemoryBuffer::create_from_file(file).ok()?;
    let binary = buffer.create_binary_file(None).ok()?;
    let mut sections = binary.get_sections()?;
    while let Some(section) = sections.next_section() {
        if section
            .get_name()
            .is_some_and(|own| own.to_bytes() == name.as_bytes())
        {
            return Some(section.get_contents().to_vec());
        }
    }
    None
}

/// Whether the file is an object that holds HLFIR or, `with_c`, LLVM's IR.
pub(super) fn holds_source(file: &Path, with_c: bool) -> bool {
    let is_object = file
        .extension()
        .is_some_and(|end| end == "o" || end == "obj");
    is_object && (section(file, RECORDS).is_some() || with_c && section(file, C_RECORDS).is_some())
}

/// The Fortran sources whose objects the linker put into `linked`.
pub(super) fn read(flang: &Flang, linked: &Path) -> Result<Vec<Part>> {
    let section =
        section(linked, RECORDS).ok_or_else(|| anyhow!("the linker dropped {RECORDS}"))?;
    let part = |(interface, hlfir): (_, Vec<u8>)| {
        Ok(Part {
            interface,
            module: Op::read_module(&flang.session.file("object.mlir", &hlfir)?)?,
        })
    };
    records(&section)?.into_iter().map(part).collect()
}

/// The same for C and C++.
pub(super) fn read_c(linked: &Path) -> Result<Vec<clang::Part>> {
    let part = |(own, bitcode): (Interface, _)| clang::Part {
        source: own.source,
        flags: own.flags,
        bitcode,
    };
    Ok(records(&section(linked, C_RECORDS).unwrap_or_default())?
        .into_iter()
        .map(part)
        .collect())
}

fn records(mut rest: &[u8]) -> Result<Vec<(Interface, Vec<u8>)>> {
    const DAMAGED: &str = "an object is damaged, or from another ccopt-fc; compile it again";
    let mut parts = Vec::new();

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
        parts.push((interface, hlfir.to_vec()));
    }
}
