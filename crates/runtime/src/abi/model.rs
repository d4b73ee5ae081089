//! What the table is made of.

/// The type of a parameter, a result or a field. Each is one word, but for the last two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Word,
    Words,
    WordsOut,
    Text,
    Characters,
    Memory,
    Bytes,
    Flags,
    AddressOut,
    Places,
    Mapping,
    Array,
    ReadArray,
    Arrays,
    Scd,
    Scds,
    Runs,
    Stream,
    Window,
    Dimensions,
    Spans,
}

/// A function with `N` parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Function<const N: usize> {
    pub name: &'static str,
    pub parameters: [Type; N],
    pub result: Option<Type>,
}

pub(super) type Fields = &'static [(&'static str, Type)];

pub(super) enum Item {
    Constants(&'static [(&'static str, i64)]),
    Structure(&'static str, Fields),
    Function(&'static str, Fields, Option<Type>),
}

pub(super) struct Section {
    pub title: &'static str,
    /// Each with the lines of its comment.
    pub items: &'static [(&'static [&'static str], Item)],
    /// Each function's name, and the Rust type of the runtime's definition.
    #[cfg(test)]
    pub definitions: fn() -> Vec<(&'static str, &'static str)>,
}

macro_rules! section {
    (@any $parameter:ident) => { _ };
    (@result) => { None };
    (@result $ty:ident) => { Some(Type::$ty) };
    (
        $section:ident, $title:literal;
        $(constants { $(
            $(#[doc = $group_doc:literal])* $group:ident { $($constant:ident = $value:literal),* }
        )* })?
        $(structures { $(
            $(#[doc = $structure_doc:literal])* $structure:ident { $($field:ident: $held:ident),* }
        )* })?
        functions { $(
            $(#[doc = $doc:literal])*
            $function:ident = $symbol:ident($($parameter:ident: $ty:ident),*) $(-> $result:ident)?;
        )* }
    ) => {
        $($(pub mod $group { $(pub const $constant: i64 = $value;)* })*)?
        $($(pub mod $structure {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "it counts")]
            enum Position { $($field,)* End }
            $(pub const $field: i64 = Position::$field as i64;)*
            /// The number of fields.
            pub const WORDS: i64 = Position::End as i64;
        })*)?
        $(pub const $function: Function<{ <[Type]>::len(&[$(Type::$ty),*]) }> = Function {
            name: stringify!($symbol),
            parameters: [$(Type::$ty),*],
            result: section!(@result $($result)?),
        };)*
        const $section: Section = Section {
            title: $title,
            items: &[
                $($((&[$($group_doc),*], Item::Constants(&[$((stringify!($constant), $value)),*])),)*)?
                $($((
                    &[$($structure_doc),*],
                    Item::Structure(stringify!($structure), &[$((stringify!($field), Type::$held)),*]),
                ),)*)?
                $((&[$($doc),*], Item::Function(
                    stringify!($symbol),
                    &[$((stringify!($parameter), Type::$ty)),*],
                    section!(@result $($result)?),
                )),)*
            ],
            #[cfg(test)]
            definitions: || vec![$((stringify!($symbol), std::any::type_name_of_val(
                &(crate::calls::$symbol as unsafe extern "C" fn($(section!(@any $parameter)),*) -> _)
            ))),*],
        };
    };
}
pub(super) use section;
