//! Where an array is kept, and whether its mapping can change.

use super::types::Type;
use std::mem;

use super::layout::FORTRAN_D;
use super::program::{Entity, Node};
use super::{Array, Feature, Generator, join};

/// How an array is mapped, as far as later statements care.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Mapped {
    #[default]
    Somehow,
    /// It has no directive.
    Not,
    /// For good, with these formats and no ONTO.
    As(String),
    /// DYNAMIC, and distributed.
    Redistributable,
    /// DYNAMIC, aligned, and the target of nothing.
    Realignable,
}

impl Generator {
    /// Declares an array of the module `shared`. These come before all others.
    pub(super) fn declare_shared(&mut self, array: Array) {
        let start = self.entities.len();
        match self.chance(25) {
            true => self.declare_allocatable(array),
            false => self.declare_array(array),
        }
        let names = self.entities[start..]
            .iter()
            .map(|entity| entity.name.clone());
        self.shared.extend(names);
    }

    /// Declares an array of the current unit, in any way that the features allow.
    pub(super) fn declare_local(&mut self, array: Array) {
        let storage = self.has(Feature::Storage);
        match self.between(0..=19) {
            10..=17
                if self.has(Feature::Objects) && !matches!(array.element, Type::Character(_)) =>
            {
                self.declare_reached(array)
            }
            0..=2 if storage => self.declare_allocatable(array),
            3..=5 if storage && self.depth == 0 => self.declare_common(array),
            6..=7 if storage => self.declare_saved(array),
            8..=9 if storage => self.declare_records(array),
            0..=12 if self.has(Feature::Remapping) => self.declare_dynamic(array),
            13..=15 if self.has(Feature::Hints) || self.has(Feature::Procedures) => {
                self.declare_plain(array)
            }
            13.. if self.has(Feature::FortranD) && array.bounds.len() <= 3 => {
                self.declare_decomposed(array)
            }
            _ => self.declare_array(array),
        }
    }

    /// Changes the declaration that was made last.
    fn last_declared(&mut self) -> (&mut Entity, &mut Array) {
        self.entities
            .last_mut()
            .zip(self.arrays.last_mut())
            .expect("an array was declared")
    }

    fn declare_allocatable(&mut self, array: Array) {
        let (name, kind) = (array.name.clone(), array.element.declaration());
        let deferred = join(array.bounds.iter().map(|_| ":".into()));
        let shape = self.shape_of(&array.bounds, Generator::number);
        // Only what is allocated later may be aligned with it.
        let lasting = self.targets.clone();
        self.targets.extend(self.allocated.clone());
        self.allocated.push((name.clone(), array.bounds.clone()));
        let directives = self.map(&array);
        self.targets = lasting;
        let mut entity =
            Entity::declared(&name, format!("{kind}, allocatable :: {name}({deferred})"));
        entity.directives = directives;
        entity.set_up = [
            vec![format!("allocate ({name}{shape})")],
            self.first_values(&array),
        ]
        .concat();
        self.entities.push(entity);
        self.arrays.push(array);
    }

    /// Declares an array whose shape and mapping are constant, and depend on no other array.
    fn declare_static(&mut self, array: Array) {
        let (targets, automatic) = (mem::take(&mut self.targets), mem::take(&mut self.automatic));
        self.declare_array(array);
        self.targets.splice(0..0, targets);
        self.automatic = automatic;
    }

    fn declare_common(&mut self, array: Array) {
        let (start, block, padded) = (self.entities.len(), self.fresh("blk"), self.chance(50));
        self.declare_static(array);
        let (entity, array) = self.last_declared();
        let pad = if padded {
            format!("{block}pad,")
        } else {
            String::new()
        };
        entity
            .declarations
            .extend(padded.then(|| format!("integer(8) :: {block}pad")));
        entity
            .declarations
            .push(format!("common /{block}/ {pad}{}", array.name));
        entity.can_unmap = false;
        for entity in &self.entities[start..] {
            self.common.push(Entity {
                set_up: Vec::new(),
                ..entity.clone()
            });
        }
    }

