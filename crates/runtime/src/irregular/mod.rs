//! Elements that no section describes: found by an inspector beforehand, or fetched on a miss.
//!
//! Both go by an element's *number*, which counts from 0 in array element order.

pub mod blocks;
mod inspection;
mod inspector;
mod locator;
mod own;
mod parts;
mod post;
mod route;
mod shared;
mod window;

pub use inspection::{Inspection, Uses};
pub use inspector::Inspector;
pub use locator::number;
pub use post::Post;
pub use shared::Blocks;
pub use window::Window;
