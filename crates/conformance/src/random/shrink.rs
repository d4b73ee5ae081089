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
        // Halves go first, which saves most of the runs.
        let mut width = self.body.len().div_ceil(2);
        while width > 1 {
            for start in (0..self.body.len()).step_by(width).rev() {
                let mut smaller = self.clone();
                smaller
                    .body
                    .drain(start..self.body.len().min(start + width));
                attempt(self, smaller);
            }
            width /= 2;
        }
        let mut next = 0;
        while let Some(body) = smaller_bodies(&self.body).into_iter().nth(next) {
            let smaller = Program {
                body,
                ..self.clone()
            };
            next += usize::from(!attempt(self, smaller));
        }
        for index in 0..self.entities.len() {
            if self.entities[index].can_unmap() {
                let mut smaller = self.clone();
                smaller.entities[index].directives.clear();
                attempt(self, smaller);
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
            .map(Program::random)
            .filter_map(|program| Some((check(&program)?, program)));
        for (fault, mut program) in failing.take(10) {
            program.shrink(fault, check);
            assert!(check(&program).is_some());
            assert!(matches!(program.body[..], [Node::Atom { .. }]));
        }
    }
}
