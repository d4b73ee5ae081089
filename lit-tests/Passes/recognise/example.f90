! RUN: %show %s derive-scd --recognise
real :: a(20, 20), b(20, 20)
!HPF$ DISTRIBUTE (*, BLOCK) :: a, b
forall (i = 1:20, j = 1:20) b(i, j) = a(i, 3)
end
!| %b.array = hpf.allocate %0 static "_QFEb"
!|-%1 = comm.scd fetch %2 (d1, 3) home %0 (1, d0) for (1:20, 1:20) into buffer bytes 4
!|+%3 = hpf.processors ()
!|+%4 = hpf.distribute "every rank" (1:1) as (*) onto %3
!|+%5 = comm.scd fetch %2 (d1, 3) home %4 (1) for (1:20, 1:20) into buffer bytes 4
!| %6 = comm.buffer %5
!|-comm.exchange %1 data(%a.array, %6)
!|+comm.exchange %5 data(%a.array, %6) {broadcast}
!| hpf.parallel (1:20) home %0 (1, d0) {
