! ranks: 6 7
! An array and its alignee keep their values as they move between 2-D grids.
program remap_on_grid
  implicit none
  integer :: a(7, 9), b(7, 9), i, j, step
  !HPF$ PROCESSORS wide(2, 3), tall(3, 2), line(5)
  !HPF$ DYNAMIC a, b
  !HPF$ DISTRIBUTE a(BLOCK, BLOCK) ONTO wide
  !HPF$ ALIGN b(i, j) WITH a(i, j)

  forall (i = 1:7, j = 1:9) a(i, j) = 10 * i + j
  b = -2 * a
  do step = 1, 2
    !HPF$ REDISTRIBUTE a(CYCLIC, BLOCK) ONTO tall
    a = a + cshift(b, 1, 1)
    !HPF$ REDISTRIBUTE a(*, CYCLIC(2)) ONTO line
    b = b - cshift(a, 1, 2)
    !HPF$ REDISTRIBUTE a(BLOCK, CYCLIC) ONTO wide
    print '(*(i0, 1x))', a, b
  end do
  !HPF$ REALIGN b(i, j) WITH a(8 - i, 10 - j)
  a = a + b
  print '(*(i0, 1x))', a, b
end program remap_on_grid
