! RUN: ccopt analyze -n 4 %s --emit import-hpf | ccopt-opt --parallelize | FileCheck %s
program homes
  real :: a(20, 20), b(20), c(20), t, s
  integer :: i, j
  !HPF$ DISTRIBUTE a(*, BLOCK)
  !HPF$ DISTRIBUTE b(BLOCK)
  !HPF$ DISTRIBUTE c(CYCLIC)

  ! A recurrence along a collapsed dimension stays on its owner.
  ! CHECK: hpf.parallel (1:20) home %{{.*}} (1, d0)
  ! CHECK-NEXT: hpf.access read %{{.*}} (d1 - 1, d0) for (1:20, 2:20) local
  ! CHECK-NEXT: hpf.access write %{{.*}} (d1, d0) for (1:20, 2:20) local
  ! CHECK: hpf.for 0
  ! CHECK: fir.do_loop
  do j = 1, 20
    do i = 2, 20
      a(i, j) = a(i - 1, j) + 1
    end do
  end do

  ! Statements with different owners are split, and each computes t.
  ! CHECK: hpf.parallel (1:20)
  ! CHECK-NEXT: hpf.access write %{{.*}} (d0) for (1:20) local
  ! CHECK: math.sqrt
  ! CHECK: hpf.parallel (1:20)
  ! CHECK-NEXT: hpf.access read %{{.*}} (d0) for (1:20) :
  ! CHECK-NEXT: hpf.access write %{{.*}} (d0) for (1:20) local
  ! CHECK: math.sqrt
  do i = 1, 20
    t = sqrt(real(i))
    b(i) = t
    c(i) = b(i) + t
  end do

  ! A branch on the index narrows a summary.
  ! CHECK: hpf.access read %{{.*}} (d0 - 1) for (6:20)
  do i = 1, 20
    if (i > 5) c(i) = b(i - 1)
  end do

  ! CHECK: hpf.parallel (1:20)
  ! CHECK-DAG: hpf.reduction sum
  ! CHECK-DAG: hpf.last_value
  s = 0
  do i = 1, 20
    t = c(i)
    s = s - t
  end do
  print *, s, t
  ! CHECK-NOT: hpf.remark
end
