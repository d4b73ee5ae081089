//! Runs the subscripts of a nest ahead of it, to test what its parallel version presumes.
//!
//! A work array is private if an iteration sets no element that it has read unset, as in Rauchwerger
//! and Padua, *The LRPD Test*. Only arrays of which all iterations use the same elements are tested, so
//! one iteration is enough. Every rank comes to the same verdict, and keeps it until an input changes.

use super::home::Home;
use super::survey::{Survey, is_made_in};
use crate::analysis::dependence::{Reference, takes_array};
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::slice::Slice;
use crate::ir::{Builder, Compare, Form, Op, Type, Value, arith, fir, hlfir, hpf};
use crate::passes::build::{self, Loops};
use crate::passes::inspection::Notes;
use crate::passes::inspection::key::Key;
use crate::passes::runtime::{self, Runtime, Word, words};
use crate::remark::{self, Kind};
use ccopt_runtime::abi::{self, touch};
use indexmap::{IndexMap, IndexSet};

/// Conditions in a nest that must hold wherever they are computed.
pub(super) struct Claims(pub Vec<Value>);

/// For each work array, what holds its elements.
pub(super) type Tested = IndexMap<Value, Value>;

pub(super) struct Rehearsal<'a> {
    survey: &'a Survey<'a>,
    home: &'a Home,
    arrays: &'a Tested,
    claims: &'a Claims,
    slice: Slice,
    /// The scalars that the slice sets.
    scalars: IndexSet<Value>,
}

/// The bytes that a reference uses at its address, or at each element of that.
fn bytes(reference: &Reference) -> Option<i64> {
    let (op, address) = (reference.op, reference.address);
    if !memory::is_call(op) {
        let is_plain = matches!(op.code(), fir::Load | fir::Store)
            || op.is(hlfir::Assign)
            || !reference.touch.writes;
        return address
            .ty()
            .element()
            .bytes(op.module())
            .filter(|_| is_plain && !address.ty().is_descriptor());
    }
    let dummy = memory::dummy(op, address).filter(|dummy| dummy.ty().form() == Form::Reference);
    match dummy {
        Some(dummy) => dummy.ty().pointee()?.bytes(op.module()),
        None => (!takes_array(op, address) && op.called()?.blocks().is_empty())
            .then(|| address.ty().element().bytes(op.module()))?,
    }
}

/// Whether a rehearsal can tell if some arrays are private.
pub(super) fn can_test(survey: &Survey, home: &Home, arrays: &Tested) -> bool {
    Rehearsal::of(survey, home, arrays, &Claims(Vec::new())).is_some()
}

impl<'a> Rehearsal<'a> {
    pub(super) fn of(
        survey: &'a Survey<'a>,
        home: &'a Home,
        arrays: &'a Tested,
        claims: &'a Claims,
    ) -> Option<Self> {
        let (root, memory) = (survey.nest.root, survey.memory);
        let references = Vec::from_iter(arrays.keys().flat_map(|array| &survey.written[array]));
        references
            .iter()
            .all(|own| bytes(own).is_some())
            .then_some(())?;
        let needs = references.iter().map(|own| (own.op, own.address));
        let needs = needs.chain(
            claims
                .0
                .iter()
                .filter_map(|&claim| Some((claim.def()?, claim))),
        );
        let slice = Slice::with(memory, root, needs);
        let is_foreign = |op: &Op| memory::involves_ranks(*op) || memory::runs_code(*op);
        (!slice.ops.iter().any(is_foreign)).then_some(())?;
        let written = slice
            .accesses(memory)
            .into_iter()
            .filter(|own| own.touch.writes);
        let scalars: IndexSet<_> = written.map(|own| memory::root(own.address)).collect();
        let is_scratch = |&scalar: &Value| {
            scalar.ty().loaded().is_some_and(Type::is_trivial)
                && (is_made_in(scalar, root) || !scalar.is_defined_in(root))
                && memory.hidden_uses(root, scalar).is_empty()
                && !survey.liveness(scalar).is_exposed_in(root)
        };
        scalars.iter().all(is_scratch).then_some(())?;
        let own = Self {
            survey,
            home,
            arrays,
            claims,
            slice,
            scalars,
        };
        let is_alike = |number: &usize| {
            home.axes.contains_key(number) && own.repeats(survey.nest.levels[*number].op)
        };
        (arrays.is_empty() || home.chain.iter().all(is_alike)).then_some(own)
    }

