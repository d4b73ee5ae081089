! A two-dimensional Fourier transform of two plane waves and a spike.
! Each rank transforms its own columns, and a transpose turns the rows into columns.
program fft2d
  implicit none
  integer, parameter :: n = 128
  real(8), parameter :: pi = acos(-1d0)
  complex(8) :: field(n, n)
  real(8) :: energy
  integer :: direction, i, j
  !HPF$ DISTRIBUTE field(*, BLOCK)

  forall (i = 0:n-1, j = 0:n-1)
    field(i + 1, j + 1) = 3 * exp(cmplx(0, 2 * pi * (5 * i + 9 * j) / n, 8)) &
        + cos(2 * pi * (2 * i - 7 * j) / n)
  end forall
  field(1, 1) = field(1, 1) + 1
  energy = sum(abs(field)**2)

  do direction = 1, 2
    !HPF$ INDEPENDENT
    do j = 1, n
      call transform(field(:, j))
    end do
    field = transpose(field)
  end do

  print '(a, es16.8)', 'energy of the field:   ', energy
  print '(a, es16.8)', 'energy of its spectrum:', sum(abs(field)**2) / n**2
  print '(a, i0)', 'peaks: ', count(abs(field) > n)
  print '(a, es16.8)', 'amplitude of wave (5,9):', abs(field(6, 10)) / n**2

contains

  ! Stockham's radix-2 transform, which needs no bit reversal.
  pure subroutine transform(x)
    complex(8), intent(inout) :: x(0:n-1)
    complex(8) :: y(0:n-1), twiddled
    integer :: span, k, at

    span = 1
    do while (span < n)
      do k = 0, n / 2 - 1
        twiddled = x(k + n / 2) * exp(cmplx(0, -pi * mod(k, span) / span, 8))
        at = 2 * k - mod(k, span)
        y(at) = x(k) + twiddled
        y(at + span) = x(k) - twiddled
      end do
      x = y
      span = 2 * span
    end do
  end subroutine transform
end program fft2d
