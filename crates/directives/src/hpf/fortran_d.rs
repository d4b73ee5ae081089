//! Fortran D's directives, which are respelt as HPF.
//!
//! They have no sentinel, so text is taken for one only if it has a list in parentheses right after
//! its first name, or is a whole ALIGN; other comments are prose.

use super::expression::Value;
use super::grammar;
use super::syntax::{Attribute, Body, Directive, Entity, Expr, Mapping, Name, Subscript};
use crate::Form;
use crate::error::Fault;
use crate::fortran::scan;
use crate::source::text::{Char, Place, ascii, synthetic};

/// The constant that gives the number of processors.
pub const PROCESSOR_COUNT: &str = "n$proc";

const KEYWORDS: [(&str, &str); 3] = [
    ("decomposition", "template"),
    ("align", "align"),
    ("distribute", "distribute"),
];

pub fn may_be_directive(comment: &str) -> bool {
    let word = comment.split_whitespace().next().unwrap_or_default();
    KEYWORDS
        .iter()
        .any(|(keyword, _)| word.eq_ignore_ascii_case(keyword))
}

/// Fortran D's ALIGN and DISTRIBUTE remap when they are among `executable` statements.
pub fn parse(text: &[Char], executable: bool) -> Result<Option<Directive>, Fault> {
    let written = ascii(text).to_ascii_lowercase();
    let Some((keyword, hpf)) = KEYWORDS
        .iter()
        .find(|(keyword, _)| written.starts_with(keyword))
    else {
        return Ok(None);
    };
    let mut respelt = synthetic(hpf.as_bytes(), text[0].place);
    respelt.extend(&text[keyword.len()..]);
    let mut directive = match grammar::parse(&respelt, Form::Free) {
        Ok(directive) if *hpf == "align" || has_list(&written[keyword.len()..]) => directive,
        Err(fault) if has_list(&written[keyword.len()..]) => return Err(fault),
        _ => return Ok(None),
    };
    if let Body::Mapping(mapping) = &mut directive.body {
        mapping.executable = executable && *hpf != "template";
        if *hpf == "distribute" {
            let formats = mapping
                .entities
                .iter_mut()
                .flat_map(|e| e.list.iter_mut().flatten());
            for format in formats.filter(|f| matches!(f.value, Value::Triplet([None, None, None])))
            {
                format.value = Value::Star;
            }
        }
    }
    Ok(Some(directive))
}

fn has_list(operands: &str) -> bool {
    scan::name(operands.trim_start()).is_some_and(|(_, rest)| rest.trim_start().starts_with('('))
}

/// `PROCESSORS n$proc(n$proc)`.
pub fn processors(place: Place) -> Directive {
    let name = Name {
        text: PROCESSOR_COUNT.into(),
        place,
    };
    let extent = Subscript {
        place,
        value: Value::Expr(Expr::of_name(name.clone())),
    };
    let mapping = Mapping {
        attributes: vec![Attribute::Processors],
        entities: vec![Entity {
            name,
            list: Some(vec![extent]),
        }],
        executable: false,
    };
    Directive {
        keyword: "PROCESSORS",
        place,
        body: Body::Mapping(mapping),
    }
}
