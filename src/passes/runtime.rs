//! Calls of `ccopt.h`, and the strings and lists of words that they take.

use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Attr, Builder, Form, Op, Type, Value, fir, func, llvmir};
use ccopt_runtime::abi::{self, Function};
use indexmap::IndexSet;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// The type of every pointer in the ABI. Unlike a `!fir.ref`, it can be kept in memory.
pub(super) fn pointer() -> Type {
    Type::integer(8).heap()
}

/// The type of every integer in the ABI.
pub(super) fn word() -> Type {
    Type::integer(64)
}

/// Whether a value of this type is a pointer once the pass has ended.
fn is_handle(ty: Type) -> bool {
    ty.as_mapped().is_some() || ty == Type::mapping() || ty == Type::scd()
}

/// An argument of a call, or an item of a list of words.
#[derive(Clone)]
pub(super) enum Word {
    Integer(Poly),
    /// An integer, a variable, or one of our handles.
    Value(Value),
}

impl From<i64> for Word {
    fn from(value: i64) -> Self {
        Self::Integer(value.into())
    }
}

impl From<bool> for Word {
    fn from(value: bool) -> Self {
        i64::from(value).into()
    }
}

impl From<Poly> for Word {
    fn from(value: Poly) -> Self {
        Self::Integer(value)
    }
}

impl From<Value> for Word {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// Makes a list of [`Word`]s out of integers, expressions and values.
macro_rules! words {
    ($($item:expr),* $(,)?) => { [$($crate::passes::runtime::Word::from($item)),*] };
}
pub(super) use words;

impl Word {
    /// Builds it as a word or a pointer.
    fn build(&self, b: Builder) -> Value {
        match self {
            Self::Integer(poly) => match poly.constant() {
                Some(value) => b.integer(word(), value),
                None => b.convert(poly.build(b), word()),
            },
            Self::Value(value) => match value.ty() {
                ty if is_handle(ty) => *value,
                ty if ty.integer_bits().is_some() => b.convert(*value, word()),
                ty if matches!(ty.form(), Form::Box | Form::BoxChar) => {
                    b.convert(b.address(*value), pointer())
                }
                _ => b.convert(*value, pointer()),
            },
        }
    }
}

/// A stack array of these words, filled here.
pub(super) fn list(b: Builder, items: impl IntoIterator<Item: Into<Word>>) -> Value {
    let items: Vec<Word> = items.into_iter().map(Into::into).collect();
    let array = scratch(b, items.len());
    for (position, item) in (0..).zip(items) {
        let value = b.convert(item.build(b), word());
        b.store(value, b.coordinate(array, b.index(position)));
    }
    array
}

/// The lower and the upper bound of each range.
pub(super) fn ends(ranges: Vec<Range>) -> impl Iterator<Item = Word> {
    (ranges.into_iter()).flat_map(|range| words![range.lower, range.upper])
}

/// A stack array with room for so many words.
pub(super) fn scratch(b: Builder, length: usize) -> Value {
    b.local(word().sequence(&[Some(length.max(1) as i64)]))
}

/// The word at that position of a structure, as an `index`.
pub(super) fn field(b: Builder, structure: Value, position: i64) -> Value {
    b.convert(field_of_type(b, structure, position, word()), Type::index())
}

/// The word at that position of a structure, where it has the type `ty`.
pub(super) fn field_of_type(b: Builder, structure: Value, position: i64, ty: Type) -> Value {
    let words = b.convert(structure, word().sequence(&[None]).reference());
    let address = b.coordinate(words, b.index(position));
    b.load(b.convert(address, ty.reference()))
}

/// What a pass has added to the module.
pub(super) struct Runtime {
    module: Op,
    symbols: RefCell<HashSet<String>>,
    texts: RefCell<HashMap<String, String>>,
    tables: RefCell<HashMap<Vec<i64>, String>>,
    arrays: RefCell<IndexSet<Value>>,
}

impl Runtime {
    pub(super) fn new(module: Op) -> Self {
        let ops = module.body().ops();
        let symbols = ops.iter().filter_map(|op| op.symbol_name());
        Self {
            module,
            symbols: RefCell::new(symbols.map(str::to_owned).collect()),
            texts: RefCell::default(),
            tables: RefCell::default(),
            arrays: RefCell::default(),
        }
    }

    /// A number that no other array has.
    pub(super) fn number(&self, array: Value) -> usize {
        self.arrays.borrow_mut().insert_full(array).0
    }

    /// Calls a function that returns nothing.
    pub(super) fn call<const N: usize>(
        &self,
        b: Builder,
        function: Function<N>,
        arguments: &[Word; N],
    ) {
        self.invoke(b, function, arguments);
    }

