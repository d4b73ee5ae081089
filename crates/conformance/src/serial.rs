//! Makes an HPF program one that flang compiles.

use std::sync::LazyLock;

use regex::Regex;

use crate::Case;
use crate::case::FILE;

/// The part of HPF_LIBRARY that random programs use, on default integers of rank 1 and 2.
const LIBRARY: &str = include_str!("hpf_library.F90");

static EXTRINSIC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\bextrinsic *\([^)]*\)").expect("a valid pattern"));

impl Case {
    /// Drops the EXTRINSIC prefixes, and supplies HPF_LIBRARY if the program uses it.
    pub(crate) fn serial(&self) -> Case {
        let mut case = self.clone();
        let source = self.unmapped.as_ref().unwrap_or(&self.source);
        case.source = EXTRINSIC.replace_all(source, "").into();
        if self.source.to_lowercase().contains("hpf_library") {
            case.source = format!("{LIBRARY}{FILE}{}\n{}", self.name, case.source);
            case.name = "serial_hpf_library.F90".into();
        }
        case
    }
}

#[cfg(test)]
mod tests {
    use crate::{Case, Checker};

    #[test]
    fn the_library_gives_what_its_definitions_give() {
        let source = "use hpf_library
            integer :: a(4) = [1, 2, 3, 4], b(2, 2) = reshape([1, 2, 3, 4], [2, 2])
            logical :: s(4) = [.true., .true., .false., .true.]
            print 1, sum_prefix(a), sum_suffix(a, exclusive=.true.)
            print 1, sum_prefix(a, segment=s), maxval_prefix(a, mask=s)
            print 1, sum_prefix(b, dim=2), sum_suffix(b)
            print 1, sum_scatter(a, [10, 20], [2, 1, 1, 2], s), maxval_scatter(b, [0, 9], 1 + mod(b, 2))
          1 format (*(i0, :, 1x))
            end";
        let cache = tempfile::tempdir().unwrap();
        let checker = Checker::new("ccopt", &cache).unwrap();
        let output = checker.reference(&Case::new("x.f90", source).unwrap());
        let expected = "1 3 6 10 9 7 4 0\n1 3 3 4 1 2 2 4\n1 2 4 6 10 9 7 4\n12 25 4 9\n";
        assert_eq!(output.unwrap(), expected);
    }
}
