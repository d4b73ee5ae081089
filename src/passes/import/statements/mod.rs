//! `--lower-statements`: turns every use of a mapped array into `hpf.element`s and loops around them.

mod arguments;
mod assign;
mod constructs;
mod opening;
mod temporary;

use super::intrinsics::elementals::{fold_inquiry, inline};
use super::mapped;
use super::setbacks::Setbacks;
use super::variables::{self, pass};
use super::view::{Views, first_element, first_of_sequence};
use crate::analysis::mapping::at;
use crate::analysis::memory::calls::entry_name;
use crate::analysis::memory::{self, variable_behind};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Dialect, Form, Is, Op, Result, Value, fir, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, value_of};
use crate::passes::simplify;

use std::collections::{HashMap, HashSet};

pub(in crate::passes) fn run(module: Op, setbacks: &mut Setbacks) -> Result<()> {
    for function in mapped::functions(module) {
        let views = Views::of(function)?;
        if let Err(fault) = lower_function(function, views) {
            setbacks.blame(fault, Some(function))?;
        }
    }
    let used: HashSet<_> = module.walk().filter_map(Op::mentioned).collect();
    for op in module.walk().filter(|op| !op.is(hpf::Remark)) {
        if op
            .cast::<fir::Global>()
            .is_some_and(|op| op.has(hpf::MAPPED) && !used.contains(op.sym_name()))
        {
            op.erase();
        }
        mapped::unmark(op);
    }
    Ok(())
}

/// The error names the statement that could not be translated.
fn lower_function(function: Op, views: Views) -> Result<()> {
    let mut lowering = Lowering {
        views,
        snapshots: HashMap::new(),
        copies: HashMap::new(),
    };
    let mut declares = Vec::new();
    for op in function.all::<hpf::StandsFor>() {
        let pair = op.variable().def().zip(op.dummy().and_then(Value::def));
        lowering.copies.extend(op.array().def().zip(pair));
        declares.extend(op.variable().def());
        op.erase();
    }
    lowering.lower(function)?;
    simplify::sweep(function);
    for op in function.all::<hlfir::Associate>().rev() {
        if lowering.views.array(*op).is_some() {
            variables::retire(*op)?;
            simplify::sweep(function);
        }
    }
    let mut remaining = declares.into_iter().rev().filter(|op| !op.is_erased());
    remaining.try_for_each(variables::retire)
}

/// The state of one function's rewriting.
struct Lowering {
    views: Views,
    /// The copy that an array has while an op runs, by array and op.
    snapshots: HashMap<(Value, Op), Value>,
    /// By its allocation, each copy of a dummy with that dummy.
    copies: HashMap<Op, (Op, Op)>,
}

impl Lowering {
    fn lower_all(&mut self, ops: Vec<Op>) -> Result<()> {
        ops.into_iter().try_for_each(|op| {
            if op.is_erased() {
                Ok(())
            } else {
                self.lower(op)
            }
        })
    }

    fn lower(&mut self, op: Op) -> Result<()> {
        match op.view() {
            Is::HlfirShapeOf(_) | Is::HlfirGetLength(_) | Is::HlfirGetExtent(_) => {
                _ = fold_inquiry(op)
            }
            Is::HlfirDesignate(op) => self.designate(op),
            Is::FirArrayCoor(op) if self.views.is_distributed(op.memref()) => self.input_item(op),
            // The same loops read the vector, counting from 0.
            Is::FirCoordinateOf(op)
                if op.ref_().ty().rank() == 1 && self.views.is_distributed(op.ref_()) =>
            {
                let (b, position) = (Builder::before(op), Poly::of(op.coor()[0]) + 1);
                op.replace_with(&[self.views.view(op.ref_()).element(b, &[position])]);
            }
            Is::HlfirApply(op) => self.apply(op)?,
            Is::HlfirAssign(op) if self.is_ours(op) => self.assign(*op)?,
            Is::HlfirAssociate(op) if self.views.is_distributed(op.result()) => {
                self.associate(op)?
            }
            Is::HlfirWhere(_) | Is::HlfirForall(_) | Is::HlfirRegionAssign(_)
                if self.views.is_used_in(op) =>
            {
                self.construct(op)?;
            }
            Is::HlfirDeclare(op) => self.dummy(op)?,
            Is::HpfAllocate(_) => self.spare_copy(op),
            Is::HpfBeside(op) => self.resolve_mapping(op),
            Is::HpfRelease(op) => {
                let array = self.views.view(op.variable()).base;
                Builder::before(op).op::<hpf::Free>().array(array).build();
                op.erase();
            }
            Is::HlfirCopyIn(op) if self.views.is_distributed(op.var()) || goes_by_handle(op) => {
                op.was_copied()
                    .users()
                    .filter(|user| user.is(hlfir::CopyOut))
                    .for_each(Op::erase);
                op.replace_with(&[op.var(), Builder::before(op).boolean(false)]);
            }
            Is::FirIsPresent(op) if self.views.is_distributed(op.val()) => {
                op.replace_with(&[Builder::before(op).boolean(true)])
            }
            Is::FirCall(_) if self.transfer(op)? || self.initialise(op)? => {}
            Is::FirCall(_)
            | Is::FirDispatch(_)
            | Is::HlfirReshape(_)
            | Is::HlfirCshift(_)
            | Is::HlfirEoshift(_)
            | Is::HlfirMaxval(_)
            | Is::HlfirMinval(_)
            | Is::HlfirMaxloc(_)
            | Is::HlfirMinloc(_) => self.pass_arguments(op)?,
            // An elemental is lowered where it is inlined, and flang does the rest.
            _ if op.dialect() == Dialect::Hlfir && !op.is(hlfir::EvalInMem) => {}
            _ => op
                .blocks()
                .try_for_each(|block| self.lower_all(block.ops().collect()))?,
        }
        Ok(())
    }

