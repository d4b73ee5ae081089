! RUN: %show %s overlap --split-loops
real :: a(40, 8), b(40, 8)
!HPF$ DISTRIBUTE (*, BLOCK) :: a, b
a = cshift(b, 1, 1)
end
!| hpf.for 0 %arg0 = %c1 to %c8 step %c1 {
!|-  fir.do_loop %arg1 = %c1 to %c40 step %c1 attributes {hpf.independent} {
!|+  fir.do_loop %arg1 = %c1 to %c39 step %c1 attributes {hpf.independent} {
!|+    %0 = arith.addi %arg1, %c1
!|+    %1 = hpf.element %b.array[%0, %arg0]
!|+    %2 = fir.load %1
!|+    %3 = hpf.element %a.array[%arg1, %arg0]
!|+    hlfir.assign %2 to %3
!|+  }
!|+  fir.do_loop %arg1 = %c40 to %c40 step %c1 attributes {hpf.independent} {
!|     %4 = hpf.modulo %arg1, %c40
