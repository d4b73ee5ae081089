! Blurs a picture of a disc again and again with a 5x5 binomial kernel.
! The kernel reaches two columns to each side, so the halo is two wide.
program convolution
  implicit none
  integer, parameter :: n = 128, passes = 100
  real(8), parameter :: taps(-2:2) = [1, 4, 6, 4, 1] / 16d0
  real(8) :: image(n, n), blurred(n, n), kernel(-2:2, -2:2)
  integer :: pass, i, j
  !HPF$ DISTRIBUTE image(*, BLOCK)
  !HPF$ ALIGN blurred WITH image

  forall (i = -2:2, j = -2:2) kernel(i, j) = taps(i) * taps(j)
  forall (i = 1:n, j = 1:n) image(i, j) = merge(255, 0, (i - 50)**2 + (j - 70)**2 < 20**2)
  print '(a, 2es16.8)', 'total and peak before:', sum(image), maxval(image)

  blurred = 0
  do pass = 1, passes
    !HPF$ INDEPENDENT, NEW(i)
    do j = 3, n - 2
      do i = 3, n - 2
        blurred(i, j) = sum(kernel * image(i-2:i+2, j-2:j+2))
      end do
    end do
    image = blurred
  end do

  print '(a, 2es16.8)', 'total and peak after: ', sum(image), maxval(image)
end program convolution
