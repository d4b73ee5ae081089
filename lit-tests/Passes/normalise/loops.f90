! RUN: ccopt analyze %s --emit read-directives | ccopt-opt --normalise=ranks=3 | FileCheck %s
! CHECK: hpf.ranks = 3
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
! flang makes branches of a loop with a jump in it.
! CHECK-NOT: cf.br
! CHECK: fir.do_loop
! CHECK-NOT: iter_args
! CHECK: hlfir.designate
do 10 i = 1, 20
  if (i == 3) goto 10
  a(i) = i
10 continue
end
