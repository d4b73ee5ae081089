//! Joins the modules of several files into one, by the rules that a linker applies to symbols.

use super::error::Rendered;
use crate::ir::{Attr, Builder, Form, Op, Type};
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};

/// flang's name for the main program.
pub(super) const MAIN: &str = "_QQmain";

/// How firmly an op claims its name. The stronger of two stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    Declaration,
    /// A COMMON block with no initial value, and its size.
    Common(Option<i64>),
    /// One of several equal copies.
    Shared,
    Definition,
    /// Known only to its own file.
    Internal,
}

impl Claim {
    pub(super) fn of(op: Op) -> Self {
        let linkage = op.attr("linkName").or(op.attr("llvm.linkage"));
        let linkage = linkage.map(|name| name.to_string()).unwrap_or_default();
        if op.blocks().is_empty() && !op.has("initVal") {
            Self::Declaration
        } else if linkage.contains("internal") {
            Self::Internal
        } else if linkage.contains("common") {
            let ty = op.attr("type").and_then(Attr::as_type);
            Self::Common(ty.and_then(|ty| ty.bytes(op.module())))
        } else if linkage.contains("linkonce") || linkage.contains("weak") || op.is("fir.type_info")
        {
            Self::Shared
        } else {
            Self::Definition
        }
    }
}

/// Moves everything into the first module, and gives that.
pub(super) fn modules(modules: &[Op]) -> Result<Op> {
    let _span = tracing::info_span!("merge").entered();
    let (&whole, rest) = (modules.split_first())
        .context("there is no Fortran source, nor an object of `ccopt-fc -c`, among the files")?;
    let named = |op: Op| Some((op.text("sym_name")?, op));
    let mut symbols: HashMap<_, _> = whole.body().ops().into_iter().filter_map(named).collect();
    let mut retyped = HashSet::new();
    for (number, &module) in rest.iter().enumerate() {
        for (name, op) in module.body().ops().into_iter().filter_map(named) {
            let Some(&earlier) = symbols.get(name) else {
                continue;
            };
            match (Claim::of(earlier), Claim::of(op)) {
                (_, Claim::Internal) => op.rename(&format!("{name}.file{number}"))?,
                (Claim::Definition | Claim::Internal, Claim::Definition) => {
                    return Err(defined_twice(name, earlier, op).into());
                }
                (old, new) => {
                    if earlier.attr("function_type") != op.attr("function_type") {
                        retyped.insert(name);
                    }
                    (if new > old { earlier } else { op }).erase();
                }
            }
        }
        let end = Builder::at_end(whole.body(), whole.location());
        let moved = module.body().ops().into_iter().map(|op| end.take(op));
        symbols.extend(moved.filter_map(named));
    }
    if !retyped.is_empty() {
        for call in whole.find("fir.call") {
            if let Some(name) = call.callee().filter(|name| retyped.contains(name)) {
                adapt(call, name, symbols[name]);
            }
        }
    }
    Ok(whole)
}

fn defined_twice(symbol: &str, first: Op, second: Op) -> Rendered {
    // flang joins the lower-case names of a symbol's scopes with capitals.
    let name = symbol.rsplit(char::is_uppercase).next().unwrap_or(symbol);
    let message = match symbol {
        MAIN | "main" => "the program has two main programs".to_owned(),
        _ => format!("`{}` is defined twice", name.trim_end_matches('_')),
    };
    Rendered::from(second.error(message)).with_note(&first.error("the other is here"))
}

/// Makes a call agree with its callee, whose interface the caller's file could only guess.
fn adapt(call: Op, name: &str, callee: Op) {
    let Some(declared) = callee.attr("function_type").and_then(Attr::as_type) else {
        return;
    };
    let builder = Builder::before(call);
    let actuals = call.operands();
    let given: Vec<_> = actuals.iter().map(|actual| actual.ty()).collect();
    let results: Vec<_> = call.results().iter().map(|result| result.ty()).collect();
    let wanted = declared.inputs();
    let is_reference = |ty: Type| ty.form() == Form::Reference;
    let fits = |(&a, &b): (&Type, &Type)| a == b || (is_reference(a) && is_reference(b));
    if given.len() == wanted.len()
        && given.iter().zip(&wanted).all(fits)
        && Type::function(&wanted, &results) == declared
    {
        for (position, (actual, ty)) in actuals.into_iter().zip(wanted).enumerate() {
            call.set_operand(position, builder.convert(actual, ty));
        }
        return;
    }
    // Separate compilation would pass the arguments as they are, and so does a call by address.
    let address = builder.op("fir.address_of");
    let address = address.attr("symbol", Attr::symbol(name)).value(declared);
    let address = builder.convert(address, Type::function(&given, &results));
    let operands = [&[address], &actuals[..]].concat();
    let indirect = builder.op("fir.call").operands(&operands).results(&results);
    call.replace_with(&indirect.build().results());
}
