//! Writes the user's files. However a command ends, each is either as it was or complete.

use super::session;
use crate::report::Writer;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use tempfile::TempPath;

/// The permissions of a new file, before the umask.
#[derive(Clone, Copy)]
pub(super) enum Mode {
    Data = 0o666,
    Executable = 0o777,
}

/// The files of one command. None is replaced until all have been written.
#[derive(Default)]
pub(super) struct Outputs<'a>(Vec<(PathBuf, Mode, Writer<'a>)>);

impl<'a> Outputs<'a> {
    pub(super) fn add(&mut self, path: impl Into<PathBuf>, mode: Mode, writer: Writer<'a>) {
        self.0.push((path.into(), mode, writer));
    }

    pub(super) fn write(self) -> Result<()> {
        let is_stream = |path: &Path| path.metadata().is_ok_and(|file| !file.is_file());
        let (streams, files): (Vec<_>, _) = self.0.into_iter().partition(|o| is_stream(&o.0));
        for (path, _, writer) in streams {
            let written = File::create(&path).and_then(|file| fill(&file, writer));
            written.with_context(|| failure(&path))?;
        }
        let mut directories = Vec::new();
        session::uninterrupted(|| {
            let staged = files.into_iter().map(|(path, mode, writer)| {
                let staged = stage(&path, mode, writer, &mut directories);
                Ok((staged.with_context(|| failure(&path))?, path))
            });
            let staged: Result<Vec<_>> = staged.collect();
            if staged.is_err() {
                directories.iter().try_for_each(fs::remove_dir)?;
            }
            staged?.into_iter().try_for_each(|((file, target), path)| {
                let renamed = file.persist(target).map_err(io::Error::from);
                renamed.with_context(|| failure(&path))
            })
        })
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn fill(file: &File, writer: Writer) -> io::Result<()> {
    let mut buffer = BufWriter::new(file);
    writer(&mut buffer)?;
    buffer.flush()
}

/// A complete file beside `path`, and the name that it is to take. A directory that had to be made
/// for it is added to `made`.
fn stage(
    path: &Path,
    mode: Mode,
    writer: Writer,
    made: &mut Vec<PathBuf>,
) -> io::Result<(TempPath, PathBuf)> {
    let target = path.canonicalize().or_else(|_| path::absolute(path))?;
    let directory = target.parent().unwrap_or(&target);
    if !directory.exists() {
        fs::create_dir(directory)?;
        made.push(directory.into());
    }
    let file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(mode as u32))
        .tempfile_in(directory)
        .map_err(|error| error.kind())?;
    if let (Mode::Data, Ok(earlier)) = (mode, target.metadata()) {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    fill(file.as_file(), writer)?;
    // A file system on the network may find its disk full only now.
    file.as_file().sync_data()?;
    // Closed, since a report may have a file for each rank.
    Ok((file.into_temp_path(), target))
}

pub(super) fn replace(path: &Path, contents: &[u8], mode: Mode) -> Result<()> {
    let mut outputs = Outputs::default();
    outputs.add(path, mode, Box::new(|file| file.write_all(contents)));
    outputs.write()
}

/// Refuses, before any work is done, an output that has no directory or that is also an input.
pub(super) fn check(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    check_parent(path)?;
    ensure!(!path.is_dir(), "{}: it is a directory", failure(path));
    if let Ok(real) = path.canonicalize() {
        let is_same = |input: &PathBuf| input.canonicalize().is_ok_and(|input| input == real);
        let is_input = inputs.iter().any(is_same);
        ensure!(!is_input, "{}: it is one of the inputs", failure(path));
    }
    Ok(())
}

/// [`check`], for an output that is a directory.
pub(super) fn check_directory(path: &Path) -> Result<()> {
    check_parent(path)?;
    let is_free = path.is_dir() || !path.exists();
    ensure!(is_free, "{}: it is not a directory", failure(path));
    Ok(())
}

fn check_parent(path: &Path) -> Result<()> {
    let has_parent = path::absolute(path)?.parent().is_some_and(Path::is_dir);
    ensure!(has_parent, "{}: no such directory", failure(path));
    Ok(())
}

/// Writes to a file, or to standard output if there is none or it is `-`.
pub(super) fn print_to(output: Option<&Path>, inputs: &[PathBuf], text: &[u8]) -> Result<()> {
    match output.filter(|&output| output != "-") {
        Some(output) => check(output, inputs).and_then(|()| replace(output, text, Mode::Data)),
        None => print(text),
    }
}

pub(super) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    print_with(Box::new(|to| to.write_all(text.as_ref())))
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub(super) fn print_with(writer: Writer) -> Result<()> {
    let mut output = BufWriter::new(io::stdout());
    match writer(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}
