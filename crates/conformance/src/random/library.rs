//! HPF_LIBRARY's prefix and scatter functions, on integers.

use super::Generator;
use super::reference::Space;
use super::types::{Expr, LIMIT, Type};

/// The functions that `hpf_library.F90` has. Prefixes and suffixes come first.
pub(super) const FUNCTIONS: [&str; 5] = [
    "sum_prefix",
    "sum_suffix",
    "maxval_prefix",
    "sum_scatter",
    "maxval_scatter",
];

impl Generator {
    /// A call with the shape of the space, if its rank allows one.
    pub(super) fn library_call(&mut self, kind: Type, space: &Space, depth: u32) -> Option<Expr> {
        let text = match space.axes[..] {
            [axis] if axis.extent > 0 && self.chance(40) => self.scatter(space)?,
            [_] | [_, _] => self.running(space, depth),
            _ => return None,
        };
        let text = format!("mod({text},{})", LIMIT + 1);
        Some(Expr::small(kind.convert(Type::INTEGER, &text)))
    }

    fn running(&mut self, space: &Space, depth: u32) -> String {
        let mut arguments = self.confined(Type::INTEGER, space, depth, LIMIT).text;
        if self.chance(50) {
            arguments += &format!(",dim={}", self.rng.usize(1..=space.axes.len()));
        }
        for keyword in ["mask", "segment"] {
            if self.chance(25) {
                arguments += &format!(",{keyword}={}", self.mask(space));
            }
        }
        if self.chance(25) {
            arguments += ",exclusive=.true.";
        }
        // The greatest of no elements is huge.
        format!("max({}({arguments}),-9999)", self.pick(&FUNCTIONS[..3]))
    }

    fn scatter(&mut self, space: &Space) -> Option<String> {
        let axes = (0..self.between(1..=2)).map(|_| self.any_axis()).collect();
        let from = self.reshaped(space, axes)?;
        let [array, base, index] =
            [&from, space, &from].map(|space| self.leaf(Type::INTEGER, space).text);
        let extent = space.axes[0].extent;
        let mut arguments = format!("{array},({base}),modulo({index},{extent})+1");
        if self.chance(25) {
            arguments += &format!(",mask={}", self.mask(&from));
        }
        Some(format!("{}({arguments})", self.pick(&FUNCTIONS[3..])))
    }
}
