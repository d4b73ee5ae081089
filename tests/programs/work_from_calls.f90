! ranks: 1 3 4
! Small vectors that calls fill, wholly or in part, and functions that only pick an element.
program work_from_calls
  implicit none
  integer, allocatable :: a(:, :), b(:, :)
  integer :: w(2), kept(2), i, j, status
  !HPF$ DISTRIBUTE (*, BLOCK) :: a
  !HPF$ ALIGN b(i, j) WITH a(i, j)
  allocate(a(6, 14), b(6, 14), stat=status)
  forall (i = 1:6, j = 1:14) a(i, j) = i + 3 * j
  do j = 1, 14
    do i = 1, 6
      call halve(a(i, j), w(1), w(2))
      b(i, j) = w(1) * w(2)
    end do
  end do
  print *, status, b, w
  kept = 1
  do j = 1, 14
    do i = 1, 6
      call sometimes(a(i, j), kept(1))
      call add(kept(2), kept(2), j)
      b(i, j) = kept(1) + kept(2)
    end do
  end do
  print *, b
  do j = 2, 14
    do i = 1, 6
      b(i, j) = at(i, j - 1) - at(7 - i, j)
    end do
  end do
  print *, b
contains
  subroutine halve(x, low, high)
    integer :: x, low, high
    low = x / 2
    high = x - low
  end subroutine
  subroutine sometimes(x, y)
    integer :: x, y
    if (mod(x, 5) == 0) y = x
  end subroutine
  subroutine add(y, x, more)
    integer :: y
    integer, value :: x, more
    y = x + more
  end subroutine
  integer function at(row, column)
    integer, intent(in) :: row, column
    at = a(row, column)
  end function
end
