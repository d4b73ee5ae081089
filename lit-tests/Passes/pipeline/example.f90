! RUN: %show %s corners --pipeline
real :: a(512, 40)
!HPF$ DISTRIBUTE a(*, BLOCK)
do j = 2, 40
  a(:, j) = a(:, j - 1)
end do
end
!| %a.array = hpf.allocate %0 static "_QFEa" halo [0, 0, 1, 0]
!|-%1 = comm.scd fetch %0 (d1, d0 - 1) home %0 (1, d0) for (2:40, 1:512) into halo bytes 4 {tile = 1}
!|-comm.pipeline %1 data(%a.array, %a.array) {
!|-  hpf.parallel (2:40) home %0 (1, d0) {
!|-    hpf.for 0 %arg0 = %c2 to %c40 step %c1 {
!|-      fir.do_loop %arg1 = %c1 to %c512 step %c1 attributes {hpf.independent, hpf.tile} {
!|-        %2 = arith.addi %arg0, %c-1
!|-        %3 = hpf.element %a.array[%arg1, %2]
!|-        %4 = fir.load %3
!|-        %5 = hpf.element %a.array[%arg1, %arg0]
!|-        hlfir.assign %4 to %5
!|+fir.do_loop %arg0 = %c0 to %c7 step %c1 {
!|+  %6 = arith.muli %arg0, %c64
!|+  %7 = arith.addi %6, %c1
!|+  %8 = arith.muli %arg0, %c64
!|+  %9 = arith.addi %8, %c64
!|+  %10 = arith.minsi %9, %c512
!|+  %11 = arith.muli %arg0, %c64
!|+  %12 = arith.addi %11, %c1
!|+  %13 = arith.muli %arg0, %c64
!|+  %14 = arith.addi %13, %c64
!|+  %15 = arith.minsi %14, %c512
!|+  %16 = comm.scd fetch %0 (d1, d0 - 1) home %0 (1, d0) for (2:40, s0:s1) [%12, %15] into halo bytes 4 {tile = 1}
!|+  comm.pipeline %16 data(%a.array, %a.array) {
!|+    hpf.parallel (2:40) home %0 (1, d0) {
!|+      hpf.for 0 %arg1 = %c2 to %c40 step %c1 {
!|+        fir.do_loop %arg2 = %7 to %10 step %c1 attributes {hpf.independent} {
!|+          %17 = arith.addi %arg1, %c-1
!|+          %18 = hpf.element %a.array[%arg2, %17]
!|+          %19 = fir.load %18
!|+          %20 = hpf.element %a.array[%arg2, %arg1]
!|+          hlfir.assign %19 to %20
!|+        }
!|       }
