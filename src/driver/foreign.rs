//! Asks the linker what the objects and libraries of a program have to do with its Fortran.
//!
//! They can reach by name only the symbols that they refer to. And a procedure can share a state
//! only with those of its own file.

use super::flang::Flang;
use super::frontend::Part;
use super::modules::Interface;
use super::{link, object};
use crate::analysis::memory::calls::{self, Callee};
use crate::ir::{Op, hpf};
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
