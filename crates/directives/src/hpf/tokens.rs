//! The parsers for single tokens and lists. Each skips the blanks before it.

use winnow::ascii::space0;
use winnow::combinator::{cut_err, delimited, not, preceded, repeat, terminated};
use winnow::error::{ContextError, ErrMode};
use winnow::stream::Stateful;
use winnow::token::{one_of, take_while};
use winnow::{ModalParser, Parser};

use super::syntax::Name;
use crate::source::text::{Char, Place, is_name_char};

/// Lower-case text, and the characters that it was made from.
pub type Input<'a> = Stateful<&'a str, &'a [Char]>;
/// The context of an error says what was expected.
pub type Failure = ContextError<&'static str>;
pub type Parsed<T> = Result<T, ErrMode<Failure>>;

/// Where the next token is, or where the text ends.
pub fn place(input: &Input<'_>) -> Place {
    let offset = input.state.len() - input.trim_start().len();
    input.state[offset.min(input.state.len() - 1)].place
}

pub fn symbol<'a>(text: &'static str) -> impl ModalParser<Input<'a>, (), Failure> {
    (space0, text).void()
}

pub fn keyword<'a>(word: &'static str) -> impl ModalParser<Input<'a>, (), Failure> {
    terminated(symbol(word), not(one_of(is_name_char)))
}

/// Makes the failure of `parser` final, and says that `what` was expected.
pub fn expect<'a, T>(
    what: &'static str,
    parser: impl ModalParser<Input<'a>, T, Failure>,
) -> impl ModalParser<Input<'a>, T, Failure> {
    let mut parser = parser;
    move |input: &mut Input<'a>| {
        let start = *input;
        parser.parse_next(input).or_else(|error| match error {
            ErrMode::Backtrack(_) => {
                *input = start;
                cut_err(winnow::combinator::fail.context(what)).parse_next(input)
            }
            error => Err(error),
        })
    }
}

pub fn name(input: &mut Input<'_>) -> Parsed<Name> {
    let place = place(input);
    let word = (one_of('a'..='z'), take_while(0.., is_name_char)).take();
    preceded(space0, word)
        .map(|text: &str| Name {
            text: text.into(),
            place,
        })
        .parse_next(input)
}

/// One or more items, separated by commas. `what` names an item.
pub fn list<'a, T>(
    what: &'static str,
    item: fn(&mut Input<'a>) -> Parsed<T>,
) -> impl ModalParser<Input<'a>, Vec<T>, Failure> {
    (
        expect(what, item),
        repeat(0.., preceded(symbol(","), expect(what, item))),
    )
        .map(|(first, rest): (T, Vec<T>)| std::iter::once(first).chain(rest).collect())
}

pub fn parenthesised<'a, T>(
    what: &'static str,
    item: fn(&mut Input<'a>) -> Parsed<T>,
) -> impl ModalParser<Input<'a>, Vec<T>, Failure> {
    delimited(
        symbol("("),
        list(what, item),
        expect("`,` or `)`", symbol(")")),
    )
}
