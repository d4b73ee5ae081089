//! Finds the dummies in sequence association that stay within a column of their actual.
//!
//! Passed `a(k, j)`, the dummy `x(*)` may run on into column `j + 1`. So its subscripts start as the
//! quotient and the remainder of an offset. The bounds of the loops mostly show that it does not,
//! or that it takes whole columns.

use crate::analysis::bounds::Bounds;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Value, fir, hpf};
use std::cell::RefCell;
use std::collections::HashMap;

/// What each division comes to. The subscripts of one element share theirs many times.
type Known = RefCell<HashMap<Atom, Option<Poly>>>;

fn runs_on(element: &hpf::Element) -> bool {
    let divides = |atom: &Atom| matches!(atom, Atom::Apply(Function::FloorDivide, ..));
    let mut later = element.indices().into_iter().skip(1).map(Poly::of);
    later.any(|subscript| subscript.atoms().iter().any(divides))
}

pub(in crate::passes) fn keep_to_columns(function: Op) {
    let elements = function.all::<hpf::Element>().only(runs_on);
    for element in elements {
        simplify(element);
        while split_loop(element).is_some() {
            simplify(element);
        }
    }
}

/// Whether an element seems to keep to its column, although that is not proved.
pub(in crate::passes) fn may_keep_to_columns(element: hpf::Element) -> bool {
    runs_on(&element) && {
        let (loops, known) = (Loops::presuming(*element), Known::default());
        (element.indices().into_iter())
            .for_each(|index| _ = loops.simplified(&Poly::of(index), &known));
        loops
            .claims
            .is_some_and(|claims| !claims.into_inner().is_empty())
    }
}

/// Gives such an element the subscripts that it then has. Returns the conditions for that.
pub(in crate::passes) fn presume_columns(element: hpf::Element) -> Vec<Value> {
    if !runs_on(&element) {
        return Vec::new();
    }
    let (b, loops) = (Builder::before(element), Loops::presuming(*element));
    simplify_in(&loops, element);
    let holds = |claim: &Poly| b.compare(Compare::Ge, claim.build(b), b.index(0));
    loops
        .claims
        .unwrap_or_default()
        .into_inner()
        .iter()
        .map(holds)
        .collect()
}

fn simplify(element: hpf::Element) {
    simplify_in(&Loops::around(*element), element);
}

fn simplify_in(loops: &Loops, element: hpf::Element) {
    let known = Known::default();
    for at in element.indices_use() {
        let old = Poly::of(at.value());
        let new = loops.simplified(&old, &known);
        if new != old {
            at.set(new.build(Builder::before(element)));
        }
    }
}

/// Makes a loop in which an element runs through whole columns a loop over those, and one over each.
fn split_loop(element: hpf::Element) -> Option<()> {
    let around = element.ancestors().take_while(|op| op.is(fir::DoLoop));
    let (flat, [rows, columns]) = around
        .into_iter()
        .find_map(|each| Some((each, whole_columns(each, element)?)))?;
    let (b, first) = (
        Builder::before(flat),
        Poly::of(flat.to::<fir::DoLoop>().lower_bound()),
    );
    let (one, counts) = (b.index(1), [&columns, &rows].map(|count| count.build(b)));
    let (outer, column, b) = b.do_loop(one, counts[0], one);
    let (inner, row, b) = b.do_loop(one, counts[1], one);
    [outer, inner].iter().for_each(|op| op.copy_marks(flat));
    let index = first + (Poly::of(column) - 1) * rows + Poly::of(row) - 1;
    flat.loop_index().replace_with(index.build(b));
    b.take_body(flat.body());
    flat.erase();
    Some(())
}

/// The length and the number of the columns that a loop takes an element through.
fn whole_columns(each: Op, element: hpf::Element) -> Option<[Poly; 2]> {
    let [first, last, step] = each.loop_bounds().map(Poly::of);
    (step.is(1) && each.results().is_empty()).then_some(())?;
    let index = Atom::Value(each.loop_index());
    let subscripts = element.indices().into_iter().map(Poly::of);
    subscripts.flat_map(|at| at.atoms()).find_map(|atom| {
        let Atom::Apply(Function::Modulo, offset, rows) = atom else {
            return None;
        };
        let in_columns = |count: Poly| {
            likely_quotient(&count, &rows).filter(|quotient| quotient * &rows == count)
        };
        let (stride, skipped) = offset.linear_in(&index)?;
        let columns = in_columns(&last - &first + 1)?;
        let is_fixed = skipped.is_invariant_in(each) && rows.is_invariant_in(each);
        in_columns(skipped + &first)?;
        (stride.is(1) && is_fixed && !columns.is(1) && !rows.is(1)).then_some([rows, columns])
    })
}

/// What is known of the indices of the loops around an op.
pub(in crate::passes) struct Loops {
    /// Each is the variable with its position.
    indices: Vec<Value>,
    bounds: Bounds,
    /// What has been presumed not to be negative, if anything may be.
    claims: Option<RefCell<Vec<Poly>>>,
}

