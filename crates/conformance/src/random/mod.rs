//! Random HPF programs that conform to the standard and print the same on any number of ranks.
//!
//! Each statement stays within bounds and leaves every variable a whole number of at most
//! [`types::LIMIT`], whatever ran before it. So arithmetic is exact in any order, and a program is
//! still valid when statements are dropped.

mod control;
mod effects;
mod expression;
mod feature;
mod indirect;
mod intrinsic;
mod io;
mod layout;
mod library;
mod lifetime;
mod mapping;
mod nest;
mod objects;
mod procedure;
mod program;
mod reference;
mod shrink;
mod source;
mod statement;
mod storage;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use fastrand::Rng;

pub use feature::Feature;
use layout::Style;
use program::{Entity, Node, Place, Unit};
pub use program::{OPTIMISATIONS, Program};
use reference::Index;
use storage::Mapped;
use types::{LIMIT, Type};

const INDEX_NAMES: [&str; 7] = ["i", "j", "k", "l", "m", "ii", "jj"];

/// The bounds of one dimension, both included.
#[derive(Clone, Copy, PartialEq)]
struct Bounds {
    lower: i64,
    upper: i64,
}

impl Bounds {
    fn extent(self) -> i64 {
        self.upper - self.lower + 1
    }
}

#[derive(Clone)]
struct Array {
    name: String,
    element: Type,
    bounds: Vec<Bounds>,
    /// What follows the subscripts, in an array of a derived type.
    component: &'static str,
    mapped: Mapped,
    /// The statements by which it changes places with another array, if it can.
    exchange: Vec<String>,
}

impl Array {
    fn new(name: String, element: Type, bounds: Vec<Bounds>) -> Array {
        Array {
            name,
            element,
            bounds,
            component: "",
            mapped: Mapped::default(),
            exchange: Vec::new(),
        }
    }

    /// All the values.
    fn whole(&self) -> String {
        format!("{}{}", self.name, self.component)
    }

    /// The value at the first indices, `a(i,j)`.
    fn indexed(&self) -> String {
        let indices = INDEX_NAMES[..self.bounds.len()].join(",");
        format!("{}({indices}){}", self.name, self.component)
    }
}

struct Generator {
    rng: Rng,
    features: Vec<Feature>,
    ranks: i64,
    /// The percentage of bounds, strides and shifts that are known only at run time.
    unknown_share: u32,
    /// How deep subscripts that come from data may yet nest in a parallel statement.
    indirection: u32,
    arrays: Vec<Array>,
    /// The scalars that carry values from one statement to the next.
    scalars: Vec<(String, Type)>,
    /// The templates and arrays that an array may be aligned with.
    targets: Vec<(String, Vec<Bounds>)>,
    /// The allocatable arrays, with which later ones may be aligned.
    allocated: Vec<(String, Vec<Bounds>)>,
    /// What the current unit declares.
    entities: Vec<Entity>,
    /// Whether the bounds in a declaration may be known only at run time.
    automatic: bool,
    /// The number of calls between the main program and the current unit.
    depth: u32,
    procedures: Vec<Unit>,
    /// What each unit repeats in order to see the COMMON blocks.
    common: Vec<Entity>,
    shared: BTreeSet<String>,
    records: BTreeMap<String, Type>,
    constants: BTreeMap<String, i64>,
    inputs: BTreeMap<String, i64>,
    /// The counter of the innermost time loop.
    clock: Option<Index>,
    /// The sections of mapped arrays that have been offered for reading.
    sections: Vec<reference::Reference>,
    serial_number: u32,
}

impl Program {
    /// Each program leaves out some of several features, so that a fault in one hides no other.
    pub fn random(features: &[Feature], seed: u64) -> Program {
        Self::generate(features, seed, 0)
    }

    /// One whose parallel statements also have indirect subscripts, PACK and UNPACK.
    pub fn irregular(features: &[Feature], seed: u64) -> Program {
        let program = Self::generate(features, seed, 2);
        Program {
            name: format!("irregular{seed}"),
            ..program
        }
    }

    fn generate(features: &[Feature], seed: u64, indirection: u32) -> Program {
        let mut rng = Rng::with_seed(seed);
        let kind = if features.is_empty() {
            "statements"
        } else {
            "features"
        };
        let count = rng.usize(features.len().min(1)..=features.len());
        let features = rng.choose_multiple(features.iter().copied(), count);
        let mut generator = Generator {
            ranks: rng.i64(1..=16),
            unknown_share: [0, 0, 15, 50][rng.usize(..4)],
            rng,
            indirection,
            features,
            allocated: Vec::new(),
            automatic: false,
            depth: 0,
            procedures: Vec::new(),
            common: Vec::new(),
            shared: BTreeSet::new(),
            records: BTreeMap::new(),
            arrays: Vec::new(),
            scalars: Vec::new(),
            targets: Vec::new(),
            entities: Vec::new(),
            constants: BTreeMap::new(),
            inputs: BTreeMap::new(),
            clock: None,
            sections: Vec::new(),
            serial_number: 0,
        };
        generator.declare();
        let count = generator.between(4..=8);
        let mut body = generator.statements(count, 0);
        for array in generator.arrays.clone() {
            body.push(Node::atom([array.element.print(&array.whole())]));
        }
        let main = Unit {
            name: "random".into(),
            place: Place::Main,
            head: "program random".into(),
            end: "end program",
            entities: generator.entities,
            body,
        };
        Program {
            name: format!("{kind}{seed}"),
            seed,
            style: Style::random(
                &mut generator.rng,
                generator.features.contains(&Feature::Sources),
            ),
            options: Vec::new(),
            is_plain: false,
            ranks: generator.ranks,
            constants: generator.constants,
            inputs: generator.inputs,
            records: generator.records,
            shared: generator.shared,
            units: [vec![main], generator.procedures].concat(),
        }
    }
}

