//! Mapped arrays that a program reaches through pointers, components and methods.

use super::program::{Entity, Node};
use super::types::Type;
use super::{Array, Feature, Generator, join};

pub(super) const MODULE: &str = include_str!("objects.f90");
pub(super) const MODULE_NAMES: [&str; 1] = ["load_line"];

impl Generator {
    /// Declares an array, and another of its shape that it can change places with.
    pub(super) fn declare_reached(&mut self, mut array: Array) {
        let (kind, name) = (array.element.declaration(), self.fresh("h"));
        let deferred = join(array.bounds.iter().map(|_| ":".into()));
        let formats = ["BLOCK", "BLOCK", "CYCLIC", "*"];
        let formats = join(array.bounds.iter().map(|_| self.pick(&formats).into()));
        let shape = self.shape_of(&array.bounds, Generator::number);
        let attribute = self.pick(&["pointer", "allocatable"]);
        let mut entity = Entity::directives(&name, Vec::new());
        let mut whole = [name.clone(), format!("{name}b"), format!("{name}c")];
        let mut arrays = whole.clone();
        if self.chance(35) {
            let list = join(arrays.iter().map(|own| format!("{own}({deferred})")));
            entity.declarations = vec![format!("{kind}, {attribute} :: {list}")];
            entity.directives = vec![format!("DISTRIBUTE {name}({formats})")];
        } else {
            let mut list = join(whole.clone());
            if self.chance(50) {
                whole = [1, 2, 3].map(|at| format!("{name}({at})"));
                list = format!("{name}(3)");
            }
            entity.declarations = vec![
                format!("type {name}t"),
                format!("{kind}, {attribute} :: v({deferred})"),
                format!("!HPF$ DISTRIBUTE v({formats})"),
                "end type".into(),
                format!("type({name}t) :: {list}"),
            ];
            arrays = whole.clone().map(|own| format!("{own}%v"));
        }
        let assigns = whole != arrays && self.chance(50);
        let exchange = |(to, from): (usize, usize)| match attribute {
            _ if assigns => format!("{} = {}", whole[to], whole[from]),
            "pointer" => format!("{} => {}", arrays[to], arrays[from]),
            _ => format!("call move_alloc({},{})", arrays[from], arrays[to]),
        };
        array.exchange = [(2, 0), (0, 1), (1, 2)].map(exchange).into();
        for own in arrays[..2].iter().rev() {
            array.name.clone_from(own);
            entity.set_up.push(format!("allocate ({own}{shape})"));
            entity.set_up.extend(self.first_values(&array));
        }
        self.entities.push(entity);
        self.arrays.push(array);
    }

    /// An exchange of two such arrays, or calls of a polymorphic object's methods.
    pub(super) fn use_objects(&mut self) -> Vec<Node> {
        let (space, array) = (self.section(), self.any_array());
        if !array.exchange.is_empty() {
            return vec![Node::atom(array.exchange.clone()), self.print(&array)];
        // Beside a library's module, a type may have extensions that ccopt does not see.
        } else if space.axes.len() != 1 || self.has(Feature::Foreign) {
            return self.simple_statement();
        }
        let (name, values) = (self.fresh("h"), self.leaf(Type::INTEGER, &space).text);
        let declaration = format!("class(line), allocatable :: {name}");
        self.entities.push(Entity::declared(&name, declaration));
        vec![Node::atom([
            format!(
                "allocate ({} :: {name})",
                self.pick(&["smoother", "mirror"])
            ),
            format!("call {name}%load_line({values})"),
            format!("call {name}%step()"),
            Type::INTEGER.print(&format!("{name}%total()")),
            format!("deallocate ({name})"),
        ])]
    }
}
