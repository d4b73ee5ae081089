! RUN: ccopt analyze -n 4 %s --emit recognise | ccopt-opt --hoist > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[hoist]' < %t
real :: u(20), v(20), fixed(20)
integer :: step
!HPF$ DISTRIBUTE (BLOCK) :: u, v, fixed
read *, u, fixed
! CHECK: [[FIXED:%[0-9]+]] = hpf.allocate {{.*}}Efixed"
! CHECK: comm.exchange {{.*}} data([[FIXED]], [[FIXED]] :
! CHECK: fir.do_loop
! CHECK: comm.exchange
! CHECK-NOT: [[FIXED]],
! CHECK-SAME: :
! REMARK: 'fixed' is fetched once, before the loop [hoist]
do step = 1, 9
  v = cshift(u, 1) * cshift(fixed, -1)
  u = u + v
end do
print *, u
end