impl Generator {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn between(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.rng.i64(range)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn any_array(&mut self) -> Array {
        self.arrays[self.rng.usize(..self.arrays.len())].clone()
    }

    /// A name, or with no prefix a label, that nothing else has.
    fn fresh(&mut self, prefix: &str) -> String {
        self.serial_number += 1;
        format!("{prefix}{}", self.serial_number)
    }

    /// A literal, or a named constant such as `n5` for 5 and `nm5` for -5.
    fn constant(&mut self, value: i64) -> String {
        if self.chance(90) {
            return value.to_string();
        }
        let name = format!("n{value}").replace('-', "m");
        self.constants.insert(name.clone(), value);
        name
    }

    /// A constant, or a variable such as `r5` into which 5 is read.
    fn number(&mut self, value: i64) -> String {
        if !self.chance(self.unknown_share) {
            return self.constant(value);
        }
        let name = format!("r{value}").replace('-', "m");
        self.inputs.insert(name.clone(), value);
        name
    }

    /// Declares a scalar that starts with this value.
    fn scalar(&mut self, prefix: &str, kind: Type, value: i64) -> String {
        let name = self.fresh(prefix);
        let mut entity = Entity::variable(&name, kind, "");
        entity
            .set_up
            .push(format!("{name} = {}", kind.literal(value).text));
        self.entities.push(entity);
        name
    }

    fn declare_indices(&mut self) {
        for name in INDEX_NAMES.iter().chain(&["kk"]) {
            self.entities
                .push(Entity::variable(name, Type::INTEGER, ""));
        }
    }

    fn declare(&mut self) {
        self.declare_indices();
        let shared = if self.has(Feature::Storage) {
            self.pick(&[0, 0, 1, 2])
        } else {
            0
        };
        let usual_type = self.any_type();
        let usual_rank = self.pick(&[1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 6, 7]);
        let usual_bounds = self.any_bounds(usual_rank);
        let names = &["a", "b", "c", "d", "e"][..self.rng.usize(2..=5)];
        for (number, name) in names.iter().enumerate() {
            let bounds = match self.between(0..=9) {
                0..=5 => usual_bounds.clone(),
                6..=7 => self.any_bounds(usual_rank),
                _ => {
                    let rank = self.rng.usize(1..=7.min(usual_rank + 1));
                    self.any_bounds(rank)
                }
            };
            let element = if self.chance(60) {
                usual_type
            } else {
                self.any_type()
            };
            let array = Array::new(name.to_string(), element, bounds);
            match number < shared {
                true => self.declare_shared(array),
                false => self.declare_local(array),
            }
        }
        self.declare_scalars(usual_type);
    }

    fn declare_scalars(&mut self, usual_type: Type) {
        for kind in [Type::INTEGER, usual_type] {
            let value = self.between(-LIMIT..=LIMIT);
            let name = self.scalar("x", kind, value);
            self.scalars.push((name, kind));
        }
    }

    fn any_bounds(&mut self, rank: usize) -> Vec<Bounds> {
        let longest = match rank {
            1 => self.pick(&[16, 40, 40, 200]),
            2 => self.pick(&[9, 18]),
            3 => 8,
            4 => 5,
            _ => 3,
        };
        let from_one = self.chance(40);
        let dimension = |_| {
            let lower = match self.between(0..=19) {
                _ if from_one => 1,
                0 => self.between(-99_999..=99_999),
                1..=5 => 0,
                _ => self.between(-9..=9),
            };
            let extent = self.between(1..=longest).max(self.between(1..=longest));
            Bounds {
                lower,
                upper: lower + extent - 1,
            }
        };
        (0..rank).map(dimension).collect()
    }

    /// `(0:9,5)`, for an array or a template.
    fn shape(&mut self, bounds: &[Bounds]) -> String {
        let spell = if self.automatic {
            Generator::number
        } else {
            Generator::constant
        };
        self.shape_of(bounds, spell)
    }

    fn shape_of(&mut self, bounds: &[Bounds], spell: fn(&mut Self, i64) -> String) -> String {
        let dimensions = bounds.iter().map(|bounds| match bounds.lower {
            1 => spell(self, bounds.upper),
            lower => format!("{}:{}", spell(self, lower), spell(self, bounds.upper)),
        });
        format!("({})", join(dimensions))
    }

    /// Declares and maps an array. Its entity is the last.
    fn declare_array(&mut self, array: Array) {
        let directives = self.map(&array);
        self.add_array(array, directives);
    }

    fn add_array(&mut self, mut array: Array, directives: Vec<String>) {
        if directives.is_empty() {
            array.mapped = Mapped::Not;
        }
        let entity = Entity::variable(&array.name, array.element, &self.shape(&array.bounds));
        let set_up = self.first_values(&array);
        self.entities.push(Entity {
            directives,
            set_up,
            ..entity
        });
        self.targets
            .push((array.name.clone(), array.bounds.clone()));
        self.arrays.push(array);
    }

    /// Statements that give neighbouring elements different values.
    fn first_values(&mut self, array: &Array) -> Vec<String> {
        let indices = &INDEX_NAMES[..array.bounds.len()];
        let mut hash = self.between(0..=99).to_string();
        for index in indices {
            hash += &format!("+{}*{index}", self.between(3..=57));
        }
        let value = array
            .element
            .convert(Type::INTEGER, &format!("(modulo({hash},101)-50)"));
        let assignment = format!("{} = {value}", array.indexed());
        let ranges = indices.iter().zip(&array.bounds);
        if self.chance(50) {
            let header = join(ranges.map(|(i, b)| format!("{i}={}:{}", b.lower, b.upper)));
            return vec![format!("forall ({header}) {assignment}")];
        }
        let loops = ranges
            .rev()
            .map(|(i, b)| format!("do {i} = {}, {}", b.lower, b.upper));
        let ends = indices.iter().map(|_| "end do".to_string());
        loops.chain([assignment]).chain(ends).collect()
    }
}

fn join(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(",")
}

/// `2*i-3`, from `2`, `i` and `-3`.
fn linear(factor: &str, variable: &str, offset: &str) -> String {
    let product = match factor {
        "1" => variable.into(),
        "-1" => format!("-{variable}"),
        _ => format!("{factor}*{variable}"),
    };
    match offset {
        "0" => product,
        _ if offset.starts_with('-') => format!("{product}{offset}"),
        _ => format!("{product}+{offset}"),
    }
}

/// The offsets `b` for which `factor*i + b` stays `within`, for each `i` in `range`.
fn offsets(factor: i64, range: Bounds, within: Bounds) -> Option<RangeInclusive<i64>> {
    let (a, b) = (factor * range.lower, factor * range.upper);
    Some(within.lower - a.min(b)..=within.upper - a.max(b)).filter(|range| !range.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_those_that_enumeration_finds() {
        let (range, within) = (
            Bounds {
                lower: -1,
                upper: 3,
            },
            Bounds {
                lower: 2,
                upper: 11,
            },
        );
        for factor in -3..=3 {
            let fits = |b: &i64| (-1..=3).all(|i| (2..=11).contains(&(factor * i + b)));
            let found = offsets(factor, range, within).into_iter().flatten();
            assert!(found.eq((-50..50).filter(fits)), "{factor}");
        }
    }

    #[test]
    fn a_seed_gives_one_program() {
        let source = |seed| Program::random(Feature::all(), seed).case().source;
        assert!((0..200).all(|seed| source(seed) == source(seed)));
    }

    fn assert_covers(features: &[Feature], constructs: &str) {
        let sources = (0..400).map(|seed| Program::random(features, seed).case().source);
        let text = sources.collect::<String>().to_lowercase();
        for construct in constructs.split('|') {
            assert!(text.contains(construct), "{construct}");
        }
    }

    #[test]
    fn programs_cover_the_statements() {
        let constructs = "processors|template|align|onto|block(|cyclic(|independent|new(|\
            reduction(|elsewhere|end forall|cshift(|eoshift(|mask=|do while|exit|goto|complex|\
            character|chpf$|! serial";
        assert_covers(&[], constructs);
    }

    #[test]
    fn irregular_programs_cover_their_constructs() {
        let sources = (0..50).map(|seed| Program::irregular(&[], seed).case().source);
        let text = sources.collect::<String>().to_lowercase();
        for construct in ["(ix", "(modulo(", "do kk = modulo(", " pack(", "unpack("] {
            assert!(text.contains(construct), "{construct}");
        }
    }

    #[test]
    fn programs_cover_applications() {
        let constructs = "interface|recursive|result(|elemental|inherit| *(|hpf_local|hpf_serial|\
            common /|data |allocate (|%v|redistribute|realign|shadow|on home|transpose(|spread(|\
            matmul(|maxloc(|do concurrent|unformatted|iostat=|end=|random_number(|\
            pure subroutine|sum_prefix(|sum_scatter(|processors_shape|decomposition|include '|\
            #ifdef|! next file: main|nml=|type(guard)|numbered(|stat=|associate (|masked_sum(|\
            call lib_plan(|plain: foreign.f90|, pointer ::|move_alloc(|%step()";
        assert_covers(Feature::all(), constructs);
    }
}
