! RUN: %show %s schedule-tdm --unwrap-phase=phase=p0
real :: a(400000), b(400000)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
do k = 1, 99
  a = cshift(b, 100000)
  b = cshift(a, 200000)
end do
end
!| module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|-  phase.phase @p0 static #comm.pattern<0 -> 3 : 400000, 1 -> 0 : 400000, 2 -> 1 : 400000, 3 -> 2 : 400000> degree 1 lower_bound 1 optimal #phase.slots<[0, 1, 3] in 0, [1, 0] in 0, [2, 3, 1] in 0, [3, 2] in 0>
!|-  phase.phase @p1 static #comm.pattern<0 -> 2 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 3 -> 1 : 400000> degree 1 lower_bound 1 optimal #phase.slots<[0, 2] in 0, [1, 3] in 0, [2, 0] in 0, [3, 1] in 0>
!|+  phase.phase @p0 static #comm.pattern<0 -> 2 : 400000, 0 -> 3 : 400000, 1 -> 0 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 2 -> 1 : 400000, 3 -> 1 : 400000, 3 -> 2 : 400000> degree 2 lower_bound 2 optimal #phase.slots<[0, 2] in 1, [0, 1, 3] in 0, [1, 0] in 0, [1, 3] in 1, [2, 0] in 1, [2, 3, 1] in 0, [3, 1] in 1, [3, 2] in 0>
!|   func.func @_QQmain() {
!| …
!|     %b.array = hpf.allocate %0 static "_QFEb"
!|+    phase.setup @p0
!|     fir.do_loop %arg0 = %c1 to %c99 step %c1 {
!| …
!|       %1 = comm.buffer %2
!|-      phase.setup @p0
!|       comm.exchange %2 data(%b.array, %1) {kind = "shift", pattern = #comm.pattern<0 -> 3 : 400000, 1 -> 0 : 400000, 2 -> 1 : 400000, 3 -> 2 : 400000>, pattern_class = "static", phase.in = @p0, site = 0}
!| …
!|       %3 = comm.buffer %4
!|-      phase.setup @p1
!|-      comm.exchange %4 data(%a.array, %3) {kind = "shift", pattern = #comm.pattern<0 -> 2 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 3 -> 1 : 400000>, pattern_class = "static", phase.in = @p1, site = 1}
!|+      comm.exchange %4 data(%a.array, %3) {kind = "shift", pattern = #comm.pattern<0 -> 2 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 3 -> 1 : 400000>, pattern_class = "static", phase.in = @p0, site = 1}
!|       hpf.parallel (1:400000) home %0 (d0) {
