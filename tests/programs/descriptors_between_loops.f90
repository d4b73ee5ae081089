! ranks: 1 3
! A statement that asks only for a size or a length is not moved above the one that changes it.
module m
  integer, allocatable :: g(:)
contains
  pure integer function gs()
    gs = size(g)
  end function
end module
use m
integer :: a(8), b(8), c(8), d(8), e(8)
integer, allocatable :: v(:)
integer, target :: t(5) = 1
integer, pointer :: p(:)
character(:), allocatable :: s
!hpf$ distribute (block) :: a, b, c, d, e
v = [1]; p => t; s = 'a'; g = [1]
a = 1
v = t(:3)
b = a + size(v)
p => t(:2)
do i = 1, 8
  c(i) = b(i) + size(p)
end do
print *, c
a = 2
s = 'abcd'
d = a + len(s)
print *, d
a = 3
g = t
e = a + gs()
print *, e
do k = 1, 3
  g = t(:k)
  e(2:) = e(:7) + a(gs())
  a(gs()) = k
  d(:gs()) = a(2:gs()+1)
end do
print *, e, d
end
