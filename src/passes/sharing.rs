//! Whether loops use shared memory in place of messages, and the site at which they do.

use super::transfer::Transfer;
use super::{Options, option};
use crate::analysis::memory;
use crate::ir::{Builder, Op, Result, Value, comm};
use crate::remark;

/// The sizes that a block of shared memory may have, in bytes.
pub(crate) const BLOCKS: [&str; 5] = ["32", "64", "128", "256", "512"];
const USUAL_BLOCK: &str = "128";

#[derive(Clone, Copy)]
pub(super) struct Sharing {
    pub is_forced: bool,
    pub block: i64,
}

impl Sharing {
    pub(super) fn of(module: Op, options: Options) -> Result<Self> {
        let choice = |name, usual, choices: &[&str]| match option(options, name).unwrap_or(usual) {
            given if choices.contains(&given) => Ok(given),
            given => Err(module.error(format!(
                "unknown {name} `{given}`; expected one of {}",
                choices.join(", ")
            ))),
        };
        Ok(Self {
            is_forced: choice("comm", "auto", &["auto", "dsm"])? == "dsm",
            block: (choice("block", USUAL_BLOCK, &BLOCKS)?.parse()).expect("a size is a number"),
        })
    }

    /// Builds a `comm.cached` that first fetches some regular sections. Gives the rest of its body.
    pub(super) fn site(self, b: Builder, home: Value, ahead: &[Transfer]) -> Builder {
        let op = b.op::<comm::Cached>().home(home).build();
        let inside = Builder::at_end(op.region().add_block(&[]), b.location());
        if !ahead.is_empty() {
            let scds = Vec::from_iter(ahead.iter().map(|own| own.scd.result()));
            let data = Vec::from_iter(ahead.iter().flat_map(|own| [own.array, own.place]));
            let draft = inside.op::<comm::Prefetch>().scds(&scds).data(&data);
            draft.block_(self.block).build();
        }
        inside
    }
}

/// Tells that a loop has an array in shared memory only because the user asked for that.
pub(super) fn tell_forced(op: Op, array: Value) {
    let name = memory::quoted(array);
    let message = format!("this loop has {name} in shared memory [--comm=dsm]");
    remark::tell(op, remark::Kind::Shared, &message);
}
