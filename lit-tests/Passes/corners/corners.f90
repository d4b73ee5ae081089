! RUN: ccopt analyze -n 4 %s --emit combine | ccopt-opt --corners > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[corners]' < %t
real :: u(20, 20), v(20, 20)
!HPF$ DISTRIBUTE (BLOCK, BLOCK) :: u, v
read *, u
! CHECK: into halo beside [1, 0]
! CHECK: comm.exchange
! CHECK-NEXT: comm.exchange
! REMARK: the corners of this halo travel with its edges [corners]
v(:19, :19) = u(2:, :19) + u(:19, 2:) + u(2:, 2:)
! Without its edges, a corner goes straight.
! CHECK-NOT: beside [
! CHECK: comm.exchange
! CHECK-NOT: comm.exchange
u(:19, :19) = 2 * v(2:, 2:)
print *, u
end
