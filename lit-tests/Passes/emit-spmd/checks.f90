! A subscript from data is checked again once it has changed.
! RUN: not ccopt run -n 1 %s 2>&1 | FileCheck %s
! CHECK-COUNT-3: 80.
! CHECK: checks.f90:[[@LINE+7]]: error: the element (41) is outside the bounds (1:40)
real :: a(40), b(40)
integer :: ix(40)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, ix
a = 2; ix = 7
do k = 1, 4
  if (k == 4) ix(9) = 41
  b = a(ix)
  print *, sum(b)
  flush (6)
end do
end
