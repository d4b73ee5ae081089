! RUN: ccopt analyze -n 4 %s -g --emit pipeline | ccopt-opt --strips > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[strips]' < %t
real :: u(4000, 900), v(4000, 900), most
integer :: j
!HPF$ DISTRIBUTE (BLOCK, *) :: u, v
read *, u, v
! The reduction starts before the strips, and ends after them.
! CHECK: comm.reduce_begin max
! CHECK: fir.do_loop
! CHECK-COUNT-2: hpf.parallel
! CHECK: comm.reduce max
most = maxval(u)
! REMARK: this follows strips.f90:[[@LINE-1]] through each strip of columns [strips]
do j = 2, 900
  u(:, j) = u(:, j) + u(:, j - 1)
end do
! This needs a later column than its own.
! CHECK: hpf.parallel
v(:, :899) = v(:, :899) + u(:, 2:)
print *, most, v
end
