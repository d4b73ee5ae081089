! A program ends with its own status and says so once, after all that it printed.
! RUN: ccopt build -n 3 %s -o %t && flang -O0 %s -o %t.serial
! RUN: bash -c 'for how in 1 2 3 4 5 6; do echo $how | %t.serial; echo $?; done' > %t.expected 2> %t.said
! RUN: bash -c 'for how in 1 2 3 4 5 6; do echo $how | %t; echo $?; done' 2> %t.errors | diff %t.expected -
! RUN: diff %t.said %t.errors

program endings
  implicit none
  integer :: how, a(9), i
!HPF$ DISTRIBUTE a(BLOCK)
  read *, how
  forall (i = 1:9) a(i) = i
  print *, sum(a)
  if (how == 1) stop
  if (how == 2) stop 7
  if (how == 3) error stop 'no convergence'
  if (how == 4) call exit(5)
  if (how == 5) call give_up(a(9))
  print *, 'the end'
contains
  subroutine give_up(code)
    integer, value :: code
    error stop code
  end subroutine
end program
