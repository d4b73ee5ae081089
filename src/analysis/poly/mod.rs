//! Integer expressions in a normal form: sums of products of atoms.
//!
//! Two expressions that differ only by arithmetic are equal as [`Poly`]s, so bounds and subscripts
//! can be compared whether or not they are constants. A `Poly` holds no SSA value that it could
//! see through, and can be built again wherever its atoms are available.

mod read;
#[cfg(test)]
pub(super) mod tests;

use crate::ir::{Builder, Compare, Op, Type, Value, arith, hpf};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Mul, Neg, Sub};

/// A factor that is not itself a sum or a product.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Value(Value),
    /// A variable of a section: `d0`, `d1`, ….
    Variable(usize),
    Apply(Function, Poly, Poly),
    /// An extent of the squarest grid over ranks whose number is known only at start-up.
    Extent {
        axis: usize,
        axes: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Max,
    Min,
    /// Division that rounds towards zero, and its remainder.
    Divide,
    Remainder,
    /// Division that rounds down, and its remainder.
    FloorDivide,
    Modulo,
    /// A sum and a product whose coefficients would overflow. They wrap, and nothing is known of them.
    Sum,
    Product,
}

thread_local! {
    /// Atoms are numbered as they are met, so that the order of terms is the same in every run.
    /// A call keeps the numbers of its leaves, since nested calls share their arguments many times.
    static ATOMS: RefCell<IndexMap<Atom, Vec<usize>, FxBuildHasher>> = RefCell::default();
}

/// Forgets all atoms. No `Poly` may outlive this.
pub(crate) fn reset() {
    ATOMS.take();
}

fn atom(id: usize) -> Atom {
    ATOMS.with_borrow(|atoms| atoms.keys()[id].clone())
}

/// The numbers of some atoms, in rising order.
type Product = SmallVec<[usize; 2]>;

/// Each product of atoms with its coefficient, which is not 0. The products are in rising order.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Poly(Vec<(Product, i64)>);

impl From<i64> for Poly {
    fn from(value: i64) -> Self {
        Self::term(Product::new(), value)
    }
}

impl From<&Poly> for Poly {
    fn from(value: &Poly) -> Self {
        value.clone()
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Self {
        let known = ATOMS.with_borrow(|atoms| atoms.get_index_of(&atom));
        let id = known.unwrap_or_else(|| {
            let leaves = match &atom {
                Atom::Apply(_, left, right) => Vec::from_iter(&left.leaf_ids() | &right.leaf_ids()),
                _ => vec![ATOMS.with_borrow(IndexMap::len)],
            };
            ATOMS.with_borrow_mut(|atoms| atoms.insert_full(atom, leaves).0)
        });
        Self::term(smallvec![id], 1)
    }
}

impl Poly {
    fn term(product: Product, coefficient: i64) -> Self {
        let mut poly = Self::default();
        poly.accumulate(product, coefficient);
        poly
    }

    /// `None` if the coefficient overflows.
    fn accumulate(&mut self, product: Product, coefficient: i64) -> Option<()> {
        match self.find(&product) {
            Err(_) if coefficient == 0 => {}
            Err(at) => self.0.insert(at, (product, coefficient)),
            Ok(at) => match coefficient.checked_add(self.0[at].1)? {
                0 => _ = self.0.remove(at),
                sum => self.0[at].1 = sum,
            },
        }
        Some(())
    }

    /// The position that the term of a product has, or would have.
    fn find(&self, product: &[usize]) -> Result<usize, usize> {
        self.0.binary_search_by(|(own, _)| own[..].cmp(product))
    }

    fn coefficient(&self, product: &[usize]) -> i64 {
        self.find(product).map_or(0, |at| self.0[at].1)
    }

    fn products(&self) -> impl Iterator<Item = &Product> {
        self.0.iter().map(|(product, _)| product)
    }

    pub(crate) fn variable(position: usize) -> Self {
        Atom::Variable(position).into()
    }

    pub(crate) fn each(values: &[Value]) -> Vec<Self> {
        values.iter().copied().map(Self::of).collect()
    }

    /// The expression that an integer value computes.
    pub(crate) fn of(value: Value) -> Self {
        read::read(value, 0, &mut Default::default())
    }

    pub(crate) fn constant(&self) -> Option<i64> {
        self.products()
            .all(Product::is_empty)
            .then(|| self.offset())
    }

