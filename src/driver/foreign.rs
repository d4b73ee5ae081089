//! Asks the linker what the objects and libraries of a program have to do with its Fortran.
//!
//! They can reach by name only the symbols that they refer to. And a procedure can share a state
//! only with those of its own file.

use super::flang::Flang;
use super::frontend::Part;
use super::modules::Interface;
use super::{link, object};
use crate::analysis::memory;
use crate::analysis::memory::calls::{self, Callee};
use crate::ir::{Form, Op, Value, fir, hlfir, hpf};
use ::object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// Records on the module what other code names, and where each procedure without a body is.
///
/// Unless the program `is_whole`, a later link may add code, and so nothing is recorded if a
/// procedure is missing.
pub(super) fn survey(flang: &Flang, module: Op, c: &[PathBuf], is_whole: bool) -> Result<()> {
    let symbols = module.body().ops();
    let is_declared = |&op: &Op| Callee::of_procedure(op).is_some() && calls::is_users(op);
    let declared: Vec<_> = symbols.iter().copied().filter(is_declared).collect();
    let interface = Interface::default();
    let table = match declared.is_empty() {
        true => None,
        false => link::cross_references(flang, Part { interface, module }, c)?,
    };
    let files = files_by_symbol(table.as_deref().unwrap_or_default());
    let files_of = |op: Op| {
        let symbol = object::symbol(flang, op.symbol_name().unwrap_or_default());
        let files = files.get(&*symbol).into_iter().flatten().copied();
        files.filter(|file| !file.ends_with(link::STAND_IN))
    };
    let is_missing = |&function: &Op| files_of(function).next().is_none();
    if !is_whole && (declared.is_empty() || declared.iter().any(is_missing)) {
        return Ok(());
    }
    let named = symbols
        .iter()
        .filter(|&&op| !is_declared(&op) && files_of(op).next().is_some());
    let named: Vec<_> = named.filter_map(|op| op.symbol_name()).collect();
    module.set(hpf::NAMED, &named.join(" "));

    let mut calls = HashMap::<_, Vec<_>>::new();
    for call in module.all::<fir::Call>() {
        calls.entry(call.callee()).or_default().push(call);
    }
    let mut impure = HashSet::new();
    for &function in &declared {
        // The members of an archive are one library.
        let Some(file) = files_of(function)
            .next()
            .and_then(|file| file.split('(').next())
        else {
            continue;
        };
        function.set(hpf::LIBRARY, file.rsplit('/').next().unwrap_or(file));
        let own = calls.get(&function.symbol_name());
        if own.is_some_and(|own| own.iter().all(is_kernel_call)) {
            function.put(hpf::FORGETFUL, stateless_output(file, &files));
        }
        if Callee::of_procedure(function) == Some(Callee::Foreign) {
            impure.extend(function.get(hpf::LIBRARY));
        }
    }
    for function in declared.into_iter().filter(|&function| function.is_pure()) {
        if function
            .get(hpf::LIBRARY)
            .is_some_and(|library| impure.contains(library))
        {
            function.mark(hpf::STATEFUL);
        }
    }
    Ok(())
}

/// Whether a call takes whole arrays, and nothing else but numbers that are too short for an address.
fn is_kernel_call(call: &fir::Call) -> bool {
    let is_plain = |&actual: &Value| {
        let (ty, variable) = (actual.ty(), memory::variable_behind(actual));
        let is_element = variable
            .def_as::<hlfir::Designate>()
            .is_some_and(|op| !op.indices().is_empty());
        ty.form() == Form::Reference
            && !ty.is_descriptor()
            && ty.element().is_trivial()
            && ty.element().integer_bits() < Some(64)
            && (variable.ty().rank() > 0 || !is_element)
    };
    let actuals = call.operands();
    call.results().is_empty()
        && actuals.iter().all(is_plain)
        && actuals.iter().any(|own| own.ty().rank() > 0)
}

/// Whether an object file prints, if it has no variables and calls no other code but the C library's
/// arithmetic.
fn stateless_output(file: &str, files: &HashMap<&str, Vec<&str>>) -> Option<hpf::Output> {
    const PRINTING: [&str; 4] = ["printf", "__printf_chk", "puts", "putchar"];
    const HARMLESS: [&str; 5] = [
        "memcpy",
        "memmove",
        "memset",
        "__stack_chk_fail",
        "_GLOBAL_OFFSET_TABLE_",
    ];
    let is_harmless = |(symbol, own): (&&str, &Vec<&str>)| {
        let definer = own[0].rsplit('/').next().unwrap_or_default();
        !own[1..].contains(&file)
            || HARMLESS.contains(symbol)
            || PRINTING.contains(symbol)
            || ["libm.", "libmvec."]
                .iter()
                .any(|name| definer.starts_with(name))
    };
    let is_constant = || {
        let bytes = std::fs::read(file).ok()?;
        let binary = ::object::File::parse(&*bytes).ok()?;
        let may_vary = |section: ::object::Section| {
            let name = section.name().unwrap_or_default();
            let is_written = section.kind().is_bss()
                || matches!(section.kind(), SectionKind::Data | SectionKind::Tls);
            // Only the loader writes to `.data.rel.ro`, and code for link-time optimisation hides its variables.
            section.size() > 0
                && (is_written && !name.starts_with(".data.rel.ro") || name.contains("lto"))
        };
        (!binary.sections().any(may_vary) && !binary.symbols().any(|own| own.is_common()))
            .then_some(())
    };
    (file.ends_with(".o") && files.iter().all(is_harmless)).then(is_constant)??;
    let calls = |name| files.get(name).is_some_and(|own| own.contains(&file));
    Some(match PRINTING.iter().any(calls) {
        true => hpf::Output::Prints,
        false => hpf::Output::Silent,
    })
}

/// Reads the table of `ld --cref`. The file that defines a symbol comes first.
fn files_by_symbol(map: &str) -> HashMap<&str, Vec<&str>> {
    let (mut files, mut symbol) = (HashMap::<_, Vec<_>>::new(), "");
    let table = map
        .lines()
        .skip_while(|line| !line.starts_with("Cross Reference Table"));
    for (first, file) in table.filter_map(|line| line.split_once(' ')) {
        if !first.is_empty() {
            symbol = first.split('@').next().unwrap_or(first);
        }
        files.entry(symbol).or_default().push(file.trim());
    }
    files
}
