! RUN: %show %s swap-copies --parallelize
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
end
!| %b.array = hpf.allocate %0 static "_QFEb"
!|-fir.do_loop %arg0 = %c1 to %c19 step %c1 attributes {hpf.independent} {
!|-  %1 = hpf.element %b.array[%arg0]
!|-  %2 = fir.load %1
!|-  %3 = arith.addi %arg0, %c1
!|-  %4 = hpf.element %a.array[%3]
!|-  hlfir.assign %2 to %4
!|+hpf.parallel (1:19) home %5 (d0 + 1) {
!|+  %6 = hpf.access read %b.array (d0) for (1:19)
!|+  %7 = hpf.access write %a.array (d0 + 1) for (1:19) local
!|+  hpf.for 0 %arg0 = %c1 to %c19 step %c1 {
!|+    %8 = hpf.element %6[%arg0]
!|+    %9 = fir.load %8
!|+    %10 = arith.addi %arg0, %c1
!|+    %11 = hpf.element %7[%10]
!|+    hlfir.assign %9 to %11
!|+  }
!| }
