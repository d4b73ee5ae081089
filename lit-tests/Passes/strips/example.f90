! RUN: %show %s pipeline --strips
real :: a(4000, 900), b(4000, 900)
!HPF$ DISTRIBUTE (BLOCK, *) :: a, b
a = 1
b(:, 2:) = a(:, :899)
end
!| %b.array = hpf.allocate %0 static "_QFEb"
!|-hpf.parallel (1:4000) home %1 (d0, 1) {
!|-  fir.do_loop %arg0 = %c1 to %c900 step %c1 attributes {hpf.independent} {
!|-    hpf.for 0 %arg1 = %c1 to %c4000 step %c1 {
!|-      %2 = hpf.element %a.array[%arg1, %arg0]
!|-      hlfir.assign %cst to %2
!|+fir.do_loop %arg0 = %c0 to %c56 step %c1 {
!|+  %3 = arith.muli %arg0, %c16
!|+  %4 = arith.addi %3, %c1
!|+  %5 = arith.maxsi %4, %c1
!|+  %6 = arith.muli %arg0, %c16
!|+  %7 = arith.addi %6, %c16
!|+  %8 = arith.minsi %7, %c900
!|+  hpf.parallel (1:4000) home %1 (d0, 1) {
!|+    fir.do_loop %arg1 = %5 to %8 step %c1 attributes {hpf.independent} {
!|+      hpf.for 0 %arg2 = %c1 to %c4000 step %c1 {
!|+        %9 = hpf.element %a.array[%arg2, %arg1]
!|+        hlfir.assign %cst to %9
!|+      }
!|     }
!|   }
!|-}
!|-hpf.parallel (1:4000) home %0 (d0, 1) {
!|-  fir.do_loop %arg0 = %c1 to %c899 step %c1 attributes {hpf.independent} {
!|-    hpf.for 0 %arg1 = %c1 to %c4000 step %c1 {
!|-      %10 = hpf.element %a.array[%arg1, %arg0]
!|-      %11 = fir.load %10
!|-      %12 = arith.addi %arg0, %c1
!|-      %13 = hpf.element %b.array[%arg1, %12]
!|-      hlfir.assign %11 to %13
!|+  %14 = arith.muli %arg0, %c16
!|+  %15 = arith.addi %14, %c1
!|+  %16 = arith.maxsi %15, %c2
!|+  %17 = arith.addi %16, %c-1
!|+  %18 = arith.muli %arg0, %c16
!|+  %19 = arith.addi %18, %c16
!|+  %20 = arith.minsi %19, %c900
!|+  %21 = arith.addi %20, %c-1
!|+  hpf.parallel (1:4000) home %0 (d0, 1) {
!|+    fir.do_loop %arg1 = %17 to %21 step %c1 attributes {hpf.independent} {
!|+      hpf.for 0 %arg2 = %c1 to %c4000 step %c1 {
!|+        %22 = hpf.element %a.array[%arg2, %arg1]
!|+        %23 = fir.load %22
!|+        %24 = arith.addi %arg1, %c1
!|+        %25 = hpf.element %b.array[%arg2, %24]
!|+        hlfir.assign %23 to %25
!|+      }
!|     }
