! RUN: %show %s forward-scalars --simplify-subscripts
real :: a(4, 6)
!HPF$ DISTRIBUTE a(*, BLOCK)
call clear(a)
contains
subroutine clear(x)
  real :: x(24)
  do i = 1, 4
    x(i + 8) = 0
  end do
end subroutine
end
!| fir.store %arg0 to %i
!|-%0 = arith.addi %arg0, %c7
!|-%1 = hpf.modulo %0, %c4
!|-%2 = arith.addi %1, %c1
!|-%3 = arith.addi %arg0, %c7
!|-%4 = hpf.floor_divide %3, %c4
!|-%5 = arith.addi %4, %c1
!|-%6 = hpf.element %a.array[%2, %5]
!|+%7 = hpf.element %a.array[%arg0, %c3]
!| hlfir.assign %cst to %7
