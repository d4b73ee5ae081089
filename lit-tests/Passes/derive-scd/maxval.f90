! RUN: ccopt analyze -n 4 %s --emit derive-scd | FileCheck %s
! Whether any element was a number is asked only when the greatest is -Infinity.
! CHECK-NOT: comm.reduce or
! CHECK: comm.reduce max
! CHECK-NOT: comm.reduce or
! CHECK: fir.if
! CHECK-NEXT: comm.reduce or
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
read *, a
print *, maxval(a)
end
