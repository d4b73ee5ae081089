! An indirect subscript is tested even if its array has no mapping.
! RUN: ccopt build -q %s -o %t
! RUN: echo 0 1 2 3 3 2 1 9 | %t | FileCheck %s --check-prefix=INSIDE
! RUN: echo 0 1 2 4 3 2 1 9 | not %t 2>&1 | FileCheck %s --check-prefix=ABOVE
! RUN: echo 0 1 2 3 3 -1 1 9 | not %t 2>&1 | FileCheck %s --check-prefix=BELOW
program tables
  integer :: a(8), ix(8), table(0:3), i
  !HPF$ DISTRIBUTE (BLOCK) :: a, ix
  read *, ix
  table = [5, 6, 7, 8]
  a = 0
  do i = 1, 8
    ! ABOVE: tables.f90:[[@LINE+2]]: error: the index 4 is outside the bounds (0:3) of 'table'
    ! BELOW: tables.f90:[[@LINE+1]]: error: the index -1 is outside the bounds (0:3) of 'table'
    if (ix(i) < 9) a(i) = table(ix(i))
  end do
  call add(table, table)
  ! INSIDE: 15 18 21 24 24 21 18 0
  print *, a
contains
  subroutine add(open, old)
    integer :: open(0:*), old(1)
    do i = 1, 7
      a(i) = a(i) + open(ix(i)) + old(ix(i) + 1)
    end do
  end subroutine add
end program tables
