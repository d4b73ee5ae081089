//! Prefix and suffix functions.
//!
//! The operands are copied to temporaries in which each line has the first dimensions. With DIM, a
//! rank has whole lines. Otherwise the one line is cut into a block for each rank, and the blocks
//! are scanned twice: for their totals, and then from the total of those before them.

use super::temporary::Temporary;
use super::{Family, Function, equals, number_of, positions_of, publish};
use crate::analysis::concrete;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Op, Type, Value, arith, fir, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, truth, value_of};
use crate::passes::import::intrinsics::elementals::{self, Dimension, build_all, inline};
use crate::passes::import::intrinsics::optional::{self, argument, is_absent};
use crate::passes::import::intrinsics::reductions::{Kind, add_to, filled};
use crate::passes::import::view::Views;

/// The segment before the first element, which is neither false nor true.
const NO_SEGMENT: i64 = 2;

/// The places of the optional arguments in a call.
struct Arguments {
    mask: Option<usize>,
    segment: Option<usize>,
    exclusive: Option<usize>,
}

struct Scan {
    function: Function,
    values: Temporary,
    segments: Option<Temporary>,
    exclusive: Value,
    /// The result so far, the segment of the last element, and the number of segments.
    total: Value,
    segment: Value,
    count: Value,
}

/// The value of an optional scalar, or `otherwise`.
fn optional(b: Builder, address: Value, otherwise: Value) -> Value {
    let Some(branch) = address.def_as::<fir::If>() else {
        return if address.ty().is_address() {
            optional::flag(b, address, &[], true)
        } else {
            truth(b, address)
        };
    };
    let (op, present, absent) = b.branch(branch.condition(), &[otherwise.ty()]);
    let [own] = branch.body().given()[..] else {
        unreachable!("the branch gives one address")
    };
    present.take_body(branch.body());
    present.give(&[present.convert(value_of(present, argument(own)), otherwise.ty())]);
    absent.give(&[otherwise]);
    branch.erase();
    op.result()
}

pub(super) fn expand(function: Function, call: Op, views: &Views) -> Option<()> {
    let elemental = call.parent().filter(|op| op.is(hlfir::Elemental))?;
    let (b, end) = (Builder::before(elemental), elementals::end_of(elemental)?);
    // Characters are copied by the numbers of their elements. The call starts with their result.
    let is_text = call.result().ty().element().as_character().is_some();
    let skipped = 2 * usize::from(is_text);
    let operands = &call.operands()[skipped..];
    let ty = if is_text {
        Type::integer(64)
    } else {
        call.result().ty()
    };
    let given = |position: usize| {
        operands
            .get(position)
            .filter(|&&v| !is_absent(v))
            .map(|_| position)
    };
    let shift = usize::from(function.takes_mask());
    let places = Arguments {
        mask: given(2).filter(|_| function.takes_mask()),
        segment: given(2 + shift),
        exclusive: given(3 + shift),
    };
    let scalar = |position: usize| {
        let mut value = argument(operands[position]);
        // flang converts a constant anew for each element.
        while let Some(op) = value
            .def_as::<fir::Convert>()
            .filter(|&op| elemental.contains(op))
        {
            value = op.value();
        }
        match value.def_as::<arith::Constant>() {
            Some(constant) => Some(b.copy(constant).result()),
            None => (!value.is_defined_in(elemental)).then_some(value),
        }
    };
    let extents = views.extents(b, elemental.result());
    let rank = extents.len();
    let dim = match given(1).filter(|_| rank > 1) {
        Some(position) => Some(Dimension::of(b, Some(&scalar(position)?))),
        None => None,
    };
    let exclusive = match places.exclusive.map(scalar) {
        Some(flag) => optional::flag(b, flag?, &[], false),
        None => b.boolean(false),
    };
    let chosen: Vec<_> = dim
        .iter()
        .flat_map(|dim| (0..rank).map(|d| dim.is(b, Compare::Eq, d)))
        .collect();
    let (remove, insert) = dim
        .as_ref()
        .map(|dim| (dim.remover(b, rank), dim.inserter(b, rank)))
        .unzip();
    let to_lines = |items: &[Poly]| match &remove {
        Some(remove) => {
            let along = chosen
                .iter()
                .zip(items)
                .fold(Poly::default(), |sum, (c, item)| sum + c * item);
            [vec![along], remove(items)].concat()
        }
        None => items.to_vec(),
    };
    let lines = to_lines(&extents);
    let is_mapped = views.is_used_in(elemental);
    let temporary = |ty| Temporary::new(b, is_mapped, ty, &lines, end);
    let segments = places.segment.map(|_| temporary(Type::integer(8)));
    let scan = Scan::new(b, function, (temporary(ty), ty), segments, exclusive);

    let fill = Loops::new(b, &from_one(&lines)).independent();
    let source = insert.map_or(fill.indices.clone(), |insert| {
        insert(&fill.indices[1..], &fill.indices[0])
    });
    let copy = inline(fill.body, elemental, &build_all(fill.body, &source));
    let mut ops = fill.body.block().ops();
    let own = ops.rfind(|op| op.callee() == call.callee())?;
    let (before, arguments) = (Builder::before(own), &own.operands()[skipped..]);
    let [array, ..] = *arguments else { return None };
    let mut value = crate::analysis::memory::variable_behind(array);
    let texts = match is_text {
        true => {
            let ty = Some(elementals::sized_type(before, value))
                .filter(|ty| ty.bytes(own.module()).is_some())?;
            let b = Builder::before(fill.ops[0]);
            Some(Temporary::new(b, is_mapped, ty, &lines, end))
        }
        false => None,
    };
    if let Some(texts) = texts {
        before.assign(value, texts.at(before, &fill.indices));
        value = number_of(before, &fill.indices, &lines);
        copy.def().into_iter().for_each(Op::erase);
    } else {
        value = value_of(before, argument(array));
    }
    scan.fill(own, value, arguments, &places, &fill.indices);
    match dim {
        Some(_) => scan.each_line(b, &lines),
        None if is_mapped => scan.in_blocks(b, &lines),
        None => {
            scan.restart(b);
            scan.over(b, &lines, &[], true);
        }
    }
    let sample = texts.map_or(call.result(), |texts| {
        texts.at(b, &vec![1.into(); lines.len()])
    });
    elementals::replace(elemental, &extents, sample, |b, at| {
        let result = scan.values.at(b, &to_lines(at));
        texts.map_or(result, |texts| {
            texts.at(b, &positions_of(b.load(result), &lines))
        })
    });
    Some(())
}

