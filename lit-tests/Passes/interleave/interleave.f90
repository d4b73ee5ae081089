! RUN: ccopt analyze -n 4 %s --emit pipeline | ccopt-opt --interleave > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[interleave]' < %t
real :: u(40, 40)
integer :: i, j
!HPF$ DISTRIBUTE u(*, BLOCK)
read *, u
! CHECK: fir.do_loop {{.*}} step %c8
! CHECK: hpf.parallel
! CHECK: fir.do_loop
! CHECK: hpf.for 0
! REMARK: 8 columns run side by side [interleave]
do j = 1, 40
  do i = 2, 40
    u(i, j) = u(i, j) / u(i - 1, j)
  end do
end do
print *, u
end
