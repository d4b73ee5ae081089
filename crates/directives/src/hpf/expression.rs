//! Expressions in directives. flang evaluates them; here they are only parsed, searched for names,
//! and written out again. Operators stay in a flat list, so only brackets make a tree deep.

use winnow::Parser;
use winnow::ascii::{alpha1, digit1, space0};
use winnow::combinator::{alt, delimited, not, opt, preceded, repeat, separated, terminated};
use winnow::token::take_while;

use super::syntax::Name;
use super::tokens::{Input, Parsed, expect, list, name, parenthesised, place, symbol};
use crate::source::text::{Place, is_name_char};

/// Operands, each with the operator before it. The first operator is a sign or is empty.
#[derive(Clone)]
pub struct Expr(Vec<(String, Operand)>);

#[derive(Clone)]
enum Operand {
    Literal(String),
    Parenthesised(Expr),
    Constructor(Vec<Expr>),
    /// The parts that `%` joins.
    Reference(Vec<(Name, Option<Vec<Argument>>)>),
}

#[derive(Clone)]
struct Argument {
    keyword: Option<Name>,
    value: Subscript,
}

/// An item of a list in parentheses.
#[derive(Clone)]
pub struct Subscript {
    pub place: Place,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Star,
    Expr(Expr),
    /// Lower bound, upper bound and stride.
    Triplet([Option<Expr>; 3]),
}

pub fn subscripts(input: &mut Input<'_>) -> Parsed<Vec<Subscript>> {
    parenthesised("an expression, `:` or `*`", subscript).parse_next(input)
}

fn subscript(input: &mut Input<'_>) -> Parsed<Subscript> {
    let place = place(input);
    let first = opt(expression).parse_next(input)?;
    let upper = opt(preceded(symbol(":"), opt(expression))).parse_next(input)?;
    let value = match (first, upper) {
        (lower, Some(upper)) => {
            let stride = preceded(symbol(":"), expect("a stride", expression));
            Value::Triplet([lower, upper, opt(stride).parse_next(input)?])
        }
        (Some(expr), None) => Value::Expr(expr),
        (None, None) => symbol("*").value(Value::Star).parse_next(input)?,
    };
    Ok(Subscript { place, value })
}

fn expression(input: &mut Input<'_>) -> Parsed<Expr> {
    let sign = preceded(space0, opt(alt(("+", "-", ".not.")))).map(Option::unwrap_or_default);
    let first = (sign.map(String::from), operand).parse_next(input)?;
    let relation = alt(("==", "/=", "<=", ">=", "<", ">", (".", alpha1, ".").take()));
    let divide = terminated("/", not(symbol(")")));
    let operator = preceded(space0, alt((relation, "**", "*", divide, "+", "-")));
    let rest: Vec<_> = repeat(
        0..,
        (operator.map(String::from), expect("an operand", operand)),
    )
    .parse_next(input)?;
    Ok(Expr(std::iter::once(first).chain(rest).collect()))
}

fn operand(input: &mut Input<'_>) -> Parsed<Operand> {
    let fraction = opt(('.', not((alpha1, '.')), take_while(0.., is_name_char)));
    let number = (digit1, fraction, opt(('_', take_while(1.., is_name_char)))).take();
    let elements = || list("an expression", expression);
    let inner = expect("an expression", expression);
    let arguments = alt((
        (symbol("("), symbol(")")).value(Vec::new()),
        parenthesised("an argument", argument),
    ));
    alt((
        preceded(space0, alt((number, ".true.", ".false.")))
            .map(|n: &str| Operand::Literal(n.into())),
        delimited(symbol("(/"), elements(), expect("`/)`", symbol("/)"))).map(Operand::Constructor),
        delimited(symbol("["), elements(), expect("`]`", symbol("]"))).map(Operand::Constructor),
        delimited(symbol("("), inner, expect("`)`", symbol(")"))).map(Operand::Parenthesised),
        separated(1.., (name, opt(arguments)), symbol("%")).map(Operand::Reference),
    ))
    .parse_next(input)
}

fn argument(input: &mut Input<'_>) -> Parsed<Argument> {
    let keyword = opt(terminated(name, (symbol("="), not('='))));
    (keyword, subscript)
        .map(|(keyword, value)| Argument { keyword, value })
        .parse_next(input)
}

/// A name, and the text to write in its place.
pub type Substitution<'a> = Option<(&'a str, &'a str)>;

impl Expr {
    pub fn of_name(name: Name) -> Self {
        Self(vec![(
            String::new(),
            Operand::Reference(vec![(name, None)]),
        )])
    }

