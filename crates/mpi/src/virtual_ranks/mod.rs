//! The C sources that let a program run on SimGrid's SMPI, although it was compiled for another MPI.
//!
//! SMPI gives MPI's semantics to ranks that are coroutines of one process. These files give it the program's calls
//! with its own handles and constants, from C and from Fortran alike.

use crate::calls::{Call, Effect, Passing};
use crate::program::Language;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Names the file of the program's arguments.
pub const ARGUMENTS_VARIABLE: &str = "CCOPT_ARGUMENTS";
/// The ranks find each other through this, so it must not be set at the start.
pub const RANKS_VARIABLE: &str = "CCOPT_RANKS";
/// The source that a program with C++ needs too.
pub const STREAMS: &str = include_str!("streams.cpp");
/// The only symbol that SMPI needs.
pub const ENTRY: &str = "user_main_";

/// Each kind of handle: its letter, its name in `MPI_Comm_f2c`, and its predefined values, the null one first.
const HANDLES: [(char, &str, &str); 8] = [
    ('C', "Comm", "COMM_NULL COMM_WORLD COMM_SELF"),
    ('R', "Request", "REQUEST_NULL"),
    (
        'T',
        "Type",
        "DATATYPE_NULL DOUBLE INT BYTE CHAR FLOAT DOUBLE_PRECISION INTEGER REAL SHORT LONG LONG_LONG SIGNED_CHAR UNSIGNED_CHAR \
         UNSIGNED_SHORT UNSIGNED UNSIGNED_LONG UNSIGNED_LONG_LONG LONG_DOUBLE WCHAR C_BOOL CXX_BOOL=C_BOOL INT8_T INT16_T INT32_T \
         INT64_T UINT8_T UINT16_T UINT32_T UINT64_T C_FLOAT_COMPLEX C_DOUBLE_COMPLEX C_LONG_DOUBLE_COMPLEX \
         CXX_FLOAT_COMPLEX=C_FLOAT_COMPLEX CXX_DOUBLE_COMPLEX=C_DOUBLE_COMPLEX AINT OFFSET COUNT PACKED FLOAT_INT LONG_INT \
         DOUBLE_INT SHORT_INT 2INT LONG_DOUBLE_INT CHARACTER LOGICAL LOGICAL1 LOGICAL2 LOGICAL4 LOGICAL8 INTEGER1=INT8_T \
         INTEGER2=INT16_T INTEGER4=INT32_T INTEGER8=INT64_T REAL4=FLOAT REAL8=DOUBLE COMPLEX DOUBLE_COMPLEX \
         COMPLEX8=C_FLOAT_COMPLEX COMPLEX16=C_DOUBLE_COMPLEX 2INTEGER 2REAL 2DOUBLE_PRECISION",
    ),
    (
        'O',
        "Op",
        "OP_NULL SUM MAX MIN PROD LAND LOR LXOR BAND BOR BXOR MAXLOC MINLOC REPLACE NO_OP",
    ),
    ('G', "Group", "GROUP_NULL GROUP_EMPTY"),
    ('I', "Info", "INFO_NULL"),
    (
        'E',
        "Errhandler",
        "ERRHANDLER_NULL ERRORS_RETURN ERRORS_ARE_FATAL",
    ),
    ('W', "Win", "WIN_NULL"),
];

/// SMPI 3.32 lacks the calls that have one of these in their names. Its files hold no data.
const LACKING: [&str; 12] = [
    "file_",
    "graph",
    "neighbor",
    "intercomm",
    "remote",
    "mprobe",
    "mrecv",
    "topo_test",
    "get_elements",
    "f90",
    "win_test",
    "alltoallw",
];
/// These have left the standard. Their addresses are short integers in Fortran.
const REMOVED: [&str; 8] = [
    "type_hvector",
    "type_hindexed",
    "type_struct",
    "type_extent",
    "address",
    "attr_get",
    "errhandler_get",
    "errhandler_set",
];
/// What the tracer names of them.
const NAMED_BY_TRACER: [&str; 6] = [
    "Topo_test",
    "Comm_remote_group",
    "Graph_neighbors",
    "Graph_neighbors_count",
    "Dist_graph_neighbors",
    "Dist_graph_neighbors_count",
];

fn is_provided(call: &Call) -> bool {
    !LACKING.iter().any(|part| call.name.contains(part)) && !REMOVED.contains(&&*call.name)
}

