! RUN: %show --reproducible %s split-loops --sum-exactly
real(8) :: a(400), s
!HPF$ DISTRIBUTE a(BLOCK)
do i = 1, 400
  s = s + a(i)
end do
end
!| %0 = fir.load %s
!|+fir.call @ccopt_sum_clear(%1)
!|+fir.store %c0 to %2
!|+%3 = fir.load %2
!|+%4 = fir.coordinate_of %5, %3
!| fir.store %0 to %4
!|-comm.reduce_begin sum %6 count %c1
!|+%7 = arith.addi %3, %c1
!|+fir.store %7 to %2
!|+%8 = arith.cmpi eq, %7, %c512
!|+fir.if %8 {
!|+  %9 = fir.load %2
!|+  fir.call @ccopt_sum_add(%1, %5, %9)
!|+  fir.store %c0 to %2
!|+}
!|+%10 = fir.load %2
!|+fir.call @ccopt_sum_add(%1, %5, %10)
!|+fir.store %c0 to %2
!|+comm.reduce_begin sum %1 count %c71
!| hpf.parallel (1:400) home %11 (d0) {
!|-  hpf.for 0 %arg0 = %c1 to %c400 step %c1 {
!|-    %12 = fir.zero_bits f64
!|-    %13 = hpf.element %a.array[%arg0]
!|+  fir.do_loop %arg0 = %c1 to %c400 step %c511 {
!|     %14 = fir.load %2
!|-    %15 = arith.addf %12, %14
!|-    %16 = fir.load %6
!|-    %17 = arith.addf %16, %15
!|-    fir.store %17 to %6
!|+    %18 = arith.addi %arg0, %c510
!|+    %19 = arith.minsi %18, %c400
!|+    %20 = arith.addi %14, %19
!|+    %21 = arith.muli %arg0, %c-1
!|+    %22 = arith.addi %20, %21
!|+    %23 = arith.addi %22, %c1
!|+    %24 = arith.cmpi sge, %23, %c512
!|+    fir.if %24 {
!|+      %25 = fir.load %2
!|+      fir.call @ccopt_sum_add(%1, %5, %25)
!|+      fir.store %c0 to %2
!|+    }
!|+    %26 = arith.addi %arg0, %c510
!|+    %27 = arith.minsi %26, %c400
!|+    hpf.for 0 %arg1 = %arg0 to %27 step %c1 {
!|+      %28 = fir.zero_bits f64
!|+      %29 = hpf.element %a.array[%arg1]
!|+      %30 = fir.load %29
!|+      %31 = arith.addf %28, %30
!| …
