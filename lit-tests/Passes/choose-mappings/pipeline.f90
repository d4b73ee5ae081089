! A recurrence across the ranks runs in tiles, which costs less than two remappings a step.
! RUN: ccopt analyze --auto -n 16 %s 2>&1 | FileCheck %s --implicit-check-not=REDISTRIBUTE
! CHECK: mapping: !HPF$ DISTRIBUTE u(
integer, parameter :: n = 512
real(8) :: u(n, n)
integer :: step
u = 1
do step = 1, 10
  do j = 1, n
    do i = 2, n
      u(i, j) = u(i, j) + u(i - 1, j) / 4
    end do
  end do
  do j = 2, n
    u(:, j) = u(:, j) + u(:, j - 1) / 4
  end do
end do
print *, sum(u)
end
