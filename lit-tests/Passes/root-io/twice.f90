! A library that is given one mapped array several times sees one memory, and none of its writes is lost.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: clang -c %S/Inputs/foreign.c
! RUN: flang -O0 -w %s foreign.o -o serial && ./serial > expected
! RUN: ccopt run -w -n 1 %s foreign.o | diff expected -
! RUN: ccopt run -w -n 3 %s foreign.o 2> remarks | diff expected -
! RUN: FileCheck %s --implicit-check-not=replicated < remarks
! CHECK: fallback: every rank gets a whole copy of a mapped array that is passed to 'add_to'
program twice
  integer :: a(0:3, 6), i, j
  !HPF$ DISTRIBUTE a(*, BLOCK)
  forall (i = 0:3, j = 1:6) a(i, j) = i + 10 * j
  call add_to(4, a(0, 2), a(0, 5))
  call add_to(4, a(0, 5), a(0, 2))
  call add_to(12, a(0, 4), a)
  call add_to(24, a, a)
  call add_to(4, a(0, 1), a(:, 6))
  call add_to(8, a(:, 1:2), a(:, 2:3))
  call add_to(3, a(0, 1), a(3, 4:))
  call add_to(2, a(1, 5:6), a(0, 1))
  call columns(a(:, 2:), a(:, 4:))
  print *, a
contains
  subroutine columns(x, y)
    integer :: x(4, 5), y(4, 3)
    call add_to(4, y(1, 2), x(1, 1))
    call add_to(4, x(1, 1), y(1, 3))
  end subroutine
end program
