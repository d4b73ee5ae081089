//! Array variables and their sections, as subscripts of a whole array.

use super::presumption;
use crate::analysis::mapping::{Mapping, at};
use crate::analysis::memory::{self, calls, variable_behind};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Attr, Builder, Form, Is, Op, Result, Type, Use, Value, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::simplify::Loops;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// An array variable, mapped or not.
#[derive(Clone)]
pub(super) struct View {
    /// An `!hpf.array`, or an ordinary array.
    pub base: Value,
    /// The subscripts of the base, in terms of this variable's positions, which count from 1.
    pub subscripts: Vec<Poly>,
    /// This variable's own bounds.
    pub bounds: Vec<Range>,
    /// The `hlfir.designate` ops that pick a component, substring or part of each element.
    pub parts: Vec<hlfir::Designate>,
}

impl View {
    pub(super) fn whole(base: Value, bounds: Vec<Range>) -> Self {
        let subscript = |(d, range): (usize, &Range)| Poly::variable(d) + &range.lower - 1;
        Self {
            base,
            subscripts: bounds.iter().enumerate().map(subscript).collect(),
            bounds,
            parts: Vec::new(),
        }
    }

    pub(super) fn is_mapped(&self) -> bool {
        self.base.is_mapped()
    }

    pub(super) fn extents(&self) -> Vec<Poly> {
        self.bounds.iter().map(Range::length).collect()
    }

    /// Whether each subscript is linear in at most one position, which no other has.
    pub(super) fn is_section(&self) -> bool {
        let mut seen = HashSet::new();
        self.subscripts
            .iter()
            .all(|subscript| match subscript.variables()[..] {
                [] => true,
                [position] => {
                    subscript.linear_in(&Atom::Variable(position)).is_some()
                        && seen.insert(position)
                }
                _ => false,
            })
    }

    /// The address of the element at those positions.
    pub(super) fn element(&self, b: Builder, positions: &[Poly]) -> Value {
        let subscripts: Vec<_> = self.subscripts.iter().map(|s| at(s, positions)).collect();
        let element = if self.is_mapped() {
            build::element(b, self.base, &subscripts)
        } else {
            let bounds = declared_bounds(self.base);
            let positions = subscripts
                .iter()
                .zip(bounds)
                .map(|(s, range)| s - range.lower + 1);
            build::element_at(b, self.base, &positions.collect::<Vec<_>>())
        };
        self.parts
            .iter()
            .fold(element, |whole, &op| build::part(b, whole, op))
    }

    /// What an `hlfir.designate` picks from this variable.
    fn designated(&self, op: hlfir::Designate) -> Self {
        let mut view = self.clone();

        if op.picks_part() {
            view.parts.push(op);
        }
        let extents = op.shape().and_then(shape_extents);
        view.bounds = build::from_one(&extents.unwrap_or_else(|| self.extents()));
        if op.component().is_some() || op.indices().is_empty() {
            return view;
        }
        let mut indices = op.indices().into_iter().map(Poly::of);
        let mut next = || indices.next().unwrap_or_default();
        let (mut positions, mut rank) = (Vec::new(), 0);
        for (is_triplet, range) in op.is_triplet().into_iter().zip(&self.bounds) {
            let mut position = next() - &range.lower + 1;
            if is_triplet {
                let (_, stride) = (next(), next());
                position = position + (Poly::variable(rank) - 1) * stride;
                rank += 1;
            }
            positions.push(position);
        }
        view.bounds.truncate(rank);
        view.subscripts = self.subscripts.iter().map(|s| at(s, &positions)).collect();
        view
    }
}

/// The array element that is the actual of an array dummy.
pub(super) fn first_element(declare: hlfir::Declare) -> Option<hlfir::Designate> {
    array_element(declare.memref()).filter(|_| declare.result().ty().rank() > 0)
}

fn array_element(argument: Value) -> Option<hlfir::Designate> {
    let element = variable_behind(argument).def_as::<hlfir::Designate>()?;
    let is_element = element.result().ty().rank() == 0 && element.memref().ty().rank() > 0;
    (is_element && element.component().is_none()).then_some(element)
}

