! ranks: 1 3 4
! Pointers to whole arrays: swapped in a procedure, allocated, compared, and two on one target.
program pointer_levels
  implicit none
  integer, parameter :: n = 24
  integer, target :: a(0:n, n), b(0:n, n)
  !HPF$ DISTRIBUTE a(BLOCK, BLOCK)
  integer, pointer :: now(:, :), next(:, :), other(:, :) => null()
  integer, pointer :: line(:), same(:)
  !HPF$ DISTRIBUTE line(BLOCK)
  integer :: i, j, step, status

  now => a
  next => b
  do j = 1, n
    do i = 0, n
      now(i, j) = mod(7 * i + j * j, 31)
    end do
  end do
  next = now
  do step = 1, 5
    do j = 2, n - 1
      do i = 1, n - 1
        next(i, j) = mod(now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1), 101)
      end do
    end do
    call swap(now, next)
  end do
  print *, sum(a), sum(b), sum(now), lbound(now), ubound(next)
  print *, associated(now, a), associated(now, b), associated(now, next), associated(other)

  ! The same loops, where both pointers have one target.
  do step = 1, 2
    if (step == 2) next => now
    do j = 2, n
      do i = 1, n
        next(i, j) = mod(now(i - 1, j) + now(i, j - 1), 97)
      end do
    end do
    next(1:n, :) = now(0:n - 1, :) + 1
    print *, sum(a), sum(b)
  end do

  allocate (line(-3:3 * n), stat=status)
  line = [(i * i, i = -3, 3 * n)]
  do step = 1, 2
    if (associated(line)) same => line
    same(0:) = line(-3:3 * n - 3)
    print *, status, sum(line), same(5), size(same)
  end do
  deallocate (same)
  nullify (line)
  print *, associated(line), associated(same)
contains
  subroutine swap(one, two)
    integer, pointer :: one(:, :), two(:, :), kept(:, :)
    kept => one
    one => two
    two => kept
  end subroutine
end program
