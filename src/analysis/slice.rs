//! The part of a parallel region that decides which elements an access uses.

use super::lookup::Lookup;
use super::memory::{self, Access, Memory};
use crate::ir::{Op, Value, fir, hlfir, hpf, llvmir, scf};
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// Whether an op releases what another has made.
pub(crate) fn is_clean_up(op: Op) -> bool {
    matches!(
        op.code(),
        hlfir::Destroy
            | hlfir::EndAssociate
            | hlfir::CopyOut
            | fir::Freemem
            | llvmir::IntrStackrestore
    )
}

/// It follows values through ordinary variables, but takes mapped arrays as they were before the
/// region.
pub(crate) struct Slice {
    region: Op,
    pub ops: IndexSet<Op>,
    /// The ops whose branches and results are needed, and not only some ops in their first block.
    pub entire: HashSet<Op>,
    /// The values that it takes from outside the region.
    pub inputs: IndexSet<Value>,
    pending: Vec<Op>,
}

impl Slice {
    pub(crate) fn of(memory: &Memory, region: Op, lookups: &[Lookup]) -> Self {
        let needs = |own: &Lookup| {
            Vec::from_iter(
                own.inputs()
                    .into_iter()
                    .map(|value| (own.before, Some(value)))
                    .chain([(own.before, None)]),
            )
        };
        Self::with(memory, region, lookups.iter().flat_map(needs))
    }

    /// The slice that comes to each of some ops, and has a value there.
    pub(crate) fn with(
        memory: &Memory,
        region: Op,
        needs: impl Iterator<Item = (Op, impl Into<Option<Value>>)>,
    ) -> Self {
        let mut writers: HashMap<Value, Vec<Op>> = HashMap::new();
        for access in region.walk().flat_map(|op| memory.accesses(op)) {
            let root = memory::root(access.address);
            let is_after_region = access.op.is(hpf::LastValue);
            if access.touch.writes && !root.is_mapped() && !is_after_region {
                writers.entry(root).or_default().push(access.op);
            }
        }
        let mut slice = Self {
            region,
            ops: IndexSet::new(),
            entire: HashSet::new(),
            inputs: region.operands().into_iter().collect(),
            pending: Vec::new(),
        };
        for (op, value) in needs {
            slice.reach(op);
            value.into().into_iter().for_each(|v| slice.need(v));
        }
        while let Some(op) = slice.pending.pop() {
            if op == region || !slice.ops.insert(op) {
                continue;
            }
            slice.reach(op);
            match op.cast::<hpf::Access>() {
                Some(access) => slice.need(access.array()),
                None => op.operands().into_iter().for_each(|v| slice.need(v)),
            }
            match op.code() {
                fir::DoLoop | fir::If | hpf::For | scf::ExecuteRegion => {}
                _ => slice.pending.extend(op.walk()),
            }
            (slice.pending).extend(op.result_users().into_iter().filter(|&op| is_clean_up(op)));
            // Loading a descriptor touches no data, but needs whatever filled it.
            let descriptor = op.cast::<fir::Load>().map(|op| op.memref());
            let reads = memory.accesses(op).into_iter().filter(|a| a.touch.reads);
            for address in reads.map(|access| access.address).chain(descriptor) {
                (slice.pending).extend(writers.remove(&memory::root(address)).unwrap_or_default());
            }
        }
        slice
    }

    /// What its ops read and write.
    pub(crate) fn accesses(&self, memory: &Memory) -> Vec<Access> {
        self.ops
            .iter()
            .flat_map(|&op| memory.accesses(op))
            .collect()
    }

    /// Takes in what decides whether the program comes to an op.
    fn reach(&mut self, op: Op) {
        let outer = op.block().parent();
        self.pending.push(outer);
        if outer.is(scf::ExecuteRegion) {
            let entry = outer.body();
            let is_entered_again = |block: crate::ir::Block| block.successors().contains(&entry);
            if op.block() != entry || outer.blocks().any(is_entered_again) {
                self.take_entire(outer);
            }
        }
    }

    fn need(&mut self, value: Value) {
        if !value.is_defined_in(self.region) {
            self.inputs.insert(value);
        } else if let Some(op) = value.def() {
            self.pending.push(op);
            self.take_entire(op);
        } else {
            let outer = value.block().parent();
            self.pending.push(outer);
            if value != outer.body().arguments().first().copied().unwrap_or(value)
                || value.block() != outer.body()
            {
                self.take_entire(outer);
            }
        }
    }

    fn take_entire(&mut self, op: Op) {
        if self.entire.insert(op) {
            let ends = op.blocks().filter_map(|block| block.terminator());
            self.pending.extend(ends);
        }
    }
}
