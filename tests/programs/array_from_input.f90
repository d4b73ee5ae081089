! ranks: 1 3 4; input: 5 9 8 7 6 5 4 3 2 1 0 -1
! Mapped arrays are read from standard input, and every rank sees the input end.
program array_from_input
  implicit none
  integer :: a(9), b(2, 3), more(4), n, status, i
  !HPF$ DISTRIBUTE a(CYCLIC(2))
  !HPF$ DISTRIBUTE b(*, BLOCK)
  !HPF$ DISTRIBUTE more(BLOCK)

  a = 0
  read *, n, a(9:1:-2), b
  read (*, *, iostat=status) more
  if (status < 0) a = a + cshift(a, n)
  read (*, *, end=10, err=10) i
  a = -1
10 print '(*(i0, 1x))', a, b, sum(b(2, :))
end program array_from_input
