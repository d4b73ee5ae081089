! RUN: %show %s lower-scd --schedule-tdm
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
end
!| module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|+  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4> degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0, 2] in 0, [2, 3] in 0>
!|   func.func @_QQmain() {
!| …
!|     %0 = comm.scd fetch %1 (d0) home %2 (d0 + 1) for (1:19) into halo bytes 4
!|-    comm.exchange %0 data(%b.array, %b.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4>, pattern_class = "static", site = 0}
!|+    phase.setup @p0
!|+    comm.exchange %0 data(%b.array, %b.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4>, pattern_class = "static", phase.in = @p0, site = 0}
!|     hpf.parallel (1:19) home %2 (d0 + 1) attributes {margins = array<i64: 1>} {
!| …
!|     comm.wait
!|+    phase.flush
!|     return
