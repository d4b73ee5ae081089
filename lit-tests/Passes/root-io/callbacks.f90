! A procedure that foreign code calls back runs on rank 0, and the other ranks learn what it sets.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: clang -c %S/Inputs/foreign.c
! RUN: flang -O0 -cpp %S/Inputs/witness.f90 %s foreign.o -o serial && ./serial > expected
! RUN: ccopt run -n 3 -cpp %S/Inputs/witness.f90 %s foreign.o | diff expected -
! RUN: flang -O0 -cpp -DMAPPED %S/Inputs/witness.f90 %s foreign.o -o serial && ./serial > expected.mapped
! RUN: ccopt run -n 3 -cpp -DMAPPED %S/Inputs/witness.f90 %s foreign.o 2> remarks | diff expected.mapped -
! RUN: FileCheck %s --check-prefix=MAPPED < remarks
! RUN: ccopt run -n 3 -cpp -DGROWS %S/Inputs/witness.f90 %s foreign.o 2> remarks | diff expected -
! RUN: FileCheck %s --check-prefix=GROWS < remarks

! MAPPED: replicated: {{.*}} runs this procedure on rank 0 alone
! GROWS: replicated: {{.*}} cannot follow what it allocates or points at in 'history'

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
