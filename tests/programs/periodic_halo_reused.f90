! ranks: 1 2 4 9
! A periodic halo is read again after its array changes, and by a shift that is not periodic.
program periodic_halo_reused
  implicit none
  integer, parameter :: n = 7
  integer :: a(n, n), b(n, n), i, j, step
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: a, b

  forall (i = 1:n, j = 1:n) a(i, j) = 10 * i + j
  do step = 1, 4
    b = cshift(a, 1, 1) + cshift(a, -1, 2)
    b = b + 3 * eoshift(a, 1, dim=1) + 5 * cshift(cshift(a, 1, 1), -1, 2)
    a(1, :) = a(1, :) + step
    b = b + 7 * cshift(a, 1, 1)
    b(2:n-1, :) = b(2:n-1, :) - cshift(a(2:n-1, :), 1, 1)
    a(3, n) = -step
    a = mod(b + cshift(a, -1, 2), 1009)
    print '(*(i0, 1x))', a
  end do
end program periodic_halo_reused
