//! The index algebra against element-by-element enumeration, and at sizes that
//! no enumeration reaches.

mod exchanges;
mod mappings;
mod model;
mod scale;
