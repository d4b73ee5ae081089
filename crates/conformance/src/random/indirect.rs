//! Subscripts that come from data, in statements that must still run in parallel.

use super::program::Entity;
use super::reference::{Axis, Index, Space};
use super::types::{Expr, LIMIT, Type};
use super::{Array, Bounds, Generator, linear};

impl Generator {
    /// Whether to use an indirect form here. It draws nothing in a program without them.
    pub(super) fn goes_indirect(&mut self, percent: u32) -> bool {
        self.indirection > 0 && self.chance(percent)
    }

    /// A subscript to read with: a scalar, or a vector along `axis`.
    pub(super) fn gathering(
        &mut self,
        space: &Space,
        axis: Option<Axis>,
        within: Bounds,
    ) -> Option<String> {
        self.indirection -= 1;
        let inner = self.reshaped(space, Vec::from_iter(axis));
        let value = inner.map(|inner| self.leaf(Type::INTEGER, &inner).text);
        self.indirection += 1;
        let remainder = format!("modulo({},{})", value?, within.extent());
        Some(linear("1", &remainder, &within.lower.to_string()))
    }

    /// Declares an array of different subscripts, if there are enough of them.
    pub(super) fn permutation(&mut self, range: Bounds, within: Bounds) -> Option<String> {
        let extent = within.extent();
        (1..=extent).contains(&range.extent()).then_some(())?;
        let is_coprime = |factor: &i64| (2..=*factor).all(|d| factor % d != 0 || extent % d != 0);
        let factors: Vec<_> = (1..=extent).filter(is_coprime).collect();
        let (factor, offset) = (self.pick(&factors), self.between(0..=extent));
        let array = Array::new(self.fresh("ix"), Type::INTEGER, vec![range]);
        let value = format!("modulo({factor}*i+{offset},{extent})");
        let value = linear("1", &value, &within.lower.to_string());
        let (name, Bounds { lower, upper }) = (&array.name, range);
        let entity = Entity {
            directives: self.map(&array),
            set_up: vec![format!("forall (i={lower}:{upper}) {name}(i) = {value}")],
            ..Entity::variable(name, Type::INTEGER, &self.shape(&array.bounds))
        };
        self.entities.push(entity);
        Some(array.name)
    }

    /// The bounds of an inner loop that data decides, as over a row of a sparse matrix.
    pub(super) fn row(&mut self, space: &Space, index: &Index) -> Option<String> {
        let [first, last] = [(); 2].map(|()| self.gathering(space, None, index.range));
        Some(format!("{}, {}", first?, last?))
    }

    /// PACK or UNPACK, with the shape of the space.
    pub(super) fn packing(&mut self, kind: Type, space: &Space, depth: u32) -> Expr {
        let [x, y] = [depth, 0].map(|depth| self.confined(kind, space, depth, LIMIT).text);
        let mask = self.expression(Type::LOGICAL, space, 1).text;
        Expr::small(match (space.axes.len(), self.between(0..=2)) {
            (1, 0) => format!("pack({x},{mask},{y})"),
            (1, 1) => format!("unpack({x},{mask},{y})"),
            _ => format!("unpack(pack({x},{mask}),{mask},{y})"),
        })
    }
}