    /// Calls a function that does not return, so that the code around it need save nothing.
    pub(super) fn end<const N: usize>(
        &self,
        b: Builder,
        function: Function<N>,
        arguments: &[Word; N],
    ) {
        self.call(b, function, arguments);
        b.op::<llvmir::IntrTrap>().build();
    }

    /// Calls a function, and gives the pointer that it returns, or the word as an `index`.
    pub(super) fn ask<const N: usize>(
        &self,
        b: Builder,
        function: Function<N>,
        arguments: &[Word; N],
    ) -> Value {
        match self.invoke(b, function, arguments).result() {
            result if result.ty() == word() => b.convert(result, Type::index()),
            result => result,
        }
    }

    fn invoke<const N: usize>(
        &self,
        b: Builder,
        function: Function<N>,
        arguments: &[Word; N],
    ) -> fir::Call {
        let ty = |own| {
            if own == abi::Type::Word {
                word()
            } else {
                pointer()
            }
        };
        let (inputs, result) = (function.parameters.map(ty), function.result.map(ty));
        if let Some(top) = self.define(b, function.name) {
            let draft = top.op::<func::Func>().sym_name(function.name);
            let draft = draft.function_type(Type::function(&inputs, result.as_slice()));
            draft.sym_visibility("private").build();
        }
        b.call(
            function.name,
            &arguments.each_ref().map(|word| word.build(b)),
            result.as_slice(),
        )
    }

    /// The place for a symbol's definition, the first time that it is named.
    fn define(&self, b: Builder, name: &str) -> Option<Builder> {
        let is_new = self.symbols.borrow_mut().insert(name.to_owned());
        is_new.then(|| Builder::at_end(self.module.body(), b.location()))
    }

    /// A name that no symbol has.
    fn fresh(&self, prefix: &str) -> String {
        let symbols = self.symbols.borrow();
        let mut names = (symbols.len()..).map(|number| format!("{prefix}{number}"));
        (names.find(|name| !symbols.contains(name))).expect("some name is free")
    }

    /// The `where` argument: the source line of what is being built.
    pub(super) fn place(&self, b: Builder) -> Value {
        self.text(b, &b.location().label())
    }

    /// A constant string, with a NUL after it.
    pub(super) fn text(&self, b: Builder, text: &str) -> Value {
        let mut texts = self.texts.borrow_mut();
        let name = (texts.entry(text.to_owned())).or_insert_with(|| self.fresh("ccopt.text."));
        let length = text.len() as i64 + 1;
        let ty = Type::character(1, Some(length));
        self.global(b, name, ty, true, |inside| {
            inside.literal(&format!("{text}\0"))
        })
    }

    /// A [`list`] of which most words are constants. It starts as a copy of those.
    pub(super) fn long_list(&self, b: Builder, items: Vec<Word>) -> Value {
        let constant = |item: &Word| match item {
            Word::Integer(poly) => poly.constant(),
            Word::Value(_) => None,
        };
        let (array, mut tables) = (scratch(b, items.len()), self.tables.borrow_mut());
        let constants = Vec::from_iter(items.iter().map(|item| constant(item).unwrap_or(0)));
        let name = tables
            .entry(constants.clone())
            .or_insert_with(|| self.fresh("ccopt.words."));
        if let Some(top) = self.define(b, name) {
            let draft = top
                .op::<fir::Global>()
                .sym_name(&**name)
                .symref(&**name)
                .link_name("internal");
            draft
                .type_(word().sequence(&[Some(items.len() as i64)]))
                .init_val(Attr::words(&constants))
                .constant(true)
                .build();
        }
        let draft = b.op::<fir::Copy>().source(b.address_of(name, array.ty()));
        draft.destination(array).no_overlap(true).build();
        for (position, item) in (0..).zip(&items).filter(|own| constant(own.1).is_none()) {
            b.store(
                b.convert(item.build(b), word()),
                b.coordinate(array, b.index(position)),
            );
        }
        array
    }

    /// A pointer that is null until it is set, and keeps its value between calls.
    pub(super) fn saved(&self, b: Builder, key: &str) -> Value {
        let name = format!("ccopt.static.{key}");
        self.global(b, &name, pointer(), false, |inside| inside.zero(pointer()))
    }

    fn global(
        &self,
        b: Builder,
        name: &str,
        ty: Type,
        constant: bool,
        initial: impl FnOnce(Builder) -> Value,
    ) -> Value {
        if let Some(top) = self.define(b, name) {
            let global = (top.op::<fir::Global>())
                .sym_name(name)
                .symref(name)
                .type_(ty)
                .link_name("internal")
                .constant(constant)
                .build();
            let inside = Builder::at_end(global.region().add_block(&[]), b.location());
            let value = initial(inside);
            inside.op::<fir::HasValue>().resval(value).build();
        }
        b.address_of(name, ty.reference())
    }
}
