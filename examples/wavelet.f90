! Compresses a picture with the four-tap Daubechies wavelet.
! Each level filters the columns and then the rows of the last level's smooth quarter.
program wavelet
  implicit none
  integer, parameter :: n = 128, levels = 4
  real(8), parameter :: root3 = sqrt(3d0), threshold = 1
  real(8), parameter :: tap(4) = [1 + root3, 3 + root3, 3 - root3, 1 - root3] / sqrt(32d0)
  real(8) :: image(n, n), filtered(n, n), odd(n / 2, n), even(n / 2, n)
  integer :: level, direction, m, half, i, j
  !HPF$ DISTRIBUTE image(*, BLOCK)
  !HPF$ ALIGN (*, j) WITH image(*, j) :: filtered, odd, even

  forall (i = 1:n, j = 1:n)
    image(i, j) = 100 * sin(0.05d0 * i) * cos(0.08d0 * j) + merge(50, 0, abs(i - 40) + abs(j - 80) < 25)
  end forall
  print '(a, es16.8)', 'energy of the picture:     ', sum(image**2)

  do level = 1, levels
    m = n / 2**(level - 1)
    half = m / 2
    do direction = 1, 2
      odd(:half, :m) = image(1:m:2, :m)
      even(:half, :m) = image(2:m:2, :m)
      filtered(:half, :m) = tap(1) * odd(:half, :m) + tap(2) * even(:half, :m) &
          + cshift(tap(3) * odd(:half, :m) + tap(4) * even(:half, :m), 1)
      filtered(half+1:m, :m) = tap(4) * odd(:half, :m) - tap(3) * even(:half, :m) &
          + cshift(tap(2) * odd(:half, :m) - tap(1) * even(:half, :m), 1)
      image(:m, :m) = transpose(filtered(:m, :m))
    end do
  end do
  print '(a, es16.8)', 'energy of the coefficients:', sum(image**2)

  where (abs(image) < threshold) image = 0
  print '(a, es16.8)', 'energy of those kept:      ', sum(image**2)
  print '(a, i0, a, i0)', 'kept ', count(image /= 0), ' of ', n**2
end program wavelet
