! Each rank has some particles and the whole grid, which one MPI_Allreduce adds up.
program particles
  use twin
  implicit none
  integer, parameter :: cells = 4096
  real(8), allocatable :: x(:), v(:)
  real(8) :: charge(0:cells), share
  integer :: p0, p1, p, cell, step

  call join()
  call split(rank, ranks, p0, p1)
  allocate (x(p0:p1), v(p0:p1))
  forall (p = p0:p1) x(p) = mod(0.618034d0 * p, dble(cells))
  forall (p = p0:p1) v(p) = 1d-2 * mod(p, 31)
  call start_clock()
  do step = 1, STEPS
    charge = 0
    do p = p0, p1
      cell = int(x(p))
      share = x(p) - cell
      charge(cell) = charge(cell) + (1 - share)
      charge(cell + 1) = charge(cell + 1) + share
    end do
    call MPI_Allreduce(MPI_IN_PLACE, charge, cells + 1, double, MPI_SUM, world, error)
    do p = p0, p1
      cell = int(x(p))
      v(p) = v(p) + 1d-9 * (charge(cell) - charge(cell + 1))
      x(p) = x(p) + v(p)
      if (x(p) >= cells) x(p) = x(p) - cells
      if (x(p) < 0) x(p) = x(p) + cells
    end do
  end do
  call finish(sum(v * v))
end program particles
