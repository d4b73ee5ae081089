//! An SCD as a product of one-variable problems.
//!
//! A factor is one variable with the array and home dimensions that it alone
//! subscripts. A constant subscript is a factor of one value, and a subscript of
//! several variables is a factor whose values are a sumset. Each array dimension
//! and each grid axis belongs to one factor, so what passes between two ranks is
//! the product of what passes in each factor.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::mapping::Dimension;
use crate::progression::{Nest, Progression, Wide, gcd};
use crate::split::{Cut, split};
use crate::{
    Direction, Interval, Landing, Layout, Mapping, Membership, Rank, Scd, Subscript, Wrap, window,
};

/// Some values of one factor.
pub(crate) type Values = Rc<Vec<Nest>>;
/// The values of each factor.
pub(crate) type Product = Vec<Values>;

/// How a user indexes its copy of one dimension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lands {
    AtZero,
    AtVariable,
    AtElement,
    Unwrapped,
}

/// One dimension, subscripted by the value of its factor.
#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub number: usize,
    pub dimension: Dimension,
    pub lands: Lands,
    coefficient: Wide,
    constant: Wide,
    wrap: Option<Wrap>,
    distance: Wide,
}

impl Reference {
    fn new(mapping: &Mapping, number: usize, subscript: &Subscript, lands: Lands) -> Self {
        Self {
            number,
            dimension: mapping.dimensions[number],
            lands,
            coefficient: subscript
                .terms()
                .next()
                .map_or(0, |(_, coefficient)| coefficient.into()),
            constant: subscript.constant.into(),
            wrap: subscript.wrap,
            distance: 0,
        }
    }

    /// Where the owner of the element has what moves.
    pub fn source(&self, value: Wide) -> Wide {
        self.element(value) + self.distance
    }

    fn element(&self, value: Wide) -> Wide {
        let x = self.coefficient * value + self.constant;
        self.wrap.map_or(x, |wrap| {
            Wide::from(wrap.base) + Wide::from(wrap.scale) * x.rem_euclid(wrap.modulus.into())
        })
    }

    /// The slope and offset of the subscript without its modulus.
    pub fn unwrapped(&self) -> (Wide, Wide) {
        let (scale, base) = self
            .wrap
            .map_or((1, 0), |wrap| (wrap.scale.into(), wrap.base.into()));
        (
            scale * self.coefficient,
            scale * self.constant + base + self.distance,
        )
    }

    pub fn landing(&self, value: Wide) -> Wide {
        match self.lands {
            Lands::AtZero => 0,
            Lands::AtVariable => value,
            Lands::AtElement => self.element(value),
            Lands::Unwrapped => {
                let (slope, offset) = self.unwrapped();
                slope * value + offset
            }
        }
    }

    /// The slope and offset of the element over the positions of a stretch.
    fn along(&self, stretch: Progression) -> (Wide, Wide) {
        let first = self.element(stretch.first);
        (
            self.element(stretch.at(1.min(stretch.count - 1))) - first,
            first,
        )
    }

    /// Cuts `values` into stretches on which the element is affine.
    fn stretches(&self, values: Progression) -> Vec<Progression> {
        let Some(wrap) = self.wrap else {
            return vec![values];
        };
        let modulus = Wide::from(wrap.modulus);
        let x = values.map(self.coefficient, self.constant);
        let laps = x.first.div_euclid(modulus)..=x.last().div_euclid(modulus);
        let period = (modulus / gcd(x.step, modulus)).min(values.count);
        // Each residue class names one element, but lands in many places of a halo.
        let by_class = self.lands != Lands::Unwrapped || period == values.count;
        if by_class && period < laps.end() - laps.start() {
            return (0..period)
                .map(|first| values.every(first, period))
                .collect();
        }
        let lap = |lap| {
            values.clip(
                self.coefficient,
                self.constant,
                lap * modulus,
                (lap + 1) * modulus - 1,
            )
        };
        laps.map(lap)
            .filter(|stretch| !stretch.is_empty())
            .collect()
    }

    fn in_bounds(&self, stretch: Progression) -> Progression {
        let (slope, offset) = self.along(stretch);
        let Interval { lower, upper } = self.dimension.bounds;
        stretch.select(
            stretch
                .positions()
                .clip(slope, offset, lower.into(), upper.into()),
        )
    }
}

