//! Procedures that copy whole arrays, whatever their mappings are. A program has one of each kind for
//! each rank and element type, so a call adds next to no code.

use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Type, Value, arith, fir, func, hpf};
use crate::passes::build::{self, Loops};

const NAME: &str = "an argument";

/// Gives every rank all the elements of an array, in the ordinary array `memory`.
pub(in crate::passes) fn gather(b: Builder, handle: Value, ty: Type, memory: Value) {
    whole(b, "gather", handle, ty, memory);
}

/// Sets an array from the elements that every rank has in `memory`.
pub(in crate::passes) fn scatter(b: Builder, handle: Value, ty: Type, memory: Value) {
    whole(b, "scatter", handle, ty, memory);
}

fn whole(b: Builder, kind: &str, handle: Value, ty: Type, memory: Value) {
    let (rank, element) = ty.as_mapped().expect("the array is mapped");
    let first = b.convert(
        b.address(memory),
        element.sequence(&vec![None; rank]).reference(),
    );
    call(b, kind, ty, [handle, first], |b, [handle, first]| {
        let (array, bounds) = bind(b, handle, ty);
        let length = element.as_character().and_then(|(_, n)| Some(b.index(n?)));
        let plain = b.declare(first, ".tmp.ccopt", &build::extents(b, &bounds), length);
        let Loops {
            body: b, indices, ..
        } = Loops::new(b, &bounds).independent();
        let positions = Vec::from_iter(
            indices
                .iter()
                .zip(&bounds)
                .map(|(at, range)| at - &range.lower + 1),
        );
        let mut ends = [
            build::element(b, array, &indices),
            build::element_at(b, plain, &positions),
        ];
        ends.rotate_left(usize::from(kind == "scatter"));
        b.assign(build::value_of(b, ends[0]), ends[1]);
    });
}

/// Copies one array to another in array element order, as far as both go.
pub(super) fn copy(b: Builder, from: Value, to: Value, ty: Type) {
    call(b, "copy", ty, [from, to], |b, handles| {
        let [(source, theirs), (target, own)] = handles.map(|handle| bind(b, handle, ty));
        let lengths =
            |bounds: &[Range]| Vec::from_iter(bounds.iter().map(|range| range.length().maximum(0)));
        let pairs = Vec::from_iter(std::iter::zip(lengths(&theirs), lengths(&own)));
        let is_alike =
            pairs[..pairs.len() - 1]
                .iter()
                .fold(b.boolean(true), |all, (one, other)| {
                    b.binary(
                        arith::Andi,
                        all,
                        b.compare(Compare::Eq, one.build(b), other.build(b)),
                    )
                });
        let (_, alike, reshaped) = b.branch(is_alike, &[]);

        let counts = Vec::from_iter(
            pairs
                .iter()
                .map(|(one, other)| Range::new(0, one.minimum(other) - 1)),
        );
        let Loops { body, indices, .. } = Loops::new(alike, &counts).independent();
        let element = |array, bounds: &[Range]| {
            let subscripts = indices
                .iter()
                .zip(bounds)
                .map(|(count, range)| count + &range.lower);
            build::element(body, array, &Vec::from_iter(subscripts))
        };
        body.assign(
            build::value_of(body, element(source, &theirs)),
            element(target, &own),
        );

        let size = |bounds| {
            lengths(bounds)
                .into_iter()
                .fold(Poly::from(1), |size, length| size * length)
        };
        let all = [Range::new(1, size(&theirs).maximum(size(&own)))];
        let memory = build::plain_array(
            reshaped,
            ty.as_mapped().expect("it is mapped").1,
            &all,
            None,
        );
        handles
            .into_iter()
            .rev()
            .for_each(|handle| gather(reshaped, handle, ty, memory));
        scatter(reshaped, handles[1], ty, memory);
        build::release(reshaped, memory);
    });
}

fn bind(b: Builder, handle: Value, ty: Type) -> (Value, Vec<Range>) {
    let range = |at| {
        let asked = |question, usual: i64| build::inquire(b, handle, question, at, &usual.into());
        Range::new(
            asked(hpf::Question::Lower, 1),
            asked(hpf::Question::Upper, 0),
        )
    };
    let bounds = Vec::from_iter((0..ty.as_mapped().map_or(0, |own| own.0)).map(range));
    (
        build::bind(b, handle, build::inherit(b, NAME, &bounds, handle), ty),
        bounds,
    )
}

/// Calls a procedure, whose `body` is built if the program does not have it yet.
fn call(
    b: Builder,
    kind: &str,
    ty: Type,
    arguments: [Value; 2],
    body: impl FnOnce(Builder, [Value; 2]),
) -> fir::Call {
    let (rank, element) = ty.as_mapped().expect("the array is mapped");
    let element = element
        .record_name()
        .map_or_else(|| element.to_string(), str::to_owned);
    let name = format!(
        "{}{kind}.{rank}.{element}",
        crate::analysis::symbol::TRANSFER
    );
    if b.module().lookup(&name).is_none() {
        let inputs = arguments.map(Value::ty);
        let draft = Builder::at_end(b.module().body(), b.location()).op::<func::Func>();
        let function: Op = *draft
            .sym_name(&name)
            .function_type(Type::function(&inputs, &[]))
            .build();
        let block = function.region().add_block(&inputs);
        let end = Builder::at_end(block, b.location())
            .op::<func::Return>()
            .build();
        body(Builder::before(end), [0, 1].map(|at| block.arguments()[at]));
        // Its calls have the remarks.
        function.mark_unlikely();
    }
    b.call(&name, &arguments, &[])
}
