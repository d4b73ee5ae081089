! RUN: %show %s recognise --hoist
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
do k = 1, 9
  a(2:) = a(2:) + b(:19)
  print *, a(1)
end do
end
!| %b.array = hpf.allocate %0 static "_QFEb" halo [1, 0]
!|+%1 = comm.scd fetch %0 (d0) home %2 (d0 + 1) for (1:19) into halo bytes 4
!|+comm.exchange %1 data(%b.array, %b.array)
!| fir.do_loop %arg0 = %c1 to %c9 step %c1 {
!|-  %3 = comm.scd fetch %0 (d0) home %2 (d0 + 1) for (1:19) into halo bytes 4
!|-  comm.exchange %3 data(%b.array, %b.array)
!|   hpf.parallel (1:19) home %2 (d0 + 1) {
