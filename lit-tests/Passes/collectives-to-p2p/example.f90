! RUN: %show %s schedule-tdm '--collectives-to-p2p=phase=p0 algorithm=flat'
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
print *, sum(a)
end
!| module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|-  phase.phase @p0 static #comm.pattern<0 -> 1 : 8, 0 -> 2 : 8, 1 -> 0 : 8, 1 -> 3 : 8, 2 -> 0 : 8, 2 -> 3 : 8, 3 -> 1 : 8, 3 -> 2 : 8> degree 2 lower_bound 2 optimal #phase.slots<[0, 1] in 1, [0, 2] in 0, [1, 0] in 0, [1, 3] in 1, [2, 0] in 1, [2, 3] in 0, [3, 1] in 0, [3, 2] in 1>
!|+  phase.phase @p0 static #comm.pattern<0 -> 1 : 8, 0 -> 2 : 8, 0 -> 3 : 8, 1 -> 0 : 8, 2 -> 0 : 8, 3 -> 0 : 8> degree 3 lower_bound 3 optimal #phase.slots<[0, 1] in 2, [0, 2] in 1, [0, 1, 3] in 0, [1, 0] in 2, [2, 0] in 1, [3, 2, 0] in 0>
!|   func.func @_QQmain() {
!| …
!|     phase.setup @p0
!|-    comm.reduce sum %0 count %c1 home %1 {algorithm = "butterfly", kind = "reduce", pattern = #comm.pattern<0 -> 1 : 8, 0 -> 2 : 8, 1 -> 0 : 8, 1 -> 3 : 8, 2 -> 0 : 8, 2 -> 3 : 8, 3 -> 1 : 8, 3 -> 2 : 8>, pattern_class = "static", phase.in = @p0, site = 0}
!|+    comm.reduce sum %2 count %c1 home %1 {algorithm = "flat", kind = "reduce", pattern = #comm.pattern<0 -> 1 : 8, 0 -> 2 : 8, 0 -> 3 : 8, 1 -> 0 : 8, 2 -> 0 : 8, 3 -> 0 : 8>, pattern_class = "static", phase.in = @p0, site = 0}
!|     %3 = fir.load %2
