//! The grammar of the directives.
//!
//! Blanks separate words here. Fixed form may leave them out or add them, so a fixed-form directive
//! that does not parse as written is tried again with blanks only where keywords could end.

use winnow::Parser;
use winnow::ascii::space0;
use winnow::combinator::{alt, delimited, eof, fail, opt, peek, preceded, repeat, terminated};
use winnow::error::ErrMode;
use winnow::token::rest;

use super::expression::subscripts;
use super::syntax::{
    Alignment, Attribute, Body, Directive, Distribution, Entity, Independent, Mapping, Name,
};
use super::tokens::{Input, Parsed, expect, keyword, list, name, parenthesised, place, symbol};
use crate::Form;
use crate::error::{Fault, did_you_mean};
use crate::source::text::{Char, Squeezed, ascii, is_name_char};

const MAX_BRACKET_DEPTH: i32 = 32;
/// How many places of WITH or ONTO inside other words are tried in fixed form.
const MAX_RESPACINGS: usize = 16;

const KEYWORDS: &[&str] = &[
    "ALIGN",
    "DIMENSION",
    "DISTRIBUTE",
    "DYNAMIC",
    "END",
    "INDEPENDENT",
    "INHERIT",
    "NOSEQUENCE",
    "NO",
    "ONHOME",
    "ON",
    "PROCESSORS",
    "RANGE",
    "REALIGN",
    "REDISTRIBUTE",
    "RESIDENT",
    "SEQUENCE",
    "SHADOW",
    "SUBSET",
    "TASK_REGION",
    "TEMPLATE",
];
const INNER_KEYWORDS: &[&str] = &["WITH", "ONTO", "NEW", "REDUCTION", "HOME", "BEGIN"];

fn leading_keyword(text: &str) -> Option<&'static str> {
    let starts = |word: &&str| {
        text.get(..word.len())
            .is_some_and(|s| s.eq_ignore_ascii_case(word))
    };
    KEYWORDS.iter().copied().find(starts)
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_name_char(c)).next().unwrap_or_default()
}

/// Whether the first word of `text` is one that starts a directive.
pub fn starts_with_keyword(text: &str) -> bool {
    leading_keyword(text).is_some_and(|keyword| keyword.len() == first_word(text).len())
}

/// Parses the text after the sentinel, which must not be empty or start with a blank.
pub fn parse(text: &[Char], form: Form) -> Result<Directive, Fault> {
    let mut depth = 0;
    for c in text {
        depth += i32::from(c.is(b'(') || c.is(b'[')) - i32::from(c.is(b')') || c.is(b']'));
        if depth > MAX_BRACKET_DEPTH {
            return Err(Fault::new(
                c.place,
                format!("brackets nest over {MAX_BRACKET_DEPTH} deep"),
            ));
        }
    }
    parse_spaced(text).or_else(|fault| {
        let attempts = if form == Form::Fixed {
            respacings(text)
        } else {
            Vec::new()
        };
        attempts
            .iter()
            .find_map(|text| parse_spaced(text).ok())
            .ok_or(fault)
    })
}

fn respacings(text: &[Char]) -> Vec<Vec<Char>> {
    let code = Squeezed::of(text).code;
    let Some(keyword) = leading_keyword(&code) else {
        return Vec::new();
    };
    // `TEMPLATES t(9)` is far likelier a slip than a template called `st`.
    let written = ascii(text).to_ascii_lowercase();
    let (word, after) = written.split_at(first_word(&written).len());
    let next = first_word(after.trim_start());
    if word.len() == keyword.len() + 1 && !matches!(next, "" | "with" | "onto") {
        return Vec::new();
    }
    let packed: Vec<Char> = text.iter().copied().filter(|c| !c.is_blank()).collect();
    let with_blanks = |offsets: &[usize]| {
        let mut text = packed.clone();
        for &offset in offsets
            .iter()
            .rev()
            .filter(|&&offset| offset < packed.len())
        {
            text.insert(
                offset,
                Char {
                    byte: b' ',
                    literal: false,
                    ..packed[offset]
                },
            );
        }
        text
    };
    let inner = code.match_indices("with").chain(code.match_indices("onto"));
    let inner = inner
        .filter(|(at, _)| *at >= keyword.len())
        .take(MAX_RESPACINGS);
    let attempts = inner.map(|(at, word)| with_blanks(&[keyword.len(), at, at + word.len()]));
    attempts.chain([with_blanks(&[keyword.len()])]).collect()
}

