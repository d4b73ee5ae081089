! RUN: ccopt analyze -n 4 %s --emit mark-loops | ccopt-opt --bind-storage \
! RUN:   | FileCheck %s --implicit-check-not=hpf.directive
real, allocatable :: a(:)
!HPF$ DISTRIBUTE a(CYCLIC)
read *, n
! CHECK: [[MAPPING:%[0-9]+]] = hpf.distribute "a" (1:s0) as (cyclic
! CHECK: [[ARRAY:%[0-9]+]] = hpf.allocate [[MAPPING]]
allocate (a(n))
! The handle is followed to its one array.
! CHECK: hpf.stands_for %{{.*}}, [[ARRAY]]
a = 1
end
