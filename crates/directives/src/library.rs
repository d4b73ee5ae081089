//! The module HPF_LIBRARY, as flang must see it: the interfaces of its prefix, suffix and scatter
//! functions, which the importer expands.

use crate::{Form, Rewritten};

/// The module's name.
pub const LIBRARY: &str = "hpf_library";

/// The start of the name of each specific function. Its generic name and a number follow.
pub const LIBRARY_PREFIX: &str = "ccopt_library_";

const MOST_DIMENSIONS: usize = 7;
const INTEGERS: &[&str] = &[
    "integer(4)",
    "integer(8)",
    "integer(1)",
    "integer(2)",
    "integer(16)",
];
const LOGICALS: &[&str] = &["logical", "logical(1)", "logical(2)", "logical(8)"];
/// Only x86 has the kind 10.
const KINDS: usize = if cfg!(target_arch = "x86_64") { 3 } else { 2 };
const REALS: &[&str] = ["real(4)", "real(8)", "real(10)"].split_at(KINDS).0;
const COMPLEXES: &[&str] = ["complex(4)", "complex(8)", "complex(10)"]
    .split_at(KINDS)
    .0;
const CHARACTER: &str = "character(*)";

/// Each operator, and the types that it takes.
const OPERATORS: [(&str, &[&[&str]]); 12] = [
    ("all", &[LOGICALS]),
    ("any", &[LOGICALS]),
    (
        "copy",
        &[INTEGERS, REALS, COMPLEXES, LOGICALS, &[CHARACTER]],
    ),
    ("count", &[LOGICALS]),
    ("iall", &[INTEGERS]),
    ("iany", &[INTEGERS]),
    ("iparity", &[INTEGERS]),
    ("maxval", &[INTEGERS, REALS]),
    ("minval", &[INTEGERS, REALS]),
    ("parity", &[LOGICALS]),
    ("product", &[INTEGERS, REALS, COMPLEXES]),
    ("sum", &[INTEGERS, REALS, COMPLEXES]),
];

/// An interface body without its name.
struct Specific {
    prefix: &'static str,
    dummies: Vec<(String, String)>,
    result: String,
}

/// The function for one type, and for a scatter one rank of BASE.
fn specific(operator: &str, ty: &str, rank: Option<usize>) -> Specific {
    let is_of_mask = LOGICALS.contains(&ty) && operator != "copy";
    let result = if operator == "count" { "integer" } else { ty };
    let mut dummies = Vec::new();
    let mut add = |name: &str, ty: &str, shape: &str, optional: &str| {
        dummies.push((
            name.to_owned(),
            format!("{ty}, intent(in){optional} :: {name}{shape}"),
        ));
    };
    let any_rank = if rank.is_some() { "(..)" } else { "" };
    add(if is_of_mask { "mask" } else { "array" }, ty, any_rank, "");
    if let Some(rank) = rank {
        add(
            "base",
            result,
            &format!("({})", vec![":"; rank].join(",")),
            "",
        );
        (1..=rank).for_each(|k| add(&format!("indx{k}"), "integer", any_rank, ""));
    } else {
        add("dim", "integer", "", ", optional");
    }
    if !is_of_mask && (operator != "copy" || rank.is_some()) {
        add("mask", "logical", any_rank, ", optional");
    }
    let Some(rank) = rank else {
        add("segment", "logical", "", ", optional");
        if operator != "copy" {
            add("exclusive", "logical", "", ", optional");
        }
        let (prefix, result) = (
            "elemental",
            format!("{} r", result.replace('*', "len(array)")),
        );
        return Specific {
            prefix,
            dummies,
            result,
        };
    };
    let extents: Vec<_> = (1..=rank).map(|k| format!("size(base,{k})")).collect();
    let (prefix, result) = (
        "pure",
        format!(
            "{} r({})",
            result.replace('*', "len(base)"),
            extents.join(", ")
        ),
    );
    Specific {
        prefix,
        dummies,
        result,
    }
}

/// The module's source, in either form.
pub fn library(form: Form) -> Rewritten {
    let mut lines = vec![format!("module {LIBRARY}"), "private".to_owned()];
    for (operator, types) in OPERATORS {
        for family in ["prefix", "suffix", "scatter"] {
            let generic = format!("{operator}_{family}");
            lines.extend([format!("public {generic}"), format!("interface {generic}")]);
            let ranks: Vec<_> = match family {
                "scatter" => (1..=MOST_DIMENSIONS).map(Some).collect(),
                _ => vec![None],
            };
            let pairs = types
                .iter()
                .copied()
                .flatten()
                .flat_map(|ty| ranks.iter().map(move |&rank| (ty, rank)));
            for (number, (ty, rank)) in pairs.enumerate() {
                let Specific {
                    prefix,
                    dummies,
                    result,
                } = specific(operator, ty, rank);
                let (names, declarations): (Vec<_>, Vec<_>) = dummies.into_iter().unzip();
                // Only the first arguments choose the function, and the others may be of any kind.
                let others = names.iter().skip(1).filter(|name| *name != "base");
                let any_kind: Vec<_> = others
                    .map(|name| format!("!dir$ ignore_tkr(k) {name}"))
                    .collect();
                let names = names.join(", ");
                lines.push(format!(
                    "{prefix} function {LIBRARY_PREFIX}{generic}_{number}({names}) result(r)"
                ));
                lines.extend(
                    declarations
                        .into_iter()
                        .chain(any_kind)
                        .chain([result, "end".to_owned()]),
                );
            }
            lines.push("end interface".to_owned());
        }
    }
    lines.extend(["public ilen", "interface ilen"].map(String::from));
    for (number, ty) in INTEGERS.iter().enumerate() {
        lines.push(format!(
            "elemental function {LIBRARY_PREFIX}ilen_{number}(i) result(r)"
        ));
        lines.extend([
            format!("{ty}, intent(in) :: i"),
            format!("{ty} r"),
            "end".to_owned(),
        ]);
    }
    lines.extend(["end interface", "end"].map(String::from));
    let next_line = if form == Form::Fixed {
        "\n     &"
    } else {
        " &\n"
    };
    let lay_out = |line: String| {
        let margin = if line.starts_with('!') { "" } else { "      " };
        format!("{margin}{}\n", line.replace(", ", &format!(",{next_line}")))
    };
    Rewritten {
        text: lines
            .into_iter()
            .map(lay_out)
            .collect::<String>()
            .into_bytes(),
        form,
        cpp: false,
        defines: Default::default(),
        uses: Default::default(),
        depends_on_ranks: false,
    }
}
