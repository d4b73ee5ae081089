! RUN: %show %s schedule-tdm --emit-spmd
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
a = 1
end
!|-module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|+module attributes {} {
!|   func.func @_QQmain() {
!|-    %0 = hpf.processors (4)
!|-    %1 = hpf.distribute "a" (1:20) as (block) onto %0
!|-    %a.array = hpf.allocate %1 static "_QFEa"
!|-    hpf.parallel (1:20) home %1 (d0) {
!|-      hpf.for 0 %arg0 = %c1 to %c20 step %c1 {
!|-        %2 = hpf.element %a.array[%arg0]
!|-        hlfir.assign %cst to %2
!|+    fir.call @ccopt_start(…)
!|+    %3 = fir.coordinate_of %4, %c0
!|+    fir.store %c1 to %3
!|+    %5 = fir.coordinate_of %4, %c1
!|+    fir.store %c20 to %5
!|+    %6 = fir.coordinate_of %4, %c2
!|+    fir.store %c1 to %6
!|+    %7 = fir.coordinate_of %4, %c3
!|+    fir.store %c1 to %7
!|+    %8 = fir.coordinate_of %4, %c4
!|+    fir.store %c4 to %8
!|+    %9 = fir.call @ccopt_distribute(%10, %c1, %4)
!|+    %11 = fir.load %12
!|+    %13 = arith.cmpi eq, %11, %c0
!|+    fir.if %13 {
!|+      %14 = fir.coordinate_of %15, %c0
!|+      fir.store %c0 to %14
!|+      %16 = fir.coordinate_of %15, %c1
!|+      fir.store %c0 to %16
!|+      %17 = fir.call @ccopt_allocate(%18, %9, %c4, %15, %c1)
!|+      fir.store %17 to %12
!|+    }
!|+    %19 = fir.load %12
!|+    %20 = fir.call @ccopt_membership(%9)
!|+    %21 = arith.cmpi ne, %20, %c0
!|+    fir.if %21 {
!|+      fir.call @ccopt_owned_runs(%9, %c0, %c1, %c20, %c1, %c0, %22)
!|+      %23 = fir.coordinate_of %22, %c0
!|+      %24 = fir.load %23
!|+      %25 = fir.coordinate_of %22, %c1
!|+      %26 = fir.load %25
!|+      %27 = fir.coordinate_of %22, %c2
!|+      %28 = fir.load %27
!|+      %29 = fir.coordinate_of %22, %c3
!|+      %30 = fir.load %29
!|+      %31 = fir.coordinate_of %22, %c4
!|+      %32 = fir.load %31
!|+      %33 = fir.coordinate_of %22, %c5
!| …
