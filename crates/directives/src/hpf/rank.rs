//! Checks the lists of a marker against the ranks of what it names. A rank that is not certain here
//! is left for the importer to check.

use super::syntax::Name;
use crate::error::Fault;
use crate::fortran::scope::View;
use crate::{AlignSource, AlignSubscript, Format};

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Checks that a list of `length` items, each a `noun`, has one for each dimension of `name`.
pub fn list(view: View<'_>, name: &Name, length: usize, noun: &str) -> Result<(), Fault> {
    let shape = match view.rank(&name.text) {
        Some(rank) if rank == length => return Ok(()),
        None => return Ok(()),
        Some(0) => "is a scalar".into(),
        Some(rank) => format!("has rank {rank}"),
    };
    let given = counted(length, noun);
    let message = format!("`{}` {shape}, but the directive gives {given}", name.text);
    Err(Fault::new(name.place, message))
}

pub fn distribute(
    view: View<'_>,
    name: &Name,
    formats: Option<&[Format]>,
    onto: Option<&Name>,
) -> Result<(), Fault> {
    let distributed = match formats {
        Some(formats) => {
            list(view, name, formats.len(), "format")?;
            Some(formats.iter().filter(|&&f| f != Format::Collapsed).count())
        }
        None => view.rank(&name.text),
    };
    if let (Some(onto), Some(distributed)) = (onto, distributed)
        && let Some(rank) = view.processors(&onto.text).and_then(|space| space.rank)
        && rank != distributed
    {
        let dimensions = counted(distributed, "distributed dimension");
        let message = format!(
            "`{}` has rank {rank}, but `{}` has {dimensions}",
            onto.text, name.text
        );
        return Err(Fault::new(onto.place, message));
    }
    Ok(())
}

pub fn align(
    view: View<'_>,
    (alignee, sources): (&Name, Option<&[AlignSource]>),
    (target, subscripts): (&Name, Option<&[AlignSubscript]>),
) -> Result<(), Fault> {
    let colons = match sources {
        Some(sources) => {
            list(view, alignee, sources.len(), "dimension")?;
            Some(sources.iter().filter(|&&s| s == AlignSource::Colon).count())
        }
        None => view.rank(&alignee.text),
    };
    let triplets = match subscripts {
        Some(subscripts) => {
            list(view, target, subscripts.len(), "subscript")?;
            let is_triplet = |s: &&AlignSubscript| matches!(s, AlignSubscript::Triplet { .. });
            Some(subscripts.iter().filter(is_triplet).count())
        }
        None => view.rank(&target.text),
    };
    match colons.zip(triplets) {
        Some((colons, triplets)) if colons != triplets => {
            let message = format!(
                "`{}` has {} to align with `:`, but `{}` has {triplets}; \
                 a name with no list has `:` in every dimension",
                alignee.text,
                counted(colons, "dimension"),
                target.text
            );
            Err(Fault::new(target.place, message))
        }
        _ => Ok(()),
    }
}
