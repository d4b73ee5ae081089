//! `--choose-mappings`: writes the directives that a program lacks.
//!
//! Arrays are aligned by how loops use them together, as in Roth, *Optimizing Fortran 90D Programs
//! for SIMD Execution*. Distributions are then compared by compiling a copy of the loops that
//! they bear on. So a choice is never wrong, only slow: the later passes prove all that they rely on.

mod alignment;
mod arrays;
mod choice;
mod estimate;
mod phases;
mod reach;
mod remarks;
mod search;
mod trial;

use super::{Options, directives};
use crate::ir::{Op, Result, hpf};
use arrays::Arrays;
use reach::Reach;
use search::Search;
use trial::Trials;

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    directives::read(module)?;
    let mut arrays = Arrays::of(module)?;
    let trials = Trials::new(module, &arrays, options)?;
    let (survey, refused) = trials.survey(&arrays)?;
    for (number, reason) in refused {
        arrays.all[number].obstacle = Some(reason);
    }
    let groups = alignment::groups(survey, &mut arrays);
    let mut search = Search::new(&arrays, trials);
    search.distribute_all(&groups, &Reach::of(survey, &arrays, &groups));
    if let Some(trial) = search.keep_if_worthwhile() {
        remarks::on_nothing(module, trial);
    }
    search.choice.write(&arrays, &|op| op);
    remarks::explain(module, &arrays, &search);
    module.mark(hpf::AUTO);
    Ok(())
}
