//! A test program, and what its comments say about how to run it.
//!
//! The first line may be a comment that gives the rank counts, and then any of the other settings:
//!
//! ```text
//! ! ranks: 1 4 7; input: 10 3; fallback: expected; reals: rounded; flags: -DN=3; options: --fortran-d
//! ```
//!
//! `fallback: expected` asks for at least one `fallback` remark, on any line, and `allowed` takes any
//! number. Otherwise only a line that ends with `! serial` may have one. Output is compared exactly unless reals are `rounded`.
//! Both compilers get the `flags`, and ccopt alone the `options`. A line `! next file: NAME` starts
//! another file. Those that `plain` lists are a library, of which ccopt gets no source.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

/// Ends a line on which a `fallback` remark is allowed.
pub(crate) const SERIAL: &str = "! serial";

/// Starts a line that names the next file.
pub(crate) const FILE: &str = "! next file: ";

const DEFAULT_RANKS: [u32; 3] = [1, 4, 7];

/// The relative error allowed in a real that is `rounded`.
const ROUNDING: f64 = 1e-6;

/// Where a program may get a `fallback` remark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    /// On the lines that are marked.
    Marked,
    /// Anywhere, and it must get one.
    Expected,
    Allowed,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The first file's name, whose extension gives the source form.
    pub name: String,
    pub source: String,
    /// The source as it was before its arrays were given mappings, which is what flang gets.
    pub unmapped: Option<String>,
    /// If there are none, ccopt chooses.
    pub ranks: Vec<u32>,
    pub input: String,
    pub fallback: Fallback,
    /// The relative error allowed in a real.
    pub tolerance: f64,
    pub flags: Vec<String>,
    pub options: Vec<String>,
    /// The files that plain flang compiles first, so that ccopt gets only their objects.
    pub plain: Vec<String>,
}

impl Case {
    pub fn new(name: &str, source: &str) -> Result<Case> {
        let mut case = Case {
            name: name.into(),
            source: source.into(),
            unmapped: None,
            ranks: DEFAULT_RANKS.into(),
            input: String::new(),
            fallback: Fallback::Marked,
            tolerance: 0.0,
            flags: Vec::new(),
            options: Vec::new(),
            plain: Vec::new(),
        };
        let header = source.lines().next().filter(|_| case.has_settings());
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        for setting in header.into_iter().flat_map(|header| header[1..].split(';')) {
            let (key, value) = setting.split_once(':').unwrap_or((setting, ""));
            match (key.trim(), value.trim()) {
                ("ranks", counts) => {
                    let counts = counts.split_whitespace().map(str::parse);
                    case.ranks = counts.collect::<Result<_, _>>().context("bad rank count")?;
                }
                ("input", input) => case.input = format!("{input}\n"),
                ("fallback", "expected") => case.fallback = Fallback::Expected,
                ("fallback", "allowed") => case.fallback = Fallback::Allowed,
                ("reals", "rounded") => case.tolerance = ROUNDING,
                ("plain", files) => case.plain = words(files),
                ("flags", flags) => case.flags = words(flags),
                ("options", options) => case.options.extend(words(options)),
                _ => bail!("unknown setting `{}`", setting.trim()),
            }
        }
        Ok(case)
    }

