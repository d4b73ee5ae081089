//! What the mapping directives of a scope say, before it is built as ops.

use super::mapper::Key;
use super::markers::Directive;
use crate::analysis::concrete;
use crate::analysis::mapping::Format;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Location, Op, Result, Value};
use crate::passes::build;
use ccopt_directives::{self as directives, AlignSource, AlignSubscript, Arg, Bounds};
use std::rc::Rc;

/// Where the elements of an array or template go.
#[derive(Clone)]
pub(super) struct Placement {
    pub name: String,
    pub location: Location,
    pub bounds: Vec<Range>,
    pub rule: Rule,
}

#[derive(Clone)]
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
    /// Wherever the elements of a Fortran array are, which is known once statements are lowered.
    Beside(Value),
}

/// A rule, before the bounds of its array are known.
pub(super) enum Recipe {
    Distribute(Rule),
    Align(Key, Vec<Along>),
}

/// A subscript of an align target.
pub(super) enum Along {
    Fixed(Poly),
    Triplet {
        dimension: usize,
        lower: Option<Poly>,
        stride: Poly,
    },
    Replicated,
}

impl Recipe {
    pub(super) fn target(&self) -> Option<Key> {
        match self {
            Self::Distribute(_) => None,
            Self::Align(target, _) => Some(*target),
        }
    }

    pub(super) fn rule(&self, bounds: &[Range], target: Option<Rc<Placement>>) -> Rule {
        let subscript = |(along, range): (&Along, &Range)| match along {
            Along::Fixed(subscript) => Some(subscript.clone()),
            Along::Triplet {
                dimension,
                lower,
                stride,
            } => {
                let position = Poly::variable(*dimension) - &bounds[*dimension].lower;
                Some(position * stride + lower.as_ref().unwrap_or(&range.lower))
            }
            Along::Replicated => None,
        };
        match (self, target) {
            (Self::Distribute(rule), _) => rule.clone(),
            (Self::Align(_, along), target) => {
                let target = target.expect("an alignment has a target");
                let subscripts = along.iter().zip(&target.bounds).map(subscript).collect();
                Rule::Align { target, subscripts }
            }
        }
    }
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
            Rule::Beside(_) => false,
        }
    }

    /// The values of the program on which it depends.
    fn values(&self) -> Vec<Value> {
        let mut polys: Vec<_> = self
            .bounds
            .iter()
            .flat_map(|range| [&range.lower, &range.upper])
            .collect();
        let values = match &self.rule {
            Rule::Distribute { formats, grid } => {
                polys.extend(formats.iter().map(|(_, k)| k).chain(grid));
                Vec::new()
            }
            Rule::Align { target, subscripts } => {
                polys.extend(subscripts.iter().flatten());
                target.values()
            }
            Rule::Beside(variable) => vec![*variable],
        };
        polys
            .into_iter()
            .flat_map(Poly::values)
            .chain(values)
            .collect()
    }

    /// Whether it can be built in any procedure.
    pub(super) fn is_constant(&self) -> bool {
        self.values().is_empty()
    }

    pub(super) fn is_available_at(&self, op: Op) -> bool {
        let function = op.enclosing("func.func").unwrap_or(op);
        self.values()
            .iter()
            .all(|value| value.is_defined_in(function) && value.dominates(op))
    }

    /// The same alignments, onto another ultimate target.
    pub(super) fn rerooted(&self, root: &Rc<Placement>) -> Rc<Placement> {
        match &self.rule {
            Rule::Align { target, subscripts } => {
                let rule = Rule::Align {
                    target: target.rerooted(root),
                    subscripts: subscripts.clone(),
                };
                Self {
                    rule,
                    ..self.clone()
                }
                .into()
            }
            _ => root.clone(),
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
            Rule::Beside(variable) => build::inherit(b, &self.name, &self.bounds, *variable),
        }
    }
}

impl Directive {
    pub(super) fn ranges(&self, bounds: &[Bounds]) -> Result<Vec<Range>> {
        let range = |b: &Bounds| Ok(Range::new(self.integer(b.lower)?, self.integer(b.upper)?));
        bounds.iter().map(range).collect()
    }

    /// The recipe of a DISTRIBUTE. `onto` is the name and extents of its processors.
    pub(super) fn distribution(
        &self,
        (name, rank): (&str, usize),
        formats: Option<&[directives::Format]>,
        onto: Option<(&str, &[Poly])>,
        ranks: u32,
    ) -> Result<Recipe> {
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
            None => concrete::default_grid(ranks, axes),
        };
        Ok(Recipe::Distribute(Rule::Distribute { formats, grid }))
    }

    /// The recipe of an ALIGN. The target comes with its name and rank.
    pub(super) fn alignment(
        &self,
        (name, rank): (&str, usize),
        sources: Option<&[AlignSource]>,
        (target, target_name, target_rank): (Key, &str, usize),
        subscripts: Option<&[AlignSubscript]>,
    ) -> Result<Recipe> {
        let colons = vec![AlignSource::Colon; rank];
        let sources = sources.unwrap_or(&colons);
        self.expect_rank(name, rank, sources.len(), "subscripts")?;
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
        self.expect_rank(target_name, target_rank, subscripts.len(), "subscripts")?;
        let given = |arg: Option<Arg>| arg.map(|arg| self.integer(arg)).transpose();
        let along = |subscript: &AlignSubscript| match *subscript {
            AlignSubscript::Affine { dimension, .. }
            | AlignSubscript::Triplet { dimension, .. }
                if dimension >= rank =>
            {
                Err(self
                    .call
                    .error(format!("'{name}' has only {rank} dimensions")))
            }
            AlignSubscript::Affine {
                dimension,
                at_zero,
                at_one,
            } => {
                let offset = self.integer(at_zero)?;
                Ok(Along::Fixed(
                    (self.integer(at_one)? - &offset) * Poly::variable(dimension) + offset,
                ))
            }
            AlignSubscript::Triplet {
                dimension,
                lower,
                stride,
                ..
            } => Ok(Along::Triplet {
                dimension,
                lower: given(lower)?,
                stride: given(stride)?.unwrap_or(1.into()),
            }),
            AlignSubscript::Constant(cell) => self.integer(cell).map(Along::Fixed),
            AlignSubscript::Replicated => Ok(Along::Replicated),
        };
        Ok(Recipe::Align(
            target,
            subscripts.iter().map(along).collect::<Result<_>>()?,
        ))
    }

    fn expect_rank(&self, name: &str, rank: usize, given: usize, what: &str) -> Result<()> {
        if rank == given {
            return Ok(());
        }
        let message = format!("'{name}' has rank {rank}, but the directive gives {given} {what}");
        Err(self.call.error(message))
    }
}