/// Splits `values` by the owners of each reference, keeping only what the rank
/// beside a reference owns. Gives the pieces by what the others add to a rank.
fn classify(
    values: &[Progression],
    references: &[(&Reference, Option<Rank>)],
) -> Vec<(Rank, Values)> {
    let mut stretches = values.to_vec();
    stretches.retain(|stretch| !stretch.is_empty());
    for (reference, _) in references {
        stretches = (stretches.into_iter())
            .flat_map(|stretch| reference.stretches(stretch))
            .map(|stretch| reference.in_bounds(stretch))
            .filter(|stretch| !stretch.is_empty())
            .collect();
    }
    let mut pieces = BTreeMap::<Rank, Vec<Nest>>::new();
    for stretch in stretches {
        let cut = |&(reference, rank): &(&Reference, Option<Rank>)| {
            let (slope, offset) = reference.along(stretch);
            let placement = reference.dimension.placement?.compose(slope, offset);
            Some(Cut {
                placement,
                wanted: rank.map(|rank| placement.axis.coordinate(rank)),
            })
        };
        let mut cuts: Vec<_> = references.iter().filter_map(cut).collect();
        split(stretch, &mut cuts, &mut |part, nest| {
            pieces.entry(part).or_default().push(nest)
        });
    }
    pieces
        .into_iter()
        .map(|(part, nests)| (part, Rc::new(nests)))
        .collect()
}

/// A variable, and the distributed home dimensions that it subscripts.
#[derive(Clone)]
struct Variable {
    range: Progression,
    homes: Vec<Reference>,
}

impl Variable {
    fn once() -> Self {
        Self {
            range: Progression::dense(0, 0),
            homes: Vec::new(),
        }
    }

    fn classify(
        &self,
        user: Option<Rank>,
        arrays: &[Reference],
        owner: Option<Rank>,
    ) -> Vec<(Rank, Values)> {
        let homes = self.homes.iter().map(|home| (home, user));
        let references: Vec<_> = homes
            .chain(arrays.iter().map(|array| (array, owner)))
            .collect();
        classify(&[self.range], &references)
    }

    fn used_by(&self, user: Rank) -> Values {
        self.classify(Some(user), &[], None)
            .pop()
            .unwrap_or_default()
            .1
    }
}

enum Domain {
    Variable(Variable),
    /// A constant, plus variables with their coefficients.
    Window(Wide, Vec<(Variable, Wide)>),
}

pub(crate) struct Factor {
    domain: Domain,
    pub references: Vec<Reference>,
}

impl Factor {
    /// The values that `user` needs, by owner, or those of one `owner`.
    fn by_owner(&self, user: Rank, owner: Option<Rank>) -> Vec<(Rank, Values)> {
        let (constant, terms) = match &self.domain {
            Domain::Variable(variable) => {
                return variable.classify(Some(user), &self.references, owner);
            }
            Domain::Window(constant, terms) => (*constant, terms),
        };
        let mut values = vec![Progression::dense(constant, constant)];
        for (variable, coefficient) in terms {
            let used = variable.used_by(user);
            let parts = used.iter().flat_map(|nest| nest.progressions());
            let term: Vec<_> = parts.map(|part| part.map(*coefficient, 0)).collect();
            values = window::sum(&values, &term);
        }
        let reference = &self.references[0];
        if let Some(wrap) = reference
            .wrap
            .filter(|_| reference.lands == Lands::AtElement)
        {
            // Values a whole modulus apart name one element, which travels once.
            let remainder = Reference {
                wrap: Some(Wrap {
                    scale: 1,
                    base: 0,
                    ..wrap
                }),
                ..*reference
            };
            let remainders = values
                .iter()
                .flat_map(|&part| remainder.stretches(part))
                .map(|stretch| {
                    let (slope, offset) = remainder.along(stretch);
                    stretch.positions().map(slope, offset)
                });
            values = window::union(&remainders.collect::<Vec<_>>());
        }
        classify(&values, &[(reference, owner)])
    }

