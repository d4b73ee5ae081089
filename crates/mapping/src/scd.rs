//! Section communication descriptors: which ranks use which elements of an array.

use crate::{ArrayId, Connection, Exchange, Interval, Mapping, Rank};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From an owner to the users.
    Fetch,
    /// From the first replica of the home to every owner.
    Store,
}

/// Where a user keeps the elements. `ccopt.h` has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Landing {
    /// In its part of the array, at the subscript without its modulus.
    Halo,
    Buffer,
    /// In chunks on rank 0, whatever the home is.
    Stream,
    /// In the halo, where they are already. Later SCDs of the exchange leave them out.
    Held,
}

impl Landing {
    pub fn is_in_halo(self) -> bool {
        matches!(self, Self::Halo | Self::Held)
    }
}

/// Turns `x` into `base + scale * (x mod modulus)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wrap {
    pub modulus: i64,
    pub scale: i64,
    pub base: i64,
}

/// `constant + sum(coefficient * variable)`, perhaps wrapped. Missing coefficients are 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subscript {
    pub constant: i64,
    pub coefficients: Vec<i64>,
    pub wrap: Option<Wrap>,
}

impl Subscript {
    pub fn constant(constant: i64) -> Self {
        Self {
            constant,
            ..Self::default()
        }
    }

    /// The same subscript, with a modulus that is not negative.
    pub fn normalised(mut self) -> Self {
        if let Some(wrap) = self.wrap.as_mut().filter(|wrap| wrap.modulus < 0) {
            let numbers = [&mut wrap.modulus, &mut wrap.scale, &mut self.constant].into_iter();
            numbers
                .chain(&mut self.coefficients)
                .for_each(|number| *number = number.saturating_neg());
        }
        self
    }

    /// `coefficient * variable + constant`
    pub fn affine(variable: usize, coefficient: i64, constant: i64) -> Self {
        let mut coefficients = vec![0; variable];
        coefficients.push(coefficient);
        Self {
            constant,
            coefficients,
            wrap: None,
        }
    }

    /// The variables that occur, with their coefficients.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (usize, i64)> {
        self.coefficients
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, coefficient)| coefficient != 0)
    }
}

/// For each point `v` of the box of `variables`, the ranks that own `home(v)`
/// use the element `array(v)`. Points out of either's bounds are left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scd {
    pub direction: Direction,
    pub landing: Landing,
    pub element_bytes: u64,
    /// Whether a STORE moves only the elements that were written.
    pub flagged: bool,
    pub array: Mapping,
    pub home: Mapping,
    pub variables: Vec<Interval>,
    pub subscripts: Vec<Subscript>,
    /// Those of collapsed dimensions are ignored.
    pub home_subscripts: Vec<Subscript>,
    /// For each dimension of a buffer, the variable that indexes it. Missing entries are `None`.
    pub tracked: Vec<Option<usize>>,
    /// For each dimension of a halo, how far the place that moves is from the element, on both
    /// ranks. Missing entries are 0.
    pub distances: Vec<i64>,
}

/// A broken rule of [`Scd`]. Dimensions count from 0, and from 1 in the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScdError {
    #[error("{subscripts} subscripts are given for an array of rank {rank}")]
    RankMismatch { subscripts: usize, rank: usize },
    #[error("subscript {} uses variable {variable}, but there are {variables} variables", dimension + 1)]
    NoSuchVariable {
        dimension: usize,
        variable: usize,
        variables: usize,
    },
    #[error("subscript {} of the home must have at most one variable and no modulus", dimension + 1)]
    HomeNotAffine { dimension: usize },
    #[error("subscript {} needs a positive modulus and a scale other than 0, but has {} and {}", dimension + 1, wrap.modulus, wrap.scale)]
    BadWrap { dimension: usize, wrap: Wrap },
    #[error("dimension {} tracks variable {variable}, which is not the only one in its subscript", dimension + 1)]
    BadTracking { dimension: usize, variable: usize },
    #[error("a store cannot land in a halo")]
    HaloStore,
    #[error("dimension {} is CYCLIC, so it has no halo for other ranks' elements", dimension + 1)]
    CyclicHalo { dimension: usize },
}

