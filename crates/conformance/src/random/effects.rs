//! Statements that set a variable without naming it, and then a mapped array that depends on it.

use super::program::{Entity, Node};
use super::types::{LIMIT, Type};
use super::{Generator, join};

/// The module that such statements use, which ccopt compiles.
pub(super) const MODULE: &str = include_str!("effects.f90");
/// A program that has one of these names needs it.
pub(super) const MODULE_NAMES: [&str; 3] = ["tally", "preset", "masked_sum"];
/// The module that plain flang compiles.
pub(super) const LIBRARY: &str = include_str!("foreign.f90");
pub(super) const LIBRARY_NAMES: [&str; 4] = ["lib_advance", "lib_count", "lib_plan", "lib_solve"];

fn block(declaration: &str, statements: &[&str]) -> Vec<String> {
    let lines = [&["block", declaration], statements, &["end block"]].concat();
    lines.into_iter().map(String::from).collect()
}

impl Generator {
    /// One through a NAMELIST group, a type's own procedures or a procedure argument.
    pub(super) fn hidden_effect(&mut self) -> Vec<Node> {
        let lines = match self.between(0..=5) {
            0 => {
                let text = format!("text = '&setup tally={} /'", self.between(0..=LIMIT));
                block("character(30) :: text", &[&text, "read (text,nml=setup)"])
            }
            1 => block("type(guard) :: held", &["held%v = 4"]),
            2 => block(
                "type(counted) :: one, other",
                &["other%v = 6", "one = other"],
            ),
            3 => block("type(counted) :: one", &["print '(DT)', one"]),
            4 => vec!["call twice(bump)".into()],
            _ => {
                let space = self.section();
                let value = format!("numbered({})", self.leaf(Type::INTEGER, &space).text);
                let value = space.anchor.array.element.convert(Type::INTEGER, &value);
                vec![format!("{} = {value}", space.anchor.text())]
            }
        };
        self.depend_on("tally", lines)
    }

    /// One through a library: its module, a COMMON block, an address that it kept, or a callback.
    pub(super) fn foreign_effect(&mut self) -> Vec<Node> {
        match self.between(0..=3) {
            0 => self.depend_on("lib_option", vec!["call lib_advance()".into()]),
            1 => self.depend_on("tally", vec!["call lib_solve(bump)".into()]),
            2 => {
                if !self.entities.iter().any(|entity| entity.name == "calls") {
                    let mut calls = Entity::variable("calls", Type::INTEGER, "");
                    calls.declarations.push("common /lib_state/ calls".into());
                    self.entities.push(calls);
                }
                self.depend_on("calls", vec!["call lib_count()".into()])
            }
            _ => {
                let name = self.fresh("work");
                let declaration = format!("integer, target :: {name}(3)");
                self.entities.push(Entity::declared(&name, declaration));
                let lines = [
                    format!("call lib_plan({name})"),
                    format!("{name}(2:3) = {}", self.between(0..=LIMIT)),
                    "call lib_execute()".into(),
                ];
                self.depend_on(&format!("{name}(1)"), lines.into())
            }
        }
    }

    /// Sets a variable, runs the lines, and assigns a section whose bound and value it decides.
    fn depend_on(&mut self, variable: &str, mut lines: Vec<String>) -> Vec<Node> {
        lines.insert(0, format!("{variable} = {}", self.between(0..=9)));
        let array = self.any_array();
        let (lower, extent) = (array.bounds[0].lower, array.bounds[0].extent());
        let first = format!(":{lower}+modulo({variable},{extent})");
        let rest = array.bounds[1..].iter().map(|_| ":".to_owned());
        let section = join(std::iter::once(first).chain(rest));
        let value = array
            .element
            .convert(Type::INTEGER, &format!("modulo({variable},{LIMIT})"));
        lines.push(format!(
            "{}({section}){} = {value}",
            array.name, array.component
        ));
        vec![
            Node::Atom {
                lines,
                serial: true,
            },
            self.print(&array),
        ]
    }
}
