! RUN: %show %s parallelize --tile-time
real(8) :: a(4000000)
!HPF$ DISTRIBUTE a(BLOCK)
do k = 1, 32
  a = a / 2
  a(1) = a(2)
end do
end
!| %0 = hpf.distribute "a" (1:4000000) as (block) onto %1
!|-%a.array = hpf.allocate %0 static "_QFEa"
!|-fir.do_loop %arg0 = %c1 to %c32 step %c1 {
!|-  hpf.parallel (1:4000000) home %0 (d0) {
!|-    %2 = hpf.access read %a.array (d0) for (1:4000000) local
!|-    %3 = hpf.access write %a.array (d0) for (1:4000000) local
!|-    hpf.for 0 %arg1 = %c1 to %c4000000 step %c1 {
!|-      %4 = hpf.element %2[%arg1]
!|-      %5 = fir.load %4
!|-      %6 = arith.divf %5, %cst
!|-      %7 = hpf.element %3[%arg1]
!|-      hlfir.assign %6 to %7
!|+%a.array = hpf.allocate %0 static "_QFEa" halo [0, 16]
!|+%8 = hpf.rank
!|+%9 = hpf.modulo %8, %c4
!|+%10 = arith.muli %9, %c1000000
!|+%11 = arith.addi %10, %c999999
!|+%12 = arith.muli %9, %c-1
!|+%13 = arith.addi %12, %c3
!|+%14 = arith.minsi %9, %c0
!|+%15 = arith.minsi %13, %14
!|+%16 = arith.cmpi sge, %15, %c0
!|+fir.do_loop %arg0 = %c0 to %c31 step %c16 {
!|+  %17 = comm.scd fetch %0 (d0 + d1) home %0 (d0) for (1:4000000, 0:16) into halo bytes 8
!|+  comm.exchange %17 data(%a.array, %a.array) {comm.deep}
!|+  %18 = arith.muli %arg0, %c-1
!|+  %19 = arith.addi %18, %c32
!|+  %20 = arith.minsi %19, %c16
!|+  %21 = arith.addi %10, %c1
!|+  %22 = arith.maxsi %21, %c1
!|+  %23 = arith.addi %22, %c-1
!|+  %24 = arith.addi %11, %c17
!|+  %25 = arith.minsi %24, %c4000000
!|+  %26 = arith.addi %25, %c17
!|+  %27 = arith.maxsi %23, %26
!|+  %28 = arith.addi %10, %c1
!|+  %29 = arith.maxsi %28, %c1
!|+  %30 = arith.addi %29, %c-1
!|+  %31 = arith.select %16, %27, %30
!|+  fir.do_loop %arg1 = %30 to %31 step %c32768 {
!|+    %32 = arith.addi %20, %c-1
!|+    fir.do_loop %arg2 = %c0 to %32 step %c1 {
!|+      fir.if %16 {
!|+        hpf.parallel (1:4000000) home %0 (d0) attributes {hpf.bounded} {
!|+          %33 = arith.muli %arg2, %c-1
!|+          %34 = arith.addi %33, %arg1
!|+          %35 = hpf.modulo %8, %c4
!|+          %36 = arith.muli %35, %c1000000
!| …
