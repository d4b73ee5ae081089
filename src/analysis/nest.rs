//! A nest of DO loops, with its subscripts as expressions in the loops' variables.
//!
//! Loop `k` of the nest has the variable `k`, which always counts upwards. Outer loops have lower
//! numbers.

use super::bounds::Bounds;

use super::poly::{Atom, Poly};
use super::section::Range;
use crate::ir::{Compare, Is, Op, Value, fir, hpf};
use std::cell::RefCell;
use std::collections::HashMap;

/// Whether a loop's NEW clause names a variable.
pub(crate) fn is_new_in(each: Op, variable: Value) -> bool {
    is_among(each.get(hpf::NEW), variable)
}

/// Whether a loop's REDUCTION clause names a variable.
pub(crate) fn is_reduced_in(each: Op, variable: Value) -> bool {
    is_among(each.get(hpf::REDUCTION), variable)
}

fn is_among(names: Option<&str>, variable: Value) -> bool {
    let name = variable.def().and_then(Op::variable_name);
    names.is_some_and(|names| names.split(' ').any(|named| Some(named) == name))
}

/// All that decides whether two references meet: their innermost loops, how many loops are in one
/// iteration, the loop between them, and the gaps between their subscripts.
type Meeting = ([Option<usize>; 2], usize, Option<usize>, Vec<Poly>);

pub(crate) struct Level {
    pub op: Op,
    /// The loop's own index, in terms of its variable.
    pub index: Poly,
    /// The first value of the variable and its limit, in terms of outer variables.
    pub bounds: Range,
    pub step: i64,
    /// Fixed bounds of every value that the variable takes in the nest.
    pub hull: Option<Range>,
    counts_trips: bool,
}

/// For a loop's operands: its index as `first + stride * variable`, and the variable's bounds and
/// step.
fn count([lower, upper, step]: [Poly; 3], counts_trips: bool) -> (Poly, Poly, Range, i64) {
    let known = step.constant().unwrap_or(1);
    let sign = if known < 0 { -1 } else { 1 };
    if counts_trips {
        let last = ((upper - &lower + &step) * sign).divide(&step * sign) - 1;
        (lower, step, Range::new(0, last), 1)
    } else {
        (
            0.into(),
            sign.into(),
            Range::new(lower * sign, upper * sign),
            known.abs(),
        )
    }
}

impl Level {
    /// Whether the variable takes every value of its hull, each time that the loop runs.
    pub(crate) fn is_exact(&self) -> bool {
        self.step == 1 && self.hull.as_ref() == Some(&self.bounds)
    }

    fn in_values(&self) -> (Poly, Poly, Range, i64) {
        count(self.op.loop_bounds().map(Poly::of), self.counts_trips)
    }

    /// The variable's bounds, in the program's values.
    pub(crate) fn limits(&self) -> Range {
        self.in_values().2
    }

    /// The index for a value of the variable.
    pub(crate) fn index_at(&self, variable: &Poly) -> Poly {
        let (first, stride, ..) = self.in_values();
        first + stride * variable
    }

    /// The variable, in the program's values.
    pub(crate) fn variable(&self) -> Poly {
        let (first, stride, ..) = self.in_values();
        (Poly::of(self.op.loop_index()) - first).divide(stride)
    }
}

pub(crate) struct Nest {
    /// The loop or statement that is analysed. Values from outside it are fixed.
    pub root: Op,
    pub levels: Vec<Level>,
    numbers: HashMap<Value, usize>,
    /// The answers of dependence tests, which a stencil asks again and again.
    pub(super) meetings: RefCell<HashMap<Meeting, bool>>,
}

impl Nest {
    pub(crate) fn new(root: Op) -> Self {
        let mut nest = Self {
            root,
            levels: Vec::new(),
            numbers: HashMap::new(),
            meetings: RefCell::default(),
        };
        for op in root.all::<fir::DoLoop>() {
            let level = nest.level(*op);
            nest.numbers.insert(op.loop_index(), nest.levels.len());
            nest.levels.push(level);
        }
        nest
    }

