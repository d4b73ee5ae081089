//! Mapped arrays at the boundaries of procedures: dummies, and the calls that remain.

use super::Lowering;
use crate::analysis::concrete;
use crate::analysis::mapping::{Mapping, at, mapping_of};
use crate::analysis::memory::calls::{Callee, entry, io_end};
use crate::analysis::memory::{self, Memory, variable_behind};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Dialect, Form, Op, Result, Use, Value, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::transfers;
use crate::passes::import::variables::{self, pass};
use crate::passes::import::view::{View, first_of_sequence};
use crate::remark;
use indexmap::IndexMap;

const ARGUMENT: &str = "an argument";

impl Lowering {
    /// Checks a dummy that stands on a mapped actual.
    pub(super) fn dummy(&mut self, declare: hlfir::Declare) -> Result<()> {
        let variable = declare.result();
        if self.views.array(*declare).is_some() || !self.views.is_distributed(variable) {
            return Ok(());
        }
        let (b, actual) = (Builder::after(declare), variable_behind(declare.memref()));
        let [own, other] = [variable, actual].map(|array| array.ty().element());
        let is_alike = match own.as_character().zip(other.as_character()) {
            Some(((own, _), (other, _))) => {
                own == other
                    && Poly::of(b.length(variable)).maximum(0)
                        == Poly::of(b.length(actual)).maximum(0)
            }
            None => own == other && variable.ty().rank() > 0,
        };
        let reason = || {
            format!(
                "the dummy {} has another type, length or rank; declare it like its actual",
                memory::quoted(variable.def().map_or(variable, Op::result))
            )
        };
        is_alike
            .then_some(())
            .ok_or_else(|| declare.error(reason()))
    }

    /// Lets a dummy be its actual, if the mapping of its copy has the same owners.
    pub(super) fn spare_copy(&mut self, allocation: Op) {
        let Some((copy, dummy)) = self.copies.remove(&allocation) else {
            return;
        };
        let owners = |view: View| Some(Mapping::of_array(view.base)?.owners(&view.subscripts));
        let ranks = concrete::ranks(allocation).unwrap_or(1).into();
        let both =
            owners(self.views.view(dummy.result())).zip(owners(self.views.view(copy.result())));
        if both
            .is_some_and(|(actual, own)| actual.covers(&own, ranks) && own.covers(&actual, ranks))
        {
            let is_step = |op: &Op| op.has(hpf::PASSES) || op.is(hpf::Release);
            let steps = copy.result_users().into_iter().filter(is_step);
            steps.chain([allocation]).for_each(Op::erase);
            copy.replace_with(&dummy.results());
        }
    }

    /// The mapping that puts an index space of those bounds where an array's elements are.
    fn beside(&self, b: Builder, name: &str, bounds: &[Range], variable: Value) -> Value {
        let view = self.views.view(variable);
        let Some(target) = mapping_of(view.base) else {
            return build::replicate(b, name, bounds);
        };
        let position =
            |(dimension, range): (usize, &Range)| Poly::variable(dimension) - &range.lower + 1;
        let positions: Vec<_> = bounds.iter().enumerate().map(position).collect();
        let subscripts: Vec<_> = view
            .subscripts
            .iter()
            .map(|subscript| Some(at(subscript, &positions)))
            .collect();
        match view.is_section() {
            true => build::align(b, name, bounds, target, &subscripts),
            false => build::spread_evenly(b, name, bounds),
        }
    }

    pub(super) fn resolve_mapping(&mut self, op: hpf::Beside) {
        let (b, bounds) = (Builder::before(op), op.bounds().read());
        op.replace_with(&[self.beside(b, op.name(), &bounds, op.variable())]);
    }

