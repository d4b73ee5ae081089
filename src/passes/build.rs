//! Builds the `hpf` ops and loop nests that several passes need.

use crate::analysis::mapping::Format;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::analysis::{concrete, site};

use crate::ir::{
    Attr, Builder, Code, Compare, Draft, Extent, Form, Op, Type, Value, arith, fir, hlfir, hpf,
};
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
    let draft = b.op::<hpf::Processors>().extents(extents);
    let processors = draft.symbols(&symbols).result(Type::processors());

    let mut symbols = Symbols::default();
    let bounds = symbols.ranges(bounds);
    let (codes, sizes) = self::formats(formats, &mut symbols);
    b.op::<hpf::Distribute>()
        .name(name)
        .bounds(bounds)
        .formats(&codes)
        .sizes(sizes)
        .processors(processors)
        .symbols(&symbols.build(b))
        .result(Type::mapping())
}

/// A subscript of `None` replicates the array along that dimension of the target.
pub(super) fn align(
    b: Builder,
    name: &str,
    bounds: &[Range],
    target: Value,
    subscripts: &[Option<Poly>],
) -> Value {
    let mut symbols = Symbols::default();
    let draft = b.op::<hpf::Align>().name(name).target(target);
    let draft = draft.bounds(symbols.ranges(bounds));
    let (subscripts, replicated) = alignment(subscripts, bounds.len(), &mut symbols);
    let draft = draft.subscripts(subscripts).replicated(&replicated);
    draft.symbols(&symbols.build(b)).result(Type::mapping())
}

/// The `formats` and the `sizes` of a distribution.
pub(super) fn formats(formats: &[(Format, Poly)], symbols: &mut Symbols) -> (Vec<i64>, Attr) {
    let each = formats
        .iter()
        .map(|(format, k)| (*format as i64, k.clone()));
    let (codes, sizes): (_, Vec<_>) = each.unzip();
    (codes, symbols.list(&sizes, 0))
}

/// The `subscripts` and the `replicated` dimensions of an alignment.
pub(super) fn alignment(
    along: &[Option<Poly>],
    rank: usize,
    symbols: &mut Symbols,
) -> (Attr, Vec<i64>) {
    let subscripts = Vec::from_iter(along.iter().cloned().map(Option::unwrap_or_default));
    let replicated = (0..).zip(along).filter(|own| own.1.is_none());
    (
        symbols.list(&subscripts, rank),
        replicated.map(|own| own.0).collect(),
    )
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
    let ranks = concrete::rank_count(b.module());
    distribute(b, name, bounds, &formats, &[ranks])
}

/// A mapping under which rank 0 has all elements.
pub(super) fn on_root(b: Builder, name: &str, bounds: &[Range]) -> Value {
    let mut formats = vec![(Format::Collapsed, Poly::from(1)); bounds.len()];
    formats[0].0 = Format::Block;
    distribute(b, name, bounds, &formats, &[1.into()])
}

pub(super) fn allocate(b: Builder, mapping: Value, ty: Type) -> Value {
    b.op::<hpf::Allocate>().mapping(mapping).result(ty)
}

/// Frees a mapped array, or that which a variable stands for.
pub(super) fn free(b: Builder, array: Value) -> Op {
    match array.ty().as_mapped() {
        Some(_) => *b.op::<hpf::Free>().array(array).build(),
        None => *b.op::<hpf::Release>().variable(array).build(),
    }
}

/// The mapping of a Fortran array, or that which the array with a handle has at run time.
pub(super) fn inherit(b: Builder, name: &str, bounds: &[Range], source: Value) -> Value {
    let mut symbols = Symbols::default();
    let draft = match source.ty().rank() {
        0 => b.member::<hpf::Placement>(hpf::Inherit).handle(source),
        _ => b.member::<hpf::Placement>(hpf::Beside).variable(source),
    };
    let draft = draft.name(name).bounds(symbols.ranges(bounds));
    draft.symbols(&symbols.build(b)).result(Type::mapping())
}

pub(super) fn bind(b: Builder, handle: Value, mapping: Value, ty: Type) -> Value {
    b.op::<hpf::Bind>()
        .handle(handle)
        .mapping(mapping)
        .result(ty)
}

