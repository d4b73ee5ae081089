//! The address of an element in this rank's memory, by the formula of `ccopt_array`.

use super::ownership::{along, cell, cell_stride, hold, opaque};
use super::{arrays, shared};
use crate::analysis::mapping::{Axis, Mapping};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Block, Builder, Compare, Op, Type, Value, comm, fir, func, hpf};
use crate::passes::runtime::{Runtime, field, field_of_type, pointer};
use ccopt_runtime::abi::array::{BASE, DIMENSIONS, WRITTEN};
use ccopt_runtime::abi::dimension::{
    BLOCK, CELL_OFFSET, CELL_STRIDE, ORIGIN, PROCESSORS, STRIDE, WORDS,
};
use std::collections::{HashMap, HashSet};

/// A loop over one run of owned values.
pub(super) struct Run {
    pub op: Op,
    pub counter: Poly,
    /// The argument of the `hpf.for`.
    pub index: Poly,
    pub first: Poly,
    pub step: Poly,
    /// The cyclic axis of the grid that gives the runs, with the cell of `d0`.
    pub dealt: Option<Axis>,
}

impl Run {
    pub(super) fn value(&self) -> Poly {
        &self.first + &self.counter * &self.step
    }

    /// The slot of `index`, without a division in the loop, if the element moves with the home:
    /// within a run it then stays in one block, or goes by whole rounds of blocks.
    fn slot(&self, axis: &Axis, index: &Poly) -> Option<Poly> {
        let home = self.dealt.as_ref()?;
        let apart = (cell(axis, index) - cell(home, &self.index)).constant()?;
        let is_alike = axis.block == home.block && axis.processors == home.processors;
        if !is_alike || (apart != 0 && !axis.block.is(1)) {
            return None;
        }
        let b = Builder::before(self.op);
        let slot_of = |value: &Poly| hold(b, packed(axis, &(cell(home, value) + apart)));
        let first = slot_of(&self.first);
        let cells = cell_stride(home) * &self.step;
        let divisor = match axis.block.constant() {
            Some(1) => axis.processors.constant(),
            Some(_) => cell_stride(axis).constant().map(i64::abs),
            None => None,
        };
        let is_round = |sign: &Poly| axis.block.is(1) && cells == &axis.processors * sign;
        let step = (divisor.and_then(|divisor| cells.exactly_divided(divisor)))
            .or_else(|| [1.into(), (-1).into()].into_iter().find(is_round))
            .unwrap_or_else(|| hold(b, slot_of(&(&self.first + &self.step)) - &first));
        Some(first + step * &self.counter)
    }
}

/// The slot of a cell of a cyclic axis.
fn packed(axis: &Axis, cell: &Poly) -> Poly {
    let stride = cell_stride(axis);
    let stride = stride.maximum(-&stride);
    if axis.block.is(1) {
        return cell.floor_divide(&axis.processors);
    } else if axis.processors.is(1) && stride.is(1) {
        return cell.clone();
    }
    cell.floor_divide(&axis.block * &axis.processors) * axis.block.ceil_divide(&stride)
        + cell.modulo(&axis.block).floor_divide(stride)
}

/// How the indices of one dimension are numbered in storage.
#[derive(Clone)]
enum Slots {
    Dense,
    /// A cyclic axis, with the cell of `d0`.
    Packed(Axis),
    /// The descriptor tells: it is dense if this axis has a block of 0.
    Either(Axis),
}

/// The slots of a dimension that is laid out like `index` of a mapping's `dimension`.
fn slots_like(mapping: &Mapping, dimension: usize, index: &Poly) -> Slots {
    match mapping.axis_of(dimension).filter(|axis| axis.cyclic) {
        Some(axis) => Slots::Packed(along(axis, dimension, index)),
        None => Slots::Dense,
    }
}

