! RUN: %show %s root-io --lower-scd
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
end
!| %0 = comm.scd fetch %1 (d0) home %2 (d0 + 1) for (1:19) into halo bytes 4
!|-comm.exchange %0 data(%b.array, %b.array) {early}
!|+comm.exchange %0 data(%b.array, %b.array) {early, kind = "shift", pattern = #comm.pattern<0 -> 1 : 4, 1 -> 2 : 4, 2 -> 3 : 4>, pattern_class = "static", site = 0}
!| hpf.parallel (1:19) home %2 (d0 + 1) attributes {margins = array<i64: 1>} {
