! ranks: 1 4 9 12
! Something for each optimisation, with blocks of uneven size and blocks narrower than a halo.
program optimised
  implicit none
  integer, parameter :: n = 10, m = 1009
  integer, dimension(n, n) :: u, t, below, fixed
  integer :: w(5, 4, 5), x(5, 4, 5), long(150, n), i, j, k, step
  integer :: wide(4000, 60), other(4000, 60)
  real :: most
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: u, t, below, fixed
  !HPF$ DISTRIBUTE (BLOCK, BLOCK, BLOCK) :: w, x
  !HPF$ DISTRIBUTE long(*, BLOCK)
  !HPF$ DISTRIBUTE (BLOCK, *) :: wide, other

  forall (i = 1:n, j = 1:n) u(i, j) = i * i + 7 * j
  fixed = transpose(u)
  do step = 1, 3
    below = cshift(u, 2, 1)
    t = below + cshift(below, -1, 2) + cshift(u, -1, 2) + eoshift(fixed, 1, 5, 1)
    u = mod(t, m)
  end do
  do step = 1, 3
    t(2:n-1, 2:n-1) = u(3:, 2:n-1) + u(:n-2, 2:n-1) + 2 * u(2:n-1, 3:) + 3 * u(2:n-1, :n-2) &
                      + 5 * u(3:, 3:) + 7 * u(:n-2, :n-2) + 11 * u(3:, :n-2)
    u(2:n-1, 2:n-1) = mod(u(2:n-1, 2:n-1) + t(2:n-1, 2:n-1), m)
  end do
  do j = 2, n
    do i = 2, n
      u(i, j) = mod(u(i, j) + u(i - 1, j) + 2 * u(i, j - 1), m)
    end do
  end do
  print '(*(i0, 1x))', u

  forall (i = 1:5, j = 1:4, k = 1:5) w(i, j, k) = i + 5 * j + 20 * k
  x = cshift(w, 1, 1) + cshift(w, 1, 2) + cshift(w, -1, 3) &
      + 3 * cshift(cshift(cshift(w, 1, 1), 1, 2), -1, 3)
  print '(*(i0, 1x))', x

  forall (i = 1:150, j = 1:n) long(i, j) = i + j
  do j = 1, n
    do i = 2, 150
      long(i, j) = mod(long(i, j) * long(i - 1, j), m)
    end do
  end do
  do j = n - 1, 1, -1
    long(:, j) = mod(long(:, j) + 3 * long(:, j + 1), m)
  end do
  do k = 1, n - 1
    forall (i = 1:150, j = k+1:n) long(i, j) = mod(long(i, j) + long(i, k), m)
  end do
  print '(*(i0, 1x))', sum(long, 1)

  forall (i = 1:4000, j = 1:60) wide(i, j) = mod(i * j, 89)
  other = wide
  most = maxval(real(wide))
  wide(:, 1) = 2 * wide(:, 1)
  do j = 2, 60
    wide(:, j) = mod(wide(:, j) + wide(:, j - 1), m)
  end do
  wide(:, 60) = wide(:, 60) + 1
  do j = 59, 3, -1
    wide(:, j) = mod(wide(:, j) + 2 * wide(:, j + 1), m)
  end do
  other(:, 2:59) = other(:, 2:59) + wide(:, 3:)
  print '(*(i0, 1x))', int(most), sum(other, 1)
end program optimised
