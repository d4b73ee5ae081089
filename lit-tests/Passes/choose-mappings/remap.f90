! The columns are swept, and then the rows, each so often that remapping pays.
! RUN: ccopt analyze --auto %s 2>&1 | FileCheck %s --implicit-check-not=fallback
! CHECK-DAG: mapping: !HPF$ DYNAMIC a
! CHECK-DAG: mapping: !HPF$ REDISTRIBUTE a(
program remap
  integer, parameter :: n = 512
  real(8) :: a(n, n)
  integer :: i, j, sweep, step
  a = 1
  do step = 1, 10
    do sweep = 1, 50
      a = a + a(n:1:-1, :) / 2
    end do
    do sweep = 1, 50
      a = a - a(:, n:1:-1) / 2
    end do
  end do
  print *, sum(a)
end program remap
