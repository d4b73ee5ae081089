! RUN: ccopt analyze -n 4 %s 2>&1 | FileCheck %s
program remarks
  integer :: a(20), b(20), rows(20, 5), work(3, 20), i, k
  !HPF$ DISTRIBUTE (BLOCK) :: a, b
  !HPF$ DISTRIBUTE rows(BLOCK, *)
  read *, a, k
  do i = 2, 20
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: serial: ranks take turns in this loop, because it is a recurrence in 'a'
    a(i) = a(i - 1) + 1
  end do
  do i = 2, 20
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: fallback: {{.*}} an iteration may use an element of 'a' that an earlier one set
    a(i) = a(21 - i) + a(i - 1)
  end do
  do i = 2, 20
    work = i
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: fallback: {{.*}} an iteration may use an element of 'a' that an earlier one set
    a(i) = a(21 - i) + a(i - 1) + work(2, i)
  end do
  do i = 1, 20
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: fallback: {{.*}} it does input or output
    a(i) = k + sum(work(:, a(i)))
    print *, k
  end do
  do i = 1, 20
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: inspected: an inspector finds the elements of 'a'
    b(i) = a(a(i))
  end do
  do i = 1, 20
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: fallback: {{.*}} its number of iterations is not known when it starts
    if (b(i) < 0) exit
  end do
  do i = 2, 20
    ! CHECK-DAG: remarks.f90:[[@LINE+1]]: serial: ranks take turns
    rows(i, :) = rows(21 - i, :) + 1
  end do
  ! CHECK-DAG: remarks.f90:[[@LINE+1]]: buffered: {{.*}} 'b' is flattened or reshaped
  do k = 0, 3
    do i = 1, 5
      b(i + 5 * k) = a(i + 5 * k)
    end do
  end do
  ! CHECK-DAG: remarks.f90:[[@LINE+1]]: widened: a subscript of 'a' is not linear
  forall (i = 5:20) b(i) = a(i / 5)
  ! CHECK-DAG: remarks.f90:[[@LINE+1]]: fallback: every rank gets a whole copy of a mapped array that is an argument of RESHAPE
  print *, reshape(b, [4, 5]), rows
end
