! One array of results moves, in place of three of operands.
! RUN: ccopt run %s --report %t.txt 2>&1 | FileCheck %s --check-prefixes=CHECK,WITH
! RUN: FileCheck %s --check-prefix=REMARK < %t.txt
! RUN: ccopt run %s --disable relocate 2>&1 | FileCheck %s --check-prefixes=CHECK,WITHOUT
program relocate
  integer :: a(64), b(64), c(64), d(64), i
  !HPF$ DISTRIBUTE a(CYCLIC)
  !HPF$ DISTRIBUTE (BLOCK) :: b, c, d
  forall (i = 1:64) b(i) = i
  c = b + 1
  d = 2
  ! REMARK: relocate.f90:[[@LINE+1]]: optimised: {{.*}} [relocate]
  a = b * c + d
  ! CHECK: 4162
  print *, a(64)
  ! 48 of the elements change ranks, and the printed one goes to rank 0.
  ! WITH: traffic: {{.*}} 196 bytes
  ! WITHOUT: traffic: {{.*}} 580 bytes
end program relocate
