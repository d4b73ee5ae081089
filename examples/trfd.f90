! Changes of basis for two-electron integrals (pq|rs), as in the Perfect Club's TRFD.
! The pairs p >= q are numbered along a triangle, so no subscript is linear.
program trfd
  implicit none
  integer, parameter :: n = 40, pairs = n * (n + 1) / 2, passes = 140
  real(8), dimension(pairs, pairs) :: integral, half
  real(8) :: basis(n, n)
  integer :: row(n), p, q, r, s, pass
  !HPF$ DISTRIBUTE (*, BLOCK) :: integral, half

  do p = 1, n
    row(p) = p * (p - 1) / 2
    basis(:, p) = [(cos((p - 1) * (q - 0.5d0) * 3.14159d0 / n), q = 1, n)] * sqrt(real(min(p, 2), 8) / n)
  end do

  !HPF$ INDEPENDENT, NEW(s, p, q)
  do r = 1, n
    do s = 1, r
      do p = 1, n
        do q = 1, p
          integral(row(p) + q, row(r) + s) = 1d0 / (p + q + r + s) + 1d0 / (1 + abs(p - q) + r - s)
        end do
      end do
    end do
  end do

  ! Each pass transforms the first pair of indices, and then swaps the pairs. Two make a change.
  do pass = 1, passes
    !HPF$ INDEPENDENT
    do r = 1, pairs
      call transform(integral(:, r), half(:, r))
    end do
    integral = transpose(half)
    print '(a, i3, a, 2es16.8)', 'pass ', pass, ', sum and sum of (pp|qq)', sum(integral), coulomb()
  end do

contains

  pure subroutine transform(old, new)
    real(8), intent(in) :: old(pairs)
    real(8), intent(out) :: new(pairs)
    real(8) :: square(n, n), mixed(n, n)
    integer :: i, j
    do j = 1, n
      do i = 1, n
        square(i, j) = old(row(max(i, j)) + min(i, j))
      end do
    end do
    do j = 1, n
      do i = 1, n
        mixed(i, j) = dot_product(square(:, i), basis(:, j))
      end do
    end do
    do i = 1, n
      do j = 1, i
        new(row(i) + j) = dot_product(basis(:, i), mixed(:, j))
      end do
    end do
  end subroutine transform

  real(8) function coulomb()
    integer :: i, j
    coulomb = 0
    do j = 1, n
      do i = 1, n
        coulomb = coulomb + integral(row(i) + i, row(j) + j)
      end do
    end do
  end function coulomb
end program trfd
