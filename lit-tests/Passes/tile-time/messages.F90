! A batch of steps has one exchange for each distributed dimension, and small arrays keep one for each step.
! On 8 ranks, 12 steps have 24 messages each. In batches of 4 steps they have a quarter of those.
! RUN: ccopt run -n 8 -DN=60 --cache 100000 %s 2>&1 | FileCheck %s --check-prefix=TILED
! RUN: ccopt run -n 8 -DN=60 %s 2>&1 | FileCheck %s --check-prefix=SMALL
! RUN: ccopt analyze -n 8 -DN=60 --cache 100000 --emit tile-time %s | FileCheck %s --check-prefix=REMARK
! TILED: traffic: 72 messages
! SMALL: traffic: 288 messages
! REMARK: 4 steps at a time run on each tile [tile-time]
real(8) :: u(N, N, N)
!HPF$ DISTRIBUTE u(BLOCK, BLOCK, BLOCK)
u = 1
do k = 1, 12
  u(2:N-1, 2:N-1, 2:N-1) = (u(:N-2, 2:N-1, 2:N-1) + u(3:, 2:N-1, 2:N-1) + u(2:N-1, :N-2, 2:N-1) &
                            + u(2:N-1, 3:, 2:N-1) + u(2:N-1, 2:N-1, :N-2) + u(2:N-1, 2:N-1, 3:)) / 6
end do
end
