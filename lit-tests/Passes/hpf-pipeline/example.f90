! RUN: %show %s read-directives --hpf-pipeline=until=schedule-tdm
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
end
!| module attributes {hpf.ranks = 4} {
!|+  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4> degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0, 2] in 0, [2, 3] in 0>
!|   func.func @_QQmain() {
!|-    hpf.directive.distribute "a" (%a) as (block)
!|-    hpf.directive.distribute "b" (%b) as (block)
!|-    %0 = hlfir.designate %b (%c1:%c19:%c1)  shape %1
!|-    %2 = hlfir.designate %a (%c2:%c20:%c1)  shape %3
!|-    hlfir.assign %0 to %2
!|+    %4 = hpf.processors (4)
!|+    %5 = hpf.distribute "a" (1:20) as (block) onto %4
!|+    %a.array = hpf.allocate %5 static "_QFEa"
!|+    %6 = hpf.processors (4)
!|+    %7 = hpf.distribute "b" (1:20) as (block) onto %6
!|+    %b.array = hpf.allocate %7 static "_QFEb" halo [1, 0]
!|+    %8 = comm.scd fetch %7 (d0) home %5 (d0 + 1) for (1:19) into halo bytes 4
!|+    phase.setup @p0
!|+    comm.exchange %8 data(%b.array, %b.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4>, pattern_class = "static", phase.in = @p0, site = 0}
!|+    hpf.parallel (1:19) home %5 (d0 + 1) attributes {margins = array<i64: 1>} {
!|+      hpf.for 0 %arg0 = %c1 to %c19 step %c1 {
!|+        %9 = hpf.element %b.array[%arg0]
!|+        %10 = fir.load %9
!|+        %11 = arith.addi %arg0, %c1
!|+        %12 = hpf.element %a.array[%11]
!|+        hlfir.assign %10 to %12
!|+      }
!|+    }
!|+    comm.wait
!|+    phase.flush
!|     return
