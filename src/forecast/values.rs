//! What a forecast knows of the program's scalars.

use super::Guess;
use crate::analysis::concrete::{self, Bindings};
use crate::analysis::mapping::default_grid;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::site;
use crate::analysis::trips::LIKELY_EXTENT;
use crate::ir::{Compare, Is, Op, Value, arith, fir, hlfir, hpf, math};
use ccopt_mapping::Mapping;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    /// An integer or a logical.
    Number(i64),
    /// Of the variable that has this number.
    Address(usize),
    /// With an input on which it depends, if there is one.
    Unknown(Option<&'static str>),
}

impl Known {
    pub(super) const NOT: Self = Self::Unknown(None);

    pub(super) fn number(self) -> Option<i64> {
        if let Self::Number(number) = self {
            Some(number)
        } else {
            None
        }
    }

    pub(super) fn input(self) -> Option<&'static str> {
        if let Self::Unknown(input) = self {
            input
        } else {
            None
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    /// In the call at that depth.
    Local(Value, usize),
    Global(&'static str),
    Component(usize, &'static str),
    Captured(usize, i64),
}

#[derive(Default)]
struct Variable {
    /// `None` until it is set.
    value: Option<Known>,
    name: Option<&'static str>,
    parts: Vec<usize>,
}

pub(super) struct State {
    module: Op,
    given: HashMap<String, i64>,
    /// The values of each call under way.
    pub frames: Vec<HashMap<Value, Known>>,
    variables: IndexMap<Place, Variable>,
    /// The variables that have been set, while some code may or may not run.
    pub written: Option<Vec<usize>>,
    /// The mappings that have been met, and that of each array. An array's handle is its place here, from 1.
    mappings: IndexSet<Mapping>,
    arrays: Vec<usize>,
    has_read_namelist: bool,
    pub inputs: IndexSet<&'static str>,
    /// The inputs that turned out to size an array, with a value for each.
    pub extents: IndexMap<&'static str, (i64, Guess)>,
}

impl State {
    pub(super) fn new(module: Op, given: HashMap<String, i64>) -> Self {
        Self {
            module,
            given,
            frames: Vec::new(),
            variables: IndexMap::new(),
            written: None,
            mappings: IndexSet::new(),
            arrays: Vec::new(),
            has_read_namelist: false,
            inputs: IndexSet::new(),
            extents: IndexMap::new(),
        }
    }

    pub(super) fn get(&self, value: Value) -> Known {
        self.frames
            .last()
            .and_then(|frame| frame.get(&value))
            .copied()
            .unwrap_or(Known::NOT)
    }

    pub(super) fn set(&mut self, value: Value, known: Known) {
        self.frames
            .last_mut()
            .into_iter()
            .for_each(|frame| _ = frame.insert(value, known));
    }

    pub(super) fn bindings(&self, values: impl IntoIterator<Item = Value>) -> Bindings {
        Bindings(
            values
                .into_iter()
                .filter_map(|own| Some((own, self.get(own).number()?)))
                .collect(),
        )
    }

    fn address(&mut self, place: Place) -> Known {
        let parent = match place {
            Place::Component(parent, _) | Place::Captured(parent, _) => Some(parent),
            _ => None,
        };
        let number = self
            .variables
            .get_index_of(&place)
            .unwrap_or(self.variables.len());
        if number == self.variables.len() {
            let name = if let Place::Component(_, name) = place {
                Some(name)
            } else {
                None
            };
            self.variables.insert(
                place,
                Variable {
                    name,
                    ..Variable::default()
                },
            );
            parent
                .into_iter()
                .for_each(|parent| self.variables[parent].parts.push(number));
        }
        Known::Address(number)
    }

    fn load(&mut self, address: Known) -> Known {
        let Known::Address(number) = address else {
            return Known::NOT;
        };
        let initial = |name: &str| {
            let global = self.module.lookup(name)?.cast::<fir::Global>()?;
            let end = global
                .region()
                .entry()?
                .terminator()?
                .cast::<fir::HasValue>()?;
            let value = end
                .resval()
                .def_as::<fir::Convert>()
                .map_or(end.resval(), |op| op.value());
            value
                .constant()
                .filter(|_| global.constant() || !self.has_read_namelist)
                .map(Known::Number)
        };
        match self.variables.get_index(number) {
            Some((
                _,
                Variable {
                    value: Some(value), ..
                },
            )) => *value,
            Some((Place::Global(name), _)) if let Some(value) = initial(name) => {
                *self.variables[number].value.insert(value)
            }
            _ if self.has_read_namelist => self.read(number),
            _ => *self.variables[number].value.insert(Known::NOT),
        }
    }

    fn store(&mut self, address: Known, value: Known) {
        if let Known::Address(number) = address {
            self.forget(number, false);
            self.variables[number].value = Some(value);
        }
    }

    /// Gives a variable the value that the user says it is read with, or else an unknown one.
    fn read(&mut self, number: usize) -> Known {
        let name = self.variables[number].name;
        self.inputs.extend(name);
        let given = name.and_then(|name| self.given.get(name));
        *self.variables[number]
            .value
            .insert(given.map_or(Known::Unknown(name), |&own| Known::Number(own)))
    }

    /// Notes that something has set a variable, and so all its parts.
    pub(super) fn forget(&mut self, number: usize, is_input: bool) {
        self.written
            .iter_mut()
            .for_each(|written| written.push(number));
        self.variables[number].value = Some(Known::NOT);
        if is_input {
            self.read(number);
        }
        self.variables[number]
            .parts
            .clone()
            .into_iter()
            .for_each(|part| self.forget(part, is_input));
    }

    /// After code that may or may not have run, only the inputs that it read are still known.
    pub(super) fn doubt(&mut self, number: usize) {
        let variable = &mut self.variables[number];
        if !variable.name.is_some_and(|name| self.inputs.contains(name)) {
            variable.value = Some(Known::Unknown(variable.value.and_then(Known::input)));
        }
    }

    /// Any variable in the group may be set. The loops' own are set again before they are used.
    pub(super) fn read_namelist(&mut self) {
        self.has_read_namelist = true;
        for variable in self.variables.values_mut().filter(|own| own.name.is_some()) {
            variable.value = variable
                .value
                .filter(|own| matches!(own, Known::Address(_)));
        }
    }

    /// The place among `mappings` of the mapping of the array that has this handle.
    fn mapping_behind(&self, handle: Value) -> Option<usize> {
        let place = usize::try_from(self.get(handle).number()?)
            .ok()?
            .checked_sub(1)?;
        self.arrays.get(place).copied()
    }

    /// The same for a mapping.
    fn mapping(&mut self, value: Value) -> Option<usize> {
        if let Some(op) = value.def_as::<hpf::Inherit>() {
            return self.mapping_behind(op.handle());
        }
        let mapping = self
            .bindings(site::inputs(&[value]))
            .mapping(value)
            .ok()??;
        Some(self.mappings.insert_full(mapping).0)
    }

    /// What a mapping comes to here, if that is known.
    pub(super) fn concrete(&mut self, value: Value) -> Option<&Mapping> {
        let place = self.mapping(value)?;
        self.mappings.get_index(place)
    }

    fn inquire(&self, op: hpf::Inquire) -> Known {
        let Some(place) = self.mapping_behind(op.handle()) else {
            return match self.get(op.handle()) {
                Known::Number(0) => self.get(op.otherwise()),
                other => Known::Unknown(other.input()),
            };
        };
        let (mapping, dimension) = (&self.mappings[place], op.dimension() as usize);
        let answer = match op.question() {
            _ if dimension >= mapping.rank() => None,
            hpf::Question::Lower => Some(mapping.bounds(dimension).lower),
            hpf::Question::Upper => Some(mapping.bounds(dimension).upper),
            hpf::Question::Origin => mapping.blocks(dimension).map(|own| own.0),
            hpf::Question::Block => mapping.blocks(dimension).map(|own| own.1),
        };
        answer.map_or(self.get(op.otherwise()), Known::Number)
    }

    /// Notes the inputs on which the bounds of a mapping depend.
    fn note_extents(&mut self, op: hpf::Placement) {
        let uppers = op
            .bounds()
            .read()
            .into_iter()
            .flat_map(|range| range.upper.values());
        for name in Vec::from_iter(uppers.filter_map(|own| self.get(own).input())) {
            let assumed = format!("'{name}' is taken to be {LIKELY_EXTENT}");
            let guess = Guess {
                location: op.location().label(),
                assumed,
                input: Some(name),
                affects_traffic: true,
            };
            self.extents.entry(name).or_insert((LIKELY_EXTENT, guess));
        }
    }

    /// Follows an op that has no regions. Says whether it is understood, with all that it may set.
    pub(super) fn follow(&mut self, op: Op) -> bool {
        let local = |state: &mut Self| state.address(Place::Local(op.result(), state.frames.len()));
        let known = match op.view() {
            Is::ArithConstant(_) => op.result().constant().map_or(Known::NOT, Known::Number),
            Is::FirLoad(load) => self.load(self.get(load.memref())),
            Is::FirAlloca(_) => {
                let address = local(self);
                self.store(address, Known::NOT);
                address
            }
            Is::FirAddressOf(own) => self.address(Place::Global(own.symbol())),
            Is::FirEmbox(own) => self.get(own.memref()),
            Is::HpfRank(_) => Known::Number(0),
            Is::HpfAllocate(own) => self.mapping(own.mapping()).map_or(Known::NOT, |mapping| {
                self.arrays.push(mapping);
                Known::Number(self.arrays.len() as i64)
            }),
            Is::HpfHandle(own) => self.get(own.array()),
            Is::HpfBind(own) => self.get(own.handle()),
            Is::HpfHasStorage(_) => Known::Number(1),
            Is::HpfInquire(own) => self.inquire(own),
            Is::HpfFits(own) if self.get(own.handle()) == Known::Number(0) => Known::Number(1),
            Is::HpfFits(own) => match (
                self.mapping_behind(own.handle()),
                self.mapping(own.mapping()),
            ) {
                (Some(has), Some(wanted)) => Known::Number((has == wanted).into()),
                _ => Known::NOT,
            },
            Is::HpfExtent(own) => {
                let grid = default_grid(concrete::ranks(op).unwrap_or(1), own.axes() as usize);
                grid[own.axis() as usize]
                    .constant()
                    .map_or(Known::NOT, Known::Number)
            }
            Is::HlfirDeclare(own) => {
                let address = self.get(own.memref());
                if let Known::Address(number) = address {
                    let name = Some(memory::name(op.result())).filter(|name| !name.contains(' '));
                    self.variables[number].name = self.variables[number].name.or(name);
                }
                address
            }
            Is::HlfirAssociate(own) => {
                let address = local(self);
                self.store(address, self.get(own.source()));
                address
            }
            Is::HlfirDesignate(own) => match (self.get(own.memref()), own.component()) {
                (Known::Address(whole), Some(name)) if own.indices().is_empty() => {
                    self.address(Place::Component(whole, name))
                }
                _ => Known::NOT,
            },
            Is::FirCoordinateOf(_) => {
                match memory::captured_at(op.result()).map(|(list, at)| (self.get(list), at)) {
                    Some((Known::Address(list), at)) => self.address(Place::Captured(list, at)),
                    _ => Known::NOT,
                }
            }
            Is::FirBoxDims(_) => {
                for result in op.results() {
                    let poly = Poly::of(result);
                    let others = poly.values().into_iter().filter(|&own| own != result);
                    self.set(
                        result,
                        self.bindings(others)
                            .number(&poly)
                            .map_or(Known::NOT, Known::Number),
                    );
                }
                return true;
            }
            Is::ArithSelect(own) => match self.get(own.condition()) {
                Known::Number(0) => self.get(own.false_value()),
                Known::Number(_) => self.get(own.true_value()),
                other => Known::Unknown(other.input().or(self.get(own.true_value()).input())),
            },
            _ if let Some(write) = op.cast::<fir::Write>() => {
                let value = match self.get(write.value()) {
                    address @ Known::Address(_) if op.is(hlfir::Assign) => self.load(address),
                    value => value,
                };
                self.store(self.get(write.target()), value);
                return true;
            }
            _ if let Some(cast) = op.cast::<fir::Cast>() => match self.get(cast.source()) {
                Known::Number(_) if op.result().ty().real_bits().is_some() => Known::NOT,
                known => known,
            },
            _ if let Some(mapping) = op.cast::<hpf::Placement>() => {
                if matches!(op.code(), hpf::Distribute | hpf::Align) {
                    self.note_extents(mapping);
                }
                return true;
            }
            _ => {
                let operands = Vec::from_iter(op.operands().into_iter().map(|own| self.get(own)));
                let unknown = Known::Unknown(operands.iter().find_map(|own| own.input()));
                let known = arithmetic(op, &operands).map_or(unknown, Known::Number);
                op.results()
                    .into_iter()
                    .for_each(|result| self.set(result, known));
                return !operands.iter().any(|own| matches!(own, Known::Address(_)));
            }
        };
        op.results()
            .into_iter()
            .for_each(|result| self.set(result, known));
        true
    }
}

fn arithmetic(op: Op, operands: &[Known]) -> Option<i64> {
    let is_truth = || op.result().ty().integer_bits() == Some(1);
    let (a, b) = match *operands {
        [Known::Number(a)] if op.is(math::Absi) => return a.checked_abs(),
        [Known::Number(a), Known::Number(b)] => (a, b),
        [Known::Number(0), _] | [_, Known::Number(0)] if op.is(arith::Andi) => return Some(0),
        [Known::Number(1 | -1), _] | [_, Known::Number(1 | -1)]
            if op.is(arith::Ori) && is_truth() =>
        {
            return Some(1);
        }
        _ => return None,
    };
    // A true constant of one bit reads as -1.
    let is_logical = matches!(op.code(), arith::Xori | arith::Andi | arith::Ori) && is_truth();
    let (a, b) = if is_logical { (a & 1, b & 1) } else { (a, b) };
    match op.code() {
        arith::Addi => a.checked_add(b),
        arith::Subi => a.checked_sub(b),
        arith::Muli => a.checked_mul(b),
        arith::Divsi => a.checked_div(b),
        arith::Remsi => a.checked_rem(b),
        arith::Floordivsi | hpf::FloorDivide => Poly::from(a).floor_divide(b).constant(),
        hpf::Modulo => Poly::from(a).modulo(b).constant(),
        arith::Maxsi => Some(a.max(b)),
        arith::Minsi => Some(a.min(b)),
        arith::Andi => Some(a & b),
        arith::Ori => Some(a | b),
        arith::Xori => Some(a ^ b),
        arith::Shli => a.checked_shl(b.try_into().ok()?),
        arith::Shrsi | arith::Shrui => a.checked_shr(b.try_into().ok()?),
        math::Ipowi => a.checked_pow(b.try_into().ok()?),
        arith::Cmpi => Some(i64::from(match Compare::of(op)? {
            Compare::Eq => a == b,
            Compare::Ne => a != b,
            Compare::Lt => a < b,
            Compare::Le => a <= b,
            Compare::Gt => a > b,
            Compare::Ge => a >= b,
        })),
        _ => None,
    }
}
