//! Reads the arrays of words in which `ccopt.h` passes mappings and SCDs.

use crate::abi::{direction, format, landing, scd_head, subscript};
use ccopt_mapping::{
    AlignSubscript, Direction, Distribution, Format, Interval, Landing, Mapping, Scd, Subscript,
    Wrap,
};

use crate::fault::{Result, fault};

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
        let mapping = self
            .0
            .get(scd_head::ARRAY as usize)
            .copied()
            .and_then(mapping_at);
        Ok(mapping.ok_or("an SCD has no array mapping")?)
    }

    pub fn decode(self) -> Result<Scd> {
        let mut reader = Reader(self.0);
        let head = reader.take(scd_head::WORDS as usize)?;
        let word = |field: i64| head[field as usize];
        let direction = match word(scd_head::DIRECTION) {
            direction::FETCH => Direction::Fetch,
            direction::STORE => Direction::Store,
            other => fault!("an SCD has the unknown direction {other}"),
        };
        let landing = word(scd_head::LANDING);
        let is_beside = landing == landing::BESIDE;
        let landing = match landing {
            landing::HALO | landing::BESIDE => Landing::Halo,
            landing::BUFFER => Landing::Buffer,
            landing::STREAM => Landing::Stream,
            landing::HELD => Landing::Held,
            _ => fault!("an SCD has the unknown landing {landing}"),
        };
        let array = self.array_mapping()?.clone();
        let home =
            mapping_at(word(scd_head::HOME)).map_or_else(Mapping::on_rank_zero, Mapping::clone);
        let n = usize::try_from(word(scd_head::VARIABLES))?;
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
            element_bytes: word(scd_head::ELEMENT_BYTES).max(0) as u64,
            flagged: word(scd_head::FLAGGED) != 0,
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
            format::COLLAPSED => Format::Collapsed,
            format::BLOCK => Format::Block,
            format::BLOCK_K => Format::BlockOf(k),
            format::CYCLIC => Format::Cyclic(k),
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
        subscript::CONSTANT => AlignSubscript::Constant(offset),
        subscript::REPLICATED => AlignSubscript::Replicated,
        _ => AlignSubscript::Affine {
            dimension: dimension as usize,
            stride,
            offset,
        },
    };
    words.as_chunks().0.iter().map(subscript).collect()
}
