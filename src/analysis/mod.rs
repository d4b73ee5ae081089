//! What the passes ask about a program. Nothing here changes it.

pub(crate) mod arguments;
pub(crate) mod bounds;

pub(crate) mod cfg;
pub(crate) mod collective;
pub(crate) mod concrete;
pub(crate) mod configuration;
pub(crate) mod cost;
pub(crate) mod dependence;
mod descriptor;
pub(crate) mod independence;
pub(crate) mod kind;
pub(crate) mod levels;
pub(crate) mod liveness;
pub(crate) mod lookup;
pub(crate) mod mapping;
pub(crate) mod memory;
pub(crate) mod nest;
pub(crate) mod outline;
pub(crate) mod poly;
pub(crate) mod program;
pub(crate) mod sample;
pub(crate) mod section;
pub(crate) mod share;
pub(crate) mod site;
pub(crate) mod slice;

pub(crate) mod sweep;
pub(crate) mod symbol;
pub(crate) mod trips;
pub(crate) mod usage;
pub(crate) mod variable;
pub(crate) mod work;
