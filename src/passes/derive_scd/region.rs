//! The exchanges around one parallel region.

use super::key::Key;
use super::{Scd, Section, Sharing, bounds, collectives, halo, inspector, shared};
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Subscript;
use crate::ir::{Attr, Builder, Compare, Op, Result, Value};
use crate::passes::transfer::{self, Transfer};
use crate::passes::{build, remark};

#[derive(Default)]
struct Exchanges {
    fetches: Vec<Transfer>,
    carried: Vec<Transfer>,
    stores: Vec<Transfer>,
    buffers: Vec<Value>,
}

pub(super) fn derive(memory: &Memory, ranks: i64, sharing: Sharing, region: Op) -> Result<()> {
    let home = Section::of(region)?;
    let runners = home.layout.owners(&home.subscripts);
    let mut exchanges = Exchanges::default();
    let mut accesses = region.body().ops();
    accesses.retain(|op| op.is("hpf.access"));
    // A rank that waits for its turn in a pipeline would answer no miss.
    let is_forced = sharing.is_forced && !accesses.iter().any(|op| op.has("carried"));
    let is_inspected = |op: &mut Op| op.text("irregular") == Some("inspected") && !is_forced;
    let inspected = accesses.extract_if(.., is_inspected);
    let inspected: Vec<_> = inspected.map(|op| (op, Key::of(memory, op))).collect();
    let mut cached = Vec::new();
    for access in accesses {
        let (array, section) = (access.operand(0), Section::of(access)?);
        let owners = section.layout.owners(&section.subscripts);
        let only_reads = access.text("mode") == Some("read");
        let b = Builder::before(region).located(access.location());
        let is_local = access.has("local")
            || owners.covers(&runners, ranks) && (only_reads || runners.covers(&owners, ranks));
        if access.has("irregular")
            || is_forced && !is_local && array.def_named("hpf.view").is_none()
        {
            if access.text("irregular") != Some("shared") {
                let name = memory::quoted(array);
                let message = format!("this loop has {name} in shared memory [--comm=dsm]");
                remark(region.module(), access.location(), "shared", &message);
            }
            cached.push(access);
            continue;
        }
        bounds::check(access);
        let place = if is_local {
            array
        } else if only_reads && let Some(section) = halo::land(access, &section, &runners) {
            let scd = Scd {
                array,
                section: &section,
                home: &home,
                landing: "halo",
                tracked: &[],
            };
            let fetch = Transfer::new(scd.build(b, "fetch", false)?, array, array);
            access
                .attr("tile")
                .inspect(|&tile| fetch.scd.set_attr("tile", tile));
            match access.has("carried") {
                true => exchanges.carried.push(fetch),
                false => exchanges.fetches.push(fetch),
            }
            array
        } else if access.has("carried") {
            return Err(access.error("a carried read must land in a halo"));
        } else {
            exchanges.buffer(memory, b, access, &section, &home)?
        };
        access.replace_with(&[place]);
    }
    let after = Builder::before(Builder::after(region).anchor());
    transfer::exchange(Builder::before(region), &exchanges.fetches);
    transfer::exchange(after, &exchanges.stores);
    exchanges
        .buffers
        .into_iter()
        .for_each(|buffer| _ = build::free(after, buffer));
    inspector::derive(memory, inspected, after)?;
    collectives::derive(region, after)?;
    shared::derive(memory, region, &cached, sharing.block);
    if !exchanges.carried.is_empty() {
        let draft = transfer::site(Builder::before(region), "comm.pipeline", &exchanges.carried);
        let body = draft.regions(1).build().regions()[0].add_block(&[]);
        Builder::at_end(body, region.location()).take(region);
    }
    Ok(())
}

/// The value of an axis where `op` runs.
pub(super) fn axis_at(op: Op, axis: usize) -> Option<Value> {
    let mut around = op.ancestors();
    let found = around.find(|op| op.is("hpf.for") && op.integer("axis") == Some(axis as i64));
    found.map(|op| op.body().arguments()[0])
}

impl Exchanges {
    /// Gives an access a buffer, and makes its elements index that.
    fn buffer(
        &mut self,
        memory: &Memory,
        b: Builder,
        access: Op,
        section: &Section,
        home: &Section,
    ) -> Result<Value> {
        let (array, elements) = (access.operand(0), access.result().users());
        let track = |subscript: &Poly| match subscript.variables()[..] {
            [axis]
                if axis < home.ranges.len()
                    && elements.iter().all(|&op| axis_at(op, axis).is_some()) =>
            {
                Some(axis)
            }
            _ => None,
        };
        let tracked: Vec<_> = section.subscripts.iter().map(track).collect();
        let scd = Scd {
            array,
            section,
            home,
            landing: "buffer",
            tracked: &tracked,
        };
        let mode = access.text("mode").unwrap_or_default();
        let mut needs_values = mode == "read";
        for &element in &elements {
            if mode == "update" {
                let (reads, writes) = effects(memory, element);
                needs_values |= reads;
                if writes {
                    element.set_attr("marks", Attr::unit());
                }
            }
            index_buffer(element, section, &tracked);
        }
        let fetch = needs_values
            .then(|| scd.build(b, "fetch", false))
            .transpose()?;
        let store = (mode != "read")
            .then(|| scd.build(b, "store", mode == "update"))
            .transpose()?;
        let buffer = b
            .op("comm.buffer")
            .operands(store.or(fetch).as_slice())
            .value(array.ty());
        let transfer = |scd| Transfer::new(scd, array, buffer);
        self.fetches.extend(fetch.map(transfer));
        self.stores.extend(store.map(transfer));
        self.buffers.push(buffer);
        Ok(buffer)
    }
}

/// Whether an element's old value may be needed, and whether it may be written.
pub(super) fn effects(memory: &Memory, element: Op) -> (bool, bool) {
    let (mut reads, mut writes) = (false, false);
    for (user, address) in memory::terminal_uses(element.result()) {
        for access in memory
            .accesses(user)
            .iter()
            .filter(|access| access.address == address)
        {
            let sets_all = address == element.result()
                && user.block() == element.block()
                && !memory::is_call(user);
            reads |= access.touch.reads || !sets_all;
            writes |= access.touch.writes;
        }
    }
    (reads, writes)
}

/// Gives an element the indices that `ccopt.h` lays a buffer out by.
fn index_buffer(element: Op, section: &Section, tracked: &[Option<usize>]) {
    let b = Builder::before(element);
    for (dimension, subscript) in section.subscripts.iter().enumerate() {
        let form = Subscript::of(subscript, section.ranges.len()).expect("a subscript is affine");
        let factors: Vec<_> = form
            .variables()
            .into_iter()
            .map(|v| &form.coefficients[v])
            .collect();
        let mut index = match tracked[dimension] {
            axis @ Some(_) if tracked[..dimension].contains(&axis) => b.index(0),
            Some(axis) => axis_at(element, axis).expect("a tracked axis is around its elements"),
            None => element.operand(dimension + 1),
        };
        if factors.iter().all(|factor| factor.constant().is_none()) {
            let bits = factors.iter().fold(b.index(0), |bits, factor| {
                b.binary("arith.ori", bits, factor.build(b))
            });
            index = match factors[..] {
                [] => bits,
                _ => b.select(b.compare(Compare::Eq, bits, b.index(0)), bits, index),
            };
        }
        element.set_operand(dimension + 1, index);
    }
}
