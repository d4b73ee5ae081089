//! The module HPF_LIBRARY, as flang must see it: the interfaces of its prefix, suffix and scatter
//! functions, which the importer expands.

use crate::{Form, Rewritten};

/// The module's name.
pub const LIBRARY: &str = "hpf_library";

/// The start of the name of each specific function. Its generic name and a number follow.
pub const LIBRARY_PREFIX: &str = "ccopt_library_";

const MOST_DIMENSIONS: usize = 7;
const TYPES: [&str; 7] = [
    "integer(4)",
    "integer(8)",
    "real(4)",
    "real(8)",
    "complex(4)",
    "complex(8)",
    "logical",
];

/// Each operator, and the types that it takes.
const OPERATORS: [(&str, std::ops::Range<usize>); 12] = [
    ("all", 6..7),
    ("any", 6..7),
    ("copy", 0..7),
    ("count", 6..7),
    ("iall", 0..2),
    ("iany", 0..2),
    ("iparity", 0..2),
    ("maxval", 0..4),
    ("minval", 0..4),
    ("parity", 6..7),
    ("product", 0..6),
    ("sum", 0..6),
];

/// An interface body without its name.
struct Specific {
    prefix: &'static str,
    dummies: Vec<(String, String)>,
    result: String,
}

/// The function for one type, and for a scatter one rank of BASE.
fn specific(operator: &str, ty: &str, rank: Option<usize>) -> Specific {
    let is_of_mask = ty == "logical" && operator != "copy";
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
        let (prefix, result) = ("elemental", format!("{result} r"));
        return Specific {
            prefix,
            dummies,
            result,
        };
    };
    let extents: Vec<_> = (1..=rank).map(|k| format!("size(base,{k})")).collect();
    let (prefix, result) = ("pure", format!("{result} r({})", extents.join(", ")));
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
            let pairs = TYPES[types.clone()]
                .iter()
                .flat_map(|ty| ranks.iter().map(move |&rank| (ty, rank)));
            for (number, (ty, rank)) in pairs.enumerate() {
                let Specific {
                    prefix,
                    dummies,
                    result,
                } = specific(operator, ty, rank);
                let (names, declarations): (Vec<_>, Vec<_>) = dummies.into_iter().unzip();
                let names = names.join(", ");
                lines.push(format!(
                    "{prefix} function {LIBRARY_PREFIX}{generic}_{number}({names}) result(r)"
                ));
                lines.extend(declarations.into_iter().chain([result, "end".to_owned()]));
            }
            lines.push("end interface".to_owned());
        }
    }
    lines.push("end".to_owned());
    let next_line = if form == Form::Fixed {
        "\n     &"
    } else {
        " &\n"
    };
    let lay_out =
        |line: String| format!("      {}\n", line.replace(", ", &format!(",{next_line}")));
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
