! ranks: 2 3 4; fallback: expected
! Loops that cannot run in parallel keep their serial order, and say so.
program recurrence
  implicit none
  integer :: a(12), next(12), at, i
  !HPF$ DISTRIBUTE a(BLOCK)
  !HPF$ DISTRIBUTE next(CYCLIC)

  forall (i = 1:12) next(i) = 1 + mod(5 * i, 12)
  a = 1
  do i = 2, 12
    a(i) = a(i - 1) + a(next(i))
  end do
  at = 1
  do i = 1, 12
    at = next(at)
    a(at) = a(at) + i
  end do
  print '(*(i0, 1x))', a, at
end program recurrence
