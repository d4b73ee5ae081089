//! Writes `ccopt.h` from the table.

use super::model::{Fields, Item, Type};
use super::table::SECTIONS;

const START: &str = "\
/* The C ABI between compiled programs and the ccopt runtime.
 *
 * Every rank runs the same code and makes the same calls in the same order,
 * except where a function says \"local\". `where` is a NUL-terminated
 * \"file:line\" for error messages. `site` and `phase` index the tables of the
 * program description. A fault ends the whole run with a message.
 *
 * docs/reference/generate.sh writes this file from src/abi/table.rs.
 */
#ifndef CCOPT_H
#define CCOPT_H

#include <stdint.h>

/* Bounds and ownership of an array or template. Immutable and interned. */
typedef struct ccopt_mapping ccopt_mapping;
typedef struct ccopt_stream ccopt_stream;
typedef const int64_t *ccopt_scd;
";

const WIDTH: usize = 100;

fn declaration(ty: Type, name: &str) -> String {
    let (before, after) = match ty {
        Type::Word => ("int64_t ", ""),
        Type::Words => ("const int64_t *", ""),
        Type::WordsOut => ("int64_t *", ""),
        Type::Text => ("const char *", ""),
        Type::Characters => ("char *", ""),
        Type::Memory => ("void *", ""),
        Type::Bytes => ("const void *", ""),
        Type::Flags => ("uint8_t *", ""),
        Type::AddressOut => ("void **", ""),
        Type::Places => ("const int32_t *", ""),
        Type::Mapping => ("const ccopt_mapping *", ""),
        Type::Array => ("ccopt_array *", ""),
        Type::ReadArray => ("const ccopt_array *", ""),
        Type::Arrays => ("ccopt_array *const *", ""),
        Type::Scd => ("ccopt_scd ", ""),
        Type::Scds => ("const ccopt_scd *", ""),
        Type::Runs => ("ccopt_runs *", ""),
        Type::Stream => ("ccopt_stream *", ""),
        Type::Window => ("ccopt_window *", ""),
        Type::Dimensions => ("ccopt_dimension ", "[15]"),
        Type::Spans => ("ccopt_span ", "[]"),
    };
    format!("{before}{}{after}", name.to_lowercase())
}

/// A list on one line if it fits, and otherwise with a line for each item.
fn list(open: &str, items: &[String], separator: &str, close: &str) -> String {
    let line = format!("{open}{}{close}", items.join(&format!("{separator} ")));
    if line.len() <= WIDTH {
        return line;
    }
    let items = items.join(&format!("{separator}\n  "));
    format!("{}\n  {items}\n{}", open.trim(), close.trim())
}

fn text(item: &Item) -> String {
    let declare = |fields: Fields, end: &str| {
        Vec::from_iter(fields.iter().map(|&(name, ty)| declaration(ty, name) + end))
    };
    match *item {
        Item::Constants(constants) => {
            let case = |(name, value): &(&str, i64)| format!("CCOPT_{name} = {value}");
            let cases: Vec<_> = constants.iter().map(case).collect();
            list("enum { ", &cases, ",", " };")
        }
        Item::Structure(name, fields) => {
            let close = format!(" }} ccopt_{name};");
            list("typedef struct { ", &declare(fields, ";"), "", &close)
        }
        Item::Function(name, parameters, result) => {
            let open = result.map_or(format!("void {name}"), |ty| declaration(ty, name)) + "(";
            let close = if parameters.is_empty() {
                "void);"
            } else {
                ");"
            };
            list(&open, &declare(parameters, ""), ",", close)
        }
    }
}

/// The text of `ccopt.h`.
pub fn header() -> String {
    let mut header = START.to_owned();
    for section in SECTIONS {
        header += &format!("\n/* ---- {:-<68} */\n\n", format!("{} ", section.title));
        for (comment, item) in section.items {
            if !comment.is_empty() {
                header += &format!("/*{} */\n", comment.join("\n *"));
            }
            header += &(text(item) + "\n");
        }
    }
    header + "\n#endif\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_current() {
        let is_current = include_str!("../../include/ccopt.h") == header();
        assert!(is_current, "run docs/reference/generate.sh");
    }

    /// The number of parameters is checked as this is compiled.
    #[test]
    fn each_definition_takes_words_and_pointers_where_the_table_says() {
        for section in SECTIONS {
            let definitions = (section.definitions)();
            for (_, item) in section.items {
                let Item::Function(name, parameters, result) = *item else {
                    continue;
                };
                let rust = definitions.iter().find(|own| own.0 == name).unwrap().1;
                let (inputs, output) = rust.split_once('(').unwrap().1.split_once(')').unwrap();
                assert_eq!(output.is_empty(), result.is_none(), "{name}");
                let declared = parameters.iter().map(|own| own.1).chain(result);
                let inputs = inputs.split(", ").filter(|input| !input.is_empty());
                for (ty, rust) in declared.zip(inputs.chain(output.strip_prefix(" -> "))) {
                    let agrees = rust == "usize" || (rust == "i64") == (ty == Type::Word);
                    assert!(agrees, "{name}: {ty:?} is {rust}");
                }
            }
        }
    }
}
