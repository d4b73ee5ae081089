//! Bad input gets one message, with its place.

use crate::harness::Case;
use crate::spellings::DECLARATIONS;

/// Each entry is the lines after the declarations and part of the message. The last directive is
/// the one at fault.
fn check(table: &[(&str, &str)]) {
    for (lines, expected) in table {
        let text = format!("{DECLARATIONS}{lines}\nend\n");
        let error = Case::new("s.f90", &text).error();
        assert!(error.message.contains(expected), "{error}");
        let directives = text
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.starts_with("!hpf$"));
        assert_eq!(
            Some((&*error.source_line, error.line)),
            directives.last(),
            "{error}"
        );
    }
}

#[test]
fn an_error_shows_its_line() {
    let case = Case::new(
        "p.f",
        "      real heat(4)\nCHPF$ DISTRIBUTE haet(BLOCK)\n      end\n",
    );
    let expected = format!(
        "{}:2:18: `haet` is not declared; did you mean `heat`?\n  CHPF$ DISTRIBUTE haet(BLOCK)\n{:19}^",
        case.path.display(),
        ""
    );
    assert_eq!(case.error().to_string(), expected);
}

#[test]
fn syntax() {
    check(&[
        (
            "!hpf$ distibute a(block)",
            "unknown directive `distibute`; did you mean `DISTRIBUTE`?",
        ),
        ("!hpf$ distribute a(blok)", "did you mean `BLOCK`?"),
        ("!hpf$ distribute a(block", "expected `,` or `)`"),
        (
            "!hpf$ distribute a(block) on p",
            "expected the end of the directive",
        ),
        (
            "!hpf$ distribute a(gen_block(b))",
            "GEN_BLOCK is not supported",
        ),
        ("!hpf$ align a(i) wiht t(i)", "did you mean `WITH`?"),
        (
            "!hpf$ independent, private(r)",
            "expected NEW, REDUCTION or ON HOME",
        ),
        ("!hpf$ template g(:)", "expected `upper` or `lower:upper`"),
    ]);
}

#[test]
fn names() {
    check(&[
        ("!hpf$ distribute z(block)", "`z` is not declared"),
        ("!hpf$ align a with z", "`z` is not declared"),
        ("!hpf$ template g(m)", "`m` is not declared"),
        ("!hpf$ redistribute a(cyclic(m))", "`m` is not declared"),
        (
            "!hpf$ independent, reduction(totl)\ndo i = 1, n\ntotal = total + 1\nend do",
            "did you mean `total`?",
        ),
        (
            "!hpf$ distribute a(block) onto z",
            "no PROCESSORS directive declares `z`",
        ),
        ("!hpf$ distribute p(block)", "is a processor arrangement"),
        ("!hpf$ template t(3)", "declared twice"),
        ("!hpf$ distribute b(block)\nentry e(b)", "of an ENTRY only"),
        ("!hpf$ inherit a", "only a dummy argument"),
    ]);
    let text = "use iso_fortran_env\nreal a(4)\n!hpf$ distribute a(cyclic(int8))\n!hpf$ distribute b(block)\nend\n";
    assert_eq!(
        Case::new("p.f90", text).error().message,
        "`b` is not declared"
    );
}

#[test]
fn ranks() {
    check(&[
        (
            "!hpf$ distribute c(block)",
            "`c` has rank 2, but the directive gives 1 format",
        ),
        (
            "!hpf$ distribute t(block, *)",
            "`t` has rank 1, but the directive gives 2 formats",
        ),
        ("!hpf$ distribute z(block)\nz = 1", "`z` is a scalar"),
        (
            "!hpf$ distribute c(block, block) onto p",
            "`p` has rank 1, but `c` has 2 distributed dimensions",
        ),
        (
            "!hpf$ distribute a onto q",
            "`q` has rank 2, but `a` has 1 distributed dimension",
        ),
        ("!hpf$ align x(i, j) with u(i, j)", "`x` has rank 3"),
        (
            "!hpf$ align a(i) with u(i)",
            "`u` has rank 2, but the directive gives 1 subscript",
        ),
        (
            "!hpf$ align c with t",
            "`c` has 2 dimensions to align with `:`, but `t` has 1",
        ),
        ("!hpf$ align a(:) with t(1)", "needs one triplet"),
        ("!hpf$ shadow c(1)", "gives 1 width"),
        ("!hpf$ on home(c(k))\nr = 0", "gives 1 subscript"),
        (
            "common /z/ v(2, size(a, 1)), w\n!hpf$ distribute v(block)",
            "`v` has rank 2",
        ),
        (
            "character(2), dimension(2, 2) :: v, w(2)\n!hpf$ align v with w",
            "`v` has 2 dimensions",
        ),
    ]);
}

#[test]
fn alignments() {
    check(&[
        ("!hpf$ align a(i) with t(i*i)", "not of the form a*i+b"),
        ("!hpf$ align a(i) with t(i/2)", "not of the form a*i+b"),
        ("!hpf$ align c(i, j) with t(i + j)", "two align dummies"),
        ("!hpf$ align a(i) with u(i, i)", "is in two subscripts"),
        ("!hpf$ align a with a", "with itself"),
        (
            "!hpf$ distribute a(block)\n!hpf$ align a with t",
            "already has",
        ),
    ]);
    let circle = "real a(4), b(4)\n!hpf$ align a with b\n!hpf$ align b with a\nend\n";
    assert!(
        Case::new("p.f90", circle)
            .error()
            .message
            .contains("circle")
    );
}

#[test]
fn positions() {
    check(&[
        ("a = 0\n!hpf$ distribute a(block)", "use REDISTRIBUTE here"),
        ("!hpf$ independent\na = 0", "must be followed by"),
        (
            "!hpf$ independent\ndo while (k > 0)\nend do",
            "must be followed by",
        ),
        ("!hpf$ redistribute a(block)\nreal z", "among declarations"),
        (
            "type grid\nreal n\n!hpf$ distribute n(block)\nend type",
            "`n` is not an array component of the type `grid`",
        ),
        (
            "type grid\n!hpf$ independent\nend type",
            "cannot stand in a derived type",
        ),
        ("!hpf$ distribute g%u(block)", "goes in its type"),
        (
            "type grid\nreal, allocatable :: u(:)\n!hpf$ distribute u(block, *)\nend type",
            "`grid%u` has rank 1",
        ),
        ("a = &\n!hpf$ independent\n0", "continued statement"),
        (
            "end\n!hpf$ template g(3)\nsubroutine other",
            "outside any program unit",
        ),
    ]);
}

#[test]
fn files() {
    let mut case = Case::new("p.f90", "include 'p.f90'\n");
    assert!(case.error().message.contains("include itself"));
    case.path.set_file_name("absent.f90");
    assert!(
        case.error()
            .to_string()
            .contains("absent.f90: cannot read the file")
    );
    let deep = format!("!hpf$ template t{}\n", "(".repeat(10_000));
    for (text, expected) in [
        (&b"\xff\xfee\0n\0d\0"[..], "UTF-16"),
        (b"real a(4)\rend\r", "CR alone"),
        (b"#if 1\nend\n", "no #endif"),
        (
            b"extrinsic(hpf_locl) subroutine s\nend\n",
            "unknown extrinsic kind",
        ),
        (deep.as_bytes(), "brackets nest"),
    ] {
        let error = Case::new("p.f90", text).error();
        assert!(error.message.contains(expected), "{error}");
    }
}
