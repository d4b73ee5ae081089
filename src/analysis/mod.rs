//! What the passes ask about a program. Nothing here changes it.

pub(crate) mod calls;
pub(crate) mod concrete;
pub(crate) mod mapping;
pub(crate) mod poly;
pub(crate) mod section;
