! ranks: 1 3 4; plain: solver.f90
! A library without a source sets its module, a COMMON block and an array that it was given before.
module hooks
  integer :: evaluations = 0
contains
  subroutine evaluate()
    evaluations = evaluations + 2
  end subroutine
end module

program library_state
  use iso_solver
  use hooks
  integer :: a(8), work(3), failures
  target work
  common /solver_log/ failures
!hpf$ distribute a(block)
  failures = 0
  order = 3
  call plan(work)
  work = [1, 2, 3]
  call execute(evaluate)
  a = work(2) + 100*order
  a(failures:) = a(failures:) + evaluations
  print *, a
end program
! next file: solver.f90
module iso_solver
  integer :: order = 1
  integer, pointer, private :: kept(:)
contains
  subroutine plan(x)
    integer, target :: x(:)
    kept => x
  end subroutine
  subroutine execute(f)
    external f
    common /solver_log/ n
    kept = order*kept
    order = order + 1
    n = 5
    call f()
  end subroutine
end module
