! RUN: ccopt build -q --check %s -o %t
! RUN: echo 0 | %t | FileCheck %s --check-prefix=RIGHT
! RUN: echo 1 | not %t 2>&1 | FileCheck %s --check-prefix=WHERE
! RUN: echo 2 | not %t 2>&1 | FileCheck %s --check-prefix=FORALL
! RUN: echo 3 | not %t 2>&1 | FileCheck %s --check-prefix=VECTOR
! RUN: echo 4 | not %t 2>&1 | FileCheck %s --check-prefix=PART
! RUN: echo 5 | not %t 2>&1 | FileCheck %s --check-prefix=LETTER
! RUN: echo 6 | not %t 2>&1 | FileCheck %s --check-prefix=WHOLE
program storage
  type pair
    integer :: first, second
  end type
  type(pair) :: pairs(4), own
  integer :: a(4), q(3, 4), wrong, i, k
  integer, allocatable :: work(:)
  character(3) :: words(4)
  !HPF$ DISTRIBUTE (BLOCK) :: a, pairs, words
  !HPF$ DISTRIBUTE q(*, BLOCK)
  read *, wrong
  q = 1
  pairs = pair(1, 2)
  words = 'abc'
  !HPF$ INDEPENDENT, NEW(own, work)
  do i = 1, 4
    work = twice(3)
    ! WHERE: storage.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT: {{.*}} in 'q'
    where (work > 0) q(:, at(i, 1)) = work
    ! FORALL: storage.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT: iteration 2 sets what iteration 1 set
    forall (k = 1:2) q(k, at(i, 2)) = i
    ! VECTOR: storage.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT: iteration 2 sets what iteration 1 set
    a([at(i, 3)]) = i
    ! PART: storage.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT: {{.*}} in 'pairs'
    own = pairs(at(i, 4))
    pairs(i)%second = own%second + i
    own%second = 0
    words(i)(2:3) = 'xy'
    ! LETTER: storage.f90:[[@LINE+1]]: error: {{.*}} is not INDEPENDENT: {{.*}} in 'words'
    words(at(i, 5)) = 'z'
  end do
  work = [0]
  ! Each iteration gets the same memory from the heap, for the copy of its row and in the callee.
  !HPF$ INDEPENDENT
  do i = 1, 3
    call reverse(q(i, :))
    ! WHOLE: storage.f90:[[@LINE+1]]: error: {{.*}} iteration 2 reads what iteration 1 set {{.*}} in 'work'
    if (wrong == 6) work = work + 1
  end do
  ! RIGHT: 4 4 6 3 3 6 2 2 6 1 1 6 3 4 5 6
  print *, q, pairs%second
contains
  pure integer function at(i, statement)
    integer, intent(in) :: i, statement
    at = merge(1, i, statement == wrong)
  end function

  pure function twice(n)
    integer, intent(in) :: n
    integer :: twice(n)
    twice = 2 * n
  end function

  pure subroutine reverse(row)
    integer, intent(inout) :: row(4)
    integer, allocatable :: inline(:), sourced(:)
    integer :: j
    allocate (inline(4))
    allocate (sourced, source=row)
    do j = 1, 4
      inline(j) = sourced(5 - j)
      sourced(5 - j) = 0
    end do
    row = inline
  end subroutine
end program storage
