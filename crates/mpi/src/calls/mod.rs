//! The MPI calls that are modelled, with the standard's names for their parameters.
//!
//! The analysis, the tracer, the functions of virtual ranks and the Fortran modules are all made from their table.

mod table;

use crate::collective::Collective;
use crate::program::Language;
use table::CALLS;

/// What a call does to the pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It sends to `dest`, receives from `source`, or both.
    Message,
    /// As `Message`, but at each start of its request.
    Persistent,
    Start,
    /// It waits for all its requests.
    Wait,
    /// It ends some of its requests, and says which.
    Completion,
    Collective(Collective),
    /// It makes or asks about a communicator, a group or a datatype.
    Handle,
    /// It only gives values that the analysis takes as unknown.
    Local,
    /// The analysis knows only its arguments, so it may send to any rank. A trace has what it does send.
    Unmodelled,
    Init,
    Finalize,
    Abort,
}

/// A mark before a parameter's name says how it is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// No mark: a scalar that is read. C passes it by value.
    In,
    /// `>`: a scalar that is written.
    Out,
    /// `&`: a scalar that is read, and passed by address.
    Address,
    /// `*`: an array that is read.
    Array,
    /// `+`: an array that is written.
    Filled,
    /// `$`: a string that is read.
    Text,
}

#[derive(Debug)]
pub struct Call {
    /// In lower case, without `mpi_`.
    pub name: String,
    pub effect: Effect,
    pub parameters: Vec<(Passing, &'static str)>,
}

use Collective::*;
use Effect::{Init, Message, Start};

impl Call {
    fn new(name: &str, effect: Effect, parameters: &'static str) -> Self {
        let parameter = |word: &'static str| match word.split_at(1) {
            (">", name) => (Passing::Out, name),
            ("&", name) => (Passing::Address, name),
            ("*", name) => (Passing::Array, name),
            ("+", name) => (Passing::Filled, name),
            ("$", name) => (Passing::Text, name),
            _ => (Passing::In, word),
        };
        Self {
            name: name.to_owned(),
            effect,
            parameters: parameters.split_whitespace().map(parameter).collect(),
        }
    }

    pub fn all() -> &'static [Self] {
        &CALLS
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        CALLS.iter().find(|call| call.name == name)
    }

    /// The number of the first of these parameters that it has.
    pub fn position(&self, names: &[&str]) -> Option<usize> {
        let find = |name: &&str| self.parameters.iter().position(|own| own.1 == *name);
        names.iter().find_map(find)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.position(&[name]).is_some()
    }

    /// Whether it makes a communicator or a window, for which the ranks meet.
    pub(crate) fn makes_context(&self) -> bool {
        let is_one = |&(passing, name): &(Passing, &str)| {
            passing == Passing::Out && (name.contains("comm") || name == "win")
        };
        self.parameters.iter().any(is_one)
    }

    /// The linker's name for it.
    pub fn symbol_in(&self, language: Language) -> String {
        let (first, rest) = self.name.split_at(1);
        match language {
            Language::C => format!("MPI_{}{rest}", first.to_uppercase()),
            Language::Fortran => format!("mpi_{}_", self.name),
        }
    }

    /// The number of its arguments. Fortran adds the error code, and C starts MPI with the program's arguments.
    pub fn arity(&self, language: Language) -> usize {
        self.parameters.len()
            + match language {
                Language::C => 2 * usize::from(self.effect == Init),
                Language::Fortran => 1,
            }
    }

    /// The collective whose messages a trace gives it.
    pub fn collective(&self) -> Option<Collective> {
        match (self.effect, &*self.name) {
            (Effect::Collective(kind), _) => Some(kind),
            (_, "win_fence") => Some(Barrier),
            (_, "alltoallw" | "ialltoallw") => Some(AllToAll),
            _ => None,
        }
    }

    /// Whether it has a count for each peer.
    pub(crate) fn varies(&self) -> bool {
        self.payload()
            .is_some_and(|own| self.parameters[own[0]].0 == Passing::Array)
    }

    /// Whether a parameter is a handle, or an array of them.
    pub fn is_handle(&self, position: usize) -> bool {
        let name = self.parameters[position].1;
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        matches!(
            name,
            "op" | "info" | "newinfo" | "errhandler" | "win" | "fh"
        ) || has(&["comm", "group", "type", "request"])
            && !has(&["commute", "split_type", "lock_type", "keyval", "name"])
    }

    /// Its name in a communication sequence, if it may send.
    pub fn symbol(&self) -> Option<&'static str> {
        match self.effect {
            Message if self.has("dest") => Some("P2P"),
            Start => Some("P2P"),
            Effect::Collective(kind) => Some(kind.symbol(self.name.ends_with('v'))),
            _ => None,
        }
    }

    /// The parameters that give the count and the datatype of what it sends. The count may be an
    /// array, with one for each peer. A receive's are used where MPI_IN_PLACE voids the send's.
    pub fn payload(&self) -> Option<[usize; 2]> {
        let [counts, types]: [&[_]; 2] = match self.effect {
            Effect::Collective(AllGather) => [&["recvcount", "recvcounts"], &["recvtype"]],
            Effect::Collective(AllToAll) if self.has("recvcount") => {
                [&["recvcount"], &["recvtype"]]
            }
            _ => [
                &[
                    "sendcount",
                    "sendcounts",
                    "count",
                    "recvcount",
                    "recvcounts",
                    "origin_count",
                ],
                &["sendtype", "sendtypes", "datatype", "origin_datatype"],
            ],
        };
        Some([self.position(counts)?, self.position(types)?])
    }

    /// The parameter whose data reaches other ranks, where the analysis follows it.
    pub(crate) fn contribution(&self) -> Option<usize> {
        let Effect::Collective(kind) = self.effect else {
            return None;
        };
        let is_followed = matches!(
            kind,
            Broadcast | Reduce | AllReduce | Gather | Scatter | AllGather | AllToAll
        );
        let is_plain = !self.has("request") && !self.name.ends_with('v');
        (is_followed && is_plain).then_some(0)
    }
}
