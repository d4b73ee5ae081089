//! The index algebra that the compiler and the runtime share.
//!
//! A [`Mapping`] says which ranks own each element of an array. An [`Scd`] says
//! which elements the ranks use. An [`Exchange`] of SCDs gives the compiler its
//! [`Connection`]s and each rank its [`Plan`], by one derivation, so the two
//! agree. Every answer is a closed form: its cost follows the ranks and the k of
//! CYCLIC(k), never the extent.

mod exchange;
mod factor;
mod grid;
mod halo;
mod layout;
mod mapping;
mod progression;
mod scd;
mod section;
mod split;
mod window;

pub use exchange::{ArrayId, Connection, Exchange, Message, Plan};
pub use grid::default_grid;
pub use layout::{Halo, Layout, Runs, Slots};
pub use mapping::{AlignSubscript, Distribution, Format, Mapping, MappingError, Membership};
pub use progression::Interval;
pub use scd::{Direction, Landing, Scd, ScdError, Subscript, Wrap};
pub use section::{Addressing, Section, Side, Span};

/// A process of the running program, counted from 0.
pub type Rank = u32;
