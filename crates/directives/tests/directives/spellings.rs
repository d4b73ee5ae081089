//! What each way of writing a directive means.

use crate::harness::Case;

pub const DECLARATIONS: &str = "\
subroutine s(d, k)
integer, parameter :: n = 8
real a(n), b(n), c(n, n), x(3, 4, n), d(:), r
!hpf$ processors p(4), q(2, 2)
!hpf$ template t(n), u(n, n)
";

/// The markers of `lines`, after those of the declarations.
fn markers(lines: &str) -> Vec<String> {
    let case = Case::new("s.f90", format!("{DECLARATIONS}{lines}\nend\n"));
    let declared = |m: &String| {
        [
            "processors p(",
            "processors q(",
            "template t(",
            "template u(",
        ]
        .iter()
        .any(|d| m.starts_with(d))
    };
    case.markers()
        .into_iter()
        .filter(|m| !declared(m))
        .collect()
}

fn check(table: &[(&str, &str)]) {
    for (directive, expected) in table {
        assert_eq!(
            markers(&format!("!hpf$ {directive}")).join(" | "),
            *expected,
            "{directive}"
        );
    }
}

#[test]
fn declarations() {
    check(&[
        ("PROCESSORS w(0:n-1, 2)", "processors w(0:n-1,1:2)"),
        ("processors one", "processors one()"),
        (
            "processors, dimension(3) :: v, w(2)",
            "processors v(1:3) | processors w(1:2)",
        ),
        ("template g(size(x,3))", "template g(1:size(x,3))"),
        ("template g\n!hpf$ dimension g(5)", "template g(1:5)"),
        (
            "template, distribute(cyclic) onto p :: g(9)",
            "template g(1:9) | distribute %g(cyclic) onto p",
        ),
        ("dynamic a, t", "dynamic a | dynamic %t"),
        ("inherit d", "inherit d"),
        ("shadow c(1, 0:2)", "shadow c(1:1,0:2)"),
        ("sequence a", ""),
        ("no sequence", ""),
    ]);
}

#[test]
fn distributions() {
    check(&[
        ("distribute a(block)", "distribute a(block)"),
        (
            "Distribute C ( Block(4), CYCLIC ) Onto Q ! why",
            "distribute c(block4,cyclic) onto q",
        ),
        (
            "distribute x(*, *, cyclic(n/2)) onto p",
            "distribute x(*,*,cyclicn/2) onto p",
        ),
        ("distribute a onto p", "distribute a onto p"),
        (
            "distribute (cyclic) :: a, t",
            "distribute a(cyclic) | distribute %t(cyclic)",
        ),
        (
            "distribute onto p :: a, b",
            "distribute a onto p | distribute b onto p",
        ),
        (
            "distribute a(block), c(*,block) onto p",
            "distribute a(block) onto p | distribute c(*,block) onto p",
        ),
        (
            "dynamic, distribute(block) :: a",
            "distribute a(block) | dynamic a",
        ),
        (
            "distribute d *(block) onto *p",
            "distribute* d(block) onto p",
        ),
        ("distribute d * onto *", "inherit d"),
        ("redistribute a(cyclic(k))", "redistribute a(cyclick)"),
        (
            "distribute a(block) &\n!hpf$ onto p",
            "distribute a(block) onto p",
        ),
        ("distri&\n  !HPF$&bute a(block)", "distribute a(block)"),
    ]);
}

