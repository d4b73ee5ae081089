//! OpenMP's library for a program that has one thread on each rank.
//!
//! It is Fortran that joins the program, so the compiler sees that its procedures touch nothing.

use super::flang::Flang;
use super::frontend::{Part, Ranks, Unit};
use super::merge::Claim;
use crate::analysis::symbol::Symbol;
use anyhow::Result;
use std::collections::BTreeMap;

/// The type of a procedure's dummy `x` and of its result `r`, either of which may be empty, and its body.
fn definition(name: &str) -> Option<[&'static str; 3]> {
    let (integer, logical, lock) = ("integer(4)", "logical(4)", "integer(8)");
    Some(match name.strip_prefix("omp_")? {
        "get_num_threads"
        | "get_max_threads"
        | "get_num_procs"
        | "get_thread_limit"
        | "get_num_teams"
        | "get_max_active_levels" => ["", integer, "r = 1"],
        "get_thread_num" | "get_team_num" | "get_active_level" | "get_num_devices" => {
            ["", integer, "r = 0"]
        }
        "in_parallel" | "get_dynamic" | "get_nested" => ["", logical, "r = .false."],
        "is_initial_device" => ["", logical, "r = .true."],
        "get_wtime" => [
            "",
            "real(8)",
            "integer(8) :: count, rate; call system_clock(count, rate); r = real(count, 8) / rate",
        ],
        "get_wtick" => [
            "",
            "real(8)",
            "integer(8) :: rate; call system_clock(count_rate=rate); r = 1.0_8 / rate",
        ],
        "set_num_threads" | "set_max_active_levels" => [integer, "", ""],
        "set_dynamic" | "set_nested" => [logical, "", ""],
        "init_lock" | "destroy_lock" | "unset_lock" | "init_nest_lock" | "destroy_nest_lock" => {
            [lock, "", "x = 0"]
        }
        "set_lock" => [lock, "", "x = 1"],
        "test_lock" => [lock, logical, "r = x == 0; x = 1"],
        "set_nest_lock" => [lock, "", "x = x + 1"],
        "unset_nest_lock" => [lock, "", "x = x - 1"],
        "test_nest_lock" => [lock, integer, "x = x + 1; r = int(x, 4)"],
        _ => return None,
    })
}

/// `omp_lib` gives a procedure a C name. A program that declares it EXTERNAL uses its Fortran name.
fn source(symbol: &str) -> Option<String> {
    let name = Symbol::of(symbol).name;
    let [dummy, result, body] = definition(name)?;
    let (own, binding, passed) = match symbol == name {
        true if !name.ends_with("lock") => (
            format!("c_{name}"),
            format!("bind(c, name='{name}')"),
            ", value",
        ),
        true => (format!("c_{name}"), format!("bind(c, name='{name}')"), ""),
        false => (name.to_owned(), String::new(), ""),
    };
    let (list, dummy) = match dummy {
        "" => ("", String::new()),
        ty => ("x", format!("{ty}{passed} :: x")),
    };
    let heading = match result {
        "" => format!("subroutine {own}({list})"),
        ty => format!("{ty} function {own}({list}) result(r)"),
    };
    Some(format!("{heading} {binding}\n{dummy}\n{body}\nend\n"))
}

/// Under `-fopenmp`, the procedures that the parts call and do not define.
pub(super) fn library(flang: &Flang, parts: &[Part]) -> Result<Option<Part>> {
    let mut is_defined = BTreeMap::new();
    for function in parts
        .iter()
        .filter(|own| {
            flang.source.openmp || own.interface.flags.iter().any(|flag| flag == "-fopenmp")
        })
        .flat_map(|part| {
            part.module
                .body()
                .all::<crate::ir::func::Func>()
                .map(|op| *op)
        })
    {
        *is_defined
            .entry(function.symbol_name().unwrap_or_default())
            .or_default() |= Claim::of(function) != Claim::Declaration;
    }
    let missing = is_defined
        .into_iter()
        .filter(|(_, is_defined): &(_, bool)| !is_defined);
    let text: String = missing.filter_map(|(symbol, _)| source(symbol)).collect();
    if text.is_empty() {
        return Ok(None);
    }
    let file = flang.session.file("omp_lib.f90", text.as_bytes())?;
    let unit = Unit::new(&file, &Default::default(), Ranks::new(None))?;
    Ok(Some(unit.compile(flang)?.0))
}