    /// Reads a file, or every Fortran source in a directory.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<Case>> {
        let read = |path: &PathBuf| {
            let name = path.file_name().context("not a file")?.to_string_lossy();
            let source = String::from_utf8_lossy(&fs::read(path)?).into_owned();
            Case::new(&name, source.trim_start_matches('\u{feff}'))
        };
        let path = path.as_ref();
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            let entries = fs::read_dir(path).with_context(|| path.display().to_string())?;
            files = entries
                .map(|entry| Ok(entry?.path()))
                .collect::<Result<_>>()?;
            files.retain(|file| is_source(file) && file.is_file());
            files.sort();
        }
        if files.is_empty() {
            bail!("{} has no Fortran source", path.display());
        }
        let named = |file: &PathBuf| read(file).with_context(|| file.display().to_string());
        files.iter().map(named).collect()
    }

    pub fn has_settings(&self) -> bool {
        self.source.starts_with("! ranks:")
    }

    /// The case with each of its rank counts.
    pub fn runs(&self) -> impl Iterator<Item = (&Case, Option<u32>)> + Send {
        let counts = self.ranks.iter().copied().map(Some);
        let counts = counts.chain(self.ranks.is_empty().then_some(None));
        counts.map(move |ranks| (self, ranks))
    }

    /// Names one of the runs.
    pub fn label(&self, ranks: Option<u32>) -> String {
        match ranks {
            Some(ranks) => format!("{} -n {ranks}", self.name),
            None => self.name.clone(),
        }
    }

    pub fn rounded(self) -> Case {
        Case {
            tolerance: ROUNDING,
            ..self
        }
    }

    /// The name and the text of each file.
    pub(crate) fn files(&self) -> Vec<(&str, String)> {
        let mut files = vec![(self.name.as_str(), String::new())];
        for line in self.source.split_inclusive('\n') {
            let next = line.strip_prefix(FILE).map(str::trim);
            match next.filter(|name| Path::new(name).file_name().is_some_and(|n| n == *name)) {
                Some(name) => files.push((name, String::new())),
                None => files.last_mut().expect("the first file").1 += line,
            }
        }
        files
    }

    /// The files that are compiled, not included, in the order written.
    pub(crate) fn sources(&self) -> Vec<&str> {
        let names = self.files().into_iter().map(|(name, _)| name);
        names
            .filter(|&name| name == self.name || is_source(Path::new(name)))
            .filter(|&name| !self.plain.iter().any(|plain| plain == name))
            .collect()
    }

    /// Writes the files, and the standard input as `input`.
    pub fn write(&self, directory: &Path) -> Result<()> {
        for (name, text) in self.files() {
            fs::write(directory.join(name), text)?;
        }
        Ok(fs::write(directory.join("input"), &self.input)?)
    }

    /// Whether the place, `file:line`, may get a `fallback` remark.
    pub(crate) fn may_fall_back(&self, location: &str) -> bool {
        let is_marked = |(name, text): &(&str, String)| {
            let mut lines = (1..).zip(text.lines());
            lines.any(|(number, line)| {
                line.trim_end().ends_with(SERIAL) && location == format!("{name}:{number}")
            })
        };
        self.fallback != Fallback::Marked || self.files().iter().any(is_marked)
    }
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["f", "for", "f90", "f95", "f03", "f08"]
        .iter()
        .any(|known| extension == *known)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_settings_files_and_serial_lines() {
        let source =
            "! ranks: 2 5; input: 1 -2\na = b\n! next file: y.f\n! serial\n! next file: z.inc\n";
        let case = Case::new("x.f90", source).unwrap();
        assert_eq!((&case.ranks[..], &case.input[..]), (&[2, 5][..], "1 -2\n"));
        assert_eq!(case.sources(), ["x.f90", "y.f"]);
        let places = ["x.f90:1", "x.f90:4", "y.f:1", "y.f:2", "z.inc:1"];
        let allowed = places.map(|place| case.may_fall_back(place));
        assert_eq!(allowed, [false, false, true, false, false]);
    }

    #[test]
    fn a_comment_that_names_a_path_starts_no_file() {
        let case = Case::new("x.f90", "! next file: ../src/x.f90\nend\n").unwrap();
        assert_eq!(case.files(), [("x.f90", case.source.clone())]);
    }

    #[test]
    fn refuses_a_misspelt_setting() {
        for header in ["! ranks: 2; imput: 3\n", "! ranks: 2; rounded\n"] {
            assert!(Case::new("x.f90", header).is_err(), "{header}");
        }
    }
}
