//! Elements and sections that conform to a statement, and stay within their array's bounds.

use std::ops::RangeInclusive;

use super::storage::Mapped;
use super::types::Type;
use super::{Array, Bounds, Generator, INDEX_NAMES, join, linear, offsets};

/// The index of a loop or FORALL. It takes no value outside its range.
#[derive(Clone)]
pub(super) struct Index {
    pub name: String,
    pub range: Bounds,
}

/// A dimension of an array expression.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub extent: i64,
    /// Sections tend to start near here, as those of a stencil do.
    pub start: i64,
}

/// What a subscript follows.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Axis,
    Index(usize),
    Fixed,
}

#[derive(Clone)]
pub(super) struct Reference {
    pub array: Array,
    pub subscripts: Vec<String>,
}

impl Reference {
    pub fn text(&self) -> String {
        match self.subscripts.iter().all(|subscript| subscript == ":") {
            true => self.array.whole(),
            false => self.subscripted(),
        }
    }

    pub fn subscripted(&self) -> String {
        self.element() + self.array.component
    }

    /// Whether an index array decides the element.
    pub fn is_permuted(&self) -> bool {
        self.subscripts.iter().any(|text| text.starts_with("ix"))
    }

    /// Without the component.
    pub fn element(&self) -> String {
        format!("{}({})", self.array.name, join(self.subscripts.clone()))
    }
}

/// The points at which a statement computes.
#[derive(Clone)]
pub(super) struct Space {
    pub axes: Vec<Axis>,
    pub indices: Vec<Index>,
    /// A reference that conforms, and has a different element at each point.
    pub anchor: Reference,
    roles: Vec<Role>,
    /// The only references through which their arrays may be read.
    pub reserved: Vec<Reference>,
    /// Whether subscripts may depend on data.
    pub indirect: bool,
}

impl Space {
    fn reads_freely(&self, array: &Array) -> bool {
        self.reserved
            .iter()
            .all(|other| other.array.name != array.name)
    }

    pub fn whole(array: Array) -> Space {
        let axis = |bounds: &Bounds| Axis {
            extent: bounds.extent(),
            start: bounds.lower,
        };
        let rank = array.bounds.len();
        Space {
            axes: array.bounds.iter().map(axis).collect(),
            indices: Vec::new(),
            anchor: Reference {
                array,
                subscripts: vec![":".into(); rank],
            },
            roles: vec![Role::Axis; rank],
            reserved: Vec::new(),
            indirect: false,
        }
    }
}

impl Generator {
    /// A choice that is often close to `wanted`.
    pub(super) fn near(&mut self, wanted: i64, choices: RangeInclusive<i64>) -> i64 {
        match self.chance(70) {
            true => (wanted + self.pick(&[0, 0, 0, 1, -1, 1, -1, 2, -3]))
                .clamp(*choices.start(), *choices.end()),
            false => self.between(choices),
        }
    }

    /// A space over part of an array, with at most so many indices and axes. A compiler can prove
    /// that its anchor's elements differ.
    pub(super) fn space(&mut self, array: Array, indices: usize, axes: usize) -> Space {
        let rank = array.bounds.len();
        let mut roles: Vec<_> = (0..indices)
            .map(Role::Index)
            .chain(vec![Role::Axis; axes])
            .collect();
        roles.resize(rank, Role::Fixed);
        if self.chance(50) {
            self.rng.shuffle(&mut roles);
        }
        let whole = self.chance(35);
        let (mut axes, mut indices, mut subscripts) = (Vec::new(), Vec::new(), Vec::new());
        for (role, &within) in roles.iter_mut().zip(&array.bounds) {
            let trim = if whole {
                0
            } else {
                self.pick(&[0, 1, 1, 2, 2, 3, within.extent() / 2])
            };
            let width = (within.extent() - 1 - trim).max(0);
            let stride = if whole {
                1
            } else {
                self.pick(&[1, 1, 1, 1, 1, 1, -1, 2, -2, 3])
            };
            let start = within.lower + self.between(0..=within.extent() - 1 - width);
            let subscript = match role {
                Role::Fixed => Some(self.fixed(within)),
                Role::Axis => {
                    let extent = if !whole && self.chance(3) {
                        0
                    } else {
                        width / i64::abs(stride) + 1
                    };
                    axes.push(Axis { extent, start });
                    self.triplet(Axis { extent, start }, stride, within)
                }
                Role::Index(number) => {
                    *number = indices.len();
                    let lower = if stride == 1 {
                        start
                    } else {
                        self.between(-2..=2)
                    };
                    let range = Bounds {
                        lower,
                        upper: lower + width / stride.abs(),
                    };
                    let index = Index {
                        name: INDEX_NAMES[*number].into(),
                        range,
                    };
                    let subscript = self.along(&index, stride, within, false);
                    indices.push(index);
                    subscript
                }
            };
            subscripts.push(subscript.expect("the width was cut to fit"));
        }
        let anchor = Reference { array, subscripts };
        Space {
            axes,
            indices,
            anchor,
            roles,
            reserved: Vec::new(),
            indirect: false,
        }
    }