/// For each element of a mapped array, how many up to it are chosen.
pub(super) fn count_prefix(
    b: Builder,
    extents: &[Poly],
    end: Op,
    is_chosen: &dyn Fn(Builder, &[Poly]) -> Value,
) -> Temporary {
    let word = Type::integer(64);
    let counts = Temporary::mapped(b, word, extents, end);
    let Loops { body, indices, .. } = Loops::new(b, &from_one(extents)).independent();
    let [one, zero] = [1, 0].map(|count| body.integer(word, count));
    let count = body.select(is_chosen(body, &indices), one, zero);
    body.store(count, counts.at(body, &indices));
    let function = Function {
        family: Family::Prefix,
        kind: Some(Kind::Sum),
    };
    Scan::new(b, function, (counts, word), None, b.boolean(false)).in_blocks(b, extents);
    counts
}

impl Scan {
    fn new(
        b: Builder,
        function: Function,
        (values, ty): (Temporary, Type),
        segments: Option<Temporary>,
        exclusive: Value,
    ) -> Self {
        let state = |ty: Type, name| b.declare(b.local(ty), name, &[], None);
        Self {
            function,
            values,
            segments,
            exclusive,
            total: state(ty, ".scan.total"),
            segment: state(Type::integer(8), ".scan.segment"),
            count: state(Type::integer(64), ".scan.count"),
        }
    }

    /// Replaces a call for one element by stores of its operands.
    fn fill(
        &self,
        call: Op,
        mut value: Value,
        arguments: &[Value],
        places: &Arguments,
        at: &[Poly],
    ) {
        let (b, ty) = (Builder::before(call), self.total.ty().element());
        if self.function.kind == Some(Kind::Count) {
            value = b.select(truth(b, value), b.integer(ty, 1), b.integer(ty, 0));
        }
        let flag = |position: usize| optional(b, argument(arguments[position]), b.boolean(true));
        if let Some(mask) = places.mask.map(flag) {
            value = b.select(mask, value, self.function.empty(b, ty));
        }
        b.store(value, self.values.at(b, at));
        if let Some((segments, segment)) = self.segments.zip(places.segment.map(flag)) {
            let byte = Type::integer(8);
            b.store(
                b.select(segment, b.integer(byte, 1), b.integer(byte, 0)),
                segments.at(b, at),
            );
        }
        let ops = call.block().ops();
        call.erase();
        for name in [hlfir::EndAssociate, hlfir::Associate] {
            ops.iter()
                .filter(|op| op.is(name))
                .for_each(|op| op.erase());
        }
    }

    fn restart(&self, b: Builder) {
        b.store(
            self.function.empty(b, self.total.ty().element()),
            self.total,
        );
        b.store(b.integer(Type::integer(8), NO_SEGMENT), self.segment);
        b.store(b.integer(Type::integer(64), 0), self.count);
    }

