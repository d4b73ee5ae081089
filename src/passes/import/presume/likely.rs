//! What the allocations and the calls of a program say about the arrays behind its handles.

use crate::analysis::mapping::{Axis, Mapping};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Is, Op, Value, hpf};
use std::collections::HashMap;

/// One axis of a processor grid, and the dimension of the array that lies along it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Along {
    pub processors: Poly,
    pub cyclic: bool,
    /// `None` if the array is replicated along the axis.
    pub dimension: Option<usize>,
    /// The index on the first cell, and the cells in a block, if they are constants.
    pub origin: Option<i64>,
    pub block: Option<i64>,
}

/// A mapping without its bounds, in no procedure's values.
pub(super) type Likely = Vec<Along>;

#[derive(Default)]
pub(super) struct Sources {
    families: HashMap<&'static str, Likely>,
    /// By the handles that entries take.
    pub arguments: HashMap<Value, Likely>,
}

/// The dimension that a subscript follows with a stride of 1, and what it adds to that.
fn follows(subscript: &Poly) -> Option<(usize, Poly)> {
    let [dimension] = subscript.variables()[..] else {
        return None;
    };
    let (stride, offset) = subscript.linear_in(&Atom::Variable(dimension))?;
    stride.is(1).then_some((dimension, offset))
}

impl Along {
    pub(super) fn of(axis: &Axis) -> Option<Self> {
        let cell = axis
            .cell
            .as_ref()
            .map_or(Some(None), |cell| follows(cell).map(Some))?;
        let block = axis.block.constant();
        (axis.processors.values().is_empty() && (block.is_some() || !axis.cyclic)).then(|| Self {
            processors: axis.processors.clone(),
            cyclic: axis.cyclic,
            origin: cell.as_ref().and_then(|(_, offset)| (-offset).constant()),
            dimension: cell.map(|(dimension, _)| dimension),
            block,
        })
    }

    /// The same, for arrays of any size.
    pub(super) fn in_general(self) -> Self {
        Self {
            origin: None,
            block: self.block.filter(|_| self.cyclic),
            ..self
        }
    }
}

impl Sources {
    pub(super) fn of(module: Op) -> Self {
        let mut sources = Self::default();
        let mut allocations = Vec::from_iter(
            module
                .all::<hpf::Allocate>()
                .filter_map(|op| Some((op.get(hpf::FAMILY)?, op))),
        );
        // A family that is aligned with another waits for that.
        loop {
            let take = |(family, op): &mut (&'static str, hpf::Allocate)| {
                let Some(own) = sources.of_mapping(op.mapping()) else {
                    return false;
                };
                let first = sources.families.entry(family).or_insert(own.clone());
                if *first != own {
                    *first = first.drain(..).map(Along::in_general).collect();
                }
                true
            };
            if allocations.extract_if(.., take).count() == 0 {
                return sources;
            }
        }
    }

    pub(super) fn of_mapping(&self, mapping: Value) -> Option<Likely> {
        let layout = Mapping::of(mapping)?;
        match mapping.def()?.view() {
            _ if !layout.is_opaque => layout.axes.iter().map(Along::of).collect(),
            Is::HpfInherit(op) => {
                let family = op.get(hpf::FAMILY)?;
                self.arguments
                    .get(&op.handle())
                    .or(self.families.get(family))
                    .cloned()
            }
            Is::HpfAlign(op) => {
                let (subscripts, replicated) = (op.subscripts().read(), op.replicated());
                let aligned = |along: Along| {
                    let target = along
                        .dimension
                        .filter(|&at| !replicated.contains(&(at as i64)));
                    let own = target.map_or(Some(None), |at| follows(&subscripts[at]).map(Some))?;
                    let offset = own.as_ref().and_then(|(_, offset)| offset.constant());
                    Some(Along {
                        origin: along
                            .origin
                            .zip(offset)
                            .map(|(origin, offset)| origin - offset),
                        dimension: own.map(|(dimension, _)| dimension),
                        ..along
                    })
                };
                self.of_mapping(op.target())?
                    .into_iter()
                    .map(aligned)
                    .collect()
            }
            _ => None,
        }
    }
}
