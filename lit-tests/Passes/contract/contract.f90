! RUN: ccopt analyze -n 4 %s --emit fuse | ccopt-opt --contract > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[contract]' < %t
real :: a(20), t(20), printed(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, t, printed
! CHECK-NOT: hpf.allocate {{.*}}Et"
! CHECK: hpf.allocate {{.*}}Eprinted"
! CHECK-NOT: hpf.allocate {{.*}}Et"
read *, a
! REMARK: 't' is kept in registers [contract]
t = a * a
printed = t + 1
a = printed * t
print *, a, printed
end
