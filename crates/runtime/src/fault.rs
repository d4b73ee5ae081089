//! Errors that end the run.

/// The cause of a fault. The ABI adds the place.
pub type Fault = Box<dyn std::error::Error>;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// Returns a [`Fault`] with a formatted cause.
macro_rules! fault {
    ($($cause:tt)*) => {
        return Err(format!($($cause)*).into())
    };
}
pub(crate) use fault;

/// The line that the user sees.
pub fn message(location: Option<&str>, cause: impl std::fmt::Display) -> String {
    format!("{}: error: {cause}\n", location.unwrap_or("ccopt"))
}
