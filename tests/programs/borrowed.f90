! ranks: 1 2 3 5
! An executor reads a rank's own elements where they lie. It must follow storage that grows a halo or
! changes places, and rows that cross the end of a rank's block.
program borrowed
  implicit none
  integer, parameter :: n = 200
  integer :: a(n), next(n), b(n), ix(n), first(n + 1), v(4 * n), step, i, k, total
  !HPF$ DISTRIBUTE (BLOCK) :: a, next, b, ix, v
  first(1) = 1
  do i = 1, n
    first(i + 1) = first(i) + mod(5 * i, 7)
  end do
  forall (i = 1:n) a(i) = i * i
  forall (i = 1:n) ix(i) = modulo(i + mod(3 * i, 11) - 6, n) + 1
  forall (i = 1:4 * n) v(i) = mod(7 * i, 31)
  do step = 1, 8
    b = a(ix)
    print *, sum(b), b(1), b(n / 2), b(n / 2 + 1), b(n)
    do i = 1, n
      total = 0
      do k = first(i), first(i + 1) - 1
        total = total + (k - first(i) + 1) * v(k)
      end do
      next(i) = total + b(i)
    end do
    if (mod(step, 2) == 0) then
      call shift(v, step)
    else
      forall (i = 1:n) next(i) = mod(next(i) + a(ix(i)), 1000)
      a = next
    end if
    print *, sum(next), next(n / 2), next(n / 2 + 1)
  end do
contains
  ! Reads further from the block each time, and sets nothing.
  subroutine shift(x, by)
    integer, intent(in) :: x(4 * n), by
    !HPF$ DISTRIBUTE x(BLOCK)
    print *, sum(x(1:4 * n - by) * x(1 + by:4 * n))
  end subroutine shift
end program borrowed
