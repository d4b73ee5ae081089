! RUN: %show %s bind-storage --expand-intrinsics
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
n = count(a > 0)
end
!| }
!|-%0 = hlfir.count %1
!|+%2 = fir.zero_bits i32
!|+fir.store %2 to %3
!|+fir.do_loop %arg0 = %c1 to %c20 step %c1 {
!|+  %4 = hlfir.apply %1, %arg0
!|+  %5 = fir.load %3
!|+  %6 = arith.select %4, %c1, %c0
!|+  %7 = arith.addi %5, %6
!|+  fir.store %7 to %3
!|+}
!|+%8 = fir.load %3
!| hlfir.assign %8 to %n
