//! Builds the `hpf` ops and loop nests that several passes need.

use crate::analysis::concrete;
use crate::analysis::mapping::Format;
use crate::analysis::nest::INDEPENDENT;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::analysis::site;
use crate::ir::{Attr, Builder, Compare, Extent, Form, Op, Type, Value};
use indexmap::IndexMap;

pub(super) fn distribute(
    b: Builder,
    name: &str,
    bounds: &[Range],
    formats: &[(Format, Poly)],
    grid: &[Poly],
) -> Value {
    let mut symbols = Symbols::default();
    let extents = symbols.list(grid, 0);
    let symbols = symbols.build(b);
    let draft = b.op("hpf.processors").attr("extents", extents);
    let processors = draft.operands(&symbols).value(Type::processors());

    let mut symbols = Symbols::default();
    let (codes, sizes): (Vec<_>, Vec<_>) = formats
        .iter()
        .map(|(format, k)| (*format as i64, k.clone()))
        .unzip();
    b.op("hpf.distribute")
        .attr("name", Attr::string(name))
        .attr("bounds", symbols.ranges(bounds))
        .attr("formats", Attr::i64s(&codes))
        .attr("sizes", symbols.list(&sizes, 0))
        .operands(&[processors])
        .operands(&symbols.build(b))
        .value(Type::mapping())
}

/// A subscript of `None` replicates the array along that dimension of the target.
pub(super) fn align(
    b: Builder,
    name: &str,
    bounds: &[Range],
    target: Value,
    subscripts: &[Option<Poly>],
) -> Value {
    let replicated = (0..)
        .zip(subscripts)
        .filter(|(_, subscript)| subscript.is_none());
    let replicated: Vec<_> = replicated.map(|(dimension, _)| dimension).collect();
    let subscripts: Vec<_> = subscripts
        .iter()
        .cloned()
        .map(Option::unwrap_or_default)
        .collect();
    let mut symbols = Symbols::default();
    b.op("hpf.align")
        .attr("name", Attr::string(name))
        .attr("bounds", symbols.ranges(bounds))
        .attr("subscripts", symbols.list(&subscripts, bounds.len()))
        .attr("replicated", Attr::i64s(&replicated))
        .operands(&[target])
        .operands(&symbols.build(b))
        .value(Type::mapping())
}

/// A mapping in which every rank owns everything.
pub(super) fn replicate(b: Builder, name: &str, bounds: &[Range]) -> Value {
    let formats = vec![(Format::Collapsed, Poly::from(1)); bounds.len()];
    distribute(b, name, bounds, &formats, &[])
}

/// A mapping that deals the last dimension out in blocks over all ranks.
pub(super) fn spread_evenly(b: Builder, name: &str, bounds: &[Range]) -> Value {
    let mut formats = vec![(Format::Collapsed, Poly::from(1)); bounds.len() - 1];
    formats.push((Format::Block, 1.into()));
    distribute(
        b,
        name,
        bounds,
        &formats,
        &[concrete::rank_count(b.module())],
    )
}

pub(super) fn allocate(b: Builder, mapping: Value, ty: Type) -> Value {
    b.op("hpf.allocate").operands(&[mapping]).value(ty)
}

pub(super) fn free(b: Builder, array: Value) -> Op {
    b.op("hpf.free").operands(&[array]).build()
}

/// The mapping that the array with that handle has at run time.
pub(super) fn inherit(b: Builder, name: &str, bounds: &[Range], handle: Value) -> Value {
    let mut symbols = Symbols::default();
    let draft = b
        .op("hpf.inherit")
        .attr("name", Attr::string(name))
        .attr("bounds", symbols.ranges(bounds));
    draft
        .operands(&[handle])
        .operands(&symbols.build(b))
        .value(Type::mapping())
}

pub(super) fn bind(b: Builder, handle: Value, mapping: Value, ty: Type) -> Value {
    b.op("hpf.bind").operands(&[handle, mapping]).value(ty)
}

pub(crate) fn element(b: Builder, array: Value, subscripts: &[Poly]) -> Value {
    let (_, ty) = array.ty().as_mapped().expect("the array is mapped");
    let mut built = std::collections::HashMap::new();
    let indices: Vec<_> = subscripts
        .iter()
        .map(|subscript| subscript.build_sharing(b, &mut built))
        .collect();
    let draft = b.op("hpf.element").operands(&[array]).operands(&indices);
    draft.value(ty.reference())
}

/// An `hpf.parallel` with an empty body.
pub(super) fn parallel(b: Builder, home: Value, subscripts: &[Poly], ranges: &[Range]) -> Op {
    let mut symbols = Symbols::default();
    let region = (b.op("hpf.parallel"))
        .attr("ranges", symbols.ranges(ranges))
        .attr("subscripts", symbols.list(subscripts, ranges.len()))
        .operands(&[home])
        .operands(&symbols.build(b))
        .regions(1)
        .build();
    region.regions()[0].add_block(&[]);
    region
}

