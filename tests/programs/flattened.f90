! Vectors that stand for grids: with sizes from the run, with several values at each point, and as a pool of fields.
program flattened
  implicit none
  integer, parameter :: n = 37
  integer :: nx, ny, nz, i, j, l, k, c, step
  integer, allocatable :: u(:), v(:), w(:), z(:)
  integer :: pairs(0:2 * n * 41 - 1), pool(2 * n * n)
  !HPF$ DISTRIBUTE (BLOCK) :: u, v, w, z, pairs, pool
  nx = 9 + command_argument_count()
  ny = 14 + command_argument_count()
  nz = 5 + command_argument_count()
  allocate (u(nx * ny), v(nx * ny), w((nx + 2) * ny * nz), z((nx + 2) * ny * nz))
  do j = 1, ny
    do i = 1, nx
      u(i + (j - 1) * nx) = i * i + 7 * j
    end do
  end do
  v = u
  do step = 1, 3
    do j = 2, ny - 1
      do i = 2, nx - 1
        k = i + (j - 1) * nx
        v(k) = mod(u(k - 1) + 2 * u(k + 1) + 3 * u(k - nx) + 4 * u(k + nx), 1009)
      end do
    end do
    do i = 1, nx
      v(i) = step
    end do
    u = v
  end do
  print *, sum(u), maxloc(u), u(nx + 3), u(nx * ny)
  print '(9i5)', u
  print '(9i5)', (u(i + 2 * nx), i = 1, nx)

  w = [(mod(k * k, 31), k = 1, size(w))]
  z = 0
  do l = 2, nz - 1
    do j = 2, ny - 1
      do i = 1, nx
        k = i + 1 + (nx + 2) * (j - 1 + ny * (l - 1))
        z(k) = w(k - 1) - w(k + nx + 2) + 5 * w(k - (nx + 2) * ny)
      end do
    end do
  end do
  print *, sum(z), dot_product(z, w)

  pairs = 1
  do j = 0, 40
    do i = 0, n - 1
      do c = 0, 1
        pairs(c + 2 * i + 2 * n * j) = c + i * j
      end do
    end do
  end do
  print *, sum(pairs), pairs(0:1)

  pool = 3
  do step = 1, 2
    call smooth(n, pool(1), pool(n * n + 1))
    call smooth(n, pool(n * n + 1), pool(1))
  end do
  print *, sum(pool), pool(n * n + 3 * n + 2)
end

subroutine smooth(n, x, y)
  integer :: n, i, j, x(n, n), y(n, n)
  do j = 2, n - 1
    do i = 2, n - 1
      y(i, j) = x(i - 1, j) + 2 * x(i, j - 1) - x(i, j + 1) + x(i, j) + j
    end do
  end do
end
