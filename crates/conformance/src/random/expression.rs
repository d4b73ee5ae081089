//! Elemental expressions, shifts and reductions, with exact values.

use super::reference::Space;
use super::types::Type::{Character, Complex, Integer, Logical, Real};
use super::types::{Expr, LIMIT, Type};
use super::{Feature, Generator};

impl Generator {
    /// The right-hand side for a variable of this type. It has the shape of the space.
    pub(super) fn value(&mut self, kind: Type, space: &Space) -> String {
        let kind = match (kind, self.any_type()) {
            (Character(_), other @ Character(_)) => other,
            (_, other) if kind.is_numeric() && other.is_numeric() && self.chance(10) => other,
            _ => kind,
        };
        let depth = self.pick(&[0, 1, 1, 1, 2, 2, 3]);
        self.confined(kind, space, depth, LIMIT).text
    }

    pub(super) fn mask(&mut self, space: &Space) -> String {
        let depth = self.pick(&[1, 1, 1, 2]);
        self.expression(Type::LOGICAL, space, depth).text
    }

    pub(super) fn confined(&mut self, kind: Type, space: &Space, depth: u32, bound: i64) -> Expr {
        let value = self.expression(kind, space, depth);
        kind.confine(value, bound)
    }

    /// An element or a section, converted.
    pub(super) fn leaf(&mut self, kind: Type, space: &Space) -> Expr {
        let source = self.source(space);
        Expr::small(match source.array.element {
            Character(3) if self.chance(30) => {
                kind.convert(Character(1), &format!("{}(2:2)", source.subscripted()))
            }
            Complex(part) if kind != Complex(part) && self.chance(50) => {
                kind.convert(Real(part), &format!("aimag({})", source.text()))
            }
            element if self.chance(10) => kind.convert(element, &source.subscripted()),
            element => kind.convert(element, &source.text()),
        })
    }

    /// A scalar, or an expression with the shape of the space.
    fn operand(&mut self, kind: Type, space: &Space, depth: u32) -> Expr {
        match self.chance(70) {
            true => self.expression(kind, space, depth),
            false => self.scalar_value(kind, space),
        }
    }

    pub(super) fn scalar_value(&mut self, kind: Type, space: &Space) -> Expr {
        let free = space.reserved.is_empty();
        let text = match self.between(0..=11) {
            0..=2 => {
                let (name, from) = self.pick(&self.scalars.clone());
                Some(kind.convert(from, &name))
            }
            3..=5 => self
                .rng
                .choice(space.indices.iter().chain(&self.clock).collect::<Vec<_>>())
                .map(|index| {
                    let bound = index.range.lower.abs().max(index.range.upper.abs());
                    let index = Type::INTEGER.confine(
                        Expr {
                            text: index.name.clone(),
                            bound,
                        },
                        LIMIT,
                    );
                    kind.convert(Type::INTEGER, &index.text)
                }),
            6 if free => {
                let point = self.point();
                Some(self.leaf(kind, &point).text)
            }
            7 => self.section_within(space).map(|section| {
                let (from, value) = self.reduction(&section, 0, None);
                kind.convert(from, &from.confine(value, LIMIT).text)
            }),
            _ => None,
        };
        text.map(Expr::small)
            .unwrap_or_else(|| kind.literal(self.between(-9..=9)))
    }

