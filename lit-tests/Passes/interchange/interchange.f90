! RUN: ccopt analyze -n 4 %s --emit import-hpf | ccopt-opt --interchange > %t
! RUN: FileCheck %s < %t
! RUN: FileCheck %s --check-prefix REMARK --implicit-check-not='[interchange]' < %t
integer :: a(20, 30), i, j
!HPF$ DISTRIBUTE a(*, CYCLIC)
! CHECK: fir.do_loop [[J:%[a-z0-9]+]] = {{.*}} to %c30
! CHECK-NEXT: fir.do_loop [[I:%[a-z0-9]+]] = {{.*}} to %c20
! CHECK: hpf.element %{{.*}}[[[I]], [[J]]]
! REMARK: the loops run down the columns of 'a' [interchange]
forall (i = 1:20, j = 1:30) a(i, j) = i - j
! The other order would read new values.
! CHECK: fir.do_loop [[I:%[a-z0-9]+]] =
! CHECK: fir.do_loop [[J:%[a-z0-9]+]] =
! CHECK: hpf.element %{{.*}}[[[I]], [[J]]]
do i = 1, 19
  do j = 2, 30
    a(i, j) = a(i + 1, j - 1)
  end do
end do
print *, a
end
