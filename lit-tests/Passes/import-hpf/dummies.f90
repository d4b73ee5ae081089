! A dummy is remapped only when its mapping differs from its actual's.
! RUN: ccopt analyze -n 4 %s --emit import-hpf | FileCheck %s
program dummies
  real :: a(40)
  !HPF$ DISTRIBUTE a(BLOCK)
  ! CHECK-LABEL: func.func @_QQmain
  ! CHECK: %[[A:.*]] = hpf.allocate
  ! CHECK-NOT: hpf.allocate
  ! CHECK-NOT: fir.call @_QP
  ! CHECK: hpf.element %[[A]]
  call alike(a, 40)

  ! CHECK: hpf.distribute "x" (1:{{.*}}) as (cyclic
  ! CHECK: %[[X:.*]] = hpf.allocate
  ! CHECK: hpf.element %[[A]]
  ! CHECK: hpf.element %[[X]]
  ! CHECK: arith.mulf
  ! CHECK: hpf.element %[[X]]
  ! CHECK: hpf.element %[[A]]
  ! CHECK: hpf.free %[[X]]
  call unlike(a, 40)
end

subroutine alike(x, n)
  real :: x(n)
  !HPF$ DISTRIBUTE x(BLOCK)
  x = x + 1
end

subroutine unlike(x, n)
  real :: x(n)
  !HPF$ DISTRIBUTE x(CYCLIC)
  x = x * 2
end