impl Loops {
    pub(in crate::passes) fn around(element: Op) -> Self {
        let mut loops = Self {
            indices: Vec::new(),
            bounds: Bounds::new(element),
            claims: None,
        };
        let around: Vec<_> = (element.ancestors().filter(|op| op.is(fir::DoLoop))).collect();
        for each in around.into_iter().rev() {
            let [first, last, step] = each
                .loop_bounds()
                .map(|bound| loops.inside(&Poly::of(bound)));
            let range = match step.constant() {
                Some(step @ 1..) => Range::new(&first, last_trip(&first, last, step)),
                Some(..=-1) => Range::new(last, first),
                _ => continue,
            };
            loops.bounds.add(loops.indices.len(), range);
            loops.indices.push(each.loop_index());
        }
        loops
    }

    fn presuming(element: Op) -> Self {
        Self {
            claims: Some(RefCell::default()),
            ..Self::around(element)
        }
    }

    /// Presumes that an offset lies in the column that it names, unless the loops seem to take it further.
    fn presume(&self, offset: &Poly, extent: &Poly, quotient: Poly) -> Option<Poly> {
        let rest = offset - &quotient * extent;
        let claims = [extent - &rest - 1, rest];
        let seems_false = |claim: &Poly| {
            self.bounds.lower(&self.inside(claim)).is_some_and(|least| {
                let shrinks = |(c, factors): &(i64, Vec<Atom>)| *c < 0 && factors.len() > 1;
                least
                    .constant()
                    .map_or_else(|| least.terms().iter().any(shrinks), |least| least < 0)
            })
        };
        (quotient.constant().is_none() && !claims.iter().any(seems_false)).then_some(())?;
        let mut all = self.claims.as_ref()?.borrow_mut();
        for claim in claims
            .into_iter()
            .filter(|claim| !self.is_never_negative(claim))
        {
            if !all.contains(&claim) {
                all.push(claim);
            }
        }
        Some(quotient)
    }

    fn inside(&self, poly: &Poly) -> Poly {
        poly.rewrite(&|atom| {
            let is_it = |&index: &Value| *atom == Atom::Value(index);
            self.indices.iter().position(is_it).map(Poly::variable)
        })
    }

    pub(in crate::passes) fn is_never_negative(&self, claim: &Poly) -> bool {
        self.bounds.is_never_negative(&self.inside(claim))
    }

    fn simplified(&self, subscript: &Poly, known: &Known) -> Poly {
        subscript.rewrite(&|atom| {
            let found = known.borrow().get(atom).cloned();
            found.unwrap_or_else(|| {
                let simpler = self.without_division(atom, known);
                known.borrow_mut().insert(atom.clone(), simpler.clone());
                simpler
            })
        })
    }

    fn without_division(&self, atom: &Atom, known: &Known) -> Option<Poly> {
        let Atom::Apply(function @ (Function::FloorDivide | Function::Modulo), offset, extent) =
            atom
        else {
            return None;
        };
        let offset = self.simplified(offset, known);
        let is_exact = |quotient: &Poly| {
            let rest = &offset - quotient * extent;
            let room = extent - &rest - 1;
            [rest, room]
                .iter()
                .all(|claim| self.is_never_negative(claim))
        };
        let guess = likely_quotient(&offset, extent)?;
        let quotient = [0, -1, 1]
            .map(|step| &guess + step)
            .into_iter()
            .find(is_exact)
            .or_else(|| {
                self.claims
                    .as_ref()
                    .and_then(|_| self.presume(&offset, extent, guess))
            })?;
        Some(match function {
            Function::Modulo => offset - quotient * extent,
            _ => quotient,
        })
    }
}

/// A bound on a loop's index. It sees through the two loops of a routine that was unrolled by hand,
/// one over `1:mod(n, 4)` and one over `mod(n, 4) + 1:n:4`.
fn last_trip(first: &Poly, last: Poly, step: i64) -> Poly {
    if let Some((Function::Remainder, count, _)) = last.as_call()
        && first.constant() > Some(0)
    {
        return count;
    }
    let span = &last - first + 1;
    let is_whole = span.atoms().into_iter().any(|atom| match &atom {
        Atom::Apply(Function::Remainder, count, divisor) => {
            divisor.is(step) && span == count - Poly::from(atom.clone())
        }
        _ => false,
    });
    if is_whole { last - (step - 1) } else { last }
}

/// The part of an offset that counts whole columns, give or take one.
fn likely_quotient(offset: &Poly, extent: &Poly) -> Option<Poly> {
    let Some(extent) = extent.constant() else {
        let atom = extent.atoms().pop()?;
        return Some(offset.split(&atom)?.0);
    };
    (extent > 0).then_some(())?;
    let term = |(coefficient, factors): (i64, Vec<Atom>)| {
        let nearest = coefficient
            .saturating_add((extent - 1) / 2)
            .div_euclid(extent);
        (factors.into_iter()).fold(Poly::from(nearest), |product, factor| product * factor)
    };
    let terms = offset.terms().into_iter().map(term);
    Some(terms.fold(Poly::default(), |sum, term| sum + term))
}