    /// A space with one element.
    pub(super) fn point(&mut self) -> Space {
        let array = self.any_array();
        self.space(array, 0, 0)
    }

    /// A space with at least one axis and no index.
    pub(super) fn section(&mut self) -> Space {
        let array = self.any_array();
        let rank = array.bounds.len();
        let axes = if self.chance(75) {
            rank
        } else {
            self.rng.usize(1..=rank)
        };
        self.space(array, 0, axes)
    }

    /// A section, of an array that `outer` may read freely, that moves with the indices of `outer`.
    pub(super) fn section_within(&mut self, outer: &Space) -> Option<Space> {
        let mut inner = self.section();
        inner.indices = outer.indices.clone();
        inner.reserved = outer.reserved.clone();
        let free = outer.reads_freely(&inner.anchor.array);
        let moving = self.conform(&inner.anchor.array, &inner, false);
        inner.anchor = moving.unwrap_or(inner.anchor);
        free.then_some(inner)
    }

    /// The space with other axes, if an array that it may read freely has room for them.
    pub(super) fn reshaped(&mut self, space: &Space, axes: Vec<Axis>) -> Option<Space> {
        let space = Space {
            axes,
            ..space.clone()
        };
        let anchor = (0..4).find_map(|_| {
            let array = self.any_array();
            self.conform(&array, &space, false)
                .filter(|_| space.reads_freely(&array))
        })?;
        Some(Space { anchor, ..space })
    }

    /// Whether a time loop around an expression goes through mapped arrays one element at a time,
    /// because the expression has no section of one.
    pub(super) fn reads_singly(&self, text: &str) -> bool {
        let words = text.split_inclusive(|c: char| !c.is_alphanumeric());
        let bare: Vec<_> = (words.filter(|word| !word.ends_with('(')))
            .map(|word| word.trim_end_matches(|c: char| !c.is_alphanumeric()))
            .collect();
        let appears = |section: &Reference| {
            text.contains(&section.element()) || bare.contains(&&*section.array.name)
        };
        self.clock.is_some() && !self.sections.iter().any(appears)
    }

    /// A reference to read.
    pub(super) fn source(&mut self, space: &Space) -> Reference {
        let source = self.conforming(space);
        if !space.axes.is_empty() && source.array.mapped != Mapped::Not {
            self.sections.push(source.clone());
        }
        source
    }

    fn conforming(&mut self, space: &Space) -> Reference {
        for _ in 0..8 {
            let array = self.any_array();
            let reserved = space
                .reserved
                .iter()
                .filter(|other| other.array.name == array.name);
            let found = self.rng.choice(reserved.cloned().collect::<Vec<_>>());
            if found.is_some() && !space.axes.is_empty() {
                // A reserved reference is one element, where a section is needed.
                continue;
            }
            if let Some(reference) = found.or_else(|| self.conform(&array, space, false)) {
                return reference;
            }
        }
        space.anchor.clone()
    }

    /// A reference with a different element at each point.
    pub(super) fn destination(&mut self, space: &Space) -> Reference {
        let found = (0..4).find_map(|_| {
            let array = self.any_array();
            self.conform(&array, space, true)
        });
        found.unwrap_or_else(|| space.anchor.clone())
    }

    fn conform(&mut self, array: &Array, space: &Space, written: bool) -> Option<Reference> {
        let rank = array.bounds.len();
        let mut roles = space.roles.clone();
        let covered = roles
            .iter()
            .filter(|role| matches!(role, Role::Index(_)))
            .count();
        let axes = roles.iter().filter(|&&role| role == Role::Axis).count();
        let usable =
            roles.len() == rank && covered == space.indices.len() && axes == space.axes.len();
        if !usable || self.chance(30) {
            roles = (0..space.indices.len()).map(Role::Index).collect();
            self.rng.shuffle(&mut roles);
            roles.splice(0..0, vec![Role::Axis; space.axes.len()]);
            if rank
                < if written {
                    roles.len()
                } else {
                    space.axes.len()
                }
            {
                return None;
            }
            roles.resize(rank, Role::Fixed);
            self.rng.shuffle(&mut roles);
        }
        let mut axes = space.axes.iter();
        let subscripts = roles.iter().zip(&array.bounds).map(|(role, &within)| {
            let stride = self.pick(&[1, 1, 1, 1, 1, -1, 2, -2, 3]);
            let is_indirect = self.goes_indirect(15);
            match *role {
                Role::Axis => {
                    let axis = *axes.next()?;
                    let range = Bounds {
                        lower: 1,
                        upper: axis.extent,
                    };
                    let vector = match (is_indirect, written) {
                        (false, _) => None,
                        // flang 22 fails on some vector subscripts of characters.
                        _ if matches!(array.element, Type::Character(_)) => None,
                        (true, false) => self.gathering(space, Some(axis), within),
                        (true, true) => self.permutation(range, within),
                    };
                    if vector.is_some() {
                        return vector;
                    }
                    self.triplet(axis, stride, within)
                        .or_else(|| self.triplet(axis, 1, within))
                }
                _ if is_indirect
                    && !written
                    && let Some(found) = self.gathering(space, None, within) =>
                {
                    Some(found)
                }
                Role::Index(number)
                    if is_indirect
                        && written
                        && let Some(name) =
                            self.permutation(space.indices[number].range, within) =>
                {
                    Some(format!("{name}({})", space.indices[number].name))
                }
                _ if space.indirect && self.chance(30) => Some(self.indirect(space, within)),
                Role::Index(number) => {
                    let index = &space.indices[number];
                    let coupled = if written {
                        None
                    } else {
                        self.coupled(space, within)
                    };
                    let found = coupled.or_else(|| self.along(index, stride, within, !written));
                    let found = found.or_else(|| self.along(index, 1, within, !written));
                    found.or_else(|| (!written).then(|| self.fixed(within)))
                }
                Role::Fixed => {
                    let diagonal = self.rng.choice(&space.indices).filter(|_| self.chance(20));
                    let found = diagonal.and_then(|index| self.along(index, 1, within, false));
                    found.or_else(|| Some(self.fixed(within)))
                }
            }
        });
        Some(Reference {
            array: array.clone(),
            subscripts: subscripts.collect::<Option<_>>()?,
        })
    }

