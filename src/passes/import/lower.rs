//! Turns every use of a mapped array into `hpf.element`s and loops around them.

use super::arguments::first_of_sequence;
use super::elementals::fold_inquiry;
use super::mapper::DummyCopy;
use super::view::{Views, first_element};
use super::wrappers::{pass, variable_behind};
use crate::analysis::memory::calls::entry_name;
use crate::analysis::memory::{self, HANDLES};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Result, Type, Value};
use crate::passes::build::{self, Loops, element_at, from_one, value_of};
use std::collections::HashMap;

/// The state of one function's rewriting.
pub(super) struct Lowering {
    pub views: Views,
    /// The copy that an array has while an op runs, by array and op.
    pub snapshots: HashMap<(Value, Op), Value>,
    pub copies: HashMap<Op, DummyCopy>,
}

impl Lowering {
    pub(super) fn lower_all(&mut self, ops: Vec<Op>) -> Result<()> {
        ops.into_iter().try_for_each(|op| {
            if op.is_erased() {
                Ok(())
            } else {
                self.lower(op)
            }
        })
    }

    pub(super) fn lower(&mut self, op: Op) -> Result<()> {
        match op.name() {
            "hlfir.shape_of" | "hlfir.get_length" | "hlfir.get_extent" => drop(fold_inquiry(op)),
            "hlfir.designate" => self.designate(op),
            "fir.array_coor" if self.views.is_distributed(op.operand(0)) => self.input_item(op),
            // The same loops read the vector, counting from 0.
            "fir.coordinate_of"
                if op.operand(0).ty().rank() == 1 && self.views.is_distributed(op.operand(0)) =>
            {
                let (b, position) = (Builder::before(op), Poly::of(op.operand(1)) + 1);
                op.replace_with(&[self.views.view(op.operand(0)).element(b, &[position])]);
            }
            "hlfir.apply" => self.apply(op)?,
            "hlfir.assign" if self.is_ours(op) => self.assign(op)?,
            "hlfir.associate" if self.views.is_distributed(op.result()) => self.associate(op)?,
            "hlfir.where" | "hlfir.forall" | "hlfir.region_assign" if self.views.is_used_in(op) => {
                self.construct(op)?;
            }
            "hlfir.declare" => self.dummy(op)?,
            "hpf.allocate" => self.spare_copy(op),
            "hpf.inherit" => self.resolve_mapping(op),
            "hpf.free" if op.operand(0).ty().as_mapped().is_none() => {
                op.set_operand(0, self.views.view(op.operand(0)).base)
            }
            "hlfir.copy_in" if self.views.is_distributed(op.operand(0)) || goes_by_handle(op) => {
                op.results()[1]
                    .users()
                    .into_iter()
                    .filter(|user| user.is("hlfir.copy_out"))
                    .for_each(Op::erase);
                op.replace_with(&[op.operand(0), Builder::before(op).boolean(false)]);
            }
            "fir.is_present" if self.views.is_distributed(op.operand(0)) => {
                op.replace_with(&[Builder::before(op).boolean(true)])
            }
            "fir.call" if self.transfer(op)? || self.initialise(op)? => {}
            "fir.call" | "fir.dispatch" | "hlfir.reshape" | "hlfir.cshift" | "hlfir.eoshift"
            | "hlfir.maxval" | "hlfir.minval" | "hlfir.maxloc" | "hlfir.minloc" => {
                self.pass_arguments(op)?
            }
            // An elemental is lowered where it is inlined, and flang does the rest.
            name if name.starts_with("hlfir.") && name != "hlfir.eval_in_mem" => {}
            _ => op
                .blocks()
                .into_iter()
                .try_for_each(|block| self.lower_all(block.ops()))?,
        }
        Ok(())
    }

    /// Whether an assignment needs loops of our own.
    fn is_ours(&self, op: Op) -> bool {
        let [value, variable] = [0, 1].map(|position| op.operand(position));
        let is_array = variable.ty().rank() > 0;
        // A parallel loop can only share out the rows of an ordinary array that it sees one by one.
        let is_row = || {
            variable
                .def_named("hlfir.designate")
                .is_some_and(|section| {
                    section.integers("is_triplet").contains(&0)
                        && memory::is_whole(section.operand(0))
                })
                && variable.ty().element().is_trivial()
                && op
                    .enclosing("fir.do_loop")
                    .is_some_and(|op| self.views.is_used_in(op))
        };
        is_array
            && (self.views.is_distributed(value) || self.views.is_distributed(variable) || is_row())
    }

