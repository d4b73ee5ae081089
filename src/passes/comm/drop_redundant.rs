//! `--drop-redundant`: leaves out of a fetch what earlier ones brought and is still valid.

use super::earlier;
use crate::analysis::mapping::Mapping;
use crate::analysis::sweep::is_within;
use crate::analysis::usage::{self, Usage};
use crate::ir::{Builder, Op, comm, fir, hpf};
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;
use ccopt_mapping::Landing;

/// The most earlier fetches that one exchange leaves out.
const MOST_HELD: usize = 16;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let exchanges = function.all::<comm::Exchange>();
    exchanges.filter(|&op| thin_out(&usage, op)).count() > 0
}

fn thin_out(usage: &Usage, op: comm::Exchange) -> bool {
    let transfers = Transfer::fetches(*op);
    let (mut held, mut kept) = (Vec::<Transfer>::new(), Vec::new());
    for &transfer in &transfers {
        let valid = valid_at(usage, *op, &transfer);
        let is_buffer = transfer.lands_in(Landing::Buffer);
        let is_near = |site: &Op| !is_buffer || site.block() == op.block();
        if let Some((_, other)) = valid
            .iter()
            .find(|(site, t)| is_near(site) && covers(t, &transfer))
        {
            let message = format!(
                "'{}' is not fetched again, since it has not changed",
                transfer.name()
            );
            optimised(transfer.scd, "drop-redundant", &message);
            if let Some(buffer) = transfer.place.def().filter(|_| is_buffer) {
                reuse(buffer, other);
            }
            continue;
        }
        kept.push(transfer);
        // The connections of a site must not come to depend on more values.
        let is_known = |other: &Transfer| {
            let (theirs, own) = (other.inputs(), transfer.inputs());
            theirs
                .iter()
                .all(|input| *input == other.array || own.contains(input))
        };
        for (_, other) in valid.into_iter().filter(|(_, t)| !is_buffer && is_known(t)) {
            if held.len() < MOST_HELD && !held.iter().any(|t| covers(t, &other)) {
                let scd = Builder::before(op).copy(other.scd);
                scd.set_landing(Landing::Held);
                held.push(Transfer { scd, ..transfer });
            }
        }
    }
    let changes = kept.len() < transfers.len() || !held.is_empty();
    if changes {
        transfer::replace(op, &[held, kept].concat());
    }
    changes
}

/// Lets the users of a buffer have an earlier one, which then lives as long as either did.
fn reuse(buffer: Op, other: &Transfer) {
    let users = [buffer.result(), other.place]
        .into_iter()
        .flat_map(|place| place.users());
    let mut frees: Vec<_> = users.filter(|op| op.is(hpf::Free)).collect();
    buffer.replace_with(&[other.place]);
    if let [one, another] = frees[..]
        && one.is_before(another)
    {
        frees.swap(0, 1);
    }
    frees.into_iter().skip(1).for_each(Op::erase);
}

/// The fetches like this one that every path to `op` has made since the array was last written.
fn valid_at(usage: &Usage, op: Op, transfer: &Transfer) -> Vec<(Op, Transfer)> {
    let (mut found, mut at) = (Vec::new(), op);
    let is_like = |other: &Transfer| {
        usage::is_same(other.array, transfer.array) && other.lands_in(transfer.scd.landing())
    };
    loop {
        let mut reached = at;
        for op in earlier(at) {
            if usage.may_write(op, transfer.array) {
                return found;
            }
            let alike = Transfer::fetches(op).into_iter().filter(is_like);
            found.extend(alike.map(|transfer| (op, transfer)));
            reached = op;
        }
        let outer = at.block().parent();
        let is_safe =
            outer.is(fir::If) || outer.is(fir::DoLoop) && !usage.may_write(outer, transfer.array);
        if reached.previous().is_some() || !is_safe {
            return found;
        }
        at = outer;
    }
}

/// Whether `one` brings every rank all that `other` does, to the same places.
pub(super) fn covers(one: &Transfer, other: &Transfer) -> bool {
    let home = |t: &Transfer| {
        let layout = Mapping::of(t.scd.home())?;
        Some((layout.bounds, layout.axes, t.scd.home_subscripts().read()))
    };
    let has_own_buffer = |t: &Transfer| {
        t.place
            .def_as::<comm::Buffer>()
            .is_some_and(|op| op.scd() == t.scd.result())
    };
    let (own, wanted) = (one.ranges(), other.ranges());
    let holds_ranges = match other.lands_in(Landing::Buffer) {
        true => own == wanted && has_own_buffer(one),
        false => own.len() == wanted.len() && wanted.iter().zip(&own).all(|(a, b)| is_within(a, b)),
    };
    usage::is_same(one.array, other.array)
        && holds_ranges
        && one.subscripts() == other.subscripts()
        && one.scd.tracked() == other.scd.tracked()
        && home(one).is_some()
        && home(one) == home(other)
        && (!other.lands_in(Landing::Buffer) || has_own_buffer(other))
}
