! A long loop around a few elements is no time loop, and ranks gain nothing from it.
! RUN: ccopt analyze -n 4 --emit tile-time %s | FileCheck %s --implicit-check-not='steps at a time'
! CHECK: ranks take turns in the loop around this statement
integer, parameter :: n = 2000000
real(8) :: x(0:n+2), y(0:n+2)
!HPF$ DISTRIBUTE (BLOCK) :: x, y
read *, x, y
do j = 0, n / 4 - 1
  do i = 1, 5
    x(i + 4 * j) = x(i + 4 * j) + y(i + 4 * j) / 10
  end do
end do
print *, x(5006)
end
