! RUN: ccopt analyze -n 4 %s --emit normalise | ccopt-opt --find-mapped | FileCheck %s
! A directive holds wherever its COMMON block is declared, under any name.
! CHECK-LABEL: func.func @_QQmain
! CHECK: hlfir.declare {{.*}}hpf.mapped = [[KEY:"[^"]*"]]{{.*}}"_QFEa"
! CHECK: hlfir.declare {{.*}}hpf.replicated{{.*}}"_QFEe"
! CHECK-LABEL: func.func @_QPclear
! CHECK: hlfir.declare {{.*}}hpf.mapped = {{.*}}"_QFclearEb"
! CHECK: hpf.remark "replicated" "'e' stays on every rank, because {{.*}}EQUIVALENCE
real :: a(20), e(20), f(20)
common /field/ a
equivalence (e, f)
!HPF$ DISTRIBUTE (BLOCK) :: a, e
e = 1
call clear
end

subroutine clear
  real :: b(20)
  common /field/ b
  b = 0
end
