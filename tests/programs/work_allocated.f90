! ranks: 1 3; input: 8
! An allocatable work array has the bounds of its ALLOCATE, unless something else may allocate it.
program work_allocated
  implicit none
  integer, allocatable :: a(:, :), b(:, :), line(:), moved(:), gap(:), again(:), grown(:)
  !HPF$ DISTRIBUTE (*, BLOCK) :: a, b
  integer :: n, i, j

  read *, n
  allocate (a(n, n), b(n, n), line(n), moved(-2:n-3), gap(0:n), again(n), grown(2))
  forall (i = 1:n, j = 1:n) a(i, j) = mod(3 * i + 7 * j * j, 13)
  do j = 1, n
    call running_sum(a(:, j), line)
    do i = 1, n
      moved(i - 3) = line(n + 1 - i)
    end do
    b(:, j) = line - 2 * moved
  end do
  print *, b
  deallocate (line, moved)

  ! The last element comes from the iteration before.
  gap(:) = [(i, i = 0, n)]
  do j = 1, n
    call running_sum(a(:, j), gap)
    b(:, j) = gap(1:)
    gap(n) = a(1, j)
  end do
  print *, b

  deallocate (again)
  allocate (again(3:n))
  call grow
  print *, lbound(again), size(again), lbound(grown), size(grown)

contains

  subroutine running_sum(x, y)
    integer :: x(n), y(n), k
    y(1) = x(1)
    do k = 2, n
      y(k) = y(k - 1) + x(k)
    end do
  end subroutine running_sum

  subroutine grow
    deallocate (grown)
    allocate (grown(-1:n))
  end subroutine grow
end program work_allocated
