//! Mapped temporaries, placed with the data from which they are computed.

use super::Lowering;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::nest::Nest;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::{Range, Subscript};
use crate::ir::{Builder, Op, Result, Type, Value, fir, hpf};
use crate::passes::build;

const NAME: &str = "a temporary";

impl Lowering {
    /// Lowers some loops, and stores what they compute in a new array.
    ///
    /// The array has one dimension for each loop, innermost first; [`place_in`] gives its
    /// subscripts. `mapping` is that of an earlier one for the same loops.
    pub(super) fn keep(
        &mut self,
        loops: &[Op],
        b: Builder,
        value: Value,
        mapping: Option<Value>,
    ) -> Result<Value> {
        let root = loops[0];
        let ty = match crate::passes::import::intrinsics::elementals::sized_type(b, value) {
            ty if ty == Type::integer(1) => Type::logical(1),
            ty => ty,
        };
        if ty.bytes(root.module()).is_none() || ty.holds_addresses() {
            return Err(root.error("this expression needs a temporary whose elements have no constant size; compute it in a DO loop"));
        }
        let slot = b.op::<fir::Undefined>().result(ty.reference());
        b.assign(value, slot);
        self.lower(root)?;
        let nest = Nest::new(root);
        let numbers: Vec<_> = loops.iter().rev().map(|&op| nest.number(op)).collect();
        let hulls: Option<Vec<_>> = numbers
            .iter()
            .map(|&n| nest.levels[n].hull.clone())
            .collect();
        let bounds = hulls.ok_or_else(|| {
            root.error("this FORALL changes its mask, and has bounds that depend on array elements; compute the mask first")
        })?;
        let before = Builder::before(root);
        let beside = |element| aligned(before, &nest, &numbers, &bounds, element);
        let mapping = (mapping.or_else(|| root.all::<hpf::Element>().find_map(beside)))
            .unwrap_or_else(|| build::spread_evenly(before, NAME, &bounds));
        let array = build::allocate(before, mapping, ty.mapped(loops.len()));
        let placeholder = slot.def().expect("it was just built");
        let element = build::element(Builder::before(placeholder), array, &place_in(loops));
        placeholder.replace_with(&[element]);
        Ok(array)
    }
}

/// The subscripts of the present iteration of some loops, in an array from [`Lowering::keep`].
pub(super) fn place_in(loops: &[Op]) -> Vec<Poly> {
    let nest = Nest::new(loops[0]);
    let variable = |&op: &Op| nest.levels[nest.number(op)].variable();
    loops.iter().rev().map(variable).collect()
}

/// A mapping that puts each iteration with the element that it reads, if there is one.
fn aligned(
    b: Builder,
    nest: &Nest,
    numbers: &[usize],
    bounds: &[Range],
    element: hpf::Element,
) -> Option<Value> {
    let target = mapping_of(element.array()).filter(|m| !m.is_defined_in(nest.root))?;
    let is_presumed = target.def().is_some_and(|op| op.has(hpf::FAMILY));
    let layout = Mapping::of(target).filter(|layout| !layout.is_opaque || is_presumed)?;
    // Only then is the element sure to be in bounds throughout.
    let mut around = element.ancestors().take_while(|&op| op != nest.root);
    if !around.all(|op| op.is(fir::DoLoop)) || !numbers.iter().all(|&n| nest.levels[n].is_exact()) {
        return None;
    }
    let mut unused: Vec<_> = numbers.iter().copied().map(Some).collect();
    let mut subscripts = Vec::new();
    for (dimension, index) in element.indices().into_iter().enumerate() {
        if layout.axis_of(dimension).is_none() {
            subscripts.push(None);
            continue;
        }
        let index = Some(nest.poly(index)).filter(|index| index.is_invariant_in(nest.root))?;
        Subscript::of(&index, nest.levels.len()).filter(|form| form.wrap.is_none())?;
        subscripts.push(Some(match index.variables()[..] {
            [] => index,
            [number] => {
                let own = unused.iter().position(|&n| n == Some(number))?;
                unused[own] = None;
                index.substitute(&Atom::Variable(number), &Poly::variable(own))
            }
            _ => return None,
        }));
    }
    unused
        .contains(&None)
        .then(|| build::align(b, NAME, bounds, target, &subscripts))
}
