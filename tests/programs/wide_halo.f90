! ranks: 1 4 7 16
! A stencil reaches past the next block, and past several.
program wide_halo
  implicit none
  integer, parameter :: n = 20
  integer :: a(n), b(n), c(9, 0:10), d(9, 0:10), i, j, step
  !HPF$ DISTRIBUTE (BLOCK) :: a, b
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: c, d

  forall (i = 1:n) a(i) = i * i
  forall (i = 1:9, j = 0:10) c(i, j) = 100 * i + j
  b = 0
  d = 0
  do step = 1, 2
    b(8:n-6) = a(1:n-13) + 2 * a(14:n) - a(7:n-7)
    a = b + cshift(a, 7) - eoshift(a, -11, boundary=5)
    forall (i = 1:4, j = 6:10) d(i, j) = c(i + 5, j - 6) + c(i + 4, j)
    c = d + cshift(cshift(c, -4, 1), 25, 2)
    print '(*(i0, 1x))', a
    print '(*(i0, 1x))', c
  end do
end program wide_halo
