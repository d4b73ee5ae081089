//! Source forms, includes and the preprocessor; and that every line keeps its file and number.

use ccopt_directives::MacroFlag;

use crate::harness::Case;

#[test]
fn fixed_form_sentinels_and_continuations() {
    let numbered = format!("{:72}00000090", "CHPF$ DISTRIBUTE E(BLOCK)");
    let text = format!(
        "      REAL A(4), B(4), C(4), D(4), E(4)
CHPF$ DISTRIBUTE A
C a comment in between
CHPF$*  (CYCLIC)
*hpf$ align b(i)
!hpf$+ with a(i)
!HPF$ ALIGN C &
!HPF$   WITH A
{numbered}
CHPF$ ALIGNDWITHA
!FCD$ TIME ON
      E N D
"
    );
    assert_eq!(
        Case::new("p.f", text).run(),
        [
            "distribute a(cyclic)",
            "distribute e(block)",
            "align b(Dummy) with a(0>0;1)",
            "align c with a",
            "align d with a",
        ]
    );
}

#[test]
fn the_column_limit_is_flangs() {
    let wide = format!(
        "      real a(4)\n{:80}onto p\n!hpf$ processors p(2)\n      end\n",
        "!hpf$ distribute a(block)"
    );
    let mut case = Case::new("p.f", wide);
    assert_eq!(case.run()[1], "distribute a(block)");
    case.options.fixed_line_length = Some(132);
    assert_eq!(case.run()[1], "distribute a(block) onto p");

    // A leading tab reaches column 7, so the `1` is in column 73; a later tab lifts the limit.
    let statement = "print '(i0)', number_of_processors()";
    let mut case = Case::new(
        "p.f",
        format!(
            "\t{statement:65}+\n\t1{:66}1\n\t1 2\n\t\t{statement:80}+1\n\tend\n",
            ""
        ),
    );
    case.options.ranks = Some(4);
    assert_eq!(case.run(), ["6", "5"]);
}

#[test]
fn constants_survive_a_rewritten_statement() {
    let text = "      print '(a,i0,a)', 'it''s !hpf$ ; number_of_processors() and a long
     &er tail', number_of_processors(), 'ab
     &cd'
      end
";
    let mut case = Case::new("p.f", text);
    case.options.ranks = Some(4);
    let padding = " ".repeat(72 - text.lines().nth(1).unwrap().len());
    assert_eq!(
        case.run(),
        [format!(
            "it's !hpf$ ; number_of_processors() and a longer tail4ab{padding}cd"
        )]
    );
}

#[test]
fn files_as_editors_save_them() {
    let clean = "      real a(4)\n!hpf$ distribute a(block)\n      call mark\n      end\n";
    for name in ["p.f", "p.f90"] {
        for text in [
            clean.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{clean}").into_bytes(),
            clean
                .replace("      ", "\t")
                .replace(' ', "\t")
                .into_bytes(),
            clean.to_uppercase().into_bytes(),
            clean.trim_end().into(),
            [clean.as_bytes(), b"! caf\xe9\n"].concat(),
        ] {
            let case = Case::new(name, text);
            assert_eq!(case.markers(), ["distribute a(block)"]);
            assert_eq!(
                case.locations(""),
                [format!("{name}:2"), format!("{name}:3")]
            );
        }
    }
}

#[test]
fn included_lines_keep_their_file() {
    let text = "      include 'grid.h'\n      call mark\n      include 'step.h'\n      call mark\n      end\n";
    let mut case = Case::new("p.f", text);
    let grid = case.add(
        "headers/grid.h",
        "      real a(4)\nc\nchpf$ distribute a(block)\n",
    );
    case.add(
        "step.h",
        "chpf$ independent\n      do i = 1, 4\n      call mark\n      enddo\n",
    );
    case.options
        .include_dirs
        .push(grid.parent().unwrap().into());
    assert_eq!(
        case.locations(""),
        ["grid.h:3", "p.f:2", "step.h:1", "step.h:3", "p.f:4"]
    );
}

#[test]
fn flangs_errors_keep_their_lines() {
    let case = Case::new(
        "p.f90",
        "implicit none\nreal a(4)\n!hpf$ distribute a(block)\na = 0\na = nothing\nend\n",
    );
    let messages = case.flang(&["-fsyntax-only"]).unwrap_err();
    assert!(messages.contains("p.f90:5:5: error"), "{messages}");
}

#[test]
fn directives_obey_the_preprocessor() {
    let text = "\
#include \"sizes.h\"
real a(N)
#if defined(WIDE) && N > 4
!hpf$ distribute a(DEAL(WIDE))
#else
!hpf$ distribute a(block)
#endif
print '(i0)', N + __LINE__
end
";
    let mut case = Case::new("p.F90", text);
    case.add(
        "sizes.h",
        "#define N 10\n#define DEAL(k) cyclic((k) + \\\n 1)\n",
    );
    assert_eq!(case.run(), ["distribute a(block)", "18"]);
    case.options.macros.push(MacroFlag::Define("WIDE=2".into()));
    assert_eq!(case.run(), ["distribute a(cyclic3)", "18"]);
}
