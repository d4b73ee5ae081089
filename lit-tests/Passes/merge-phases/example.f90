! RUN: %show %s schedule-tdm --merge-phases=phases=p0,p1
real :: a(400000), b(400000)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
do k = 1, 99
  a(2:) = a(:399999)
end do
do k = 1, 99
  b = cshift(b, 200000)
end do
end
!| module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|-  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4> degree 1 lower_bound 1 optimal #phase.slots<[0, 1] in 0, [1, 0, 2] in 0, [2, 3] in 0>
!|-  phase.phase @p1 static #comm.pattern<0 -> 2 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 3 -> 1 : 400000> degree 1 lower_bound 1 optimal #phase.slots<[0, 2] in 0, [1, 3] in 0, [2, 0] in 0, [3, 1] in 0>
!|+  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 0 -> 2 : 400000, 1 -> 2 : 4, 1 -> 3 : 400000, 2 -> 0 : 400000, 2 -> 3 : 4, 3 -> 1 : 400000> degree 10 lower_bound 2 #slots
!|   func.func @_QQmain() {
!| …
!|     %0 = hpf.allocate %1
!|-    phase.setup @p1
!|     fir.do_loop %arg0 = %c1 to %c99 step %c1 {
!| …
!|       %2 = comm.buffer %3
!|-      comm.exchange %3 data(%0, %2) {kind = "shift", pattern = #comm.pattern<0 -> 2 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 3 -> 1 : 400000>, pattern_class = "static", phase.in = @p1, site = 1}
!|+      comm.exchange %3 data(%0, %2) {kind = "shift", pattern = #comm.pattern<0 -> 2 : 400000, 1 -> 3 : 400000, 2 -> 0 : 400000, 3 -> 1 : 400000>, pattern_class = "static", phase.in = @p0, site = 1}
!|       hpf.parallel (1:400000) home %1 (d0) {