    /// In a procedure, the array keeps its values from one call to the next.
    fn declare_saved(&mut self, array: Array) {
        let size: i64 = array.bounds.iter().map(|bounds| bounds.extent()).product();
        let first = self.between(0..=size);
        let runs = [first, size - first].into_iter().filter(|&count| count > 0);
        let values = join(runs.map(|count| {
            format!(
                "{count}*{}",
                array.element.literal(self.between(0..=40)).text
            )
        }));
        self.declare_static(array);
        let (entity, Array { name, .. }) = self.last_declared();
        entity
            .declarations
            .extend([format!("save {name}"), format!("data {name} /{values}/")]);
        entity.set_up.clear();
    }

    fn declare_dynamic(&mut self, array: Array) {
        self.declare_array(array);
        let (entity, array) = self.last_declared();
        let Some(directive) = entity.directives.first() else {
            return;
        };
        let aligned = directive.starts_with("ALIGN");
        array.mapped = if aligned {
            Mapped::Realignable
        } else {
            Mapped::Redistributable
        };
        entity.directives.push(format!("DYNAMIC {}", array.name));
        entity.can_unmap = false;
        if aligned {
            self.targets.pop();
        }
    }

    /// The values are the component `v` of a derived type.
    fn declare_records(&mut self, mut array: Array) {
        let (record, intrinsic) = (self.fresh("rec"), array.element.declaration());
        self.records.insert(record.clone(), array.element);
        array.component = "%v";
        self.declare_array(array);
        let declaration = &mut self.last_declared().0.declarations[0];
        *declaration = declaration.replacen(&intrinsic, &format!("type({record})"), 1);
    }

    /// Declares an array whose mapping a dummy can describe, perhaps with a SHADOW.
    fn declare_plain(&mut self, mut array: Array) {
        let formats = join(
            array
                .bounds
                .iter()
                .map(|_| self.pick(&["BLOCK", "BLOCK", "CYCLIC", "*"]).into()),
        );
        let mut directives = vec![format!("DISTRIBUTE {}({formats})", array.name)];
        if self.has(Feature::Hints) && self.chance(70) {
            let widths = array
                .bounds
                .iter()
                .map(|_| self.pick(&["0", "1", "2", "0:1", "2:1"]).into());
            directives.push(format!("SHADOW {}({})", array.name, join(widths)));
        }
        array.mapped = Mapped::As(formats);
        self.add_array(array, directives);
        self.last_declared().0.can_unmap = false;
    }

    /// Maps an array in Fortran D.
    fn declare_decomposed(&mut self, array: Array) {
        let name = self.fresh("tp");
        let shape = self.shape_of(&array.bounds, Generator::constant);
        let formats = ["block", "block", "cyclic", ":"];
        let formats = join(array.bounds.iter().map(|_| self.pick(&formats).into()));
        let directives = [
            format!("decomposition {name}{shape}"),
            format!("align {} with {name}", array.name),
            format!("distribute {name}({formats})"),
        ];
        self.add_array(array, Vec::new());
        let comments = directives.map(|directive| format!("{FORTRAN_D}{directive}"));
        self.last_declared().0.declarations.extend(comments);
    }

    /// A REDISTRIBUTE or REALIGN, if an array allows one.
    pub(super) fn remap(&mut self) -> Option<Node> {
        let mut arrays = self.arrays.clone();
        arrays
            .retain(|array| matches!(array.mapped, Mapped::Redistributable | Mapped::Realignable));
        let array = self.rng.choice(arrays)?;
        let directive = if array.mapped == Mapped::Redistributable {
            self.distribute(&array.name, &array.bounds)
        } else {
            let (target, bounds) = self.rng.choice(self.targets.clone())?;
            self.align(&array, &target, &bounds)
        };
        Some(Node::atom([format!("!HPF$ RE{directive}")]))
    }
}
