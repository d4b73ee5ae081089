//! `--choose-mappings`: writes the directives that a program lacks.
//!
//! Arrays are aligned by how loops use them together, as in Roth, *Optimizing Fortran 90D Programs
//! for SIMD Execution*. Distributions are then compared by compiling a copy of the program with
//! each. So a choice is never wrong, only slow: the later passes prove all that they rely on.

mod alignment;
mod arrays;
mod choice;
mod estimate;
mod phases;
mod remarks;
mod search;
mod trial;

use super::Options;
use crate::ir::{Attr, Op, Result};
use arrays::Arrays;
use search::Search;
use trial::Trials;

/// The unit attribute of a module whose serial loops all get their reasons.
pub(super) const AUTO: &str = "hpf.auto";

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let mut arrays = Arrays::of(module)?;
    let trials = Trials::new(module, &arrays, options)?;
    let (survey, refused) = trials.survey(&arrays)?;
    for (number, reason) in refused {
        arrays.all[number].obstacle = Some(reason);
    }
    let groups = alignment::groups(survey, &mut arrays);
    let mut search = Search::new(&arrays, trials);
    groups.iter().for_each(|group| search.distribute(group));
    search.choice.write(module, &arrays, &|op| op);
    remarks::explain(module, &arrays, &search);
    module.set_attr(AUTO, Attr::unit());
    Ok(())
}
