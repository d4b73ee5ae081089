//! Gives every array of a program a mapping, so that any Fortran program tests ccopt.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use ccopt_directives::{Array, Form, Options, unmapped_arrays};
use fastrand::Rng;
use tempfile::TempDir;

use crate::Case;
use crate::case::FILE;

const FORMATS: [&str; 6] = [
    "BLOCK",
    "BLOCK",
    "BLOCK",
    "CYCLIC",
    "CYCLIC(2)",
    "CYCLIC(3)",
];

/// The characters of a directive that fit on a line in either source form.
const WIDTH: usize = 60;

impl Case {
    /// The same program, with a directive for each array variable that has none.
    pub fn with_all_mapped(&self, seed: u64) -> Result<Case> {
        let directory = TempDir::new()?;
        self.write(directory.path())?;
        let flag = |prefix| {
            self.flags
                .iter()
                .filter_map(move |flag| flag.strip_prefix(prefix))
        };
        let options = Options {
            include_dirs: flag("-I").map(Into::into).collect(),
            macros: flag("-D")
                .map(|text| ccopt_directives::MacroFlag::Define(text.into()))
                .collect(),
            fixed_line_length: flag("-ffixed-line-length=")
                .next_back()
                .map(|n| n.parse().unwrap_or(0)),
            ranks: Some(1),
            ..Options::default()
        };
        let mut source = String::new();
        for (name, text) in self.files() {
            let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
            if self.sources().contains(&name) {
                let mut parts = unmapped_arrays(&directory.path().join(name), &options)?;
                parts.sort_by_key(|part| std::cmp::Reverse((part.line, part.column)));
                for part in parts {
                    let of = |array| lay_out(&directive(array, (seed, &self.name)), part.form);
                    let mut directives: String = part.arrays.iter().map(of).collect();
                    if part.column > 0 {
                        directives = format!("\n{directives}      ");
                    }
                    lines[part.line - 1].insert_str(part.column, &directives);
                }
            }
            if name != self.name {
                source += &format!("{FILE}{name}\n");
            }
            source.extend(lines);
        }
        let unmapped = Some(self.source.clone());
        Ok(Case {
            source,
            unmapped,
            ..self.clone()
        })
    }
}

/// Arrays of one name get one mapping, so that procedures agree about COMMON.
fn directive(array: &Array, seed: impl Hash) -> String {
    let Array {
        name,
        rank,
        is_dummy,
    } = array;
    let mut hasher = DefaultHasher::new();
    (seed, name, is_dummy).hash(&mut hasher);
    let mut rng = Rng::with_seed(hasher.finish());
    if *is_dummy && rng.bool() {
        return format!("INHERIT {name}");
    }
    let spread = rng.usize(..rank);
    let format = |dimension| match dimension == spread || rng.bool() {
        true => FORMATS[rng.usize(..FORMATS.len())],
        false => "*",
    };
    let formats: Vec<_> = (0..*rank).map(format).collect();
    format!("DISTRIBUTE {name}({})", formats.join(","))
}

fn lay_out(directive: &str, form: Form) -> String {
    let pieces = directive
        .as_bytes()
        .chunks(WIDTH)
        .map(String::from_utf8_lossy);
    let joint = if form == Form::Fixed {
        "\n!HPF$&"
    } else {
        "&\n!HPF$ &"
    };
    format!("!HPF$ {}\n", pieces.collect::<Vec<_>>().join(joint))
}

#[cfg(test)]
mod tests {
    use crate::Case;

    const PROGRAM: &str = "module m
  real :: shared(3, 3), own(4)
  !HPF$ DISTRIBUTE own(BLOCK)
  integer, parameter :: table(2) = [1, 2]
contains
  subroutine s(x, n); dimension x(n); x = 0
  end
end
block
  allocatable inner(:)
end block
end
";

    fn directives(seed: u64) -> Vec<(usize, String)> {
        let case = Case::new("x.f90", PROGRAM).unwrap();
        let source = case.with_all_mapped(seed).unwrap().source;
        let lines = source.lines().enumerate();
        let directives =
            lines.filter_map(|(at, line)| Some((at + 1, line.strip_prefix("!HPF$ ")?.to_owned())));
        directives.collect()
    }

    #[test]
    fn each_array_variable_without_a_directive_gets_one() {
        let named = |(line, text): (usize, String)| {
            (line, text.split([' ', '(']).nth(1).unwrap().to_owned())
        };
        let found: Vec<_> = directives(0).into_iter().map(named).collect();
        assert_eq!(
            found,
            [(5, "shared".into()), (8, "x".into()), (14, "inner".into())]
        );
    }

    #[test]
    fn the_seed_decides_the_mappings() {
        assert_eq!(directives(1), directives(1));
        assert!((2..10).any(|seed| directives(seed) != directives(1)));
    }
}
