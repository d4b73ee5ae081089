! Residuals and elimination share one sweep, and substitution and correction another.
program mesh
  use twin
  implicit none
  real(8), dimension(:, :), allocatable :: x, y, rx, ry, side, d
  real(8) :: mine, worst
  integer :: i0, i1, m, low, high, i, j, step

  call join()
  call split(rank, ranks, i0, i1)
  m = i1 - i0 + 1
  low = max(i0, 2) - i0 + 1
  high = min(i1, N - 1) - i0 + 1
  allocate (x(0:m+1, N))
  allocate (y, rx, ry, side, d, mold=x)
  do j = 1, N
    do i = i0, i1
      x(i - i0 + 1, j) = i + 1d-2 * mod(3 * i + 5 * j, 31)
      y(i - i0 + 1, j) = j + 1d-2 * mod(7 * i + 2 * j, 29)
    end do
  end do
  call start_clock()
  do step = 1, STEPS
    if (ranks > 1) call exchange(x, y)
    call eliminate(x, y, rx, ry, side, d, mine)
    call MPI_Allreduce(mine, worst, 1, double, MPI_MAX, world, error)
    call substitute(x, y, rx, ry, side, d)
    if (worst < 1d-12) exit
  end do
  mine = sum((x(1:m, :) - anint(x(1:m, :)))**2 + (y(1:m, :) - anint(y(1:m, :)))**2)
  call finish(mine + merge(worst, 0d0, rank == 0))
contains
  subroutine exchange(x, y)
    real(8), dimension(0:m+1, N) :: x, y
    real(8), save :: out(N, 4), in(N, 4)
    integer :: requests(4)
    call MPI_Irecv(in(1, 1), 2 * N, double, neighbour(-1), 2, world, requests(1), error)
    call MPI_Irecv(in(1, 3), 2 * N, double, neighbour(1), 1, world, requests(2), error)
    if (rank > 0) out(:, 1) = x(1, :)
    if (rank > 0) out(:, 2) = y(1, :)
    if (rank < ranks - 1) out(:, 3) = x(m, :)
    if (rank < ranks - 1) out(:, 4) = y(m, :)
    call MPI_Isend(out(1, 1), 2 * N, double, neighbour(-1), 1, world, requests(3), error)
    call MPI_Isend(out(1, 3), 2 * N, double, neighbour(1), 2, world, requests(4), error)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
    if (rank > 0) x(0, :) = in(:, 1)
    if (rank > 0) y(0, :) = in(:, 2)
    if (rank < ranks - 1) x(m + 1, :) = in(:, 3)
    if (rank < ranks - 1) y(m + 1, :) = in(:, 4)
  end subroutine

  subroutine eliminate(x, y, rx, ry, side, d, worst)
    real(8), dimension(0:m+1, N) :: x, y, rx, ry, side, d
    real(8) :: worst, most(m), xi, yi, xj, yj, a, b, c, r, qx, qy
    integer :: i, j
    most = 0
    rx(:, 1) = 0
    ry(:, 1) = 0
    side(:, 1) = 0
    d(:, 1) = 0
    do j = 2, N - 1
      do i = low, high
        xi = x(i + 1, j) - x(i - 1, j)
        yi = y(i + 1, j) - y(i - 1, j)
        xj = x(i, j + 1) - x(i, j - 1)
        yj = y(i, j + 1) - y(i, j - 1)
        a = 0.25d0 * (xj * xj + yj * yj)
        b = 0.25d0 * (xi * xi + yi * yi)
        c = 0.125d0 * (xi * xj + yi * yj)
        qx = a * (x(i + 1, j) - 2 * x(i, j) + x(i - 1, j)) &
             + b * (x(i, j + 1) - 2 * x(i, j) + x(i, j - 1)) &
             - c * (x(i + 1, j + 1) - x(i + 1, j - 1) - x(i - 1, j + 1) + x(i - 1, j - 1))
        qy = a * (y(i + 1, j) - 2 * y(i, j) + y(i - 1, j)) &
             + b * (y(i, j + 1) - 2 * y(i, j) + y(i, j - 1)) &
             - c * (y(i + 1, j + 1) - y(i + 1, j - 1) - y(i - 1, j + 1) + y(i - 1, j - 1))
        most(i) = max(most(i), abs(qx), abs(qy))
        r = -b * d(i, j - 1)
        side(i, j) = -b
        d(i, j) = 1 / (2 * b + 2.04d0 * a - side(i, j - 1) * r)
        rx(i, j) = qx - rx(i, j - 1) * r
        ry(i, j) = qy - ry(i, j - 1) * r
      end do
    end do
    worst = maxval(most)
  end subroutine

  subroutine substitute(x, y, rx, ry, side, d)
    real(8), dimension(0:m+1, N) :: x, y, rx, ry, side, d
    real(8) :: dx(m), dy(m)
    integer :: i, j
    dx = 0
    dy = 0
    do j = N - 1, 2, -1
      do i = low, high
        dx(i) = (rx(i, j) - side(i, j) * dx(i)) * d(i, j)
        dy(i) = (ry(i, j) - side(i, j) * dy(i)) * d(i, j)
        x(i, j) = x(i, j) + dx(i)
        y(i, j) = y(i, j) + dy(i)
      end do
    end do
  end subroutine
end program mesh
