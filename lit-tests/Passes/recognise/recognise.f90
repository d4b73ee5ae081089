! RUN: ccopt analyze -n 4 %s --emit derive-scd | ccopt-opt --recognise > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[recognise]' < %t
real :: a(20, 20), b(20, 20)
integer :: i, j, k
!HPF$ DISTRIBUTE (*, BLOCK) :: a, b
read *, a, k
! CHECK: comm.exchange {{.*}}broadcast
! REMARK: a section of 'a' is broadcast [recognise]
forall (i = 1:20, j = 1:20) b(i, j) = a(i, k)
! CHECK: comm.exchange
! CHECK-NOT: broadcast
! CHECK: return
a = transpose(b)
print *, a
end
