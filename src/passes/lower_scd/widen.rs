//! One SCD that stands for many runs of a site.
//!
//! It has every connection that any of those runs has, and perhaps more.

use crate::analysis::concrete::Bindings;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::Range;
use crate::ir::{Result, Value, comm};
use ccopt_mapping::{Direction, Interval, Landing, Mapping, Scd, Subscript};
use std::collections::HashMap;

/// An SCD whose mappings are known, but whose section may depend on run-time values.
pub(super) struct Reference {
    frame: Scd,
    ranges: Vec<Range>,
    subscripts: Vec<Poly>,
    home_subscripts: Vec<Poly>,
}

impl Reference {
    pub(super) fn of_scd(op: comm::Scd) -> Result<Option<Self>> {
        let frame = Bindings::default().scd_without_section(op)?;
        Ok(frame.map(|frame| Self {
            frame,
            ranges: op.ranges().read(),
            subscripts: op.subscripts().read(),
            home_subscripts: op.home_subscripts().read(),
        }))
    }

    pub(super) fn of_element(array: Mapping, indices: Vec<Poly>) -> Self {
        Self {
            frame: Scd {
                direction: Direction::Fetch,
                landing: Landing::Buffer,
                element_bytes: 1,
                flagged: false,
                array,
                home: Mapping::on_rank_zero(),
                variables: Vec::new(),
                subscripts: Vec::new(),
                home_subscripts: Vec::new(),
                tracked: Vec::new(),
                distances: Vec::new(),
            },
            ranges: Vec::new(),
            subscripts: indices,
            home_subscripts: Vec::new(),
        }
    }

    /// The run-time values that the section names.
    pub(super) fn values(&self) -> Vec<Value> {
        let bounds = self.ranges.iter().flat_map(|r| [&r.lower, &r.upper]);
        let all = bounds.chain(&self.subscripts).chain(&self.home_subscripts);
        all.flat_map(Poly::values).collect()
    }

    pub(super) fn variables(&self) -> usize {
        self.ranges.len()
    }

    /// The SCD over all of `space`, and whether the space says enough to tell the owners.
    pub(super) fn widen(&self, space: &Space) -> (Scd, bool) {
        let mut space = space.clone();
        for (variable, range) in self.ranges.iter().enumerate() {
            let ends = space.hull(&range.lower).zip(space.hull(&range.upper));
            space.variables[variable] = ends.map(|(a, b)| Interval::new(a.lower, b.upper));
        }
        let (mut scd, mut decided) = (self.frame.clone(), true);
        let mut is_loose = space.has_spans;
        for (dimension, poly) in self.subscripts.iter().enumerate() {
            let subscript = space.subscript(poly).unwrap_or_else(|| {
                is_loose = true;
                space.loosen(poly, &scd.array, dimension, &mut decided)
            });
            scd.subscripts.push(subscript);
        }
        for (dimension, poly) in self.home_subscripts.iter().enumerate() {
            let is_affine = |s: &Subscript| {
                s.wrap.is_none() && s.coefficients.iter().filter(|&&c| c != 0).count() <= 1
            };
            let subscript = if scd.landing == Landing::Stream || !scd.home.is_distributed(dimension)
            {
                Subscript::default()
            } else {
                let exact = space.subscript(poly).filter(is_affine);
                exact.unwrap_or_else(|| space.loosen(poly, &scd.home, dimension, &mut decided))
            };
            scd.home_subscripts.push(subscript);
        }
        if is_loose {
            // Where the elements land makes no difference to the connections.
            scd.tracked.clear();
            match scd.landing {
                Landing::Halo => scd.landing = Landing::Buffer,
                Landing::Held => scd.element_bytes = 0,
                Landing::Buffer | Landing::Stream => {}
            }
        }
        let unused = Interval::new(0, 0);
        let variables = space.variables.into_iter();
        scd.variables = variables.map(|range| range.unwrap_or(unused)).collect();
        (scd, decided)
    }
}

/// Some iterations of the loops around a site.
#[derive(Clone)]
pub(super) struct Space {
    /// Each loop's index, as a number or in terms of a variable.
    indices: HashMap<Value, Poly>,
    /// The range of each variable, where it is known. The first belong to the SCD.
    variables: Vec<Option<Interval>>,
    has_spans: bool,
}

