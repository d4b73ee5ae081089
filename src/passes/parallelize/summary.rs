//! A section that holds every element that some references use, as a function of the axes.

use super::Verdict;
use super::choices;
use super::home::Home;
use super::survey::{Survey, Use};
use crate::analysis::bounds::Bounds;
use crate::analysis::mapping::WIDEST_HALO;
use crate::analysis::memory;
use crate::analysis::nest::Nest;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::{Range, Subscript};
use crate::ir::hpf::Mode;
use crate::ir::{Value, hpf};
use indexmap::{IndexMap, IndexSet};

/// The length that the cost takes a range to have, if it is known only at run time.
const LIKELY_LENGTH: f64 = 1000.0;
/// What an element costs if only the edges of blocks move, against 1 if all do.
const SHIFT_COST: f64 = 0.05;
/// The same for one that an inspector must find.
const IRREGULAR_COST: f64 = 4.0;

/// The operands of an `hpf.access`.
pub(super) struct Summary {
    pub array: Value,
    pub mode: Mode,
    pub subscripts: Vec<Poly>,
    /// The axes come first.
    pub ranges: Vec<Range>,
    pub is_local: bool,
    pub is_carried: bool,
    /// The number in the nest of each variable.
    pub numbers: Vec<usize>,
    /// Whether a distributed subscript was replaced by all values that it may have.
    pub is_widened: bool,
    /// Whether only the run tells which of the elements are used.
    pub is_irregular: bool,
    /// The operator by which the references only accumulate into the array.
    pub operator: Option<hpf::Operator>,
    pub elements: IndexSet<hpf::Pick>,
    /// An estimate of the elements that move.
    pub cost: f64,
}

/// The variables of a summary, by their numbers in the nest. New ones follow the nest's own.
struct Variables<'a> {
    nest: &'a Nest,
    ranges: IndexMap<usize, Range>,
}

impl Summary {
    pub(super) fn of(survey: &Survey, home: &Home, uses: &[&Use], is_local: bool) -> Verdict<Self> {
        let (nest, first) = (&survey.nest, uses[0]);
        let mut variables = Variables {
            nest,
            ranges: home.axes.clone(),
        };
        let (mut is_exact, mut is_widened) = (true, false);
        let mut subscripts = Vec::new();
        for (dimension, bounds) in first.layout.bounds.iter().enumerate() {
            let subscript = &first.reference.subscripts[dimension];
            let is_in_window = !is_local && window_start(nest, home, subscript) != *subscript;
            if let Some(subscript) = (!is_in_window)
                .then(|| variables.exactly(uses, dimension))
                .flatten()
            {
                subscripts.push(subscript);
                continue;
            }
            is_exact = false;
            let near = variables.near_axes(home, uses, dimension);
            if let Some(subscript) =
                near.or_else(|| variables.in_halo(survey, home, uses, dimension))
            {
                subscripts.push(subscript);
                continue;
            }
            let hull = hull(nest, uses, |used| {
                used.reference.subscripts[dimension].clone()
            });
            if !is_local && first.layout.is_spread(dimension) {
                let name = memory::name(first.array);
                let is_known = |used: &&Use| !used.is_indirect(nest);
                if home.follows_root && (hull.is_none() || !uses.iter().all(is_known)) {
                    return Ok(Self::irregular(survey, home, uses, None));
                }
                is_widened = true;
                if hull.is_none() {
                    let problem = if uses.iter().all(is_known) {
                        "has no known bounds"
                    } else {
                        "depends on data"
                    };
                    return Err(format!(
                        "a subscript of '{name}' {problem} in a distributed dimension"
                    ));
                }
            }
            subscripts
                .push(variables.add(hull.map_or(bounds.clone(), |hull| hull.intersection(bounds))));
        }
        let mode = match uses {
            _ if uses.iter().all(|used| !used.reference.touch.writes) => Mode::Read,
            [only] if is_exact && variables.sets_all(only) => Mode::Write,
            _ => Mode::Update,
        };
        if let [only] = uses {
            nest.guards(only.reference.op)
                .iter()
                .for_each(|fact| variables.narrow(fact));
        }

        let mut cost = if is_local {
            0.0
        } else {
            variables.volume(&subscripts)
        };
        let shifts = first.layout.owners(&subscripts).shifts_from(&home.owners);
        if mode != Mode::Read {
            cost *= 2.0;
        } else if shifts.is_some_and(|shifts| shifts.iter().all(|shift| shift.constant().is_some()))
        {
            cost *= SHIFT_COST;
        }
        Ok(Self {
            array: first.array,
            mode,
            subscripts: subscripts
                .iter()
                .map(|subscript| renumber(subscript, &variables.ranges))
                .collect(),
            numbers: variables.ranges.keys().copied().collect(),
            ranges: variables.ranges.into_values().collect(),
            is_carried: false,
            is_local,
            is_widened,
            is_irregular: false,
            operator: None,
            elements: uses.iter().map(|used| used.element).collect(),
            cost,
        })
    }

