! RUN: ccopt analyze -n 4 %s -g --disable fuse --emit drop-redundant | ccopt-opt --combine > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[combine]' < %t
real :: a(20), b(20), c(20), d(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c, d
read *, a, b
! CHECK: comm.exchange %{{[0-9]+}}, %{{[0-9]+}} data
c = 2 * cshift(a, 1)
! REMARK: this travels with the messages of combine.f90:[[@LINE-1]] [combine]
d = 2 * cshift(b, 1)
! This needs what the first has computed.
! CHECK: comm.exchange %{{[0-9]+}} data
! CHECK-NOT: comm.exchange
a = 2 * cshift(c, 1)
print *, a, d
end
