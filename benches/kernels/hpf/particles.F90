! Particles on a ring deposit their charge on a grid, and are pushed by its gradient.
program particles
  implicit none
  integer, parameter :: cells = 4096
  real(8), dimension(N) :: x, v
  !HPF$ DISTRIBUTE (BLOCK) :: x, v
  real(8) :: charge(0:cells), share
  integer :: p, cell, step
  integer(8) :: start, finish, rate

  forall (p = 1:N) x(p) = mod(0.618034d0 * p, dble(cells))
  forall (p = 1:N) v(p) = 1d-2 * mod(p, 31)
  call system_clock(start, rate)
  do step = 1, STEPS
    charge = 0
    do p = 1, N
      cell = int(x(p))
      share = x(p) - cell
      charge(cell) = charge(cell) + (1 - share)
      charge(cell + 1) = charge(cell + 1) + share
    end do
    do p = 1, N
      cell = int(x(p))
      v(p) = v(p) + 1d-9 * (charge(cell) - charge(cell + 1))
      x(p) = x(p) + v(p)
      if (x(p) >= cells) x(p) = x(p) - cells
      if (x(p) < 0) x(p) = x(p) + cells
    end do
  end do
  print '(es22.14)', sum(v * v)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program particles
