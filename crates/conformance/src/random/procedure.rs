//! Procedures with mapped dummies, and their calls.
//!
//! A procedure sees no array that a call passes to it, so no two names share storage.

use std::mem;

use super::program::{Entity, Node, Place, Unit};
use super::reference::{Reference, Space};
use super::storage::Mapped;
use super::types::{Expr, Type};
use super::{Array, Bounds, Feature, Generator, join};

impl Generator {
    /// Writes a procedure, and returns one or two calls of it.
    pub(super) fn call(&mut self) -> Option<Vec<Node>> {
        let space = self.actual(&[])?;
        let procedures = self.has(Feature::Procedures);
        let extrinsics = self.has(Feature::Extrinsics) && self.depth == 0;
        match self.between(0..=9) {
            choice if extrinsics && (choice == 2 || !procedures) => Some(self.extrinsic(&space)),
            _ if !procedures => None,
            0..=1 => Some(self.function(&space)),
            _ => Some(self.subroutine(space)),
        }
    }

    /// A section with some elements, of none of these arrays. Often it is a whole array.
    fn actual(&mut self, taken: &[Space]) -> Option<Space> {
        let space = self.section();
        let array = space.anchor.array.clone();
        let free = taken
            .iter()
            .all(|other| other.anchor.array.name != array.name);
        let usable = free && array.component.is_empty();
        let whole = self.chance(50) || space.axes.iter().any(|axis| axis.extent == 0);
        usable.then(|| if whole { Space::whole(array) } else { space })
    }

    fn any_place(&mut self) -> Place {
        match self.between(0..=3) {
            _ if self.depth > 0 => Place::Module,
            0 => Place::Module,
            1 => Place::Internal,
            _ => Place::External { interface: true },
        }
    }

    fn subroutine(&mut self, first: Space) -> Vec<Node> {
        let mut actuals = vec![first];
        for _ in 0..self.between(0..=2) {
            actuals.extend(self.actual(&actuals));
        }
        let first_call: Vec<_> = actuals.iter().map(|space| space.anchor.clone()).collect();
        let mut calls = vec![first_call.clone()];
        let other = self.destination(&actuals[0]);
        if other.array.element == first_call[0].array.element
            && other.array.component.is_empty()
            && first_call[1..]
                .iter()
                .all(|actual| actual.array.name != other.array.name)
        {
            calls.push([&[other], &first_call[1..]].concat());
        }
        let passed: Vec<_> = calls
            .iter()
            .flatten()
            .map(|actual| actual.array.name.clone())
            .collect();
        let (place, recursive) = match self.any_place() {
            Place::External { .. } => (
                Place::External {
                    interface: self.chance(50),
                },
                self.chance(15),
            ),
            place => (place, self.chance(15)),
        };
        let (name, count) = (self.fresh("sub"), self.fresh("count"));

        let caller = self.enter(place, &passed);
        let mut dummies = Vec::new();
        for space in &actuals {
            let described = calls.len() == 1 && space.anchor.text() == space.anchor.array.name;
            dummies.push(self.dummy(space, place, described).name);
        }
        self.entities
            .push(Entity::variable(&count, Type::INTEGER, ""));
        let mut body = self.procedure_body(&actuals[0]);
        let dummies = join(dummies);
        if recursive {
            body.push(Node::atom([format!(
                "if ({count} > 1) call {name}({dummies},{count}-1)"
            )]));
        }
        let prefix = if recursive { "recursive " } else { "" };
        let head = format!("{prefix}subroutine {name}({dummies},{count})");
        self.leave(
            caller,
            Unit {
                name: name.clone(),
                place,
                head,
                end: "end subroutine",
                entities: Vec::new(),
                body,
            },
        );

        let mut nodes = Vec::new();
        for actuals in calls {
            let (arguments, count) = (join(actuals.iter().map(Reference::text)), self.number(2));
            nodes.push(Node::atom([format!("call {name}({arguments},{count})")]));
            nodes.extend(actuals.iter().map(|actual| self.print(&actual.array)));
        }
        nodes
    }

