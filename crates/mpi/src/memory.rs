//! The memory of one rank on one path. Copies share what they have not changed.

use crate::formula::Formula;
use crate::operator::Type;
use crate::program::Line;
use crate::slice::{ENDLESS, Origin};
use crate::value::{ObjectId, Reason, Value, Values};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// A run of bytes. Each `unit` of them holds the value. Without a unit, any bytes of it do: the
/// value is zero, undefined or unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cell {
    pub length: i64,
    pub unit: Option<i64>,
    pub value: Value,
}

/// Cells that lie end to end.
pub(crate) type Piece = Vec<Cell>;

/// Its cells cover all offsets from 0 on, whatever its size.
#[derive(Clone, PartialEq)]
pub(crate) struct Object {
    pub origin: Origin,
    cells: BTreeMap<i64, Cell>,
}

/// An object that nothing reads is absent.
#[derive(Clone, Default)]
pub(crate) struct Memory(Rc<Vec<Option<Rc<Object>>>>);

impl Cell {
    pub(crate) fn scalar(length: i64, value: Value) -> Self {
        let unit = Some(length);
        Self {
            length,
            unit,
            value,
        }
    }

    pub(crate) fn uniform(length: i64, value: Value) -> Self {
        let unit = None;
        Self {
            length,
            unit,
            value,
        }
    }

    /// A part of it, in at most three cells.
    fn part(self, range: Range<i64>, values: &mut Values, into: &mut Piece) {
        let Some(unit) = self.unit else {
            return into.push(Self::uniform(range.end - range.start, self.value));
        };
        let mut at = range.start;
        while at < range.end {
            let (inside, left) = (at % unit, range.end - at);
            let cell = if inside == 0 && left >= unit {
                Self {
                    length: left / unit * unit,
                    ..self
                }
            } else {
                let length = left.min(unit - inside);
                match self.value {
                    Value::Known(bits, _) => {
                        let bits = Type::Integer(length as u8 * 8).wrap(bits >> (8 * inside));
                        Self::scalar(length, Value::Known(bits, Formula::LOST))
                    }
                    Value::Undefined => Self::uniform(length, self.value),
                    other => Self::uniform(length, values.because(&[other], 0)),
                }
            };
            at += cell.length;
            into.push(cell);
        }
    }
}

/// The scalar that a piece of at most 8 bytes holds.
fn assemble(piece: &[Cell], values: &mut Values, line: Line) -> Value {
    if let [only] = piece
        && only.unit.is_none_or(|unit| unit == only.length)
    {
        return only.value;
    }
    let (mut bits, mut at) = (0, 0);
    for cell in piece {
        let Value::Known(part, _) = cell.value else {
            return values.because(&Vec::from_iter(piece.iter().map(|cell| cell.value)), line);
        };
        let unit = cell.unit.unwrap_or(cell.length);
        for _ in 0..cell.length / unit {
            bits |= (part as u64 & u64::MAX >> (64 - 8 * unit)) << at;
            at += 8 * unit;
        }
    }
    Value::number(Type::Integer(at as u8).wrap(bits as i64))
}

/// What some bytes hold if they hold either of two cells, which have one length.
fn either(
    [a, b]: [Cell; 2],
    values: &mut Values,
    merge: &mut impl FnMut(&mut Values, Value, Value) -> Value,
) -> Cell {
    let (unit, length) = (a.unit.or(b.unit), a.length);
    if b.unit.is_none_or(|other| Some(other) == unit) {
        let value = merge(values, a.value, b.value);
        let is_uniform = unit.is_none() && values.options(value).is_some() && value != a.value;
        let value = if is_uniform {
            values.because(&[value], 0)
        } else {
            value
        };
        return Cell {
            length,
            unit,
            value,
        };
    }
    let unlike = values.because(&[b.value], 0);
    Cell::uniform(length, merge(values, a.value, unlike))
}

impl Object {
    pub(crate) fn new(origin: Origin, value: Value) -> Self {
        let cells = BTreeMap::from([(0, Cell::uniform(ENDLESS, value))]);
        Self { origin, cells }
    }

    pub(crate) fn read(&self, range: Range<i64>, values: &mut Values) -> Piece {
        let (range, mut piece) = (clipped(range), Piece::new());
        let first = self.cells.range(..=range.start).next_back();
        let from = first.map_or(0, |first| *first.0);
        for (&start, cell) in self.cells.range(from..range.end.max(from)) {
            let part = (range.start - start).max(0)..(range.end - start).min(cell.length);
            if !part.is_empty() {
                cell.part(part, values, &mut piece);
            }
        }
        piece
    }

    pub(crate) fn load(&self, offset: i64, bytes: i64, values: &mut Values, line: Line) -> Value {
        match self.cells.get(&offset) {
            Some(cell) if cell.unit == Some(bytes) => cell.value,
            _ if !(0..ENDLESS / 2).contains(&offset) => Value::Undefined,
            _ => assemble(&self.read(offset..offset + bytes, values), values, line),
        }
    }

    /// Any scalar of so many bytes in a range.
    pub(crate) fn load_any(
        &self,
        range: Range<i64>,
        bytes: i64,
        reason: Reason,
        values: &mut Values,
    ) -> Value {
        let mut found = Value::Undefined;
        for cell in self.read(range, values) {
            let value = match cell.unit.is_none_or(|unit| unit == bytes) {
                true => cell.value,
                false => values.unknown(reason),
            };
            found = values.join(found, value, reason, false);
        }
        found
    }