/// The two letters that `smpi.c` takes for a parameter. A handle's kind is a capital. The others are a buffer (`b`), a
/// string (`w`), a status (`s`), an address-sized integer (`l`), a count (`#`), the count of requests that have ended (`=`), an
/// index (`x`), a plain number (`n`), and kinds of number whose constants differ between MPIs.
fn letters(call: &Call, at: usize) -> [char; 2] {
    let (passing, name) = call.parameters[at];
    let has = |part: &str| name.contains(part);
    let is_wide = matches!(name, "lb" | "extent" | "address" | "target_disp" | "bytes")
        || name == "size" && call.name.starts_with("win_")
        || name == "stride" && call.name.contains("hvector");
    let kind = match name {
        _ if call.is_handle(at) => {
            let kinds = [
                ("comm", 'C'),
                ("group", 'G'),
                ("type", 'T'),
                ("request", 'R'),
                ("info", 'I'),
                ("errhandler", 'E'),
                ("win", 'W'),
            ];
            kinds
                .into_iter()
                .find(|own| has(own.0))
                .map_or('O', |own| own.1)
        }
        _ if passing == Passing::Text || matches!(name, "name" | "string") => 'w',
        _ if has("status") => 's',
        _ if is_wide => 'l',
        "source" | "dest" | "target_rank" => 'p',
        "tag" | "sendtag" | "recvtag" => 't',
        "color" => 'u',
        "order" => 'd',
        "lock_type" => 'k',
        "assert" => 'z',
        "split_type" => 'h',
        "errorcode" | "errorclass" if call.effect != Effect::Abort => 'e',
        "result" => 'c',
        "index" | "array_of_indices" => 'x',
        "outcount" if passing == Passing::Out => '=',
        "count" | "incount" | "n" if passing == Passing::In => '#',
        "ranks2" => 'n',
        _ if has("buf") && call.effect != Effect::Local => return ['i', 'b'],
        // Any other address goes as it is.
        _ if matches!(passing, Passing::Array | Passing::Filled) => return ['a', 'n'],
        _ => 'n',
    };
    let way = match passing {
        Passing::In | Passing::Text => 'i',
        Passing::Out if call.name.ends_with("_free") => 'f',
        Passing::Out => 'o',
        Passing::Address if kind == 's' => 'r',
        Passing::Address => 'b',
        Passing::Array if kind != 'R' => 'a',
        Passing::Array | Passing::Filled => 'm',
    };
    [way, kind]
}

/// The function in C that answers a call, if SMPI's does not.
fn stand_in(call: &Call, language: Language) -> &str {
    match (&*call.name, language) {
        (name @ ("init" | "init_thread" | "query_thread" | "initialized" | "finalize"), _) => name,
        (name @ ("sendrecv_replace" | "dims_create" | "cart_sub" | "scan" | "exscan"), _) => name,
        (name, _)
            if name.starts_with("type_") && !["type_commit", "type_set_name"].contains(&name) =>
        {
            name
        }
        (name @ ("iscan" | "iexscan"), _) => &name[1..],
        ("abort", _) => "abort_all",
        ("win_sync", _) => "nothing",
        ("comm_test_inter", _) => "test_inter",
        ("comm_get_attr", Language::C) => "get_attr_c",
        ("win_get_attr", Language::C) => "window_attr_c",
        ("win_get_attr", Language::Fortran) => "window_attr_fortran",
        ("win_allocate", _) => "allocate_window",
        ("comm_get_attr", Language::Fortran) => "get_attr_fortran",
        _ => "0",
    }
}

/// Defines a function of MPI and, for C, its twin for profiling layers.
fn define(text: &mut String, symbol: &str, parameters: &str, body: &str) {
    _ = writeln!(
        text,
        "word own_{symbol}({parameters}) __asm__(\"{symbol}\");\nword own_{symbol}({parameters}) {{ {body} }}"
    );
    if symbol.starts_with("MPI_") {
        _ = writeln!(
            text,
            "word twin_{symbol}({parameters}) __asm__(\"P{symbol}\") __attribute__((weak, alias(\"{symbol}\")));"
        );
    }
}

