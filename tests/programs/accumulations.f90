! ranks: 1 4 6; input: 5 -3
! Accumulations whose subscripts do not change, or whose totals a rank could read in place.
program accumulations
  implicit none
  integer :: i, k, low, total(0:4), same(0:4), copies(0:4), v(16), w(16), grid(16, 6)
  character(2) :: words(16, 6)
  !HPF$ DISTRIBUTE (BLOCK) :: total, v
  !HPF$ DISTRIBUTE w(CYCLIC)
  !HPF$ DISTRIBUTE (*, BLOCK) :: grid, words
  !HPF$ ALIGN same(i) WITH grid(i + 1, *)
  !HPF$ ALIGN copies(*) WITH v(*)

  read *, k, low
  forall (i = 1:16) v(i) = i * i
  forall (i = 1:16) w(i) = 3 * i
  forall (i = 1:16) grid(i, :) = i
  forall (i = 1:16) words(i, :) = achar(65 + mod(i, 3)) // 'B'
  total = 8
  same = 8
  copies = 8
  do i = low + 4, 16
    total(mod(w(k), 4)) = total(mod(w(k), 4)) + v(i) - w(i)
  end do
  do i = 1, 16
    same(scan(words(i, 1), 'AB')) = same(scan(words(i, 1), 'AB')) + grid(mod(grid(i, 1), 7) + 1, mod(i * i, 6) + 1)
  end do
  !HPF$ INDEPENDENT, REDUCTION(copies)
  do i = 1, 9
    copies(mod(v(k), 3)) = copies(mod(v(k), 3)) + v(1) + w(4)
  end do
  print *, total, same, copies
end program accumulations
