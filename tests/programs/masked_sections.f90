! ranks: 3
! An ordinary array that a statement both reads and sets through sections, under a mapped mask.
character(1), allocatable :: c(:, :)
real :: d(9), e(3, 4)
integer :: i
!HPF$ DISTRIBUTE d(BLOCK)
allocate (c(4, 3))
c = 'A'
d = [(i, i = 1, 9)]
e = reshape([(i, i = 1, 12)], [3, 4])
forall (i = 2:4)
  where (d(1:3) > 1) c(i, :) = achar(iachar(c(i - 1, 3:1:-1)) + i)
  where (d(7:9) < 9) e(:, i) = e(3:1:-1, i - 1) + d(i)
  c(6 - i, 3:1:-1) = c(i, :)
end forall
print *, c, e
end