    pub(crate) fn write(&mut self, offset: i64, piece: &[Cell], values: &mut Values) {
        if let ([new], Some(old)) = (piece, self.cells.get_mut(&offset))
            && old.length == new.length
        {
            return *old = *new;
        }
        let length = piece
            .iter()
            .fold(0, |sum: i64, cell| sum.saturating_add(cell.length));
        let end = offset.saturating_add(length);
        if offset < 0 || end > ENDLESS || length == 0 {
            return;
        }
        self.split(offset, values);
        self.split(end, values);
        self.cells
            .extract_if(offset..end, |_, _| true)
            .for_each(drop);
        self.lay(offset, piece);
    }

    /// Lets a range hold `value` in each `unit`, or keep what it has.
    pub(crate) fn blur(
        &mut self,
        range: Range<i64>,
        (unit, value): (Option<i64>, Value),
        reason: Reason,
        values: &mut Values,
    ) {
        let range = clipped(range);
        let mut join = |values: &mut Values, a, b| values.join(a, b, reason, false);
        let mut piece = self.read(range.clone(), values);
        for cell in &mut piece {
            *cell = either(
                [
                    *cell,
                    Cell {
                        unit,
                        value,
                        ..*cell
                    },
                ],
                values,
                &mut join,
            );
        }
        self.write(range.start, &piece, values);
    }

    fn lay(&mut self, mut offset: i64, piece: &[Cell]) {
        for &cell in piece {
            self.cells.insert(offset, cell);
            offset += cell.length;
        }
    }

    fn split(&mut self, offset: i64, values: &mut Values) {
        if let Some((&start, &cell)) = self.cells.range(..offset).next_back()
            && start + cell.length > offset
        {
            let mut parts = Piece::new();
            cell.part(0..offset - start, values, &mut parts);
            cell.part(offset - start..cell.length, values, &mut parts);
            self.lay(start, &parts);
        }
    }

    /// Returns whether it changed.
    fn merge(
        &mut self,
        other: &Self,
        values: &mut Values,
        merge: &mut impl FnMut(&mut Values, Value, Value) -> Value,
    ) -> bool {
        let (mut other, mut changed) = (other.clone(), false);
        while !self.cells.keys().eq(other.cells.keys()) {
            other
                .cells
                .keys()
                .for_each(|&offset| self.split(offset, values));
            self.cells
                .keys()
                .for_each(|&offset| other.split(offset, values));
        }
        for (own, &new) in self.cells.values_mut().zip(other.cells.values()) {
            if *own != new {
                let merged = either([*own, new], values, merge);
                changed |= std::mem::replace(own, merged).value != merged.value;
            }
        }
        changed
    }

    pub(crate) fn cells(&self) -> usize {
        self.cells.len()
    }
}

fn clipped(range: Range<i64>) -> Range<i64> {
    range.start.clamp(0, ENDLESS)..range.end.clamp(0, ENDLESS)
}

impl Memory {
    pub(crate) fn get(&self, id: ObjectId) -> Option<&Object> {
        self.0.get(id as usize)?.as_deref()
    }

    pub(crate) fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.get(id)?;
        Rc::make_mut(&mut self.0)[id as usize]
            .as_mut()
            .map(Rc::make_mut)
    }

    pub(crate) fn set(&mut self, id: ObjectId, object: Option<Object>) {
        let objects = Rc::make_mut(&mut self.0);
        if objects.len() <= id as usize {
            objects.resize(id as usize + 1, None);
        }
        objects[id as usize] = object.map(Rc::new);
    }

    pub(crate) fn of_origin(&self, origin: Origin) -> Vec<ObjectId> {
        let is_one = |&id: &ObjectId| self.get(id).is_some_and(|object| object.origin == origin);
        (0..self.0.len() as ObjectId).filter(is_one).collect()
    }

    /// Whether the objects that both have are the same. No other can be reached then.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let is_same = |pair: (&Option<Rc<Object>>, &Option<Rc<Object>>)| match pair {
            (Some(a), Some(b)) => Rc::ptr_eq(a, b) || a == b,
            _ => true,
        };
        Rc::ptr_eq(&self.0, &other.0) || self.0.iter().zip(&*other.0).all(is_same)
    }

    /// Merges each value with the other memory's. Gives whether any changed, and the work done.
    pub(crate) fn merge(
        &mut self,
        other: &Self,
        values: &mut Values,
        merge: &mut impl FnMut(&mut Values, Value, Value) -> Value,
    ) -> (bool, usize) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return (false, 0);
        }
        let (objects, mut changed, mut work) =
            (Rc::make_mut(&mut self.0), false, other.0.len() / 16);
        objects.resize(objects.len().max(other.0.len()), None);
        for (own, new) in objects.iter_mut().zip(&*other.0) {
            match (own, new) {
                (Some(own), Some(new)) if !Rc::ptr_eq(own, new) => {
                    work += own.cells() + new.cells();
                    changed |= Rc::make_mut(own).merge(new, values, merge);
                }
                (own @ None, _) => own.clone_from(new),
                _ => {}
            }
        }
        (changed, work)
    }
}
