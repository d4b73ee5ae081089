! ranks: 1 3 4; input: 3 22
! Subscripts that divide a loop's index, which rounds towards zero.
program quotients
  implicit none
  integer :: fine(-9:24), coarse(-5:12), i, first, last
  !HPF$ DISTRIBUTE (BLOCK) :: fine, coarse
  read *, first, last
  coarse = [(i * i + i, i = -5, 12)]; fine = 0
  do i = 1, 23
    fine(i) = coarse((i + 1) / 2) + coarse(i / 2)
  end do
  print *, fine, i
  do i = -9, 20
    fine(i) = fine(i) + coarse(i / 2)
  end do
  do i = 2, last
    fine(i) = fine(i) + coarse((i + 2) / 3)
  end do
  do i = first, last
    fine(i) = fine(i) - coarse(i / 4 + 1) * coarse(i / 2)
  end do
  do i = 1, 24
    coarse((i + 1) / 2) = 2 * coarse((i + 1) / 2) + fine(i)
  end do
  forall (i = 1:24) fine(i) = fine(i) + coarse((i - 1) / 2)
  print *, fine, coarse
end
