! RUN: ccopt analyze -n 4 %s --emit find-mapped | ccopt-opt --copy-procedures | FileCheck %s
! RUN: ccopt analyze -n 4 %s --emit copy-procedures | ccopt-opt --hpf-pipeline
! RUN: ccopt analyze -n 4 %s --emit copy-procedures | sed 's/handles = array<i64: 0>/handles = array<i64: 9>/' \
! RUN:   | not ccopt-opt --mark-loops --bind-storage --expand-intrinsics --lower-statements 2>&1 | FileCheck %s --check-prefix EDITED
! EDITED: hpf.handles must name array arguments
! CHECK-LABEL: func.func @_QQmain
real :: a(20), plain(20)
!HPF$ DISTRIBUTE a(BLOCK)
! CHECK-NOT: fir.call @_QFPclear
! CHECK: hlfir.declare {{.*}}hpf.dummy
call clear(a)
! An ordinary array needs no copy of the procedure.
! CHECK: fir.call @_QFPclear
call clear(plain)
! CHECK: fir.call {{.*}}hpf.handles = array<i64: 0>
call halve(a, 3)
contains
subroutine clear(x)
  real :: x(20)
  x = 0
end subroutine

recursive subroutine halve(x, times)
  real :: x(:)
  integer :: times
  x = x / 2
  if (times > 1) call halve(x, times - 1)
end subroutine
end