pub(super) fn handle(b: Builder, array: Value) -> Value {
    b.op::<hpf::Handle>().array(array).result(Type::integer(64))
}

/// A number in the mapping that an array has at run time.
pub(super) fn inquire(
    b: Builder,
    handle: Value,
    question: hpf::Question,
    dimension: usize,
    otherwise: &Poly,
) -> Poly {
    let draft = b
        .op::<hpf::Inquire>()
        .handle(handle)
        .otherwise(otherwise.build(b));
    Poly::of(
        draft
            .question(question)
            .dimension(dimension as i64)
            .result(Type::index()),
    )
}

pub(crate) fn element(b: Builder, array: Value, subscripts: &[Poly]) -> Value {
    let (_, ty) = array.ty().as_mapped().expect("the array is mapped");
    let mut built = std::collections::HashMap::new();
    let indices: Vec<_> = subscripts
        .iter()
        .map(|subscript| subscript.build_sharing(b, &mut built))
        .collect();
    let draft = b.op::<hpf::Element>().array(array).indices(&indices);
    draft.result(ty.reference())
}

/// An `hpf.parallel` with an empty body.
pub(super) fn parallel(
    b: Builder,
    home: Value,
    subscripts: &[Poly],
    ranges: &[Range],
) -> hpf::Parallel {
    let mut symbols = Symbols::default();
    let region = (b.op::<hpf::Parallel>())
        .ranges(symbols.ranges(ranges))
        .subscripts(symbols.list(subscripts, ranges.len()))
        .home(home)
        .symbols(&symbols.build(b))
        .build();
    region.region().add_block(&[]);
    region
}

/// Starts an op on a section of an array. The values of its symbols are built at `values`.
pub(super) fn section(
    b: Builder,
    code: Code,
    array: Value,
    subscripts: &[Poly],
    ranges: &[Range],
    values: Builder,
) -> Draft<hpf::Section> {
    let mut symbols = Symbols::default();
    let draft = b.member::<hpf::Section>(code).array(array);
    draft
        .subscripts(symbols.list(subscripts, ranges.len()))
        .ranges(symbols.ranges(ranges))
        .symbols(&symbols.build(values))
}

/// Defines a global `i64` that starts at 0.
pub(super) fn global_word(b: Builder, name: &str) {
    (Builder::at_end(b.module().body(), b.location()).op::<fir::Global>())
        .sym_name(name)
        .symref(name)
        .type_(Type::integer(64))
        .init_val(Attr::i64(0))
        .link_name("internal")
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

/// The bounds in a `fir.shape` or a `fir.shape_shift`.
pub(super) fn shape_bounds(shape: Value) -> Vec<Range> {
    let sizes = Poly::each(&shape.def().map(Op::operands).unwrap_or_default());
    let range = |pair: &[Poly]| Range::new(&pair[0], &pair[0] + pair[1].unclamped() - 1);
    match shape.is_from(fir::ShapeShift) {
        true => sizes.chunks(2).map(range).collect(),
        false => from_one(&sizes),
    }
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
    let draft = b.op::<fir::Allocmem>().in_type(sequence);
    draft
        .typeparams(open_length.as_slice())
        .shape(extents)
        .result(sequence.heap())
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
    let declare = array
        .def_as::<hlfir::Declare>()
        .expect("the array is declared");
    b.op::<fir::Freemem>().heapref(declare.memref()).build();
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
        let bounds = Vec::from_iter(ranges.iter().map(|r| (r.lower.build(b), r.upper.build(b))));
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
        self.ops.iter().for_each(|op| op.mark(hpf::INDEPENDENT));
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
    b.binary(arith::Xori, condition, b.boolean(true))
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
            let wraps = original.cast().into_iter().flat_map(site::wraps);
            let moduli: Vec<_> = wraps.map(|wrap| wrap.modulus).collect();
            let operand = |operand: Value| match Poly::of(operand) {
                poly if moduli.contains(&poly) => {
                    let (modulus, one) = (poly.build(b), b.index(1));
                    b.select(b.compare(Compare::Eq, modulus, b.index(0)), one, modulus)
                }
                _ => available(operand, op, built),
            };
            let operands = original.operands().into_iter().map(operand).collect();
            copy_with(b, original, operands).result()
        }
    };
    built.insert(value, copy);
    copy
}