    /// Whether an assignment needs loops of our own.
    fn is_ours(&self, op: hlfir::Assign) -> bool {
        let (value, variable) = (op.rhs(), op.lhs());
        let is_array = variable.ty().rank() > 0;
        // A parallel loop can only share out the rows of an ordinary array that it sees one by one.
        let is_row = || {
            variable
                .def_as::<hlfir::Designate>()
                .is_some_and(|section| {
                    section.is_triplet().contains(&false) && memory::is_whole(section.memref())
                })
                && variable.ty().element().is_trivial()
                && op
                    .enclosing::<fir::DoLoop>()
                    .is_some_and(|op| self.views.is_used_in(*op))
        };
        is_array
            && (self.views.is_distributed(value) || self.views.is_distributed(variable) || is_row())
    }

    /// Makes an element of what flang's loops address in an input item with a vector subscript.
    fn input_item(&mut self, op: fir::ArrayCoor) {
        let (b, view) = (Builder::before(op), self.views.view(op.memref()));
        let slice = op
            .slice()
            .and_then(Value::def_as::<fir::Slice>)
            .expect("the item has a slice");
        let (indices, triples) = (op.indices(), slice.triples());
        let dimensions = indices.iter().zip(triples.chunks(3)).zip(&view.bounds);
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
        let path = slice.fields();
        if path.is_empty() {
            return op.replace_with(&[b.convert(element, op.result().ty())]);
        }
        // The slice also picks a component, here from an array of one element.
        let rank = positions.len();
        let ones = vec![b.index(1); rank];
        let array = element.ty().element().sequence(&vec![Some(1); rank]);
        let (first, shape) = (b.convert(element, array.reference()), b.shape(&ones));
        let slice = b.like(slice).triples(&ones.repeat(3)).substr(&[]).build();
        let draft = b.op::<fir::ArrayCoor>().memref(first).shape(shape);
        op.replace_with(&[draft
            .slice(slice.result())
            .indices(&ones)
            .result(op.result().ty())]);
    }

