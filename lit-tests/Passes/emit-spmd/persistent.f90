! A stencil whose size is read at run time derives its plans and is scheduled as often in 50 steps as
! in 4, and sends what the one of constant size sends.
! RUN: ccopt build -n 6 --fallback=error -cpp -DSIZE=given %s -o %t.read
! RUN: ccopt build -n 6 --fallback=error -cpp -DSIZE=40 %s -o %t.constant
! RUN: flang -O0 -cpp -DSIZE=40 %s -o %t.serial && echo 40 50 | %t.serial > %t.expected
! RUN: echo 40 4 | env CCOPT_RUN_REPORT=%t.short.json %t.read
! RUN: echo 40 50 | env CCOPT_RUN_REPORT=%t.long.json %t.read | diff %t.expected -
! RUN: echo 40 50 | env CCOPT_RUN_REPORT=%t.constant.json %t.constant | diff %t.expected -
! RUN: cat %t.short.json %t.long.json %t.constant.json | FileCheck %s

! CHECK: "schedules":1,"plans":[[PLANS:[0-9]]],
! CHECK: {"traffic":[[TRAFFIC:[^r]*(rc[^r]*)*]]reconfigurations":
! CHECK-SAME: "schedules":1,"plans":[[PLANS]],
! CHECK: {"traffic":[[TRAFFIC]]reconfigurations":
! CHECK-SAME: "schedules":0,"plans":[[PLANS]],

program persistent
  integer :: given, steps
  read *, given, steps
  call relax(given, steps)
end

subroutine relax(given, steps)
  integer :: given, steps, i, j
  integer :: u(SIZE, SIZE), v(SIZE, SIZE)
!HPF$ DISTRIBUTE (BLOCK, BLOCK) :: u, v
  forall (i = 1:SIZE, j = 1:SIZE) u(i, j) = i * i + 3 * j
  do i = 1, steps
    v(2:SIZE-1, 2:SIZE-1) = u(:SIZE-2, 2:SIZE-1) + u(3:, 2:SIZE-1) + u(2:SIZE-1, :SIZE-2) + u(2:SIZE-1, 3:)
    u(2:SIZE-1, 2:SIZE-1) = mod(v(2:SIZE-1, 2:SIZE-1), 1009)
  end do
  print *, sum(u)
end