/// Builds a copy of an op with other operands.
pub(super) fn copy_with(b: Builder, op: Op, operands: Vec<Value>) -> Op {
    let copy = b.copy(op);
    (copy.operand_uses().zip(operands)).for_each(|(at, value)| at.set(value));
    copy
}

/// Builds again a value that depends on constants alone.
pub(super) fn rebuild(b: Builder, value: Value) -> Value {
    let op = value.def().expect("a constant has a definition");
    let operands = op.operands().into_iter().map(|v| rebuild(b, v)).collect();
    let copy = copy_with(b, op, operands);
    let position = op.results().iter().position(|&result| result == value);
    copy.results()[position.unwrap_or(0)]
}

/// Applies to one element what `op` picks from each element.
pub(super) fn part(b: Builder, element: Value, op: hlfir::Designate) -> Value {
    let indices = op.component().map_or(Vec::new(), |_| op.indices());
    let picked = op.result().ty();
    let ty = match picked.element().as_character() {
        _ if picked.rank() == 0 => picked,
        Some((kind, None)) => Type::boxed_character(kind),
        _ => picked.element().reference(),
    };
    let draft = b.like(op).memref(element).shape(None).fortran_attrs(None);
    let draft = draft
        .indices(&indices)
        .is_triplet(&vec![false; indices.len()]);
    draft.result(ty)
}

/// Whether an index is outside a range, in one comparison.
pub(super) fn is_outside(b: Builder, index: &Poly, Range { lower, upper }: &Range) -> Value {
    let [position, extent] = [index - lower, (upper - lower + 1).maximum(0)];
    b.is_beyond(position.build(b), extent.build(b))
}

pub(super) fn is_nan(b: Builder, real: Value) -> Value {
    b.compare_reals(arith::CmpFPredicate::Uno, real, real)
}

/// Makes a descriptor say that its array has those bounds, with `memory` behind it.
pub(super) fn describe(b: Builder, descriptor: Value, memory: Value, bounds: &[Range]) {
    let ty = descriptor
        .ty()
        .loaded()
        .expect("an allocatable is a reference to a descriptor");
    b.store(self::descriptor(b, ty, memory, bounds), descriptor);
}

pub(super) fn descriptor(b: Builder, ty: Type, memory: Value, bounds: &[Range]) -> Value {
    let pairs = bounds
        .iter()
        .flat_map(|range| [range.lower.build(b), range.length().maximum(0).build(b)]);
    let shape = b.shape_shift(&pairs.collect::<Vec<_>>());
    b.op::<fir::Embox>().memref(memory).shape(shape).result(ty)
}

/// Computes a value of a nest for other indices.
pub(super) fn recompute(b: Builder, value: Value, nest: Op, indices: &[(Value, Value)]) -> Value {
    if let Some(&(_, index)) = indices.iter().find(|pair| pair.0 == value) {
        return index;
    }
    let Some(op) = value.def().filter(|&op| nest.contains(op)) else {
        return value;
    };
    let operands = op
        .operands()
        .into_iter()
        .map(|own| recompute(b, own, nest, indices));
    let position = op.results().iter().position(|&own| own == value);
    copy_with(b, op, operands.collect()).results()[position.unwrap_or(0)]
}

/// Gives an array at least that halo, wherever it is allocated.
pub(super) fn widen_halo(allocation: hpf::Allocate, mut widths: Vec<i64>) {
    widths
        .iter_mut()
        .zip(allocation.halo())
        .for_each(|(new, old)| *new = old.max(*new));
    if widths == allocation.halo() {
        return;
    }
    let mut allocations = vec![allocation];
    if let Some(key) = allocation.key() {
        allocations = allocation.module().all::<hpf::Allocate>().collect();
        allocations.retain(|other| other.key() == Some(key));
    }
    allocations.into_iter().for_each(|op| op.set_halo(&widths));
}
