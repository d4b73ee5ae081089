! ranks: 1 4 6 16
! A stencil covers only part of its array: inside one block, along a block's edge, and across edges.
program stencil_on_part
  implicit none
  integer, parameter :: n = 16
  integer :: a(n, n), b(n, n), i, j, k
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: a, b

  forall (i = 1:n, j = 1:n) a(i, j) = mod(i * i + 7 * j * j * i, 31)
  b = -1
  b(2:3, 2:3) = a(1:2, 2:3) + a(3:4, 2:3) + a(2:3, 1:2) + a(2:3, 3:4)
  b(8, 5:12) = a(7, 5:12) + a(9, 5:12) + a(8, 4:11) + a(8, 6:13)
  forall (i = 9:14, j = 4:9) b(i, j) = a(i - 1, j - 1) + a(i + 1, j + 1)
  print '(*(i0, 1x))', b
  do k = 2, 9
    !HPF$ INDEPENDENT, NEW(i)
    do j = k, n + 1 - k
      do i = k + 1, n - k, 2
        b(i, j) = a(i - 1, j) + a(i + 1, j) - a(i, j - 1) - a(i, j + 1)
      end do
    end do
    a(k:n-k, k) = b(k:n-k, k)
  end do
  print '(*(i0, 1x))', a, b
end program stencil_on_part