    /// Whether the slice does the same in every iteration of a loop.
    fn repeats(&self, each: Op) -> bool {
        !each
            .loop_index()
            .users()
            .any(|op| self.slice.ops.contains(&op))
            && self
                .scalars
                .iter()
                .all(|&own| !self.survey.liveness(own).is_exposed_in(each))
    }

    /// Builds the test with that number, and gives its verdict.
    pub(super) fn build(&self, b: Builder, number: i64) -> Value {
        let is_inside = self
            .home
            .presumed_room()
            .map(|room| b.compare(Compare::Ge, room.build(b), b.index(0)));
        if self.arrays.is_empty() && self.claims.0.is_empty() && is_inside.is_none() {
            return b.boolean(true);
        }
        self.explain();
        let (runtime, is_inside) = (
            &Runtime::new(b.module()),
            is_inside.unwrap_or_else(|| b.boolean(true)),
        );
        let key = self.key(b, is_inside);
        let count = key.len() as i64;
        let known = runtime.ask(
            b,
            abi::TEST_BEGIN,
            &words![number, count, runtime::list(b, key)],
        );
        let (branch, first, again) =
            b.branch(b.compare(Compare::Lt, known, b.index(0)), &[Type::index()]);
        again.give(&[known]);

        for (root, &array) in self.arrays {
            let size = array.ty().element().bytes(b.module()).unwrap_or_default();
            let touched = self.survey.written[root]
                .iter()
                .filter_map(bytes)
                .chain([size]);
            let grain = touched
                .filter(|&bytes| bytes > 0)
                .map(|bytes| 1i64 << bytes.trailing_zeros())
                .min();
            let lengths = build::bounds(first, array)
                .into_iter()
                .map(|range| range.length().maximum(0));
            let size = lengths.fold(Poly::from(size), |size, length| size * length);
            runtime.call(
                first,
                abi::TEST_ARRAY,
                &words![array, size, grain.unwrap_or(1)],
            );
        }
        let holds = b.local(Type::integer(1));
        first.store(is_inside, holds);
        self.copy(runtime, first, holds);
        let verdict = runtime.ask(first, abi::TEST_END, &words![first.load(holds)]);
        let has_failed = first.compare(Compare::Eq, verdict, first.index(0));
        warn(
            first.when(has_failed),
            &format!("it is parallel only if {}", self.condition()),
        );
        first.give(&[verdict]);
        first.block().ops().for_each(Op::mark_unlikely);
        b.compare(Compare::Ne, branch.result(), b.index(0))
    }

    fn condition(&self) -> String {
        let names = Vec::from_iter(self.arrays.keys().copied().map(memory::quoted));
        let private = format!("each iteration sets what it reads of {}", names.join(", "));
        let inside = "its subscripts stay within their dimensions";
        match (names.is_empty(), self.claims.0.is_empty()) {
            (true, _) => inside.to_owned(),
            (false, true) => private,
            (false, false) => format!("{private}, and {inside}"),
        }
    }

    fn explain(&self) {
        let what = self.condition();
        let message =
            format!("this loop is parallel if {what}, which an inspector tests once for each size");
        remark::tell(self.survey.nest.root, Kind::Inspected, &message);
    }

