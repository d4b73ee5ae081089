//! Attributes and marks by typed keys, and the check of marks against their declarations.

use super::{Attr, Code, Dialect, Op, Type, dialects::MARKS, ffi, string_ref};
use mlir_sys::*;
use std::marker::PhantomData;

/// Converts between a kind of attribute and its value in Rust.
pub(crate) trait Codec {
    type Read;
    type Written<'a>;
    /// `None` if the attribute is of another kind.
    fn read(attribute: Attr) -> Option<Self::Read>;
    fn write(value: Self::Written<'_>) -> Attr;
}

/// The name of an attribute or a mark, and the codec of its value.
pub(crate) struct Key<C>(pub(super) &'static str, PhantomData<C>);

impl<C> Key<C> {
    pub(super) const fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl<C> PartialEq for Key<C> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<C> Copy for Key<C> {}

impl<C> Clone for Key<C> {
    fn clone(&self) -> Self {
        *self
    }
}

macro_rules! codecs {
    ($($name:ident: $read:ty = $reader:expr, $written:ty = $writer:expr;)*) => {$(
        pub(crate) struct $name;

        impl Codec for $name {
            type Read = $read;
            type Written<'a> = $written;
            fn read(attribute: Attr) -> Option<$read> {
                ($reader)(attribute)
            }
            fn write(value: Self::Written<'_>) -> Attr {
                ($writer)(value)
            }
        }
    )*};
}

codecs! {
    Any: Attr = Some, Attr = std::convert::identity;
    Ranges: Attr = Some, Attr = std::convert::identity;
    Subscripts: Attr = Some, Attr = std::convert::identity;
    Unit: () = |found: Attr| ffi!(mlirAttributeIsAUnit(found.0)).then_some(()), () = |()| Attr::unit();
    Boolean: bool = |found| Some(Attr::as_integer(found)? != 0),
        bool = |value| Attr::integer(Type::integer(1), i64::from(value));
    Integer: i64 = Attr::as_integer, i64 = Attr::i64;
    Positive: i64 = |found| Attr::as_integer(found).filter(|&n| n > 0), i64 = Attr::i64;
    OtherInteger: i64 = Attr::as_integer, Attr = std::convert::identity;
    Integers: Vec<i64> = Attr::as_integers, &'a [i64] = Attr::i64s;
    Booleans: Vec<bool> = |found| Some(Attr::as_integers(found)?.iter().map(|&n| n != 0).collect()),
        &'a [bool] = Attr::booleans;
    Text: &'static str = Attr::as_str, &'a str = Attr::string;
    Names: &'static str = |found| Attr::as_str(found).or(Unit::read(found).map(|()| "")),
        &'a str = |names: &str| if names.is_empty() { Attr::unit() } else { Attr::string(names) };
    Symbol: &'static str = Attr::as_symbol, &'a str = Attr::symbol;
    OfType: Type = Attr::as_type, Type = Attr::of_type;
}

/// An enum that the IR holds as a word.
pub(crate) trait Keyword: Sized {
    fn word(&self) -> &'static str;
    fn from_word(word: &str) -> Option<Self>;
}

macro_rules! keywords {
    (enum $name:ident { $($case:ident = $word:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum $name { $($case,)* }
        keywords!(impl $name { $($case = $word,)* });
    };
    (impl $name:ty { $($case:ident = $word:literal,)* }) => {
        impl key::Keyword for $name {
            fn word(&self) -> &'static str {
                match self { $(Self::$case => $word,)* }
            }
            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$case),)* _ => None }
            }
        }
    };
}
pub(super) use keywords;

impl<K: Keyword> Codec for K {
    type Read = Self;
    type Written<'a> = Self;
    fn read(attribute: Attr) -> Option<Self> {
        Self::from_word(attribute.as_str()?)
    }
    fn write(value: Self) -> Attr {
        Attr::string(value.word())
    }
}

