//! What the mapping directives of a scope say, before it is built as ops.

use crate::analysis::mapping::{Format, at, default_grid, formats};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::variable::{Storage, identity, storage};
use crate::ir::Flag;
use crate::ir::{Builder, Location, Op, Result, Value, hlfir, hpf};
use crate::passes::build;
use crate::passes::directives::expect_rank;
use crate::passes::import::mapped;

use std::rc::Rc;

/// An array or template.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A declaration, or the directive of a template.
    Local(Op),
    Static(Storage),
}

impl Key {
    pub(super) fn of(declare: hlfir::Declare) -> Self {
        let component = declare.get(hpf::COMPONENT).map(|global| (global, 0));
        component
            .or_else(|| storage(declare))
            .map_or(Self::Local(*declare), Self::Static)
    }
}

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
pub(super) struct Along {
    /// `None` replicates.
    subscript: Option<Poly>,
    /// As `triplets` and `open` in `hpf.directive.align`.
    is_triplet: bool,
    is_open: bool,
}

impl Recipe {
    pub(super) fn target(&self) -> Option<Key> {
        match self {
            Self::Distribute(_) => None,
            Self::Align(target, _) => Some(*target),
        }
    }

    pub(super) fn rule(&self, bounds: &[Range], target: Option<Rc<Placement>>) -> Rule {
        let from_lower = |(d, range): (usize, &Range)| Poly::variable(d) - &range.lower;
        let positions: Vec<_> = bounds.iter().enumerate().map(from_lower).collect();
        let subscript = |(along, range): (&Along, &Range)| {
            let own = along.subscript.as_ref()?;
            let own = if along.is_triplet {
                at(own, &positions)
            } else {
                own.clone()
            };
            Some(if along.is_open {
                own + &range.lower
            } else {
                own
            })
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
        let mut polys = Vec::from_iter(self.bounds.iter().flat_map(|r| [&r.lower, &r.upper]));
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
        Vec::from_iter(polys.into_iter().flat_map(Poly::values).chain(values))
    }

    /// Whether it can be built in any procedure.
    pub(super) fn is_constant(&self) -> bool {
        self.values().is_empty()
    }

    pub(super) fn is_available_at(&self, op: Op) -> bool {
        let function = op.function().unwrap_or(op);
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

    /// Allocates storage for a mapped variable.
    pub(super) fn allocate(&self, b: Builder, declare: hlfir::Declare) -> Value {
        let (b, ty) = (b.located(self.location), declare.result().ty().element());
        let array = build::allocate(b, self.build(b), ty.mapped(self.bounds.len()));
        array
            .def()
            .inspect(|op| op.put(hpf::FAMILY, family(declare).as_deref()));
        array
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

/// The family of a variable's arrays. Those of a static allocatable are one, since many procedures see it.
pub(super) fn family(declare: hlfir::Declare) -> Option<String> {
    let is_shared = declare.has_flag(Flag::Allocatable)
        && !mapped::remaps(declare)
        && storage(declare).is_some();
    (declare.get(hpf::FAMILY).map(str::to_owned)).or_else(|| is_shared.then(|| identity(declare)))
}

/// The recipe of a DISTRIBUTE. `onto` has the extents of its processors.
pub(super) fn distribution(
    op: hpf::DirectiveDistribute,
    rank: usize,
    onto: Option<&Vec<Poly>>,
    ranks: u32,
) -> Result<Recipe> {
    let name = op.name();
    let mut formats = Vec::from_iter(formats(op.formats()).into_iter().zip(op.sizes().read()));
    if formats.is_empty() {
        formats = vec![(Format::Block, 1.into()); rank];
    }
    expect_rank(*op, name, rank, formats.len(), "formats")?;
    if let Some(k) = formats
        .iter()
        .filter_map(|own| own.1.constant())
        .find(|&k| k < 1)
    {
        return Err(op.error(format!(
            "the block size of '{name}' must be at least 1, but is {k}"
        )));
    }
    let axes = formats
        .iter()
        .filter(|own| own.0 != Format::Collapsed)
        .count();
    let grid = onto.cloned().unwrap_or_else(|| default_grid(ranks, axes));
    if let Some(processors) = op.onto().filter(|_| grid.len() != axes) {
        return Err(op.error(format!(
            "{axes} dimensions of '{name}' are distributed, but '{processors}' has rank {}",
            grid.len()
        )));
    }
    Ok(Recipe::Distribute(Rule::Distribute { formats, grid }))
}

/// The recipe of an ALIGN with a target of that rank.
pub(super) fn alignment(op: hpf::DirectiveAlign, target: Key, rank: usize) -> Result<Recipe> {
    let subscripts = op.subscripts().read();
    expect_rank(*op, op.target_name(), rank, subscripts.len(), "subscripts")?;
    let along = |(position, subscript)| Along {
        subscript: (!op.replicated().contains(&position)).then_some(subscript),
        is_triplet: op.triplets().contains(&position),
        is_open: op.open().contains(&position),
    };
    Ok(Recipe::Align(
        target,
        (0..).zip(subscripts).map(along).collect(),
    ))
}
