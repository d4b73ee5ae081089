! ranks: 2; fallback: allowed
! What flang's and LLVM's optimisers would get wrong.
program rounding_and_cray
  use ieee_arithmetic
  real :: up, down, three
  integer :: a(6), b(6)
  pointer (address, b)
!hpf$ distribute a(block)
  three = 3
  call ieee_set_rounding_mode(ieee_up)
  up = 1/three
  call ieee_set_rounding_mode(ieee_down)
  down = 1/three
  call ieee_set_rounding_mode(ieee_nearest)
  print *, up > down
  address = loc(a)
  a = 1
  b(2:) = a(:5) + 1
  print *, a
end program
