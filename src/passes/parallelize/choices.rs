//! The expressions that a subscript may stand for, where conditions choose among them.
//!
//! An upwind scheme sets `donor` to `k` or to `k - 1`, and then reads `a(donor)`. Either element is
//! in the halo.

use super::survey::Survey;
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Block, Is, Op, Value, fir};

/// The most conditions that are followed for one subscript.
const MOST_CHOICES: usize = 32;

/// `None` if other data than conditions decide the subscript.
pub(super) fn of(survey: &Survey, subscript: &Poly) -> Option<Vec<Poly>> {
    let (nest, mut found, mut pending) = (&survey.nest, Vec::new(), vec![subscript.clone()]);
    let mut budget = MOST_CHOICES;
    while let Some(poly) = pending.pop() {
        let mut values = poly.values().into_iter();
        let Some(chosen) = values.find(|value| value.is_defined_in(nest.root)) else {
            found.push(poly);
            continue;
        };
        budget = budget.checked_sub(1)?;
        let sources = sources(survey, chosen)?.into_iter();
        pending.extend(sources.map(|own| poly.substitute(&Atom::Value(chosen), &nest.poly(own))));
    }
    Some(found)
}

/// The values, of the same iteration, that a value may be.
fn sources(survey: &Survey, value: Value) -> Option<Vec<Value>> {
    let op = value.def()?;
    match op.view() {
        Is::ArithSelect(op) => Some(vec![op.true_value(), op.false_value()]),
        Is::FirIf(_) => {
            let position = op.results().iter().position(|&own| own == value)?;
            Some(op.blocks().map(|arm| arm.given()[position]).collect())
        }
        Is::FirLoad(load) if memory::is_whole(load.memref()) && load.memref().ty().rank() == 0 => {
            let mut stores = Stores {
                survey,
                variable: load.memref(),
                values: Vec::new(),
            };
            let mut at = op;
            while !stores.back_from(at.previous())? {
                at = at.parent().filter(|op| op.is(fir::If))?;
            }
            Some(stores.values)
        }
        _ => None,
    }
}

/// The values that a scalar variable may have been given last.
struct Stores<'a> {
    survey: &'a Survey<'a>,
    variable: Value,
    values: Vec<Value>,
}

impl Stores<'_> {
    /// Goes back through a block. Gives whether every path in it sets the variable.
    fn back_from(&mut self, last: Option<Op>) -> Option<bool> {
        let (memory, root) = (self.survey.memory, memory::root(self.variable));
        for op in std::iter::successors(last, |op| op.previous()) {
            if !memory.footprint(op).touch(memory, root).writes {
                continue;
            }
            let (value, target) = match op.view() {
                Is::FirStore(op) => (op.value(), op.memref()),
                Is::HlfirAssign(op) => (op.rhs(), op.lhs()),
                Is::FirIf(_) => {
                    let arm = |arm: Block| self.back_from(arm.terminator());
                    match op.blocks().map(arm).collect::<Option<Vec<_>>>()?[..] {
                        [true, true] => return Some(true),
                        _ => continue,
                    }
                }
                _ => return None,
            };
            let is_plain = target == self.variable && Some(value.ty()) == target.ty().loaded();
            self.values.push(is_plain.then_some(value)?);
            return Some(true);
        }
        Some(false)
    }
}