    pub(crate) fn is(&self, value: i64) -> bool {
        self.constant() == Some(value)
    }

    /// The constant term.
    pub(crate) fn offset(&self) -> i64 {
        self.coefficient(&[])
    }

    /// Each term, as its coefficient and its factors.
    pub(crate) fn terms(&self) -> Vec<(i64, Vec<Atom>)> {
        let factors = |product: &[usize]| product.iter().copied().map(atom).collect();
        self.0
            .iter()
            .map(|(product, c)| (*c, factors(product)))
            .collect()
    }

    /// The factors of all terms, without looking into functions.
    pub(crate) fn atoms(&self) -> Vec<Atom> {
        let ids: IndexSet<_, FxBuildHasher> = self.products().flatten().copied().collect();
        ids.into_iter().map(atom).collect()
    }

    /// The values and variables on which the expression depends.
    pub(crate) fn leaves(&self) -> IndexSet<Atom> {
        self.leaf_ids().into_iter().map(atom).collect()
    }

    fn leaf_ids(&self) -> IndexSet<usize, FxBuildHasher> {
        let ids = self.products().flatten();
        ATOMS.with_borrow(|atoms| ids.flat_map(|&id| &atoms[id]).copied().collect())
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        let value = |atom| match atom {
            Atom::Value(value) => Some(value),
            _ => None,
        };
        self.leaf_ids()
            .into_iter()
            .map(atom)
            .filter_map(value)
            .collect()
    }

    pub(crate) fn variables(&self) -> Vec<usize> {
        let variable = |atom| match atom {
            Atom::Variable(position) => Some(position),
            _ => None,
        };
        let mut found: Vec<_> = self
            .leaf_ids()
            .into_iter()
            .map(atom)
            .filter_map(variable)
            .collect();
        found.sort_unstable();
        found
    }

    pub(crate) fn uses(&self, leaf: &Atom) -> bool {
        ATOMS.with_borrow(|atoms| {
            let uses = |leaf| {
                self.products()
                    .flatten()
                    .any(|&id| atoms[id].contains(&leaf))
            };
            atoms.get_index_of(leaf).is_some_and(uses)
        })
    }

    /// Whether the expression has one value throughout `op`, and can be built before it.
    pub(crate) fn is_invariant_in(&self, op: Op) -> bool {
        !self.values().iter().any(|value| value.is_defined_in(op))
    }

    /// `(c, r)` such that this is `c * x + r`, where `x` is no factor of `c` or of a term of `r`.
    pub(crate) fn split(&self, x: &Atom) -> Option<(Poly, Poly)> {
        let id = ATOMS.with_borrow(|atoms| atoms.get_index_of(x));
        let (mut coefficient, mut rest) = (Self::default(), Self::default());
        for &(ref product, c) in &self.0 {
            let others: Product = product.iter().copied().filter(|&f| Some(f) != id).collect();
            match product.len() - others.len() {
                0 => rest.accumulate(others, c)?,
                1 => coefficient.accumulate(others, c)?,
                _ => return None,
            }
        }
        Some((coefficient, rest))
    }

    /// `(c, r)` such that this is `c * x + r`, where neither depends on `x`.
    pub(crate) fn linear_in(&self, x: &Atom) -> Option<(Poly, Poly)> {
        self.split(x)
            .filter(|(c, rest)| !c.uses(x) && !rest.uses(x))
    }

    /// The quotient, if `divisor` divides every coefficient.
    pub(crate) fn exactly_divided(&self, divisor: i64) -> Option<Poly> {
        let quotient = |c: i64| (c.checked_rem(divisor)? == 0).then(|| c / divisor);
        let terms = self.0.iter().map(|(p, c)| Some((p.clone(), quotient(*c)?)));
        terms.collect::<Option<_>>().map(Self)
    }

    /// Replaces the atoms for which `with` has an answer, and simplifies.
    pub(crate) fn rewrite(&self, with: &dyn Fn(&Atom) -> Option<Poly>) -> Poly {
        let factor = |atom: Atom| {
            with(&atom).unwrap_or_else(|| match atom {
                Atom::Apply(f, left, right) => left.rewrite(with).apply(f, right.rewrite(with)),
                leaf => leaf.into(),
            })
        };
        let product = |(c, factors): (i64, Vec<Atom>)| {
            factors
                .into_iter()
                .fold(Poly::from(c), |p, f| p * factor(f))
        };
        self.terms()
            .into_iter()
            .map(product)
            .fold(0.into(), Add::add)
    }

