! ranks: 1 3
! MAXVAL and MINVAL of reals, where no element is a finite number.
program extremes
  implicit none
  real(8) :: a(7), zero
  !HPF$ DISTRIBUTE a(BLOCK)

  zero = command_argument_count()
  a = zero / zero
  print *, maxval(a), minval(a), maxval(a, mask=a > 0)
  a(7) = -1 / zero
  print *, maxval(a), minval(-a), maxval(a(:6)), maxval(a(3:2))
  a(4) = 2
  print *, maxval(a), minval(a)
end program extremes
