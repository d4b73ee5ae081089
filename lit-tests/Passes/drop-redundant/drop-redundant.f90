! RUN: ccopt analyze -n 4 %s --emit hoist | ccopt-opt --drop-redundant > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[drop-redundant]' < %t
real :: u(20), v(20), w(20)
!HPF$ DISTRIBUTE (BLOCK) :: u, v, w
read *, u
! CHECK: comm.exchange
v = cshift(u, 1)
print *, v
! CHECK-NOT: comm.exchange
! REMARK: 'u' is not fetched again, since it has not changed [drop-redundant]
w = 2 * cshift(u, 1)
! CHECK: comm.stream
print *, w
u = w
! CHECK: comm.exchange
v = 3 * cshift(u, 1)
print *, v, w
end
