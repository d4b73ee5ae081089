//! A test program, and what its comments say about how to run it.
//!
//! The first line may be a comment that gives the rank counts, and then any of the other settings:
//!
//! ```text
//! ! ranks: 1 4 7; input: 10 3; fallback: expected; reals: rounded
//! ```
//!
//! `fallback: expected` asks for at least one `fallback` remark, on any line. Without it, only a
//! line that ends with `! serial` may have one. Output is compared exactly unless reals are `rounded`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Ends a line on which a `fallback` remark is allowed.
pub(crate) const SERIAL: &str = "! serial";

const DEFAULT_RANKS: [u32; 3] = [1, 4, 7];

#[derive(Clone, Debug)]
pub struct Case {
    /// The file's name, whose extension gives the source form.
    pub name: String,
    pub source: String,
    pub ranks: Vec<u32>,
    pub(crate) input: String,
    pub(crate) expects_fallback: bool,
    pub rounded: bool,
}

impl Case {
    pub fn new(name: String, source: String) -> Result<Case> {
        let mut case = Case {
            name,
            source: source.clone(),
            ranks: DEFAULT_RANKS.into(),
            input: String::new(),
            expects_fallback: false,
            rounded: false,
        };
        let header = source
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("! "))
            .filter(|line| line.starts_with("ranks:"));
        let settings = header.into_iter().flat_map(|header| header.split(';'));
        for (key, value) in settings.filter_map(|setting| setting.split_once(':')) {
            match (key.trim(), value.trim()) {
                ("ranks", counts) => {
                    let counts = counts.split_whitespace().map(str::parse);
                    case.ranks = counts.collect::<Result<_, _>>().context("bad rank count")?;
                }
                ("input", input) => case.input = format!("{input}\n"),
                ("fallback", "expected") => case.expects_fallback = true,
                ("reals", "rounded") => case.rounded = true,
                (key, value) => bail!("unknown setting `{key}: {value}`"),
            }
        }
        Ok(case)
    }

    pub fn read(path: &Path) -> Result<Case> {
        let read = || {
            let name = path.file_name().context("not a file")?;
            Case::new(name.to_string_lossy().into(), fs::read_to_string(path)?)
        };
        read().with_context(|| path.display().to_string())
    }

    /// Every Fortran source in a directory, by name.
    pub fn read_all(directory: &Path) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for entry in fs::read_dir(directory).with_context(|| directory.display().to_string())? {
            let path = entry?.path();
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if extension == "f" || extension == "f90" {
                cases.push(Case::read(&path)?);
            }
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(cases)
    }

    /// The program without its EXTRINSIC prefixes, which flang rejects.
    pub(crate) fn serial(&self) -> Case {
        let mut case = self.clone();
        for prefix in ["extrinsic(hpf_local)", "extrinsic(hpf_serial)"] {
            case.source = case
                .source
                .replace(prefix, "")
                .replace(&prefix.to_uppercase(), "");
        }
        case
    }

    /// Whether the line, counted from 1, may get a `fallback` remark.
    pub(crate) fn may_fall_back(&self, line: usize) -> bool {
        let text = line
            .checked_sub(1)
            .and_then(|index| self.source.lines().nth(index));
        self.expects_fallback || text.is_some_and(|text| text.trim_end().ends_with(SERIAL))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(source: &str) -> Result<Case> {
        Case::new("x.f90".into(), source.into())
    }

    #[test]
    fn reads_settings_and_serial_lines() {
        let case = case("! ranks: 2 5; input: 1 -2\na = b\ndo i = 1, n ! serial\n").unwrap();
        assert_eq!((&case.ranks[..], &case.input[..]), (&[2, 5][..], "1 -2\n"));
        let allowed: Vec<_> = (0..5).filter(|&line| case.may_fall_back(line)).collect();
        assert_eq!(allowed, [3]);
    }

    #[test]
    fn refuses_a_misspelt_setting() {
        assert!(case("! ranks: 2; imput: 3\n").is_err());
    }
}
