//! The text of a generated program: what its main program uses, and nothing else.
//!
//! Where there are procedures, the module `shared` gives all units the constants, the inputs and the
//! derived types.

use std::collections::BTreeSet;

use super::layout::Page;
use super::program::{AUTO, Entity, Node, Place, Program, Unit};
use super::{effects, join, library, objects};
use crate::case::FILE;

type Names<'a> = BTreeSet<&'a str>;

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

impl Entity {
    fn specification(&self) -> impl Iterator<Item = &String> {
        self.declarations.iter().chain(&self.directives)
    }
}

/// The names in `roots`, and those that the text of a name leads to.
fn closure<'a>(roots: &'a str, text: impl Fn(&str) -> Vec<&'a str>) -> Names<'a> {
    let (mut names, mut pending) = (Names::new(), vec![roots]);
    while let Some(line) = pending.pop() {
        for word in words(line).filter(|word| names.insert(word)) {
            pending.extend(text(word));
        }
    }
    names
}

impl Program {
    pub(super) fn source(&self) -> String {
        let used = closure(&self.units[0].name, |name| self.text_of(name));
        let inputs = self
            .inputs
            .iter()
            .filter(|(name, _)| used.contains(name.as_str()));
        let (inputs, values): (Vec<_>, Vec<_>) = inputs
            .map(|(name, value)| (name.clone(), value.to_string()))
            .unzip();
        let mut header = format!("! ranks: {}", self.ranks);
        if !values.is_empty() {
            header += &format!("; input: {}", join(values));
        }
        if !self.options.is_empty() {
            header += &format!("; options: {}", self.options.join(" "));
        }
        // Without a directive, a loop may be one that cannot be proved parallel.
        if self.options.iter().any(|option| option == AUTO) {
            header += "; fallback: allowed";
        }
        let procedures = self.units[1..].iter().map(|unit| &unit.name);
        let mut needs_module = procedures.chain(&self.shared);
        let needs = |names: &[&str]| names.iter().any(|name| used.contains(name));
        let modules = [
            ("hpf_library", &library::FUNCTIONS[..]),
            ("effects", &effects::MODULE_NAMES),
            ("foreign", &effects::LIBRARY_NAMES),
            ("objects", &objects::MODULE_NAMES),
        ];
        let modules: Vec<_> = modules
            .into_iter()
            .filter_map(|(module, names)| needs(names).then_some(module))
            .collect();
        let modular = !modules.is_empty() || needs_module.any(|name| used.contains(name.as_str()));
        let mut library = String::new();
        if modules.contains(&"foreign") {
            header += "; plain: foreign.f90";
            library = format!("{FILE}foreign.f90\n{}", effects::LIBRARY);
        }
        let page = Page::new(self.style, header, self.is_plain);
        let writer = Writer {
            program: self,
            used,
            inputs: join(inputs),
            modular,
            modules,
            page,
        };
        writer.write() + &library
    }

    /// The lines that are written if the name is used.
    fn text_of(&self, name: &str) -> Vec<&str> {
        let mut lines = Vec::new();
        for unit in &self.units {
            if unit.name == name {
                lines.push(unit.head.as_str());
                lines.extend(unit.body.iter().flat_map(Node::lines).map(|(line, _)| line));
            }
            for entity in unit.entities.iter().filter(|entity| entity.name == name) {
                lines.extend(
                    entity
                        .specification()
                        .chain(&entity.set_up)
                        .map(String::as_str),
                );
            }
        }
        lines
    }
}

struct Writer<'a> {
    program: &'a Program,
    used: Names<'a>,
    /// The list of variables that are read.
    inputs: String,
    modular: bool,
    /// The modules that the program uses, besides those that it makes.
    modules: Vec<&'static str>,
    page: Page,
}

impl<'a> Writer<'a> {
    fn write(mut self) -> String {
        let main = &self.program.units[0];
        for (name, text) in [("effects", effects::MODULE), ("objects", objects::MODULE)] {
            if self.modules.contains(&name) {
                self.page.extend(text.lines().map(str::trim));
            }
        }
        if self.modular {
            self.page.extend(["module shared"]);
            self.page
                .extend(self.modules.iter().map(|module| format!("use {module}")));
            self.page.extend(["implicit none"]);
            self.globals();
            let mut entities = self.entities(main);
            entities.retain(|entity| self.program.shared.contains(&entity.name));
            self.specifications(&entities);
            self.page.extend(["end module"]);
        }
        let procedures = self.units(|place| place == Place::Module);
        if !procedures.is_empty() {
            self.page.start("procedures");
            self.page.extend([
                "module procedures",
                "use shared",
                "implicit none",
                "contains",
            ]);
            procedures.into_iter().for_each(|unit| self.unit(unit));
            self.page.extend(["end module"]);
        }
        self.page.start("main");
        self.unit(main);
        for unit in self.units(|place| matches!(place, Place::External { .. })) {
            self.page.start(&unit.name);
            self.unit(unit);
        }
        self.page.finish()
    }

