! RUN: ccopt build -q --check %s -o %t
! RUN: echo 8 7 6 5 4 3 2 1 0 0 | %t | FileCheck %s --check-prefix=RIGHT
! RUN: echo 8 7 6 5 4 7 2 1 0 0 | not %t 2>&1 | FileCheck %s --check-prefix=WRITES
! RUN: echo 8 7 6 5 4 3 2 1 1 0 | not %t 2>&1 | FileCheck %s --check-prefix=READS
! RUN: echo 8 7 6 5 4 3 2 1 0 1 | not %t 2>&1 | FileCheck %s --check-prefix=CALL
program loops
  integer :: a(0:8), ix(8), i, t, total, back, shared
  !HPF$ DISTRIBUTE (BLOCK) :: a, ix
  read *, ix, back, shared
  a = 0
  total = 0
  !HPF$ INDEPENDENT, NEW(t), REDUCTION(total)
  do i = 1, 8
    t = i * i
    total = total + t
    ! WRITES: loops.f90:[[@LINE+1]]: error: the loop at loops.f90:[[@LINE-3]] is not INDEPENDENT: iteration 6 sets what iteration 2 set {{.*}} in 'a'
    a(ix(i)) = t
  end do
  !HPF$ INDEPENDENT
  do i = 1, 8
    ! READS: loops.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT: iteration 2 {{.*}} iteration 1 set
    a(i) = a(i - back) + 1
  end do
  !HPF$ INDEPENDENT
  do i = 1, 8
    call double(a(i - i * shared))
  end do
  ! RIGHT: 204 0 130 100 74 52 34 20 10 4
  print *, total, a
contains
  pure subroutine double(x)
    integer, intent(inout) :: x
    ! CALL: loops.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT
    x = 2 * x
  end subroutine
end program loops
