! Offsets from a constant table need a halo and no inspector. Three boundaries carry one element each way.
! RUN: ccopt run -n 4 %s 2>&1 | FileCheck %s --implicit-check-not=inspected
! CHECK: traffic: 6 messages, 24 bytes
integer, parameter :: offsets(3) = [-1, 0, 1]
integer :: q
real :: a(40), b(40, 3)
!HPF$ DISTRIBUTE a(BLOCK)
!HPF$ ALIGN b(i, *) WITH a(i)
a = 1
do i = 2, 39
  do q = 1, 3
    b(i, q) = a(i + offsets(q))
  end do
end do
end
