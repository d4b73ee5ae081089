! A linear complementarity problem: x >= 0 and Mx + q >= 0, and in each row one of them is 0.
! M is sparse, with rows of different lengths. Each sweep is a projected Jacobi relaxation.
! Each round has another q, and starts from the last solution.
program lcp
  implicit none
  integer, parameter :: n = 8192, longest = 48, rounds = 400, sweeps = 60
  real(8) :: m(longest, n)
  real(8), dimension(n) :: x, next, q
  integer :: column(longest, n), length(n)
  real(8) :: residual
  integer :: round, sweep, i, k
  !HPF$ DISTRIBUTE x(BLOCK)
  !HPF$ ALIGN (i) WITH x(i) :: next, q, length
  !HPF$ ALIGN (*, i) WITH x(i) :: m, column

  ! The diagonal is 1, and is not stored.
  forall (i = 1:n) length(i) = longest - mod(11 * i, 17)
  forall (k = 1:longest, i = 1:n)
    column(k, i) = modulo(i + (k - longest / 2) * (k + mod(i, 7)), n) + 1
    m(k, i) = (mod(3 * i + 5 * k, 11) - 8d0) / (4 * longest)
  end forall

  x = 0
  do round = 1, rounds
    forall (i = 1:n) q(i) = 0.1d0 * mod(13 * i + round, 29) - 1.8d0
    do sweep = 1, sweeps
      !HPF$ INDEPENDENT, NEW(k, residual)
      do i = 1, n
        residual = q(i) + x(i)
        do k = 1, length(i)
          residual = residual + m(k, i) * x(column(k, i))
        end do
        next(i) = max(0d0, x(i) - 0.5d0 * residual)
      end do
      if (sweep < sweeps) x = next
    end do
    residual = maxval(abs(next - x))
    x = next
    print '(a, i3, a, es16.8, a, i5, a, es11.3)', 'round ', round, ', sum', sum(x), ', at 0:', &
        count(x == 0), ', change', residual
  end do
end program lcp
