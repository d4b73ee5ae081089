//! Mends what flang prints and MLIR does not read back.
//!
//! The constants of REAL(10) and REAL(16) are printed in decimal, but every decimal is parsed as a
//! double. Their bits are read exactly. And the name of a STRUCTURE has slashes, which no type may,
//! while that of its %FILL starts with a dot.
//!
//! flang also prints all components of a derived type wherever it names the type. The parser needs
//! them once, and would spend most of a program's compile time on the rest.

use regex::bytes::{Captures, Regex};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use std::collections::HashMap;
use std::sync::LazyLock;

const DECIMAL: &str = r"-?\d+\.\d*(?:[eE][-+]?\d+)?";

/// A string, which is left alone, or a constant or a list of them with a wide type.
static CONSTANTS: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\\n]|\\.)*""#;
    let typed = r" : (?:(?:tensor|vector)<[\dx]*(?:complex<)?)?f(80|128)\b";
    Regex::new(&format!(
        r#"(?-u){string}|(?:{DECIMAL}|dense<[^>"]*>){typed}"#
    ))
    .expect("a valid pattern")
});

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?-u){DECIMAL}")).expect("a valid pattern"));

static STRUCTURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)(_Q[\w.$]*)/([\w$]*)/").expect("a valid pattern"));

static FILL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)([{,]|field_index )\.(F18\.\d+(?::|, !fir))").expect("a valid pattern")
});

/// A string, which is left alone, or a derived type up to its components.
static RECORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)"(?:[^"\\\n]|\\.)*"|!fir\.type<([\w.$]+)\{"#).expect("a valid pattern")
});

/// The text of a module, as MLIR must be given it.
pub(super) fn readable(text: &[u8]) -> Vec<u8> {
    if text.starts_with(b"ML\xefR") {
        return text.to_vec();
    }
    let mut text = abridged(text);
    let words = String::from_utf8_lossy(&text);
    let (has_structures, is_wide) = (
        words.contains("T/"),
        words.contains("f80") || words.contains("f128"),
    );
    if has_structures {
        text = STRUCTURE
            .replace_all(&text, &b"${1}$$${2}$$"[..])
            .into_owned();
        text = FILL.replace_all(&text, &b"${1}${2}"[..]).into_owned();
    }
    if is_wide {
        text = exact(&text);
    }
    text
}

/// The text, in which a derived type has its components only where it is first named.
fn abridged(mut text: &[u8]) -> Vec<u8> {
    let (mut kept, mut bodies) = (Vec::new(), HashMap::<_, &[u8]>::new());
    while let Some(found) = RECORD.find(text) {
        let (name, (before, rest)) = (found.as_bytes(), text.split_at(found.end()));
        kept.extend(before);
        text = rest;
        if name.ends_with(b"{") {
            // A recursive type is printed in several ways.
            let known = bodies.get(name).filter(|&&known| rest.starts_with(known));
            let components = known.copied().unwrap_or_else(|| through_brace(rest));
            if bodies.insert(name, components).is_some() {
                kept.pop();
                text = &rest[components.len()..];
            }
        }
    }
    kept.extend(text);
    kept
}

/// The text through the brace that closes an open one.
fn through_brace(text: &[u8]) -> &[u8] {
    let mut depth = 1;
    let closes = |byte: &u8| {
        depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
        depth == 0
    };
    text.iter()
        .position(closes)
        .map_or(text, |end| &text[..=end])
}

/// The text, with each wide constant as its bits in hexadecimal.
fn exact(text: &[u8]) -> Vec<u8> {
    let constant = |found: &Captures| match found.get(1).map(|width| width.as_bytes()) {
        Some(b"80") => in_bits::<X87DoubleExtended>(&found[0]),
        Some(_) => in_bits::<Quad>(&found[0]),
        None => found[0].to_vec(),
    };
    CONSTANTS.replace_all(text, constant).into_owned()
}

fn in_bits<F: Float>(constants: &[u8]) -> Vec<u8> {
    let bits = |number: &Captures| match String::from_utf8_lossy(&number[0]).parse::<F>() {
        Ok(value) => format!("{:#X}", value.to_bits()).into_bytes(),
        Err(_) => number[0].to_vec(),
    };
    NUMBER.replace_all(constants, bits).into_owned()
}

#[cfg(test)]
mod tests {
    use super::{abridged, exact};

    #[test]
    fn a_type_keeps_its_components_once() {
        let [inner, outer] = [
            "!fir.type<a{x:f32}>",
            "!fir.type<b{y:!fir.type<a{x:f32}>,z:i8}>",
        ];
        let text = format!(r#""{inner}" {outer} {inner} {outer}"#);
        let short = format!(r#""{inner}" {outer} !fir.type<a> !fir.type<b>"#);
        assert_eq!(abridged(text.as_bytes()), short.as_bytes());
    }

    #[test]
    fn wide_constants_become_their_bits_and_nothing_else_changes() {
        let text =
            r#"1.000000e-01 : f80, dense<[1.0, -2.0]> : tensor<2xf128>, 0.5 : f64, "0.5 : f80""#;
        let bits = "0x3FFBCCCCCCCCCCCCCCCD : f80, \
            dense<[0x3FFF0000000000000000000000000000, 0xC0000000000000000000000000000000]> : \
            tensor<2xf128>, 0.5 : f64, \"0.5 : f80\"";
        assert_eq!(exact(text.as_bytes()), bits.as_bytes());
    }
}
