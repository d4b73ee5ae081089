//! However a source is damaged, the pre-pass gives a result or an error that points into it.

use ccopt_directives::{Form, preprocess};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::harness::Case;

const SOURCE: &str = "\
#define TWICE(x) (2*x)
      module m
      real, dimension(8) :: v
      public t, v
!hpf$ template, distribute(block) :: t(0:TWICE(4))
!hpf$ align v(i) with t(8-i)
      end module
      extrinsic(hpf) subroutine s(a, n)
      use m, only: t, w => v
      interface
      extrinsic(hpf_local) pure real function f(x)
      real x(:)
!hpf$ distribute x *(cyclic(2))
      end function
      end interface
      real a(n, n); common /c/ b(4)
!hpf$ processors p(number_of_processors())
!hpf$ align a(:,*) &
!hpf$+ with t(1:n:2)
C decomposition d(10)
#if defined(A) || 1 < 2
!hpf$ independent(i), new(r), on home(a(i,1))
#endif
   10 do 20 i = 1,
     &  n
   20 print *, 'it''s', 2hab
      block
!hpf$ redistribute (cyclic) onto p :: b
      end block
      end
";

const PIECES: &[&str] = &[
    "",
    "\n",
    " ",
    "\t",
    "&",
    "(",
    ")",
    ",",
    ":",
    "::",
    "*",
    "'",
    "!",
    ";",
    "=",
    "/*",
    "#",
    "\\",
    "9",
    "é",
    "\0",
    "\r",
    "\n!hpf$ ",
    "\n      end\n",
    "\n      contains\n",
    "\n!dir$ free\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_never_panics(
        edits in prop::collection::vec((any::<Index>(), 0..12usize, prop::sample::select(PIECES)), 1..5),
        fixed: bool,
    ) {
        let mut text = SOURCE.as_bytes().to_vec();
        for (at, removed, piece) in edits {
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + removed), piece.bytes());
        }
        let mut case = Case::new("p.F", &text);
        case.options.form = Some(if fixed { Form::Fixed } else { Form::Free });
        case.options.fortran_d = true;
        if let Err(error) = preprocess(&case.path, &case.options) {
            let text = String::from_utf8_lossy(&text);
            prop_assert!(!error.source_line.is_empty() && text.contains(&error.source_line), "{error}");
        }
    }
}

#[test]
fn the_undamaged_source_is_accepted() {
    assert_eq!(Case::new("p.F", SOURCE).markers().len(), 11);
}
