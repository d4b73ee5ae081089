! Under --reproducible, every mapping and number of ranks gives the same bits, and a sum is the real nearest to the true one.
! RUN: ccopt run --reproducible -n 1 '-DMAPPING=(*,BLOCK)' %s > %t.1
! RUN: FileCheck %s < %t.1
! RUN: ccopt run --reproducible -n 3 '-DMAPPING=(*,BLOCK)' %s | diff - %t.1
! RUN: ccopt run --reproducible -n 6 '-DMAPPING=(BLOCK,CYCLIC(3))' %s | diff - %t.1
! RUN: ccopt run --reproducible -n 2 '-DMAPPING=(CYCLIC,*)' -O3 -march=native --backend mpi %s | diff - %t.1
! RUN: ccopt run --reproducible -n 4 --auto %s | diff - %t.1
! RUN: ccopt run --reproducible -n 2 %s | diff - %t.1
! RUN: ccopt analyze --reproducible -n 3 '-DMAPPING=(*,BLOCK)' %s 2>&1 | FileCheck %s --check-prefix=REMARK
! REMARK: because --reproducible keeps the order in which it accumulates reals
! These are the sums by Python's math.fsum.
! CHECK: 429D833026ECF600 40421064463AD4B0 C2B42DEDE0978425
program bits
  implicit none
  integer, parameter :: m = 47, n = 61
  real(8) :: a(m, n), b(m, n), rows(m), bins(0:6), s, t, history(3)
  real :: short(m, n)
  complex(8) :: z
#ifdef MAPPING
  !HPF$ DISTRIBUTE MAPPING :: a, b, short
#endif
  integer :: i, j, step
  forall (i = 1:m, j = 1:n)
    a(i, j) = (mod(7 * i + 13 * j * j, 101) - 50) / 7d0 * 2d0**mod(i * j, 40)
    b(i, j) = 1d0 / (i + 3 * j)
  end forall
  short = real(a)
  s = 0.5d0
  z = 0
  do j = 1, n
    do i = 1, m
      if (mod(i, 3) > 0) s = s + a(i, j)
      z = z - cmplx(a(i, j), b(i, j), 8) * (0d0, 1d0)
    end do
  end do
  print '(3z17)', s, sum(b), aimag(z)
  print '(4z17)', s, z, sum(a * b), sum(short), dot_product(a(:, 5), b(:, 9)), dot_product(a(7, :), b(8, :))
  print '(4z17)', sum(a, 1), sum(a, 2), sum(a, mask = b > 0.01d0), product(1 + b), norm2(a)
  rows = 0
  bins = 0
  history = 0
  do step = 1, 3
    do j = 1, n
      do i = 1, m
        rows(i) = rows(i) + a(i, j) * b(i, j)
        bins(mod(i * j, 7)) = bins(mod(i * j, 7)) + a(i, j)
        history(step) = history(step) + b(i, j) / step
      end do
    end do
    do j = 2, n
      t = 0
      do i = 1, m
        t = t + b(i, j) * b(i, j - 1)
      end do
      b(:, j) = b(:, j) - t * b(:, j - 1) / 99
    end do
  end do
  print '(4z17)', rows, bins, history, sum(b), sum(matmul(a, transpose(b))), matmul(a, b(3, :)), matmul(b(:, 2), a)
end
