! RUN: ccopt analyze %s 2>&1 | FileCheck %s
! RUN: ccopt analyze %s --comm=dsm 2>&1 | FileCheck %s --check-prefix=DSM --implicit-check-not=inspected
! RUN: not ccopt analyze %s --block=48 2>&1 | FileCheck %s --check-prefix=BLOCK
! BLOCK: invalid value '48' for '--block

! RUN: ccopt build -q %s -o %t
! RUN: echo 1 2 3 4 5 6 7 9 | not %t 2>&1 | FileCheck %s --check-prefix=BOUNDS
! RUN: ccopt build -q %s -o %t --comm=dsm
! RUN: echo 1 2 3 4 5 6 7 9 | not %t 2>&1 | FileCheck %s --check-prefix=BOUNDS
! RUN: ccopt build -q %s -o %t --backend=mpi
! RUN: echo 1 2 3 4 5 6 7 9 | not mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefix=BOUNDS
program irregular
  integer :: a(8), b(8), ix(8), i, j
  !HPF$ DISTRIBUTE (BLOCK) :: a, b, ix
  read *, ix
  a = 1
  ! CHECK-DAG: irregular.f90:[[@LINE+3]]: inspected: {{.*}} elements of 'a' {{.*}} again only if 'ix' has been set
  ! DSM-DAG: irregular.f90:[[@LINE+2]]: shared: this loop has 'a' in shared memory
  ! BOUNDS: irregular.f90:[[@LINE+1]]: error: the element (9) is outside the bounds (1:8)
  b = a(ix)
  !HPF$ INDEPENDENT, NEW(j)
  do i = 1, 8
    j = i
    ! CHECK-DAG: irregular.f90:[[@LINE+1]]: shared: {{.*}} because elements of 'ix' decide which others are used
    do while (ix(j) < j)
      j = ix(j)
    end do
    a(i) = j
  end do
  print *, a, b
end program irregular