/// The extents in a `fir.shape`.
pub(super) fn shape_extents(shape: Value) -> Option<Vec<Poly>> {
    let extents = shape.def_as::<fir::Shape>()?.operands();
    Some(Poly::each(&extents).iter().map(Poly::unclamped).collect())
}

/// The bounds of an ordinary array, in values that are there wherever the array is.
fn declared_bounds(array: Value) -> Vec<Range> {
    let b = match array.def() {
        Some(op) => Builder::after(op),
        None => Builder::at_start(array.block(), array.block().parent().location()),
    };
    build::bounds(b, array)
}

/// The variables of a function that stand for mapped arrays.
#[derive(Default)]
pub(super) struct Views {
    arrays: HashMap<Op, Value>,
    /// A view holds until a value in its bounds is replaced, as that of a reduction is.
    known: RefCell<HashMap<Op, View>>,
    /// For a dummy, whether it has the leading extents of its actual, if only the run can tell.
    presumptions: RefCell<HashMap<Op, Value>>,
}

impl Views {
    /// What the `hpf.stands_for` ops of a function say.
    pub(super) fn of(function: Op) -> Result<Self> {
        let mut views = Self::default();
        for op in function.all::<hpf::StandsFor>() {
            let is_known = Mapping::of_array(op.array()).is_some();
            let declare = op
                .variable()
                .def_as::<hlfir::Declare>()
                .filter(|_| is_known);
            let cause = "hpf.stands_for needs a declared variable, and a mapping in sight";
            views.bind(*declare.ok_or_else(|| op.error(cause))?, op.array());
        }
        Ok(views)
    }

    /// Makes the results of a declaration or an `hlfir.associate` stand for a mapped array.
    pub(super) fn bind(&mut self, op: Op, array: Value) {
        self.arrays.insert(op, array);
    }

    pub(super) fn array(&self, op: Op) -> Option<Value> {
        self.arrays.get(&op).copied()
    }

    fn bound(&self, op: Op) -> Option<View> {
        let array = self.array(op)?;
        let is_current = |view: &View| {
            let ends = view
                .bounds
                .iter()
                .flat_map(|range| [&range.lower, &range.upper]);
            let mut values = ends.chain(&view.subscripts).flat_map(Poly::values);
            values.all(|value| value.def().is_none_or(|op| !op.is_erased()))
        };
        let known = self.known.borrow().get(&op).cloned().filter(is_current);
        let view = known.unwrap_or_else(|| {
            let mapping = Mapping::of_array(array);
            let whole = View::whole(array, mapping.expect("the array was allocated here").bounds);
            match op.is(hlfir::Declare) {
                true => View {
                    bounds: declared_bounds(op.result()),
                    ..whole
                },
                false => whole,
            }
        });
        self.known.borrow_mut().insert(op, view.clone());
        Some(view)
    }

    /// Whether an array variable or expression holds, or is computed from, mapped data.
    pub(super) fn is_distributed(&self, value: Value) -> bool {
        let Some(op) = value.def() else { return false };
        let is_array = value.ty().rank() > 0;
        match op.view() {
            _ if self.arrays.contains_key(&op) => true,
            Is::HlfirAssociate(op) => is_array && self.is_distributed(op.source()),
            Is::HlfirDeclare(op) if is_array && let Some(element) = first_element(op) => {
                self.is_distributed(element.memref())
            }
            // A scalar of a mapped array is an ordinary variable.
            Is::HlfirDesignate(_) if !is_array => false,
            _ if value.ty().form() == Form::Expression => is_array && self.is_used_in(op),
            Is::HlfirExactlyOnce(_) => is_array && self.is_used_in(op),
            _ => memory::derived_from(op).is_some_and(|from| self.is_distributed(from)),
        }
    }

    /// Whether `scope`, or an op in it, takes a distributed operand.
    pub(super) fn is_used_in(&self, scope: Op) -> bool {
        // What is computed inside is covered by the ops that compute it.
        let is_outer = |value: &Value| !value.is_defined_in(scope);
        let uses = |op: Op| {
            op.is(hpf::Element)
                || op
                    .operands()
                    .into_iter()
                    .filter(is_outer)
                    .any(|v| self.is_distributed(v))
        };
        !self.arrays.is_empty() && scope.walk().any(uses)
    }

