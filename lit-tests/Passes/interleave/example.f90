! RUN: %show %s strips --interleave
real :: a(40, 64)
!HPF$ DISTRIBUTE a(*, BLOCK)
do j = 1, 64
  do i = 2, 40
    a(i, j) = a(i, j) / a(i - 1, j)
  end do
end do
end
!| %a.array = hpf.allocate %0 static "_QFEa"
!|-hpf.parallel (1:64) home %0 (1, d0) {
!|-  hpf.for 0 %arg0 = %c1 to %c64 step %c1 {
!|+fir.do_loop %arg0 = %c1 to %c64 step %c8 {
!|+  %1 = arith.addi %arg0, %c7
!|+  %2 = arith.minsi %1, %c64
!|+  %3 = arith.addi %arg0, %c7
!|+  %4 = arith.minsi %3, %c64
!|+  hpf.parallel (s0:s1) home %0 (1, d0) [%arg0, %2] {
!|     fir.do_loop %arg1 = %c2 to %c40 step %c1 {
!|-      %5 = hpf.element %a.array[%arg1, %arg0]
!|-      %6 = fir.load %5
!|-      %7 = arith.addi %arg1, %c-1
!|-      %8 = hpf.element %a.array[%7, %arg0]
!|-      %9 = fir.load %8
!|-      %10 = arith.divf %6, %9
!|-      %11 = hpf.element %a.array[%arg1, %arg0]
!|-      hlfir.assign %10 to %11
!|+      hpf.for 0 %arg2 = %arg0 to %4 step %c1 attributes {hpf.usual_trips = 8} {
!|+        %12 = hpf.element %a.array[%arg1, %arg2]
!|+        %13 = fir.load %12
!|+        %14 = arith.addi %arg1, %c-1
!|+        %15 = hpf.element %a.array[%14, %arg2]
!|+        %16 = fir.load %15
!|+        %17 = arith.divf %13, %16
!|+        %18 = hpf.element %a.array[%arg1, %arg2]
!|+        hlfir.assign %17 to %18
!|+      }
!|     }
