! RUN: %show %s lower-statements --forward-scalars
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
k = 0
do i = 1, 10
  k = k + 2
  a(k) = 0
end do
end
!| fir.do_loop %arg0 = %c1 to %c10 step %c1 {
!|-  %0 = fir.load %k
!|+  %1 = arith.muli %arg0, %c2
!|+  %2 = arith.addi %c0, %1
!|+  %3 = arith.addi %2, %c-2
!|   fir.store %arg0 to %i
!|   %4 = arith.addi %3, %c2
!|-  hlfir.assign %4 to %k
!|   %5 = arith.addi %3, %c2
!| …
!| }
!|+%6 = arith.addi %c0, %c20
!|+fir.store %6 to %k
!| fir.store %c11 to %i
