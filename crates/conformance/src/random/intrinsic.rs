//! Intrinsics whose arguments and results differ in shape.

use super::Generator;
use super::reference::{Axis, Space};
use super::types::Type::{Complex, Integer, Logical, Real};
use super::types::{Expr, LIMIT, Type};

impl Generator {
    /// A call with the shape of the space, if the arrays have room for its arguments.
    pub(super) fn transformational(
        &mut self,
        kind: Type,
        space: &Space,
        depth: u32,
    ) -> Option<Expr> {
        match (&space.axes[..], self.between(0..=5)) {
            (&[rows, columns], 0..=1) => {
                let inner = self.reshaped(space, vec![columns, rows])?;
                let Expr { text, bound } = self.expression(kind, &inner, depth);
                Some(Expr {
                    text: format!("transpose({text})"),
                    bound,
                })
            }
            ([_] | [_, _], 0..=2) => self.matmul(kind, space),
            (_, 3) => self.spread(kind, space, depth),
            _ => self.reduction_along(kind, space, depth),
        }
    }

    /// An axis that one of the arrays has, or a part of it.
    pub(super) fn any_axis(&mut self) -> Axis {
        let array = self.any_array();
        let bounds = self.pick(&array.bounds);
        let extent = if self.chance(50) {
            bounds.extent()
        } else {
            self.between(1..=bounds.extent())
        };
        Axis {
            extent,
            start: bounds.lower,
        }
    }

    fn matmul(&mut self, kind: Type, space: &Space) -> Option<Expr> {
        let shared = self.any_axis();
        let (left, right) = match (kind, &space.axes[..]) {
            (Integer(4 | 8) | Real(_) | Complex(_) | Logical(_), axes) => match *axes {
                [rows, columns] => (vec![rows, shared], vec![shared, columns]),
                [rows] if self.chance(50) => (vec![rows, shared], vec![shared]),
                _ => (vec![shared], vec![shared, axes[0]]),
            },
            _ => return None,
        };
        let [left, right] = [left, right].map(|axes| {
            let inner = self.reshaped(space, axes)?;
            Some(self.leaf(kind, &inner).text)
        });
        Some(Expr {
            text: format!("matmul({},{})", left?, right?),
            bound: 2 * shared.extent * LIMIT * LIMIT,
        })
    }

    fn spread(&mut self, kind: Type, space: &Space, depth: u32) -> Option<Expr> {
        let mut axes = space.axes.clone();
        let at = self.rng.usize(..axes.len());
        let copies = axes.remove(at).extent;
        let inner = self.reshaped(space, axes)?;
        let Expr { text, bound } = self.expression(kind, &inner, depth);
        Some(Expr {
            text: format!("spread({text},{},{})", at + 1, self.number(copies)),
            bound,
        })
    }

    /// A reduction or a location along one dimension.
    fn reduction_along(&mut self, kind: Type, space: &Space, depth: u32) -> Option<Expr> {
        let (mut axes, extra) = (space.axes.clone(), self.any_axis());
        let at = self.rng.usize(..=axes.len());
        axes.insert(at, extra);
        let inner = self.reshaped(space, axes)?;
        let (from, value) = match self.chance(25) {
            true => (
                Type::INTEGER,
                Expr {
                    text: self.location(&inner, Some(at + 1)),
                    bound: extra.extent,
                },
            ),
            false => self.reduction(&inner, depth, Some(at + 1)),
        };
        Some(Expr::small(
            kind.convert(from, &from.confine(value, LIMIT).text),
        ))
    }

    /// MAXLOC or MINLOC. Values repeat, so ties are common.
    pub(super) fn location(&mut self, space: &Space, dimension: Option<usize>) -> String {
        let (kind, bound) = (
            self.pick(&[Type::INTEGER, Real(4), Real(8)]),
            self.pick(&[3, LIMIT]),
        );
        let mut arguments = self.confined(kind, space, 0, bound).text;
        if let Some(dimension) = dimension {
            arguments += &format!(",dim={dimension}");
        }
        if self.chance(30) {
            arguments += &format!(",mask={}", self.mask(space));
        }
        if self.chance(15) {
            arguments += ",back=.true.";
        }
        format!("{}({arguments})", self.pick(&["maxloc", "minloc"]))
    }
}
