! RUN: %show %s interchange --offset-arrays
real :: a(20), b(20), c(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c
b = cshift(a, 1)
c = b
end
!| %a.array = hpf.allocate %0 static "_QFEa"
!|-%1 = hpf.processors (4)
!|-%2 = hpf.distribute "b" (1:20) as (block) onto %1
!|-%b.array = hpf.allocate %2 static "_QFEb"
!| %3 = hpf.processors (4)
!| …
!|   %4 = hpf.element %a.array[%5]
!|-  %6 = fir.load %4
!|-  %7 = hpf.element %b.array[%arg0]
!|-  hlfir.assign %6 to %7
!|-}
!|-fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|-  %8 = hpf.element %b.array[%arg0]
!|   %9 = fir.load %4
