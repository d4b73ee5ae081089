//! `mpif.h`, `mpi` and `mpi_f08`, for flang.
//!
//! An MPI's own modules are for the compiler that built it, and Open MPI's `mpif.h` has interfaces
//! with kinds that flang lacks. These are made from the constants in `mpif.h`, and call the
//! library's functions for that header.

use anyhow::{Context, Result};
use ccopt_mpi::{Call, Passing};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// The parameters of `mpif.h`, in upper case, and the layout that the analysis asks for.
pub(crate) type Constants = BTreeMap<String, i64>;

/// Each handle type, with its constants less `MPI_`.
const HANDLES: [(&str, &str); 10] = [
    ("MPI_Win", "WIN_NULL"),
    ("MPI_File", "FILE_NULL"),
    ("MPI_Message", "MESSAGE_NULL MESSAGE_NO_PROC"),
    ("MPI_Comm", "COMM_WORLD COMM_SELF COMM_NULL"),
    ("MPI_Group", "GROUP_EMPTY GROUP_NULL"),
    ("MPI_Request", "REQUEST_NULL"),
    ("MPI_Info", "INFO_NULL INFO_ENV"),
    (
        "MPI_Errhandler",
        "ERRORS_ARE_FATAL ERRORS_RETURN ERRHANDLER_NULL",
    ),
    (
        "MPI_Op",
        "MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR MAXLOC MINLOC REPLACE NO_OP OP_NULL",
    ),
    (
        "MPI_Datatype",
        "DATATYPE_NULL REAL16 INTEGER16 COMPLEX32 COUNT",
    ),
];

/// The text of `mpif.h`, with its includes read.
pub(crate) fn mpif(directories: &[PathBuf]) -> Result<String> {
    let found = directories
        .iter()
        .map(|own| own.join("mpif.h"))
        .find(|path| path.is_file());
    expand(&found.context("this MPI has no mpif.h, so it was built without Fortran")?)
}

fn expand(path: &Path) -> Result<String> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let line = |line: &str| match line
        .trim()
        .strip_prefix("include '")
        .and_then(|own| own.strip_suffix('\''))
    {
        Some("mpif-sizeof.h") => Ok(String::new()),
        Some(name) => expand(&path.with_file_name(name)),
        None => Ok(format!("{line}\n")),
    };
    text.lines().map(line).collect()
}

pub(crate) fn constants(mpif: &str) -> Constants {
    let text = mpif.to_uppercase().replace(' ', "");
    let lists = text
        .lines()
        .filter_map(|line| line.strip_prefix("PARAMETER(")?.strip_suffix(')'));
    let parameters = lists
        .flat_map(|own| own.split(','))
        .filter_map(|own| own.split_once('='));
    let mut constants: Constants = parameters
        .filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
        .collect();
    let [size, source] =
        ["MPI_STATUS_SIZE", "MPI_SOURCE"].map(|name| constants.get(name).copied().unwrap_or(1));
    let layout = [
        ("handle bytes", 4),
        ("status bytes", 4 * size),
        ("source offset", 4 * (source - 1)),
    ];
    constants.extend(layout.map(|(name, number)| (name.to_owned(), number)));
    constants
}

/// MPI_SIZEOF, which needs the type of its argument and so is no function of the library.
const SIZEOF: &str = "subroutine mpi_sizeof(x, size, ierror)\nclass(*), intent(in) :: x(..)\ninteger, intent(out) :: size\n\
    integer, optional, intent(out) :: ierror\nsize = storage_size(x) / 8\nif (present(ierror)) ierror = 0\nend subroutine\n";

/// The procedures of a module: an interface for each call that is listed, and a name for each other
/// that the C headers in `directories` declare.
pub(crate) fn procedures(mpif: &str, directories: &[PathBuf]) -> Result<String, std::fmt::Error> {
    let headers = directories
        .iter()
        .flat_map(|own| ["mpi.h", "mpi_proto.h", "mpio.h"].map(|name| own.join(name)));
    let text = String::from_iter(headers.filter_map(|own| std::fs::read_to_string(own).ok()))
        .to_lowercase();
    let mpif = mpif.to_lowercase();
    let taken = BTreeSet::from_iter(mpif.split(|own: char| !own.is_alphanumeric() && own != '_'));
    let declaration = regex::Regex::new(r"\bint (mpi_(\w+))\(").expect("the pattern is valid");
    let declared = declaration.captures_iter(&text).map(|own| own.extract().1);
    let others =
        declared.filter(|[whole, name]| Call::named(name).is_none() && !taken.contains(whole));
    let mut text = String::from_iter(
        BTreeSet::from_iter(others)
            .into_iter()
            .map(|[name, _]| format!("external {name}\n")),
    );
    text += "interface\n";
    Call::all()
        .iter()
        .try_for_each(|call| interface(call, &mut text))?;
    Ok(text + "end interface\ncontains\n" + SIZEOF)
}

