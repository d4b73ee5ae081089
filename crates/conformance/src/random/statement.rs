//! Array assignment, WHERE, FORALL, reductions, single elements and printing.

use super::program::Node;
use super::reference::{Index, Reference, Space};
use super::types::{LIMIT, Type};
use super::{Array, Feature, Generator, INDEX_NAMES, join, linear};

/// The lines of a construct so far, and the arrays that they assign.
#[derive(Default)]
pub(super) struct Draft {
    pub lines: Vec<String>,
    pub written: Vec<Array>,
}

impl Generator {
    /// A statement that is not a control construct, and the printing of what it sets.
    pub(super) fn simple_statement(&mut self) -> Vec<Node> {
        let mut draft = Draft::default();
        let mut serial = false;
        match self.between(0..=23) {
            0..=5 => {
                let space = self.section();
                let to = match self.goes_indirect(50) {
                    true => self.destination(&space),
                    false => space.anchor.clone(),
                };
                let assignment = self.assignment(&to, &space, &mut draft);
                draft.lines.push(assignment);
            }
            6..=7 => {
                let space = self.section();
                self.masked(&space, 0, &mut draft);
            }
            8..=10 => self.forall(&mut draft),
            11..=12 => {
                self.reduce(&mut draft);
                serial = self.reads_singly(&draft.lines[0]);
            }
            13 => {
                self.element(&mut draft);
                // With the time loop around it, this is a serial loop over elements.
                serial = self.clock.is_some();
            }
            14 => {
                self.serial_nest(&mut draft);
                serial = true;
            }
            20..=21 if self.has(Feature::Io) => self.through_file(&mut draft),
            22 if self.has(Feature::Io) => self.harvest(&mut draft),
            23 if self.has(Feature::Intrinsics) => {
                let space = self.section();
                let dimension = (space.axes.len() == 1 && self.chance(50)).then_some(1);
                draft
                    .lines
                    .push(Type::INTEGER.print(&self.location(&space, dimension)));
            }
            15..=19 => self.parallel_nest(&mut draft),
            _ => return self.simple_statement(),
        }
        let mut nodes = vec![Node::Atom {
            lines: draft.lines,
            serial,
        }];
        draft.written.sort_by(|a, b| a.name.cmp(&b.name));
        draft.written.dedup_by(|a, b| a.name == b.name);
        // Printing communicates, which would keep statements from sharing a phase or a halo.
        if self.chance(if self.clock.is_some() { 40 } else { 85 }) {
            nodes.extend(draft.written.iter().map(|array| self.print(array)));
        }
        nodes
    }

    pub(super) fn assignment(
        &mut self,
        to: &Reference,
        space: &Space,
        draft: &mut Draft,
    ) -> String {
        let kind = to.array.element;
        let value = if self.chance(6) {
            self.scalar_value(kind, space).text
        } else {
            self.value(kind, space)
        };
        draft.written.push(to.array.clone());
        format!("{} = {value}", to.text())
    }

    /// A WHERE statement or construct.
    fn masked(&mut self, space: &Space, depth: u32, draft: &mut Draft) {
        let head = format!("where ({})", self.mask(space));
        if self.chance(40) {
            let assignment = self.assignment(&space.anchor, space, draft);
            return draft.lines.push(format!("{head} {assignment}"));
        }
        let mut heads = vec![head];
        if self.chance(30) {
            heads.push(format!("elsewhere ({})", self.mask(space)));
        }
        if self.chance(60) {
            heads.push("elsewhere".into());
        }
        for head in heads {
            draft.lines.push(head);
            for _ in 0..self.pick(&[1, 1, 1, 2]) {
                if depth < 2 && self.chance(15) {
                    self.masked(space, depth + 1, draft);
                } else {
                    let to = self.destination(space);
                    let assignment = self.assignment(&to, space, draft);
                    draft.lines.push(assignment);
                }
            }
        }
        draft.lines.push("end where".into());
    }

