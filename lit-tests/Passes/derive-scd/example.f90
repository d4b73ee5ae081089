! RUN: %show %s parallelize --derive-scd
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a(2:) = b(:19)
end
!| %0 = hpf.distribute "b" (1:20) as (block) onto %1
!|-%b.array = hpf.allocate %0 static "_QFEb"
!|+%b.array = hpf.allocate %0 static "_QFEb" halo [1, 0]
!|+%2 = comm.scd fetch %0 (d0) home %3 (d0 + 1) for (1:19) into halo bytes 4
!|+comm.exchange %2 data(%b.array, %b.array)
!| hpf.parallel (1:19) home %3 (d0 + 1) {
!|-  %4 = hpf.access read %b.array (d0) for (1:19)
!|-  %5 = hpf.access write %a.array (d0 + 1) for (1:19) local
!|   hpf.for 0 %arg0 = %c1 to %c19 step %c1 {
!|-    %6 = hpf.element %4[%arg0]
!|+    %7 = hpf.element %b.array[%arg0]
!|     %8 = fir.load %7
!|     %9 = arith.addi %arg0, %c1
!|-    %10 = hpf.element %5[%9]
!|+    %11 = hpf.element %a.array[%9]
!|     hlfir.assign %8 to %11