    /// A function whose result is a mapped array. It changes nothing else.
    fn function(&mut self, space: &Space) -> Vec<Node> {
        let (name, place) = (self.fresh("fun"), self.any_place());
        let everything: Vec<_> = self.arrays.iter().map(|array| array.name.clone()).collect();
        let caller = self.enter(place, &everything);
        let dummy = self.dummy(space, place, false);
        self.arrays.clear();
        let result = Array {
            name: self.fresh("w"),
            ..dummy.clone()
        };
        self.declare_array(result.clone());
        self.entities.last_mut().expect("the result").set_up =
            vec![format!("{} = {}", result.name, dummy.name)];
        let body = self.procedure_body(space);
        let head = format!("function {name}({}) result({})", dummy.name, result.name);
        self.leave(
            caller,
            Unit {
                name: name.clone(),
                place,
                head,
                end: "end function",
                entities: Vec::new(),
                body,
            },
        );

        let to = self.destination(space);
        let value = to
            .array
            .element
            .convert(result.element, &format!("{name}({})", space.anchor.text()));
        vec![
            Node::atom([format!("{} = {value}", to.text())]),
            self.print(&to.array),
        ]
    }

    /// An HPF_LOCAL or HPF_SERIAL subroutine that does what a serial one would.
    fn extrinsic(&mut self, space: &Space) -> Vec<Node> {
        let (name, v, kind) = (
            self.fresh("sub"),
            self.fresh("v"),
            space.anchor.array.element,
        );
        let shape = format!("({})", join(space.axes.iter().map(|_| ":".into())));
        let mut dummy = Entity::variable(&v, kind, &shape);
        let (prefix, value) = if self.chance(50) {
            dummy.directives.push(format!("INHERIT {v}"));
            (
                "hpf_local",
                kind.convert(
                    Type::INTEGER,
                    &format!("(-{})", Type::INTEGER.convert(kind, &v)),
                ),
            )
        } else {
            ("hpf_serial", format!("cshift({v},1)"))
        };
        self.procedures.push(Unit {
            name: name.clone(),
            place: Place::External { interface: true },
            head: format!("extrinsic({prefix}) subroutine {name}({v})"),
            end: "end subroutine",
            entities: vec![dummy],
            body: vec![Node::atom([format!("{v} = {value}")])],
        });
        let call = Node::atom([format!("call {name}({})", space.anchor.text())]);
        vec![call, self.print(&space.anchor.array)]
    }

    /// Applies a new elemental function to an integer or a real.
    pub(super) fn elemental_call(&mut self, kind: Type, x: Expr) -> Expr {
        let (name, v) = (self.fresh("fun"), self.fresh("v"));
        let declaration = format!("{}, intent(in) :: {v}", kind.declaration());
        self.procedures.push(Unit {
            name: name.clone(),
            place: Place::Module,
            head: format!("elemental {} function {name}({v})", kind.declaration()),
            end: "end function",
            entities: vec![Entity::declared(&v, declaration)],
            body: vec![Node::atom([
                format!("{name} = {v}"),
                format!("if ({v} > 9) {name} = 9 - {v}"),
            ])],
        });
        Expr {
            text: format!("{name}({})", x.text),
            bound: x.bound,
        }
    }

    /// Has a new pure subroutine assign an element.
    pub(super) fn pure_call(&mut self, to: &Reference, value: Expr) -> String {
        let (name, v, w) = (self.fresh("sub"), self.fresh("v"), self.fresh("v"));
        let kind = to.array.element.declaration();
        let dummy =
            |name, intent| Entity::declared(name, format!("{kind}, intent({intent}) :: {name}"));
        self.procedures.push(Unit {
            name: name.clone(),
            place: Place::Module,
            head: format!("pure subroutine {name}({v},{w})"),
            end: "end subroutine",
            entities: vec![dummy(&v, "inout"), dummy(&w, "in")],
            body: vec![Node::atom([format!("if ({w} /= 3) {v} = {w}")])],
        });
        format!("call {name}({},({}))", to.text(), value.text)
    }

