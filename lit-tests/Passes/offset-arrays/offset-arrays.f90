! RUN: ccopt analyze -n 4 %s --emit interchange | ccopt-opt --offset-arrays > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[offset-arrays]' < %t
real :: u(20), t(20), kept(20), v(20)
!HPF$ DISTRIBUTE (BLOCK) :: u, t, kept, v
! CHECK-NOT: hpf.allocate {{.*}}Et"
! CHECK: hpf.allocate {{.*}}Ekept"
! CHECK-NOT: hpf.allocate {{.*}}Et"
read *, u
! REMARK: 't' is not made, and its readers read 'u' [offset-arrays]
t = cshift(u, 1)
v = u + t
! Its source changes before it is read.
kept = cshift(u, -1)
u = 2 * v
print *, u + kept
end