    /// Makes an element of what flang's loops address in an input item with a vector subscript.
    fn input_item(&mut self, op: Op) {
        let (b, view) = (Builder::before(op), self.views.view(op.operand(0)));
        let segments = op.segments();
        let slice = segments[2][0]
            .def()
            .expect("the item has a slice")
            .segments();
        let dimensions = segments[3].iter().zip(slice[0].chunks(3)).zip(&view.bounds);
        let positions: Vec<_> = dimensions
            .map(|((&index, triplet), range)| {
                let offset = Poly::of(index) - &range.lower;
                // A loop counts through a triplet. Any other index is the subscript itself.
                match index.def() {
                    None => offset * Poly::of(triplet[2]) + Poly::of(triplet[0]) - &range.lower + 1,
                    Some(_) => offset + 1,
                }
            })
            .collect();
        let element = view.element(b, &positions);
        let path = &slice[1];
        if path.is_empty() {
            return op.replace_with(&[b.convert(element, op.result().ty())]);
        }
        // The slice also picks a component, here from an array of one element.
        let rank = positions.len();
        let ones = vec![b.index(1); rank];
        let array = element.ty().element().sequence(&vec![Some(1); rank]);
        let shape = b.op("fir.shape").operands(&ones);
        let slice = b.op("fir.slice").segments(&[&ones.repeat(3), path, &[]]);
        let operands: [&[Value]; 5] = [
            &[b.convert(element, array.reference())],
            &[shape.value(Type::shape(rank))],
            &[slice.value(segments[2][0].ty())],
            &ones,
            &[],
        ];
        let component = b.op("fir.array_coor").segments(&operands);
        op.replace_with(&[component.value(op.result().ty())]);
    }

    /// Makes a scalar of an array or a section an element of the whole array.
    fn designate(&mut self, op: Op) {
        let array = op.operand(0);
        let is_section = array.def_named("hlfir.designate").is_some_and(|section| {
            section.operand(0).ty().rank() > 0 && array.ty().element().is_trivial()
        });
        let is_mapped = self.views.is_distributed(array);
        if op.result().ty().rank() > 0 || array.ty().rank() == 0 || !(is_mapped || is_section) {
            return;
        }
        let steps = |op: Op| {
            op.result_users()
                .into_iter()
                .filter(|&user| memory::derived_from(user).is_some())
        };
        let mut users = steps(op)
            .flat_map(|user| steps(user).chain([user]))
            .flat_map(|user| steps(user).chain([user]));
        let is_passed =
            |user: Op| (0..user.operands().len()).any(|at| first_of_sequence(user, at) == Some(op));
        if users.any(|user| user.is("hlfir.declare") && first_element(user) == Some(op))
            || is_mapped
                && memory::terminal_uses(op.result())
                    .into_iter()
                    .any(|(user, _)| is_passed(user))
        {
            return;
        }
        let b = Builder::before(op);
        let element = self.views.view(op.result()).element(b, &[]);
        if is_mapped {
            read_before_elementals(op.result());
        }
        op.replace_with(&[pass(b, element, op.result().ty())]);
    }

    /// Computes an element of an expression where it is needed.
    fn apply(&mut self, op: Op) -> Result<()> {
        let b = Builder::before(op);
        let indices = op.segments().swap_remove(1);
        let Some(source) = op.operand(0).def() else {
            return Ok(());
        };
        let mark = op.previous();
        let element = match source.name() {
            "hlfir.elemental" if super::ordered::has_effects(source) => {
                return Err(source.error(
                    "an impure elemental procedure is called for it here; call that in a DO loop",
                ));
            }
            "hlfir.elemental" => inline(b, source, &indices),
            "hlfir.as_expr" | "hlfir.no_reassoc" if source.operands().len() == 1 => {
                b.element_at(source.operand(0), &indices)
            }
            _ => return Ok(()),
        };
        let mut value = value_of(b, element);
        if value.ty().is_trivial() {
            value = b.convert(value, op.result().ty());
        }
        let first = mark.map_or(op.block().first(), Op::next);
        let new = std::iter::successors(first, |op| op.next()).take_while(|&new| new != op);
        let new = new.collect();
        op.replace_with(&[value]);
        self.lower_all(new)
    }

    /// Gives a distributed expression a mapped temporary.
    fn associate(&mut self, op: Op) -> Result<()> {
        let b = Builder::before(op);
        let expression = op.operand(0);
        let bounds = from_one(&self.views.extents(b, expression));
        let loops = Loops::new(b, &bounds).independent();
        let value = value_of(
            loops.body,
            element_at(loops.body, expression, &loops.indices),
        );
        let array = self.keep(&loops.ops, loops.body, value, None)?;
        self.views.bind(op, array);
        let ends = op
            .result_users()
            .into_iter()
            .filter(|user| user.is("hlfir.end_associate"));
        for end in ends {
            build::free(Builder::before(end), array);
            end.erase();
        }
        Ok(())
    }

