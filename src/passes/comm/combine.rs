//! `--combine`: joins an exchange to the one before it, so that a neighbour gets one message.

use super::drop_redundant::covers;
use super::earlier;
use crate::analysis::kind;
use crate::analysis::usage::Usage;
use crate::ir::{Op, comm};
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;
use ccopt_mapping::Landing;

/// Buffers that are filled together live together, so an exchange takes on no more than this.
const MOST_BUFFERS: usize = 8;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let exchanges = function.all::<comm::Exchange>();
    exchanges.filter_map(|op| join(&usage, op)).count() > 0
}

fn join(usage: &Usage, op: comm::Exchange) -> Option<()> {
    let own = Some(Transfer::fetches(*op)).filter(|own| !own.is_empty())?;
    let is_passable = |&other: &Op| !own.iter().any(|t| usage.may_write(other, t.array));
    let first = earlier(*op)
        .take_while(is_passable)
        .find_map(Op::cast::<comm::Exchange>)?;
    let mut all = Transfer::fetches(*first);
    let is_alike = match (op.broadcast(), first.broadcast()) {
        (true, true) => all.first()?.owners() == own[0].owners(),
        _ => !all.is_empty() && [op, first].map(|op| kind::of(op.to())) == ["shift"; 2],
    };
    let buffers = all
        .iter()
        .chain(&own)
        .filter(|t| t.lands_in(Landing::Buffer));
    let is_ready = |t: &Transfer| t.inputs().iter().all(|input| input.dominates(first));
    (is_alike && buffers.count() <= MOST_BUFFERS && own.iter().all(is_ready)).then_some(())?;
    let message = format!(
        "this travels with the messages of {}",
        first.location().label()
    );
    optimised(op, "combine", &message);
    for transfer in own {
        if !(transfer.lands_in(Landing::Held)
            && all
                .iter()
                .any(|t| !t.lands_in(Landing::Buffer) && covers(t, &transfer)))
        {
            all.push(transfer.before(*first));
        }
    }
    op.erase();
    transfer::replace(first, &all).map(drop)
}
