//! Handles, and the calls that make and ask about communicators and groups.
//!
//! Communicators with the same members and grid are one here, whichever rank made them.

use super::Machine;
use super::cartesian::Grid;
use super::messages::Send;
use super::mpi::{Invocation, Outputs, integers};
use super::path::Path;
use crate::program::Line;
use crate::value::Value;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;

/// The number of the first handle. No MPI has a constant there.
const FIRST_HANDLE: i64 = 0x7a00_0000;
const WORLD: u32 = 0;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Handle {
    /// With where it was made.
    Communicator(u32, Line),
    /// The members of a communicator.
    Group(u32),
    /// Its size, and whether it has no gaps.
    Datatype(Value, bool),
    /// Persistent. A receive has no send.
    Request(Option<Send>),
}

pub(crate) struct Communicator {
    /// As ranks of the world.
    pub members: Rc<[u32]>,
    positions: FxHashMap<u32, u32>,
    pub(super) grid: Option<Grid>,
}

pub(crate) struct Handles {
    handles: IndexSet<Handle, FxBuildHasher>,
    numbers: FxHashMap<(Rc<[u32]>, Option<Grid>), u32>,
    pub communicators: Vec<Rc<Communicator>>,
}

impl Communicator {
    pub(super) fn member(&self, position: i64) -> Option<u32> {
        self.members.get(usize::try_from(position).ok()?).copied()
    }

    pub(crate) fn position(&self, rank: u32) -> Option<u32> {
        self.positions.get(&rank).copied()
    }
}

impl Handles {
    pub(super) fn new(ranks: u32) -> Self {
        let mut handles = Self {
            handles: IndexSet::default(),
            numbers: FxHashMap::default(),
            communicators: Vec::new(),
        };
        handles.communicator((0..ranks).collect(), None);
        handles
    }

    pub(super) fn add(&mut self, handle: Handle) -> Value {
        Value::number(FIRST_HANDLE + self.handles.insert_full(handle).0 as i64)
    }

    pub(super) fn get(&self, value: Value) -> Option<&Handle> {
        self.handles
            .get_index(usize::try_from(value.known()?.checked_sub(FIRST_HANDLE)?).ok()?)
    }

    pub(super) fn communicator(&mut self, members: Rc<[u32]>, grid: Option<Grid>) -> u32 {
        *self
            .numbers
            .entry((members, grid))
            .or_insert_with_key(|(members, grid)| {
                self.communicators.push(Rc::new(Communicator {
                    members: members.clone(),
                    positions: members.iter().copied().zip(0..).collect(),
                    grid: grid.clone(),
                }));
                self.communicators.len() as u32 - 1
            })
    }
}

