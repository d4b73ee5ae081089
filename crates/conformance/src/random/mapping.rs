//! PROCESSORS, TEMPLATE, ALIGN and DISTRIBUTE, in their several spellings.

use super::program::Entity;
use super::{Array, Bounds, Feature, Generator, INDEX_NAMES, join, linear, offsets};

/// One subscript of an align target.
enum Place {
    Along {
        dimension: usize,
        stride: i64,
        offset: i64,
    },
    At(i64),
    Everywhere,
}

impl Generator {
    /// The directives that map an array, if any do.
    pub(super) fn map(&mut self, array: &Array) -> Vec<String> {
        let twin = self
            .targets
            .iter()
            .find(|(_, bounds)| *bounds == array.bounds)
            .cloned();
        vec![match (self.between(0..=9), twin) {
            (0, _) if !self.targets.is_empty() => return Vec::new(),
            (1..=3, Some((twin, _))) => format!("ALIGN {} WITH {twin}", array.name),
            (4..=6, _) if !self.targets.is_empty() => {
                let (target, bounds) = self.pick(&self.targets.clone());
                self.align(array, &target, &bounds)
            }
            (5..=7, _) => {
                let (target, bounds) = self.template(array);
                self.align(array, &target, &bounds)
            }
            _ => self.distribute(&array.name, &array.bounds),
        }]
    }

    /// Declares a template with room for the array.
    fn template(&mut self, array: &Array) -> (String, Vec<Bounds>) {
        let mut bounds = Vec::new();
        for dimension in &array.bounds {
            if bounds.is_empty() || self.chance(85) {
                let lower = dimension.lower - self.pick(&[0, 0, 1, 4]);
                let extent = dimension.extent() * self.pick(&[1, 1, 2, 3]) + self.between(0..=6);
                bounds.push(Bounds {
                    lower,
                    upper: lower + extent - 1,
                });
            }
        }
        if bounds.len() < 7 && self.chance(30) {
            bounds.push(Bounds {
                lower: 1,
                upper: self.between(1..=9),
            });
        }
        if self.chance(30) {
            self.rng.shuffle(&mut bounds);
        }
        let (name, shape) = (self.fresh("tp"), self.shape(&bounds));
        let directives = match self.between(0..=3) {
            0 => {
                let (formats, onto) = self.distribution(&bounds);
                vec![format!(
                    "TEMPLATE, DISTRIBUTE {formats}{onto} :: {name}{shape}"
                )]
            }
            1 => vec![
                format!("TEMPLATE, DIMENSION{shape} :: {name}"),
                self.distribute(&name, &bounds),
            ],
            _ => vec![
                format!("TEMPLATE {name}{shape}"),
                self.distribute(&name, &bounds),
            ],
        };
        self.entities.push(Entity::directives(&name, directives));
        self.targets.push((name.clone(), bounds.clone()));
        (name, bounds)
    }

    pub(super) fn distribute(&mut self, name: &str, bounds: &[Bounds]) -> String {
        let (formats, onto) = self.distribution(bounds);
        let all_block = formats[1..formats.len() - 1]
            .split(',')
            .all(|format| format == "BLOCK");
        match self.between(0..=3) {
            0 => format!("DISTRIBUTE {formats}{onto} :: {name}"),
            1 if all_block && !onto.is_empty() => format!("DISTRIBUTE {name}{onto}"),
            _ => format!("DISTRIBUTE {name}{formats}{onto}"),
        }
    }

    /// A list of formats, and an ONTO clause or nothing.
    fn distribution(&mut self, bounds: &[Bounds]) -> (String, String) {
        let share = if bounds.len() > 3 { 45 } else { 80 };
        let mut spread: Vec<bool> = bounds.iter().map(|_| self.chance(share)).collect();
        if self.chance(97) {
            spread[self.rng.usize(..bounds.len())] = true;
        }
        let axes = spread.iter().filter(|&&spread| spread).count();
        // Without ONTO, BLOCK(k) can count on no more than one processor.
        let (mut grid, onto) = if self.chance(55) {
            self.processors(axes)
        } else {
            (vec![1; axes], String::new())
        };
        let all_block = self.chance(35);
        let formats = bounds.iter().zip(spread).map(|(bounds, spread)| {
            if !spread {
                return "*".into();
            }
            let least = (bounds.extent() - 1) / grid.remove(0) + 1;
            let (more, k) = (self.between(0..=3), self.between(1..=5));
            match self.between(0..=9) {
                _ if all_block => "BLOCK".into(),
                0..=1 if !onto.is_empty() || self.chance(20) => {
                    format!("BLOCK({})", self.constant(least + more))
                }
                0..=3 => "BLOCK".into(),
                4..=6 => "CYCLIC".into(),
                _ => format!("CYCLIC({})", self.constant(k)),
            }
        });
        (format!("({})", join(formats)), onto)
    }

