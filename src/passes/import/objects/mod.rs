//! `--split-objects`: makes each allocatable array of an object a variable of its own.
//!
//! Later passes then map `grid%u` as they map an allocatable array of a module. A procedure that
//! takes the object gets a copy for it, which names those variables. A component that stays in
//! its objects gets one variable that stands for it in directives.

mod candidates;
mod directives;
mod uses;

use super::families::components;
use super::{dispatch, pointer_results};
use crate::analysis::symbol::MAIN;
use candidates::{COPY, Object, Objects};

use crate::ir::{Attr, Builder, Compare, Location, Op, Result, Type, Use, Value, fir, func, hlfir};
use crate::passes::{self, Options, option};
use indexmap::{IndexMap, IndexSet};
use std::collections::{HashMap, HashSet};
use uses::{Parents, Part, Path, Step};

/// An array that has become a variable.
struct Array {
    part: Part,
    symbol: String,
    /// The type of a reference to its descriptor.
    ty: Type,
    flags: Option<Attr>,
    /// That of its object.
    location: Location,
    /// The stand-in for its component, in the directives of its type.
    stand_in: String,
}

impl Array {
    fn declare(&self, function: Op) -> hlfir::Declare {
        let b = Builder::at_start(function.body(), self.location);
        let address = b.address_of(&self.symbol, self.ty);
        let draft = b
            .op::<hlfir::Declare>()
            .memref(address)
            .uniq_name(&self.symbol);
        draft
            .fortran_attrs(self.flags)
            .results(&[self.ty; 2])
            .build()
    }
}

type Arrays = IndexMap<Path, Array>;

pub(in crate::passes) fn run(module: Op, options: Options) -> Result<()> {
    let wants_all = option(options, "auto") == Some("true");
    let has_arrays = || {
        module.all().any(components::is_array)
            || module
                .functions()
                .any(|op| pointer_results::result(op).is_some())
    };
    if !(wants_all && has_arrays() || directives::has_stand_ins(module)) {
        return Ok(());
    }
    passes::directives::read(module)?;
    dispatch::resolve(module);
    pointer_results::pass_as_arguments(module);
    let directed = directives::Directed::of(module);
    let mut splitter = Splitter {
        module,
        parents: Parents::of(module),
        declares: HashMap::new(),
        copies: Vec::new(),
    };
    for (number, object) in Objects::of(module).enumerate() {
        let Survey {
            mut picks,
            obstacles,
            ..
        } = splitter.survey(&object);
        picks.retain(|path, &mut (_, pick)| {
            !obstacles.iter().any(|part| path.starts_with(part))
                && (wants_all || directed.names(pick))
        });
        let array = |(path, (part, pick)): (Path, (Part, hlfir::Designate))| {
            // It is named as a module's, since flang takes it that a call cannot reach a procedure's own.
            let symbol = format!("_QMccopt_object{number}E{}%{}", object.name, path.join("%"));
            (path, define(symbol, object.op.location(), part, pick))
        };
        let arrays = Arrays::from_iter(picks.into_iter().map(array));
        if !arrays.is_empty() {
            let mut copies = HashMap::new();
            for address in object.addresses() {
                splitter.rewrite(address, &Part::default(), &arrays, &mut copies);
            }
            directed.apply(&arrays);
        }
    }
    splitter.drop_unused_copies();
    let (picks, mut arrays) = (remaining_picks(module), Arrays::new());
    for &pick in picks
        .iter()
        .filter(|&&op| components::is_array(op) && (wants_all || directed.names(op)))
    {
        let path = Vec::from_iter(
            pick.memref()
                .ty()
                .element()
                .record_name()
                .into_iter()
                .chain(pick.component()),
        );
        let new = || {
            define(
                components::symbol(pick),
                pick.location(),
                Part::default(),
                pick,
            )
        };
        arrays.entry(path).or_insert_with(new);
    }
    if let Some(main) = module.lookup(MAIN).filter(|_| wants_all) {
        arrays
            .values()
            .rev()
            .for_each(|array| _ = array.declare(main));
    }
    directed.apply(&arrays);
    directed.finish(&picks);
    Ok(())
}

