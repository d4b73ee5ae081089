! RUN: %show %s copy-procedures --mark-loops
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
!HPF$ INDEPENDENT, NEW(t)
do i = 1, 20
  t = i
  a(i) = t
end do
end
!| hpf.directive.distribute "a" (%a) as (block)
!|-hpf.directive.independent 1 new(%t)
!|-fir.do_loop %arg0 = %c1 to %c20 step %c1 {
!|+fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent, hpf.new = "_QFEt"} {
!|   fir.store %arg0 to %i
