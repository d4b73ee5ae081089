! The heat equation on a square plate with one hot edge, by a five-point stencil.
program heat
  implicit none
  integer, parameter :: n = 256, steps = 100
  real(8), parameter :: alpha = 0.2d0
  real(8) :: u(n, n), next(n, n)
  integer :: step
  !HPF$ DISTRIBUTE u(BLOCK, BLOCK)
  !HPF$ ALIGN next(i, j) WITH u(i, j)

  u = 0
  u(1, :) = 100

  do step = 1, steps
    next(2:n-1, 2:n-1) = u(2:n-1, 2:n-1) + alpha * (u(1:n-2, 2:n-1) + u(3:n, 2:n-1) &
        + u(2:n-1, 1:n-2) + u(2:n-1, 3:n) - 4 * u(2:n-1, 2:n-1))
    u(2:n-1, 2:n-1) = next(2:n-1, 2:n-1)
  end do

  print '(a, i0, a, f0.6)', 'mean temperature after ', steps, ' steps: ', sum(u) / n**2
end program heat