    /// Makes a scalar of an array or a section an element of the whole array.
    fn designate(&mut self, op: hlfir::Designate) {
        let array = op.memref();
        let (section, ty) = (array.def_as::<hlfir::Designate>(), array.ty().element());
        let is_section = section.is_some_and(|section| section.memref().ty().rank() > 0)
            && (ty.is_trivial() || ty.form() == Form::Character);
        let is_mapped = self.views.is_distributed(array);
        if op.result().ty().rank() > 0 || array.ty().rank() == 0 || !(is_mapped || is_section) {
            return;
        }
        let steps = |op: Op| {
            op.result_users()
                .into_iter()
                .filter(|&user| memory::derived_from(user).is_some())
        };
        let mut users = steps(*op)
            .flat_map(|user| steps(user).chain([user]))
            .flat_map(|user| steps(user).chain([user]));
        let is_passed = |user: Op| {
            user.operand_uses()
                .any(|at| first_of_sequence(at) == Some(op))
        };
        if users.any(|user| user.cast().and_then(first_element) == Some(op))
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
    fn apply(&mut self, op: hlfir::Apply) -> Result<()> {
        let b = Builder::before(op);
        let indices = op.indices();
        let Some(source) = op.expr().def() else {
            return Ok(());
        };
        let mark = op.previous();
        let element = match source.code() {
            hlfir::Elemental if super::intrinsics::ordered::has_effects(source) => {
                return Err(source.error(
                    "an impure elemental procedure is called for it here; call that in a DO loop",
                ));
            }
            hlfir::Elemental => inline(b, source, &indices),
            hlfir::AsExpr | hlfir::NoReassoc if let [array] = source.operands()[..] => {
                b.element_at(array, &indices)
            }
            _ => return Ok(()),
        };
        let mut value = value_of(b, element);
        if value.ty().is_trivial() {
            value = b.convert(value, op.result().ty());
        }
        let first = mark.map_or(op.block().first(), Op::next);
        let new = std::iter::successors(first, |op| op.next()).take_while(|&new| new != *op);
        let new = new.collect();
        op.replace_with(&[value]);
        self.lower_all(new)
    }

    /// Gives a distributed expression a mapped temporary.
    fn associate(&mut self, op: hlfir::Associate) -> Result<()> {
        let b = Builder::before(op);
        let expression = op.source();
        let bounds = from_one(&self.views.extents(b, expression));
        let loops = Loops::new(b, &bounds).independent();
        let value = value_of(
            loops.body,
            element_at(loops.body, expression, &loops.indices),
        );
        let array = self.keep(&loops.ops, loops.body, value, None)?;
        self.views.bind(*op, array);
        let ends = op
            .result_users()
            .into_iter()
            .filter(|user| user.is(hlfir::EndAssociate));
        for end in ends {
            build::free(Builder::before(end), array);
            end.erase();
        }
        Ok(())
    }

    /// Gives the elements of a mapped array their default value, if that is what a call does.
    fn initialise(&mut self, call: Op) -> Result<bool> {
        let object = (entry_name(call) == Some("Initialize")).then(|| call.argument_uses());
        let Some([object]) = object.filter(|[at]| self.views.is_distributed(at.value())) else {
            return Ok(false);
        };
        let (b, array) = (Builder::before(call), variable_behind(object.value()));
        let model = b.declare(b.local(array.ty().element()), ".tmp.ccopt", &[], None);
        object.set(pass(b, model, object.value().ty()));
        self.assign(Builder::after(call).assign(model, array))
            .map(|()| true)
    }

    /// Passes a mapped array to I/O or RANDOM_NUMBER, piece by piece, if that is what a call does.
    fn transfer(&mut self, call: Op) -> Result<bool> {
        let statement_item = || {
            let [_statement, item] = call.argument_uses();
            item
        };
        let (item, mode) = match entry_name(call) {
            Some("ioOutputDescriptor") => (statement_item(), hpf::Mode::Read),
            Some("ioInputDescriptor") => (statement_item(), hpf::Mode::Update),
            Some("RandomNumber") => {
                let [harvest] = call.argument_uses();
                (harvest, hpf::Mode::Write)
            }
            _ => return Ok(false),
        };
        let descriptor = item.value();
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
            let (_, copy) = self.mapped_copy(call, after, variable, mode != hpf::Mode::Read)?;
            view = self.views.view(copy);
        }
        let ranges = from_one(&view.extents());
        // Under sequence association, one subscript may have several positions that are always 1.
        if !view.is_section() {
            let fixed = |(at, range): (usize, &Range)| match range.upper.is(1) {
                true => 1.into(),
                false => Poly::variable(at),
            };
            let positions: Vec<_> = ranges.iter().enumerate().map(fixed).collect();
            (view.subscripts.iter_mut()).for_each(|own| *own = at(own, &positions));
        }
        let (inner, piece) = match view.base.ty().as_mapped() {
            Some((_, ty)) if view.parts.is_empty() && view.is_section() => {
                let draft = build::section(b, hpf::Stream, view.base, &view.subscripts, &ranges, b);
                let region = draft.mode(mode).build().region();
                let body = region.add_block(&[ty.sequence(&[None]).boxed()]);
                (Builder::at_end(body, call.location()), body.argument())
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
        item.set(piece);
        inner.copy(call);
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
            .filter(|op| op.is(hlfir::Elemental) && !element.is_defined_in(*op));
        let Some(elemental) = around.last() else {
            continue;
        };
        let mut names =
            std::iter::successors(Some(address), |name| memory::derived_from(name.def()?));
        let Some(name) = names.find(|name| !name.is_defined_in(elemental)) else {
            continue;
        };
        let (b, variable) = (Builder::before(elemental), variable_behind(name));
        let ty = super::intrinsics::elementals::sized_type(b, variable);
        if variable.ty().rank() == 0
            && ty.bytes(elemental.module()).is_some()
            && memory::root(variable) == memory::root(element)
        {
            let copy = b.declare(b.local(ty), ".tmp.ccopt", &[], b.any_length(variable));
            b.assign(variable, copy);
            name.replace_in(elemental, pass(b, copy, name.ty()));
        }
    }
}

/// Whether an argument is copied into a mapped array, and so need not be made contiguous.
fn goes_by_handle(copy_in: hlfir::CopyIn) -> bool {
    let uses = memory::terminal_uses(copy_in.result());
    uses.into_iter().any(|(call, address)| {
        let mut positions = call.get(hpf::HANDLES).into_iter().flatten();
        positions.any(|position| call.operands()[position as usize] == address)
    })
}
