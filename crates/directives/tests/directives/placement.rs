//! Where markers go, and that flang accepts them there.

use crate::harness::Case;

#[test]
fn specifications_come_in_dependency_order() {
    let mut lines = [
        "align a with b",
        "dynamic t",
        "align b with t",
        "distribute t(block) onto p",
        "template t(9)",
        "processors p(3)",
    ];
    for _ in 0..lines.len() {
        lines.rotate_left(1);
        let text = format!("!hpf$ {}\nreal a(9), b(9)\nend\n", lines.join("\n!hpf$ "));
        assert_eq!(
            Case::new("p.f90", text).markers(),
            [
                "processors p(1:3)",
                "template t(1:9)",
                "distribute %t(block) onto p",
                "align b with %t",
                "align a with b",
                "dynamic %t",
            ]
        );
    }
}

#[test]
fn markers_run_once_before_the_body_and_with_their_loops() {
    let text = "      program p
      real a(4)
!hpf$ distribute a(block)
      f(x) = 2*x
      data k /0/
    1 format(i0)
    5 a(k+1) = f(1.0)
      k = k + 1
      if (k .lt. 2) goto 5
!hpf$ independent
   10 do 20 i = 1, 4
   20 a(i) = i
      print 1, k
      k = k + 1
      if (k .lt. 4) goto 10
      do 30 j = 1, 2
!hpf$ redistribute a(cyclic(j))
!hpf$ independent
   30 forall (i = 1:4) a(i) = a(i) + j
      print 1, int(a(1))
      end
";
    let independent = "independent 1 new() reduction()";
    assert_eq!(
        Case::new("p.f", text).run(),
        [
            "distribute a(block)",
            independent,
            "2",
            independent,
            "3",
            "redistribute a(cyclic1)",
            independent,
            "redistribute a(cyclic2)",
            independent,
            "4",
        ]
    );
}

#[test]
fn each_scope_has_its_own_markers() {
    let text = "\
program p; real a(4)
!hpf$ distribute a(block)
  type t; integer i; contains; end type
  interface
    function f(x)
      real x(:), f(4)
!hpf$ distribute x(cyclic)
    end function
  end interface
  print *, 'main'; call inner
  block
    real a(2, 2)
!hpf$ distribute a(*, block)
  end block
contains
  subroutine inner
    real b(4)
!hpf$ align b with a
    a(1) = 1; b = f(a)
  end subroutine
end
extrinsic(hpf) function f(x)
  real x(:), f(4)
!hpf$ align f with x
!hpf$ inherit x
  f = x
end
";
    assert_eq!(
        Case::new("p.f90", text).run(),
        [
            "distribute a(block)",
            "main",
            "align b with a",
            "extrinsic Hpf",
            "inherit x",
            "align f with x",
            "distribute a(*,block)",
        ]
    );
}

#[test]
fn pure_procedures_and_extrinsic_prefixes() {
    let text = "      extrinsic (hpf_local)
     >  pure subroutine s(x, y, w)
      implicit none
      real, intent(in) :: x(:)
      real, intent(out) :: y(4)
      character(3), intent(in) :: w(4)
      integer i
      real r
!hpf$ align (:) with x(:) :: y, w
!hpf$ independent, new(r)
      do i = 1, 4
        r = x(i)
        y(i) = r
      end do
      end
      real extrinsic('HPF', 'SERIAL') function g()
      g = 1
      end
";
    let case = Case::new("s.f", text);
    assert_eq!(
        case.locations("ccopt_hpf_"),
        ["s.f:1", "s.f:9", "s.f:9", "s.f:10", "s.f:16"]
    );
    let markers = case.markers();
    assert_eq!(
        [&markers[0], &markers[4]],
        ["extrinsic Local", "extrinsic Serial"]
    );
}

#[test]
fn a_local_interface_keeps_its_directives() {
    let text = "\
interface
  extrinsic(hpf_local) subroutine part(x, k)
    implicit none
    integer k
    real x(:)
!hpf$ distribute x(cyclic(k))
  end subroutine
end interface
real a(4)
!hpf$ distribute a(block)
call part(a, 2)
end
";
    let case = Case::new("p.f90", text);
    assert_eq!(
        case.markers(),
        [
            "extrinsic Local",
            "distribute x(cyclick)",
            "distribute a(block)"
        ]
    );
    let header = format!("func.func @_QP{}", ccopt_directives::INTERFACE_PREFIX);
    assert!(
        case.hlfir()
            .lines()
            .any(|line| line.contains(&header) && line.contains("_part(%arg0"))
    );
}

const GRID: &str = "\
module grid
  implicit none
  private
  public :: u, t, p
  real, allocatable :: u(:, :)
!hpf$ processors p(2)
!hpf$ template t(8)
!hpf$ distribute t(block) onto p
!hpf$ align u(*, :) with t(:)
end module
";

#[test]
fn a_module_has_a_procedure_for_its_markers() {
    let with_contains = "module m\nreal v(4)\n!hpf$ distribute v(block)\ncontains\nsubroutine s\nend subroutine\nend\n";
    let case = Case::new("m.f90", format!("{GRID}{with_contains}"));
    assert_eq!(
        case.locations("ccopt_hpf_"),
        ["m.f90:6", "m.f90:7", "m.f90:8", "m.f90:9", "m.f90:13"]
    );
    let hlfir = case.hlfir();
    assert!(hlfir.contains("func.func @_QMgridPccopt_directives_grid()"));
    assert!(hlfir.contains("func.func @_QMmPccopt_directives_m()"));
}

#[test]
fn templates_cross_files_through_modules() {
    let user = "use grid, only: line => t, u\nreal a(8)\nnamelist /all/ u\n!hpf$ align a with line\n!hpf$ realign u(:, *) with line\nend\n";
    let mut case = Case::new("p.f90", user);
    assert!(case.rewrite().uses.iter().eq(["grid"]));
    case.options.modules = Case::new("grid.f90", GRID).rewrite().defines;
    assert_eq!(
        case.markers(),
        ["align a with %t", "realign u(Colon,Collapsed) with %t"]
    );
    assert_eq!(
        Case::new("both.f90", format!("{GRID}{user}"))
            .locations("ccopt_hpf_")
            .len(),
        6
    );
}

#[test]
fn two_templates_of_one_name_are_not_confused() {
    let user =
        "use grid, line => t\nreal a(8)\n!hpf$ template t(8)\n!hpf$ align a with line\nend\n";
    let error = Case::new("p.f90", format!("{GRID}{user}")).error();
    assert!(error.message.contains("another `t` is visible"), "{error}");
}

#[test]
fn rewriting_twice_adds_nothing() {
    let once = Case::new("p.f90", "real a(4)\n!hpf$ distribute a(block)\nend\n").rewrite();
    assert_eq!(
        Case::new("q.f90", once.text).markers(),
        ["distribute a(block)"]
    );
}

#[test]
fn names_that_look_like_keywords_or_are_associated() {
    let text = "\
real real(2), do(2), end(2)
!hpf$ distribute (block) :: real, do
end(1) = 1; real(1) = 2
associate (q => do)
!hpf$ on home(q(1))
  q(1) = 1
end associate
end
";
    assert_eq!(
        Case::new("p.f90", text).run(),
        [
            "distribute real(block)",
            "distribute do(block)",
            "home q(1)"
        ]
    );
}