fn parse_spaced(text: &[Char]) -> Result<Directive, Fault> {
    let written = ascii(text);
    let code = written.to_ascii_lowercase();
    let start = text[0].place;
    let Some(keyword) = leading_keyword(&code).filter(|_| starts_with_keyword(&code)) else {
        let word = Some(first_word(&written))
            .filter(|w| !w.is_empty())
            .unwrap_or(&written[..1]);
        let hint = did_you_mean(word, KEYWORDS.iter().copied());
        return Err(Fault::new(
            start,
            format!("unknown directive `{word}`{hint}"),
        ));
    };
    let mut input = Input {
        input: &code,
        state: text,
    };
    let end = expect("the end of the directive", (space0, eof));
    match terminated(body, end).parse_next(&mut input) {
        Ok(body) => Ok(Directive {
            keyword,
            place: start,
            body,
        }),
        Err(error) => {
            let expected = match &error {
                ErrMode::Cut(failure) => failure.context().next().copied(),
                _ => None,
            };
            let remaining = &written[written.len() - input.trim_start().len()..];
            let found = match first_word(remaining) {
                _ if remaining.is_empty() => "nothing more".into(),
                "" => format!("`{}`", &remaining[..1]),
                word => {
                    let keywords = KEYWORDS.iter().chain(INNER_KEYWORDS).copied();
                    format!("`{word}`{}", did_you_mean(word, keywords))
                }
            };
            let expected = expected.unwrap_or("the rest of the directive");
            let message = format!("in {keyword}, expected {expected} but found {found}");
            Err(Fault::new(place(&input), message))
        }
    }
}

fn body(input: &mut Input<'_>) -> Parsed<Body> {
    let ended = alt((keyword("on"), keyword("task_region")));
    let ignored = alt((
        (opt(symbol("no")), keyword("sequence"), rest).void(),
        (alt((keyword("resident"), keyword("range"))), rest).void(),
        (keyword("end"), expect("ON or TASK_REGION", ended)).void(),
        keyword("task_region"),
    ));
    alt((
        ignored.value(Body::Ignored),
        preceded(keyword("independent"), independent).map(Body::Independent),
        on_directive,
        mapping.map(Body::Mapping),
    ))
    .parse_next(input)
}

fn names(input: &mut Input<'_>) -> Parsed<Vec<Name>> {
    parenthesised("a name", name).parse_next(input)
}

fn entity(input: &mut Input<'_>) -> Parsed<Entity> {
    (name, opt(subscripts))
        .map(|(name, list)| Entity { name, list })
        .parse_next(input)
}

fn independent(input: &mut Input<'_>) -> Parsed<Independent> {
    let indices = opt(names).parse_next(input)?.unwrap_or_default();
    let mut result = Independent {
        indices,
        ..Independent::default()
    };
    while opt((space0, eof)).parse_next(input)?.is_none() {
        opt(symbol(",")).parse_next(input)?;
        if opt(keyword("new")).parse_next(input)?.is_some() {
            result.new.extend(expect("`(`", names).parse_next(input)?);
        } else if opt(keyword("reduction")).parse_next(input)?.is_some() {
            result
                .reduction
                .extend(expect("`(`", reduced).parse_next(input)?);
        } else if opt(resident).parse_next(input)?.is_none() {
            result.home = expect("NEW, REDUCTION or ON HOME", on).parse_next(input)?;
        }
    }
    Ok(result)
}

/// The list of REDUCTION. An operator is allowed, but the loop's statements decide it.
fn reduced(input: &mut Input<'_>) -> Parsed<Vec<Name>> {
    let dotted = (symbol("."), name, symbol(".")).void();
    let operator = (
        alt((symbol("+"), symbol("*"), dotted, name.void())),
        symbol(":"),
    );
    let close = expect("`,` or `)`", symbol(")"));
    delimited((symbol("("), opt(operator)), list("a name", name), close).parse_next(input)
}

fn resident(input: &mut Input<'_>) -> Parsed<()> {
    (keyword("resident"), opt(subscripts))
        .void()
        .parse_next(input)
}

/// `ON HOME(reference)`, or `ON (processors)`, which gives nothing.
fn on(input: &mut Input<'_>) -> Parsed<Option<Entity>> {
    let inside = || {
        delimited(
            symbol("("),
            expect("a name", entity),
            expect("`)`", symbol(")")),
        )
    };
    let home = preceded(keyword("home"), expect("`(`", inside()));
    preceded(symbol("on"), alt((home.map(Some), inside().value(None)))).parse_next(input)
}

