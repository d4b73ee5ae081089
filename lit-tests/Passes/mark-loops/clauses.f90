! RUN: ccopt analyze -n 4 %s --emit copy-procedures | ccopt-opt --mark-loops \
! RUN:   | FileCheck %s --implicit-check-not=hpf.directive.independent --implicit-check-not=hpf.directive.on_home
real :: a(20), b(20), total
!HPF$ DISTRIBUTE (BLOCK) :: a, b
! CHECK: fir.do_loop {{.*}}hpf.independent, hpf.reduction = "_QFEtotal"
! CHECK: fir.load {{.*}}hpf.on_home
!HPF$ INDEPENDENT, REDUCTION(total)
do i = 2, 20
  !HPF$ ON HOME(b(i - 1))
  total = total + a(i) * b(i - 1)
end do
end