fn functions() -> String {
    // They are many, and take no time to run.
    let mut text = "#pragma clang optimize off\n".to_owned();
    for call in Call::all().iter().filter(|call| is_provided(call)) {
        let signature =
            String::from_iter((0..call.parameters.len()).flat_map(|at| letters(call, at)));
        let twin = match call.effect {
            Effect::Collective(_) if stand_in(call, Language::C) != "0" => None,
            Effect::Collective(_) if call.has("op") => {
                Call::named(&call.name[1..]).filter(|own| !own.name.contains("scan"))
            }
            Effect::Collective(_) => Call::named(&format!("i{}", call.name)),
            _ => None,
        };
        let twin = twin.map_or("0".to_owned(), |own| {
            format!("\"P{}\"", own.symbol_in(Language::C))
        });
        for language in [Language::C, Language::Fortran] {
            let is_fortran = language == Language::Fortran;
            let strings = if is_fortran {
                signature.matches('w').count()
            } else {
                0
            };
            let count = call.arity(language) + strings;
            let first = if is_fortran {
                0
            } else {
                count - call.parameters.len()
            };
            let body = format!(
                "static void *function = {}; return forward(\"P{}\", {twin}, &function, \"{signature}\", {}, {}, (word[]){{{}0}});",
                stand_in(call, language),
                call.symbol_in(Language::C),
                u8::from(
                    !matches!(call.effect, Effect::Local | Effect::Handle)
                        || call.makes_context()
                        || call.has("source")
                        || call.has("status")
                ),
                u8::from(is_fortran),
                String::from_iter((first..count).map(|at| format!("a{at}, "))),
            );
            let parameters = Vec::from_iter((0..count).map(|at| format!("word a{at}")));
            define(
                &mut text,
                &call.symbol_in(language),
                &parameters.join(", "),
                &body,
            );
        }
    }
    for (letter, kind, _) in HANDLES {
        define(
            &mut text,
            &format!("MPI_{kind}_f2c"),
            "int handle",
            &format!("return converted('{letter}', 1, handle);"),
        );
        define(
            &mut text,
            &format!("MPI_{kind}_c2f"),
            "word handle",
            &format!("return converted('{letter}', 0, handle);"),
        );
    }
    for name in NAMED_BY_TRACER {
        _ = writeln!(
            text,
            "int unused_{name}(void) __asm__(\"PMPI_{name}\") __attribute__((alias(\"unreachable\")));"
        );
    }
    text
}

/// The names of the variables that a header declares as `extern TYPE PREFIX…;`.
fn variables<'a>(header: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let declared = header
        .lines()
        .filter(|line| line.contains("extern ") || line.contains("PUBLIC_DATA "));
    let names = declared.filter_map(|line| line.split_once(';')?.0.rsplit(' ').next());
    names.filter(move |name| name.starts_with(prefix) && !name.contains(['(', ')']))
}

/// The files, by name. Only `abi.c` includes the program's `mpi.h`, whose text is `header`. `fortran` has the
/// constants of its `mpif.h`, and `smpi` is the text of `smpi.h`.
pub fn sources(
    header: &str,
    fortran: &BTreeMap<String, i64>,
    smpi: &str,
) -> [(&'static str, String); 5] {
    let (mut theirs, mut ours, mut count) = (String::new(), String::new(), 0);
    for (letter, _, names) in HANDLES {
        for entry in names.split_whitespace() {
            let (name, own) = entry.split_once('=').unwrap_or((entry, entry));
            let number = fortran
                .get(&format!("MPI_{name}"))
                .map_or("INTPTR_MIN".to_owned(), i64::to_string);
            _ = writeln!(
                theirs,
                "#ifdef MPI_{name}\n{{'{letter}', {{(word)MPI_{name}, {number}}}}},\n#else\n{{0}},\n#endif"
            );
            // SMPI makes a rank's own communicator when it is first asked for.
            let own = if name == "COMM_SELF" {
                "-1".to_owned()
            } else {
                format!("MPI_{own}")
            };
            _ = writeln!(ours, "own[{count}] = (word){own};");
            count += 1;
        }
    }
    let abi = format!(
        "{}static const struct predefined *predefined(void) {{\nstatic const struct predefined all[] = {{\n{theirs}}};\nreturn all;\n}}\n",
        include_str!("abi.c")
    );
    // Open MPI's handles are addresses. SMPI's come from the process, so that its library need not be linked.
    let addresses = variables(header, "ompi_").map(|name| format!("char {name};\n"));
    let imported = variables(smpi, "smpi_MPI_").chain(["MPI_COMM_WORLD", "smpi_process_comm_self"]);
    let smpi = format!(
        "{}{}{}static void find_predefined(void) {{\nown = malloc((predefined_count = {count}) * sizeof *own);\n{ours}}}\n{}",
        concat!(
            include_str!("smpi.c"),
            include_str!("datatypes.c"),
            include_str!("amends.c")
        ),
        String::from_iter(std::collections::BTreeSet::from_iter(addresses)),
        String::from_iter(imported.map(|name| format!("#pragma weak {name}\n"))),
        functions(),
    );
    [
        ("abi.h", include_str!("abi.h").to_owned()),
        ("rank.h", include_str!("rank.h").to_owned()),
        (
            "rank.c",
            concat!(include_str!("rank.c"), include_str!("library.c")).to_owned(),
        ),
        ("abi.c", abi),
        ("smpi.c", smpi),
    ]
}
