//! The time that one iteration of a loop takes on a node of given speeds, from its operations and the
//! bytes that it moves to and from memory.
//!
//! Inner loops count for themselves. An array is one stream of bytes for its reads and one for its
//! writes: neighbouring elements, and elements that the loop around it uses again, come from the cache.

use super::memory;
use super::poly::{Atom, Poly};
use super::trips;
use crate::ir::{Dialect, Is, Op, Value, arith, fir, hlfir, hpf, math};
use ccopt_network::Speed;
use std::collections::{HashMap, HashSet};

/// The additions that a division or a square root, and any other mathematical function, count for.
const DIVISION: f64 = 8.0;
const FUNCTION: f64 = 40.0;
/// The same for a load or a store of an element, in a loop that goes through neighbouring elements, through
/// every second one, or any other way.
const ACCESS: [f64; 3] = [4.0, 7.0, 11.0];
/// How much longer a loop with indirect subscripts takes, which has no vectors.
const SCALAR: f64 = 4.0;
/// A write to elements that the loop has read moves this share of the bytes of another write, which must
/// fetch them first.
const IN_PLACE: f64 = 0.5;
/// The share of their bytes that the steps of a tiled time loop still get from memory.
const TILED: f64 = 0.25;
const CACHE_LINE: f64 = 64.0;

pub(crate) fn is_loop(op: Op) -> bool {
    op.cast::<fir::Loop>().is_some() || op.is(hlfir::Elemental)
}

/// An array, its subscripts without their offsets, and whether it is written.
type Stream = (Value, Vec<Poly>, bool);

pub(crate) struct Work {
    speed: Speed,
    /// The operations of one call, without its loops.
    procedures: HashMap<Op, f64>,
}

impl Work {
    pub(crate) fn new(speed: Speed) -> Self {
        Self {
            speed,
            procedures: HashMap::new(),
        }
    }

    pub(crate) fn femtoseconds(&mut self, each: Op) -> i64 {
        let (mut streams, mut accesses) = (HashMap::new(), HashMap::new());
        let (mut is_scalar, mut is_product) = (false, false);
        let arithmetic = self.inside(each, 1.0, &mut |op, share| {
            is_product |= op.has(hpf::PRODUCT);
            let Some(access) = Access::of(each, op) else {
                return;
            };
            let is_indirect = access.is_indirect(each);
            is_scalar |= is_indirect;
            let weight = match access.stride(each) {
                _ if is_indirect => ACCESS[0],
                Some(1) => ACCESS[0],
                Some(2) => ACCESS[1],
                _ => ACCESS[2],
            };
            if let Some((stream, bytes)) = access.stream(each) {
                let most: &mut f64 = streams.entry(stream).or_default();
                *most = most.max(share * bytes);
            }
            accesses.insert(
                (access.array, access.subscripts, access.writes),
                share * weight,
            );
        });
        // Whole numbers add up alike in any order.
        let sum = |terms: &mut dyn Iterator<Item = f64>| terms.map(f64::round).sum::<f64>();
        if is_product {
            // The kernel of a matrix product runs at the full speed.
            return (self.speed.seconds(arithmetic, 0.0) * 1e15).round() as i64;
        }
        let operations =
            (arithmetic + sum(&mut accesses.into_values())) * if is_scalar { SCALAR } else { 1.0 };
        let is_tiled = each
            .enclosing::<hpf::Parallel>()
            .is_some_and(|op| op.has(hpf::BOUNDED));
        let is_read =
            |(array, line, _): &Stream| streams.contains_key(&(*array, line.clone(), false));
        let mut moved = streams
            .iter()
            .map(|(own, bytes)| bytes * if own.2 && is_read(own) { IN_PLACE } else { 1.0 });
        let bytes = sum(&mut moved) * if is_tiled { TILED } else { 1.0 };
        (self.speed.seconds(operations, bytes) * 1e15).round() as i64
    }

    /// Counts the operations, and shows each other op to `note`, with the share of iterations that run it.
    fn inside(&mut self, op: Op, runs: f64, note: &mut dyn FnMut(Op, f64)) -> f64 {
        let mut operations = 0.0;
        for (block, share) in trips::blocks(op) {
            let runs = runs * share.min(1.0);
            for op in block
                .ops()
                .filter(|&op| !is_loop(op) && !op.location().is_unlikely())
            {
                note(op, runs);
                operations += runs * self.operations(op) + self.inside(op, runs, note);
            }
        }
        operations
    }

