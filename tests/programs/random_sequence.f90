! ranks: 3
! RANDOM_NUMBER sets a dummy whose dimensions all lie along one of its actual's.
real :: a(3, 6)
!HPF$ DISTRIBUTE a(BLOCK, CYCLIC)
a = -1
call fill(a(2, 3:4))
print *, a >= 0
contains
subroutine fill(x)
  real :: x(-3:-3, 2, 1)
  !HPF$ INHERIT x
  call random_number(x(::2, 2, 1:1))
end subroutine
end
