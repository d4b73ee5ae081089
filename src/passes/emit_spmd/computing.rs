//! Has each loop tell the simulator how long it would take, if the network gives a node's speeds.

use crate::analysis::poly::Poly;
use crate::analysis::work::{self, Work};
use crate::ir::{Builder, Op, comm, fir, hlfir, hpf};
use crate::passes::runtime::{Runtime, words};
use ccopt_network::Speed;
use ccopt_runtime::abi;

/// Marks the loops, while their elements are still in sight.
pub(super) fn weigh(module: Op, speed: Speed) {
    let mut work = Work::new(speed);
    let is_timed = |&op: &Op| work::is_loop(op) && op.enclosing::<comm::Inspect>().is_none();
    for each in module.walk().filter(is_timed) {
        each.put(
            hpf::COST,
            Some(work.femtoseconds(each)).filter(|&time| time > 0),
        );
    }
}

/// Tells of so many trips of a loop.
pub(super) fn tell(runtime: &Runtime, b: Builder, each: Op, trips: Poly) {
    if let Some(time) = each.get(hpf::COST) {
        runtime.call(b, abi::COMPUTE, &words![time, trips]);
    }
}

pub(super) fn report(runtime: &Runtime, module: Op) {
    for each in module.walk().filter(|op| op.has(hpf::COST)) {
        let trips = match each.cast::<hlfir::Elemental>() {
            Some(op) => {
                let extents = op
                    .shape()
                    .def_as::<fir::Shape>()
                    .map(|own| Poly::each(&own.extents()));
                extents.map_or(0.into(), |all| {
                    all.iter().fold(Poly::from(1), |size, own| size * own)
                })
            }
            None => {
                let [first, last, step] = each.loop_bounds().map(Poly::of);
                (last - first + &step).divide(step)
            }
        };
        tell(runtime, Builder::before(each), each, trips);
    }
}
