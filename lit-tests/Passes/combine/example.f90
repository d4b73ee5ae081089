! RUN: %show %s drop-redundant --combine
real :: a(20), b(20), c(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c
a(2:) = b(:19)
c(:18) = b(3:)
end
!| %0 = comm.scd fetch %1 (d0) home %2 (d0 + 1) for (1:19) into halo bytes 4
!|-comm.exchange %0 data(%b.array, %b.array)
!|+%3 = comm.scd fetch %1 (d0 + 2) home %4 (d0) for (1:18) into halo bytes 4
!|+comm.exchange %0, %3 data(%b.array, %b.array, %b.array, %b.array)
!| hpf.parallel (1:19) home %2 (d0 + 1) {
!| …
!| }
!|-%5 = comm.scd fetch %1 (d0 + 2) home %4 (d0) for (1:18) into halo bytes 4
!|-%6 = comm.scd fetch %1 (d0) home %2 (d0 + 1) for (1:19) into held bytes 4
!|-comm.exchange %6, %5 data(%b.array, %b.array, %b.array, %b.array)
!| hpf.parallel (1:18) home %4 (d0) {
