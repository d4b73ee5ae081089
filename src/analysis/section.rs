//! Bounds and subscripts as the dialects hold them: lists of affine expressions over symbols.

use super::poly::{Atom, Function, Poly};
use crate::ir::{Affine, AffineList, Attr, Builder, Expressions, Value, key};
use indexmap::IndexSet;

/// The integers from `lower` to `upper`, inclusive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub lower: Poly,
    pub upper: Poly,
}

impl Range {
    pub(crate) fn new(lower: impl Into<Poly>, upper: impl Into<Poly>) -> Self {
        Self {
            lower: lower.into(),
            upper: upper.into(),
        }
    }

    /// The least range that holds both.
    pub(crate) fn hull(&self, other: &Self) -> Self {
        Self::new(
            self.lower.minimum(&other.lower),
            self.upper.maximum(&other.upper),
        )
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        Self::new(
            self.lower.maximum(&other.lower),
            self.upper.minimum(&other.upper),
        )
    }

    /// The number of integers, or less than 1 if there is none.
    pub(crate) fn length(&self) -> Poly {
        &self.upper - &self.lower + 1
    }
}

impl Expressions<key::Subscripts> {
    pub(crate) fn read(self) -> Vec<Poly> {
        read_all(self)
    }
}

impl Expressions<key::Ranges> {
    pub(crate) fn read(self) -> Vec<Range> {
        let bounds = read_all(self);
        bounds
            .chunks(2)
            .map(|pair| Range::new(&pair[0], &pair[1]))
            .collect()
    }
}

fn read_all<C>(list: Expressions<C>) -> Vec<Poly> {
    let symbols = list.symbols();
    list.items()
        .iter()
        .map(|item| read(item, &symbols))
        .collect()
}

fn read(expression: &Affine, symbols: &[Value]) -> Poly {
    let both = |sides: &[Affine; 2], combine: fn(&Poly, Poly) -> Poly| {
        combine(&read(&sides[0], symbols), read(&sides[1], symbols))
    };
    match expression {
        Affine::Constant(value) => (*value).into(),
        Affine::Variable(position) => Poly::variable(*position),
        Affine::Symbol(position) => Poly::of(symbols[*position]),
        Affine::Add(sides) => both(sides, |a, b| a + b),
        Affine::Multiply(sides) => both(sides, |a, b| a * b),
        Affine::Modulo(sides) => both(sides, |a, b| a.modulo(b)),
        Affine::FloorDivide(sides) => both(sides, |a, b| a.floor_divide(b)),
        Affine::CeilDivide(sides) => both(sides, |a, b| a.ceil_divide(b)),
    }
}

/// A subscript in the form that the index algebra takes.
///
/// With `x = constant + Σ coefficient · variable`, it is `x`, or `base + scale · (x mod modulus)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subscript {
    pub constant: Poly,
    pub coefficients: Vec<Poly>,
    pub wrap: Option<Wrap>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Wrap {
    pub modulus: Poly,
    pub scale: Poly,
    pub base: Poly,
}

impl Subscript {
    /// The form of an expression in so many variables, if it has one.
    pub(crate) fn of(poly: &Poly, variables: usize) -> Option<Self> {
        let is_fixed = |poly: &Poly| poly.variables().is_empty();
        let wrapped = poly.atoms().into_iter().find_map(|atom| match &atom {
            Atom::Apply(Function::Modulo, x, modulus) if !is_fixed(x) => {
                Some((x.clone(), modulus.clone(), poly.split(&atom)))
            }
            _ => None,
        });
        let (mut constant, wrap) = match wrapped {
            Some((x, modulus, parts)) => {
                let (scale, base) = parts?;
                if ![&modulus, &scale, &base].into_iter().all(is_fixed) {
                    return None;
                }
                (
                    x,
                    Some(Wrap {
                        modulus,
                        scale,
                        base,
                    }),
                )
            }
            None => (poly.clone(), None),
        };
        let mut coefficients = Vec::new();
        for variable in 0..variables {
            let (coefficient, rest) = constant.linear_in(&Atom::Variable(variable))?;
            coefficients.push(Some(coefficient).filter(is_fixed)?);
            constant = rest;
        }
        is_fixed(&constant).then_some(Self {
            constant,
            coefficients,
            wrap,
        })
    }

    /// The variables with a coefficient other than 0.
    pub(crate) fn variables(&self) -> Vec<usize> {
        let all = 0..self.coefficients.len();
        all.filter(|&v| !self.coefficients[v].is(0)).collect()
    }

    /// The subscript without its modulus.
    pub(crate) fn unwrapped(&self) -> Poly {
        let terms = self.coefficients.iter().enumerate();
        let x = terms.fold(self.constant.clone(), |x, (v, c)| x + c * Poly::variable(v));
        match &self.wrap {
            Some(wrap) => x * &wrap.scale + &wrap.base,
            None => x,
        }
    }
}

/// Collects the run-time values of the lists of one op.
#[derive(Default)]
pub(crate) struct Symbols(IndexSet<Poly>);

impl Symbols {
    /// A list of expressions, each of which has the form of a [`Subscript`].
    pub(crate) fn list(&mut self, items: &[Poly], variables: usize) -> Attr {
        let write = |item| {
            self.subscript(&Subscript::of(item, variables).expect("the expression is affine"))
        };
        let expressions = items.iter().map(write).collect();
        Attr::affine(&AffineList {
            variables,
            symbols: self.0.len(),
            expressions,
        })
    }

    pub(crate) fn ranges(&mut self, ranges: &[Range]) -> Attr {
        let bounds = ranges
            .iter()
            .flat_map(|r| [r.lower.clone(), r.upper.clone()]);
        self.list(&bounds.collect::<Vec<_>>(), 0)
    }

    /// Builds the op's `symbols`.
    pub(crate) fn build(self, b: Builder) -> Vec<Value> {
        self.0.iter().map(|symbol| symbol.build(b)).collect()
    }

    fn subscript(&mut self, subscript: &Subscript) -> Affine {
        let mut x = Affine::Constant(0);
        for variable in subscript.variables() {
            let factor = self.fixed(&subscript.coefficients[variable]);
            let term = Affine::Multiply([Affine::Variable(variable), factor].into());
            x = Affine::Add([x, term].into());
        }
        x = Affine::Add([x, self.fixed(&subscript.constant)].into());
        if let Some(wrap) = &subscript.wrap {
            x = Affine::Modulo([x, self.fixed(&wrap.modulus)].into());
            x = Affine::Multiply([x, self.fixed(&wrap.scale)].into());
            x = Affine::Add([x, self.fixed(&wrap.base)].into());
        }
        x
    }

    fn fixed(&mut self, poly: &Poly) -> Affine {
        match poly.constant() {
            Some(value) => Affine::Constant(value),
            None => Affine::Symbol(self.0.insert_full(poly.clone()).0),
        }
    }
}
