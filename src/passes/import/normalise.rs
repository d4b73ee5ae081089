//! `--normalise`: settles the ranks, and leaves loops and variables one form each.

use super::procedures::splice;
use super::storage::scope;
use super::{dispatch, host, pointer_results};
use crate::analysis::concrete;
use crate::analysis::mapping::ANY_RANKS;
use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Op, Result, comm, fir, hpf};
use crate::passes::{Options, option, simplify};
use ccopt_directives::NUMBER_OF_PROCESSORS;

const DEFAULT_RANKS: u32 = 4;

pub(in crate::passes) fn run(module: Op, options: Options) -> Result<()> {
    match choose_ranks(module, option(options, "ranks"))? {
        // Only a program that runs over MPI can learn them at start-up.
        ANY_RANKS => [hpf::ANY_RANKS, comm::MPI]
            .into_iter()
            .for_each(|mark| module.mark(mark)),
        ranks => module.set(hpf::RANKS, ranks.into()),
    }
    if option(options, "reproducible") == Some("true") {
        module.mark(hpf::REPRODUCIBLE);
    }
    for call in module.all::<fir::Call>() {
        if call.callee().and_then(|name| Symbol::of(name).external()) == Some(NUMBER_OF_PROCESSORS)
        {
            let b = Builder::before(call);
            let count = concrete::rank_count(module).build(b);
            call.replace_with(&[b.convert(count, call.result().ty())]);
        }
    }
    if !module.all::<hpf::Directive>().is_empty() {
        dispatch::resolve(module);
        pointer_results::pass_as_arguments(module);
    }
    for function in module.functions() {
        simplify::raise_loops(function);
        splice::join_names(function);
    }
    host::share_statically(&module.functions());
    Ok(())
}

fn choose_ranks(module: Op, given: Option<&str>) -> Result<u32> {
    if given == Some("any") {
        return Ok(ANY_RANKS);
    }
    if let Some(text) = given {
        let ranks = text.parse().ok().filter(|&ranks| ranks > 0);
        return ranks.ok_or_else(|| module.error(format!("'{text}' is not a number of ranks")));
    }
    if module.has(hpf::RANKS) {
        return concrete::ranks(module);
    }
    let mut most = None;
    for directive in module.all() {
        let extents = scope::processor_extents(directive, None)?;
        let count = extents
            .iter()
            .try_fold(1, |n: i64, e| Some(n.saturating_mul(e.constant()?)));
        let count = count.filter(|_| !extents.is_empty());
        most = most.max(count.map(|count| u32::try_from(count).unwrap_or(u32::MAX)));
    }
    Ok(most.unwrap_or(DEFAULT_RANKS))
}