/// Starts an `hpf.access` or an `hpf.stream`.
pub(super) fn section(
    b: Builder,
    name: &'static str,
    mode: &str,
    array: Value,
    subscripts: &[Poly],
    ranges: &[Range],
    values: Builder,
) -> crate::ir::Draft {
    let mut symbols = Symbols::default();
    b.op(name)
        .attr("mode", Attr::string(mode))
        .attr("subscripts", symbols.list(subscripts, ranges.len()))
        .attr("ranges", symbols.ranges(ranges))
        .operands(&[array])
        .operands(&symbols.build(values))
}

/// Defines a global `i64` that starts at 0.
pub(super) fn global_word(b: Builder, name: &str) {
    (Builder::at_end(b.module().body(), b.location()).op("fir.global"))
        .attr("sym_name", Attr::string(name))
        .attr("symref", Attr::symbol(name))
        .attr("type", Attr::of_type(Type::integer(64)))
        .attr("initVal", Attr::i64(0))
        .attr("linkName", Attr::string("internal"))
        .regions(1)
        .build();
}

/// The declared bounds of a Fortran array.
pub(super) fn bounds(b: Builder, variable: Value) -> Vec<Range> {
    let range = |extent: Extent| {
        let lower = Poly::of(extent.lower);
        Range::new(&lower, Poly::of(extent.length).unclamped() + &lower - 1)
    };
    b.extents(variable).into_iter().map(range).collect()
}

/// The ranges from 1 to each extent.
pub(super) fn from_one(extents: &[Poly]) -> Vec<Range> {
    extents.iter().map(|extent| Range::new(1, extent)).collect()
}

pub(super) fn extents(b: Builder, bounds: &[Range]) -> Vec<Extent> {
    let extent = |range: &Range| Extent {
        lower: range.lower.build(b),
        length: range.length().maximum(0).build(b),
    };
    bounds.iter().map(extent).collect()
}

/// Memory for an array of those extents.
pub(super) fn heap_memory(b: Builder, ty: Type, extents: &[Value], length: Option<Value>) -> Value {
    let open_length = length.filter(|_| matches!(ty.as_character(), Some((_, None))));
    let sequence = ty.sequence(&vec![None; extents.len()]);
    let draft = b
        .op("fir.allocmem")
        .attr("in_type", Attr::of_type(sequence));
    draft
        .segments(&[open_length.as_slice(), extents])
        .value(sequence.heap())
}

/// An ordinary array on the heap, until [`release`].
pub(super) fn plain_array(b: Builder, ty: Type, bounds: &[Range], length: Option<Value>) -> Value {
    let extents = extents(b, bounds);
    let lengths: Vec<_> = extents.iter().map(|extent| extent.length).collect();
    let address = heap_memory(b, ty, &lengths, length);
    let length = length.or(ty.as_character().and_then(|(_, n)| n).map(|n| b.index(n)));
    b.declare(address, ".tmp.ccopt", &extents, length)
}

pub(super) fn release(b: Builder, array: Value) {
    let declare = array.def().expect("the array is declared");
    b.op("fir.freemem").operands(&[declare.operand(0)]).build();
}

/// Loops over a box, with the first dimension innermost.
pub(super) struct Loops {
    /// Outermost first.
    pub ops: Vec<Op>,
    pub indices: Vec<Poly>,
    pub body: Builder,
}

impl Loops {
    pub(super) fn new(b: Builder, ranges: &[Range]) -> Self {
        let one = b.index(1);
        let bounds: Vec<_> = ranges
            .iter()
            .map(|r| (r.lower.build(b), r.upper.build(b)))
            .collect();
        let mut loops = Self {
            ops: Vec::new(),
            indices: Vec::new(),
            body: b,
        };
        for (lower, upper) in bounds.into_iter().rev() {
            let (op, index, body) = loops.body.do_loop(lower, upper, one);
            loops.ops.push(op);
            loops.indices.insert(0, Poly::of(index));
            loops.body = body;
        }
        loops
    }

    pub(super) fn independent(self) -> Self {
        self.ops
            .iter()
            .for_each(|op| op.set_attr(INDEPENDENT, Attr::unit()));
        self
    }
}

/// The element of a Fortran array at positions that count from 1. A scalar is its own element.
pub(super) fn element_at(b: Builder, entity: Value, positions: &[Poly]) -> Value {
    if entity.ty().rank() == 0 {
        return entity;
    }
    let positions: Vec<_> = positions.iter().map(|position| position.build(b)).collect();
    b.element_at(entity, &positions)
}