/// The slots of a dimension, if the array's definition is in sight.
fn known_slots(array: Value, dimension: usize) -> Option<Slots> {
    if array.is_from(comm::Inspect) {
        return Some(Slots::Dense);
    }
    let Some(buffer) = array.def_as::<comm::Buffer>() else {
        let mapping = Mapping::of_array(array)?;
        return Some(slots_like(&mapping, dimension, &Poly::variable(0)));
    };
    let scd = buffer.scd().def_as::<comm::Scd>()?;
    let tracked = scd.tracked();
    let variable = match tracked.get(dimension) {
        Some(&v) if v >= 0 && !tracked[..dimension].contains(&v) => Atom::Variable(v as usize),
        _ => return Some(Slots::Dense),
    };
    let home = Mapping::of(scd.home())?;
    let subscripts = scd.home_subscripts().read();
    let mut partitions = (subscripts.iter().enumerate())
        .filter(|(at, subscript)| subscript.uses(&variable) && home.axis_of(*at).is_some());
    let Some((at, subscript)) = partitions.next() else {
        return Some(Slots::Dense);
    };
    let slots = slots_like(
        &home,
        at,
        &subscript.substitute(&variable, &Poly::variable(0)),
    );
    // A stride that turns out to be 0 leaves the variable unpartitioned.
    let is_sure = subscript.linear_in(&variable)?.0.constant().is_some();
    (is_sure || (matches!(slots, Slots::Dense) && partitions.next().is_none())).then_some(slots)
}

/// The strides of the first dimensions, as far as those before them are whole and of constant size.
fn known_strides(array: Value) -> Vec<i64> {
    let mut strides = vec![1i64];
    if let Some(layout) = Mapping::of_array(array)
        .filter(|own| (array.is_from(hpf::Allocate) || array.is_from(hpf::Bind)) && !own.is_opaque)
    {
        let whole = layout
            .bounds
            .iter()
            .enumerate()
            .take_while(|own| layout.axis_of(own.0).is_none());
        let lengths = whole.map_while(|(_, range)| range.length().constant());
        strides.extend(lengths.scan(1i64, |stride, length| {
            *stride = stride.checked_mul(length.max(0))?;
            Some(*stride)
        }));
    }
    strides
}

/// The words of an array's descriptor, loaded.
struct Storage {
    /// Where they were loaded.
    place: Builder,
    elements: Value,
    written: Option<Value>,
    /// The position of the element whose slots are all 0.
    bias: Value,
    dimensions: Vec<(Slots, Poly)>,
}

impl Storage {
    fn load(runtime: &Runtime, b: Builder, array: Value) -> Self {
        let (rank, element) = arrays::parts(array);
        let mut bias = Poly::default();
        let (mut dimensions, strides) = (Vec::new(), known_strides(array));
        for dimension in 0..rank {
            let start = DIMENSIONS + WORDS * dimension as i64;
            let word = |position| opaque(field(b, array, start + position));
            let stride = strides
                .get(dimension)
                .map_or_else(|| word(STRIDE), |&own| own.into());
            if array.def_as::<comm::Inspect>().is_none() {
                bias = bias - word(ORIGIN) * &stride;
            }
            let slots = known_slots(array, dimension).unwrap_or_else(|| {
                Slots::Either(Axis {
                    cell: Some(word(CELL_STRIDE) * Poly::variable(0) + word(CELL_OFFSET)),
                    block: word(BLOCK),
                    processors: word(PROCESSORS),
                    cyclic: true,
                })
            });
            dimensions.push((slots, stride));
        }
        let bias = bias.build(b);
        Self {
            place: b,
            elements: memory(runtime, b, array, BASE, element, bias),
            written: None,
            bias,
            dimensions,
        }
    }
}

/// What tells the storage of an array from that of all others in one region, if anything does.
fn identity(runtime: &Runtime, array: Value) -> Option<String> {
    let Some(op) = array.def() else {
        // Like any dummy argument, it may be another array only while neither is written.
        let owner = array.block().parent();
        let is_argument = owner.is(func::Func) && owner.body() == array.block();
        return is_argument.then(|| runtime.number(array).to_string());
    };
    match (op.code(), op.get(hpf::Allocate::KEY)) {
        (hpf::Allocate, Some(key)) => Some(format!("static.{key}")),
        (hpf::Allocate | hpf::Bind | comm::Buffer | comm::Inspect, None) => {
            Some(runtime.number(array).to_string())
        }
        _ => None,
    }
}