    fn operations(&mut self, op: Op) -> f64 {
        if let Some(callee) = op.called().filter(|own| !own.blocks().is_empty()) {
            if !self.procedures.contains_key(&callee) {
                // A recursive call adds nothing.
                self.procedures.insert(callee, 0.0);
                let operations = self.inside(callee, 1.0, &mut |_, _| ());
                self.procedures.insert(callee, operations);
            }
            return self.procedures[&callee];
        }
        let is_real = |value: &Value| {
            value
                .ty()
                .complex_part()
                .unwrap_or(value.ty())
                .real_bits()
                .is_some()
        };
        match op.code() {
            arith::Addf
            | arith::Subf
            | arith::Mulf
            | arith::Cmpf
            | arith::Maxnumf
            | arith::Minnumf => 1.0,
            fir::Addc | fir::Subc => 2.0,
            fir::Mulc => 6.0,
            arith::Divf | math::Sqrt => DIVISION,
            fir::Divc => 3.0 * DIVISION,
            math::Absf | math::Copysign => 0.0,
            math::Fpowi => 2.0,
            _ if (op.dialect() == Dialect::Math || op.is(fir::Call))
                && op.results().iter().any(is_real) =>
            {
                FUNCTION
            }
            _ => 0.0,
        }
    }
}

/// A load or a store of an array's element, which changes from one iteration of a loop to the next.
struct Access {
    array: Value,
    subscripts: Vec<Poly>,
    writes: bool,
    bytes: f64,
}

impl Access {
    fn of(each: Op, op: Op) -> Option<Self> {
        let (address, writes) = match op.view() {
            Is::FirLoad(load) => (load.memref(), false),
            _ => (op.cast::<fir::Write>()?.target(), true),
        };
        let mut picks = memory::steps(address).filter_map(Op::cast::<hpf::Pick>);
        let subscripts = Poly::each(&picks.find(|own| !own.indices().is_empty())?.indices());
        subscripts
            .iter()
            .any(|own| !own.is_invariant_in(each))
            .then_some(())?;
        let bytes = address.ty().element().bytes(op.module())? as f64;
        Some(Self {
            array: memory::root(address),
            subscripts,
            writes,
            bytes,
        })
    }

    /// Whether subscripts come from data that the loop loads.
    fn is_indirect(&self, each: Op) -> bool {
        let mut pending = Vec::from_iter(self.subscripts.iter().flat_map(Poly::values));
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            let Some(op) = value
                .def()
                .filter(|&op| each.contains(op) && seen.insert(op))
            else {
                continue;
            };
            if op.cast::<hpf::Pick>().is_some() {
                return true;
            }
            pending.extend(op.operands());
            // A variable holds what the loop stores in it.
            let stores = op
                .cast::<fir::Load>()
                .into_iter()
                .flat_map(|load| load.memref().users());
            pending.extend(
                stores
                    .filter(|&own| each.contains(own) && own.cast::<fir::Write>().is_some())
                    .flat_map(Op::operands),
            );
        }
        false
    }

    /// The elements from one iteration's to the next one's, if they lie along the first dimension.
    fn stride(&self, each: Op) -> Option<i64> {
        if each.is(hlfir::Elemental) {
            return Some(1);
        }
        let (first, others) = self.subscripts.split_first()?;
        let index = Atom::Value(each.loop_index());
        others.iter().all(|own| !own.uses(&index)).then_some(())?;
        let factor = first.linear_in(&index)?.0;
        Some((factor * Poly::of(each.loop_bounds()[2])).constant()?.abs())
    }

    /// The stream to which it belongs, and its bytes in one iteration.
    fn stream(&self, each: Op) -> Option<(Stream, f64)> {
        let around = each
            .ancestors()
            .take_while(|own| !own.is(hpf::Parallel))
            .find(|&own| is_loop(own));
        let follows = |outer: Op| {
            let own = HashSet::<Value>::from_iter(outer.body().arguments());
            let is_outer = |value: Value| {
                own.contains(&value)
                    || value.is_defined_in(outer)
                        && !value.is_defined_in(each)
                        && value.block() != each.body()
            };
            let bounds = each
                .cast::<fir::Loop>()
                .map(|_| Poly::each(&each.loop_bounds()))
                .unwrap_or_default();
            self.subscripts
                .iter()
                .chain(&bounds)
                .flat_map(Poly::values)
                .any(is_outer)
        };
        let is_reused = |outer: Op| {
            each.enclosing::<hpf::Parallel>().is_some()
                && !follows(outer)
                && !self.is_indirect(each)
        };
        (!around.is_some_and(is_reused)).then_some(())?;
        let line = |poly: &Poly| match poly.constant() {
            Some(_) => poly.clone(),
            None => {
                poly - poly
                    .rewrite(&|_: &Atom| Some(0.into()))
                    .constant()
                    .unwrap_or(0)
            }
        };
        // The elements that a stride skips come with the cache line.
        let bytes =
            (self.bytes * self.stride(each).unwrap_or(1) as f64).min(self.bytes.max(CACHE_LINE));
        Some((
            (
                self.array,
                self.subscripts.iter().map(line).collect(),
                self.writes,
            ),
            bytes,
        ))
    }
}