    /// The first value, the last value and perhaps the step of an index. A bound may follow `outer`.
    pub(super) fn control(&mut self, index: &Index, outer: Option<&Index>) -> Vec<String> {
        let (mut lower, mut upper) = (index.range.lower, index.range.upper);
        if self.chance(2) {
            (lower, upper) = (upper + 1, lower);
        }
        let mut bounds = vec![self.number(lower), self.number(upper)];
        if let Some(outer) = outer
            .cloned()
            .or(self.clock.clone())
            .filter(|_| self.chance(25))
        {
            // The range only narrows as the outer index moves away from one end.
            let end = self.rng.usize(..2);
            let offset = [lower - outer.range.lower, upper - outer.range.upper][end];
            bounds[end] = linear("1", &outer.name, &self.number(offset));
        }
        let step = self.pick(&[1, 1, 1, 1, 1, 1, -1, -1, 2, -2, 3]);
        if step < 0 {
            bounds.reverse();
        }
        if step != 1 {
            bounds.push(self.number(step));
        }
        bounds
    }

    fn forall(&mut self, draft: &mut Draft) {
        let array = self.any_array();
        let rank = array.bounds.len();
        let indices = if self.chance(65) {
            rank
        } else {
            self.rng.usize(1..=rank)
        };
        let axes = self.rng.usize(..=rank - indices);
        let space = self.space(array, indices, axes);
        let outer = if indices > 1 && self.chance(25) {
            self.rng.usize(1..indices)
        } else {
            indices
        };
        let mut heads = Vec::new();
        for range in [0..outer, outer..indices]
            .into_iter()
            .filter(|range| !range.is_empty())
        {
            let enclosing = space.indices[..range.start].last();
            let mut items: Vec<_> = space.indices[range.clone()]
                .iter()
                .map(|index| {
                    format!(
                        "{}={}",
                        index.name,
                        self.control(index, enclosing).join(":")
                    )
                })
                .collect();
            if self.chance(35) {
                let mut point = self.point();
                point.indices = space.indices[..range.end].to_vec();
                items.push(self.mask(&point));
            }
            heads.push(format!("forall ({})", join(items)));
        }
        if let [head] = &heads[..]
            && self.chance(55)
        {
            let assignment = self.assignment(&space.anchor, &space, draft);
            return draft.lines.push(format!("{head} {assignment}"));
        }
        draft.lines.extend(heads.iter().cloned());
        for _ in 0..self.between(1..=3) {
            if axes > 0 && self.chance(25) {
                self.masked(&space, 2, draft);
            } else {
                let to = self.destination(&space);
                let assignment = self.assignment(&to, &space, draft);
                draft.lines.push(assignment);
            }
        }
        draft
            .lines
            .extend(heads.iter().map(|_| "end forall".into()));
    }

    fn reduce(&mut self, draft: &mut Draft) {
        let (space, depth) = (self.section(), self.pick(&[0, 0, 1, 2]));
        let (kind, value) = self.reduction(&space, depth, None);
        if self.chance(50) {
            return draft.lines.push(kind.print(&value.text));
        }
        let (name, to) = self.pick(&self.scalars.clone());
        let value = to.convert(kind, &kind.confine(value, LIMIT).text);
        draft
            .lines
            .extend([format!("{name} = {value}"), to.print(&name)]);
    }

    fn element(&mut self, draft: &mut Draft) {
        let mut point = self.point();
        point.indirect = self.chance(20);
        if self.chance(70) {
            let to = self.destination(&point);
            let assignment = self.assignment(&to, &point, draft);
            return draft.lines.push(assignment);
        }
        let (name, kind) = self.pick(&self.scalars.clone());
        let value = self.value(kind, &point);
        draft
            .lines
            .extend([format!("{name} = {value}"), kind.print(&name)]);
    }

    pub(super) fn print(&mut self, array: &Array) -> Node {
        let (kind, rank) = (array.element, array.bounds.len());
        Node::atom([match self.between(0..=11) {
            0 => kind.print(&self.space(array.clone(), 0, rank).anchor.text()),
            1 => {
                let space = self.space(array.clone(), 0, rank);
                kind.print(&self.confined(kind, &space, 1, LIMIT).text)
            }
            2 => {
                let mut items = array.indexed();
                let mut loops: Vec<_> = INDEX_NAMES.iter().zip(&array.bounds).collect();
                self.rng.shuffle(&mut loops);
                for (index, bounds) in loops {
                    items = format!("({items},{index}={},{})", bounds.lower, bounds.upper);
                }
                return Node::Atom {
                    lines: vec![kind.print(&items)],
                    serial: true,
                };
            }
            3 if matches!(kind, Type::Integer(_) | Type::Logical(_)) => {
                format!("write (*,*) 'L@', {}", array.whole())
            }
            _ => kind.print(&array.whole()),
        }])
    }
}
