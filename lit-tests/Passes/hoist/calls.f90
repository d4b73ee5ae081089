! A procedure that takes handles sends no more than its copies would. In each of 10 steps, `a` and `b` cross 3
! boundaries each way once, as 62 elements of 8 bytes, and so does `c` before the first step: 21 * 6 * 496 bytes.
! RUN: ccopt run -n 4 --disable copy-procedures %s 2>&1 | FileCheck %s
! RUN: ccopt run -n 4 %s 2>&1 | FileCheck %s
! CHECK: traffic: {{[0-9]+}} messages, 62496 bytes
module kernels
contains
  subroutine step(n, c, x, y)
    integer, intent(in) :: n
    real(8) :: c(n, n), x(n, n), y(n, n)
    do j = 2, n - 1
      do i = 2, n - 1
        y(i, j) = (c(i, j - 1) * x(i, j - 1) + c(i, j + 1) * x(i, j + 1)) / 2
      end do
    end do
  end subroutine
end module

use kernels
real(8), dimension(64, 64) :: a, b, c, d
!HPF$ DISTRIBUTE (*, BLOCK) :: a, b, c, d
a = 1
b = 0
c = 1
do k = 1, 10
  call step(64, c, a, b)
  call step(64, c, b, d)
  call step(64, c, b, a)
end do
end