    /// The array variable that `value` is, or describes to a procedure.
    pub(super) fn view(&self, value: Value) -> View {
        let itself = || View::whole(value, declared_bounds(value));
        let Some(op) = value.def() else {
            return itself();
        };
        if let Some(view) = self.bound(op) {
            return view;
        }
        let from = memory::derived_from(op);
        match (op.view(), from) {
            (Is::HlfirDesignate(op), Some(from)) if from.ty().rank() > 0 => {
                self.view(from).designated(op)
            }
            (Is::HlfirDeclare(op), _) if self.is_distributed(value) => self.associated(op),
            (_, Some(from)) if self.is_distributed(from) => self.view(from),
            _ => itself(),
        }
    }

    /// The elements of its actual that a dummy stands for.
    ///
    /// Unless it is described, a dummy runs through the elements in array element order.
    pub(super) fn associated(&self, declare: hlfir::Declare) -> View {
        let after = Builder::before(Builder::after(declare).anchor());
        let bounds = declared_bounds(declare.result());
        let element = first_element(declare);
        let actual = self.view(element.map_or(declare.memref(), |op| op.memref()));
        if declare.memref().ty().form() == Form::Box {
            return View { bounds, ..actual };
        }
        let skipped: Vec<_> = match element {
            Some(op) => (op.indices().iter().zip(&actual.bounds))
                .map(|(&index, range)| Poly::of(index) - &range.lower)
                .collect(),
            None => vec![Poly::default(); actual.bounds.len()],
        };
        let (own, other): (Vec<_>, _) =
            (bounds.iter().map(Range::length).collect(), actual.extents());
        let last = own.len() - 1;
        let mut is_section =
            own.len() <= other.len() && skipped[..last].iter().all(|count| count.is(0));
        is_section &= !sweeps_first_column(declare, &bounds);
        let mut conditions = Vec::new();
        if is_section {
            let gaps = own
                .iter()
                .zip(&other)
                .take(last)
                .map(|(a, b)| a.maximum(0) - b.maximum(0));
            conditions.extend(gaps.flat_map(|gap| [-&gap, gap]));
            if own.len() < other.len() {
                // Old programs write `x(1)` for `x(*)`.
                is_section = !memory::is_assumed_size(declare.result())
                    && !own[last].is(1)
                    && !is_product_of(&own[last], &other[last]);
                conditions.push(other[last].maximum(0) - &skipped[last] - own[last].unclamped());
            }
        }
        let known = Loops::around(*declare);
        conditions.retain(|room| !known.is_never_negative(room));
        let in_section = || {
            let position = |(d, count): (usize, &Poly)| {
                count
                    + if d <= last {
                        Poly::variable(d)
                    } else {
                        1.into()
                    }
            };
            Vec::from_iter(skipped.iter().enumerate().map(position))
        };
        let is_likely =
            is_section && last > 0 && conditions.iter().all(|room| room.constant().is_none());
        let positions = match conditions.into_iter().reduce(|a, b| a.minimum(b)) {
            None if is_section => in_section(),
            Some(room) if is_likely => {
                let mut presumptions = self.presumptions.borrow_mut();
                presumptions.retain(|_, value| value.def().is_some_and(|op| !op.is_erased()));
                let holds = presumptions
                    .entry(*declare)
                    .or_insert_with(|| presumption::that(after, &room));
                let holds = Poly::of(*holds);
                let either =
                    |(likely, general): (Poly, Poly)| &holds * (likely - &general) + general;
                let both = std::iter::zip(in_section(), by_offset(&own, &other, &skipped));
                both.map(either).collect()
            }
            _ => by_offset(&own, &other, &skipped),
        };
        let subscripts = actual
            .subscripts
            .iter()
            .map(|subscript| at(subscript, &positions))
            .collect();
        View {
            bounds,
            subscripts,
            ..actual
        }
    }

