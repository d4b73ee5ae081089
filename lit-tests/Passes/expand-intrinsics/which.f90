! RUN: ccopt analyze -n 4 %s --emit bind-storage | ccopt-opt --expand-intrinsics | FileCheck %s
integer :: a(8, 8), b(8, 8), plain(8, 8)
!HPF$ DISTRIBUTE (*, BLOCK) :: a, b
! CHECK-NOT: hlfir.transpose
! CHECK: hlfir.elemental
b = transpose(a)
! CHECK-NOT: hlfir.maxval
! CHECK: fir.do_loop
n = maxval(b)
! Ordinary arrays are left to flang.
! CHECK: hlfir.transpose
! CHECK: hlfir.maxval
plain = transpose(plain)
n = maxval(plain)
end
