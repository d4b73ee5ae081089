//! `--emit-spmd`: replaces the three dialects with one rank's loops and calls of `ccopt.h`.
//!
//! Users are lowered before the ops that define their arrays, SCDs and mappings, so each can still
//! see what is known about its operands. Those values end as pointers of one type.

mod address;
mod arrays;
mod communication;
mod exceptions;
mod irregular;
mod loops;
mod mappings;
mod ownership;
mod run;
mod shared;
mod tables;

use crate::analysis::memory::Memory;
use crate::analysis::program;
use crate::ir::{Op, Result};
use crate::passes::runtime::{self, Runtime};

const DIALECTS: [&str; 3] = ["hpf.", "comm.", "phase."];

fn is_ours(name: &str) -> bool {
    DIALECTS.iter().any(|dialect| name.starts_with(dialect))
}

pub(super) fn run(module: Op) -> Result<()> {
    let mut ops = module.walk();
    ops.retain(|op| is_ours(op.name()) && !op.is("hpf.extent"));
    let is_underived = |op: &&Op| {
        matches!(
            op.name(),
            "hpf.access" | "hpf.reduction" | "hpf.last_value" | "hpf.stream"
        )
    };
    if let Some(op) = ops.iter().find(is_underived) {
        return Err(op.error(format!("{} needs --derive-scd first", op.name())));
    }

    let runtime = &Runtime::new(module);
    let memory = Memory::default();
    for region in module.find("hpf.parallel") {
        tables::check(runtime, &memory, region);
        tables::widen(region);
    }
    run::start_and_finish(runtime, module, &program::describe(module)?)?;
    irregular::allow_borrowing(&ops);
    irregular::touch_written(runtime, &ops);
    for region in module.find("hpf.parallel") {
        loops::lower(runtime, region)?;
    }
    let phases: Vec<_> = ops.iter().filter(|op| op.is("phase.phase")).collect();
    let phases = (phases.iter().filter_map(|op| op.text("sym_name")).zip(0..)).collect();
    ops.retain(|op| !op.is_erased());
    // A stable sort: users first, then what they use.
    ops.sort_by_key(|op| match op.name() {
        "comm.inspect" | "comm.share" | "comm.reduce_begin" => 1,
        "hpf.allocate" | "hpf.view" | "hpf.bind" | "comm.buffer" => 2,
        "comm.scd" => 3,
        "hpf.align" | "hpf.distribute" | "hpf.inherit" => 4,
        "hpf.processors" => 5,
        _ => 0,
    });
    for op in ops {
        match op.name() {
            "hpf.rank" => run::rank(runtime, op),
            "hpf.distribute" => mappings::distribute(runtime, op)?,
            "hpf.align" => mappings::align(runtime, op)?,
            "hpf.inherit" => mappings::inherit(runtime, op),
            "hpf.allocate" => arrays::allocate(runtime, op)?,
            "hpf.view" => arrays::view(runtime, op)?,
            "hpf.handle" => arrays::handle(op),
            "hpf.bind" => arrays::bind(runtime, op)?,
            "hpf.has_storage" => arrays::has_storage(op),
            "hpf.pack" => arrays::pack(runtime, op)?,
            "hpf.unpack" => arrays::unpack(runtime, op)?,
            "hpf.free" => arrays::free(runtime, op),
            "hpf.move" => arrays::move_section(runtime, op),
            "hpf.store" => arrays::store(runtime, op),
            "hpf.element" => address::lower_alone(runtime, op),
            "comm.scd" => communication::scd(op)?,
            "comm.buffer" => communication::buffer(runtime, op),
            "comm.exchange" | "comm.pipeline" => communication::exchange(runtime, op)?,
            "comm.wait" => communication::wait(runtime, op),
            "comm.stream" => communication::stream(runtime, op)?,
            "comm.element" => communication::element(runtime, op)?,
            "comm.broadcast" => communication::broadcast(runtime, op)?,
            "comm.reduce_begin" | "comm.reduce" => communication::reduce(runtime, op)?,
            "comm.select" => communication::select(runtime, op)?,
            "comm.inspect" => irregular::inspect(runtime, op)?,
            "comm.note" if op.enclosing("comm.inspect").is_some() => {}
            "comm.table" => irregular::table(runtime, op),
            "comm.gather" | "comm.scatter" => irregular::carry(runtime, op)?,
            "comm.share" => shared::share(runtime, op)?,
            "comm.cached" => shared::cached(runtime, op)?,
            "hpf.require" => irregular::require(runtime, op),
            "phase.setup" => communication::setup(runtime, op, &phases)?,
            "phase.flush" => communication::flush(runtime, op),
            "hpf.processors" if op.result().is_used() => {
                return Err(op.error("only hpf.distribute may use a grid of processors"));
            }
            "hpf.processors" | "hpf.remark" | "phase.phase" => op.erase(),
            name => return Err(op.error(format!("{name} has no SPMD form"))),
        }
    }
    run::extents(runtime, module);
    exceptions::keep_guarded(module);
    module
        .find("fir.do_loop")
        .into_iter()
        .for_each(loops::specialise);

    module.replace_our_types(runtime::pointer());
    for name in module.attr_names() {
        if is_ours(name) {
            module.remove_attr(name);
        }
    }
    Ok(())
}
