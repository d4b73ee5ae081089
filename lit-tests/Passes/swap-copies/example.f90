! RUN: %show %s contract --swap-copies
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a = b
print *, a
end
!| %b.array = hpf.allocate %0 static "_QFEb"
!|-fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|-  %1 = hpf.element %b.array[%arg0]
!|-  %2 = fir.load %1
!|-  %3 = hpf.element %a.array[%arg0]
!|-  hlfir.assign %2 to %3
!|-}
!|+hpf.move %b.array to %a.array for (1:20)
!| %4 = fir.call @_FortranAioBeginExternalListOutput(%c6, %5, %c5)
