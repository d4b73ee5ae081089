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
!| …
!|     %12 = fir.load %2
!|-    %13 = arith.addf %12, %14
!|+    %15 = fir.coordinate_of %5, %12
!|     fir.store %14 to %15
!|+    %16 = arith.addi %12, %c1
!|+    fir.store %16 to %2
!|+    %17 = arith.cmpi eq, %16, %c512
!|+    fir.if %17 {
!|+      %18 = fir.load %2
!|+      fir.call @ccopt_sum_add(%1, %5, %18)
!|+      fir.store %c0 to %2
!|+    }
!|   }
!| }
!|-comm.reduce sum %6 count %c1 home %11
!|+%19 = fir.load %2
!|+fir.call @ccopt_sum_add(%1, %5, %19)
!|+fir.store %c0 to %2
!|+comm.reduce sum %1 count %c71 home %11
!|+%20 = fir.load %2
!|+fir.call @ccopt_sum_add(%1, %5, %20)
!|+fir.store %c0 to %2
!|+fir.call @ccopt_sum_round(%1, %21)
!| %22 = fir.load %21
