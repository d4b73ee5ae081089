//! `--emit-spmd`: replaces the three dialects with one rank's loops and calls of `ccopt.h`.
//!
//! Users are lowered before the ops that define their arrays, SCDs and mappings, so each can still
//! see what is known about its operands. Those values end as pointers of one type.

mod address;
mod arrays;
mod checks;
mod communication;
mod computing;
mod division;
mod exceptions;
mod handles;
mod irregular;
mod loops;
mod mappings;
mod ownership;
mod products;
mod run;
mod shared;
mod tables;

use crate::analysis::memory::{self, Memory};
use crate::analysis::program;
use crate::ir::{Is, Op, Result, comm, fir, hpf, phase};
use crate::passes::runtime::{self, Runtime};

pub(super) fn run(module: Op) -> Result<()> {
    let own_ops = || {
        let is_own = |&op: &Op| memory::involves_ranks(op) || op.cast::<hpf::Directive>().is_some();
        module.walk().only(is_own)
    };
    let is_underived = |op: &&Op| {
        matches!(
            op.code(),
            hpf::Access | hpf::Reduction | hpf::LastValue | hpf::Stream
        )
    };
    if let Some(op) = own_ops().iter().find(is_underived) {
        return Err(op.error(format!("{} needs --derive-scd first", op.name())));
    }

    let runtime = &Runtime::new(module);
    let memory = Memory::default();
    let speed = program::network(module)?.speed();
    let is_timed = speed.is_given() && !module.has(comm::MPI);
    if is_timed {
        computing::weigh(module, speed);
    }
    let mut has_keys = false;
    for (number, region) in (0..).zip(module.all::<hpf::Parallel>()) {
        let is_plain =
            region.enclosing::<comm::Site>().is_none() && !region.location().is_unlikely();
        let copy = is_plain
            .then(|| checks::spare(runtime, &memory, *region, number))
            .flatten();
        has_keys |= copy.is_some();
        tables::check(runtime, &memory, *region);
        copy.into_iter().chain([*region]).for_each(tables::widen);
    }
    let ops = own_ops();
    run::start_and_finish(runtime, module, &program::describe(module)?)?;
    handles::watch_deallocations(runtime, module);
    let borrowers = irregular::borrowers(module);
    if has_keys
        || ops
            .iter()
            .any(|op| op.is(comm::Inspect) || op.is(comm::Share))
    {
        irregular::touch_written(runtime, &ops);
    }
    for region in module.all::<hpf::Parallel>() {
        loops::lower(runtime, region)?;
    }
    let phases: Vec<_> = ops.iter().filter(|op| op.is(phase::Phase)).collect();
    let phases = (phases.iter().filter_map(|op| op.symbol_name()).zip(0..)).collect();
    let mut ops = ops.only(|op| !op.is_erased());
    // A stable sort: users first, then what they use.
    ops.sort_by_key(|op| match op.code() {
        comm::Inspect | comm::Share | comm::ReduceBegin => 1,
        hpf::Allocate | hpf::View | hpf::Bind | comm::Buffer => 2,
        comm::Scd => 3,
        hpf::Align | hpf::Distribute | hpf::Inherit => 4,
        hpf::Processors => 5,
        _ => 0,
    });
    for op in ops {
        match op.view() {
            Is::HpfRank(_) => run::rank(runtime, op),
            Is::HpfDistribute(op) => mappings::distribute(runtime, op)?,
            Is::HpfAlign(op) => mappings::align(runtime, op)?,
            Is::HpfInherit(op) => mappings::inherit(runtime, op),
            Is::HpfAllocate(op) => arrays::allocate(runtime, op)?,
            Is::HpfView(op) => arrays::view(runtime, op)?,
            Is::HpfHandle(op) => handles::handle(op),
            Is::HpfBind(op) => arrays::bind(runtime, op)?,
            Is::HpfAttach(op) => handles::attach(runtime, op),
            Is::HpfAttached(op) => handles::attached(runtime, op),
            Is::HpfDetach(op) => handles::detach(runtime, op),
            Is::HpfInquire(op) => handles::inquire(runtime, op),
            Is::HpfFits(op) => handles::fits(runtime, op),
            Is::HpfHasStorage(op) => arrays::has_storage(op),
            Is::HpfPack(op) => arrays::pack(runtime, op)?,
            Is::HpfUnpack(op) => arrays::unpack(runtime, op)?,
            Is::HpfFree(op) => arrays::free(runtime, op),
            Is::HpfMove(op) => arrays::move_section(runtime, op),
            Is::HpfStore(op) => arrays::store(runtime, op),
            Is::HpfElement(op) => address::lower_alone(runtime, op),
            Is::HpfRequire(op) => irregular::require(runtime, op),
            Is::CommScd(op) => communication::scd(runtime, op)?,
            Is::CommBuffer(op) => communication::buffer(runtime, op),
            Is::CommExchange(_) | Is::CommPipeline(_) => communication::exchange(runtime, op.to())?,
            Is::CommWait(_) => communication::wait(runtime, op),
            Is::CommStream(op) => communication::stream(runtime, op)?,
            Is::CommElement(op) => communication::element(runtime, op)?,
            Is::CommBroadcast(op) => communication::broadcast(runtime, op)?,
            Is::CommReduceBegin(op) => communication::reduce_begin(runtime, op)?,
            Is::CommReduce(op) => communication::reduce(runtime, op)?,
            Is::CommSelect(op) => communication::select(runtime, op)?,
            Is::CommInspect(op) => irregular::inspect(runtime, op, borrowers.contains(&op))?,
            Is::CommNote(_) if op.enclosing::<comm::Inspect>().is_some() => {}
            Is::CommTable(op) => irregular::table(runtime, op),
            Is::CommGather(_) | Is::CommScatter(_) => irregular::carry(runtime, op.to())?,
            Is::CommShare(op) => shared::share(runtime, op)?,
            Is::CommPrefetch(_) if op.is_erased() => {}
            Is::CommCached(op) => shared::cached(runtime, op)?,
            Is::PhaseSetup(op) => communication::setup(runtime, op, &phases)?,
            Is::PhaseFlush(_) => communication::flush(runtime, op),
            Is::HpfProcessors(_) if op.result().is_used() => {
                return Err(op.error("only hpf.distribute may use a grid of processors"));
            }
            Is::HpfProcessors(_) | Is::HpfRemark(_) | Is::HpfUnbind(_) | Is::PhasePhase(_) => {
                op.erase()
            }
            _ => return Err(op.error(format!("{} has no SPMD form", op.name()))),
        }
    }
    if is_timed {
        computing::report(runtime, module);
    }
    division::expand(module);
    run::extents(runtime, module);
    exceptions::keep_guarded(module);
    module.all::<fir::DoLoop>().for_each(loops::specialise);
    module
        .all::<fir::DoLoop>()
        .filter(|op| op.location().is_unlikely())
        .for_each(fir::DoLoop::keep_small);

    module.replace_our_types(runtime::pointer());
    module.remove_marks();
    Ok(())
}
