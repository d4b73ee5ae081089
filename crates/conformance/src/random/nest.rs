//! DO nests: parallel ones, with private variables and reductions, and serial ones.

use super::program::Entity;
use super::reference::{Index, Reference, Space};
use super::statement::Draft;
use super::types::Type::{Integer, Real};
use super::types::{Expr, LIMIT, Type};
use super::{Array, Bounds, Feature, Generator};

/// A parallel nest as its body is written.
struct Nest {
    space: Space,
    /// Whether it has an INDEPENDENT directive. If not, a compiler must prove as much.
    marked: bool,
    private: Vec<String>,
    reductions: Vec<String>,
    body: Vec<String>,
    before: Vec<String>,
    after: Vec<String>,
}

impl Generator {
    pub(super) fn parallel_nest(&mut self, draft: &mut Draft) {
        let array = self.any_array();
        let rank = array.bounds.len();
        let depth = if self.chance(75) {
            rank
        } else {
            self.rng.usize(1..=rank)
        };
        let mut space = self.space(array, depth, 0);
        let mut written = vec![space.anchor.clone()];
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let to = self.destination(&space);
            if written
                .iter()
                .all(|other| other.array.name != to.array.name)
            {
                written.push(to);
            }
        }
        // An iteration reads a written array only at the element that it writes.
        space.reserved.clone_from(&written);
        let mut nest = Nest {
            space,
            marked: self.chance(55) || written.iter().any(Reference::is_permuted),
            private: Vec::new(),
            reductions: Vec::new(),
            body: Vec::new(),
            before: Vec::new(),
            after: Vec::new(),
        };
        let reductions = self.pick(&[0, 0, 0, 1, 1, 2]);
        if reductions > 0 && self.chance(50) {
            written.clear();
        }
        for to in &written {
            self.update(to, &mut nest, draft);
        }
        for _ in 0..reductions {
            self.accumulate(&mut nest);
        }
        self.close(nest, draft);
    }

    /// Assigns an element, perhaps through a private variable or under a condition.
    fn update(&mut self, to: &Reference, nest: &mut Nest, draft: &mut Draft) {
        let kind = to.array.element;
        let mut lines = vec![self.assignment(to, &nest.space, draft)];
        match self.between(0..=9) {
            0..=2 => {
                let name = self.private(kind, nest);
                lines = vec![
                    format!("{name} = {}", self.value(kind, &nest.space)),
                    format!("{} = {name}", to.text()),
                ];
            }
            3 => {
                let sum = self.accumulator(kind);
                let name = self.private(sum, nest);
                let index = Index {
                    name: "kk".into(),
                    range: self.any_array().bounds[0],
                };
                let control = self.control(&index, nest.space.indices.last()).join(", ");
                let row = self
                    .goes_indirect(60)
                    .then(|| self.row(&nest.space, &index));
                let control = row.flatten().unwrap_or(control);
                let mut inner = nest.space.clone();
                inner.indices.push(index);
                let term = self.confined(sum, &inner, 1, LIMIT).text;
                let total = Expr {
                    text: name.clone(),
                    bound: sum.capacity(),
                };
                lines = vec![
                    format!("{name} = 0"),
                    format!("do kk = {control}"),
                    format!("{name} = {name} + {term}"),
                    "end do".into(),
                    format!(
                        "{} = {}",
                        to.text(),
                        kind.convert(sum, &sum.confine(total, LIMIT).text)
                    ),
                ];
                nest.private.push("kk".into());
            }
            4..=5 if self.has(Feature::Procedures) && matches!(kind, Integer(_) | Real(_)) => {
                let value = self.confined(kind, &nest.space, 1, LIMIT);
                lines = vec![self.pure_call(to, value)];
            }
            _ => {}
        }
        match self.between(0..=19) {
            0..=2 if lines.len() == 1 => {
                lines[0] = format!("if ({}) {}", self.mask(&nest.space), lines[0])
            }
            0..=4 => {
                lines.insert(0, format!("if ({}) then", self.mask(&nest.space)));
                if self.chance(50) {
                    lines.extend(["else".into(), self.assignment(to, &nest.space, draft)]);
                }
                lines.push("end if".into());
            }
            5 => lines.insert(0, format!("if ({}) cycle", self.mask(&nest.space))),
            _ => {}
        }
        nest.body.extend(lines);
    }

    fn private(&mut self, kind: Type, nest: &mut Nest) -> String {
        let name = self.scalar("t", kind, 1);
        nest.private.push(name.clone());
        // NEW leaves it undefined. Otherwise it keeps its last value.
        if !nest.marked && self.chance(50) {
            nest.after.push(kind.print(&name));
        }
        name
    }

    fn accumulate(&mut self, nest: &mut Nest) {
        let mut kind = self.accumulator(nest.space.anchor.array.element);
        let depth = self.pick(&[0, 1]);
        let x = self.confined(kind, &nest.space, depth, LIMIT).text;
        let test = self.mask(&nest.space);
        // `#` stands for the variable.
        let value = match (kind, self.between(0..=11)) {
            (_, 0) => {
                kind = Type::LOGICAL;
                format!("# .{}. {test}", self.pick(&["and", "or", "eqv", "neqv"]))
            }
            (_, 1) => format!("# * merge(-1,1,{test})"),
            (_, 2) => format!("# - {x}"),
            (_, 3) => format!("{x} + #"),
            (Integer(_) | Real(_), 4..=5) => format!("{}(#,{x})", self.pick(&["max", "min"])),
            (Integer(_), 6) => format!("{}(#,{x})", self.pick(&["iand", "ior", "ieor"])),
            _ => format!("# + {x}"),
        };
        let (name, variable) = if self.chance(30) || self.goes_indirect(50) {
            self.reduction_array(kind, nest)
        } else {
            let name = self.scalar("s", kind, 0);
            (name.clone(), name)
        };
        let start = kind.literal(self.between(-9..=9)).text;
        nest.before.push(format!("{name} = {start}"));
        let guard = if self.chance(25) {
            format!("if ({}) ", self.mask(&nest.space))
        } else {
            String::new()
        };
        nest.body.push(format!(
            "{guard}{variable} = {}",
            value.replace('#', &variable)
        ));
        nest.after.push(kind.print(&name));
        nest.reductions.push(name);
    }

    /// Declares an array to accumulate into, and returns its name and an element.
    fn reduction_array(&mut self, kind: Type, nest: &mut Nest) -> (String, String) {
        let name = self.fresh("h");
        let index = self.pick(&nest.space.indices);
        let by_data = nest.marked && self.chance(50) || self.goes_indirect(70);
        let (bounds, subscript) = match by_data {
            true => {
                let bin = self.leaf(Type::INTEGER, &nest.space).text;
                (Bounds { lower: 0, upper: 4 }, format!("modulo({bin},5)"))
            }
            false => (index.range, index.name),
        };
        let mut entity = Entity::variable(&name, kind, &self.shape(&[bounds]));
        if !by_data && nest.marked && self.chance(40) {
            entity.directives.push(format!(
                "DISTRIBUTE {name}({})",
                self.pick(&["BLOCK", "CYCLIC"])
            ));
        }
        if by_data && self.goes_indirect(85) {
            entity.directives = self.map(&Array::new(name.clone(), kind, vec![bounds]));
        }
        self.entities.push(entity);
        let element = format!("{name}({subscript})");
        (name, element)
    }

    /// Puts the loops and directives around the body.
    fn close(&mut self, mut nest: Nest, draft: &mut Draft) {
        let mut indices = nest.space.indices.clone();
        if self.chance(60) {
            indices.reverse();
        }
        nest.private.sort();
        nest.private.dedup();
        draft.lines.append(&mut nest.before);
        let plain = !nest.marked && nest.private.is_empty() && nest.reductions.is_empty();
        let concurrent = plain && self.has(Feature::Hints) && self.chance(50);
        let every_loop = self.chance(60);
        let mut ends = Vec::new();
        for (depth, index) in indices.iter().enumerate() {
            if nest.marked && (depth == 0 || every_loop) {
                let inner = indices[depth + 1..].iter().map(|index| index.name.clone());
                let new: Vec<_> = inner.chain(nest.private.clone()).collect();
                let mut directive = "!HPF$ INDEPENDENT".to_string();
                for (clause, names) in [("NEW", &new), ("REDUCTION", &nest.reductions)] {
                    if !names.is_empty() && (clause == "NEW" || depth == 0) {
                        directive += &format!(
                            "{} {clause}({})",
                            self.pick(&[",", ",", ""]),
                            names.join(",")
                        );
                    }
                }
                if self.has(Feature::Hints) && depth + 1 == indices.len() && self.chance(25) {
                    directive += &format!(", ON HOME({})", nest.space.anchor.element());
                }
                draft.lines.push(directive);
            }
            let outer = indices[..depth].last();
            let (head, end) = if concurrent {
                let control = self.control(index, outer).join(":");
                (
                    format!("do concurrent ({}={control})", index.name),
                    "end do".into(),
                )
            } else {
                self.do_loop(index, outer)
            };
            draft.lines.push(head);
            ends.insert(0, end);
        }
        if !nest.marked && !concurrent && self.chance(20) {
            nest.after.push(Type::INTEGER.print(&indices[0].name));
        }
        draft.lines.extend([nest.body, ends, nest.after].concat());
    }

    /// The first and last statement of a loop.
    fn do_loop(&mut self, index: &Index, outer: Option<&Index>) -> (String, String) {
        let control = format!("{} = {}", index.name, self.control(index, outer).join(", "));
        if self.chance(80) {
            return (format!("do {control}"), "end do".into());
        }
        let label = self.fresh("");
        (format!("do {label} {control}"), format!("{label} continue"))
    }

    /// A nest with recurrences, indirect subscripts or an early exit.
    pub(super) fn serial_nest(&mut self, draft: &mut Draft) {
        let array = self.any_array();
        let depth = self.rng.usize(1..=array.bounds.len().min(2));
        let mut space = self.space(array, depth, 0);
        space.indirect = self.chance(50);
        let mut ends = Vec::new();
        for (depth, index) in space.indices.iter().enumerate() {
            let (head, end) = self.do_loop(index, space.indices[..depth].last());
            draft.lines.push(head);
            ends.insert(0, end);
        }
        for _ in 0..self.between(1..=2) {
            let to = self.destination(&space);
            let assignment = self.assignment(&to, &space, draft);
            draft.lines.push(assignment);
        }
        if self.chance(20) {
            draft.lines.push(format!("if ({}) exit", self.mask(&space)));
        }
        draft.lines.extend(ends);
    }
}
