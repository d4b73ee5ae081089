! Poisson's equation on the unit square, by the alternating direction implicit method.
! Columns are local, so each half step solves down the columns and then transposes.
program adi
  implicit none
  integer, parameter :: n = 64, steps = 100
  real(8), parameter :: pi = acos(-1d0), h = 1d0 / (n + 1), rho = 2 * sin(pi * h)
  real(8), dimension(n, n) :: u, source, rhs, exact
  real(8) :: pivot(n)
  integer :: half_step, i, j
  !HPF$ DISTRIBUTE u(*, BLOCK)
  !HPF$ ALIGN (i, j) WITH u(i, j) :: source, rhs, exact

  ! The source is symmetric, so it serves both directions.
  forall (i = 1:n, j = 1:n) exact(i, j) = sin(pi * i * h) * sin(pi * j * h)
  source = 2 * (pi * h)**2 * exact
  u = 0

  ! Every column has the same tridiagonal matrix, which is factorised once.
  pivot(1) = 1 / (2 + rho)
  do i = 2, n
    pivot(i) = 1 / (2 + rho - pivot(i - 1))
  end do

  do half_step = 1, 2 * steps
    rhs = source + (rho - 2) * u + eoshift(u, 1, dim=2) + eoshift(u, -1, dim=2)
    !HPF$ INDEPENDENT, NEW(i)
    do j = 1, n
      rhs(1, j) = rhs(1, j) * pivot(1)
      do i = 2, n
        rhs(i, j) = (rhs(i, j) + rhs(i - 1, j)) * pivot(i)
      end do
      do i = n - 1, 1, -1
        rhs(i, j) = rhs(i, j) + rhs(i + 1, j) * pivot(i)
      end do
    end do
    u = transpose(rhs)
  end do

  print '(a, es16.8)', 'mean of the solution:', sum(u) / n**2
  print '(a, es16.8)', 'greatest error:      ', maxval(abs(u - exact))
end program adi
