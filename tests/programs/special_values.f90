! ranks: 1 3 4; fallback: allowed
! Reductions that meet NaN, infinities and tiny values, and operations that a mask leaves out.
program special_values
  use ieee_arithmetic
  real(8) :: x(8), y(8), best
  real(10) :: wide(3)
  integer(16) :: huge_ones(5)
  integer :: i, at
  logical :: raised
!hpf$ distribute (block) :: x, y, wide, huge_ones
  forall (i = 1:8) x(i) = mod(3*i, 8)
  x(4) = ieee_value(best, ieee_quiet_nan)
  best = -1
  do i = 1, 8
    if (x(i) <= best) cycle
    best = x(i)
    at = i
  end do
  print *, best, at, minval(x), maxloc(x)
  y = 3d-200
  print '(ES12.4E3)', norm2(y)
  y(2) = ieee_value(best, ieee_positive_inf)
  print *, norm2(y), minval(y, mask=y < 0) == huge(y)
  forall (i = 1:8) y(i) = mod(i, 2)
  call ieee_set_flag(ieee_divide_by_zero, .false.)
  where (y /= 0) y = 1/y
  call ieee_get_flag(ieee_divide_by_zero, raised)
  print *, raised, y, ieee_class(y(1)) == ieee_positive_normal
  wide = 0.1_10
  forall (i = 1:5) huge_ones(i) = 2_16**90 + mod(2*i, 5)
  print *, wide, minval(huge_ones), maxloc(huge_ones)
end program
