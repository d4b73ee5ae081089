! LLVM vectorises the inner loop under each format, and needs no test at run time for overlap.
! RUN: ccopt build -n 4 --emit llvm %s | FileCheck %s --implicit-check-not=memcheck

! CHECK-LABEL: define {{.*}} @stencil_
! CHECK: fmul {{.*}}x double>
subroutine stencil(n, total)
  integer :: n
  real(8) :: u(n, n), v(n, n), total
!HPF$ DISTRIBUTE (BLOCK, BLOCK) :: u, v
  u = total
  v(2:n-1, 2:n-1) = 0.25d0 * (u(:n-2, 2:n-1) + u(3:, 2:n-1) + u(2:n-1, :n-2) + u(2:n-1, 3:))
  total = v(2, 2)
end

! CHECK-LABEL: define {{.*}} @dealt_
! CHECK: fmul {{.*}}x double>
subroutine dealt(n, total)
  integer :: n
  real(8) :: u(n), v(n), total
!HPF$ DISTRIBUTE (CYCLIC) :: u, v
  u = total
  v(2:) = u(2:) * u(:n-1)
  total = v(2)
end

! CHECK-LABEL: define {{.*}} @blocks_
! CHECK: fmul {{.*}}x double>
subroutine blocks(n, total)
  integer :: n
  real(8) :: u(n), v(n), total
!HPF$ DISTRIBUTE (CYCLIC(100)) :: u, v
  u = total
  v(2:) = u(2:) * u(:n-1)
  total = v(2)
end

program speed
  real(8) :: total
  read *, n, total
  call stencil(n, total)
  call dealt(n, total)
  call blocks(n, total)
end
