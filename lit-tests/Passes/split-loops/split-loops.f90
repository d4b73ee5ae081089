! RUN: ccopt analyze -n 4 %s --emit overlap | ccopt-opt --split-loops > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[split-loops]' < %t
real :: u(40, 8), v(40, 8)
!HPF$ DISTRIBUTE (*, BLOCK) :: u, v
read *, u
! CHECK: hpf.for 0
! CHECK: fir.do_loop %{{.*}} = %c1{{.*}} to %c39
! CHECK-NOT: arith.cmpi
! CHECK: fir.do_loop %{{.*}} = %c40{{.*}} to %c40
! CHECK: arith.cmpi
! REMARK: [split-loops]
v = u + eoshift(u, 1, 0.0, 1)
print *, v
end
