! RUN: %show %s lower-scd --schedule-ocs=network=ocs:4
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
end
!|-module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|+module attributes {hpf.ranks = 4, phase.network = "ocs:4"} {
!|+  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4> degree 1 lower_bound 1 optimal #phase.timetable<0 -> 1 : 4 plane 0 from 10000000 to 10000320, 1 -> 2 : 4 plane 0 from 10000000 to 10000320, 2 -> 3 : 4 plane 0 from 10000000 to 10000320> time 10000320 time_bound 10000320
!|   func.func @_QQmain() {
!|+    phase.setup @p0
!|     %0 = hpf.processors (4)
!| …
!|     %1 = comm.scd fetch %2 (d0) home %3 (d0 + 1) for (1:19) into halo bytes 4
!|-    comm.exchange %1 data(%b.array, %b.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4>, pattern_class = "static", site = 0}
!|+    comm.exchange %1 data(%b.array, %b.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4>, pattern_class = "static", phase.in = @p0, site = 0}
!|     hpf.parallel (1:19) home %3 (d0 + 1) attributes {margins = array<i64: 1>} {
!| …
!|     comm.wait
!|+    phase.flush
!|     return