    /// Declares a dummy with the shape of the space. It may describe the mapping of the anchor.
    fn dummy(&mut self, space: &Space, place: Place, described: bool) -> Array {
        let actual = &space.anchor.array;
        let bounds = space.axes.iter().map(|axis| {
            let lower = self.pick(&[1, 1, 1, 0, -3]);
            Bounds {
                lower,
                upper: lower + axis.extent - 1,
            }
        });
        let bounds = bounds.collect();
        let array = Array::new(self.fresh("v"), actual.element, bounds);
        let name = &array.name;
        let directives = match &actual.mapped {
            Mapped::As(formats) if described => vec![format!("DISTRIBUTE {name} *({formats})")],
            _ if self.chance(30) => vec![format!("INHERIT {name}")],
            _ => self.map(&array),
        };
        self.add_array(array.clone(), directives);
        let assumed = place != Place::External { interface: false } && self.chance(50);
        let entity = self.entities.last_mut().expect("the dummy");
        entity.set_up.clear();
        if assumed {
            let shape = join(
                array
                    .bounds
                    .iter()
                    .map(|bounds| format!("{}:", bounds.lower)),
            );
            entity.declarations =
                Entity::variable(name, array.element, &format!("({shape})")).declarations;
        }
        array
    }

    /// Declares local variables, and returns the statements.
    fn procedure_body(&mut self, like: &Space) -> Vec<Node> {
        let element = like.anchor.array.element;
        if self.chance(60) {
            let bounds = self
                .arrays
                .last()
                .expect("a dummy or a result")
                .bounds
                .clone();
            let name = self.fresh("w");
            self.declare_local(Array::new(name, element, bounds));
        }
        self.declare_scalars(element);
        let count = self.between(1..=3);
        self.statements(count, 1)
    }

    /// Starts a procedure that cannot see the `hidden` arrays, and returns the caller's scope.
    fn enter(&mut self, place: Place, hidden: &[String]) -> Scope {
        let caller = Scope {
            arrays: self.arrays.clone(),
            targets: self.targets.clone(),
            allocated: mem::take(&mut self.allocated),
            scalars: mem::take(&mut self.scalars),
            entities: mem::take(&mut self.entities),
            clock: self.clock.take(),
            automatic: mem::replace(&mut self.automatic, true),
        };
        self.depth += 1;
        let internal = place == Place::Internal;
        let in_common = |name: &String| self.common.iter().any(|entity| entity.name == *name);
        self.targets
            .retain(|(name, _)| !hidden.contains(name) && (internal || self.shared.contains(name)));
        self.arrays.retain(|Array { name, .. }| {
            !hidden.contains(name) && (internal || self.shared.contains(name) || in_common(name))
        });
        for array in &mut self.arrays {
            // A dummy may be aligned with it, so it must stay where it is.
            array.mapped = Mapped::Somehow;
        }
        if !internal {
            self.entities.clone_from(&self.common);
        }
        self.declare_indices();
        caller
    }

    fn leave(&mut self, caller: Scope, unit: Unit) {
        let entities = mem::replace(&mut self.entities, caller.entities);
        self.procedures.push(Unit { entities, ..unit });
        (self.arrays, self.targets, self.allocated) =
            (caller.arrays, caller.targets, caller.allocated);
        (self.scalars, self.clock, self.automatic) =
            (caller.scalars, caller.clock, caller.automatic);
        self.depth -= 1;
    }
}

/// What the generator knows of a unit while it writes another.
struct Scope {
    arrays: Vec<Array>,
    targets: Vec<(String, Vec<Bounds>)>,
    allocated: Vec<(String, Vec<Bounds>)>,
    scalars: Vec<(String, Type)>,
    entities: Vec<Entity>,
    clock: Option<super::reference::Index>,
    automatic: bool,
}
