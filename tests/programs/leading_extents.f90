! ranks: 1 3; input: 6 4
! Only the run tells whether a dummy has the leading extent of its actual. If it has, the loops are parallel.
program leading_extents
  integer :: a(6, 6), same, other, i, j
!hpf$ distribute a(block, block)
  read *, same, other
  forall (i = 1:6, j = 1:6) a(i, j) = 10*i + j
  call smooth(a, same, 6)
  print *, a
  call smooth(a, other, 9)
  print *, a
contains
  subroutine smooth(x, m, n)
    integer :: m, n, x(m, n), i, j
    do j = 1, n
      do i = 2, m
        x(i, j) = x(i, j) + x(i - 1, j)
      end do
    end do
    x(:, 2:) = x(:, 2:) - x(:, :n - 1)
  end subroutine
end program
