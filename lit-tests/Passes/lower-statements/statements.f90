! Each kind of statement becomes loops over elements.
! RUN: ccopt analyze -n 4 %s --emit expand-intrinsics | ccopt-opt --lower-statements | FileCheck %s
program statements
  real :: a(0:9), b(10)
  integer :: i
  ! CHECK: hpf.distribute "t" (1:30) as (cyclic(2))
  ! CHECK: hpf.align "a" (0:9) with %{{.*}} (d0 * 3 + 1)
  ! CHECK-NEXT: %[[A:.*]] = hpf.allocate
  ! CHECK: hpf.align "b" (1:10) with %{{.*}} (-d0 + 11)
  ! CHECK-NEXT: %[[B:.*]] = hpf.allocate
  !HPF$ TEMPLATE t(30)
  !HPF$ DISTRIBUTE t(CYCLIC(2))
  !HPF$ ALIGN a(i) WITH t(3*i+1)
  !HPF$ ALIGN b(i) WITH t(11-i)

  ! CHECK: hpf.stream update %[[A]] (d0 * 2 - 2) for (1:5)
  read *, a(::2)

  ! It reads only what it has not yet written, so it needs no copy.
  ! CHECK-NOT: hpf.allocate
  ! CHECK: fir.do_loop {{.*}}hpf.independent
  ! CHECK: hpf.element %[[A]]
  ! CHECK: hpf.element %[[A]]
  a(0:8) = a(1:9)

  ! CHECK: %[[COPY:.*]] = hpf.allocate
  ! CHECK: hpf.element %[[A]]
  ! CHECK: hpf.element %[[COPY]]
  ! CHECK: hpf.element %[[COPY]]
  ! CHECK: hpf.element %[[A]]
  ! CHECK: hpf.free %[[COPY]]
  a(1:9) = a(0:8)

  ! CHECK: hpf.element %[[A]]
  ! CHECK: fir.if
  ! CHECK: hpf.element %[[B]]
  ! CHECK: hpf.modulo
  ! CHECK: hpf.element %[[A]]
  where (a > 0) b = cshift(a, 3)

  ! CHECK-NOT: hlfir.sum
  ! CHECK: hpf.element %[[B]]
  ! CHECK: arith.addf
  print *, sum(b)
end