    /// Deals with the mapped operands of an op that is not lowered to elements.
    pub(super) fn pass_arguments(&mut self, op: Op) -> Result<()> {
        let is_mapped = |&at: &Use| {
            let variable = variable_behind(at.value());
            variable.ty().rank() > 0 && self.views.is_distributed(variable)
                || first_of_sequence(at)
                    .is_some_and(|element| self.views.is_distributed(element.memref()))
        };
        let mapped: Vec<_> = op.operand_uses().filter(is_mapped).collect();
        if let Some(end) = io_end(op) {
            op.operand_uses().for_each(|at| lend_element(at, end));
        }
        if op.has(hpf::HANDLES) {
            self.pass_handles(op)
        } else if op.has(hpf::LOCAL) {
            mapped.into_iter().try_for_each(|at| self.pass_part(at))
        } else if variables::is_inquiry(op) {
            Ok(())
        } else {
            let mut arrays = IndexMap::<_, Vec<_>>::new();
            for &at in &mapped {
                arrays.entry(self.lies_in(at)).or_default().push(at);
            }
            arrays.retain(|array, all| array.is_some() && all.len() > 1);
            let mut alone = Vec::from_iter(
                mapped
                    .into_iter()
                    .filter(|at| !arrays.values().any(|all| all.contains(at))),
            );
            // The copy that is made last goes back first. That for an element is of its whole array.
            alone.sort_by_key(|&at| first_of_sequence(at).is_some());
            for at in alone {
                match is_for_root(at) {
                    true => self.pass_on_root(at)?,
                    false => self.pass_whole(at)?,
                }
            }

            arrays
                .into_values()
                .for_each(|all| self.pass_together(&all));
            Ok(())
        }
    }

    /// Copies a variable to `copy` before `op`, and back if `op` may set it.
    fn copy_around(
        &mut self,
        op: Op,
        after: Builder,
        variable: Value,
        copy: Value,
        is_set: bool,
    ) -> Result<()> {
        self.assign(Builder::before(op).assign(variable, copy))?;
        let is_variable = variable.ty().is_address()
            && memory::root(variable)
                .def_as::<hlfir::Associate>()
                .is_none();
        match is_set && is_variable {
            true => self.assign(after.assign(copy, variable)),
            false => Ok(()),
        }
    }

    /// Gives `op` a copy that starts at 1 and lies beside the variable. Returns its array, and the
    /// variable that stands for that.
    pub(super) fn mapped_copy(
        &mut self,
        op: Op,
        after: Builder,
        variable: Value,
        is_set: bool,
    ) -> Result<(Value, Value)> {
        let beside = |own: &Self, b, bounds: &[Range]| own.beside(b, ARGUMENT, bounds, variable);
        self.copy_under(op, after, variable, is_set, beside)
    }

    /// The same under any mapping.
    fn copy_under(
        &mut self,
        op: Op,
        after: Builder,
        variable: Value,
        is_set: bool,
        mapping: impl FnOnce(&Self, Builder, &[Range]) -> Value,
    ) -> Result<(Value, Value)> {
        has_known_size(op, variable)?;
        let (b, ty) = (Builder::before(op), variable.ty().element());
        let bounds = build::from_one(&self.views.extents(b, variable));
        let array = build::allocate(b, mapping(self, b, &bounds), ty.mapped(bounds.len()));
        let copy = variables::stand_in(b, ty, &bounds);
        self.views.bind(*copy, array);
        self.copy_around(op, after, variable, copy.result(), is_set)?;
        build::free(after, array);
        Ok((array, copy.result()))
    }

    /// The mapped array that a variable is all of or, unless it must `fill` that, the first columns of.
    fn starts_array(&self, variable: Value, fill: bool) -> Option<Value> {
        let view = self.views.view(variable);
        let whole = View::whole(view.base, Mapping::of_array(view.base)?.bounds);
        let compared = whole.bounds.len() - usize::from(!fill);
        let lengths =
            |view: &View| Vec::from_iter(view.extents().iter().take(compared).map(Poly::unclamped));
        (view.parts.is_empty()
            && view.subscripts == whole.subscripts
            && lengths(&view) == lengths(&whole))
        .then_some(view.base)
    }

    /// The mapped array in which an argument of the user's procedure starts a stretch of consecutive elements.
    fn lies_in(&self, at: Use) -> Option<Value> {
        let variable = sequence(at);
        (memory::is_call(at.op) && entry(at.op).is_none() && variable.ty().is_address())
            .then_some(())?;
        let view = self.views.view(variable);
        let is_copied = memory::steps(at.value()).any(|op| op.is(hlfir::CopyIn));
        let is_stretch = first_of_sequence(at).is_some() || variable.is_contiguous() && !is_copied;
        let is_plain = view.parts.is_empty() && variable.ty().element().as_character().is_none();
        (is_stretch && is_plain && view.is_mapped() && !at.value().ty().is_descriptor())
            .then_some(view.base)
    }

