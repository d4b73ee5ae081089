//! Reads the arrays of words in which `ccopt.h` passes mappings and SCDs.

use ccopt_mapping::{
    AlignSubscript, Direction, Distribution, Format, Interval, Landing, Mapping, Scd, Subscript,
    Wrap,
};

use crate::fault::{Result, fault};

/// Places in an SCD.
pub const DIRECTION: usize = 1;
pub const FLAGGED: usize = 4;
pub const VARIABLES: usize = 8;

/// Words that hold an SCD, whose mappings are null or interned.
#[derive(Clone, Copy)]
pub struct ScdWords<'a>(pub &'a [i64]);

struct Reader<'a>(&'a [i64]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [i64]> {
        Ok((self.0.split_off(..count)).ok_or("an SCD is shorter than its contents")?)
    }

    fn words<const N: usize>(&mut self) -> Result<[i64; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    fn subscripts(&mut self, of: &Mapping, variables: usize) -> Result<Vec<Subscript>> {
        let subscript = |_| {
            let [constant] = self.words()?;
            let coefficients = self.take(variables)?.to_vec();
            let [modulus, scale, base] = self.words()?;
            let wrap = Wrap {
                modulus,
                scale,
                base,
            };
            Ok(Subscript {
                constant,
                coefficients,
                wrap: (modulus != 0).then_some(wrap),
            }
            .normalised())
        };
        (0..of.rank()).map(subscript).collect()
    }
}

fn mapping_at(address: i64) -> Option<&'static Mapping> {
    // SAFETY: `ScdWords` promises an interned mapping, and those are never freed.
    unsafe { (address as *const Mapping).as_ref() }
}

impl ScdWords<'_> {
    pub fn array_mapping(self) -> Result<&'static Mapping> {
        let mapping = self.0.get(5).copied().and_then(mapping_at);
        Ok(mapping.ok_or("an SCD has no array mapping")?)
    }

    pub fn decode(self) -> Result<Scd> {
        let mut reader = Reader(self.0);
        let [_, direction, landing, element_bytes, flagged, _, home, n] = reader.words()?;
        let direction = match direction {
            0 => Direction::Fetch,
            1 => Direction::Store,
            _ => fault!("an SCD has the unknown direction {direction}"),
        };
        let is_beside = landing == 4;
        let landing = match landing {
            0 | 4 => Landing::Halo,
            1 => Landing::Buffer,
            2 => Landing::Stream,
            3 => Landing::Held,
            _ => fault!("an SCD has the unknown landing {landing}"),
        };
        let array = self.array_mapping()?.clone();
        let home = mapping_at(home).map_or_else(Mapping::on_rank_zero, Mapping::clone);
        let n = usize::try_from(n)?;
        let variables = intervals(reader.take(2 * n)?);
        let subscripts = reader.subscripts(&array, n)?;
        let home_subscripts = reader.subscripts(&home, n)?;
        let tracked = reader.0;
        if tracked.len() != array.rank() && (!landing.is_in_halo() || !tracked.is_empty()) {
            let (words, rank) = (tracked.len(), array.rank());
            fault!("an SCD has {words} tracked words for an array of rank {rank}");
        }
        Ok(Scd {
            direction,
            landing,
            element_bytes: element_bytes.max(0) as u64,
            flagged: flagged != 0,
            array,
            home,
            variables,
            subscripts,
            home_subscripts,
            tracked: tracked.iter().map(|&v| v.try_into().ok()).collect(),
            distances: if is_beside {
                tracked.to_vec()
            } else {
                Vec::new()
            },
        })
    }
}

pub fn intervals(words: &[i64]) -> Vec<Interval> {
    let interval = |&[lower, upper]: &[i64; 2]| Interval::new(lower, upper);
    words.as_chunks().0.iter().map(interval).collect()
}

pub fn distributions(words: &[i64]) -> Result<Vec<Distribution>> {
    let distribution = |&[lower, upper, format, k, processors]: &[i64; 5]| {
        let format = match format {
            0 => Format::Collapsed,
            1 => Format::Block,
            2 => Format::BlockOf(k),
            3 => Format::Cyclic(k),
            _ => fault!("the distribution format {format} is unknown"),
        };
        Ok(Distribution {
            bounds: Interval::new(lower, upper),
            format,
            processors,
        })
    };
    words.as_chunks().0.iter().map(distribution).collect()
}

pub fn align_subscripts(words: &[i64]) -> Vec<AlignSubscript> {
    let subscript = |&[dimension, stride, offset]: &[i64; 3]| match dimension {
        -1 => AlignSubscript::Constant(offset),
        -2 => AlignSubscript::Replicated,
        _ => AlignSubscript::Affine {
            dimension: dimension as usize,
            stride,
            offset,
        },
    };
    words.as_chunks().0.iter().map(subscript).collect()
}