    /// The bounds of an array variable. Those of an expression start at 1.
    pub(super) fn bounds(&self, b: Builder, array: Value) -> Vec<Range> {
        match array.ty().is_address() {
            true => build::bounds(b, array),
            false => build::from_one(&self.extents(b, array)),
        }
    }

    /// The extents of an array variable or expression. One that is less than 1 stands for 0.
    pub(super) fn extents(&self, b: Builder, array: Value) -> Vec<Poly> {
        if array.ty().form() != Form::Expression {
            return build::bounds(b, array).iter().map(Range::length).collect();
        }
        let copied = array.def_as::<hlfir::AsExpr>().map(|op| op.var());
        if let Some(source) = copied.or(array.def_as::<hlfir::NoReassoc>().map(|op| op.val())) {
            return self.extents(b, source);
        }
        let given = array.def_as::<hlfir::Elemental>().map(|op| op.shape());
        given.and_then(shape_extents).unwrap_or_else(|| {
            let known = array.ty().extents();
            let shape = given.unwrap_or_else(|| {
                b.op::<hlfir::ShapeOf>()
                    .expr(array)
                    .result(Type::shape(known.len()))
            });
            let asked = |dimension| {
                let draft = b.op::<hlfir::GetExtent>().shape(shape);
                let draft = draft.dim(Attr::integer(Type::index(), dimension));
                Poly::of(draft.result(Type::index()))
            };
            (0..)
                .zip(known)
                .map(|(d, extent)| extent.map_or_else(|| asked(d), Poly::from))
                .collect()
        })
    }
}

/// The positions in an actual of `other` extents, of the elements of a dummy that has its `own`
/// extents and starts after so many of each dimension.
fn by_offset(own: &[Poly], other: &[Poly], skipped: &[Poly]) -> Vec<Poly> {
    let offset = |counts: &[Poly], extents: &[Poly]| {
        let dimensions = counts.iter().zip(extents).rev();
        dimensions.fold(Poly::default(), |sum, (count, extent)| sum * extent + count)
    };
    let counts: Vec<_> = (0..own.len()).map(|d| Poly::variable(d) - 1).collect();
    positions_at(offset(&counts, own) + offset(skipped, other), other)
}

/// The positions of the element that comes after `rest` others in array element order.
pub(super) fn positions_at(mut rest: Poly, extents: &[Poly]) -> Vec<Poly> {
    let position = |(d, extent): (usize, &Poly)| {
        let count = if d + 1 < extents.len() {
            rest.modulo(extent)
        } else {
            rest.clone()
        };
        rest = rest.floor_divide(extent);
        count + 1
    };
    extents.iter().enumerate().map(position).collect()
}

/// Whether a length is an extent times something else, as that of `x(m * n)` for `a(m, n)`.
fn is_product_of(length: &Poly, extent: &Poly) -> bool {
    let is_factor = |atom: &Atom| {
        let times = length.split(atom).map(|(times, _)| times.constant());
        times.is_none_or(|times| times.is_none())
    };
    extent.atoms().iter().any(is_factor)
}

/// Whether a dummy such as `x(n, 1)` is used only as `x(i, 1)`, where `i` may pass `n`.
fn sweeps_first_column(declare: hlfir::Declare, bounds: &[Range]) -> bool {
    let [_, .., last] = bounds else { return false };
    let is_first = |element: &hlfir::Designate| {
        element
            .indices()
            .last()
            .is_some_and(|&index| Poly::of(index) == last.lower)
    };
    last.length().is(1)
        && declare
            .result_users()
            .into_iter()
            .filter_map(Op::cast)
            .all(|op| is_first(&op))
}

/// The array element that a call is given, if its procedure may go on from that to the next ones.
pub(super) fn first_of_sequence(argument: Use) -> Option<hlfir::Designate> {
    let (call, address) = (argument.op, argument.value());
    let is_unknown = || {
        calls::Callee::of(call).map_or(call.callee().is_none(), |callee| {
            callee == calls::Callee::Foreign
        })
    };
    let runs_on = || {
        crate::analysis::dependence::takes_array(call, address)
            || is_unknown() && address.ty().form() != Form::Box
    };
    array_element(address).filter(|_| memory::is_call(call) && runs_on())
}