    fn units(&self, wanted: impl Fn(Place) -> bool) -> Vec<&'a Unit> {
        let units = self.program.units.iter();
        units
            .filter(|unit| wanted(unit.place) && self.used.contains(unit.name.as_str()))
            .collect()
    }

    fn entities(&self, unit: &'a Unit) -> Vec<&'a Entity> {
        let entities = unit.entities.iter();
        entities
            .filter(|entity| self.used.contains(entity.name.as_str()))
            .collect()
    }

    fn globals(&mut self) {
        for (name, value) in &self.program.constants {
            if self.used.contains(name.as_str()) {
                self.page
                    .extend([format!("integer, parameter :: {name} = {value}")]);
            }
        }
        for (name, kind) in &self.program.records {
            if self.used.contains(name.as_str()) {
                let component = format!("{} :: v", kind.declaration());
                self.page.extend([
                    &format!("type {name}"),
                    "integer(2) :: tag",
                    &component,
                    "end type",
                ]);
            }
        }
        if !self.inputs.is_empty() {
            self.page.extend([format!("integer :: {}", self.inputs)]);
        }
    }

    fn unit(&mut self, unit: &'a Unit) {
        let main = unit.place == Place::Main;
        self.page.extend([&unit.head]);
        if main || matches!(unit.place, Place::External { .. }) {
            let procedures = !self.units(|place| place == Place::Module).is_empty();
            self.page.extend(self.modular.then_some("use shared"));
            self.page.extend(procedures.then_some("use procedures"));
            self.page.extend(["implicit none"]);
        }
        if !self.modular {
            self.globals();
        }
        let entities = self.entities(unit);
        let mut own = entities.clone();
        own.retain(|entity| !self.program.shared.contains(&entity.name));
        self.specifications(&own);
        if main {
            for external in self.units(|place| place == Place::External { interface: true }) {
                self.interface(external);
            }
            if !self.inputs.is_empty() {
                self.page.extend([format!("read (*,*) {}", self.inputs)]);
            }
        }
        self.page
            .extend(entities.iter().flat_map(|entity| &entity.set_up));
        for (line, serial) in unit.body.iter().flat_map(Node::lines) {
            self.page.write(line, serial);
        }
        let internals = self.units(|place| main && place == Place::Internal);
        self.page
            .extend((!internals.is_empty()).then_some("contains"));
        internals
            .into_iter()
            .for_each(|internal| self.unit(internal));
        self.page.extend([unit.end]);
    }

    /// Repeats what describes the dummies.
    fn interface(&mut self, unit: &'a Unit) {
        let needed = closure(&unit.head, |name| {
            let named = unit.entities.iter().filter(|entity| entity.name == name);
            named
                .flat_map(Entity::specification)
                .map(String::as_str)
                .collect()
        });
        let mut entities = self.entities(unit);
        entities.retain(|entity| needed.contains(entity.name.as_str()));
        self.page.extend(["interface", &unit.head, "use shared"]);
        self.specifications(&entities);
        self.page.extend([unit.end, "end interface"]);
    }

    /// The declarations and directives, in the style's order.
    fn specifications(&mut self, entities: &[&Entity]) {
        let mut rng = fastrand::Rng::with_seed(self.program.seed);
        let shuffled = self.program.style.shuffled;
        let directives = entities.iter().flat_map(|entity| &entity.directives);
        let mut directives: Vec<_> = directives
            .map(|directive| vec![format!("!HPF$ {directive}")])
            .collect();
        if shuffled {
            rng.shuffle(&mut directives);
        }
        let declarations = entities.iter().map(|entity| entity.declarations.clone());
        let mut groups: Vec<_> = declarations.chain(directives).collect();
        if shuffled && rng.bool() {
            rng.shuffle(&mut groups);
        }
        self.page.specify(groups.concat());
    }
}
