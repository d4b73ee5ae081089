! RUN: ccopt analyze -n 4 %s --emit interleave | ccopt-opt --overlap > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[overlap]' < %t
real :: u(40), v(40), other(30)
!HPF$ DISTRIBUTE (BLOCK) :: u, v, other
read *, u
! CHECK: comm.exchange {{.*}}early
! CHECK: hpf.parallel (1:30)
other = 1
! CHECK: hpf.parallel {{.*}}margins = array<i64: 2>
! CHECK: comm.wait
! REMARK: ranks compute while this halo travels [overlap]
v(3:39) = u(:37) + u(4:)
print *, v, other
end
