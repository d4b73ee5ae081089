! ranks: 1 3 4
! Components in an array of levels, given to dummies of their own shape and of other shapes.
module grids
  implicit none
  type level
    integer :: n, ghosts
    integer, allocatable :: u(:, :), f(:, :), weight(:)
    !HPF$ DISTRIBUTE u(BLOCK, BLOCK)
    !HPF$ ALIGN f(i, j) WITH u(i, j)
    !HPF$ ALIGN weight(j) WITH u(*, j)
  end type
  type(level), allocatable :: levels(:)
contains
  subroutine build(own, n)
    type(level), intent(out) :: own
    integer, intent(in) :: n
    integer :: i, j
    own%n = n
    own%ghosts = 1
    allocate (own%u(1 - own%ghosts:n + 1, 1 - own%ghosts:n + 1), own%f(n, n), own%weight(n))
    own%u = 0
    do j = 1, own%n
      own%weight(j) = 1 + mod(j, 3)
      do i = 1, own%n
        own%f(i, j) = mod(i * j, 13)
      end do
    end do
  end subroutine

  subroutine smooth(n, g, u, f, weight)
    integer :: n, g, u(1 - g:n + g, 1 - g:n + g), f(n, n), weight(n)
    integer :: i, j
    do j = 1, n
      do i = 1, n
        f(i, j) = mod(f(i, j) + weight(j) * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)), 61)
      end do
    end do
    u(1:n, 1:n) = f
  end subroutine

  ! The dummy has fewer rows than its actual.
  subroutine scramble(m, x)
    integer :: m, x(m, 3)
    x(:, 2) = x(:, 1) + x(:, 3)
  end subroutine

  recursive subroutine descend(l)
    integer, intent(in) :: l
    integer :: i, j
    call smooth(levels(l)%n, levels(l)%ghosts, levels(l)%u, levels(l)%f, levels(l)%weight)
    if (l == size(levels)) return
    do j = 1, levels(l + 1)%n
      do i = 1, levels(l + 1)%n
        levels(l + 1)%f(i, j) = levels(l)%f(2 * i, 2 * j) + levels(l)%u(2 * i - 1, 2 * j)
      end do
    end do
    call descend(l + 1)
    associate (fine => levels(l), coarse => levels(l + 1))
      fine%u(2:fine%n:2, 2:fine%n:2) = fine%u(2:fine%n:2, 2:fine%n:2) + coarse%u(1:coarse%n, 1:coarse%n)
    end associate
  end subroutine
end module

program grid_levels
  use grids
  implicit none
  integer :: l, i, none

  allocate (levels(3))
  do l = 1, 3
    call build(levels(l), 32 / 2**(l - 1))
  end do
  call descend(1)
  call descend(1)
  call scramble(5, levels(2)%f)
  print *, (sum(levels(l)%u), sum(levels(l)%f), l = 1, 3)

  ! A loop that does not run may name a level that does not exist.
  none = levels(1)%n - 32
  do i = 1, none
    levels(1000000 + none)%u(i, 1) = 0
  end do
  call build(levels(3), 5)
  deallocate (levels(2)%f)
  levels(2)%f = levels(1)%f(:9, :7) + 1
  print *, shape(levels(2)%f), sum(levels(2)%f), sum(levels(3)%f), allocated(levels(3)%u)
  deallocate (levels)
end program
