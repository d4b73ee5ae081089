//! Joins the modules of several files into one, by the rules that a linker applies to symbols.

use super::error::Rendered;
use crate::analysis::memory;
use crate::analysis::symbol::{MAIN, Symbol};
use crate::ir::{Builder, Flag, Form, Op, Type, Value, fir, func, llvmir};
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};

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
        let linkage = op.get(fir::Global::LINK_NAME).map(str::to_owned);
        let linkage = linkage
            .or(op.get(llvmir::LINKAGE).map(|own| own.to_string()))
            .unwrap_or_default();
        if op.blocks().is_empty() && !op.has(fir::Global::INIT_VAL) {
            Self::Declaration
        } else if linkage.contains("internal") {
            Self::Internal
        } else if linkage.contains("common") {
            let ty = op.get(fir::Global::TYPE);
            Self::Common(ty.and_then(|ty| ty.bytes(op.module())))
        } else if linkage.contains("linkonce") || linkage.contains("weak") || op.is(fir::TypeInfo) {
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
    let named = |op: Op| Some((op.symbol_name()?, op));
    let mut symbols: HashMap<_, _> = whole.body().ops().filter_map(named).collect();
    let mut retyped = HashSet::new();
    for (number, &module) in rest.iter().enumerate() {
        for (name, op) in module.body().ops().filter_map(named) {
            let Some(&earlier) = symbols.get(name) else {
                continue;
            };
            match (Claim::of(earlier), Claim::of(op)) {
                (_, Claim::Internal) => op.rename(&format!("{name}.file{number}"))?,
                (Claim::Definition | Claim::Internal, Claim::Definition) => {
                    return Err(defined_twice(name, earlier, op).into());
                }
                (old, new) => {
                    if earlier.get(func::Func::FUNCTION_TYPE) != op.get(func::Func::FUNCTION_TYPE) {
                        retyped.insert(name);
                    }
                    (if new > old { earlier } else { op }).erase();
                }
            }
        }
        let end = Builder::at_end(whole.body(), whole.location());
        let moved = module.body().ops().map(|op| end.take(op));
        symbols.extend(moved.filter_map(named));
    }
    for call in whole.all::<fir::Call>() {
        if let Some(name) = call.callee().filter(|name| retyped.contains(name)) {
            check_interface(*call, &call.operands(), symbols[name])?;
            adapt(*call, name, symbols[name]);
        } else if let (None, [address, actuals @ ..]) = (call.callee(), &call.args()[..])
            && let Some(callee) = cast_callee(*address)
        {
            check_interface(*call, actuals, callee)?;
        }
    }
    Ok(whole)
}

/// The procedure of a call that disagrees with its own file, which flang makes through a cast.
fn cast_callee(address: Value) -> Option<Op> {
    let address = address
        .def_as::<fir::Convert>()?
        .value()
        .def_as::<fir::AddressOf>()?;
    address
        .lookup(address.symbol())
        .filter(|op| op.is(func::Func))
}

fn defined_twice(symbol: &str, first: Op, second: Op) -> Rendered {
    let name = Symbol::of(symbol).name;
    let message = match symbol {
        MAIN | "main" => "the program has two main programs".to_owned(),
        _ => format!("`{}` is defined twice", name.trim_end_matches('_')),
    };
    Rendered::from(second.error(message)).with_note(&first.error("the other is here"))
}

/// Refuses a call through an implicit interface, if its procedure needs an explicit one.
fn check_interface(call: Op, actuals: &[Value], callee: Op) -> Result<(), Rendered> {
    let Some(entry) = callee.region().entry() else {
        return Ok(());
    };
    let described = |ty: Type| (ty.form() == Form::Box, ty.is_descriptor());
    let problem = |(position, dummy): (usize, Value)| {
        let declare =
            memory::declaration(dummy).filter(|&own| !memory::terminal_uses(own).is_empty())?;

        let what = match actuals.get(position).map(|actual| actual.ty()) {
            None if memory::declared_with(declare, &[Flag::Optional]) => "is OPTIONAL",
            Some(ty) if described(ty) == (false, false) && dummy.ty().is_descriptor() => {
                "is allocatable or a pointer"
            }
            Some(ty) if described(ty) == (false, false) && dummy.ty().form() == Form::Box => {
                "has an assumed shape or is polymorphic"
            }
            _ => return None,
        };

        Some(format!("its dummy {} {what}", memory::quoted(declare)))
    };
    let is_scalar = |ty: Type| ty.rank() == 0 && ty.form() != Form::Box;
    let returned = callee.all::<func::Return>().flat_map(|end| end.operands());
    let has_other_result = returned
        .take(1)
        .zip(call.results())
        .any(|(own, expected)| !is_scalar(own.ty()) && is_scalar(expected.ty()));
    let result =
        has_other_result.then(|| "its result is an array, allocatable or a pointer".to_owned());
    let Some(problem) = entry
        .arguments()
        .into_iter()
        .enumerate()
        .find_map(problem)
        .or(result)
    else {
        return Ok(());
    };
    let name = Symbol::of_op(callee).name;
    let error = call.error(format!(
        "'{name}' needs an explicit interface here, because {problem}"
    ));
    Err(Rendered::from(error)
        .with_note(&callee.error("put it in a module, or give its caller an INTERFACE block")))
}

/// Makes a call agree with its callee, whose interface the caller's file could only guess.
fn adapt(call: Op, name: &str, callee: Op) {
    let Some(declared) = callee.get(func::Func::FUNCTION_TYPE) else {
        return;
    };
    let builder = Builder::before(call);
    let actuals = call.operands();
    let given: Vec<_> = actuals.iter().map(|actual| actual.ty()).collect();
    let results = call.result_types();
    let wanted = declared.inputs();
    let is_reference = |ty: Type| ty.form() == Form::Reference;
    let fits = |(&a, &b): (&Type, &Type)| a == b || (is_reference(a) && is_reference(b));
    if given.len() == wanted.len()
        && given.iter().zip(&wanted).all(fits)
        && Type::function(&wanted, &results) == declared
    {
        for (at, ty) in call.operand_uses().zip(wanted) {
            at.set(builder.convert(at.value(), ty));
        }
        return;
    }
    // Separate compilation would pass the arguments as they are, and so does a call by address.
    let address = builder.address_of(name, declared);
    let address = builder.convert(address, Type::function(&given, &results));
    let operands = [&[address], &actuals[..]].concat();
    let indirect = builder.op::<fir::Call>().args(&operands).results(&results);
    call.replace_with(&indirect.build().results());
}
