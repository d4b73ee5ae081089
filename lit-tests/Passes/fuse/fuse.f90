! RUN: ccopt analyze -n 4 %s -g --emit offset-arrays | ccopt-opt --fuse > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[fuse]' < %t
real :: a(20), b(20), c(20), d(20), other(30)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c, d, other
read *, a
! CHECK: fir.do_loop
! CHECK-NOT: fir.do_loop
! CHECK: arith.mulf
! CHECK-NOT: fir.do_loop
! CHECK: arith.subf
b = a * a
other = 1
! REMARK: this shares the loops of fuse.f90:[[@LINE-2]] [fuse]
c = b - a
! This reads what another iteration writes.
! CHECK: fir.do_loop
! CHECK: arith.divf
d = b / cshift(c, 1)
print *, d, other
end
