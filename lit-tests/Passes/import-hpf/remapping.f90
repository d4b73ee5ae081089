! A mapping on which all paths agree is known, and dead data is not copied.
! RUN: ccopt analyze -n 4 %s --emit import-hpf | FileCheck %s
program remapping
  real :: a(8, 8)
  integer :: step
  !HPF$ DYNAMIC, DISTRIBUTE(BLOCK, *) :: a
  ! CHECK-NOT: hpf.inherit
  ! CHECK: hpf.bind
  do step = 1, 5
    a = a + 1
    !HPF$ REDISTRIBUTE a(*, BLOCK)
    a = a * 2
    !HPF$ REDISTRIBUTE a(BLOCK, *)
  end do
  print *, a

  ! CHECK: hpf.distribute "a" (1:8, 1:8) as (cyclic, *)
  ! CHECK-NOT: hpf.element
  ! CHECK: hpf.free
  !HPF$ REDISTRIBUTE a(CYCLIC, *)
  a = 0
  if (step > command_argument_count()) then
    !HPF$ REDISTRIBUTE a(*, CYCLIC)
  end if
  ! CHECK: hpf.inherit "a" (1:8, 1:8)
  print *, a
end
