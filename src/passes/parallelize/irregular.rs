//! Chooses between an inspector and shared memory, for a region with accesses that no section
//! describes.
//!
//! An inspector runs before the region, so it must find the same subscripts then, and leave nothing
//! behind that the region would see.

use super::plan::Plan;
use super::privatisation::is_covered;
use super::recurrence::follows_write;
use super::survey::Survey;
use super::survey::is_made_in;
use crate::analysis::dependence::{base_of, element_of, element_type};
use crate::analysis::liveness::Liveness;
use crate::analysis::lookup::Lookup;
use crate::analysis::memory::{self, Memory};
use crate::analysis::nest::is_new_in;
use crate::analysis::poly::Poly;
use crate::analysis::slice::Slice;
use crate::ir::{Op, Value, fir, hpf};
use crate::passes::simplify;
use crate::remark;
use std::collections::{HashMap, HashSet};

/// What an inspector must not do, as found while the nest is still loops.
pub(super) struct Hazards {
    /// The reads of mapped elements that the nest may have set.
    stale: HashSet<Op>,
    /// The ordinary variables whose values from before the nest matter.
    lasting: HashSet<Value>,
}

impl Hazards {
    pub(super) fn of(survey: &Survey, plan: &Plan) -> Self {
        let (root, variables) = (survey.nest.root, &plan.variables);
        let function = root.function().expect("code is in a function");
        let lasts = |&variable: &Value| {
            let mut loops = survey.nest.levels.iter().map(|level| level.op);
            let is_private = is_made_in(variable, root)
                || loops.any(|op| is_new_in(op, variable))
                || root.has(hpf::INDEPENDENT) && variable.ty().rank() > 0
                || is_covered(&survey.nest, &survey.written[&variable], 0)
                || !Liveness::new(survey.memory, variable, function).is_exposed_in(root);
            !is_private
                || variables.contents.contains_key(&variable)
                || (variables.reductions.iter()).any(|&(own, _)| memory::root(own) == variable)
        };
        let reads = survey.uses.iter().filter(|used| used.reference.touch.reads);
        let stale = reads.filter(|read| follows_write(survey, read));
        Self {
            stale: stale.map(|read| read.reference.op).collect(),
            lasting: survey.written.keys().copied().filter(lasts).collect(),
        }
    }

    /// Gives the irregular accesses of a region their method.
    pub(super) fn choose(&self, memory: &Memory, region: Op) {
        share_loads(memory, region);
        let accesses = region
            .body()
            .all::<hpf::Access>()
            .only(|access| access.irregular().is_some());
        let Some(reason) = self.obstacle(memory, region, &accesses) else {
            return;
        };
        for access in accesses {
            access.set_irregular(hpf::Irregular::Shared);
            let name = memory::quoted(access.array());
            let message = format!("this loop has {name} in shared memory, because {reason}");
            remark::tell(access, remark::Kind::Shared, &message);
        }
    }

    fn obstacle(&self, memory: &Memory, region: Op, accesses: &[hpf::Access]) -> Option<String> {
        for &access in accesses {
            // It goes through the subscripts of other irregular elements, so it shows any cycle.
            let slice = Slice::of(memory, region, &Lookup::all(access));
            if slice.ops.contains(&*access) {
                let name = memory::quoted(access.array());
                return Some(format!("elements of {name} decide which others are used"));
            }
            for used in slice.accesses(memory) {
                let root = memory::root(used.address);
                let is_mapped = root.is_mapped();
                if is_mapped && (used.touch.writes || self.stale.contains(&used.op))
                    || self.lasting.contains(&root)
                {
                    let name = memory::quoted(root);
                    return Some(format!("its subscripts depend on {name}, which it sets"));
                }
            }
        }
        None
    }
}

/// Lets equal subscripts be one value: a load of an element that the region does not write takes
/// the value of an earlier one.
fn share_loads(memory: &Memory, region: Op) {
    let footprint = memory.footprint(region);
    let mut known: HashMap<_, Vec<Value>> = HashMap::new();
    for load in region.all::<fir::Load>() {
        let (address, value) = (load.memref(), load.result());
        let Some(element) = element_of(address).filter(|op| op.result() == address) else {
            continue;
        };
        if value.ty().integer_bits().is_some()
            && value.ty() == element_type(element.array())
            && !footprint.touch(memory, memory::root(address)).writes
        {
            let at = Poly::each(&element.indices());
            let earlier = known.entry((base_of(element), at)).or_default();
            match earlier.iter().find(|earlier| earlier.dominates(load)) {
                Some(&earlier) => load.replace_with(&[earlier]),
                None => earlier.push(value),
            }
        }
    }
    simplify::sweep(region);
}
