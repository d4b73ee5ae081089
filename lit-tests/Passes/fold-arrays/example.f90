! RUN: %show %s import-hpf --fold-arrays
real :: a(5 * 40)
!HPF$ DISTRIBUTE a(BLOCK)
do j = 0, 39
  do i = 1, 5
    a(i + 5 * j) = 0
  end do
end do
end
!| %0 = hpf.processors (4)
!|-%1 = hpf.distribute "a" (1:200) as (block) onto %0
!|+%2 = hpf.distribute "a" (1:5, 1:40) as (*, block) onto %0
!| %a.array = hpf.allocate %2 static "_QFEa"
!| …
!|   fir.do_loop %arg1 = %c1 to %c5 step %c1 {
!|-    %3 = arith.muli %arg0, %c5
!|-    %4 = arith.addi %3, %arg1
!|-    %5 = hpf.element %a.array[%4]
!|+    %6 = arith.addi %arg0, %c1
!|+    %7 = hpf.element %a.array[%arg1, %6]
!|     hlfir.assign %cst to %7
