! A D2Q9 lattice Boltzmann flow in a box whose walls keep their first values.
program lattice
  implicit none
  integer, parameter :: cx(0:8) = [0, 1, 0, -1, 0, 1, -1, -1, 1], cy(0:8) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real(8), parameter :: w(0:8) = [16, 4, 4, 4, 4, 1, 1, 1, 1] / 36d0, omega = 1.2d0
  real(8), dimension(N, N, 0:8) :: f, g
  !HPF$ DISTRIBUTE (*, BLOCK, *) :: f, g
  real(8) :: here(0:8), rho, ux, uy, cu
  integer :: i, j, q, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N, q = 0:8) f(i, j, q) = w(q) * (1 + 1d-3 * mod(3 * i + 5 * j + q, 31))
  g = f
  call system_clock(start, rate)
  do step = 1, STEPS
    do j = 2, N - 1
      do i = 2, N - 1
        rho = 0
        ux = 0
        uy = 0
        do q = 0, 8
          here(q) = f(i - cx(q), j - cy(q), q)
          rho = rho + here(q)
          ux = ux + cx(q) * here(q)
          uy = uy + cy(q) * here(q)
        end do
        ux = ux / rho
        uy = uy / rho
        do q = 0, 8
          cu = 3 * (cx(q) * ux + cy(q) * uy)
          g(i, j, q) = here(q) + omega * (w(q) * rho * (1 + cu + cu * cu / 2 - 1.5d0 * (ux * ux + uy * uy)) - here(q))
        end do
      end do
    end do
    f(2:N-1, 2:N-1, :) = g(2:N-1, 2:N-1, :)
  end do
  print '(es22.14)', sum(f * f)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program lattice
