! Conjugate gradients on a sparse, symmetric matrix in compressed rows, for a series of loads.
! Each node of a ring is joined to a few near ones, and some to one far away.
program sparse_cg
  implicit none
  integer, parameter :: n = 60000, reach = 4, most = 2 * reach + 2, loads = 200, steps = 40
  real(8) :: entry(most * n)
  real(8), dimension(n) :: x, r, p, q
  integer :: column(most * n), first(n + 1)
  real(8) :: rho, last, alpha, total
  integer :: load, step, i, k
  !HPF$ DISTRIBUTE (BLOCK) :: entry, column, x
  !HPF$ ALIGN (i) WITH x(i) :: r, p, q

  first(1) = 1
  do i = 1, n
    first(i + 1) = first(i) + most - merge(0, 1, mod(i, 5) == 0)
  end do
  !HPF$ INDEPENDENT, NEW(k), ON HOME(x(i))
  do i = 1, n
    do k = first(i), first(i + 1) - 1
      column(k) = neighbour(i, k - first(i))
      entry(k) = merge(most - 0.95d0, -1d0, column(k) == i)
    end do
  end do

  do load = 1, loads
    x = 0
    forall (i = 1:n) r(i) = 1 + mod(7 * i, 22 + load)
    p = r
    rho = dot_product(r, r)
    do step = 1, steps
      do i = 1, n
        total = 0
        do k = first(i), first(i + 1) - 1
          total = total + entry(k) * p(column(k))
        end do
        q(i) = total
      end do
      alpha = rho / dot_product(p, q)
      x = x + alpha * p
      r = r - alpha * q
      last = rho
      rho = dot_product(r, r)
      p = r + rho / last * p
    end do
    print '(a, i3, a, es16.8)', 'load ', load, ', sum of squares', sum(x**2)
  end do

contains

  ! The squares of 0 to `reach` away on either side, and then half way round.
  pure integer function neighbour(i, number)
    integer, intent(in) :: i, number
    integer :: distance
    distance = merge(n / 2, (number - reach) * abs(number - reach), number > 2 * reach)
    neighbour = modulo(i - 1 + distance, n) + 1
  end function neighbour
end program sparse_cg
