//! Branches, jumps and time loops around other statements.

use super::program::Node;
use super::reference::Index;
use super::types::Type;
use super::{Bounds, Feature, Generator};

impl Generator {
    pub(super) fn statements(&mut self, count: i64, depth: u32) -> Vec<Node> {
        let statement = |_| match self.between(0..=19) {
            0..=2 if depth < 2 => vec![self.time_loop(depth + 1)],
            3..=4 if depth < 2 => vec![self.branch(depth + 1)],
            5..=8 if self.depth < 2 => self.call().unwrap_or_else(|| self.simple_statement()),
            9..=12 if self.has(Feature::Remapping) => self
                .remap()
                .into_iter()
                .chain(self.simple_statement())
                .collect(),
            13..=14 if self.has(Feature::Effects) => self.hidden_effect(),
            15..=16 if self.has(Feature::Lifetimes) => self.lifetime(),
            17..=18 if self.has(Feature::Foreign) => self.foreign_effect(),
            13..=19 if self.has(Feature::Objects) => self.use_objects(),
            _ => self.simple_statement(),
        };
        (0..count).flat_map(statement).collect()
    }

    fn condition(&mut self) -> String {
        if self.chance(50) {
            let point = self.point();
            return self.mask(&point);
        }
        let section = self.section();
        let (kind, value) = self.reduction(&section, 0, None);
        Type::LOGICAL.convert(kind, &kind.confine(value, super::LIMIT).text)
    }

    fn branch(&mut self, depth: u32) -> Node {
        let condition = self.condition();
        let count = self.between(1..=2);
        let mut body = self.statements(count, depth);
        if self.chance(30) {
            let label = self.fresh("");
            let (head, tail) = (
                format!("if ({condition}) goto {label}"),
                format!("{label} continue"),
            );
            return Node::Construct {
                head: vec![head],
                body,
                tail: vec![tail],
            };
        }
        if self.chance(50) {
            let otherwise = if self.chance(70) {
                "else".into()
            } else {
                format!("else if ({}) then", self.condition())
            };
            body.push(Node::atom([otherwise]));
            body.extend(self.statements(1, depth));
        }
        Node::Construct {
            head: vec![format!("if ({condition}) then")],
            body,
            tail: vec!["end if".into()],
        }
    }

    fn time_loop(&mut self, depth: u32) -> Node {
        let (it, steps) = (self.scalar("it", Type::INTEGER, 1), self.between(2..=4));
        let last = self.number(steps);
        let clock = Index {
            name: it.clone(),
            range: Bounds {
                lower: 1,
                upper: steps,
            },
        };
        let outer = self.clock.replace(clock);
        let count = self.between(1..=3);
        let mut body = self.statements(count, depth);
        let (start, next, end) = (
            format!("{it} = 1"),
            format!("{it} = {it} + 1"),
            "end do".to_string(),
        );
        let form = self.between(0..=6);
        let (head, tail) = match form {
            0 => {
                let label = self.fresh("");
                (
                    vec![start, format!("{label} continue")],
                    vec![next, format!("if ({it} <= {last}) goto {label}")],
                )
            }
            1 => (
                vec![start, format!("do while ({it} <= {last})")],
                vec![next, end],
            ),
            2 => (
                vec![start, "do".into()],
                vec![format!("if ({it} == {last}) exit"), next, end],
            ),
            _ => (vec![format!("do {it} = 1, {last}")], vec![end]),
        };
        if form > 0 && self.chance(25) {
            let jump = if form > 2 {
                self.pick(&["exit", "cycle"])
            } else {
                "exit"
            };
            let condition = self.condition();
            let lines = vec![format!("if ({it} > 1 .and. {condition}) {jump}")];
            // In a loop over single elements, so is the test. One that moves with the loop is a search.
            let serial = body.iter().flat_map(Node::lines).any(|(_, serial)| serial)
                || jump == "exit" && condition.contains(&it) && self.reads_singly(&condition);
            let jump = Node::Atom { lines, serial };
            body.insert(self.rng.usize(..=body.len()), jump);
        }
        self.clock = outer;
        Node::Construct { head, body, tail }
    }
}
