//! Reads a user's file, but only up to a limit.

use std::fs::File;
use std::io::{Error, ErrorKind, Read, Result};
use std::path::Path;

/// The contents of a file that has at most `most` bytes.
pub fn read_within(path: &Path, most: u64) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length to go by.
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        let cause = format!("it may have at most {most} bytes");
        return Err(Error::new(ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}