    /// Gives every rank one ordinary copy of an array in which several arguments lie, since each may
    /// reach the elements of the others.
    fn pass_together(&mut self, arguments: &[Use]) {
        let (call, array) = (
            arguments[0].op,
            self.views.view(sequence(arguments[0])).base,
        );
        let (b, after) = (Builder::before(call), Builder::after(call));
        let bounds = Mapping::of_array(array)
            .expect("its mapping is in sight")
            .bounds;
        let ty = sequence(arguments[0]).ty().element();
        let (copy, handle) = (
            build::plain_array(b, ty, &bounds, None),
            build::handle(b, array),
        );
        transfers::gather(b, handle, array.ty(), copy);
        if arguments.iter().copied().any(may_set) {
            transfers::scatter(after, handle, array.ty(), copy);
        }
        build::release(after, copy);
        for &at in arguments {
            let view = View {
                base: copy,
                ..self.views.view(sequence(at))
            };
            let part = match first_of_sequence(at) {
                Some(first) => {
                    let indices = Poly::each(&first.indices()).into_iter().zip(&view.bounds);
                    view.element(
                        b,
                        &Vec::from_iter(indices.map(|(index, range)| index - &range.lower + 1)),
                    )
                }
                None => {
                    let first = view.element(b, &vec![1.into(); view.bounds.len()]);
                    let elements = b.convert(
                        first,
                        ty.sequence(&vec![None; view.bounds.len()]).reference(),
                    );
                    b.declare(
                        elements,
                        ".tmp.ccopt",
                        &build::extents(b, &view.bounds),
                        None,
                    )
                }
            };
            at.set(pass(b, part, at.value().ty()));
        }
        tell_of_copies(call);
    }

    /// Gathers an array on rank 0, which alone runs a procedure without source.
    fn pass_on_root(&mut self, at: Use) -> Result<()> {
        let (call, operand) = (at.op, at.value());
        let after = Builder::before(Builder::after(call).anchor());
        let on_root = |_: &Self, b, bounds: &[Range]| build::on_root(b, ARGUMENT, bounds);
        let (_, copy) =
            self.copy_under(call, after, variable_behind(operand), may_set(at), on_root)?;
        at.set(pass(Builder::before(call), copy, operand.ty()));
        let message = format!(
            "rank 0 gets a whole copy of a mapped array that is {}",
            variables::purpose(call)
        );
        remark::tell(call, remark::Kind::Fallback, &message);
        self.pass_part(at)
    }

    /// Gives every rank an ordinary copy of an operand.
    fn pass_whole(&mut self, at: Use) -> Result<()> {
        let (op, b, operand) = (at.op, Builder::before(at.op), at.value());
        let first = first_of_sequence(at);
        let variable = sequence(at);
        has_known_size(op, variable)?;
        let is_set = may_set(at);
        let bounds = self.views.bounds(b, variable);
        let ty = variable.ty().element();
        let copy = build::plain_array(b, ty, &bounds, b.any_length(variable));
        // An HLFIR op may read its operand until its result is destroyed.
        let destroy = op
            .result_users()
            .into_iter()
            .find(|user| user.is(hlfir::Destroy));
        let after = Builder::after(io_end(op).unwrap_or(op)).anchor();
        match self
            .starts_array(variable, true)
            .filter(|&array| Mapping::of_array(array).is_some_and(|own| own.is_opaque))
        {
            Some(array) => {
                let handle = build::handle(b, array);
                transfers::gather(b, handle, array.ty(), copy);
                if is_set {
                    transfers::scatter(Builder::before(after), handle, array.ty(), copy);
                }
            }
            None => self.copy_around(op, Builder::before(after), variable, copy, is_set)?,
        }
        build::release(Builder::after(destroy.unwrap_or(after)), copy);
        let copy = first.map_or(copy, |element| {
            let own = b.copy(element);
            own.memref_use().set(copy);
            own.result()
        });
        at.set(if op.dialect() == Dialect::Hlfir {
            copy
        } else {
            pass(b, copy, operand.ty())
        });
        tell_of_copies(op);
        Ok(())
    }

    /// Passes each rank's own elements to an HPF_LOCAL procedure.
    fn pass_part(&mut self, at: Use) -> Result<()> {
        let (call, b, operand) = (at.op, Builder::before(at.op), at.value());
        let view = self.views.view(variable_behind(operand));
        if !view.is_section() || !view.parts.is_empty() {
            return Err(call.error(
                "an HPF_LOCAL procedure needs whole elements of a section; pass it the whole array",
            ));
        }
        let is_set = may_set(at);
        let ranges = build::from_one(&view.extents());
        let draft = |b, code| build::section(b, code, view.base, &view.subscripts, &ranges, b);
        let (_, element) = view.base.ty().as_mapped().expect("the array is mapped");
        let part = draft(b, hpf::Pack).result(element.sequence(&vec![None; ranges.len()]).boxed());
        at.set(pass(b, part, operand.ty()));
        draft(Builder::after(call), hpf::Unpack)
            .part(part)
            .stores(is_set)
            .build();
        Ok(())
    }

