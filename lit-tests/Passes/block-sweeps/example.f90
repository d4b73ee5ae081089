! RUN: %show %s strips --block-sweeps
real(8) :: a(999, 99, 40), b(999, 99, 40)
!HPF$ DISTRIBUTE (*, *, BLOCK) :: a, b
b(:, :, 3:38) = a(:, :, :36) + a(:, :, 2:37) + a(:, :, 3:38) + a(:, :, 4:39) + a(:, :, 5:)
end
!| hpf.parallel (1:36) home %0 (1, 1, d0 + 2) {
!|-  hpf.for 0 %arg0 = %c1 to %c36 step %c1 {
!|-    fir.do_loop %arg1 = %c1 to %c99 step %c1 attributes {hpf.independent} {
!|-      fir.do_loop %arg2 = %c1 to %c999 step %c1 attributes {hpf.independent} {
!|-        %1 = hpf.element %a.array[%arg2, %arg1, %arg0]
!|-        %2 = arith.addi %arg0, %c1
!|-        %3 = hpf.element %a.array[%arg2, %arg1, %2]
!|-        %4 = fir.load %1
!|-        %5 = fir.load %3
!|-        %6 = arith.addf %4, %5
!|-        %7 = arith.addi %arg0, %c2
!|-        %8 = hpf.element %a.array[%arg2, %arg1, %7]
!|-        %9 = fir.load %8
!|-        %10 = arith.addf %6, %9
!|-        %11 = arith.addi %arg0, %c3
!|-        %12 = hpf.element %a.array[%arg2, %arg1, %11]
!|-        %13 = fir.load %12
!|-        %14 = arith.addf %10, %13
!|-        %15 = arith.addi %arg0, %c4
!|-        %16 = hpf.element %a.array[%arg2, %arg1, %15]
!|-        %17 = fir.load %16
!|-        %18 = arith.addf %14, %17
!|-        %19 = arith.addi %arg0, %c2
!|-        %20 = hpf.element %b.array[%arg2, %arg1, %19]
!|-        hlfir.assign %18 to %20
!|+  fir.do_loop %arg0 = %c1 to %c99 step %c21 {
!|+    %21 = arith.addi %arg0, %c20
!|+    %22 = arith.minsi %21, %c99
!|+    hpf.for 0 %arg1 = %c1 to %c36 step %c1 {
!|+      fir.do_loop %arg2 = %arg0 to %22 step %c1 attributes {hpf.independent} {
!|+        fir.do_loop %arg3 = %c1 to %c999 step %c1 attributes {hpf.independent} {
!|+          %23 = hpf.element %a.array[%arg3, %arg2, %arg1]
!|+          %24 = arith.addi %arg1, %c1
!|+          %25 = hpf.element %a.array[%arg3, %arg2, %24]
!|+          %26 = fir.load %23
!|+          %27 = fir.load %25
!|+          %28 = arith.addf %26, %27
!|+          %29 = arith.addi %arg1, %c2
!|+          %30 = hpf.element %a.array[%arg3, %arg2, %29]
!|+          %31 = fir.load %30
!|+          %32 = arith.addf %28, %31
!|+          %33 = arith.addi %arg1, %c3
!|+          %34 = hpf.element %a.array[%arg3, %arg2, %33]
!|+          %35 = fir.load %34
!|+          %36 = arith.addf %32, %35
!|+          %37 = arith.addi %arg1, %c4
!|+          %38 = hpf.element %a.array[%arg3, %arg2, %37]
!|+          %39 = fir.load %38
!| …
