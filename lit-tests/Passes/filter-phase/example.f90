! RUN: %show %s schedule-tdm '--filter-phase=phase=p0 bytes=8'
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
b(3:) = a(:18)
end
!| module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|-  phase.phase @p0 static #comm.pattern<0 -> 1 : 8, 1 -> 2 : 8, 2 -> 3 : 8> degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0, 2] in 0, [2, 3] in 0>
!|+  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4> degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0, 2] in 0, [2, 3] in 0>
!|+  phase.phase @p1 static #comm.pattern<0 -> 1 : 8, 1 -> 2 : 8, 2 -> 3 : 8> degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0, 2] in 0, [2, 3] in 0>
!|   func.func @_QQmain() {
!| …
!|     %0 = comm.scd fetch %1 (d0) home %2 (d0 + 2) for (1:18) into halo bytes 4
!|-    comm.exchange %0 data(%a.array, %a.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 8, 1 -> 2 : 8, 2 -> 3 : 8>, pattern_class = "static", phase.in = @p0, site = 1}
!|+    phase.setup @p1
!|+    comm.exchange %0 data(%a.array, %a.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 8, 1 -> 2 : 8, 2 -> 3 : 8>, pattern_class = "static", phase.in = @p1, site = 1}
!|     hpf.parallel (1:18) home %2 (d0 + 2) attributes {margins = array<i64: 2>} {
