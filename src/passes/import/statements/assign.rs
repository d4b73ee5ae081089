//! Array assignment: loops that give the result of reading everything before writing anything.

use super::Lowering;
use crate::analysis::dependence::{self, Reference, common_loops, element_of};
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::{self, Memory};
use crate::analysis::nest::Nest;
use crate::analysis::section::Range;
use crate::ir::{Builder, Form, Op, Result, Value, fir, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, value_of};
use indexmap::IndexMap;

impl Lowering {
    pub(super) fn assign(&mut self, op: Op) -> Result<()> {
        let (b, op) = (Builder::before(op), op.to::<hlfir::Assign>());
        let (mut value, mut variable) = (op.rhs(), op.lhs());
        if variable
            .ty()
            .loaded()
            .is_some_and(|ty| ty.form() == Form::Box)
        {
            // flang's assignment still does the reallocation.
            let bounds = self.views.bounds(b, value);
            let length = b.any_length(value);
            variable = build::plain_array(b, value.ty().element(), &bounds, length);
            build::release(Builder::after(op), variable);
            op.rhs_use().set(variable);
        }
        if value.ty().rank() == 0 {
            value = value_of(b, value);
        }
        let loops = Loops::new(b, &from_one(&self.views.extents(b, variable)));
        let inner = loops.body;
        let element = value_of(inner, element_at(inner, value, &loops.indices));
        let store = inner.assign(element, element_at(inner, variable, &loops.indices));
        if op.has(hpf::REMAP) {
            loops.ops[0].mark(hpf::REMAP);
        }
        store.put(hpf::REDUCTION, op.get(hpf::REDUCTION));
        if variable == op.lhs() {
            op.erase();
        }
        self.settle(&loops.ops, store)
    }

    /// Lowers the loops around one store, and makes their order not matter.
    pub(super) fn settle(&mut self, loops: &[Op], store: Op) -> Result<()> {
        let root = loops[0];
        self.lower(root)?;
        crate::passes::simplify::sweep(root);
        let memory = Memory::default();
        let nest = Nest::new(root);
        let target = memory::root(store.to::<hlfir::Assign>().lhs());
        let accesses = root.walk().flat_map(|op| memory.accesses(op));
        let (writes, reads): (Vec<_>, Vec<_>) = accesses
            .filter(|access| memory.may_alias(memory::root(access.address), target))
            .partition(|access| access.op == store && access.touch.writes);
        let write = Reference::new(&nest, writes[0]);
        let (kin, reads): (Vec<_>, Vec<_>) = reads
            .into_iter()
            .partition(|read| memory::may_be_same(memory::root(read.address), target));
        let mut others = IndexMap::<_, Vec<_>>::new();
        for read in kin {
            others
                .entry(memory::root(read.address))
                .or_default()
                .push(Reference::new(&nest, read));
        }
        for (array, mut reads) in others {
            reads.retain(|read| read.subscripts != write.subscripts);
            if !reads.is_empty() {
                self.read_from_copy(&nest, array, &reads, &[])?;
            }
        }
        let is_stale = |read: &Reference| {
            (0..common_loops(&write, read)).any(|d| dependence::may_depend(&nest, &write, read, d))
        };
        let is_aliased = reads
            .iter()
            .any(|read| memory::root(read.address) != target)
            || memory
                .hidden_uses(root, target)
                .iter()
                .any(|(op, _)| memory::is_call(*op));
        let reads = reads.into_iter().map(|read| Reference::new(&nest, read));
        let (stale, fresh): (Vec<_>, Vec<_>) = reads.partition(is_stale);
        if !target.is_mapped() {
            write_to_copy(root, store, is_aliased || !stale.is_empty())?;
        } else if is_aliased {
            return Err(
                store.error("this statement calls a function that uses the array it assigns; assign to a temporary first")
            );
        } else if !stale.is_empty() {
            self.read_from_copy(&nest, target, &stale, &fresh)?;
        }
        loops.iter().for_each(|op| op.mark(hpf::INDEPENDENT));
        Ok(())
    }