    /// The storage that `user` needs for one of this factor's references.
    fn buffer_layout(&self, reference: &Reference, user: Rank) -> Layout {
        match (&self.domain, reference.lands) {
            (_, Lands::AtZero) => Layout::dense(Interval::new(0, 0)),
            (Domain::Variable(variable), Lands::AtVariable) => {
                let used = reach(&variable.used_by(user), |value| value);
                let ends = (!used.is_empty()).then_some((used.lower.into(), used.upper.into()));
                let placement = variable.homes.first().and_then(|home| {
                    Some(
                        home.dimension
                            .placement?
                            .compose(home.coefficient, home.constant),
                    )
                });
                placement.map_or(Layout::dense(used), |placement| {
                    Layout::placed(placement, ends)
                })
            }
            _ => Layout::dense(
                (self.by_owner(user, None).iter())
                    .map(|(_, values)| reach(values, |value| reference.landing(value)))
                    .fold(Interval::EMPTY, Interval::hull),
            ),
        }
    }
}

/// The least interval that holds `affine` of every value.
pub(crate) fn reach(values: &[Nest], affine: impl Fn(Wide) -> Wide) -> Interval {
    let corners = values.iter().flat_map(|nest| nest.corners()).map(affine);
    corners
        .map(|at| Interval::between(at, at))
        .fold(Interval::EMPTY, Interval::hull)
}

/// A valid SCD, taken apart.
pub(crate) struct Factored {
    pub scd: Scd,
    /// In the order of their first dimensions, which is the order of memory.
    pub factors: Vec<Factor>,
    /// Variables that choose users, but no element on their own.
    guards: Vec<Variable>,
}

impl Factored {
    pub fn new(mut scd: Scd) -> Self {
        if scd.landing == Landing::Stream {
            scd.home = Mapping::on_rank_zero();
            scd.home_subscripts.clear();
        }
        let variable = |&range: &Interval| Variable {
            range: range.into(),
            homes: Vec::new(),
        };
        let mut variables: Vec<_> = scd.variables.iter().map(variable).collect();
        let mut constants = Variable::once();
        for (number, subscript) in scd.home_subscripts.iter().enumerate() {
            if scd.home.is_distributed(number) {
                let variable = subscript
                    .terms()
                    .next()
                    .map_or(&mut constants, |(v, _)| &mut variables[v]);
                variable.homes.push(Reference::new(
                    &scd.home,
                    number,
                    subscript,
                    Lands::AtElement,
                ));
            }
        }

        let halo = scd.landing.is_in_halo();
        let mut factors = Vec::<Factor>::new();
        let mut factor_of = vec![None::<usize>; variables.len()];
        for (number, subscript) in scd.subscripts.iter().enumerate() {
            let lands = if halo {
                Lands::Unwrapped
            } else {
                Lands::AtElement
            };
            let mut reference = Reference::new(&scd.array, number, subscript, lands);
            reference.distance = scd.distances.get(number).map_or(0, |&far| far.into());
            let terms: Vec<_> = subscript.terms().collect();
            let domain = match terms[..] {
                [] => {
                    reference.lands = if halo { lands } else { Lands::AtZero };
                    Domain::Variable(Variable::once())
                }
                [(v, _)] if !repeats_elements(&scd, number, v) => {
                    if scd.tracked(number).is_some() {
                        let again = (0..number).any(|earlier| {
                            scd.tracked(earlier) == Some(v)
                                && scd.subscripts[earlier].terms().count() == 1
                        });
                        reference.lands = if again {
                            Lands::AtZero
                        } else {
                            Lands::AtVariable
                        };
                    }
                    if let Some(factor) = factor_of[v] {
                        factors[factor].references.push(reference);
                        continue;
                    }
                    factor_of[v] = Some(factors.len());
                    Domain::Variable(variables[v].clone())
                }
                _ => {
                    (reference.coefficient, reference.constant) = (1, 0);
                    let terms = terms.iter().map(|&(v, c)| (variables[v].clone(), c.into()));
                    Domain::Window(subscript.constant.into(), terms.collect())
                }
            };
            factors.push(Factor {
                domain,
                references: vec![reference],
            });
        }
        let unused = variables
            .into_iter()
            .zip(factor_of)
            .filter(|(_, factor)| factor.is_none());
        let guards = unused
            .map(|(variable, _)| variable)
            .chain([constants])
            .collect();
        Self {
            scd,
            factors,
            guards,
        }
    }

    fn may_use(&self, user: Rank) -> bool {
        match self.scd.home.membership(user) {
            Membership::Outside => false,
            Membership::Replica => self.scd.direction == Direction::Fetch,
            Membership::First => true,
        }
    }

    fn uses(&self, user: Rank) -> bool {
        self.may_use(user)
            && self
                .guards
                .iter()
                .all(|guard| !guard.used_by(user).is_empty())
    }

