! RUN: %show %s relocate --fuse
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a = 1
b = a
end
!|   hlfir.assign %cst to %0
!|-}
!|-fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|   %1 = hpf.element %a.array[%arg0]
