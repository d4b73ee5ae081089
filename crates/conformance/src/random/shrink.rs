//! Makes a failing program small.

use super::layout::Style;
use super::program::{Node, Program};
use crate::Fault;

impl Program {
    /// Drops statements, constructs and mappings for as long as `check` finds a like fault, and
    /// returns the last one.
    pub fn shrink(&mut self, mut fault: Fault, check: impl Fn(&Program) -> Option<Fault>) -> Fault {
        let mut attempt = |program: &mut Program, smaller: Program| {
            let changed = smaller.case().source != program.case().source;
            let found = changed
                .then(|| check(&smaller))
                .flatten()
                .filter(|found| found.resembles(&fault));
            found
                .map(|found| (*program, fault) = (smaller, found))
                .is_some()
        };
        // A procedure comes after those that it calls, and its callers shrink first.
        for unit in [0].into_iter().chain((1..self.units.len()).rev()) {
            let with_body = |program: &Program, body| {
                let mut smaller = program.clone();
                smaller.units[unit].body = body;
                smaller
            };
            // Halves go first, which saves most of the runs.
            let mut width = self.units[unit].body.len().div_ceil(2);
            while width > 1 {
                for start in (0..self.units[unit].body.len()).step_by(width).rev() {
                    let mut body = self.units[unit].body.clone();
                    body.drain(start..body.len().min(start + width));
                    let smaller = with_body(self, body);
                    attempt(self, smaller);
                }
                width /= 2;
            }
            let mut next = 0;
            while let Some(body) = smaller_bodies(&self.units[unit].body).into_iter().nth(next) {
                let smaller = with_body(self, body);
                // A body that replaces its construct starts one place earlier in the list.
                next = match attempt(self, smaller) {
                    true => next.saturating_sub(1),
                    false => next + 1,
                };
            }
        }
        for unit in 0..self.units.len() {
            for index in 0..self.units[unit].entities.len() {
                if self.units[unit].entities[index].can_unmap {
                    let mut smaller = self.clone();
                    smaller.units[unit].entities[index].directives.clear();
                    attempt(self, smaller);
                }
            }
        }
        let plain = Program {
            style: Style::PLAIN,
            ..self.clone()
        };
        attempt(self, plain);
        fault
    }
}

/// Every way to drop one node, or to put a construct's body in its place.
fn smaller_bodies(nodes: &[Node]) -> Vec<Vec<Node>> {
    let mut bodies = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let mut replace =
            |with: &[Node]| bodies.push([&nodes[..index], with, &nodes[index + 1..]].concat());
        replace(&[]);
        if let Node::Construct { head, body, tail } = node {
            replace(body);
            for body in smaller_bodies(body) {
                replace(&[Node::Construct {
                    head: head.clone(),
                    body,
                    tail: tail.clone(),
                }]);
            }
        }
    }
    bodies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_the_statement_at_fault() {
        let check = |program: &Program| {
            let source = program.case().source.to_lowercase();
            source
                .contains("end where")
                .then(|| Fault::Output(String::new()))
        };
        let failing = (0..)
            .map(|seed| Program::random(&[], seed))
            .filter_map(|program| Some((check(&program)?, program)));
        for (fault, mut program) in failing.take(10) {
            program.shrink(fault, check);
            assert!(check(&program).is_some());
            assert!(matches!(program.units[0].body[..], [Node::Atom { .. }]));
        }
    }
}