/// Declares an enum that the IR holds as an `i64`.
macro_rules! numbered {
    (enum $name:ident { $($case:ident = $number:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($case = $number,)* }

        impl Codec for $name {
            type Read = Self;
            type Written<'a> = Self;
            fn read(attribute: Attr) -> Option<Self> {
                match attribute.as_integer()? { $($number => Some(Self::$case),)* _ => None }
            }
            fn write(value: Self) -> Attr {
                Attr::i64(value as i64)
            }
        }
    };
}
pub(super) use numbered;

impl Op {
    pub(crate) fn has<C>(self, key: Key<C>) -> bool {
        self.attr(key.0).is_some()
    }

    pub(crate) fn get<C: Codec>(self, key: Key<C>) -> Option<C::Read> {
        C::read(self.attr(key.0)?)
    }

    pub(super) fn required<C: Codec>(self, key: Key<C>) -> C::Read {
        let found = self.get(key);
        found.unwrap_or_else(|| panic!("{} lacks its `{}`", self.name(), key.0))
    }

    pub(crate) fn set<C: Codec>(self, key: Key<C>, value: C::Written<'_>) {
        self.set_attr(key.0, C::write(value));
    }

    pub(crate) fn mark(self, key: Key<Unit>) {
        self.set(key, ());
    }

    pub(crate) fn remove<C>(self, key: Key<C>) {
        ffi!(mlirOperationRemoveAttributeByName(
            self.0,
            string_ref(key.0)
        ));
    }

    /// Sets the attribute, or removes it.
    pub(crate) fn put<C: Codec>(self, key: Key<C>, value: Option<C::Written<'_>>) {
        match value {
            Some(value) => self.set(key, value),
            None => self.remove(key),
        }
    }

    /// Gives this op the marks of our dialects that another has.
    pub(crate) fn copy_marks(self, from: Op) {
        from.marks().for_each(|mark| self.set_attr(mark.0, mark.1));
    }

    /// Removes the marks of our dialects.
    pub(crate) fn remove_marks(self) {
        (self.marks()).for_each(|mark| self.remove(Key::<Any>::new(mark.0)));
    }

    fn marks(self) -> impl Iterator<Item = (&'static str, Attr)> {
        (self.attrs().into_iter()).filter(|(name, _)| Dialect::of(name).is_ours())
    }
}

/// A mark, as its `.td` file declares it.
pub(super) struct Declared {
    pub name: &'static str,
    pub constraint: &'static str,
    pub ops: &'static [Code],
    pub accepts: fn(Attr) -> bool,
}

fn check_mark(op: Op, name: &str, value: Attr) -> Result<(), String> {
    let Some(mark) = MARKS.iter().find(|mark| mark.name == name) else {
        let names = MARKS.iter().map(|mark| mark.name);
        let nearest = names.min_by_key(|known| strsim::levenshtein(known, name));
        let nearest = nearest.unwrap_or_default();
        return Err(format!("there is no mark {name}; the nearest is {nearest}"));
    };
    if !(mark.accepts)(value) {
        return Err(format!(
            "{name} must be a {}, but is {value}",
            mark.constraint
        ));
    }
    if !mark.ops.is_empty() && !mark.ops.contains(&op.code()) {
        let ops: Vec<_> = mark.ops.iter().map(|code| code.layout().name).collect();
        let (ops, found) = (ops.join(" or "), op.name());
        return Err(format!("{name} belongs on {ops}, but is on {found}"));
    }
    Ok(())
}

/// What the verifiers of our dialects call for each of their marks.
#[unsafe(export_name = "ccoptVerifyMark")]
extern "C" fn verify_mark(op: MlirOperation, name: MlirStringRef, value: MlirAttribute) -> bool {
    let checked = check_mark(Op(op), super::name(name), Attr(value));
    checked.map_err(|cause| Op(op).error(cause).emit()).is_ok()
}
