//! `--import-hpf`: the passes from flang's HLFIR to mappings, loops and elements.
//!
//! Whether a use is understood may show only once procedures are copied and scalars are followed to
//! their values. So an attempt hopes for the best. If it has a setback, that is marked on the
//! program as it was, and the passes run again. Marks only grow, so the attempts come to an end.

pub(super) mod census;
mod dispatch;
pub(super) mod families;
mod host;
pub(super) mod intrinsics;
mod mapped;
pub(super) mod mark_loops;
pub(super) mod normalise;
pub(super) mod objects;
mod obstacles;
mod on_home;
mod pointer_results;
pub(super) mod presume;
mod presumption;
pub(super) mod procedures;
mod setbacks;
pub(super) mod statements;
pub(super) mod storage;
pub(super) mod subscripts;
pub(super) mod tidy;
pub(super) mod transfers;
mod variables;
mod view;

use crate::ir::{Op, Result};
pub(super) use setbacks::Setbacks;

const UNTRANSLATED: &str =
    "this statement has no parallel form; write it as a DO loop, or use a copy of the array";

/// Runs `passes` until all succeed, and leaves the module as it is after the first `shown` of them.
pub(super) fn run(
    module: Op,
    passes: &[impl Fn(Op, &mut Setbacks) -> Result<()>],
    shown: usize,
) -> Result<()> {
    let mut done = 0;
    while done < shown && !mapped::is_marked_in(module) {
        passes[done](module, &mut Setbacks::default())?;
        done += 1;
    }
    if done == shown {
        return verify(module, &mut Setbacks::default());
    }
    let original = module.copy_module();
    let restore = || {
        module.body().ops().for_each(Op::erase);
        module.append_copies(original);
    };
    while let Some(setbacks) = attempt(module, &passes[done..])? {
        setbacks.record(original);
        restore();
    }
    if shown < passes.len() {
        restore();
        attempt(module, &passes[done..shown])?;
    }
    Ok(())
}

/// Stops at the first pass that has setbacks, and gives those. The module is then of no use.
fn attempt(
    module: Op,
    passes: &[impl Fn(Op, &mut Setbacks) -> Result<()>],
) -> Result<Option<Setbacks>> {
    let mut setbacks = Setbacks::default();
    for pass in passes {
        pass(module, &mut setbacks)?;
        if !setbacks.is_empty() {
            return Ok(Some(setbacks));
        }
    }
    verify(module, &mut setbacks)?;
    Ok((!setbacks.is_empty()).then_some(setbacks))
}

fn verify(module: Op, setbacks: &mut Setbacks) -> Result<()> {
    let _span = tracing::debug_span!("verify").entered();
    module.verify().or_else(|fault| {
        tracing::debug!("{fault:?}");
        let blamed = setbacks.blame(fault.location.error(UNTRANSLATED), None);
        blamed.map_err(|_| fault.internal("import-hpf"))
    })
}
