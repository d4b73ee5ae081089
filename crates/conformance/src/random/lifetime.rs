//! What Fortran does for an array as it is allocated, assigned whole, named again or left out.

use super::program::{Entity, Node};
use super::reference::Space;
use super::statement::Draft;
use super::types::Type;
use super::{Generator, join};

impl Generator {
    pub(super) fn lifetime(&mut self) -> Vec<Node> {
        let (space, mut draft) = (self.section(), Draft::default());
        let (lines, serial) = match self.between(0..=4) {
            0 => (self.reallocate(&space), false),
            1 => (self.allocate_twice(&space), false),
            2 => (self.leave_out_mask(&space), true),
            3 => (self.associate(&space, &mut draft), false),
            _ => {
                let point = self.point();
                (self.associate(&point, &mut draft), self.clock.is_some())
            }
        };
        let printed = draft.written.iter().map(|array| self.print(array));
        std::iter::once(Node::Atom { lines, serial })
            .chain(printed)
            .collect()
    }

    /// Declares a mapped array that starts unallocated.
    fn allocatable(&mut self, element: &str, rank: usize) -> String {
        let name = self.fresh("w");
        let deferred = join((0..rank).map(|_| ":".into()));
        let formats =
            join((0..rank).map(|_| self.pick(&["BLOCK", "CYCLIC", "CYCLIC(2)", "*"]).into()));
        let mut entity = Entity::declared(
            &name,
            format!("{element}, allocatable :: {name}({deferred})"),
        );
        entity
            .directives
            .push(format!("DISTRIBUTE {name}({formats})"));
        self.entities.push(entity);
        name
    }

    fn reallocate(&mut self, space: &Space) -> Vec<String> {
        let (kind, rank) = (space.anchor.array.element, space.axes.len());
        let name = self.allocatable(&kind.declaration(), rank);
        let shorter =
            join((1..=rank).map(|d| format!("lbound({name},{d})+{}:", self.between(0..=1))));
        let values = [
            space.anchor.text(),
            self.leaf(kind, space).text,
            format!("{name}({shorter})"),
        ];
        let assign = |value| {
            [
                format!("{name} = {value}"),
                Type::INTEGER.print(&format!("lbound({name}), ubound({name})")),
                kind.print(&name),
            ]
        };
        values.into_iter().flat_map(assign).collect()
    }

    fn allocate_twice(&mut self, space: &Space) -> Vec<String> {
        let name = self.allocatable("type(preset)", space.axes.len());
        let status = self.scalar("stat", Type::INTEGER, 1);
        let shape = join(space.axes.iter().map(|axis| self.number(axis.extent)));
        let [allocate, deallocate] = [
            format!("allocate ({name}({shape})"),
            format!("deallocate ({name}"),
        ]
        .map(|start| {
            vec![
                format!("{start},stat={status})"),
                Type::INTEGER.print(&status),
            ]
        });
        let value = self.leaf(Type::INTEGER, space).text;
        let add = vec![
            format!("{name}%v = {name}%v + {value}"),
            Type::INTEGER.print(&format!("{name}%v")),
        ];
        [
            allocate.clone(),
            add,
            allocate,
            deallocate.clone(),
            deallocate,
        ]
        .concat()
    }

    fn leave_out_mask(&mut self, space: &Space) -> Vec<String> {
        let (x, size) = (
            self.leaf(Type::INTEGER, space).text,
            space.axes.iter().map(|axis| axis.extent).product::<i64>(),
        );
        let sums = format!("masked_sum({x},{size}), masked_sum({x},{size},{x} > 0)");
        vec![Type::INTEGER.print(&sums)]
    }

    fn associate(&mut self, space: &Space, draft: &mut Draft) -> Vec<String> {
        let (name, array) = (self.fresh("z"), space.anchor.array.clone());
        let kind = array.element;
        let value = kind.convert(
            Type::INTEGER,
            &format!("(-{})", Type::INTEGER.convert(kind, &name)),
        );
        draft.written.push(array);
        vec![
            format!("associate ({name} => {})", space.anchor.text()),
            format!("{name} = {value}"),
            "end associate".into(),
        ]
    }
}