    /// The owners that `user` deals with, and the elements of each.
    pub fn owners_for(&self, user: Rank) -> Vec<(Rank, Product)> {
        if !self.uses(user) {
            return Vec::new();
        }
        let array = &self.scd.array;
        let replicas = match self.scd.direction {
            Direction::Fetch => vec![array.replica_of(user)],
            Direction::Store => array.replicas(),
        };
        let choices: Vec<_> = self
            .factors
            .iter()
            .map(|factor| factor.by_owner(user, None))
            .collect();
        combine(
            replicas.iter().map(|replica| replica + array.fixed_part()),
            &choices,
        )
    }

    /// The users that `owner` deals with: the converse of [`Self::owners_for`].
    pub fn users_of(&self, owner: Rank) -> Vec<(Rank, Product)> {
        let Scd {
            array,
            home,
            direction,
            ..
        } = &self.scd;
        if array.membership(owner) == Membership::Outside {
            return Vec::new();
        }
        let factors = self.factors.iter().map(|factor| match &factor.domain {
            Domain::Variable(variable) => variable.classify(None, &factor.references, Some(owner)),
            // Its values depend on the whole user, so they are filled in below.
            Domain::Window(..) => vec![Default::default()],
        });
        let guards = self
            .guards
            .iter()
            .map(|guard| guard.classify(None, &[], None));
        let choices: Vec<_> = factors.chain(guards).collect();
        let replicas = if *direction == Direction::Fetch {
            home.replicas()
        } else {
            vec![0]
        };
        let mut users = combine(
            replicas.iter().map(|replica| replica + home.fixed_part()),
            &choices,
        );
        users.retain_mut(|(user, product)| {
            if *direction == Direction::Fetch && array.replica_of(*user) != array.replica_of(owner)
            {
                return false;
            }
            product.truncate(self.factors.len());
            self.factors.iter().zip(product).all(|(factor, values)| {
                if let Domain::Window(..) = factor.domain {
                    *values = factor
                        .by_owner(*user, Some(owner))
                        .pop()
                        .unwrap_or_default()
                        .1;
                }
                !values.is_empty()
            })
        });
        users
    }

    /// The buffer of `user`. It does not depend on the direction.
    pub fn buffer_layout(&self, user: Rank) -> Vec<Layout> {
        let member = self.scd.home.membership(user) != Membership::Outside;
        let idle = !member
            || self
                .guards
                .iter()
                .any(|guard| guard.used_by(user).is_empty());
        let mut layouts = vec![Layout::dense(Interval::EMPTY); self.scd.array.rank()];
        for factor in &self.factors {
            for reference in &factor.references {
                let layout = factor.buffer_layout(reference, user);
                let held = if idle { Interval::EMPTY } else { layout.held };
                layouts[reference.number] = Layout { held, ..layout };
            }
        }
        layouts
    }
}

/// Whether two values of `variable` land on one place of a buffer, with only
/// dimension `number` to tell them apart. A window then sends the element once.
fn repeats_elements(scd: &Scd, number: usize, variable: usize) -> bool {
    let subscript = &scd.subscripts[number];
    let uses = |other: &&Subscript| other.terms().any(|(v, _)| v == variable);
    let repeats = |wrap: Wrap| {
        let modulus = Wide::from(wrap.modulus);
        let period = modulus / gcd(subscript.coefficients[variable].into(), modulus);
        Wide::from(scd.variables[variable].len()) > period
    };
    !scd.landing.is_in_halo()
        && scd.tracked(number).is_none()
        && subscript.wrap.is_some_and(repeats)
        && scd.subscripts.iter().filter(uses).count() == 1
}

/// Every way to take one of `bases` and one choice for each factor.
fn combine(
    bases: impl Iterator<Item = Rank>,
    choices: &[Vec<(Rank, Values)>],
) -> Vec<(Rank, Product)> {
    let ways: usize = choices.iter().map(Vec::len).product();
    let way = |(mut rank, mut way): (Rank, usize)| {
        let mut choose = |options: &Vec<(Rank, Values)>| {
            let (part, values) = &options[way % options.len()];
            way /= options.len();
            rank += part;
            values.clone()
        };
        let product = choices.iter().map(&mut choose).collect();
        (rank, product)
    };
    bases
        .flat_map(|base| (0..ways).map(move |way| (base, way)))
        .map(way)
        .collect()
}
