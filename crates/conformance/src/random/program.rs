//! A generated program as a tree.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::Style;
use super::types::Type;
use crate::{Case, Checker, Fault, Report};

/// Something with a name. It is written only if the program uses it.
#[derive(Clone)]
pub(super) struct Entity {
    pub name: String,
    pub declarations: Vec<String>,
    pub directives: Vec<String>,
    /// The statements that give it its first value.
    pub set_up: Vec<String>,
    /// Whether the program stays valid without the directives.
    pub can_unmap: bool,
}

impl Entity {
    pub fn variable(name: &str, kind: Type, shape: &str) -> Entity {
        Entity::declared(name, format!("{} :: {name}{shape}", kind.declaration()))
    }

    pub fn declared(name: &str, declaration: String) -> Entity {
        Entity {
            declarations: vec![declaration],
            can_unmap: true,
            ..Entity::directives(name, Vec::new())
        }
    }

    pub fn directives(name: &str, directives: Vec<String>) -> Entity {
        Entity {
            name: name.into(),
            declarations: Vec::new(),
            directives,
            set_up: Vec::new(),
            can_unmap: false,
        }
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
    pub fn lines(&self) -> Vec<(&str, bool)> {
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

/// Where a program unit stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Main,
    /// In the main program.
    Internal,
    Module,
    /// With an interface body in the main program, or without.
    External {
        interface: bool,
    },
}

/// The main program, or a procedure. A procedure is written only if the program uses it.
#[derive(Clone)]
pub(super) struct Unit {
    pub name: String,
    pub place: Place,
    pub head: String,
    pub end: &'static str,
    pub entities: Vec<Entity>,
    pub body: Vec<Node>,
}

#[derive(Clone)]
pub struct Program {
    pub(super) name: String,
    pub(super) seed: u64,
    pub(super) ranks: i64,
    pub(super) style: Style,
    /// For ccopt alone.
    pub(super) options: Vec<String>,
    /// Whether its directives are left out.
    pub(super) is_plain: bool,
    pub(super) constants: BTreeMap<String, i64>,
    pub(super) inputs: BTreeMap<String, i64>,
    /// Derived types, each with the type of its component `v`.
    pub(super) records: BTreeMap<String, Type>,
    /// The entities of the main program that a module declares.
    pub(super) shared: BTreeSet<String>,
    /// The main program comes first.
    pub(super) units: Vec<Unit>,
}

pub(super) const AUTO: &str = "--auto";

/// What `ccopt --disable` takes.
pub const OPTIMISATIONS: [&str; 19] = [
    "fold-arrays",
    "interchange",
    "offset-arrays",
    "relocate",
    "fuse",
    "contract",
    "swap-copies",
    "tile-time",
    "recognise",
    "hoist",
    "drop-redundant",
    "combine",
    "corners",
    "pipeline",
    "strips",
    "block-sweeps",
    "interleave",
    "overlap",
    "split-loops",
];

impl Program {
    /// Lets the seed choose the options. Odd seeds run over MPI. Of eight seeds in a row, four have
    /// every optimisation, two lack one, and two have a random half.
    pub fn varied(mut self) -> Program {
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let disabled = [0, 1, 0, OPTIMISATIONS.len() / 2][self.seed as usize / 2 % 4];
        let disabled = rng.choose_multiple(OPTIMISATIONS, disabled);
        if self.seed % 2 == 1 {
            self.options.push("--backend=mpi".into());
        }
        if !disabled.is_empty() {
            self.options
                .push(format!("--disable={}", disabled.join(",")));
        }
        self
    }

    /// Leaves the mappings to `--auto`. One seed in four keeps the directives of half its arrays.
    pub fn automatic(mut self) -> Program {
        self.options.push(AUTO.into());
        self.is_plain = self.seed % 4 != 3;
        let entities = self.units.iter_mut().flat_map(|unit| &mut unit.entities);
        for entity in entities.filter(|entity| entity.can_unmap).step_by(2) {
            entity.directives.clear();
        }
        self
    }

    pub fn check(&self, checker: &Checker) -> Result<Report, Fault> {
        let case = self.case();
        checker.check(&case, Some(case.ranks[0]))
    }

    pub fn case(&self) -> Case {
        let name = format!("{}.{}", self.name, self.style.extension());
        Case::new(&name, &self.source()).expect("the header is well formed")
    }
}