pub(crate) fn mpi(procedures: &str) -> String {
    format!("module mpi\ninclude 'mpif.h'\n{procedures}end module\n")
}

/// A handle is a type with one integer, so its address is the integer's.
pub(crate) fn mpi_f08(constants: &Constants, procedures: &str) -> Result<String, std::fmt::Error> {
    let mut text = "module ccopt_mpif\ninclude 'mpif.h'\n".to_owned();
    for (ty, _) in HANDLES {
        writeln!(text, "type {ty}\nsequence\ninteger :: MPI_VAL\nend type")?;
    }
    text += "type MPI_Status\nsequence\n";
    for position in 1..=constants["status bytes"] / 4 {
        let named = ["MPI_SOURCE", "MPI_TAG", "MPI_ERROR"]
            .into_iter()
            .find(|&own| constants.get(own) == Some(&position));
        writeln!(
            text,
            "integer :: {}",
            named.map_or(format!("hidden{position}"), str::to_owned)
        )?;
    }
    text += "end type\ntype(MPI_Status) :: no_status, no_statuses(1)\n\
             equivalence (no_status, MPI_STATUS_IGNORE), (no_statuses, MPI_STATUSES_IGNORE)\n\
             end module\nmodule mpi_f08\nuse ccopt_mpif, old_status => MPI_STATUS_IGNORE, &\n\
             old_statuses => MPI_STATUSES_IGNORE, MPI_STATUS_IGNORE => no_status, &\n\
             MPI_STATUSES_IGNORE => no_statuses\n";
    let listed = |(ty, names): (&'static str, &'static str)| {
        names
            .split(' ')
            .map(move |name| (ty, format!("MPI_{name}")))
    };
    let datatypes = ccopt_mpi::datatype_names().map(|name| ("MPI_Datatype", name));
    let mut handles = Vec::from_iter(HANDLES.into_iter().flat_map(listed).chain(datatypes));
    handles.retain(|handle| constants.contains_key(&handle.1));
    for (_, name) in &handles {
        writeln!(text, "use ccopt_mpif, only: old_{name} => {name}")?;
    }
    for (ty, name) in &handles {
        writeln!(text, "type({ty}), parameter :: {name} = {ty}(old_{name})")?;
    }
    let comparisons = [("==", "same"), ("/=", "other")];
    for (sign, word) in comparisons {
        let procedures = HANDLES.map(|(ty, _)| format!("module procedure {word}_{ty}\n"));
        writeln!(
            text,
            "interface operator({sign})\n{}end interface",
            procedures.concat()
        )?;
    }
    text += procedures;
    for ((sign, word), (ty, _)) in comparisons
        .into_iter()
        .flat_map(|own| HANDLES.map(|ty| (own, ty)))
    {
        writeln!(
            text,
            "elemental logical function {word}_{ty}(a, b)\ntype({ty}), intent(in) :: a, b\n\
             {word}_{ty} = a%MPI_VAL {sign} b%MPI_VAL\nend function"
        )?;
    }
    Ok(text + "end module\n")
}

/// It names the arguments, and checks only their number.
fn interface(call: &Call, text: &mut String) -> std::fmt::Result {
    let names = call.parameters.iter().map(|parameter| parameter.1);
    let listed: String = names.map(|name| format!("{name}, &\n")).collect();
    writeln!(text, "subroutine mpi_{}({listed}ierror)", call.name)?;
    for &(passing, name) in &call.parameters {
        match name {
            _ if passing == Passing::Text => writeln!(text, "character(*) :: {name}")?,
            "name" | "string" => writeln!(text, "character(*) :: {name}")?,
            "user_fn" => writeln!(text, "external {name}")?,
            _ => writeln!(text, "!dir$ ignore_tkr(tkr) {name}\ntype(*) :: {name}(*)")?,
        }
    }
    writeln!(text, "integer, optional :: ierror\nend subroutine")
}
