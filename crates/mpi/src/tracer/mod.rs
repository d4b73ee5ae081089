//! The C source that traces a program: `tracer.c`, with a wrapper for each call in the table.

use crate::calls::{Call, Effect, Passing};
use crate::collective::Collective;
use crate::program::Language;
use std::fmt::Write;

/// Names the directory in which a traced program leaves its trace.
pub const VARIABLE: &str = "CCOPT_TRACE";

/// What `tracer.c` does at a call, if anything.
fn role(call: &Call) -> Option<&'static str> {
    let name = call.name.as_str();
    Some(match (call.effect, name) {
        (Effect::Init, _) => "INITS",
        (Effect::Finalize, _) => "FINALIZES",
        (Effect::Message, _) | (_, "mprobe" | "improbe") => "MESSAGE",
        (Effect::Persistent, _) => "PERSISTENT",
        (Effect::Start, _) => "STARTS",
        (Effect::Wait | Effect::Completion, _) => "COMPLETES",
        _ if name.contains("neighbor_") => "TO_NEIGHBOURS",
        (Effect::Collective(Collective::Broadcast | Collective::Scatter), _) => "FROM_ROOT",
        (Effect::Collective(Collective::Reduce | Collective::Gather), _) => "TO_ROOT",
        (Effect::Collective(Collective::AllGather), _) => "GATHERS_TO_ALL",
        (Effect::Collective(_), _) | (_, "alltoallw" | "ialltoallw") => "TO_ALL",
        (_, "comm_free" | "win_free") => "FREES",
        (_, "cancel" | "request_free") => "CANCELS",
        (_, "get" | "rget") => "GETS",
        _ if call.has("result_addr") => "FETCHES",
        _ if call.has("origin_addr") => "PUTS",
        (_, "win_fence") => "FENCES",
        (_, "win_post") => "POSTS",
        (_, "win_start") => "OPENS",
        (_, "win_complete") => "CLOSES",
        (_, "win_wait" | "win_test") => "AWAITS",
        _ if name.starts_with("win_flush") || name.starts_with("win_unlock") => "FLUSHES",
        // These may wait for other ranks, which is not computing.
        (_, "probe" | "mrecv" | "win_lock") => "BLOCKS",
        _ if call.makes_context() => "BLOCKS",
        _ => return None,
    })
}

/// Whether the tracer wants to know the place of a call.
pub fn is_traced(call: &Call) -> bool {
    role(call).is_some()
}

/// The members of a `struct call`.
fn description(call: &Call, role: &str) -> String {
    let is_array = |at: &usize| call.parameters[*at].0 == Passing::Array;
    let [count, ty] = match call.payload() {
        // An in-place gather voids the arguments of its send, and a neighbour's has only those.
        _ if role == "TO_NEIGHBOURS" => [
            call.position(&["sendcount", "sendcounts"]),
            call.position(&["sendtype", "sendtypes"]),
        ],
        _ if role == "FETCHES" => [
            call.position(&["target_count"]),
            call.position(&["target_datatype", "datatype"]),
        ],
        _ if role == "COMPLETES" => [None; 2],
        payload => [0, 1].map(|at| payload.map(|own| own[at])),
    };
    let named: [(&str, &[&str]); 18] = [
        ("comm", &["comm"]),
        ("win", &["win"]),
        ("group", &["group"]),
        ("dest", &["dest", "target_rank"]),
        ("source", &["source"]),
        ("root", &["root"]),
        ("tag", &["sendtag", "tag"]),
        ("recvtag", &["recvtag", "tag"]),
        ("buffer", &["sendbuf"]),
        ("recvcounts", &["recvcounts"]),
        ("recvtype", &["recvtype", "recvtypes"]),
        ("recvtypes", &["recvtypes"]),
        ("requests", &["request", "array_of_requests"]),
        (
            "length",
            if call.has("array_of_requests") {
                &["count", "incount"]
            } else {
                &[]
            },
        ),
        ("status", &["status", "array_of_statuses"]),
        ("flag", &["flag"]),
        ("outcount", &["outcount"]),
        ("indices", &["index", "array_of_indices"]),
    ];
    let sizes = [
        ("count", count.filter(|at| !is_array(at))),
        ("counts", count.filter(is_array)),
        ("type", ty.filter(|at| !is_array(at))),
        ("types", ty.filter(is_array)),
    ];
    let all = named
        .map(|(member, names)| (member, call.position(names)))
        .into_iter()
        .chain(sizes);
    let members = all.filter_map(|(member, at)| Some(format!(", .{member} = {}", at? + 1)));
    format!(
        "\"{}\", {role}{}",
        call.symbol_in(Language::C),
        String::from_iter(members)
    )
}

/// `names` gives, for a function of MPI, each name of a wrapper with the function that it calls.
fn source(names: impl Fn(&str, Language) -> Vec<[String; 2]>, attributes: &str) -> String {
    let mut text = include_str!("tracer.c").to_owned();
    for (call, role) in Call::all()
        .iter()
        .filter_map(|call| Some((call, role(call)?)))
    {
        let name = &call.name;
        _ = writeln!(
            text,
            "static const struct call call_{name} = {{{}}};",
            description(call, role)
        );
        for language in [Language::C, Language::Fortran] {
            let count = call.arity(language);
            let words = |prefix: &str| {
                Vec::from_iter((0..count).map(|at| format!("{prefix}a{at}"))).join(", ")
            };
            let (parameters, arguments, is_fortran) =
                (words("word "), words(""), language == Language::Fortran);
            // `mpi_f08` lets the error code be left out.
            let error = match is_fortran {
                true => format!("a{0} ? *(int *)a{0} : 0", count - 1),
                false => "error".to_owned(),
            };
            for [wrapper, inner] in names(&call.symbol_in(language), language) {
                _ = writeln!(
                    text,
                    "int inner_{wrapper}({parameters}) __asm__(\"{inner}\") {};\n\
                     int outer_{wrapper}({parameters}) __asm__(\"{wrapper}\");\n\
                     int outer_{wrapper}({parameters}) {{\n\
                     word arguments[] = {{0, {arguments}}};\n\
                     struct visit visit = {{&call_{name}, {}, arguments + 1, __builtin_return_address(0)}};\n\
                     enter(&visit);\n\
                     int error = inner_{wrapper}({arguments});\n\
                     leave(&visit, {error});\n\
                     return error;\n}}",
                    if is_fortran { attributes } else { "" },
                    u8::from(is_fortran),
                );
            }
        }
    }
    text
}

/// The tracer as part of a program, and the symbols that the linker is to `--wrap`. Those of `used` are traced.
pub fn linked(used: impl Fn(&str) -> bool) -> (String, Vec<String>) {
    let wrapped = std::cell::RefCell::new(Vec::new());
    let names = |symbol: &str, _| {
        wrapped
            .borrow_mut()
            .extend(used(symbol).then(|| symbol.to_owned()));
        Vec::from_iter(
            used(symbol).then(|| [format!("__wrap_{symbol}"), format!("__real_{symbol}")]),
        )
    };
    (source(names, ""), wrapped.into_inner())
}

/// The tracer as a profiling layer, for a library that is preloaded.
pub fn preloaded() -> String {
    let names = |symbol: &str, language| match language {
        Language::C => vec![[symbol.to_owned(), format!("P{symbol}")]],
        Language::Fortran => {
            Vec::from(["", "f08_"].map(|end| [format!("{symbol}{end}"), format!("p{symbol}{end}")]))
        }
    };
    source(names, "__attribute__((weak))")
}
