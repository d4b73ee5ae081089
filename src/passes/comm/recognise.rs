//! `--recognise`: finds the exchanges in which one rank sends all the others the same section.

use crate::analysis::concrete::{self, Bindings};
use crate::analysis::mapping::Owners;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, comm};
use crate::passes::build;
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;
use ccopt_mapping::Direction;

pub(in crate::passes) fn run(function: Op) -> bool {
    // Between two ranks every algorithm is the same.
    let ranks = concrete::ranks(function)
        .ok()
        .filter(|ranks| !matches!(ranks, 1 | 2));
    let exchanges = function.all::<comm::Exchange>();
    exchanges
        .filter_map(|op| recognise(op, ranks?.into()))
        .count()
        > 0
}

fn recognise(op: comm::Exchange, ranks: i64) -> Option<()> {
    let transfers = Transfer::all(*op);
    let senders = transfers.iter().map(|transfer| sender(transfer, ranks));
    let senders: Vec<_> = senders.collect::<Option<_>>()?;
    senders
        .first()
        .filter(|first| senders.iter().all(|other| other == *first))?;
    let to_everyone = |transfer: &Transfer| {
        if transfer.scd.direction() == Direction::Store {
            return *transfer;
        }
        let b = Builder::before(transfer.scd);
        let everyone = build::replicate(b, "every rank", &[Range::new(1, 1)]);
        let new = transfer.with(b, (everyone, &[Poly::from(1)]), &transfer.ranges());
        transfer.scd.replace_with(&[new.scd.result()]);
        new
    };
    let transfers: Vec<_> = transfers.iter().map(to_everyone).collect();
    let new = transfer::replace(op, &transfers)?;
    new.set_broadcast(true);
    let message = format!("a section of '{}' is broadcast", transfers[0].name());
    optimised(new, "recognise", &message);
    Some(())
}

/// The one rank that sends, if every rank gets the same elements.
fn sender(transfer: &Transfer, ranks: i64) -> Option<Owners> {
    let (owners, users) = (transfer.owners()?, transfer.users()?);
    if transfer.scd.direction() == Direction::Store {
        return (users.is_one_rank() && owners.is_everyone(ranks)).then_some(users);
    }
    let named = Vec::from_iter(transfer.subscripts().iter().flat_map(Poly::variables));
    let is_free = |cell: &Poly| matches!(cell.variables()[..], [v] if !named.contains(&v));
    let goes_to_all = users.everyone
        || users.spans(ranks) && users.axes.iter().flat_map(|axis| &axis.cell).all(is_free);
    let reaches_all = || match Bindings::default().scd(transfer.scd) {
        Ok(Some(scd)) => scd
            .connections()
            .is_ok_and(|all| all.len() as i64 == ranks - 1),
        _ => true,
    };
    // A buffer that is stored again keeps the layout of its own home.
    let is_only_read = transfer
        .place
        .def()
        .is_some_and(|op| op.operands() == [transfer.scd.result()]);
    (owners.is_one_rank() && goes_to_all && is_only_read && reaches_all()).then_some(owners)
}
