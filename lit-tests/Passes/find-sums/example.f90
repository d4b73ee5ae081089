! RUN: %show %s import-hpf --find-sums
real(8) :: a(40), s
!HPF$ DISTRIBUTE a(BLOCK)
do i = 1, 40
  s = s + a(i)
end do
end
!| %a.array = hpf.allocate %0 static "_QFEa"
!|+%1 = fir.load %s
!|+fir.store %1 to %2
!| fir.do_loop %arg0 = %c1 to %c40 step %c1 {
!|-  %3 = fir.load %s
!|+  %4 = fir.zero_bits f64
!|   %5 = hpf.element %a.array[%arg0]
!| …
!|   %6 = arith.addf %4, %7
!|-  hlfir.assign %6 to %s
!|+  %8 = fir.load %2
!|+  %9 = arith.addf %8, %6
!|+  fir.store %9 to %2
!| }
!|+%10 = fir.load %2
!|+fir.store %10 to %s
!| return