    fn level(&self, op: Op) -> Level {
        let [lower, upper, step] = op.loop_bounds().map(|bound| self.poly(bound));
        // Counting a fixed loop's trips keeps the gaps out of its sections.
        let counts_trips = match step.constant() {
            Some(1) => false,
            step => step.is_none_or(|step| step == 0) || self.is_fixed(&lower),
        };
        let (first, stride, bounds, step) = count([lower, upper, step], counts_trips);
        let known = self.bounds(op);
        let hull = known.lower(&bounds.lower).zip(known.upper(&bounds.upper));
        Level {
            op,
            index: first + stride * Poly::variable(self.levels.len()),
            bounds,
            step,
            hull: hull.map(|(lower, upper)| Range::new(lower, upper)),
            counts_trips,
        }
    }

    /// The expression that `value` computes, with the loops' indices replaced.
    pub(crate) fn poly(&self, value: Value) -> Poly {
        Poly::of(value).rewrite(&|atom| match atom {
            Atom::Value(value) => Some(self.levels[*self.numbers.get(value)?].index.clone()),
            _ => None,
        })
    }

    /// Whether an expression has one value throughout the nest.
    pub(crate) fn is_fixed(&self, poly: &Poly) -> bool {
        poly.variables().is_empty() && poly.is_invariant_in(self.root)
    }

    /// The number of one of the nest's loops.
    pub(crate) fn number(&self, op: Op) -> usize {
        self.numbers[&op.loop_index()]
    }

    /// The loops around `op`, outermost first.
    pub(crate) fn loops_around(&self, op: Op) -> Vec<usize> {
        let loops = op.ancestors().filter(|op| op.is(fir::DoLoop));
        let mut numbers: Vec<_> = loops
            .map_while(|op| self.numbers.get(&op.loop_index()).copied())
            .collect();
        numbers.reverse();
        numbers
    }

    /// What is known of the variables where `op` runs.
    pub(crate) fn bounds(&self, op: Op) -> Bounds {
        let mut bounds = Bounds::new(self.root);
        for number in self.loops_around(op) {
            bounds.add(number, self.levels[number].bounds.clone());
        }
        bounds
    }

    /// Expressions that the IF statements around `op` keep from being negative.
    pub(crate) fn guards(&self, op: Op) -> Vec<Poly> {
        let mut facts = Vec::new();
        let mut inner = op;
        while inner != self.root {
            let outer = inner.block().parent();
            if let Some(branch) = outer.cast::<fir::If>() {
                self.facts(
                    branch.condition(),
                    inner.block() == outer.body(),
                    &mut facts,
                );
            }
            inner = outer;
        }
        facts
    }

    fn facts(&self, condition: Value, holds: bool, facts: &mut Vec<Poly>) {
        let Some(op) = condition.def() else { return };
        match (op.view(), holds) {
            (Is::FirConvert(op), _) => self.facts(op.value(), holds, facts),
            (Is::ArithAndi(_), true) | (Is::ArithOri(_), false) => {
                op.operands()
                    .into_iter()
                    .for_each(|side| self.facts(side, holds, facts));
            }
            (Is::ArithXori(op), _) if op.rhs().constant().is_some_and(|value| value != 0) => {
                self.facts(op.lhs(), !holds, facts);
            }
            (Is::ArithCmpi(op), _) if op.lhs().ty().integer_bits() > Some(1) => {
                let lead = self.poly(op.lhs()) - self.poly(op.rhs());
                match (Compare::of(op), holds) {
                    (Some(Compare::Ge), true) | (Some(Compare::Lt), false) => facts.push(lead),
                    (Some(Compare::Gt), true) | (Some(Compare::Le), false) => facts.push(lead - 1),
                    (Some(Compare::Le), true) | (Some(Compare::Gt), false) => facts.push(-lead),
                    (Some(Compare::Lt), true) | (Some(Compare::Ge), false) => facts.push(-lead - 1),
                    (Some(Compare::Eq), true) | (Some(Compare::Ne), false) => {
                        facts.extend([-&lead, lead]);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
