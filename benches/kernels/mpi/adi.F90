! Several columns are solved together, to hide the latency of each. Rows are pipelined in tiles.
program adi
  use twin
  implicit none
  real(8), parameter :: r = 0.3d0
  integer, parameter :: together = 8
  real(8), allocatable :: u(:, :)
  real(8) :: d(N), e(N)
  integer :: j0, j1, i, j, step, tiles

  call join()
  call split(rank, ranks, j0, j1)
  tiles = merge(1, min(4 * ranks, max(N / 64, 1)), ranks == 1)
  d(1) = 1 / (1 + 2 * r)
  do i = 2, N
    d(i) = 1 / (1 + 2 * r - r * r * d(i - 1))
  end do
  e = r * d
  allocate (u(N, j0-1:j1+1))
  do j = j0, j1
    do i = 1, N
      u(i, j) = 1 + mod(7 * i + 13 * j, 101)
    end do
  end do
  call start_clock()
  do step = 1, STEPS
    do j = j0, j1 - together + 1, together
      call columns(u(1, j), together, d, e)
    end do
    call columns(u(1, j), j1 - j + 1, d, e)
    call rows(u, d, e)
  end do
  call finish(sum(u(:, j0:j1)**2))
contains
  subroutine columns(u, count, d, e)
    integer, value :: count
    real(8) :: u(N, count), d(N), e(N), last(together)
    integer :: i, j
    if (count == together) then
      last = u(1, :together)
      do i = 2, N
        do j = 1, together
          last(j) = u(i, j) + e(i - 1) * last(j)
          u(i, j) = last(j)
        end do
      end do
      last = 0
      do i = N, 1, -1
        do j = 1, together
          last(j) = u(i, j) * d(i) + e(i) * last(j)
          u(i, j) = last(j)
        end do
      end do
    else
      do j = 1, count
        do i = 2, N
          u(i, j) = u(i, j) + e(i - 1) * u(i - 1, j)
        end do
        u(N, j) = u(N, j) * d(N)
        do i = N - 1, 1, -1
          u(i, j) = u(i, j) * d(i) + e(i) * u(i + 1, j)
        end do
      end do
    end if
  end subroutine

  subroutine rows(u, d, e)
    real(8) :: u(N, j0-1:j1+1), d(N), e(N)
    integer :: tile, i0, i1, i, j, sends(2 * tiles)
    do tile = 1, tiles
      call split(tile - 1, tiles, i0, i1)
      call MPI_Recv(u(i0, j0 - 1), i1 - i0 + 1, double, neighbour(-1), 1, world, &
                    MPI_STATUS_IGNORE, error)
      do j = max(j0, 2), j1
        do i = i0, i1
          u(i, j) = u(i, j) + e(j - 1) * u(i, j - 1)
        end do
      end do
      call MPI_Isend(u(i0, j1), i1 - i0 + 1, double, neighbour(1), 1, world, sends(tile), error)
    end do
    call MPI_Waitall(tiles, sends, MPI_STATUSES_IGNORE, error)
    if (j1 == N) u(:, N) = u(:, N) * d(N)
    do tile = 1, tiles
      call split(tile - 1, tiles, i0, i1)
      call MPI_Recv(u(i0, j1 + 1), i1 - i0 + 1, double, neighbour(1), 2, world, &
                    MPI_STATUS_IGNORE, error)
      do j = min(j1, N - 1), j0, -1
        do i = i0, i1
          u(i, j) = u(i, j) * d(j) + e(j) * u(i, j + 1)
        end do
      end do
      call MPI_Isend(u(i0, j0), i1 - i0 + 1, double, neighbour(-1), 2, world, sends(tile), error)
    end do
    call MPI_Waitall(tiles, sends, MPI_STATUSES_IGNORE, error)
  end subroutine
end program adi
