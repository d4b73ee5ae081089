! RUN: %show %s interleave --overlap
real :: a(400000), b(400000)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:399999)
end
!| %0 = comm.scd fetch %1 (d0) home %2 (d0 + 1) for (1:399999) into halo bytes 4
!|-comm.exchange %0 data(%b.array, %b.array)
!|-hpf.parallel (1:399999) home %2 (d0 + 1) {
!|+comm.exchange %0 data(%b.array, %b.array) {early}
!|+hpf.parallel (1:399999) home %2 (d0 + 1) attributes {margins = array<i64: 1>} {
!|   hpf.for 0 %arg0 = %c1 to %c399999 step %c1 {
!| …
!| }
!|+comm.wait
!| return
