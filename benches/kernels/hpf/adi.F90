! Implicit diffusion in alternating directions: a line solve down each column, then along each row.
program adi
  implicit none
  real(8), parameter :: r = 0.3d0
  real(8) :: u(N, N), d(N), e(N)
  !HPF$ DISTRIBUTE u(*, BLOCK)
  integer :: i, j, step
  integer(8) :: start, finish, rate

  d(1) = 1 / (1 + 2 * r)
  do i = 2, N
    d(i) = 1 / (1 + 2 * r - r * r * d(i - 1))
  end do
  e = r * d
  forall (i = 1:N, j = 1:N) u(i, j) = 1 + mod(7 * i + 13 * j, 101)
  call system_clock(start, rate)
  do step = 1, STEPS
    !HPF$ INDEPENDENT, NEW(i)
    do j = 1, N
      do i = 2, N
        u(i, j) = u(i, j) + e(i - 1) * u(i - 1, j)
      end do
      u(N, j) = u(N, j) * d(N)
      do i = N - 1, 1, -1
        u(i, j) = u(i, j) * d(i) + e(i) * u(i + 1, j)
      end do
    end do
    do j = 2, N
      u(:, j) = u(:, j) + e(j - 1) * u(:, j - 1)
    end do
    u(:, N) = u(:, N) * d(N)
    do j = N - 1, 1, -1
      u(:, j) = u(:, j) * d(j) + e(j) * u(:, j + 1)
    end do
  end do
  print '(es22.14)', sum(u * u)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program adi
