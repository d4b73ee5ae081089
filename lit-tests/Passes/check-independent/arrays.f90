! RUN: ccopt build -q --check %s -o %t
! RUN: echo 0 0 | %t | FileCheck %s --check-prefix=RIGHT
! RUN: echo 1 0 | not %t 2>&1 | FileCheck %s --check-prefix=SECTION
! RUN: echo 0 1 | not %t 2>&1 | FileCheck %s --check-prefix=OUTER
program arrays
  integer :: a(3, 4), work(3), sums(4), total, i, j, back, shared
  !HPF$ DISTRIBUTE a(*, BLOCK)
  read *, back, shared
  a = 1
  total = 0
  sums = 0
  !HPF$ INDEPENDENT, NEW(work, i), REDUCTION(total)
  do j = 2, 4
    ! SECTION: arrays.f90:[[@LINE+1]]: error: {{.*}} iteration 3 reads what iteration 2 set {{.*}} in 'a'
    work = a(:, j - back) * j
    a(:, j) = work
    !HPF$ INDEPENDENT
    do i = 1, 3
      total = total + a(i, j)
    end do
  end do
  ! An inner loop's clause does not excuse the loop around it.
  !HPF$ INDEPENDENT, NEW(i)
  do j = 1, 4
    !HPF$ INDEPENDENT, REDUCTION(sums)
    do i = 1, 3
      ! OUTER: arrays.f90:[[@LINE+1]]: error: the loop at arrays.f90:[[@LINE-3]] is not INDEPENDENT
      sums(max(1, j - shared)) = sums(max(1, j - shared)) + a(i, j)
    end do
  end do
  ! RIGHT: 27 3 6 9 12
  print *, total, sums
end program arrays