impl Machine<'_> {
    /// The number of a communicator, and where it was made.
    pub(super) fn find(&self, at: &Invocation, handle: Value) -> Option<(u32, Option<Line>)> {
        let mut handles = self.shared.handles.borrow_mut();
        match handles.get(handle) {
            Some(&Handle::Communicator(number, line)) => Some((number, Some(line))),
            _ if handle == Value::Undefined => None,
            _ if handle == self.constant(at, "MPI_COMM_WORLD") => Some((WORLD, None)),
            _ if handle == self.constant(at, "MPI_COMM_SELF") => Some((
                handles.communicator([self.rank].into(), None),
                Some(at.line),
            )),
            _ => None,
        }
    }

    pub(super) fn members(&self, number: u32) -> Rc<Communicator> {
        self.shared.handles.borrow().communicators[number as usize].clone()
    }

    /// The handle of a new communicator, which is null for a rank that is not in it.
    pub(super) fn joined(
        &self,
        at: &Invocation,
        name: &'static str,
        number: Option<u32>,
    ) -> Outputs {
        let handle = match number.filter(|&own| self.members(own).position(self.rank).is_some()) {
            Some(number) => self
                .shared
                .handles
                .borrow_mut()
                .add(Handle::Communicator(number, at.line)),
            None => self.constant(at, "MPI_COMM_NULL"),
        };
        vec![(name, self.handle_cell(at, handle))]
    }

    /// MPI_Comm_split_type, for nodes that hold consecutive ranks. Its `info` stands for the ranks that a node has.
    pub(super) fn split_nodes(
        &mut self,
        at: &Invocation,
        doubts: &mut Vec<Value>,
    ) -> Option<Outputs> {
        let old = self.members(self.find(at, at.get("comm"))?.0);
        let (each, key) = (
            at.get("info").known().filter(|&own| own > 0),
            at.get("key").known()?,
        );
        doubts.push(at.get("info"));
        let (each, me) = (each? as u32, old.position(self.rank)?);
        // A key that is the rank, or the same for all, keeps the order. Any other would need the other ranks' keys.
        let keeps_order = key == 0 && at.get("key").is_literal()
            || key == i64::from(me)
                && self
                    .values()
                    .is_named(at.get("key"), &["rank", "comm_rank"]);
        (keeps_order && at.get("split_type").is_literal()).then_some(())?;
        let members = old
            .members
            .iter()
            .copied()
            .filter(|own| own / each == self.rank / each)
            .collect();
        let number = self.shared.handles.borrow_mut().communicator(members, None);
        Some(self.joined(at, "newcomm", Some(number)))
    }

    fn group(&self, handle: Value) -> Option<u32> {
        match self.shared.handles.borrow().get(handle)? {
            Handle::Group(number) => Some(*number),
            _ => None,
        }
    }

    pub(super) fn communicator(
        &mut self,
        at: &Invocation,
        path: &Path,
        doubts: &mut Vec<Value>,
    ) -> Option<Outputs> {
        let number = match at
            .call
            .position(&["group", "group1"])
            .filter(|_| at.call.name != "comm_group")
        {
            Some(position) => self.group(at.arguments[position])?,
            None => self.find(at, at.get("comm"))?.0,
        };
        let own = self.members(number);
        let group = |machine: &Self, name, members| {
            let mut handles = machine.shared.handles.borrow_mut();
            let number = handles.communicator(members, None);
            vec![(
                name,
                machine.handle_cell(at, handles.add(Handle::Group(number))),
            )]
        };
        let undefined = self.constant(at, "MPI_UNDEFINED");
        let named = |name: &str, value: u32| {
            let is_world = own.members == self.members(WORLD).members;
            let name = if is_world {
                name.to_owned()
            } else {
                format!("comm_{name}")
            };
            integers([Value::Known(
                value.into(),
                self.values().formulas.name(&name),
            )])
        };
        Some(match &*at.call.name {
            "comm_rank" | "group_rank" => {
                let position = own.position(self.rank);
                vec![(
                    "rank",
                    position.map_or(integers([undefined]), |own| named("rank", own)),
                )]
            }
            "comm_size" | "group_size" => vec![("size", named("size", own.members.len() as u32))],
            "comm_dup" | "comm_create" | "comm_create_group" => {
                self.joined(at, "newcomm", Some(number))
            }
            "comm_group" => group(self, "group", own.members.clone()),
            "group_incl" => {
                let listed = self
                    .numbers((at, "ranks"), at.get("n"), path, doubts)?
                    .into_iter();
                group(
                    self,
                    "newgroup",
                    listed
                        .map(|listed| own.member(listed))
                        .collect::<Option<_>>()?,
                )
            }
            "group_excl" => {
                let listed: IndexSet<_> = self
                    .numbers((at, "ranks"), at.get("n"), path, doubts)?
                    .into_iter()
                    .collect();
                let kept = (0..)
                    .zip(&*own.members)
                    .filter(|member| !listed.contains(&member.0));
                group(self, "newgroup", kept.map(|member| *member.1).collect())
            }
            "group_translate_ranks" => {
                let other = self.members(self.group(at.get("group2"))?);
                let listed = self
                    .numbers((at, "ranks1"), at.get("n"), path, doubts)?
                    .into_iter();
                let translate = |listed| match own.member(listed) {
                    Some(rank) => other
                        .position(rank)
                        .map_or(undefined, |own| Value::number(own.into())),
                    None => Value::number(listed),
                };
                vec![("ranks2", integers(listed.map(translate)))]
            }
            _ => return None,
        })
    }
}
