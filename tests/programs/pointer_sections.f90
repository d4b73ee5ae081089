! ranks: 1 3 4
! Pointers that name sections of a mapped array, under bounds of their own.
program pointer_sections
  implicit none
  integer, parameter :: n = 20
  integer, target :: u(0:n + 1, 0:n + 1, 2), flat(n * n)
  !HPF$ DISTRIBUTE u(*, BLOCK, *)
  !HPF$ DISTRIBUTE flat(BLOCK)
  integer, pointer :: inner(:, :), old(:, :), new(:, :), row(:), square(:, :)
  integer :: i, j, step

  u = 1
  inner => u(1:n, 1:n, 1)
  forall (i = 1:n, j = 1:n) inner(i, j) = i + 3 * j
  do step = 1, 4
    old(0:, 0:) => u(:, :, 2 - mod(step, 2))
    new(0:, 0:) => u(:, :, 1 + mod(step, 2))
    new(1:n, 1:n) = mod(old(0:n - 1, 1:n) + old(1:n, 2:n + 1), 53)
  end do
  row => u(3, n:1:-2, 1)
  row = -row
  print *, sum(u), sum(inner), row(2), lbound(inner), size(row)
  row => u(:, 4, 2)
  print *, row
  square(1:n, 0:n - 1) => flat
  do j = 0, n - 1
    square(:, j) = j
  end do
  print *, sum(flat), flat(n + 1)
end program
