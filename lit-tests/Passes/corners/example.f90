! RUN: %show %s combine --corners
real :: a(20, 20), b(20, 20)
!HPF$ DISTRIBUTE (BLOCK, BLOCK) :: a, b
a(:19, :19) = b(2:, :19) + b(:19, 2:) + b(2:, 2:)
end
!| %0 = comm.scd fetch %1 (d1, d0 + 1) home %2 (d1, d0) for (1:19, 1:19) into halo bytes 4
!|-%3 = comm.scd fetch %1 (d1 + 1, d0 + 1) home %2 (d1, d0) for (1:19, 1:19) into halo bytes 4
!|-comm.exchange %4, %0, %3 data(%b.array, %b.array, %b.array, %b.array, %b.array, %b.array)
!|+%5 = comm.scd fetch %1 (d1 + 1, d0 + 1) home %2 (d1, d0 + 1) for (1:19, 1:19) into halo bytes 4
!|+%6 = comm.scd fetch %1 (d1, d0 + 1) home %2 (d1, d0) for (1:19, 1:19) into halo beside [1, 0] bytes 4
!|+comm.exchange %4, %5 data(%b.array, %b.array, %b.array, %b.array)
!|+comm.exchange %0, %6 data(%b.array, %b.array, %b.array, %b.array)
!| hpf.parallel (1:19, 1:19) home %2 (d1, d0) {
