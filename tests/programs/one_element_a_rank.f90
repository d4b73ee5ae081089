! ranks: 4 8
! Under a circular shift each rank sends its only element, and on a 2x2 grid both neighbours are one rank.
program one_element_a_rank
  implicit none
  integer :: a(4), b(0:3), c(2, 2), i, j, step
  !HPF$ PROCESSORS line(4), square(2, 2)
  !HPF$ DISTRIBUTE a(BLOCK) ONTO line
  !HPF$ DISTRIBUTE b(CYCLIC) ONTO line
  !HPF$ DISTRIBUTE c(BLOCK, BLOCK) ONTO square

  forall (i = 1:4) a(i) = 10**(i - 1)
  forall (i = 1:2, j = 1:2) c(i, j) = 10 * i + j
  do step = 1, 5
    a = cshift(a, 1)
    b = cshift(a, -1) + 2 * cshift(a, 1) + 3 * cshift(a, 2)
    b = cshift(b, step - 3)
    c = cshift(c, 1, 1) + 2 * cshift(c, -1, 1) - cshift(c, 1, 2)
    print '(*(i0, 1x))', a, b, c
  end do
end program one_element_a_rank
