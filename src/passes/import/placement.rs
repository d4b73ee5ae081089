//! What the mapping directives of a scope say, before it is built as ops.

use super::markers::Directive;
use crate::analysis::mapping::Format;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Location, Result, Value};
use crate::passes::build;
use ccopt_directives::{self as directives, AlignSource, AlignSubscript, Arg, Bounds};
use std::rc::Rc;

/// Where the elements of an array or template go.
pub(super) struct Placement {
    pub name: String,
    pub location: Location,
    pub bounds: Vec<Range>,
    pub rule: Rule,
}

pub(super) enum Rule {
    Distribute {
        formats: Vec<(Format, Poly)>,
        grid: Vec<Poly>,
    },
    Align {
        target: Rc<Placement>,
        /// `None` replicates.
        subscripts: Vec<Option<Poly>>,
    },
}

impl Placement {
    /// Something that no directive distributes.
    pub(super) fn replicated(name: &str, location: Location, bounds: Vec<Range>) -> Self {
        Self {
            name: name.to_owned(),
            location,
            rule: Rule::Distribute {
                formats: vec![(Format::Collapsed, 1.into()); bounds.len()],
                grid: Vec::new(),
            },
            bounds,
        }
    }

    pub(super) fn is_replicated(&self) -> bool {
        match &self.rule {
            Rule::Distribute { grid, .. } => grid.is_empty(),
            Rule::Align { target, .. } => target.is_replicated(),
        }
    }

    /// Whether it can be built in any procedure.
    pub(super) fn is_constant(&self) -> bool {
        let fixed = |poly: &Poly| poly.values().is_empty();
        self.bounds
            .iter()
            .all(|range| fixed(&range.lower) && fixed(&range.upper))
            && match &self.rule {
                Rule::Distribute { formats, grid } => {
                    formats.iter().map(|(_, k)| k).chain(grid).all(fixed)
                }
                Rule::Align { target, subscripts } => {
                    target.is_constant() && subscripts.iter().flatten().all(fixed)
                }
            }
    }

    pub(super) fn build(&self, b: Builder) -> Value {
        let b = b.located(self.location);
        match &self.rule {
            Rule::Distribute { formats, grid } => {
                build::distribute(b, &self.name, &self.bounds, formats, grid)
            }
            Rule::Align { target, subscripts } => {
                build::align(b, &self.name, &self.bounds, target.build(b), subscripts)
            }
        }
    }
}

impl Directive {
    pub(super) fn ranges(&self, bounds: &[Bounds]) -> Result<Vec<Range>> {
        let range = |b: &Bounds| Ok(Range::new(self.integer(b.lower)?, self.integer(b.upper)?));
        bounds.iter().map(range).collect()
    }

    /// The rule of a DISTRIBUTE. `onto` is the name and extents of its processors.
    pub(super) fn distribution(
        &self,
        (name, rank): (&str, usize),
        formats: Option<&[directives::Format]>,
        onto: Option<(&str, &[Poly])>,
        ranks: u32,
    ) -> Result<Rule> {
        let blocks = vec![directives::Format::Block(None); rank];
        let formats = formats.unwrap_or(&blocks);
        self.expect_rank(name, rank, formats.len(), "formats")?;
        let size = |arg: Option<Arg>| {
            let size = arg.map_or(Ok(1.into()), |arg| self.integer(arg))?;
            match size.constant() {
                Some(k @ ..1) => Err(self.call.error(format!(
                    "the block size of '{name}' must be at least 1, but is {k}"
                ))),
                _ => Ok(size),
            }
        };
        let format = |format: &directives::Format| match *format {
            directives::Format::Collapsed => Ok((Format::Collapsed, 1.into())),
            directives::Format::Block(None) => Ok((Format::Block, 1.into())),
            directives::Format::Block(k) => Ok((Format::BlockK, size(k)?)),
            directives::Format::Cyclic(k) => Ok((Format::Cyclic, size(k)?)),
        };
        let formats: Vec<_> = formats.iter().map(format).collect::<Result<_>>()?;
        let axes = formats
            .iter()
            .filter(|(format, _)| *format != Format::Collapsed)
            .count();
        let grid = match onto {
            Some((processors, extents)) if extents.len() != axes => {
                return Err(self.call.error(format!(
                    "{axes} dimensions of '{name}' are distributed, but '{processors}' has rank {}",
                    extents.len()
                )));
            }
            Some((_, extents)) => extents.to_vec(),
            None => (ccopt_mapping::default_grid(ranks, axes).into_iter())
                .map(|extent| i64::from(extent).into())
                .collect(),
        };
        Ok(Rule::Distribute { formats, grid })
    }

    /// The rule of an ALIGN.
    pub(super) fn alignment(
        &self,
        (name, bounds): (&str, &[Range]),
        sources: Option<&[AlignSource]>,
        target: Rc<Placement>,
        subscripts: Option<&[AlignSubscript]>,
    ) -> Result<Rule> {
        let colons = vec![AlignSource::Colon; bounds.len()];
        let sources = sources.unwrap_or(&colons);
        self.expect_rank(name, bounds.len(), sources.len(), "subscripts")?;
        let triplets: Vec<_> = (0..sources.len())
            .filter(|&dimension| sources[dimension] == AlignSource::Colon)
            .map(|dimension| AlignSubscript::Triplet {
                dimension,
                lower: None,
                upper: None,
                stride: None,
            })
            .collect();
        let subscripts = subscripts.unwrap_or(&triplets);
        self.expect_rank(
            &target.name,
            target.bounds.len(),
            subscripts.len(),
            "subscripts",
        )?;
        let or = |arg: Option<Arg>, default: Poly| arg.map_or(Ok(default), |a| self.integer(a));
        let subscript = |(subscript, along): (&AlignSubscript, &Range)| match *subscript {
            AlignSubscript::Affine { dimension, .. }
            | AlignSubscript::Triplet { dimension, .. }
                if dimension >= bounds.len() =>
            {
                Err(self
                    .call
                    .error(format!("'{name}' has only {} dimensions", bounds.len())))
            }
            AlignSubscript::Affine {
                dimension,
                at_zero,
                at_one,
            } => {
                let offset = self.integer(at_zero)?;
                Ok(Some(
                    (self.integer(at_one)? - &offset) * Poly::variable(dimension) + offset,
                ))
            }
            AlignSubscript::Triplet {
                dimension,
                lower,
                stride,
                ..
            } => {
                let position = Poly::variable(dimension) - &bounds[dimension].lower;
                Ok(Some(
                    position * or(stride, 1.into())? + or(lower, along.lower.clone())?,
                ))
            }
            AlignSubscript::Constant(cell) => self.integer(cell).map(Some),
            AlignSubscript::Replicated => Ok(None),
        };
        let subscripts = subscripts.iter().zip(&target.bounds).map(subscript);
        let subscripts = subscripts.collect::<Result<_>>()?;
        Ok(Rule::Align { target, subscripts })
    }

    fn expect_rank(&self, name: &str, rank: usize, given: usize, what: &str) -> Result<()> {
        if rank == given {
            return Ok(());
        }
        let message = format!("'{name}' has rank {rank}, but the directive gives {given} {what}");
        Err(self.call.error(message))
    }
}
