! One fused sweep between two arrays. Rows go first, so that the columns bring the corners.
program nine
  use twin
  implicit none
  real(8), allocatable :: u(:, :, :), out(:, :), in(:, :)
  integer :: grid(2), place(2), i0, i1, j0, j1, m, width, i, j, step, now, up, down, left, right
  integer :: requests(4)

  call join()
  grid = 0
  call MPI_Dims_create(ranks, 2, grid, error)
  grid = grid(2:1:-1)
  place = [mod(rank, grid(1)), rank / grid(1)]
  up = at(-1, 0)
  down = at(1, 0)
  left = at(0, -1)
  right = at(0, 1)
  call split(place(1), grid(1), i0, i1)
  call split(place(2), grid(2), j0, j1)
  m = i1 - i0 + 1
  width = j1 - j0 + 1
  allocate (u(0:m+1, 0:width+1, 0:1), out(width, 2), in(width, 2))
  do j = j0, j1
    do i = i0, i1
      u(i - i0 + 1, j - j0 + 1, 0) = mod(7 * i + 13 * j, 101) + i / 8
    end do
  end do
  now = 0
  call start_clock()
  do step = 1, STEPS
    call exchange(u(:, :, now))
    call average(u(:, :, now), u(:, :, 1 - now))
    now = 1 - now
  end do
  call finish(sum(u(1:m, 1:width, now)**2))
contains
  integer function at(di, dj)
    integer, intent(in) :: di, dj
    at = modulo(place(1) + di, grid(1)) + grid(1) * modulo(place(2) + dj, grid(2))
  end function

  subroutine exchange(a)
    real(8) :: a(0:m+1, 0:width+1)
    integer :: j
    if (grid(1) == 1) then
      do j = 1, width
        a(0, j) = a(m, j)
        a(m + 1, j) = a(1, j)
      end do
    else
      out(:, 1) = a(1, 1:width)
      out(:, 2) = a(m, 1:width)
      call MPI_Irecv(in(1, 1), width, double, up, 2, world, requests(1), error)
      call MPI_Irecv(in(1, 2), width, double, down, 1, world, requests(2), error)
      call MPI_Isend(out(1, 1), width, double, up, 1, world, requests(3), error)
      call MPI_Isend(out(1, 2), width, double, down, 2, world, requests(4), error)
      call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
      a(0, 1:width) = in(:, 1)
      a(m + 1, 1:width) = in(:, 2)
    end if
    call MPI_Irecv(a(0, 0), m + 2, double, left, 4, world, requests(1), error)
    call MPI_Irecv(a(0, width + 1), m + 2, double, right, 3, world, requests(2), error)
    call MPI_Isend(a(0, 1), m + 2, double, left, 3, world, requests(3), error)
    call MPI_Isend(a(0, width), m + 2, double, right, 4, world, requests(4), error)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
  end subroutine

  subroutine average(a, b)
    real(8) :: a(0:m+1, 0:width+1), b(0:m+1, 0:width+1)
    integer :: i, j
    do j = 1, width
      do i = 1, m
        b(i, j) = (a(i, j) + a(i + 1, j) + a(i - 1, j) &
                   + a(i, j - 1) + a(i + 1, j - 1) + a(i - 1, j - 1) &
                   + a(i, j + 1) + a(i + 1, j + 1) + a(i - 1, j + 1)) * (1d0 / 9)
      end do
    end do
  end subroutine
end program nine
