! ranks: 1 3 4
! MOVE_ALLOC: to swap time levels, to grow an array, and into a component.
program moved_arrays
  implicit none
  type box
    integer, allocatable :: v(:)
  end type
  integer, allocatable :: u(:, :), w(:, :), spare(:, :), list(:), longer(:)
  !HPF$ DISTRIBUTE (*, BLOCK) :: u, w
  !HPF$ DISTRIBUTE list(BLOCK)
  type(box) :: boxes(2)
  integer :: i, n, step

  n = 18
  allocate (u(n, 0:n), w(n, 0:n))
  u = spread([(i * i, i = 0, n)], 1, n)
  w = 0
  do step = 1, 5
    w(:, 1:n - 1) = mod(u(:, 0:n - 2) + u(:, 2:n), 89)
    call move_alloc(u, spare)
    call move_alloc(w, u)
    call move_alloc(spare, w)
  end do
  print *, sum(u), sum(w), allocated(spare), lbound(u)

  allocate (list(5), source=2)
  do step = 1, 4
    n = size(list)
    allocate (longer(2 * n))
    longer(:n) = list
    do i = 1, n
      longer(n + i) = list(i) + i
    end do
    call move_alloc(longer, list)
  end do
  call move_alloc(list, boxes(2)%v)
  boxes(1)%v = boxes(2)%v(::2)
  boxes(1)%v = boxes(1)%v(2:) + 7
  print *, allocated(list), size(boxes(1)%v), sum(boxes(1)%v), sum(boxes(2)%v)
end program
