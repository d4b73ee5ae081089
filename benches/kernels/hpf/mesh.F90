! Smooths a mesh, as tomcatv does: residuals, a tridiagonal solve along each row, and a correction.
program mesh
  implicit none
  real(8), dimension(N, N) :: x, y, rx, ry, side, d
  !HPF$ DISTRIBUTE (BLOCK, *) :: x, y, rx, ry, side, d
  real(8) :: xi, yi, xj, yj, a, b, c, r, worst
  integer :: i, j, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N)
    x(i, j) = i + 1d-2 * mod(3 * i + 5 * j, 31)
    y(i, j) = j + 1d-2 * mod(7 * i + 2 * j, 29)
  end forall
  call system_clock(start, rate)
  do step = 1, STEPS
    !HPF$ INDEPENDENT, NEW(i, xi, yi, xj, yj, a, b, c)
    do j = 2, N - 1
      do i = 2, N - 1
        xi = x(i + 1, j) - x(i - 1, j)
        yi = y(i + 1, j) - y(i - 1, j)
        xj = x(i, j + 1) - x(i, j - 1)
        yj = y(i, j + 1) - y(i, j - 1)
        a = 0.25d0 * (xj * xj + yj * yj)
        b = 0.25d0 * (xi * xi + yi * yi)
        c = 0.125d0 * (xi * xj + yi * yj)
        side(i, j) = -b
        d(i, j) = 2 * b + 2.04d0 * a
        rx(i, j) = a * (x(i + 1, j) - 2 * x(i, j) + x(i - 1, j)) &
                   + b * (x(i, j + 1) - 2 * x(i, j) + x(i, j - 1)) &
                   - c * (x(i + 1, j + 1) - x(i + 1, j - 1) - x(i - 1, j + 1) + x(i - 1, j - 1))
        ry(i, j) = a * (y(i + 1, j) - 2 * y(i, j) + y(i - 1, j)) &
                   + b * (y(i, j + 1) - 2 * y(i, j) + y(i, j - 1)) &
                   - c * (y(i + 1, j + 1) - y(i + 1, j - 1) - y(i - 1, j + 1) + y(i - 1, j - 1))
      end do
    end do
    worst = maxval(max(abs(rx(2:N-1, 2:N-1)), abs(ry(2:N-1, 2:N-1))))

    d(2:N-1, 2) = 1 / d(2:N-1, 2)
    do j = 3, N - 1
      !HPF$ INDEPENDENT, NEW(r)
      do i = 2, N - 1
        r = side(i, j) * d(i, j - 1)
        d(i, j) = 1 / (d(i, j) - side(i, j - 1) * r)
        rx(i, j) = rx(i, j) - rx(i, j - 1) * r
        ry(i, j) = ry(i, j) - ry(i, j - 1) * r
      end do
    end do
    rx(2:N-1, N-1) = rx(2:N-1, N-1) * d(2:N-1, N-1)
    ry(2:N-1, N-1) = ry(2:N-1, N-1) * d(2:N-1, N-1)
    do j = N - 2, 2, -1
      rx(2:N-1, j) = (rx(2:N-1, j) - side(2:N-1, j) * rx(2:N-1, j + 1)) * d(2:N-1, j)
      ry(2:N-1, j) = (ry(2:N-1, j) - side(2:N-1, j) * ry(2:N-1, j + 1)) * d(2:N-1, j)
    end do
    x(2:N-1, 2:N-1) = x(2:N-1, 2:N-1) + rx(2:N-1, 2:N-1)
    y(2:N-1, 2:N-1) = y(2:N-1, 2:N-1) + ry(2:N-1, 2:N-1)
    if (worst < 1d-12) exit
  end do
  print '(es22.14)', sum((x - anint(x))**2 + (y - anint(y))**2) + worst
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program mesh