/// The present value of a Fortran scalar, which may be a variable.
pub(super) fn value_of(b: Builder, scalar: Value) -> Value {
    match scalar.ty() {
        ty if !ty.is_address() => scalar,
        ty if ty.element().is_trivial() => b.load(b.address(scalar)),
        _ => b.as_expression(scalar),
    }
}

/// A Fortran logical, as an `i1`.
pub(super) fn truth(b: Builder, logical: Value) -> Value {
    b.convert(value_of(b, logical), Type::integer(1))
}

pub(super) fn negate(b: Builder, condition: Value) -> Value {
    b.binary("arith.xori", condition, b.boolean(true))
}

/// An array variable or expression, as an expression.
pub(super) fn value_of_array(b: Builder, array: Value) -> Value {
    if array.ty().is_address() {
        b.as_expression(array)
    } else {
        array
    }
}

/// Ends the program with a message and this place's line, unless `condition` holds.
pub(super) fn require(b: Builder, condition: Value, message: &str) {
    let b = b.when(negate(b, condition));
    b.fatal_error(message);
}

/// The types that the runtime reduces.
pub(super) fn is_reducible(ty: Type) -> bool {
    ty.complex_part().unwrap_or(ty).real_bits().is_some()
        || ty.integer_bits() >= Some(8)
        || ty.form() == Form::Logical
}

/// `value`, or a copy of it that is built before `op` from its [`site::inputs`].
pub(super) fn available(value: Value, op: Op, built: &mut IndexMap<Value, Value>) -> Value {
    if value.dominates(op) {
        return value;
    } else if let Some(&copy) = built.get(&value) {
        return copy;
    }
    let b = Builder::before(op);
    let copy = match value.def().filter(|_| value.ty() != Type::index()) {
        None => Poly::of(value).build(b),
        Some(original) => {
            // A modulus is not 0 where the site runs, but the copy may run elsewhere too.
            let moduli: Vec<_> = site::wraps(original)
                .into_iter()
                .map(|w| w.modulus)
                .collect();
            let operand = |operand: Value| match Poly::of(operand) {
                poly if moduli.contains(&poly) => {
                    let (modulus, one) = (poly.build(b), b.index(1));
                    b.select(b.compare(Compare::Eq, modulus, b.index(0)), one, modulus)
                }
                _ => available(operand, op, built),
            };
            let operands: Vec<_> = original.operands().into_iter().map(operand).collect();
            let copy = b.copy(original);
            (0..)
                .zip(operands)
                .for_each(|(at, v)| copy.set_operand(at, v));
            copy.result()
        }
    };
    built.insert(value, copy);
    copy
}

/// Builds again a value that depends on constants alone.
pub(super) fn rebuild(b: Builder, value: Value) -> Value {
    let op = value.def().expect("a constant has a definition");
    let operands: Vec<_> = op.operands().into_iter().map(|v| rebuild(b, v)).collect();
    let copy = b.copy(op);
    (0..)
        .zip(operands)
        .for_each(|(position, operand)| copy.set_operand(position, operand));
    let position = op.results().iter().position(|&result| result == value);
    copy.results()[position.unwrap_or(0)]
}

/// Whether an `hlfir.designate` picks a component, a complex part or a substring.
pub(super) fn picks_part(op: Op) -> bool {
    op.has("component") || op.has("complex_part") || !op.segments()[3].is_empty()
}

/// Applies to one element what `op` picks from each element.
pub(super) fn part(b: Builder, element: Value, op: Op) -> Value {
    let segments = op.segments();
    let is_component = op.has("component");
    let indices = if is_component { &segments[2][..] } else { &[] };
    let lists = [
        &[element],
        &segments[1][..],
        indices,
        &segments[3],
        &[],
        &segments[5],
    ];
    let picked = op.result().ty();
    let ty = match picked.element().as_character() {
        _ if picked.rank() == 0 => picked,
        Some((kind, None)) => Type::boxed_character(kind),
        _ => picked.element().reference(),
    };
    let mut draft = b.op("hlfir.designate").segments(&lists);
    for name in ["component", "complex_part"] {
        if let Some(value) = op.attr(name) {
            draft = draft.attr(name, value);
        }
    }
    let scalars = vec![false; indices.len()];
    draft.attr("is_triplet", Attr::booleans(&scalars)).value(ty)
}

/// Whether an index is outside a range, in one comparison.
pub(super) fn is_outside(b: Builder, index: &Poly, Range { lower, upper }: &Range) -> Value {
    let [position, extent] = [index - lower, (upper - lower + 1).maximum(0)];
    b.is_beyond(position.build(b), extent.build(b))
}

pub(super) fn is_nan(b: Builder, real: Value) -> Value {
    const UNORDERED: i64 = 14;
    let draft = b.op("arith.cmpf").attr("predicate", Attr::i64(UNORDERED));
    draft.operands(&[real, real]).value(Type::integer(1))
}
