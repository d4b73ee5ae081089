//! Restates a halo that a procedure fetches as it starts, in the terms of one of its calls.

use super::earlier;
use crate::analysis::mapping::{Axis, Mapping, mapping_of};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::{Range, Symbols};
use crate::analysis::usage::{self, Usage};
use crate::ir::{Builder, Compare, Op, Value, fir, func, hpf};
use crate::passes::build::rebuild;
use crate::passes::transfer::Transfer;
use ccopt_mapping::Landing;

/// All the calls of the procedure in which `op` stands, if each could as well make a transfer that is there.
pub(super) fn able_to_make(usage: &Usage, op: Op, transfer: &Transfer) -> Option<Vec<Op>> {
    let function = op.parent().filter(|op| op.is(func::Func))?;
    let is_first = transfer.lands_in(Landing::Halo)
        && (is_static(transfer) || usage::argument(transfer.array).is_some())
        && op.block() == function.body()
        && earlier(op).last().is_none_or(|op| op.previous().is_none())
        && !earlier(op).any(|op| usage.may_write(op, transfer.array));
    let name = function.symbol_name().filter(|_| is_first)?;
    let is_named = |op: &Op| op.mentioned() == Some(name);
    // Code that ccopt does not see cannot call a procedure that uses a mapped array.
    let calls: Vec<_> = function.module().walk().filter(is_named).collect();
    let is_able = |&call: &Op| {
        call.is(fir::Call)
            && !function.contains(call)
            && (is_static(transfer) || Passed::of(call, transfer).is_some())
    };
    calls.iter().all(is_able).then_some(calls)
}

fn is_static(transfer: &Transfer) -> bool {
    let allocation = transfer.array.def_as::<hpf::Allocate>();
    allocation.is_some_and(|op| op.has(hpf::Allocate::KEY)) && transfer.inputs().len() == 1
}

/// The caller's name for the array of a transfer, if it passes the array.
pub(super) fn actual(call: Op, transfer: &Transfer) -> Option<Value> {
    let handle = call.operands()[usage::argument(transfer.array)?];
    Some(handle.def_as::<hpf::Handle>()?.array())
}

/// Builds the transfer before a call.
pub(super) fn restate(call: Op, transfer: &Transfer, statics: &mut Vec<[Value; 2]>) -> Transfer {
    let b = Builder::before(call);
    if let Some(passed) = Passed::of(call, transfer) {
        let (mut symbols, variables) = (Symbols::default(), passed.ranges.len());
        let scd = (b
            .like(transfer.scd)
            .array(passed.mapping)
            .home(passed.mapping))
        .subscripts(symbols.list(&passed.subscripts, variables))
        .home_subscripts(symbols.list(&passed.home, variables))
        .ranges(symbols.ranges(&passed.ranges))
        .symbols(&symbols.build(b))
        .result(transfer.scd.result().ty());
        return Transfer::new(scd, passed.array, passed.array);
    }
    let known = statics.iter().find(|pair| pair[0] == transfer.array);
    let array = known.map_or_else(|| rebuild(b.at_entry(), transfer.array), |pair| pair[1]);
    statics.push([transfer.array, array]);
    Transfer::new(rebuild(b, transfer.scd.result()), array, array)
}

/// The place at which a procedure must still fetch a halo, since it has borrowed a copy of the array.
pub(super) fn if_copied(b: Builder, transfer: &Transfer) -> Option<Builder> {
    let given = b.block().arguments()[usage::argument(transfer.array)?];
    let handle = transfer.array.def_as::<hpf::Bind>()?.handle();
    (handle != given).then(|| b.when(b.compare(Compare::Ne, handle, given)))
}

/// The halo of an array that a call passes.
struct Passed {
    array: Value,
    mapping: Value,
    subscripts: Vec<Poly>,
    home: Vec<Poly>,
    ranges: Vec<Range>,
}

impl Passed {
    fn of(call: Op, transfer: &Transfer) -> Option<Self> {
        let (array, scd) = (actual(call, transfer)?, transfer.scd);
        let mapping = mapping_of(array)?;
        let [theirs, own, home] = [mapping, scd.array(), scd.home()].map(Mapping::of);
        let (theirs, own) = (theirs?, own?);
        let (formals, actuals) = (scd.function()?.body().arguments(), call.operands());
        let in_caller = |poly: &Poly| {
            let is_given = poly.values().iter().all(|value| formals.contains(value));
            let actual = |atom: &Atom| {
                let position = formals.iter().position(|&own| *atom == Atom::Value(own))?;
                Some(Poly::of(actuals[position]))
            };
            is_given.then(|| poly.rewrite(&actual))
        };
        let all = |polys: Vec<Poly>| polys.iter().map(in_caller).collect::<Option<_>>();
        let range = |own: &Range| Some(Range::new(in_caller(&own.lower)?, in_caller(&own.upper)?));
        let extents =
            |bounds: &[Range]| Vec::from_iter(bounds.iter().map(|own| own.length().unclamped()));
        let bounds: Vec<_> = own.bounds.iter().map(range).collect::<Option<_>>()?;
        // The blocks need not be known to agree: where they do not, the procedure borrows a copy.
        let form = |layout: &Mapping| {
            let form = |axis: &Axis| (axis.cyclic, axis.cell.as_ref().map(Poly::variables));
            Vec::from_iter(layout.axes.iter().map(form))
        };
        let starts_alike = bounds
            .iter()
            .zip(&theirs.bounds)
            .all(|(a, b)| a.lower == b.lower);
        let is_alike = own.is_like(&home?)
            && !theirs.is_opaque
            && form(&own) == form(&theirs)
            && starts_alike
            && extents(&bounds) == extents(&theirs.bounds);
        is_alike.then_some(Self {
            array,
            mapping,
            subscripts: all(transfer.subscripts())?,
            home: all(scd.home_subscripts().read())?,
            ranges: transfer.ranges().iter().map(range).collect::<Option<_>>()?,
        })
    }
}

/// Whether a neighbour of a call may fetch the halo of an array that it passes, with no write between.
pub(super) fn may_share(usage: &Usage, call: Op, array: Value) -> bool {
    let may_fetch = |op: Op| {
        let passes = |own: &Value| {
            own.def_as::<hpf::Handle>()
                .is_some_and(|op| op.array() == array)
        };
        op.is(fir::Call) && op.operands().iter().any(passes)
            || Transfer::fetches(op).iter().any(|own| own.array == array)
    };
    let keeps = |op: &Op| !usage.may_write(*op, array);
    earlier(call).take_while(keeps).any(may_fetch)
        || keeps(&call)
            && call
                .later()
                .find(|op| may_fetch(*op) || !keeps(op))
                .is_some_and(may_fetch)
}
