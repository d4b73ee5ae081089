! RUN: ccopt analyze -n 4 %s -g --emit offset-arrays | ccopt-opt --fuse > %t
! RUN: FileCheck %s --implicit-check-not='[fuse]' < %t
real, dimension(20) :: a, b, c, d, e, f, g, h, w
!HPF$ DISTRIBUTE (BLOCK) :: a, b, c, d, e, f, g, h, w
read *, a, b, c, d, e, f, g, h
! Light loops join without an array in common, and a reduction joins them.
! CHECK: this shares the loops of streams.f90:[[@LINE+2]] [fuse]
! CHECK: this shares the loops of streams.f90:[[@LINE+1]] [fuse]
a = a + 2 * b
c = c - 2 * d
total = sum(c * c)
print *, total
! A reduction stays out of a wide loop.
w = a + b + c + d + e + f + g + h
total = sum(w * w)
print *, total
end
