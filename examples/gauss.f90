! Solves a dense linear system by Gaussian elimination with partial pivoting.
! Columns are dealt out in turn, so every rank has work as the active part shrinks.
program gauss
  implicit none
  integer, parameter :: n = 100
  real(8) :: a(n, n + 1), row(n + 1), factor(n), x(n)
  integer :: pivot, swaps, i, j, k
  !HPF$ DISTRIBUTE a(*, CYCLIC)
  !HPF$ ALIGN row(j) WITH a(*, j)

  ! The last column is the right-hand side, chosen so that x(j) = j.
  forall (i = 1:n, j = 1:n) a(i, j) = sin(real(i * j**2 + i**2, 8))
  forall (j = 1:n) row(j) = j
  a(:, n + 1) = matmul(a(:, 1:n), row(1:n))

  swaps = 0
  do k = 1, n - 1
    pivot = k - 1 + maxloc(abs(a(k:n, k)), dim=1)
    if (pivot /= k) then
      row(k:) = a(pivot, k:)
      a(pivot, k:) = a(k, k:)
      a(k, k:) = row(k:)
      swaps = swaps + 1
    end if
    factor(k+1:n) = a(k+1:n, k) / a(k, k)
    forall (i = k+1:n, j = k+1:n+1) a(i, j) = a(i, j) - factor(i) * a(k, j)
  end do

  x = a(:, n + 1)
  do k = n, 1, -1
    x(k) = x(k) / a(k, k)
    x(1:k-1) = x(1:k-1) - x(k) * a(1:k-1, k)
  end do

  print '(a, i0)', 'rows swapped: ', swaps
  print '(a, 3f12.6)', 'x(1), x(n/2), x(n):', x(1), x(n / 2), x(n)
  print '(a, l1)', 'solved: ', all(abs(x - [(j, j = 1, n)]) < 1d-6)
end program gauss