    pub(crate) fn substitute(&self, x: &Atom, with: &Poly) -> Poly {
        self.rewrite(&|atom| (atom == x).then(|| with.clone()))
    }

    pub(crate) fn maximum(&self, other: impl Into<Poly>) -> Poly {
        self.apply(Function::Max, other.into())
    }

    pub(crate) fn minimum(&self, other: impl Into<Poly>) -> Poly {
        self.apply(Function::Min, other.into())
    }

    pub(crate) fn divide(&self, other: impl Into<Poly>) -> Poly {
        self.apply(Function::Divide, other.into())
    }

    pub(crate) fn floor_divide(&self, other: impl Into<Poly>) -> Poly {
        self.apply(Function::FloorDivide, other.into())
    }

    pub(crate) fn ceil_divide(&self, other: impl Into<Poly>) -> Poly {
        -(-self).floor_divide(other)
    }

    pub(crate) fn modulo(&self, other: impl Into<Poly>) -> Poly {
        self.apply(Function::Modulo, other.into())
    }

    /// The function and its arguments, if this is nothing else.
    pub(crate) fn as_call(&self) -> Option<(Function, Poly, Poly)> {
        match self.terms().as_slice() {
            [(1, factors)] => match factors.as_slice() {
                [Atom::Apply(f, left, right)] => Some((*f, left.clone(), right.clone())),
                _ => None,
            },
            _ => None,
        }
    }

    /// `x`, if this is `max(x, 0)`. Both make the same range from 1.
    pub(crate) fn unclamped(&self) -> Poly {
        match self.as_call() {
            Some((Function::Max, x, floor)) if floor.is(0) => x,
            _ => self.clone(),
        }
    }

    pub(crate) fn apply(&self, function: Function, right: Poly) -> Poly {
        use Function::*;
        let left = self.clone();
        match (function, right.constant()) {
            (Sum, _) => return left + right,
            (Product, _) => return left * right,
            // Sections take a positive modulus.
            (Modulo, Some(divisor)) if divisor < 0 && divisor != i64::MIN => {
                return -(-left).modulo(-divisor);
            }
            _ => {}
        }
        if matches!(function, Max | Min) {
            if let Some(difference) = (&left - &right).constant() {
                return if (difference > 0) == (function == Max) {
                    left
                } else {
                    right
                };
            }
            for (outer, other) in [(&left, &right), (&right, &left)] {
                if let Some((inner, a, b)) = outer.as_call()
                    && inner == function
                    && (&b - other).constant().is_some()
                {
                    return a.apply(function, b.apply(function, other.clone()));
                }
            }
            // A constant goes last.
            let swap = left.constant().is_some() || (right.constant().is_none() && right < left);
            let (a, b) = if swap { (right, left) } else { (left, right) };
            return Atom::Apply(function, a, b).into();
        }
        if function == Modulo {
            // An inner remainder by the same divisor changes nothing.
            for atom in left.atoms() {
                if let Atom::Apply(Modulo, inner, divisor) = &atom
                    && *divisor == right
                    && let Some((coefficient, rest)) = left.split(&atom)
                {
                    return (coefficient * inner + rest).modulo(right);
                }
            }
        }
        if let Some(divisor) = right.constant().filter(|&d| d != 0) {
            if let Some(quotient) = left.exactly_divided(divisor) {
                let divides = matches!(function, Divide | FloorDivide);
                return if divides { quotient } else { 0.into() };
            }
            if let Some(value) = left.constant().filter(|_| divisor != -1) {
                let down = value % divisor != 0 && (value < 0) != (divisor < 0);
                return Poly::from(match function {
                    Divide => value / divisor,
                    FloorDivide => value / divisor - i64::from(down),
                    Remainder => value % divisor,
                    _ => value % divisor + if down { divisor } else { 0 },
                });
            }
            if let (FloorDivide, 2.., Some(quotient)) = (
                function,
                divisor,
                (&left - left.offset()).exactly_divided(divisor),
            ) {
                return quotient + left.offset().div_euclid(divisor);
            }
        }
        Atom::Apply(function, left, right).into()
    }

    /// Builds the expression as an `index`. It has no variables, and never traps.
    pub(crate) fn build(&self, b: Builder) -> Value {
        self.build_sharing(b, &mut HashMap::new())
    }

