! RUN: %show %s fuse --contract
real :: a(20), b(20), c(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c
b = a + 1
c = b * b
print *, c
end
!| %a.array = hpf.allocate %0 static "_QFEa"
!|-%1 = hpf.processors (4)
!|-%2 = hpf.distribute "b" (1:20) as (block) onto %1
!|-%b.array = hpf.allocate %2 static "_QFEb"
!| %3 = hpf.processors (4)
!| …
!|   %4 = arith.addf %5, %cst
!|-  %6 = hpf.element %b.array[%arg0]
!|-  hlfir.assign %4 to %6
!|-  %7 = hpf.element %b.array[%arg0]
!|-  %8 = hpf.element %b.array[%arg0]
!|-  %9 = fir.load %7
!|-  %10 = fir.load %8
!|   %11 = arith.mulf %4, %4