    /// A subscript that is the same at every point, but may move with the time loop.
    fn fixed(&mut self, within: Bounds) -> String {
        let clock = self.clock.clone().filter(|_| self.chance(40));
        clock
            .and_then(|clock| self.along(&clock, 1, within, false))
            .unwrap_or_else(|| {
                let value = self.between(within.lower..=within.upper);
                self.number(value)
            })
    }

    /// `factor*index + offset`. A `hidden` factor may be known only at run time.
    fn along(
        &mut self,
        index: &Index,
        factor: i64,
        within: Bounds,
        hidden: bool,
    ) -> Option<String> {
        let offset = self.near(0, offsets(factor, index.range, within)?);
        let offset = if offset == 0 {
            "0".into()
        } else {
            self.number(offset)
        };
        let factor = if hidden && factor != 1 {
            self.number(factor)
        } else {
            factor.to_string()
        };
        Some(linear(&factor, &index.name, &offset))
    }

    /// Now and then, `i+j+offset` or `i-j+offset`.
    fn coupled(&mut self, space: &Space, within: Bounds) -> Option<String> {
        let [first, second, ..] = &space.indices[..] else {
            return None;
        };
        let (a, b) = (first.range, second.range);
        let (sign, lower, upper) = match self.between(0..=9) {
            0 => ('+', a.lower + b.lower, a.upper + b.upper),
            1 => ('-', a.lower - b.upper, a.upper - b.lower),
            _ => return None,
        };
        let name = format!("{}{sign}{}", first.name, second.name);
        self.along(
            &Index {
                name,
                range: Bounds { lower, upper },
            },
            1,
            within,
            false,
        )
    }

    fn indirect(&mut self, space: &Space, within: Bounds) -> String {
        let direct = Space {
            indirect: false,
            ..space.clone()
        };
        let value = self.leaf(Type::INTEGER, &direct).text;
        linear(
            "1",
            &format!("modulo({value},{})", within.extent()),
            &within.lower.to_string(),
        )
    }

    fn triplet(&mut self, axis: Axis, stride: i64, within: Bounds) -> Option<String> {
        if axis.extent == 0 {
            // The bounds of an empty section need not lie within the array's.
            let first = self.between(within.lower - 2..=within.upper + 2);
            let last = first - stride.signum() * self.between(1..=4);
            return Some(format!(
                "{}:{}:{}",
                self.number(first),
                self.number(last),
                self.number(stride)
            ));
        }
        let choices = offsets(
            stride,
            Bounds {
                lower: 0,
                upper: axis.extent - 1,
            },
            within,
        )?;
        let length = stride * (axis.extent - 1);
        let step = if stride == 1 && self.chance(90) {
            String::new()
        } else {
            format!(":{}", self.number(stride))
        };
        let starts = Bounds {
            lower: *choices.start(),
            upper: *choices.end(),
        };
        if let Some(clock) = self.clock.clone().filter(|_| self.chance(30))
            && let Some(choices) = offsets(1, clock.range, starts)
        {
            let first = self.between(choices);
            let [first, last] =
                [first, first + length].map(|at| linear("1", &clock.name, &self.number(at)));
            return Some(format!("{first}:{last}{step}"));
        }
        let first = self.near(axis.start, choices);
        // The second bound need not be one of the section's elements.
        let last = first + length + stride.signum() * self.between(0..=stride.abs() - 1);
        let terse = self.chance(80);
        let [first, last] = [(first, within.lower), (last, within.upper)].map(|(at, default)| {
            if terse && at == default {
                String::new()
            } else {
                self.number(at)
            }
        });
        Some(format!("{first}:{last}{step}"))
    }
}
