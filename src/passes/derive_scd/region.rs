//! The exchanges around one parallel region.

use super::elements::{axis_at, effects};
use super::{Scd, Section, Sharing, bounds, collectives, halo, inspector, shared};
use crate::analysis::memory::Memory;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Subscript;
use crate::ir::{Builder, Compare, Result, Value, arith, comm, hpf};
use crate::passes::build;
use crate::passes::inspection::key::Key;
use crate::passes::sharing;
use crate::passes::transfer::{self, Transfer};
use ccopt_mapping::{Direction, Landing};

#[derive(Default)]
struct Exchanges {
    fetches: Vec<Transfer>,
    carried: Vec<Transfer>,
    stores: Vec<Transfer>,
    buffers: Vec<Value>,
}

pub(super) fn derive(
    memory: &Memory,
    ranks: i64,
    sharing: Sharing,
    region: hpf::Parallel,
) -> Result<()> {
    let home = Section::of(region)?;
    let runners = home.layout.owners(&home.subscripts);
    let mut exchanges = Exchanges::default();
    let mut accesses = region.body().all::<hpf::Access>().to_vec();
    // A rank that waits for its turn in a pipeline would answer no miss.
    let is_forced = sharing.is_forced && !accesses.iter().any(|op| op.carried());
    let is_inspected =
        |op: &mut hpf::Access| op.irregular() == Some(hpf::Irregular::Inspected) && !is_forced;
    let inspected = accesses.extract_if(.., is_inspected);
    let inspected: Vec<_> = inspected.map(|op| (op, Key::of(memory, op))).collect();
    let mut cached = Vec::new();
    let written = Vec::from_iter(
        region
            .body()
            .all::<hpf::Access>()
            .filter(|op| op.mode() != hpf::Mode::Read)
            .map(|op| op.array()),
    );
    // Of the arrays in shared memory, these have no element that misses.
    let is_regular = |array: Value| {
        let mut own = accesses
            .iter()
            .filter(|op| memory.may_alias(op.array(), array));
        own.all(|op| op.irregular().is_none() && (op.local() || op.mode() == hpf::Mode::Read))
    };
    let regular = Vec::from_iter(accesses.iter().map(|op| is_regular(op.array())));
    let mut ahead = Vec::new();
    for (access, is_regular) in accesses.into_iter().zip(regular) {
        let (array, section) = (access.array(), Section::of(access)?);
        let owners = section.layout.owners(&section.subscripts);
        let only_reads = access.mode() == hpf::Mode::Read;
        let b = Builder::before(region).located(access.location());
        let is_local = access.local()
            || owners.covers(&runners, ranks) && (only_reads || runners.covers(&owners, ranks));
        let is_shared =
            access.irregular().is_some() || is_forced && !is_local && !array.is_from(hpf::View);
        if is_shared {
            if access.irregular() != Some(hpf::Irregular::Shared) {
                sharing::tell_forced(*access, array);
            }
            if !is_regular {
                cached.push(access);
                continue;
            }
        }
        bounds::check(access);
        let is_steady = !written.iter().any(|&own| memory.may_alias(own, array));
        let alongside = || is_steady.then(|| halo::land_alongside(access, &section, &home))?;
        let place = if is_local {
            array
        } else if only_reads
            && let Some(section) = halo::land(access, &section, &runners).or_else(alongside)
        {
            let scd = Scd {
                array,
                section: &section,
                home: &home,
                landing: Landing::Halo,
                tracked: &[],
            };
            let fetch = Transfer::new(scd.build(b, Direction::Fetch, false)?, array, array);
            fetch.scd.set_tile(access.tile());
            match access.carried() {
                true => exchanges.carried.push(fetch),
                false => exchanges.fetches.push(fetch),
            }
            array
        } else if access.carried() {
            return Err(access.error("a carried read must land in a halo"));
        } else {
            let is_alone = written.iter().filter(|&&own| own == array).count() == 1;
            exchanges.buffer(memory, b, access, [&section, &home], is_alone)?
        };
        if is_shared {
            ahead.extend(exchanges.fetches.pop());
        }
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
    shared::derive(memory, region, &cached, &ahead, sharing);
    if !exchanges.carried.is_empty() {
        let pipeline = transfer::site(Builder::before(region), comm::Pipeline, &exchanges.carried);
        let body = pipeline.region().add_block(&[]);
        Builder::at_end(body, region.location()).take(region);
    }
    Ok(())
}

impl Exchanges {
    /// Gives an access a buffer, and makes its elements index that. It `is_alone` if no other sets its array.
    fn buffer(
        &mut self,
        memory: &Memory,
        b: Builder,
        access: hpf::Access,
        [section, home]: [&Section; 2],
        is_alone: bool,
    ) -> Result<Value> {
        let (array, elements) = (access.array(), access.result().users_as::<hpf::Element>());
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
            landing: Landing::Buffer,
            tracked: &tracked,
        };
        let mode = access.mode();
        let is_update = mode == hpf::Mode::Update;
        let needs_values = mode == hpf::Mode::Read
            || is_update && elements.iter().any(|&op| effects(memory, op).0);
        // What no other rank sets can go back as it came.
        let is_flagged = is_update && !(needs_values && is_alone && is_partitioned(section, home));
        for &element in elements.iter() {
            if is_flagged && effects(memory, element).1 {
                element.set_marks(true);
            }
            index_buffer(element, section, &tracked);
        }
        let fetch = needs_values
            .then(|| scd.build(b, Direction::Fetch, false))
            .transpose()?;
        let store = (mode != hpf::Mode::Read)
            .then(|| scd.build(b, Direction::Store, is_flagged))
            .transpose()?;
        let buffer = b
            .op::<comm::Buffer>()
            .scd(store.or(fetch).expect("an access reads or writes"))
            .result(array.ty());
        let transfer = |scd| Transfer::new(scd, array, buffer);
        self.fetches.extend(fetch.map(transfer));
        self.stores.extend(store.map(transfer));
        self.buffers.push(buffer);
        Ok(buffer)
    }
}

/// Whether different values of the home's axes give different elements of a section.
fn is_partitioned(section: &Section, home: &Section) -> bool {
    (0..home.ranges.len()).all(|axis| {
        section.subscripts.iter().any(|subscript| {
            let parts = subscript.linear_in(&Atom::Variable(axis));
            subscript.variables() == [axis]
                && parts.is_some_and(|(stride, _)| stride.constant().is_some())
        })
    })
}

/// Gives an element the indices that `ccopt.h` lays a buffer out by.
fn index_buffer(element: hpf::Element, section: &Section, tracked: &[Option<usize>]) {
    let b = Builder::before(element);
    for (dimension, subscript) in section.subscripts.iter().enumerate() {
        let form = Subscript::of(subscript, section.ranges.len()).expect("a subscript is affine");
        let factors = Vec::from_iter(form.variables().into_iter().map(|v| &form.coefficients[v]));
        let mut index = match tracked[dimension] {
            axis @ Some(_) if tracked[..dimension].contains(&axis) => b.index(0),
            Some(axis) => axis_at(element, axis).expect("a tracked axis is around its elements"),
            None => element.indices()[dimension],
        };
        if factors.iter().all(|factor| factor.constant().is_none()) {
            let bits = factors.iter().fold(b.index(0), |bits, factor| {
                b.binary(arith::Ori, bits, factor.build(b))
            });
            index = match factors[..] {
                [] => bits,
                _ => b.select(b.compare(Compare::Eq, bits, b.index(0)), bits, index),
            };
        }
        element.indices_use()[dimension].set(index);
    }
}