    /// Declares an arrangement of all or some ranks, and returns its extents and the ONTO clause.
    fn processors(&mut self, axes: usize) -> (Vec<i64>, String) {
        let mut left = if self.chance(70) {
            self.ranks
        } else {
            self.between(1..=self.ranks)
        };
        let mut grid = vec![1; axes];
        while left > 1 && axes > 0 {
            let factor = (2..left).find(|factor| left % factor == 0).unwrap_or(left);
            grid[self.rng.usize(..axes)] *= factor;
            left /= factor;
        }
        let mut bounds = Vec::new();
        for extent in &grid {
            let lower = self.pick(&[1, 1, 1, 0, -2]);
            bounds.push(Bounds {
                lower,
                upper: lower + extent - 1,
            });
        }
        let (name, shape) = (self.fresh("p"), self.shape_of(&bounds, Generator::constant));
        let directive = match self.between(0..=4) {
            _ if axes == 0 => format!("PROCESSORS {name}"),
            0 => format!("PROCESSORS, DIMENSION{shape} :: {name}"),
            1 if grid == [self.ranks] => format!("PROCESSORS {name}(NUMBER_OF_PROCESSORS())"),
            2 if grid == [self.ranks] && self.has(Feature::Hints) => {
                format!("PROCESSORS {name}(PRODUCT(PROCESSORS_SHAPE()))")
            }
            _ => format!("PROCESSORS {name}{shape}"),
        };
        self.entities
            .push(Entity::directives(&name, vec![directive]));
        (grid, format!(" ONTO {name}"))
    }

    fn places(&mut self, array: &Array, target: &[Bounds]) -> Vec<Place> {
        let mut free: Vec<usize> = (0..array.bounds.len()).collect();
        if self.chance(35) {
            self.rng.shuffle(&mut free);
        }
        let place = |&within: &Bounds| {
            for stride in [
                self.pick(&[1, 1, 1, -1, 2, 2, -2, 3]),
                self.pick(&[1, 1, -1]),
            ] {
                let fit = |(at, &d): (usize, &usize)| {
                    Some((at, offsets(stride, array.bounds[d], within)?))
                };
                if let Some((at, choices)) = free.iter().enumerate().find_map(fit)
                    && self.chance(80)
                {
                    let offset = self.near(0, choices);
                    return Place::Along {
                        dimension: free.remove(at),
                        stride,
                        offset,
                    };
                }
            }
            match self.chance(55) {
                true => Place::Everywhere,
                false => Place::At(self.between(within.lower..=within.upper)),
            }
        };
        target.iter().map(place).collect()
    }

    pub(super) fn align(&mut self, array: &Array, target: &str, bounds: &[Bounds]) -> String {
        let places = self.places(array, bounds);
        let along = |place: &Place| match place {
            Place::Along { dimension, .. } => Some(*dimension),
            _ => None,
        };
        let used: Vec<usize> = places.iter().filter_map(along).collect();
        let triplets = used.is_sorted() && self.chance(35);
        let source = join((0..array.bounds.len()).map(|d| match used.contains(&d) {
            true if triplets => ":".into(),
            false if self.chance(70) => "*".into(),
            _ => INDEX_NAMES[d].to_string(),
        }));
        let subscripts = join(
            places
                .iter()
                .zip(bounds)
                .map(|(place, within)| match *place {
                    Place::Everywhere => "*".into(),
                    Place::At(cell) => self.constant(cell),
                    Place::Along {
                        dimension,
                        stride,
                        offset,
                    } if triplets => {
                        let Bounds { lower, upper } = array.bounds[dimension];
                        match (stride * lower + offset, stride * upper + offset, stride) {
                            (first, last, 1) if (first, last) == (within.lower, within.upper) => {
                                ":".into()
                            }
                            (first, last, 1) => format!("{first}:{last}"),
                            (first, last, _) => format!("{first}:{last}:{stride}"),
                        }
                    }
                    Place::Along {
                        dimension,
                        stride,
                        offset,
                    } => linear(
                        &self.constant(stride),
                        INDEX_NAMES[dimension],
                        &self.constant(offset),
                    ),
                }),
        );
        let name = &array.name;
        match self.between(0..=7) {
            0..=1 => format!("ALIGN ({source}) WITH {target}({subscripts}) :: {name}"),
            2 => format!("ALIGN WITH {target}({subscripts}) :: {name}({source})"),
            _ => format!("ALIGN {name}({source}) WITH {target}({subscripts})"),
        }
    }
}