    /// The name and the arguments, if the expression is just `name` or `name(arguments)`.
    pub fn as_call(&self) -> Option<(&Name, Vec<&Subscript>)> {
        match &self.0[..] {
            [(sign, Operand::Reference(parts))] if sign.is_empty() && parts.len() == 1 => {
                let (name, arguments) = &parts[0];
                Some((name, arguments.iter().flatten().map(|a| &a.value).collect()))
            }
            _ => None,
        }
    }

    /// The names in the expression that are not followed by a list, so cannot be functions.
    pub fn variables(&self) -> Vec<&Name> {
        self.0
            .iter()
            .flat_map(|(_, operand)| operand.variables())
            .collect()
    }

    /// Whether the expression is `a*dummy + b` for some `a` and `b`, in integer arithmetic.
    pub fn is_linear_in(&self, dummy: &str) -> bool {
        let mut terms = self
            .0
            .chunk_by(|_, (operator, _)| operator != "+" && operator != "-");
        let arithmetic = |operator: &str| matches!(operator, "" | "+" | "-" | "*" | "/" | "**");
        let has_dummy = |operand: &Operand| operand.variables().iter().any(|n| n.text == dummy);
        self.0.iter().all(|(operator, _)| arithmetic(operator))
            && terms.all(|term| {
                let Some(at) = term.iter().position(|(_, operand)| has_dummy(operand)) else {
                    return true;
                };
                let ((before, factor), later) = (&term[at], &term[at + 1..]);
                let linear = match factor {
                    Operand::Parenthesised(inner) => inner.is_linear_in(dummy),
                    Operand::Reference(parts) => matches!(parts[..], [(_, None)]),
                    _ => false,
                };
                linear
                    && !matches!(before.as_str(), "/" | "**")
                    && later.first().is_none_or(|(operator, _)| operator != "**")
                    && later
                        .iter()
                        .all(|(operator, next)| operator != "/" && !has_dummy(next))
            })
    }

    pub fn fortran(&self, with: Substitution<'_>) -> String {
        let write =
            |(operator, operand): &(String, Operand)| operator.clone() + &operand.fortran(with);
        self.0.iter().map(write).collect()
    }
}

impl Operand {
    fn variables(&self) -> Vec<&Name> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Parenthesised(inner) => inner.variables(),
            Self::Constructor(elements) => elements.iter().flat_map(Expr::variables).collect(),
            Self::Reference(parts) => {
                let base = parts
                    .first()
                    .filter(|part| part.1.is_none())
                    .map(|part| &part.0);
                let arguments = parts.iter().flat_map(|part| part.1.iter().flatten());
                base.into_iter()
                    .chain(arguments.flat_map(|a| a.value.variables()))
                    .collect()
            }
        }
    }

    fn fortran(&self, with: Substitution<'_>) -> String {
        match (self, with) {
            (Self::Literal(text), _) => text.clone(),
            (Self::Parenthesised(inner), _) => format!("({})", inner.fortran(with)),
            (Self::Constructor(elements), _) => {
                format!("[{}]", join(elements, ",", |element| element.fortran(with)))
            }
            (Self::Reference(parts), Some((name, text))) if parts[0].0.text == name => text.into(),
            (Self::Reference(parts), _) => join(parts, "%", |(name, arguments)| {
                let write = |argument: &Argument| {
                    let keyword = argument.keyword.as_ref().map(|k| format!("{}=", k.text));
                    keyword.unwrap_or_default() + &argument.value.fortran(with)
                };
                let list = arguments
                    .as_ref()
                    .map(|list| format!("({})", join(list, ",", write)));
                name.text.clone() + &list.unwrap_or_default()
            }),
        }
    }
}

impl Subscript {
    pub fn variables(&self) -> Vec<&Name> {
        match &self.value {
            Value::Star => Vec::new(),
            Value::Expr(expr) => expr.variables(),
            Value::Triplet(parts) => parts.iter().flatten().flat_map(Expr::variables).collect(),
        }
    }

    pub fn fortran(&self, with: Substitution<'_>) -> String {
        match &self.value {
            Value::Star => "*".into(),
            Value::Expr(expr) => expr.fortran(with),
            Value::Triplet(parts) => {
                let written = &parts[..if parts[2].is_some() { 3 } else { 2 }];
                join(written, ":", |part| {
                    part.as_ref().map_or(String::new(), |e| e.fortran(with))
                })
            }
        }
    }
}

pub fn join<T>(items: &[T], separator: &str, write: impl Fn(&T) -> String) -> String {
    items.iter().map(write).collect::<Vec<_>>().join(separator)
}