    pub(super) fn expression(&mut self, kind: Type, space: &Space, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(kind, space);
        };
        if !space.axes.is_empty() && self.chance(if space.indices.is_empty() { 30 } else { 5 }) {
            return self.shift(kind, space, depth);
        }
        if self.has(Feature::Library)
            && space.indices.is_empty()
            && self.chance(20)
            && let Some(call) = self.library_call(kind, space, depth)
        {
            return call;
        }
        if self.has(Feature::Intrinsics)
            && !space.axes.is_empty()
            && self.chance(if space.indices.is_empty() { 30 } else { 5 })
            && let Some(call) = self.transformational(kind, space, depth)
        {
            return call;
        }
        if !space.axes.is_empty() && space.indices.is_empty() && self.goes_indirect(12) {
            return self.packing(kind, space, depth);
        }
        let x = self.expression(kind, space, depth);
        if self.chance(8) {
            let (y, mask) = (
                self.operand(kind, space, depth),
                self.expression(Type::LOGICAL, space, 1),
            );
            return Expr {
                text: format!("merge({},{},{})", x.text, y.text, mask.text),
                bound: x.bound.max(y.bound),
            };
        }
        match kind {
            Logical(_) if self.chance(70) => self.comparison(kind, space, depth),
            Logical(_) if self.chance(20) => Expr::small(format!("(.not. {})", x.text)),
            Logical(_) => {
                let operator = self.pick(&["and", "or", "eqv", "neqv"]);
                Expr::small(format!(
                    "({} .{operator}. {})",
                    x.text,
                    self.operand(kind, space, depth).text
                ))
            }
            Character(3) if self.chance(50) => {
                let [a, b] =
                    [0, depth].map(|depth| self.expression(Character(1), space, depth).text);
                Expr::small(format!("({a}//'Q'//{b})"))
            }
            Character(_) => Expr::small(format!(
                "{}({})",
                self.pick(&["adjustl", "adjustr"]),
                x.text
            )),
            Integer(_) | Real(_) if self.has(Feature::Procedures) && self.chance(8) => {
                self.elemental_call(kind, x)
            }
            _ if self.chance(15) => self.unary(kind, x),
            _ => {
                let y = self.operand(kind, space, depth);
                if self.chance(80) {
                    self.binary(kind, x, y)
                } else {
                    self.binary(kind, y, x)
                }
            }
        }
    }

    fn comparison(&mut self, result: Type, space: &Space, depth: u32) -> Expr {
        let kind = match self.any_array().element {
            Logical(_) | Complex(_) => Type::INTEGER,
            kind => kind,
        };
        let (x, y) = (
            self.expression(kind, space, depth),
            self.operand(kind, space, 0),
        );
        let operator = self.pick(&["<", "<=", ">", ">=", ".gt.", ".lt.", "/="]);
        Expr::small(result.convert(
            Type::LOGICAL,
            &format!("({} {operator} {})", x.text, y.text),
        ))
    }

    fn unary(&mut self, kind: Type, x: Expr) -> Expr {
        let Expr { text, bound } = x;
        let text = match (kind, self.between(0..=3)) {
            (_, 0) => format!("(-{text})"),
            (Complex(_), _) => format!("conjg({text})"),
            (Integer(_), 1) => format!("({text}/{})", kind.literal(2).text),
            (Real(_), 1) => format!("aint({text}/{})", kind.literal(2).text),
            (Real(_), 2) => format!("anint(sqrt(abs({text})))"),
            _ => format!("abs({text})"),
        };
        Expr { text, bound }
    }

    fn binary(&mut self, kind: Type, x: Expr, y: Expr) -> Expr {
        let choice = self.between(0..=9);
        let room = if choice == 0 {
            (kind.capacity() / 2).isqrt()
        } else {
            kind.capacity() / 2
        };
        let [x, y] = [x, y].map(|operand| kind.confine(operand, room));
        let (a, b) = (&x.text, &y.text);
        let (text, bound) = match (kind, choice) {
            (_, 0) => (format!("({a} * {b})"), 2 * x.bound * y.bound),
            (Integer(_) | Real(_), 1) => (
                format!("{}({a},{b})", self.pick(&["max", "min"])),
                x.bound.max(y.bound),
            ),
            (Integer(_), 2) => (format!("sign({a},{b})"), x.bound),
            (Integer(_), 3) => (format!("ieor(abs({a}),abs({b}))"), x.bound + y.bound),
            (Real(_), 2) => (format!("dim({a},{b})"), x.bound + y.bound),
            _ => (
                format!("({a} {} {b})", self.pick(&['+', '-'])),
                x.bound + y.bound,
            ),
        };
        Expr { text, bound }
    }

    fn shift(&mut self, kind: Type, space: &Space, depth: u32) -> Expr {
        let Expr { text, mut bound } = self.expression(kind, space, depth);
        let axis = self.rng.usize(..space.axes.len());
        let reach = 2 * space.axes[axis].extent + 1;
        let amount = match self.clock.clone() {
            Some(clock) if self.chance(25) => format!("{}-2", clock.name),
            _ => {
                let amount = self.near(0, -reach..=reach);
                let amount = if amount == 0 {
                    self.pick(&[1, -1, 1, -1, 0])
                } else {
                    amount
                };
                self.number(amount)
            }
        };
        let mut arguments = format!("{text},{amount}");
        let circular = self.chance(60);
        if !circular && self.chance(60) {
            let mut edge = space.clone();
            edge.axes.remove(axis);
            // The anchor does not conform to the edge, so it must not be the one that is found.
            let array = self.source(&edge);
            let boundary = match array.subscripts != space.anchor.subscripts && self.chance(25) {
                true => Expr::small(kind.convert(array.array.element, &array.text())),
                false => self.scalar_value(kind, space),
            };
            bound = bound.max(boundary.bound);
            arguments += &format!(",boundary={}", boundary.text);
        }
        if axis > 0 || self.chance(50) {
            let dimension = axis as i64 + 1;
            let dimension = if self.chance(30) {
                self.number(dimension)
            } else {
                dimension.to_string()
            };
            arguments += &format!(
                ",{}{dimension}",
                if circular && self.chance(50) {
                    ""
                } else {
                    "dim="
                }
            );
        }
        Expr {
            text: format!(
                "{}({arguments})",
                if circular { "cshift" } else { "eoshift" }
            ),
            bound,
        }
    }

    /// A reduction over the space, or along one dimension of it, and its type.
    pub(super) fn reduction(
        &mut self,
        space: &Space,
        depth: u32,
        dimension: Option<usize>,
    ) -> (Type, Expr) {
        let kind = self.accumulator(space.anchor.array.element);
        let size: i64 = space.axes.iter().map(|axis| axis.extent).product();
        let x = self.confined(kind, space, depth, LIMIT).text;
        let test = self.expression(Type::LOGICAL, space, depth).text;
        let mask = if self.chance(35) {
            format!(",mask={test}")
        } else {
            String::new()
        };
        let dim = dimension
            .map(|dimension| format!(",dim={dimension}"))
            .unwrap_or_default();
        let mask = format!("{dim}{mask}");
        let [one, minus_one, least, most] =
            [1, -1, -LIMIT, LIMIT].map(|value| kind.literal(value).text);
        let (kind, text, bound) = match (kind, self.between(0..=11)) {
            (_, 0) => (Type::INTEGER, format!("count({test}{dim})"), size),
            (_, 1) => (
                Type::LOGICAL,
                format!("{}({test}{dim})", self.pick(&["any", "all", "parity"])),
                0,
            ),
            // Of no elements, these two are huge.
            (Integer(_) | Real(_), 2..=3) => {
                (kind, format!("max(maxval({x}{mask}),{least})"), LIMIT)
            }
            (Integer(_) | Real(_), 4) => (kind, format!("min(minval({x}{mask}),{most})"), LIMIT),
            (Integer(_) | Real(_), 5) => (
                kind,
                format!("product(merge({minus_one},{one},{x} > {one}){mask})"),
                1,
            ),
            (Integer(_), 6) => (
                kind,
                format!("{}({x}{mask})", self.pick(&["iall", "iany", "iparity"])),
                64,
            ),
            (_, 7) if space.axes.len() == 1 => {
                let y = self.leaf(kind, space).text;
                (
                    kind,
                    format!("dot_product({x},{y})"),
                    2 * size * LIMIT * LIMIT,
                )
            }
            _ => (kind, format!("sum({x}{mask})"), size * LIMIT),
        };
        (kind, Expr { text, bound })
    }

    /// A type like this one that holds a sum over any array.
    pub(super) fn accumulator(&mut self, element: Type) -> Type {
        match element {
            Integer(4 | 8) | Real(_) | Complex(_) => element,
            _ => self.pick(&[Type::INTEGER, Integer(8), Real(8)]),
        }
    }
}
