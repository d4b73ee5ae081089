//! `--simplify-subscripts`: gives subscripts the forms that dependence tests can compare.

mod actuals;
mod overrun;

use super::{mapped, presumption};
use crate::ir::{Op, Result};
use crate::passes::simplify;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    for function in mapped::functions(module) {
        simplify::fold_tables(function);
        presumption::specialise(function);
        overrun::follow(function);
        simplify::keep_to_columns(function);
        simplify::unroll_quotients(function);
        actuals::name_actuals(function);
        simplify::forward_bounds(function);
        simplify::sweep(function);
    }
    Ok(())
}
