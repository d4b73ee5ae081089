//! Fortran modules across files: the order that they impose, and their side tables.
//!
//! flang's `m.mod` knows nothing of templates and processors, so `m.hpfmod` beside it lists them.

use super::flang::Flang;
use super::output::{self, Mode};
use anyhow::{Context, Result, bail};
use ccopt_directives::Module;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Orders files so that each module comes before its users, and otherwise as they were given.
pub(super) fn order<T>(files: Vec<T>, interface: fn(&T) -> &Interface) -> Result<Vec<T>> {
    let mut homes = BTreeMap::new();
    for Interface {
        source, defines, ..
    } in files.iter().map(interface)
    {
        for module in defines {
            if let Some(first) = homes.insert(module.clone(), source) {
                bail!("module `{module}` is defined in both {first} and {source}");
            }
        }
    }
    let mut pending: BTreeSet<_> = homes.into_keys().collect();
    let (mut waiting, mut ordered) = (files, Vec::new());
    while !waiting.is_empty() {
        let is_ready = |file: &T| {
            let Interface { uses, defines, .. } = interface(file);
            !uses
                .difference(defines)
                .any(|module| pending.contains(module))
        };
        let Some(position) = waiting.iter().position(is_ready) else {
            let names = Vec::from_iter(waiting.iter().map(|file| &*interface(file).source));
            let names = names.join(", ");
            bail!("these files use each other's modules, so none can be compiled first: {names}");
        };
        let file = waiting.remove(position);
        pending.retain(|module| !interface(&file).defines.contains(module));
        ordered.push(file);
    }
    Ok(ordered)
}

fn table_name(module: &str) -> String {
    format!("{}.hpfmod", module.replace(':', "-"))
}

/// The side table of a module that an earlier command compiled, if ccopt compiled it.
pub(super) fn find_table(flang: &Flang, module: &str) -> Result<Option<Module>> {
    let directories = flang.module_path();
    let mut files = directories
        .iter()
        .map(|directory| directory.join(table_name(module)));
    let Some(file) = files.find(|file| file.is_file()) else {
        return Ok(None);
    };
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&file)?)?);
    let advice = || format!("cannot read {}; compile `{module}` again", file.display());
    read().map(Some).with_context(advice)
}

/// Puts side tables beside the module files, if those are kept.
pub(super) fn keep_tables(flang: &Flang, tables: &BTreeMap<String, Module>) -> Result<()> {
    let Some(directory) = flang.module_directory() else {
        return Ok(());
    };
    tables.iter().try_for_each(|(module, table)| {
        let file = directory.join(table_name(module));
        output::replace(&file, &serde_json::to_vec(table)?, Mode::Data)
    })
}

/// What the rest of the program must know of a file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Interface {
    /// Its name, for messages.
    pub source: String,
    /// Modules.
    pub defines: BTreeSet<String>,
    pub uses: BTreeSet<String>,
    /// The value that `NUMBER_OF_PROCESSORS()` was given, if it became a constant.
    pub ranks: Option<u32>,
    /// The flags that it was compiled with and that bear on code generation.
    pub flags: Vec<String>,
}
