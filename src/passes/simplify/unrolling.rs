//! Loops with constant bounds, as copies of their bodies.

use crate::analysis::poly::Poly;
use crate::ir::{Builder, fir};

/// The trips of a loop that can be unrolled.
pub(in crate::passes) fn trips(each: fir::DoLoop) -> Option<i64> {
    let [first, last, step] = each.loop_bounds().map(|bound| Poly::of(bound).constant());
    let trips = last?
        .checked_sub(first?)?
        .checked_add(step?)?
        .checked_div(step?)?;
    each.results().is_empty().then_some(trips.max(0))
}

pub(in crate::passes) fn unroll(each: fir::DoLoop) {
    let (b, [first, _, step]) = (Builder::before(each), each.loop_bounds().map(Poly::of));
    for trip in 0..trips(each).expect("its bounds are constants") {
        let index = (&first + &step * trip).build(b);
        let copy = b.copy(each);
        copy.loop_index().replace_with(index);
        b.take_body(copy.body());
        copy.erase();
    }
    each.erase();
}