    /// The summary of references that may use any elements.
    pub(super) fn irregular(
        survey: &Survey,
        home: &Home,
        uses: &[&Use],
        operator: Option<hpf::Operator>,
    ) -> Self {
        let (first, axes) = (uses[0], home.axes.len());
        let bounds = first.layout.bounds.iter();
        let writes = uses.iter().any(|used| used.reference.touch.writes);
        let trips = |&number: &usize| {
            let hull = survey.nest.levels[number].hull.as_ref();
            let length = hull.and_then(|hull| hull.length().constant());
            length.map_or(LIKELY_LENGTH, |n| n.max(1) as f64)
        };
        Self {
            array: first.array,
            mode: if writes { Mode::Update } else { Mode::Read },
            subscripts: (axes..axes + bounds.len()).map(Poly::variable).collect(),
            ranges: home.axes.values().chain(bounds).cloned().collect(),
            is_local: false,
            is_carried: false,
            numbers: Vec::new(),
            is_widened: false,
            is_irregular: true,
            operator,
            elements: uses.iter().map(|used| used.element).collect(),
            cost: IRREGULAR_COST * first.reference.loops.iter().map(trips).product::<f64>(),
        }
    }

    /// Whether this summary can stand for the references of another too.
    pub(super) fn can_absorb(&self, other: &Self) -> bool {
        (self.array, self.mode, self.is_local) == (other.array, other.mode, other.is_local)
            && self.is_carried == other.is_carried
            && (self.mode == Mode::Read || self.is_local)
            && (&self.subscripts, &self.ranges) == (&other.subscripts, &other.ranges)
    }
}

/// Numbers the variables of an expression by their positions in `ranges`.
pub(super) fn renumber(poly: &Poly, ranges: &IndexMap<usize, Range>) -> Poly {
    poly.rewrite(&|atom| match atom {
        Atom::Variable(number) => ranges.get_index_of(number).map(Poly::variable),
        _ => None,
    })
}

/// Fixed bounds of an expression of each reference.
fn hull(nest: &Nest, uses: &[&Use], of: impl Fn(&Use) -> Poly) -> Option<Range> {
    let ranges = uses
        .iter()
        .map(|used| nest.bounds(used.reference.op).range(&of(used)));
    ranges
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .reduce(|a, b| a.hull(&b))
}

impl Variables<'_> {
    fn add(&mut self, range: Range) -> Poly {
        let number = self.nest.levels.len() + self.ranges.len();
        self.ranges.insert(number, range);
        Poly::variable(number)
    }

    /// Takes in the variables of those loops, if all have fixed bounds.
    fn include(&mut self, numbers: &[usize]) -> Option<()> {
        let new = numbers
            .iter()
            .filter(|number| !self.ranges.contains_key(*number));
        let new = new.map(|&number| Some((number, self.nest.levels[number].hull.clone()?)));
        let new: Vec<_> = new.collect::<Option<_>>()?;
        self.ranges.extend(new);
        Some(())
    }

    /// The subscript that all references have, if the index algebra takes it.
    fn exactly(&mut self, uses: &[&Use], dimension: usize) -> Option<Poly> {
        let subscript = &uses[0].reference.subscripts[dimension];
        let is_shared = uses
            .iter()
            .all(|used| used.reference.subscripts[dimension] == *subscript);
        Subscript::of(subscript, self.nest.levels.len())
            .filter(|_| is_shared && subscript.is_invariant_in(self.nest.root))?;
        self.include(&subscript.variables())?;
        Some(subscript.clone())
    }

    /// A linear function of the axes, plus a new variable for the references' distances from it.
    fn near_axes(&mut self, home: &Home, uses: &[&Use], dimension: usize) -> Option<Poly> {
        let subscript = &uses[0].reference.subscripts[dimension];
        let centre = linear_part(&window_start(self.nest, home, subscript), home)
            .filter(|part| part.is_invariant_in(self.nest.root))?;
        let distance = |used: &Use| distance(&used.reference.subscripts[dimension], &centre);
        let range = hull(self.nest, uses, distance)?;
        let has_axis = |used: &&Use| {
            distance(used)
                .variables()
                .iter()
                .any(|v| home.axes.contains_key(v))
        };
        let is_short = range.length().constant().is_some_and(|length| length < 100);
        (is_short || !uses.iter().any(has_axis)).then(|| centre + self.add(range))
    }

    /// The same for subscripts that conditions choose, or that are clamped, if the distances have
    /// small constant bounds.
    fn in_halo(
        &mut self,
        survey: &Survey,
        home: &Home,
        uses: &[&Use],
        dimension: usize,
    ) -> Option<Poly> {
        let (mut centre, mut distances) = (None, Vec::new());
        for used in uses {
            let known = self.nest.bounds(used.reference.op);
            for subscript in choices::of(survey, &used.reference.subscripts[dimension])? {
                centre = centre.or_else(|| linear_part(&subscript, home));
                distances.extend(constant_bounds(
                    &known,
                    &distance(&subscript, centre.as_ref()?),
                ));
            }
        }
        let distances: Vec<_> = distances.into_iter().collect::<Option<_>>()?;
        let (&least, &most) = distances.iter().min().zip(distances.iter().max())?;
        let centre = centre.filter(|part| part.is_invariant_in(self.nest.root))?;
        (-WIDEST_HALO <= least && most <= WIDEST_HALO)
            .then(|| centre + self.add(Range::new(least, most)))
    }

    /// Whether a reference sets every element of its summary, and reads none.
    fn sets_all(&mut self, used: &Use) -> bool {
        let reference = &used.reference;
        let mut seen = IndexSet::new();
        let is_own = |subscript: &Poly| match subscript.variables()[..] {
            [] => true,
            [number] => {
                subscript.linear_in(&Atom::Variable(number)).is_some() && seen.insert(number)
            }
            _ => false,
        };
        reference.overwrites
            && reference.is_certain(self.nest)
            && reference
                .loops
                .iter()
                .all(|&number| self.nest.levels[number].is_exact())
            && reference.subscripts.iter().all(is_own)
            && self.include(&reference.loops).is_some()
    }

    /// Leaves out the values of a variable that would make `fact` negative.
    fn narrow(&mut self, fact: &Poly) {
        if let [number] = fact.variables()[..]
            && fact.is_invariant_in(self.nest.root)
            && let Some(range) = self.ranges.get_mut(&number)
            && let Some((factor, rest)) = fact.linear_in(&Atom::Variable(number))
        {
            match factor.constant() {
                Some(1..) => range.lower = range.lower.maximum((-rest).ceil_divide(factor)),
                Some(_) => range.upper = range.upper.minimum(rest.floor_divide(-factor)),
                None => {}
            }
        }
    }

    fn volume(&self, subscripts: &[Poly]) -> f64 {
        let used: IndexSet<_> = subscripts.iter().flat_map(Poly::variables).collect();
        let length = |number: &usize| self.ranges[number].length().constant();
        used.iter()
            .map(|v| length(v).map_or(LIKELY_LENGTH, |n| n.max(1) as f64))
            .product()
    }
}

