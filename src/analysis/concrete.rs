//! Mappings and SCDs as the index algebra takes them, where their operands are constants.

use super::mapping::{self as symbolic, ANY_RANKS, default_grid, formats};
use super::poly::{Atom, Poly};
use super::section::{self, Range};
use crate::ir::{Is, Op, Result, Value, comm, hpf};
use ccopt_mapping::{
    AlignSubscript, Distribution, Format, Interval, Mapping, MappingError, Scd, Subscript, Wrap,
};
use std::collections::HashMap;

/// Numbers that stand in for run-time values.
#[derive(Clone, Default)]
pub(crate) struct Bindings(pub HashMap<Value, i64>);

/// The number of ranks, as an expression.
pub(crate) fn rank_count(op: Op) -> Poly {
    default_grid(ranks(op).unwrap_or(1), 1).remove(0)
}

/// The module attribute `hpf.ranks`, as seen from any op.
pub(crate) fn ranks(op: Op) -> Result<u32> {
    if op.module().has(hpf::ANY_RANKS) {
        return Ok(ANY_RANKS);
    }
    let ranks = op.module().get(hpf::RANKS);
    let ranks = ranks.and_then(|ranks| u32::try_from(ranks).ok());
    ranks.ok_or_else(|| op.error("the module needs a number of ranks in `hpf.ranks`"))
}

/// The result of an `hpf.distribute` or `hpf.align`. `None` if it is not known before the run.
pub(crate) fn mapping(value: Value) -> Result<Option<Mapping>> {
    Bindings::default().mapping(value)
}

impl Bindings {
    pub(crate) fn apply(&self, poly: &Poly) -> Poly {
        poly.rewrite(&|atom| match atom {
            Atom::Value(value) => self.0.get(value).map(|&number| number.into()),
            _ => None,
        })
    }

    pub(crate) fn number(&self, poly: &Poly) -> Option<i64> {
        poly.constant().or_else(|| self.apply(poly).constant())
    }

    pub(crate) fn interval(&self, range: &Range) -> Option<Interval> {
        Some(Interval::new(
            self.number(&range.lower)?,
            self.number(&range.upper)?,
        ))
    }

    /// An expression in so many variables.
    pub(crate) fn subscript(&self, poly: &Poly, variables: usize) -> Option<Subscript> {
        let form = section::Subscript::of(&self.apply(poly), variables)?;
        let wrap = match &form.wrap {
            Some(wrap) => Some(Wrap {
                modulus: wrap.modulus.constant()?,
                scale: wrap.scale.constant()?,
                base: wrap.base.constant()?,
            }),
            None => None,
        };
        let coefficients = form.coefficients.iter().map(Poly::constant);
        Some(Subscript {
            constant: form.constant.constant()?,
            coefficients: coefficients.collect::<Option<_>>()?,
            wrap,
        })
    }

    pub(crate) fn mapping(&self, value: Value) -> Result<Option<Mapping>> {
        let Some(op) = value.def_as::<hpf::Placement>() else {
            return Ok(None);
        };
        let made = match op.view() {
            Is::HpfDistribute(op) => self.distributed(op, ranks(*op)?),
            Is::HpfAlign(op) => (self.mapping(op.target())?).and_then(|to| self.aligned(op, &to)),
            _ => None,
        };
        made.transpose().map_err(|cause| {
            let verb = if op.is(hpf::Align) {
                "align"
            } else {
                "distribute"
            };
            op.error(format!("cannot {verb} `{}`: {cause}", op.name()))
        })
    }

    /// What a `comm.scd` describes. `None` if it depends on values that are not bound.
    pub(crate) fn scd(&self, op: comm::Scd) -> Result<Option<Scd>> {
        let complete = |scd: Scd| {
            let variables = self.intervals(&op.ranges().read())?;
            let list = |all: Vec<Poly>| -> Option<Vec<_>> {
                let all = all.into_iter();
                all.map(|poly| self.subscript(&poly, variables.len()))
                    .collect()
            };
            Some(Scd {
                subscripts: list(op.subscripts().read())?,
                home_subscripts: list(op.home_subscripts().read())?,
                variables,
                ..scd
            })
        };
        Ok(self.scd_without_section(op)?.and_then(complete))
    }

    /// A `comm.scd` with no variables or subscripts yet, if its mappings are known.
    pub(crate) fn scd_without_section(&self, op: comm::Scd) -> Result<Option<Scd>> {
        let (array, home) = (self.mapping(op.array())?, self.mapping(op.home())?);
        let tracked = op.tracked().into_iter();
        Ok(array.zip(home).map(|(array, home)| Scd {
            direction: op.direction(),
            landing: op.landing(),
            element_bytes: op.bytes() as u64,
            flagged: op.flagged(),
            array,
            home,
            variables: Vec::new(),
            subscripts: Vec::new(),
            home_subscripts: Vec::new(),
            tracked: tracked.map(|at| usize::try_from(at).ok()).collect(),
            distances: op.beside(),
        }))
    }

    fn intervals(&self, ranges: &[Range]) -> Option<Vec<Interval>> {
        ranges.iter().map(|range| self.interval(range)).collect()
    }

    fn distributed(&self, op: hpf::Distribute, ranks: u32) -> Option<Made> {
        let grid = op.processors().def_as::<hpf::Processors>()?;
        let mut extents = grid.extents().read().into_iter();
        let sizes = op.sizes().read();
        let mut dimensions = Vec::new();
        let bounds = self.intervals(&op.bounds().read())?;
        for ((bounds, format), size) in bounds.into_iter().zip(formats(op.formats())).zip(sizes) {
            let format = match format {
                symbolic::Format::Collapsed => Format::Collapsed,
                symbolic::Format::Block => Format::Block,
                symbolic::Format::BlockK => Format::BlockOf(self.number(&size)?),
                symbolic::Format::Cyclic => Format::Cyclic(self.number(&size)?),
            };
            let processors = match format {
                Format::Collapsed => 1,
                _ => self.number(&extents.next()?)?,
            };
            dimensions.push(Distribution {
                bounds,
                format,
                processors,
            });
        }
        let ranks = if ranks == ANY_RANKS { u32::MAX } else { ranks };
        Some(Mapping::distribute(&dimensions, ranks))
    }

    fn aligned(&self, op: hpf::Align, target: &Mapping) -> Option<Made> {
        let bounds = self.intervals(&op.bounds().read())?;
        let replicated = op.replicated();
        let read = |(at, poly): (i64, Poly)| {
            if replicated.contains(&at) {
                return Some(AlignSubscript::Replicated);
            }
            let subscript = self.subscript(&poly, bounds.len())?;
            let (coefficients, offset) = (subscript.coefficients, subscript.constant);
            Some(match coefficients.iter().position(|&c| c != 0) {
                Some(dimension) => AlignSubscript::Affine {
                    dimension,
                    stride: coefficients[dimension],
                    offset,
                },
                None => AlignSubscript::Constant(offset),
            })
        };
        let subscripts = (0..).zip(op.subscripts().read()).map(read);
        let subscripts = subscripts.collect::<Option<Vec<_>>>()?;
        Some(Mapping::align(target, &bounds, &subscripts))
    }
}

type Made = std::result::Result<Mapping, MappingError>;