impl Space {
    /// Leaves room for so many variables of an SCD.
    pub(super) fn new(variables: usize) -> Self {
        Self {
            indices: HashMap::new(),
            variables: vec![None; variables],
            has_spans: false,
        }
    }

    /// Lets `index` be `first + step * t`, for each `t` of `steps`.
    pub(super) fn bind(&mut self, index: Value, first: i64, step: i64, steps: Interval) {
        let t = if steps.lower == steps.upper {
            Poly::from(steps.lower)
        } else {
            self.has_spans = true;
            Poly::variable(self.add_variable(steps))
        };
        self.indices.insert(index, t * step + first);
    }

    /// An interval that holds every value of the expression.
    pub(super) fn hull(&self, poly: &Poly) -> Option<Interval> {
        self.bounds(&self.substituted(poly))
    }

    fn add_variable(&mut self, range: Interval) -> usize {
        self.variables.push(Some(range));
        self.variables.len() - 1
    }

    fn substituted(&self, poly: &Poly) -> Poly {
        poly.rewrite(&|atom| match atom {
            Atom::Value(value) => self.indices.get(value).cloned(),
            _ => None,
        })
    }

    fn subscript(&self, poly: &Poly) -> Option<Subscript> {
        let poly = self.substituted(poly);
        let is_known = |&variable: &usize| self.variables[variable].is_some();
        let subscript = Bindings::default().subscript(&poly, self.variables.len());
        subscript.filter(|_| poly.variables().iter().all(is_known))
    }

    /// A subscript that takes every value that `poly` may, whatever the other subscripts are.
    fn loosen(
        &mut self,
        poly: &Poly,
        mapping: &Mapping,
        dimension: usize,
        decided: &mut bool,
    ) -> Subscript {
        let (hull, bounds) = (self.hull(poly), mapping.bounds(dimension));
        if mapping.is_distributed(dimension) {
            *decided &= hull.is_some();
        } else if poly.variables().is_empty() {
            return Subscript::constant(bounds.lower);
        }
        Subscript::affine(self.add_variable(hull.unwrap_or(bounds)), 1, 0)
    }

    fn bounds(&self, poly: &Poly) -> Option<Interval> {
        let mut sum = Interval::new(0, 0);
        for (coefficient, factors) in poly.terms() {
            let mut product = Interval::new(coefficient, coefficient);
            for factor in &factors {
                product = corners(product, self.atom_bounds(factor)?, i64::checked_mul)?;
            }
            sum = corners(sum, product, i64::checked_add)?;
        }
        Some(sum)
    }

    fn atom_bounds(&self, atom: &Atom) -> Option<Interval> {
        let (function, left, right) = match atom {
            Atom::Value(_) | Atom::Extent { .. } => return None,
            Atom::Variable(variable) => return self.variables[*variable],
            Atom::Apply(function, left, right) => (function, left, right),
        };
        let (left, right) = (self.bounds(left)?, self.bounds(right)?);
        match function {
            Function::Max => corners(left, right, |a, b| Some(a.max(b))),
            Function::Min => corners(left, right, |a, b| Some(a.min(b))),
            Function::Sum => corners(left, right, i64::checked_add),
            Function::Product => corners(left, right, i64::checked_mul),
            _ if right.lower.min(right.upper) < 1 => None,
            Function::Divide => corners(left, right, i64::checked_div),
            Function::FloorDivide => corners(left, right, i64::checked_div_euclid),
            Function::Remainder if left.lower < 0 => {
                Some(Interval::new(1 - right.upper, right.upper - 1))
            }
            Function::Remainder | Function::Modulo => Some(Interval::new(0, right.upper - 1)),
        }
    }
}

/// The range of a function that is monotone in each argument.
fn corners(a: Interval, b: Interval, f: fn(i64, i64) -> Option<i64>) -> Option<Interval> {
    let mut range = Interval::EMPTY;
    for x in [a.lower, a.upper] {
        for y in [b.lower, b.upper] {
            let value = f(x, y)?;
            range = range.hull(Interval::new(value, value));
        }
    }
    Some(range)
}
