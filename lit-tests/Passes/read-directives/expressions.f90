! RUN: ccopt analyze %s --emit hlfir | ccopt-opt --read-directives | FileCheck %s --implicit-check-not=ccopt_hpf_
subroutine solve(a, n, k)
  real :: a(n, n)
  ! CHECK: hpf.directive.processors "p" (1:2, 1:2)
  !HPF$ PROCESSORS p(2, 2)
  ! CHECK: hpf.directive.template "t" (0:s0, 1:s1) [%
  !HPF$ TEMPLATE t(0:n, 2 * n)
  ! CHECK: hpf.directive.distribute "t" as (cyclic(s0), block) onto "p" [%
  !HPF$ DISTRIBUTE t(CYCLIC(k), BLOCK) ONTO p
  ! CHECK: hpf.directive.align "a" (%{{.*}}) with "t" at (d1 - 1, d0 * 2)
  !HPF$ ALIGN a(i, j) WITH t(j - 1, 2 * i)
end
