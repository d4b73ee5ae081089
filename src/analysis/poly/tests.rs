//! The normal form and its bounds, against the enumeration of random expressions.

use super::Function::*;
use super::{Atom, Function, Poly};
use crate::analysis::bounds::Bounds;
use crate::analysis::section::Range;
use crate::ir::{Builder, Location, Op};
use fastrand::Rng;

const RING: [Function; 2] = [Sum, Product];
const ALL: [Function; 10] = [
    Sum,
    Sum,
    Sum,
    Product,
    Max,
    Min,
    Divide,
    Remainder,
    FloorDivide,
    Modulo,
];
const SMALL: [i64; 9] = [-7, -3, -2, -1, 0, 1, 2, 4, 6];
const HUGE: [i64; 6] = [i64::MIN, i64::MAX, 1 << 62, -(1 << 40), 3_037_000_500, -1];

/// An expression as it is written, in two variables.
#[derive(Debug)]
pub(in crate::analysis) enum Tree {
    Constant(i64),
    Variable(usize),
    Apply(Function, Box<Tree>, Box<Tree>),
}

/// `None` for a division by 0.
fn compute(function: Function, a: i64, b: i64) -> Option<i64> {
    let floor = || (b != 0).then(|| (a as f64 / b as f64).floor() as i64);
    match function {
        Sum => Some(a.wrapping_add(b)),
        Product => Some(a.wrapping_mul(b)),
        Max => Some(a.max(b)),
        Min => Some(a.min(b)),
        Divide => a.checked_div(b),
        Remainder => a.checked_rem(b),
        FloorDivide => floor(),
        Modulo => Some(a - b * floor()?),
    }
}

impl Tree {
    pub(in crate::analysis) fn small(rng: &mut Rng, depth: u32) -> Self {
        Self::random(rng, depth, &ALL, &SMALL)
    }

    fn random(rng: &mut Rng, depth: u32, functions: &[Function], constants: &[i64]) -> Self {
        match rng.u32(..if depth == 0 { 2 } else { 8 }) {
            0 => Self::Constant(constants[rng.usize(..constants.len())]),
            1 => Self::Variable(rng.usize(..2)),
            _ => {
                let [left, right] =
                    [(); 2].map(|()| Box::new(Self::random(rng, depth - 1, functions, constants)));
                Self::Apply(functions[rng.usize(..functions.len())], left, right)
            }
        }
    }

    pub(in crate::analysis) fn at(&self, point: [i64; 2]) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Variable(position) => Some(point[*position]),
            Self::Apply(function, left, right) => {
                compute(*function, left.at(point)?, right.at(point)?)
            }
        }
    }

    pub(in crate::analysis) fn poly(&self, variables: &[Poly; 2]) -> Poly {
        match self {
            Self::Constant(value) => (*value).into(),
            Self::Variable(position) => variables[*position].clone(),
            Self::Apply(function, left, right) => {
                left.poly(variables).apply(*function, right.poly(variables))
            }
        }
    }
}

fn evaluate(poly: &Poly, point: [i64; 2]) -> Option<i64> {
    let factor = |atom: &Atom| match atom {
        Atom::Variable(position) => Some(point[*position]),
        Atom::Apply(function, left, right) => {
            compute(*function, evaluate(left, point)?, evaluate(right, point)?)
        }
        _ => unreachable!("the expressions have only variables"),
    };
    poly.terms()
        .into_iter()
        .try_fold(0_i64, |sum, (coefficient, factors)| {
            let term = factors.iter().try_fold(coefficient, |product, atom| {
                Some(product.wrapping_mul(factor(atom)?))
            })?;
            Some(sum.wrapping_add(term))
        })
}

fn variables() -> [Poly; 2] {
    [0, 1].map(Poly::variable)
}

fn square() -> impl Iterator<Item = [i64; 2]> {
    (-4..=4).flat_map(|x| (-4..=4).map(move |y| [x, y]))
}

fn assert_same_values(tree: &Tree) {
    let poly = tree.poly(&variables());
    for point in square().filter(|&point| tree.at(point).is_some()) {
        assert_eq!(
            evaluate(&poly, point),
            tree.at(point),
            "{tree:?} at {point:?}"
        );
    }
}

#[test]
fn the_normal_form_has_the_values_of_its_expression() {
    (0..1500).for_each(|seed| assert_same_values(&Tree::small(&mut Rng::with_seed(seed), 3)));
}

#[test]
fn coefficients_that_overflow_wrap_as_the_machine_does() {
    (0..500).for_each(|seed| {
        assert_same_values(&Tree::random(&mut Rng::with_seed(seed), 3, &RING, &HUGE))
    });
}

#[test]
fn an_expression_that_is_built_and_read_again_has_its_values() {
    let module = Op::new_module(Location::unknown());
    let b = Builder::at_end(module.body(), Location::unknown());
    let values = [(); 2].map(|()| b.anchor().result());
    for seed in 0..500 {
        let tree = Tree::small(&mut Rng::with_seed(seed), 3);
        let read = Poly::of(tree.poly(&values.map(Poly::of)).build(b));
        for point in square().filter(|&point| tree.at(point).is_some()) {
            let given = |atom: &Atom| {
                Some(
                    point[values
                        .iter()
                        .position(|&value| *atom == Atom::Value(value))?]
                    .into(),
                )
            };
            // What is left is an op that is not seen through, which claims nothing.
            let found = read.rewrite(&given).constant();
            assert!(
                found.is_none() || found == tree.at(point),
                "{tree:?} at {point:?}"
            );
        }
    }
}

#[test]
fn bounds_hold_at_every_point_of_a_triangle() {
    let (scope, mut proved) = (Op::new_module(Location::unknown()), 0);
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let (tree, first, slope) = (Tree::small(rng, 2), rng.i64(-4..=2), rng.i64(-1..=1));
        let mut bounds = Bounds::new(scope);
        bounds.add(0, Range::new(first, 3));
        bounds.add(1, Range::new(Poly::variable(0) * slope, 2));
        let points = (first..=3).flat_map(|x| (x * slope..=2).map(move |y| [x, y]));
        let values: Vec<_> = points.filter_map(|point| tree.at(point)).collect();
        let poly = tree.poly(&variables());
        let [lower, upper] = [bounds.lower(&poly), bounds.upper(&poly)].map(|end| end?.constant());
        let is_never_negative = bounds.is_never_negative(&poly);
        for &value in &values {
            let is_within =
                lower.is_none_or(|end| end <= value) && upper.is_none_or(|end| value <= end);
            assert!(
                is_within && (value >= 0 || !is_never_negative),
                "seed {seed}: {tree:?} is {value}"
            );
        }
        proved += u32::from(is_never_negative);
    }
    assert!(proved > 500, "only {proved} claims were proved");
}
