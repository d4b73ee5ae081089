//! What a function without a body may do, judged by its name.

use super::calls::mpi_name;
use crate::analysis::memory::entries;
use ccopt_mpi::Operator;
use std::ffi::CString;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Behaviour {
    /// LLVM's own, `malloc` and arithmetic, which are translated as they are.
    Plain,
    Stops,
    Throws,
    /// It writes nothing, and gives true.
    Succeeds,
    /// It writes nothing, and gives a run-time value.
    Asks,
    /// It writes run-time values through its pointers, past so many arguments.
    Reads(usize),
    /// The same, through all its pointers and those that they lead to.
    ReadsAll,
    /// Like `scanf`, with the position of its format.
    Scans(usize),
    /// It computes data, which it writes through its first so many arguments.
    Computes(usize),
    /// As `Computes` for all arguments, and it may store pointers.
    Links,
    Unmodelled,
    Missing,
}

const ALL: usize = usize::MAX;

/// Functions of C's library that write no memory of the program.
const READERS: &str = "printf fprintf vprintf vfprintf puts fputs putc fputc putchar perror fwrite \
    write fflush fopen fclose open close fseek ftell rewind feof ferror fgetc getc getchar free atoi \
    atol atoll atof getenv strcmp strncmp strcasecmp strlen memcmp access sleep usleep srand rand \
    srand48 drand48 clock signal";

/// MPI's functions that neither communicate nor write.
const CLOCKS: [&str; 6] = [
    "wtime",
    "wtick",
    "pcontrol",
    "aint_add",
    "aint_diff",
    "free_mem",
];

/// The name that C's standard has for a function of the library.
pub(super) fn plain_name(symbol: &str) -> &str {
    let prefixes = ["__isoc99_", "__isoc23_", "__posix_"];
    prefixes
        .iter()
        .find_map(|prefix| symbol.strip_prefix(prefix))
        .unwrap_or(symbol)
}

/// Whether a function of C++'s library may throw an exception, other than for want of memory or a null string.
pub(super) fn may_throw(name: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is_failure = has(&["length", "bad_alloc", "bad_cast", "logic_error"]);
    has(&["__cxa_throw", "__cxa_rethrow", "10filesystem"])
        || name.contains("__throw_") && !is_failure
        || name.contains("basic_string") && has(&["E2atEm", "E6substrEmm"])
        || name.contains("basic_ios") && name.contains("E10exceptionsE")
}

/// Of C++'s library, whose names are mangled as the Itanium ABI says.
fn of_cxx(name: &str) -> Option<Behaviour> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let prints = starts(&[
        "_ZNSo",
        "_ZSt4endl",
        "_ZStls",
        "_ZSt16__ostream_insert",
        "_ZSt5flush",
        "_ZNSt8ios_base4Init",
    ]);
    Some(match name {
        "__cxa_throw" | "__cxa_rethrow" => Behaviour::Throws,
        _ if name.contains("__throw_") && may_throw(name) => Behaviour::Throws,
        _ if prints || starts(&["_Zd", "__cxa_", "_ZNKSt"]) || name.contains("__throw_") => {
            Behaviour::Computes(0)
        }
        _ if starts(&["_ZNSi", "_ZStrs", "_ZSt7getline"]) => Behaviour::ReadsAll,
        _ if starts(&["_ZNSt", "_ZSt", "_ZNSa", "_ZN9__gnu_cxx", "__dynamic_cast"]) => {
            Behaviour::Links
        }
        _ => return None,
    })
}

pub(super) fn behaviour(name: &str, gives_result: bool) -> Behaviour {
    use Behaviour::*;
    if let Some((_, name)) = mpi_name(name) {
        return if CLOCKS.contains(&&*name) {
            Computes(0)
        } else if name.ends_with("_c2f") || name.ends_with("_f2c") {
            Computes(if name.starts_with("status") { ALL } else { 0 })
        } else {
            Unmodelled
        };
    }
    if let Some(name) = entries::name_of(name) {
        return of_flang(name, gives_result);
    }
    if let Some(behaviour) = of_cxx(name) {
        return behaviour;
    }
    match plain_name(name) {
        "malloc" => Plain,
        _ if name.starts_with("llvm.") || arithmetic(name).is_some() => Plain,
        "exit" | "_exit" | "_Exit" | "quick_exit" => Stops,
        "scanf" => Scans(0),
        "fscanf" | "sscanf" => Scans(1),
        "strtol" | "strtoll" | "strtoul" | "strtod" => Reads(1),
        "qsort" => Computes(1),
        "getopt_long" | "getopt_long_only" | "argp_parse" | "readv" | "preadv" | "recvmsg" => {
            ReadsAll
        }
        // Arithmetic that the compilers' own libraries do.
        "__muldc3" | "__mulsc3" | "__divdc3" | "__divsc3" | "__powidf2" | "__powisf2" => {
            Computes(0)
        }
        name if READERS.split_whitespace().any(|reader| reader == name) => Asks,
        "pthread_create" => Missing,
        _ if exports(c"libc.so.6", name) => Reads(0),
        _ if exports(c"libm.so.6", name) => Computes(ALL),
        _ => Missing,
    }
}

fn of_flang(name: &str, gives_result: bool) -> Behaviour {
    use Behaviour::*;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        _ if starts(&["Stop", "Exit"]) => Stops,
        "ioEndIoStatement" | "ioGetSize" | "ioGetIoLength" | "ArgumentCount" => Asks,
        "ioInputNamelist" | "ioInputDerivedType" => ReadsAll,
        _ if starts(&["ioInput", "ioInquire", "ioGet"]) => Reads(1),
        _ if starts(&["ioBeginInternal"]) && name.ends_with("Output") => Computes(1),
        _ if starts(&["io", "Program", "Destroy"]) => Succeeds,
        _ if starts(&["PointerAssociate", "MoveAlloc", "Copy", "ShallowCopy"]) => Links,
        _ if starts(&["Random", "DateAndTime", "Etime", "Get", "Hostnm"]) => Computes(ALL),
        _ if starts(&["Allocatable", "Pointer"]) || !gives_result => Computes(1),
        _ => Computes(0),
    }
}

/// The operator that a function of C's library, or an intrinsic, computes.
pub(super) fn arithmetic(name: &str) -> Option<Operator> {
    let name = name
        .strip_prefix("llvm.")
        .and_then(|rest| rest.split('.').next())
        .unwrap_or(name);
    let name = if name.starts_with("__mlir_math_ipowi") {
        "ipowi"
    } else {
        name
    };
    Operator::named(name).or_else(|| Operator::named(name.strip_suffix('f')?))
}

fn exports(library: &std::ffi::CStr, name: &str) -> bool {
    // SAFETY: both are strings. The libraries are loaded already, so none of their code runs.
    CString::new(name).is_ok_and(|name| unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
        !library.is_null() && !libc::dlsym(library, name.as_ptr()).is_null()
    })
}
