! ranks: 4 5 8
! Strided and reversed copies whose source and destination both lie away from rank 0.
program strided_copy
  implicit none
  integer :: a(40), b(-9:30), c(40), i
  !HPF$ DISTRIBUTE (BLOCK) :: a, b
  !HPF$ DISTRIBUTE c(CYCLIC(3))

  forall (i = 1:40) a(i) = i
  b = 0
  c = -a
  b(22:30:2) = a(11:15)
  b(5:1:-1) = a(21:33:3)
  a(31:40) = a(20:11:-1)
  c(40:4:-4) = b(3:30:3)
  a(12:18:3) = c(36:28:-4)
  print '(*(i0, 1x))', a, b, c
  a = a(40:1:-1)
  c(2:40:2) = c(1:20)
  print '(*(i0, 1x))', a, c
end program strided_copy
