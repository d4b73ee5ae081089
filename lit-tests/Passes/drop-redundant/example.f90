! RUN: %show %s hoist --drop-redundant
real :: a(20), b(20), c(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c
a(2:) = b(:19)
print *, a(1)
c(2:) = b(:19) * a(20)
end
!| %0 = fir.load %1
!|-%2 = comm.scd fetch %3 (d0) home %4 (d0 + 1) for (1:19) into halo bytes 4
!|-comm.exchange %2 data(%b.array, %b.array)
!| hpf.parallel (1:19) home %4 (d0 + 1) {
