! An exception that one rank raises is signalling on all.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %S/Inputs/witness.f90 %s -o serial && echo 9 | ./serial > expected
! RUN: echo 9 | ccopt run -n 3 %S/Inputs/witness.f90 %s | diff expected -

program flags
  use ieee_exceptions
  use witness
  implicit none
  real :: a(9)
!HPF$ DISTRIBUTE a(BLOCK)
  integer :: i, pole
  logical :: raised(2)
  read *, pole
  forall (i = 1:9) a(i) = 1. / (i - pole)
  call ieee_get_flag([ieee_divide_by_zero, ieee_overflow], raised)
  call show_flag(raised(1))
  call show_flag(raised(2))
  call ieee_set_flag(ieee_divide_by_zero, .false.)
  call ieee_get_flag(ieee_divide_by_zero, raised(1))
  call show_flag(raised(1))
  print *, a(1)
end program
