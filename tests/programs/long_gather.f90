! ranks: 2 3; options: --backend=mpi
! A gather whose messages go in several parts, the last of them shorter, and into a buffer that moves.
program long_gather
  implicit none
  integer, parameter :: n = 300007
  integer(8) :: x(n), y(n)
  integer :: from(n), i, step
  !HPF$ DISTRIBUTE (BLOCK) :: x, y, from
  forall (i = 1:n) x(i) = mod(7_8 * i, 1009_8)
  forall (i = 1:n) from(i) = n + 1 - i
  do step = 1, 6
    if (step == 4) forall (i = 1:n) from(i) = int(mod(int(i, 8) * i, int(n, 8))) + 1
    y = x(from)
    forall (i = 1:n) x(i) = mod(3 * y(i) + i, 100003_8)
    print *, sum(x), x(1), x(n / 2), x(n)
  end do
end program long_gather