    fn key(&self, b: Builder, is_inside: Value) -> Vec<Word> {
        let (memory, root) = (self.survey.memory, self.survey.nest.root);
        // Of a work array the slice needs only the bounds, and of a scratch variable nothing.
        let matters = |input: &&Value| {
            let is_scratch =
                input.is_from(fir::Alloca) && input.users().all(|op| op.is(hlfir::Declare));
            !(is_scratch
                || input.ty().is_address() && self.arrays.contains_key(&memory::root(**input)))
        };
        let inputs = self.slice.inputs.iter().filter(matters).copied();
        let [values, counters] = Key::of_inputs(memory, root, inputs).build(memory, b);
        let values = values
            .into_iter()
            .chain(counters.into_iter().map(|own| b.load(own)));
        let bounds = self
            .arrays
            .values()
            .flat_map(|&array| runtime::ends(build::bounds(b, array)));
        values
            .chain([is_inside])
            .map(Word::from)
            .chain(bounds)
            .collect()
    }

    /// Builds the slice, in which claims go into `holds`.
    fn copy(&self, runtime: &Runtime, b: Builder, holds: Value) {
        let (nest, mut notes) = (&self.survey.nest, Notes::default());
        let mut references = Vec::from_iter(
            self.arrays
                .keys()
                .flat_map(|array| &self.survey.written[array]),
        );
        // An op reads its operands before it sets any.
        references.sort_by_key(|own| own.touch.writes);
        for reference in references {
            notes.add(Builder::before(reference.op), |b| {
                note(runtime, b, reference)
            });
        }
        for &claim in &self.claims.0 {
            notes.add(
                Builder::after(claim.def().expect("an op computes it")),
                |b| {
                    b.store(b.binary(arith::Andi, b.load(holds), claim), holds);
                },
            );
        }
        let outer = self
            .home
            .chain
            .iter()
            .chain([&0])
            .map(|&number| nest.levels[number].op);
        let once: IndexSet<_> = outer.filter(|&each| self.repeats(each)).collect();
        let (copy, twins) = notes.copy(b, nest.root, &self.slice);
        for each in copy
            .all::<fir::DoLoop>()
            .filter(|op| once.contains(&twins[&**op]))
        {
            let (b, [first, last, step]) = (Builder::before(each), each.loop_bounds());
            let is_up = b.compare(Compare::Gt, step, b.index(0));
            let [low, high] = [arith::Minsi, arith::Maxsi].map(|code| b.binary(code, first, last));
            each.upper_bound_use().set(b.select(is_up, low, high));
        }
        for scalar in self
            .scalars
            .iter()
            .filter(|own| !own.is_defined_in(nest.root))
        {
            let own = b.local(scalar.ty().element());
            let names = scalar
                .def_as::<hlfir::Declare>()
                .map_or(vec![*scalar], |op| op.results());
            names
                .into_iter()
                .for_each(|name| name.replace_in(copy, own));
        }
        copy.walk().for_each(|op| op.remove(hpf::INDEPENDENT));
    }
}

/// Has rank 0 say, once, that the loop at this place runs in serial order.
pub(super) fn warn(b: Builder, cause: &str) {
    let runtime = Runtime::new(b.module());
    let warning = format!(
        "{}: warning: this loop runs in serial order, because {cause}",
        b.location().label()
    );
    runtime.call(b, abi::WARN, &words![runtime.text(b, &warning)]);
}

/// Tells the runtime what a reference does.
fn note(runtime: &Runtime, b: Builder, reference: &Reference) {
    let is_call = memory::is_call(reference.op);
    let touch = match (reference.touch.writes, reference.touch.reads || is_call) {
        (false, _) => touch::READS,
        (true, false) => touch::SETS,
        (true, true) => touch::UPDATES,
    };
    let address = reference.address;
    let whole = address
        .def_as::<hlfir::Declare>()
        .map_or(address, |op| op.result());
    let (b, address) = match is_call || address.ty().rank() == 0 {
        true => (b, address),
        false => {
            let lengths =
                Vec::from_iter(build::bounds(b, whole).iter().map(|range| range.length()));
            let loops = Loops::new(b, &build::from_one(&lengths));
            (
                loops.body,
                build::element_at(loops.body, whole, &loops.indices),
            )
        }
    };
    runtime.call(
        b,
        abi::TEST_TOUCH,
        &words![address, bytes(reference).unwrap_or_default(), touch],
    );
}