    /// A loop from 1 to `extent` in the order of the scan.
    fn along(&self, b: Builder, extent: &Poly) -> (Op, Poly, Builder) {
        let (op, index, body) = match self.function.family {
            Family::Suffix => b.do_loop(extent.build(b), b.index(1), b.index(-1)),
            _ => b.do_loop(b.index(1), extent.build(b), b.index(1)),
        };
        (op, Poly::of(index), body)
    }

    /// Takes a value into the total. Returns the total before it.
    fn take(&self, b: Builder, value: Value, segment: Value, may_continue: Value) -> Value {
        let is_same = b.compare(Compare::Eq, segment, b.load(self.segment));
        let continues = b.binary(arith::Andi, is_same, may_continue);
        let (total, empty) = (b.load(self.total), self.function.empty(b, value.ty()));
        let before = b.select(continues, total, empty);
        let (_, old, new) = b.branch(continues, &[]);
        self.function
            .on_results()
            .inspect(|&kind| add_to(old, kind, self.total, value));
        new.store(value, self.total);
        let (count, one) = (new.load(self.count), new.integer(Type::integer(64), 1));
        new.store(new.binary(arith::Addi, count, one), self.count);
        b.store(segment, self.segment);
        before
    }

    /// Scans the elements whose last positions are `outer`, and keeps the results if `keeps`.
    fn over(&self, mut b: Builder, extents: &[Poly], outer: &[Poly], keeps: bool) {
        let mut at = outer.to_vec();
        for extent in extents.iter().rev() {
            let (_, index, body) = self.along(b, extent);
            at.insert(0, index);
            b = body;
        }
        let element = self.values.at(b, &at);
        let segment = match self.segments {
            Some(segments) => b.load(segments.at(b, &at)),
            None => b.integer(Type::integer(8), 0),
        };
        let before = self.take(b, b.load(element), segment, b.boolean(true));
        if keeps {
            b.store(
                b.select(self.exclusive, before, b.load(self.total)),
                element,
            );
        }
    }

    fn each_line(&self, b: Builder, extents: &[Poly]) {
        let loops = Loops::new(b, &from_one(&extents[1..]));
        self.restart(loops.body);
        self.over(loops.body, &extents[..1], &loops.indices, true);
    }

    fn in_blocks(&self, b: Builder, extents: &[Poly]) {
        let (length, inner) = extents.split_last().expect("an array has a dimension");
        let ranks = [concrete::rank_count(b.module())];
        let width = length.unclamped().ceil_divide(&ranks[0]).maximum(1);
        let state = [self.total, self.segment, self.count];
        let zero = |variable: Value| b.zero(variable.ty().element());
        let of_blocks = state.map(|variable| filled(b, &ranks, zero(variable)));
        for keeps in [false, true] {
            let (each, index, b) = self.along(b, length);
            // A block lies on one rank, so the state may be each rank's own.
            each.set(hpf::NEW, ".scan.total .scan.segment .scan.count");
            let block = [(&index - 1).floor_divide(&width) + 1];
            let ends = [
                (&block[0] - 1) * &width + 1,
                (&block[0] * &width).minimum(length),
            ];
            let is_at = |end: usize| {
                let end = &ends[end ^ usize::from(self.function.family == Family::Suffix)];
                b.when(b.compare(Compare::Eq, index.build(b), end.build(b)))
            };
            let first = is_at(0);
            self.restart(first);
            for (&variable, &array) in state.iter().zip(&of_blocks).take(if keeps { 2 } else { 0 })
            {
                first.store(first.load(element_at(first, array, &block)), variable);
            }
            self.over(b, inner, std::slice::from_ref(&index), keeps);
            if !keeps {
                let last = is_at(1);
                for (&variable, &array) in state.iter().zip(&of_blocks) {
                    publish(last, element_at(last, array, &block), last.load(variable));
                }
                self.across_blocks(Builder::after(each), &ranks[0], of_blocks);
            }
        }
        of_blocks
            .into_iter()
            .for_each(|array| build::release(b, array));
    }

    /// Replaces the state at the end of each block alone by that of the whole scan at its start.
    fn across_blocks(&self, b: Builder, blocks: &Poly, arrays: [Value; 3]) {
        self.restart(b);
        let (_, block, b) = self.along(b, blocks);
        let places = arrays.map(|array| element_at(b, array, std::slice::from_ref(&block)));
        let [total, segment, count] = places.map(|place| b.load(place));
        b.store(b.load(self.total), places[0]);
        b.store(b.load(self.segment), places[1]);
        let b = b.when(build::negate(b, equals(b, count, 0)));
        self.take(b, total, segment, equals(b, count, 1));
    }
}