/// A subscript in the first trips of its short loops that move with an axis, such as `kv = k, k + 1`.
fn window_start(nest: &Nest, home: &Home, subscript: &Poly) -> Poly {
    subscript.rewrite(&|atom| {
        let &Atom::Variable(number) = atom else {
            return None;
        };
        let bounds = &nest.levels[number].bounds;
        let is_short = bounds
            .length()
            .constant()
            .is_some_and(|trips| trips <= 2 * WIDEST_HALO + 1);
        let moves = bounds
            .lower
            .variables()
            .iter()
            .any(|own| home.axes.contains_key(own));
        (is_short && moves && !home.axes.contains_key(&number)).then(|| bounds.lower.clone())
    })
}

/// The terms of a subscript, or of what it clamps, that are multiples of axes.
fn linear_part(subscript: &Poly, home: &Home) -> Option<Poly> {
    if let Some((Function::Max | Function::Min, left, right)) =
        (subscript - subscript.offset()).as_call()
    {
        return linear_part(&left, home).or_else(|| linear_part(&right, home));
    }
    let mut part = Poly::default();
    for &number in home.axes.keys() {
        let (factor, _) = subscript.linear_in(&Atom::Variable(number))?;
        part = part + Some(factor).filter(|f| f.variables().is_empty())? * Poly::variable(number);
    }
    (!part.is(0)).then_some(part)
}

/// Constants that an expression is never below, and never above.
fn constant_bounds(known: &Bounds, poly: &Poly) -> [Option<i64>; 2] {
    let offset = poly.offset();
    let Some((function @ (Function::Max | Function::Min), left, right)) = (poly - offset).as_call()
    else {
        return [known.lower(poly), known.upper(poly)].map(|bound| bound?.constant());
    };
    let [[a, b], [c, d]] = [left, right].map(|side| constant_bounds(known, &side));
    let bounds = match function {
        Function::Max => [a.max(c), b.zip(d).map(|(b, d)| b.max(d))],
        _ => [
            a.zip(c).map(|(a, c)| a.min(c)),
            b.into_iter().chain(d).min(),
        ],
    };
    bounds.map(|bound| bound?.checked_add(offset))
}

/// `subscript - centre`, taken inside MAX and MIN so that the axes cancel.
fn distance(subscript: &Poly, centre: &Poly) -> Poly {
    let offset = subscript.offset();
    match (subscript - offset).as_call() {
        Some((function @ (Function::Max | Function::Min), left, right)) => {
            distance(&left, centre).apply(function, distance(&right, centre)) + offset
        }
        _ => subscript - centre,
    }
}
