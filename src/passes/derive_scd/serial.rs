//! Mapped data outside parallel regions, where every rank runs the same statements.

use super::{Scd, Section};
use crate::analysis::dependence::takes_array;
use crate::analysis::mapping::{Mapping, Owners, mapping_of};
use crate::analysis::memory::calls::is_only_printed;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Result, Type, Value, arith, comm, fir, func, hlfir, hpf};
use crate::passes::build;
use ccopt_mapping::{Direction, Landing};

/// Gives an element a copy on every rank, which is filled before each read and stored after each
/// write.
pub(super) fn element(memory: &Memory, ranks: i64, op: hpf::Element) -> Result<()> {
    let (array, indices) = (op.array(), &op.indices());
    let uses = memory::terminal_uses(op.result()).into_iter();
    let mut accesses = Vec::new();
    for (user, address) in uses {
        accesses.extend(
            memory
                .accesses(user)
                .extract_if(.., |own| own.address == address),
        );
    }
    if let Some(access) = accesses
        .iter()
        .find(|&&a| memory::is_call(a.op) && takes_array(a.op, a.address))
    {
        let name = memory::name(array);
        return Err(access.op.error(format!(
            "'{name}' is mapped, so one of its elements cannot be passed as an array"
        )));
    }
    let layout = Mapping::of_array(array);
    if (layout.as_ref()).is_some_and(|layout| layout.owners(&[]).is_everyone(ranks)) {
        return Ok(());
    }
    let subscripts: Vec<_> = indices.iter().copied().map(Poly::of).collect();
    let owners = layout.map(|layout| layout.owners(&subscripts));
    let copy = Builder::before(op).local(op.result().ty().element());
    for access in accesses {
        let sets_all = access.address == op.result() && !memory::is_call(access.op);
        if let Some(owners) = &owners
            && !access.touch.writes
            && access.address == op.result()
            && is_real(copy.ty().element())
            && stays_with(memory, ranks, owners, access.op)
        {
            read_on_owners(Builder::before(access.op), array, &subscripts, copy);
        } else if access.touch.reads || !sets_all {
            let mode = if is_only_printed(access.op) {
                comm::Audience::Collect
            } else {
                comm::Audience::Broadcast
            };
            let draft = Builder::before(access.op)
                .located(op.location())
                .op::<comm::Element>();
            draft
                .mode(mode)
                .array(array)
                .value(copy)
                .indices(indices)
                .build();
        }
        if access.touch.writes {
            if access.op.is_terminator() {
                return Err(op.error("the address of a mapped element cannot be kept"));
            }
            let draft = Builder::after(access.op)
                .located(op.location())
                .op::<hpf::Store>();
            draft.array(array).value(copy).indices(indices).build();
        }
    }
    op.replace_with(&[copy]);
    Ok(())
}

fn is_real(ty: Type) -> bool {
    ty.complex_part().unwrap_or(ty).real_bits().is_some()
}

/// Whether what an op reads is used only in regions that `owners` run.
fn stays_with(memory: &Memory, ranks: i64, owners: &Owners, op: Op) -> bool {
    let is_theirs = |user: Op| match user.enclosing::<hpf::Parallel>().map(Section::of) {
        Some(home) => {
            let runners = home.map(|home| home.layout.owners(&home.subscripts));
            // The key of an inspection must be alike on all ranks.
            let region = user.enclosing::<hpf::Parallel>().map(|op| op.body());
            let is_irregular = |op: Op| op.has(hpf::Access::IRREGULAR);
            !region.is_some_and(|body| body.ops().any(is_irregular))
                && !user.is(hpf::Access)
                && runners.is_ok_and(|own| owners.covers(&own, ranks))
        }
        None => stays_with(memory, ranks, owners, user),
    };
    match op.code() {
        // An integer may decide who runs something, or make another rank divide by 0.
        fir::Load
        | fir::Convert
        | hlfir::NoReassoc
        | arith::Addf
        | arith::Subf
        | arith::Mulf
        | arith::Divf
        | arith::Negf => is_real(op.result().ty()) && op.result().users().all(is_theirs),
        hlfir::Assign | fir::Store => {
            let variable = op.to::<fir::Write>().target();
            let is_later = |user: Op| {
                let line = user.outwards();
                line.take_while(|outer| !outer.is(func::Func))
                    .any(|outer| outer.block() == op.block() && op.is_before(outer))
            };
            let is_use = |(user, _): (Op, Value)| {
                user == op || user.is(fir::Load) && is_later(user) && is_theirs(user)
            };
            memory::root(variable) == variable
                && variable.ty().rank() == 0
                && memory::origin(variable).is_from(fir::Alloca)
                && memory.scopes(variable).is_empty()
                && memory::terminal_uses(variable).into_iter().all(is_use)
        }
        _ => false,
    }
}

/// Gives `copy` the value of an element on its owners, and 1 elsewhere, which raises no flag.
fn read_on_owners(b: Builder, array: Value, subscripts: &[Poly], copy: Value) {
    let ty = copy.ty().element();
    let one = b.convert(
        b.integer(Type::integer(32), 1),
        ty.complex_part().unwrap_or(ty),
    );
    match ty.complex_part() {
        Some(_) => b.store(b.complex(one, one), copy),
        None => b.store(one, copy),
    };
    let mapping = mapping_of(array).expect("its owners are known");
    let region = build::parallel(b, mapping, subscripts, &[]);
    let b = Builder::at_end(region.body(), b.location());
    b.store(b.load(build::element(b, array, subscripts)), copy);
}

pub(super) fn stream(op: hpf::Stream) -> Result<()> {
    let (b, array): (_, Value) = (Builder::before(op), op.array());
    let section = Section::of(op)?;
    let corner = section
        .layout
        .bounds
        .iter()
        .map(|range| range.lower.clone());
    let home = Section {
        subscripts: corner.collect(),
        ..section.clone()
    };
    let tracked: Vec<_> = section
        .subscripts
        .iter()
        .map(|s: &Poly| s.variables().first().copied())
        .collect();
    let scd = Scd {
        array,
        section: &section,
        home: &home,
        landing: Landing::Stream,
        tracked: &tracked,
    };
    let direction = match op.mode() {
        hpf::Mode::Read => Direction::Fetch,
        _ => Direction::Store,
    };
    let scd = scd.build(b, direction, op.mode() == hpf::Mode::Update)?;
    let stream = b.op::<comm::Stream>().scd(scd).array(array).build();
    op.body().move_to(stream.region());
    op.erase();
    Ok(())
}