/// The ops that pick components, in the procedures that the program may run.
fn remaining_picks(module: Op) -> Vec<hlfir::Designate> {
    let (mut called, mut done) = (IndexSet::<_>::from_iter(module.lookup(MAIN)), 0);
    while let Some(&function) = called.get_index(done) {
        let named = function
            .walk()
            .filter_map(|op| module.lookup(op.mentioned()?));
        called.extend(named.filter(|op| op.is(func::Func)));
        done += 1;
    }
    let picks = called.into_iter().flat_map(Op::all::<hlfir::Designate>);
    picks.filter(|op| op.component().is_some()).collect()
}

/// Adds the variable of an array.
fn define(symbol: String, location: Location, part: Part, pick: hlfir::Designate) -> Array {
    let ty = pick.result().ty();
    let boxed = ty.loaded().expect("it is a descriptor");
    let draft = Builder::at_end(pick.module().body(), location)
        .op::<fir::Global>()
        .sym_name(&symbol)
        .symref(&symbol);
    let global = draft.type_(boxed).link_name("internal").build();
    let b = Builder::at_end(global.region().add_block(&[]), location);
    let empty = unallocated(b, ty);
    b.op::<fir::HasValue>().resval(empty).build();
    Array {
        part,
        symbol,
        ty,
        flags: pick.fortran_attrs(),
        location,
        stand_in: directives::stand_in(pick),
    }
}

fn unallocated(b: Builder, ty: Type) -> Value {
    let null = b.zero(ty.element().sequence(&vec![None; ty.rank()]).heap());
    let shape = b
        .op::<fir::Shape>()
        .extents(&vec![b.index(0); ty.rank()])
        .result(Type::shape(ty.rank()));
    b.op::<fir::Embox>()
        .memref(null)
        .shape(shape)
        .result(ty.loaded().expect("it is a descriptor"))
}

/// All that the program does with one object.
#[derive(Default)]
struct Survey {
    picks: IndexMap<Path, (Part, hlfir::Designate)>,
    /// The parts whose arrays must stay in them.
    obstacles: Vec<Path>,
    seen: HashSet<(Value, Part)>,
    /// The procedures that cannot be copied for it: those that name it, or are being followed.
    closed: Vec<Op>,
}

struct Splitter {
    module: Op,
    parents: Parents,
    declares: HashMap<(Op, String), Value>,
    copies: Vec<Op>,
}

impl Splitter {
    fn survey(&self, object: &Object) -> Survey {
        let mut survey = Survey::default();
        survey.obstacles.extend(object.is_exposed().then(Path::new));
        let mut addresses = object.addresses();
        addresses.retain(|&address| !self.parents.steps(address, &Part::default()).is_empty());
        survey.closed.extend(
            addresses
                .iter()
                .filter_map(|address| address.def()?.function()),
        );
        for address in addresses {
            self.follow(address, &Part::default(), &mut survey);
        }
        survey
    }

    fn follow(&self, value: Value, part: &Part, survey: &mut Survey) {
        if !survey.seen.insert((value, part.clone())) {
            return;
        }
        for (part, step) in self.parents.steps(value, part) {
            let is_obstacle = match step {
                Step::Array(pick) => {
                    // Two extensions of a type may give one name to different components.
                    let (first, _) = survey
                        .picks
                        .entry(part.path.clone())
                        .or_insert((part.clone(), pick));
                    *first != part
                }
                Step::Call(at) => match dummy(at) {
                    Some((callee, dummy)) if !survey.closed.contains(&callee) => {
                        survey.closed.push(callee);
                        self.follow(dummy, &part, survey);
                        survey.closed.pop();
                        false
                    }
                    _ => true,
                },
                Step::Destroy(_) => false,
                Step::Whole => true,
            };
            survey.obstacles.extend(is_obstacle.then_some(part.path));
        }
    }