/// The memory at which a word of the descriptor points, as an array of `element` that starts at `bias`.
/// LLVM would not move the bias out of a loop whose subscripts come from data.
///
/// Declaring it as a dummy argument makes flang tag its accesses, so that LLVM knows that it
/// aliases no other array or variable.
fn memory(
    runtime: &Runtime,
    b: Builder,
    array: Value,
    word: i64,
    element: Type,
    bias: Value,
) -> Value {
    let mut first = b.convert(
        field_of_type(b, array, word, pointer()),
        Type::integer(8).reference(),
    );
    if let Some(identity) = identity(runtime, array) {
        first = (b.op::<fir::Declare>())
            .memref(first)
            .dummy_scope(b.dummy_scope())
            .uniq_name(&format!("ccopt.{identity}.{word}"))
            .result(first.ty());
    }
    let elements = element.sequence(&[None]).reference();
    b.convert(b.coordinate(b.convert(first, elements), bias), elements)
}

/// Lowers the elements of one region.
#[derive(Default)]
pub(super) struct Addresses {
    /// Where descriptors are loaded, unless storage may move within the region.
    start: Option<Builder>,
    runs: HashMap<Op, Run>,
    loaded: HashMap<Value, Storage>,
    /// The blocks that answer the misses of other ranks.
    attending: HashSet<Block>,
}

impl Addresses {
    pub(super) fn new(body: Block, runs: HashMap<Op, Run>) -> Self {
        let region = body.parent();
        let is_still = region.all::<comm::Exchange>().is_empty();
        // The body's own first op may be an element, and so be erased.
        let anchor = Builder::at_start(body, region.location()).index(0).def();
        Self {
            start: anchor.filter(|_| is_still).map(Builder::before),
            runs,
            ..Self::default()
        }
    }

    pub(super) fn lower(&mut self, runtime: &Runtime, op: hpf::Element) {
        let (b, array) = (Builder::before(op), op.array());
        if let Some(share) = array.def_as::<comm::Share>() {
            if self.attending.insert(op.block()) {
                shared::attend(runtime, *share, *op);
            }
            return shared::element(runtime, share, op);
        }
        let start = (self.start).filter(|start| !array.is_defined_in(start.block().parent()));
        if start.is_none() {
            self.loaded.remove(&array);
        }
        let storage = (self.loaded.entry(array))
            .or_insert_with(|| Storage::load(runtime, start.unwrap_or(b), array));
        let runs: Vec<_> = op.ancestors().filter_map(|op| self.runs.get(&op)).collect();
        let mut position = Poly::default();
        for ((slots, stride), &index) in storage.dimensions.iter().zip(&op.indices()) {
            let index = Poly::of(index);
            let slot = match slots {
                Slots::Dense => index,
                Slots::Packed(axis) => (runs.iter().find_map(|run| run.slot(axis, &index)))
                    .unwrap_or_else(|| packed(axis, &cell(axis, &index))),
                Slots::Either(axis) => {
                    let is_dense = b.compare(Compare::Eq, axis.block.build(b), b.index(0));
                    let (choice, dense, cyclic) = b.branch(is_dense, &[Type::index()]);
                    dense.give(&[index.build(dense)]);
                    cyclic.give(&[packed(axis, &cell(axis, &index)).build(cyclic)]);
                    opaque(choice.result())
                }
            };
            position = position + hold(b, slot) * stride;
        }
        let position = position.build(b);
        if op.marks() {
            let byte = Type::integer(8);
            let written = *(storage.written).get_or_insert_with(|| {
                memory(runtime, storage.place, array, WRITTEN, byte, storage.bias)
            });
            b.store(b.integer(byte, 1), b.coordinate(written, position));
        }
        let address = b.coordinate(storage.elements, position);
        op.replace_with(&[b.convert(address, op.result().ty())]);
    }
}

/// Lowers an element outside any region.
pub(super) fn lower_alone(runtime: &Runtime, op: hpf::Element) {
    Addresses::default().lower(runtime, op);
}
