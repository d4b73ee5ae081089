//! The test for two references that meet, against the enumeration of random nests.

use super::{Reference, may_meet};
use crate::analysis::memory::Memory;
use crate::analysis::nest::Nest;
use crate::analysis::poly::tests::Tree;
use crate::analysis::poly::{Function, Poly};
use crate::ir::{Builder, Location, Op, Type, fir};
use crate::passes::build;
use fastrand::Rng;

/// A loop whose first value moves with the index around it.
struct Control {
    first: i64,
    slope: i64,
    last: i64,
    step: i64,
}

impl Control {
    fn random(rng: &mut Rng, slope: i64) -> Self {
        let step = [1, 1, 1, 2, 3, -1, -2][rng.usize(..7)];
        let [first, last] = [rng.i64(-2..=1), rng.i64(2..=5)];
        let [first, last] = if step > 0 {
            [first, last]
        } else {
            [last, first]
        };
        Self {
            first,
            slope,
            last,
            step,
        }
    }

    fn indices(&self, outer: i64) -> impl Iterator<Item = i64> {
        let indices = std::iter::successors(Some(self.first + self.slope * outer), |index| {
            Some(index + self.step)
        });
        indices.take_while(|index| (self.last - index) * self.step >= 0)
    }

    fn build(&self, b: Builder, outer: &Poly) -> (Op, Poly, Builder) {
        let (op, index, body) = b.do_loop(
            (outer * self.slope + self.first).build(b),
            b.index(self.last),
            b.index(self.step),
        );
        (op, Poly::of(index), body)
    }
}

fn subscript(rng: &mut Rng) -> Tree {
    let apply = |function, left, right| Tree::Apply(function, Box::new(left), Box::new(right));
    let [i, j] = [0, 1].map(|position| {
        apply(
            Function::Product,
            Tree::Constant(rng.i64(-1..=2)),
            Tree::Variable(position),
        )
    });
    let linear = apply(
        Function::Sum,
        apply(Function::Sum, i, j),
        Tree::Constant(rng.i64(-3..=3)),
    );
    if rng.u32(..4) == 0 {
        Tree::small(rng, 2)
    } else {
        linear
    }
}

#[test]
fn references_that_meet_are_never_told_apart() {
    let (mut apart, mut proved) = (0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let slope = rng.i64(-1..=1);
        let (outer, inner) = (Control::random(rng, 0), Control::random(rng, slope));
        let trees = [(); 2].map(|()| [subscript(rng), subscript(rng)]);

        let module = Op::new_module(Location::unknown());
        let b = Builder::at_end(module.body(), Location::unknown());
        let array = b.op::<fir::Undefined>().result(Type::index().mapped(2));
        let (root, i, b) = outer.build(b, &0.into());
        let (_, j, b) = inner.build(b, &i);
        let indices = [i, j];
        let loads = trees.each_ref().map(|pair| {
            b.load(build::element(
                b,
                array,
                &pair.each_ref().map(|tree| tree.poly(&indices)),
            ))
        });
        let nest = Nest::new(root);
        let [first, later] = loads
            .map(|load| Reference::new(&nest, Memory::default().accesses(load.def().unwrap())[0]));

        let points: Vec<_> = outer
            .indices(0)
            .flat_map(|i| inner.indices(i).map(move |j| [i, j]))
            .collect();
        let element = |side: usize, point| trees[side][0].at(point).zip(trees[side][1].at(point));
        let mut meets = [false; 3];
        for (number, &one) in points.iter().enumerate() {
            for &other in &points[number..] {
                let depth = one.iter().zip(other).take_while(|&(&a, b)| a == b).count();
                meets[depth] |= element(0, one).is_some() && element(0, one) == element(1, other);
            }
        }
        for (depth, meets) in meets.into_iter().enumerate() {
            let answer = may_meet(&nest, &first, &later, depth, (depth < 2).then_some(depth));
            assert!(answer || !meets, "seed {seed} at depth {depth}: {trees:?}");
            apart += u32::from(!meets);
            proved += u32::from(!answer);
        }
    }
    assert!(
        3 * proved > apart,
        "only {proved} of {apart} were told apart"
    );
}
