! RUN: %show %s offset-arrays --relocate
real :: a(20), b(20), c(20)
!HPF$ DISTRIBUTE a(CYCLIC)
!HPF$ DISTRIBUTE (BLOCK) :: b, c
a = b * c
end
!| %c.array = hpf.allocate %0 static "_QFEc"
!|+%1 = hpf.allocate %0
!| fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|   %2 = hpf.element %b.array[%arg0]
!|+  %3 = fir.load %2
!|   %4 = hpf.element %c.array[%arg0]
!|   %5 = fir.load %4
!|+  %6 = arith.mulf %3, %5
!|+  %7 = hpf.element %1[%arg0]
!|+  fir.store %6 to %7
!|+}
!|+fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|+  %8 = hpf.element %1[%arg0]
!|   %9 = fir.load %8
!|-  %10 = arith.mulf %5, %9
!|   %11 = hpf.element %a.array[%arg0]
!| …
!| }
!|+hpf.free %1
!| return
