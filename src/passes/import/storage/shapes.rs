//! Checks that an assignment to an allocatable array has allowed for the shapes that it may meet.

use super::slots::arrays_behind;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory::Memory;
use crate::analysis::poly::Poly;
use crate::ir::hpf::Reshaping;
use crate::ir::{Value, fir};
use crate::passes::import::setbacks::Setbacks;

pub(super) struct Assignment {
    pub allowed: Reshaping,
    /// Its operands are the array's handle, and the lower bound and the extent of each dimension
    /// of the value. As an op, it follows the values that replace those.
    pub probe: fir::Shape,
    /// Whether the value is computed from the array, which must then be allocated.
    pub reads_array: bool,
    /// Whether it also has its shape from the array.
    pub has_own_shape: bool,
}

/// An assignment that has not allowed for enough is a setback.
pub(super) fn check(assignments: Vec<Assignment>, setbacks: &mut Setbacks) {
    let memory = Memory::default();
    for assignment in assignments {
        let needed = assignment.needed(&memory);
        assignment.probe.erase();
        if needed > assignment.allowed {
            setbacks.allow(assignment.probe.location(), needed);
        }
    }
}

impl Assignment {
    fn needed(&self, memory: &Memory) -> Reshaping {
        let mut pairs = self.probe.extents();
        let handle = pairs.remove(0).def_as::<fir::Convert>();
        let handle = handle.expect("the handle is converted").value();
        let need = |array: Option<Value>| {
            let Some(layout) = array.and_then(Mapping::of_array) else {
                return if self.reads_array {
                    Reshaping::None
                } else {
                    Reshaping::Shape
                };
            };
            let dimensions = || layout.bounds.iter().zip(pairs.chunks(2));
            let conforms = dimensions()
                .all(|(own, new)| own.length().maximum(0) == Poly::of(new[1]).maximum(0));
            if conforms && self.allowed == Reshaping::None {
                return Reshaping::None;
            }
            match dimensions().all(|(own, new)| own.lower == Poly::of(new[0])) {
                true => Reshaping::Shape,
                false => Reshaping::Bounds,
            }
        };
        match arrays_behind(memory, handle) {
            _ if self.has_own_shape && self.allowed == Reshaping::None => Reshaping::None,
            Some(arrays) => arrays
                .into_iter()
                .map(need)
                .max()
                .unwrap_or(Reshaping::None),
            None => Reshaping::Bounds,
        }
    }
}
