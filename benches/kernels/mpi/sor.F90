! Before each colour, a plane goes straight from the array to either neighbour.
program sor
  use twin
  implicit none
  real(8), parameter :: omega = 1.5d0
  real(8), allocatable :: u(:, :, :)
  integer :: k0, k1, i, j, k, colour, step, requests(4)

  call join()
  call split(rank, ranks, k0, k1)
  allocate (u(N, N, k0-1:k1+1))
  do k = k0, k1
    do j = 1, N
      do i = 1, N
        u(i, j, k) = mod(3 * i + 5 * j + 7 * k, 31)
      end do
    end do
  end do
  call start_clock()
  do step = 1, STEPS
    do colour = 0, 1
      call MPI_Irecv(u(1, 1, k0 - 1), N * N, double, neighbour(-1), 2, world, requests(1), error)
      call MPI_Irecv(u(1, 1, k1 + 1), N * N, double, neighbour(1), 1, world, requests(2), error)
      call MPI_Isend(u(1, 1, k0), N * N, double, neighbour(-1), 1, world, requests(3), error)
      call MPI_Isend(u(1, 1, k1), N * N, double, neighbour(1), 2, world, requests(4), error)
      call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
      call relax(u, colour)
    end do
  end do
  call finish(sum(u(:, :, k0:k1)**2))
contains
  subroutine relax(u, colour)
    real(8) :: u(N, N, k0-1:k1+1)
    integer, value :: colour
    integer :: i, j, k
    do k = max(k0, 2), min(k1, N - 1)
      do j = 2, N - 1
        do i = 2 + mod(j + k + colour, 2), N - 1, 2
          u(i, j, k) = (1 - omega) * u(i, j, k) + omega / 6 * (u(i - 1, j, k) + u(i + 1, j, k) &
                       + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1))
        end do
      end do
    end do
  end subroutine
end program sor