    /// Passes whole arrays to an entry as they are, and copies of any others.
    fn pass_handles(&mut self, call: Op) -> Result<()> {
        let (b, after) = (
            Builder::before(call),
            Builder::before(Builder::after(call).anchor()),
        );
        let mut actuals = call.operands();
        for position in call.get(hpf::HANDLES).unwrap_or_default() {
            let position = position as usize;
            let variable = actuals.get(position).copied().map(variable_behind);
            let variable = variable.filter(|own| own.ty().rank() > 0);
            let variable =
                variable.ok_or_else(|| call.error("hpf.handles must name array arguments"))?;
            // An explicit-shape dummy takes no notice of what follows its last element.
            let is_described = actuals[position].ty().form() == Form::Box;
            let array = match self.starts_array(variable, is_described) {
                Some(array) => array,
                None => self.mapped_copy(call, after, variable, true)?.0,
            };
            let own = Mapping::of_array(array).expect("it is in sight");
            actuals[position] = variables::unused(b, actuals[position].ty());
            actuals.push(build::handle(b, array));
            actuals.extend(
                own.bounds
                    .iter()
                    .flat_map(|range| [&range.lower, &range.upper])
                    .map(|end| end.build(b)),
            );
        }
        let entry = call.callee().expect("the call is of an entry");
        call.replace_with(&b.call(entry, &actuals, &call.result_types()).results());
        Ok(())
    }
}

/// The array that an operand is, or that it is the first element of a sequence in.
fn sequence(at: Use) -> Value {
    first_of_sequence(at).map_or(variable_behind(at.value()), |element| element.memref())
}

fn tell_of_copies(op: Op) {
    if !op.has(hpf::SERIAL) {
        let message = format!(
            "every rank gets a whole copy of a mapped array that is {}",
            variables::purpose(op)
        );
        remark::tell(op, remark::Kind::Fallback, &message);
    }
}

/// Whether an operand is an array of numbers for a procedure that only rank 0 runs.
fn is_for_root(at: Use) -> bool {
    let ty = variable_behind(at.value()).ty();
    Callee::of(at.op) == Some(Callee::Foreign)
        && entry(at.op).is_none()
        && first_of_sequence(at).is_none()
        && ty.element().is_trivial()
        && ty.element() == at.value().ty().element()
        && !at.value().ty().is_descriptor()
}

/// Checks that an op can be given a copy of an array.
fn has_known_size(op: Op, variable: Value) -> Result<()> {
    let reason = || {
        format!(
            "the dummy {} has no size, and is passed on here; give it its last extent",
            memory::quoted(variable)
        )
    };
    (!memory::is_assumed_size(variable))
        .then_some(())
        .ok_or_else(|| op.error(reason()))
}

fn may_set(at: Use) -> bool {
    let op = at.op;
    if io_end(op).is_some() {
        return entry(op).is_some_and(|entry| entry.may_set(at.position()));
    }
    let accesses = Memory::default().accesses(op);
    (accesses.iter()).any(|access| access.address == at.value() && access.touch.writes)
}

/// Gives an I/O statement an ordinary copy of a mapped element that is its unit or its format.
fn lend_element(at: Use, end: Op) {
    let (b, after, operand) = (Builder::before(at.op), Builder::after(end), at.value());
    let names_part = |op: &Op| matches!(op.code(), hlfir::Designate | hpf::Element);
    let uncast = |value: &Value| memory::derived_from(value.def().filter(|op| !names_part(op))?);
    let text = std::iter::successors(Some(operand), uncast)
        .last()
        .unwrap_or(operand);
    let ty = text.ty().element();
    let is_mapped = memory::root(text).is_mapped();
    if !is_mapped || text.ty().rank() > 0 || ty.as_character().is_none() {
        return;
    }
    let array = build::plain_array(b, ty, &[Range::new(1, 1)], Some(b.length(text)));
    let copy = build::element_at(b, array, &[1.into()]);
    b.assign(text, copy);
    if may_set(at) {
        after.assign(copy, text);
    }
    build::release(after, array);
    at.set(pass(b, copy, operand.ty()));
}