    /// Copies what some references read of a mapped array, before the nest overwrites it. If that is
    /// all of it, the `others` read the copy too, so that the two can swap their storage.
    fn read_from_copy(
        &mut self,
        nest: &Nest,
        array: Value,
        reads: &[Reference],
        others: &[Reference],
    ) -> Result<()> {
        let unknown = || nest.root.error(crate::passes::import::UNTRANSLATED);
        let mapping = mapping_of(array).ok_or_else(unknown)?;
        let bounds = Mapping::of(mapping).ok_or_else(unknown)?.bounds;
        let used = |(dimension, whole): (usize, &Range)| {
            let range = |r: &Reference| nest.bounds(r.op).range(r.subscripts.get(dimension)?);
            let ranges: Option<Vec<_>> = reads.iter().map(range).collect();
            let hull = ranges.and_then(|ranges| ranges.into_iter().reduce(|a, b| a.hull(&b)));
            match hull {
                // One subscript is in bounds wherever it is certain to be used.
                Some(hull)
                    if hull.lower == hull.upper && reads.iter().any(|r| r.is_certain(nest)) =>
                {
                    hull
                }
                Some(hull) => hull.intersection(whole),
                None => whole.clone(),
            }
        };
        let section: Vec<_> = bounds.iter().enumerate().map(used).collect();

        // A copy that is allocated outside the loops leaves them free to run in parallel.
        let around = nest
            .root
            .ancestors()
            .take_while(|&op| !mapping.is_defined_in(op));
        let span = around
            .filter(|op| op.is(fir::DoLoop))
            .last()
            .unwrap_or(nest.root);
        let copy = *self.snapshots.entry((array, span)).or_insert_with(|| {
            let copy = build::allocate(Builder::before(span), mapping, array.ty());
            build::free(Builder::after(span), copy);
            copy
        });
        let varying = Vec::from_iter(section.iter().filter(|r| r.lower != r.upper).cloned());
        let loops = Loops::new(Builder::before(nest.root), &varying).independent();
        let mut indices = loops.indices.into_iter();
        let index = |r: &Range| {
            (r.lower != r.upper)
                .then(|| indices.next())
                .flatten()
                .unwrap_or(r.lower.clone())
        };
        let (b, at): (_, Vec<_>) = (loops.body, section.iter().map(index).collect());
        b.assign(
            value_of(b, build::element(b, array, &at)),
            build::element(b, copy, &at),
        );
        (reads
            .iter()
            .chain(others.iter().filter(|_| section == bounds)))
        .filter_map(|read| read.element)
        .for_each(|op| op.array_use().set(copy));
        Ok(())
    }
}

/// Makes a nest write a copy of an ordinary array, if it must or the array is not a plain variable.
fn write_to_copy(root: Op, store: Op, must: bool) -> Result<()> {
    let target = store.to::<hlfir::Assign>().lhs();
    let parts = memory::steps(target).filter_map(Op::cast::<hlfir::Designate>);
    let parts: Vec<_> = parts.filter(|op| op.memref().ty().rank() > 0).collect();
    // An allocatable's descriptor does not change in the statement.
    for load in parts
        .iter()
        .filter_map(|op| op.memref().def_as::<fir::Load>())
    {
        if root.contains(load) && !load.memref().is_defined_in(root) {
            Builder::before(root).take(load);
        }
    }
    let is_plain = parts
        .first()
        .is_some_and(|op| element_of(target) == op.cast());
    let usable = |op: &hlfir::Designate| {
        let array = op.memref();
        !array.is_defined_in(root) && !array.ty().element().holds_addresses()
    };
    let Some(element) = parts.into_iter().find(usable) else {
        return match must {
            true => Err(store.error(
                "this statement may overwrite what it reads, in a variable that cannot be copied; assign to a temporary first",
            )),
            false => Ok(()),
        };
    };
    if is_plain && !must {
        return Ok(());
    }
    let (array, b) = (element.memref(), Builder::before(root));
    let ty = array.ty().element();
    let length = ty.as_character().map(|_| b.length(array));
    let copy = build::plain_array(b, ty, &build::bounds(b, array), length);
    b.assign(array, copy);
    element.memref_use().set(copy);
    let b = Builder::after(root);
    b.assign(copy, array);
    build::release(b, copy);
    Ok(())
}