impl Scd {
    /// Who sends how much to whom, ordered by source and destination.
    pub fn connections(&self) -> Result<Vec<Connection>, ScdError> {
        Ok(Exchange::new([(self, ArrayId(0))])?.connections())
    }

    /// The bytes that one element takes in a message.
    pub fn wire_bytes(&self) -> u64 {
        self.element_bytes + u64::from(self.carries_flags())
    }

    /// Whether a `written` byte travels with each element.
    pub fn carries_flags(&self) -> bool {
        self.flagged && self.direction == Direction::Store && self.landing == Landing::Buffer
    }

    pub(crate) fn validate(&self) -> Result<(), ScdError> {
        if self.landing.is_in_halo() && self.direction == Direction::Store {
            return Err(ScdError::HaloStore);
        }
        self.validate_reference(&self.array, &self.subscripts)?;
        for (dimension, subscript) in self.subscripts.iter().enumerate() {
            if let Some(wrap) = subscript
                .wrap
                .filter(|wrap| wrap.modulus < 1 || wrap.scale == 0)
            {
                return Err(ScdError::BadWrap { dimension, wrap });
            }
            if let Some(variable) = self.tracked(dimension)
                && subscript.terms().any(|(other, _)| other != variable)
            {
                return Err(ScdError::BadTracking {
                    dimension,
                    variable,
                });
            }
        }
        if self.landing == Landing::Stream {
            return Ok(());
        }
        self.validate_reference(&self.home, &self.home_subscripts)?;
        for (dimension, subscript) in self.home_subscripts.iter().enumerate() {
            let affine = subscript.terms().count() <= 1 && subscript.wrap.is_none();
            if self.home.is_distributed(dimension) && !affine {
                return Err(ScdError::HomeNotAffine { dimension });
            }
        }
        Ok(())
    }

    fn validate_reference(
        &self,
        mapping: &Mapping,
        subscripts: &[Subscript],
    ) -> Result<(), ScdError> {
        if subscripts.len() != mapping.rank() {
            return Err(ScdError::RankMismatch {
                subscripts: subscripts.len(),
                rank: mapping.rank(),
            });
        }
        let variables = self.variables.len();
        for (dimension, subscript) in subscripts.iter().enumerate() {
            if let Some((variable, _)) = subscript.terms().find(|&(v, _)| v >= variables) {
                return Err(ScdError::NoSuchVariable {
                    dimension,
                    variable,
                    variables,
                });
            }
        }
        Ok(())
    }

    pub(crate) fn tracked(&self, dimension: usize) -> Option<usize> {
        self.tracked
            .get(dimension)
            .copied()
            .flatten()
            .filter(|_| !self.landing.is_in_halo())
    }
}

impl Mapping {
    /// The first owners of the elements at `subscripts` over a box, in increasing order.
    pub fn first_owners(
        &self,
        variables: &[Interval],
        subscripts: &[Subscript],
    ) -> Result<Vec<Rank>, ScdError> {
        let scd = Scd {
            direction: Direction::Fetch,
            landing: Landing::Buffer,
            element_bytes: 1,
            flagged: false,
            array: self.clone(),
            home: Self::on_rank_zero(),
            variables: variables.to_vec(),
            subscripts: subscripts.to_vec(),
            home_subscripts: Vec::new(),
            tracked: Vec::new(),
            distances: Vec::new(),
        };
        let plan = Exchange::new([(&scd, ArrayId(0))])?.plan(0);
        let own = (!plan.local.is_empty()).then_some(0);
        Ok(own
            .into_iter()
            .chain(plan.receives.iter().map(|message| message.peer))
            .collect())
    }
}
