! ranks: 1 3; fallback: allowed
! Values that pass through flang's runtime on their way to or from a mapped array.
program initial_values
  type pair
    integer :: m(2, 2)
  end type
  type list
    integer, allocatable :: items(:)
  end type
  type point
    integer :: x
    real :: y = 0
  end type
  type(pair) :: pairs(3)
  type(list) :: kept
  type(point), allocatable :: points(:)
  integer :: table(-1:3) = [5, 4, 3, 2, 1], i, n
!hpf$ distribute (block) :: table, pairs
  kept = list(table)
  print *, lbound(kept%items), kept%items
  n = table(1)
  points = [(point(table(i)), i = 1, n)]
  print *, points%x
  do i = 1, 3
    pairs(i)%m = i
  end do
  call raise(pairs(3)%m)
  print *, pairs
contains
  subroutine raise(x)
    integer :: x(:, :)
!hpf$ distribute x(block, *)
    x = x + 10
  end subroutine
end program
