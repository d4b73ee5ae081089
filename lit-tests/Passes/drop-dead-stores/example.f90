! RUN: %show %s simplify-subscripts --drop-dead-stores
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
do i = 1, 20
  a(i) = 0
end do
end
!| fir.do_loop %arg0 = %c1 to %c20 step %c1 {
!|-  fir.store %arg0 to %i
!|   %0 = hpf.element %a.array[%arg0]
!| …
!| }
!|-fir.store %c21 to %i
!| return