    /// `copies` has the procedures that were made for this object.
    fn rewrite(
        &mut self,
        value: Value,
        part: &Part,
        arrays: &Arrays,
        copies: &mut HashMap<(Value, Part), Op>,
    ) {
        for (part, step) in self.parents.steps(value, part) {
            let within = Vec::from_iter(
                arrays
                    .iter()
                    .filter(|(_, array)| self.parents.holds(&part, &array.part)),
            );
            match step {
                _ if within.is_empty() => {}
                Step::Array(pick) => pick.replace_with(&[self.variable(*pick, within[0].1)]),
                Step::Destroy(op) => within.iter().for_each(|(_, array)| {
                    deallocate(Builder::before(op), self.variable(op, array))
                }),
                Step::Call(at) => {
                    let (callee, dummy) = dummy(at).expect("the survey has followed it");
                    let key = (dummy, part);
                    if !copies.contains_key(&key) {
                        let copy = self.copy(callee);
                        self.rewrite(
                            dummy_of(copy, at).expect("it is a copy"),
                            &key.1,
                            arrays,
                            copies,
                        );
                        copies.insert(key.clone(), copy);
                    }
                    at.op.set(
                        fir::Call::CALLEE,
                        copies[&key].symbol_name().unwrap_or_default(),
                    );
                    // It is not PURE if it sets a module's variable.
                    at.op.to::<fir::Call>().set_procedure_attrs(None);
                }
                Step::Whole => unreachable!("the arrays of such a part stay in it"),
            }
        }
    }

    fn copy(&mut self, callee: Op) -> Op {
        let copy = Builder::after(callee).copy(callee);
        let name = callee.symbol_name().unwrap_or_default();
        copy.set(
            func::Func::SYM_NAME,
            &format!("{name}{COPY}{}", self.copies.len()),
        );
        copy.remove(fir::BINDC_NAME);
        for declare in copy
            .body()
            .all::<hlfir::Declare>()
            .filter(|op| op.uniq_name().contains('%'))
        {
            self.declares
                .insert((copy, declare.uniq_name().to_owned()), declare.result());
        }
        self.copies.push(copy);
        copy
    }

    /// The declaration of an array in the function of `user`.
    fn variable(&mut self, user: Op, array: &Array) -> Value {
        let function = user.function().expect("a global's value uses no object");
        let declare = || array.declare(function).result();
        *self
            .declares
            .entry((function, array.symbol.clone()))
            .or_insert_with(declare)
    }

    /// A copy for one argument is left behind when it is copied again for another.
    fn drop_unused_copies(self) {
        let mut copies = self.copies;
        loop {
            let used: HashSet<_> = self.module.walk().filter_map(Op::mentioned).collect();
            let is_unused = |op: &mut Op| !used.contains(op.symbol_name().unwrap_or_default());
            if copies.extract_if(.., is_unused).map(Op::erase).count() == 0 {
                break;
            }
        }
    }
}

/// The procedure of a call, and the dummy that takes one of its operands.
fn dummy(at: Use) -> Option<(Op, Value)> {
    let callee = at.op.called()?;
    Some((callee, dummy_of(callee, at)?))
}

fn dummy_of(callee: Op, at: Use) -> Option<Value> {
    let mut pairs = std::iter::zip(at.op.operand_uses(), callee.body().arguments());
    Some(pairs.find(|(own, _)| *own == at)?.1)
}

/// `IF (ALLOCATED(variable)) DEALLOCATE(variable)`, as flang writes it.
fn deallocate(b: Builder, variable: Value) {
    let word = Type::integer(64);
    let address = b.convert(b.address(b.load(variable)), word);
    let b = b.when(b.compare(Compare::Ne, address, b.integer(word, 0)));
    b.op::<fir::Freemem>()
        .heapref(b.address(b.load(variable)))
        .build();
    b.store(unallocated(b, variable.ty()), variable);
}
