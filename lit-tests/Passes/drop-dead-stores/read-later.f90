! RUN: ccopt analyze -n 4 %s --emit simplify-subscripts | ccopt-opt --drop-dead-stores | FileCheck %s
! CHECK-DAG: [[I:%[0-9]+]]:2 = hlfir.declare {{.*}}"_QFEi"
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
! CHECK: fir.do_loop
! CHECK-NOT: fir.store
! CHECK: }
do i = 1, 20
  a(i) = 0
end do
! The call may read the value that the loop leaves.
! CHECK: fir.store %{{.*}} to [[I]]#0
! CHECK: fir.call @_QPshow
call show(i)
end