#[test]
fn alignments() {
    check(&[
        ("align a with b", "align a with b"),
        ("align a(i) with t(i)", "align a(Dummy) with %t(0>0;1)"),
        (
            "align c(i,j) with u(j,i)",
            "align c(Dummy,Dummy) with %u(1>0;1,0>0;1)",
        ),
        (
            "align c(i,j) with t(j)",
            "align c(Collapsed,Dummy) with %t(1>0;1)",
        ),
        (
            "align a(:) with u(*, n:1:-1)",
            "align a(Colon) with %u(*,0>n:1:-1)",
        ),
        ("align a with c(3, :)", "align a with c(3,0>::)"),
        ("align r with t(2)", "align r with %t(2)"),
        (
            "align (*,*,:) with t :: x",
            "align x(Collapsed,Collapsed,Colon) with %t",
        ),
        (
            "align with u(i,j) :: c(i,j)",
            "align c(Dummy,Dummy) with %u(0>0;1,1>0;1)",
        ),
        (
            "align a(i), b(*) with t(i)",
            "align a(Dummy) with %t(0>0;1) | align b(Collapsed) with %t(*)",
        ),
        ("align d(:) with *t(:)", "align* d(Colon) with %t(0>::)"),
        ("realign a(:) with b(:)", "realign a(Colon) with b(0>::)"),
    ]);
}

#[test]
fn loops() {
    for (directive, expected) in [
        ("independent", "independent 1 new() reduction()"),
        ("INDEPENDENT(j,i)", "independent 2 new() reduction()"),
        (
            "independent new(r, i) reduction(a)",
            "independent 1 new(r,i) reduction(a)",
        ),
        (
            "independent, reduction(+:r), new(b)",
            "independent 1 new(b) reduction(r)",
        ),
        (
            "independent, onhome(a(j))",
            "home a(j) | independent 1 new() reduction()",
        ),
        ("on home(c(:, k)), resident", "home c(:,k)"),
        ("on (p(1))", ""),
    ] {
        let lines = format!("!hpf$ {directive}\ndo j = 1, n\ndo i = 1, n\nend do\nend do");
        assert_eq!(markers(&lines).join(" | "), expected, "{directive}");
    }
}

#[test]
fn flang_evaluates_the_expressions() {
    let text = "\
module sizes
  integer, parameter :: cells = 10
end module
program p
  use sizes, only: n => cells
  implicit none
  integer, parameter :: i = 1000
  real a(n), b(n), c(2, 7)
!hpf$ processors row(number_of_processors() / 2)
!hpf$ template t(-n:size(c, dim=2) * n)
!hpf$ distribute t(cyclic(2**3 - 1)) onto row
!hpf$ align a(i) with t(3*(i - 2) + n)
!hpf$ align b(k) with t(n + 1 - k)
  print '(i0)', processors_shape()
end
";
    let mut case = Case::new("p.f90", text);
    case.options.ranks = Some(6);
    assert!(case.rewrite().depends_on_ranks);
    assert_eq!(
        case.run(),
        [
            "processors row(1:3)",
            "template t(-10:70)",
            "distribute %t(cyclic7) onto row",
            "align a(Dummy) with %t(0>4;7)",
            "align b(Dummy) with %t(0>11;10)",
            "6",
        ]
    );
    case.options.ranks = None;
    assert_eq!(
        case.locations(ccopt_directives::NUMBER_OF_PROCESSORS),
        ["p.f90:9", "p.f90:14"]
    );
}

#[test]
fn the_rank_count_is_a_constant_only_when_known() {
    let mut case = Case::new(
        "p.f90",
        "parameter (n = 2 * NUMBER_OF_PROCESSORS())\nreal a(n)\nprint '(i0)', size(a)\nend\n",
    );
    assert!(case.error().message.contains("give the number of ranks"));
    case.options.ranks = Some(3);
    assert_eq!(case.run(), ["6"]);
}

#[test]
fn fortran_d_is_read_only_on_request() {
    let text = "      parameter (n$proc = 4)
      real a(100, 100)
C decomposition d(100,100)
C     align a with d
C distribute d(block, :)
C distribute the work evenly, and
C align the columns
      a = 0
      distribute d(:, cyclic)
      end
";
    let mut case = Case::new("p.f", text);
    assert!(case.markers().is_empty());
    case.options.fortran_d = true;
    assert_eq!(
        case.run(),
        [
            "processors n$proc(1:4)",
            "template d(1:100,1:100)",
            "distribute %d(block,*)",
            "align a with %d",
            "redistribute %d(*,cyclic)",
        ]
    );
}
