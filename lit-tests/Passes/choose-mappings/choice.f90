! RUN: ccopt analyze --auto %s 2>&1 | FileCheck %s --implicit-check-not=fallback

! The printed directives, pasted in, give the same run.
! RUN: ccopt analyze --auto %s 2>&1 | sed -n 's/.*: mapping: //p' > %t.directives
! RUN: sed '/^  integer :: i/r %t.directives' %s > %t.f90
! RUN: ccopt run --auto %s 2>&1 | grep -e '^ [0-9]' -e ^traffic > %t.auto
! RUN: ccopt run %t.f90 2>&1 | grep -e '^ [0-9]' -e ^traffic | diff %t.auto -
program choice
  ! CHECK-DAG: mapping: !HPF$ DISTRIBUTE a(*,BLOCK)
  ! CHECK-DAG: mapping: !HPF$ DISTRIBUTE turned(BLOCK,*)
  real(8) :: a(200, 200), turned(200, 200), own(200, 200)
  !HPF$ DISTRIBUTE own(CYCLIC, *)
  integer :: i, j, step

  forall (i = 1:200, j = 1:200) a(i, j) = mod(i + 2 * j, 7)
  own = 1
  ! CHECK-DAG: choice.f90:[[@LINE+1]]: ordered: this loop keeps its order, because
  do step = 1, 20
    do j = 1, 200
      do i = 2, 200
        a(i, j) = mod(a(i, j) + a(i - 1, j), 7d0)
      end do
    end do
    turned = transpose(a)
    a = mod(a + transpose(turned), 5d0)
    own = own + 1
  end do
  print *, sum(a), sum(turned), sum(own)
end program choice
