! ranks: 1 3 4 7; input: 6 17 3
! A section's start and stride are read at run time, and count from the array's bound on every rank.
program run_time_start
  implicit none
  integer, parameter :: n = 30
  integer :: a(n), b(0:n-1), c(n), first, other, stride, i
  !HPF$ DISTRIBUTE (BLOCK) :: a, b
  !HPF$ DISTRIBUTE c(CYCLIC(2))

  read *, first, other, stride
  forall (i = 1:n) a(i) = i
  b = 0
  c = 0
  b(first:) = a(first+1:)
  a(first::stride) = -a(first::stride)
  c(other:other+9) = a(first:first+9)
  b(other:first:-stride) = c(other:other+3)
  print '(*(i0, 1x))', a, b, c, sum(a(other:))
  do i = first, other, stride
    c(i:i+2) = a(n-i:n-i+2)
  end do
  print '(*(i0, 1x))', c(first:)
end program run_time_start
