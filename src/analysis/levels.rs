//! Whether two arrays are grids of different fineness over one domain, as the levels of multigrid are.
//!
//! Their blocks then lie nearly together, though no closed form says how nearly. The answer is a guess
//! from sample sizes, and only speed may depend on it.

use super::mapping::{Axis, Mapping, WIDEST_HALO, at};
use super::poly::{Atom, Poly};
use super::section::Range;

/// What a size is taken to be if only the run knows it.
const SAMPLE: i64 = 1 << 12;

/// An element of an array for each point of some ranges.
pub(crate) type Elements<'a> = (&'a Mapping, &'a [Poly]);

fn sample(poly: &Poly) -> Option<i64> {
    let number = |atom: &Atom| matches!(atom, Atom::Value(_)).then(|| SAMPLE.into());
    poly.rewrite(&number).constant()
}

/// The dimensions in which the elements `one` are distributed, if each lies near its `other`.
pub(crate) fn alongside(one: Elements, other: Elements, ranges: &[Range]) -> Option<Vec<usize>> {
    let spread = |layout: &Mapping| {
        let axes = layout.axes.iter().filter(|axis| !axis.processors.is(1));
        let dimension = |axis: &Axis| {
            let cell = axis.cell.as_ref().filter(|_| !axis.cyclic)?;
            Some((
                axis.processors.clone(),
                axis.block.constant(),
                *cell.variables().first()?,
            ))
        };
        axes.map(dimension).collect::<Option<Vec<_>>>()
    };
    let (own, theirs) = (spread(one.0)?, spread(other.0)?);
    (own.len() == theirs.len()).then_some(())?;
    let mut differs = false;
    for (own, theirs) in own.iter().zip(&theirs) {
        // The variable and the stride, and where the elements start and end as a share of all blocks.
        let course =
            |(layout, subscripts): Elements,
             (processors, block, dimension): &(Poly, Option<i64>, usize)| {
                let (subscript, bounds) = (&subscripts[*dimension], &layout.bounds[*dimension]);
                let [variable] = subscript.variables()[..] else {
                    return None;
                };
                let stride = subscript
                    .linear_in(&Atom::Variable(variable))?
                    .0
                    .constant()?;
                let cells = block
                    .zip(processors.constant())
                    .map(|(block, count)| block.saturating_mul(count));
                let length = cells.or(sample(&bounds.length()))?.max(1) as f64;
                let share = |end: &Poly| {
                    Some(
                        sample(&(at(subscript, &vec![end.clone(); variable + 1]) - &bounds.lower))?
                            as f64
                            / length,
                    )
                };
                Some((
                    variable,
                    stride,
                    length,
                    [
                        share(&ranges[variable].lower)?,
                        share(&ranges[variable].upper)?,
                    ],
                ))
            };
        let (a, b) = (course(one, own)?, course(other, theirs)?);
        let slack = (WIDEST_HALO + own.0.constant().unwrap_or(0)) as f64 / a.2;
        let is_near = (0..2).all(|end| (a.3[end] - b.3[end]).abs() <= slack.min(0.1));
        (own.0 == theirs.0 && a.0 == b.0 && a.1 > 0 && b.1 > 0 && is_near).then_some(())?;
        differs |= a.1 != b.1;
    }
    differs.then(|| own.iter().map(|own| own.2).collect())
}
