! ranks: 3
! A single assignment reads an array whose mapping depends on the path that led to it.
real :: a(12), e(12), d(12)
integer :: i, step
!HPF$ DISTRIBUTE (BLOCK) :: a, e
!HPF$ DISTRIBUTE d(CYCLIC)
!HPF$ DYNAMIC e
a = 0
d = 1
e = [(i, i = 1, 12)]
do step = 1, 2 ! serial
  !HPF$ REDISTRIBUTE e(CYCLIC(2))
  if (sum(d) > 20) cycle
  d = d + e
end do
a(9) = 2 * e(4)
print *, a, d
end