    /// Gives the elements of a mapped array their default value, if that is what a call does.
    fn initialise(&mut self, call: Op) -> Result<bool> {
        if entry_name(call) != Some("Initialize") || !self.views.is_distributed(call.operand(0)) {
            return Ok(false);
        }
        let (b, array) = (Builder::before(call), variable_behind(call.operand(0)));
        let model = b.declare(b.local(array.ty().element()), ".tmp.ccopt", &[], None);
        call.set_operand(0, pass(b, model, call.operand(0).ty()));
        self.assign(Builder::after(call).assign(model, array))
            .map(|()| true)
    }

    /// Passes a mapped array to I/O or RANDOM_NUMBER, piece by piece, if that is what a call does.
    fn transfer(&mut self, call: Op) -> Result<bool> {
        let (position, mode) = match entry_name(call) {
            Some("ioOutputDescriptor") => (1, "read"),
            Some("ioInputDescriptor") => (1, "update"),
            Some("RandomNumber") => (0, "write"),
            _ => return Ok(false),
        };
        let descriptor = call.operand(position);
        if !self.views.is_distributed(descriptor) {
            return Ok(false);
        }
        let b = Builder::before(call);
        let mut view = self.views.view(descriptor);
        let variable = variable_behind(descriptor);
        // A stream takes whole elements, so components go through an array of their own.
        if !view.parts.is_empty()
            && variable.ty().rank() > 0
            && variable.ty().element().is_trivial()
        {
            let after = Builder::before(Builder::after(call).anchor());
            let (_, copy) = self.mapped_copy(call, after, variable, mode != "read")?;
            view = self.views.view(copy);
        }
        let ranges = from_one(&view.extents());
        let (inner, piece) = match view.base.ty().as_mapped() {
            Some((_, ty)) if view.parts.is_empty() && view.is_section() => {
                let draft = build::section(
                    b,
                    "hpf.stream",
                    mode,
                    view.base,
                    &view.subscripts,
                    &ranges,
                    b,
                );
                let region = draft.regions(1).build().regions()[0];
                let body = region.add_block(&[ty.sequence(&[None]).boxed()]);
                (Builder::at_end(body, call.location()), body.arguments()[0])
            }
            _ => {
                let loops = Loops::new(b, &ranges);
                (
                    loops.body,
                    loops.body.boxed(view.element(loops.body, &loops.indices)),
                )
            }
        };
        let piece = inner.convert(piece, descriptor.ty());
        inner.copy(call).set_operand(position, piece);
        // After a failure the runtime ignores later items, and reports it at the statement's end.
        call.replace_with(&[b.boolean(true)]);
        Ok(true)
    }
}

/// An elemental reads its scalar operands later, when their array may have changed. So it gets
/// copies of a mapped element, and of the names that stand for it.
fn read_before_elementals(element: Value) {
    for (user, address) in memory::terminal_uses(element) {
        let around = user
            .ancestors()
            .filter(|op| op.is("hlfir.elemental") && !element.is_defined_in(*op));
        let Some(elemental) = around.last() else {
            continue;
        };
        let mut names =
            std::iter::successors(Some(address), |name| memory::derived_from(name.def()?));
        let Some(name) = names.find(|name| !name.is_defined_in(elemental)) else {
            continue;
        };
        let (b, variable) = (Builder::before(elemental), variable_behind(name));
        let ty = super::elementals::sized_type(b, variable);
        if variable.ty().rank() == 0
            && ty.bytes(elemental.module()).is_some()
            && memory::root(variable) == memory::root(element)
        {
            let copy = b.declare(
                b.local(ty),
                ".tmp.ccopt",
                &[],
                ty.as_character().map(|_| b.length(variable)),
            );
            b.assign(variable, copy);
            name.replace_in(elemental, pass(b, copy, name.ty()));
        }
    }
}

/// Whether an argument is copied into a mapped array, and so need not be made contiguous.
fn goes_by_handle(copy_in: Op) -> bool {
    let uses = memory::terminal_uses(copy_in.result());
    uses.into_iter().any(|(call, address)| {
        let positions = call.has(HANDLES).then(|| call.integers(HANDLES));
        (positions.into_iter().flatten()).any(|position| call.operand(position as usize) == address)
    })
}

/// Builds the body of an `hlfir.elemental` or `hlfir.elemental_addr`, and returns what it yields.
pub(super) fn inline(b: Builder, elemental: Op, indices: &[Value]) -> Value {
    let copy = b.copy(elemental);
    for (argument, &index) in copy.body().arguments().into_iter().zip(indices) {
        argument.replace_with(index);
    }
    let element = copy
        .body()
        .terminator()
        .expect("an elemental yields")
        .operand(0);
    b.take_body(copy.body());
    copy.erase();
    // Its calls now run here, so nothing is lost when it goes.
    elemental.set_attr("unordered", crate::ir::Attr::unit());
    element
}

/// Builds the indices of an element.
pub(super) fn build_all(b: Builder, positions: &[Poly]) -> Vec<Value> {
    positions.iter().map(|position| position.build(b)).collect()
}
