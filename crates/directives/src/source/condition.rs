//! Evaluates the condition of `#if`, in which flang accepts both C's operators and Fortran's.

use winnow::ascii::{Caseless, space0};
use winnow::combinator::{alt, delimited, fail, opt, preceded, terminated};
use winnow::token::take_while;
use winnow::{Parser, Result};

use super::macros::Macros;
use super::text::{Char, ascii, is_name_char, synthetic};
use crate::error::Fault;

const MAX_DEPTH: usize = 100;
const NOT: u8 = 5;
const POWER: u8 = 13;

type Operator = (&'static [&'static str], u8, fn(i64, i64) -> Option<i64>);

/// Spellings, precedence and meaning. No spelling comes after one that is its prefix.
const OPERATORS: &[Operator] = &[
    (&["**"], POWER, |a, b| a.checked_pow(b.try_into().ok()?)),
    (&["||", ".or."], 3, |a, b| Some((a != 0 || b != 0).into())),
    (&["&&", ".and."], 4, |a, b| Some((a != 0 && b != 0).into())),
    (&[".eqv."], 2, |a, b| Some(((a != 0) == (b != 0)).into())),
    (&[".neqv.", ".xor."], 2, |a, b| {
        Some(((a != 0) != (b != 0)).into())
    }),
    (&["<<"], 10, |a, b| a.checked_shl(b.try_into().ok()?)),
    (&[">>"], 10, |a, b| a.checked_shr(b.try_into().ok()?)),
    (&["==", ".eq."], 6, |a, b| Some((a == b).into())),
    (&["!=", "/=", ".ne."], 6, |a, b| Some((a != b).into())),
    (&["<=", ".le."], 6, |a, b| Some((a <= b).into())),
    (&[">=", ".ge."], 6, |a, b| Some((a >= b).into())),
    (&["<", ".lt."], 6, |a, b| Some((a < b).into())),
    (&[">", ".gt."], 6, |a, b| Some((a > b).into())),
    (&["|"], 7, |a, b| Some(a | b)),
    (&["^"], 8, |a, b| Some(a ^ b)),
    (&["&"], 9, |a, b| Some(a & b)),
    (&["+"], 11, i64::checked_add),
    (&["-"], 11, i64::checked_sub),
    (&["*"], 12, i64::checked_mul),
    (&["/"], 12, i64::checked_div),
    (&["%"], 12, i64::checked_rem),
];

/// Whether `condition`, which must not be empty, is true.
pub fn holds(condition: &[Char], macros: &Macros) -> Result<bool, Fault> {
    let place = condition[0].place;
    let resolved = resolve_defined(&ascii(condition), macros);
    let expanded = ascii(&macros.expand(synthetic(resolved.as_bytes(), place))?);
    let expanded = resolve_defined(&expanded, macros);
    terminated(|input: &mut &str| expression(input, 0, 0), space0)
        .parse(&expanded)
        .map(|value| value != 0)
        .map_err(|_| Fault::new(place, "cannot evaluate this preprocessor condition"))
}

fn resolve_defined(mut text: &str, macros: &Macros) -> String {
    let mut out = String::new();
    while !text.is_empty() {
        let operand = alt((delimited((space0, '('), word, (space0, ')')), word));
        let keyword = word.verify(|w: &str| w.eq_ignore_ascii_case("defined"));
        if let Ok(Some(name)) = opt(preceded(keyword, operand)).parse_next(&mut text) {
            out += if macros.is_defined(name) {
                " 1 "
            } else {
                " 0 "
            };
        } else {
            let length = text.find(|c| !is_name_char(c)).unwrap_or(text.len());
            let (head, rest) = text.split_at(length.max(1));
            out += head;
            text = rest;
        }
    }
    out
}

fn word<'a>(input: &mut &'a str) -> Result<&'a str> {
    preceded(space0, take_while(1.., is_name_char)).parse_next(input)
}

fn eat(input: &mut &str, token: &str) -> bool {
    let found: Result<_> = opt((space0, Caseless(token))).parse_next(input);
    matches!(found, Ok(Some(_)))
}

/// Reads an expression whose operators all bind at least as tightly as `least`.
fn expression(input: &mut &str, least: u8, depth: usize) -> Result<i64> {
    if depth > MAX_DEPTH {
        return fail(input);
    }
    let mut value = operand(input, depth + 1)?;
    loop {
        let mut rest = *input;
        let next = OPERATORS
            .iter()
            .find(|op| op.0.iter().any(|token| eat(&mut rest, token)));
        let Some(&(_, precedence, apply)) = next.filter(|op| op.1 >= least) else {
            break;
        };
        *input = rest;
        let right = expression(input, POWER.min(precedence + 1), depth + 1)?;
        value = apply(value, right).map_or_else(|| fail.parse_next(input), Ok)?;
    }
    if least == 0 && eat(input, "?") {
        let yes = expression(input, 0, depth + 1)?;
        (space0, ':').parse_next(input)?;
        let no = expression(input, 0, depth + 1)?;
        value = if value != 0 { yes } else { no };
    }
    Ok(value)
}

fn operand(input: &mut &str, depth: usize) -> Result<i64> {
    if eat(input, "(") {
        let value = expression(input, 0, depth)?;
        (space0, ')').value(value).parse_next(input)
    } else if eat(input, "!") {
        Ok((expression(input, POWER, depth)? == 0).into())
    } else if eat(input, ".not.") {
        Ok((expression(input, NOT, depth)? == 0).into())
    } else if eat(input, "-") {
        Ok(expression(input, POWER, depth)?.wrapping_neg())
    } else if eat(input, "~") {
        Ok(!expression(input, POWER, depth)?)
    } else if eat(input, "+") {
        expression(input, POWER, depth)
    } else if eat(input, ".true.") {
        Ok(1)
    } else if eat(input, ".false.") {
        Ok(0)
    } else {
        word.verify_map(value_of).parse_next(input)
    }
}

/// The value of a C integer constant. A name that is no macro is 0.
fn value_of(word: &str) -> Option<i64> {
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(0);
    }
    let word = word.to_ascii_lowercase();
    let digits = word.trim_end_matches(['u', 'l']);
    match digits.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None if digits.starts_with('0') => i64::from_str_radix(digits, 8).ok(),
        None => digits.parse().ok(),
    }
}
