! An intrinsic without a parallel form gets a whole copy, and its array stays mapped.
! RUN: ccopt run %s -n 3 2>&1 | FileCheck %s --implicit-check-not=replicated

! CHECK: 3 1 4 9 16 25
! CHECK-DAG: fallback: every rank gets a whole copy of a mapped array that is an argument of FINDLOC
! CHECK-DAG: fallback: every rank gets a whole copy of a mapped array that is used in an array constructor
integer, allocatable :: a(:)
!hpf$ distribute a(block)
a = [1, 4, 9, 16]
a = [a, 25]
print *, findloc(a, 9), a
end
