//! A generated program as a tree, and its text.

use std::collections::{BTreeMap, BTreeSet};

use super::join;
use super::layout::{Page, Style};
use super::types::Type;
use crate::{Case, Checker, Fault, Report};

/// Something with a name. It is written only if the program uses it.
#[derive(Clone)]
pub(super) struct Entity {
    name: String,
    declaration: Option<String>,
    pub directives: Vec<String>,
    /// The statements that give it its first value.
    pub set_up: Vec<String>,
}

impl Entity {
    pub fn variable(name: &str, kind: Type, shape: &str) -> Entity {
        let declaration = Some(format!("{} :: {name}{shape}", kind.declaration()));
        Entity {
            declaration,
            ..Entity::directives(name, Vec::new())
        }
    }

    pub fn directives(name: &str, directives: Vec<String>) -> Entity {
        Entity {
            name: name.into(),
            declaration: None,
            directives,
            set_up: Vec::new(),
        }
    }

    /// Whether the program stays valid without the directives.
    pub fn can_unmap(&self) -> bool {
        self.declaration.is_some() && !self.directives.is_empty()
    }
}

#[derive(Clone)]
pub(super) enum Node {
    /// Lines that are valid only together. `serial` ones may fall back.
    Atom { lines: Vec<String>, serial: bool },
    Construct {
        head: Vec<String>,
        body: Vec<Node>,
        tail: Vec<String>,
    },
}

impl Node {
    pub fn atom(lines: impl Into<Vec<String>>) -> Node {
        Node::Atom {
            lines: lines.into(),
            serial: false,
        }
    }

    /// Each line, and whether it may fall back.
    fn lines(&self) -> Vec<(&str, bool)> {
        fn marked(lines: &[String], serial: bool) -> Vec<(&str, bool)> {
            lines.iter().map(|line| (line.as_str(), serial)).collect()
        }
        match self {
            Node::Atom { lines, serial } => marked(lines, *serial),
            Node::Construct { head, body, tail } => {
                let body: Vec<_> = body.iter().flat_map(Node::lines).collect();
                let serial = body.iter().any(|&(_, serial)| serial);
                [marked(head, serial), body, marked(tail, false)].concat()
            }
        }
    }
}

#[derive(Clone)]
pub struct Program {
    pub(super) seed: u64,
    pub(super) ranks: i64,
    pub(super) style: Style,
    pub(super) constants: BTreeMap<String, i64>,
    pub(super) inputs: BTreeMap<String, i64>,
    /// Each comes after those that it names.
    pub(super) entities: Vec<Entity>,
    pub(super) body: Vec<Node>,
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric())
}

impl Program {
    pub fn check(&self, checker: &Checker) -> Result<Report, Fault> {
        let case = self.case();
        checker.check(&case, case.ranks[0])
    }

    pub fn case(&self) -> Case {
        let name = format!("seed{}.{}", self.seed, self.style.extension());
        Case::new(name, self.source()).expect("the header is well formed")
    }

    fn source(&self) -> String {
        let body: Vec<_> = self.body.iter().flat_map(Node::lines).collect();
        let mut used: BTreeSet<_> = body.iter().flat_map(|(line, _)| words(line)).collect();
        let mut entities = Vec::new();
        for entity in self.entities.iter().rev() {
            if used.contains(entity.name.as_str()) {
                let lines = entity
                    .declaration
                    .iter()
                    .chain(&entity.directives)
                    .chain(&entity.set_up);
                used.extend(lines.flat_map(|line| words(line)));
                entities.insert(0, entity);
            }
        }
        let is_used = |(name, _): &(&String, &i64)| used.contains(name.as_str());
        let inputs: Vec<_> = self.inputs.iter().filter(is_used).collect();
        let names = join(inputs.iter().map(|(name, _)| name.to_string()));
        let values = join(inputs.iter().map(|(_, value)| value.to_string()));

        let input = if inputs.is_empty() {
            String::new()
        } else {
            format!("; input: {values}")
        };
        let mut page = Page::new(self.style, format!("! ranks: {}{input}", self.ranks));
        page.extend(["program random", "implicit none"]);
        for (name, value) in self.constants.iter().filter(is_used) {
            page.extend([format!("integer, parameter :: {name} = {value}")]);
        }
        page.extend((!inputs.is_empty()).then(|| format!("integer :: {names}")));
        page.extend(self.specifications(&entities));
        page.extend((!inputs.is_empty()).then(|| format!("read (*,*) {names}")));
        page.extend(entities.iter().flat_map(|entity| &entity.set_up));
        for (line, serial) in body {
            page.write(line, serial);
        }
        page.extend(["end program"]);
        page.finish()
    }

    /// The declarations and directives, in the style's order.
    fn specifications(&self, entities: &[&Entity]) -> Vec<String> {
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let directives = entities.iter().flat_map(|entity| &entity.directives);
        let mut directives: Vec<_> = directives
            .map(|directive| format!("!HPF$ {directive}"))
            .collect();
        if self.style.shuffled {
            rng.shuffle(&mut directives);
        }
        let mut lines: Vec<_> = entities
            .iter()
            .filter_map(|entity| entity.declaration.clone())
            .collect();
        lines.append(&mut directives);
        if self.style.shuffled && rng.bool() {
            rng.shuffle(&mut lines);
        }
        lines
    }
}
