! RUN: ccopt analyze -n 4 %s --emit corners | ccopt-opt --pipeline > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[pipeline]' < %t
real :: u(512, 40)
integer :: j
!HPF$ DISTRIBUTE u(*, BLOCK)
read *, u
! CHECK: fir.do_loop %{{.*}} = %c0{{.*}} to %c7
! CHECK: comm.pipeline
! CHECK: hpf.parallel
! REMARK: the recurrence in 'u' passes from rank to rank in tiles [pipeline]
do j = 2, 40
  u(:, j) = u(:, j) + u(:, j - 1)
end do
print *, u
end