fn on_directive(input: &mut Input<'_>) -> Parsed<Body> {
    peek(symbol("on")).parse_next(input)?;
    let home = expect("ON HOME(…) or ON (…)", on).parse_next(input)?;
    let clause = alt((resident, (keyword("new"), names).void(), keyword("begin")));
    repeat::<_, _, (), _, _>(0.., (opt(symbol(",")), clause)).parse_next(input)?;
    Ok(home.map_or(Body::Ignored, Body::OnHome))
}

fn mapping(input: &mut Input<'_>) -> Parsed<Mapping> {
    let executable = opt(symbol("re")).parse_next(input)?.is_some();
    let has_double_colon = crate::fortran::scan::double_colon(input).is_some();
    let (attributes, entities) = if has_double_colon {
        let attributes = list("an attribute such as DISTRIBUTE", attribute);
        let colons = expect("`,` or `::`", symbol("::"));
        (terminated(attributes, colons), list("a name", entity)).parse_next(input)?
    } else {
        let (attribute, entities) = statement_form(input)?;
        (vec![attribute], entities)
    };
    Ok(Mapping {
        attributes,
        entities,
        executable,
    })
}

fn plain_attribute(input: &mut Input<'_>) -> Parsed<Attribute> {
    alt((
        keyword("processors").value(Attribute::Processors),
        keyword("template").value(Attribute::Template),
        keyword("dynamic").value(Attribute::Dynamic),
        keyword("inherit").value(Attribute::Inherit),
        keyword("subset").value(Attribute::Ignored),
        preceded(keyword("dimension"), opt(subscripts)).map(Attribute::Dimension),
        preceded(keyword("shadow"), opt(subscripts)).map(Attribute::Shadow),
    ))
    .parse_next(input)
}

fn attribute(input: &mut Input<'_>) -> Parsed<Attribute> {
    alt((
        plain_attribute,
        preceded(keyword("distribute"), distribution).map(Attribute::Distribute),
        preceded(keyword("align"), alignment).map(Attribute::Align),
        (opt(symbol("no")), keyword("sequence")).value(Attribute::Ignored),
        (
            keyword("range"),
            parenthesised("a list of formats", subscripts),
        )
            .value(Attribute::Ignored),
    ))
    .parse_next(input)
}

/// The form without `::`, in which the entities follow the keyword.
fn statement_form(input: &mut Input<'_>) -> Parsed<(Attribute, Vec<Entity>)> {
    let entities = || list("a name", entity);
    let swap = |(entities, attribute)| (attribute, entities);
    let distribute = (entities(), distribution.map(Attribute::Distribute));
    let align = (entities(), alignment.map(Attribute::Align));
    alt((
        preceded(keyword("distribute"), distribute).map(swap),
        preceded(keyword("align"), align).map(swap),
        (plain_attribute, entities()),
    ))
    .parse_next(input)
}

fn star(input: &mut Input<'_>) -> Parsed<bool> {
    opt(symbol("*"))
        .map(|star| star.is_some())
        .parse_next(input)
}

fn distribution(input: &mut Input<'_>) -> Parsed<Distribution> {
    let (starred, formats) = (star, opt(subscripts)).parse_next(input)?;
    let transcriptive = starred && formats.is_none();
    let mut result = Distribution {
        formats,
        onto: None,
        descriptive: starred,
        transcriptive,
    };
    if opt(keyword("onto")).parse_next(input)?.is_some() {
        if star(input)? {
            result.descriptive = true;
            result.onto = opt(name).parse_next(input)?;
        } else {
            result.onto = Some(expect("the name of the processors", name).parse_next(input)?);
        }
        if opt(peek(symbol("("))).parse_next(input)?.is_some() {
            let what = "a whole arrangement (sections of processors are not supported)";
            return expect(what, fail).parse_next(input);
        }
    }
    Ok(result)
}

fn alignment(input: &mut Input<'_>) -> Parsed<Alignment> {
    let target = expect("an array or a template", entity);
    (
        opt(subscripts),
        expect("WITH", keyword("with")),
        star,
        target,
    )
        .map(|(sources, (), descriptive, target)| Alignment {
            sources,
            target,
            descriptive,
        })
        .parse_next(input)
}
