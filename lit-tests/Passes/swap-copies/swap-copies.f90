! RUN: ccopt analyze -n 4 %s --emit contract | ccopt-opt --swap-copies > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[swap-copies]' < %t
real :: u(20), t(20), old(20)
integer :: step
!HPF$ DISTRIBUTE (BLOCK) :: u, t, old
read *, u
do step = 1, 9
  t(2:19) = u(:18) + u(3:)
  ! The scaling joins the stencil, and leaves a copy.
  ! CHECK: hpf.move %{{.*}} to %{{.*}} for (2:19)
  ! REMARK: 'u' takes the storage of 't', without a copy [swap-copies]
  u(2:19) = t(2:19) / 2
end do
! Both arrays are still needed.
! CHECK-NOT: hpf.move
old = u
print *, old, u
end
