! RUN: %show %s read-directives --normalise
real :: a(20)
do i = 1, number_of_processors()
  a(i) = 0
end do
end
!| func.func @_QQmain() {
!|-  %0 = fir.do_loop %arg0 = %c1 to %c4 step %c1 iter_args(%arg1 = %c1) -> (i32) {
!|-    fir.store %arg1 to %i
!|+  fir.do_loop %arg0 = %c1 to %c4 step %c1 {
!|+    fir.store %arg0 to %i
!|     %1 = fir.load %i
!| …
!|     %2 = arith.addi %3, %c1 overflow<nsw>
!|-    fir.result %2
!|   }
!|-  fir.store %0 to %i
!|+  fir.store %c5 to %i
!|   return
