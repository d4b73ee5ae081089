! RUN: ccopt run -n 3 %s 2>&1 | FileCheck %s --implicit-check-not=fallback
! RUN: ccopt run -n 3 %s --disable forward-scalars,drop-dead-stores 2>&1 | FileCheck %s --check-prefixes CHECK,OFF
! CHECK: 150
! OFF: fallback
integer :: a(20), i, k
integer, allocatable :: h(:)
!HPF$ DISTRIBUTE (BLOCK) :: a, h
a = 0
k = 0
do i = 1, 10
  k = k + 2
  a(k) = k
end do
allocate (h(k))
h = 2
h = h + a
print *, sum(h)
end
