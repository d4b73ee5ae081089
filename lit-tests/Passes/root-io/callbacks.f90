! A procedure that foreign code calls back runs on rank 0, and the other ranks learn what it sets.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: clang -c %S/Inputs/foreign.c
! RUN: flang -O0 -cpp %S/Inputs/witness.f90 %s foreign.o -o serial && ./serial > expected
! RUN: ccopt run -n 3 -cpp %S/Inputs/witness.f90 %s foreign.o | diff expected -
! RUN: not ccopt build -cpp -DMAPPED %S/Inputs/witness.f90 %s foreign.o -o refused 2>&1 | FileCheck %s --check-prefix=MAPPED
! RUN: not ccopt build -cpp -DGROWS %S/Inputs/witness.f90 %s foreign.o -o refused 2>&1 | FileCheck %s --check-prefix=GROWS

! MAPPED: on rank 0 alone, so it cannot use a mapped array
! GROWS: the other ranks cannot be given what it sets in 'history'

program callbacks
  use witness
  common /tally/ calls, total
  external visit
  calls = 0
  total = 0
  call thrice(visit)
  call visit(4)
  call show(int(calls + 1000 * total))
end

subroutine visit(number)
  use witness
  common /tally/ calls, total
  integer, allocatable, save :: history(:)
  call random_number(x)
  print *, number
  calls = calls + 1
  total = total + x
#ifdef MAPPED
  call show(number)
#endif
#ifdef GROWS
  history = [number]
#endif
end
