! Tabulates pairs of Gaussian deviates by the square ring in which they fall.
! Each column holds its own stretch of one random sequence, so only the totals travel.
program tabulation
  implicit none
  integer, parameter :: pairs = 256, streams = 128
  integer(8), parameter :: multiplier = 48271, modulus = 2147483647
  real(8) :: uniform(2 * pairs, streams), x, y, radius, sum_x, sum_y
  integer(8) :: seed
  integer :: rings(0:7), ring, i, j
  !HPF$ DISTRIBUTE uniform(*, BLOCK)

  !HPF$ INDEPENDENT, NEW(i, seed)
  do j = 1, streams
    seed = seed_after(2 * pairs * j)
    do i = 1, 2 * pairs
      seed = mod(seed * multiplier, modulus)
      uniform(i, j) = 2d0 * seed / modulus - 1
    end do
  end do

  rings = 0
  sum_x = 0
  sum_y = 0
  !HPF$ INDEPENDENT, NEW(i, x, y, radius, ring), REDUCTION(rings, sum_x, sum_y)
  do j = 1, streams
    do i = 1, pairs
      x = uniform(2 * i - 1, j)
      y = uniform(2 * i, j)
      radius = x**2 + y**2
      if (radius > 1) cycle
      x = x * sqrt(-2 * log(radius) / radius)
      y = y * sqrt(-2 * log(radius) / radius)
      ring = min(int(max(abs(x), abs(y))), 7)
      rings(ring) = rings(ring) + 1
      sum_x = sum_x + x
      sum_y = sum_y + y
    end do
  end do

  print '(a, 8i7)', 'pairs in each ring:', rings
  print '(a, 2es16.8)', 'sums:', sum_x, sum_y

contains

  ! The generator's state after so many steps from 1, by repeated squaring.
  pure integer(8) function seed_after(steps)
    integer, intent(in) :: steps
    integer :: bit

    seed_after = 1
    do bit = 30, 0, -1
      seed_after = mod(seed_after**2, modulus)
      if (btest(steps, bit)) seed_after = mod(seed_after * multiplier, modulus)
    end do
  end function seed_after
end program tabulation