    /// The same, where `built` has the calls that `b` has computed. Nested calls share their
    /// arguments so often that their ops would otherwise grow exponentially.
    pub(crate) fn build_sharing(&self, b: Builder, built: &mut HashMap<Atom, Value>) -> Value {
        let product = |(c, factors): (i64, Vec<Atom>)| {
            let scale = (c != 1 || factors.is_empty()).then(|| b.index(c));
            let factors = factors.into_iter().map(|factor| {
                let value = built.get(&factor).copied();
                let value = value.unwrap_or_else(|| factor.build(b, built));
                if matches!(factor, Atom::Apply(..)) {
                    built.insert(factor, value);
                }
                value
            });
            factors
                .chain(scale)
                .reduce(|x, y| b.binary(arith::Muli, x, y))
        };
        let terms = self.terms().into_iter().rev().filter_map(product);
        terms
            .reduce(|x, y| b.binary(arith::Addi, x, y))
            .unwrap_or_else(|| b.index(0))
    }
}

impl Atom {
    fn build(&self, b: Builder, built: &mut HashMap<Atom, Value>) -> Value {
        use Function::*;
        let (function, left, right) = match self {
            Self::Value(value) => return b.convert(*value, Type::index()),
            Self::Variable(_) => unreachable!("a section's variable has no value"),
            &Self::Extent { axis, axes } => {
                let draft = b.op::<hpf::Extent>().axis(axis as i64);
                return draft.axes(axes as i64).result(Type::index());
            }
            Self::Apply(function, left, right) => (function, left.build_sharing(b, built), right),
        };
        let mut other = right.build_sharing(b, built);
        if matches!(function, Divide | Remainder) && right.constant().is_none_or(|d| d == 0) {
            // The expression may have been moved out of the branch that guards it.
            let zero = b.compare(Compare::Eq, other, b.index(0));
            other = b.select(zero, b.index(1), other);
        }
        match function {
            Sum => b.binary(arith::Addi, left, other),
            Product => b.binary(arith::Muli, left, other),
            Max => b.binary(arith::Maxsi, left, other),
            Min => b.binary(arith::Minsi, left, other),
            Divide => b.binary(arith::Divsi, left, other),
            Remainder => b.binary(arith::Remsi, left, other),
            FloorDivide => b.binary(hpf::FloorDivide, left, other),
            Modulo => b.binary(hpf::Modulo, left, other),
        }
    }
}

impl<T: Into<Poly>> Add<T> for Poly {
    type Output = Poly;
    fn add(mut self, other: T) -> Poly {
        let other = other.into();
        let fits =
            |(product, c): &(Product, i64)| self.coefficient(product).checked_add(*c).is_some();
        if !other.0.iter().all(fits) {
            return Atom::Apply(Function::Sum, self, other).into();
        }
        for (product, coefficient) in other.0 {
            self.accumulate(product, coefficient);
        }
        self
    }
}

impl<T: Into<Poly>> Mul<T> for Poly {
    type Output = Poly;
    fn mul(self, other: T) -> Poly {
        let (other, mut result) = (other.into(), Poly::default());
        for (right, c) in &other.0 {
            for &(ref left, d) in &self.0 {
                let mut product = Product::from_iter(left.iter().chain(right).copied());
                product.sort_unstable();
                if c.checked_mul(d)
                    .and_then(|term| result.accumulate(product, term))
                    .is_none()
                {
                    return Atom::Apply(Function::Product, self, other).into();
                }
            }
        }
        result
    }
}

impl Neg for Poly {
    type Output = Poly;
    fn neg(self) -> Poly {
        self * -1
    }
}

impl Neg for &Poly {
    type Output = Poly;
    fn neg(self) -> Poly {
        self * -1
    }
}

impl<T: Into<Poly>> Sub<T> for Poly {
    type Output = Poly;
    fn sub(self, other: T) -> Poly {
        self.add(-other.into())
    }
}

macro_rules! by_reference {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Into<Poly>> $trait<T> for &Poly {
            type Output = Poly;
            fn $method(self, other: T) -> Poly {
                self.clone().$method(other)
            }
        }
    )*};
}
by_reference!(Add add, Sub sub, Mul mul);

impl std::fmt::Debug for Poly {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.terms().fmt(f)
    }
}
